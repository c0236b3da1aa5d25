"""A feature as the trees see it: numbers with a place for "missing", or a set of levels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints, in_precision, places_among
from hstat.models.ensemble import Ensemble
from hstat.models.model import Model


@dataclass(frozen=True)
class NumberAxis:
    factor: float
    float32: bool
    marker: float  # a number that stands for "missing", or NaN
    # By input column: what it holds where the feature is missing, and whether that is all it tells.
    when_missing: dict[int, float]
    indicators: frozenset[int]

    def read(self, feature: pd.Series) -> Floats:
        values = feature.to_numpy(dtype=np.float64)
        if self.factor != 1:
            values = values * self.factor
        if np.isnan(self.marker):
            return values
        return np.where(in_precision(values, self.float32) == self.marker, np.nan, values)


@dataclass(frozen=True)
class LevelAxis:
    levels: pd.Index
    # By input column: what it holds at each level, and last where the feature is missing.
    by_level: dict[int, Floats]

    def read(self, feature: pd.Series) -> np.ndarray:
        """Each value's place among the levels. Missing comes after them."""
        places = self.levels.get_indexer(feature)
        return np.where(places < 0, len(self.levels), places).astype(np.int32)


@dataclass(frozen=True)
class LookupAxis:
    """A feature that reaches the trees through steps, known at the values that went through."""

    values: pd.Index
    level_of: Ints  # by value
    by_level: dict[int, Floats]  # by column of the trees: what it holds at each level

    def read(self, feature: pd.Series) -> np.ndarray:
        if not self.by_level:
            return np.zeros(len(feature), np.int32)
        places = places_among(self.values, feature)
        assert (places >= 0).all(), "an explainer is asked only about values that it covers"
        return self.level_of[places]


Axis = NumberAxis | LevelAxis | LookupAxis
Columns = list[np.ndarray]
"""Each feature's values, as its axis reads them."""


class TreeView(NamedTuple):
    """How the trees see a table."""

    ensemble: Ensemble
    axes: list[Axis]  # by feature
    feature_of: Ints  # by column of the trees


def read_columns(axes: list[Axis], X: pd.DataFrame) -> Columns:
    return [axis.read(column) for axis, (_, column) in zip(axes, X.items(), strict=True)]


def find_axes(model: Model, ensemble: Ensemble, X: pd.DataFrame) -> TreeView:
    """For trees that take the model's input as it is."""
    place = {name: position for position, name in enumerate(X.columns)}
    feature_of = [place[column.feature] for column in model.encoding.columns]
    columns_of: list[list[int]] = [[] for _ in place]
    for position, feature in enumerate(feature_of):
        columns_of[feature].append(position)
    axes: list[Axis] = [
        _number_axis(model, ensemble, columns)
        if pd.api.types.is_numeric_dtype(dtype) and name not in model.coded_features
        else _level_axis(model, ensemble, columns, X[name])
        for (name, dtype), columns in zip(X.dtypes.items(), columns_of, strict=True)
    ]
    return TreeView(ensemble, axes, np.array(feature_of, dtype=np.int32))


def _number_axis(model: Model, ensemble: Ensemble, positions: list[int]) -> NumberAxis:
    columns = {position: model.encoding.columns[position] for position in positions}
    indicators = frozenset(p for p, column in columns.items() if column.kind == "is_missing")
    precision = np.float32 if ensemble.compares_float32 else np.float64
    when_missing = {
        position: 1.0 if position in indicators else float(precision(column.fill * column.factor))
        for position, column in columns.items()
    }
    marker = ensemble.missing_markers.get(positions[0], np.nan)
    factor = columns[positions[0]].factor
    return NumberAxis(factor, ensemble.compares_float32, marker, when_missing, indicators)


def _level_axis(
    model: Model, ensemble: Ensemble, positions: list[int], feature: pd.Series
) -> LevelAxis:
    levels = pd.Index(feature.dropna().unique())
    each_level = pd.Series(levels).reindex(range(len(levels) + 1))
    by_level = {}
    for position in positions:
        values = in_precision(model.seen_by_trees(position, each_level), ensemble.compares_float32)
        marker = ensemble.missing_markers.get(position, np.nan)
        by_level[position] = np.where(values == marker, np.nan, values)
    return LevelAxis(levels, by_level)
