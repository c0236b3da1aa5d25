"""A feature along an axis: its numbers, its levels, and its point for "missing"."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from hstat.presentation.figures import numbers, panel, text
from hstat.presentation.figures.messages import say
from hstat.statistics.cells import cell_edges, grid_points

_LEVEL_LABEL_EMS = 11
_EFFECTS = ("interaction", "pd", "ale", "ice")


@dataclass(frozen=True)
class Ruler:
    """The grid points that an axis shows, in order, and the cells around them."""

    points: np.ndarray
    positions: np.ndarray
    edges: np.ndarray
    # How many of the first points are numbers, which a line may join.
    joined: int

    def spread(self, table: pd.DataFrame, column: str) -> np.ndarray:
        """A curve's values, one a point."""
        return table.set_index("point")[column].reindex(self.points).to_numpy(dtype=float)


def lay_along(
    ax: Axes,
    direction: str,
    table: pd.DataFrame,
    side: str,
    language: str,
    like: pd.DataFrame | None = None,
) -> Ruler:
    """Set the limits, ticks and label of the x or the y axis for one feature of the table.

    If not all levels fit, the table `like` can decide which stay, so that panels agree.
    """
    points = grid_points(table, side)
    if points["level"].notna().any():
        ruler = _lay_levels(ax, direction, points, table if like is None else like, side, language)
    else:
        ruler = _lay_numbers(ax, direction, points, language)
    (ax.set_ylim if direction == "y" else ax.set_xlim)(ruler.edges[0], ruler.edges[-1])
    note = ""
    if len(ruler.points) < len(points):
        note = say(language, "some_levels", shown=len(ruler.points), total=len(points))
    panel.set_label(ax, direction, table[f"feature{side}"].iloc[0], note)
    return ruler


def point_labels(points: pd.DataFrame, language: str) -> pd.Series:
    """A name for each grid point."""
    labels = points["level"].astype(object).fillna(say(language, "missing"))
    values = points["value"].dropna()
    for digits in range(3, 17):
        rounded = numbers.amounts(values.to_numpy(dtype=float), digits)
        if len(set(rounded)) == len(rounded):
            break
    whole = len(values) and (values % 1 == 0).all() and values.abs().max() < 1e6
    labels[values.index] = numbers.tick_labels(values) if whole else rounded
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
) -> Ruler:
    length = panel.inches(ax)[direction == "y"]
    size = text.font_size(f"{direction}tick.labelsize")
    most = max(int(length / text.line_height(0.8 * size)), 2)
    points = points.loc[telling_points(points, like, side, most)]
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
    return Ruler(points.index.to_numpy(), positions, np.arange(len(points) + 1) - 0.5, joined=0)


def _lay_numbers(ax: Axes, direction: str, points: pd.DataFrame, language: str) -> Ruler:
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

    ticks = values
    if len(values) > 5 or not numbers.have_room(values, per_unit, size, direction):
        whole = bool(np.all(values % 1 == 0))
        ticks = numbers.spaced_ticks(
            edges[0], edges[-1], length - room, size, direction, whole=whole
        )
    labels = numbers.tick_labels(ticks)
    positions = values
    if len(missing):
        clear = sum(
            (edges[-1] - tick) * per_unit > text.width(label, size) / 2
            for tick, label in zip(ticks, labels, strict=True)
        )
        positions = np.append(values, edges[-1] + room / per_unit / 2)
        edges = np.append(edges, edges[-1] + room / per_unit)
        ticks, labels = np.append(ticks[:clear], positions[-1]), [*labels[:clear], name]
    (ax.yaxis if direction == "y" else ax.xaxis).set_ticks(ticks, labels, **text.plain())
    return Ruler(np.concatenate([known.index, missing]), positions, edges, joined=len(values))
