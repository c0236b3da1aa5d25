"""The test part and the folds, which respect classes and keep dependent rows together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from hstat.arrays import Ints
from hstat.errors import HstatError


@dataclass(frozen=True)
class Units:
    """Sets of dependent rows, such as a patient's visits, which no split may cut."""

    of_row: Ints
    # They are numbered in order of time: the latest are held out, and a fold is a stretch.
    in_time: bool = False

    def take(self, rows: Ints) -> "Units":
        return Units(self.of_row[rows], self.in_time)


@dataclass(frozen=True)
class Split:
    train: Ints
    test: Ints
    stratified: bool
    too_small_to_stratify: bool


def split_rows(
    y: pd.Series, test_size: float, random_state: int, stratify: bool, units: Units | None = None
) -> Split:
    """A stratified split needs two rows of each class, and room for each class in both parts."""
    rows = np.arange(len(y))
    test_rows = int(np.ceil(test_size * len(y)))
    if len(y) - test_rows < 2:
        raise HstatError(
            f"`test_size: {test_size}` leaves {len(y) - test_rows} of {len(y)} rows to train on. "
            "Lower it."
        )
    if units is not None:
        return _split_units(y, test_size, random_state, stratify, units)
    can = False
    if stratify:
        sizes = y.value_counts()
        can = sizes.min() >= 2 and min(test_rows, len(y) - test_rows) >= len(sizes)
    train, test = train_test_split(
        rows, test_size=test_size, random_state=random_state, stratify=y if can else None
    )
    return Split(train, test, bool(can), stratify and not can)


def assign_folds(
    y: pd.Series, count: int, random_state: int, by_class: bool, units: Units | None = None
) -> Ints:
    """Each row's fold, from 0. With few units there are fewer folds than `count`."""
    unit = np.arange(len(y)) if units is None else np.unique(units.of_row, return_inverse=True)[1]
    sizes = np.bincount(unit)
    if units is not None and units.in_time:
        fold = (_midpoints(sizes) * count).astype(np.int64)
    else:
        strata = _rarest_class(y, unit) if by_class else np.zeros(len(sizes), np.int64)
        # Dealt like cards, class by class and the largest first, so that the folds come out alike.
        luck = np.random.default_rng(random_state).random(len(sizes))
        fold = np.empty(len(sizes), np.int64)
        fold[np.lexsort((luck, -sizes, strata))] = np.arange(len(sizes)) % count
    return np.unique(fold, return_inverse=True)[1][unit]


def sample_units(count: int, most: int, random_state: int, units: Units | None = None) -> Ints:
    """The positions of about `most` of `count` rows: whole units, where there are many."""
    if count <= most:
        return np.arange(count)
    random = np.random.default_rng(random_state)
    luck = random.random(count)
    if units is not None and np.bincount(units.of_row).max() * 100 < most:
        luck = random.random(units.of_row.max() + 1)[units.of_row]
    return np.flatnonzero(luck <= np.partition(luck, most - 1)[most - 1])


def _split_units(
    y: pd.Series, test_size: float, random_state: int, stratify: bool, units: Units
) -> Split:
    unit = np.unique(units.of_row, return_inverse=True)[1]
    sizes = np.bincount(unit)
    if len(sizes) < 2:
        raise HstatError(
            "All rows share one value of `group_column` or `time_column`, so none can be held out "
            "to score the model. Name another column, or remove the key."
        )
    stratify = stratify and not units.in_time
    strata = _rarest_class(y, unit) if stratify else np.zeros(len(sizes), np.int64)
    order = np.arange(len(sizes))
    if not units.in_time:
        order = np.random.default_rng(random_state).permutation(order)
    # How far along its class each unit lies. The first of a class always trains.
    place = np.zeros(len(sizes))
    for stratum in np.unique(strata):
        members = order[strata[order] == stratum]
        place[members[1:]] = _midpoints(sizes[members])[1:]
    held_out = place > 1 - test_size
    if not held_out.any():
        held_out[order[::-1][place[order[::-1]].argmax()]] = True
    is_test = held_out[unit]
    could = stratify and y[is_test].nunique() == y[~is_test].nunique() == y.nunique()
    return Split(np.flatnonzero(~is_test), np.flatnonzero(is_test), could, stratify and not could)


def _midpoints(sizes: Ints) -> np.ndarray:
    """With units laid end to end from 0 to 1, where the middle of each lies."""
    return (np.cumsum(sizes) - sizes / 2) / sizes.sum()


def _rarest_class(y: pd.Series, unit: Ints) -> Ints:
    """A unit counts for the rarest class in it, since that one is the hardest to share out."""
    codes = pd.factorize(y, sort=True)[0]
    rarity = np.argsort(np.argsort(np.bincount(codes), kind="stable"))[codes]
    return pd.Series(rarity).groupby(unit).min().to_numpy()
