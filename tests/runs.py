"""A finished run, made by calling the numerical stages directly."""

import inspect
from pathlib import Path

from hstat.config.schema import AnalysisConfig, DatasetConfig, ReportConfig
from hstat.layout import RunFiles
from hstat.models import catalog
from hstat.stages import (
    aggregate,
    candidate,
    dependence,
    grid,
    null_model,
    overall,
    pair_test,
    pd1d,
    pd2d,
    preprocess,
    replicate,
    train,
)
from hstat.statistics.variants import variant_of

STANDARD = {
    "model_type": "random_forest",
    "model_settings": {"n_estimators": 15},
    "estimator": "exact",
    "rank_by": "strength",
    "group_dummies": True,
    "multiclass": "per_class",
    "feature_statistic": "overall",
    "stratify": True,
    "random_state": 42,
    "test_size": 0.2,
    "grid_points": 20,
    "grid_percentiles": [5, 95],
    "grid_spacing": "quantile",
    "scale": "probability",
    "positive_class": None,
    "batches": 2,
    "max_pair_features": "auto",
    "threeway_features": 5,
    "null_replicates": 0,
    "bootstrap_replicates": 0,
    "top_k_pairs": 10,
    "threads": 1,
}
CLASSIC = {
    "estimator": "grid",
    "rank_by": "H2",
    "group_dummies": False,
    "multiclass": "max",
    "feature_statistic": "unexplained",
    "stratify": False,
    "split_by_unit": False,
    "curve_rows": "sample",
    "missing": "classic",
    "max_pair_features": None,
}


def finished_run(folder, frame, target, **settings):
    """`frame` is a DataFrame or a table's path. The settings are the stages' keywords."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    path = frame
    if not isinstance(frame, str | Path):
        path = folder / "table.parquet"
        frame.to_parquet(path)
    defaults = (
        dict(DatasetConfig(path=str(path), target_column=target))
        | dict(AnalysisConfig())
        | dict(ReportConfig())
    )
    settings = defaults | STANDARD | settings
    settings["follows_model"] = settings["model_type"] == "file"
    files = RunFiles(folder / "results" / "data" / "model")

    def call(stage, files=files, **further):
        wanted = inspect.signature(stage.run).parameters
        stage.run(files, **{k: v for k, v in (settings | further).items() if k in wanted})

    call(preprocess, files.dataset)
    call(dependence, files.dataset)
    if settings["model_type"] == "auto":
        for name in catalog.CANDIDATES:
            call(candidate, name=name)
    for stage in (train, grid, pd1d, overall):
        call(stage)
    for batch in range(1, settings["batches"] + 1):
        call(pd2d, batch=batch)
    if settings["null_replicates"]:
        call(null_model)
    for kind in ("null", "bootstrap"):
        for number in range(1, settings[f"{kind}_replicates"] + 1):
            call(replicate, kind=kind, number=number)
    keys = ("model_type", "model_settings", "scale", "group_dummies")
    variant = variant_of("model", *(settings[key] for key in keys))
    call(pair_test, files.dataset, variant=variant)
    call(aggregate, variant=variant)
    return files
