"""Finding, by their numbers, the rows that sum up other rows."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from decimal import Decimal

import numpy as np

from hstat.reading.body import SUMMARY_LABEL
from hstat.reading.columns import Column

_Statistic = Callable[[np.ndarray], float]

_TOTAL = re.compile(r"(?i)[小合总總共] *[计計]|sub-? ?total|grand total|^全 *[国國省市县縣]$")
_PERHAPS_TOTAL = re.compile(r"(?i)\b(?:totals?|sum|mean|average)\b|平均|均值|[汇匯彙][总總]")
_ADDED: tuple[_Statistic, ...] = (np.sum, np.mean)
_COMPUTED: tuple[_Statistic, ...] = (
    *_ADDED,
    np.std,
    lambda values: values.std(ddof=1),
    lambda values: values.var(ddof=1),
    lambda values: values.std(ddof=1) / math.sqrt(len(values)),
    lambda values: values.std() / values.mean(),
    lambda values: values.std(ddof=1) / values.mean(),
    lambda values: 100 * values.std() / values.mean(),
    lambda values: 100 * values.std(ddof=1) / values.mean(),
)
# The last run of a designed experiment often equals these, so alone they prove nothing.
_PICKED: tuple[_Statistic, ...] = (np.min, np.max, np.median)
_CHANCE_ALONE = 1e-6
_CHANCE_WITH_LABEL = 0.01
_LONGEST_BLOCK = 12
_FEWEST_ROWS = 5
_JUDGED_COLUMNS = 12
_JUDGED_LABELS = 20
_SAMPLE = 5_000


@np.errstate(all="ignore")
def summary_rows(columns: list[Column]) -> tuple[np.ndarray, dict[str, int]]:
    """A mask of the summary rows and, by column, a row that only its label calls a total."""
    numbers = [column.values.to_numpy() for column in columns if column.kind == "number"]
    numbers = numbers[:: math.ceil(len(numbers) / _JUDGED_COLUMNS) or 1]
    texts = [column for column in columns if column.kind in ("text", "date")]
    found = np.zeros(len(columns[0].values), bool)
    if not numbers or len(found) <= _FEWEST_ROWS:
        return found, {}
    doubts = {}
    for column in texts:
        if (row := _mark_labelled(column, numbers, found)) is not None:
            doubts[column.name] = row
    rows = np.flatnonzero(~found)
    if found.any():
        numbers = [values[rows] for values in numbers]
    labels = [
        [str(column.values.iloc[row]) for column in texts] for row in rows[-_LONGEST_BLOCK:][::-1]
    ]
    named = [any(map(SUMMARY_LABEL.fullmatch, cells)) for cells in labels]
    end = len(rows) - _closing_rows(numbers, named)
    found[rows[end:]] = True
    if end > _FEWEST_ROWS and _fits(numbers, 0, slice(1, end), _ADDED, _CHANCE_ALONE):
        found[rows[0]] = True
    return found, {name: row for name, row in doubts.items() if not found[row]}


def _mark_labelled(column: Column, numbers: list[np.ndarray], found: np.ndarray) -> int | None:
    """Mark the totals among the rows with a label such as Subtotal, and return a doubtful one."""
    start = column.values.head(_SAMPLE).dropna()
    if not any(map(_total_word, map(str, start.unique()))):
        return None
    groups = defaultdict(list)
    for label in column.values.dropna().unique():
        if word := _total_word(label):
            groups[word].append(label)
    masks = {word: column.values.isin(labels).to_numpy() for word, labels in groups.items()}
    labelled = np.any(list(masks.values()), axis=0)
    doubt = None
    for word, mask in masks.items():
        rows = np.flatnonzero(mask)
        judged = rows[:_JUDGED_LABELS]
        certain = bool(_TOTAL.search(word))
        if 2 * sum(_adds_up(numbers, row, labelled) for row in judged) > len(judged) or (
            certain and all(_towers(numbers, row, labelled) for row in judged)
        ):
            found |= mask
        elif certain and len(rows) < len(mask) / 3 and 2 * start.nunique() > len(start):
            doubt = int(rows[0])  # among names rather than the levels of a category
    return doubt


def _total_word(label: str) -> str:
    match = _TOTAL.search(label) or _PERHAPS_TOTAL.search(label)
    return match[0].lower() if match and len(label) <= 40 else ""


def _adds_up(numbers: list[np.ndarray], row: int, labelled: np.ndarray) -> bool:
    """Whether the row sums up the group above it, the group below it, or the whole table."""
    edges = np.r_[-1, np.flatnonzero(labelled), len(labelled)]
    place = np.searchsorted(edges, row)
    groups: list[slice | np.ndarray] = [
        slice(edges[place - 1] + 1, row),
        slice(row + 1, edges[place + 1]),
        ~labelled,
    ]
    return any(_fits(numbers, row, group, _ADDED, _CHANCE_WITH_LABEL) for group in groups)


def _towers(numbers: list[np.ndarray], row: int, labelled: np.ndarray) -> bool:
    """A yearbook's total seldom equals the sum of its parts, but it exceeds each of them."""
    filled = [values for values in numbers if not np.isnan(values[row])]
    above = sum(values[row] > np.fmax.reduce(values[~labelled], initial=0) for values in filled)
    return bool(2 * above >= max(1, len(filled)))


