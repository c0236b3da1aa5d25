"""Signs that an XGBoost model was trained with something that its file does not store."""

import numpy as np
import pandas as pd

from hstat.arrays import Floats
from hstat.errors import HstatError, listed
from hstat.models.levels import level_places
from hstat.models.model import Model

_CODES = (-99, -999, -9999, -99999, 999, 9999, 99999)
# These are ordinary numbers too, so only the target can tell. A sparse matrix leaves out zeros.
_ORDINARY = (0, -1, -9, 99)
_ROWS = 5_000
_STANDARD_ERRORS = 4
_LEAST_GAIN = 0.1  # of the squared error
_LEAST_BIAS = 0.25  # of the target's standard deviation


def require_no_marker(model: Model, X: pd.DataFrame, y: pd.Series | None = None) -> None:
    """Refuse a table that holds a number which the model seems to have taken for "missing"."""
    if model.predictor.knows_its_marker:
        return
    numbers = X.select_dtypes("number")
    lowest, highest = numbers.min(), numbers.max()
    for code in _CODES:
        at_an_end = numbers.columns[(lowest if code < 0 else highest) == code]
        if names := [name for name in at_an_end if _lies_apart(numbers[name], code)]:
            raise _unknown_marker(code, f"{listed(names)} holds {code}, far from its other values")
    if y is None:
        return
    rows, truth = _sample(model, X, y)
    errors = ((model.response(rows) - truth) ** 2).sum(axis=0)
    for code in (*_CODES, *_ORDINARY):
        marked = {name: rows[name].mask(rows[name] == code) for name in numbers}
        if not any((rows[name] == code).any() for name in numbers):
            continue
        gain = errors - ((model.response(rows.assign(**marked)) - truth) ** 2).sum(axis=0)
        if gain.mean() > max(_LEAST_GAIN * errors.mean(), _chance(gain)):
            raise _unknown_marker(code, f"the model fits far better with {code} read as missing")


def require_no_margin(model: Model, X: pd.DataFrame, y: pd.Series) -> None:
    """Trees that were fitted around an offset miss the target's mean without it."""
    if not model.predictor.fits_the_mean:
        return
    rows, truth = _sample(model, X, y)
    residuals = truth[-1] - model.response(rows)[-1]
    if abs(residuals.mean()) > max(_LEAST_BIAS * truth[-1].std(), _chance(residuals)):
        raise HstatError(
            f"The model's predictions miss the mean of {y.name!r} by {abs(residuals.mean()):.3g}, "
            "as when it was trained with an offset, which XGBoost's file does not store. Set "
            "`base_margin` to the offset's column, or `base_margin: false` if there was none."
        )


def _lies_apart(column: pd.Series, code: int) -> bool:
    others = column[column != code]
    return bool((others - code).abs().min() > others.max() - others.min() > 0)


def _sample(model: Model, X: pd.DataFrame, y: pd.Series) -> tuple[pd.DataFrame, Floats]:
    """Some rows, and what a perfect model would predict for them."""
    rows = np.random.default_rng(0).permutation(len(X))[:_ROWS]
    if model.classes is None:
        return X.iloc[rows], y.iloc[rows].to_numpy(np.float64)[None]
    return X.iloc[rows], np.eye(len(model.classes))[:, level_places(y.iloc[rows], model.classes)]


def _chance(values: Floats) -> float:
    return float(_STANDARD_ERRORS * values.std() / np.sqrt(len(values)))


def _unknown_marker(code: int, sign: str) -> HstatError:
    return HstatError(
        f"XGBoost does not store which number stood for a missing value in training, and {sign}. "
        f"Set the model's `missing` to {code}, or to .nan if it was an ordinary number. In Python, "
        f"pass `hstat.SavedModel(model, missing={code})`."
    )
