"""The two uses of the walk, shared out among threads so that their number changes no digit."""

from itertools import pairwise
from math import gcd

import numpy as np

from hstat.arrays import Flags, Floats, Ints
from hstat.engine.bits import WORD, words_for
from hstat.engine.compiled import added_up, in_threads, map_in_threads
from hstat.engine.frames import DIGITS_AT_ONCE, Rows
from hstat.engine.parts import Part
from hstat.engine.paths import merge_leaves
from hstat.engine.spreading import Spread
from hstat.engine.tallies import Counts
from hstat.engine.walk import walk
from hstat.engine.workspace import workspace

# Rows in a block: the bitsets of a small tree's block stay in the cache, and a large tree's nodes
# are each worth a visit.
_SMALLEST_BLOCK = 65536
_BLOCK_ROWS_PER_NODE = 8
_TASKS_PER_THREAD = 8
# Where blocks are few, the trees are shared out too. Each group of them reads the codes anew.
_MOST_TASKS, _NODES_PER_GROUP_AND_FEATURE, _USUAL_FEATURES = 64, 500, 20
# Sorting the rows pays from so many of them, and so many nodes for each feature.
_ROWS_TO_SORT, _NODES_TO_SORT = 8192, 3000

_NO_COUNTS = Counts(np.empty(0), np.empty(0), np.empty(0))
_NO_SPREAD = Spread(np.empty((0, 0)), np.empty(0), np.empty((0, 0, 0)))


def count_rows(
    part: Part,
    codes: Ints,
    row_count: int,
    weights: Floats | None,
    misses: int,
    threads: int,
    ignored: Flags | None = None,
    sums: Floats | None = None,
) -> Counts:
    """The counts for up to `misses` features, which must be 0 if any are `ignored`.

    On the way, each leaf's value is added to `sums` (outputs, rows) at the rows inside it.
    """
    boxes, node_count = part.boxes, len(part.tree.depth)
    order: Ints | slice = slice(None)
    if misses and row_count >= _ROWS_TO_SORT and node_count >= _NODES_TO_SORT * len(codes):
        order = _alike_together(part, codes, row_count)
        codes = codes.take(np.pad(order, (0, codes.shape[1] - row_count)), axis=1)
    rows = _rows(part, codes, None if weights is None else weights[order], ignored)
    block = _block_rows(part, row_count, 1)
    starts = range(0, row_count, block)
    groups = _groups_of_trees(part, len(starts), len(codes))
    for_blocks = threads if len(starts) >= 4 * threads else gcd(len(starts), threads)
    spreads = [
        _NO_SPREAD if sums is None else Spread(part.values, np.empty(0), np.zeros((1, *sums.shape)))
        for _ in groups
    ]

    def count_block(start: int) -> Counts:
        counts = Counts(
            np.zeros(len(boxes.slot_start) - 1),
            np.zeros(len(boxes.slot_node) * (misses > 0)),
            np.zeros(boxes.pair_start[-1] * (misses > 1)),
        )
        span = (start, min(start + block, row_count))

        def count_trees(group: int) -> None:
            space, spread = workspace(rows, block, part.depths), spreads[group]
            walk(part.tree, boxes, rows, *groups[group], *span, misses, counts, spread, space)

        map_in_threads(count_trees, range(len(groups)), threads // for_blocks)
        return counts

    counts = added_up(in_threads(count_block, starts, for_blocks))
    if sums is not None:
        sums[:, order] += sum(spread.sums[0] for spread in spreads)
    return counts


def spread_values(
    part: Part,
    codes: Ints,
    values: Floats,
    sums: Floats,
    threads: int,
    ignored: Flags | None = None,
    shares: Floats | None = None,
) -> None:
    """Add each leaf's value to `sums[0]` at the rows inside it. Threads share out the rows.

    With `shares`, the part of all rows that meets each slot's condition, add to `sums[s]` instead
    what averaging over feature s changes: PD_not_s - f.
    """
    if shares is not None and not len(shares):  # no tree has a split
        return
    rows = _rows(part, codes, None, ignored)
    if ignored is not None:
        values = values.copy()
        merge_leaves(part.tree, ignored, values, np.empty((2, part.depths), np.int64))
    spread = Spread(values, np.empty(0) if shares is None else shares, sums)
    _spread(part, rows, (0, len(part.tree.depth)), spread, threads)


def _spread(part: Part, rows: Rows, nodes: tuple[int, int], spread: Spread, threads: int) -> None:
    row_count, misses = spread.sums.shape[-1], int(len(spread.shares) > 0)
    block = _block_rows(part, row_count, threads)
    task_rows = block * -(-row_count // (block * threads * _TASKS_PER_THREAD))

    def add(first: int) -> None:
        space = workspace(rows, block, part.depths)
        for start in range(first, min(first + task_rows, row_count), block):
            span = (start, min(start + block, row_count))
            walk(part.tree, part.boxes, rows, *nodes, *span, misses, _NO_COUNTS, spread, space)

    map_in_threads(add, range(0, row_count, task_rows), threads)


def _alike_together(part: Part, codes: Ints, row_count: int) -> Ints:
    """The rows in the order of the largest tree's leaves. Many lines then have nobody alive."""
    tree, roots = part.tree, part.roots
    root = int(roots[np.argmax(tree.end[roots] - roots)])
    nodes = (root, int(tree.end[root]))
    leaves = tree.leaf[slice(*nodes)]
    leaves = leaves[leaves >= 0]
    place, found = np.zeros((1, part.values.shape[1])), np.zeros((1, 1, row_count))
    place[0, leaves] = np.linspace(0, 2**16 - 1, len(leaves))  # 16-bit keys get a radix sort
    _spread(part, _rows(part, codes, None, None), nodes, Spread(place, np.empty(0), found), 1)
    return np.argsort(found[0, 0].astype(np.uint16), kind="stable")


def _groups_of_trees(part: Part, blocks: int, features: int) -> list[tuple[int, int]]:
    """Ranges of nodes. They set the order of the sums, so the threads have no say in them."""
    nodes, roots = len(part.tree.depth), part.roots
    worthwhile = nodes // (_NODES_PER_GROUP_AND_FEATURE * min(features, _USUAL_FEATURES))
    affordable = max(features, _USUAL_FEATURES)  # a group's sums take a main effect's memory
    count = max(min(_MOST_TASKS // blocks, worthwhile, affordable), 1)
    return list(pairwise([*roots[:: -(-len(roots) // count)].tolist(), nodes]))


def _rows(part: Part, codes: Ints, weights: Floats | None, ignored: Flags | None) -> Rows:
    digits = np.frexp(part.splits.code_count - 1)[1]
    return Rows(
        codes,
        np.empty(0) if weights is None else weights,
        np.zeros(len(codes), bool) if ignored is None else ignored,
        np.cumsum([0, *(-(-digits // DIGITS_AT_ONCE) * DIGITS_AT_ONCE)]),
    )


def _block_rows(part: Part, row_count: int, fewest_blocks: int) -> int:
    """Whole words, and as many in each block."""
    most = max(_SMALLEST_BLOCK, _BLOCK_ROWS_PER_NODE * len(part.tree.depth) // len(part.roots))
    blocks = max(-(-row_count // most), fewest_blocks)
    return words_for(-(-row_count // blocks)) * WORD
