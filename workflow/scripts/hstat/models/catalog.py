"""The model types of the config, their defaults, and the check of their settings."""

import importlib
import inspect
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from hstat.errors import HstatError, as_key, did_you_mean
from hstat.limits import MAX_LEVELS


@dataclass(frozen=True)
class ModelType:
    module: str
    family: str  # its estimators are FAMILYRegressor and FAMILYClassifier
    accepts_nan: bool = True
    native_levels: int = 0  # the most levels of a category that it takes in one column
    default_depth: int = 5
    no_depth: int | None = None  # what a `max_depth` below 1 becomes
    trees_key: str = "n_estimators"
    # Its limits on a leaf are sums of weights, so the weights' unit would change the fit.
    sums_weights: bool = True


_SKLEARN = "sklearn.ensemble"
TRAINABLE = {
    "random_forest": ModelType(_SKLEARN, "RandomForest", sums_weights=False),
    "gradient_boosting": ModelType(
        _SKLEARN,
        "GradientBoosting",
        accepts_nan=False,
        default_depth=3,
        no_depth=3,
        sums_weights=False,
    ),
    "extra_trees": ModelType(_SKLEARN, "ExtraTrees", sums_weights=False),
    "hist_gradient_boosting": ModelType(
        _SKLEARN, "HistGradientBoosting", native_levels=255, trees_key="max_iter"
    ),
    "spline_trees": ModelType("hstat.models.spline_trees", "SplineTrees", native_levels=MAX_LEVELS),
    "xgboost": ModelType("xgboost", "XGB", native_levels=MAX_LEVELS, no_depth=0),
    "lightgbm": ModelType("lightgbm", "LGBM", native_levels=MAX_LEVELS, no_depth=-1),
    "catboost": ModelType("catboost", "CatBoost", no_depth=6),
}
MODEL_TYPES = ("auto", *TRAINABLE, "file")
CANDIDATES = ("splines_boosting", "splines_forest", "boosting", "forest")
"""What `auto` compares. Of two with the same score, the earlier wins."""
DEFAULT_TREES = 120

_FILE_KEYS = ("path", "trust_pickle", "missing", "base_margin", "levels", "by_prediction")
_RESERVED = {
    key: reason
    for keys, reason in {
        "n_jobs nthread num_threads thread_count": "a job's threads follow `--cores`",
        "categorical_features categorical_feature cat_features feature_types enable_categorical": (
            "name categories in the dataset's `categorical_cols`"
        ),
        "max_iter num_iterations num_boost_round iterations num_trees": (
            "use `n_estimators` for every model type"
        ),
        "depth": "use `max_depth` for every model type",
        "seed random_seed": "use `random_state`",
        "early_stopping_rounds early_stopping_round use_best_model od_type od_wait od_pval": (
            "the test part serves the scores alone; set `n_estimators`"
        ),
        "ignored_features": "name columns in the dataset's `exclude_cols`",
        "train_dir allow_writing_files save_snapshot": "a fit writes no files of its own",
    }.items()
    for key in keys.split()
}
# LightGBM's own names for the parameters that its estimators, or hstat, know by another.
_LIGHTGBM_NAMES = {
    "min_data_in_leaf": "min_child_samples",
    "bagging_fraction": "subsample",
    "bagging_freq": "subsample_freq",
}
QUIET: dict[str, dict[str, Any]] = {
    "xgboost": {"verbosity": 0},
    "lightgbm": {"verbose": -1},
    "catboost": {"logging_level": "Silent", "allow_writing_files": False},
}


def with_defaults(model_type: str, model_settings: dict[str, Any]) -> dict[str, Any]:
    if model_type == "auto":
        return dict(model_settings)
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
    arguments.pop("library_defaults", None)
    arguments[kind.trees_key] = arguments.pop("n_estimators")
    depth = arguments["max_depth"]
    if depth is None or (isinstance(depth, int) and depth < 1):
        arguments["max_depth"] = kind.no_depth
    return arguments


