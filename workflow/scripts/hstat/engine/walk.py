"""The walk down the trees with all rows at once, as bitsets.

At each node it knows which rows miss the path's conditions on at most 0, 1 and 2 features. At a
leaf it either counts those rows or adds the leaf's value to them. Where few rows are left above a
large subtree, it packs them into a shorter bitset, a frame, so that deep trees do not cost
rows times leaves.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from hstat.arrays import Flags, Floats, Ints
from hstat.engine.bits import WORD, add_where, count_bits, lowest_bit, widen, within
from hstat.engine.compiled import inner_kernel, kernel
from hstat.engine.paths import Boxes, Tree

LINE = 8  # words in a cache line
# Packing a row costs about as much as this many words at one node, for each feature to copy.
_PACKING_COST = 0.4


class Counts(NamedTuple):
    """The rows, or their weight, that meet a leaf's conditions on every feature except ..."""

    inside: Floats  # by leaf: none
    only: Floats  # by slot: exactly that one
    both: Floats  # by pair of slots: exactly those two


class Rows(NamedTuple):
    codes: Ints  # (features, rows)
    weights: Floats  # empty if all are 1
    ignored: Flags  # by feature: every row counts as meeting its conditions


class Spread(NamedTuple):
    values: Floats  # (outputs, leaves)
    shares: Floats  # by slot
    sums: Floats  # (1 or features, outputs, rows)


class Workspace(NamedTuple):
    """Frames lie one after another along the last axis of the first five arrays."""

    row: Ints
    codes: Ints  # (features, rows), copied when first needed
    meets: Ints  # (depth, words): the condition of the path's node at that depth
    alive: Ints  # (3 * depth + misses, words): at most that many features missed
    nobody: Ints
    copied: Flags  # (frames, features)
    frame_start: Ints  # in words
    path: Ints  # by depth: the node,
    frame: Ints  # the frame that its children use,
    state: Ints  # the depth whose `alive` holds for it,
    left: Ints  # and how many rows are alive


@register_jitable
def frame_words(rows: int) -> int:
    """Frames are whole cache lines long, so that no vector load straddles two."""
    return (rows + LINE * WORD - 1) // (LINE * WORD) * LINE


