"""Turn the earlier stages' variances into the result tables."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from hstat.layout import RunFiles
from hstat.records import (
    AnalysisRecord,
    DependenceRecord,
    ExplainedRecord,
    ModelRecord,
    OutputRecord,
    RunTestRecord,
    TrainingRecord,
)
from hstat.stages.loading import load_dataset
from hstat.stages.pair_test import load_evidence
from hstat.statistics import significance
from hstat.statistics.association import association_columns
from hstat.statistics.kinds import pair_kinds
from hstat.statistics.overall import feature_table, total_h2_from
from hstat.statistics.pairwise import pair_table
from hstat.statistics.replicates import summarise
from hstat.statistics.threeway import triple_table
from hstat.statistics.variances import Variances, ratio, stack_by_class
from hstat.statistics.verdicts import ranking_statistic
from hstat.storage import write_table

_PAIR = ["feature_1", "feature_2"]
_REFIT_NAMES = {"p_value": "p_refit", "p_adjusted": "p_refit_adjusted"}


def run(
    files: RunFiles,
    threads: int,
    *,
    variant: str | None,
    batches: int,
    estimator: str,
    rank_by: str,
    feature_statistic: str,
    null_replicates: int,
    bootstrap_replicates: int,
    top_k_pairs: int | None,
) -> None:
    """Without a `variant`, the pairs get no verdict."""
    training, output = TrainingRecord.read(files.training), OutputRecord.read(files.output)
    outputs = output.outputs
    described = {"output": output.output, "scale": output.scale, "method": output.method}
    pair_list = pd.read_parquet(files.pair_list)
    of_pairs = _read_batches(files, batches, pair_list, outputs)
    of_features = _read(files.feature_variances, outputs)
    unexplained = _read(files.grid_variances, outputs) if estimator == "grid" else of_features

    on_grid = map(of_pairs.summed, ("var_residual_grid", "var_fij_grid", "var_f_grid"))
    pairs = pair_table(
        of_pairs,
        rank_by,
        evidence=load_evidence(files.dataset, variant) if variant else None,
        H2_grid=np.minimum(ratio(*on_grid), 1.0),
        **association_columns(pair_list["association"].to_numpy()),
        poor_model=training.poor_model,
        **described,
    )
    of_test, pairs.attrs = pairs.attrs, {}
    data = load_dataset(files.dataset, training.group_dummies)
    surfaces_of = partial(_read_surfaces, files, batches, pair_list)
    pairs["kind"] = pair_kinds(pairs, surfaces_of, data.features, data.weights)
    features = (
        feature_table(of_features, unexplained, feature_statistic)
        .merge(pd.read_parquet(files.permutation), on="feature", how="left")
        .merge(_partners(pairs), on="feature", how="left")
        .assign(**described)
    )
    triples = triple_table(_read(files.triple_variances, outputs), rank_by, **described)
    metrics = pd.read_parquet(files.scores).set_index("metric")["value"]
    metrics["H2_total"] = total_h2_from(of_features)

    observed = summarise(of_pairs, of_features)
    if null_replicates:
        replicates = _read_replicates(files.null_replicate, null_replicates)
        tested = significance.null_test(observed, replicates, ranking_statistic(rank_by))
        pairs = pairs.join(tested.xs("pair").rename(columns=_REFIT_NAMES), on=_PAIR)
        features = features.join(tested.xs("feature").droplevel(1)["p_value"], on="feature")
        metrics["p_total"] = tested.xs("total")["p_value"].item()
    if bootstrap_replicates and top_k_pairs:
        replicates = _read_replicates(files.bootstrap_replicate, bootstrap_replicates)
        stability = significance.rank_stability(
            observed, replicates, ranking_statistic(rank_by), top_k_pairs
        )
        pairs = pairs.join(stability.xs("pair"), on=_PAIR)

    record = AnalysisRecord(
        **ModelRecord.fields_of(training),
        **ExplainedRecord.fields_of(output),
        test=RunTestRecord(**of_test["test"]) if of_test else None,
        dependence=DependenceRecord(**of_test.get("dependence", {})),
        var_f=float(of_pairs.summed("var_f")[0]),
        batches=batches,
        estimator=estimator,
        rank_by=rank_by,
        feature_statistic=feature_statistic,
        null_replicates=null_replicates,
        bootstrap_replicates=bootstrap_replicates,
        top_k_pairs=top_k_pairs,
        notes=_notes(training, output, null_replicates),
    )
    pairs_by_class = {
        name: pair_table(one, rank_by, scale=output.scale)
        for name, one in of_pairs.by_output().items()
    }
    features_by_class = {
        name: feature_table(one, other, feature_statistic, scale=output.scale)
        for (name, one), other in zip(
            of_features.by_output().items(), unexplained.by_output().values(), strict=True
        )
    }
    for table, path in (
        (pairs, files.pairs),
        (features, files.features),
        (triples.astype({f"feature_{i}": "str" for i in (1, 2, 3)}), files.triples),
        (metrics.reset_index().assign(output=output.output, scale=output.scale), files.metrics),
        (_several_classes(pairs_by_class), files.pairs_by_class),
        (_several_classes(features_by_class), files.features_by_class),
    ):
        write_table(table, path)
    record.write(files.record)


def _read(path: Path, outputs: list[str]) -> Variances:
    return Variances.from_table(pd.read_parquet(path), outputs)


def _read_batches(
    files: RunFiles, batches: int, pair_list: pd.DataFrame, outputs: list[str]
) -> Variances:
    """In the order of the pair list, so that ties rank the same however the pairs were batched."""
    found = [pd.read_parquet(files.variances(b, batches)) for b in range(1, batches + 1)]
    return Variances.from_table(pair_list[_PAIR].merge(pd.concat(found), how="left"), outputs)


def _read_surfaces(
    files: RunFiles, batches: int, pair_list: pd.DataFrame, pairs: pd.DataFrame
) -> pd.DataFrame:
    """Of some pairs. Batches take turns down the pair list."""
    wanted = pair_list[_PAIR].reset_index().merge(pairs[_PAIR])
    among = [(side, "in", wanted[side].unique().tolist()) for side in _PAIR]
    found = [
        pd.read_parquet(files.surfaces(batch + 1, batches), filters=among)
        for batch in np.unique(wanted["index"] % batches)
    ]
    return pd.concat(found).merge(wanted[_PAIR])


def _read_replicates(path: Callable[[int], Path], count: int) -> list[pd.DataFrame]:
    return [pd.read_parquet(path(number)) for number in range(1, count + 1)]


def _partners(pairs: pd.DataFrame) -> pd.DataFrame:
    """Each feature's highest-ranked pair, among those that interact."""
    found = pairs.loc[pairs["strength"] > 0, ["rank", *_PAIR, "H2", "strength"]]
    values = ["partner_H2", "partner_strength"]
    both_ways = [
        found.set_axis(["rank", *sides, *values], axis=1)
        for sides in (("feature", "partner"), ("partner", "feature"))
    ]
    return pd.concat(both_ways).sort_values("rank").drop_duplicates("feature").drop(columns="rank")


def _several_classes(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """With one output, the headline table says it all, and this one is empty."""
    stacked = stack_by_class(tables)
    return stacked if len(tables) > 1 else stacked.iloc[:0]


def _notes(training: TrainingRecord, output: OutputRecord, replicates: int) -> list[str]:
    applies = {
        "not_stratified": training.too_small_to_stratify,
        "too_few_replicates": 0 < replicates < significance.FEWEST_USEFUL_REPLICATES,
        "pairs_limited": output.pair_features < training.features,
        "poor_model": training.poor_model,
        "weak_model": training.weak_model,
    }
    return [note for note, holds in applies.items() if holds]
