"""The engine for an output that is a sum over trees: exact, on any number of rows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial

import numpy as np
import pandas as pd

from hstat.arrays import Flags, Floats, Ints
from hstat.engine.axes import Columns
from hstat.engine.base import Engine, Pair, Result, Subset, grid_product
from hstat.engine.compiled import in_threads, map_in_threads
from hstat.engine.counting import count_rows, spread_values
from hstat.engine.curves import condition_weights, curves_by_code
from hstat.engine.parts import Part
from hstat.engine.paths import mark_shared_paths
from hstat.engine.rectangles import add_interaction
from hstat.engine.tallies import Counts
from hstat.engine.trees import Trees


class _Counted:
    """One part of the trees, with the rows coded for it, and counted when needed."""

    def __init__(self, part: Part, engine: "TreeSumEngine", threads: int) -> None:
        self.part = part
        self.size, self.weights, self.threads = len(engine.rows), engine.weights, threads
        self.codes = part.codes(engine.columns, threads)
        self._misses = -1

    def counts(self, misses: int) -> Counts:
        if misses > self._misses:
            self._misses, self._counts = misses, self.count(misses)
        return self._counts

    def predict(self, misses: int) -> Floats:
        """The part's sum at the rows. Unless `misses` is 0, the same walk counts."""
        sums = np.zeros((1, len(self.part.values), self.size))
        if misses:
            self._misses, self._counts = misses, self.count(misses, sums=sums[0])
        else:
            spread_values(self.part, self.codes, self.part.values, sums, self.threads)
        return sums[0]

    def count(
        self, misses: int, ignored: Flags | None = None, sums: Floats | None = None
    ) -> Counts:
        sizes = (self.size, self.weights, misses, self.threads)
        return count_rows(self.part, self.codes, *sizes, ignored, sums)


