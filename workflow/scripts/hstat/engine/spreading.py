"""Adding the leaves' values to their rows."""

from typing import NamedTuple

import numpy as np

from hstat.arrays import Floats, Ints
from hstat.engine.bits import WORD, add_where, lowest_bit
from hstat.engine.compiled import inner_kernel
from hstat.engine.frames import Frames, live_lines
from hstat.engine.lines import LINE
from hstat.engine.paths import Boxes, Tree

MOST_LABELS = 255


class Spread(NamedTuple):
    values: Floats  # (outputs, leaves)
    shares: Floats  # by slot; empty to add the plain values
    sums: Floats  # (1 or features, outputs, rows)


class RowLabels(NamedTuple):
    """A byte is cheaper to write than a sum. So the rows of a block can first note their leaves."""

    by_row: np.ndarray  # bytes, from 1; 0 for none
    leaf: Ints  # by label
    value: Floats  # by label: scratch


@inner_kernel
def label_leaf(frames: Frames, depth: int, leaf: int, labels: RowLabels, label: int) -> None:
    labels.leaf[label], inside = leaf, frames.alive[3 * depth]
    for line in live_lines(frames, depth):
        for step in range(LINE):
            add_where(labels.by_row, (line + step) * WORD, inside[np.uint64(line + step)], label)


@inner_kernel
def add_labelled(
    labels: RowLabels, count: int, spread: Spread, first_row: int, last_row: int
) -> None:
    """Add each row's value, and clear the labels."""
    by_row = labels.by_row[: last_row - first_row]
    for output in range(len(spread.values)):
        is_used = False
        for label in range(1, count + 1):
            labels.value[label] = spread.values[output, labels.leaf[label]]
            is_used |= labels.value[label] != 0
        sums = spread.sums[0, output, first_row:last_row]
        for row in range(len(sums) if is_used else 0):
            sums[row] += labels.value[by_row[row]]
    for row in range(len(by_row)):
        by_row[row] = 0


@inner_kernel
def spread_leaf(
    tree: Tree, boxes: Boxes, frames: Frames, depth: int, leaf: int, dense: int, spread: Spread
) -> None:
    """The first `dense` words hold consecutive rows, and are to be added a whole word at once."""
    lines, row, nobody = live_lines(frames, depth), frames.row, frames.meets[-1]
    inside, one = frames.alive[3 * depth], frames.alive[3 * depth + 1]
    for output in range(len(spread.values)):
        value = spread.values[output, leaf]
        if value == 0:
            continue
        if not len(spread.shares):
            _add(lines, inside, nobody, row, dense, value, spread.sums[0, output])
            continue
        for slot in range(boxes.slot_start[leaf], boxes.slot_start[leaf + 1]):
            node, share = boxes.slot_node[slot], spread.shares[slot]
            sums = spread.sums[tree.feature[node], output]
            _add(lines, inside, nobody, row, dense, value * (share - 1), sums)
            _add(lines, one, frames.meets[tree.depth[node]], row, dense, value * share, sums)


@inner_kernel
def _add(
    lines: Ints, alive: Ints, meets: Ints, row: Ints, dense: int, value: float, sums: Floats
) -> None:
    """Add to the alive rows that are not in `meets`."""
    for line in lines:
        for word in range(line, line + LINE):
            bits = alive[np.uint64(word)] & ~meets[np.uint64(word)]
            if word < dense:
                add_where(sums, row[0] + word * WORD, bits, value)
                continue
            while bits:
                sums[np.uint32(row[np.uint64(word * WORD + lowest_bit(bits))])] += value
                bits &= bits - 1
