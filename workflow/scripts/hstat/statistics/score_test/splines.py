"""One feature's main effect in the additive model: a spline, or levels."""

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline

from hstat.arrays import Floats
from hstat.statistics.columns import as_numbers, codes_by_frequency, is_number

# A number that this share of the rows hold, such as "none spent", may lie off the curve.
_POINT_MASS = 0.2


def main_terms(column: pd.Series, size: int, most_levels: int) -> Floats:
    """A spline with `size` degrees of freedom, or the commonest levels; then "missing"."""
    if not is_number(column):
        codes = codes_by_frequency(column)
        return _with_gaps(codes == np.arange(min(codes.max() + 1, most_levels))[:, None], codes < 0)
    numbers = as_numbers(column)
    missing = np.isnan(numbers)
    values, counts = np.unique(numbers[~missing], return_counts=True)
    if len(values) <= size + 1 or (len(values) <= 2 * size and counts.mean() >= 20):
        return _with_gaps(numbers == values[:, None], missing)
    is_mass = counts >= max(_POINT_MASS * counts.sum(), 5)
    degree = min(size, 3)
    # Knots lie at quantiles, closer in the long tails. A point mass would draw them to itself.
    reached = np.cumsum(np.where(is_mass, 1, counts))
    shares = _quantiles(size - degree + 1)
    inner = values[np.searchsorted(reached, shares * reached[-1])]
    knots = np.pad(np.unique([values[0], *inner, values[-1]]), degree, mode="edge")
    spline = BSpline(knots, np.eye(len(knots) - degree - 1), degree)
    curves = spline(np.where(missing, values[0], numbers)).T * ~missing
    return _with_gaps(np.vstack([curves, numbers == values[is_mass, None]]), missing)


def misfit(column: pd.Series, residuals: Floats, bins: int) -> float:
    """How clearly the residuals still follow a number from bin to bin, as a z-score."""
    if not is_number(column):
        return 0.0
    numbers = as_numbers(column)
    ordered = np.sort(numbers)
    codes = np.searchsorted(ordered[(_quantiles(bins) * len(ordered)).astype(int)], numbers)
    squares = [np.bincount(codes, values**2) for values in residuals]
    sums = [np.bincount(codes, values) for values in residuals]
    chi2 = (np.square(sums) / np.maximum(squares, 1e-300)).sum(axis=1)
    return float((chi2.max() - bins) / np.sqrt(2 * bins))


def _quantiles(pieces: int) -> Floats:
    return (1 - np.cos(np.pi * np.arange(1, pieces) / pieces)) / 2


def _with_gaps(terms: np.ndarray, missing: np.ndarray) -> Floats:
    return np.vstack([terms, missing], dtype=float) if missing.any() else terms.astype(float)
