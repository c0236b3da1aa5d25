"""Reading scikit-learn's trees."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble, tree

from hstat.arrays import Floats, Ints
from hstat.models.ensemble import (
    Ensemble,
    Link,
    Nodes,
    in_output,
    set_bits,
    sigmoid,
    softmax,
)
from hstat.models.predictor import Predictor

_SINGLE = (tree.DecisionTreeClassifier, tree.DecisionTreeRegressor)
_FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
_BOOSTERS = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
_HISTOGRAM = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)
TREE_MODELS = _SINGLE + _FORESTS + _BOOSTERS + _HISTOGRAM


class SklearnTrees(Predictor):
    @property
    def has_raw_score(self) -> bool:
        return isinstance(self.model, _BOOSTERS + _HISTOGRAM)

    def raw_score(self, frame: pd.DataFrame) -> Floats:
        if self.classes is not None:
            return super().raw_score(frame)
        response = self.response(frame)
        return response if self._link is None else np.log(response)

    @property
    def has_categories(self) -> bool:
        return getattr(self.model, "is_categorical_", None) is not None

    def known_levels(self, frame: pd.DataFrame) -> dict[int, Sequence[Any]]:
        if not self.has_categories:
            return {}
        encoder = self.model._preprocessor.named_transformers_["encoder"]
        columns = np.flatnonzero(self.model.is_categorical_).tolist()
        return {
            column: levels[pd.notna(levels)].tolist()
            for column, levels in zip(columns, encoder.categories_, strict=True)
        }

    @cached_property
    def ensemble(self) -> Ensemble | None:
        model = self.model
        if isinstance(model, _HISTOGRAM):
            return self._histogram_trees()
        boosted = isinstance(model, _BOOSTERS)
        if boosted and model.init not in (None, "zero"):
            return None
        members = model.estimators_.ravel() if boosted else getattr(model, "estimators_", [model])
        sizes, nodes = _read_trees(members)
        if boosted:
            outputs = model.estimators_.shape[1]
            output = np.repeat(np.arange(len(sizes)) % outputs, sizes)
            value = in_output(nodes.value[:, 0] * model.learning_rate, output, outputs)
        else:
            value = nodes.value / len(sizes)
        return Ensemble(sizes, nodes._replace(value=value), self._link, compares_float32=True)

    @property
    def _link(self) -> Link | None:
        if not self.has_raw_score:
            return None
        if self.classes is None:
            return np.exp if self.model.loss in ("poisson", "gamma") else None
        if len(self.classes) > 2:
            return softmax
        return partial(sigmoid, slope=2.0 if self.model.loss == "exponential" else 1.0)

    def _histogram_trees(self) -> Ensemble:
        categorical = self.model.is_categorical_
        # The model moves its categorical columns to the front.
        columns = (
            np.arange(self.model.n_features_in_)
            if categorical is None
            else np.argsort(~categorical, kind="stable")
        )
        rounds = self.model._predictors
        members = [member for one in rounds for member in one]
        sizes = np.array([len(member.nodes) for member in members])
        member_of = np.repeat(np.arange(len(sizes)), sizes)
        # As bytes, because numpy compares the fields of structured arrays one by one, slowly.
        records = np.concatenate([member.nodes.view(np.uint8) for member in members])
        table = records.view(members[0].nodes.dtype)
        is_leaf = table["is_leaf"].astype(bool)
        nodes = Nodes(
            np.where(is_leaf, -1, table["left"].astype(np.int32)),
            table["right"].astype(np.int32),
            columns[table["feature_idx"]],
            table["num_threshold"].copy(),
            table["missing_go_to_left"].astype(bool),
            in_output(table["value"], member_of % len(rounds[0]), len(rounds[0])),
        )
        categories = {
            node: set_bits(members[member_of[node]].raw_left_cat_bitsets[table["bitset_idx"][node]])
            for node in np.flatnonzero(table["is_categorical"].astype(bool) & ~is_leaf).tolist()
        }
        return Ensemble(sizes, nodes, self._link, categories)


def _read_trees(members: Sequence[Any]) -> tuple[Ints, Nodes]:
    trees = [member.tree_ for member in members]

    def joined(name: str, dtype: type) -> Any:
        return np.concatenate([getattr(one, name) for one in trees], dtype=dtype, casting="unsafe")

    value = joined("value", float)
    nodes = Nodes(
        joined("children_left", np.int32),
        joined("children_right", np.int32),
        joined("feature", np.int32),
        # Older versions can write NaN, which no number is at most.
        np.fmax(joined("threshold", float), -np.inf),
        joined("missing_go_to_left", bool),
        value.reshape(len(value), -1),
    )
    return np.array([one.node_count for one in trees]), nodes
