"""Loading a model that was trained elsewhere."""

import json
import mmap
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from hstat.errors import HstatError, listed
from hstat.models.catalog import first_line, optional_library
from hstat.models.forms import match_table
from hstat.models.model import Model
from hstat.models.saved import SavedModel
from hstat.models.xgboost_checks import require_no_margin, require_no_marker

_PICKLE_SUFFIXES = (".joblib", ".pkl", ".pickle", ".sav", ".gz", ".z", ".bz2", ".xz", ".lzma")
# Types that skops leaves to its caller to trust, and that the tree models are made of.
_TRUSTED_TYPES = {
    "collections.OrderedDict",
    "functools.partial",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "numpy.dtype",
    "sklearn.compose._column_transformer._RemainderColsList",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.tree._tree.Tree",
    "sklearn.utils.validation.check_array",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
}


def load_estimator(path: Path, trust_pickle: bool) -> Any:
    """The format follows from the first bytes, since the boosting libraries fix no suffix."""
    if not path.is_file():
        raise HstatError(f"The model file {path} does not exist. Check the model's `path`.")
    with path.open("rb") as file:
        start = file.read(64)
    try:
        if start.startswith(b"tree"):
            text = path.read_text(encoding="utf-8")
            return optional_library("lightgbm").Booster(model_str=text)
        if start.startswith(b"CBM") or re.match(rb'{\s*"(ctr_data|features_info)"', start):
            kind = "cbm" if start.startswith(b"CBM") else "json"
            return optional_library("catboost").CatBoost().load_model(str(path), format=kind)
        if start.startswith(b"{"):
            return _load_xgboost(path)
        if zipfile.is_zipfile(path):
            with _same_scikit_learn(path):
                return _load_skops(path, trust_pickle)
        if start.startswith(b"\x80") or path.suffix.lower() in _PICKLE_SUFFIXES:
            _require_trust(path, trust_pickle, "is a pickle, which runs code when it is loaded")
            _refuse_newer_xgboost(path)
            with _same_scikit_learn(path):
                return joblib.load(path)
    except HstatError:
        raise
    except Exception as error:  # each library has its own error classes
        raise HstatError(
            f"The model file {path} could not be loaded: {first_line(error)}\n"
            "Save it again with the library versions that are installed here."
        ) from error
    raise HstatError(
        f"{path} is not a model in XGBoost's (.json, .ubj), LightGBM's (.txt), CatBoost's (.cbm), "
        "skops' or joblib's format. Save it in one of these."
    )


def match_to_table(
    estimator: Any, X: pd.DataFrame, y: pd.Series, task: str, **options: Any
) -> Model:
    """Refuse a model whose columns, task or classes are not the table's.

    The options are those of `SavedModel`.
    """
    model = match_table(SavedModel(estimator, **options), X)
    if model.predictor.column_names is None:
        raise HstatError(
            "The model stores no column names, so it cannot be matched to the table. "
            "Train it on a pandas DataFrame, or pass it to `hstat.pairwise` in Python."
        )
    if model.classes is None and (model.predictor.predicts_labels or model.output_count(X) > 1):
        raise HstatError(
            f"The {model.predictor.name} does not predict one target, so it cannot be matched to "
            f"{y.name!r}. Pass it to `hstat.pairwise` in Python."
        )
    if (model.classes is None) != (task == "regression"):
        suits = "regression" if model.classes is None else "classification"
        raise HstatError(
            f"The model is made for {suits}, but {y.name!r} was read as a {task} target. "
            f"Set `task: {suits}`, or check `target_column`."
        )
    model = model.for_target(y)
    require_no_marker(model, X, y)
    if options.get("base_margin") is None:
        require_no_margin(model, X, y)
    return model


def match_stored(estimator: Any, X: pd.DataFrame, y: pd.Series, options: dict[str, Any]) -> Model:
    """A model that `match_to_table` has accepted before."""
    return match_table(SavedModel(estimator, **options), X).for_target(y)


@contextmanager
def _same_scikit_learn(path: Path) -> Iterator[None]:
    """Another release's estimators fail to load, or load and may predict otherwise."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            yield
        except HstatError:
            raise
        except Exception:
            # A class that no longer exists stops the load before any estimator has warned.
            named = re.search(rb"_sklearn_version.{1,12}?(\d+\.\d+\.\d+)", path.read_bytes(), re.S)
            if named:
                _require_version(path, "scikit-learn", named[1].decode(), version("scikit-learn"))
            raise
        finally:
            for warning in caught:
                if saved := getattr(warning.message, "original_sklearn_version", None):
                    _require_version(path, "scikit-learn", saved, version("scikit-learn"))


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:2]]


def _require_version(path: Path, library: str, saved: str, installed: str) -> None:
    if _release(saved) != _release(installed):
        raise HstatError(
            f"The model file {path} was saved with {library} {saved}, but {installed} is "
            f"installed. Run `pip install {library}=={saved}`, or train and save the model again "
            f"with {installed}."
        )


def _refuse_newer_xgboost(path: Path) -> None:
    """XGBoost reads older models, in a pickle too, but misreads newer ones."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        as_text = re.search(rb'"version": ?\[(\d+), ?(\d+), ?(\d+)', content[-64:])
        as_bytes = re.findall(rb"version\[#L\x00{7}\x03i(.)i(.)i(.)", content, re.S)
    if as_text or as_bytes:
        numbers = map(int, as_text.groups()) if as_text else map(ord, as_bytes[0])
        saved, installed = ".".join(map(str, numbers)), optional_library("xgboost").__version__
        if _release(saved) > _release(installed):
            _require_version(path, "xgboost", saved, installed)


def _load_xgboost(path: Path) -> Any:
    _refuse_newer_xgboost(path)
    booster = optional_library("xgboost").Booster(model_file=bytearray(path.read_bytes()))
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