def with_main_names(model_type: str, model_settings: dict[str, Any]) -> dict[str, Any]:
    """LightGBM has many names for a parameter. Here each has one, so that none is overlooked."""
    if model_type != "lightgbm" or model_settings.get("library_defaults"):
        return model_settings
    main = {
        alias: _LIGHTGBM_NAMES.get(name, name)
        for name, aliases in _lightgbm_aliases().items()
        if name in {*_RESERVED, *_LIGHTGBM_NAMES, "num_leaves", "monotone_constraints", "objective"}
        for alias in aliases
        if alias not in ("n_estimators", "random_state")
    }
    typed_as: dict[str, str] = {}
    for key in model_settings:
        name = main.get(key, key)
        if name in _RESERVED:
            raise HstatError(f"A model takes no `{key}`: {_RESERVED[name]}.")
        if typed_as.setdefault(name, key) != key:
            raise HstatError(f"`{typed_as[name]}` and `{key}` are the same setting. Keep one.")
    return {name: model_settings[key] for name, key in typed_as.items()}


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
    if model_type == "auto":
        for key in model_settings:
            raise HstatError(
                f"`model_type: auto` chooses its own settings, and takes no `{key}`. Remove it, or "
                "name a model type. The seed is `analysis.random_state`."
            )
        return
    as_given = model_settings.get("library_defaults", False)
    if not isinstance(as_given, bool):
        raise HstatError(f"`library_defaults` must be true or false, not {as_given!r}.")
    model_settings = with_main_names(model_type, model_settings)
    estimator = estimator_class(model_type, task)
    known = _known_keys(model_type, estimator)
    if not (as_given and model_type == "lightgbm"):
        for key in model_settings.keys() & _RESERVED.keys():
            raise HstatError(f"A model takes no `{key}`: {_RESERVED[key]}.")
        known -= _RESERVED.keys()
    _require_known(model_type, model_settings, known)
    arguments = estimator_arguments(model_type, model_settings)
    trees = arguments[TRAINABLE[model_type].trees_key]
    if type(trees) is not int or trees < 1:
        raise HstatError(f"`n_estimators` must be a whole number from 1, not {trees!r}.")
    try:
        if TRAINABLE[model_type].module == _SKLEARN:
            arguments.pop("interaction_cst", None)  # names and positions depend on the table
            arguments.pop("monotonic_cst", None)
            estimator(**arguments)._validate_params()
        else:
            _try_one_tree(estimator, arguments, model_type)
    except Exception as error:  # each library has its own error classes
        raise HstatError(f"{model_type} refuses its settings: {first_line(error)}") from None


def first_line(error: Exception) -> str:
    """A library's message without its stack trace."""
    return str(error).strip().partition("\n")[0] or type(error).__name__


def _lightgbm_aliases() -> dict[str, list[str]]:
    return optional_library("lightgbm").basic._ConfigAliases._get_all_param_aliases()


def _known_keys(model_type: str, estimator: type) -> set[str]:
    # CatBoost's `get_params` lists only what has been set.
    own = inspect.signature(estimator).parameters if model_type == "catboost" else None
    keys = {"n_estimators", "library_defaults", *(own or estimator().get_params())}
    if model_type == "lightgbm":
        # It takes its other parameters as keywords, and would ignore a misspelt one.
        keys.update(*_lightgbm_aliases().values())
    if model_type == "xgboost":
        keys.update(("eta", "alpha", "lambda", "tweedie_variance_power", "quantile_alpha"))
        keys.update(("huber_slope", "rate_drop", "skip_drop", "one_drop", "sample_type"))
    if model_type == "catboost":
        keys -= {"verbose", "silent"}  # it takes one of these and `logging_level`
    return keys


def _try_one_tree(estimator: type, arguments: dict[str, Any], model_type: str) -> None:
    """These estimators check their settings only when they fit."""
    # Lists, and weights by class, depend on the table.
    scalars = {
        key: value
        for key, value in arguments.items()
        if not isinstance(value, list | dict) and "constraints" not in key
    }
    if str(scalars.get("objective", "")).startswith("multi"):
        del scalars["objective"]
    threads = "thread_count" if model_type == "catboost" else "n_jobs"
    trial = estimator(**{**scalars, **QUIET.get(model_type, {}), "n_estimators": 1, threads: 1})
    target = [0, 1] if hasattr(trial, "predict_proba") else [0.25, 0.75]
    trial.fit([[float(row)] for row in range(100)], target * 50)


def _require_known(model_type: str, settings: dict[str, Any], known: Collection[str]) -> None:
    for key in settings:
        if key not in known:
            advice = did_you_mean(key, sorted(known), otherwise="Remove it.", quote=as_key)
            raise HstatError(f"`{key}` is no setting of `model_type: {model_type}`. {advice}")
