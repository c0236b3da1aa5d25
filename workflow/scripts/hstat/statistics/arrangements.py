"""The ways in which rows may be near each other: in a group, in time, or in the file."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from scipy import fft

from hstat.arrays import Floats, Ints
from hstat.statistics.columns import as_numbers, is_number

_ROWS_TO_SEE_TIES = 20_000
_SHORTEST_CYCLE = 8


@dataclass(frozen=True)
class Arrangement:
    kind: Literal["groups", "time", "file_order"]
    name: str | None
    codes: Ints  # each row's group, or its place among the distinct times
    is_feature: bool = False
    is_number: bool = False
    tries: int = 1  # of how many like it this is the best

    @cached_property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    @cached_property
    def rows_before(self) -> Ints:
        """How many rows come earlier than each."""
        sizes = np.bincount(self.codes)
        return (np.cumsum(sizes) - sizes)[self.codes]

    def as_column(self) -> pd.Series:
        """For a main effect: levels for groups, and a curve for time."""
        return pd.Series(self.codes).astype(str if self.kind == "groups" else float)


def by_value(column: pd.Series, is_feature: bool = False) -> Arrangement:
    """The rows without a value are one more group."""
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    return Arrangement("groups", str(column.name), codes, is_feature, is_number(column))


def in_order(column: pd.Series) -> Arrangement:
    codes = pd.factorize(column, sort=True, use_na_sentinel=False)[0]
    return Arrangement("time", str(column.name), codes)


def groupings(X: pd.DataFrame, left_out: pd.DataFrame) -> list[Arrangement]:
    """By each column whose values repeat."""
    found = []
    for is_feature, table in ((False, left_out), (True, X)):
        for _, column in table.items():
            start = column.iloc[:_ROWS_TO_SEE_TIES]
            if not is_number(column) or start.nunique() <= 0.9 * len(start):
                found.append(by_value(column, is_feature))
    return [one for one in found if 1 < one.count < len(X)]


def orders(X: pd.DataFrame, left_out: pd.DataFrame) -> list[Arrangement]:
    """By each date, by each row number, and as in the file."""
    dates = [
        column for table in (left_out, X) for _, column in table.items() if column.dtype.kind == "M"
    ]
    numbers = [column for _, column in left_out.items() if _numbers_rows(column)]
    in_file = Arrangement("file_order", None, np.arange(len(X)))
    numbered = [one for one in map(in_order, numbers) if (one.codes != in_file.codes).any()]
    return [*map(in_order, dates), *numbered, in_file]


def cycles(residuals: Floats, at: Ints, rows: int) -> list[Arrangement]:
    """Groups that come round in turn, as the provinces of a panel that is sorted by year."""
    series = np.zeros((len(residuals), rows))
    series[:, at] = residuals
    size = fft.next_fast_len(2 * rows, real=True)
    by_lag = fft.irfft((np.abs(fft.rfft(series, size)) ** 2).sum(axis=0), size)[: rows // 2 + 1]
    lags = by_lag[_SHORTEST_CYCLE:]
    if not len(lags):
        return []
    period = int(np.argmax(lags >= 0.6 * lags.max())) + _SHORTEST_CYCLE  # not a multiple of it
    if np.median(by_lag[1:period]) > by_lag[period] / 2:  # a drift, which blocks allow for
        return []
    return [Arrangement("groups", None, np.arange(rows) % period, tries=len(lags))]


def _numbers_rows(column: pd.Series) -> bool:
    """A row number keeps the first order of a table that was shuffled or sampled."""
    if column.dtype.kind not in "iuf":
        return False
    numbers = as_numbers(column)
    return bool(
        (numbers % 1 == 0).all() and np.ptp(numbers) < 10 * len(numbers) and column.is_unique
    )
