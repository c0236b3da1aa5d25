"""Test every pair against the data, once for all the runs that share a variant."""

from dataclasses import asdict

import pandas as pd

from hstat.engine.compiled import one_blas_thread
from hstat.layout import DatasetFiles, RunFiles
from hstat.stages.dependence import load_dependence, observations
from hstat.stages.loading import load_dataset, load_run
from hstat.statistics import variants
from hstat.statistics.dependence import DependenceRecord
from hstat.statistics.evidence import evidence_of, scale_for
from hstat.statistics.score_test.design import design_or_reason
from hstat.statistics.verdicts import Evidence, TestRecord
from hstat.storage import read_json, write_json, write_table


def run(files: DatasetFiles, threads: int, *, variant: str) -> None:
    if variant.startswith(variants.OF_MODEL):
        of_model = RunFiles(files.folder / variant.removeprefix(variants.OF_MODEL))
        loaded = load_run(of_model, **read_json(of_model.output)["output_settings"])
        data = observations(loaded, scale_for(loaded.output) == "log")
    else:
        dataset = load_dataset(files, group_dummies=not variant.endswith(variants.DUMMIES))
        data = observations(dataset, variant.startswith(variants.LOG))
    with one_blas_thread():
        evidence = evidence_of(data, design_or_reason(data), load_dependence(files), threads)
    write_table(evidence.table, files.pair_test(variant))
    write_json(asdict(evidence.test), files.pair_test_record(variant))


def load_evidence(files: DatasetFiles, variant: str) -> Evidence:
    return Evidence(
        pd.read_parquet(files.pair_test(variant)),
        TestRecord(**read_json(files.pair_test_record(variant))),
        DependenceRecord(**read_json(files.dependence)),
    )
