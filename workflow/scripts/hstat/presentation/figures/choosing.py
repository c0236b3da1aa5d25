"""Picking what to draw from a user's table, with a clear error where that is not possible."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hstat.errors import HstatError, listed, require_choice
from hstat.presentation.results import PAIR
from hstat.statistics.cells import sides, with_row_counts

_ALWAYS = ("strength", "H2", "H", "share")

Features = str | int | Sequence[str | int] | None


def require(table: pd.DataFrame, columns: Sequence[str], source: str) -> None:
    if absent := [column for column in columns if column not in getattr(table, "columns", ())]:
        raise HstatError(f"The table has no column {listed(absent)}. Pass the result of {source}.")
    if table.empty:
        raise HstatError(f"The table has no rows. Pass the result of {source}.")


def require_once(table: pd.DataFrame, keys: list[str], what: str) -> None:
    if table.duplicated(keys).any():
        raise HstatError(
            f"The table holds a {what} more than once. Pass one run's or class's rows."
        )


def require_one_output(table: pd.DataFrame) -> None:
    if len(outputs := table["output"].unique()) > 1:
        raise HstatError(f"This figure shows one output. Set `output` to one of {listed(outputs)}.")


def first(table: pd.DataFrame, top: int) -> pd.DataFrame:
    if top < 1:
        raise HstatError(f"`top` is {top}. It must be at least 1.")
    return table.head(top)


def ranked(pairs: pd.DataFrame, statistic: str | None) -> tuple[pd.DataFrame, str]:
    """The pairs in the order of `statistic`, which by default is the one that ranked them."""
    require(pairs, ["rank", "feature_1", "feature_2", "weak", *_ALWAYS], "hstat.pairwise")
    require_once(pairs, PAIR, "pair")
    pairs = pairs.sort_values("rank").astype({"feature_1": str, "feature_2": str})
    held = [name for name in ("pure_strength", *_ALWAYS) if name in pairs]
    if statistic is None:
        return pairs, _ranking_statistic(pairs, held)
    require_choice("statistic", statistic, held)
    return pairs.sort_values(statistic, ascending=False, kind="stable"), statistic


def _ranking_statistic(pairs: pd.DataFrame, held: list[str]) -> str:
    """The first that falls down the table. Ranked by evidence, it falls within each tier."""
    for name in held:
        rises = np.diff(pairs[name]) > 1e-9 * pairs[name].max()
        if name == "pure_strength" and "confirmed" in pairs:
            rises &= np.diff(pairs["confirmed"].astype(int)) >= 0
        if not rises.any():
            return name
    return held[0]


def effect(
    table: pd.DataFrame,
    column: str,
    source: str,
    features: Features,
    output: object,
    data: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """The rows of one curve or surface. With `data`, they get the column `rows`."""
    require(table, [column, "output"], source)
    keys = [f"feature{side}" for side in sides(table)]
    table = table.dropna(subset=column).astype(dict.fromkeys([*keys, "output"], str))
    held = table[keys].drop_duplicates().to_numpy()
    offer = listed(" × ".join(names) for names in held)
    if features is not None:
        wanted = [str(name) for name in np.atleast_1d(np.array(features, dtype=object))]
        match = [names for names in held if sorted(names) == sorted(wanted)]
        if not match:
            raise HstatError(f"The table lacks {' × '.join(wanted)!r}. It holds {offer}.")
        table = table[(table[keys] == match[0]).all(axis=1)]
    elif len(held) > 1:
        raise HstatError(f"The table holds {offer}. Name the one to draw, after the table.")
    if output is not None:
        if str(output) not in (outputs := list(table["output"].unique())):
            raise HstatError(f"`output` is {output!r}. Choose from {listed(outputs)}.")
        table = table[table["output"] == str(output)]
    places = [name for name in ("row", "point", "point_1", "point_2") if name in table]
    require_once(table, ["output", *places], "grid point")
    return table if data is None else with_row_counts(table, as_frame(data))


def as_frame(data: pd.DataFrame | np.ndarray) -> pd.DataFrame:
    """An array's columns are named as the functions that made the table name them."""
    return data if isinstance(data, pd.DataFrame) else pd.DataFrame(data).add_prefix("x")
