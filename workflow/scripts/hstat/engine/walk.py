"""The walk down the trees with all rows at once, as bitsets.

At each node it knows which rows miss the path's conditions on at most 0, 1 and 2 features. At a
leaf it either counts those rows or adds the leaf's value to them. Where few rows are left above a
large subtree, it packs them into a shorter bitset, a frame, so that deep trees do not cost
rows times leaves.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hstat.arrays import Flags, Floats, Ints
from hstat.engine.bits import WORD, count_bits, lowest_bit, widen, within, words_for
from hstat.engine.compiled import kernel, map_in_threads
from hstat.engine.parts import Part
from hstat.engine.paths import Boxes, Tree

# Rows in a block: the bitsets of a small tree's block stay in the cache, and a large tree's nodes
# are each worth a visit.
_SMALLEST_BLOCK = 4096
_BLOCK_ROWS_PER_NODE = 8
# Packing a row costs about as much as this many words at one node, for each feature to copy.
_PACKING_COST = 0.25
_MOST_FRAMES = 32
_TASKS_PER_THREAD = 8


class Counts(NamedTuple):
    """The rows, or their weight, that meet a leaf's conditions on every feature except ..."""

    inside: Floats  # by leaf: none
    only: Floats  # by slot: exactly that one
    both: Floats  # by pair of slots: exactly those two


class _Rows(NamedTuple):
    codes: Ints  # (features, rows)
    weights: Floats  # empty if all are 1
    ignored: Flags  # by feature: every row counts as meeting its conditions


class _Spread(NamedTuple):
    values: Floats  # (outputs, leaves)
    shares: Floats  # by slot
    sums: Floats  # (1 or features, outputs, rows)


class _Workspace(NamedTuple):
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
    state: Ints  # and the depth whose `alive` holds for it


_NO_COUNTS = Counts(np.empty(0), np.empty(0), np.empty(0))
_NO_SPREAD = _Spread(np.empty((0, 0)), np.empty(0), np.empty((0, 0, 0)))


