"""A table in whatever form it was given, as a DataFrame, and the way back to that form."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from hstat.arrays import Ints, agree, spaced_rows
from hstat.errors import HstatError, listed
from hstat.models.catalog import first_line
from hstat.models.levels import label
from hstat.models.libraries import predictor_for
from hstat.models.model import Model, match
from hstat.models.predictor import Form, Predictor, unchanged

_Reading = tuple[pd.DataFrame, Form | None]
"""The table, and what turns its rows into the model's input; None for the usual way."""


def match_as_given(estimator: Any, X: Any) -> tuple[Model, pd.DataFrame]:
    """The first reading of X under which the model gives what it gives for X itself."""
    predictor = predictor_for(estimator)
    if isinstance(X, pd.DataFrame):
        if X.columns.has_duplicates:
            repeated = X.columns[X.columns.duplicated()].unique()
            raise HstatError(f"X has several columns named {listed(repeated)}. Rename them.")
        if _takes_any_form(predictor) or predictor.column_names is not None:
            return match(predictor, X), X
        readings = _in_turn(X, unchanged, usual_first=True)
    elif hasattr(X, "to_pandas"):
        readings = _read_frame(X, predictor)
    elif sparse.issparse(X):
        X = X.tocsr()
        readings = _read_sparse(X, predictor)
    else:
        X = np.asarray(X)
        if X.ndim != 2:
            raise HstatError(f"X must have rows and columns, but its shape is {X.shape}.")
        readings = _read_array(X, predictor)
    usual, faults = predictor.form, []
    for frame, form in readings:
        predictor.form = form or usual
        try:
            model = match(predictor, frame)
            if _reproduces(model, frame, X):
                return model, frame
        except MemoryError:
            raise
        except Exception as error:  # the model may take one form only
            faults.append(error)
    if faults:
        raise faults[0]
    raise HstatError(
        f"The model predicts otherwise when hstat rebuilds the rows of this {type(X).__name__}. "
        "Pass a pandas DataFrame, and a function that turns one into the model's input."
    )


def match_table(estimator: Any, X: pd.DataFrame) -> Model:
    """For a table from a file, whose types need not be those that the model was trained on."""
    predictor = predictor_for(estimator)
    if _takes_any_form(predictor):
        return match(predictor, X, from_table=True)
    own = partial(_as_in_training, levels=_encoders_levels(predictor.model))
    usual, faults = predictor.form, []
    for form in (usual, _with_plain_text, _to_polars):
        predictor.form = lambda rows, form=form: form(own(rows))  # type: ignore[misc]
        try:
            model = match(predictor, X, from_table=True)
            model.scores(X.iloc[_telling_rows(X, X)])
        except HstatError:
            raise
        except Exception as error:  # each library has its own error classes
            faults.append(error)
        else:
            return model
    raise HstatError(
        f"The model fails on the table's rows: {first_line(faults[0])}\n"
        "Give the table that it was trained on, with the same columns as categories."
    ) from faults[0]


def _encoders_levels(model: Any) -> dict[str, list[Any]]:
    """By column, the levels that the encoders anywhere inside a model have learnt."""
    if isinstance(model, list | tuple):
        return {name: levels for part in model for name, levels in _encoders_levels(part).items()}
    parts = vars(model) if hasattr(model, "get_params") and not isinstance(model, type) else {}
    if "categories_" in parts and "feature_names_in_" in parts:
        return dict(zip(model.feature_names_in_, map(list, model.categories_), strict=False))
    return _encoders_levels(list(parts.values())) if parts else {}


def _as_in_training(frame: pd.DataFrame, levels: dict[str, list[Any]]) -> pd.DataFrame:
    """A file's levels are text and its gaps NaN, where an encoder may know True, 1 or None."""
    frame = frame.copy(deep=False)
    for name in levels.keys() & set(frame.columns):
        known = levels[name]
        if frame[name].dtype != "category" or all(
            isinstance(level, str) or level != level for level in known
        ):
            continue
        own = {label(level).casefold(): level for level in known if not isinstance(level, str)}
        values = [
            text if text in known else own.get(text.casefold(), text)
            for text in frame[name].cat.categories
        ]
        by_code = np.array([*values, own.get("none", np.nan)], dtype=object)
        frame[name] = pd.Series(by_code[frame[name].cat.codes], frame.index, object)
    return frame


