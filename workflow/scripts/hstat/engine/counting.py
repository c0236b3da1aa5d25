"""The two uses of the walk, shared out among threads so that their number changes no digit."""

from itertools import pairwise

import numpy as np

from hstat.arrays import Flags, Floats, Ints
from hstat.engine.bits import WORD, words_for
from hstat.engine.compiled import added_up, in_threads, map_in_threads
from hstat.engine.frames import DIGITS_AT_ONCE, EVERYONE, Frames, Rows, frame_words
from hstat.engine.lines import LINE
from hstat.engine.parts import Part
from hstat.engine.paths import merge_leaves
from hstat.engine.spreading import MOST_LABELS, Labels, Spread
from hstat.engine.tallies import Counts, Tallies
from hstat.engine.walk import Path, Workspace, walk

# Rows in a block: the bitsets of a small tree's block stay in the cache, and a large tree's nodes
# are each worth a visit.
_SMALLEST_BLOCK = 32768
_BLOCK_ROWS_PER_NODE = 8
_MOST_FRAMES = 32
_TASKS_PER_THREAD = 8
# Where blocks are few, the trees are shared out too, in tasks of at least so many nodes.
_MOST_TASKS, _NODES_PER_TASK = 64, 8000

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
    rows, boxes, node_count = _rows(part, codes, weights, ignored), part.boxes, len(part.tree.depth)
    block = _block_rows(part, row_count, 1)
    starts = range(0, row_count, block)
    by_rows, roots = len(starts) >= 2 * threads, part.roots
    groups = max(min(_MOST_TASKS // len(starts), node_count // _NODES_PER_TASK), 1)
    groups = list(pairwise([*roots[:: -(-len(roots) // groups)].tolist(), node_count]))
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
            work = (misses, counts, spreads[group], _workspace(part, rows, block))
            walk(part.tree, boxes, rows, *groups[group], *span, *work)

        map_in_threads(count_trees, range(len(groups)), 1 if by_rows else threads)
        return counts

    counts = added_up(in_threads(count_block, starts, threads if by_rows else 1))
    if sums is not None:
        for spread in spreads:
            sums += spread.sums[0]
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
    row_count = sums.shape[-1]
    if shares is not None and not len(shares):  # no tree has a split
        return
    rows = _rows(part, codes, None, ignored)
    if ignored is not None:
        values = values.copy()
        merge_leaves(part.tree, ignored, values, np.empty((2, part.depths), np.int64))
    spread = Spread(values, np.empty(0) if shares is None else shares, sums)
    misses, nodes = int(shares is not None), (0, len(part.tree.depth))
    block = _block_rows(part, row_count, threads)
    task_rows = block * -(-row_count // (block * threads * _TASKS_PER_THREAD))

    def add(first: int) -> None:
        space = _workspace(part, rows, block)
        for start in range(first, min(first + task_rows, row_count), block):
            span = (start, min(start + block, row_count))
            walk(part.tree, part.boxes, rows, *nodes, *span, misses, _NO_COUNTS, spread, space)

    map_in_threads(add, range(0, row_count, task_rows), threads)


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


def _workspace(part: Part, rows: Rows, block: int) -> Workspace:
    # Each frame is at most half as long as the one before, and an odd number of cache lines
    # spreads the arrays' rows over the cache.
    words, depths, features = 2 * frame_words(block) + LINE, part.depths, len(rows.codes)
    meets = _bitsets(depths + 2, words)
    meets[EVERYONE], meets[-1] = -1, 0
    frames = Frames(
        np.empty(words * WORD, np.int32),
        _bitsets(rows.digit_start[-1], words),
        meets,
        _bitsets(3 * depths, words),
        np.empty((_MOST_FRAMES, features), bool),
        np.zeros(_MOST_FRAMES + 1, np.int64),
        np.empty(words * WORD // 2, np.int32),
    )
    slots = min(depths, features)
    tallies = Tallies(
        np.zeros(depths), np.zeros((depths, slots)), np.zeros((depths, slots * (slots - 1) // 2))
    )
    by_row = _bitsets(8, words).view(np.uint8).ravel()
    by_row[:] = 0
    labels = Labels(by_row, np.zeros(MOST_LABELS + 1, np.int64), np.zeros(MOST_LABELS + 1))
    return Workspace(Path(*np.zeros((5, depths), np.int32)), frames, tallies, labels)


def _bitsets(count: int, words: int) -> Ints:
    """An empty array that starts on a cache line."""
    room = np.empty(count * words + LINE, np.int64)
    start = -(room.ctypes.data // room.itemsize) % LINE
    return room[start : start + count * words].reshape(count, words)
