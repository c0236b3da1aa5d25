"""Split the rows, fit or load the model, and score it."""

from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd

from hstat.layout import RunFiles
from hstat.models import catalog
from hstat.models.files import load_estimator, match_to_table
from hstat.models.fitting import Learner, split_rows
from hstat.models.model import Model, label
from hstat.models.scores import Rows, permutation_importance, score
from hstat.stages.loading import Dataset, load_dataset
from hstat.storage import atomic, write_json, write_table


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
) -> None:
    data = load_dataset(files.dataset, group_dummies)
    if model_type == "file":
        model, tables, facts = _from_file(data, **catalog.with_defaults("file", model_settings))
    else:
        catalog.check_for_task(model_type, model_settings, data.task)
        learner = Learner(model_type, model_settings, data.task, random_state, threads)
        model, tables, facts = _fit(data, learner, test_size, stratify)
    is_classification = data.task == "classification"
    facts |= {
        "task": data.task,
        "target": data.y.name,
        "classes": [label(name) for name in sorted(data.y.unique())] if is_classification else [],
        "prepared_rows": len(data.y),
        "features": data.X.shape[1],
        "weighted": data.weights is not None,
        "group_dummies": group_dummies,
        "model_type": model_type,
        "model_class": type(model.predictor.model).__name__,
        "model_classes": model.classes,
        "target_factor": model.target_factor,
    }
    with atomic(files.model) as partial:
        joblib.dump(model.predictor.model, partial)
    write_table(model.encoding.to_table(), files.encoding)
    for table, path in zip(tables, (files.split, files.scores, files.permutation), strict=True):
        write_table(table, path)
    write_json(facts, files.training)


_Trained = tuple[Model, tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame], dict[str, Any]]
"""The model, the tables of the split, the scores and the permutation importance, and facts."""


def _fit(data: Dataset, learner: Learner, test_size: float, stratify: bool) -> _Trained:
    stratify = stratify and data.task == "classification"
    split = split_rows(data.y, test_size, learner.random_state, stratify)
    encoding = learner.encode(data.X, split.train)
    model = learner.fit(encoding, data.X, split.train, data.y.iloc[split.train], data.weights)
    test = Rows(data.X, data.y, data.weights).take(split.test)
    scores, beats_constant = score(model, test)
    # The training rows stay in their shuffled order, on which a refit depends.
    parts = np.repeat(["train", "test"], [len(split.train), len(split.test)])
    rows = pd.DataFrame({"row": np.concatenate([split.train, split.test]), "part": parts})
    importance = permutation_importance(model, test, learner.random_state)
    facts = {
        "train_rows": len(split.train),
        "test_rows": len(split.test),
        "stratified": split.stratified,
        "too_small_to_stratify": stratify and not split.stratified,
        "scores_on": "test",
        "poor_model": not beats_constant,
        "model_parameters": learner.arguments,
    }
    return model, (rows, _score_table(scores, ""), importance), facts


def _from_file(data: Dataset, path: str, trust_pickle: bool) -> _Trained:
    """The model may have seen any of the rows, so there is no test part."""
    model = match_to_table(load_estimator(Path(path), trust_pickle), data.X, data.y, data.task)
    scores, beats_constant = score(model, Rows(data.X, data.y, data.weights))
    rows = pd.DataFrame({"row": np.arange(len(data.y)), "part": "all"})
    importance = pd.DataFrame({"feature": data.X.columns, "permutation_importance": np.nan})
    facts = {
        "train_rows": 0,
        "test_rows": 0,
        "stratified": False,
        "too_small_to_stratify": False,
        "scores_on": "all_rows",
        "poor_model": not beats_constant,
        "model_parameters": {},
    }
    return model, (rows, _score_table(scores, "_all_rows"), importance), facts


def _score_table(scores: dict[str, float], suffix: str) -> pd.DataFrame:
    return pd.DataFrame({"metric": [name + suffix for name in scores], "value": scores.values()})
