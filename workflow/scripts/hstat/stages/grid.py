"""Choose each feature's grid, and the background rows that grid PD averages over."""

from functools import partial

import pandas as pd

from hstat.engine.compiled import map_in_threads
from hstat.layout import RunFiles
from hstat.stages.loading import load_dataset, load_run
from hstat.statistics.grid import background_rows, feature_grid, grid_table, model_grid
from hstat.statistics.percentiles import Percentiles
from hstat.storage import write_table


def run(
    files: RunFiles,
    threads: int,
    *,
    grid_points: int,
    grid_percentiles: Percentiles,
    grid_spacing: str,
    pd_sample_size: int | str,
    random_state: int,
    group_dummies: bool,
    follows_model: bool = False,
) -> None:
    if follows_model:
        loaded = load_run(files, scale="probability", multiclass="per_class", positive_class=None)
        X, grid_of = loaded.features, partial(model_grid, loaded.output.model)
    else:
        X, grid_of = load_dataset(files.dataset, group_dummies).features, partial(feature_grid)
    grids = map_in_threads(
        lambda column: grid_of(column, grid_points, grid_percentiles, grid_spacing),
        [column for _, column in X.items()],
        threads,
    )
    background = background_rows(len(X), pd_sample_size, random_state)
    write_table(grid_table(grids), files.grid)
    write_table(pd.DataFrame({"row": background}), files.background)
