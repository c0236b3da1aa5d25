"""What the output does along one feature or two: PD, ICE and ALE."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hstat.api.analysis import analyse
from hstat.api.docstrings import documented
from hstat.errors import HstatError
from hstat.statistics.ale import BINS, ale_table
from hstat.statistics.cells import with_row_counts
from hstat.statistics.grid import background_rows, dependence_table
from hstat.statistics.ice import ice_table


@documented
def partial_dependence(
    model: Any,
    X: Any,
    features: Any,
    *,
    grid: Mapping[Any, Sequence[Any]] | None = None,
    grid_points: int = 20,
    grid_percentiles: tuple[float, float] = (5, 95),
    grid_spacing: str = "quantile",
    weights: Any = None,
    feature_groups: Mapping[Any, Sequence[Any]] | None = None,
    scale: str = "probability",
    multiclass: str = "per_class",
    positive_class: Any = None,
    pd_sample_size: int | str = "auto",
    random_state: int = 42,
    threads: int | None = None,
) -> pd.DataFrame:
    """The mean output, with one feature or two set to each point of a grid.

    Parameters
    ----------
    $model_and_X
    features : name or position, or a list of two
    $grid_options
    $options

    Returns
    -------
    DataFrame
        One row for each `output` and point, with `pd`. A point is a `value` or a `level`, and
        "missing" has neither. For two features, these columns end in `_1` and `_2`.

    Examples
    --------
    $example
    >>> curve = hstat.partial_dependence(model, X, "c", grid={"c": [-1, 0, 1]})
    >>> curve["value"].tolist(), curve["pd"].is_monotonic_increasing
    ([-1.0, 0.0, 1.0], True)
    """
    explained = (scale, multiclass, positive_class, pd_sample_size, random_state, threads)
    analysis = analyse(model, X, weights, feature_groups, *explained)
    subset = analysis.positions(features)
    analysis, grids = analysis.on_grids(subset, grid, grid_points, grid_percentiles, grid_spacing)
    values = analysis.sampling().curve_engine.on_grids([subset], grids)
    table = dependence_table([subset], values, grids, analysis.output.names, len(subset))
    return table.assign(scale=analysis.output.scale)


@documented
def ice(
    model: Any,
    X: Any,
    features: Any,
    *,
    rows: int | None = 100,
    grid: Mapping[Any, Sequence[Any]] | None = None,
    grid_points: int = 20,
    grid_percentiles: tuple[float, float] = (5, 95),
    grid_spacing: str = "quantile",
    weights: Any = None,
    feature_groups: Mapping[Any, Sequence[Any]] | None = None,
    scale: str = "probability",
    multiclass: str = "per_class",
    positive_class: Any = None,
    pd_sample_size: int | str = "auto",
    random_state: int = 42,
    threads: int | None = None,
) -> pd.DataFrame:
    """Individual conditional expectation: each row's own curve along one feature.

    Parameters
    ----------
    $model_and_X
    features : name or position
        The one feature.
    rows : int or None, default 100
        How many rows to sample, or None for all.
    $grid_options
    $options

    Returns
    -------
    DataFrame
        One row for each `output`, `row` (a position in X) and point. `ice_centred` starts each
        curve at zero. Over all rows, the mean of `ice` by `weight` is the partial dependence.

    Examples
    --------
    $example
    >>> hstat.ice(model, X, "a", rows=5, grid_points=4).groupby("row").size().tolist()
    [4, 4, 4, 4, 4]
    """
    if rows is not None and not (isinstance(rows, int | np.integer) and rows >= 1):
        raise HstatError(f"`rows` is {rows!r}. Give how many curves you want, or None for all.")
    explained = (scale, multiclass, positive_class, pd_sample_size, random_state, threads)
    analysis = analyse(model, X, weights, feature_groups, *explained)
    subset = analysis.positions(features)
    if len(subset) > 1:
        raise HstatError(f"`features` is {features!r}, but ICE curves run along one feature.")
    _, grids = analysis.on_grids(subset, grid, grid_points, grid_percentiles, grid_spacing)
    sample = background_rows(len(analysis.X), rows or len(analysis.X), random_state)
    table = ice_table(analysis.output, analysis.X, analysis.weights, sample, grids[subset[0]])
    if analysis.kept is not None:
        table["row"] = analysis.kept[table["row"]]
    return table.assign(scale=analysis.output.scale)


@documented
def ale(
    model: Any,
    X: Any,
    features: Any,
    *,
    bins: int = BINS,
    weights: Any = None,
    feature_groups: Mapping[Any, Sequence[Any]] | None = None,
    scale: str = "probability",
    multiclass: str = "per_class",
    positive_class: Any = None,
    pd_sample_size: int | str = "auto",
    random_state: int = 42,
    threads: int | None = None,
) -> pd.DataFrame:
    """The accumulated local effect of one feature, or the second-order effect of two, on all rows.

    Unlike partial dependence, it moves each row only a little, so it suits correlated features.

    Parameters
    ----------
    $model_and_X
    features : name or position, or a list of two
    bins : int, default 20
        The most bins for a number. They hold about equally many rows.
    $options

    Returns
    -------
    DataFrame
        One row for each `output` and bin edge or level. `ale` has mean zero over X, and `rows`
        counts the rows of X in the cell around the point.

    Examples
    --------
    $example
    >>> hstat.ale(model, X, "c", bins=4)["ale"].is_monotonic_increasing
    True
    """
    explained = (scale, multiclass, positive_class, pd_sample_size, random_state, threads)
    analysis = analyse(model, X, weights, feature_groups, *explained)
    table = ale_table(analysis.explainer, analysis.positions(features), bins)
    return with_row_counts(table, analysis.features).assign(scale=analysis.output.scale)
