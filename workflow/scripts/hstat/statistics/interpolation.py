"""The grid estimator: curves and surfaces on grids, interpolated linearly back to every row."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.engine.base import Pair, Result, row_shares
from hstat.engine.compiled import kernel, map_in_threads
from hstat.engine.explainer import Explainer
from hstat.engine.splits import count_below
from hstat.models.levels import level_places

# An interaction that varies by less than this share of the surface's values is rounding.
_ROUNDING = 1e-14


class GridEstimator:
    """Stands in for an engine in `pair_variances` and `unexplained_variances`."""

    def __init__(
        self,
        explainer: Explainer,
        grids: Mapping[int, pd.Series],
        curves: Sequence[Floats],
        surfaces: Mapping[Pair, Floats],
    ) -> None:
        self.rows, self.threads = explainer.features, explainer.threads
        self._X = explainer.X
        self._members = list(explainer.output.groups.columns_by_feature(explainer.X).values())
        self.prediction = explainer.prediction
        self.shares = row_shares(len(self.rows), explainer.weights)
        self._curves, self._surfaces = curves, surfaces
        self._places = places_on_grids(self.rows, grids, self.threads)

    @cached_property
    def main_effects(self) -> Floats:
        effects = np.empty((len(self._curves), *self.prediction.shape))
        no_second_axis = np.zeros(len(self.rows))

        def interpolate(s: int) -> None:
            curve = _with_margin(self._curves[s][:, :, None])
            _bilinear(curve, self._places[s], no_second_axis, effects[s])

        map_in_threads(interpolate, range(len(effects)), self.threads)
        return effects

    def columns_of(self, feature: int) -> pd.DataFrame:
        return self._X.iloc[:, list(self._members[feature])]

    def may_interact(self, pairs: Sequence[Pair]) -> list[bool]:
        return [
            np.ptp(self._interaction(pair), axis=(1, 2)).max()
            > _ROUNDING * np.abs(self._surfaces[pair]).max()
            for pair in pairs
        ]

    def map_interactions(
        self, pairs: Sequence[Pair], summarise: Callable[[Pair, Floats], Result]
    ) -> list[Result]:
        """Interpolation is linear, so the interaction can be taken on the grid first."""

        def one(pair: Pair) -> Result:
            places = (self._places[feature] for feature in pair)
            return summarise(pair, interpolated(self._interaction(pair), *places))

        return map_in_threads(one, pairs, self.threads)

    def _interaction(self, pair: Pair) -> Floats:
        first, second = (self._curves[feature] for feature in pair)
        return self._surfaces[pair] - first[:, :, None] - second[:, None, :]


def places_on_grids(
    rows: pd.DataFrame, grids: Mapping[int, pd.Series], threads: int
) -> list[Floats]:
    columns = [column for _, column in rows.items()]
    return map_in_threads(lambda s: _place(columns[s], grids[s]), grids, threads)


def interpolated(surfaces: Floats, first: Floats, second: Floats) -> Floats:
    """From (surfaces, first grid, second grid) to (surfaces, rows), at the rows' places."""
    values = np.empty((len(surfaces), len(first)))
    _bilinear(_with_margin(surfaces), first, second, values)
    return values


def _place(column: pd.Series, grid: pd.Series) -> Floats:
    """Where each value lies on the grid: 2.25 is a quarter of the way from point 2 to point 3."""
    if column.dtype.kind in "mM":
        start, step = column.min(), pd.Timedelta(seconds=1)
        column, grid = (column - start) / step, (grid - start) / step
    if not pd.api.types.is_numeric_dtype(column):
        places = level_places(column, grid.dropna().tolist())
        return np.where(places < 0, len(grid) - 1.0, places)
    points = grid.dropna().to_numpy(np.float64, copy=True)
    places, below = column.to_numpy(np.float64, copy=True), np.empty(len(column), np.int32)
    count_below(points, places, below)
    _between_points(points, below, places)
    return places


def _with_margin(surface: Floats) -> Floats:
    """The last point has a neighbour too, of weight zero."""
    padded = np.zeros((len(surface), surface.shape[1] + 1, surface.shape[2] + 1))
    padded[:, :-1, :-1] = surface
    return padded


@kernel
def _between_points(points: Floats, below: Ints, values: Floats) -> None:
    """Replace values by their places, clamped to the grid. "Missing" follows the last point."""
    for row in range(len(values)):
        if 0 < below[row] < len(points):
            low, high = points[np.uint32(below[row] - 1)], points[np.uint32(below[row])]
            values[row] = below[row] - (high - values[row]) / (high - low)
        else:
            values[row] = max(below[row] - 1, 0)


@kernel
def _bilinear(surfaces: Floats, first: Floats, second: Floats, values: Floats) -> None:
    for output in range(len(surfaces)):
        surface, out = surfaces[output], values[output]
        for row in range(len(out)):
            i, j = np.uint32(first[row]), np.uint32(second[row])
            down, across = first[row] - i, second[row] - j
            i_next, j_next = np.uint32(i + 1), np.uint32(j + 1)
            top = surface[i, j] + across * (surface[i, j_next] - surface[i, j])
            bottom = surface[i_next, j] + across * (surface[i_next, j_next] - surface[i_next, j])
            out[row] = top + down * (bottom - top)
