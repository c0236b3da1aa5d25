"""The array types that the numerical code passes around, and helpers for a table's columns."""

from collections.abc import Container, Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
# pandas' own type for text, in which a gap stays one: `str` from version 3, and `object` before.
TEXT = pd.Series([""]).dtype

_CHECKED_ROWS = 256


def spaced_rows(count: int, unusual: Iterable[Flags] = ()) -> Ints:
    """Rows on which to check a model: spread over the table, and a few of each unusual kind."""
    # The trees' constant is measured on them. Other rows would move an export's last digits.
    spaced = np.linspace(0, count - 1, _CHECKED_ROWS if count else 0).astype(np.int64)
    return np.unique(np.concatenate([spaced, *(np.flatnonzero(kind)[:4] for kind in unusual)]))


def agree(ours: Floats, own: Floats, tolerance: float) -> bool:
    """Up to a share of the largest value."""
    return ours.shape == own.shape and bool(
        np.abs(ours - own).max() <= tolerance * np.abs(own).max()
    )


def coarsened(values: Any, spread: float) -> Any:
    """Rounded to a power of two, about a 5,000th of `spread`, for trees to be fitted to.

    The last digits of a linear fit depend on the processor, and would decide between tied splits.
    """
    step = 2.0 ** (np.frexp(spread)[1] - 13)
    return (values / step).round() * step if spread else values


def in_precision(values: Floats, float32: bool) -> Floats:
    return values.astype(np.float32).astype(np.float64) if float32 else values


def taken(column: pd.Series, positions: Ints | None = None) -> pd.Series:
    """The values at these positions, or all, under a fresh index.

    Given a bare array of objects, pandas would infer a type, and turn None into NaN.
    """
    values = column.array if positions is None else column.array.take(positions)
    return pd.Series(values, dtype=column.dtype, name=column.name, copy=False)


def distinct_values(column: pd.Series) -> pd.Index:
    """In the column's own type. None and NaN count as values, and as two, as encoders have it."""
    return pd.Index(column.unique(), dtype=column.dtype, tupleize_cols=False)


def places_among(values: pd.Index, column: pd.Series) -> Ints:
    """Each row's position in `distinct_values`, or -1."""
    if isinstance(column.dtype, pd.StringDtype):  # looking up each would make an object of each
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        return values.get_indexer(distinct)[codes]
    return values.get_indexer(pd.Index(column, dtype=column.dtype, tupleize_cols=False))


def distinct_rows(frame: pd.DataFrame) -> tuple[Ints, Ints]:
    """The first row of each combination of values, and which of those each row has."""
    combination = np.zeros(len(frame), np.int64)
    for _, column in frame.items():
        values = distinct_values(column)
        combination = pd.factorize(combination * len(values) + places_among(values, column))[0]
    return np.unique(combination, return_index=True)[1], combination


def unused_name(name: str, taken: Container[str]) -> str:
    """For a new column: the name, with underscores added until no other column has it."""
    while name in taken:
        name += "_"
    return name
