"""The one form that every library's trees are read into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from hstat.arrays import Flags, Floats, Ints

Link = Callable[[Floats], Floats]
"""From raw scores to predictions. The first axis is the output."""


class Nodes(NamedTuple):
    """One entry a node. Each tree's root comes first, and children count from that root."""

    left: Ints  # negative at a leaf
    right: Ints
    column: Ints
    threshold: Floats  # values up to and including it go left
    missing_left: Flags
    value: Floats  # (nodes, outputs); read at leaves only


@dataclass(frozen=True)
class Ensemble:
    """A model whose raw score is a constant plus the sum of its trees."""

    tree_sizes: Ints
    nodes: Nodes
    link: Link | None = None
    # The nodes that split on a set instead of a threshold, and the values that go left.
    categories: dict[int, Ints] = field(default_factory=dict)
    # The columns in which a number stands for "missing".
    missing_markers: dict[int, float] = field(default_factory=dict)
    compares_float32: bool = False
    predicts_float32: bool = False
    # A column whose value is added to the raw score, besides the trees.
    added_column: int | None = None


def join_trees(
    trees: Sequence[tuple[Nodes, dict[int, Ints]]],
) -> tuple[Ints, Nodes, dict[int, Ints]]:
    """Lay trees, each with its category splits, end to end: sizes, nodes and categories."""
    sizes = np.array([len(nodes.left) for nodes, _ in trees])
    roots = np.cumsum(sizes) - sizes
    categories = {
        int(root + node): values
        for root, (_, sets) in zip(roots, trees, strict=True)
        for node, values in sets.items()
    }
    fields = zip(*(nodes for nodes, _ in trees), strict=True)
    return sizes, Nodes(*map(np.concatenate, fields)), categories


def join_ensembles(
    members: Sequence[Ensemble], columns: Sequence[Ints], shares: Floats | None
) -> Ensemble:
    """Their weighted sum or, without shares, their scores side by side.

    `columns` gives each member's columns their new numbers. Markers and precision are dropped,
    since `Predictor.tree_columns` applies them.
    """
    widths = np.cumsum([0, *(member.nodes.value.shape[1] for member in members)])
    pieces = []
    for place, (member, numbers) in enumerate(zip(members, columns, strict=True)):
        nodes, beside = member.nodes, (widths[place], widths[-1] - widths[place + 1])
        value = (
            np.pad(nodes.value, [(0, 0), beside]) if shares is None else nodes.value * shares[place]
        )
        column = numbers[np.where(nodes.left < 0, 0, nodes.column)]
        pieces.append((nodes._replace(column=column, value=value), member.categories))
    _, nodes, categories = join_trees(pieces)
    sizes = np.concatenate([member.tree_sizes for member in members])
    in_float32 = any(member.predicts_float32 for member in members)
    return Ensemble(sizes, nodes, None, categories, predicts_float32=in_float32)


def full_tree(columns: Ints, thresholds: Floats, values: Floats) -> Nodes:
    """From its splits level by level, and its leaves' values from left to right."""
    left, at_leaves = 2 * np.arange(len(columns)) + 1, np.full(len(values), -1)
    return Nodes(
        np.append(left, at_leaves),
        np.append(left + 1, at_leaves),
        np.append(columns, 0 * at_leaves),
        np.append(thresholds, 0.0 * at_leaves),
        np.zeros(len(columns) + len(values), bool),
        np.vstack([np.zeros((len(columns), values.shape[1])), values]),
    )


def with_added_column(ensemble: Ensemble, column: int, ascending: Floats) -> Ensemble:
    """One more tree, which gives each of the column's distinct values as it is."""
    depth = (len(ascending) - 1).bit_length()
    values = np.pad(ascending, (0, 2**depth - len(ascending)), "edge")
    by_level = [values[2**k - 1 :: 2 ** (k + 1)] for k in reversed(range(depth))]
    thresholds = np.concatenate([np.empty(0), *by_level])
    tree = full_tree(np.full(len(thresholds), column), thresholds, values[:, None])
    _, nodes, _ = join_trees([(ensemble.nodes, {}), (tree, {})])
    return replace(ensemble, tree_sizes=np.append(ensemble.tree_sizes, len(tree.left)), nodes=nodes)


def both_classes(probabilities: Floats) -> Floats:
    """Of two classes, a link gives only the second's probability."""
    if len(probabilities) > 1:
        return probabilities
    return np.concatenate([1 - probabilities, probabilities])


def in_output(value: Floats, output: int | Ints, outputs: int) -> Floats:
    """Boosters grow one tree for each class: place its values in that class's column."""
    spread = np.zeros((len(value), outputs))
    spread[np.arange(len(value)), output] = value
    return spread


def set_bits(words: Ints) -> Ints:
    """The members of a bitset that is stored as 32-bit words."""
    return np.flatnonzero(np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little"))


def sigmoid(raw: Floats, slope: float = 1.0) -> Floats:
    # Three passes in place are several times faster than scipy's expit.
    result = raw * -slope
    with np.errstate(over="ignore"):
        np.exp(result, out=result)
    result += 1.0
    return np.reciprocal(result, out=result)


def softmax(raw: Floats) -> Floats:
    result = raw - raw.max(axis=0)
    np.exp(result, out=result)
    result /= result.sum(axis=0)
    return result
