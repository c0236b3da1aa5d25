"""The engine for a function of a sum over trees, such as a boosted probability.

The link does not commute with the mean, so it needs the raw score of every background row j with
a subset S of its features set to every point i. That score is the sum, over the subsets T of S, of

    change_T[j, i] = sum over the leaves with all of T on their path of
                     v * prod(I_s(i) - I_s(j) for s in T) * prod(I_s(j) for s not in T)

Few leaves count for each T, and the changes of single features serve all their pairs. A large
S has too many subsets, so it changes as if it were one feature, whose condition is all of theirs.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import combinations

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.engine.axes import Columns
from hstat.engine.base import Engine, Pair, Subset, grid_product
from hstat.engine.bits import WORD, words_for
from hstat.engine.changes import MASK_LINES, MOST_FEATURES_APART, add_leaves
from hstat.engine.compiled import added_up, in_threads, one_blas_thread
from hstat.engine.trees import Trees

# Background rows are taken in blocks, small enough that a block's arrays stay within this size.
_VALUES_PER_BLOCK = 2**24
# The scores of so many tiles stay in the cache.
_TILES_PER_BLOCK = 8


@dataclass(frozen=True)
class _Block:
    """Background rows, each word of which meets `width` points of its own."""

    score: Floats  # (scores, rows)
    codes: list[Ints]  # of the rows, in each part
    points: list[Ints]
    width: int
    singles: dict[int, Floats] = field(default_factory=dict)  # single features' changes so far


class TreeLinkEngine(Engine):
    def __init__(
        self,
        trees: Trees,
        columns: Columns,
        rows: pd.DataFrame,
        weights: Floats | None,
        threads: int,
    ) -> None:
        super().__init__(rows, weights, threads)
        assert trees.link is not None
        self.trees, self.link = trees, trees.link
        self._codes = [part.codes(columns, 1) for part in trees.parts]
        self._score = trees.score(columns, threads)

    @cached_property
    def prediction(self) -> Floats:
        return self.link(self._score)

    def at_rows(self, subsets: Sequence[Subset]) -> list[Floats]:
        return [sums[:, 0] for sums in self.in_folds(subsets, self.shares[None])]

    def in_folds(self, subsets: Sequence[Subset], shares: Floats) -> list[Floats]:
        def average(rows: slice) -> list[Floats]:
            block = self._block(rows, self._codes)
            scores = (self._scores(subset, block)[..., : len(self.rows)] for subset in subsets)
            return [shares[:, rows] @ self.link(score) for score in scores]

        return self._sum_over_blocks(average, len(self.rows) * _feature_count(subsets))

    def in_tiles(self, subsets: Sequence[Subset], background: Ints, shares: Floats) -> list[Floats]:
        step = _VALUES_PER_BLOCK // (len(self._score) * max(_feature_count(subsets), 1) * WORD**2)
        step = min(max(step, 1), _TILES_PER_BLOCK)
        outputs, folds = len(self.prediction), shares.shape[-2]
        sums = np.zeros((len(subsets), outputs, len(background), folds, WORD))

        def add(first: int) -> None:
            tiles = slice(first, first + step)
            points = [codes[:, first * WORD : tiles.stop * WORD].copy() for codes in self._codes]
            for turn in range(background.shape[1]):
                rows = background[tiles, turn]
                block = self._block(rows.ravel(), points, WORD)
                own = self.prediction[:, rows, None]
                for place, subset in enumerate(subsets):
                    f = self.link(self._scores(subset, block)).reshape(outputs, -1, WORD, WORD)
                    sums[place, :, tiles] += shares[tiles, turn] @ f
                sums[:, :, tiles] -= shares[tiles, turn] @ own

        with one_blas_thread():
            list(in_threads(add, range(0, len(background), step), self.threads))
        return list(sums.swapaxes(2, 3).reshape(len(subsets), outputs, folds, -1))

    def at_points(self, subset: Subset, points: pd.DataFrame) -> Floats:
        columns = self.trees.read_points(subset, points)
        codes = [part.codes(columns, 1) for part in self.trees.parts]

        def average(rows: slice) -> list[Floats]:
            score = self._scores_as_one(subset, self._block(rows, codes))[..., : len(points)]
            return [self.shares[rows] @ self.link(score)]

        return self._sum_over_blocks(average, len(points))[0]

    def may_interact(self, pairs: Sequence[Pair]) -> list[bool]:
        """Through the link, any two features that the trees use do."""
        used = {feature for part in self.trees.parts for feature in part.splits.used}
        return [used.issuperset(pair) for pair in pairs]

    def without_each(self) -> Floats:
        """Row j with s from each other row, averaged, is the PD of all its features but s."""

        def average(rows: slice) -> Floats:
            block, count = self._block(rows, self._codes), len(self.rows)
            scores = (self._scores_as_one((s,), block) for s in range(self.rows.shape[1]))
            return np.array([self.link(score[..., :count]) @ self.shares for score in scores])

        blocks = self._blocks(len(self.rows))
        with one_blas_thread():
            return np.concatenate(list(in_threads(average, blocks, self.threads)), axis=-1)

    def on_grids(self, subsets: Sequence[Subset], grids: Mapping[int, pd.Series]) -> list[Floats]:
        features = sorted({feature for subset in subsets for feature in subset})
        values = {feature: self.trees.axes[feature].read(grids[feature]) for feature in features}
        codes = [
            {f: part.feature_codes(f, values[f]) for f in features} for part in self.trees.parts
        ]

        def change(block: _Block, subset: Subset) -> Floats:
            shape = [len(values[feature]) for feature in subset]
            points = [_padded(grid_product([at[f] for f in subset])) for at in codes]
            flat = np.zeros((*block.score.shape, points[0].shape[1]))
            self._add_change(subset, block, flat, points)
            return flat[..., : np.prod(shape)].reshape(*flat.shape[:2], *shape)

        def average(rows: slice) -> list[Floats]:
            change_of = partial(change, self._block(rows, self._codes))
            singles = {feature: change_of((feature,)) for feature in features}
            means = []
            for s, *other in subsets:
                score = singles[s] + self._score[:, rows, None]
                for t in other:
                    score = change_of((s, t)) + score[..., None] + singles[t][:, :, None, :]
                means.append(np.einsum("j,kj...->k...", self.shares[rows], self.link(score)))
            return means

        largest = max((np.prod([len(values[f]) for f in subset]) for subset in subsets), default=1)
        return self._sum_over_blocks(average, int(largest) + sum(map(len, values.values())))

    def _block(self, rows: slice | Ints, points: list[Ints], width: int | None = None) -> _Block:
        """Without a `width`, the rows fit in one word, and meet all the points."""
        places = np.arange(len(self.rows))[rows] if isinstance(rows, slice) else rows
        codes = [_padded(of_part[:, places]) for of_part in self._codes]
        return _Block(self._score.take(places, axis=1), codes, points, width or points[0].shape[1])

    def _scores(self, subset: Subset, block: _Block) -> Floats:
        """Shape (scores, rows, width)."""
        if not 1 <= len(subset) <= MOST_FEATURES_APART:
            return self._scores_as_one(subset, block)
        for feature in subset:
            if feature not in block.singles:
                block.singles[feature] = np.zeros((*block.score.shape, block.width))
                self._add_change((feature,), block, block.singles[feature])
        score = block.singles[subset[0]] + block.score[..., None]
        for feature in subset[1:]:
            score += block.singles[feature]
        for size in range(2, len(subset) + 1):
            for changed in combinations(subset, size):
                self._add_change(changed, block, score)
        return score

    def _scores_as_one(self, subset: Subset, block: _Block) -> Floats:
        score = np.repeat(block.score[..., None], block.width, axis=2)
        self._add_change(subset, block, score, as_one=True)
        return score

    def _add_change(
        self,
        subset: Subset,
        block: _Block,
        sums: Floats,
        points: list[Ints] | None = None,
        as_one: bool = False,
    ) -> None:
        """Add change_T to `sums`. `points`, the subset's codes, take the place of the block's."""
        points = points or [codes[list(subset)] for codes in block.points]
        features = np.array(subset, np.int64)
        lines = 1 if as_one else len(subset)
        row_masks = np.empty((MASK_LINES, words_for(sums.shape[1])), np.int64)
        point_masks = np.empty((MOST_FEATURES_APART, points[0].shape[1] // WORD), np.int64)
        for part, codes, at in zip(self.trees.parts, block.codes, points, strict=True):
            starts = part.boxes.entry_start
            on_path = [part.boxes.entry_leaf[starts[f] : starts[f + 1]] for f in subset]
            if as_one:
                on_path = [np.unique(np.concatenate([np.empty(0, np.int32), *on_path]))]
            leaves = (part.tree, part.boxes, part.values, min(on_path, key=len))
            add_leaves(*leaves, features, lines, codes, at, row_masks, point_masks, sums)

    def _blocks(self, values_per_row: int) -> list[slice]:
        room = _VALUES_PER_BLOCK // (len(self._score) * max(values_per_row, 1))
        size = min(WORD, 2 ** max(room.bit_length() - 1, 0))
        return [slice(start, start + size) for start in range(0, len(self.rows), size)]

    def _sum_over_blocks(
        self, average: Callable[[slice], list[Floats]], values_per_row: int
    ) -> list[Floats]:
        with one_blas_thread():
            return added_up(in_threads(average, self._blocks(values_per_row), self.threads))


def _feature_count(subsets: Sequence[Subset]) -> int:
    return len({feature for subset in subsets for feature in subset})


def _padded(codes: Ints | list[Ints]) -> Ints:
    padded = np.zeros((len(codes), words_for(len(codes[0])) * WORD), np.int32)
    padded[:, : len(codes[0])] = codes
    return padded
