"""From the leaves' counts to partial dependence: curves are sums of runs, pairs of rectangles.

With N(S) the weight of the rows that meet a leaf's conditions outside S, and I_s its condition on
s, a leaf of value v adds  v N(S) prod(I_s for s in S)  to PD_S. Only a leaf with both s and t on
its path adds to their interaction, PD_st - PD_s - PD_t + mean(f):

    v [N(s, t) I_s I_t - N(s) I_s - N(t) I_t + N()]
"""

import numpy as np

from hstat.arrays import Floats, Ints
from hstat.engine.compiled import kernel
from hstat.engine.parts import Part
from hstat.engine.paths import Boxes, Tree
from hstat.engine.walk import Counts

# A table cell costs a fraction of what a rectangle or a point costs in the sweep.
_CELLS_PER_ITEM = 16
_MOST_CELLS = 2**21


def code_offsets(part: Part) -> Ints:
    """Where each feature starts in an array that has one entry a code, and one to spare."""
    return np.cumsum([0, *(part.splits.code_count + 1)])


def curves_by_code(part: Part, counts: Counts) -> list[Floats]:
    """For each feature, (PD_s - mean(f)) times the rows' total weight: shape (outputs, codes)."""
    offsets = code_offsets(part)
    steps = np.zeros((len(part.values), offsets[-1]))
    _add_runs(part.tree, part.boxes, counts, part.values, offsets, steps)
    return [np.cumsum(piece, axis=1) for piece in np.split(steps, offsets[1:-1], axis=1)]


def condition_weights(part: Part, codes: Ints, weights: Floats | None) -> Floats:
    """By slot: the weight of the rows that meet its condition. `codes` has no padding."""
    offsets = code_offsets(part)
    below = np.zeros(offsets[-1])
    for feature in part.splits.used:
        size = part.splits.code_count[feature]
        piece = below[offsets[feature] + 1 : offsets[feature + 1]]
        np.cumsum(np.bincount(codes[feature], weights, size), out=piece)
    tree = part.tree
    starts = tree.bound_start[: len(tree.depth) + 1]
    node = np.repeat(np.arange(len(tree.depth)), np.diff(starts))
    at_bound = below[offsets[tree.feature[node]] + tree.bounds[starts[0] : starts[-1]]]
    by_node = np.bincount(node[::2], at_bound[1::2] - at_bound[::2], len(tree.depth))
    return by_node.astype(np.float64)[part.boxes.slot_node]


def add_interaction(
    part: Part,
    counts: Counts,
    pair: tuple[int, int],
    points: tuple[Ints, Ints],
    scale: float,
    sums: Floats,
) -> None:
    """Add `scale` times the pair's interaction at the coded points to `sums` (outputs, points)."""
    starts = part.boxes.entry_start
    most = min(starts[feature + 1] - starts[feature] for feature in pair)
    nodes, weights = np.empty((2, most), np.int32), np.empty((3, most))
    sizes = part.splits.code_count[list(pair)].tolist()
    cells = np.empty((2, max(sizes) + 1), np.int32)
    for values, total in zip(part.values, sums, strict=True):
        found, constant = _gather(part.boxes, counts, values, *pair, scale, nodes, weights)
        if not found:
            continue
        (rows, runs), (columns, _) = (
            _merge_codes(part.tree, nodes[side, :found], points[side], sizes[side], cells[side])
            for side in (0, 1)
        )
        lines = np.zeros((2, max(rows, columns)))
        lines[0, 0] = constant
        shapes = (part.tree, nodes, weights, found, cells, lines)
        if rows * columns <= min(_CELLS_PER_ITEM * (found + len(total)), _MOST_CELLS):
            _by_table(*shapes, *points, np.zeros((rows, columns)), total)
        else:
            order = np.empty(runs + len(total), np.int32)
            _by_sweep(
                *shapes, *points, np.zeros(rows + 2, np.int64), order, np.zeros(columns), total
            )


@kernel
def _add_runs(
    tree: Tree, boxes: Boxes, counts: Counts, values: Floats, offsets: Ints, steps: Floats
) -> None:
    for output in range(len(values)):
        for leaf in range(values.shape[1]):
            value, inside = values[output, leaf], counts.inside[leaf]
            if value == 0:
                continue
            for slot in range(boxes.slot_start[leaf], boxes.slot_start[leaf + 1]):
                node = boxes.slot_node[slot]
                offset, height = offsets[tree.feature[node]], value * (inside + counts.only[slot])
                steps[output, offset] -= value * inside
                for bound in range(tree.bound_start[node], tree.bound_start[node + 1]):
                    steps[output, offset + tree.bounds[bound]] += height
                    height = -height