def count_rows(
    part: Part,
    codes: Ints,
    row_count: int,
    weights: Floats | None,
    misses: int,
    threads: int,
    ignored: Flags | None = None,
) -> Counts:
    """The counts for up to `misses` features. Threads share out the trees."""
    boxes = part.boxes
    counts = Counts(
        np.zeros(len(boxes.slot_start) - 1),
        np.zeros(len(boxes.slot_node) * (misses > 0)),
        np.zeros(boxes.pair_start[-1] * (misses > 1)),
    )
    rows = _rows(codes, weights, ignored)
    roots = part.roots
    step = -(-len(roots) // (1 if threads == 1 else 2 * threads))
    block = min(_block_rows(part), row_count)

    def count(nodes: tuple[int, int]) -> None:
        space = _workspace(part, len(codes), block)
        for start in range(0, row_count, block):
            span = (start, min(start + block, row_count))
            _walk(part.tree, boxes, rows, *nodes, *span, misses, counts, _NO_SPREAD, space)

    map_in_threads(count, pairwise([*roots[::step].tolist(), len(part.tree.depth)]), threads)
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
    rows = _rows(codes, None, ignored)
    spread = _Spread(values, np.empty(0) if shares is None else shares, sums)
    misses, nodes = int(shares is not None), (0, len(part.tree.depth))
    block = min(_block_rows(part), words_for(-(-row_count // threads)) * WORD)
    task_rows = block * -(-row_count // (block * threads * _TASKS_PER_THREAD))

    def add(first: int) -> None:
        space = _workspace(part, len(codes), block)
        for start in range(first, min(first + task_rows, row_count), block):
            span = (start, min(start + block, row_count))
            _walk(part.tree, part.boxes, rows, *nodes, *span, misses, _NO_COUNTS, spread, space)

    map_in_threads(add, range(0, row_count, task_rows), threads)


def _rows(codes: Ints, weights: Floats | None, ignored: Flags | None) -> _Rows:
    return _Rows(
        codes,
        np.empty(0) if weights is None else weights,
        np.zeros(len(codes), bool) if ignored is None else ignored,
    )


def _block_rows(part: Part) -> int:
    return max(_SMALLEST_BLOCK, _BLOCK_ROWS_PER_NODE * len(part.tree.depth) // len(part.roots))


def _workspace(part: Part, features: int, block: int) -> _Workspace:
    words = 2 * words_for(block)  # each frame is at most half as long as the one before
    depths = int(part.tree.depth.max()) + 1
    return _Workspace(
        np.empty(words * WORD, np.int32),
        np.empty((features, words * WORD), np.int32),
        np.full((depths, words), -1, np.int64),
        np.empty((3 * depths, words), np.int64),
        np.zeros(words, np.int64),
        np.empty((_MOST_FRAMES, features), bool),
        np.zeros(_MOST_FRAMES + 1, np.int64),
        *np.zeros((3, depths), np.int64),
    )


@kernel
def _walk(
    tree: Tree,
    boxes: Boxes,
    rows: _Rows,
    node: int,
    last_node: int,
    first_row: int,
    last_row: int,
    misses: int,
    counts: Counts,
    spread: _Spread,
    space: _Workspace,
) -> None:
    for row in range(first_row, last_row):
        space.row[row - first_row] = row
    _open_frame(space, widen(0), last_row - first_row)
    while node < last_node:
        depth = widen(tree.depth[node])
        frame = space.frame[depth - 1] if depth else 0
        space.path[depth] = node
        left = _enter(tree, rows, space, depth, frame, misses) if depth else last_row - first_row
        if left == 0:
            node = tree.end[node]
            continue
        leaf = tree.leaf[node]
        if leaf >= 0 and len(counts.inside):
            _count_leaf(tree, boxes, rows.weights, space, leaf, depth, frame, misses, counts)
        elif leaf >= 0:
            _spread_leaf(tree, boxes, space, leaf, depth, frame, misses, spread)
        else:
            words = space.frame_start[frame + 1] - space.frame_start[frame]
            below, fewer = tree.end[node] - node, (left + WORD - 1) // WORD
            cost = _PACKING_COST * left * (min(len(rows.codes), depth + below // 2) + 2)
            if 2 * fewer <= words and below * (words - fewer) * (misses + 1) > cost:
                _pack(space, 3 * space.state[depth] + misses, frame)
                frame += 1
                for above in range(1, depth + 1):
                    _enter(tree, rows, space, above, frame, misses)
        space.frame[depth] = frame
        node += 1


@kernel
def _pack(space: _Workspace, alive: int, frame: int) -> None:
    """Start the next frame, of the rows in the bitset `alive`."""
    start = filled = space.frame_start[frame + 1] * WORD
    for word in range(space.frame_start[frame], space.frame_start[frame + 1]):
        bits = space.alive[alive, word]
        while bits:
            space.row[filled] = space.row[word * WORD + lowest_bit(bits)]
            filled += 1
            bits &= bits - 1
    _open_frame(space, frame + 1, filled - start)


@kernel
def _open_frame(space: _Workspace, frame: int, size: int) -> None:
    """Set up a frame whose rows are listed: at the root, all of them are alive."""
    start, words = space.frame_start[frame], (size + WORD - 1) // WORD
    space.frame_start[frame + 1] = start + words
    for padding in range(size, words * WORD):
        space.row[start * WORD + padding] = 0
    for word in range(words):
        rows = size - word * WORD
        for misses in range(3):
            space.alive[misses, start + word] = -1 if rows >= WORD else (1 << rows) - 1
    for feature in range(space.copied.shape[1]):
        space.copied[frame, feature] = False


@kernel
def _enter(tree: Tree, rows: _Rows, space: _Workspace, depth: int, frame: int, misses: int) -> int:
    """Apply the condition of the path's node at this depth. Returns how many rows stay alive."""
    node, parent = space.path[depth], space.state[depth - 1]
    feature = tree.feature[node]
    start, stop = space.frame_start[frame], space.frame_start[frame + 1]
    if rows.ignored[feature]:
        space.state[depth] = parent
        return (stop - start) * WORD  # at most
    space.state[depth] = depth
    if not space.copied[frame, feature]:
        space.copied[frame, feature] = True
        source, row = rows.codes[feature], space.row[start * WORD : stop * WORD]
        copy = space.codes[feature, start * WORD : stop * WORD]
        for place in range(len(row)):
            copy[place] = source[np.uint32(row[place])]
    meets, met = space.meets[depth, start:stop], space.meets[tree.narrows[node], start:stop]
    offset = feature * space.codes.shape[1] + start * WORD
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


@kernel
def _count_leaf(
    tree: Tree,
    boxes: Boxes,
    weights: Floats,
    space: _Workspace,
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


@kernel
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


@kernel
def _spread_leaf(
    tree: Tree,
    boxes: Boxes,
    space: _Workspace,
    leaf: int,
    depth: int,
    frame: int,
    misses: int,
    spread: _Spread,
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
            _add(inside, nobody, row, value, spread.sums[0, output])
            continue
        for slot in range(boxes.slot_start[leaf], boxes.slot_start[leaf + 1]):
            node, share = boxes.slot_node[slot], spread.shares[slot]
            sums = spread.sums[tree.feature[node], output]
            _add(inside, nobody, row, value * (share - 1), sums)
            _add(one, space.meets[tree.depth[node], start:stop], row, value * share, sums)


@kernel
def _add(alive: Ints, meets: Ints, row: Ints, value: float, sums: Floats) -> None:
    """Add to the alive rows that are not in `meets`."""
    for word in range(len(alive)):
        bits = alive[word] & ~meets[word]
        while bits:
            sums[np.uint32(row[np.uint64(word * WORD + lowest_bit(bits))])] += value
            bits &= bits - 1
