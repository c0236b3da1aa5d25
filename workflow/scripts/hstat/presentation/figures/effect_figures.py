"""The figures of a run's curves and surfaces."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from hstat.presentation.figures import curves, panel, style, surfaces, ticks, verdicts
from hstat.presentation.figures.canvas import GAP, Canvas
from hstat.presentation.figures.captions import Captioner, Drawing
from hstat.presentation.figures.feature_axis import room_for_levels
from hstat.presentation.figures.interaction_plot import draw_interaction_plot
from hstat.statistics.cells import grid_points, sides

# Each panel's width and height, in inches.
_SMALL = (1.5, 1.2)
_LARGE = (2.2, 1.75)
_SINGLE = (2.8, 1.9)


def interaction_plot(
    table: pd.DataFrame, pair: pd.Series, said: str, captioner: Captioner
) -> Drawing:
    """`table` is the pair's `band_table`, and `said` its sentence. The picture has no heading,
    since the report sets it under one."""
    captioner = captioner.for_output(table["output"].iloc[0])
    canvas = Canvas(captioner.layout, headed=False)
    ax = canvas.add_panel(0, 0, *_SINGLE, least=room_for_levels(table))
    legend, canvas.legend_title = draw_interaction_plot(
        ax, captioner.named(table, on_axis=True), captioner.language
    )
    output = captioner.output_words
    panel.set_label(ax, "y", output[0].upper() + output[1:])
    # On paper the caption says so, and only a pair that is no finding needs the warning.
    if not (captioner.layout.paper and pair.get("confirmed")):
        panel.set_title(ax, verdicts.label(pair, captioner.language))
    notes = [
        verdicts.sentence(pair, captioner.language),
        said,
        captioner.note("rings", table["quoted"].any()),
        captioner.background_note(),
    ]
    names = {role: captioner.labels(table[role].iloc[0]) for role in ("feature", "partner")}
    values = _pair_names(pair, captioner) | names
    return captioner.finish("interaction_plot", canvas, legend, notes, **values)


def partial_dependence(table: pd.DataFrame, captioner: Captioner) -> Drawing:
    """One panel a feature. A category of many levels takes the room of two."""
    features = table["feature"].nunique()
    columns = {4: 2, 5: 3, 6: 3, 9: 3}.get(features, 4)
    width, height = _LARGE if min(features, columns) <= 2 else _SMALL
    outputs = curves.liveliest_outputs(table, "pd")
    limits = ticks.span(table["pd"][table["output"].isin(outputs)].to_numpy())
    canvas = Canvas(captioner.layout)
    row = column = 0
    for _, curve in captioner.named(table, on_axis=True).groupby(
        "feature", sort=False, observed=True
    ):
        least = room_for_levels(curve)
        span = 1 + (least > width)
        if column + span > columns:
            row, column = row + 1, 0
        ax = canvas.add_panel(row, column, span * (width + GAP) - GAP, height, span, least)
        legend = curves.draw_curves(ax, curve, "pd", outputs, captioner.language, limits)
        if column:
            ax.tick_params(labelleft=False)
        else:
            panel.set_label(ax, "y", captioner("effect_pd"))
        column += span
    notes = [
        captioner.background_note(),
        captioner.classes_note(len(outputs)),
        captioner.note("histogram"),
    ]
    which = captioner.selection("important", features, captioner.record.features)
    return captioner.finish(
        "partial_dependence", canvas, _curve_legend(legend, captioner), notes, which=which
    )


def top_surfaces(
    pairs: pd.DataFrame, tables: list[pd.DataFrame], total: int, captioner: Captioner
) -> Drawing:
    """One row a pair. Each table holds one output's surface, with its interaction part."""
    classes = [table["output"].iloc[0] for table in tables]
    symbol = captioner(f"symbol_{captioner.statistic}")
    canvas = Canvas(captioner.layout)
    legend: panel.LegendEntries = []
    for row, (_, pair) in enumerate(pairs.iterrows()):
        table = surfaces.upright(captioner.named(tables[row], on_axis=True))
        value = ticks.amount(pair[captioner.statistic])
        titles = {
            "pd": captioner("pair_panel", rank=pair["rank"], symbol=symbol, value=value),
            "interaction": verdicts.label(pair, captioner.language),
        }
        for column, (effect, title) in enumerate(titles.items()):
            ax = _add_surface_panel(canvas, row, column, table)
            legend = surfaces.draw_surface(ax, table, effect, captioner.language) or legend
            one_class = (
                captioner("class", name=classes[row]) if captioner.per_class and not column else ""
            )
            panel.set_title(ax, title, one_class)
        ax.set_ylabel("")
    notes = [
        captioner.note("verdict_above" if any(verdicts.of(pairs)) else "not_tested"),
        captioner.background_note(),
        captioner.note(
            "strongest_class", captioner.per_class, names=captioner("comma").join(classes)
        ),
        captioner.note("no_data", legend),
    ]
    which, count = captioner.selection("leading", len(pairs), total), 2 * len(pairs)
    places = captioner.places(left=range(0, count, 2), right=range(1, count, 2))
    return captioner.finish("top_surfaces", canvas, legend, notes, which=which, **places)


