"""A fitted model as a function of the features that are analysed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.errors import HstatError, listed
from hstat.models.encoding import Encoding, InputColumn, dummy_columns
from hstat.models.levels import as_category, label, level_codes, require_shared_level
from hstat.models.libraries import predictor_for
from hstat.models.predictor import Predictor


@dataclass(frozen=True)
class Model:
    predictor: Predictor
    encoding: Encoding
    # By column: the lists in which the trees look up that column's values.
    known_levels: dict[int, Sequence[Any]]
    classes: list[Any] | None
    target: str = "prediction"
    # What the target was multiplied by for the fit.
    target_factor: float = 1.0

    def response(self, features: pd.DataFrame) -> Floats:
        """Predictions or class probabilities, of shape (outputs, rows)."""
        return self.predictor.response(self._input(features)) / self.target_factor

    def raw_score(self, features: pd.DataFrame) -> Floats:
        return self.predictor.raw_score(self._input(features))

    def scores(self, features: pd.DataFrame) -> Floats:
        return self.predictor.scores(self._input(features))

    def summed_score(self, features: pd.DataFrame) -> Floats:
        return self.predictor.summed_score(self._input(features))

    def seen_by_trees(self, position: int, feature: pd.Series) -> Floats:
        """The numbers that the trees compare in one input column, given its feature's values."""
        values = pd.Series(self.encoding.columns[position].of(feature))
        return level_codes(values, self.known_levels.get(position))

    def tree_columns(self, features: pd.DataFrame, wanted: Ints) -> Floats:
        return self.predictor.tree_columns(self._input(features), wanted)

    def output_count(self, features: pd.DataFrame) -> int:
        ensemble = self.predictor.ensemble
        if ensemble is not None and ensemble.nodes.value.shape[1] == 1:
            return 1
        return len(self.scores(features.iloc[:2]))

    def used_columns(self) -> set[Any]:
        """The columns of X, but for those that the trees are known to ignore."""
        columns, ensemble = self.encoding.columns, self.predictor.ensemble
        used = list(range(len(columns)))
        if ensemble is not None and self.takes_any_number:
            nodes = ensemble.nodes
            used = np.flatnonzero(np.bincount(nodes.column[nodes.left >= 0])).tolist()
        return {columns[position].feature for position in used}

    @property
    def takes_any_number(self) -> bool:
        """Trees do. Another model, or a step before the trees, may need a value that exists."""
        return self.predictor.ensemble is not None and not self.predictor.has_steps

    @cached_property
    def coded_features(self) -> set[Any]:
        """Those that the trees take as categories, though they may hold numbers."""
        coded, ensemble = set(self.known_levels), self.predictor.ensemble
        if ensemble is not None and self.takes_any_number:
            coded.update(ensemble.nodes.column[list(ensemble.categories)].tolist())
        return {self.encoding.columns[position].feature for position in coded}

    def for_target(self, y: pd.Series) -> Self:
        """The same model, with the names of this target and its classes."""
        classes = self.classes
        present = [] if classes is None else sorted(y.unique().tolist())
        if classes is not None and not set(map(label, present)) <= set(map(label, classes)):
            # Boosters store only the numbers 0, 1, ..., which encoders give out in sorted order.
            if classes != list(range(len(present))):
                raise HstatError(
                    f"The model's classes are {listed(classes)}, but the target {y.name!r} holds "
                    f"{listed(present)}. Give the target that the model was trained on."
                )
            classes = present
        return replace(self, classes=classes, target=str(y.name))

    def _input(self, features: pd.DataFrame) -> pd.DataFrame:
        frame = _with_given_levels(self.predictor, self.encoding.apply(features))
        if self.predictor.column_names is None and not _has_labels(frame):
            return frame
        for position, levels in self.known_levels.items():
            values = frame.iloc[:, position]
            # What the model can read as it is stays so, and tests our reading of its levels.
            if values.dtype != "category" or not values.cat.categories.isin(levels).all():
                frame.isetitem(position, as_category(values, levels))
        return frame


def trained(
    estimator: Any, encoding: Encoding, classes: list[Any] | None, target: str, factor: float
) -> Model:
    """A model that hstat fitted, on a matrix of numbers."""
    predictor = predictor_for(estimator)
    return Model(
        predictor, encoding, predictor.known_levels(pd.DataFrame()), classes, target, factor
    )


def wrap(estimator: Any, features: pd.DataFrame) -> Model:
    return match(predictor_for(estimator), features)