@kernel
def walk(
    tree: Tree,
    boxes: Boxes,
    rows: Rows,
    node: int,
    last_node: int,
    first_row: int,
    last_row: int,
    misses: int,
    counts: Counts,
    spread: Spread,
    space: Workspace,
) -> None:
    for row in range(first_row, last_row):
        space.row[row - first_row] = row
    _open_frame(space, widen(0), last_row - first_row)
    while node < last_node:
        depth = widen(tree.depth[node])
        frame = space.frame[depth - 1] if depth else 0
        space.path[depth] = node
        left = last_row - first_row
        if depth:
            left = _enter(tree, rows, space, depth, frame, misses, tree.depth[node - 1] >= depth)
        space.left[depth] = left
        if left == 0:
            node = tree.end[node]
            continue
        leaf = tree.leaf[node]
        if leaf >= 0 and len(counts.inside):
            _count_leaf(tree, boxes, rows.weights, space, leaf, depth, frame, misses, counts)
        elif leaf >= 0:
            _spread_leaf(tree, boxes, space, leaf, depth, frame, misses, spread, last_row)
        else:
            words = space.frame_start[frame + 1] - space.frame_start[frame]
            below, fewer = tree.end[node] - node, frame_words(left)
            cost = _PACKING_COST * left * (min(len(rows.codes), depth + below // 2) + 2)
            if 2 * fewer <= words and below * (words - fewer) * (misses + 1) > cost:
                _pack(space, 3 * space.state[depth] + misses, frame)
                frame += 1
                for above in range(1, depth + 1):
                    _enter(tree, rows, space, above, frame, misses, above < 0)
        space.frame[depth] = frame
        node += 1


@inner_kernel
def _pack(space: Workspace, alive: int, frame: int) -> None:
    """Start the next frame, of the rows in the bitset `alive`."""
    start = filled = space.frame_start[frame + 1] * WORD
    for word in range(space.frame_start[frame], space.frame_start[frame + 1]):
        bits = space.alive[alive, word]
        while bits:
            space.row[filled] = space.row[word * WORD + lowest_bit(bits)]
            filled += 1
            bits &= bits - 1
    _open_frame(space, frame + 1, filled - start)


@inner_kernel
def _open_frame(space: Workspace, frame: int, size: int) -> None:
    """Set up a frame whose rows are listed: at the root, all of them are alive."""
    start, words = space.frame_start[frame], frame_words(size)
    space.frame_start[frame + 1] = start + words
    for padding in range(size, words * WORD):
        space.row[start * WORD + padding] = 0
    for word in range(words):
        rows = size - word * WORD
        for misses in range(3):
            space.alive[misses, start + word] = -1 if rows >= WORD else (1 << max(rows, 0)) - 1
    for feature in range(space.copied.shape[1]):
        space.copied[frame, feature] = False


@inner_kernel
def _enter(
    tree: Tree,
    rows: Rows,
    space: Workspace,
    depth: int,
    frame: int,
    misses: int,
    after_sibling: bool,
) -> int:
    """Apply the condition of the path's node at this depth. Returns how many rows stay alive."""
    node, parent = space.path[depth], space.state[depth - 1]
    feature = tree.feature[node]
    start, stop = space.frame_start[frame], space.frame_start[frame + 1]
    if rows.ignored[feature]:
        space.state[depth] = parent
        return space.left[depth - 1]
    space.state[depth] = depth
    if not space.copied[frame, feature]:
        space.copied[frame, feature] = True
        source, row = rows.codes[feature], space.row[start * WORD : stop * WORD]
        copy = space.codes[feature, start * WORD : stop * WORD]
        if frame:
            for place in range(len(row)):
                copy[place] = source[np.uint32(row[place])]
        else:  # consecutive rows, which a plain loop copies much faster
            source = source[row[0] : row[0] + len(row)]
            for place in range(len(source)):
                copy[place] = source[place]
    meets, met = space.meets[depth, start:stop], space.meets[tree.narrows[node], start:stop]
    offset = feature * space.codes.shape[1] + start * WORD
    if after_sibling:  # `meets` still holds the other side of the split
        for word in range(len(meets)):
            meets[word] = met[word] & ~meets[word]
    else:
        for word in range(len(meets)):
            meets[word] = 0
        for bound in range(tree.bound_start[node], tree.bound_start[node + 1], 2):
            low, high = tree.bounds[bound], tree.bounds[bound + 1]
            for word in range(len(meets)):
                meets[word] |= within(space.codes, offset + word * WORD, low, high)
    left = 0
    for allowed in range(misses + 1):
        before = space.alive[3 * parent + allowed, start:stop]
        with_room = space.alive[3 * parent + max(allowed - 1, 0), start:stop]
        after, any_room = space.alive[3 * depth + allowed, start:stop], -np.int64(allowed > 0)
        left = 0
        for word in range(len(meets)):
            # A row that has missed this feature before does not miss it a second time.
            bits = (before[word] & (meets[word] | ~met[word])) | (with_room[word] & any_room)
            after[word] = bits
            left += count_bits(bits)
    return left


@inner_kernel
def _count_leaf(
    tree: Tree,
    boxes: Boxes,
    weights: Floats,
    space: Workspace,
    leaf: int,
    depth: int,
    frame: int,
    misses: int,
    counts: Counts,
) -> None:
    start, stop = space.frame_start[frame], space.frame_start[frame + 1]
    row, state = space.row[start * WORD : stop * WORD], 3 * space.state[depth]
    inside, nobody = space.alive[state, start:stop], space.nobody[start:stop]
    counts.inside[leaf] += _mass(inside, nobody, nobody, row, weights)
    first, pair = boxes.slot_start[leaf], boxes.pair_start[leaf]
    one, two = space.alive[state + 1, start:stop], space.alive[state + 2, start:stop]
    for slot in range(first, boxes.slot_start[leaf + 1] if misses else first):
        meets = space.meets[tree.depth[boxes.slot_node[slot]], start:stop]
        counts.only[slot] += _mass(one, meets, meets, row, weights)
        for other in range(first, slot if misses == 2 else first):
            meets_other = space.meets[tree.depth[boxes.slot_node[other]], start:stop]
            counts.both[pair] += _mass(two, meets, meets_other, row, weights)
            pair += 1


@inner_kernel
def _mass(alive: Ints, first: Ints, second: Ints, row: Ints, weights: Floats) -> float:
    """The weight of the alive rows that are in neither bitset."""
    if not len(weights):
        count = 0
        for word in range(len(alive)):
            count += count_bits(alive[word] & ~(first[word] | second[word]))
        return float(count)
    total = 0.0
    for word in range(len(alive)):
        bits = alive[word] & ~(first[word] | second[word])
        while bits:
            total += weights[np.uint32(row[np.uint64(word * WORD + lowest_bit(bits))])]
            bits &= bits - 1
    return total


@inner_kernel
def _spread_leaf(
    tree: Tree,
    boxes: Boxes,
    space: Workspace,
    leaf: int,
    depth: int,
    frame: int,
    misses: int,
    spread: Spread,
    last_row: int,
) -> None:
    start, stop = space.frame_start[frame], space.frame_start[frame + 1]
    row, state = space.row[start * WORD : stop * WORD], 3 * space.state[depth]
    inside, one = space.alive[state, start:stop], space.alive[state + 1, start:stop]
    nobody = space.nobody[start:stop]
    for output in range(len(spread.values)):
        value = spread.values[output, leaf]
        if value == 0:
            continue
        if not misses:
            # In a block's own frame, rows are consecutive: many of them are best added by the word.
            whole = (
                (last_row - row[0]) // WORD
                if frame == 0 and space.left[depth] > 2 * len(inside)
                else 0
            )
            sums = spread.sums[0, output]
            for word in range(whole):
                add_where(sums, row[0] + word * WORD, inside[word], value)
            _add(inside[whole:], nobody, row[whole * WORD :], value, sums)
            continue
        for slot in range(boxes.slot_start[leaf], boxes.slot_start[leaf + 1]):
            node, share = boxes.slot_node[slot], spread.shares[slot]
            sums = spread.sums[tree.feature[node], output]
            _add(inside, nobody, row, value * (share - 1), sums)
            _add(one, space.meets[tree.depth[node], start:stop], row, value * share, sums)


@inner_kernel
def _add(alive: Ints, meets: Ints, row: Ints, value: float, sums: Floats) -> None:
    """Add to the alive rows that are not in `meets`."""
    for word in range(len(alive)):
        bits = alive[word] & ~meets[word]
        while bits:
            sums[np.uint32(row[np.uint64(word * WORD + lowest_bit(bits))])] += value
            bits &= bits - 1
