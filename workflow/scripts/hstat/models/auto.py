"""`model_type: auto`: the candidates that suit a table, and the choice among them."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from hstat.arrays import Ints
from hstat.models.fitting import Learner
from hstat.models.scores import ObservedRows, Predictions, with_suffix
from hstat.models.splitting import Split, sample_units
from hstat.models.validation import out_of_fold

# Unless `cv_folds` is set, the candidates are compared on about this many rows at most.
MOST_COMPARED_ROWS = 30_000
_LARGE_TABLE = 5_000
_MOST_BOOSTED_CLASSES = 20
# A plain forest takes a column for each level, and so does plain boosting from here on.
_MOST_DUMMIES = 255
_ROUNDS = (5, 10, 20, 35, 50, 75, 100, 150, 200)
_REFERENCE_ROWS = {"regression": 4_000, "classification": 1_500}
# The gap in R2, or in log loss, from which a model is called weak.
_CLEAR_GAP = 0.05


def default_folds(rows: int) -> int:
    return 5 if rows < _LARGE_TABLE else 3


@dataclass(frozen=True)
class TableShape:
    """What the candidates are fitted to the size of."""

    rows: int  # that train
    features: int
    classes: int  # 0 for a number
    levels: tuple[int, ...] = ()  # of each category

    @classmethod
    def of(cls, X: pd.DataFrame, y: pd.Series, task: str) -> Self:
        """`y` is of the training rows."""
        levels = tuple(len(dtype.categories) for dtype in X.dtypes if dtype == "category")
        return cls(len(y), X.shape[1], y.nunique() if task == "classification" else 0, levels)

    def rounds(self, most: int) -> int:
        """Fewer where a round is dear: it grows a tree for each class, on every feature."""
        return max(round(most / max(self.classes / 2, 1) / max(self.features / 300, 1)), 10)


def candidate(name: str, shape: TableShape, random_state: int, threads: int) -> Learner | None:
    """One of `catalog.CANDIDATES` as it suits the table, or None if it does not.

    A booster's `n_estimators` is the most that is tried.
    """
    is_large, is_huge = shape.rows >= _LARGE_TABLE, shape.rows > MOST_COMPARED_ROWS
    can_boost = shape.classes <= _MOST_BOOSTED_CLASSES
    # A forest with more leaves would take long to explain.
    leaf = max(shape.rows // 500, 2)
    forest = {"n_estimators": 100, "max_depth": 0, "max_features": 0.6, "min_samples_leaf": leaf}
    settings: dict[str, Any]
    match name:
        case "splines_boosting" if can_boost:
            model_type = "spline_trees"
            rounds, depth = (200, 6) if is_large else (100, 3)
            settings = {"n_estimators": shape.rounds(rounds), "max_depth": depth}
        case "splines_forest" if shape.classes <= 2 and not is_huge:
            model_type, settings = "spline_trees", {"trees": "forest", **forest}
        case "boosting" if can_boost and max(shape.levels, default=0) <= _MOST_DUMMIES:
            model_type = "hist_gradient_boosting"
            settings = {"n_estimators": shape.rounds(300), "max_depth": 6 if is_large else 4}
            settings |= {"min_samples_leaf": 20 if is_large else 5, "l2_regularization": 1.0}
        case "forest" if not can_boost or (not is_huge and sum(shape.levels) <= _MOST_DUMMIES):
            model_type, settings = "extra_trees", forest
            if shape.classes:  # a probability needs more rows in its leaf than a mean does
                model_type = "random_forest"
                settings = forest | {"max_features": "sqrt", "min_samples_leaf": max(leaf // 2, 4)}
        case _:
            return None
    task = "classification" if shape.classes else "regression"
    return Learner(model_type, settings, task, random_state, threads)


def try_candidate(
    name: str, learner: Learner, rows: ObservedRows, folds: Ints | None, unit_rows: float = 1
) -> dict[str, Any]:
    """Its row of candidates.parquet. `unit_rows` is the mean size of the sets of dependent rows."""
    settings, scores = learner.settings, {}
    if folds is not None:
        tried = _variants(name, learner, rows, folds, unit_rows)
        settings, predicted = min(tried, key=lambda one: rows.mean(one[1].losses(rows.y)))
        scores = with_suffix(predicted.scores(rows), "_cv")
    described = {"model_type": learner.model_type, "settings": json.dumps(settings)}
    return {"candidate": name, **described, **scores}


def _variants(
    name: str, learner: Learner, rows: ObservedRows, folds: Ints, unit_rows: float
) -> Iterator[tuple[dict[str, Any], Predictions]]:
    """The few settings within a candidate that the folds decide, each with its predictions."""
    fits, most = [learner.settings], learner.settings["n_estimators"]
    if learner.model_type == "spline_trees" and unit_rows >= 2:
        # Halfway, on a log scale, between rows that are independent and a unit that is one row.
        fits.append(learner.settings | {"design_effect": round(unit_rows**0.5, 1)})
    rounds = [*(n for n in _ROUNDS if n < most), most] if name.endswith("boosting") else []
    for settings in fits:
        predicted = out_of_fold(replace(learner, settings=settings), rows, folds, rounds)
        for count, one in zip(rounds or [most], predicted, strict=True):
            yield settings | {"n_estimators": count}, one


def choose(candidates: pd.DataFrame, needs_log_odds: bool) -> pd.DataFrame:
    """Mark the candidate with the least loss. Where no folds could be made, the first."""
    losses = candidates.filter(["rmse_cv", "log_loss_cv"]).sum(axis=1)
    if needs_log_odds:  # a forest's probabilities reach 0 and 1
        losses = losses.where(candidates["candidate"] != "forest", np.inf)
    return candidates.assign(chosen=np.arange(len(losses)) == losses.to_numpy().argmin())


@dataclass(frozen=True)
class ReferenceComparison:
    """A named model beside a quick one, on the same test rows."""

    metric: str
    model: float
    reference: float
    is_clearly_better: bool


def compare_with_reference(
    learner: Learner, rows: ObservedRows, split: Split, predictions: Predictions
) -> ReferenceComparison | None:
    """Clearly better is by a wide gap, and by two standard errors of the rows' differences."""
    most = _REFERENCE_ROWS[learner.task]
    train = rows.take(split.train[sample_units(len(split.train), most, learner.random_state)])
    test, predicted = rows.take(split.test), predictions.take(split.test)
    quick = candidate(
        "splines_boosting", TableShape.of(train.X, train.y, learner.task), learner.random_state, 1
    )
    if quick is None or train.y.nunique() < 2 or len(test.y) < 2:
        return None
    quick = replace(quick, settings={"n_estimators": 10, "max_depth": 4, "learning_rate": 0.2})
    every = np.arange(len(train.y))
    model = quick.fit(quick.encode(train.X, every), train.X, every, train.y, train.weights)
    other = Predictions.of(model, test.X)
    metric = "r2" if learner.task == "regression" else "log_loss"
    own, theirs = predicted.scores(test)[metric], other.scores(test)[metric]
    if np.isnan(own):
        return None
    gains = predicted.losses(test.y) - other.losses(test.y)
    gains *= 1 if test.weights is None else test.weights
    is_sure = gains.mean() > 2 * gains.std(ddof=1) / np.sqrt(len(gains))
    return ReferenceComparison(
        metric, own, theirs, bool(is_sure and abs(own - theirs) > _CLEAR_GAP)
    )
