"""The points and the background rows of grid PD, and tidy tables of values on grids."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from hstat.arrays import TEXT, Floats, Ints, taken
from hstat.engine.base import Subset, grid_product
from hstat.errors import HstatError, listed, require_choice
from hstat.limits import MAX_GRID_POINTS, MAX_LEVELS
from hstat.models.levels import label, level_places
from hstat.models.model import Model
from hstat.statistics.percentiles import Percentiles, percentile_ends

_PROBE_ROWS = 4096
# Numbers that each occur this often may be the codes of a category.
_ROWS_PER_CODE = 5
_AUTO_SAMPLE = 500


def sample_size(pd_sample_size: int | str) -> int:
    """Of the simple random sample."""
    return _AUTO_SAMPLE if pd_sample_size == "auto" else int(pd_sample_size)


def background_rows(rows: int, size: int | str, random_state: int) -> Ints:
    """The positions of `X.sample(size, random_state=random_state)`, or of all rows."""
    size = sample_size(size)
    if rows <= size:
        return np.arange(rows)
    return pd.Series(np.arange(rows)).sample(size, random_state=random_state).to_numpy()


def feature_grid(
    column: pd.Series,
    points: int = 20,
    percentiles: Percentiles = (5, 95),
    spacing: str = "quantile",
) -> pd.Series:
    """A category's levels, or up to `points` numbers. "Missing" comes last, if it occurs."""
    _check_options(points, percentiles, spacing)
    if not pd.api.types.is_numeric_dtype(column) or _has_few_values(column, points):
        return level_grid(column)
    numbers = column.to_numpy(np.float64)
    grid = pd.Series(_spread(numbers[np.isfinite(numbers)], points, percentiles, spacing))
    return _with_missing(grid, column)


def model_grid(
    model: Model,
    column: pd.Series,
    points: int = 20,
    percentiles: Percentiles = (5, 95),
    spacing: str = "quantile",
) -> pd.Series:
    """As `feature_grid`, without a point that may mean nothing to a model trained elsewhere."""
    _check_options(points, percentiles, spacing)
    if column.name in model.coded_features:
        return level_grid(column)
    if column.dtype.kind in "mM" or (not model.takes_any_number and _may_be_codes(column)):
        return _observed_grid(column, points, percentiles, spacing)
    grid = feature_grid(column, points, percentiles, spacing)
    if model.takes_any_number or column.dtype.kind != "f":
        return grid
    return grid.astype(column.dtype).drop_duplicates(ignore_index=True)


def given_grid(column: pd.Series, values: Any) -> pd.Series:
    """The user's own points. Numbers ascend, and keep the column's type where they fit it."""
    if not pd.api.types.is_list_like(values) or not 1 <= len(values) <= MAX_GRID_POINTS:
        raise HstatError(
            f"`grid` for {column.name!r} must be a list of 1 to {MAX_GRID_POINTS} values."
        )
    given = pd.Series(list(values), dtype=object, name=column.name)
    present = given.dropna().drop_duplicates()
    if column.dtype.kind in "mM":
        grid = present.astype(column.dtype).sort_values()
    elif pd.api.types.is_numeric_dtype(column):
        numbers = pd.to_numeric(present, errors="coerce").astype(np.float64)
        if not np.isfinite(numbers).all():
            raise HstatError(f"`grid` for {column.name!r} is {values!r}. Give numbers.")
        grid = _in_type_of(column, numbers.sort_values())
    else:
        grid = _as_levels(column, present)
    return _with_missing(grid, column, given.hasnans)


