"""Cross-validation: each row is predicted by a model that has not seen its fold."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.models.fitting import Learner
from hstat.models.model import Model
from hstat.models.scores import ObservedRows, Predictions


def out_of_fold(
    learner: Learner, rows: ObservedRows, folds: Ints, rounds: Sequence[int] = ()
) -> list[Predictions]:
    """One set of predictions; or, of a booster, one after each of the rising numbers of rounds."""
    is_class = learner.task == "classification"
    classes = pd.factorize(rows.y, sort=True)[1].tolist() if is_class else None
    values = np.zeros((len(rounds) or 1, len(classes or [0]), len(folds)))
    for fold in range(folds.max() + 1):
        train, held_out = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        y = rows.y.iloc[train]
        # A rare class may lie in one fold alone. Its probability is 0 there.
        outputs = [0] if classes is None else np.flatnonzero(pd.Index(classes).isin(y)).tolist()
        if is_class and len(outputs) == 1:
            values[:, outputs[0], held_out] = 1
            continue
        own = learner if classes is None else learner.for_classes([classes[i] for i in outputs])
        model = own.fit(learner.encode(rows.X, train), rows.X, train, y, rows.weights)
        X = rows.X.iloc[held_out]
        stages = _after_rounds(model, X, rounds) if rounds else [model.response(X)]
        for table, predicted in zip(values, stages, strict=True):
            table[np.ix_(np.array(outputs), held_out)] = predicted
    return [Predictions(table, classes) for table in values]


def _after_rounds(model: Model, X: pd.DataFrame, rounds: Sequence[int]) -> Iterator[Floats]:
    estimator = model.predictor.model
    staged = estimator.staged_predict if model.classes is None else estimator.staged_predict_proba
    for count, predicted in enumerate(staged(model.encoding.apply(X).to_numpy()), 1):
        if count in rounds:
            yield predicted.reshape(len(X), -1).T / model.target_factor
