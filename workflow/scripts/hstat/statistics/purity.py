"""The share of an interaction's variance that no sum g(x_s) + h(x_t) explains.

g and h are straight within each quantile bin, and take one value for each level of a category.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.engine.base import Pair
from hstat.engine.compiled import kernel, map_in_threads, summing_kernel
from hstat.statistics.columns import as_numbers, codes_by_frequency, is_number

# Past this many rows times pairs, the share is measured on a sample of at least the fewest rows.
_MOST_VALUES, _FEWEST_ROWS = 10**6, 2000
_ROWS_PER_BIN, _MOST_BINS, _MOST_LEVELS, _MOST_SLOPES = 40, 12, 100, 4
# Of a term's squared length, what is left when it adds nothing to the others.
_ROUNDING = 1e-9


class _Bins(NamedTuple):
    """One feature's functions. Those of one bin are orthonormal under the rows' weights."""

    codes: Ints
    terms: tuple[Floats, ...]  # each row's value of its bin's constant, and of its slopes
    size: int  # of all the functions


class Purity:
    def __init__(
        self, columns_of: Callable[[int], pd.DataFrame], features: int, shares: Floats
    ) -> None:
        count = max(_MOST_VALUES // max(features * (features - 1) // 2, 1), _FEWEST_ROWS)
        self._rows = np.arange(len(shares))
        if count < len(shares):
            self._rows = np.sort(np.random.default_rng(0).choice(len(shares), count, replace=False))
        self._root = np.sqrt(shares[self._rows] / shares[self._rows].sum())
        self._bin_count = int(np.clip(1 / (self._root**4).sum() / _ROWS_PER_BIN, 1, _MOST_BINS))
        self._columns_of = columns_of
        self._bins: dict[int, _Bins] = {}

    def prepare(self, features: set[int], threads: int = 1) -> None:
        """Before threads ask for their pairs."""
        columns = [self._columns_of(feature) for feature in features]
        self._bins.update(
            zip(features, map_in_threads(self._bins_of, columns, threads), strict=True)
        )

    def share(self, pair: Pair, interaction: Floats) -> Floats:
        """From (outputs, rows) to (outputs,)."""
        first, second = self._bins[pair[0]], self._bins[pair[1]]
        if first.size < second.size:
            first, second = second, first
        result = np.empty(len(interaction))
        table = np.empty((first.size + second.size + 1, second.size + 1))
        for output, values in enumerate(interaction):
            sums = _cross_products(values.take(self._rows), self._root, first, second, table)
            result[output] = _share_left(table, first.size, *sums)
        return result

    def _bins_of(self, columns: pd.DataFrame) -> _Bins:
        """The members of a group of features share the bins out among them."""
        members = [column for _, column in columns.items()]
        count = (
            self._bin_count if len(members) == 1 else (3 * self._bin_count) ** (1 / len(members))
        )
        codes, slopes = None, []
        for column in members:
            if is_number(column):
                numbers = as_numbers(column, self._rows)
                own = np.empty(len(numbers), np.int64)
                _cut(numbers, np.sort(numbers), np.empty(max(int(count), 1)), own)
                slopes.append(numbers)
            else:
                own = codes_by_frequency(column.iloc[self._rows]) + 1
            codes = own if codes is None else codes_by_frequency(codes * (own.max() + 1) + own)
        assert codes is not None
        codes = np.minimum(codes, _MOST_LEVELS)
        slopes = slopes[:_MOST_SLOPES] or [np.zeros(len(codes))]
        terms = np.array([np.ones(len(codes)), *slopes])
        _orthonormalise(terms, self._root, codes, np.empty((2, codes.max() + 1)))
        return _Bins(codes, tuple(terms), int(codes.max() + 1) * len(terms))


@kernel
def _cut(numbers: Floats, ordered: Floats, edges: Floats, codes: Ints) -> None:
    """Bins narrow towards the tails, where curves bend most. "Missing" is bin 0, at value 0."""
    present = len(ordered)
    while present > 1 and np.isnan(ordered[present - 1]):
        present -= 1
    place = 0
    for edge in range(len(edges)):
        quantile = int(present * (1 - np.cos(np.pi * edge / len(edges))) / 2)
        # Past ties, so that few distinct values are not all in one bin.
        while (
            edge and place < present - 1 and (place < quantile or ordered[place] <= edges[edge - 1])
        ):
            place += 1
        edges[edge] = ordered[place]
    for row in range(len(numbers)):
        code = 0
        for edge in range(len(edges)):
            code += numbers[row] >= edges[edge]
        codes[row] = code
        numbers[row] = numbers[row] - edges[code - 1] if code else 0.0


@kernel
def _orthonormalise(terms: Floats, root: Floats, codes: Ints, sums: Floats) -> None:
    """Gram-Schmidt within each bin. A slope that its bin cannot hold becomes zero."""
    for place in range(len(terms)):
        term, lengths, products = terms[place], sums[0], sums[1]
        lengths[:] = 0
        for row in range(len(term)):
            term[row] *= root[row]
            lengths[codes[row]] += term[row] ** 2
        for earlier in range(place):
            products[:] = 0
            for row in range(len(term)):
                products[codes[row]] += term[row] * terms[earlier, row]
            for row in range(len(term)):
                term[row] -= products[codes[row]] * terms[earlier, row]
        products[:] = 0
        for row in range(len(term)):
            products[codes[row]] += term[row] ** 2
        for code in range(len(lengths)):
            is_own = products[code] > _ROUNDING * lengths[code]
            lengths[code] = 1 / np.sqrt(products[code]) if is_own else 0.0
        for row in range(len(term)):
            term[row] *= lengths[codes[row]]


@summing_kernel
def _cross_products(
    values: Floats, root: Floats, first: _Bins, second: _Bins, table: Floats
) -> tuple[float, float]:
    """Fill the first rows of `table` with the first feature's products with the second and, last,
    with the values; and its last row with the second's with the values.

    Returns the values' sum of squares, and the part of it that so many terms would fit by chance.
    """
    mean, start = 0.0, values[0]
    for row in range(len(values)):
        mean += (values[row] - start) * root[row] ** 2
    total = by_chance = 0.0
    for row in range(len(values)):
        values[row] = (values[row] - start - mean) * root[row]
        leverage = -(root[row] ** 2)
        for i in range(len(first.terms)):
            leverage += first.terms[i][row] ** 2
        for j in range(len(second.terms)):
            leverage += second.terms[j][row] ** 2
        total += values[row] ** 2
        by_chance += values[row] ** 2 * leverage
    table[:] = 0
    last_row, last_column = np.uint32(len(table) - 1), np.uint32(second.size)
    for row in range(len(values)):
        top, left = first.codes[row] * len(first.terms), second.codes[row] * len(second.terms)
        for j in range(len(second.terms)):
            table[last_row, np.uint32(left + j)] += second.terms[j][row] * values[row]
        for i in range(len(first.terms)):
            term = first.terms[i][row]
            table[np.uint32(top + i), last_column] += term * values[row]
            for j in range(len(second.terms)):
                table[np.uint32(top + i), np.uint32(left + j)] += term * second.terms[j][row]
    return total, by_chance


@kernel
def _share_left(table: Floats, first_size: int, total: float, by_chance: float) -> float:
    """Eliminate the first feature's terms, which are orthonormal, and then the second's."""
    left, size = table[first_size:], table.shape[1] - 1
    for i in range(size):
        left[i, i] = 1
    left[size, size] = total
    for term in range(first_size):
        products = table[term]
        for i in range(size + 1):
            if products[i] != 0:
                for j in range(i + 1):
                    left[i, j] -= products[i] * products[j]
    for pivot in range(size):
        if left[pivot, pivot] > _ROUNDING:
            for i in range(pivot + 1, size + 1):
                factor = left[i, pivot] / left[pivot, pivot]
                for j in range(pivot + 1, i + 1):
                    left[i, j] -= factor * left[j, pivot]
    if total <= 0:  # the sample missed the few rows where the pair interacts
        return 1.0
    share = left[size, size] / max(total - by_chance, total / 4)
    return min(share, 1.0) if share > _ROUNDING else 0.0
