"""Reading XGBoost's trees, from a Booster or a scikit-learn style estimator."""

import copy
import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import xgboost

from hstat.arrays import Floats, Ints
from hstat.errors import HstatError
from hstat.models.ensemble import (
    Ensemble,
    Link,
    Nodes,
    both_classes,
    in_output,
    join_trees,
    sigmoid,
    softmax,
)
from hstat.models.predictor import Predictor

_LINKS: dict[str, Link] = {
    "binary:logistic": sigmoid,
    "reg:logistic": sigmoid,
    "multi:softprob": softmax,
    "multi:softmax": softmax,
    "count:poisson": np.exp,
    "reg:gamma": np.exp,
    "reg:tweedie": np.exp,
    "survival:aft": np.exp,
    "survival:cox": np.exp,
}
_FIT_THE_MEAN = ("reg:squarederror", "count:poisson", "reg:gamma", "reg:tweedie", "binary:logistic")


class XGBoostTrees(Predictor):
    absent_is_missing = True

    def __init__(self, model: Any, missing: float | None = None) -> None:
        """An estimator keeps its marker `missing`, and a Booster or a file does not."""
        super().__init__(model)
        is_booster = isinstance(model, xgboost.Booster)
        self._booster = model if is_booster else model.get_booster()
        # After early stopping, an estimator predicts by its best iteration, a Booster by all.
        if not is_booster and hasattr(model, "best_iteration") and model.booster != "gblinear":
            self._booster = self._booster[: model.best_iteration + 1]
        missing = model.missing if missing is None and not is_booster else missing
        self.knows_its_marker = missing is not None
        self._marker = np.nan if missing is None else missing
        if not is_booster and not np.isnan(self._marker):
            self.model = copy.copy(model)
            self.model.missing = self._marker
        self._learner = json.loads(self._booster.save_raw("json"))["learner"]
        self._objective = self._learner["objective"]["name"]
        targets = int(self._learner["learner_model_param"]["num_target"])
        self.has_several_labels = targets > 1 and self._objective.startswith("binary:")

    @property
    def fits_the_mean(self) -> bool:  # type: ignore[override]
        weight = self._learner["objective"].get("reg_loss_param", {}).get("scale_pos_weight", 1)
        return self._objective in _FIT_THE_MEAN and float(weight) == 1 and self._outputs == 1

    @property
    def column_names(self) -> list[str] | None:
        return self._booster.feature_names

    @property
    def column_count(self) -> int:
        return self._booster.num_features()

    @property
    def classes(self) -> list[Any] | None:
        if self.has_several_labels:
            return None
        if self.model is not self._booster and hasattr(self.model, "classes_"):
            return super().classes
        if self._objective.startswith("multi:"):
            return list(range(self._outputs))
        return [0, 1] if self._objective.startswith("binary:") else None

    @property
    def has_probabilities(self) -> bool:
        return self._objective not in ("binary:hinge", "binary:logitraw")

    @property
    def has_raw_score(self) -> bool:
        return True

    def response(self, frame: pd.DataFrame) -> Floats:
        if self._objective == "multi:softmax":  # its own prediction is the class label
            return softmax(self.raw_score(frame))
        if hasattr(self.model, "predict_proba"):
            return self._call(self.model.predict_proba, frame)
        scores = self._call(self._predict, frame)
        return both_classes(scores) if self.classes else scores

    def raw_score(self, frame: pd.DataFrame) -> Floats:
        return self._call(self._predict, frame, output_margin=True)

    def known_levels(self, frame: pd.DataFrame) -> dict[int, Sequence[Any]]:
        if self._learner["gradient_booster"]["name"] == "gblinear":
            return {}
        if self._stored_levels is not None:
            return {
                column: _read_levels(levels, frame.iloc[:, column])
                for column, (_, levels) in enumerate(self._stored_levels)
                if levels is not None
            }
        # A model that stores no levels sees the codes of the frame's own categories.
        return {
            column: list(dtype.categories)
            for column, dtype in enumerate(frame.dtypes)
            if isinstance(dtype, pd.CategoricalDtype)
        }

    @property
    def columns_without_levels(self) -> list[str]:
        if self._stored_levels is not None:
            return []
        kinds = zip(self.column_names or (), self._booster.feature_types or (), strict=False)
        return [name for name, kind in kinds if kind == "c"]

    @cached_property
    def _stored_levels(self) -> list[tuple[str, pa.Array | None]] | None:
        """XGBoost stores them from version 3.1, and only those of a DataFrame."""
        if "c" not in (self._booster.feature_types or ()) or not hasattr(
            self._booster, "get_categories"
        ):
            return None
        stored = self._booster.get_categories(export_to_arrow=True)
        return None if stored.empty() else stored.to_arrow()

    @cached_property
    def ensemble(self) -> Ensemble | None:
        booster = self._learner["gradient_booster"]
        content = booster.get("gbtree", booster)["model"]
        members = content.get("trees")
        if not members or int(members[0]["tree_param"]["size_leaf_vector"]) > 1:
            return None
        # Dropout's weights lie beside the model in XGBoost 3.2, and inside it in 3.4.
        weights = (booster | content).get("weight_drop") or [1.0] * len(members)
        trees = [
            _read_tree(member, weight, output, self._outputs)
            for member, weight, output in zip(members, weights, content["tree_info"], strict=True)
        ]
        sizes, nodes, categories = join_trees(trees)
        marked = range(0 if np.isnan(self._marker) else self._booster.num_features())
        return Ensemble(
            sizes,
            nodes,
            _LINKS.get(self._objective),
            categories,
            dict.fromkeys(marked, float(np.float32(self._marker))),
            compares_float32=True,
            predicts_float32=True,
        )

    @property
    def _outputs(self) -> int:
        sizes = self._learner["learner_model_param"]
        return max(int(sizes["num_class"]), int(sizes["num_target"]))

    def _predict(self, rows: Any, output_margin: bool = False) -> Any:
        if hasattr(self.model, "get_booster"):
            return self.model.predict(rows, output_margin=output_margin)
        matrix = xgboost.DMatrix(rows, missing=self._marker, enable_categorical=True)
        return self.model.predict(matrix, output_margin=output_margin)


