"""The engine for a function of a sum over trees, such as a boosted probability.

The link does not commute with the mean, so it needs the raw score of every background row j with
a subset S of its features set to every point i. That score is the sum, over the subsets T of S, of

    change_T[j, i] = sum over the leaves with all of T on their path of
                     v * prod(I_s(i) - I_s(j) for s in T) * prod(I_s(j) for s not in T)

Few leaves count for each T, and the changes of single features serve all their pairs. A large
S has too many subsets, so it changes as if it were one feature, whose condition is all of theirs.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.engine.axes import Columns
from hstat.engine.base import Engine, Pair, Subset, grid_product
from hstat.engine.bits import WORD, add_where, lowest_bit, within, words_for
from hstat.engine.compiled import added_up, in_threads, inner_kernel, kernel, one_blas_thread
from hstat.engine.paths import Boxes, Tree
from hstat.engine.trees import Trees

# Background rows are taken in blocks, small enough that a block's arrays stay within this size.
_VALUES_PER_BLOCK = 2**24
_MOST_FEATURES_APART = 3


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
        def average(block: slice) -> list[Floats]:
            singles: dict[Subset, Floats] = {}
            return [
                self.shares[block] @ self.link(self._scores_at_rows(subset, block, singles))
                for subset in subsets
            ]

        return self._sum_over_blocks(average, len(self.rows) * self._kept(subsets))

    def at_points(self, subset: Subset, points: pd.DataFrame) -> Floats:
        columns = self.trees.read_points(subset, points)
        codes = [part.codes(columns, 1)[list(subset)] for part in self.trees.parts]

        def average(block: slice) -> list[Floats]:
            score = self._scores_as_one(subset, block, codes)[..., : len(points)]
            return [self.shares[block] @ self.link(score)]

        return self._sum_over_blocks(average, len(points))[0]

    def may_interact(self, pairs: Sequence[Pair]) -> list[bool]:
        """Through the link, any two features that the trees use do."""
        used = {feature for part in self.trees.parts for feature in part.splits.used}
        return [used.issuperset(pair) for pair in pairs]

    def without_each(self) -> Floats:
        """Row j with s from each other row, averaged, is the PD of all its features but s."""

        def average(block: slice) -> Floats:
            features = range(self.rows.shape[1])
            scores = (self._scores_at_rows((feature,), block, {}) for feature in features)
            return np.array([self.link(score) @ self.shares for score in scores])

        blocks = self._blocks(len(self.rows))
        with one_blas_thread():
            return np.concatenate(list(in_threads(average, blocks, self.threads)), axis=-1)

    def on_grids(self, subsets: Sequence[Subset], grids: Mapping[int, pd.Series]) -> list[Floats]:
        features = sorted({feature for subset in subsets for feature in subset})
        values = {feature: self.trees.axes[feature].read(grids[feature]) for feature in features}
        codes = [
            {f: part.feature_codes(f, values[f]) for f in features} for part in self.trees.parts
        ]

        def change(subset: Subset, block: slice) -> Floats:
            shape = [len(values[feature]) for feature in subset]
            points = [_padded(grid_product([at[f] for f in subset])) for at in codes]
            flat = self._change(subset, block, points)[..., : np.prod(shape)]
            return flat.reshape(*flat.shape[:2], *shape)

        def average(block: slice) -> list[Floats]:
            singles = {feature: change((feature,), block) for feature in features}
            means = []
            for s, *other in subsets:
                score = singles[s] + self._score[:, block, None]
                for t in other:
                    score = change((s, t), block) + score[..., None] + singles[t][:, :, None, :]
                means.append(np.einsum("j,kj...->k...", self.shares[block], self.link(score)))
            return means

        largest = max((np.prod([len(values[f]) for f in subset]) for subset in subsets), default=1)
        return self._sum_over_blocks(average, int(largest) + sum(map(len, values.values())))

    def _scores_at_rows(
        self, subset: Subset, block: slice, singles: dict[Subset, Floats]
    ) -> Floats:
        """Shape (scores, block, rows). `singles` keeps single features' changes for the block."""
        if not 1 <= len(subset) <= _MOST_FEATURES_APART:
            score = self._scores_as_one(subset, block, self._row_points(subset))
            return score[..., : len(self.rows)]
        for single in combinations(subset, 1):
            if single not in singles:
                singles[single] = self._change(single, block, self._row_points(single))
        score = singles[subset[:1]] + self._score[:, block, None]
        for feature in subset[1:]:
            score += singles[feature,]
        for size in range(2, len(subset) + 1):
            for changed in combinations(subset, size):
                self._change(changed, block, self._row_points(changed), score)
        return score[..., : len(self.rows)]

    def _scores_as_one(self, subset: Subset, block: slice, points: list[Ints]) -> Floats:
        score = np.repeat(self._score[:, block, None], points[0].shape[1], axis=2)
        return self._change(subset, block, points, score, as_one=True)

    def _row_points(self, subset: Subset) -> list[Ints]:
        return [codes[list(subset)] for codes in self._codes]

    def _change(
        self,
        subset: Subset,
        block: slice,
        points: list[Ints],
        sums: Floats | None = None,
        as_one: bool = False,
    ) -> Floats:
        """Add change_T to `sums`, or to zeros. `points` holds the subset's codes in each part."""
        size = block.stop - block.start
        if sums is None:
            sums = np.zeros((len(self._score), size, points[0].shape[1]))
        features = np.array(subset, np.int64)
        masks = np.empty((1 if as_one else len(subset), points[0].shape[1] // WORD + 1), np.int64)
        for part, codes, at in zip(self.trees.parts, self._codes, points, strict=True):
            starts = part.boxes.entry_start
            on_path = [part.boxes.entry_leaf[starts[f] : starts[f + 1]] for f in subset]
            if as_one:
                on_path = [np.unique(np.concatenate([np.empty(0, np.int32), *on_path]))]
            leaves = (part.tree, part.boxes, part.values, min(on_path, key=len))
            _add_change(*leaves, features, at, codes, block.start, size, masks, sums)
        return sums

    def _kept(self, subsets: Sequence[Subset]) -> int:
        return len({feature for subset in subsets for feature in subset})

    def _blocks(self, values_per_row: int) -> list[slice]:
        """No block crosses a word's end."""
        room = _VALUES_PER_BLOCK // (len(self._score) * max(values_per_row, 1))
        size = min(WORD, 2 ** max(room.bit_length() - 1, 0))
        count = len(self.rows)
        return [slice(start, min(start + size, count)) for start in range(0, count, size)]

    def _sum_over_blocks(
        self, average: Callable[[slice], list[Floats]], values_per_row: int
    ) -> list[Floats]:
        with one_blas_thread():
            return added_up(in_threads(average, self._blocks(values_per_row), self.threads))


def _padded(codes: list[Ints]) -> Ints:
    padded = np.zeros((len(codes), words_for(len(codes[0])) * WORD), np.int32)
    padded[:, : len(codes[0])] = codes
    return padded


@inner_kernel
def _meets(tree: Tree, node: int, codes: Ints, start: int) -> int:
    """Which of the 64 codes from `codes.flat[start]` meet the node's condition."""
    word = 0
    for bound in range(tree.bound_start[node], tree.bound_start[node + 1], 2):
        word |= within(codes, start, tree.bounds[bound], tree.bounds[bound + 1])
    return word


@kernel
def _add_change(
    tree: Tree,
    boxes: Boxes,
    values: Floats,
    leaves: Ints,
    subset: Ints,
    points: Ints,
    codes: Ints,
    first_row: int,
    row_count: int,
    masks: Ints,
    sums: Floats,
) -> None:
    """`masks` holds the points that meet a condition, and last the rows that do.

    It has one line for each feature of the subset, or one for all of them together.
    """
    words, shift = points.shape[1] // WORD, first_row % WORD
    last_mask = len(masks) - 1
    for leaf in leaves:
        slots = boxes.slot_node[boxes.slot_start[leaf] : boxes.slot_start[leaf + 1]]
        on_path = 0
        for node in slots:
            for feature in subset:
                on_path += tree.feature[node] == feature
        if on_path < len(masks):
            continue
        rows = -1 if row_count == WORD else (1 << row_count) - 1
        for place in range(len(masks)):
            masks[place, words] = -1
        for node in slots:
            feature, changed = tree.feature[node], False
            met = _meets(tree, node, codes, feature * codes.shape[1] + first_row - shift) >> shift
            for place in range(len(subset)):
                if subset[place] == feature:
                    masks[min(place, last_mask), words] &= met
                    changed = True
            rows &= -1 if changed else met
            if not rows:
                break
        if not rows:
            continue
        for place in range(len(masks)):
            for word in range(words):
                masks[place, word] = -1
        for node in slots:
            for place in range(len(subset)):
                for word in range(words if subset[place] == tree.feature[node] else 0):
                    met = _meets(tree, node, points, (place * words + word) * WORD)
                    masks[min(place, last_mask), word] &= met
        while rows:
            row = lowest_bit(rows)
            rows &= rows - 1
            for word in range(words):
                # I_s(i) - I_s(j) is 1 or -1 where the point and the row differ, and otherwise 0.
                differ, sign = -1, 1.0
                for place in range(len(masks)):
                    row_meets = (masks[place, words] >> row) & 1
                    differ &= masks[place, word] ^ -row_meets
                    sign *= 1 - 2 * row_meets
                for output in range(len(values) if differ else 0):
                    if values[output, leaf] != 0:
                        start = ((output * row_count + row) * words + word) * WORD
                        add_where(sums, start, differ, sign * values[output, leaf])
