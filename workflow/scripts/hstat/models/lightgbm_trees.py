"""Reading LightGBM's trees, from a Booster or a scikit-learn style estimator."""

import re
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.errors import HstatError, listed
from hstat.models.ensemble import (
    Ensemble,
    Link,
    Nodes,
    both_classes,
    in_output,
    join_trees,
    set_bits,
    sigmoid,
    softmax,
)
from hstat.models.predictor import Obstacle, Predictor, given_names

# A split's `decision_type` packs these flags, and above them what counts as missing.
_IS_CATEGORICAL, _DEFAULT_LEFT = 1, 2
_NOTHING_MISSING, _ZERO_MISSING = 0, 1
# It reads values of at most this size as zero.
_ZERO = float(np.float32(1e-35))


class LightGBMTrees(Predictor):
    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self._booster = getattr(model, "booster_", model)
        # This holds the trees up to the best iteration, as `predict` uses them.
        text, _, self._footer = self._booster.model_to_string().partition("\nend of trees")
        self._header, *self._members = map(_fields, text.split("\nTree="))
        self._objective, *options = self._header.get("objective", "custom").split()
        self._options = dict(option.partition(":")[::2] for option in options)
        self._outputs = int(self._header["num_tree_per_iteration"])

    @property
    def column_names(self) -> list[str] | None:
        return given_names(self._booster.feature_name(), "Column_{}")

    @property
    def column_count(self) -> int:
        return self._booster.num_feature()

    @property
    def classes(self) -> list[Any] | None:
        if self.model is not self._booster:
            return super().classes
        if self._objective.startswith("multiclass"):
            return list(range(self._outputs))
        return [0, 1] if self._objective == "binary" else None

    @property
    def has_probabilities(self) -> bool:
        return self._objective != "custom"

    @property
    def has_raw_score(self) -> bool:
        return True

    def response(self, frame: pd.DataFrame) -> Floats:
        if self.model is not self._booster:
            return super().response(frame)
        scores = self._call(self.model.predict, frame)
        return both_classes(scores) if self._objective == "binary" else scores

    def raw_score(self, frame: pd.DataFrame) -> Floats:
        # In its random forest mode, LightGBM's raw score is the sum where it predicts by the mean.
        return self._call(self.model.predict, frame, raw_score=True) / self._averaged_over

    def known_levels(self, frame: pd.DataFrame) -> dict[int, Sequence[Any]]:
        stored = self._booster.pandas_categorical or []
        if not stored:
            return {}
        # The model keeps each list of levels, but not which column it belongs to.
        labelled = np.flatnonzero([not pd.api.types.is_numeric_dtype(t) for t in frame.dtypes])
        named = re.search(r"\[categorical_feature: ([\d,]+)\]", self._footer)
        declared = map(int, named[1].split(",") if named else ())
        for columns in (labelled.tolist(), sorted(declared)):
            if len(columns) == len(stored):
                return dict(zip(columns, stored, strict=True))
        raise HstatError(
            f"The model was trained on {len(stored)} categorical columns, but the table has "
            f"{len(labelled)} ({listed(frame.columns[labelled])}). Make the same ones categorical."
        )

    @property
    def obstacle(self) -> Obstacle:
        return Obstacle(
            "not_trees", f"{self.name}(linear_tree=True)" if self._members else self.name
        )

    @cached_property
    def ensemble(self) -> Ensemble | None:
        if not self._members or any(member.get("is_linear") == "1" for member in self._members):
            return None
        trees = [
            _read_tree(member, number % self._outputs, self._outputs)
            for number, member in enumerate(self._members)
        ]
        sizes, nodes, categories = join_trees(trees)
        zero_missing = {
            int(column): 0.0
            for member in self._members
            for column in _numbers(member, "split_feature")[_missing_type(member) == _ZERO_MISSING]
        }
        nodes = nodes._replace(value=nodes.value / self._averaged_over)
        return Ensemble(sizes, nodes, self._link, categories, zero_missing)

    @property
    def _averaged_over(self) -> int:
        return len(self._members) // self._outputs if "average_output" in self._header else 1

    @property
    def _link(self) -> Link | None:
        if self._objective in ("binary", "multiclassova", "cross_entropy"):
            return partial(sigmoid, slope=float(self._options.get("sigmoid", 1.0)))
        if self._objective == "multiclass":
            return softmax
        return np.exp if self._objective in ("poisson", "gamma", "tweedie") else None


def _fields(block: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in block.split("\n"))


def _numbers(member: dict[str, str], key: str, dtype: type = np.int64) -> Any:
    return np.array(member[key].split(), dtype=dtype)


def _missing_type(member: dict[str, str]) -> Ints:
    return _numbers(member, "decision_type") >> 2 & 3


def _read_tree(member: dict[str, str], output: int, outputs: int) -> tuple[Nodes, dict[int, Ints]]:
    """LightGBM numbers splits from 0 and leaves from -1 down. Here the leaves follow the splits."""
    values = _numbers(member, "leaf_value", np.float64)
    splits = len(values) - 1
    decision = _numbers(member, "decision_type")
    threshold = _numbers(member, "threshold", np.float64)
    threshold[threshold == -_ZERO] = np.nextafter(-_ZERO, -1)
    is_categorical = decision & _IS_CATEGORICAL > 0
    missing_left = ~is_categorical & np.where(
        _missing_type(member) == _NOTHING_MISSING,
        threshold >= 0,  # it reads NaN as zero
        decision & _DEFAULT_LEFT > 0,
    )

    def with_leaves(of_splits: Any, of_leaves: float) -> Any:
        return np.concatenate([of_splits, np.full(len(values), of_leaves, of_splits.dtype)])

    def children(key: str) -> Ints:
        child = _numbers(member, key)
        return with_leaves(np.where(child < 0, splits + ~child, child), -1)

    nodes = Nodes(
        children("left_child"),
        children("right_child"),
        with_leaves(_numbers(member, "split_feature"), 0),
        with_leaves(threshold, 0),
        with_leaves(missing_left, False),
        in_output(np.concatenate([np.zeros(splits), values]), output, outputs),
    )
    if not is_categorical.any():
        return nodes, {}
    sets = np.split(_numbers(member, "cat_threshold"), _numbers(member, "cat_boundaries")[1:])
    return nodes, {
        int(node): set_bits(sets[int(threshold[node])]) for node in np.flatnonzero(is_categorical)
    }
