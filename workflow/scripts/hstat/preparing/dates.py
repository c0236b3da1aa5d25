"""A column's dates as points in time, and the features that `date_parts` derives from them."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from hstat.errors import HstatError, listed
from hstat.reading.cells import as_written
from hstat.reading.columns import Column

_WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
_NO_DAY = "1970-01-01"
_ZONE = r"(?i)(:\d\d(?:\.\d+)?) ?(?:z|utc|gmt|[+-]\d\d:?(?:\d\d)?)$"
# 24-01-31 is absent, since its year could stand at either end.
_YEAR_LAST = re.compile(r"^(\d\d?)(?:[/.]|-(?=\d\d?-\d{4}))(\d\d?)[-/.](\d{4}|\d\d)(?!\d)")
_HAS_YEAR = r"\d{4}|\d[-. ]*[A-Za-z]{3,}[-, ]*\d\d$"
# The ranges of days as spreadsheets count them, and of Unix time in seconds and finer units.
_COUNTS = {"D": (2e4, 6e4), "s": (1e8, 5e9), "ms": (1e11, 5e12), "us": (1e14, 5e15)}


def as_dates(column: Column) -> pd.Series:
    """Each row's local date and time. The error's text continues "Column 'x' ..."."""
    if column.kind == "number" and (dates := dates_of_numbers(column.values)) is not None:
        return dates
    if column.kind != "date":
        examples = listed(map(as_written, column.values.dropna().head(2)))
        raise HstatError(f"holds no dates, but {examples or 'nothing'}. Write them as 2024-01-31.")
    codes, distinct = pd.factorize(column.values)
    written = pd.Series(distinct, dtype=object)
    text = _year_first(written.str.replace(_ZONE, r"\1", regex=True))
    dates = pd.to_datetime(text, format="ISO8601", errors="coerce").astype("datetime64[us]")
    others = dates.isna() & text.str.contains(_HAS_YEAR)
    dates[others] = pd.to_datetime(text[others], format="mixed", errors="coerce")
    if dates.isna().any():
        raise HstatError(
            f"has {written[dates.isna()].iloc[0]!r}, which is no complete date. Write it as "
            "2024-01-31, or list it in `missing_values`."
        )
    return pd.Series(dates.array.take(codes, allow_fill=True))


def dates_of_numbers(values: pd.Series) -> pd.Series | None:
    """Dates saved as 20240131, as a spreadsheet's day or as Unix time; None for other numbers."""
    low, high = values.min(), values.max()
    if low >= 19_000_101 and high <= 21_001_231:
        dates = pd.to_datetime(values.map(as_written), format="%Y%m%d", errors="coerce")
        return dates if dates.count() == values.count() else None
    for unit, (start, end) in _COUNTS.items():
        if start <= low and high <= end:
            origin = "1899-12-30" if unit == "D" else "unix"
            return pd.to_datetime(values, unit=unit, origin=origin).dt.round("ms")
    return None


def date_part(name: str, dates: pd.Series, part: str) -> Column:
    if part != "hour" and (dates.dropna().dt.normalize() == _NO_DAY).all():
        raise HstatError(f"holds only times of day, so it has no {part}.")
    if part == "weekday":
        days = pd.Categorical.from_codes(dates.dt.day_of_week.fillna(-1).astype(int), _WEEKDAYS)
        return Column(name, "text", pa.chunked_array([pa.array(days)]), pd.Series(days))
    values = getattr(dates.dt, part).astype(np.float64)
    return Column(name, "number", pa.chunked_array([pa.array(values)]), values)


def _year_first(text: pd.Series) -> pd.Series:
    """Rewrite 2024年1月31日 and 31/1/24 to start 2024-1-31. A clock time alone gets a fixed day."""
    if text.str.fullmatch(r"\d\d\.[0-5]\d\.[0-5]\d").all() and text.str.contains(r"\.00\.").any():
        text = text.str.replace(".", ":", regex=False)
    text = text.str.replace(r"^(?=\d\d?:)", f"{_NO_DAY} ", regex=True)
    text = text.str.replace(r"^(\d{4})年(\d\d?)月$", r"\1-\2", regex=True)
    text = text.str.replace(r"^(\d{4})年(\d\d?)月(\d\d?)日", r"\1-\2-\3", regex=True)
    parts = text.str.extract(_YEAR_LAST).dropna().astype(int)
    if parts.empty:
        return text
    example = text[parts.index[0]]
    day_first, month_first = parts[0].max() > 12, parts[1].max() > 12
    if day_first == month_first and (day_first or not re.match(r"\d+\.", example)):
        raise HstatError(
            f"has dates such as {example!r}, which do not show whether the day or the month comes "
            "first. Write them as 2024-01-31."
        )

    def reordered(match: re.Match[str]) -> str:
        month, day = (match[1], match[2]) if month_first else (match[2], match[1])
        century = "" if len(match[3]) == 4 else "19" if int(match[3]) > 68 else "20"
        return f"{century}{match[3]}-{month}-{day}"

    return text.str.replace(_YEAR_LAST, reordered, regex=True)
