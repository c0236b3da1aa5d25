"""The points and the background rows of grid PD, and tidy tables of values on grids."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.engine.base import Subset, grid_product
from hstat.errors import HstatError
from hstat.limits import MAX_GRID_POINTS, MAX_LEVELS
from hstat.models.model import label
from hstat.models.output import require_choice

_PROBE_ROWS = 4096


def background_rows(rows: int, size: int, random_state: int) -> Ints:
    """The positions of `X.sample(size, random_state=random_state)`, or of all rows."""
    if rows <= size:
        return np.arange(rows)
    return pd.Series(np.arange(rows)).sample(size, random_state=random_state).to_numpy()


def feature_grid(
    column: pd.Series,
    points: int = 20,
    percentiles: Sequence[float] = (5, 95),
    spacing: str = "quantile",
) -> pd.Series:
    """A category's levels, or up to `points` numbers. "Missing" comes last, if it occurs."""
    _check_options(points, percentiles, spacing)
    if not pd.api.types.is_numeric_dtype(column) or _has_few_values(column, points):
        return level_grid(column)
    numbers = column.to_numpy(np.float64)
    grid = pd.Series(_spread(numbers[np.isfinite(numbers)], points, percentiles, spacing))
    return _with_missing(grid, column)


def observed_grid(
    column: pd.Series, points: int, percentiles: Sequence[float], spacing: str
) -> pd.Series:
    """As `feature_grid`, with each point moved up to a value that occurs, in the column's type."""
    present = column.dropna().sort_values()
    numbers = pd.to_numeric(present).astype(np.float64)
    places = numbers.searchsorted(feature_grid(numbers, points, percentiles, spacing))
    return _with_missing(present.iloc[places].drop_duplicates(), column)


def level_grid(column: pd.Series) -> pd.Series:
    """Every distinct value."""
    levels = column.dropna().drop_duplicates()
    if len(levels) > MAX_LEVELS:
        raise HstatError(
            f"{column.name!r} has {len(levels):,} levels, and a grid takes at most {MAX_LEVELS:,}. "
            "Give it as numbers, or merge its rare levels."
        )
    return _with_missing(levels.sort_values(), column)


def _with_missing(grid: pd.Series, column: pd.Series) -> pd.Series:
    grid = grid.reset_index(drop=True).rename(column.name)
    return grid.reindex(range(len(grid) + column.hasnans))


def _check_options(points: int, percentiles: Sequence[float], spacing: str) -> None:
    require_choice("grid_spacing", spacing, ("quantile", "even"))
    if not 2 <= points <= MAX_GRID_POINTS:
        raise HstatError(f"`grid_points` is {points}. Choose from 2 to {MAX_GRID_POINTS}.")
    if len(percentiles) != 2 or not 0 <= percentiles[0] < percentiles[1] <= 100:
        raise HstatError(
            f"`grid_percentiles` is {percentiles}. Give a lower and a higher one from 0 to 100."
        )


def _has_few_values(values: pd.Series, most: int) -> bool:
    return values.iloc[:_PROBE_ROWS].nunique() <= most and values.nunique() <= most


def _spread(values: Floats, points: int, percentiles: Sequence[float], spacing: str) -> Floats:
    low, high = percentiles[0] / 100, percentiles[1] / 100

    def over(ordered: Floats) -> Floats:
        if spacing == "even":
            first, last = np.quantile(ordered, [low, high])
            return np.unique(np.linspace(first, last, points))
        return np.unique(np.quantile(ordered, np.linspace(low, high, points)))

    grid = over(np.sort(values))  # sorting first is faster than numpy's search for many quantiles
    return grid if len(grid) >= 2 else over(np.unique(values))


def point_columns(grid: pd.Series) -> dict[str, Any]:
    """A grid as `point`, `value` and `level`."""
    is_number = pd.api.types.is_numeric_dtype(grid)
    levels = [None if is_number or pd.isna(level) else label(level) for level in grid]
    return {
        "point": np.arange(len(grid)),
        "value": grid.to_numpy(np.float64) if is_number else np.full(len(grid), np.nan),
        "level": pd.array(levels, dtype="str"),
    }


def grid_table(grids: Sequence[pd.Series]) -> pd.DataFrame:
    pieces = [point_columns(grid) for grid in grids]
    features = pd.Index([grid.name for grid in grids]).repeat([len(grid) for grid in grids])
    return pd.DataFrame(
        {
            "feature": features,
            "point": np.concatenate([piece["point"] for piece in pieces]),
            "value": np.concatenate([piece["value"] for piece in pieces]),
            "level": pd.concat([pd.Series(piece["level"]) for piece in pieces], ignore_index=True),
        }
    )


def grids_from_table(table: pd.DataFrame, X: pd.DataFrame) -> dict[int, pd.Series]:
    """By the feature's position, in the feature's own type."""
    by_feature = dict(iter(table.groupby("feature", sort=False)))
    return {
        position: (
            by_feature[name]["level"].astype(dtype)
            if dtype == "category"
            else by_feature[name]["value"]
        )
        .reset_index(drop=True)
        .rename(name)
        for position, (name, dtype) in enumerate(X.dtypes.items())
    }


def dependence_table(
    subsets: Sequence[Subset],
    values: Sequence[Floats],
    grids: Mapping[int, pd.Series],
    outputs: list[str],
    size: int,
) -> pd.DataFrame:
    """One row for each output and point of subsets that have `size` features each."""
    points = grid_table(list(grids.values()))
    starts = dict(zip(grids, np.cumsum([0, *map(len, grids.values())]), strict=False))
    places = [np.empty((size + 1, 0), np.int64)]
    for subset in subsets:
        axes = [starts[feature] + np.arange(len(grids[feature])) for feature in subset]
        places.append(np.array(grid_product([np.arange(len(outputs)), *axes])))
    output, *by_feature = np.concatenate(places, axis=1)
    suffixes = [""] if size == 1 else [f"_{side + 1}" for side in range(size)]
    columns = {
        name + suffix: points[name].array.take(place)
        for name in points
        for suffix, place in zip(suffixes, by_feature, strict=True)
    }
    columns["output"] = pd.array(outputs, dtype="str").take(output)
    columns["pd"] = np.concatenate([np.empty(0), *(surface.ravel() for surface in values)])
    return pd.DataFrame(columns, copy=False)


def curves_from_table(table: pd.DataFrame, X: pd.DataFrame, outputs: int) -> list[Floats]:
    """The inverse of `dependence_table` for every feature's curve."""
    by_feature = dict(iter(table.groupby("feature", sort=False)["pd"]))
    return [by_feature[name].to_numpy().reshape(outputs, -1) for name in X.columns]
