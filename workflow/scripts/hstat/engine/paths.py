"""Each leaf as a box: one condition, a set of codes, for each feature on its path."""

from typing import NamedTuple

import numpy as np

from hstat.arrays import Flags, Floats, Ints
from hstat.engine.bits import widen
from hstat.engine.compiled import inner_kernel, kernel
from hstat.engine.splits import Splits
from hstat.models.ensemble import Nodes


class Tree(NamedTuple):
    """All trees' nodes in depth-first order, so that a node's subtree directly follows it."""

    depth: Ints
    end: Ints  # the first node past its subtree
    feature: Ints  # that its parent splits on
    narrows: Ints  # the depth of the last condition on that feature before it; 0 if none
    slot: Ints  # that feature's place among the path's distinct features, in the order they come
    slots: Ints  # how many of them there are so far
    leaf: Ints  # its number among the leaves, or -1
    # Everything that the path demands of that feature: bounds[bound_start[node]:...[node + 1]].
    bound_start: Ints
    bounds: Ints


class Boxes(NamedTuple):
    """A leaf has one slot for each distinct feature on its path."""

    slot_start: Ints  # by leaf
    pair_start: Ints  # by leaf: its slots i > j are pair `pair_start + i * (i - 1) / 2 + j`
    slot_node: Ints  # the node that holds the slot's condition
    # By feature, in the order of the leaves: which leaves have a slot for it, and which slot.
    entry_start: Ints
    entry_leaf: Ints
    entry_slot: Ints


def trace_paths(tree_sizes: Ints, nodes: Nodes, splits: Splits) -> tuple[Tree, Boxes, Ints]:
    """Also returns each leaf's index in `nodes`."""
    count, features = len(nodes.left), len(splits.code_count)
    roots = (np.cumsum(tree_sizes) - tree_sizes).astype(np.int64)
    left, right = nodes.left.astype(np.int32), nodes.right.astype(np.int32)
    leaves = int((left < 0).sum())
    room = 1
    while True:
        bounds = np.empty(room * 4 * count + 2 * features, np.int32)
        tree = Tree._make([*np.zeros((8, count + 1), np.int32), bounds])
        source = np.empty(leaves, np.int32)
        scratch = np.empty((3, int(tree_sizes.max()) + 1), np.int32)
        sets = (splits.feature, splits.start, splits.stop, splits.bounds, splits.code_count)
        reached, slots = _number_nodes(roots, left, right, *sets, tree, source, scratch)
        if reached >= 0:
            break
        room *= 4  # many-level categories need longer lists of bounds
    tree = Tree._make([*(field[:reached] for field in tree[:7]), *tree[7:]])
    leaves = int(tree.leaf.max()) + 1  # XGBoost keeps pruned nodes that nothing leads to
    boxes = Boxes(
        np.zeros(leaves + 1, np.int64),
        np.zeros(leaves + 1, np.int64),
        np.empty(slots, np.int32),
        np.zeros(features + 2, np.int64),
        np.empty(slots, np.int32),
        np.empty(slots, np.int32),
    )
    _fill_boxes(tree, boxes, scratch[0], scratch[1])
    return tree, boxes, source[:leaves]


@kernel
def _number_nodes(
    roots: Ints,
    left: Ints,
    right: Ints,
    split_feature: Ints,
    split_start: Ints,
    split_stop: Ints,
    split_bounds: Ints,
    code_count: Ints,
    tree: Tree,
    source: Ints,
    scratch: Ints,
) -> tuple[int, int]:
    """Fill `tree`. Returns the numbers of nodes and slots, or -1 if the bounds do not fit."""
    # By depth, along the current path: the node in the library's numbering and in ours,
    # and how many of its children are done.
    original, path, done = scratch[0], scratch[1], scratch[2]
    bounds = tree.bounds
    for feature in range(len(code_count)):
        bounds[2 * feature], bounds[2 * feature + 1] = 0, code_count[feature]
    filled, node, leaves, slots = 2 * len(code_count), 0, 0, 0
    tree.bound_start[0] = filled
    for root in roots:
        depth = 0
        original[0], path[0], done[0] = root, node, 0
        tree.leaf[node], tree.bound_start[node + 1] = -1, filled
        node += 1
        while depth >= 0:
            parent = original[depth]
            if left[parent] < 0 or done[depth] == 2:
                if left[parent] < 0:
                    tree.leaf[path[depth]], source[leaves] = leaves, parent
                    leaves += 1
                    slots += tree.slots[path[depth]]
                tree.end[path[depth]] = node
                depth -= 1
                continue
            is_right = done[depth] == 1
            done[depth] += 1
            feature = split_feature[parent]
            narrows = depth
            while narrows > 0 and tree.feature[path[narrows]] != feature:
                narrows -= 1
            old, old_stop = 2 * feature, 2 * feature + 2
            if narrows > 0:
                old, old_stop = tree.bound_start[path[narrows]], tree.bound_start[path[narrows] + 1]
            new, new_stop = split_start[parent], split_stop[parent]
            if filled + (old_stop - old) + (new_stop - new) > len(bounds):
                return -1, 0
            # Intersect the earlier condition with this side of the split.
            in_old, in_new, in_both = False, is_right, False
            while old < old_stop:
                code = bounds[old] if new == new_stop else min(bounds[old], split_bounds[new])
                if bounds[old] == code:
                    old, in_old = old + 1, not in_old
                while new < new_stop and split_bounds[new] == code:
                    new, in_new = new + 1, not in_new
                if in_both != (in_old and in_new):
                    bounds[filled], in_both = code, not in_both
                    filled += 1
            depth += 1
            original[depth] = root + (right[parent] if is_right else left[parent])
            path[depth], done[depth] = node, 0
            before = tree.slots[path[depth - 1]]
            tree.slot[node] = tree.slot[path[narrows]] if narrows else before
            tree.slots[node] = before + (narrows == 0)
            tree.depth[node], tree.feature[node], tree.narrows[node] = depth, feature, narrows
            tree.leaf[node], tree.bound_start[node + 1] = -1, filled
            node += 1
    return node, slots


