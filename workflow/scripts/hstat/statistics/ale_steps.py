"""The short steps along a feature over which ALE takes its local differences."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from hstat.arrays import Floats, Ints
from hstat.errors import HstatError
from hstat.limits import MAX_GRID_POINTS
from hstat.statistics.grid import level_grid

# How many bins, or commonest levels, of each other feature tell a category's levels apart.
_PROFILE_PARTS = 10
# Steps this far apart say nothing of each other. Any two bins are nearer.
UNRELATED = 2 * MAX_GRID_POINTS


@dataclass(frozen=True)
class AleSteps:
    """A feature's points, joined by steps so that exactly one route leads from the first to each.

    Step k leads from point `start[k]`, which an earlier step reached, to point `end[k]`.
    """

    points: pd.Series
    start: Ints
    end: Ints
    # Where each step lies, to find an empty cell's nearest neighbour.
    place: Ints
    # The rows that may take each step: row `rows[i]` takes step `step[i]`.
    rows: Ints
    step: Ints
    # (rows, points): the shares that interpolate values at the points to each row.
    blend: sparse.csr_array

    def accumulate(self, differences: Floats, axis: int) -> Floats:
        """Turn one difference a step into one total a point, along `axis`."""
        by_step = np.moveaxis(differences, axis, 0)
        totals = np.zeros((len(self.points), *by_step.shape[1:]))
        for start, end, difference in zip(self.start, self.end, by_step, strict=True):
            totals[end] = totals[start] + difference
        return np.moveaxis(totals, 0, axis)

    def members(self, weights: Floats) -> sparse.csr_array:
        """Shape (steps, rows): each row's weight in the steps that it takes."""
        shape = (len(self.start), len(weights))
        return sparse.csr_array((weights[self.rows], (self.step, self.rows)), shape=shape)


def steps_of(X: pd.DataFrame, feature: int, bins: int, weights: Floats, *, coded: bool) -> AleSteps:
    """Every step has at least one row, and the points have the column's own type.

    The weights must be positive. `coded` says that numbers stand for a category's levels.
    """
    column = X.iloc[:, feature]
    if coded or not pd.api.types.is_numeric_dtype(column):
        return _level_steps(column, X.drop(columns=[column.name]), weights)
    values = column.to_numpy(dtype=float, na_value=np.nan)
    if np.isinf(values).any():
        raise HstatError(f"{column.name!r} has infinite values. Drop them, or set them to NaN.")
    steps = _number_steps(values, bins, weights)
    return replace(steps, points=steps.points.astype(column.dtype).rename(column.name))


def bin_edges(values: Floats, bins: int, weights: Floats) -> Floats:
    """Values of the data that cut it into at most `bins` bins of about equal weight.

    A value that alone fills several bins would make their quantiles tie. It counts for one
    bin's weight instead, so that the other bins go to the rest of the data.
    """
    distinct, position = np.unique(values, return_inverse=True)
    if len(distinct) <= bins + 1:
        return distinct
    mass = np.bincount(position, weights)
    heaviest = np.sort(mass)[::-1]
    weight_of_rest = np.cumsum(heaviest[::-1])[::-1][:bins]
    bin_weight = np.min(weight_of_rest / np.arange(bins, 0, -1))
    total = np.cumsum(np.minimum(mass, bin_weight))
    # The margin keeps rounding in the sums from moving an edge to the next value.
    inner = np.searchsorted(total, total[-1] * (np.arange(1, bins) / bins - 1e-12))
    return distinct[np.unique([0, *inner, len(distinct) - 1])]


