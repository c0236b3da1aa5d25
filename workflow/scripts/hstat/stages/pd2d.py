"""One batch of pairs: their PD surfaces on the grids, and their variances by both estimators."""

from dataclasses import replace
from typing import Any

import pandas as pd

from hstat.layout import RunFiles
from hstat.stages.loading import load_grids, load_run
from hstat.statistics.grid import curves_from_table, dependence_table
from hstat.statistics.grid_error import surfaces_and_errors
from hstat.statistics.interpolation import GridEstimator
from hstat.statistics.pairwise import error_values, pair_variances
from hstat.statistics.sampling import Sampling
from hstat.storage import write_table

_OF_GRID = ("var_f", "var_fij", "var_residual")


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
    pd_sample_size: int | str,
    random_state: int,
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
    sampling = Sampling(explainer, pd_sample_size, random_state, for_pairs=True)
    sample, errors = loaded.background, {}
    if len(sample) == len(X) or curve_rows == "all":
        surfaces = sampling.curve_engine.on_grids(pairs, grids)
    elif estimator == "grid":
        surfaces, found = surfaces_and_errors(explainer, sample, pairs, grids)
        errors = error_values(found, len(outputs))
    else:
        surfaces = explainer.engine(sample).on_grids(pairs, grids)
    by_pair = dict(zip(pairs, surfaces, strict=True))
    on_grid = pair_variances(GridEstimator(explainer, grids, curves, by_pair), pairs, outputs)
    if estimator == "exact":
        chosen = sampling.pair_variances(pairs, listed["bar"].to_numpy())
    else:
        chosen = replace(on_grid, values=on_grid.values | errors)
    grid_columns = {f"{name}_grid": on_grid.values[name].ravel() for name in _OF_GRID}
    write_table(
        dependence_table(pairs, surfaces, grids, outputs, 2), files.surfaces(batch, batches)
    )
    write_table(chosen.to_table().assign(**grid_columns), files.variances(batch, batches))
