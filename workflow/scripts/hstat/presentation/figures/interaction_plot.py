"""The interaction plot: one feature's curve within bands of its partner, where there are data."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from hstat.presentation.figures import curves, panel, style, ticks
from hstat.presentation.figures.feature_axis import lay_along
from hstat.presentation.figures.messages import say
from hstat.presentation.labels import Labels
from hstat.presentation.leading import EffectWords
from hstat.statistics.kinds import PairEffect

_LOW, _HIGH, _MIDDLE = style.DISTINCT[:3]
_BAND_COLOURS = {1: [_LOW], 2: [_LOW, _HIGH], 3: [_LOW, _MIDDLE, _HIGH]}


def band_table(effect: PairEffect, language: str) -> pd.DataFrame:
    """The plot's numbers: one row for each band and point. `pd` is empty where no data lie."""
    points, contrast = effect.feature.points, effect.contrast
    quoted = np.zeros((len(effect.bands), len(points)), dtype=bool)
    if contrast is not None:
        quoted[np.ix_([contrast.low, contrast.high], [contrast.start, contrast.end])] = True
    names = EffectWords(effect, language, Labels()).band_labels()
    left_out = len(effect.partner.points) - sum(len(band.points) for band in effect.bands)
    table = points.rename_axis("point").reset_index()
    table.insert(0, "feature", effect.feature.name)
    return pd.concat(
        table.assign(
            output=effect.output,
            partner=effect.partner.name,
            band=number,
            levels_left_out=left_out,
            band_label=names[number],
            partner_from=band.smallest,
            partner_to=band.largest,
            pd=band.curve,
            rows=band.rows,
            quoted=quoted[number],
        )
        for number, band in enumerate(effect.bands)
    ).reset_index(drop=True)


def draw_interaction_plot(
    ax: Axes, table: pd.DataFrame, language: str
) -> tuple[panel.LegendEntries, str]:
    """Rings mark the points that the pair's sentence compares. Returns the legend and its title."""
    along = lay_along(ax, "x", table, "", language)
    bands = [band for _, band in table.groupby("band")]
    values = np.array([along.spread(band, "pd") for band in bands])
    ordered = sum(band["partner_from"].notna().any() for band in bands)
    colours = [*_BAND_COLOURS[ordered], style.GREY] if ordered else list(style.DISTINCT)
    curves.set_heights(ax, ticks.span(table["pd"].dropna().to_numpy()), above_histogram=False)
    handles = curves.draw_lines(ax, along, values, colours, linked=True)
    for band, curve, colour in zip(bands, values, colours, strict=False):
        at = along.spread(band, "quoted") == 1
        ax.plot(along.positions[at], curve[at], "o", color=colour, fillstyle="none", ms=7, mew=0.7)
    labels = [band["band_label"].iloc[0] for band in bands]
    title, left_out = table["partner"].iloc[0], table["levels_left_out"].iloc[0]
    if left_out and not ordered:
        title += say(language, "some_bands", shown=len(bands), total=len(bands) + left_out)
    return list(zip(handles, labels, strict=True)), title
