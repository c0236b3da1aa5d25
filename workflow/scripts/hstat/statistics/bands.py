"""A pair's surface as a few curves: one feature's PD within bands of the other, its partner."""

from dataclasses import dataclass
from itertools import combinations, groupby, pairwise

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.statistics.cells import cell_of

_MOST_LEVELS = 5
_MOST_CUTS = 24
# A level of fewer rows gets a curve only if it holds this share of the interaction.
_FEW_ROWS, _TELLING_SHARE = 5, 0.1
# A middle band is worth a curve only if two bands leave this share of what three separate.
_MIDDLE_GAIN = 0.05
# A band's outermost rows, up to this share at each end, do not carry its curve further.
_STRAY_SHARE = 0.01
# A stretch without a band's rows is bridged, unless so many of them were to be expected there and
# it holds this share of all rows.
_GAP_ROWS, _GAP_SHARE = 5, 0.2
_BACKFITS = 20


@dataclass(frozen=True)
class GridFeature:
    """A feature's grid, and each row's cell on it. Rows beyond the grid count at its ends."""

    name: str
    points: pd.DataFrame
    column: pd.Series
    cell: Ints
    # How many of the first points are numbers. The others are levels, or "missing".
    numbers: int

    @classmethod
    def of(cls, name: str, points: pd.DataFrame, column: pd.Series) -> "GridFeature":
        values = points["value"].dropna()
        on_grid = column.astype(float).clip(values.min(), values.max()) if len(values) else column
        return cls(name, points, column, cell_of(on_grid, points), len(values))


@dataclass(frozen=True)
class Band:
    """The rows whose partner lies at some of its grid points, and the feature's PD there."""

    points: Ints
    # At each of the feature's points. The curve is NaN where the band has no data.
    curve: Floats
    rows: Ints
    # The partner's level; or its smallest and largest number; or neither, for "missing".
    level: str | None
    smallest: float
    largest: float


def cell_totals(one: GridFeature, other: GridFeature, weights: Floats | None = None) -> np.ndarray:
    """The rows, or their weight, in each cell of the two grids."""
    shape = len(one.points) + 1, len(other.points) + 1
    totals = np.bincount(one.cell * shape[1] + other.cell, weights, shape[0] * shape[1])
    return totals.reshape(shape)[:-1, :-1]


def beyond_main_effects(surface: Floats, mass: Floats) -> Floats:
    """What an additive fit to the occupied cells leaves of a surface."""
    rest = surface.astype(float)
    for _ in range(_BACKFITS):
        for axis in (0, 1):
            rest -= np.expand_dims(_share((mass * rest).sum(axis), mass.sum(axis)), axis)
    return rest


def bands_of(
    surface: Floats, rows: Ints, mass: Floats, feature: GridFeature, partner: GridFeature
) -> list[Band]:
    """The arrays have one row for each of the feature's points, and a column for the partner's."""
    rest = beyond_main_effects(surface, mass)
    occupied = np.flatnonzero(mass.sum(0))
    numbers, others = occupied[occupied < partner.numbers], occupied[occupied >= partner.numbers]
    interaction = (mass * rest**2).sum(0)
    counts = (rows.sum(0) >= _FEW_ROWS) | (interaction > _TELLING_SHARE * interaction.sum())
    if len(numbers) + counts[others].sum() >= 2:
        others = others[counts[others]]
    groups = [
        *_best_split(numbers, rest[:, numbers], mass[:, numbers]),
        *_unlike_levels(others, rest[:, others], mass[:, others]),
    ]
    return [_band(points, surface, rows, mass, feature, partner) for points in groups]


def _best_split(points: Ints, rest: Floats, mass: Floats) -> list[Ints]:
    """Low, middle and high: the cuts that put most of the interaction between the bands."""
    if len(points) <= 3:
        return list(points[:, None])
    edges = np.unique(np.linspace(0, len(points), _MOST_CUTS + 1).round().astype(int))
    sums, totals = (np.pad(x.cumsum(1), ((0, 0), (1, 0)))[:, edges] for x in (mass * rest, mass))
    spans = (x[:, None, :] - x[:, :, None] for x in (sums, totals))
    between = _share(next(spans) ** 2, next(spans)).sum(0)

    def best(count: int) -> tuple[float, Ints]:
        cuts = np.array(list(combinations(range(1, len(edges) - 1), count)))
        ends = np.pad(cuts, ((0, 0), (1, 1)), constant_values=(0, len(edges) - 1))
        separated = sum(between[a, b] for a, b in pairwise(ends.T))
        return np.max(separated), edges[cuts[np.argmax(separated)]]

    (by_two, one_cut), (by_three, two_cuts) = best(1), best(2)
    return np.split(points, one_cut if by_two >= (1 - _MIDDLE_GAIN) * by_three else two_cuts)


def _unlike_levels(points: Ints, rest: Floats, mass: Floats) -> list[Ints]:
    """Of many levels: the one that interacts most, then each time the least like those taken."""
    if len(points) <= _MOST_LEVELS:
        return list(points[:, None])
    taken = [int((mass * rest**2).sum(0).argmax())]
    distance = np.full(len(points), np.inf)
    while len(taken) < _MOST_LEVELS:
        distance = np.minimum(distance, (mass * (rest - rest[:, taken[-1:]]) ** 2).sum(0))
        distance[taken] = -1
        taken.append(int(distance.argmax()))
    return list(points[sorted(taken), None])


def _band(
    points: Ints,
    surface: Floats,
    rows: Ints,
    mass: Floats,
    feature: GridFeature,
    partner: GridFeature,
) -> Band:
    own = rows[:, points].sum(1)
    curve = np.average(surface[:, points], axis=1, weights=mass[:, points].sum(0))
    curve[~_has_data(own, rows.sum(1), feature.numbers)] = np.nan
    if points[0] >= partner.numbers:
        level = partner.points["level"].iloc[points[0]]
        return Band(points, curve, own, None if pd.isna(level) else level, np.nan, np.nan)
    inside = partner.column[(partner.cell >= points[0]) & (partner.cell <= points[-1])]
    return Band(points, curve, own, None, float(inside.min()), float(inside.max()))


def _has_data(own: Ints, everyone: Ints, numbers: int) -> np.ndarray:
    """At which of a feature's points a band has data, from its own rows there and all rows."""
    found = own > 0
    line = own[:numbers]
    stray = _STRAY_SHARE * line.sum()
    inside = (line.cumsum() > stray) & (line[::-1].cumsum()[::-1] > stray)
    widest = everyone.sum() * max(_GAP_SHARE, _GAP_ROWS / own.sum())
    for is_found, run in groupby(range(numbers), key=(line > 0).__getitem__):
        stretch = list(run)
        found[stretch] = is_found or everyone[stretch].sum() < widest
    found[:numbers] &= inside
    return found


def _share(part: Floats, whole: Floats) -> Floats:
    return np.divide(part, whole, out=np.zeros(part.shape), where=whole > 0)
