"""Which rows are independent of each other: as the user declares, or as the residuals show."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from hstat.arrays import Floats, Ints
from hstat.preparing.duplicates import first_copies
from hstat.records import DependenceRecord
from hstat.statistics.arrangements import Arrangement, by_value, cycles, groupings, in_order, orders
from hstat.statistics.likeness import DistinctRows, Likeness
from hstat.statistics.score_test.design import Design, Observations
from hstat.statistics.score_test.fits import fit_null
from hstat.statistics.score_test.stepwise import PairSearch
from hstat.statistics.score_test.units import UnitSums

FEWEST_UNITS = 8
_FEWEST_BLOCKS, _MOST_BLOCKS = 20, 200
_LEVEL, _LEVEL_AFTER_PAIRS = 0.01, 0.1
# Dependence is allowed for from this design effect, or from this correlation of the residuals.
_DESIGN_EFFECT, _CORRELATION = 1.1, 0.1
# A table is often sorted by its groups or dates, and the column is then the better account.
_PREFERENCE = {"groups": 1.5, "time": 1.6, "file_order": 1.0}
# Equal rows are copies unless independent columns would give this share of the rows an equal too.
_EQUAL_BY_CHANCE = 0.02


@dataclass(frozen=True)
class Dependence:
    record: DependenceRecord
    unit: Ints  # of each row, from 0; blocks are numbered in their order
    adjustments: pd.DataFrame  # columns that get a main effect in the test


def find_dependence(
    data: Observations,
    design: Design | str,
    *,
    groups: pd.Series | None,
    time: pd.Series | None,
    left_out: pd.DataFrame,
    search: bool,
    threads: int,
) -> Dependence:
    """Without a design, for which a reason is given instead, there are no residuals to search.

    A declared time alone does not end the search for groups: a panel has both.
    """
    rows = np.arange(len(data.X))
    first_copy = _first_true_copies(data) if search else rows
    declared, adjusted = _declared(
        None if groups is None else by_value(groups), None if time is None else in_order(time)
    )
    searched = search and groups is None and isinstance(design, Design)
    chosen, likeness = declared, None
    unit = _blocks(declared, None) if declared else rows
    if isinstance(design, Design) and (searched or (declared and declared.kind == "time")):
        kept = np.sort(np.unique(first_copy[design.rows], return_index=True)[1])
        residuals = _Residuals(design, kept, threads)
        candidates = groupings(data.X, left_out) if searched else []
        adjusted += [one for one in candidates if residuals.needs_main_effect(one)]
        if adjusted:
            residuals = _Residuals(design.adjusted_for(_frame(adjusted)), kept, threads)
        if searched and time is None:
            candidates += orders(data.X, left_out)
            candidates += cycles(residuals.values, residuals.sample.rows, len(rows))
        likeness = declared and residuals.likeness(declared)
        found = residuals.most_misleading(candidates)
        if found and (
            not likeness or found.design_effect > max(likeness.design_effect, _DESIGN_EFFECT)
        ):
            adjusted += [declared] if declared else []
            chosen, likeness = found.arrangement, found
        if chosen and chosen.kind != "groups":
            unit = _blocks(chosen, residuals.likeness_after_pairs(chosen))

    if chosen and chosen.kind == "groups":
        unit = chosen.codes  # a copy joins its original, but does not leave its group for that
    else:
        unit = np.unique(unit[first_copy], return_inverse=True)[1]
    record = DependenceRecord(
        kind=chosen.kind if chosen else "none",
        column=chosen.name if chosen else None,
        declared=chosen is not None and chosen is declared,
        searched=searched,
        units=int(unit.max()) + 1,
        block_rows=int(np.median(np.bincount(unit)))
        if chosen and chosen.kind != "groups"
        else None,
        correlation=likeness.correlation if likeness else None,
        copies=int(np.sum((first_copy != rows) & (unit == unit[first_copy]))),
        adjusted_for=[str(one.name) for one in adjusted],
    )
    return Dependence(record, unit, _frame(adjusted))


def _declared(
    by_group: Arrangement | None, by_time: Arrangement | None
) -> tuple[Arrangement | None, list[Arrangement]]:
    """Of groups and time together, one gives the units and the other gets a main effect."""
    if by_group is None or by_time is None:
        return by_group or by_time, []
    if by_group.count < FEWEST_UNITS <= by_time.count:
        return by_time, [by_group]
    return by_group, [by_time]


class _Residuals:
    """Of the additive model."""

    def __init__(self, design: Design, kept: Ints, threads: int) -> None:
        self.sample, self._threads = DistinctRows(design, kept), threads
        self._fits = fit_null(design, {}, threads)
        self.values = self.sample.residuals(self._fits)

    def likeness(self, arrangement: Arrangement) -> Likeness:
        return Likeness(arrangement, self.sample, self.values)

    def likeness_after_pairs(self, arrangement: Arrangement) -> Likeness:
        """Where features are alike, an interaction makes the additive model's residuals alike."""
        return Likeness(arrangement, self.sample, self._after_pairs)

    def needs_main_effect(self, grouping: Arrangement) -> bool:
        """For a few groups, such as sites, that differ in their features and in the target."""
        if grouping.is_feature or grouping.count >= FEWEST_UNITS:
            return False
        likeness = self.likeness(grouping)
        if likeness.of_two_features.prod() < 0.01:
            return False
        # Features that tell a few groups apart take up most of their effects, and hide them.
        design = self.sample.design
        added = design.adjusted_for(_frame([grouping])).additive[len(design.additive) :]
        raw = np.array([fit.residual * fit.root for fit in self._fits])
        chi2 = ((raw @ added.T) ** 2).sum(axis=1) / np.maximum((raw**2).mean(axis=1), 1e-300)
        return bool(len(added) and chdtrc(len(added), chi2.max()) <= _LEVEL)

    def most_misleading(self, candidates: list[Arrangement]) -> Likeness | None:
        candidates = [one for one in candidates if one.count >= FEWEST_UNITS]
        columns = sum(one.kind == "groups" for one in candidates)
        alike = [
            likeness
            for likeness in map(self.likeness, candidates)
            if likeness.p_value * (columns if likeness.arrangement.kind == "groups" else 1)
            <= _LEVEL
            and _matters(likeness)
            and self.likeness_after_pairs(likeness.arrangement).p_value <= _LEVEL_AFTER_PAIRS
        ]
        return max(
            alike,
            key=lambda one: (
                (one.design_effect + one.correlation) * _PREFERENCE[one.arrangement.kind]
            ),
            default=None,
        )

    @cached_property
    def _after_pairs(self) -> Floats:
        design = self.sample.design
        search = PairSearch(
            design, UnitSums(np.arange(len(design.rows))), self._fits, self._threads
        )
        search.grow(rounds=2)
        return self.sample.residuals(search.fits)