@inner_kernel
def move_to(tree: Tree, node: int, last_depth: int, path: Ints, deepest: Ints) -> None:
    """Go on in depth-first order, from a node at `last_depth`.

    Keeps `path`, the nodes by depth, and `deepest`, by slot the depth of the last condition on its
    feature, which includes the earlier ones.
    """
    depth = tree.depth[node]
    for finished in range(last_depth, max(depth - 1, 0), -1):
        deepest[tree.slot[path[finished]]] = tree.narrows[path[finished]]
    path[depth], deepest[tree.slot[node]] = node, depth


@kernel
def _fill_boxes(tree: Tree, boxes: Boxes, path: Ints, deepest: Ints) -> None:
    for node in range(len(tree.depth)):
        move_to(tree, node, widen(tree.depth[node - 1] if node else 0), path, deepest)
        leaf, size = tree.leaf[node], tree.slots[node]
        if leaf < 0:
            continue
        first = boxes.slot_start[leaf]
        for slot in range(size):
            boxes.slot_node[first + slot] = holder = path[deepest[slot]]
            boxes.entry_start[tree.feature[holder] + 2] += 1
        boxes.slot_start[leaf + 1] = first + size
        boxes.pair_start[leaf + 1] = boxes.pair_start[leaf] + size * (size - 1) // 2
    # A counting sort, in which entry_start[feature + 1] moves from the feature's start to its end.
    for feature in range(2, len(boxes.entry_start)):
        boxes.entry_start[feature] += boxes.entry_start[feature - 1]
    for leaf in range(len(boxes.slot_start) - 1):
        for slot in range(boxes.slot_start[leaf], boxes.slot_start[leaf + 1]):
            cursor = tree.feature[boxes.slot_node[slot]] + 1
            boxes.entry_leaf[boxes.entry_start[cursor]] = leaf
            boxes.entry_slot[boxes.entry_start[cursor]] = slot
            boxes.entry_start[cursor] += 1


@kernel
def merge_leaves(tree: Tree, ignored: Flags, values: Floats, first_leaf: Ints) -> None:
    """Leaves that differ only in ignored features hold the same rows: give their sum to the first.

    `first_leaf` is scratch space of shape (2, depths).
    """
    anchor, first = first_leaf[0], first_leaf[1]
    for node in range(len(tree.depth)):
        depth, leaf = tree.depth[node], tree.leaf[node]
        if depth and ignored[tree.feature[node]]:
            anchor[depth] = anchor[depth - 1]
        else:
            anchor[depth], first[depth] = depth, -1
        if leaf >= 0 and first[anchor[depth]] < 0:
            first[anchor[depth]] = leaf
        elif leaf >= 0:
            for output in range(len(values)):
                values[output, first[anchor[depth]]] += values[output, leaf]
                values[output, leaf] = 0


@kernel
def mark_shared_paths(tree: Tree, boxes: Boxes, shared: Flags) -> None:
    """Set `shared[s, t]` or `shared[t, s]` if some leaf has both features on its path."""
    for leaf in range(len(boxes.slot_start) - 1):
        for slot in range(boxes.slot_start[leaf], boxes.slot_start[leaf + 1]):
            feature = tree.feature[boxes.slot_node[slot]]
            for other in range(boxes.slot_start[leaf], slot):
                shared[feature, tree.feature[boxes.slot_node[other]]] = True
