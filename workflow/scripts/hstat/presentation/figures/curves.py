"""Curves along one feature: PD, ALE, ICE, and slices of a surface."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.lines import Line2D

from hstat.presentation.figures import panel, style, text, ticks
from hstat.presentation.figures.feature_axis import (
    FeatureAxis,
    lay_along,
    matrix,
    point_labels,
    telling_points,
)
from hstat.presentation.figures.messages import say
from hstat.presentation.numbers import feature_values
from hstat.statistics.cells import grid_points

MOST_CURVES = len(style.DISTINCT)
_MOST_SLICES = 5
_MARKED_POINTS = 8
_HISTOGRAM_HEIGHT = 0.14


def liveliest_outputs(table: pd.DataFrame, column: str, most: int = MOST_CURVES) -> list[str]:
    """The outputs whose curves move most, in the table's order."""
    curves = table.groupby(["output", "feature"], sort=False, observed=True)[column]
    movement = (curves.max() - curves.min()).groupby("output", sort=False, observed=True).sum()
    return list(movement.index[movement.index.isin(movement.nlargest(most).index)])


def draw_curves(
    ax: Axes,
    table: pd.DataFrame,
    column: str,
    outputs: Sequence[str],
    language: str,
    limits: tuple[float, float] | None = None,
    like: pd.DataFrame | None = None,
) -> panel.LegendEntries:
    """One curve an output, over a histogram if the table has `rows`. Returns the legend."""
    along = lay_along(ax, "x", table, "", language, like)
    curves = [table[table["output"] == output] for output in outputs]
    values = np.array([along.spread(curve, column) for curve in curves])
    if "rows" in table:
        _draw_histogram(ax, along, along.spread(curves[0], "rows"))
    if column == "ale":
        ax.axhline(0, color=style.GREY, linewidth=0.5, zorder=1)
    set_heights(ax, limits or ticks.span(values), above_histogram="rows" in table)
    lines = draw_lines(ax, along, values, style.DISTINCT)
    return list(zip(lines, outputs, strict=True))


def draw_ice(
    ax: Axes,
    table: pd.DataFrame,
    column: str,
    colour: pd.Series | None,
    language: str,
    *,
    with_key: bool = True,
    like: pd.DataFrame | None = None,
) -> None:
    """One thin curve a row, and their mean. `colour` has one value a row, in order of `row`."""
    along = lay_along(ax, "x", table, "", language, like)
    _, first, curve = np.unique(table["row"], return_index=True, return_inverse=True)
    values = matrix(table.assign(row=curve), column, "row", "point")[:, along.points]
    colours = (
        to_rgba_array([style.BLUE])
        if colour is None
        else _colours(colour, ax if with_key else None, language)
    )
    alpha = float(np.clip(6 / np.sqrt(len(values)), 0.1, 0.8))
    paths = np.stack(np.broadcast_arrays(along.positions, values), axis=-1)
    joined = along.joined or len(along.points)
    thin: dict[str, Any] = {"colors": colours, "linewidths": 0.5, "alpha": alpha}
    ax.add_collection(LineCollection(list(paths[:, :joined]), **thin), autolim=False)
    if joined < len(along.points):
        reach = np.array([[-0.25, 0], [0.25, 0]]) * np.diff(along.edges)[-1]
        ax.add_collection(LineCollection(list(paths[:, -1:] + reach), **thin), autolim=False)
    weights = table["weight"].to_numpy()[first] if "weight" in table else None
    set_heights(ax, ticks.span(values), above_histogram=False)
    draw_lines(ax, along, np.average(values, axis=0, weights=weights)[None], ["black"])


def draw_slices(ax: Axes, surface: pd.DataFrame, language: str) -> None:
    """The PD of one feature of a pair, at a few values of the other."""
    points = {side: grid_points(surface, side) for side in ("_1", "_2")}
    # Curves run best along the feature with more numbers.
    main, across = sorted(
        points, key=lambda side: (-points[side]["value"].count(), -len(points[side]))
    )
    along = lay_along(ax, "x", surface, main, language)
    chosen, colours = _choose_slices(surface, points[across], across)
    values = matrix(surface, "pd", f"point{across}", f"point{main}")[chosen][:, along.points]
    set_heights(ax, ticks.span(values), above_histogram=False)
    lines = draw_lines(ax, along, values, colours)
    labels = point_labels(points[across].loc[chosen], language)
    entries: panel.LegendEntries = list(zip(lines, labels, strict=True))
    panel.add_legend(ax, entries, surface[f"feature{across}"].iloc[0])


def _choose_slices(
    surface: pd.DataFrame, points: pd.DataFrame, side: str
) -> tuple[list[int], Sequence]:
    known = points["value"].dropna().index
    if not len(known):
        return telling_points(points, surface, side, MOST_CURVES), style.DISTINCT
    count = min(len(known), _MOST_SLICES)
    spaced = known[np.linspace(0, len(known) - 1, count).round().astype(int)]
    colours = colormaps[style.LEVEL](np.linspace(0, 0.85, count))
    return [*spaced, *points.index.difference(known)], [*colours, style.GREY]


