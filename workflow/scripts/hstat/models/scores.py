"""How well a model predicts, and how much each feature contributes to that."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn import metrics

from hstat.arrays import Floats
from hstat.models.model import Model, label

# Shuffles are repeated, or rows sampled, so that each feature costs about this many predictions.
_SHUFFLED_ROWS = 5_000
_MOST_SHUFFLES = 5
_CELLS_PER_CALL = 4_000_000
_CELLS_IN_ALL = 200_000_000


@dataclass(frozen=True)
class Rows:
    X: pd.DataFrame
    y: pd.Series
    weights: Floats | None

    def take(self, rows: np.ndarray) -> "Rows":
        weights = None if self.weights is None else self.weights[rows]
        return Rows(self.X.iloc[rows], self.y.iloc[rows], weights)


def score(model: Model, rows: Rows) -> tuple[dict[str, float], bool]:
    """The scores, and whether the model predicts these rows better than the best constant."""
    weights = rows.weights
    if model.classes is None:
        predicted = model.response(rows.X)[0]
        error = metrics.mean_squared_error(rows.y, predicted, sample_weight=weights)
        mean = np.average(rows.y, weights=weights)
        constant_error = np.average((rows.y - mean) ** 2, weights=weights)
        return {
            "rmse": float(np.sqrt(error)),
            "mae": metrics.mean_absolute_error(rows.y, predicted, sample_weight=weights),
            "r2": float(1 - error / constant_error) if constant_error else np.nan,
        }, bool(error < constant_error)
    actual = _class_codes(model, rows.y)
    has_probabilities = model.predictor.has_probabilities
    class_scores = model.response(rows.X) if has_probabilities else model.raw_score(rows.X)
    chosen = class_scores.argmax(axis=0) if len(class_scores) > 1 else (class_scores[0] > 0) * 1
    scores = {"accuracy": metrics.accuracy_score(actual, chosen, sample_weight=weights)}
    for average in ("macro", "weighted"):
        scores[f"f1_{average}"] = metrics.f1_score(
            actual, chosen, average=average, sample_weight=weights, zero_division=0
        )
    shares = np.bincount(actual, weights) / (len(actual) if weights is None else weights.sum())
    # Good probabilities count too: with a rare class, accuracy seldom beats the commonest class.
    better_probabilities = has_probabilities and (
        _squared_error(class_scores, _truth(model, rows.y), weights) < 1 - shares @ shares
    )
    return scores, bool(scores["accuracy"] > shares.max() + 1e-12 or better_probabilities)


def permutation_importance(model: Model, rows: Rows, random_state: int) -> pd.DataFrame:
    """The rise in mean squared error (for classes, the Brier score) when a feature is shuffled."""
    random = np.random.default_rng(random_state)
    rows = rows.take(random.permutation(len(rows.y))[:_SHUFFLED_ROWS])
    count = len(rows.y)
    used, width = _used_features(model), len(model.encoding.columns)
    affordable = min(_SHUFFLED_ROWS // count, _CELLS_IN_ALL // (count * width * len(used) + 1))
    repeats = min(max(affordable, 1), _MOST_SHUFFLES)
    shuffled = np.concatenate([random.permutation(count) for _ in range(repeats)])
    repeated = rows.take(np.tile(np.arange(count), repeats))
    truth = _truth(model, repeated.y)
    before = _squared_error(model.response(rows.X), truth[:, :count], rows.weights)
    rise = dict.fromkeys(rows.X.columns, 0.0)
    per_call = max(1, _CELLS_PER_CALL // (len(shuffled) * width))
    for start in range(0, len(used), per_call):
        names = used[start : start + per_call]
        altered = pd.concat([repeated.X] * len(names), ignore_index=True)
        for place, name in enumerate(names):
            source = np.tile(np.arange(count), (len(names), repeats))
            source[place] = shuffled
            altered[name] = rows.X[name].array.take(source.ravel())
        parts = np.split(model.response(altered), len(names), axis=1)
        for name, predicted in zip(names, parts, strict=True):
            rise[name] = _squared_error(predicted, truth, repeated.weights) - before
    return pd.DataFrame({"feature": list(rise), "permutation_importance": list(rise.values())})


def _used_features(model: Model) -> list[str]:
    columns, ensemble = model.encoding.columns, model.predictor.ensemble
    used = list(range(len(columns)))
    if ensemble is not None:
        used = np.flatnonzero(np.bincount(ensemble.nodes.column[ensemble.nodes.left >= 0])).tolist()
    return list(dict.fromkeys(columns[position].feature for position in used))


def _class_codes(model: Model, y: pd.Series) -> np.ndarray:
    """The model's classes come first, then any that it has never seen."""
    codes, distinct = pd.factorize(y)
    places = {label(name): place for place, name in enumerate(model.classes or ())}
    return np.array([places.setdefault(label(name), len(places)) for name in distinct])[codes]


def _truth(model: Model, y: pd.Series) -> Floats:
    """What a perfect model would predict, of shape (outputs, rows)."""
    if model.classes is None:
        return y.to_numpy(np.float64)[None]
    return (np.arange(len(model.classes))[:, None] == _class_codes(model, y)).astype(np.float64)


def _squared_error(predicted: Floats, truth: Floats, weights: Floats | None) -> float:
    return float(np.average(((predicted - truth) ** 2).sum(axis=0), weights=weights))
