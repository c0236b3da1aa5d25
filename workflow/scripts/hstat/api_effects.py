"""ICE and ALE for a model that is already fitted. The options are those of `hstat.api`."""

from typing import Any, Unpack

import numpy as np
import pandas as pd

from hstat.analysis import Options, analyse
from hstat.errors import HstatError
from hstat.statistics.ale import BINS, ale_table
from hstat.statistics.cells import with_row_counts
from hstat.statistics.grid import background_rows
from hstat.statistics.ice import ice_table


def ice(
    model: Any,
    X: Any,
    features: Any,
    *,
    rows: int | None = 100,
    grid_points: int = 20,
    grid_percentiles: tuple[float, float] = (5, 95),
    grid_spacing: str = "quantile",
    **options: Unpack[Options],
) -> pd.DataFrame:
    """The output along one feature's grid, for each of a sample of `rows` rows (None: all).

    One row for each output, row and grid point. `row` is a position in X, and `ice_centred` starts
    each curve at zero. Over all rows, the mean of `ice` by `weight` is the partial dependence.
    """
    if rows is not None and not (isinstance(rows, int | np.integer) and rows >= 1):
        raise HstatError(f"`rows` is {rows!r}. Give how many curves you want, or None for all.")
    analysis = analyse(model, X, **options)
    feature, *others = analysis.positions(features)
    if others:
        raise HstatError(f"`features` is {features!r}, but ICE curves run along one feature.")
    grid = analysis.grid(feature, grid_points, grid_percentiles, grid_spacing)
    sample = background_rows(len(analysis.X), rows or len(analysis.X), analysis.random_state)
    table = ice_table(analysis.output, analysis.X, analysis.weights, sample, grid)
    if analysis.kept is not None:
        table["row"] = analysis.kept[table["row"]]
    return table.assign(scale=analysis.output.scale)


def ale(
    model: Any, X: Any, features: Any, *, bins: int = BINS, **options: Unpack[Options]
) -> pd.DataFrame:
    """The accumulated local effect of one feature, or the second-order effect of two, on all rows.

    One row for each output and bin edge or level. `ale` has mean zero over X, and `rows` counts
    the rows of X in the cell around the point.
    """
    analysis = analyse(model, X, **options)
    table = ale_table(analysis.explainer, analysis.positions(features), bins)
    return with_row_counts(table, analysis.X).assign(scale=analysis.output.scale)
