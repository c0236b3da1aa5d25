"""Matching a category's values to a model's levels, by how they read."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.errors import HstatError, listed


def label(value: object) -> str:
    """A class or level as text. A whole number reads the same as an int and as a float."""
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value)) if is_whole else str(value)  # type: ignore[call-overload]


def level_places(values: pd.Series, levels: Sequence[Any]) -> Ints:
    """Each value's position among the levels, or -1."""
    codes, distinct = pd.factorize(values)
    position = {label(level): place for place, level in enumerate(levels)}
    return np.array([*(position.get(label(value), -1) for value in distinct), -1])[codes]


def level_codes(values: pd.Series, levels: Sequence[Any] | None) -> Floats:
    """As the trees see them: positions among the levels, or without levels the numbers."""
    if levels is None:
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    places = level_places(values, levels)
    return np.where(places < 0, np.nan, places)


def as_category(values: pd.Series, levels: Sequence[Any]) -> pd.Categorical:
    return pd.Categorical.from_codes(level_places(values, levels), levels)


def require_shared_level(feature: pd.Series, levels: Sequence[Any]) -> None:
    if len(levels) and feature.notna().any() and (level_places(feature, levels) < 0).all():
        raise HstatError(
            f"The model knows none of the values of {feature.name!r}: it has "
            f"{listed(feature.dropna().unique())}, and was trained on {listed(levels)}."
        )
