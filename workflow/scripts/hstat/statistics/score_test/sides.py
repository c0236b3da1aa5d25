"""A pair's terms: products of a few simple functions of each feature, at three resolutions."""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
from numpy.polynomial.legendre import legvander

from hstat.arrays import Floats, Ints
from hstat.statistics.columns import as_numbers, codes_by_frequency, is_number

RESOLUTIONS = 3
# The last width of each serves no test. It follows a very strong pair closely in the model.
_DEGREES: tuple[int, ...] = (1, 2, 4, 6)
_LEVELS = (4, 12, 48, 48)
_ROWS_PER_LEVEL = 5

Cells = tuple[tuple[int, int], ...]
"""Products, each of one term of the first side and one of the second."""


@dataclass(frozen=True)
class SideShape:
    widths: tuple[int, ...]  # how many of the side's first terms each resolution uses
    is_category: bool
    has_gaps: bool


@dataclass(frozen=True)
class Side:
    """One feature's centred terms, the simplest first. They are 0 where it is missing."""

    terms: Floats  # after the widest resolution: the feature's own values, then "missing"
    shape: SideShape


@dataclass(frozen=True)
class ProductLayout:
    """Which products to test. Pairs with the same layout are computed together."""

    cells: Cells
    resolutions: tuple[tuple[int, ...], ...]  # places among the cells; empty if one adds nothing
    gaps: Cells


def side_of(columns: pd.DataFrame, response: Floats) -> Side:
    """Of one feature, or of the members of a group of features."""
    members = [_member(column, response) for _, column in columns.items()]
    pieces = [
        terms[start:stop]
        for step in range(len(_DEGREES))
        for terms, widths, _, _ in members
        for start, stop in [(0, *widths)[step : step + 2]]
    ]
    missing = np.any([missing for *_, missing in members], axis=0)
    widths = tuple(np.sum([widths for _, widths, _, _ in members], axis=0).tolist())
    terms = np.vstack([*pieces, members[0][2], missing], dtype=float)
    terms[:-1, missing] = 0
    is_category = len(members) > 1 or not is_number(columns.iloc[:, 0])
    return Side(terms, SideShape(widths, is_category, bool(missing.any())))


def products(first: Side, second: Side, cells: Cells, out: Floats | None = None) -> Floats:
    out = np.empty((len(cells), first.terms.shape[1])) if out is None else out
    for row, (i, j) in zip(out, cells, strict=True):
        np.multiply(first.terms[i], second.terms[j], out=row)
    return out


@cache
def layout_of(first: SideShape, second: SideShape, resolutions: int, most: int) -> ProductLayout:
    chosen = [_tensor(first, second, step, most) for step in range(resolutions)]
    cells = tuple(dict.fromkeys(cell for tensor in chosen for cell in tensor))
    places = tuple(
        () if tensor in chosen[:step] else tuple(map(cells.index, tensor))
        for step, tensor in enumerate(chosen)
    )
    return ProductLayout(cells, places, _gap_cells(first, second, cells))


def model_cells(
    first: SideShape, second: SideShape, step: int, most: int, own_values: bool
) -> Cells:
    """The products with which a pair enters the model: all resolutions up to `step`."""
    cells = [cell for lower in range(step + 1) for cell in _tensor(first, second, lower, most)]
    if own_values:  # a product of skewed numbers is far from any polynomial in their ranks
        rows, columns = ({cell[side] for cell in cells} for side in (0, 1))
        cells += [*product([-2], [*sorted(columns), -2]), *product(sorted(rows), [-2])]
    unique = tuple(dict.fromkeys(cells))
    return unique + _gap_cells(first, second, unique)


def _tensor(first: SideShape, second: SideShape, step: int, most: int) -> Cells:
    """At most `most` products. A number gives up its curvature before a category its levels."""
    shapes, widths = (first, second), [first.widths[step], second.widths[step]]
    while widths[0] * widths[1] > most:
        order = [(w > 1, not shape.is_category, w) for shape, w in zip(shapes, widths, strict=True)]
        widths[order.index(max(order))] -= 1
    return tuple(product(range(widths[0]), range(widths[1])))


def _gap_cells(first: SideShape, second: SideShape, cells: Cells) -> Cells:
    """Where one feature is missing, a correlated one stands in for it. That is no interaction."""
    rows, columns = ({cell[side] for cell in cells} for side in (0, 1))
    gaps = [
        *product([-1] * first.has_gaps, sorted(columns)),
        *product(sorted(rows), [-1] * second.has_gaps),
    ]
    return (*gaps, *[(-1, -1)] * (first.has_gaps and second.has_gaps))


def _member(
    column: pd.Series, response: Floats
) -> tuple[Floats, tuple[int, ...], Floats, np.ndarray]:
    """One column's terms, their widths, its standardised values, and where it is missing."""
    values = np.zeros(len(column))
    if is_number(column):
        numbers = as_numbers(column)
        missing = np.isnan(numbers)
        distinct, place, counts = np.unique(
            numbers[~missing], return_inverse=True, return_counts=True
        )
        ranks = (np.cumsum(counts) - counts / 2) / max(counts.sum(), 1)
        by_value = legvander(2 * ranks - 1, int(np.clip(len(counts) - 1, 0, _DEGREES[-1])))
        widths = _DEGREES
        if len(distinct) > 1:
            scaled = (distinct - distinct[0]) / np.ptp(distinct)
            values[~missing] = _centred(np.vander(scaled, 2, True), counts)[0, place]
    else:
        codes = codes_by_frequency(column)
        missing = codes < 0
        place = codes[~missing]
        counts = np.bincount(place)
        by_value, widths = _level_terms(counts, np.bincount(place, response[~missing]))
    terms = np.zeros((by_value.shape[1] - 1, len(column)))
    if len(terms):
        terms[:, ~missing] = _centred(by_value, counts)[:, place]
    return terms, tuple(min(width, len(terms)) for width in widths), values, missing


def _level_terms(counts: Ints, totals: np.ndarray) -> tuple[Floats, tuple[int, ...]]:
    """A constant and the common levels. Of many levels, first the rank of each one's mean."""
    count = max(min(int(np.sum(counts >= _ROWS_PER_LEVEL)), len(counts) - 1, _LEVELS[-1]), 0)
    constant, indicators = np.ones((len(counts), 1)), np.eye(len(counts), count)
    if count <= _LEVELS[0]:
        return np.hstack([constant, indicators]), _LEVELS
    ranks = np.argsort(np.argsort(totals / counts, kind="stable"))
    by_level = np.column_stack([constant, ranks, indicators])
    return by_level[:, : len(counts)], (1, *_LEVELS[1:])


def _centred(by_value: Floats, counts: Ints) -> Floats:
    """The columns after the constant, each made orthogonal to those before it, with variance 1."""
    root = np.sqrt(counts / counts.sum())[:, None]
    return (np.linalg.qr(by_value * root)[0] / root)[:, 1:].T
