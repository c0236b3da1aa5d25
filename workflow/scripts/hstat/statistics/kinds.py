"""What an interaction does: how one feature's effect differs between bands of its partner."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.statistics.bands import Band, GridFeature, bands_of, beyond_main_effects, cell_totals
from hstat.statistics.cells import grid_points

_MOST_ROWS = 50_000
# The obvious choice (the outer bands, the ends of the range) stands unless another shows this
# many times as much.
_CLEARLY_MORE = 1.5
# Beside the other curve, one of under this share of its size is flat, and has no direction.
_FLAT = 0.15
# Curves run the same way, or opposite ways, from this correlation on.
_ALIKE = 0.5


@dataclass(frozen=True)
class Contrast:
    """From the feature's grid point `start` to `end`, in two bands, given by their positions."""

    kind: str
    low: int
    high: int
    start: int
    end: int
    change_low: float
    change_high: float


@dataclass(frozen=True)
class PairEffect:
    """`feature` has the larger main effect. Without a contrast, no two bands' curves differ over
    a range where both have data."""

    feature: GridFeature
    partner: GridFeature
    output: str
    bands: list[Band]
    contrast: Contrast | None


def pair_kinds(
    pairs: pd.DataFrame,
    surfaces_of: Callable[[pd.DataFrame], pd.DataFrame],
    X: pd.DataFrame,
    weights: Floats | None,
    most: int = 50,
) -> pd.Series:
    """`kind` for the ranked pairs that interact and are confirmed or among the first `most`."""
    leads = (np.arange(len(pairs)) < most) | pairs.get("confirmed", False)
    chosen = pairs[leads & (pairs["strength"] > 0)]
    kinds = pd.Series(None, pairs.index, dtype="str")
    if len(chosen):
        effects = pair_effects(surfaces_of(chosen), X, weights)
        names = chosen[["feature_1", "feature_2"]].astype(str).itertuples(index=False, name=None)
        contrasts = [effects[pair].contrast for pair in names]
        kinds[chosen.index] = [contrast and contrast.kind for contrast in contrasts]
    return kinds


def pair_effects(
    surfaces: pd.DataFrame, X: pd.DataFrame, weights: Floats | None = None
) -> dict[tuple[str, str], PairEffect]:
    """For each pair in a table of PD surfaces, in the output where it interacts most."""
    rows = np.arange(len(X)) if weights is None else np.flatnonzero(weights)
    if len(rows) > _MOST_ROWS:
        rows = np.random.default_rng(0).choice(rows, _MOST_ROWS, replace=False)
    weights = None if weights is None else weights[rows]
    columns = {str(name): column for name, column in X.items()}
    features: dict[str, GridFeature] = {}
    effects = {}
    for pair, table in surfaces.groupby(["feature_1", "feature_2"], sort=False, observed=True):
        one, other = map(str, pair)
        for name, side in ((one, "_1"), (other, "_2")):
            if name not in features:
                column = columns[name].iloc[rows]
                features[name] = GridFeature.of(name, grid_points(table, side), column)
        effects[one, other] = _pair_effect(table, features[one], features[other], weights)
    return effects


def _pair_effect(
    table: pd.DataFrame, one: GridFeature, other: GridFeature, weights: Floats | None
) -> PairEffect:
    rows, mass = cell_totals(one, other), cell_totals(one, other, weights)
    codes, outputs = pd.factorize(table["output"])
    surfaces = np.zeros((len(outputs), *rows.shape))
    first, second = one.points.index, other.points.index
    places = first.get_indexer(table["point_1"]), second.get_indexer(table["point_2"])
    surfaces[codes, *places] = table["pd"]
    best = 0
    if len(outputs) > 1:
        best = int(np.argmax([(mass * beyond_main_effects(s, mass) ** 2).sum() for s in surfaces]))
    surface = surfaces[best]
    if _claim(other, surface.T, mass.T) > _claim(one, surface, mass):
        one, other, surface, rows, mass = other, one, surface.T, rows.T, mass.T
    bands = bands_of(surface, rows, mass, one, other)
    contrast = _contrast(bands, mass.sum(1), one, other, np.abs(surface).max())
    return PairEffect(one, other, str(outputs[best]), bands, contrast)


