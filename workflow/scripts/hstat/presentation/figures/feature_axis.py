"""A feature along an axis: its numbers, its levels, and its point for "missing"."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from hstat.presentation.figures import panel, style, text, ticks
from hstat.presentation.figures.messages import say
from hstat.presentation.numbers import feature_values
from hstat.statistics.cells import cell_edges, grid_points

_LEVEL_LABEL_EMS = 11
# In inches: what a level's name needs, and how far a panel grows to name them all.
_LEVEL_ROOM, _LONGEST_AXIS = 0.105, 3.3
_EFFECTS = ("interaction", "pd", "ale", "ice")


@dataclass(frozen=True)
class FeatureAxis:
    """The grid points that an axis shows, in order, and the cells around them."""

    points: np.ndarray
    positions: np.ndarray
    edges: np.ndarray
    # How many of the first points are numbers, which a line may join.
    joined: int

    def spread(self, table: pd.DataFrame, column: str) -> np.ndarray:
        """A curve's values, one a point."""
        return _scattered(table[column], table["point"])[self.points]


def matrix(table: pd.DataFrame, column: str, down: str, across: str) -> np.ndarray:
    """A column's values, at the places that two columns of whole numbers give."""
    return _scattered(table[column], table[down], table[across])


def _scattered(values: pd.Series, *places: pd.Series) -> np.ndarray:
    at = tuple(place.to_numpy(dtype=int) for place in places)
    array = np.full([index.max() + 1 for index in at], np.nan)
    array[at] = values.to_numpy(dtype=float)
    return array


def lay_along(
    ax: Axes,
    direction: str,
    table: pd.DataFrame,
    side: str,
    language: str,
    like: pd.DataFrame | None = None,
) -> FeatureAxis:
    """Set the limits, ticks and label of the x or the y axis for one feature of the table.

    If not all levels fit, the table `like` can decide which stay, so that panels agree.
    """
    points = grid_points(table, side)
    if points["level"].notna().any():
        along = _lay_levels(ax, direction, points, table if like is None else like, side, language)
    else:
        along = _lay_numbers(ax, direction, points, language)
    (ax.set_ylim if direction == "y" else ax.set_xlim)(along.edges[0], along.edges[-1])
    note = ""
    if len(along.points) < len(points):
        note = say(language, "some_levels", shown=len(along.points), total=len(points))
    panel.set_label(ax, direction, table[f"feature{side}"].iloc[0], note)
    return along


def room_for_levels(table: pd.DataFrame, side: str = "") -> float:
    """In inches, how long an axis must be to name all of a category's levels."""
    levels = table[f"point{side}"].nunique() if table[f"level{side}"].notna().any() else 0
    return min(_LEVEL_ROOM * levels, _LONGEST_AXIS)


def point_labels(points: pd.DataFrame, language: str) -> pd.Series:
    """A name for each grid point."""
    labels = points["level"].astype(object).fillna(say(language, "missing"))
    values = points["value"].dropna()
    labels[values.index] = [label.replace("-", "−") for label in feature_values(values)]
    return labels


def telling_points(points: pd.DataFrame, table: pd.DataFrame, side: str, most: int) -> list[int]:
    """Of too many levels: half are those that add most variance, and the rest the commonest."""
    if len(points) <= most:
        return list(points.index)
    effect = table[next(name for name in _EFFECTS if name in table and table[name].count())]
    rows = table.get("rows", 1)
    spread = rows * (effect - effect.groupby(table["output"]).transform("median")) ** 2
    by_level = table.assign(rows=rows, spread=spread).groupby(f"level{side}", dropna=False)
    totals = by_level[["spread", "rows"]].sum().reindex(points["level"]).set_axis(points.index)
    striking = totals.fillna(0).nlargest(most // 2, ["spread", "rows"]).index
    common = totals["rows"].drop(striking).nlargest(most - len(striking)).index
    return sorted([*striking, *common])


def _lay_levels(
    ax: Axes, direction: str, points: pd.DataFrame, like: pd.DataFrame, side: str, language: str
) -> FeatureAxis:
    length = panel.inches(ax)[direction == "y"]
    size = text.font_size(f"{direction}tick.labelsize")
    most = max(int(length / text.line_height(0.8 * size)), 2)
    shown = telling_points(points, like, side, most)
    gaps = np.flatnonzero(np.diff(points.index.get_indexer(shown)) > 1) + 0.5
    points = points.loc[shown]
    slot = length / len(points)
    size = min(size, slot / text.line_height(1))
    names = point_labels(points, language)
    words = [word for name in names for word in text.printable(name).split(" ")]
    room = 0.85 * slot
    upright_size = min(size, 0.999 * room / (max(text.width(word, 1) for word in words) or 1))
    upright = direction == "x" and upright_size >= 0.8 * size
    if upright:
        size = upright_size
        labels = text.fit_all(names, room, size, lines=4)
    else:
        lines = min(int(slot / text.line_height(size) - 0.3), 3)
        labels = text.fit_all(names, _LEVEL_LABEL_EMS * size / 72, size, max(lines, 1))
    positions = np.arange(len(points), dtype=float)
    turn = 90 if direction == "x" and not upright else 0
    axis = ax.yaxis if direction == "y" else ax.xaxis
    axis.set_ticks(positions, labels, fontsize=size, rotation=turn, **text.plain())
    if len(gaps):
        # Levels can have an order, such as hours, and must not look evenly spaced if some are out.
        axis.set_ticks(gaps, minor=True)
        axis.set_tick_params(
            which="minor", direction="inout", length=6, width=1, color=style.ORANGE
        )
    return FeatureAxis(
        points.index.to_numpy(), positions, np.arange(len(points) + 1) - 0.5, joined=0
    )


def _lay_numbers(ax: Axes, direction: str, points: pd.DataFrame, language: str) -> FeatureAxis:
    length = panel.inches(ax)[direction == "y"]
    size = text.font_size(f"{direction}tick.labelsize")
    known = points["value"].dropna()
    values = known.to_numpy(dtype=float)
    edges = cell_edges(values)
    missing = points.index.difference(known.index)
    name = say(language, "missing")
    room = 0.0
    if len(missing):
        needed = text.width(name, size) + 0.08 if direction == "x" else 2 * text.line_height(size)
        room = min(needed, length / 2)
    per_unit = (length - room) / (edges[-1] - edges[0])

    marks = values
    if len(values) > 5 or not ticks.have_room(values, per_unit, size, direction):
        whole = bool(np.all(values % 1 == 0))
        inches = length - room
        if len(missing) and direction == "x":  # the last label must end before that word
            widest = max(text.width(label, size) for label in ticks.tick_labels(marks.round()))
            inches -= min(widest / 2, inches / 4)
        high = edges[0] + inches / per_unit
        marks = ticks.spaced_ticks(edges[0], high, inches, size, direction, whole=whole)
    labels = ticks.tick_labels(marks)
    positions = values
    if len(missing):
        clear = sum(
            (edges[-1] - mark) * per_unit > text.width(label, size) / 2
            for mark, label in zip(marks, labels, strict=True)
        )
        positions = np.append(values, edges[-1] + room / per_unit / 2)
        edges = np.append(edges, edges[-1] + room / per_unit)
        marks, labels = np.append(marks[:clear], positions[-1]), [*labels[:clear], name]
    (ax.yaxis if direction == "y" else ax.xaxis).set_ticks(marks, labels, **text.plain())
    return FeatureAxis(np.concatenate([known.index, missing]), positions, edges, joined=len(values))
