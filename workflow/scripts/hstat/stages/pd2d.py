"""One batch of pairs: their PD surfaces on the grids, and their variances by both estimators."""

from functools import cache, partial
from typing import Any

import pandas as pd

from hstat.layout import RunFiles
from hstat.stages.loading import load_grids, load_run
from hstat.statistics.grid import curves_from_table, dependence_table
from hstat.statistics.interpolation import GridEstimator
from hstat.statistics.pairwise import pair_variances
from hstat.storage import write_table


def run(
    files: RunFiles,
    threads: int,
    *,
    scale: str,
    multiclass: str,
    positive_class: Any,
    batch: int,
    batches: int,
    estimator: str,
    curve_rows: str = "sample",
) -> None:
    loaded = load_run(files, scale=scale, multiclass=multiclass, positive_class=positive_class)
    X, outputs = loaded.features, loaded.output.names
    listed = pd.read_parquet(files.pair_list).iloc[batch - 1 :: batches]
    sides = (X.columns.get_indexer(listed[side]).tolist() for side in ("feature_1", "feature_2"))
    pairs = list(zip(*sides, strict=True))
    grids = load_grids(files, X)
    curves = curves_from_table(pd.read_parquet(files.pd1d), X, len(outputs))
    explainer = loaded.explainer(threads, grids)
    exact = cache(partial(explainer.exact_engine, loaded.background, for_pairs=True))
    for_surfaces = exact() if curve_rows == "all" else explainer.engine(loaded.background)
    surfaces = for_surfaces.on_grids(pairs, grids)
    by_pair = dict(zip(pairs, surfaces, strict=True))
    on_grid = pair_variances(GridEstimator(explainer, grids, curves, by_pair), pairs, outputs)
    chosen = pair_variances(exact(), pairs, outputs) if estimator == "exact" else on_grid
    grid_columns = {f"{name}_grid": values.ravel() for name, values in on_grid.values.items()}
    write_table(
        dependence_table(pairs, surfaces, grids, outputs, 2), files.surfaces(batch, batches)
    )
    write_table(chosen.to_table().assign(**grid_columns), files.variances(batch, batches))
