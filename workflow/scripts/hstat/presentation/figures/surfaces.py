"""Surfaces over two features: PD, its interaction part, and ALE."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Patch, PathPatch
from matplotlib.path import Path

from hstat.errors import HstatError
from hstat.presentation.figures import panel, style, ticks
from hstat.presentation.figures.feature_axis import FeatureAxis, lay_along, matrix
from hstat.presentation.figures.messages import say
from hstat.statistics.cells import grid_points

# More hatched cells than this become an image inside a PDF or an SVG, which stays small that way.
_MOST_VECTOR_CELLS = 5000
_FEW_LEVELS = 6
_NO_DATA: dict[str, Any] = {"fill": False, "hatch": "//////", "linewidth": 0}
_HATCH_ON_LIGHT = "#555555"
_LUMINANCE = [0.3, 0.59, 0.11, 0]


def with_interaction(surface: pd.DataFrame, curves: pd.DataFrame) -> pd.DataFrame:
    """Add `interaction` to one pair's PD: what its two curves leave, with mean zero.

    The mean is over the rows if the table has `rows`, and otherwise over the grid.
    """
    rest = surface["pd"].to_numpy(dtype=float, copy=True)
    for side in ("_1", "_2"):
        feature = surface[f"feature{side}"].iloc[0]
        curve = curves[curves["feature"] == feature]
        if not grid_points(curve).astype(str).equals(grid_points(surface, side).astype(str)):
            raise HstatError(
                f"The curves lack {feature!r}, or have it on another grid than the surface. "
                "Compute both with the same grid settings."
            )
        entries = pd.MultiIndex.from_frame(surface[["output", f"point{side}"]])
        rest -= curve.set_index(["output", "point"])["pd"].reindex(entries).to_numpy()
    rows = surface.get("rows", pd.Series(0, surface.index)).to_numpy()
    for at in surface.groupby("output", observed=True).indices.values():
        rest[at] -= np.average(rest[at], weights=rows[at] if rows[at].any() else None)
    rest[np.abs(rest) < ticks.ROUNDING * surface["pd"].abs().max()] = 0
    return surface.assign(interaction=rest)


def upright(surface: pd.DataFrame) -> pd.DataFrame:
    """With many levels up the side, where their names read level and leave the page narrow."""
    across, up = (surface[f"level{side}"].nunique() for side in ("_1", "_2"))
    if across <= max(up, _FEW_LEVELS):
        return surface
    names = ("feature", "point", "value", "level")
    return surface.rename(columns={f"{n}_{a}": f"{n}_{3 - a}" for n in names for a in (1, 2)})


def draw_surface(
    ax: Axes, table: pd.DataFrame, column: str, language: str, like: pd.DataFrame | None = None
) -> panel.LegendEntries:
    """One output's surface. Cells whose `rows` is zero are hatched. Returns the legend.

    `like` is another surface of the pair, whose choice of levels this one follows.
    """
    x = lay_along(ax, "x", table, "_1", language, like)
    y = lay_along(ax, "y", table, "_2", language, like)
    values = _matrix(table, column, x, y)
    empty = _matrix(table, "rows", x, y) == 0 if "rows" in table else np.zeros(values.shape, bool)
    # ALE is made from the rows in a cell. Its filled-in values add up, and would take the scale.
    shown = np.ma.masked_array(values, empty & (column == "ale"))
    if column == "pd":
        colours, norm = style.LEVEL, Normalize(*ticks.span(values))
    else:
        reach = np.abs(shown.filled(0)).max() or 1.0
        colours, norm = style.SIGNED, Normalize(-reach, reach)
    # As shapes, the cells would show seams in a PDF.
    mesh = ax.pcolormesh(x.edges, y.edges, shown, cmap=colours, norm=norm, rasterized=True)
    for along, draw_line in ((x, ax.axvline), (y, ax.axhline)):
        if 0 < along.joined < len(along.points):
            draw_line(along.edges[along.joined], color="white", linewidth=2)
    ax.grid(False)
    ax.spines[:].set_visible(True)
    label = say(language, "effect_ale_2d" if column == "ale" else f"effect_{column}")
    panel.add_colour_bar(ax, mesh, label)
    if not empty.any():
        return []
    is_dark = (mesh.to_rgba(values) @ _LUMINANCE < 0.5) & ~shown.mask
    _hatch(ax, x, y, empty & is_dark, "white")
    _hatch(ax, x, y, empty & ~is_dark, _HATCH_ON_LIGHT)
    return [(Patch(hatchcolor=_HATCH_ON_LIGHT, **_NO_DATA), say(language, "no_data"))]


def _matrix(table: pd.DataFrame, column: str, x: FeatureAxis, y: FeatureAxis) -> np.ndarray:
    return matrix(table, column, "point_2", "point_1")[np.ix_(y.points, x.points)]


def _hatch(ax: Axes, x: FeatureAxis, y: FeatureAxis, empty: np.ndarray, colour: str) -> None:
    """One path for all the cells: a hatch costs far more to start than to extend."""
    row, column = np.nonzero(empty)
    if not len(row):
        return
    xs = x.edges[np.add.outer(column, [0, 1, 1, 0])]
    ys = y.edges[np.add.outer(row, [0, 0, 1, 1])]
    cells = PathPatch(
        Path.make_compound_path_from_polys(np.stack([xs, ys], axis=-1)),
        hatchcolor=colour,
        rasterized=len(row) > _MOST_VECTOR_CELLS,
        **_NO_DATA,
    )
    # Unlike add_patch, this does not walk the path to update limits that are already set.
    ax.add_artist(cells)
