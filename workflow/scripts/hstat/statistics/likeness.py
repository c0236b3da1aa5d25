"""How alike the residuals are within groups of rows, or along an order of the rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy import fft, sparse
from scipy.special import ndtr

from hstat.arrays import Floats, Ints
from hstat.statistics.columns import as_numbers, is_number
from hstat.statistics.score_test.algebra import orthonormal, without
from hstat.statistics.score_test.design import Design
from hstat.statistics.score_test.splines import main_terms

_LEVEL = 0.01
# Dependence is allowed for if it would raise the variance of a pair's score by this factor.
_DESIGN_EFFECT = 1.1
_ROWS_TO_SEE_TIES = 20_000
_SHORTEST_CYCLE = 8


@dataclass(frozen=True)
class Arrangement:
    """A way in which rows may be near each other."""

    kind: Literal["groups", "time", "file_order"]
    name: str | None
    codes: Ints  # each row's group, or its place among the distinct times
    is_number_feature: bool = False
    searches: int = 1  # of which it was the best

    @cached_property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    @cached_property
    def rows_before(self) -> Ints:
        """How many rows come earlier than each."""
        sizes = np.bincount(self.codes)
        return (np.cumsum(sizes) - sizes)[self.codes]

    def as_column(self) -> pd.Series:
        return pd.Series(self.codes).astype(str if self.kind == "groups" else float)


def by_value(column: pd.Series, is_number_feature: bool = False) -> Arrangement:
    """The rows without a value are one more group."""
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    return Arrangement("groups", str(column.name), codes, is_number_feature)


def in_order(column: pd.Series) -> Arrangement:
    codes = pd.factorize(column, sort=True, use_na_sentinel=False)[0]
    return Arrangement("time", str(column.name), codes)


def arrangements(X: pd.DataFrame, left_out: pd.DataFrame, orders: bool) -> list[Arrangement]:
    """Columns whose values repeat and, with `orders`, dates and the file's order."""
    found = []
    for is_feature, table in ((False, left_out), (True, X)):
        for _, column in table.items():
            start = column.iloc[:_ROWS_TO_SEE_TIES]
            if column.dtype.kind == "M" or (not is_feature and _counts_rows(column)):
                found += [in_order(column)] * orders
            elif not is_number(column) or start.nunique() <= 0.9 * len(start):
                found.append(by_value(column, is_feature and is_number(column)))
    found += [Arrangement("file_order", None, np.arange(len(X)))] * orders
    return [one for one in found if one.count > 1]