def feature_effects(
    pd1d: pd.DataFrame,
    ale: pd.DataFrame,
    ice: pd.DataFrame,
    partner: pd.Series | None,
    pair: pd.Series,
    ale_rows: int,
    captioner: Captioner,
) -> Drawing:
    """PD beside ALE, above one row of ICE for each output that `ice` holds.

    `partner` has a value for each ICE curve, and `pair` is the feature's pair with it.
    """
    feature, outputs = (
        captioner.labels(pd1d["feature"].iloc[0]),
        curves.liveliest_outputs(pd1d, "pd"),
    )
    pd1d, ale, ice = (captioner.named(table, on_axis=True) for table in (pd1d, ale, ice))
    canvas = Canvas(captioner.layout)
    effects = {"pd": pd1d, "ale": _cropped(pd1d, ale)}
    spans = np.array(
        [
            ticks.span(table[effect][table["output"].isin(outputs)].to_numpy())
            for effect, table in effects.items()
        ]
    )
    # The same height means the same change in both panels.
    limits = spans.mean(axis=1, keepdims=True) + np.diff(spans).max() * np.array([-0.5, 0.5])
    for column, (effect, table) in enumerate(effects.items()):
        ax = _add_curve_panel(canvas, 0, column, pd1d, captioner(f"effect_{effect}"))
        legend = curves.draw_curves(
            ax, table, effect, outputs, captioner.language, tuple(limits[column]), like=pd1d
        )
    notes = []
    if partner is not None:
        notes.append(captioner.note("ice_colour", partner=captioner.labels(partner.name)))
        notes.append(verdicts.sentence(pair, captioner.language))
        partner = partner.rename(captioner.name(partner.name, on_axis=True))
    classes = list(ice["output"].unique())
    for row, output in enumerate(classes, 1):
        table = ice[ice["output"] == output]
        for column, effect in enumerate(("ice", "ice_centred")):
            ax = _add_curve_panel(canvas, row, column, pd1d, captioner(f"effect_{effect}"))
            curves.draw_ice(
                ax, table, effect, partner, captioner.language, with_key=column == 1, like=pd1d
            )
            panel.set_title(ax, captioner("class", name=output) if captioner.per_class else "")
    notes += [
        captioner.classes_note(len(outputs)),
        captioner.note("ice_classes", captioner.per_class, names=captioner("comma").join(classes)),
        captioner.background_note(),
        captioner.note("ale", rows=ale_rows),
        captioner.note("histogram"),
    ]
    legend = [
        *_curve_legend(legend, captioner),
        (Line2D([], [], color="black"), captioner("ice_mean")),
    ]
    values = {"feature": feature, "ice_rows": ice["row"].nunique()}
    places = captioner.places(top=range(2), below=range(2, 2 + 2 * len(classes)))
    return captioner.finish("feature_effects", canvas, legend, notes, **values, **places)


def pair_effects(
    surface: pd.DataFrame,
    ale: pd.DataFrame,
    bands: pd.DataFrame,
    pair: pd.Series,
    ale_rows: int,
    captioner: Captioner,
) -> Drawing:
    """Four views of one output's surface."""
    captioner = captioner.for_output(surface["output"].iloc[0])
    surface, ale = (
        surfaces.upright(captioner.named(table, on_axis=True)) for table in (surface, ale)
    )
    canvas = Canvas(captioner.layout)
    legend: panel.LegendEntries = []
    for place, effect, table in (
        ((0, 0), "pd", surface),
        ((0, 1), "interaction", surface),
        ((1, 1), "ale", _cropped(surface, ale)),
    ):
        ax = _add_surface_panel(canvas, *place, surface)
        legend = surfaces.draw_surface(ax, table, effect, captioner.language, surface) or legend
        panel.set_title(
            ax, verdicts.label(pair, captioner.language) if effect == "interaction" else ""
        )
    ax = _add_curve_panel(canvas, 1, 0, bands, captioner("effect_pd"))
    panel.add_legend(
        ax, *draw_interaction_plot(ax, captioner.named(bands, on_axis=True), captioner.language)
    )
    notes = [
        verdicts.sentence(pair, captioner.language),
        captioner.background_note(),
        captioner.note("rings", bands["quoted"].any()),
        captioner.note("ale", rows=ale_rows),
        captioner.note("no_data", legend),
    ]
    places = captioner.places(top_left=0, top_right=1, bottom_left=2, bottom_right=3)
    values = _pair_names(pair, captioner) | places
    return captioner.finish("pair_effects", canvas, legend, notes, rank=pair["rank"], **values)


def _pair_names(pair: pd.Series, captioner: Captioner) -> dict[str, str]:
    return {side: captioner.labels(pair[side]) for side in ("feature_1", "feature_2")}


def _add_surface_panel(canvas: Canvas, row: int, column: int, table: pd.DataFrame) -> Axes:
    height = max(_LARGE[1], room_for_levels(table, "_2"))
    return canvas.add_panel(row, column, _LARGE[0], height, least=room_for_levels(table, "_1"))


def _add_curve_panel(canvas: Canvas, row: int, column: int, table: pd.DataFrame, y: str) -> Axes:
    ax = canvas.add_panel(row, column, *_LARGE, least=room_for_levels(table))
    panel.set_label(ax, "y", y)
    return ax


def _curve_legend(classes: panel.LegendEntries, captioner: Captioner) -> panel.LegendEntries:
    histogram = (Patch(color=style.LIGHT_GREY, linewidth=0), captioner("histogram"))
    return [*classes, histogram] if captioner.per_class else [histogram]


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