def _matters(likeness: Likeness) -> bool:
    arrangement = likeness.arrangement
    if arrangement.is_feature and arrangement.is_number:
        # Its ties mark a unit only if another feature is tied there too.
        return likeness.of_two_features[1] >= 0.9 and likeness.design_effect >= _DESIGN_EFFECT
    return likeness.design_effect >= _DESIGN_EFFECT or (
        likeness.correlation >= _CORRELATION
        and arrangement.count >= _FEWEST_BLOCKS  # so many units cost the test little power
        and not likeness.follows_target
    )


def _blocks(order: Arrangement, likeness: Likeness | None) -> Ints:
    """Stretches of the order. Rows of the same time stay together.

    Short blocks miss the dependence across their edges, and long ones are few. The length that
    balances the two grows as the cube root of the rows, and of the square of what is missed.
    """
    rows = len(order.codes)
    missed = likeness.reach * (1 - 1 / likeness.design_effect) if likeness else 0
    length = (max(missed, 1) ** 2 * rows) ** (1 / 3)
    count = int(np.clip(rows / length, _FEWEST_BLOCKS, _MOST_BLOCKS))
    if likeness is None:
        return order.rows_before * count // rows
    # Near each even cut, take the place where the features jump most: in a panel, a new unit.
    places, jumps = likeness.jumps()
    nearest = np.rint(places * count / rows)
    edges = pd.Series(jumps, places).groupby(nearest).idxmax().drop([0, count], errors="ignore")
    return np.searchsorted(edges, order.rows_before, side="right")


def _first_true_copies(data: Observations) -> Ints:
    """Each row's first equal, or its own position where equal rows are to be expected."""
    table = pd.concat([data.X.reset_index(drop=True), data.y.reset_index(drop=True)], axis=1)
    table.columns = pd.RangeIndex(table.shape[1])
    first, own = first_copies(table), np.arange(len(table))
    if (first == own).all():
        return own
    random = np.random.default_rng(0)
    shuffled = {name: values.array.take(random.permutation(own)) for name, values in table.items()}
    by_chance = np.mean(first_copies(pd.DataFrame(shuffled)) != own)
    return first if by_chance <= min(_EQUAL_BY_CHANCE, np.mean(first != own) / 3) else own


def _frame(adjusted: list[Arrangement]) -> pd.DataFrame:
    return pd.DataFrame({str(one.name): one.as_column() for one in adjusted})
