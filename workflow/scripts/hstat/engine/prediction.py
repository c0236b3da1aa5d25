"""The engine for any model: predict on altered rows, in batches of bounded size."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from tqdm import tqdm

from hstat.arrays import Floats, Ints, distinct_rows, taken
from hstat.engine.base import Engine, Item, Subset, grid_product
from hstat.models.output import Output

_CELLS_PER_CALL = 2**22
_SECONDS_BEFORE_PROGRESS = 2


def altered_predictions(
    output: Output, rows: pd.DataFrame, points: pd.DataFrame
) -> Iterator[Floats]:
    """f for every row, with the columns of `points` set to each point in turn.

    Yields arrays of shape (outputs, some points, rows), in the order of the points.
    """
    step = max(1, _CELLS_PER_CALL // (len(rows) * len(output.model.encoding.columns)))
    for start in range(0, len(points), step):
        point, row = grid_product(
            [np.arange(len(points))[start : start + step], np.arange(len(rows))]
        )
        columns = {
            name: taken(points[name], point) if name in points else taken(column, row)
            for name, column in rows.items()
        }
        predicted = output.predict(pd.DataFrame(columns, copy=False))
        yield predicted.reshape(len(predicted), -1, len(rows))


class PredictionEngine(Engine):
    def __init__(
        self,
        output: Output,
        rows: pd.DataFrame,
        weights: Floats | None,
        threads: int,
        only: Sequence[int] | None = None,
    ) -> None:
        """Features other than `only` cost no predictions: their own effects are left at zero."""
        super().__init__(rows, weights, threads)
        self.output = output
        self._only = range(rows.shape[1]) if only is None else only

    @cached_property
    def prediction(self) -> Floats:
        return self.output.predict(self.rows)

    def at_rows(self, subsets: Sequence[Subset]) -> list[Floats]:
        return [sums[:, 0] for sums in self.in_folds(subsets, self.shares[None])]

    def in_folds(self, subsets: Sequence[Subset], shares: Floats) -> list[Floats]:
        effects = []
        for subset in _progress(subsets):
            points, point_of = self._distinct(subset)
            effects.append(self._averaged(points, shares.T)[:, point_of].swapaxes(1, 2))
        return effects

    def at_points(self, subset: Subset, points: pd.DataFrame) -> Floats:
        return self._averaged(points, self.shares)

    def _averaged(self, points: pd.DataFrame, shares: Floats) -> Floats:
        batches = altered_predictions(self.output, self.rows, points)
        return np.concatenate([predicted @ shares for predicted in batches], axis=1)

    def on_grids(self, subsets: Sequence[Subset], grids: Mapping[int, pd.Series]) -> list[Floats]:
        return [self.on_grid(subset, grids) for subset in _progress(subsets)]

    @property
    def main_effects(self) -> Floats:
        return self._both_means[0]

    def without_each(self) -> Floats:
        return self._both_means[1].copy()

    @cached_property
    def _both_means(self) -> Floats:
        """The same predictions give PD_s as a mean over rows, and PD_not_s as one over points."""
        means = np.zeros((2, self.rows.shape[1], *self.prediction.shape))
        for feature in _progress(self._only):
            points, point_of = self._distinct((feature,))
            shares, by_point, done = np.bincount(point_of, self.shares), [], 0
            for predicted in altered_predictions(self.output, self.rows, points):
                by_point.append(predicted @ self.shares)
                means[1, feature] += shares[done : done + predicted.shape[1]] @ predicted
                done += predicted.shape[1]
            means[0, feature] = np.concatenate(by_point, axis=1)[:, point_of]
        return means

    def _distinct(self, subset: Subset) -> tuple[pd.DataFrame, Ints]:
        """The rows' distinct values on the subset, and which of them each row has."""
        chosen = self.rows.iloc[:, list(subset)]
        first, point_of = distinct_rows(chosen)
        return chosen.iloc[first], point_of


def _progress(items: Sequence[Item]) -> Iterable[Item]:
    return tqdm(items, desc="hstat: predicting", delay=_SECONDS_BEFORE_PROGRESS, leave=False)