class TreeSumEngine(Engine):
    def __init__(
        self,
        trees: Trees,
        columns: Columns,
        rows: pd.DataFrame,
        weights: Floats | None,
        threads: int,
        for_pairs: bool,
    ) -> None:
        super().__init__(rows, weights, threads)
        self.trees = trees
        self.columns = columns
        self._scale = 1 / (len(rows) if weights is None else float(weights.sum()))
        # A single part keeps its counts, so one walk can serve both the curves and the pairs.
        self._first_misses = 2 if for_pairs and len(trees.parts) == 1 else 1
        self._interactions: dict[Pair, Floats] = {}  # found in advance

    def expect(self, pairs: Sequence[Pair]) -> None:
        """Several parts keep no counts, so take from each walk all that will be needed."""
        if len(self.trees.parts) == 1 or not pairs or "main_effects" in vars(self):
            return
        first = self.batches(pairs)[0]
        self._interactions = dict(zip(first, self._zeros(len(first)), strict=True))
        prediction, effects = self.trees.offset, self._zeros(len(self.columns))
        for counted in self._parts():
            prediction = prediction + counted.predict(2)
            self._add_curves(counted.codes, self._curves(counted), effects)
            self._add_pairs(counted, self._interactions)
        self.prediction = prediction
        effects += self._mean
        self.main_effects = effects

    @cached_property
    def prediction(self) -> Floats:
        misses = 2 if self._first_misses == 2 else 0
        return sum(self._from_each_part(lambda one: one.predict(misses)), self.trees.offset)

    @cached_property
    def main_effects(self) -> Floats:
        effects, mean = self._zeros(len(self.columns)), self._mean
        map_in_threads(lambda effect: np.copyto(effect, mean), effects, self.threads)
        for codes, curves in self._from_each_part(lambda one: (one.codes, self._curves(one))):
            self._add_curves(codes, curves, effects)
        return effects

    def _add_curves(self, codes: Ints, curves: list[Floats], effects: Floats) -> None:
        def add(feature: int) -> None:
            effects[feature] += curves[feature].take(codes[feature, : len(self.rows)], axis=1)

        map_in_threads(add, range(len(effects)), self.threads)

    def at_rows(self, subsets: Sequence[Subset]) -> list[Floats]:
        """Two walks a subset: one counts the background, and one finds the rows in each leaf."""
        sums = self._zeros(len(subsets))
        for counted in self._parts():
            for place, subset in enumerate(subsets):
                self._add_dependence(counted, subset, counted.codes, sums[place : place + 1])
        return list(sums + self.trees.offset)

    def at_points(self, subset: Subset, points: pd.DataFrame) -> Floats:
        sums = np.zeros((1, len(self.trees.offset), len(points)))
        columns = self.trees.read_points(subset, points)
        for counted in self._parts():
            self._add_dependence(counted, subset, counted.part.codes(columns, 1), sums)
        return sums[0] + self.trees.offset

    def _add_dependence(self, counted: _Counted, subset: Subset, codes: Ints, sums: Floats) -> None:
        chosen = np.isin(np.arange(len(self.columns)), subset)
        values = counted.part.values * (counted.count(0, chosen).inside * self._scale)
        spread_values(counted.part, codes, values, sums, self.threads, ~chosen)

    def without_each(self) -> Floats:
        sums = self._zeros(len(self.columns))
        for counted in self._parts():
            part, codes = counted.part, counted.codes
            shares = condition_weights(part, codes[:, : len(self.rows)], self.weights) * self._scale
            spread_values(part, codes, part.values, sums, self.threads, shares=shares)
        sums += self.prediction
        return sums

    def on_grids(self, subsets: Sequence[Subset], grids: Mapping[int, pd.Series]) -> list[Floats]:
        features = {feature for subset in subsets for feature in subset}
        values = {feature: self.trees.axes[feature].read(grids[feature]) for feature in features}
        outputs, mean = len(self.trees.offset), self._mean  # first, since its walk also counts
        sums = [np.zeros((outputs, *(len(values[f]) for f in subset))) for subset in subsets]
        for counted in self._parts():
            self._add_on_grids(counted, subsets, values, sums)
        return [total + mean.reshape(-1, *[1] * (total.ndim - 1)) for total in sums]

    def may_interact(self, pairs: Sequence[Pair]) -> list[bool]:
        return [self._share_a_path[pair] for pair in pairs]

    def map_interactions(
        self, pairs: Sequence[Pair], summarise: Callable[[Pair, Floats], Result]
    ) -> list[Result]:
        if len(self.trees.parts) > 1:
            return [r for batch in self.batches(pairs) for r in self._by_parts(batch, summarise)]
        (counted,) = self._parts()
        counted.counts(2)  # before the threads ask for them

        def one(pair: Pair) -> Result:
            interaction = self._zeros(1)[0]
            self._add_at_rows(counted, {pair: interaction}, pair)
            return summarise(pair, interaction)

        return map_in_threads(one, pairs, self.threads)

    def _by_parts(
        self, pairs: Sequence[Pair], summarise: Callable[[Pair, Floats], Result]
    ) -> list[Result]:
        sums, self._interactions = self._interactions, {}
        if list(sums) != list(pairs):
            sums = dict(zip(pairs, self._zeros(len(pairs)), strict=True))
            for counted in self._parts():
                self._add_pairs(counted, sums)
        return map_in_threads(lambda pair: summarise(pair, sums[pair]), pairs, self.threads)

    def _add_pairs(self, counted: _Counted, sums: dict[Pair, Floats]) -> None:
        counted.counts(2)
        map_in_threads(partial(self._add_at_rows, counted, sums), sums, self.threads)

    def _add_at_rows(self, counted: _Counted, sums: dict[Pair, Floats], pair: Pair) -> None:
        s, t = (counted.codes[feature, : len(self.rows)] for feature in pair)
        add_interaction(counted.part, counted.counts(2), pair, (s, t), self._scale, sums[pair])

    def _add_on_grids(
        self,
        counted: _Counted,
        subsets: Sequence[Subset],
        values: dict[int, np.ndarray],
        sums: list[Floats],
    ) -> None:
        counts = counted.counts(max(map(len, subsets), default=1))
        codes = {feature: counted.part.feature_codes(feature, v) for feature, v in values.items()}
        by_code = self._curves(counted)
        curves = {feature: by_code[feature][:, at] for feature, at in codes.items()}

        def add(place: int) -> None:
            total = sums[place]
            if len(subsets[place]) == 1:
                total += curves[subsets[place][0]]
                return
            s, t = subsets[place]
            total += curves[s][:, :, None] + curves[t][:, None, :]
            if self._share_a_path[s, t]:
                points_s, points_t = grid_product([codes[s], codes[t]])
                flat = total.reshape(len(total), -1)
                add_interaction(
                    counted.part, counts, (s, t), (points_s, points_t), self._scale, flat
                )

        map_in_threads(add, range(len(subsets)), self.threads)

    def _curves(self, counted: _Counted) -> list[Floats]:
        curves = curves_by_code(counted.part, counted.counts(self._first_misses))
        return [curve * self._scale for curve in curves]

    @cached_property
    def _mean(self) -> Floats:
        return (self.prediction * self.shares).sum(axis=1, keepdims=True)

    @cached_property
    def _share_a_path(self) -> np.ndarray:
        shared = np.zeros((len(self.columns),) * 2, bool)
        parts = self.trees.parts
        map_in_threads(
            lambda part: mark_shared_paths(part.tree, part.boxes, shared), parts, self.threads
        )
        return shared | shared.T

    def _parts(self) -> Iterator[_Counted]:
        if len(self.trees.parts) == 1:
            return iter([self._only_part])
        return (_Counted(part, self, self.threads) for part in self.trees.parts)

    def _from_each_part(self, work: Callable[[_Counted], Result]) -> Iterator[Result]:
        """Several parts side by side, which suits work whose result is small."""
        if len(self.trees.parts) == 1:
            return iter([work(self._only_part)])
        return in_threads(
            lambda part: work(_Counted(part, self, 1)), self.trees.parts, self.threads
        )

    @cached_property
    def _only_part(self) -> _Counted:
        return _Counted(self.trees.parts[0], self, self.threads)

    @property
    def _values_per_subset(self) -> int:
        return len(self.trees.offset) * len(self.rows)

    def _zeros(self, count: int) -> Floats:
        return np.zeros((count, len(self.trees.offset), len(self.rows)))