def _claim(feature: GridFeature, surface: Floats, mass: Floats) -> float:
    """To carry the curves: the size of its main effect. Two points hardly make a curve."""
    size = _size(surface @ mass.sum(0), mass.sum(1))
    return size / _CLEARLY_MORE if len(feature.points) == 2 else size


def _contrast(
    bands: list[Band], mass: Floats, feature: GridFeature, partner: GridFeature, scale: float
) -> Contrast | None:
    gaps = {
        (a, b): _size(bands[b].curve - bands[a].curve, mass)
        for a, b in combinations(range(len(bands)), 2)
    }
    if max(gaps.values(), default=0) <= 1e-9 * scale:
        return None
    ordered = sum(band.points[0] < partner.numbers for band in bands)
    low, high = max(gaps, key=gaps.__getitem__)
    if _CLEARLY_MORE * gaps.get((0, ordered - 1), 0) >= gaps[low, high]:
        low, high = 0, ordered - 1
    curves = np.array([bands[low].curve, bands[high].curve])
    curves[:, np.isnan(curves).any(0)] = np.nan
    start, end = _ends(curves, feature.numbers)
    changes = curves[:, end] - curves[:, start]
    # Several levels have no order, so the one with the larger effect counts as high.
    if not ordered and len(bands) > 2 and abs(changes[0]) > abs(changes[1]):
        low, high, curves, changes = high, low, curves[::-1], changes[::-1]
    changes[np.abs(changes) <= 1e-9 * scale] = 0
    contrast = Contrast(_kind(curves, changes, mass), low, high, start, end, *changes.tolist())
    if ordered == 3 and high < 3 and high - low == 1 and _turns_back(bands, mass):
        return replace(contrast, kind="reshapes")
    return contrast


def _ends(curves: Floats, numbers: int) -> tuple[int, int]:
    """Two points of the feature between which the two curves change differently.

    Of numbers, the widest range that shows most of the difference: the very largest would be
    picked from the model's noise.
    """
    gap = curves[1] - curves[0]
    shared: Ints = np.flatnonzero(~np.isnan(gap))
    line = shared[shared < numbers]
    if len(line) and _CLEARLY_MORE * np.ptp(gap[line]) >= np.ptp(gap[shared]):
        shows = _CLEARLY_MORE * np.abs(gap[line] - gap[line, None]) >= np.ptp(gap[line])
        ends = line[list(np.unravel_index(np.argmax(shows * (line - line[:, None])), shows.shape))]
    else:
        ends = np.sort(shared[[gap[shared].argmin(), gap[shared].argmax()]])
    return int(ends[0]), int(ends[1])


def _kind(curves: Floats, changes: Floats, mass: Floats) -> str:
    """The shapes decide, but the word never contradicts the two changes that are quoted."""
    sizes = [_size(curve, mass) for curve in curves]
    larger = int(np.argmax(sizes))
    if sizes[1 - larger] < _FLAT * sizes[larger]:
        is_scaled = True
    else:
        alike = _correlation(curves[0], curves[1], mass)
        if alike <= -_ALIKE and changes.prod() < 0:
            return "reverses"
        grows = _correlation(curves[larger] - curves[1 - larger], curves[larger], mass) >= _ALIKE
        is_scaled = alike >= _ALIKE and grows and changes.prod() >= 0
    if is_scaled and np.abs(changes).argmax() == larger:
        return "amplifies" if larger else "dampens"
    return "reshapes"


def _turns_back(bands: list[Band], mass: Floats) -> bool:
    """Whether the step from the middle band to the high one undoes much of the step before."""
    first, second = np.diff([band.curve for band in bands[:3]], axis=0)
    smaller, larger = sorted([_size(first, mass), _size(second, mass)])
    return smaller > larger / 3 and _correlation(first, second, mass) <= -_ALIKE


def _covariance(one: Floats, other: Floats, mass: Floats) -> float:
    """Over the points where both have a value."""
    known = ~np.isnan(one + other) & (mass > 0)
    if not known.any():
        return 0.0
    shares, one, other = mass[known] / mass[known].sum(), one[known], other[known]
    return float(shares @ ((one - shares @ one) * (other - shares @ other)))


def _size(curve: Floats, mass: Floats) -> float:
    return _covariance(curve, curve, mass) ** 0.5


def _correlation(one: Floats, other: Floats, mass: Floats) -> float:
    sizes = _size(one, mass) * _size(other, mass)
    return _covariance(one, other, mass) / sizes if sizes else 0.0
