"""Split the rows, fit or load the model, and score it."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from hstat.arrays import unused_name
from hstat.layout import DatasetFiles, RunFiles
from hstat.models import auto, catalog, constraints
from hstat.models.encoding import dummy_columns
from hstat.models.files import load_estimator, match_to_table
from hstat.models.fitting import Learner
from hstat.models.levels import label
from hstat.models.model import Model
from hstat.models.scores import ObservedRows, Predictions, permutation_importance, with_suffix
from hstat.models.validation import out_of_fold
from hstat.records import DatasetRecord, FitRecord, ReferenceScores, TrainingRecord
from hstat.stages.loading import Dataset, load_dataset
from hstat.stages.partition import Partition, load_partition
from hstat.storage import atomic, write_table

_CANDIDATE_COLUMNS = {"candidate": "str", "model_type": "str", "settings": "str", "chosen": "bool"}


@dataclass(frozen=True)
class _Trained:
    model: Model
    predictions: Predictions  # of all rows
    split: pd.DataFrame
    scores: dict[str, float]
    importance: pd.DataFrame
    record: FitRecord
    too_small_to_stratify: bool = False
    candidates: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=[*_CANDIDATE_COLUMNS]).astype(
            _CANDIDATE_COLUMNS
        )
    )


def run(
    files: RunFiles,
    threads: int,
    *,
    model_type: str,
    model_settings: dict[str, Any],
    random_state: int,
    test_size: float,
    stratify: bool,
    group_dummies: bool,
    cv_folds: int = 0,
    split_by_unit: bool = True,
    scale: str = "probability",
) -> None:
    data = load_dataset(files.dataset, group_dummies)
    if model_type == "file":
        trained = _from_file(data, **catalog.with_defaults("file", model_settings))
    else:
        catalog.check_for_task(model_type, model_settings, data.task)
        partition = load_partition(
            files.dataset,
            data,
            is_auto=model_type == "auto",
            random_state=random_state,
            test_size=test_size,
            stratify=stratify,
            cv_folds=cv_folds,
            split_by_unit=split_by_unit,
        )
        learner = Learner(model_type, model_settings, data.task, random_state, threads)
        if model_type == "auto":
            needs_log_odds = data.task == "classification" and scale != "probability"
            candidates = auto.choose(_read_candidates(files), needs_log_odds)
            trained = _fit_chosen(data, learner, partition, candidates)
        else:
            settings = _with_feature_names(learner, files.dataset, group_dummies)
            trained = _fit_named(data, replace(learner, settings=settings), partition)
    with atomic(files.model) as partial:
        joblib.dump(trained.model.predictor.model, partial)
    write_table(trained.model.encoding.to_table(), files.encoding)
    _write(files, data, trained, model_type, group_dummies)


def record_given(files: RunFiles, model: Model, data: Dataset) -> None:
    """What `run` writes about a model from a file, for a model that stays in memory."""
    _write(files, data, _score_given(model, data, {}), "file", group_dummies=True)


def _write(
    files: RunFiles, data: Dataset, trained: _Trained, model_type: str, group_dummies: bool
) -> None:
    model, is_class = trained.model, data.task == "classification"
    record = TrainingRecord(
        **FitRecord.fields_of(trained.record),
        task=data.task,
        target=str(data.y.name),
        classes=[label(name) for name in sorted(data.y.unique())] if is_class else [],
        prepared_rows=len(data.y),
        features=len(data.groups.columns_by_feature(data.X)),
        weighted=data.weights is not None,
        group_dummies=group_dummies,
        model_type=model_type,
        model_class=model.predictor.full_name,
        too_small_to_stratify=trained.too_small_to_stratify,
        model_classes=model.classes,
        target_factor=model.target_factor,
    )
    for table, path in (
        (trained.split, files.split),
        (pd.DataFrame(trained.scores.items(), columns=["metric", "value"]), files.scores),
        (_prediction_table(trained, data.y), files.predictions),
        (trained.candidates, files.candidates),
        (trained.importance, files.permutation),
    ):
        write_table(table, path)
    record.write(files.training)


def _read_candidates(files: RunFiles) -> pd.DataFrame:
    tables = [pd.read_parquet(files.candidate(name)) for name in catalog.CANDIDATES]
    return pd.concat([table for table in tables if len(table)], ignore_index=True)


def _fit_chosen(
    data: Dataset, learner: Learner, partition: Partition, candidates: pd.DataFrame
) -> _Trained:
    chosen = candidates[candidates["chosen"]].iloc[0]
    settings = json.loads(chosen["settings"])
    learner = replace(learner, model_type=chosen["model_type"], settings=settings)
    trained = _fit(data, learner, partition)
    record = replace(trained.record, candidate=chosen["candidate"], candidates=len(candidates))
    scores = trained.scores | chosen.filter(like="_cv").to_dict()
    return replace(trained, scores=scores, record=record, candidates=candidates)


def _fit_named(data: Dataset, learner: Learner, partition: Partition) -> _Trained:
    trained = _fit(data, learner, partition)
    rows, split = ObservedRows(data.X, data.y, data.weights), partition.split
    if partition.folds is not None:
        validated = rows.take(partition.validated)
        (predicted,) = out_of_fold(learner, validated, partition.folds)
        trained.scores.update(with_suffix(predicted.scores(validated), "_cv"))
    found = auto.compare_with_reference(learner, rows, split, trained.predictions)
    if found is None:
        return trained
    scores = ReferenceScores(metric=found.metric, model=found.model, reference=found.reference)
    record = replace(trained.record, weak_model=found.is_clearly_better, reference=scores)
    return replace(trained, record=record)


def _fit(data: Dataset, learner: Learner, partition: Partition) -> _Trained:
    split, rows = partition.split, ObservedRows(data.X, data.y, data.weights)
    encoding = learner.encode(data.X, split.train)
    model = learner.fit(encoding, data.X, split.train, data.y.iloc[split.train], data.weights)
    predictions = Predictions.of(model, data.X)
    test, on_test = rows.take(split.test), predictions.take(split.test)
    # Scores need no features, and a copy of most of a large table would be costly.
    train = replace(rows, X=data.X.iloc[:, :0]).take(split.train)
    scores = on_test.scores(test) | with_suffix(
        predictions.take(split.train).scores(train), "_train"
    )
    fitted = learner.as_fitted(model, len(split.train))
    record = FitRecord(
        poor_model=not on_test.beat_a_constant(test),
        model_parameters=fitted.arguments,
        scores_on="test",
        train_rows=len(split.train),
        test_rows=len(split.test),
        stratified=split.stratified,
        split_by=partition.split_by,
        cv_folds=partition.fold_count,
        cv_rows=len(partition.validated),
        fitted_type=learner.model_type,
        fitted_settings=learner.settings,
        fitted_trees=fitted.trees,
        fitted_depth=fitted.depth,
    )
    importance = permutation_importance(model, test, learner.random_state, data.groups)
    return _Trained(
        model,
        predictions,
        partition.to_table(),
        scores,
        importance,
        record,
        split.too_small_to_stratify,
    )


def _with_feature_names(
    learner: Learner, files: DatasetFiles, group_dummies: bool
) -> dict[str, Any]:
    """The learner's settings, with constraints by name."""
    settings = catalog.with_main_names(learner.model_type, learner.settings)
    if settings.get("library_defaults") or not constraints.are_in(settings):
        return settings
    names = DatasetRecord.read(files.record).features
    dummies = (
        [] if group_dummies else dummy_columns(pd.read_parquet(files.processed, columns=names))
    )
    analysed = {
        name: [dummy.column for dummy in dummies if dummy.feature == name] or [name]
        for name in names
    }
    notes = pd.read_parquet(files.preparation)
    # A level that never occurs is noted too, with its feature as the detail.
    is_constant = notes["decision"].isin(["constant", "empty"]) & ~notes["detail"].isin(names)
    features = constraints.FeatureNames(analysed, notes.loc[is_constant, "column"].tolist())
    return constraints.by_name(settings, features)


