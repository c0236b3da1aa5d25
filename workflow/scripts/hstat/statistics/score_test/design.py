"""What the test works on: the rows, the response, the additive model's terms and the sides."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Literal, Self

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.engine.compiled import map_in_threads
from hstat.statistics.columns import codes_by_frequency, is_number
from hstat.statistics.score_test.algebra import gram, orthonormal, whitening, without
from hstat.statistics.score_test.sides import RESOLUTIONS, Side, model_cells, products, side_of
from hstat.statistics.score_test.splines import main_terms, misfit

Scale = Literal["response", "log", "logit"]

_FEWEST_ROWS, _FEWEST_OF_A_CLASS = 20, 10
_LARGEST_SPLINE, _MOST_LEVELS, _MOST_TERMS = 12, 200, 3000
# The additive model's terms times the rows, for all responses together: 400 MB.
_MOST_CELLS = 5 * 10**7
_ROWS_PER_TERM_OF_A_SAMPLE = 10
_FINER, _MOST_FINER_TERMS, _CLEAR_MISFIT = 3, 500, 1.5
_MOST_PRODUCTS, _ROWS_PER_PRODUCT = 48, 6


@dataclass(frozen=True)
class Observations:
    """A table's rows, aligned by position."""

    X: pd.DataFrame
    y: pd.Series
    scale: Scale  # "logit" where y holds classes
    weights: Floats | None
    feature_groups: Mapping[Hashable, Sequence[Hashable]]

    @cached_property
    def features(self) -> dict[Hashable, list[Hashable]]:
        """Each feature's columns. A group stands in its first member's place."""
        group_of = {m: name for name, members in self.feature_groups.items() for m in members}
        features: dict[Hashable, list[Hashable]] = {}
        for column in self.X.columns:
            features.setdefault(group_of.get(column, column), []).append(column)
        return features


class _Untestable(Exception):
    """No pair of the table can be tested. The argument is the reason's code."""


