"""Test every pair against the data, once for all the runs that share a variant."""

import pandas as pd

from hstat.engine.compiled import one_blas_thread
from hstat.layout import DatasetFiles, RunFiles
from hstat.records import DependenceRecord, TestRecord
from hstat.stages.dependence import load_dependence, observations
from hstat.stages.loading import load_as_analysed, load_dataset
from hstat.statistics import variants
from hstat.statistics.evidence import evidence_of, scale_for
from hstat.statistics.score_test.design import design_or_reason
from hstat.statistics.verdicts import Evidence
from hstat.storage import write_table


def run(files: DatasetFiles, threads: int, *, variant: str) -> None:
    if variant.startswith(variants.OF_MODEL):
        of_model = RunFiles(files.folder / variant.removeprefix(variants.OF_MODEL))
        loaded = load_as_analysed(of_model)
        data = observations(loaded, scale_for(loaded.output) == "log")
    else:
        dataset = load_dataset(files, group_dummies=not variant.endswith(variants.DUMMIES))
        data = observations(dataset, variant.startswith(variants.LOG))
    with one_blas_thread():
        evidence = evidence_of(
            data, design_or_reason(data, threads), load_dependence(files), threads
        )
    write_table(evidence.table, files.pair_test(variant))
    evidence.test.write(files.pair_test_record(variant))


def load_evidence(files: DatasetFiles, variant: str) -> Evidence:
    return Evidence(
        pd.read_parquet(files.pair_test(variant)),
        TestRecord.read(files.pair_test_record(variant)),
        DependenceRecord.read(files.dependence),
    )
