"""Finding the rows that sum up other rows: those that their numbers prove, and those in doubt."""

import math
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from hstat.reading.body import is_text
from hstat.reading.cells import rounding_unit
from hstat.reading.columns import Column

_Statistic = Callable[[np.ndarray], float]

_LABELS: dict[str, list[_Statistic]] = {
    r"\b(?:(?:grand |sub-? ?)?totals?|sum|summe|gesamt)\b|[小合总總共] *[计計]|[总總]和"
    r"|[汇匯彙][总總]|^全 *[国國省市县縣]": [np.sum, np.mean],  # a total row averages its rates
    r"\b(?:mean|average|avg)\b|平均[值数數]?|均值": [np.mean],
    r"\bmedian\b|中位[数數]": [np.median],
    r"\bmin(?:imum)?\b|最小值": [np.min],
    r"\bmax(?:imum)?\b|最大值": [np.max],
    r"\b(?:s\.?[de]|sem|rsd|cv|std\.?(?: ?dev)?|standard (?:deviation|error)|variance)\b"
    r"|[极極方]差|[标標][准準](?:偏?差|[误誤]差?)|[变變][异異][系係][数數]": [
        np.std,
        np.ptp,
        lambda values: values.std(ddof=1),
        lambda values: values.var(ddof=1),
        lambda values: values.std(ddof=1) / math.sqrt(len(values)),
        lambda values: values.std(ddof=1) / values.mean(),
        lambda values: 100 * values.std(ddof=1) / values.mean(),
    ],
}
_ANY_LABEL = "(?i)" + "|".join(_LABELS)
_CLOSING_ROWS = 12
_FEWEST_PARTS = 5
_JUDGED = 20


class PossibleSummary(NamedTuple):
    """A row that may be a summary: "proven", "doubtful", or "data" in spite of its label."""

    verdict: str
    label: str = ""
    column: str | None = None


class _Cell(NamedTuple):
    """A number of a row, and the numbers that it may sum up."""

    value: float
    parts: np.ndarray
    is_target: bool

    def equals(self, statistic: _Statistic) -> bool:
        if len(self.parts) < 2 and statistic is not np.sum:
            return False
        slack = 1e-3 if statistic is np.sum else 1e-9  # the parts of a sum were rounded too
        error = abs(statistic(self.parts) - self.value)
        return bool(error <= 0.6 * rounding_unit([self.value]) + slack * abs(self.value))

    def is_near(self, statistic: _Statistic) -> bool:
        if len(self.parts) < 2:
            return False
        if statistic is np.sum:
            return self.towers() and 0.7 < self.value / self.parts.sum() < 1.5
        return bool(abs(statistic(self.parts) - self.value) <= 0.2 * self.parts.std())

    def towers(self) -> bool:
        """Numbers of both signs, such as a design's -1 and 1, often add up by chance."""
        return bool(abs(self.value) > max(self.parts.max(), -self.parts.min()))

    def chance(self) -> float:
        """How often an ordinary cell has a given value. A rating of 3 is often the mean."""
        step = rounding_unit([self.value]) / (2.5 * self.parts.std())
        return float(min(1, max(step, np.mean(self.parts == self.value))))

    def is_setting(self) -> bool:
        """Whether it is a setting of an experiment: one of a few, or the centre of all."""
        is_centre = self.equals(lambda values: (values.min() + values.max()) / 2)
        return is_centre or len(pd.unique(self.parts)) <= 7


