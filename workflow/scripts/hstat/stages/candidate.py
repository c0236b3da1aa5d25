"""Cross-validate one candidate of `model_type: auto`."""

import pandas as pd

from hstat.layout import RunFiles
from hstat.models import auto
from hstat.models.scores import ObservedRows
from hstat.stages.loading import load_dataset
from hstat.stages.partition import load_partition
from hstat.storage import write_table


def run(
    files: RunFiles,
    threads: int,
    *,
    name: str,
    random_state: int,
    test_size: float,
    stratify: bool,
    group_dummies: bool,
    cv_folds: int = 0,
    split_by_unit: bool = True,
) -> None:
    """The file has one row, or none if the candidate does not suit the table."""
    data = load_dataset(files.dataset, group_dummies)
    partition = load_partition(
        files.dataset,
        data,
        is_auto=True,
        random_state=random_state,
        test_size=test_size,
        stratify=stratify,
        cv_folds=cv_folds,
        split_by_unit=split_by_unit,
    )
    shape = auto.TableShape.of(data.X, data.y.iloc[partition.split.train], data.task)
    learner = auto.candidate(name, shape, random_state, threads)
    tried = []
    if learner is not None:
        rows = ObservedRows(data.X, data.y, data.weights).take(partition.validated)
        tried = [
            auto.try_candidate(name, learner, rows, partition.folds, float(partition.unit_rows))
        ]
    write_table(pd.DataFrame(tried), files.candidate(name))
