"""How alike the residuals are within groups of rows, or along an order of the rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import chdtrc, ndtr

from hstat.arrays import Floats, Ints
from hstat.statistics.arrangements import Arrangement
from hstat.statistics.score_test.algebra import orthonormal, without
from hstat.statistics.score_test.design import Design
from hstat.statistics.score_test.fits import NullFit
from hstat.statistics.score_test.splines import main_terms

# A few outliers would hide how alike the other residuals are. In standard deviations.
_FURTHEST = 2.5


@dataclass(frozen=True)
class DistinctRows:
    """The rows of a design that are no copies of each other."""

    design: Design
    kept: Ints

    @cached_property
    def rows(self) -> Ints:
        return self.design.rows[self.kept]

    def residuals(self, fits: list[NullFit]) -> Floats:
        """Shape (fits, rows)."""
        residuals = np.array([(fit.residual * fit.root)[self.kept] for fit in fits])
        if self.design.scale == "logit":
            return residuals
        limit = _FURTHEST * residuals.std()
        residuals = residuals.clip(-limit, limit)
        return residuals - residuals.mean()

    @cached_property
    def features(self) -> tuple[Floats, Floats]:
        """Each feature's simplest term: as it is, and less what the target tells of it."""
        design = self.design
        terms = np.array([side.terms[0, self.kept] for side in design.sides])
        y = pd.Series(design.y[self.kept], dtype="category" if design.scale == "logit" else float)
        return terms, without(terms, orthonormal(main_terms(y, design.spline_size, len(y))))


class Likeness:
    """An order is cut into stretches of 2, 4, 8, ... rows, which are then taken as groups."""

    def __init__(self, arrangement: Arrangement, sample: DistinctRows, residuals: Floats) -> None:
        self.arrangement, self._sample, self._residuals = arrangement, sample, residuals
        rows = sample.rows
        if arrangement.kind == "groups":
            self._cuts = {1: _Grouping(arrangement.codes[rows])}
        else:
            thinning = len(arrangement.codes) // len(rows)
            lengths = thinning * 2 ** np.arange(1, max(int(np.log2(len(rows) / 8)), 1) + 1)
            self._cuts = {int(n): _Grouping(arrangement.rows_before[rows] // n) for n in lengths}

    @cached_property
    def p_value(self) -> float:
        """For independent rows."""
        p_values = [cut.p_value(self._residuals) for cut in self._cuts.values()]
        if self.arrangement.kind == "groups":
            return p_values[0] * self.arrangement.tries
        along = self._residuals[:, self._order]
        products = along[:, 1:] * along[:, :-1]
        z = products.sum(axis=1) / np.sqrt(np.maximum((products**2).sum(axis=1), 1e-300))
        return 2 * min(ndtr(-z.max()) * len(z), min(p_values) * len(p_values))

    @property
    def correlation(self) -> float:
        """Of the residuals within a group, or between neighbours."""
        return float(next(iter(self._cuts.values())).correlations(self._residuals).max())

    @property
    def design_effect(self) -> float:
        """The factor by which the dependence could raise the variance of a pair's score."""
        return self._design_effects[self.reach]

    @property
    def reach(self) -> int:
        """The length of the stretches in which the dependence adds up to the most."""
        return max(self._cuts, key=self._design_effects.__getitem__)

    @property
    def of_two_features(self) -> Floats:
        """The two largest correlations of a feature within the groups, the larger first."""
        return self._of_two_features(self.reach)

    @property
    def follows_target(self) -> bool:
        """Whether the features are alike only through the target: the table is sorted by it, or
        the column is a grade that was made from it. Such rows are independent all the same."""
        raw, given_target = self._of_features[max(self._cuts)]
        return bool(given_target.sum() < raw.sum())

    def jumps(self) -> tuple[Ints, Floats]:
        """How many rows precede each step along the order, and how far the features move in it."""
        places = self.arrangement.rows_before[self._sample.rows[self._order]]
        steps = np.diff(self._sample.features[0][:, self._order]) ** 2
        is_step = np.diff(places) > 0
        return places[1:][is_step], steps.sum(axis=0)[is_step]

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.arrangement.codes[self._sample.rows], kind="stable")

    @cached_property
    def _design_effects(self) -> dict[int, float]:
        """A score is a residual times two features, and is alike only as far as all three are."""
        return {
            length: 1
            + cut.neighbours
            * max(cut.correlations(self._residuals).max(), 0)
            * self._of_two_features(length).prod()
            for length, cut in self._cuts.items()
        }

    def _of_two_features(self, length: int) -> Floats:
        return np.sort(np.minimum(*self._of_features[length]))[:-3:-1].clip(0)

    @cached_property
    def _of_features(self) -> dict[int, list[Floats]]:
        features = self._sample.features
        return {n: [cut.correlations(terms) for terms in features] for n, cut in self._cuts.items()}


class _Grouping:
    def __init__(self, codes: Ints) -> None:
        ones = (np.ones(len(codes)), codes, np.arange(len(codes) + 1))
        self._members = sparse.csc_array(ones, shape=(codes.max() + 1, len(codes)))
        self._sizes = np.bincount(codes).astype(float)
        self.neighbours = self._sizes @ (self._sizes - 1) / len(codes)  # of a typical row

    def correlations(self, centred: Floats) -> Floats:
        """Between two rows of a group, for each of the variables."""
        squares = (centred**2).sum(axis=1)
        between = ((self._members @ centred.T) ** 2).sum(axis=0) - squares
        return np.minimum(between / np.maximum(squares * self.neighbours, 1e-300), 1)

    def p_value(self, residuals: Floats) -> float:
        """From the sum of the products of two rows of a group, which is like a chi-square."""
        if not self.neighbours:
            return 1.0
        sums, squares, fourths = (self._members @ residuals.T**power for power in (1, 2, 4))
        variance = 2 * (squares**2 - fourths).sum(axis=0)
        z = (sums**2 - squares).sum(axis=0) / np.sqrt(np.maximum(variance, 1e-300))
        pairs = self._sizes * (self._sizes - 1)
        freedom = pairs.sum() ** 3 / (pairs @ self._sizes) ** 2
        return chdtrc(freedom, max(freedom + z.max() * np.sqrt(2 * freedom), 0)) * len(z)
