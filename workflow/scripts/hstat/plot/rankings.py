"""Figures of the statistics: pairs and features."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from hstat.presentation.figures import bars, choosing, panel
from hstat.presentation.figures.heatmap import draw_heatmap, features_by_rank
from hstat.presentation.figures.network import MOST_LINKS, draw_network, links_of
from hstat.presentation.results import confirmed_first


def heatmap(
    pairs: pd.DataFrame,
    *,
    statistic: str | None = None,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """Every pair's statistic as a square of cells. Confirmed pairs are framed.

    Args:
        pairs: The result of `hstat.pairwise`, or a run's `pairs.parquet`.
        statistic: pure_strength, strength, H2, H or share. By default, the one that ranks.
        ax, language, title: See `hstat.plot`.

    Returns:
        The axes.

    >>> ax = hstat.plot.heatmap(hstat.pairwise(model, X))
    """
    pairs, statistic = choosing.ranked(pairs, statistic)
    ax = panel.open_axes(ax, language)
    draw_heatmap(ax, pairs, statistic, language)
    return panel.with_title(ax, title, pairs, language)


def top_pairs(
    pairs: pd.DataFrame,
    top: int = 10,
    *,
    statistic: str | None = None,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """Bars for the first pairs, each with its verdict and null band if the table has them.

    Args:
        pairs: The result of `hstat.pairwise`, or a run's `pairs.parquet`.
        top: How many pairs.
        statistic: pure_strength, strength, H2, H or share. By default, the one that ranks.
        ax, language, title: See `hstat.plot`.

    Returns:
        The axes.

    >>> ax = hstat.plot.top_pairs(hstat.pairwise(model, X), top=5)
    """
    ranking = choosing.ranked(pairs, None)[1]
    pairs, statistic = choosing.ranked(pairs, statistic)
    shown = choosing.first(pairs, top)
    ax = panel.open_axes(ax, language)
    null_band = "null_high" in pairs and statistic == ranking
    panel.add_legend(ax, bars.draw_top_pairs(ax, shown, statistic, language, null_band=null_band))
    return panel.with_title(ax, title, pairs, language)


def network(
    pairs: pd.DataFrame,
    top: int = MOST_LINKS,
    *,
    statistic: str | None = None,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """The first pairs as links between their features, of which at most 24 are shown.

    Args:
        pairs: The result of `hstat.pairwise`, or a run's `pairs.parquet`.
        top: How many pairs.
        statistic: pure_strength, strength, H2, H or share. By default, the one that ranks.
        ax, language, title: See `hstat.plot`.

    Returns:
        The axes.

    >>> ax = hstat.plot.network(hstat.pairwise(model, X))
    """
    pairs, statistic = choosing.ranked(pairs, statistic)
    links = links_of(choosing.first(confirmed_first(pairs), top), statistic, top)
    ax = panel.open_axes(ax, language)
    panel.add_legend(ax, draw_network(ax, links, statistic, language))
    return panel.with_title(ax, title, pairs, language)


def overall(
    features: pd.DataFrame,
    top: int = 20,
    *,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """Bars of overall H for the features that interact most.

    Args:
        features: The result of `hstat.overall`, or a run's `features.parquet`.
        top: How many features.
        ax, language, title: See `hstat.plot`.

    Returns:
        The axes.

    >>> ax = hstat.plot.overall(hstat.overall(model, X))
    """
    choosing.require(features, ["feature", "H2"], "hstat.overall")
    choosing.require_once(features, ["feature"], "feature")
    column = "H2_overall" if "H2_overall" in features else "H2"
    shown = choosing.first(features.sort_values(column, ascending=False, kind="stable"), top)
    ax = panel.open_axes(ax, language)
    bars.draw_overall(ax, shown, language)
    return panel.with_title(ax, title, features, language)


def partners(
    pairs: pd.DataFrame,
    features: Sequence[str] | None = None,
    *,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """Each feature's pairwise H with the partner in its highest-ranked pair.

    Args:
        pairs: The result of `hstat.pairwise`, or a run's `pairs.parquet`.
        features: Which to show. By default, the first 20 that the ranking names.
        ax, language, title: See `hstat.plot`.

    Returns:
        The axes.

    >>> ax = hstat.plot.partners(hstat.pairwise(model, X), ["bmi", "bp"])
    """
    pairs = choosing.ranked(pairs, None)[0]
    names = features_by_rank(pairs)[:20] if features is None else list(map(str, features))
    ax = panel.open_axes(ax, language)
    found = bars.strongest_partners(pairs, names)
    panel.add_legend(ax, bars.draw_partners(ax, found, language))
    return panel.with_title(ax, title, pairs, language)
