"""The figures of a run's curves and surfaces."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from hstat.presentation.figures import curves, numbers, panel, style, surfaces
from hstat.presentation.figures.captions import Drawing, Narrator
from hstat.presentation.figures.sheet import Sheet
from hstat.statistics.cells import grid_points, sides

# Each panel's width and height, in inches.
_SMALL = (1.5, 1.2)
_LARGE = (2.2, 1.75)


def partial_dependence(table: pd.DataFrame, tell: Narrator) -> Drawing:
    """One panel a feature."""
    features = table["feature"].nunique()
    columns = {4: 2, 5: 3, 6: 3, 9: 3}.get(features, 4)
    size = _LARGE if min(features, columns) <= 2 else _SMALL
    outputs = curves.liveliest_outputs(table, "pd")
    limits = numbers.span(table["pd"][table["output"].isin(outputs)].to_numpy())
    sheet = Sheet()
    for number, (_, curve) in enumerate(table.groupby("feature", sort=False, observed=True)):
        row, column = divmod(number, columns)
        ax = sheet.add_panel(row, column, *size)
        legend = curves.draw_curves(ax, curve, "pd", outputs, tell.language, limits)
        if column:
            ax.tick_params(labelleft=False)
        else:
            panel.set_label(ax, "y", tell("effect_pd"))
    notes = [tell.background_note(), tell.classes_note(len(outputs)), tell.note("histogram")]
    which = tell.selection("important", features, tell.facts["features"])
    return tell.finish("partial_dependence", sheet, _curve_legend(legend, tell), notes, which=which)


def top_surfaces(
    pairs: pd.DataFrame, tables: list[pd.DataFrame], tell: Narrator, total: int
) -> Drawing:
    """One row a pair. Each table holds one output's surface, with its interaction part."""
    statistic = tell.facts["rank_by"]
    amounts = numbers.significant(pairs[statistic].to_numpy())
    classes = [table["output"].iloc[0] for table in tables]
    sheet = Sheet()
    legend: panel.LegendEntries = []
    for row, (rank, table) in enumerate(zip(pairs["rank"], tables, strict=True)):
        symbol = tell(f"symbol_{statistic}")
        titles = {
            "pd": tell("pair_panel", rank=rank, symbol=symbol, value=amounts[row]),
            "interaction": tell("class", name=classes[row]) if tell.per_class else "",
        }
        for column, (effect, title) in enumerate(titles.items()):
            ax = sheet.add_panel(row, column, *_LARGE)
            legend = surfaces.draw_surface(ax, table, effect, tell.language) or legend
            panel.set_title(ax, title, table, tell.language)
        ax.set_ylabel("")
    notes = [
        tell.background_note(),
        tell.note("strongest_class", tell.per_class, names=tell("comma").join(classes)),
        tell.note("no_data", legend),
    ]
    which = tell.selection("pairs", len(pairs), total)
    return tell.finish("top_surfaces", sheet, legend, notes, which=which)


def feature_effects(
    pd1d: pd.DataFrame,
    ale: pd.DataFrame,
    ice: pd.DataFrame,
    partner: pd.Series | None,
    tell: Narrator,
    ale_rows: int,
) -> Drawing:
    """PD beside ALE, above one row of ICE for each output that `ice` holds."""
    sheet = Sheet()
    outputs = curves.liveliest_outputs(pd1d, "pd")
    effects = {"pd": pd1d, "ale": _cropped(pd1d, ale)}
    spans = np.array(
        [
            numbers.span(table[effect][table["output"].isin(outputs)].to_numpy())
            for effect, table in effects.items()
        ]
    )
    # The same height means the same change in both panels.
    limits = spans.mean(axis=1, keepdims=True) + np.diff(spans).max() * np.array([-0.5, 0.5])
    for column, (effect, table) in enumerate(effects.items()):
        ax = _add_curve_panel(sheet, 0, column, effect, tell)
        legend = curves.draw_curves(
            ax, table, effect, outputs, tell.language, tuple(limits[column]), like=pd1d
        )
    classes = list(ice["output"].unique())
    for row, output in enumerate(classes, 1):
        table = ice[ice["output"] == output]
        for column, effect in enumerate(("ice", "ice_centred")):
            ax = _add_curve_panel(sheet, row, column, effect, tell)
            curves.draw_ice(
                ax, table, effect, partner, tell.language, with_key=column == 1, like=pd1d
            )
            if tell.per_class:
                panel.set_title(ax, tell("class", name=output), table, tell.language)
    notes = [
        "" if partner is None else tell.note("ice_colour", partner=partner.name),
        tell.classes_note(len(outputs)),
        tell.note("ice_classes", tell.per_class, names=tell("comma").join(classes)),
        tell.background_note(),
        tell.note("ale", rows=ale_rows),
        tell.note("histogram"),
    ]
    legend = [*_curve_legend(legend, tell), (Line2D([], [], color="black"), tell("ice_mean"))]
    facts = {"feature": pd1d["feature"].iloc[0], "ice_rows": ice["row"].nunique()}
    return tell.finish("feature_effects", sheet, legend, notes, **facts)


def pair_effects(
    surface: pd.DataFrame, ale: pd.DataFrame, rank: int, tell: Narrator, ale_rows: int
) -> Drawing:
    """Four views of one output's surface."""
    sheet = Sheet()
    legend: panel.LegendEntries = []
    for place, effect, table in (
        ((0, 0), "pd", surface),
        ((0, 1), "interaction", surface),
        ((1, 1), "ale", _cropped(surface, ale)),
    ):
        ax = sheet.add_panel(*place, *_LARGE)
        legend = surfaces.draw_surface(ax, table, effect, tell.language, surface) or legend
    curves.draw_slices(_add_curve_panel(sheet, 1, 0, "pd", tell), surface, tell.language)
    notes = [tell.background_note(), tell.note("ale", rows=ale_rows), tell.note("no_data", legend)]
    names = {name: surface[name].iloc[0] for name in ("feature_1", "feature_2")}
    tell = tell.for_class(surface["output"].iloc[0])
    return tell.finish("pair_effects", sheet, legend, notes, rank=rank, **names)


def _add_curve_panel(sheet: Sheet, row: int, column: int, effect: str, tell: Narrator) -> Axes:
    ax = sheet.add_panel(row, column, *_LARGE)
    panel.set_label(ax, "y", tell(f"effect_{effect}"))
    return ax


def _curve_legend(classes: panel.LegendEntries, tell: Narrator) -> panel.LegendEntries:
    histogram = (Patch(color=style.LIGHT_GREY, linewidth=0), tell("histogram"))
    return [*classes, histogram] if tell.per_class else [histogram]


def _cropped(grid: pd.DataFrame, ale: pd.DataFrame) -> pd.DataFrame:
    """ALE over about the range of the PD's grid. It reaches the data's extremes, and one outlier
    would squeeze the rest of it into a corner."""
    for side in sides(grid):
        ends = grid[f"value{side}"].agg(["min", "max"]).to_numpy(dtype=float)
        edges = grid_points(ale, side)["value"].dropna().to_numpy(dtype=float)
        if len(edges) > 2:
            low, high = edges[np.abs(edges - ends[:, None]).argmin(axis=1)]
            values = ale[f"value{side}"]
            ale = ale[values.between(low, high) | values.isna() | (low == high)]
    return ale
