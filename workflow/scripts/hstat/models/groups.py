"""Feature groups: several of a model's columns that count as one feature.

Statistics move a group's columns together, at every row's own values. Grids and figures need a few
points, so they see the group as a category whose levels each stand for one typical row.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints, distinct_rows, distinct_values, places_among, taken
from hstat.errors import HstatError, listed
from hstat.models.encoding import dummy_columns, one_hot

# With more combinations of values than this, the levels are regions instead.
_MOST_COMBINATIONS = 64
_REGIONS = 16


@dataclass(frozen=True)
class _Group:
    typical: pd.DataFrame  # one row a level, indexed by the level's name
    combinations: pd.DataFrame
    level_of: Ints  # by combination

    def levels(self, X: pd.DataFrame) -> pd.Categorical:
        both = pd.concat([self.combinations, X[self.combinations.columns]], ignore_index=True)
        combination = distinct_rows(both)[1][len(self.combinations) :]
        return pd.Categorical.from_codes(self.level_of[combination], self.typical.index)


@dataclass(frozen=True)
class FeatureGroups:
    """By default, no groups: every column is a feature."""

    _groups: dict[Any, _Group] = field(default_factory=dict)

    @classmethod
    def of(cls, X: pd.DataFrame, members: Mapping[Any, Sequence[Any]] | None) -> Self:
        _check(X, members or {})
        return cls({name: _group(X[list(columns)]) for name, columns in (members or {}).items()})

    @property
    def members(self) -> dict[Any, list[Any]]:
        return {name: list(group.typical.columns) for name, group in self._groups.items()}

    def columns_by_feature(self, X: pd.DataFrame) -> dict[Any, tuple[int, ...]]:
        """Each feature's positions in X. A group takes the place of its first column."""
        group_of = {column: name for name, columns in self.members.items() for column in columns}
        found: dict[Any, tuple[int, ...]] = {}
        for position, column in enumerate(X.columns):
            feature = group_of.get(column, column)
            found[feature] = (*found.get(feature, ()), position)
        return found

    def features(self, X: pd.DataFrame) -> pd.DataFrame:
        """The table that the groups were made of, or some rows of it, with one column a feature."""
        if not self._groups:
            return X
        columns = {
            name: pd.Series(self._groups[name].levels(X))
            if name in self._groups
            else taken(X[name])
            for name in self.columns_by_feature(X)
        }
        return pd.DataFrame(columns, copy=False).set_axis(X.index)

    def as_columns(self, *values: pd.Series) -> pd.DataFrame:
        """Equally many values of some features, as values of the model's columns."""
        columns = {}
        for feature in values:
            if feature.name not in self._groups:
                columns[feature.name] = taken(feature)
                continue
            typical = self._groups[feature.name].typical
            rows = typical.index.get_indexer(feature.astype(object))
            columns |= {name: taken(column, rows) for name, column in typical.items()}
        return pd.DataFrame(columns, copy=False)


def grouped(
    X: pd.DataFrame, members: Mapping[str, Sequence[str]], group_dummies: bool
) -> tuple[pd.DataFrame, FeatureGroups]:
    """A prepared table as a run's model takes it, and its groups."""
    if group_dummies:
        return X, FeatureGroups.of(X, members)
    # A category that is in a feature group stays there, with all its dummies.
    dummies, encoded = dummy_columns(X), one_hot(X)
    with_dummies = {
        group: [name for name in names if X[name].dtype != "category"]
        + [dummy.column for dummy in dummies if dummy.feature in names]
        for group, names in members.items()
    }
    return encoded, FeatureGroups.of(encoded, with_dummies)


def _check(X: pd.DataFrame, members: Mapping[Any, Sequence[Any]]) -> None:
    if not isinstance(members, Mapping):
        raise HstatError('Give `feature_groups` by name, as in {"location": ["lat", "lon"]}.')
    seen: set[Any] = set()
    for name, columns in members.items():
        if not pd.api.types.is_list_like(columns) or not len(columns):
            raise HstatError(f"The feature group {name!r} is {columns!r}. Give a list of columns.")
        for column in columns:
            if column not in X.columns:
                raise HstatError(
                    f"The feature group {name!r} names {column!r}, but the columns are "
                    f"{listed(X.columns)}."
                )
            if column in seen:
                raise HstatError(f"{column!r} is twice in `feature_groups`. Keep it in one group.")
            seen.add(column)
    if clashing := [name for name in members if name in X.columns and name not in seen]:
        raise HstatError(f"The feature group {listed(clashing)} has a column's name. Rename it.")


def _group(X: pd.DataFrame) -> _Group:
    first, combination = distinct_rows(X)
    ranks = np.array([_ranks(column) for _, column in X.items()])
    if len(first) <= _MOST_COMBINATIONS:
        typical = first[np.lexsort(ranks[::-1, first])]
        level_of = np.argsort(combination[typical])
    else:
        level_of, centres = np.empty(len(first), np.int64), []
        for level, rows in enumerate(_regions(ranks)):
            level_of[combination[rows]] = level
            offsets = ranks[:, rows] - np.median(ranks[:, rows], axis=1, keepdims=True)
            centres.append(rows[np.argmin((offsets**2).sum(axis=0))])
        typical = np.array(centres)
    shown = X.iloc[typical]
    return _Group(shown.set_axis(_level_names(shown)), X.iloc[first], level_of)


def _ranks(column: pd.Series) -> Floats:
    """From 0 to 1, with "missing" last."""
    if not pd.api.types.is_numeric_dtype(column):
        column = pd.Series(places_among(distinct_values(column), column))
    return column.rank(pct=True, na_option="bottom").to_numpy(np.float64)


def _regions(ranks: Floats) -> list[Ints]:
    """Halve the largest region, again and again, across the column that varies most in it."""
    regions = [np.arange(ranks.shape[1])]
    while len(regions) < _REGIONS:
        sizes = [len(rows) * np.ptp(ranks[:, rows], axis=1).any() for rows in regions]
        place = int(np.argmax(sizes))
        rows = regions[place]
        across = ranks[np.argmax(ranks[:, rows].var(axis=1)), rows]
        low = across <= np.median(across)
        low = across < across.max() if low.all() else low
        regions[place : place + 1] = rows[low], rows[~low]
    return regions


def _level_names(typical: pd.DataFrame) -> list[str]:
    """Each row's values, with as few digits as tell the rows apart. Dummies give their names."""
    rows = typical.astype(object).to_dict("records")
    if all(pd.notna(value) and value in (0, 1) for row in rows for value in row.values()):
        return [", ".join(str(name) for name in row if row[name]) or "–" for row in rows]
    for digits in range(3, 18):
        names = [", ".join(f"{k}={_text(v, digits)}" for k, v in row.items()) for row in rows]
        if len(set(names)) == len(names):
            return names
    return [f"{name} ({number})" for number, name in enumerate(names, 1)]


def _text(value: Any, digits: int) -> str:
    if not isinstance(value, float | np.floating):
        return str(value)
    whole = len(f"{abs(value):.0f}")
    return f"{value:.{max(digits, min(whole, 15))}g}"
