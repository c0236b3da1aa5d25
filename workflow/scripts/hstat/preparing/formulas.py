"""Finding the one or two columns from which the target was computed."""

import numpy as np
import pandas as pd

from hstat.reading.cells import rounding_unit

_FEWEST_ROWS = 20
_FIRST_TERMS = 20
_UNEXPLAINED = 1e-3


def determining_columns(columns: dict[str, pd.Series], target: pd.Series) -> dict[str, str]:
    """By name, all the columns of its formula: a binning, a weighted sum, a product or a ratio."""
    classes, labels = pd.factorize(target)
    if len(target) < _FEWEST_ROWS or len(labels) < 2:
        return {}
    found = {}
    if 3 * len(labels) <= len(target):
        found = {name: name for name, values in columns.items() if _bins(values, classes)}
    numbers = {name: values.to_numpy() for name, values in columns.items() if values.dtype == float}
    if target.dtype != float or len(labels) < 3:
        return found
    y = target.to_numpy()
    rounding = max(rounding_unit(y[:100]), 1e-9 * np.abs(y).max())
    names = _linear_terms(numbers, y, np.full(len(y), rounding))
    if not names and (y > 0).all():
        logs = {name: np.log(x) for name, x in numbers.items() if not (x <= 0).any()}
        names = _linear_terms(logs, np.log(y), rounding / y)
    return dict.fromkeys(names, ", ".join(names)) | found


def _bins(values: pd.Series, classes: np.ndarray) -> bool:
    """Whether each class is one range of the numbers, or one set of the levels."""
    known = values.notna().to_numpy()
    values, classes = values[known], classes[known]
    # So few rows outside the commonest class could be set apart by chance.
    if 2 * len(values) < len(known) or len(classes) - np.bincount(classes).max() < _FEWEST_ROWS / 2:
        return False
    is_number = values.dtype == float
    x = values.to_numpy() if is_number else pd.factorize(values)[0]
    order = np.argsort(x)
    changes = np.diff(classes[order]) != 0
    if (changes & (np.diff(x[order]) == 0)).any():
        return False
    return bool(changes.sum() < len(set(classes)) if is_number else 3 * x.max() < len(x))


def _linear_terms(columns: dict[str, np.ndarray], y: np.ndarray, rounding: np.ndarray) -> list[str]:
    """The one or two columns of which y is a linear function, up to its rounding."""
    if not columns:
        return []
    names, X = list(columns), np.array(list(columns.values()))
    unit = np.nan_to_num(X - np.nanmean(X, axis=1, keepdims=True))
    unit = np.nan_to_num(unit / np.linalg.norm(unit, axis=1, keepdims=True))
    with_y = unit @ (y - y.mean())
    firsts = np.argsort(-np.abs(with_y))[:_FIRST_TERMS]
    candidates = [[firsts[0]]]
    for first, between in zip(firsts, unit[firsts] @ unit.T, strict=True):
        gains = (with_y - between * with_y[first]) ** 2 / np.maximum(1 - between**2, 1e-12)
        candidates.append(sorted([first, gains.argmax()]))
    for terms in candidates:
        if _fits(X[terms].T, y, rounding):
            return [names[term] for term in dict.fromkeys(terms)]
    return []


def _fits(X: np.ndarray, y: np.ndarray, rounding: np.ndarray) -> bool:
    known = np.isfinite(X).all(axis=1)
    if known.sum() < max(_FEWEST_ROWS, len(y) / 2):
        return False
    X, y, rounding = X[known] - X[known].mean(axis=0), y[known], rounding[known]
    X = np.c_[np.nan_to_num(X / np.abs(X).max(axis=0)), np.ones(len(y))]
    left = y - X @ np.linalg.lstsq(X / rounding[:, None], y / rounding, rcond=None)[0]
    return bool(np.mean(left**2) < _UNEXPLAINED * y.var() and np.mean((left / rounding) ** 2) < 0.5)
