"""One way to call any model: an estimator in scikit-learn's style, or a function."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from hstat.arrays import Floats, Ints, in_precision
from hstat.errors import HstatError
from hstat.models.ensemble import Ensemble
from hstat.models.levels import level_codes

Form = Callable[[Any], Any]
"""From a DataFrame to what a model takes, such as a sparse matrix."""

_OBSTACLES = {
    "not_trees": "{name} is not a tree model that hstat can read",
    "mixing_step": "the steps before the trees ({name}) do not work column by column",
    "categories": "{name} splits on its own encoding of categories or text",
    "mismatch": "the trees of {name} do not reproduce its predictions",
    "requested": "`by_prediction` is set",
}


@dataclass(frozen=True)
class Obstacle:
    """Why a model goes by prediction."""

    kind: Literal["not_trees", "mixing_step", "categories", "mismatch", "requested"]
    name: str

    def __str__(self) -> str:
        return _OBSTACLES[self.kind].format(name=self.name)


class Predictor:
    """Scores have the shape (outputs, rows). Each tree library and wrapper refines this class."""

    # Whether the trees' columns are other than the model's own, so that they must be traced.
    has_steps = False
    absent_is_missing = False  # in a sparse matrix
    knows_its_marker = True  # the number that stood for "missing" in training, if one did
    fits_the_mean = False  # whether it should, though it may lack an offset that it had in training

    def __init__(self, model: Any) -> None:
        self.model = model
        self.form: Form = self.usual_form
        self.has_several_labels = False
        self.given_levels: dict[Any, list[Any]] = {}  # by column, in their order in training
        self.refusal: Obstacle | None = None  # to read the trees

    @property
    def name(self) -> str:
        return getattr(self.model, "__name__", type(self.model).__name__)

    @property
    def full_name(self) -> str:
        """With the models inside it, as a paper should name it."""
        return f"{self.name}: {self._last_step}" if self._last_step else self.name

    @property
    def _last_step(self) -> str | None:
        steps = getattr(self.model, "steps", None)
        return type(steps[-1][1]).__name__ if steps else None

    @property
    def column_names(self) -> list[str] | None:
        """The names that the model was trained on, if it had any."""
        return given_names(getattr(self.model, "feature_names_in_", None), "Column_{}")

    @property
    def column_count(self) -> int | None:
        return getattr(self.model, "n_features_in_", None)

    @property
    def classes(self) -> list[Any] | None:
        classes = None if self.has_several_labels else getattr(self.model, "classes_", None)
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

    @property
    def predicts_labels(self) -> bool:
        """Whether `predict` gives classes, clusters or outlier flags, which have no variance."""
        if self.classes is not None or self.has_several_labels:
            return True
        if not hasattr(self.model, "__sklearn_tags__") or type(self) is not Predictor:
            return False
        from sklearn.utils import get_tags

        return get_tags(self.model).estimator_type not in (None, "regressor", "transformer")

    def response(self, frame: Any) -> Floats:
        """Predictions, or a classifier's probabilities."""
        if self.predicts_labels:
            return self._call(self.model.predict_proba, frame)
        return self._call(getattr(self.model, "predict", self.model), frame)

    def raw_score(self, frame: Any) -> Floats:
        return self._call(self.model.decision_function, frame)

    def scores(self, frame: Any) -> Floats:
        """The response, or the raw score of a model that has no response but labels."""
        labels_only = self.predicts_labels and not self.has_probabilities
        return self.raw_score(frame) if labels_only else self.response(frame)

    def known_levels(self, frame: pd.DataFrame) -> dict[int, Sequence[Any]]:
        """The columns whose values the trees see as positions in a list, with those lists."""
        return {}

    @property
    def columns_without_levels(self) -> list[str]:
        """The categories that the model knows only as codes 0, 1, ..., by name."""
        return []

    @cached_property
    def ensemble(self) -> Ensemble | None:
        """The model's trees, if it is made of nothing else."""
        return None

    @property
    def obstacle(self) -> Obstacle:
        """Why there is no ensemble."""
        return Obstacle("not_trees", self._last_step or self.name)

    def summed_score(self, frame: Any) -> Floats:
        """The model's own account of what its trees add up to."""
        assert self.ensemble is not None
        return self.response(frame) if self.ensemble.link is None else self.raw_score(frame)

    @property
    def tree_column_count(self) -> int:
        return self.column_count or 0

    def tree_columns(self, frame: Any, wanted: Ints) -> Floats:
        """What the trees compare in some of their columns: shape (wanted, rows)."""
        assert self.ensemble is not None
        values = in_precision(
            self._numbers(self.form(frame), wanted), self.ensemble.compares_float32
        )
        for line, column in zip(values, wanted.tolist(), strict=True):
            if column in self.ensemble.missing_markers:
                line[line == self.ensemble.missing_markers[column]] = np.nan
        return values

    def usual_form(self, frame: pd.DataFrame) -> Any:
        """The DataFrame itself, or its numbers for a model that was fitted on an array."""
        fitted_on_array = self.column_names is None and self.column_count is not None
        if not fitted_on_array or not all(map(pd.api.types.is_numeric_dtype, frame.dtypes)):
            return frame
        if len(set(frame.dtypes)) == 1 and isinstance(frame.dtypes.iloc[0], np.dtype):
            return frame.to_numpy()
        return frame.to_numpy(dtype=np.float64, na_value=np.nan)

    def _numbers(self, rows: Any, wanted: Ints) -> Floats:
        if sparse.issparse(rows):
            stored = sparse.csc_array(rows)[:, wanted].tocoo()
            values = np.full(stored.shape[::-1], np.nan if self.absent_is_missing else 0.0)
            values[stored.col, stored.row] = stored.data
            return values
        table = rows.to_pandas() if hasattr(rows, "to_pandas") else pd.DataFrame(rows, copy=False)
        levels, values = self.known_levels(table), np.empty((len(wanted), len(table)))
        if not levels and isinstance(rows, np.ndarray) and rows.dtype != object:
            return rows.T[wanted].astype(np.float64, copy=False)
        for line, column in zip(values, wanted.tolist(), strict=True):
            line[:] = level_codes(table.iloc[:, column], levels.get(column))
        return values

    def _call(self, method: Any, frame: Any, **options: Any) -> Floats:
        scores, rows = np.asarray(method(self.form(frame), **options)), frame.shape[0]
        if scores.dtype.kind not in "biuf" or scores.ndim > 2 or scores.shape[:1] != (rows,):
            raise HstatError(
                f"The model must return one number a row, or one row of numbers. For {rows} "
                f"rows it returned {scores.dtype} values of shape {scores.shape}."
            )
        return scores.astype(np.float64, copy=False).reshape(rows, -1).T


def unchanged(rows: Any) -> Any:
    return rows


def given_names(names: Sequence[str] | None, pattern: str) -> list[str] | None:
    """None for the names that a library makes up for an array's columns."""
    if names is None or all(name == pattern.format(i) for i, name in enumerate(names)):
        return None
    return list(names)