def _from_file(data: Dataset, path: str, trust_pickle: bool, **options: Any) -> _Trained:
    estimator = load_estimator(Path(path), trust_pickle)
    model = match_to_table(estimator, data.X, data.y, data.task, **options)
    return _score_given(model, data, options)


def _score_given(model: Model, data: Dataset, options: dict[str, Any]) -> _Trained:
    """The model may have seen any of the rows, so there is no test part."""
    rows, predictions = ObservedRows(data.X, data.y, data.weights), Predictions.of(model, data.X)
    split = pd.DataFrame({"row": np.arange(len(data.y)), "part": "all", "fold": None})
    features = list(data.groups.columns_by_feature(data.X))
    return _Trained(
        model,
        predictions,
        split.astype({"fold": "Int64"}),
        with_suffix(predictions.scores(rows), "_all_rows"),
        pd.DataFrame({"feature": features, "permutation_importance": np.nan}),
        FitRecord(poor_model=not predictions.beat_a_constant(rows), model_parameters=options),
    )


def _prediction_table(trained: _Trained, y: pd.Series) -> pd.DataFrame:
    rows = trained.split[["row", "part"]].sort_values("row", ignore_index=True)
    table = rows.join(trained.predictions.to_table())
    name = unused_name(str(y.name), table.columns)
    if trained.model.classes is not None:
        codes, classes = pd.factorize(y)
        y = pd.Series(np.array([label(one) for one in classes], object)[codes])
    table.insert(2, name, y.to_numpy())
    return table
