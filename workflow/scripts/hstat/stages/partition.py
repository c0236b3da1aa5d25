"""Which rows train, which test, and their folds: the same for a run and for its candidates."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from hstat.arrays import Ints
from hstat.layout import DatasetFiles
from hstat.models import auto
from hstat.models.splitting import Split, Units, assign_folds, sample_units, split_rows
from hstat.records import DependenceRecord
from hstat.stages.loading import Dataset


@dataclass(frozen=True)
class Partition:
    split: Split
    split_by: str  # rows, groups, time, blocks or copies
    unit_rows: float  # the mean size of a unit
    validated: Ints  # the training rows that are cross-validated
    folds: Ints | None  # of those rows

    @property
    def fold_count(self) -> int:
        return 0 if self.folds is None else int(self.folds.max()) + 1

    def to_table(self) -> pd.DataFrame:
        # The training rows stay in their shuffled order, on which a refit depends.
        rows = np.concatenate([self.split.train, self.split.test])
        parts = np.repeat(["train", "test"], [len(self.split.train), len(self.split.test)])
        folds = pd.Series(self.folds, self.validated, "Int64") + 1
        return pd.DataFrame({"row": rows, "part": parts, "fold": folds.reindex(rows).array})


def load_partition(
    files: DatasetFiles,
    data: Dataset,
    *,
    is_auto: bool,
    random_state: int,
    test_size: float,
    stratify: bool,
    cv_folds: int,
    split_by_unit: bool,
) -> Partition:
    units, split_by = _load_units(files) if split_by_unit else (None, "rows")
    is_class = data.task == "classification"
    split = split_rows(data.y, test_size, random_state, stratify and is_class, units)
    rows, unit_rows = split.train, 1.0 if units is None else len(data.y) / (units.of_row.max() + 1)
    if is_auto and not cv_folds:
        cv_folds = auto.default_folds(len(rows))
        among = units and units.take(rows)
        rows = rows[sample_units(len(rows), auto.MOST_COMPARED_ROWS, random_state, among)]
    if cv_folds:
        among = units and units.take(rows)
        folds = assign_folds(data.y.iloc[rows], cv_folds, random_state, is_class, among)
        # A model needs two rows, and two units at least must be there to make two folds.
        if len(rows) - np.bincount(folds).max() >= 2:
            return Partition(split, split_by, unit_rows, rows, folds)
    return Partition(split, split_by, unit_rows, rows[:0], None)


def _load_units(files: DatasetFiles) -> tuple[Units | None, str]:
    unit = pd.read_parquet(files.units, columns=["unit"])["unit"].to_numpy()
    found = DependenceRecord.read(files.dependence)
    if found.kind == "time" and found.declared:
        return Units(unit, in_time=True), "time"
    if unit.max() + 1 == len(unit):
        return None, "rows"
    return Units(unit), {"none": "copies", "groups": "groups"}.get(found.kind, "blocks")
