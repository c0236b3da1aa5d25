"""An ensemble, cut into parts whose leaf counts each fit in memory. Most models are one part."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from hstat.arrays import Floats, Ints
from hstat.engine.axes import Axis
from hstat.engine.bits import WORD, words_for
from hstat.engine.compiled import map_in_threads
from hstat.engine.paths import Boxes, Tree, trace_paths
from hstat.engine.splits import Splits, code_splits
from hstat.models.ensemble import Ensemble, Nodes

# A leaf has one count for each pair of features on its path, and few paths have over 16 features.
_COUNTS_PER_PART = 2**25
_TYPICAL_PATH = 16
# Smaller parts stay in the cache, but each costs a pass over the rows and a call for every pair.
_COUNTS_PER_ROW, _COUNTS_PER_PAIR = 500, 40_000


@dataclass(frozen=True)
class Part:
    splits: Splits
    tree: Tree
    boxes: Boxes
    values: Floats  # (outputs, leaves)

    @cached_property
    def roots(self) -> Ints:
        return np.flatnonzero(self.tree.depth == 0)

    @cached_property
    def depths(self) -> int:
        """The most nodes on one path."""
        return int(self.tree.depth.max()) + 1

    def codes(self, columns: Sequence[np.ndarray], threads: int) -> Ints:
        """Shape (features, rows), the rows padded with zeros to whole words."""
        rows = len(columns[0])
        codes = np.zeros((len(columns), words_for(rows) * WORD), np.int32)

        def code(feature: int) -> None:
            self.splits.codes(feature, columns[feature], codes[feature, :rows])

        map_in_threads(code, self.splits.used, threads)
        return codes

    def feature_codes(self, feature: int, values: np.ndarray) -> Ints:
        codes = np.zeros(len(values), np.int32)
        self.splits.codes(feature, values, codes)
        return codes


def cut_into_parts(
    ensemble: Ensemble,
    values: Floats,
    axes: list[Axis],
    feature_of: Ints,
    has_missing: list[bool],
    rows: int,
    threads: int,
) -> list[Part]:
    """`values` has the shape (outputs, nodes)."""
    ends = np.cumsum([0, *ensemble.tree_sizes])
    worthwhile = max(_COUNTS_PER_ROW * rows, _COUNTS_PER_PAIR * len(axes) ** 2 // 2)
    nodes_per_part = 4 * min(worthwhile, _COUNTS_PER_PART) // min(len(axes), _TYPICAL_PATH) ** 2
    # Of equal size, so that threads finish together.
    nodes_per_part = -(-ends[-1] // -(-ends[-1] // nodes_per_part))
    firsts = np.flatnonzero(np.diff(ends[:-1] // nodes_per_part, prepend=-1)).tolist()

    def build(trees: tuple[int, int]) -> Part:
        start, stop = ends[list(trees)].tolist()
        nodes = Nodes._make(field[start:stop] for field in ensemble.nodes)
        categories = {
            node - start: members
            for node, members in ensemble.categories.items()
            if start <= node < stop
        }
        float32 = ensemble.compares_float32
        splits = code_splits(nodes, categories, axes, feature_of, has_missing, float32)
        tree, boxes, source = trace_paths(ensemble.tree_sizes[slice(*trees)], nodes, splits)
        return Part(splits, tree, boxes, _centred(values[:, start + source], tree))

    return map_in_threads(build, pairwise([*firsts, len(ensemble.tree_sizes)]), threads)


def _centred(values: Floats, tree: Tree) -> Floats:
    """Take each tree's mean out, so that a large mean does not cost the sums their precision."""
    sizes = (tree.end - np.arange(len(tree.end)))[tree.depth == 0]
    leaves = (sizes + 1) // 2
    means = np.add.reduceat(values, np.cumsum(leaves) - leaves, axis=1) / leaves
    return np.ascontiguousarray(values - np.repeat(means, leaves, axis=1))
