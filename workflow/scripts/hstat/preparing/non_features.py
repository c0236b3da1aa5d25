"""Recognising the columns that label or describe a row rather than measure it."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from hstat.preparing.dates import dates_of_numbers
from hstat.reading.cells import PLACEHOLDER
from hstat.reading.columns import Column

_INDEX_NAME = re.compile(r"Unnamed: \d+(\.\d+)?|\.\.\.\d+")
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|rowid)|id(?! ?[(（/])[\W_].*)|.*[a-z\u4e00-\u9fff](Id|ID)"
    r"|.*([编編序学學工][号號]|[编編][码碼])"
)
# Days and doses can run 1, 2, 3 too, so only such a name shows that a count is nothing more.
_COUNTER_NAME = re.compile(
    r"(row|record|entry|seq|order|run|sample|case|subject|participant|patient|serial|obs|item)?s?"
    r"[\W_]*(no|nr|num|number|name|order|index|idx|code)?\.?|instant|observation|i|(?-i:X)|s/?n"
    r"|[序顺順][次序列]?|次序|[样樣][本品]|索引|[试試实實][验驗]|.*[号號]|.*[编編序][号號].*",
    re.IGNORECASE,
)
_DATE_NAME = re.compile(r"(?i)(.*[\W_])?(date|datetime|timestamp|datum)([\W_].*)?|.*日期")
_REMARK_NAME = re.compile(
    r"(?i)(.*[\W_])?(notes?|comments?|remarks?|description)([\W_\d].*)?|.*([备備附][注註]|[说說]明).*"
)
_MANY = 20
_FEWEST_ROWS = 10


class ReasonToLeaveOut(NamedTuple):
    """A decision of the step "left out". With a `doubt`, the config has to confirm it."""

    decision: str
    doubt: str = ""  # continues "Column 'x' ..."


def reason_to_leave_out(column: Column) -> ReasonToLeaveOut | None:
    if column.kind == "empty":
        return ReasonToLeaveOut("empty")
    if _INDEX_NAME.fullmatch(column.name) or not column.named:
        return _reason_without_name(column)
    if column.kind == "date":
        return ReasonToLeaveOut("date or time")
    if column.kind == "number":
        return _reason_for_numbers(column)
    if column.kind == "text" and (decision := _reason_for_text(column)):
        return ReasonToLeaveOut(decision)
    return None


def counts_rows(values: np.ndarray) -> bool:
    """Whether the values are consecutive whole numbers, each once, in any order."""
    if len(values) < _FEWEST_ROWS or values[0] % 1 or np.ptp(values) != len(values) - 1:
        return False
    return bool((np.diff(np.sort(values)) == 1).all())


def _reason_without_name(column: Column) -> ReasonToLeaveOut:
    values = column.values
    if column.kind != "number":
        return ReasonToLeaveOut("row index" if values.is_unique else "no header")
    if values.is_unique and (values % 1 == 0).all():
        # pandas and R keep the rows' old numbers when some rows are removed.
        is_clear = values.is_monotonic_increasing or counts_rows(values.to_numpy())
        return ReasonToLeaveOut(
            "row index", "" if is_clear else "has no header, and may number the rows"
        )
    # A few numbers beside a table are notes in its margin.
    is_clear = 2 * values.count() < len(values)
    return ReasonToLeaveOut("no header", "" if is_clear else "holds numbers, but has no header")


def _reason_for_numbers(column: Column) -> ReasonToLeaveOut | None:
    name, values = column.name, column.values.to_numpy()
    if _DATE_NAME.fullmatch(name) and dates_of_numbers(column.values) is not None:
        return ReasonToLeaveOut("date or time", "is named like a date, but holds plain numbers")
    is_id = _ID_NAME.fullmatch(name)
    if (is_id or _COUNTER_NAME.fullmatch(name)) and counts_rows(values):
        return ReasonToLeaveOut("identifier")
    if is_id and not np.nansum(values % 1) and len(pd.unique(values)) > min(_MANY, len(values) - 1):
        return ReasonToLeaveOut(
            "identifier", "is named like an identifier, but does not count the rows"
        )
    return None


def _reason_for_text(column: Column) -> str | None:
    known = column.values.dropna()
    distinct = known.nunique()
    if _ID_NAME.fullmatch(column.name) and distinct > _MANY:
        return "identifier"
    if _REMARK_NAME.fullmatch(column.name):
        blanks = [
            cell for cell in known.unique() if PLACEHOLDER.fullmatch(str(cell)) or cell == "无"
        ]
        if column.fault or 2 * (~known.isin(blanks)).sum() < len(column.values):
            return "free text"
    if column.fault:
        return None
    sample = known.head(1000).astype(str)
    # A Chinese sentence has no spaces, and needs fewer characters.
    sentences = sample.str.contains(r"\S+ \S+ \S+ |[一-鿿，。]{10}").mean() > 0.5
    remarks = sentences or bool(_REMARK_NAME.fullmatch(column.name))
    if 2 * distinct <= len(known):
        return "free text" if remarks and distinct > 5 * _MANY else None
    if remarks:
        return "free text"
    return "identifier" if distinct > _MANY or distinct == len(known) >= _FEWEST_ROWS else None