class XGBoostWithMargin(XGBoostTrees):
    """One more column, the last, is added to the raw score."""

    has_steps = True
    fits_the_mean = False

    def __init__(self, model: Any, missing: float | None, margin: Any) -> None:
        super().__init__(model, missing)
        self._margin, self._own = margin, self._booster.feature_names
        if self._own is None or self._outputs > 1:
            raise HstatError(
                "`base_margin` needs a model of one output that was trained on a DataFrame. Pass a "
                "function that calls the model with its margin."
            )

    @property
    def column_names(self) -> list[str]:
        return list(dict.fromkeys([*self._own, str(self._margin)]))

    @property
    def tree_column_count(self) -> int:
        return len(self._own) + 1

    def response(self, frame: pd.DataFrame) -> Floats:
        scores = self._call(self._predict, frame)
        return both_classes(scores) if self.classes else scores

    @cached_property
    def ensemble(self) -> Ensemble | None:
        trees = super().ensemble
        return trees and replace(trees, added_column=len(self._own))

    def tree_columns(self, frame: Any, wanted: Ints) -> Floats:
        return np.vstack([super().tree_columns(frame, wanted[:-1]), self._margins(frame)])

    def _margins(self, frame: pd.DataFrame) -> Floats:
        margins = frame[self._margin].to_numpy(np.float64, na_value=np.nan)
        if not np.isfinite(margins).all():
            raise HstatError(f"`base_margin` is {self._margin!r}, which must have no gaps.")
        return margins

    def _predict(self, rows: Any, output_margin: bool = False) -> Any:
        options = {"missing": self._marker, "base_margin": self._margins(rows)}
        matrix = xgboost.DMatrix(rows.iloc[:, : len(self._own)], enable_categorical=True, **options)
        return self._booster.predict(matrix, output_margin=output_margin)


def _read_levels(stored: pa.Array, column: pd.Series) -> list[Any]:
    """XGBoost 3.2 cuts pandas' levels apart by characters instead of bytes, which garbles them.

    Such levels can only be recognised: the column's own must be garbled in the same way.
    """
    if not pa.types.is_string(stored.type):
        return stored.to_pylist()
    pieces = stored.view(pa.binary()).to_pylist()
    levels = [piece.decode(errors="replace") for piece in pieces]
    if all(map(str.isascii, levels)) or set(column.dropna().unique()) <= set(levels):
        return levels
    own = [str(level) for level in column.astype("category").cat.categories]
    text, ends = "".join(own).encode(), np.cumsum([0, *map(len, own)])
    if pieces == [text[start:end] for start, end in pairwise(ends)]:
        return own
    raise HstatError(
        f"XGBoost stored the levels of {column.name!r} garbled, as it does with text outside "
        "ASCII, so they can be matched only to the very same levels in the same order. Give the "
        "column those, or train the model on levels in ASCII."
    )


def _read_tree(
    member: dict[str, Any], weight: float, output: int, outputs: int
) -> tuple[Nodes, dict[int, Ints]]:
    left, right = np.array(member["left_children"]), np.array(member["right_children"])
    missing_left = np.array(member["default_left"], dtype=bool)
    conditions = np.array(member["split_conditions"], dtype=np.float32).astype(np.float64)
    sets = zip(
        member["categories_nodes"],
        member["categories_segments"],
        member["categories_sizes"],
        strict=True,
    )
    categories = {
        node: np.array(member["categories"][start : start + size]) for node, start, size in sets
    }
    # XGBoost sends the listed categories right.
    swapped = list(categories)
    left[swapped], right[swapped] = right[swapped], left[swapped]
    missing_left[swapped] = ~missing_left[swapped]
    nodes = Nodes(
        left,
        right,
        np.array(member["split_indices"]),
        np.nextafter(conditions, -np.inf),  # it compares with <
        missing_left,
        in_output(conditions * weight, output, outputs),
    )
    return nodes, categories