class _Search:
    def __init__(self, columns: list[Column], target: Column | None) -> None:
        self.numbers = [(c.numbers, c is target) for c in columns if c.numbers is not None]
        self.size = len(columns[0].values)
        self.closing = range(max(self.size // 2 + 1, self.size - _CLOSING_ROWS), self.size)
        self.labels = list(_labels(columns))
        self.is_part = np.ones(self.size, bool)  # of the whole table's summaries
        for _, _, rows in self.labels:
            self.is_part[rows] = False
        # Where each run of rows without a label starts and ends.
        self.edges = np.flatnonzero(np.diff(self.is_part, prepend=False, append=False))
        self.found: dict[int, PossibleSummary] = {}

    def cells(self, row: int, parts: slice | np.ndarray) -> Iterator[_Cell]:
        for values, is_target in self.numbers:
            if np.isfinite(values[row]):
                others = values[parts]
                if len(others := others[~np.isnan(others)]):
                    yield _Cell(values[row], others, is_target)

    def judge_labelled(self) -> None:
        # A level such as Average is found to be data first, and so counts in the table's total.
        for column, label, rows in sorted(self.labels, key=lambda each: -len(each[2])):
            recurs, is_rare = len(rows) > 1, 3 * len(rows) <= self.size
            first = [self._with_label(label, row, recurs) for row in rows[:_JUDGED] if is_rare]
            if 2 * first.count("data") < len(first) or (column.fault and _is_exact(label)):
                for row in rows.tolist():
                    is_proven = self._with_label(label, row, recurs) == "proven"
                    self.found[row] = PossibleSummary(
                        "proven" if is_proven else "doubtful", label, column.name
                    )
                continue
            self.is_part[[row for row in rows if recurs or row not in self.closing]] = True
            if not recurs and _is_exact(label) and not re.fullmatch("[A-Z]{2}", label):
                self.found.setdefault(int(rows[0]), PossibleSummary("data", label, column.name))

    def judge_ends(self) -> None:
        is_past_data = False  # no data follow a summary of the whole table
        for row in [*self.closing, 0]:
            if row in self.found:
                is_past_data |= self.found[row].verdict == "proven" and len(self.edges) <= 4
                continue
            verdict = self._without_label(row) or ("doubtful" if row and is_past_data else None)
            if verdict:
                self.found[row], self.is_part[row], is_past_data = (
                    PossibleSummary(verdict),
                    False,
                    True,
                )

    def _with_label(self, label: str, row: int, recurs: bool) -> str:
        """The row may sum up the rows above it, those below it or, at an end, the whole table."""
        below = int(np.searchsorted(self.edges, row, "right")) // 2
        runs = self.edges.reshape(-1, 2)[max(0, below - 1) : below + 1]
        candidates: list[slice | np.ndarray] = [slice(*run) for run in runs]
        candidates += [self.is_part] if row == 0 or row in self.closing else []
        verdicts = [_verdict(label, list(self.cells(row, parts)), recurs) for parts in candidates]
        return next((word for word in ("proven", "doubtful") if word in verdicts), "data")

    def _without_label(self, row: int) -> str | None:
        parts = self.is_part.copy()
        parts[row or self.size :] = parts[row] = False
        if parts.sum() < _FEWEST_PARTS:
            return None
        # A look at the first rows spares a long table its sums.
        start = islice(self.cells(row, slice(1, min(row or 100, 100))), _JUDGED)
        if 4 * sum(towering := [cell.towers() for cell in start]) >= len(towering):
            sums, clear = [], 0
            for cell in self.cells(row, parts):
                sums.append(cell.equals(np.sum))
                if sums[-1] and cell.towers() and np.count_nonzero(cell.parts) >= _FEWEST_PARTS:
                    clear += 1
            if clear and (all(sums) or 2 * clear >= len(sums)):
                return "proven" if all(sums) else "doubtful"
        if not all(cell.equals(np.mean) for cell in self.cells(row, parts)):
            return None
        chances = [cell.chance() for cell in self.cells(row, parts) if not cell.is_setting()]
        return "doubtful" if len(chances) > 1 and math.prod(chances) < 1e-6 else None


@np.errstate(all="ignore")
def find_summaries(columns: list[Column], target: Column | None) -> dict[int, PossibleSummary]:
    """By position, the rows that are, or look like, summaries."""
    search = _Search(columns, target)
    if search.numbers and search.size > _FEWEST_PARTS:
        search.judge_labelled()
        search.judge_ends()
    return {row: _given_target(search.found[row], row, target) for row in sorted(search.found)}


def _labels(columns: list[Column]) -> Iterator[tuple[Column, str, np.ndarray]]:
    for column in columns:
        if column.kind in ("text", "date") and is_text(column.raw):
            short = pc.less_equal(pc.utf8_length(column.raw), 40)
            named = pc.and_(short, pc.match_substring_regex(column.raw, _ANY_LABEL))
            rows = np.flatnonzero(named.fill_null(False).to_numpy())
            texts = column.raw.take(rows).to_numpy()
            for text, places in pd.Series(rows).groupby(texts).indices.items():
                yield column, str(text), rows[places]


def _is_exact(label: str) -> bool:
    """`Mean ± SD` is nothing but a label, while `Total protein` is more."""
    return not re.search(r"\w", re.sub(_ANY_LABEL, "", label))


def _verdict(label: str, cells: list[_Cell], recurs: bool) -> str:
    named = [
        each for words in _LABELS if re.search(f"(?i){words}", label) for each in _LABELS[words]
    ]
    is_total, is_alone = np.sum in named, _is_exact(label) and not recurs
    if is_total and 2 * sum(c.towers() and c.equals(np.sum) for c in cells) >= max(1, len(cells)):
        return "proven"
    equal = [cell for cell in cells if any(map(cell.equals, named))]
    # In a design's centre point, every number is the mean but the target.
    has_target = sum(cell.is_target for cell in equal) == sum(cell.is_target for cell in cells)
    chances = [chance for cell in equal if (chance := cell.chance()) < 0.2]
    if 2 * len(equal) > len(cells) and has_target and math.prod(chances) < 0.01:
        return "proven"
    # Max may be a person, Average a scenario and SD a state, but Total is hardly a name.
    nearly = named if is_alone else [np.sum] * is_total
    is_near = any(2 * sum(cell.is_near(each) for cell in cells) > len(cells) for each in nearly)
    return "doubtful" if is_near or (is_alone and (is_total or not cells)) else "data"


def _given_target(suspect: PossibleSummary, row: int, target: Column | None) -> PossibleSummary:
    """A row without a target has nothing to lose, and one with a class is hardly a summary."""
    if target is None or suspect.verdict == "data":
        return suspect
    if pd.isna(value := target.values.iloc[row]):
        return suspect._replace(verdict="proven")
    is_class = (
        target.numbers is None and value != suspect.label and target.values.eq(value).sum() > 1
    )
    return suspect._replace(verdict="doubtful") if is_class else suspect
