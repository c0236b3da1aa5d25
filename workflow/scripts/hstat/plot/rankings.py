"""Figures of the statistics: pairs and features."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from hstat.plot.docstrings import documented
from hstat.presentation.figures import bars, choosing, panel
from hstat.presentation.figures.heatmap import draw_heatmap
from hstat.presentation.figures.network import MOST_LINKS, draw_network, links_of
from hstat.presentation.results import confirmed_first, features_by_rank


@documented
def heatmap(
    pairs: pd.DataFrame,
    *,
    statistic: str | None = None,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """Every pair's statistic as a square of cells. Confirmed pairs are framed.

    Parameters
    ----------
    $pairs
    $statistic
    $axes_and_result

    Examples
    --------
    $example
    >>> ax = hstat.plot.heatmap(hstat.pairwise(model, X))
    """
    pairs, statistic = choosing.ranked(pairs, statistic)
    ax = panel.open_axes(ax, language)
    draw_heatmap(ax, pairs, statistic, language)
    return panel.with_title(ax, title, pairs, language)


@documented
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

    Parameters
    ----------
    $pairs
    top : int, default 10
        How many pairs.
    $statistic
    $axes_and_result

    Examples
    --------
    $example
    >>> ax = hstat.plot.top_pairs(hstat.pairwise(model, X), top=5)
    """
    ranking = choosing.ranked(pairs, None)[1]
    pairs, statistic = choosing.ranked(pairs, statistic)
    shown = choosing.first(pairs, top)
    ax = panel.open_axes(ax, language)
    null_band = "null_high" in pairs and statistic == ranking
    panel.add_legend(ax, bars.draw_top_pairs(ax, shown, statistic, language, null_band=null_band))
    return panel.with_title(ax, title, pairs, language)


@documented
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

    Parameters
    ----------
    $pairs
    top : int, default 30
        How many pairs.
    $statistic
    $axes_and_result

    Examples
    --------
    $example
    >>> ax = hstat.plot.network(hstat.pairwise(model, X))
    """
    pairs, statistic = choosing.ranked(pairs, statistic)
    links = links_of(choosing.first(confirmed_first(pairs), top), statistic, top)
    ax = panel.open_axes(ax, language)
    panel.add_legend(ax, draw_network(ax, links, statistic, language))
    return panel.with_title(ax, title, pairs, language)


@documented
def overall(
    features: pd.DataFrame,
    top: int = 20,
    *,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """Bars of overall H for the features that interact most.

    Parameters
    ----------
    features : DataFrame
        The result of `hstat.overall`, or a run's `features.parquet`.
    top : int, default 20
        How many features.
    $axes_and_result

    Examples
    --------
    $example
    >>> ax = hstat.plot.overall(hstat.overall(model, X))
    """
    choosing.require(features, ["feature", "H2"], "hstat.overall")
    choosing.require_once(features, ["feature"], "feature")
    column = "H2_overall" if "H2_overall" in features else "H2"
    shown = choosing.first(features.sort_values(column, ascending=False, kind="stable"), top)
    ax = panel.open_axes(ax, language)
    bars.draw_overall(ax, shown, language)
    return panel.with_title(ax, title, features, language)


@documented
def partners(
    pairs: pd.DataFrame,
    features: Sequence[str] | None = None,
    *,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """Each feature's pairwise H with the partner in its highest-ranked pair.

    Parameters
    ----------
    $pairs
    features : list, optional
        Which to show. By default, the first 20 that the ranking names.
    $axes_and_result

    Examples
    --------
    $example
    >>> ax = hstat.plot.partners(hstat.pairwise(model, X), ["a", "b"])
    """
    pairs = choosing.ranked(pairs, None)[0]
    names = features_by_rank(pairs)[:20] if features is None else list(map(str, features))
    ax = panel.open_axes(ax, language)
    found = bars.strongest_partners(pairs, names)
    panel.add_legend(ax, bars.draw_partners(ax, found, language))
    return panel.with_title(ax, title, pairs, language)