def _closing_rows(numbers: list[np.ndarray], named: list[bool]) -> int:
    """How many rows at the end are statistics. `named` marks the labelled, from the end."""
    count = len(numbers[0])
    for size in range(min(len(named), count - _FEWEST_ROWS), 0, -1):
        end = count - size
        data = slice(0, end)
        if not named[size - 1] and count > _SAMPLE and _is_ordinary(numbers, end):
            continue
        if not _fits(numbers, end, data, _COMPUTED + _PICKED, 1):
            continue
        proven = fitting = 0
        for row in range(end, count):
            fitting += _fits(numbers, row, data, _COMPUTED + _PICKED, _CHANCE_WITH_LABEL)
            if named[count - 1 - row]:
                proven += _fits(numbers, row, data, _COMPUTED + _PICKED, _CHANCE_WITH_LABEL)
            else:
                proven += _fits(numbers, row, data, _COMPUTED, _CHANCE_ALONE)
        opens = named[size - 1] or _fits(numbers, end, data, _COMPUTED + _PICKED, 1e-4)
        if proven and opens and 2 * fitting >= size:
            return size
    return int(_ends_in_sums(numbers))


def _is_ordinary(numbers: list[np.ndarray], row: int) -> bool:
    """Spare a long table the statistics, for a row that a sample shows to be none of them."""
    votes = []
    for values in numbers:
        sample = values[: row : row // _SAMPLE + 1]
        sample, value = sample[~np.isnan(sample)], values[row]
        if len(sample) > 100 and not np.isnan(value):
            if np.mean(sample == value) > 0.01:
                votes.append(True)
                continue
            near = np.array([statistic(sample) for statistic in _COMPUTED + _PICKED])
            inside = sample.min() <= value <= sample.max()
            votes.append(inside and np.abs(near - value).min() > 0.1 * sample.std())
    return 2 * sum(votes) > len(votes)


def _ends_in_sums(numbers: list[np.ndarray]) -> bool:
    """An exact sum needs only half the columns, since the rest may be rates."""
    ending = [values for values in numbers if np.isfinite(values[-1]) and values[-1] != 0]
    sums = sum(_is_sum(values[-1], values[:-1]) for values in ending)
    return sums > 0 and 2 * sums >= len(ending)


def _is_sum(last: float, others: np.ndarray) -> bool:
    """Small numbers of both signs, such as a design's -1 and 1, often add up by chance."""
    if (np.abs(others[:1000]) >= abs(last)).any() or np.count_nonzero(np.nan_to_num(others)) < 5:
        return False
    return bool(np.isclose(last, np.nansum(others), rtol=1e-6, atol=0))


def _fits(
    numbers: list[np.ndarray],
    row: int,
    others: slice | np.ndarray,
    statistics: Iterable[_Statistic],
    most_chance: float,
) -> bool:
    """Whether most of the row's numbers are one statistic of `others`, too closely for chance."""
    filled = [values for values in numbers if not np.isnan(values[row])]
    for statistic in statistics:
        chances, misses = [], 0
        for values in filled:
            chance = _chance_of_match(values, row, others, statistic)
            if chance is None:
                misses += 1
                if 2 * misses >= len(filled):
                    break
            elif chance < 0.2:  # a rating of 3 is often the mean, and says nothing
                chances.append(chance)
        ways = math.comb(len(chances) + misses, misses)
        if (
            len(chances) > max(misses, most_chance < 1e-4)
            and ways * math.prod(chances) < most_chance
        ):
            return True
    return False


def _chance_of_match(
    values: np.ndarray, row: int, others: slice | np.ndarray, statistic: _Statistic
) -> float | None:
    """How often a sample would come this close to the statistic; None if beyond rounding."""
    value, group = float(values[row]), values[others]
    if (gaps := np.isnan(group)).any():
        group = group[~gaps]
    if len(group) < (1 if statistic is np.sum else 2):
        return None
    unit = min(1.0, 10.0 ** int(Decimal(f"{value:.10g}").as_tuple().exponent))
    unit = max(unit, 1e-9 * abs(value))
    error = abs(statistic(group) - value)
    # The parts of a sum were rounded too.
    slack = 0.7 * math.sqrt(len(group)) if statistic is np.sum else 0.1
    if not error <= unit * (0.5 + slack):
        return None
    width = max(unit, 2 * error)
    sample = values[:: len(values) // _SAMPLE + 1]
    alike = (np.count_nonzero(np.abs(sample - value) <= width / 2) - 1) / len(sample)
    return float(max(alike, width / (2.5 * np.nanstd(sample))))
