"""The kernel of `tree_link`: what some leaves add to each row's raw score at each point."""

from hstat.arrays import Floats, Ints
from hstat.engine.bits import WORD, add_where, lowest_bit, within
from hstat.engine.compiled import inner_kernel, kernel
from hstat.engine.paths import Boxes, Tree

MOST_FEATURES_APART = 3
MASK_LINES = MOST_FEATURES_APART + 1


@kernel
def add_leaves(
    tree: Tree,
    boxes: Boxes,
    values: Floats,
    leaves: Ints,
    subset: Ints,
    lines: int,
    rows: Ints,
    points: Ints,
    row_masks: Ints,
    point_masks: Ints,
    sums: Floats,
) -> None:
    """`sums` has the shape (scores, rows, width): each word of rows meets the next `width` points.

    `rows` holds all features' codes, and `points` the subset's. The masks are room for which of
    them meet a leaf's conditions: `lines` is one for each feature of the subset, or one for all of
    them together. The rows' last line is for all other features.
    """
    row_count, words = sums.shape[1], sums.shape[2] // WORD
    for leaf in leaves:
        slots = boxes.slot_node[boxes.slot_start[leaf] : boxes.slot_start[leaf + 1]]
        on_path = 0
        for node in slots:
            for feature in subset:
                on_path += tree.feature[node] == feature
        if on_path < lines:
            continue
        # On a line that is not in use, every point differs from every row.
        for line in range(MASK_LINES):
            row_masks[line] = 0 if lines <= line < MOST_FEATURES_APART else -1
        row_masks[-1, -1] = -1 if row_count % WORD == 0 else (1 << row_count % WORD) - 1
        point_masks[:] = -1
        for node in slots:
            line = MOST_FEATURES_APART
            for place in range(len(subset)):
                if subset[place] == tree.feature[node]:
                    line = min(place, lines - 1)
                    _keep_meeting(tree, node, points[place], point_masks[line])
            _keep_meeting(tree, node, rows[tree.feature[node]], row_masks[line])
        for output in range(len(values)):
            for tile in range(row_masks.shape[1] if values[output, leaf] != 0 else 0):
                for word in range(words):
                    start = ((output * row_count + tile * WORD) * words + word) * WORD
                    of_points = point_masks[:, tile * words + word]
                    _add_square(row_masks[:, tile], of_points, values[output, leaf], sums, start)


@inner_kernel
def _keep_meeting(tree: Tree, node: int, codes: Ints, mask: Ints) -> None:
    """Clear the bits of the codes that miss the node's condition."""
    first, stop = tree.bound_start[node], tree.bound_start[node + 1]
    if stop - first == 2:  # as most are, and much faster
        low, high = tree.bounds[first], tree.bounds[first + 1]
        for word in range(len(mask)):
            mask[word] &= within(codes, word * WORD, low, high)
        return
    for word in range(len(mask)):
        met = 0
        for bound in range(first, stop, 2):
            met |= within(codes, word * WORD, tree.bounds[bound], tree.bounds[bound + 1])
        mask[word] &= met


@inner_kernel
def _add_square(rows: Ints, points: Ints, value: float, sums: Floats, start: int) -> None:
    """I_s(i) - I_s(j) is 1 or -1 where the point and the row differ, and otherwise 0."""
    row_a, row_b, row_c, left = rows[0], rows[1], rows[2], rows[3]
    point_a, point_b, point_c = points[0], points[1], points[2]
    while left:
        row = lowest_bit(left)
        left &= left - 1
        a, b, c = (row_a >> row) & 1, (row_b >> row) & 1, (row_c >> row) & 1
        differ = (point_a ^ -a) & (point_b ^ -b) & (point_c ^ -c)
        add_where(sums, start + row * sums.shape[2], differ, -value if a ^ b ^ c else value)
