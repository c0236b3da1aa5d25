"""One batch of pairs: their PD surfaces on the grids, and their variances by both estimators."""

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
) -> None:
    loaded = load_run(files, scale=scale, multiclass=multiclass, positive_class=positive_class)
    X, outputs, explainer = loaded.features, loaded.output.names, loaded.explainer(threads)
    listed = pd.read_parquet(files.pair_list).iloc[batch - 1 :: batches]
    sides = (X.columns.get_indexer(listed[side]).tolist() for side in ("feature_1", "feature_2"))
    pairs = list(zip(*sides, strict=True))
    grids = load_grids(files, X)
    curves = curves_from_table(pd.read_parquet(files.pd1d), X, len(outputs))
    surfaces = explainer.engine(loaded.background).on_grids(pairs, grids)
    by_pair = dict(zip(pairs, surfaces, strict=True))
    on_grid = pair_variances(GridEstimator(explainer, grids, curves, by_pair), pairs, outputs)
    chosen = on_grid
    if estimator == "exact":
        engine = explainer.exact_engine(loaded.background, for_pairs=True)
        chosen = pair_variances(engine, pairs, outputs)
    grid_columns = {f"{name}_grid": values.ravel() for name, values in on_grid.values.items()}
    write_table(
        dependence_table(pairs, surfaces, grids, outputs, 2), files.surfaces(batch, batches)
    )
    write_table(chosen.to_table().assign(**grid_columns), files.variances(batch, batches))
