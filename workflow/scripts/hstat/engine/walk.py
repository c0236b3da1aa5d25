"""The walk down the trees with all rows at once, as bitsets.

At each node it knows which rows miss the path's conditions on at most 0, 1 and 2 features. It
counts those rows, adds the leaves' values to them, or does both. Where few rows are left above a
large subtree, it packs them into a new frame, so that deep trees do not cost rows times leaves.
"""

from hstat.engine.bits import WORD, widen
from hstat.engine.compiled import inner_kernel, kernel
from hstat.engine.frames import (
    EVERYONE,
    Rows,
    compare,
    frame_words,
    live_lines,
    narrow,
    open_frame,
    pack,
)
from hstat.engine.lines import LINE
from hstat.engine.paths import Boxes, Tree, move_to
from hstat.engine.spreading import MOST_LABELS, Spread, add_labelled, label_leaf, spread_leaf
from hstat.engine.tallies import Counts, mass, record_leaf, tally
from hstat.engine.workspace import Workspace

# The values of a smaller or a larger tree are quicker added leaf by leaf.
_FEWEST_NODES_TO_LABEL, _MOST_NODES_TO_LABEL = 24, 4096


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
    """Whole trees, for one block of rows. `counts` or `spread` may be empty."""
    path, frames, tallies, labels = space.path, space.frames, space.tallies, space.labels
    size, zero, nobody = last_row - first_row, widen(0), len(frames.meets) - 1
    for row in range(size):
        frames.row[row] = first_row + row
    open_frame(frames, zero, size, zero)
    path.left[0], depth, labelled, is_counted = size, zero, zero, len(counts.inside) > 0
    if is_counted:
        lines = live_lines(frames, zero)
        tallies.inside[0] = mass(frames, lines, zero, nobody, nobody, rows.weights)
    one_leaf_each = len(spread.shares) == 0
    for is_ignored in rows.ignored:
        one_leaf_each &= not is_ignored
    while node < last_node:
        # Without misses nothing reads `deepest`, so no finished node has to be taken out of it.
        move_to(tree, node, depth if misses else zero, path.node, path.deepest)
        depth, leaf = widen(tree.depth[node]), widen(tree.leaf[node])
        frame = widen(path.frame[depth - 1] if depth else 0)
        if depth:
            _enter(tree, rows, space, node, frame, misses, is_counted)
        left, root, state = widen(path.left[depth]), path.node[0], widen(path.state[depth])
        if left and leaf < 0:
            path.frame[depth] = frame + _pack_if_worthwhile(tree, rows, space, node, frame, misses)
        elif leaf >= 0 and is_counted:
            record_leaf(boxes, leaf, tallies, depth, misses, counts)
        if left and leaf >= 0 and len(spread.values):
            suits_labels = _FEWEST_NODES_TO_LABEL <= tree.end[root] - root <= _MOST_NODES_TO_LABEL
            if one_leaf_each and suits_labels and frame == 0:
                labelled += 1
                label_leaf(frames, state, leaf, labels, labelled)
            else:
                is_dense = frame == 0 and left > 2 * LINE * frames.line_count[state]
                spread_leaf(tree, boxes, frames, state, leaf, size // WORD * is_dense, spread)
        node = node + 1 if left else tree.end[node]
        if labelled == MOST_LABELS or (labelled and node == tree.end[root]):
            add_labelled(labels, labelled, spread, first_row, last_row)
            labelled = zero


@inner_kernel
def _enter(
    tree: Tree, rows: Rows, space: Workspace, node: int, frame: int, misses: int, is_counted: bool
) -> None:
    """Apply the node's condition to its parent's rows."""
    path, frames, depth = space.path, space.frames, widen(tree.depth[node])
    parent, earlier = widen(path.state[depth - 1]), widen(tree.narrows[node])
    if rows.ignored[tree.feature[node]]:
        path.state[depth], path.left[depth] = parent, path.left[depth - 1]
        space.tallies.inside[depth] = space.tallies.inside[depth - 1]
        return
    # For a right child, `meets` and the tallies still hold the other side of the split.
    is_right = tree.depth[node - 1] >= depth
    known, lines = widen(path.node[earlier]), live_lines(frames, parent)
    inverted = is_right or compare(tree, rows, frames, frame, node, known, lines)
    # A right leaf's counts need no bitsets, so only the rows inside it are found.
    needed = 0 if is_right and is_counted and tree.leaf[node] >= 0 else misses
    earlier = earlier if needed else EVERYONE
    path.state[depth] = depth
    path.left[depth] = narrow(frames, depth, inverted, earlier, parent, depth, needed)
    if is_counted:
        tally(tree, rows.weights, frames, node, path.deepest, is_right, misses, space.tallies)


@inner_kernel
def _pack_if_worthwhile(
    tree: Tree, rows: Rows, space: Workspace, node: int, frame: int, misses: int
) -> bool:
    """Open a frame of the rows that are alive at the node, and redo the path's conditions in it."""
    path, frames, depth = space.path, space.frames, widen(tree.depth[node])
    left = widen(path.left[depth])
    words, fewer = frames.line_count[depth] * LINE, frame_words(left)
    below, slots = tree.end[node] - node, tree.slots[node] if misses else 0
    cost = space.packing_cost * fewer * WORD * (min(len(rows.codes), slots + below // 2) + 2)
    # With one miss or two, a word at a node is three or nine times as much work.
    saving = below * (words - fewer) * (1, 3, 9)[misses]
    if path.state[depth] != depth or 2 * fewer > words or saving <= cost:
        return False
    pack(frames, frame, depth, misses)
    open_frame(frames, frame + 1, left, depth)
    for slot in range(slots):
        above, root = widen(path.deepest[slot]), widen(path.node[0])
        lines = live_lines(frames, depth)
        inverted = compare(tree, rows, frames, frame + 1, widen(path.node[above]), root, lines)
        narrow(frames, above, inverted, widen(EVERYONE), depth, depth, misses)
    return True
