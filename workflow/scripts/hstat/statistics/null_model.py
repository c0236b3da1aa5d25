"""The null hypothesis "no interaction anywhere": an additive model, and responses drawn from it."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold
from sklearn.preprocessing import SplineTransformer

from hstat.arrays import Floats, Ints
from hstat.models.encoding import encode_for_training

_STUMPS = {"max_depth": 1, "min_samples_leaf": 5, "learning_rate": 0.3, "early_stopping": False}
# The stumps grow in these steps, until so many in a row have not lowered the held-out loss.
_STUMP_COUNTS, _PATIENCE = (40, 80, 140, 220, 350, 550, 850, 1300, 2000), 30
_FOLDS = 5
# This many held-out rows tell the best number of stumps well enough.
_ROWS_TO_VALIDATE = 2000
_KNOTS = 6
# Past this size of the spline basis, there are rows enough for stumps alone to follow a curve.
_MOST_BASIS_CELLS = 2 * 10**7


def fit_additive(
    X: pd.DataFrame,
    y: pd.Series,
    weights: Floats | None,
    task: str,
    random_state: int,
    units: Ints | None = None,
) -> pd.DataFrame:
    """At each row: `fitted` and `residual`, or the probability of each class."""
    units = np.arange(len(y)) if units is None else np.unique(units, return_inverse=True)[1]
    encoding = encode_for_training(X, np.arange(len(X)), accepts_nan=False, native_levels=0)
    matrix = encoding.apply(X).to_numpy()
    weights = np.ones(len(y)) if weights is None else weights / weights.mean()
    if task == "regression":
        centre, spread = y.mean(), y.std() or 1.0
        fitted, residual = _fit_numbers(
            matrix, (y.to_numpy() - centre) / spread, weights, units, random_state
        )
        return pd.DataFrame({"fitted": fitted * spread + centre, "residual": residual * spread})
    codes, classes = pd.factorize(y, sort=True)
    probabilities = _fit_classes(matrix, codes, weights, units, random_state)
    return pd.DataFrame(probabilities, columns=[f"p_{name}" for name in classes])


def simulate(
    additive: pd.DataFrame,
    y: pd.Series,
    random: np.random.Generator,
    allowed: tuple[float, float] = (-np.inf, np.inf),
    units: Ints | None = None,
) -> pd.Series:
    """A response without interactions. Where a number is not `allowed`, the row keeps its own.

    The rows of a unit share one random sign, which keeps their errors as alike as they are.
    """

    def random_signs() -> Floats:
        if units is None:
            return random.choice([-1.0, 1.0], len(y))
        return random.choice([-1.0, 1.0], units.max() + 1)[units]

    if "residual" in additive:
        # Random signs keep each row's own amount of noise.
        drawn = (additive["fitted"] + random_signs() * additive["residual"]).to_numpy()
        return pd.Series(
            np.where((allowed[0] < drawn) & (drawn < allowed[1]), drawn, y), name=y.name
        )
    probabilities = additive.to_numpy()
    actual, classes = pd.factorize(y, sort=True)
    bounds, places = probabilities.cumsum(axis=1), random.random(len(y))
    if units is not None:
        # A class's residual is a place in its own stretch of the cumulative probabilities.
        own = np.arange(len(y)), actual
        places = 0.5 + random_signs() * (bounds[own] - places * probabilities[own] - 0.5)
    codes = (bounds[:, :-1] < places[:, None]).sum(axis=1)
    # The refitted model must know every class: one that was not drawn keeps its own rows.
    while len(absent := np.setdiff1d(actual, codes)):
        codes = np.where(np.isin(actual, absent), actual, codes)
    return pd.Series(classes[codes], name=y.name)


def _fit_numbers(
    matrix: Floats, y: Floats, weights: Floats, units: Ints, random_state: int
) -> tuple[Floats, Floats]:
    """A smooth curve for each feature, then stumps for what steps remain."""
    basis = _spline_basis(matrix)

    def smooth(rows: Ints) -> Floats:
        curves = RidgeCV(np.logspace(-3, 2, 11)) if basis.shape[1] else DummyRegressor()
        return curves.fit(basis[rows], y[rows], weights[rows]).predict(basis)

    stumps = HistGradientBoostingRegressor(**_STUMPS, random_state=random_state)
    losses = [
        _held_out_losses(stumps, matrix, y - smooth(train), weights, train, held_out)
        for train, held_out in _folds(units, random_state, np.empty(0, int))
    ]
    count, held_out_loss = _best(losses)
    fitted = smooth(np.arange(len(y)))
    if count:
        stumps.set_params(max_iter=count).fit(matrix, y - fitted, weights)
        fitted = fitted + stumps.predict(matrix)
    # Residuals understate the noise by as much as held-out errors overstate it, and with too little
    # noise the replicates would invent too few interactions. The geometric mean lies between.
    loss = np.average((y - fitted) ** 2, weights=weights) / 2
    return fitted, (y - fitted) * (max(held_out_loss / loss, 1) ** 0.25 if loss else 1)


def _fit_classes(
    matrix: Floats, codes: Ints, weights: Floats, units: Ints, random_state: int
) -> Floats:
    stumps = HistGradientBoostingClassifier(**_STUMPS, random_state=random_state)
    one_of_each = np.unique(codes, return_index=True)[1]
    losses = [
        _held_out_losses(stumps, matrix, codes, weights, train, held_out)
        for train, held_out in _folds(units, random_state, one_of_each)
    ]
    stumps.set_params(max_iter=max(_best(losses)[0], 1))
    return stumps.fit(matrix, codes, weights).predict_proba(matrix)


def _spline_basis(matrix: Floats) -> Floats:
    """Empty where it would be huge, or too wide for the rows to determine."""
    rows, pieces, width = len(matrix), [], 0
    for column in matrix.T:
        piece = (column - column.min())[:, None] / (np.ptp(column) or 1)
        if not np.isin(piece, (0, 1)).all():  # two values need no curve
            knots = np.unique(np.quantile(piece, np.linspace(0, 1, _KNOTS), method="nearest"))
            piece = SplineTransformer(knots=knots[:, None]).fit_transform(piece)
        pieces.append(piece)
        width += piece.shape[1]
        if 2 * width > rows or width * rows > _MOST_BASIS_CELLS:
            return np.empty((rows, 0))
    return np.hstack(pieces)


def _folds(units: Ints, random_state: int, always_train: Ints) -> Iterator[tuple[Ints, Ints]]:
    validated, count = 0, units.max() + 1
    if count < 2:
        return
    folds = KFold(min(_FOLDS, count), shuffle=True, random_state=random_state)
    for _, held_out_units in folds.split(np.arange(count)):
        held_out = np.setdiff1d(np.flatnonzero(np.isin(units, held_out_units)), always_train)
        if len(held_out) and validated < _ROWS_TO_VALIDATE:
            validated += len(held_out)
            yield np.setdiff1d(np.arange(len(units)), held_out), held_out


def _held_out_losses(
    stumps: Any, matrix: Floats, y: np.ndarray, weights: Floats, train: Ints, held_out: Ints
) -> Floats:
    """After 0, 1, 2, ... stumps: half the squared error, or the log loss."""
    has_classes = is_classifier(stumps)
    constant = (DummyClassifier if has_classes else DummyRegressor)()
    constant.fit(matrix[train], y[train], weights[train])
    rows, truth = matrix[held_out], y[held_out]

    def loss(predicted: Floats) -> float:
        if has_classes:
            each = -np.log(np.maximum(predicted[np.arange(len(truth)), truth], 1e-300))
        else:
            each = (predicted - truth) ** 2 / 2
        return weights[held_out] @ each / weights[held_out].sum()

    first = loss(constant.predict_proba(rows) if has_classes else constant.predict(rows))
    growing, losses = clone(stumps).set_params(warm_start=True), [first]
    for count in _STUMP_COUNTS:
        growing.set_params(max_iter=count).fit(matrix[train], y[train], weights[train])
        stages = growing.staged_predict_proba if has_classes else growing.staged_predict
        for predicted in islice(stages(rows), len(losses) - 1, None):
            losses.append(loss(predicted))
            if (
                len(losses) > _PATIENCE
                and min(losses[-_PATIENCE:]) >= losses[-_PATIENCE - 1] - 1e-7
            ):
                return np.array(losses)
    return np.array(losses)


def _best(losses: list[Floats]) -> tuple[int, float]:
    """The number of stumps with the least mean loss over the folds, and that loss."""
    if not losses:
        return 0, 0.0
    longest = max(map(len, losses))
    mean = np.mean([np.pad(loss, (0, longest - len(loss)), mode="edge") for loss in losses], axis=0)
    return int(mean.argmin()), float(mean.min())
