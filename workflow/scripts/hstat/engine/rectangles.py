"""A pair's interaction, from the leaves' counts: a sum of rectangles and of two step functions.

With N(S) the weight of the rows that meet a leaf's conditions outside S, and I_s its condition on
s, only a leaf with both s and t on its path adds to PD_st - PD_s - PD_t + mean(f). With value v:

    v [N(s, t) I_s I_t - N(s) I_s - N(t) I_t + N()]
"""

import numpy as np

from hstat.arrays import Floats, Ints
from hstat.engine.bits import index
from hstat.engine.compiled import inner_kernel, kernel, summing_kernel
from hstat.engine.parts import Part
from hstat.engine.paths import Boxes, Tree
from hstat.engine.tallies import Counts

# A table cell costs a fraction of what a rectangle or a point costs in the sweep.
_CELLS_PER_ITEM = 16
_MOST_CELLS = 2**21
# The sweep keeps sums over 1, 16, 256, ... cells.
_FAN_BITS = 4
_FAN = 2**_FAN_BITS


def add_interaction(
    part: Part,
    counts: Counts,
    pair: tuple[int, int],
    points: tuple[Ints, Ints],
    scale: float,
    sums: Floats,
) -> None:
    """Add `scale` times the pair's interaction at the coded points to `sums` (outputs, points)."""
    starts, code_count = part.boxes.entry_start, part.splits.code_count
    s, t = pair
    room = min(starts[s + 1] - starts[s], starts[t + 1] - starts[t]) + 1
    size = max(code_count[s], code_count[t]) + 1
    for values, total in zip(part.values, sums, strict=True):
        nodes, weights = np.empty((room, 3), np.int32), np.empty((room, 3))
        lines, cells = np.zeros((2, size)), np.empty((2, size), np.int32)
        shared = _shared_leaves(part.boxes, values, s, t, np.zeros(len(values), np.int32), nodes)
        leaves = (part.tree, part.boxes, counts, values)
        terms, found = _gather(*leaves, scale, nodes[:shared], weights, lines)
        # A rectangle's corners are its low and high code in s, then in t.
        corners, heights = np.empty((found, 4), np.int32), np.empty(found)
        _lay_out(part.tree, nodes[:terms], weights, corners, heights, lines)
        rows = _merge_codes(corners, 0, points[0], code_count[s], cells[0], lines[0])
        columns = _merge_codes(corners, 2, points[1], code_count[t], cells[1], lines[1])
        shapes = (corners, heights, cells, lines, *points, total)
        if rows * columns <= min(_CELLS_PER_ITEM * (found + len(total)), _MOST_CELLS):
            _by_table(*shapes, np.zeros((rows, columns)))
            continue
        events, levels = 2 * found + len(total), -(-columns.bit_length() // _FAN_BITS)
        queue = (np.zeros(rows + 2, np.int64), np.empty((events, 2), np.int32), np.empty(events))
        _by_sweep(*shapes, *queue, np.zeros((levels, columns + _FAN)))


@kernel
def _shared_leaves(boxes: Boxes, values: Floats, s: int, t: int, marks: Ints, found: Ints) -> int:
    """List the slots for s and t, and the number, of each leaf that has both and a value."""
    for entry in range(boxes.entry_start[t], boxes.entry_start[t + 1]):
        marks[index(boxes.entry_leaf[index(entry)])] = boxes.entry_slot[index(entry)] + 1
    count = 0
    for entry in range(boxes.entry_start[s], boxes.entry_start[s + 1]):
        leaf, place = boxes.entry_leaf[index(entry)], index(count)
        found[place, 0], found[place, 1] = boxes.entry_slot[index(entry)], marks[index(leaf)] - 1
        found[place, 2] = leaf
        count += (marks[index(leaf)] > 0) & (values[index(leaf)] != 0)
    return count


@kernel
def _gather(
    tree: Tree,
    boxes: Boxes,
    counts: Counts,
    values: Floats,
    scale: float,
    nodes: Ints,
    weights: Floats,
    lines: Floats,
) -> tuple[int, int]:
    """Turn the shared leaves into conditions on s and t, with the weights of I_s, I_t and I_s I_t.

    Returns how many there are, and how many rectangles they make.
    """
    # In a short loop without branches, the processor waits for many leaves' counts at once.
    for place in range(len(nodes)):
        slot_s, slot_t, leaf = nodes[place, 0], nodes[place, 1], index(nodes[place, 2])
        high = max(slot_s, slot_t) - boxes.slot_start[leaf]
        low = min(slot_s, slot_t) - boxes.slot_start[leaf]
        pair = boxes.pair_start[leaf] + (high * (high - 1) >> 1) + low
        weights[place, 2] = counts.both[index(pair)]
    terms, rectangles, constant = 0, 0, 0.0
    last_s, last_t, with_s, with_t, with_both = -1, -1, 0.0, 0.0, 0.0
    for place in range(len(nodes)):
        slot_s, slot_t, leaf = nodes[place, 0], nodes[place, 1], index(nodes[place, 2])
        both = weights[place, 2]
        value, inside = values[leaf] * scale, counts.inside[leaf]
        only_s, only_t = counts.only[index(slot_s)], counts.only[index(slot_t)]
        # Neighbouring leaves that differ only in other features share one entry.
        node_s, node_t = boxes.slot_node[index(slot_s)], boxes.slot_node[index(slot_t)]
        is_new = (node_s != last_s) | (node_t != last_t)
        with_s = with_s * (1 - is_new) - value * (inside + only_s)
        with_t = with_t * (1 - is_new) - value * (inside + only_t)
        with_both = with_both * (1 - is_new) + value * (inside + only_s + only_t + both)
        constant += value * inside
        bounds_s = tree.bound_start[index(node_s + 1)] - tree.bound_start[index(node_s)]
        bounds_t = tree.bound_start[index(node_t + 1)] - tree.bound_start[index(node_t)]
        rectangles += is_new * (bounds_s * bounds_t >> 2)
        terms += is_new
        term = index(terms - 1)
        nodes[term, 0], nodes[term, 1] = node_s, node_t
        last_s, last_t = node_s, node_t
        weights[term, 0], weights[term, 1] = with_s, with_t
        weights[term, 2] = with_both
    lines[0, 0] = constant
    return terms, rectangles


@kernel
def _lay_out(
    tree: Tree, nodes: Ints, weights: Floats, corners: Ints, heights: Floats, lines: Floats
) -> None:
    """A rectangle for each run in s and each run in t, and in `lines` the other terms' steps."""
    shape = 0
    for term in range(len(nodes)):
        node_s, node_t = nodes[term, 0], nodes[term, 1]
        runs_s = tree.bounds[tree.bound_start[node_s] : tree.bound_start[node_s + 1]]
        runs_t = tree.bounds[tree.bound_start[node_t] : tree.bound_start[node_t + 1]]
        _add_steps(runs_s, weights[term, 0], lines[0])
        _add_steps(runs_t, weights[term, 1], lines[1])
        for a in range(0, len(runs_s), 2):
            for b in range(0, len(runs_t), 2):
                corners[shape, 0], corners[shape, 1] = runs_s[a], runs_s[a + 1]
                corners[shape, 2], corners[shape, 3] = runs_t[b], runs_t[b + 1]
                heights[shape] = weights[term, 2]
                shape += 1


@inner_kernel
def _add_steps(runs: Ints, height: float, line: Floats) -> None:
    for bound in range(0, len(runs), 2):
        line[np.uint32(runs[bound])] += height
        line[np.uint32(runs[bound + 1])] -= height


@kernel
def _merge_codes(
    corners: Ints, side: int, points: Ints, size: int, cell: Ints, line: Floats
) -> int:
    """Give one cell to codes that no corner or no point tells apart. Returns how many there are.

    Also turns `line` from steps by code into values by cell.
    """
    is_corner, has_point = 1, 2
    many_points = len(points) > size  # then looking at them costs more than it saves
    for code in range(size + 1):
        cell[code] = has_point * many_points + is_corner * (line[code] != 0)
    for point in range(0 if many_points else len(points)):
        cell[points[point]] |= has_point
    for shape in range(len(corners)):
        cell[np.uint32(corners[shape, side])] |= is_corner
        cell[np.uint32(corners[shape, side + 1])] |= is_corner
    current, occupied, height = 0, 0, 0.0
    for code in range(size + 1):
        starts_cell = cell[code] & is_corner & occupied
        current += starts_cell
        occupied = (occupied & ~starts_cell) | (cell[code] >> 1)
        height += line[code]
        cell[code], line[current] = current, height
    return current + 1


@kernel
def _by_table(
    corners: Ints,
    heights: Floats,
    cells: Ints,
    lines: Floats,
    points_s: Ints,
    points_t: Ints,
    sums: Floats,
    table: Floats,
) -> None:
    """Mark each rectangle's corners, sum up in both directions, and look each point up."""
    row_of, column_of, above = cells[0], cells[1], lines[1]
    for shape in range(len(corners)):
        top, bottom = table[row_of[corners[shape, 0]]], table[row_of[corners[shape, 1]]]
        left, right = column_of[corners[shape, 2]], column_of[corners[shape, 3]]
        top[left] += heights[shape]
        top[right] -= heights[shape]
        bottom[left] -= heights[shape]
        bottom[right] += heights[shape]
    for row in range(table.shape[0]):
        running, line = 0.0, lines[0, row]
        for column in range(table.shape[1]):
            running += table[row, column]
            above[column] += running
            table[row, column] = above[column] + line
    for point in range(len(sums)):
        row, column = row_of[np.uint32(points_s[point])], column_of[np.uint32(points_t[point])]
        sums[point] += table[np.uint32(row), np.uint32(column)]


@summing_kernel
def _by_sweep(
    corners: Ints,
    heights: Floats,
    cells: Ints,
    lines: Floats,
    points_s: Ints,
    points_t: Ints,
    sums: Floats,
    cursor: Ints,
    events: Ints,
    changes: Floats,
    levels: Floats,
) -> None:
    """Move along s, and keep the steps in t of the open rectangles in a tree of partial sums."""
    row_of, column_of = cells[0], cells[1]
    # A counting sort by row, with the rectangles' edges before the points. An edge is listed with
    # its two columns, and a point with its column and the complement of its number.
    for shape in range(len(corners)):
        for edge in range(2):
            cursor[np.uint32(row_of[np.uint32(corners[shape, edge])] + 2)] += 1
    for code in points_s:
        cursor[row_of[code] + 2] += 1
    for row in range(1, len(cursor)):
        cursor[row] += cursor[row - 1]
    for shape in range(len(corners)):
        left = column_of[np.uint32(corners[shape, 2])]
        right = column_of[np.uint32(corners[shape, 3])]
        for edge in range(2):
            bucket = np.uint32(row_of[np.uint32(corners[shape, edge])] + 1)
            place = np.uint64(cursor[bucket])
            events[place, 0], events[place, 1] = left, right
            changes[place] = heights[shape] * (1 - 2 * edge)
            cursor[bucket] += 1
    for point in range(len(sums)):
        row, column = row_of[points_s[point]], column_of[points_t[point]]
        events[cursor[row + 1], 0], events[cursor[row + 1], 1] = column, ~point
        changes[cursor[row + 1]] = lines[0, row] + lines[1, column]
        cursor[row + 1] += 1
    for event in range(len(changes)):
        left, right, change = events[event, 0], events[event, 1], changes[event]
        if right >= 0:
            for level in range(len(levels)):
                levels[level, np.uint32(left >> _FAN_BITS * level)] += change
                levels[level, np.uint32(right >> _FAN_BITS * level)] -= change
            continue
        for level in range(len(levels)):
            before = (left + 1) >> _FAN_BITS * level
            siblings = levels[level, before & -_FAN :]
            for sibling in range(_FAN):
                change += siblings[sibling] * (sibling < before & _FAN - 1)
        sums[~right] += change
