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
        nodes: list[list[float]] = []  # left, right, column, threshold, and a leaf's cell

        def grow(axis: int, low: int, high: int, cell: int) -> int:
            if low == high and axis + 1 < len(self.bins):
                width = self.table.shape[axis + 1]
                return grow(axis + 1, 0, width - 1, (cell + low) * width)
            bins, number = self.bins[axis], len(nodes)
            nodes.append([-1, -1, bins.column, np.inf, cell + low])
            if low < high:
                # The first split parts numbers from gaps, which go right.
                middle = high - 1 if high == bins.missing else (low + high) // 2
                if high != bins.missing:
                    nodes[number][3] = bins.edges[middle]
                nodes[number][:2] = (
                    grow(axis, low, middle, cell),
                    grow(axis, middle + 1, high, cell),
                )
            return number

        grow(0, 0, self.bins[0].missing, 0)
        table = np.array(nodes)
        left, right, column, cell = table[:, [0, 1, 2, 4]].T.astype(np.int32)
        values = self.table.reshape(-1, self.table.shape[-1])[cell]
        return Nodes(left, right, column, table[:, 3], np.zeros(len(left), bool), values)


def level_means(matrix: Floats, bins: Bins, residuals: Floats, weights: Floats) -> Steps:
    """Each level's mean residual, shrunk by as much as noise accounts for. For many levels."""
    level, columns = bins.of(matrix), []
    for residual, weight in zip(residuals.T, weights.T, strict=True):
        sums, sizes = (np.bincount(level, v, bins.missing + 1) for v in (weight * residual, weight))
        noise, seen = np.mean(weight * residual**2), sizes > 0
        spread = (np.mean(sums[seen] ** 2 / sizes[seen]) - noise) / sizes[seen].mean()
        columns.append(sums / (sizes + noise / spread) if spread > 0 else 0 * sums)
    return Steps((bins,), np.column_stack(columns))
