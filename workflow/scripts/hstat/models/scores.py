"""What a model predicts, how well, and how much each feature contributes to that."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import metrics

from hstat.arrays import Floats, Ints, taken
from hstat.models.groups import FeatureGroups
from hstat.models.levels import label
from hstat.models.model import Model

# Shuffles are repeated, or rows sampled, so that each feature costs about this many predictions.
_SHUFFLED_ROWS = 5_000
_MOST_SHUFFLES = 5
_CELLS_PER_CALL = 4_000_000
_CELLS_IN_ALL = 200_000_000
# As in scikit-learn, a probability of 0 counts as this much.
_LEAST_PROBABILITY = np.finfo(np.float64).eps


@dataclass(frozen=True)
class ObservedRows:
    X: pd.DataFrame
    y: pd.Series
    weights: Floats | None

    def take(self, rows: Ints) -> "ObservedRows":
        weights = None if self.weights is None else self.weights[rows]
        return ObservedRows(self.X.iloc[rows], self.y.iloc[rows], weights)

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.weights))


@dataclass(frozen=True)
class Predictions:
    values: Floats  # (outputs, rows): the predictions, or a score for each class
    classes: list[Any] | None
    are_probabilities: bool = True  # otherwise decision scores

    @classmethod
    def of(cls, model: Model, X: pd.DataFrame) -> Self:
        if model.classes is None or model.predictor.has_probabilities:
            return cls(model.response(X), model.classes)
        scores = model.raw_score(X)
        return cls(
            np.vstack([-scores, scores]) if len(scores) == 1 else scores, model.classes, False
        )

    def take(self, rows: Ints) -> "Predictions":
        return Predictions(self.values[:, rows], self.classes, self.are_probabilities)

    def to_table(self) -> pd.DataFrame:
        if self.classes is None:
            return pd.DataFrame({"prediction": self.values[0]})
        names = np.array([label(name) for name in self.classes], object)
        table = pd.DataFrame({"prediction": names[self.values.argmax(axis=0)]})
        if not self.are_probabilities:
            return table
        return table.join(pd.DataFrame(self.values.T, columns="p_" + names))

    def scores(self, rows: ObservedRows) -> dict[str, float]:
        if self.classes is None:
            error, constant_error = self.squared_error(rows), _constant_error(rows, False)
            return {
                "rmse": float(np.sqrt(error)),
                "mae": rows.mean(np.abs(self.values[0] - rows.y.to_numpy())),
                "r2": 1 - error / constant_error if constant_error else np.nan,
            }
        actual, chosen = self._codes(rows.y), self.values.argmax(axis=0)
        scores = {"accuracy": rows.mean(actual == chosen)}
        for average in ("macro", "weighted"):
            scores[f"f1_{average}"] = metrics.f1_score(
                actual, chosen, average=average, sample_weight=rows.weights, zero_division=0
            )
        log_loss = rows.mean(self.losses(rows.y)) if self.are_probabilities else np.nan
        return scores | {"auc": self._auc(actual, rows.weights), "log_loss": log_loss}

    def losses(self, y: pd.Series) -> Floats:
        """By row: the squared error, or for classes the log loss."""
        if self.classes is None:
            return (self.values[0] - y.to_numpy(np.float64)) ** 2
        chance = (self.values * self._truth(y)).sum(axis=0)
        return -np.log(np.maximum(chance, _LEAST_PROBABILITY))

    def squared_error(self, rows: ObservedRows) -> float:
        """For classes, the Brier score."""
        return rows.mean(((self.values - self._truth(rows.y)) ** 2).sum(axis=0))

    def beat_a_constant(self, rows: ObservedRows) -> bool:
        is_class = self.classes is not None
        if self.are_probabilities and self.squared_error(rows) < _constant_error(rows, is_class):
            return True  # with a rare class, accuracy seldom beats the commonest class
        if not is_class:
            return False
        accuracy = rows.mean(self._codes(rows.y) == self.values.argmax(axis=0))
        return bool(accuracy > _class_shares(rows).max() + 1e-12)

    def _auc(self, actual: Ints, weights: Floats | None) -> float:
        """The mean over the classes present, each against the rest."""
        areas = [
            metrics.roc_auc_score(actual == code, scores, sample_weight=weights)
            for code, scores in enumerate(self.values)
            if 0 < np.count_nonzero(actual == code) < len(actual)
        ]
        return float(np.mean(areas)) if areas else np.nan

    def _codes(self, y: pd.Series) -> Ints:
        """The model's classes come first, then any that it has never seen."""
        codes, distinct = pd.factorize(y)
        places = {label(name): place for place, name in enumerate(self.classes or ())}
        return np.array([places.setdefault(label(name), len(places)) for name in distinct])[codes]

    def _truth(self, y: pd.Series) -> Floats:
        """What a perfect model would predict."""
        if self.classes is None:
            return y.to_numpy(np.float64)[None]
        return (np.arange(len(self.classes))[:, None] == self._codes(y)).astype(np.float64)


def with_suffix(scores: dict[str, float], suffix: str) -> dict[str, float]:
    return {name + suffix: value for name, value in scores.items()}


def permutation_importance(
    model: Model, rows: ObservedRows, random_state: int, groups: FeatureGroups | None = None
) -> pd.DataFrame:
    """The rise in mean squared error (for classes, the Brier score) when a feature is shuffled.

    The columns of a group are shuffled together.
    """
    features = (groups or FeatureGroups()).columns_by_feature(rows.X)
    random = np.random.default_rng(random_state)
    rows = rows.take(random.permutation(len(rows.y))[:_SHUFFLED_ROWS])
    count, width = len(rows.y), len(model.encoding.columns)
    split_on = model.used_columns()
    used = [name for name, own in features.items() if split_on.intersection(rows.X.columns[[*own]])]
    affordable = min(_SHUFFLED_ROWS // count, _CELLS_IN_ALL // (count * width * len(used) + 1))
    repeats = min(max(affordable, 1), _MOST_SHUFFLES)
    shuffled = np.concatenate([random.permutation(count) for _ in range(repeats)])
    repeated = rows.take(np.tile(np.arange(count), repeats))
    before = Predictions.of(model, rows.X).squared_error(rows)
    rise = dict.fromkeys(features, 0.0)
    per_call = max(1, _CELLS_PER_CALL // (len(shuffled) * width))
    for start in range(0, len(used), per_call):
        names = used[start : start + per_call]
        altered = pd.concat([repeated.X] * len(names), ignore_index=True)
        for place, name in enumerate(names):
            source = np.tile(np.arange(count), (len(names), repeats))
            source[place] = shuffled
            for column in rows.X.columns[[*features[name]]]:
                altered[column] = taken(rows.X[column], source.ravel())
        parts = np.split(model.response(altered), len(names), axis=1)
        for name, values in zip(names, parts, strict=True):
            rise[name] = Predictions(values, model.classes).squared_error(repeated) - before
    return pd.DataFrame({"feature": list(rise), "permutation_importance": list(rise.values())})


def _class_shares(rows: ObservedRows) -> Floats:
    sums = np.bincount(pd.factorize(rows.y)[0], rows.weights)
    return sums / sums.sum()


def _constant_error(rows: ObservedRows, is_class: bool) -> float:
    """The squared error of the best constant."""
    if is_class:
        return float(1 - np.sum(_class_shares(rows) ** 2))
    y = rows.y.to_numpy(np.float64)
    return rows.mean((y - rows.mean(y)) ** 2)