@kernel
def _gather(
    boxes: Boxes,
    counts: Counts,
    values: Floats,
    s: int,
    t: int,
    scale: float,
    nodes: Ints,
    weights: Floats,
) -> tuple[int, float]:
    """List the conditions on s and t of the leaves with both, and the three terms' weights."""
    found, constant = 0, 0.0
    i, i_stop = boxes.entry_start[s], boxes.entry_start[s + 1]
    j, j_stop = boxes.entry_start[t], boxes.entry_start[t + 1]
    while i < i_stop and j < j_stop:
        leaf, other = boxes.entry_leaf[i], boxes.entry_leaf[j]
        if leaf == other and values[leaf] != 0:
            slot_s, slot_t = boxes.entry_slot[i], boxes.entry_slot[j]
            node_s, node_t = boxes.slot_node[slot_s], boxes.slot_node[slot_t]
            # Neighbouring leaves that differ only in other features share one rectangle.
            if not found or nodes[0, found - 1] != node_s or nodes[1, found - 1] != node_t:
                nodes[0, found], nodes[1, found] = node_s, node_t
                weights[0, found], weights[1, found], weights[2, found] = 0.0, 0.0, 0.0
                found += 1
            high = max(slot_s, slot_t) - boxes.slot_start[leaf]
            low = min(slot_s, slot_t) - boxes.slot_start[leaf]
            both = counts.both[boxes.pair_start[leaf] + high * (high - 1) // 2 + low]
            value, inside = values[leaf] * scale, counts.inside[leaf]
            only_s, only_t = counts.only[slot_s], counts.only[slot_t]
            weights[0, found - 1] -= value * (inside + only_s)
            weights[1, found - 1] -= value * (inside + only_t)
            weights[2, found - 1] += value * (inside + only_s + only_t + both)
            constant += value * inside
        i += leaf <= other
        j += other <= leaf
    return found, constant


@kernel
def _merge_codes(tree: Tree, nodes: Ints, points: Ints, size: int, cell: Ints) -> tuple[int, int]:
    """Give one cell to codes that no bound or no point tells apart. Counts the cells and bounds."""
    is_bound, has_point = 1, 2
    for code in range(size + 1):
        cell[code] = has_point * (len(points) > size)  # with many points, looking costs more
    for point in range(0 if len(points) > size else len(points)):
        cell[points[point]] = has_point
    bounds = 0
    for node in nodes:
        for bound in range(tree.bound_start[node], tree.bound_start[node + 1]):
            cell[tree.bounds[bound]] |= is_bound
            bounds += 1
    current, occupied = 0, 0
    for code in range(size + 1):
        starts_cell = cell[code] & is_bound & occupied
        current += starts_cell
        occupied = (occupied & ~starts_cell) | (cell[code] >> 1)
        cell[code] = current
    return current + 1, bounds


@kernel
def _add_lines(
    tree: Tree, nodes: Ints, weights: Floats, found: int, cells: Ints, lines: Floats
) -> None:
    """The terms that depend on one feature only."""
    for side in range(2):
        for shape in range(found):
            node, height = nodes[side, shape], weights[side, shape]
            for bound in range(tree.bound_start[node], tree.bound_start[node + 1]):
                lines[side, cells[side, tree.bounds[bound]]] += height
                height = -height
        for cell in range(1, lines.shape[1]):
            lines[side, cell] += lines[side, cell - 1]


@kernel
def _by_table(
    tree: Tree,
    nodes: Ints,
    weights: Floats,
    found: int,
    cells: Ints,
    lines: Floats,
    points_s: Ints,
    points_t: Ints,
    table: Floats,
    sums: Floats,
) -> None:
    """Mark each rectangle's corners, sum up in both directions, and look each point up."""
    _add_lines(tree, nodes, weights, found, cells, lines)
    for shape in range(found):
        node_s, node_t, height = nodes[0, shape], nodes[1, shape], weights[2, shape]
        for bound_s in range(tree.bound_start[node_s], tree.bound_start[node_s + 1]):
            row = cells[0, tree.bounds[bound_s]]
            for bound_t in range(tree.bound_start[node_t], tree.bound_start[node_t + 1], 2):
                table[row, cells[1, tree.bounds[bound_t]]] += height
                table[row, cells[1, tree.bounds[bound_t + 1]]] -= height
            height = -height
    above = lines[1]
    for row in range(table.shape[0]):
        running, line = 0.0, lines[0, row]
        for column in range(table.shape[1]):
            running += table[row, column]
            above[column] += running
            table[row, column] = above[column] + line
    row_of, column_of = cells[0], cells[1]
    for point in range(len(sums)):
        row, column = row_of[np.uint32(points_s[point])], column_of[np.uint32(points_t[point])]
        sums[point] += table[np.uint32(row), np.uint32(column)]


@kernel
def _by_sweep(
    tree: Tree,
    nodes: Ints,
    weights: Floats,
    found: int,
    cells: Ints,
    lines: Floats,
    points_s: Ints,
    points_t: Ints,
    cursor: Ints,
    order: Ints,
    fenwick: Floats,
    sums: Floats,
) -> None:
    """Move along s, and keep the rectangles that are open in a Fenwick tree over t."""
    _add_lines(tree, nodes, weights, found, cells, lines)
    # A counting sort by cell, with the rectangles' edges before the points. An edge is listed as
    # 2 * rectangle, plus 1 if it closes it, and a point as its complement.
    for placing in range(2):
        for shape in range(found):
            first = tree.bound_start[nodes[0, shape]]
            for bound in range(first, tree.bound_start[nodes[0, shape] + 1]):
                place = cells[0, tree.bounds[bound]] + 2 - placing
                if placing:
                    order[cursor[place]] = 2 * shape + ((bound - first) & 1)
                cursor[place] += 1
        for point in range(len(sums)):
            place = cells[0, points_s[point]] + 2 - placing
            if placing:
                order[cursor[place]] = ~point
            cursor[place] += 1
        for place in range(1, 0 if placing else len(cursor)):
            cursor[place] += cursor[place - 1]
    for item in order:
        if item >= 0:
            node, height = nodes[1, item >> 1], weights[2, item >> 1] * (1 - 2 * (item & 1))
            for bound in range(tree.bound_start[node], tree.bound_start[node + 1]):
                place = cells[1, tree.bounds[bound]]
                while place < len(fenwick):
                    fenwick[np.uint32(place)] += height
                    place |= place + 1
                height = -height
        else:
            place = cells[1, points_t[~item]]
            total = lines[0, cells[0, points_s[~item]]] + lines[1, place]
            while place >= 0:
                total += fenwick[np.uint32(place)]
                place = (place & (place + 1)) - 1
            sums[~item] += total