def _with_plain_text(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.astype(dict.fromkeys(frame.select_dtypes("category"), object))


def _to_polars(frame: pd.DataFrame, like: Any = None, read: pd.DataFrame | None = None) -> Any:
    """With the types of the polars table `like`, in the columns that are still as in `read`."""
    import polars as pl

    table = pl.from_pandas(frame)
    if like is None or read is None:
        return table
    same = [name for name in frame if frame[name].dtype == read[name].dtype]
    table = table.cast({name: like.schema[name] for name in same})
    with_nan = [n for n in same if like.schema[n].is_float() and like[n].is_nan().any()]
    return table.with_columns(pl.col(with_nan).fill_null(np.nan))


def _takes_any_form(predictor: Predictor) -> bool:
    """Trees do, and a function is promised a DataFrame."""
    is_bare_trees = type(predictor) is not Predictor and not predictor.has_steps
    return is_bare_trees or not hasattr(predictor.model, "predict")


def _in_turn(frame: pd.DataFrame, form: Form, usual_first: bool) -> Iterator[_Reading]:
    readings: list[_Reading] = [(frame, None), (frame, form)]
    return iter(readings if usual_first else readings[::-1])


def _read_frame(X: Any, predictor: Predictor) -> Iterator[_Reading]:
    frame = X.to_pandas()
    if type(X).__module__.partition(".")[0] != "polars":
        return iter([(frame, None)])
    return _in_turn(frame, partial(_to_polars, like=X, read=frame), _takes_any_form(predictor))


def _read_array(X: np.ndarray, predictor: Predictor) -> Iterator[_Reading]:
    kept = object if X.dtype.kind in "OU" else None
    frame = _named(X, predictor, kept)
    if kept:
        inferred = frame.infer_objects()
        for name in inferred.select_dtypes("number"):
            frame[name] = inferred[name]
    usual_first = _takes_any_form(predictor) or predictor.column_names is not None
    return _in_turn(frame, lambda rows: rows.to_numpy(kept), usual_first)


def _read_sparse(X: Any, predictor: Predictor) -> Iterator[_Reading]:
    """Absent entries are zeros, unless the model tells them from the zeros that are stored."""
    usual_first = _takes_any_form(predictor) and not predictor.absent_is_missing
    predictor.has_steps |= predictor.absent_is_missing
    frame = _named(X.toarray(), predictor, None)
    yield from _in_turn(frame, lambda rows: type(X)(rows.to_numpy()), usual_first)
    stored, values = X.tocoo(), np.full(X.shape, np.nan)
    values[stored.row, stored.col] = stored.data

    def without_nan(rows: pd.DataFrame) -> Any:
        numbers = rows.to_numpy()
        present = np.nonzero(~np.isnan(numbers))
        return type(X)((numbers[present], present), shape=numbers.shape)

    yield _named(values, predictor, None), without_nan


def _named(array: np.ndarray, predictor: Predictor, dtype: type | None) -> pd.DataFrame:
    names = predictor.column_names
    if names is None or len(names) != array.shape[1]:
        names = [f"x{position}" for position in range(array.shape[1])]
    return pd.DataFrame(array, columns=names, dtype=dtype, copy=False)


def _reproduces(model: Model, frame: pd.DataFrame, X: Any) -> bool:
    predictor = model.predictor
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and predictor.ensemble is not None:
        return True  # the same numbers reach the model, and the trees are checked against it
    rows = _telling_rows(X, frame)
    ours, form = model.scores(frame.iloc[rows]), predictor.form
    predictor.form = unchanged
    try:
        with warnings.catch_warnings(action="ignore"):
            own = predictor.scores(_as_given(X, rows, model))
    except Exception:  # the model does not take X as it is, so there is nothing to differ from
        return True
    finally:
        predictor.form = form
    return agree(ours, own, 1e-5)


def _as_given(X: Any, rows: Ints, model: Model) -> Any:
    if hasattr(X, "to_pandas"):
        return X.select([column.feature for column in model.encoding.columns])[rows]
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def _telling_rows(X: Any, frame: pd.DataFrame) -> Ints:
    """Spread over the table, and with the values that a change of form may alter."""
    if not sparse.issparse(X):
        return spaced_rows(len(frame), frame.isna().to_numpy().T)
    stored = X.tocoo()
    zeros = np.unique(stored.row[stored.data == 0])
    return np.union1d(spaced_rows(len(frame)), zeros[spaced_rows(len(zeros))]).astype(int)
