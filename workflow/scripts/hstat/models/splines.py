"""The columns from which one feature's curve in an additive model is built."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline

from hstat.arrays import Floats

# A number that this share of the rows hold, such as "none spent", may lie off the curve.
_POINT_MASS = 0.2


@dataclass(frozen=True)
class Basis:
    """A spline, then an indicator for each of `levels`, then one for "missing"."""

    knots: Floats  # empty without a spline
    degree: int
    levels: pd.Index
    has_gaps: bool

    @property
    def width(self) -> int:
        return max(len(self.knots) - self.degree - 1, 0) + len(self.levels) + self.has_gaps

    def at(self, column: pd.Series) -> Floats:
        """Shape (rows, width). A curve is constant beyond the range that it was learnt on."""
        values = as_numbers(column) if is_number(column) else column
        missing = np.asarray(pd.isna(values))
        matrix = np.zeros((len(column), self.width))
        pieces = self.width - len(self.levels) - self.has_gaps
        if pieces:
            inside = np.clip(np.where(missing, self.knots[0], values), *self.knots[[0, -1]])
            matrix[:, :pieces] = BSpline(self.knots, np.eye(pieces), self.degree)(inside)
            matrix[missing] = 0
        if len(self.levels):
            place = self.levels.get_indexer(values)
            matrix[place >= 0, pieces + place[place >= 0]] = 1
        if self.has_gaps:
            matrix[missing, -1] = 1
        return matrix


def spline_basis(column: pd.Series, size: int, most_levels: int = 200) -> Basis:
    """B-splines with `size` degrees of freedom and knots at quantiles, or a category's levels.

    A number with few values gets levels too. Levels past the commonest `most_levels` are all zeros.
    """
    no_knots = np.empty(0)
    if not is_number(column):
        counts = column.value_counts()
        levels = pd.Index(counts.index[counts > 0][:most_levels].tolist(), tupleize_cols=False)
        return Basis(no_knots, 0, levels, column.hasnans)
    numbers = as_numbers(column)
    present = numbers[~np.isnan(numbers)]
    has_gaps = len(present) < len(numbers)
    values, counts = np.unique(present, return_counts=True)
    if len(values) <= size + 1:
        return Basis(no_knots, 0, pd.Index(values), has_gaps)
    is_mass = counts >= max(_POINT_MASS * len(present), 5)
    degree = min(size, 3)
    # A point mass would draw the knots to itself.
    reached = np.cumsum(np.where(is_mass, 1, counts))
    shares = np.linspace(0, 1, size - degree + 2)[1:-1]
    inner = values[np.searchsorted(reached, shares * reached[-1])]
    knots = np.pad(np.unique([values[0], *inner, values[-1]]), degree, mode="edge")
    return Basis(knots, degree, pd.Index(values[is_mass]), has_gaps)


def basis_size(rows: int, features: int) -> int:
    """The degrees of freedom that each feature's curve can afford."""
    return int(np.clip(min(1.5 * rows ** (1 / 3), rows / (3.5 * features)), 2, 16))


def is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "biufmM"


def as_numbers(column: pd.Series) -> Floats:
    """Dates and durations in seconds. NaN where a value is missing or infinite."""
    if column.dtype.kind == "M":
        column = column - pd.Timestamp(0, tz=column.dt.tz)
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    values = column.to_numpy(np.float64, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)
