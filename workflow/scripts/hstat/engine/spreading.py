"""Adding the leaves' values to their rows."""

from typing import NamedTuple

import numpy as np

from hstat.arrays import Floats, Ints
from hstat.engine.bits import WORD, add_where, lowest_bit
from hstat.engine.compiled import inner_kernel
from hstat.engine.frames import Frames
from hstat.engine.paths import Boxes, Tree

MOST_LABELS = 255


class Spread(NamedTuple):
    values: Floats  # (outputs, leaves)
    shares: Floats  # by slot; empty to add the plain values
    sums: Floats  # (1 or features, outputs, rows)


class Labels(NamedTuple):
    """A byte is cheaper to write than a sum. So the rows of a block can first note their leaves."""

    by_row: Ints  # from 1; 0 for none
    leaf: Ints  # by label
    value: Floats  # by label: scratch


@inner_kernel
def label_leaf(frames: Frames, alive: int, leaf: int, labels: Labels, label: int) -> None:
    labels.leaf[label], inside = leaf, frames.alive[alive, : frames.start[1]]
    for word in range(len(inside)):
        add_where(labels.by_row, word * WORD, inside[word], label)


@inner_kernel
def add_labelled(labels: Labels, count: int, spread: Spread, first_row: int, last_row: int) -> None:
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
    tree: Tree,
    boxes: Boxes,
    frames: Frames,
    frame: int,
    alive: int,
    leaf: int,
    whole_words: int,
    spread: Spread,
) -> None:
    """The frame's first `whole_words` hold consecutive rows, and are to be added a word at once."""
    start, stop = frames.start[frame], frames.start[frame + 1]
    row, nobody = frames.row[start * WORD : stop * WORD], frames.meets[-1]
    inside, one = frames.alive[alive, start:stop], frames.alive[alive + 1, start:stop]
    for output in range(len(spread.values)):
        value = spread.values[output, leaf]
        if value == 0:
            continue
        if not len(spread.shares):
            sums = spread.sums[0, output]
            for word in range(whole_words):
                add_where(sums, row[0] + word * WORD, inside[word], value)
            _add(inside[whole_words:], nobody, row[whole_words * WORD :], value, sums)
            continue
        for slot in range(boxes.slot_start[leaf], boxes.slot_start[leaf + 1]):
            node, share = boxes.slot_node[slot], spread.shares[slot]
            sums = spread.sums[tree.feature[node], output]
            _add(inside, nobody, row, value * (share - 1), sums)
            _add(one, frames.meets[tree.depth[node], start:stop], row, value * share, sums)


@inner_kernel
def _add(alive: Ints, meets: Ints, row: Ints, value: float, sums: Floats) -> None:
    """Add to the alive rows that are not in `meets`."""
    for word in range(len(alive)):
        bits = alive[word] & ~meets[word]
        while bits:
            sums[np.uint32(row[np.uint64(word * WORD + lowest_bit(bits))])] += value
            bits &= bits - 1
