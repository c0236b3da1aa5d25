"""Splitting the rows and fitting a model of the catalog."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from hstat.arrays import Floats, Ints
from hstat.errors import HstatError, listed
from hstat.models import catalog
from hstat.models.encoding import Encoding, encode_for_training, usable_factor
from hstat.models.model import Model, label, trained

# The libraries stop splitting below a fixed gain, and some square their gradients in float32.
_USABLE_TARGET_SPREAD = (1e-3, 1e12)


@dataclass(frozen=True)
class Split:
    train: Ints
    test: Ints
    stratified: bool


def split_rows(y: pd.Series, test_size: float, random_state: int, stratify: bool) -> Split:
    """A stratified split needs two rows of each class, and room for each class in both parts."""
    rows = np.arange(len(y))
    test_rows = int(np.ceil(test_size * len(y)))
    if len(y) - test_rows < 2:
        raise HstatError(
            f"`test_size: {test_size}` leaves {len(y) - test_rows} of {len(y)} rows to train on. "
            "Lower it."
        )
    if stratify:
        sizes = y.value_counts()
        stratify = sizes.min() >= 2 and min(test_rows, len(y) - test_rows) >= len(sizes)
    train, test = train_test_split(
        rows, test_size=test_size, random_state=random_state, stratify=y if stratify else None
    )
    return Split(train, test, bool(stratify))


@dataclass(frozen=True)
class Learner:
    """Fits one model setting, to the real response or to a replicate's."""

    model_type: str
    settings: dict[str, Any]
    task: str
    random_state: int
    threads: int = 1

    def encode(self, X: pd.DataFrame, train: Ints) -> Encoding:
        kind = catalog.TRAINABLE[self.model_type]
        return encode_for_training(
            X, train, accepts_nan=kind.accepts_nan, native_levels=kind.native_levels
        )

    @property
    def arguments(self) -> dict[str, Any]:
        chosen = catalog.estimator_arguments(self.model_type, self.settings)
        return {"random_state": self.random_state, **chosen}

    @property
    def target_range(self) -> tuple[float, float]:
        """The numbers that the loss allows as a target."""
        losses = " ".join(str(self.settings.get(key)) for key in ("criterion", "loss", "objective"))
        if re.search("logistic|entropy", losses):
            return 0, 1
        return 0 if re.search("poisson|gamma|tweedie|squaredlog", losses) else -np.inf, np.inf

    def fit(
        self, encoding: Encoding, X: pd.DataFrame, rows: Ints, y: pd.Series, weights: Floats | None
    ) -> Model:
        """Fit on the given rows of X and the weights. `y` holds those rows' responses."""
        matrix = encoding.apply(X, rows).to_numpy()
        arguments, fit_arguments = self._library_arguments(encoding)
        classes, factor = None, 1.0
        if self.task == "regression":
            factor = usable_factor(float(y.std()), *_USABLE_TARGET_SPREAD)
            response = y.to_numpy(np.float64) * factor
        else:
            response, classes = _class_codes(y)
            if isinstance(arguments.get("class_weight"), dict):
                arguments["class_weight"] = _by_class_code(arguments["class_weight"], classes)
        estimator = catalog.estimator_class(self.model_type, self.task)(**arguments)
        sample_weight = None if weights is None else weights[rows]
        try:
            estimator.fit(matrix, response, sample_weight=sample_weight, **fit_arguments)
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

    def _library_arguments(self, encoding: Encoding) -> tuple[dict[str, Any], dict[str, Any]]:
        """Arguments for the constructor and for `fit`."""
        native = [column.kind == "category" for column in encoding.columns]
        ours: dict[str, Any] = {"n_jobs": self.threads}
        in_fit = {}
        match self.model_type:
            case "gradient_boosting":
                ours = {}
            case "hist_gradient_boosting":
                ours = {"categorical_features": native if any(native) else None}
            case "xgboost" if any(native):
                ours["feature_types"] = ["c" if is_native else "q" for is_native in native]
                ours["enable_categorical"] = True
            case "lightgbm":
                # Otherwise it times two methods and picks one, and its sums vary with the threads.
                ours |= {"verbose": -1, "deterministic": True, "force_col_wise": True}
                in_fit = {"categorical_feature": np.flatnonzero(native).tolist() or "auto"}
        return ours | self.arguments, in_fit


def _class_codes(y: pd.Series) -> tuple[Any, list[Any]]:
    """Every library takes the classes as 0, 1, 2, ... in sorted order."""
    codes, classes = pd.factorize(y, sort=True)
    if len(classes) < 2:
        raise HstatError(
            f"The training part holds only the class {listed(classes)} of {y.name!r}. "
            "Set `stratify: true`, lower `test_size`, or add rows of the other classes."
        )
    return codes, classes.tolist()


def _by_class_code(class_weight: dict[Any, float], classes: list[Any]) -> dict[int, float]:
    code = {label(name): place for place, name in enumerate(classes)}
    if unknown := [name for name in class_weight if label(name) not in code]:
        raise HstatError(
            f"`class_weight` names {listed(unknown)}, but the classes are {listed(classes)}."
        )
    return {code[label(name)]: weight for name, weight in class_weight.items()}
