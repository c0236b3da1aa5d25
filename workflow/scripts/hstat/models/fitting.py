"""Fitting a model of the catalog."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.errors import HstatError, listed
from hstat.models import catalog, constraints
from hstat.models.encoding import Encoding, encode_for_training, usable_factor
from hstat.models.ensemble import Ensemble
from hstat.models.levels import label
from hstat.models.libraries import predictor_for
from hstat.models.model import Model, trained
from hstat.records import TrainingRecord

# The libraries stop splitting below a fixed gain, and some square their gradients in float32.
_USABLE_TARGET_SPREAD = (1e-3, 1e12)
_USUAL_LEAF_ROWS = 20
_MOST_LIGHTGBM_LEAVES = 2**17
_CLASS_WEIGHTS = ("class_weight", "class_weights")


@dataclass(frozen=True)
class FittedTrees:
    """What came of the settings."""

    arguments: dict[str, Any]
    trees: int  # for a booster, its rounds
    depth: int | None


@dataclass(frozen=True)
class Learner:
    """Fits one model setting, to the real response or to a replicate's.

    Constraints in `settings` name their features, as `constraints.by_name` leaves them.
    """

    model_type: str
    settings: dict[str, Any]
    task: str
    random_state: int
    threads: int = 1

    @classmethod
    def of_run(cls, training: TrainingRecord, random_state: int, threads: int) -> Self:
        """What a run has fitted. Under `auto`, the candidate chosen."""
        fitted = training.fitted_type, training.fitted_settings, training.task
        return cls(*fitted, random_state, threads)

    def encode(self, X: pd.DataFrame, train: Ints) -> Encoding:
        kind = catalog.TRAINABLE[self.model_type]
        encoding = encode_for_training(
            X, train, accepts_nan=kind.accepts_nan, native_levels=kind.native_levels
        )
        if self.settings.get("interaction_cst") and self.adapts:
            # scikit-learn moves categories to the front, and leaves this constraint behind.
            return Encoding(tuple(sorted(encoding.columns, key=lambda c: c.kind != "category")))
        return encoding

    def arguments(self, rows: int) -> dict[str, Any]:
        """What the estimator is given for so many training rows, with features by name."""
        chosen = catalog.estimator_arguments(self.model_type, self._settings)
        implied = _implied_arguments(self.model_type, chosen, rows) if self.adapts else {}
        return {"random_state": self.random_state, **chosen, **implied}

    @property
    def target_range(self) -> tuple[float, float]:
        """The numbers that the loss allows as a target."""
        keys = ("criterion", "loss", "objective", "loss_function")
        losses = " ".join(str(self._settings.get(key)) for key in keys).lower()
        if re.search("logistic|entropy", losses):
            return 0, 1
        return 0 if re.search("poisson|gamma|tweedie|squaredlog", losses) else -np.inf, np.inf

    def fit(
        self, encoding: Encoding, X: pd.DataFrame, rows: Ints, y: pd.Series, weights: Floats | None
    ) -> Model:
        """Fit on the given rows of X and the weights. `y` holds those rows' responses."""
        matrix = encoding.apply(X, rows).to_numpy()
        arguments, fit_arguments = self._library_arguments(encoding, len(rows))
        classes, factor = None, 1.0
        if self.task == "regression":
            factor = usable_factor(float(y.std()), *_USABLE_TARGET_SPREAD)
            response = y.to_numpy(np.float64) * factor
        else:
            response, classes = _class_codes(y)
            for key in _CLASS_WEIGHTS:
                if isinstance(arguments.get(key), dict):
                    arguments[key] = _by_class_code(key, arguments[key], classes)
        estimator = catalog.estimator_class(self.model_type, self.task)(**arguments)
        if weights is not None:
            weights = weights[rows]
            if self.adapts and catalog.TRAINABLE[self.model_type].sums_weights:
                weights = weights / weights.mean()
        try:
            estimator.fit(matrix, response, sample_weight=weights, **fit_arguments)
        except MemoryError:
            raise
        except Exception as error:  # each library has its own error classes
            raise HstatError(
                f"{self.model_type} could not be fitted: {catalog.first_line(error)}\n"
                "Check the model's settings against this dataset."
            ) from error
        if self.model_type in ("random_forest", "extra_trees"):
            estimator.n_jobs = None  # threads would add the trees' predictions in varying order
        return trained(estimator, encoding, classes, str(y.name), factor)

    def for_classes(self, classes: list[Any]) -> Self:
        """For a fold that lacks a class, which then has no weight."""
        present, settings = set(map(label, classes)), dict(self.settings)
        for key in _CLASS_WEIGHTS:
            if isinstance(settings.get(key), dict):
                settings[key] = {k: w for k, w in settings[key].items() if label(k) in present}
        return replace(self, settings=settings)

    def as_fitted(self, model: Model, rows: int) -> FittedTrees:
        estimator, ensemble = model.predictor.model, model.predictor.ensemble
        arguments, key = self.arguments(rows), catalog.TRAINABLE[self.model_type].trees_key
        # Boosters may stop early, when told to or when nothing is left to split.
        for count in ("n_iter_", "n_estimators_", "tree_count_"):
            arguments[key] = int(getattr(estimator, count, arguments[key]))
        if self.model_type == "spline_trees":
            ensemble = predictor_for(estimator.members_[0]).ensemble
        return FittedTrees(
            arguments, arguments[key], None if ensemble is None else _depth(ensemble)
        )

    @cached_property
    def _settings(self) -> dict[str, Any]:
        return catalog.with_main_names(self.model_type, self.settings)

    @property
    def adapts(self) -> bool:
        """Whether hstat may change what the library is given."""
        return not self.settings.get("library_defaults")

    def _library_arguments(
        self, encoding: Encoding, rows: int
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Arguments for the constructor and for `fit`."""
        arguments = self.arguments(rows)
        if self.adapts:
            arguments |= constraints.by_column(arguments, encoding, self.model_type)
        native = [column.kind == "category" for column in encoding.columns]
        ours: dict[str, Any] = {"n_jobs": self.threads}
        in_fit = {}
        match self.model_type:
            case "gradient_boosting":
                ours = {}
            case "hist_gradient_boosting":
                ours = {"categorical_features": native if any(native) else None}
            case "spline_trees":
                ours["categorical_features"] = native
            case "xgboost" if any(native):
                ours["feature_types"] = ["c" if is_native else "q" for is_native in native]
                ours["enable_categorical"] = True
            case "lightgbm":
                # Otherwise it times two methods and picks one, and its sums vary with the threads.
                ours |= {"verbose": -1, "deterministic": True, "force_col_wise": True}
                in_fit = {"categorical_feature": np.flatnonzero(native).tolist() or "auto"}
            case "catboost":
                ours = {"thread_count": self.threads, **catalog.QUIET["catboost"]}
        return ours | arguments, in_fit


def _implied_arguments(model_type: str, chosen: dict[str, Any], rows: int) -> dict[str, Any]:
    """What must change in a library's defaults, for the user's settings to do what they say."""
    # Leaves of 20 rows would leave a small table only stumps.
    leaf_rows = min(max(rows // _USUAL_LEAF_ROWS, 2), _USUAL_LEAF_ROWS)
    implied: dict[str, Any] = {}
    if model_type == "hist_gradient_boosting":
        implied = {"early_stopping": False, "max_leaf_nodes": None, "min_samples_leaf": leaf_rows}
        if chosen.keys() & {"n_iter_no_change", "validation_fraction"}:
            implied["early_stopping"] = True
    elif model_type == "spline_trees":
        implied = {"min_samples_leaf": leaf_rows}
    elif model_type == "lightgbm":
        leaves = min(rows, _MOST_LIGHTGBM_LEAVES)
        if chosen["max_depth"] > 0:
            leaves = min(leaves, 2 ** chosen["max_depth"])
        implied = {"num_leaves": leaves, "min_child_samples": leaf_rows}
        if chosen.get("num_leaves", leaves) > 1024:
            implied["histogram_pool_size"] = 1024  # MB; it reserves a histogram for every leaf
        shares = ("subsample", "pos_bagging_fraction", "neg_bagging_fraction")
        if any(chosen.get(key, 1) < 1 for key in shares) and "goss" not in chosen.values():
            implied["subsample_freq"] = 1
    return {key: value for key, value in implied.items() if key not in chosen}


def _depth(ensemble: Ensemble) -> int:
    """Of the deepest tree."""
    nodes, depth = ensemble.nodes, 0
    roots = level = np.cumsum(ensemble.tree_sizes) - ensemble.tree_sizes
    while (splits := nodes.left[level] >= 0).any():
        level, roots = level[splits], np.tile(roots[splits], 2)
        level, depth = roots + np.concatenate([nodes.left[level], nodes.right[level]]), depth + 1
    return depth


def _class_codes(y: pd.Series) -> tuple[Any, list[Any]]:
    """Every library takes the classes as 0, 1, 2, ... in sorted order."""
    codes, classes = pd.factorize(y, sort=True)
    if len(classes) < 2:
        raise HstatError(
            f"The training part holds only the class {listed(classes)} of {y.name!r}. "
            "Set `stratify: true`, lower `test_size`, or add rows of the other classes."
        )
    return codes, classes.tolist()


def _by_class_code(key: str, weights: dict[Any, float], classes: list[Any]) -> dict[int, float]:
    code = {label(name): place for place, name in enumerate(classes)}
    if unknown := [name for name in weights if label(name) not in code]:
        raise HstatError(f"`{key}` names {listed(unknown)}, but the classes are {listed(classes)}.")
    return dict.fromkeys(code.values(), 1.0) | {code[label(k)]: w for k, w in weights.items()}
