"""Individual conditional expectation (ICE): the curves that partial dependence averages."""

import numpy as np
import pandas as pd

from hstat.arrays import TEXT, Floats, Ints
from hstat.engine.base import grid_product
from hstat.engine.prediction import altered_predictions
from hstat.models.output import Output
from hstat.statistics.grid import grid_table


def ice_table(
    output: Output, X: pd.DataFrame, weights: Floats | None, rows: Ints, grid: pd.Series
) -> pd.DataFrame:
    """One row for each output, each of X's `rows` and each point of the feature's `grid`."""
    rows = np.sort(rows)
    batches = altered_predictions(output, X.iloc[rows], output.groups.as_columns(grid))
    curves = np.concatenate(list(batches), axis=1).transpose(0, 2, 1)
    which, row, point = grid_product([np.arange(len(output.names)), rows, np.arange(len(grid))])
    table = grid_table([grid]).iloc[point].reset_index(drop=True)
    return table.assign(
        output=pd.Series(output.names, dtype=TEXT).array.take(which),
        row=row,
        ice=curves.ravel(),
        ice_centred=(curves - curves[..., :1]).ravel(),
        weight=1.0 if weights is None else weights[row],
    )
