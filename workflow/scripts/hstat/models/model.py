"""A fitted model as a function of the features that are analysed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.errors import HstatError, listed
from hstat.models.encoding import Column, Encoding, dummy_columns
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

    def seen_by_trees(self, position: int, feature: pd.Series) -> Floats:
        """The numbers that the trees compare in one input column, given its feature's values."""
        values = pd.Series(self.encoding.columns[position].of(feature))
        if position not in self.known_levels:
            return values.to_numpy(dtype=np.float64, na_value=np.nan)
        places = _places(values, self.known_levels[position])
        return np.where(places < 0, np.nan, places)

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
        frame = self.encoding.apply(features).copy(deep=False)
        if self.predictor.column_names is None and not _has_labels(frame):
            return frame
        for position, levels in self.known_levels.items():
            values = frame.iloc[:, position]
            # What the model can read as it is stays so, and tests our reading of its levels.
            if values.dtype != "category" or not values.cat.categories.isin(levels).all():
                frame.isetitem(position, pd.Categorical.from_codes(_places(values, levels), levels))
        return frame


def trained(
    estimator: Any, encoding: Encoding, classes: list[Any] | None, target: str, factor: float
) -> Model:
    """A model that hstat fitted, on a matrix of numbers."""
    predictor = predictor_for(estimator)
    return Model(
        predictor, encoding, predictor.known_levels(pd.DataFrame()), classes, target, factor
    )


def wrap(estimator: Any, features: pd.DataFrame, *, from_table: bool = False) -> Model:
    """Match a model that was trained elsewhere to the features, by name.

    `from_table` says that the features come from a prepared table, whose levels are text, and
    that the model may take a category as dummies.
    """
    predictor = predictor_for(estimator)
    encoding = Encoding(tuple(_match_columns(predictor, features, from_table)))
    known_levels = predictor.known_levels(encoding.apply(features))
    columns = list(encoding.columns)
    for position, column in enumerate(columns):
        if position in known_levels:
            _require_shared_level(features[column.feature], known_levels[position])
        elif from_table and column.kind == "as_is" and _is_coded(features[column.feature]):
            columns[position] = Column(column.column, column.feature, "number")
    return Model(predictor, Encoding(tuple(columns)), known_levels, predictor.classes)


def _match_columns(predictor: Predictor, features: pd.DataFrame, from_table: bool) -> list[Column]:
    plain = [Column(name, name) for name in features.columns]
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


def label(value: object) -> str:
    """A class or level as text. A whole number reads the same as an int and as a float."""
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value)) if is_whole else str(value)  # type: ignore[call-overload]


def _places(values: pd.Series, levels: Sequence[Any]) -> Ints:
    """Each value's position among the levels, or -1."""
    codes, distinct = pd.factorize(values)
    position = {label(level): place for place, level in enumerate(levels)}
    return np.array([*(position.get(label(value), -1) for value in distinct), -1])[codes]


def _require_shared_level(feature: pd.Series, levels: Sequence[Any]) -> None:
    if len(levels) and feature.notna().any() and (_places(feature, levels) < 0).all():
        raise HstatError(
            f"The model knows none of the values of {feature.name!r}: it has "
            f"{listed(feature.dropna().unique())}, and was trained on {listed(levels)}."
        )


def _is_coded(feature: pd.Series) -> bool:
    """Whether a category's levels are all numbers."""
    if feature.dtype != "category":
        return False
    return bool(pd.to_numeric(feature.cat.categories, errors="coerce").notna().all())


def _has_labels(frame: pd.DataFrame) -> bool:
    return not all(map(pd.api.types.is_numeric_dtype, frame.dtypes))
