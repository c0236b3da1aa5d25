"""The model types of the config, their defaults, and the check of their settings."""

import difflib
import importlib
from dataclasses import dataclass
from typing import Any

from hstat.errors import HstatError
from hstat.limits import MAX_LEVELS


@dataclass(frozen=True)
class ModelType:
    module: str
    family: str  # its estimators are FAMILYRegressor and FAMILYClassifier
    accepts_nan: bool = True
    native_levels: int = 0  # the most levels of a category that it splits on as sets
    default_depth: int = 5
    no_depth: int | None = None  # what a `max_depth` below 1 becomes
    trees_key: str = "n_estimators"


TRAINABLE = {
    "random_forest": ModelType("sklearn.ensemble", "RandomForest"),
    "gradient_boosting": ModelType(
        "sklearn.ensemble", "GradientBoosting", accepts_nan=False, default_depth=3, no_depth=3
    ),
    "extra_trees": ModelType("sklearn.ensemble", "ExtraTrees"),
    "hist_gradient_boosting": ModelType(
        "sklearn.ensemble", "HistGradientBoosting", native_levels=255, trees_key="max_iter"
    ),
    "xgboost": ModelType("xgboost", "XGB", native_levels=MAX_LEVELS, no_depth=0),
    "lightgbm": ModelType("lightgbm", "LGBM", native_levels=MAX_LEVELS, no_depth=-1),
}
MODEL_TYPES = (*TRAINABLE, "file")
DEFAULT_TREES = 120

_FILE_KEYS = ("path", "trust_pickle")
_THREADS = "a job's threads follow `--cores`"
_CATEGORIES = "name categories in the dataset's `categorical_cols`"
_RESERVED = {
    **dict.fromkeys(("n_jobs", "nthread", "num_threads"), _THREADS),
    **dict.fromkeys(
        ("categorical_features", "categorical_feature", "feature_types", "enable_categorical"),
        _CATEGORIES,
    ),
    **dict.fromkeys(
        ("max_iter", "num_iterations", "num_boost_round"), "use `n_estimators` for every model type"
    ),
    "seed": "use `random_state`",
    "early_stopping_rounds": "the test part serves the scores alone; set `n_estimators`",
}


def with_defaults(model_type: str, model_settings: dict[str, Any]) -> dict[str, Any]:
    if model_type == "file":
        return {"trust_pickle": False, **model_settings}
    depth = TRAINABLE[model_type].default_depth
    return {"n_estimators": DEFAULT_TREES, "max_depth": depth, **model_settings}


def estimator_class(model_type: str, task: str) -> type:
    kind = TRAINABLE[model_type]
    suffix = "Regressor" if task == "regression" else "Classifier"
    return getattr(optional_library(kind.module), kind.family + suffix)


def optional_library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        raise HstatError(
            f"This model needs {name}, which is not installed. Run `pip install {name}`, or "
            f"`uv sync --extra {name}` in a checkout."
        ) from None


def estimator_arguments(model_type: str, model_settings: dict[str, Any]) -> dict[str, Any]:
    """The config's settings, with their defaults, in the library's own words."""
    kind = TRAINABLE[model_type]
    arguments = with_defaults(model_type, model_settings)
    arguments[kind.trees_key] = arguments.pop("n_estimators")
    depth = arguments["max_depth"]
    if depth is None or (isinstance(depth, int) and depth < 1):
        arguments["max_depth"] = kind.no_depth
    return arguments


def check_settings(model_type: str, model_settings: dict[str, Any]) -> None:
    """Raise unless the settings suit the regressor or the classifier: the task is not known yet."""
    if model_type == "file":
        _require_known(model_type, model_settings, _FILE_KEYS)
        if not model_settings.get("path"):
            raise HstatError("`model_type: file` needs the model's `path`.")
        return None
    faults = []
    for task in ("regression", "classification"):
        try:
            return check_for_task(model_type, model_settings, task)
        except HstatError as fault:
            faults.append(fault)
    raise faults[0]


def check_for_task(model_type: str, model_settings: dict[str, Any], task: str) -> None:
    for key in model_settings.keys() & _RESERVED.keys():
        raise HstatError(f"A model takes no `{key}`: {_RESERVED[key]}.")
    estimator = estimator_class(model_type, task)()
    _require_known(model_type, model_settings, _known_keys(model_type, estimator))
    arguments = estimator_arguments(model_type, model_settings)
    trees = arguments[TRAINABLE[model_type].trees_key]
    if type(trees) is not int or trees < 1:
        raise HstatError(f"`n_estimators` must be a whole number from 1, not {trees!r}.")
    try:
        if model_type in ("xgboost", "lightgbm"):
            _try_one_tree(estimator, arguments, model_type)
        else:
            estimator.set_params(**arguments)._validate_params()
    except Exception as error:  # each library has its own error classes
        raise HstatError(f"{model_type} refuses its settings: {first_line(error)}") from None


def first_line(error: Exception) -> str:
    """A library's message without its stack trace."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _known_keys(model_type: str, estimator: Any) -> set[str]:
    keys = {"n_estimators", *estimator.get_params()}
    if model_type == "lightgbm":
        # It takes its other parameters as keywords, and would ignore a misspelt one.
        aliases = optional_library("lightgbm").basic._ConfigAliases._get_all_param_aliases()
        keys.update(*aliases.values())
    if model_type == "xgboost":
        keys.update(("eta", "alpha", "lambda", "tweedie_variance_power", "quantile_alpha"))
        keys.update(("huber_slope", "rate_drop", "skip_drop", "one_drop", "sample_type"))
    return keys - _RESERVED.keys()


def _try_one_tree(estimator: Any, arguments: dict[str, Any], model_type: str) -> None:
    """These two libraries check their settings only when they fit."""
    # Lists, and weights by class, depend on the table.
    scalars = {
        key: value
        for key, value in arguments.items()
        if not isinstance(value, list | dict) and "constraints" not in key
    }
    if str(scalars.get("objective", "")).startswith("multi"):
        del scalars["objective"]
    quiet = {"verbose": -1} if model_type == "lightgbm" else {"verbosity": 0}
    estimator.set_params(**{**scalars, **quiet, "n_estimators": 1, "n_jobs": 1})
    target = [0, 1] if hasattr(estimator, "predict_proba") else [0.25, 0.75]
    estimator.fit([[float(row)] for row in range(100)], target * 50)


def _require_known(model_type: str, settings: dict[str, Any], known: Any) -> None:
    for key in settings:
        if key not in known:
            nearest = difflib.get_close_matches(str(key), sorted(known), n=1, cutoff=0.5)
            advice = f"Did you mean `{nearest[0]}`?" if nearest else "Remove it."
            raise HstatError(f"`{key}` is no setting of `model_type: {model_type}`. {advice}")
