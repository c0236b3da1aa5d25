"""The arguments that every Python function takes, checked and turned into an explainer."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, TypedDict

import joblib
import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.engine.base import Engine
from hstat.engine.explainer import Explainer
from hstat.errors import HstatError, listed
from hstat.models.libraries import predictor_for
from hstat.models.output import Output, explain
from hstat.statistics.grid import background_rows, feature_grid, level_grid, observed_grid


class Options(TypedDict, total=False):
    weights: Any
    scale: str
    multiclass: str
    positive_class: Any
    pd_sample_size: int
    random_state: int
    threads: int | None


@dataclass(frozen=True)
class Analysis:
    output: Output
    X: pd.DataFrame
    weights: Floats | None
    kept: Ints | None  # the positions of X's rows among those given, if some had no weight
    given_rows: int
    pd_sample_size: int
    random_state: int
    threads: int

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.output, self.X, self.weights, self.threads)

    def engine(self, *, for_pairs: bool = False) -> Engine:
        """On all rows where the output is a sum over trees, and otherwise on a sample."""
        if self.explainer.uses_all_rows:
            return self.explainer.engine(None, for_pairs=for_pairs)
        sample = background_rows(len(self.X), self.pd_sample_size, self.random_state)
        return self.explainer.engine(sample)

    @property
    def described(self) -> dict[str, str]:
        output = self.output
        return {"output": output.label, "scale": output.scale, "method": self.explainer.method}

    def target(self, y: Any) -> pd.Series:
        """The true values of the rows, if the model's error can be measured against them."""
        model = self.output.model
        if model.classes is None and len(self.output.names) > 1:
            raise HstatError("The model has several outputs. Pass a function that returns one.")
        if model.classes and not model.predictor.has_probabilities:
            raise HstatError("The classifier's error needs its probabilities, and it gives none.")
        if np.shape(y) != (self.given_rows,):
            raise HstatError(f"`y` has the shape {np.shape(y)}, but X has {self.given_rows} rows.")
        target = pd.Series(y, name="y").iloc[slice(None) if self.kept is None else self.kept]
        if target.hasnans:
            raise HstatError("`y` has missing values. Leave those rows out.")
        if model.classes is None and not pd.api.types.is_numeric_dtype(target):
            raise HstatError("The model predicts numbers, but `y` does not hold numbers.")
        return target

    def positions(self, features: Any) -> tuple[int, ...]:
        """One feature or two, each by its name or its position."""
        wanted = [features] if pd.api.types.is_scalar(features) else list(features)
        found = tuple(map(self._position, wanted))
        if len(found) not in (1, 2) or len(set(found)) < len(found):
            raise HstatError(
                f"`features` is {features!r}. Give one feature, or two different ones."
            )
        return found

    def grid(
        self, feature: int, points: int, percentiles: Sequence[float], spacing: str
    ) -> pd.Series:
        column = self.X.iloc[:, feature]
        if self.explainer.has_levels(feature):  # a number between two codes means nothing
            return level_grid(column)
        # Trees take any number, but another model may need a whole one, or a date.
        if column.dtype.kind in "mM" or (
            column.dtype.kind in "iu" and self.explainer.method == "prediction"
        ):
            return observed_grid(column, points, percentiles, spacing)
        return feature_grid(column, points, percentiles, spacing)

    def _position(self, feature: Any) -> int:
        if feature in self.X.columns:
            return self.X.columns.get_loc(feature)
        if isinstance(feature, int | np.integer) and 0 <= feature < self.X.shape[1]:
            return int(feature)
        raise HstatError(f"X has no column {feature!r}. It has {listed(self.X.columns)}.")


def analyse(
    model: Any,
    X: Any,
    *,
    weights: Any = None,
    scale: str = "probability",
    multiclass: str = "per_class",
    positive_class: Any = None,
    pd_sample_size: int = 500,
    random_state: int = 42,
    threads: int | None = None,
) -> Analysis:
    if not isinstance(pd_sample_size, int | np.integer) or pd_sample_size < 2:
        raise HstatError(f"`pd_sample_size` is {pd_sample_size}. Give 2 or more.")
    if threads is not None and threads < 1:
        raise HstatError(f"`threads` is {threads}. Give 1 or more, or None for all cores.")
    frame, kept = _as_frame(model, X), None
    given_rows = len(frame)
    if weights is not None:
        weights = _as_weights(weights, frame)
        if not weights.all():
            kept = np.flatnonzero(weights)
            frame, weights = frame.iloc[kept], weights[kept]
    if len(frame) < 2 or frame.shape[1] < 1:
        raise HstatError(f"X has the shape {frame.shape}. A variance needs at least two rows.")
    output = explain(
        model, frame, scale=scale, multiclass=multiclass, positive_class=positive_class
    )
    threads = threads or _cores()
    return Analysis(output, frame, weights, kept, given_rows, pd_sample_size, random_state, threads)


def _as_frame(model: Any, X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame):
        if X.columns.has_duplicates:
            repeated = X.columns[X.columns.duplicated()].unique()
            raise HstatError(f"X has several columns named {listed(repeated)}. Rename them.")
        return X
    if hasattr(X, "to_pandas"):
        return X.to_pandas()
    array = X.toarray() if hasattr(X, "toarray") else np.asarray(X)
    if array.ndim != 2:
        raise HstatError(f"X must have rows and columns, but its shape is {array.shape}.")
    names = predictor_for(model).column_names
    if names is None or len(names) != array.shape[1]:
        names = [f"x{position}" for position in range(array.shape[1])]
    frame = pd.DataFrame(array, columns=names, copy=False)
    return frame.infer_objects() if array.dtype == object else frame


def _as_weights(weights: Any, X: pd.DataFrame) -> Floats:
    try:
        values = np.array(weights, dtype=np.float64)
    except (TypeError, ValueError):
        raise HstatError("`weights` must be numbers, one for each row of X.") from None
    if values.shape != (len(X),):
        raise HstatError(f"`weights` has the shape {values.shape}, but X has {len(X)} rows.")
    if not np.isfinite(values).all() or (values < 0).any():
        raise HstatError("`weights` must be finite and not negative. Set such weights to 0.")
    return values


@cache
def _cores() -> int:
    return joblib.cpu_count()
