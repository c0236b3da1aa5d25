"""From the features that are analysed to the columns that a model takes."""

from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from hstat.arrays import TEXT, Ints, taken, unused_name

Kind = Literal["as_is", "number", "filled", "is_missing", "dummy", "category"]

# Trees treat values closer than 1e-7 as equal, and overflow past float32's range.
_USABLE_SPREAD = (1e-4, 1e30)


@dataclass(frozen=True)
class InputColumn:
    """One input column of a model, which is a function of one feature."""

    column: Any
    feature: Any
    kind: Kind = "as_is"
    level: str | None = None
    fill: float = np.nan
    factor: float = 1.0

    def of(self, feature: pd.Series) -> Any:
        match self.kind:
            case "as_is":
                return taken(feature)
            case "is_missing":
                return feature.isna().to_numpy()
            case "dummy":
                return feature.array.codes == feature.dtype.categories.get_loc(self.level)
            case "category":
                return np.where(feature.isna(), np.nan, feature.array.codes)
        numbers = feature.to_numpy(np.float64)
        if self.kind == "filled":
            numbers = np.where(np.isnan(numbers), self.fill, numbers)
        return numbers if self.factor == 1 else numbers * self.factor


@dataclass(frozen=True)
class Encoding:
    columns: tuple[InputColumn, ...]

    def apply(self, features: pd.DataFrame, rows: Ints | None = None) -> pd.DataFrame:
        """The model's input for the given rows, or for all."""
        if rows is None and self._changes_nothing(features):
            return features
        sources = dict(features.items())
        if any(column.kind == "as_is" for column in self.columns):
            frame = pd.DataFrame({c.column: c.of(sources[c.feature]) for c in self.columns})
            return frame if rows is None else frame.iloc[rows]
        # One block, which reaches the estimator without another copy.
        matrix = np.empty((len(self.columns), len(features if rows is None else rows)))
        for values, column in zip(matrix, self.columns, strict=True):
            encoded = column.of(sources[column.feature])
            values[:] = encoded if rows is None else encoded[rows]
        return pd.DataFrame(matrix.T, columns=[c.column for c in self.columns], copy=False)

    def _changes_nothing(self, features: pd.DataFrame) -> bool:
        return len(self.columns) == features.shape[1] and all(
            column.column == column.feature == name
            and column.factor == 1
            and (column.kind == "as_is" or (column.kind == "number" and dtype.kind in "if"))
            for column, (name, dtype) in zip(self.columns, features.dtypes.items(), strict=True)
        )

    def to_table(self) -> pd.DataFrame:
        return pd.DataFrame(map(asdict, self.columns)).astype({"level": TEXT})

    @classmethod
    def from_table(cls, table: pd.DataFrame) -> Self:
        records = table[[field.name for field in fields(InputColumn)]].itertuples(index=False)
        return cls(tuple(InputColumn(*record) for record in records))


def encode_for_training(
    features: pd.DataFrame, train: Ints, *, accepts_nan: bool, native_levels: int
) -> Encoding:
    """Numbers first, then categories: one-hot, unless the model takes that many levels itself."""
    columns: list[InputColumn] = []
    in_use = set(features.columns)
    for name in _numeric_names(features):
        values = features[name]
        factor = usable_factor(float(values.max()) - float(values.min()), *_USABLE_SPREAD)
        if not values.hasnans or (accepts_nan and values.iloc[train].notna().any()):
            columns.append(InputColumn(name, name, "number", factor=factor))
            continue
        median = np.nan_to_num(values.iloc[train].median())
        columns.append(InputColumn(name, name, "filled", fill=float(median), factor=factor))
        columns.append(InputColumn(_claim(f"{name}_missing", in_use), name, "is_missing"))
    native = [
        name
        for name in _categorical_names(features)
        if len(features[name].cat.categories) <= native_levels
    ]
    columns += [InputColumn(name, name, "category") for name in native]
    columns += dummy_columns(features, skip=native, in_use=in_use)
    return Encoding(tuple(columns))


def one_hot(features: pd.DataFrame) -> pd.DataFrame:
    """As `pandas.get_dummies`, with 0 and 1, and with names that never collide."""
    dummies = {
        dummy.column: dummy.of(features[dummy.feature]).astype(np.int8)
        for dummy in dummy_columns(features)
    }
    numbers = features[_numeric_names(features)]
    return pd.concat([numbers, pd.DataFrame(dummies, index=features.index)], axis=1)


def dummy_columns(
    features: pd.DataFrame, skip: Collection[str] = (), in_use: Iterable[str] = ()
) -> list[InputColumn]:
    names = {*features.columns, *in_use}
    return [
        InputColumn(_claim(f"{name}_{level}", names), name, "dummy", level)
        for name in _categorical_names(features)
        if name not in skip
        for level in features[name].cat.categories
    ]


def usable_factor(spread: float, smallest: float, largest: float) -> float:
    """1 for an ordinary spread. Otherwise a power of two, which scales without rounding."""
    if not spread > 0 or smallest <= spread <= largest:
        return 1.0
    return float(2.0 ** -np.round(np.log2(spread)))


def _categorical_names(features: pd.DataFrame) -> list[str]:
    return [name for name, dtype in features.dtypes.items() if dtype == "category"]


def _numeric_names(features: pd.DataFrame) -> list[str]:
    return [name for name, dtype in features.dtypes.items() if dtype != "category"]


def _claim(name: str, in_use: set[str]) -> str:
    name = unused_name(name, in_use)
    in_use.add(name)
    return name
