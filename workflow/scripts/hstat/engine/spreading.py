"""Adding the leaves' values to their rows."""

from typing import NamedTuple

import numpy as np

from hstat.arrays import Floats, Ints
from hstat.engine.bits import WORD, add_where, index, lowest_bit, widen
from hstat.engine.compiled import inner_kernel
from hstat.engine.frames import Frames, live_lines
from hstat.engine.lines import LINE, load, occupied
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
            add_where(labels.by_row, (line + step) * WORD, inside[index(line + step)], label)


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
    lines, inside, nobody = live_lines(frames, depth), 3 * depth, len(frames.meets) - 1
    for output in range(len(spread.values)):
        value = spread.values[output, leaf]
        if value == 0:
            continue
        if not len(spread.shares):
            _add(frames, lines, inside, nobody, dense, value, spread.sums[0, output])
            continue
        for slot in range(boxes.slot_start[leaf], boxes.slot_start[leaf + 1]):
            node, share = boxes.slot_node[slot], spread.shares[slot]
            sums = spread.sums[tree.feature[node], output]
            _add(frames, lines, inside, nobody, dense, value * (share - 1), sums)
            _add(frames, lines, inside + 1, widen(tree.depth[node]), dense, value * share, sums)


@inner_kernel
def _add(
    frames: Frames, lines: Ints, alive: int, meets: int, dense: int, value: float, sums: Floats
) -> None:
    """Add to the alive rows that do not meet a condition."""
    for line in lines:
        words = occupied(load(frames.alive, alive, line) & ~load(frames.meets, meets, line))
        while words:
            word, words = line + lowest_bit(words), words & (words - 1)
            bits = frames.alive[alive, index(word)] & ~frames.meets[meets, index(word)]
            if word < dense:
                add_where(sums, frames.row[0] + word * WORD, bits, value)
                continue
            while bits:
                sums[index(frames.row[index(word * WORD + lowest_bit(bits))])] += value
                bits &= bits - 1
