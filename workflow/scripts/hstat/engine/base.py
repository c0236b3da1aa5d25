"""What the statistics ask of an engine. Arrays of values have the shape (outputs, rows)."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints, taken

Subset = tuple[int, ...]
"""Positions of features."""
Pair = tuple[int, int]
Item = TypeVar("Item")
Result = TypeVar("Result")

_VALUES_PER_BATCH = 2**25


class Engine(ABC):
    """Partial dependence (PD), with `rows` as the background and as the evaluation points."""

    def __init__(self, rows: pd.DataFrame, weights: Floats | None, threads: int) -> None:
        self.rows = rows
        self.weights = weights
        self.shares = row_shares(len(rows), weights)
        self.threads = threads

    @property
    @abstractmethod
    def prediction(self) -> Floats:
        """f at the rows."""

    @abstractmethod
    def at_rows(self, subsets: Sequence[Subset]) -> list[Floats]:
        """Each subset's PD at the rows' own values."""

    @abstractmethod
    def at_points(self, subset: Subset, points: pd.DataFrame) -> Floats:
        """The subset's PD at each row of `points`, whose columns are its features, in order."""

    @abstractmethod
    def on_grids(self, subsets: Sequence[Subset], grids: Mapping[int, pd.Series]) -> list[Floats]:
        """The PD of single features and of pairs, with one further axis for each feature's grid."""

    @abstractmethod
    def without_each(self) -> Floats:
        """The PD of all features but one, for each feature: shape (features, outputs, rows)."""

    def in_folds(self, subsets: Sequence[Subset], shares: Floats) -> list[Floats]:
        """`at_rows`, under each line of `shares`: shape (outputs, folds, rows).

        Only an engine that works on samples has this, to measure the sampling error.
        """
        raise NotImplementedError

    def in_tiles(self, subsets: Sequence[Subset], background: Ints, shares: Floats) -> list[Floats]:
        """`in_folds` less the mean of f, where each word of rows has a background of its own.

        The arguments are those of `Tiles`. Only the engine for links has this.
        """
        raise NotImplementedError

    @cached_property
    def main_effects(self) -> Floats:
        """Each feature's PD: shape (features, outputs, rows)."""
        return np.array(self.at_rows([(feature,) for feature in range(self.rows.shape[1])]))

    def on_grid(self, subset: Subset, grids: Mapping[int, pd.Series]) -> Floats:
        """One entry of `on_grids`, point by point."""
        axes = [grids[feature] for feature in subset]
        places = grid_product([np.arange(len(axis)) for axis in axes])
        points = pd.concat(map(taken, axes, places), axis=1)
        return self.at_points(subset, points).reshape(-1, *map(len, axes))

    def columns_of(self, feature: int) -> pd.DataFrame:
        """The rows' values in the model's columns that make up a feature."""
        return self.rows.iloc[:, feature : feature + 1]

    def expect(self, pairs: Sequence[Pair]) -> None:  # noqa: B027
        """A notice that the prediction, the main effects and these pairs will all be asked for."""

    def may_interact(self, pairs: Sequence[Pair]) -> list[bool]:
        """False for a pair whose interaction is known to be exactly zero."""
        return [True] * len(pairs)

    def map_interactions(
        self, pairs: Sequence[Pair], summarise: Callable[[Pair, Floats], Result]
    ) -> list[Result]:
        """Summarise each pair's PD_st - PD_s - PD_t + mean(f), without holding all at once."""
        main, mean = self.main_effects, (self.prediction @ self.shares)[:, None]
        return [
            summarise((s, t), joint - main[s] - main[t] + mean)
            for batch in self.batches(pairs)
            for (s, t), joint in zip(batch, self.at_rows(batch), strict=True)
        ]

    @property
    def _values_per_subset(self) -> int:
        return self.prediction.size

    def batches(self, subsets: Sequence[Item]) -> list[Sequence[Item]]:
        """As many subsets at a time as memory allows."""
        return chunks(subsets, _VALUES_PER_BATCH // self._values_per_subset)


def chunks(items: Sequence[Item], size: int) -> list[Sequence[Item]]:
    """Each holds at least one item."""
    size = max(size, 1)
    return [items[start : start + size] for start in range(0, len(items), size)]


def row_shares(rows: int, weights: Floats | None) -> Floats:
    """The rows' weights, scaled to sum to 1."""
    return np.full(rows, 1 / rows) if weights is None else weights / weights.sum()


def grid_product(values: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Every combination, with the last array changing fastest."""
    return [axis.ravel() for axis in np.meshgrid(*values, indexing="ij")]
