"""Reading CatBoost's trees."""

import json
import tempfile
from functools import cached_property
from pathlib import Path
from typing import Any

import catboost
import numpy as np
import pandas as pd

from hstat.arrays import Floats
from hstat.errors import HstatError
from hstat.models.ensemble import Ensemble, Link, Nodes, full_tree, join_trees, sigmoid, softmax
from hstat.models.predictor import Obstacle, Predictor, given_names

_LINKS: dict[str, Link] = {
    **dict.fromkeys(("Logloss", "CrossEntropy", "Focal", "MultiClassOneVsAll"), sigmoid),
    **dict.fromkeys(("MultiLogloss", "MultiCrossEntropy"), sigmoid),
    "MultiClass": softmax,
    "Poisson": np.exp,
    "Tweedie": np.exp,
}
_SEVERAL_LABELS = ("MultiLogloss", "MultiCrossEntropy")


class CatBoostTrees(Predictor):
    def __init__(self, model: Any) -> None:
        super().__init__(model)
        if not model.is_fitted():
            raise HstatError(f"This {self.name} is not fitted. Call `fit` first.")
        loss = str(model.get_all_params().get("loss_function")).partition(":")[0]
        self._link = _LINKS.get(loss)
        self.has_several_labels = loss in _SEVERAL_LABELS

    @property
    def column_names(self) -> list[str] | None:
        return given_names(self.model.feature_names_, "{}")

    @property
    def column_count(self) -> int:
        return len(self.model.feature_names_)

    @property
    def classes(self) -> list[Any] | None:
        if self._link not in (sigmoid, softmax) or self.has_several_labels:
            return None
        return super().classes or [0, 1]

    @property
    def has_probabilities(self) -> bool:
        return True

    @property
    def has_raw_score(self) -> bool:
        return True

    def response(self, frame: Any) -> Floats:
        if type(self.model) is not catboost.CatBoost:
            return super().response(frame)
        # The plain class, which a file gives, predicts raw scores unless it is told otherwise.
        kind = "Probability" if self.predicts_labels else "Exponent" if self._link else None
        return self._call(self.model.predict, frame, prediction_type=kind or "RawFormulaVal")

    def raw_score(self, frame: Any) -> Floats:
        return self._call(catboost.CatBoost.predict.__get__(self.model), frame)

    def usual_form(self, frame: pd.DataFrame) -> Any:
        """CatBoost refuses floats as categories, and a table's numbers are all floats."""
        categories = frame.columns[self.model.get_cat_feature_indices()]
        if not len(categories):
            return super().usual_form(frame)
        floats = [name for name in categories if frame[name].dtype.kind == "f"]
        return frame.astype(dict.fromkeys(floats, np.int64))

    @cached_property
    def ensemble(self) -> Ensemble | None:
        model = self.model
        if model.get_text_feature_indices() or model.get_embedding_feature_indices():
            return None
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "model.json"
            model.save_model(str(path), format="json")
            content = json.loads(path.read_bytes())
        features = content["features_info"].get("float_features", [])
        scale, bias = content["scale_and_bias"]
        try:
            trees = [_read_symmetric(tree) for tree in content.get("oblivious_trees", [])]
            trees += [_read_nested(tree, len(bias)) for tree in content.get("trees", [])]
        except KeyError:  # a split that is not on a number
            return None
        sizes, nodes, _ = join_trees([(tree, {}) for tree in trees])
        columns = np.array([feature["flat_feature_index"] for feature in features] or [0])
        high = np.array([f["nan_value_treatment"] == "AsTrue" for f in features] or [False])
        nodes = nodes._replace(
            column=columns[nodes.column],
            threshold=nodes.threshold.astype(np.float32).astype(np.float64),
            missing_left=~high[nodes.column],
            value=nodes.value * scale,
        )
        return Ensemble(sizes, nodes, self._link, compares_float32=True)

    @property
    def obstacle(self) -> Obstacle:
        return Obstacle("categories", self.name)


def _read_symmetric(tree: dict[str, Any]) -> Nodes:
    """All nodes of a level share one split, and the last split is the highest bit of a leaf."""
    splits = (tree["splits"] or [])[::-1]
    widths = 2 ** np.arange(len(splits))
    columns = np.repeat(np.array([split["float_feature_index"] for split in splits], int), widths)
    thresholds = np.repeat([split["border"] for split in splits], widths)
    return full_tree(columns, thresholds, np.reshape(tree["leaf_values"], (len(columns) + 1, -1)))


def _read_nested(root: dict[str, Any], outputs: int) -> Nodes:
    queue, records = [root], []
    for node in queue:
        if "split" not in node:
            records.append((-1, -1, 0, 0.0, False, np.broadcast_to(node["value"], outputs)))
            continue
        rule = (node["split"]["float_feature_index"], node["split"]["border"], False)
        records.append((len(queue), len(queue) + 1, *rule, np.zeros(outputs)))
        queue += node["left"], node["right"]
    return Nodes(*map(np.array, zip(*records, strict=True)))
