"""The one form that every library's trees are read into."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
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
