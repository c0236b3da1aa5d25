"""The null hypothesis "no interaction anywhere": an additive model, and responses drawn from it."""

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import KFold

from hstat.arrays import Floats, Ints
from hstat.models.encoding import encode_for_training

_MOST_STUMPS = 2000
_PATIENCE = 30
_FOLDS = 5
# With this many rows, one fold tells the best number of stumps well enough.
_ROWS_TO_VALIDATE = 2000


def fit_additive(
    X: pd.DataFrame, y: pd.Series, weights: Floats | None, task: str, random_state: int
) -> pd.DataFrame:
    """Boosted stumps, as many as validate best: `fitted` and `residual`, or probabilities."""
    encoding = encode_for_training(X, np.arange(len(X)), accepts_nan=True, native_levels=0)
    matrix = encoding.apply(X).to_numpy()
    shares = np.ones(len(y)) if weights is None else weights / weights.mean()
    if task == "regression":
        centre, spread = y.mean(), y.std() or 1.0
        response = ((y - centre) / spread).to_numpy()
    else:
        response, classes = pd.factorize(y, sort=True)
    kind = HistGradientBoostingRegressor if task == "regression" else HistGradientBoostingClassifier
    stumps = kind(max_depth=1, min_samples_leaf=5, learning_rate=0.3, random_state=random_state)
    count = _best_count(stumps, matrix, response, shares, random_state)
    stumps.set_params(max_iter=count, early_stopping=False).fit(matrix, response, shares)
    if task == "regression":
        fitted = stumps.predict(matrix) * spread + centre
        return pd.DataFrame({"fitted": fitted, "residual": y.to_numpy() - fitted})
    return pd.DataFrame(stumps.predict_proba(matrix), columns=[f"p_{name}" for name in classes])


def simulate(
    additive: pd.DataFrame, y: pd.Series, random: np.random.Generator, *, positive: bool
) -> pd.Series:
    """A response without interactions. `positive` is for losses that allow no negative one."""
    if "residual" in additive:
        # Random signs keep each row's own amount of noise.
        signs = random.choice([-1.0, 1.0], len(y))
        drawn = (additive["fitted"] + signs * additive["residual"]).to_numpy()
        return pd.Series(np.where(positive & (drawn <= 0), y, drawn), name=y.name)
    probabilities = additive.to_numpy()
    codes = (probabilities.cumsum(axis=1)[:, :-1] < random.random((len(y), 1))).sum(axis=1)
    actual, classes = pd.factorize(y, sort=True)
    # The refitted model must know every class: one that was not drawn keeps its own rows.
    while len(absent := np.setdiff1d(actual, codes)):
        codes = np.where(np.isin(actual, absent), actual, codes)
    return pd.Series(classes[codes], name=y.name)


def _best_count(
    stumps: HistGradientBoostingRegressor | HistGradientBoostingClassifier,
    matrix: Floats,
    response: Floats | Ints,
    shares: Floats,
    random_state: int,
) -> int:
    stumps.set_params(max_iter=_MOST_STUMPS, early_stopping=True, n_iter_no_change=_PATIENCE)
    folds = KFold(min(_FOLDS, len(matrix)), shuffle=True, random_state=random_state).split(matrix)
    curves, validated = [], 0
    for train, held_out in folds:
        if isinstance(stumps, HistGradientBoostingClassifier):
            # Each class's first row always trains, so that no fold lacks a class.
            first = np.unique(response, return_index=True)[1]
            train, held_out = np.union1d(train, first), np.setdiff1d(held_out, first)
        if len(held_out) and validated < _ROWS_TO_VALIDATE:
            check = {"X_val": matrix[held_out], "y_val": response[held_out]}
            check["sample_weight_val"] = shares[held_out]
            stumps.fit(matrix[train], response[train], shares[train], **check)
            curves.append(stumps.validation_score_)
            validated += len(held_out)
    longest = max(map(len, curves), default=0)
    total = sum(np.pad(curve, (0, longest - len(curve)), mode="edge") for curve in curves)
    return max(1, int(np.argmax(total)))
