"""Choose each feature's grid, and the background rows that grid PD averages over."""

import pandas as pd

from hstat.engine.compiled import map_in_threads
from hstat.layout import RunFiles
from hstat.stages.loading import load_dataset
from hstat.statistics.grid import background_rows, feature_grid, grid_table
from hstat.storage import write_table


def run(
    files: RunFiles,
    threads: int,
    *,
    grid_points: int,
    grid_percentiles: list[float],
    grid_spacing: str,
    pd_sample_size: int,
    random_state: int,
    group_dummies: bool,
) -> None:
    X = load_dataset(files.dataset, group_dummies).features
    grids = map_in_threads(
        lambda column: feature_grid(column, grid_points, grid_percentiles, grid_spacing),
        [column for _, column in X.items()],
        threads,
    )
    background = background_rows(len(X), pd_sample_size, random_state)
    write_table(grid_table(grids), files.grid)
    write_table(pd.DataFrame({"row": background}), files.background)
