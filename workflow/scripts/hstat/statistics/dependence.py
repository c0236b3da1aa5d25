"""Which rows are independent of each other: as the user declares, or as the residuals show."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.preparing.duplicates import first_copies
from hstat.statistics.likeness import Arrangement, Likeness, arrangements, by_value, cycles, in_order
from hstat.statistics.score_test.design import Design, Observations
from hstat.statistics.score_test.fits import Fit, fit_null
from hstat.statistics.score_test.stepwise import Search
from hstat.statistics.score_test.units import Units

FEWEST_UNITS = 8
_FEWEST_BLOCKS, _MOST_BLOCKS = 20, 200
# Equal rows are copies unless independent columns would give this share of the rows an equal too.
_EQUAL_BY_CHANCE = 0.02


@dataclass(frozen=True)
class DependenceRecord:
    """What was allowed for. docs/outputs.md explains each key."""

    kind: Literal["none", "groups", "time", "file_order"] = "none"
    column: str | None = None
    declared: bool = False
    searched: bool = False
    units: int = 0
    block_rows: int | None = None
    correlation: float | None = None
    copies: int = 0
    adjusted_for: list[str] = field(default_factory=list)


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
    """Without a design, for which a reason is given instead, there are no residuals to search."""
    rows = len(data.X)
    first_copy = _first_true_copies(data) if search else np.arange(rows)
    by_group = None if groups is None else by_value(groups)
    by_time = None if time is None else in_order(time)
    chosen, adjusted = _declared(by_group, by_time)
    record = DependenceRecord(declared=chosen is not None, searched=search and groups is None)
    found = None
    if isinstance(design, Design) and (record.searched or (chosen is by_time is not None)):
        residuals = _Residuals(design, first_copy, threads)
        candidates = arrangements(data.X, left_out, time is None) if record.searched else []
        few = [one for one in candidates if one.kind == "groups" and one.count < FEWEST_UNITS]
        adjusted += [likeness.arrangement for likeness in residuals.alike_in(few)]
        if adjusted:
            residuals = _Residuals(design.adjusted_for(_frame(adjusted)), first_copy, threads)
        if record.searched and time is None:
            candidates += residuals.cycles(rows)
        alike = residuals.alike_in([one for one in candidates if one.count >= FEWEST_UNITS])
        found = None if chosen is None else residuals.likeness(chosen)
        if alike and (found is None or alike[0].design_effect > found.design_effect):
            adjusted += [] if chosen is None else [chosen]
            found, chosen = alike[0], alike[0].arrangement
            record = replace(record, declared=False)

    unit = np.arange(rows)
    if chosen is not None:
        reach = found.reach if found else 1
        unit = chosen.codes if chosen.kind == "groups" else _blocks(chosen, reach)
        record = replace(
            record,
            kind=chosen.kind,
            column=chosen.name,
            correlation=found and found.correlation,
            block_rows=None if chosen.kind == "groups" else int(np.median(np.bincount(unit)) or 1),
        )
    # A copy joins its original, but never at the price of breaking up a group.
    unit = np.unique(unit if record.kind == "groups" else unit[first_copy], return_inverse=True)[1]
    record = replace(
        record,
        units=int(unit.max()) + 1,
        copies=int(np.sum((first_copy != np.arange(rows)) & (unit == unit[first_copy]))),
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
    """Of the additive model, at the rows that are no copies."""

    def __init__(self, design: Design, first_copy: Ints, threads: int) -> None:
        self._design, self._threads = design, threads
        self._kept = np.sort(np.unique(first_copy[design.rows], return_index=True)[1])
        self._fits = fit_null(design, {})
        self._additive = self._of(self._fits)
        self._paired: Floats | None = None

    def likeness(self, arrangement: Arrangement, residuals: Floats | None = None) -> Likeness:
        residuals = self._additive if residuals is None else residuals
        return Likeness(arrangement, self._design, self._kept, residuals)

    def alike_in(self, candidates: list[Arrangement]) -> list[Likeness]:
        """Those that would mislead the test, the worst first."""
        alike = [one for one in map(self.likeness, candidates) if one.misleads(len(candidates))]
        if alike and alike[0].arrangement.count < FEWEST_UNITS: return alike
        if alike and self._paired is None:
            # Where a table is sorted by its features, an interaction makes neighbours alike.
            rows = Units(np.arange(len(self._design.rows)))
            search = Search(self._design, rows, self._fits, self._threads)
            search.grow()
            self._paired = self._of(search.fits)
        alike = [one for one in alike if self.likeness(one.arrangement, self._paired).is_clear(1)]
        return sorted(alike, key=lambda one: -one.priority)

    def cycles(self, rows: int) -> list[Arrangement]:
        return cycles(self._additive, self._design.rows[self._kept], rows)

    def _of(self, fits: list[Fit]) -> Floats:
        return np.array([(fit.residual * fit.root)[self._kept] for fit in fits])


def _blocks(order: Arrangement, reach: int) -> Ints:
    """Stretches well beyond the reach of the dependence. Rows of the same time stay together."""
    rows = len(order.codes)
    count = int(np.clip(min(rows / (3 * reach), 1.7 * rows**0.4), _FEWEST_BLOCKS, _MOST_BLOCKS))
    return order.rows_before * count // rows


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