def _number_steps(values: Floats, bins: int, weights: Floats) -> AleSteps:
    """One step a bin, and a side step from the median to "missing"."""
    seen, missing = np.flatnonzero(~np.isnan(values)), np.flatnonzero(np.isnan(values))
    edges = bin_edges(values[seen], bins, weights[seen])
    points = pd.Series(np.append(edges, np.nan) if len(missing) else edges)
    count = len(edges) - 1
    if count < 1:
        return _chain(points, np.isnan(values) * len(edges), np.arange(len(points)))

    bin_of = np.maximum(np.searchsorted(edges, values[seen]) - 1, 0)
    along = (values[seen] - edges[bin_of]) / np.diff(edges)[bin_of]
    shares = np.concatenate([1 - along, along, np.ones(len(missing))])
    point_of = np.concatenate([bin_of, bin_of + 1, np.full(len(missing), count + 1)])
    blend = sparse.csr_array(
        (shares, (np.concatenate([seen, seen, missing]), point_of)),
        shape=(len(values), len(points)),
    )
    start = np.arange(count)
    if not len(missing):
        return AleSteps(points, start, start + 1, start, seen, bin_of, blend)

    median = int(np.quantile(bin_of, 0.5, weights=weights[seen], method="inverted_cdf"))
    crossing = np.concatenate([seen[bin_of == median], missing])
    return AleSteps(
        points,
        start=np.append(start, median + 1),
        end=np.arange(1, count + 2),
        place=np.append(start, count + UNRELATED),
        rows=np.concatenate([seen, crossing]),
        step=np.concatenate([bin_of, np.full(len(crossing), count)]),
        blend=blend,
    )


def _level_steps(column: pd.Series, others: pd.DataFrame, weights: Floats) -> AleSteps:
    """Steps between neighbouring levels, "missing" among them."""
    points = level_grid(column)
    point_of = pd.Index(points.dropna()).get_indexer(column) % len(points)
    order = np.arange(len(points))
    if len(points) > 2 and not getattr(column.dtype, "ordered", False) and others.shape[1]:
        order = _order_by_similarity(others, point_of, weights)
    return _chain(points, point_of, order)


def _chain(points: pd.Series, point_of: Ints, order: Ints) -> AleSteps:
    """Visit the points in `order`. The rows at both ends of a step take it."""
    everyone = np.arange(len(point_of))
    visit = np.argsort(order)[point_of]
    forward, back = visit < len(order) - 1, visit > 0
    return AleSteps(
        points,
        start=order[:-1],
        end=order[1:],
        place=np.arange(len(order) - 1) * UNRELATED,
        rows=np.concatenate([everyone[forward], everyone[back]]),
        step=np.concatenate([visit[forward], visit[back] - 1]),
        blend=sparse.csr_array((np.ones(len(everyone)), (everyone, point_of))),
    )


def _order_by_similarity(others: pd.DataFrame, level_of: Ints, weights: Floats) -> Ints:
    """Line the levels up so that neighbours occur with similar values of the other features.

    This is classical scaling of the distances between the levels' distributions.
    """
    profiles = np.hstack([_profile(column, level_of, weights) for _, column in others.items()])
    profiles -= profiles.mean(axis=0)
    line = np.linalg.svd(profiles, full_matrices=False)[0][:, 0]
    return np.argsort(line if line[0] <= line[-1] else -line, kind="stable")


def _profile(column: pd.Series, level_of: Ints, weights: Floats) -> Floats:
    """Shape (levels, parts): the distribution of `column` within each level."""
    is_category = not pd.api.types.is_numeric_dtype(column)
    if is_category:
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        rarity = np.argsort(np.argsort(-np.bincount(codes, weights), kind="stable"))
        part = np.minimum(rarity[codes], _PROFILE_PARTS)
    else:
        values = column.to_numpy(dtype=float, na_value=np.nan)
        seen = ~np.isnan(values)
        part = np.searchsorted(bin_edges(values[seen], _PROFILE_PARTS, weights[seen]), values)
    mass = sparse.coo_array((weights, (level_of, part))).toarray()
    shares = mass / mass.sum(axis=1, keepdims=True)
    # Scaled so that a feature counts alike however many parts it has.
    return shares if is_category else shares.cumsum(axis=1) / np.sqrt(shares.shape[1])
