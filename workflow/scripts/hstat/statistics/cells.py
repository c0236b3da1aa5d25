"""Where the data lie: how many rows fall in the cell around each point of a grid."""

import numpy as np
import pandas as pd

from hstat.errors import HstatError
from hstat.models.levels import label


def sides(table: pd.DataFrame) -> tuple[str, ...]:
    """The endings of the columns that describe each feature of a curve or a surface."""
    return ("_1", "_2") if "feature_1" in table else ("",)


def grid_points(table: pd.DataFrame, side: str = "") -> pd.DataFrame:
    """The `value` and `level` of one feature's points, indexed by point."""
    points, first = np.unique(table[f"point{side}"].to_numpy(), return_index=True)
    columns = {name: table[name + side].array[first].to_numpy() for name in ("value", "level")}
    return pd.DataFrame(columns, index=points)


def cell_edges(values: np.ndarray) -> np.ndarray:
    """Cut halfway between ascending values. The outer cells end at most half a mean step out."""
    if len(values) == 1:
        return values[0] + np.array([-0.5, 0.5]) * max(1.0, abs(values[0]) / 10)
    middles = (values[:-1] + values[1:]) / 2
    steps = np.diff(values)
    below, above = np.minimum(steps[[0, -1]], steps.mean()) / 2
    return np.concatenate([[values[0] - below], middles, [values[-1] + above]])


def with_row_counts(table: pd.DataFrame, X: pd.DataFrame) -> pd.DataFrame:
    """Add `rows` to the table of one curve or one surface."""
    columns = {str(name): name for name in X.columns}
    cell_of_row, cell_of_entry, cells = 0, 0, 1
    for side in sides(table):
        feature = str(table[f"feature{side}"].iloc[0])
        if feature not in columns:
            raise HstatError(f"The data have no column {feature!r}. Pass the rows of the table.")
        points = grid_points(table, side)
        # One more cell takes the rows that lie beyond the grid.
        size = len(points) + 1
        cell_of_row = cell_of_row * size + cell_of(X[columns[feature]], points)
        cell_of_entry = cell_of_entry * size + points.index.get_indexer(table[f"point{side}"])
        cells *= size
    return table.assign(rows=np.bincount(cell_of_row, minlength=cells)[cell_of_entry])


def cell_of(column: pd.Series, points: pd.DataFrame) -> np.ndarray:
    """Each row's position in `points`, or `len(points)` if it is in no cell."""
    is_level, is_value = points["level"].notna(), points["value"].notna()
    if is_level.any():
        levels = column.astype("category").cat
        position = {str(level): at for at, level in enumerate(points["level"]) if pd.notna(level)}
        by_code = [position.get(label(level), len(points)) for level in levels.categories]
        cell = np.array([*by_code, len(points)])[levels.codes]
    elif not is_value.any():
        cell = np.full(len(column), len(points))
    else:
        edges = cell_edges(points["value"][is_value].to_numpy(dtype=float))
        by_bin = np.array([len(points), *np.flatnonzero(is_value), len(points)])
        cell = by_bin[np.searchsorted(edges, column.to_numpy(dtype=float, na_value=np.nan))]
    for missing in np.flatnonzero(~is_level & ~is_value):
        cell[column.isna().to_numpy()] = missing
    return cell