def draw_lines(
    ax: Axes, along: FeatureAxis, curves: np.ndarray, colours: Sequence, *, linked: bool = False
) -> list[Line2D]:
    """Numbers are joined by a line. Levels and "missing" are points, set apart by curve; or, if
    `linked`, in line and with a thin link from level to level. NaN leaves a gap."""
    joined, widths = along.joined, np.diff(along.edges)
    handles = []
    for number, (values, colour) in enumerate(zip(curves, colours, strict=False)):
        marker, dash = style.MARKERS[number], style.DASHES[number % len(style.DASHES)]
        shift = 0 if linked else (number - (len(curves) - 1) / 2) * min(0.15, 0.6 / len(curves))
        look: dict[str, Any] = {"color": colour, "marker": marker, "linestyle": dash}
        if joined:
            gaps = np.pad(np.isnan(values[:joined]), 1, constant_values=True)
            marked = (gaps[:-2] & gaps[2:]) | (joined <= _MARKED_POINTS)
            ax.plot(along.positions[:joined], values[:joined], markevery=marked.tolist(), **look)
        if joined < len(values):
            apart = (along.positions + shift * widths)[joined:]
            link = {"linewidth": 0.6} if linked else {"linestyle": ""}
            ax.plot(apart, values[joined:], **look | link)
        if _MARKED_POINTS < joined == len(values):
            look["marker"] = ""
        handles.append(Line2D([], [], **look))
    return handles


def _draw_histogram(ax: Axes, along: FeatureAxis, rows: np.ndarray) -> None:
    """A bar at each point, as high as its count. On a grid of quantiles that makes a rug."""
    if not rows.any():
        return
    # A single row still shows.
    tops = _HISTOGRAM_HEIGHT * np.maximum(rows / rows.max(), 0.1 * (rows > 0))
    length = along.edges[-1] - along.edges[0]
    reach = np.clip(0.35 * np.diff(along.edges).min(), 0.008 * length, 0.08 * length)
    bars = [
        [(at - reach, 0), (at - reach, top), (at + reach, top), (at + reach, 0)]
        for at, top in zip(along.positions, tops, strict=True)
    ]
    histogram = PolyCollection(
        bars,
        facecolors=style.LIGHT_GREY,
        linewidths=0,
        transform=ax.get_xaxis_transform(),
        zorder=0,
    )
    ax.add_collection(histogram, autolim=False)


def set_heights(ax: Axes, limits: tuple[float, float], *, above_histogram: bool) -> None:
    low, high = limits
    below = 0.26 if above_histogram else 0.06
    ax.set_ylim(low - below * (high - low), high + 0.06 * (high - low))
    ticks.number_ticks(ax.yaxis, steps=6)


def _colours(column: pd.Series, ax: Axes | None, language: str) -> np.ndarray:
    """A colour for each value. With axes, a colour bar or a legend explains them."""
    name = "" if column.name is None else str(column.name)
    is_number = pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)
    if is_number and column.nunique() > 2:
        return _number_colours(column, name, ax, language)
    # Black is the mean's.
    palette = style.DISTINCT[:-1]
    counts = column.value_counts(dropna=False, sort=False)
    shown = counts[counts > 0].nlargest(len(palette)).sort_index().index
    position = shown.get_indexer(column)
    labels = [
        say(language, "missing")
        if pd.isna(level)
        else feature_values([level])[0]
        if is_number
        else str(level)
        for level in shown
    ]
    entries = list(zip(palette, labels, strict=False))
    if (position < 0).any():
        entries.append((style.GREY, say(language, "other_levels")))
    if ax is not None:
        panel.add_legend(ax, [(Line2D([], [], color=hue), label) for hue, label in entries], name)
    return to_rgba_array([*palette, style.GREY])[position]


def _number_colours(column: pd.Series, name: str, ax: Axes | None, language: str) -> np.ndarray:
    """The scale runs evenly through the quartiles, so that a skewed feature uses all of it."""
    values = column.to_numpy(dtype=float, na_value=np.nan)
    shares = np.linspace(0, 1, 5)
    knots = np.unique(np.quantile(values[np.isfinite(values)], shares, method="inverted_cdf"))
    scale = ScalarMappable(
        Normalize(0, len(knots) - 1), colormaps[style.LEVEL].with_extremes(bad=style.GREY)
    )
    if ax is not None:
        grey = say(language, "grey_missing") if column.hasnans else ""
        labels = point_labels(pd.DataFrame({"value": knots, "level": None}), language)
        bar = panel.add_colour_bar(ax, scale, name + grey)
        bar.set_ticks(range(len(knots)), labels=list(labels), **text.plain())
    return scale.to_rgba(np.interp(values, knots, range(len(knots))))
