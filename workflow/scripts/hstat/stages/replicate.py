"""One null or bootstrap replicate."""

from typing import Any

import pandas as pd

from hstat.arrays import coarsened
from hstat.engine.explainer import Explainer
from hstat.layout import RunFiles
from hstat.models.fitting import Learner
from hstat.models.output import explain
from hstat.records import TrainingRecord
from hstat.stages.dependence import load_units
from hstat.stages.loading import load_encoding, load_grids, load_training_data
from hstat.statistics.null_model import simulate
from hstat.statistics.replicates import measure, replicate_random, resample
from hstat.statistics.sampling import Sampling
from hstat.storage import write_table


def run(
    files: RunFiles,
    threads: int,
    *,
    kind: str,
    number: int,
    scale: str,
    multiclass: str,
    positive_class: Any,
    random_state: int,
    pd_sample_size: int | str,
    max_pair_features: int | str | None,
    estimator: str,
) -> None:
    data, rows = load_training_data(files)
    learner = Learner.of_run(TrainingRecord.read(files.training), random_state, threads)
    random = replicate_random(random_state, kind, number)
    y, units = data.y.iloc[rows], load_units(files.dataset, rows)
    if kind == "null":
        additive = pd.read_parquet(files.null_model).drop(columns="row")
        if data.task == "regression" and learner.adapts:
            additive = coarsened(additive, y.std())
        y = simulate(additive, y, random, learner.target_range, units)
    else:
        drawn = resample(y, data.task == "classification", random, units)
        rows, y = rows[drawn], y.iloc[drawn]
    model = learner.fit(load_encoding(files), data.X, rows, y, data.weights)
    output = explain(
        model,
        data.X,
        scale=scale,
        multiclass=multiclass,
        positive_class=positive_class,
        groups=data.groups,
    )
    explainer = Explainer(output, data.X, data.weights, threads)
    found = measure(
        Sampling(explainer, pd_sample_size, random_state, for_pairs=estimator == "exact"),
        max_pair_features,
        load_grids(files, data.features) if estimator == "grid" else None,
    )
    path = files.null_replicate if kind == "null" else files.bootstrap_replicate
    write_table(found, path(number))
