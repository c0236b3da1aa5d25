"""The exact statistics of features and triples, and from them the list of pairs to compute."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from hstat.layout import RunFiles
from hstat.records import OutputRecord, OutputSettings, PredictionReason
from hstat.stages.loading import load_run
from hstat.statistics.association import association
from hstat.statistics.choosing import choose_features, choose_pairs
from hstat.statistics.overall import feature_variances
from hstat.statistics.sampling import Sampling
from hstat.statistics.threeway import triple_variances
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
    max_pair_features: int | str | None,
    threeway_features: int,
    curve_rows: str = "sample",
) -> None:
    loaded = load_run(files, scale=scale, multiclass=multiclass, positive_class=positive_class)
    X, output, explainer = loaded.features, loaded.output, loaded.explainer(threads)
    sampling = Sampling(explainer, pd_sample_size, random_state)
    engine = sampling.engine
    features = feature_variances(engine, output.names)
    for_triples = choose_features(threeway_features, range(X.shape[1]), lambda: features)
    triples = triple_variances(engine, for_triples, output.names)
    pairs = choose_pairs(max_pair_features, explainer.method, range(X.shape[1]), lambda: features)
    first, second = (X.columns[list(side)] for side in zip(*pairs, strict=True))
    pair_list = {"feature_1": first, "feature_2": second, "association": association(X, pairs)}
    obstacle = explainer.obstacle
    record = OutputRecord(
        output=output.label,
        outputs=output.names,
        output_kind=output.kind,
        scale=output.scale,
        method=explainer.method,
        prediction_reason=PredictionReason(**asdict(obstacle)) if obstacle else None,
        exact_rows=len(engine.rows),
        background_rows=len(sampling.curve_engine.rows if curve_rows == "all" else sampling.sample),
        tile_seed=random_state if sampling.is_tiled else None,
        pair_features=len({feature for pair in pairs for feature in pair}),
        threeway_features=len(for_triples) if len(for_triples) >= 3 else 0,
        output_settings=OutputSettings(
            scale=scale, multiclass=multiclass, positive_class=positive_class
        ),
    )
    write_table(features.to_table(), files.feature_variances)
    write_table(triples.to_table(), files.triple_variances)
    write_table(pd.DataFrame(pair_list).assign(bar=sampling.bars(pairs)), files.pair_list)
    record.write(files.output)
