"""Loading a model that was trained elsewhere."""

import json
import zipfile
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from hstat.errors import HstatError, listed
from hstat.models.catalog import first_line, optional_library
from hstat.models.model import Model, wrap

_PICKLE_SUFFIXES = (".joblib", ".pkl", ".pickle", ".sav", ".gz", ".z", ".bz2", ".xz", ".lzma")
# Types that skops leaves to its caller to trust, and that the tree models are made of.
_TRUSTED_TYPES = {
    "collections.OrderedDict",
    "functools.partial",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "numpy.dtype",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
    "sklearn.utils.validation.check_array",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
}


def load_estimator(path: Path, trust_pickle: bool) -> Any:
    """The format follows from the first bytes, since XGBoost and LightGBM fix no suffix."""
    if not path.is_file():
        raise HstatError(f"The model file {path} does not exist. Check the model's `path`.")
    with path.open("rb") as file:
        start = file.read(4)
    try:
        if start == b"tree":
            text = path.read_text(encoding="utf-8")
            return optional_library("lightgbm").Booster(model_str=text)
        if start.startswith(b"{"):
            return _load_xgboost(path)
        if zipfile.is_zipfile(path):
            return _load_skops(path, trust_pickle)
        if start.startswith(b"\x80") or path.suffix.lower() in _PICKLE_SUFFIXES:
            _require_trust(path, trust_pickle, "is a pickle, which runs code when it is loaded")
            return joblib.load(path)
    except HstatError:
        raise
    except Exception as error:  # each library has its own error classes
        raise HstatError(
            f"The model file {path} could not be loaded: {first_line(error)}\n"
            "Save it again with the library versions that are installed here."
        ) from error
    raise HstatError(
        f"{path} is not a model in XGBoost's (.json, .ubj), LightGBM's (.txt), skops' or "
        "joblib's format. Save it in one of these."
    )


def match_to_table(estimator: Any, X: pd.DataFrame, y: pd.Series, task: str) -> Model:
    """Refuse a model whose columns, task or classes are not the table's."""
    model = wrap(estimator, X, from_table=True)
    if model.predictor.column_names is None:
        raise HstatError(
            "The model stores no column names, so it cannot be matched to the table. "
            "Train it on a pandas DataFrame, or pass it to `hstat.pairwise` in Python."
        )
    if (model.classes is None) != (task == "regression"):
        suits = "regression" if model.classes is None else "classification"
        raise HstatError(
            f"The model is made for {suits}, but {y.name!r} was read as a {task} target. "
            f"Set `task: {suits}`, or check `target_column`."
        )
    return model.for_target(y)


def _load_xgboost(path: Path) -> Any:
    xgboost = optional_library("xgboost")
    booster = xgboost.Booster(model_file=bytearray(path.read_bytes()))
    # A file that an estimator saved after early stopping predicts by its best iteration.
    saved_by_estimator = json.loads(booster.attr("scikit_learn") or "{}")
    if saved_by_estimator and booster.attr("best_iteration"):
        return booster[: booster.best_iteration + 1]
    return booster


def _load_skops(path: Path, trust_pickle: bool) -> Any:
    optional_library("skops")
    skops = optional_library("skops.io")
    types = skops.get_untrusted_types(file=path)
    if foreign := sorted(set(types) - _TRUSTED_TYPES):
        _require_trust(path, trust_pickle, f"would run {listed(foreign)} when it is used")
    return skops.load(path, trusted=types)


def _require_trust(path: Path, trusted: bool, reason: str) -> None:
    if not trusted:
        raise HstatError(
            f"The model file {path} {reason}. If you trust its source, set `trust_pickle: true` "
            "for this model."
        )
