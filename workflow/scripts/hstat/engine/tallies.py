"""Counting the rows that miss a node's conditions on no feature, on one, and on two.

A split only deals out its parent's rows. So bits are counted at left children alone, and only for
the features that the split leaves alone. Everything else follows by subtraction.
"""

from typing import NamedTuple

from hstat.arrays import Floats, Ints
from hstat.engine.bits import WORD, index, lowest_bit, widen
from hstat.engine.compiled import inner_kernel
from hstat.engine.frames import Frames, live_lines
from hstat.engine.lines import add_bits, filled, load, occupied, total
from hstat.engine.paths import Boxes, Tree


class Counts(NamedTuple):
    """The rows, or their weight, that meet a leaf's conditions on every feature except ..."""

    inside: Floats  # by leaf: none
    only: Floats  # by slot: exactly that one
    both: Floats  # by pair of slots: exactly those two


class Tallies(NamedTuple):
    """The same for the nodes of the current path, with a first axis for the depth."""

    inside: Floats
    only: Floats
    both: Floats


@inner_kernel
def tally(
    tree: Tree,
    weights: Floats,
    frames: Frames,
    node: int,
    deepest: Ints,
    is_right: bool,
    misses: int,
    tallies: Tallies,
) -> None:
    """Replace the tallies at the node's depth, which for a right child are its sibling's."""
    depth, own = widen(tree.depth[node]), widen(tree.slot[node])
    lines, nobody = live_lines(frames, depth), len(frames.meets) - 1
    inside, only, both = tallies.inside, tallies.only[depth], tallies.both[depth]
    only_above, both_above = tallies.only[depth - 1], tallies.both[depth - 1]
    if is_right:
        inside[depth] = inside[depth - 1] - inside[depth]
    else:
        inside[depth] = mass(frames, lines, 3 * depth, nobody, nobody, weights)
    if misses == 0:
        return
    # Those who go the other way now miss this feature as well.
    is_new = tree.narrows[node] == 0
    only[own] = (0.0 if is_new else only_above[own]) + (inside[depth - 1] - inside[depth])
    for i in range(tree.slots[node] - 1):
        slot = i + (i >= own)
        meets = widen(deepest[slot])
        if is_right:
            only[slot] = only_above[slot] - only[slot]
        else:
            only[slot] = mass(frames, lines, 3 * depth + 1, meets, meets, weights)
        if misses == 1:
            continue
        high, low = max(slot, own), min(slot, own)
        pair = index((high * (high - 1) >> 1) + low)
        both[pair] = (0.0 if is_new else both_above[pair]) + (only_above[slot] - only[slot])
        for j in range(i):
            other = index(j + (j >= own))
            pair = index(slot * (slot - 1) >> 1) + other
            if is_right:
                both[pair] = both_above[pair] - both[pair]
            else:
                also = widen(deepest[other])
                both[pair] = mass(frames, lines, 3 * depth + 2, meets, also, weights)


@inner_kernel
def record_leaf(
    boxes: Boxes, leaf: int, tallies: Tallies, depth: int, misses: int, counts: Counts
) -> None:
    counts.inside[leaf] = tallies.inside[depth]
    only = counts.only[boxes.slot_start[leaf] : boxes.slot_start[leaf + 1]]
    for slot in range(len(only) if misses > 0 else 0):
        only[slot] = tallies.only[depth, slot]
    both = counts.both[boxes.pair_start[leaf] : boxes.pair_start[leaf + 1]]
    for pair in range(len(both) if misses > 1 else 0):
        both[pair] = tallies.both[depth, pair]


@inner_kernel
def mass(
    frames: Frames, lines: Ints, alive: int, first: int, second: int, weights: Floats
) -> float:
    """The weight of the alive rows that meet neither of two conditions."""
    if not len(weights):
        count = filled(False)
        for word in lines:
            either = load(frames.meets, first, word) | load(frames.meets, second, word)
            count = add_bits(count, load(frames.alive, alive, word) & ~either)
        return float(total(count))
    weight, rows = 0.0, frames.alive[alive]
    one, other = frames.meets[first], frames.meets[second]
    for line in lines:
        either = load(frames.meets, first, line) | load(frames.meets, second, line)
        words = occupied(load(frames.alive, alive, line) & ~either)
        while words:
            word, words = index(line + lowest_bit(words)), words & (words - 1)
            bits, row = rows[word] & ~(one[word] | other[word]), frames.row[word * index(WORD) :]
            while bits:
                weight += weights[index(row[index(lowest_bit(bits))])]
                bits &= bits - 1
    return weight