def _may_be_codes(column: pd.Series) -> bool:
    if column.dtype.kind not in "iuf":
        return False
    numbers = column.dropna().to_numpy(np.float64)
    return (numbers % 1 == 0).all() or _has_few_values(column, len(column) // _ROWS_PER_CODE)


def _in_type_of(column: pd.Series, numbers: pd.Series) -> pd.Series:
    """Unless that would change them."""
    with suppress(TypeError, ValueError):
        if ((converted := numbers.astype(column.dtype)) == numbers).all():
            return converted
    return numbers


def _as_levels(column: pd.Series, names: pd.Series) -> pd.Series:
    """The column's own values that read as these do."""
    known = column.cat.categories if column.dtype == "category" else column.dropna().unique()
    levels = pd.Series(known, dtype=column.dtype, name=column.name)
    places = level_places(names, levels.tolist())
    if (places < 0).any():
        raise HstatError(
            f"`grid` names {listed(names[places < 0])}, but {column.name!r} has {listed(levels)}."
        )
    return taken(levels, places)


def _observed_grid(
    column: pd.Series, points: int, percentiles: Percentiles, spacing: str
) -> pd.Series:
    """As `feature_grid`, with each point moved up to a value that occurs, in the column's type."""
    present = column.dropna().sort_values()
    numbers = pd.to_numeric(present).astype(np.float64)
    places = numbers.searchsorted(feature_grid(numbers, points, percentiles, spacing))
    return _with_missing(present.iloc[places].drop_duplicates(), column)


def has_grid(column: pd.Series) -> bool:
    return column.dtype.kind in "biufmM" or column.nunique() <= MAX_LEVELS


def level_grid(column: pd.Series) -> pd.Series:
    """Every distinct value."""
    levels = column.dropna().drop_duplicates()
    if len(levels) > MAX_LEVELS:
        raise HstatError(
            f"{column.name!r} has {len(levels):,} levels, and a grid takes at most {MAX_LEVELS:,}. "
            "Give it as numbers, or merge its rare levels."
        )
    return _with_missing(levels.sort_values(), column)


def _with_missing(grid: pd.Series, column: pd.Series, wanted: bool | None = None) -> pd.Series:
    """By default, if it occurs. It is the column's own: an encoder tells None from NaN."""
    grid = grid.reset_index(drop=True).rename(column.name)
    if not (column.hasnans if wanted is None else wanted):
        return grid
    grid = grid.reindex(range(len(grid) + 1))
    if grid.dtype == object and column.hasnans:
        grid.array[-1] = column[column.isna()].iloc[0]
    return grid


def _check_options(points: int, percentiles: Percentiles, spacing: str) -> None:
    require_choice("grid_spacing", spacing, ("quantile", "even"))
    if not 2 <= points <= MAX_GRID_POINTS:
        raise HstatError(f"`grid_points` is {points}. Choose from 2 to {MAX_GRID_POINTS}.")
    percentile_ends(percentiles)


def _has_few_values(values: pd.Series, most: int) -> bool:
    return values.iloc[:_PROBE_ROWS].nunique() <= most and values.nunique() <= most


def _spread(values: Floats, points: int, percentiles: Percentiles, spacing: str) -> Floats:
    low, high = (end / 100 for end in percentile_ends(percentiles))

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
        "level": pd.Series(levels, dtype=TEXT).array,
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
        position: _stored_grid(by_feature[name], column)
        for position, (name, column) in enumerate(X.items())
    }


def _stored_grid(points: pd.DataFrame, column: pd.Series) -> pd.Series:
    present = points.dropna(subset=["value", "level"], how="all")
    if pd.api.types.is_numeric_dtype(column):
        grid = _in_type_of(column, present["value"])
    elif column.dtype.kind in "mM":
        grid = present["level"].astype(column.dtype)
    else:
        grid = _as_levels(column, present["level"])
    return _with_missing(grid, column, len(present) < len(points))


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
    columns["output"] = pd.Series(outputs, dtype=TEXT).array.take(output)
    columns["pd"] = np.concatenate([np.empty(0), *(surface.ravel() for surface in values)])
    return pd.DataFrame(columns, copy=False)


def curves_from_table(table: pd.DataFrame, X: pd.DataFrame, outputs: int) -> list[Floats]:
    """The inverse of `dependence_table` for every feature's curve."""
    by_feature = dict(iter(table.groupby("feature", sort=False)["pd"]))
    return [by_feature[name].to_numpy().reshape(outputs, -1) for name in X.columns]
