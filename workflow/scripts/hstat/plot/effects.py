"""Figures of the effects: curves and surfaces."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from hstat.errors import HstatError
from hstat.plot.docstrings import documented
from hstat.presentation.figures import choosing, curves, panel, surfaces
from hstat.presentation.figures.choosing import Features
from hstat.presentation.figures.interaction_plot import band_table, draw_interaction_plot
from hstat.presentation.figures.messages import say
from hstat.statistics.kinds import pair_effects


@documented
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

    Parameters
    ----------
    table : DataFrame
        The result of `hstat.partial_dependence`, or a run's `pd1d.parquet`.
    $features
    $output
    data : DataFrame, optional
        The rows. A curve then gets a histogram, and a surface's empty cells are hatched.
    $axes_and_result

    Examples
    --------
    $example
    >>> ax = hstat.plot.partial_dependence(hstat.partial_dependence(model, X, "a"), data=X)
    """
    table = choosing.effect(table, "pd", "hstat.partial_dependence", features, output, data)
    return _draw_effect(table, "pd", ax, language, title)


@documented
def ale(
    table: pd.DataFrame,
    features: Features = None,
    *,
    output: object = None,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """A feature's ALE curves over a histogram, or a pair's second-order ALE surface.

    Parameters
    ----------
    table : DataFrame
        The result of `hstat.ale`.
    $features
    $output
    $axes_and_result

    Examples
    --------
    $example
    >>> ax = hstat.plot.ale(hstat.ale(model, X, "a"))
    """
    table = choosing.effect(table, "ale", "hstat.ale", features, output)
    return _draw_effect(table, "ale", ax, language, title)


@documented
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
    """What a pair's PD surface holds beyond its two features' own curves.

    Parameters
    ----------
    $surface
    main_effects : DataFrame
        The PD curves of both features, in one table and on the same grids.
    $features
    $output
    data : DataFrame, optional
        The rows. Cells without any are then hatched.
    $axes_and_result

    Examples
    --------
    $example
    >>> surface = hstat.partial_dependence(model, X, ("a", "b"))
    >>> curves = [hstat.partial_dependence(model, X, name) for name in ("a", "b")]
    >>> ax = hstat.plot.interaction(surface, pd.concat(curves), data=X)
    """
    surface = _surface(surface, features, output, data)
    choosing.require(main_effects, ["feature", "pd"], "hstat.partial_dependence for each feature")
    table = surfaces.with_interaction(surface, main_effects)
    return _draw_effect(table, "interaction", ax, language, title)


@documented
def interaction_plot(
    surface: pd.DataFrame,
    features: Features = None,
    *,
    data: pd.DataFrame,
    output: object = None,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """One feature's PD at low, middle and high values of the other, only where there are data.

    The curves run along the feature with the larger main effect. Rings mark the points between
    which two curves differ most.

    Parameters
    ----------
    $surface
    $features
    data : DataFrame
        The rows, which decide the bands and how far each curve goes.
    output : optional
        Which class to draw. By default, the one in which the pair interacts most.
    $axes_and_result

    Examples
    --------
    $example
    >>> surface = hstat.partial_dependence(model, X, ("a", "b"))
    >>> ax = hstat.plot.interaction_plot(surface, data=X)
    """
    surface = _surface(surface, features, output, data)
    (effect,) = pair_effects(surface, choosing.as_frame(data)).values()
    ax = panel.open_axes(ax, language)
    panel.add_legend(ax, *draw_interaction_plot(ax, band_table(effect, language), language))
    panel.set_label(ax, "y", say(language, "effect_pd"))
    return panel.with_title(ax, title, surface[surface["output"] == effect.output], language)


@documented
def slices(
    surface: pd.DataFrame,
    features: Features = None,
    *,
    output: object = None,
    ax: Axes | None = None,
    language: str = "en",
    title: str | None = None,
) -> Axes:
    """One feature's PD at up to five values of the other, over the whole grid.

    Parameters
    ----------
    $surface
    $features
    $output
    $axes_and_result

    Examples
    --------
    $example
    >>> surface = hstat.partial_dependence(model, X, ("a", "b"))
    >>> ax = hstat.plot.slices(surface)
    """
    surface = _surface(surface, features, output)
    choosing.require_one_output(surface)
    ax = panel.open_axes(ax, language)
    curves.draw_slices(ax, surface, language)
    panel.set_label(ax, "y", say(language, "effect_pd"))
    return panel.with_title(ax, title, surface, language)


@documented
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
    """One curve a row, and their mean.

    Parameters
    ----------
    table : DataFrame
        The result of `hstat.ice`.
    feature : name, optional
        Which to draw, if the table holds several.
    $output
    centred : bool, default False
        Whether each curve starts at zero.
    colour : Series, optional
        A column of the X that `hstat.ice` got, whose values colour the curves.
    $axes_and_result

    Examples
    --------
    $example
    >>> ax = hstat.plot.ice(hstat.ice(model, X, "a"), centred=True, colour=X["b"])
    """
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
    return panel.with_title(ax, title, table, language)


def _surface(
    table: pd.DataFrame, features: Features, output: object, data: pd.DataFrame | None = None
) -> pd.DataFrame:
    choosing.require(table, ["feature_1"], "hstat.partial_dependence for a pair")
    return choosing.effect(table, "pd", "hstat.partial_dependence", features, output, data)


def _draw_effect(
    table: pd.DataFrame, column: str, ax: Axes | None, language: str, title: str | None
) -> Axes:
    if "feature_1" in table:
        choosing.require_one_output(table)
        ax = panel.open_axes(ax, language)
        surfaces.draw_surface(ax, table, column, language)
        return panel.with_title(ax, title, table, language)
    ax = panel.open_axes(ax, language)
    outputs, total = curves.liveliest_outputs(table, column), table["output"].nunique()
    legend = curves.draw_curves(ax, table, column, outputs, language)
    if total > 1:
        some = say(language, "some_outputs", shown=len(outputs), total=total)
        panel.add_legend(ax, legend, some if len(outputs) < total else "")
    panel.set_label(ax, "y", say(language, f"effect_{column}"))
    return panel.with_title(ax, title, table, language)
