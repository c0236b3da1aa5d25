"""The curves and surfaces that a smooth model may use, as columns of a design matrix."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.interpolate import BSpline

from hstat.arrays import Floats, Ints
from hstat.models.steps import Bins, bins_of_levels, bins_of_numbers

MOST_LEVELS = 250
_MOST_LEVELS_IN_A_PAIR = 12
_BINS_IN_A_PAIR = 32


@dataclass(frozen=True)
class Basis:
    """Functions of one column. Each is centred on the rows, and is 0 where there were none."""

    bins: Bins
    values: Floats  # (bins, functions)
    # By function: 0 for a slope or a level, and 1, 2, ... for ever more wiggly curves.
    order: Ints
    row_bins: Ints

    @property
    def at_rows(self) -> Floats:
        return self.values[self.row_bins]


def curve_basis(matrix: Floats, bins: Bins, is_category: bool, curves: int) -> Basis:
    """For a main effect. A sum of squared coefficients is the usual penalty on a spline's bends."""
    row_bins, shares = _shares(matrix, bins)
    if is_category:
        return _level_basis(bins, row_bins, shares, MOST_LEVELS)
    centres, position = _positions(matrix, bins, row_bins, shares)
    slopes = _standardised(np.column_stack([centres, position])[:, : len(bins.edges)], shares[:-1])
    bends = _bends(position, curves + 2)[:, : max(len(bins.edges) - 1, 0)]
    line = _orthonormal(position[:, None], shares[:-1])
    bends = _without(bends, line, shares[:-1])
    if bends.size:
        bends /= np.sqrt(np.average(bends[:, 0] ** 2, weights=shares[:-1]))
    order = np.concatenate([np.zeros(slopes.shape[1], int), 1 + np.arange(bends.shape[1])])
    return _with_gaps(bins, np.hstack([slopes, bends]), order, row_bins, shares)


def side_basis(matrix: Floats, column: int, is_category: bool, size: int) -> Basis:
    """For one side of a surface: a few uncorrelated functions, on coarser bins."""
    if is_category:
        bins = bins_of_levels(matrix, column)
        return _level_basis(bins, *_shares(matrix, bins), _MOST_LEVELS_IN_A_PAIR)
    bins = bins_of_numbers(matrix, column, _BINS_IN_A_PAIR)
    row_bins, shares = _shares(matrix, bins)
    position = _positions(matrix, bins, row_bins, shares)[1]
    functions = np.column_stack([position, _bends(position, 10)])[:, : min(size, len(bins.edges))]
    values = _orthonormal(functions, shares[:-1])
    return _with_gaps(bins, values, np.arange(values.shape[1]), row_bins, shares)


def products(first: Basis, second: Basis) -> Floats:
    """Each function of one side times each of the other, at the rows."""
    return (first.at_rows[:, :, None] * second.at_rows[:, None, :]).reshape(len(first.row_bins), -1)


def _shares(matrix: Floats, bins: Bins) -> tuple[Ints, Floats]:
    row_bins = bins.of(matrix)
    return row_bins, np.bincount(row_bins, minlength=bins.missing + 1) / len(row_bins)


def _level_basis(bins: Bins, row_bins: Ints, shares: Floats, most: int) -> Basis:
    common = np.argsort(-shares, kind="stable")[: min(most, np.count_nonzero(shares))]
    common = common[: len(common) * (len(common) > 1)]
    values = (np.arange(len(shares))[:, None] == common) - shares[common]
    return Basis(bins, values * (shares > 0)[:, None], np.zeros(len(common), int), row_bins)


def _positions(matrix: Floats, bins: Bins, row_bins: Ints, shares: Floats) -> tuple[Floats, Floats]:
    """From 0 to 1: each bin's mean value, and the point halfway between that and its rank."""
    if not len(bins.edges):
        return np.zeros(1), np.zeros(1)
    shares = shares[:-1]
    centres = np.bincount(row_bins, matrix[:, bins.column] - bins.edges[0])[: len(shares)] / shares
    ranks = np.cumsum(shares) - shares / 2
    centres, ranks = ((values - values[0]) / np.ptp(values) for values in (centres, ranks))
    return centres, (centres + ranks) / 2


def _bends(position: Floats, size: int) -> Floats:
    knots, weights = _bend_weights(size)
    return BSpline(knots, weights, 3)(position)


@cache
def _bend_weights(size: int) -> tuple[Floats, Floats]:
    """Cubic B-splines, combined so that the penalty on second differences is a sum of squares."""
    differences = np.diff(np.eye(size), 2, axis=0)
    penalties, directions = np.linalg.eigh(differences.T @ differences)
    return np.arange(-3, size + 1) / (size - 3), directions[:, 2:] / np.sqrt(penalties[2:])


def _standardised(values: Floats, shares: Floats) -> Floats:
    if not values.size:
        return values
    values = values - np.average(values, axis=0, weights=shares)
    return values / np.sqrt(np.average(values**2, axis=0, weights=shares))


def _orthonormal(values: Floats, shares: Floats) -> Floats:
    """Each function less what a constant and the earlier ones explain, with a variance of 1."""
    if len(values) < 2:
        return values[:, :0]
    root = np.sqrt(shares / shares.sum())[:, None]
    return np.linalg.qr(np.hstack([root, values * root]))[0][:, 1:] / root


def _without(values: Floats, line: Floats, shares: Floats) -> Floats:
    if not values.size:
        return values
    shares = shares / shares.sum()
    return values - shares @ values - line @ ((line.T * shares) @ values)


def _with_gaps(bins: Bins, values: Floats, order: Ints, row_bins: Ints, shares: Floats) -> Basis:
    values = np.vstack([values, np.zeros(values.shape[1])])
    if 0 < shares[-1] < 1:
        is_missing = np.arange(len(shares)) == bins.missing
        values = np.column_stack([values, 2 * (is_missing - shares[-1])])
        order = np.append(order, 0)
    return Basis(bins, values, order, row_bins)