def match(predictor: Predictor, features: pd.DataFrame, *, from_table: bool = False) -> Model:
    """Match a model that was trained elsewhere to the features, by name.

    `from_table` says that the features come from a prepared table, whose levels are text, and
    that the model may take a category as dummies.
    """
    encoding = Encoding(tuple(_match_columns(predictor, features, from_table)))
    known_levels = predictor.known_levels(_with_given_levels(predictor, encoding.apply(features)))
    _require_levels(predictor, features, from_table)
    columns = list(encoding.columns)
    for position, column in enumerate(columns):
        if position in known_levels:
            require_shared_level(features[column.feature], known_levels[position])
        elif column.feature in predictor.given_levels:
            continue
        elif from_table and column.kind == "as_is" and _is_coded(features[column.feature]):
            columns[position] = InputColumn(column.column, column.feature, "number")
    model = Model(predictor, Encoding(tuple(columns)), known_levels, predictor.classes)
    if type(predictor) is Predictor and model.classes and hasattr(predictor.model, "predict"):
        # A classifier of several labels lists them as its classes, and predicts one column each.
        labels = predictor.model.predict(predictor.form(model._input(features.iloc[:2])))
        predictor.has_several_labels = np.prod(np.shape(labels)[1:]) > 1
    return replace(model, classes=predictor.classes)


def _match_columns(
    predictor: Predictor, features: pd.DataFrame, from_table: bool
) -> list[InputColumn]:
    plain = [InputColumn(name, name) for name in features.columns]
    names, count = predictor.column_names, predictor.column_count
    if names is None:
        if count is not None and count != len(plain):
            raise HstatError(
                f"The model was trained on {count} columns, but there are {len(plain)} features: "
                f"{listed(features.columns)}. Give the same columns in the same order."
            )
        return plain
    candidates = (dummy_columns(features) if from_table else []) + plain
    # LightGBM, and whatever wraps it, stores a space as an underscore.
    offered = {str(column.column).replace(" ", "_"): column for column in candidates}
    offered |= {str(column.column): column for column in candidates}
    columns = [offered[name] for name in names if name in offered]
    absent = [name for name in names if name not in offered]
    used = {column.feature for column in columns}
    extra = [name for name in features.columns if name not in used]
    if absent or extra:
        faults = [f"it needs {listed(absent)}"] * bool(absent)
        faults += [f"it was not trained on {listed(extra)}"] * bool(extra)
        raise HstatError(
            f"The model's columns do not match the features: {'; '.join(faults)}. Give exactly "
            f"the columns that it was trained on{' (`feature_cols`)' * from_table}."
        )
    return columns


def _with_given_levels(predictor: Predictor, frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.copy(deep=False)
    for name in predictor.given_levels.keys() & set(frame.columns):
        frame[name] = as_category(frame[name], predictor.given_levels[name])
    return frame


def _require_levels(predictor: Predictor, features: pd.DataFrame, from_table: bool) -> None:
    """A model that knows a category by its codes alone needs the order of the levels."""
    for name, levels in predictor.given_levels.items():
        if name not in features:
            raise HstatError(
                f"`levels` names {name!r}. The columns are {listed(features.columns)}."
            )
        require_shared_level(features[name], levels)
    for name in predictor.columns_without_levels:
        if name in predictor.given_levels or name not in features:
            continue
        values = features[name]
        if from_table:  # a table has no order of its own, but may hold the codes themselves
            distinct = {label(value) for value in values.dropna().unique()}
            is_known = values.dtype != "category" and distinct == set(
                map(str, range(len(distinct)))
            )
        else:
            is_known = (
                predictor.has_steps or values.dtype == "category" or values.dtype.kind in "iuf"
            )
        if not is_known:
            raise HstatError(
                f"The model knows the category {name!r} only by its codes: XGBoost did not store "
                "the levels. List them in their order in training, in the model's "
                f"`levels: {{{name}: [...]}}`. In Python, pass "
                "`hstat.SavedModel(model, levels=...)`."
            )


def _is_coded(feature: pd.Series) -> bool:
    """Whether a category's levels are all numbers."""
    if feature.dtype != "category":
        return False
    return bool(pd.to_numeric(feature.cat.categories, errors="coerce").notna().all())


def _has_labels(frame: pd.DataFrame) -> bool:
    return not all(map(pd.api.types.is_numeric_dtype, frame.dtypes))
