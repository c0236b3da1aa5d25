"""Each feature's PD curve on its grid."""

from typing import Any

from hstat.layout import RunFiles
from hstat.stages.loading import load_grids, load_run
from hstat.statistics.grid import dependence_table
from hstat.statistics.interpolation import GridEstimator
from hstat.statistics.overall import unexplained_variances
from hstat.statistics.sampling import Sampling
from hstat.storage import write_table


def run(
    files: RunFiles,
    threads: int,
    *,
    scale: str,
    multiclass: str,
    positive_class: Any,
    pd_sample_size: int | str,
    random_state: int,
    curve_rows: str = "sample",
) -> None:
    loaded = load_run(files, scale=scale, multiclass=multiclass, positive_class=positive_class)
    grids = load_grids(files, loaded.features)
    explainer, outputs = loaded.explainer(threads, grids), loaded.output.names
    features = [(feature,) for feature in grids]
    sampling = Sampling(explainer, pd_sample_size, random_state)
    engine = sampling.curve_engine if curve_rows == "all" else explainer.engine(loaded.background)
    curves = engine.on_grids(features, grids)
    variances = unexplained_variances(GridEstimator(explainer, grids, curves, {}), outputs)
    write_table(dependence_table(features, curves, grids, outputs, 1), files.pd1d)
    write_table(variances.to_table(), files.grid_variances)
