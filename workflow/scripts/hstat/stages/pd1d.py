"""Each feature's PD curve on its grid."""

from typing import Any

from hstat.layout import RunFiles
from hstat.stages.loading import load_grids, load_run
from hstat.statistics.grid import dependence_table
from hstat.statistics.interpolation import GridEstimator
from hstat.statistics.overall import unexplained_variances
from hstat.storage import write_table


def run(files: RunFiles, threads: int, *, scale: str, multiclass: str, positive_class: Any) -> None:
    loaded = load_run(files, scale=scale, multiclass=multiclass, positive_class=positive_class)
    explainer, outputs = loaded.explainer(threads), loaded.output.names
    grids = load_grids(files, loaded.features)
    features = [(feature,) for feature in grids]
    curves = explainer.engine(loaded.background).on_grids(features, grids)
    variances = unexplained_variances(GridEstimator(explainer, grids, curves, {}), outputs)
    write_table(dependence_table(features, curves, grids, outputs, 1), files.pd1d)
    write_table(variances.to_table(), files.grid_variances)
