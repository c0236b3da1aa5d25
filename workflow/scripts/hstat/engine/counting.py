"""The two uses of the walk, shared out among threads so that their number changes no digit."""

from itertools import pairwise

import numpy as np

from hstat.arrays import Flags, Floats, Ints
from hstat.engine.bits import WORD, words_for
from hstat.engine.compiled import added_up, in_threads, map_in_threads
from hstat.engine.parts import Part
from hstat.engine.paths import merge_leaves
from hstat.engine.walk import LINE, Counts, Rows, Spread, Workspace, frame_words, walk

# Rows in a block: the bitsets of a small tree's block stay in the cache, and a large tree's nodes
# are each worth a visit.
_SMALLEST_BLOCK = 16384
_BLOCK_ROWS_PER_NODE = 8
_MOST_FRAMES = 32
_TASKS_PER_THREAD = 8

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
) -> Counts:
    """The counts for up to `misses` features. Threads share out blocks of rows, or else trees."""
    rows, boxes, node_count = _rows(codes, weights, ignored), part.boxes, len(part.tree.depth)
    block = min(_block_rows(part), row_count)
    starts = range(0, row_count, block)
    by_rows = len(starts) >= 2 * threads
    roots = part.roots
    firsts = roots[:: -(-len(roots) // (1 if by_rows or threads == 1 else 4 * threads))].tolist()

    def count_block(start: int) -> Counts:
        counts = Counts(
            np.zeros(len(boxes.slot_start) - 1),
            np.zeros(len(boxes.slot_node) * (misses > 0)),
            np.zeros(boxes.pair_start[-1] * (misses > 1)),
        )
        span = (start, min(start + block, row_count))

        def count_trees(nodes: tuple[int, int]) -> None:
            space = _workspace(part, len(codes), block)
            walk(part.tree, boxes, rows, *nodes, *span, misses, counts, _NO_SPREAD, space)

        map_in_threads(count_trees, pairwise([*firsts, node_count]), threads)
        return counts

    return added_up(in_threads(count_block, starts, threads if by_rows else 1))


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
    row_count = sums.shape[-1]
    rows = _rows(codes, None, ignored)
    if ignored is not None:
        values = values.copy()
        merge_leaves(part.tree, ignored, values, np.empty((2, part.tree.depth.max() + 1), np.int64))
    spread = Spread(values, np.empty(0) if shares is None else shares, sums)
    misses, nodes = int(shares is not None), (0, len(part.tree.depth))
    block = min(_block_rows(part), words_for(-(-row_count // threads)) * WORD)
    task_rows = block * -(-row_count // (block * threads * _TASKS_PER_THREAD))

    def add(first: int) -> None:
        space = _workspace(part, len(codes), block)
        for start in range(first, min(first + task_rows, row_count), block):
            span = (start, min(start + block, row_count))
            walk(part.tree, part.boxes, rows, *nodes, *span, misses, _NO_COUNTS, spread, space)

    map_in_threads(add, range(0, row_count, task_rows), threads)


def _rows(codes: Ints, weights: Floats | None, ignored: Flags | None) -> Rows:
    return Rows(
        codes,
        np.empty(0) if weights is None else weights,
        np.zeros(len(codes), bool) if ignored is None else ignored,
    )


def _block_rows(part: Part) -> int:
    return max(_SMALLEST_BLOCK, _BLOCK_ROWS_PER_NODE * len(part.tree.depth) // len(part.roots))


def _workspace(part: Part, features: int, block: int) -> Workspace:
    # Each frame is at most half as long as the one before, and an odd number of cache lines
    # spreads the arrays' rows over the cache.
    words = 2 * frame_words(block) + LINE
    depths = int(part.tree.depth.max()) + 1
    meets = _aligned(depths, words, np.int64)
    meets[0] = -1  # every row meets the root's condition
    return Workspace(
        np.empty(words * WORD, np.int32),
        _aligned(features, words * WORD, np.int32),
        meets,
        _aligned(3 * depths, words, np.int64),
        np.zeros(words, np.int64),
        np.empty((_MOST_FRAMES, features), bool),
        np.zeros(_MOST_FRAMES + 1, np.int64),
        *np.zeros((4, depths), np.int64),
    )


def _aligned(rows: int, columns: int, dtype: type) -> Ints:
    """An empty array that starts on a cache line."""
    size, line = rows * columns * np.dtype(dtype).itemsize, 8 * LINE
    room = np.empty(size + line, np.uint8)
    start = -room.ctypes.data % line
    return room[start : start + size].view(dtype).reshape(rows, columns)
