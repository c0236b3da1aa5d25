"""The task, and the target's values for it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hstat import limits
from hstat.errors import HstatError, listed
from hstat.reading.cells import PLACEHOLDER, as_written
from hstat.reading.columns import Column
from hstat.reading.options import Note

_MOST_CODES = 10


class UnclearTask(HstatError):
    """The target could be classes or a quantity."""


def as_target(column: Column, task: str, *, declared: bool) -> Column:
    """Grades such as `1级` to `5级` are classes, unless the config asks for a regression."""
    if column.written is not None and task != "regression":
        few = column.values.nunique() <= _MOST_CODES
        column = column.as_labels() if few or declared or task == "classification" else column
    if column.kind == "text" and not column.fault and not declared:
        return _without_placeholders(column)
    return column


def logarithm(name: str, values: pd.Series, task: str, rows: np.ndarray) -> pd.Series:
    if task != "regression":
        raise HstatError(
            f"`target_transform: log` needs a quantity, but {name!r} is taken as classes. Remove "
            "the key, or set `task: regression`."
        )
    if (unfit := (values <= 0).to_numpy()).any():
        raise HstatError(
            f"`target_transform: log` needs a target above zero, but {name!r} is not in "
            f"{unfit.sum():,} of the rows, first in row {rows[unfit][0]}. Remove the key, or list "
            "those rows in `skip_rows`."
        )
    return np.log(values)


def _without_placeholders(column: Column) -> Column:
    """A dash or slash beside two or more classes is a gap, except as the minus of + and -."""
    labels = column.values.dropna().unique()
    marks = [label for label in labels if PLACEHOLDER.fullmatch(str(label))]
    if marks and any(not str(label).strip("+＋±") for label in labels):
        marks = [mark for mark in marks if mark[0] in "/／\\"]
    if not marks or len(labels) - len(marks) < 2:
        return column
    gaps = column.values.isin(marks)
    if 4 * gaps.sum() > len(gaps):
        raise HstatError(
            f"The target {column.name!r} has {listed(marks)} in {gaps.sum():,} of "
            f"{len(gaps):,} rows. If that means missing, list it in `missing_values`; if it is a "
            "class, list the target in `categorical_cols`."
        )
    note = Note("missing markers", column.name, int(gaps.sum()), ", ".join(marks))
    return replace(column, values=column.values.mask(gaps), notes=[*column.notes, note])


def prepare_target(
    column: Column, values: pd.Series, task: str, *, categorical: bool
) -> tuple[str, pd.Series]:
    """The task and the target, from `values`: those of the rows that are analysed."""
    if task == "auto":
        task = "classification" if categorical else _task_of_numbers(column.name, values)
    if task == "classification":
        return task, _classes(column, values)
    if column.kind not in ("number", "boolean"):
        raise HstatError(
            f"Regression needs a numeric target, but {column.name!r} holds text: "
            f"{listed(values.unique(), 4)}. Set `task: classification`, or check `target_column`."
        )
    return task, values


def _is_whole(values: np.ndarray) -> bool:
    return bool(((values == np.round(values)) & (np.abs(values) < 2**53)).all())


def _task_of_numbers(name: str, values: pd.Series) -> str:
    if values.head(1000).nunique() > _MOST_CODES:
        return "regression"
    distinct = np.sort(values.unique())
    if len(distinct) <= 2:
        return "classification"
    if len(distinct) <= _MOST_CODES and _is_whole(distinct):
        raise UnclearTask(
            f"The target {name!r} has {len(distinct)} whole-number values "
            f"({', '.join(map(as_written, distinct.tolist()))}), which could be classes or a "
            "quantity. Set `task: classification` or `task: regression`."
        )
    return "regression"


def _classes(column: Column, values: pd.Series) -> pd.Series:
    distinct = np.asarray(values.unique())
    if len(distinct) < 2:
        raise HstatError(
            f"The target {column.name!r} has only one class, {as_written(distinct[0])!r}, in the "
            f"{len(values):,} usable rows; at least 2 are needed. Check `target_column`, and "
            "whether the others were lost to missing values (`missing: keep`)."
        )
    if len(distinct) > limits.MAX_CLASSES or len(distinct) == len(values):
        raise HstatError(
            f"The target {column.name!r} has {len(distinct):,} classes in {len(values):,} rows. "
            f"The limit is {limits.MAX_CLASSES}, and classes must recur. For a quantity, set "
            "`task: regression`; otherwise merge classes, or check `target_column`."
        )
    if column.kind == "boolean":
        return values.astype(bool)
    if distinct.dtype.kind in "fiu" and _is_whole(distinct):
        return values.astype("int64")
    # scikit-learn takes no fractions as classes.
    return values.map({label: as_written(label) for label in distinct}).astype("str")
