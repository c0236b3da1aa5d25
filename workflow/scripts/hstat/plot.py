"""Draw hstat's tables with matplotlib.

Every function takes a table from hstat's functions or from a run's parquet files, draws on `ax`
(by default, on a new figure) and returns the axes. `language` is "en" or "zh". `title` replaces
the default title, which names the table's output and scale. Your rcParams are used, never changed.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from hstat.errors import HstatError
from hstat.presentation.figures import choosing, curves, panel, rankings, surfaces
from hstat.presentation.figures.choosing import Features
from hstat.presentation.figures.messages import say
from hstat.presentation.figures.network import MOST_LINKS, draw_network, links_of

__all__ = [
    "ale",
    "heatmap",
    "ice",
    "interaction",
    "network",
    "overall",
    "partial_dependence",
    "partners",
    "slices",
    "top_pairs",
]


def heatmap(
    pairs: pd.DataFrame,
    *,
    statistic: str | None = None,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """Every pair's `statistic`: strength, H2, H or share. By default, the one that ranks."""
    pairs, statistic = choosing.ranked(pairs, statistic)
    ax = panel.open_axes(ax, language)
    rankings.draw_heatmap(ax, pairs, statistic, language)
    return panel.set_title(ax, title, pairs, language)


def top_pairs(
    pairs: pd.DataFrame,
    top: int = 10,
    *,
    statistic: str | None = None,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """Bars for the `top` pairs, with the null band if the table has one for `statistic`."""
    ranking = choosing.ranked(pairs, None)[1]
    pairs, statistic = choosing.ranked(pairs, statistic)
    shown = choosing.first(pairs, top)
    ax = panel.open_axes(ax, language)
    null_band = "null_high" in pairs and statistic == ranking
    panel.add_legend(
        ax, rankings.draw_top_pairs(ax, shown, statistic, language, null_band=null_band)
    )
    return panel.set_title(ax, title, pairs, language)


def network(
    pairs: pd.DataFrame,
    top: int = MOST_LINKS,
    *,
    statistic: str | None = None,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """The `top` pairs as links between their features, of which at most 24 are shown."""
    pairs, statistic = choosing.ranked(pairs, statistic)
    links = links_of(choosing.first(pairs, top), statistic, top)
    ax = panel.open_axes(ax, language)
    draw_network(ax, links, statistic, language)
    return panel.set_title(ax, title, pairs, language)


def overall(
    features: pd.DataFrame,
    top: int = 20,
    *,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """Bars of overall H for the `top` features."""
    choosing.require(features, ["feature", "H2"], "hstat.overall")
    choosing.require_once(features, ["feature"], "feature")
    column = "H2_overall" if "H2_overall" in features else "H2"
    shown = choosing.first(features.sort_values(column, ascending=False, kind="stable"), top)
    ax = panel.open_axes(ax, language)
    rankings.draw_overall(ax, shown, language)
    return panel.set_title(ax, title, features, language)


def partners(
    pairs: pd.DataFrame,
    features: Sequence[str] | None = None,
    *,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """Each feature's pairwise H with its top-ranked partner. By default, the first 20 features."""
    pairs = choosing.ranked(pairs, None)[0]
    names = rankings.features_by_rank(pairs)[:20] if features is None else list(map(str, features))
    ax = panel.open_axes(ax, language)
    found = rankings.strongest_partners(pairs, names)
    panel.add_legend(ax, rankings.draw_partners(ax, found, language))
    return panel.set_title(ax, title, pairs, language)


def partial_dependence(
    table: pd.DataFrame,
    features: Features = None,
    *,
    output: object = None,
    data: pd.DataFrame | None = None,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """A feature's PD, one curve an output; or a pair's PD surface, for one output.

    `features` and `output` pick from a table that holds several. With the rows of `data`, a curve
    gets a histogram, and a surface's cells without data are hatched.
    """
    table = choosing.effect(table, "pd", "hstat.partial_dependence", features, output, data)
    return _draw_effect(table, "pd", ax, language, title)


def ale(
    table: pd.DataFrame,
    features: Features = None,
    *,
    output: object = None,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """A feature's ALE curves over a histogram, or a pair's second-order ALE surface."""
    table = choosing.effect(table, "ale", "hstat.ale", features, output)
    return _draw_effect(table, "ale", ax, language, title)


def interaction(
    surface: pd.DataFrame,
    main_effects: pd.DataFrame,
    features: Features = None,
    *,
    output: object = None,
    data: pd.DataFrame | None = None,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """What a pair's PD `surface` holds beyond its features' own PD curves, `main_effects`."""
    choosing.require(surface, ["feature_1"], "hstat.partial_dependence for a pair")
    choosing.require(main_effects, ["feature", "pd"], "hstat.partial_dependence for each feature")
    surface = choosing.effect(surface, "pd", "hstat.partial_dependence", features, output, data)
    table = surfaces.with_interaction(surface, main_effects)
    return _draw_effect(table, "interaction", ax, language, title)


def slices(
    surface: pd.DataFrame,
    features: Features = None,
    *,
    output: object = None,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """The PD of one feature of a pair, at several values of the other."""
    choosing.require(surface, ["feature_1"], "hstat.partial_dependence for a pair")
    surface = choosing.effect(surface, "pd", "hstat.partial_dependence", features, output)
    choosing.require_one_output(surface)
    ax = panel.open_axes(ax, language)
    curves.draw_slices(ax, surface, language)
    panel.set_label(ax, "y", say(language, "effect_pd"))
    return panel.set_title(ax, title, surface, language)


def ice(
    table: pd.DataFrame,
    feature: str | int | None = None,
    *,
    output: object = None,
    centred: bool = False,
    colour: pd.Series | None = None,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """One curve a row, and their mean. `colour` is a column of the X that `hstat.ice` got."""
    column = "ice_centred" if centred else "ice"
    table = choosing.effect(table, column, "hstat.ice", feature, output)
    choosing.require_one_output(table)
    if colour is not None:
        rows = np.unique(table["row"])
        if np.ndim(colour) != 1 or len(colour) <= rows[-1]:
            raise HstatError("`colour` needs a value for each row of X. Pass a column of X.")
        colour = pd.Series(colour).iloc[rows]
    ax = panel.open_axes(ax, language)
    curves.draw_ice(ax, table, column, colour, language)
    panel.set_label(ax, "y", say(language, f"effect_{column}"))
    return panel.set_title(ax, title, table, language)


def _draw_effect(
    table: pd.DataFrame, column: str, ax: Axes | None, language: str, title: str | None
) -> Axes:
    if "feature_1" in table:
        choosing.require_one_output(table)
        ax = panel.open_axes(ax, language)
        surfaces.draw_surface(ax, table, column, language)
        return panel.set_title(ax, title, table, language)
    ax = panel.open_axes(ax, language)
    outputs, total = curves.liveliest_outputs(table, column), table["output"].nunique()
    legend = curves.draw_curves(ax, table, column, outputs, language)
    if total > 1:
        some = say(language, "some_outputs", shown=len(outputs), total=total)
        panel.add_legend(ax, legend, some if len(outputs) < total else "")
    panel.set_label(ax, "y", say(language, f"effect_{column}"))
    return panel.set_title(ax, title, table, language)
