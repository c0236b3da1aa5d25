"""Find which rows are independent of each other, for the split, the test and the replicates."""

import numpy as np
import pandas as pd

from hstat.arrays import Ints
from hstat.engine.compiled import one_blas_thread
from hstat.layout import DatasetFiles
from hstat.records import DatasetRecord, DependenceRecord
from hstat.stages.loading import Dataset, load_dataset
from hstat.statistics.dependence import Dependence, find_dependence
from hstat.statistics.score_test.design import Observations, Scale, design_or_reason
from hstat.storage import write_table

_ADJUSTED = "adjusted:"


def run(files: DatasetFiles, threads: int, *, dependence: str) -> None:
    dataset = DatasetRecord.read(files.record)
    groups, time = (
        pd.read_parquet(files.processed, columns=[name])[name] if name else None
        for name in (dataset.group, dataset.time)
    )
    data = observations(_load_any(files, dataset), log_link=False)
    left_out = pd.read_parquet(files.left_out)
    with one_blas_thread():
        found = find_dependence(
            data,
            design_or_reason(data, threads)
            if dependence == "auto" or dataset.time
            else "not_searched",
            groups=groups,
            time=time,
            left_out=left_out.drop(columns=[dataset.group, dataset.time], errors="ignore"),
            search=dependence == "auto",
            threads=threads,
        )
    units = pd.DataFrame({"row": np.arange(len(found.unit)), "unit": found.unit})
    adjustments = {_ADJUSTED + name: column for name, column in found.adjustments.items()}
    write_table(units.assign(**adjustments), files.units)
    found.record.write(files.dependence)


def observations(data: Dataset, log_link: bool) -> Observations:
    scale: Scale = "logit" if data.task == "classification" else "log" if log_link else "response"
    return Observations(data.X, data.y, scale, data.weights, data.groups.members)


def load_dependence(files: DatasetFiles) -> Dependence:
    table = pd.read_parquet(files.units)
    adjustments = table.iloc[:, 2:].rename(columns=lambda name: name.removeprefix(_ADJUSTED))
    record = DependenceRecord.read(files.dependence)
    return Dependence(record, table["unit"].to_numpy(), adjustments)


def load_units(files: DatasetFiles, rows: Ints | slice = slice(None)) -> Ints | None:
    """Each row's unit, from 0, or None if every row is its own."""
    unit = pd.read_parquet(files.units, columns=["unit"])["unit"].to_numpy()
    return None if unit.max() + 1 == len(unit) else unit[rows]


def _load_any(files: DatasetFiles, dataset: DatasetRecord) -> Dataset:
    """A table with one category alone has pairs only as dummies."""
    return load_dataset(files, group_dummies=len(dataset.features) > 1)
