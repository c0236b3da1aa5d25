"""Reading back what earlier stages wrote."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from hstat.arrays import Floats, Ints
from hstat.engine.explainer import Explainer
from hstat.errors import HstatError, listed
from hstat.layout import DatasetFiles, RunFiles
from hstat.models.encoding import Encoding
from hstat.models.files import match_stored
from hstat.models.groups import FeatureGroups, grouped
from hstat.models.model import Model, trained
from hstat.models.output import Output, explain
from hstat.records import DatasetRecord, OutputRecord, TrainingRecord
from hstat.statistics.grid import grids_from_table


@dataclass(frozen=True)
class Dataset:
    X: pd.DataFrame  # the columns that a model takes
    y: pd.Series
    weights: Floats | None
    task: str
    groups: FeatureGroups = field(default_factory=FeatureGroups, kw_only=True)

    @cached_property
    def features(self) -> pd.DataFrame:
        """As they are reported: a feature group is one column."""
        return self.groups.features(self.X)


@dataclass(frozen=True)
class RunInMemory(RunFiles):
    """A run of a model and a table that are not stored, whose other files are."""

    explained: Output
    X: pd.DataFrame
    weights: Floats | None

    @property
    def task(self) -> str:
        return "regression" if self.explained.model.classes is None else "classification"


@dataclass(frozen=True)
class LoadedRun(Dataset):
    files: RunFiles
    output: Output

    def explainer(self, threads: int, grids: Mapping[int, pd.Series] | None = None) -> Explainer:
        return Explainer(self.output, self.X, self.weights, threads, grids)

    @cached_property
    def background(self) -> Ints:
        return pd.read_parquet(self.files.background)["row"].to_numpy()


def load_dataset(files: DatasetFiles, group_dummies: bool) -> Dataset:
    record = DatasetRecord.read(files.record)
    # Column by column, so that the table is never in memory twice.
    table = pq.read_table(files.processed).to_pandas(split_blocks=True, self_destruct=True)
    pa.default_memory_pool().release_unused()
    X = table[record.features]
    X, groups = grouped(X, record.feature_groups, group_dummies)
    if len(features := groups.columns_by_feature(X)) < 2:
        raise HstatError(
            f"{record.path} has one feature only, {listed(features)}, and an interaction needs "
            "two. Add columns to `feature_cols`."
        )
    weights = table[record.weight].to_numpy(np.float64, copy=True) if record.weight else None
    return Dataset(X, table[record.target], weights, record.task, groups=groups)


def load_training_data(files: RunFiles) -> tuple[Dataset, Ints]:
    """The dataset as the run analyses it, and the rows of its training part."""
    split = pd.read_parquet(files.split)
    dataset = load_dataset(files.dataset, TrainingRecord.read(files.training).group_dummies)
    return dataset, split.loc[split["part"] == "train", "row"].to_numpy()


def load_encoding(files: RunFiles) -> Encoding:
    return Encoding.from_table(pd.read_parquet(files.encoding))


def load_grids(files: RunFiles, X: pd.DataFrame) -> dict[int, pd.Series]:
    return grids_from_table(pd.read_parquet(files.grid), X)


def load_run(files: RunFiles, *, scale: str, multiclass: str, positive_class: Any) -> LoadedRun:
    if isinstance(files, RunInMemory):
        columns = (files.X, pd.Series(), files.weights, files.task)
        return LoadedRun(*columns, files, files.explained, groups=files.explained.groups)
    training = TrainingRecord.read(files.training)
    data = load_dataset(files.dataset, training.group_dummies)
    model = _load_model(files, training, data)
    output = explain(
        model,
        data.X,
        scale=scale,
        multiclass=multiclass,
        positive_class=positive_class,
        groups=data.groups,
    )
    return LoadedRun(data.X, data.y, data.weights, data.task, files, output, groups=data.groups)


def load_as_analysed(files: RunFiles) -> LoadedRun:
    """With the output that the run's statistics are of."""
    return load_run(files, **asdict(OutputRecord.read(files.output).output_settings))


def _load_model(files: RunFiles, training: TrainingRecord, data: Dataset) -> Model:
    estimator = joblib.load(files.model)
    if training.model_type == "file":
        return match_stored(estimator, data.X, data.y, training.model_parameters)
    described = (training.model_classes, str(data.y.name), training.target_factor)
    return trained(estimator, load_encoding(files), *described)
