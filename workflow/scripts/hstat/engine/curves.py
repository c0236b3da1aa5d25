"""Single features' partial dependence, from the leaves' counts.

With N(S) the weight of the rows that meet a leaf's conditions outside S, and I_s its condition on
s, a leaf of value v adds  v [N(s) I_s - N()]  to PD_s - mean(f).
"""

import numpy as np

from hstat.arrays import Floats, Ints
from hstat.engine.compiled import kernel
from hstat.engine.parts import Part
from hstat.engine.paths import Boxes, Tree
from hstat.engine.tallies import Counts


def _code_offsets(part: Part) -> Ints:
    """Where each feature starts in an array that has one entry a code, and one to spare."""
    return np.cumsum([0, *(part.splits.code_count + 1)])


def curves_by_code(part: Part, counts: Counts) -> list[Floats]:
    """For each feature, (PD_s - mean(f)) times the rows' total weight: shape (outputs, codes)."""
    offsets = _code_offsets(part)
    steps = np.zeros((len(part.values), offsets[-1]))
    _add_runs(part.tree, part.boxes, counts, part.values, offsets, steps)
    return [np.cumsum(piece, axis=1) for piece in np.split(steps, offsets[1:-1], axis=1)]


def condition_weights(part: Part, codes: Ints, weights: Floats | None) -> Floats:
    """By slot: the weight of the rows that meet its condition. `codes` has no padding."""
    offsets = _code_offsets(part)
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
