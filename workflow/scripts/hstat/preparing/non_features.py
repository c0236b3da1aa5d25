"""Recognising the columns that label or describe a row rather than measure it."""

import re

import numpy as np
import pandas as pd

from hstat.reading.cells import PLACEHOLDER
from hstat.reading.columns import Column

_INDEX_NAME = re.compile(r"Unnamed: \d+(\.\d+)?|\.\.\.\d+")
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|rowid)|id(?! ?[(（/])[\W_].*)|.*[a-z\u4e00-\u9fff](Id|ID)"
    r"|.*([编編序学學工][号號]|[编編][码碼])"
)
_SERIAL_NAME = re.compile(
    r"index|idx|row|obs|#|case|sample|subject|patient|serial|(.*[\W_])?(no|nr|number|code)\.?|.*[号號]",
    re.IGNORECASE,
)
# Names that mark an identifier only if its values number the rows.
_COUNTER_NAME = re.compile(
    r"(.*[\W_])?(instant|index|idx|row|record|entry|seq|order|run|sample|subject|participant)s?"
    r"|(row|sample|case|obs|record)(num|no|name)s?|i|(?-i:X)|num|s/?n|observation|item|name"
    r"|[序順顺][次序列]?|次序|[样樣][本品]|索引|[试試实實][验驗]|.*[编編序][号號].*",
    re.IGNORECASE,
)
_QUANTITY_NAME = re.compile(
    r"(cycle|day|week|passage|generation|layer|atomic|carbon|acid|wave)[\W_]*(no|nr|number)\.?",
    re.IGNORECASE,
)
_DATE_NAME = re.compile(
    r"(.*[\W_])?(date|datetime|timestamp|datum)([\W_].*)?|.*日期", re.IGNORECASE
)
_REMARK_NAME = re.compile(
    r"(.*[\W_])?(notes?|comments?|remarks?|description)([\W_\d].*)?|.*([备備附][注註]|[说說]明).*",
    re.IGNORECASE,
)
# Days as spreadsheets count them, 20240131, and Unix time in seconds or finer.
_DATE_RANGES = ((20_000, 60_000), (19_000_101, 21_001_231), (1e8, 5e18))
_MANY = 20
_FEWEST_ROWS = 10


def reason_to_leave_out(column: Column) -> str | None:
    """A decision of the step "left out", or None for a feature."""
    if column.kind == "empty":
        return "empty"
    if _INDEX_NAME.fullmatch(column.name) or not column.named:
        return "row index" if column.values.is_unique else "no header"
    if column.kind == "date":
        return "date or time"
    if column.kind == "number":
        return _reason_for_numbers(column.name, column.values.to_numpy())
    if column.kind == "text":
        return _reason_for_text(column)
    return None


def _reason_for_numbers(name: str, values: np.ndarray) -> str | None:
    if _DATE_NAME.fullmatch(name):
        low, high = np.nanmin(values), np.nanmax(values)
        if any(start <= low and high <= end for start, end in _DATE_RANGES):
            return "date or time"
    if _QUANTITY_NAME.fullmatch(name):
        return None
    # From 1, a count may as well be days or doses, so there the name decides.
    if counts_rows(values) and values[0] > 1:
        return "identifier"
    is_id = _ID_NAME.fullmatch(name)
    if not (is_id or _COUNTER_NAME.fullmatch(name) or _SERIAL_NAME.fullmatch(name)):
        return None
    known = values[~np.isnan(values)]
    if len(known) < _FEWEST_ROWS or (known != np.round(known)).any():
        return None
    distinct = len(pd.unique(known))
    if is_id:
        return "identifier" if distinct > _MANY or distinct == len(known) else None
    # The rows' numbers, in a table that was sorted afterwards.
    shuffled = known.min() in (0, 1) and np.ptp(known) == distinct - 1
    serial = shuffled or _SERIAL_NAME.fullmatch(name)
    return "identifier" if serial and distinct == len(known) else None


def counts_rows(values: np.ndarray) -> bool:
    """Whether each value is one more than the last. From 20 or 1990, that is a dose or a year."""
    if len(values) < _FEWEST_ROWS or not (values[0] in (0, 1, 1001) or values[0] > 2100):
        return False
    return bool(values[1] - values[0] == 1 and (np.diff(values) == 1).all())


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
