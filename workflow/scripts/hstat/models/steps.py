"""Step functions of one or two columns, and the trees that compute them."""

from dataclasses import dataclass

import numpy as np

from hstat.arrays import Floats, Ints
from hstat.models.ensemble import Nodes


@dataclass(frozen=True)
class Bins:
    """A column's values up to and including `edges[i]` lie in bin i. Missing ones come last."""

    column: int
    edges: Floats

    @property
    def missing(self) -> int:
        return len(self.edges) + 1

    def of(self, matrix: Floats) -> Ints:
        values = matrix[:, self.column]
        return np.where(np.isnan(values), self.missing, np.searchsorted(self.edges, values))


def bins_of_numbers(matrix: Floats, column: int, most: int) -> Bins:
    """Mostly bins of equal count, and some of equal width, which follow a long tail."""
    values = matrix[:, column]
    values = np.sort(values[~np.isnan(values)])
    distinct = np.unique(values)
    below = np.arange(len(distinct) - 1)
    if len(distinct) > most:
        by_count = values[np.linspace(0, len(values) - 1, most - most // 4 + 1).astype(int)]
        by_width = np.linspace(values[0], values[-1], most // 4 + 1)
        cuts = np.concatenate([by_count[1:-1], by_width[1:-1]])
        below = np.intersect1d(below, np.searchsorted(distinct, cuts, side="right") - 1)
    # Between two neighbouring floats, the middle may round up to the higher.
    lower, higher = distinct[below], distinct[below + 1]
    return Bins(column, np.minimum(lower / 2 + higher / 2, np.nextafter(higher, -np.inf)))


def bins_of_levels(matrix: Floats, column: int) -> Bins:
    """A bin for each code, and one for the higher codes that these rows lack."""
    return Bins(column, np.arange(np.nanmax(matrix[:, column], initial=0) + 1) + 0.5)


@dataclass(frozen=True)
class Steps:
    """A value for each bin of one column, or each combination of the bins of two."""

    bins: tuple[Bins, ...]
    table: Floats  # an axis for each column, and a last one for the outputs

    def at(self, matrix: Floats) -> Floats:
        """Shape (rows, outputs)."""
        return self.table[tuple(bins.of(matrix) for bins in self.bins)]

    def as_tree(self) -> Nodes:
        """A binary search for the first column's bin, and then for the second's."""
        nodes = _search_tree(self.bins[0])
        for bins in self.bins[1:]:
            nodes = _at_each_leaf(nodes, _search_tree(bins), bins.missing + 1)
        cells = self.table.reshape(-1, self.table.shape[-1])
        return nodes._replace(value=cells[nodes.value.astype(np.intp)])


def _search_tree(bins: Bins) -> Nodes:
    """A tree whose value is the bin. Its root parts numbers from gaps, which go right."""
    # The numbers' subtree follows the root as a heap, in which i has the children 2i + 1, 2i + 2.
    count = bins.missing
    heap = np.arange(2 * count - 1)
    is_split = heap < count - 1
    # From left to right, the leaves on the deepest level come first.
    leaf_bin = (heap - (2 ** (count - 1).bit_length() - 1)) % count
    leftmost = heap.copy()
    for _ in range(count.bit_length()):
        leftmost = np.where(leftmost < count - 1, 2 * leftmost + 1, leftmost)
    threshold = np.zeros(len(heap))
    threshold[is_split] = bins.edges[leaf_bin[leftmost[2::2]] - 1]
    return Nodes(
        np.concatenate([[1], np.where(is_split, 2 * heap + 2, -1), [-1]]),
        np.concatenate([[len(heap) + 1], 2 * heap + 3, [-1]]),
        np.full(len(heap) + 2, bins.column),
        np.concatenate([[np.inf], threshold, [0]]),
        np.zeros(len(heap) + 2, bool),
        np.concatenate([[0], leaf_bin, [count]]),
    )


def _at_each_leaf(upper: Nodes, lower: Nodes, width: int) -> Nodes:
    """A copy of `lower` in place of each leaf. The value is upper's times `width`, plus lower's."""
    is_leaf, size = upper.left < 0, len(lower.left)
    sizes = np.where(is_leaf, size, 1)
    place = np.cumsum(sizes) - sizes
    above = np.repeat(np.arange(len(sizes)), sizes)
    below, is_lower = np.arange(len(above)) - place[above], is_leaf[above]

    def children(of_upper: Ints, of_lower: Ints) -> Ints:
        in_copy = np.where(lower.left[below] < 0, -1, place[above] + of_lower[below])
        return np.where(is_lower, in_copy, place[np.where(is_leaf, 0, of_upper)][above])

    return Nodes(
        children(upper.left, lower.left),
        children(upper.right, lower.right),
        np.where(is_lower, lower.column[below], upper.column[above]),
        np.where(is_lower, lower.threshold[below], upper.threshold[above]),
        np.zeros(len(above), bool),
        upper.value[above] * width + lower.value[below],
    )


def level_means(matrix: Floats, bins: Bins, residuals: Floats, weights: Floats) -> Steps:
    """Each level's mean residual, shrunk by as much as noise accounts for. For many levels."""
    level, columns = bins.of(matrix), []
    for residual, weight in zip(residuals.T, weights.T, strict=True):
        sums, sizes = (np.bincount(level, v, bins.missing + 1) for v in (weight * residual, weight))
        noise, seen = np.mean(weight * residual**2), sizes > 0
        spread = (np.mean(sums[seen] ** 2 / sizes[seen]) - noise) / sizes[seen].mean()
        columns.append(sums / (sizes + noise / spread) if spread > 0 else 0 * sums)
    return Steps((bins,), np.column_stack(columns))
