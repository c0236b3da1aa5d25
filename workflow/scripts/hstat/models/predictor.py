"""One way to call any model: an estimator in scikit-learn's style, or a function."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hstat.arrays import Floats
from hstat.errors import HstatError
from hstat.models.ensemble import Ensemble


class Predictor:
    """Scores have the shape (outputs, rows). Each tree library refines this class."""

    def __init__(self, model: Any) -> None:
        self.model = model

    @property
    def column_names(self) -> list[str] | None:
        """The names that the model was trained on, if it had any."""
        names = getattr(self.model, "feature_names_in_", None)
        return None if names is None else list(names)

    @property
    def column_count(self) -> int | None:
        return getattr(self.model, "n_features_in_", None)

    @property
    def classes(self) -> list[Any] | None:
        classes = getattr(self.model, "classes_", None)
        if isinstance(classes, list) and np.ndim(classes[0]):
            raise HstatError(
                "The classifier has several targets. Pass a function that returns the "
                "probabilities of one."
            )
        return None if classes is None else np.asarray(classes).tolist()

    @property
    def has_probabilities(self) -> bool:
        return hasattr(self.model, "predict_proba")

    @property
    def has_raw_score(self) -> bool:
        return hasattr(self.model, "decision_function")

    def response(self, frame: pd.DataFrame) -> Floats:
        """Predictions, or a classifier's probabilities."""
        if self.classes is not None:
            return self._call(self.model.predict_proba, frame)
        return self._call(getattr(self.model, "predict", self.model), frame)

    def raw_score(self, frame: pd.DataFrame) -> Floats:
        return self._call(self.model.decision_function, frame)

    def known_levels(self, frame: pd.DataFrame) -> dict[int, Sequence[Any]]:
        """The columns whose values the trees see as positions in a list, with those lists."""
        return {}

    @cached_property
    def ensemble(self) -> Ensemble | None:
        """The model's trees, if it is made of nothing else."""
        return None

    def _input(self, frame: pd.DataFrame) -> Any:
        fitted_on_array = self.column_names is None and self.column_count is not None
        if fitted_on_array and all(map(pd.api.types.is_numeric_dtype, frame.dtypes)):
            return frame.to_numpy(dtype=np.float64, na_value=np.nan)
        return frame

    def _call(self, method: Any, frame: pd.DataFrame, **options: Any) -> Floats:
        scores = np.asarray(method(self._input(frame), **options))
        if scores.dtype.kind not in "biuf" or scores.ndim > 2 or scores.shape[:1] != (len(frame),):
            raise HstatError(
                f"The model must return one number a row, or one row of numbers. For {len(frame)} "
                f"rows it returned {scores.dtype} values of shape {scores.shape}."
            )
        return scores.astype(np.float64, copy=False).reshape(len(frame), -1).T