@dataclass(frozen=True)
class Design:
    rows: Ints  # the positions of the tested rows, ascending
    sampled: bool
    scale: Scale
    y: np.ndarray  # numbers without a unit, or classes from 0 for the commonest
    unit_of_y: float
    weights: Floats  # with mean 1
    information: int  # the rows, or as many as would tell as much with two equal classes
    spline_size: int
    additive: Floats  # orthonormal
    sides: list[Side]

    @classmethod
    def of(cls, data: Observations, threads: int) -> Self:
        y, unit_of_y, scale = _response(data)
        usable = np.flatnonzero(y >= 0) if scale == "logit" else np.arange(len(y))
        information = _information(y[usable], scale)
        if information < _FEWEST_ROWS:
            raise _Untestable("too_few_rows")
        levels = [column.nunique() for _, column in data.X.items() if not is_number(column)]
        size, most_levels, terms = _sizes(information, len(usable), data.X.shape[1], levels)
        responses = y.max() + 2 if _has_many_classes(y, scale) else 1
        most_rows = max(_MOST_CELLS // (terms * responses), _ROWS_PER_TERM_OF_A_SAMPLE * terms)
        strata = y[usable] if scale == "logit" else np.zeros(len(usable), int)
        rows = usable[_sample(strata, most_rows, np.random.default_rng(0))]
        X, y = data.X.iloc[rows], y[rows]
        columns = [column for _, column in X.items()]
        pieces = map_in_threads(lambda one: main_terms(one, size, most_levels), columns, threads)
        for members in data.features.values():
            pieces += _within_group(X[members], y) if len(members) > 1 else []
        additive = orthonormal(np.vstack([np.ones(len(rows)), *pieces]), threads)
        if 3 * len(additive) > 2 * len(rows):
            raise _Untestable("too_few_rows")
        additive = _refined(additive, columns, y, scale, size, threads)
        weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
        return cls(
            rows=rows,
            sampled=len(rows) < len(usable),
            scale=scale,
            y=y,
            unit_of_y=unit_of_y,
            weights=weights / weights.mean(),
            information=_information(y, scale),
            spline_size=size,
            additive=additive,
            sides=[side_of(X[members], y) for members in data.features.values()],
        )

    def adjusted_for(self, columns: pd.DataFrame) -> Self:
        """With main effects for further columns of the table, which enter no pair."""
        sizes = self.spline_size, len(self.rows) // 10
        pieces = [main_terms(column.iloc[self.rows], *sizes) for _, column in columns.items()]
        return replace(self, additive=_extended(self.additive, pieces))

    @property
    def resolutions(self) -> int:
        """Products of degree k hold main effects of degree 2k, which the splines must follow.

        Many classes are many responses, and do without the finest resolution, which costs most.
        """
        return min(
            int(np.log2(self.spline_size)), RESOLUTIONS - _has_many_classes(self.y, self.scale)
        )

    @property
    def spare_rows(self) -> int:
        """What the additive model leaves for pairs and for the noise."""
        return min(len(self.rows) - len(self.additive), self.information)

    @property
    def most_products(self) -> int:
        return int(np.clip(self.spare_rows // _ROWS_PER_PRODUCT, 1, _MOST_PRODUCTS))


def design_or_reason(data: Observations, threads: int) -> Design | str:
    """The design, or the code of the reason why no pair of the table can be tested."""
    try:
        return Design.of(data, threads)
    except _Untestable as error:
        return str(error)


def _response(data: Observations) -> tuple[np.ndarray, float, Scale]:
    """The rows of a class that is too small get -1. Without them, the others' odds are the same."""
    if data.scale == "logit":
        codes = codes_by_frequency(data.y)
        return np.where(np.bincount(codes)[codes] >= _FEWEST_OF_A_CLASS, codes, -1), 1.0, "logit"
    y = data.y.to_numpy(np.float64)
    if data.scale == "log" and y.min() >= 0 and y.any():
        return y / y.mean(), y.mean(), "log"
    spread = y.std() or 1.0
    return (y - y.mean()) / spread, spread, "response"


def _has_many_classes(y: np.ndarray, scale: Scale) -> bool:
    return bool(scale == "logit" and y.max() > 1)


def _information(y: np.ndarray, scale: Scale) -> int:
    if scale == "logit":
        return 2 * int(np.sum(y == 1))
    return min(len(y), 2 * int(np.count_nonzero(y))) if scale == "log" else len(y)


def _sizes(information: int, rows: int, columns: int, levels: list[int]) -> tuple[int, int, int]:
    """Each spline's degrees of freedom, the most levels of a category, and the terms in all."""
    numbers, most_terms = columns - len(levels), min(rows // 2, _MOST_TERMS)
    affordable = min(information / 3.5, _MOST_TERMS / 2) / max(numbers, 1)
    size = int(np.clip(min(1.5 * information ** (1 / 3), affordable), 2, _LARGEST_SPLINE))
    for most_levels in range(_MOST_LEVELS, 1, -1):
        terms = numbers * size + int(np.minimum(levels, most_levels).sum())
        if terms <= most_terms:
            break
    if terms > _MOST_TERMS:
        raise _Untestable("too_many_features")
    return size, most_levels, max(terms, 1)


def _sample(strata: Ints, most: int, random: np.random.Generator) -> Ints:
    """Thin the largest classes first, which moves nothing in the log-odds but a constant."""
    if len(strata) <= most:
        return np.arange(len(strata))
    sizes, chosen = np.bincount(strata), []
    for stratum in range(len(sizes) - 1, -1, -1):
        count = min(sizes[stratum], most // (stratum + 1))
        chosen.append(random.choice(np.flatnonzero(strata == stratum), count, replace=False))
        most -= count
    return np.sort(np.concatenate(chosen))


def _refined(
    additive: Floats, columns: list[pd.Series], y: np.ndarray, scale: Scale, size: int, threads: int
) -> Floats:
    """With a finer spline for each curve that the first misses.

    With many rows, even a small missed bend would pass for an interaction of correlated features.
    """
    responses = (y == np.arange(1, y.max() + 1)[:, None]) if scale == "logit" else y[None]
    residuals, finer = without(responses.astype(float), additive), _FINER * size
    misfits = np.array(map_in_threads(lambda one: misfit(one, residuals, finer), columns, threads))
    room = min(_information(y, scale) // 8, _MOST_FINER_TERMS) // finer
    worst = [place for place in np.argsort(-misfits)[:room] if misfits[place] > _CLEAR_MISFIT]
    return _extended(additive, [main_terms(columns[place], finer, 0) for place in worst])


def _extended(additive: Floats, pieces: list[Floats]) -> Floats:
    if not pieces:
        return additive
    own = without(orthonormal(np.vstack(pieces)), additive)
    transform = whitening(gram(own), 1e-8)
    return np.vstack([additive, transform[transform.any(axis=1)] @ own])


def _within_group(members: pd.DataFrame, y: np.ndarray) -> list[Floats]:
    """A group's main effect includes its members' interactions with each other."""
    pairs = list(combinations([side_of(members[[name]], y) for name in members], 2))
    most = min(len(y) // 20, 100) // len(pairs)
    return [
        products(s, t, model_cells(s.shape, t.shape, RESOLUTIONS, most, own_values=False))
        for s, t in pairs
        if most
    ]
