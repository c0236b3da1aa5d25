"""An engine over features of which some are groups, on top of one over the model's columns."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.engine.base import Engine, Pair, Result, Subset
from hstat.models.groups import FeatureGroups


class GroupedEngine(Engine):
    """What concerns no group keeps the inner engine's fast routes."""

    def __init__(self, inner: Engine, groups: FeatureGroups, features: pd.DataFrame) -> None:
        super().__init__(features, inner.weights, inner.threads)
        self._inner, self._groups = inner, groups
        self._members = list(groups.columns_by_feature(inner.rows).values())
        self._is_group = features.columns.isin(list(groups.members))

    @property
    def prediction(self) -> Floats:
        return self._inner.prediction

    def columns_of(self, feature: int) -> pd.DataFrame:
        return self._inner.rows.iloc[:, list(self._members[feature])]

    def at_rows(self, subsets: Sequence[Subset]) -> list[Floats]:
        return self._inner.at_rows([self._columns(subset) for subset in subsets])

    def in_folds(self, subsets: Sequence[Subset], shares: Floats) -> list[Floats]:
        return self._inner.in_folds(list(map(self._columns, subsets)), shares)

    def in_tiles(self, subsets: Sequence[Subset], background: Ints, shares: Floats) -> list[Floats]:
        return self._inner.in_tiles(list(map(self._columns, subsets)), background, shares)

    def at_points(self, subset: Subset, points: pd.DataFrame) -> Floats:
        values = self._groups.as_columns(*(column for _, column in points.items()))
        return self._inner.at_points(
            tuple(self._inner.rows.columns.get_indexer(values.columns)), values
        )

    def on_grids(self, subsets: Sequence[Subset], grids: Mapping[int, pd.Series]) -> list[Floats]:
        plain = [subset for subset in subsets if self._is_plain(subset)]
        by_column = {self._members[f][0]: grids[f] for subset in plain for f in subset}
        found = iter(self._inner.on_grids(list(map(self._columns, plain)), by_column))
        return [next(found) if self._is_plain(s) else self.on_grid(s, grids) for s in subsets]

    @cached_property
    def main_effects(self) -> Floats:
        return self._by_feature(self._inner.main_effects, lambda members: members)

    def without_each(self) -> Floats:
        columns = range(self._inner.rows.shape[1])
        return self._by_feature(
            self._inner.without_each(),
            lambda members: tuple(column for column in columns if column not in members),
        )

    def may_interact(self, pairs: Sequence[Pair]) -> list[bool]:
        crossed = [list(product(self._members[s], self._members[t])) for s, t in pairs]
        found = iter(self._inner.may_interact([pair for some in crossed for pair in some]))
        return [sum(next(found) for _ in some) > 0 for some in crossed]

    def map_interactions(
        self, pairs: Sequence[Pair], summarise: Callable[[Pair, Floats], Result]
    ) -> list[Result]:
        plain = {
            (self._members[s][0], self._members[t][0]): (s, t)
            for s, t in pairs
            if self._is_plain((s, t))
        }
        others = [pair for pair in pairs if not self._is_plain(pair)]
        results = self._inner.map_interactions(list(plain), lambda p, x: summarise(plain[p], x))
        results += super().map_interactions(others, summarise)
        by_pair = dict(zip([*plain.values(), *others], results, strict=True))
        return [by_pair[pair] for pair in pairs]

    def _by_feature(self, by_column: Floats, subset_for: Callable[[Subset], Subset]) -> Floats:
        """A group's entry is the PD of the columns that `subset_for` gives for its members."""
        values = by_column[[members[0] for members in self._members]]
        for feature in np.flatnonzero(self._is_group):
            (values[feature],) = self._inner.at_rows([subset_for(self._members[feature])])
        return values

    def _columns(self, subset: Subset) -> Subset:
        return tuple(column for feature in subset for column in self._members[feature])

    def _is_plain(self, subset: Subset) -> bool:
        return not self._is_group[list(subset)].any()