def cycles(residuals: Floats, at: Ints, rows: int) -> list[Arrangement]:
    """Units that come round in turn, as the provinces of a panel that is sorted by year."""
    series = np.zeros((len(residuals), rows))
    series[:, at] = residuals
    by_lag = fft.irfft((np.abs(fft.rfft(series, 2 * rows)) ** 2).sum(axis=0))[: rows // 2 + 1]
    if len(by_lag) <= _SHORTEST_CYCLE:
        return []
    period = int(by_lag[_SHORTEST_CYCLE:].argmax()) + _SHORTEST_CYCLE
    # A drift is likest at the shortest lag, and a cycle much less so halfway round.
    if by_lag[period // 2] > by_lag[period] / 2:
        return []
    return [Arrangement("groups", None, np.arange(rows) % period, searches=len(by_lag))]


def _counts_rows(column: pd.Series) -> bool:
    """A row number, which keeps the first order of a table that was shuffled or sampled."""
    if not is_number(column):
        return False
    numbers = as_numbers(column)
    return bool(
        (numbers % 1 == 0).all() and np.ptp(numbers) < 10 * len(numbers) and column.is_unique
    )


class Likeness:
    """An order is cut into stretches of 2, 4, 8, ... rows, which are then taken as groups."""

    def __init__(
        self, arrangement: Arrangement, design: Design, kept: Ints, residuals: Floats
    ) -> None:
        """`residuals` belong to the rows of the design at `kept`."""
        self.arrangement, self._design, self._kept = arrangement, design, kept
        rows = design.rows[kept]
        if arrangement.kind == "groups":
            self._cuts = {1: _Grouping(arrangement.codes[rows])}
        else:
            thinning = max(len(arrangement.codes) // len(rows), 1)
            lengths = thinning * 2 ** np.arange(1, max(int(np.log2(len(rows) / 8)), 1) + 1)
            self._cuts = {int(n): _Grouping(arrangement.rows_before[rows] // n) for n in lengths}
        self._residuals = residuals

    def is_clear(self, searches: int) -> bool:
        """Whether the residuals are more alike than chance would make them."""
        z = max(cut.z_score(self._residuals) for cut in self._cuts.values())
        return bool(ndtr(-z) * len(self._cuts) * searches <= _LEVEL)

    def misleads(self, searches: int) -> bool:
        if not self.is_clear(searches + self.arrangement.searches):
            return False
        # Ties in a number mark a unit only if another feature is tied there too.
        if self.arrangement.is_number_feature and self._of_features[1][1] < 0.9:
            return False
        return self.design_effect >= _DESIGN_EFFECT

    @property
    def design_effect(self) -> float:
        return max(self._design_effects.values())

    @property
    def priority(self) -> float:
        """A table is often sorted by its groups, and the column is then the better account."""
        return self.design_effect * {"groups": 1.5, "time": 1.1}.get(self.arrangement.kind, 1)

    @property
    def reach(self) -> int:
        """The length of the stretches in which the dependence adds up to the most."""
        return max(self._cuts, key=self._design_effects.__getitem__)

    @property
    def correlation(self) -> float:
        """Within a group, or between neighbours."""
        return float(next(iter(self._cuts.values())).correlations(self._residuals).mean())

    @cached_property
    def _design_effects(self) -> dict[int, float]:
        """A score is a residual times two features, and is alike only as far as all three are."""
        return {
            length: 1
            + cut.neighbours
            * cut.correlations(self._residuals).max()
            * self._of_features[length].prod()
            for length, cut in self._cuts.items()
        }

    @cached_property
    def _of_features(self) -> dict[int, Floats]:
        """The two largest correlations of a feature within the groups.

        Only what holds among rows with the same target counts: a table that is sorted by the
        target, or a grade that was made from it, has alike rows that are independent.
        """
        design = self._design
        firsts = np.array([side.terms[0, self._kept] for side in design.sides])
        y = pd.Series(design.y[self._kept], dtype="category" if design.scale == "logit" else float)
        given_y = without(firsts, orthonormal(main_terms(y, design.spline_size, len(y))))
        return {
            length: np.sort(np.minimum(*map(cut.correlations, (firsts, given_y))))[:-3:-1]
            for length, cut in self._cuts.items()
        }


class _Grouping:
    def __init__(self, codes: Ints) -> None:
        ones = (np.ones(len(codes)), codes, np.arange(len(codes) + 1))
        self._members = sparse.csc_array(ones, shape=(codes.max() + 1, len(codes)))
        self._sizes = np.bincount(codes)
        self.neighbours = self._sizes @ (self._sizes - 1) / len(codes)  # of a typical row

    def correlations(self, centred: Floats) -> Floats:
        """Between two rows of a group, from 0 to 1, for each of the variables."""
        squares = (centred**2).sum(axis=1)
        between = ((self._members @ centred.T) ** 2).sum(axis=0) - squares
        return np.clip(between / np.maximum(squares * self.neighbours, 1e-300), 0, 1)

    def z_score(self, residuals: Floats) -> float:
        """Of the products of two rows of a group, for the response in which they are largest."""
        sums, squares, fourths = (self._members @ residuals.T**power for power in (1, 2, 4))
        variance = 2 * (squares**2 - fourths).sum(axis=0)
        z = (sums**2 - squares).sum(axis=0) / np.sqrt(np.maximum(variance, 1e-300))
        # The sum is skewed like a chi-square with one degree of freedom a group (Wilson-Hilferty).
        freedom = max(np.sum(self._sizes * (self._sizes - 1.0)), 1) ** 2 / max(
            np.sum(self._sizes**3 * (self._sizes - 1.0)), 1
        )
        ratio = np.cbrt(1 + z.max() * np.sqrt(2 / freedom))
        return float((ratio - 1 + 2 / (9 * freedom)) * np.sqrt(4.5 * freedom))
