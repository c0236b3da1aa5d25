"""The columns that are no features, but show which rows depend on each other."""

from contextlib import suppress

import numpy as np
import pandas as pd

from hstat.errors import HstatError
from hstat.preparing.dates import as_dates
from hstat.preparing.features import kept_values
from hstat.preparing.levels import merge_spellings
from hstat.preparing.roles import Roles
from hstat.reading.cells import as_written
from hstat.reading.columns import Column


def dependence_columns(roles: Roles, kept: np.ndarray, rows: np.ndarray) -> dict[str, pd.Series]:
    """The analysed rows' groups and times. `rows` has their numbers in the file."""
    columns = {}
    for key, column, read in (
        ("group_column", roles.group, _groups),
        ("time_column", roles.time, _times),
    ):
        if column is None:
            continue
        try:
            columns[column.name] = _complete(read(column)[kept].reset_index(drop=True), rows)
        except HstatError as fault:
            raise HstatError(f"`{key}` {column.name!r} {fault}") from None
    return columns


def left_out_columns(roles: Roles, kept: np.ndarray) -> pd.DataFrame:
    columns = {}
    for column in roles.left_out:
        if column.kind == "date":
            with suppress(HstatError):
                columns[column.name] = as_dates(column)[kept].reset_index(drop=True)
        if column.kind != "empty" and column.name not in columns:
            values = kept_values(column, kept)
            columns[column.name] = values if values.dtype == float else values.astype("category")
    return pd.DataFrame(columns, copy=False)


def _groups(column: Column) -> pd.Series:
    """Long codes that a float would round are told apart by their text."""
    is_code = column.kind == "number" and column.values.abs().max() >= 1e15
    values = column.raw.to_pandas().where(column.values.notna()) if is_code else column.values
    groups = merge_spellings(column.name, values.astype("category").array, [])
    return pd.Series(groups.rename_categories(as_written))


def _times(column: Column) -> pd.Series:
    if column.fault:
        raise HstatError(column.fault)
    return column.values if column.kind == "number" else as_dates(column)


def _complete(values: pd.Series, rows: np.ndarray) -> pd.Series:
    if len(gaps := rows[values.isna().to_numpy()]):
        raise HstatError(
            f"has no value in {len(gaps):,} of the rows, first in row {gaps[0]}. Fill the gaps in "
            "the file, or list those rows in `skip_rows`."
        )
    if values.nunique() < 2:
        raise HstatError("has the same value in every row. Choose another column, or none.")
    return values.cat.remove_unused_categories() if values.dtype == "category" else values
