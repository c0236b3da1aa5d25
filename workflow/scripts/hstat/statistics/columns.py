"""A column of any type, as numbers or as the codes of its levels."""

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints


def is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "biufmM"


def as_numbers(column: pd.Series, rows: Ints | slice = slice(None)) -> Floats:
    """A new array. Dates and durations in seconds, and NaN for what is missing or infinite."""
    if column.dtype.kind == "M":
        column = column - pd.Timestamp(0, tz=column.dt.tz)
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if isinstance(column.dtype, np.dtype):
        values = column.to_numpy()[rows].astype(np.float64)
    else:
        values = column.iloc[rows].to_numpy(np.float64, na_value=np.nan, copy=True)
    values[np.isinf(values)] = np.nan
    return values


def codes_by_frequency(column: pd.Series | Ints) -> Ints:
    """0 for the commonest level, and -1 where the value is missing."""
    codes = pd.factorize(column)[0]
    places = np.argsort(np.argsort(-np.bincount(codes[codes >= 0]), kind="stable"))
    return np.append(places, -1)[codes]
