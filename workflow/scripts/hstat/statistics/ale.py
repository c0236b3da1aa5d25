"""Accumulated local effects (Apley and Zhu 2020), for one feature and for a pair.

Partial dependence sets a feature to every value in every row, and so asks the model about rows
that cannot occur when features are correlated. ALE moves each row only across its own small bin,
averages those differences, and adds them up along the feature.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import KDTree

from hstat.arrays import Floats, Ints, taken
from hstat.engine.base import Subset
from hstat.engine.explainer import Explainer
from hstat.errors import HstatError
from hstat.limits import MAX_GRID_POINTS
from hstat.statistics.ale_steps import UNRELATED, AleSteps, steps_of
from hstat.statistics.grid import dependence_table

BINS = 20
_CELLS_PER_CALL = 2**22
# A difference below this share of the predictions' size is rounding.
_ROUNDING = 1e-13


def ale_table(explainer: Explainer, subset: Subset, bins: int = BINS) -> pd.DataFrame:
    """The ALE of one feature or a pair over the explainer's rows, laid out as a table of PD."""
    if not isinstance(bins, int | np.integer) or not 1 <= bins <= MAX_GRID_POINTS:
        raise HstatError(f"`bins` is {bins}. Choose a whole number from 1 to {MAX_GRID_POINTS}.")
    X = explainer.features
    weights = np.ones(len(X)) if explainer.weights is None else explainer.weights
    coded = explainer.output.model.coded_features
    steps = [steps_of(X, s, bins, weights, coded=X.columns[s] in coded) for s in subset]
    if len(subset) == 1:
        effect = _first_order(explainer, steps[0], weights)
    else:
        effect = _second_order(explainer, steps[0], steps[1], weights)
    grids = {s: along.points for s, along in zip(subset, steps, strict=True)}
    table = dependence_table([subset], [effect], grids, explainer.output.names, len(subset))
    return table.rename(columns={"pd": "ale"})


def _first_order(explainer: Explainer, steps: AleSteps, weights: Floats) -> Floats:
    """Shape (outputs, points), with mean zero over the rows."""
    low, high = (
        _predict_moved(explainer, steps.rows, [steps.points.iloc[ends[steps.step]]])
        for ends in (steps.start, steps.end)
    )
    local = _means(_without_rounding(high - low, high), steps.step, weights[steps.rows])
    effect = steps.accumulate(local, axis=1)
    return effect - (effect @ (weights @ steps.blend))[:, None] / weights.sum()


def _second_order(explainer: Explainer, one: AleSteps, other: AleSteps, weights: Floats) -> Floats:
    """Shape (outputs, points, points), without either feature's own effect or the mean."""
    local = _second_differences(explainer, one, other, weights)
    surfaces = other.accumulate(one.accumulate(local, axis=1), axis=2)
    joint = (one.blend.T @ sparse.diags_array(weights) @ other.blend).toarray()
    for surface in surfaces:
        # Taking out one feature's own effect leaves the other's differences as they are.
        surface -= _own_effect(surface, one, other, weights)[:, None]
        surface -= _own_effect(surface.T, other, one, weights)[None, :]
        surface -= np.average(surface, weights=joint)
    return surfaces


def _second_differences(
    explainer: Explainer, one: AleSteps, other: AleSteps, weights: Floats
) -> Floats:
    """Shape (outputs, steps, steps): the mean second difference across each cell."""
    visits = pd.merge(
        pd.DataFrame({"row": one.rows, "step_1": one.step}),
        pd.DataFrame({"row": other.rows, "step_2": other.step}),
    )
    rows, step_1, step_2 = visits[["row", "step_1", "step_2"]].to_numpy().T

    def corner(ends_1: Ints, ends_2: Ints) -> Floats:
        values = [one.points.iloc[ends_1[step_1]], other.points.iloc[ends_2[step_2]]]
        return _predict_moved(explainer, rows, values)

    highest = corner(one.end, other.end)
    across_high = highest - corner(one.start, other.end)
    across_low = corner(one.end, other.start) - corner(one.start, other.start)
    differences = _without_rounding(across_high - across_low, highest)

    shape = len(one.start), len(other.start)
    filled, cell = np.unique(step_1 * shape[1] + step_2, return_inverse=True)
    means = _means(differences, cell, weights[rows])
    if not len(filled):
        return np.zeros((len(means), *shape))
    # As in the paper, a cell without rows takes the value of the nearest cell that has some. But
    # one level's step is no guide to another's: where no cell is near, the value is zero.
    places = np.stack(np.meshgrid(one.place, other.place, indexing="ij"), axis=-1).reshape(-1, 2)
    nearest = KDTree(places[filled]).query(places, distance_upper_bound=UNRELATED - 1)[1]
    return np.pad(means, [(0, 0), (0, 1)])[:, nearest].reshape(-1, *shape)


def _own_effect(surface: Floats, along: AleSteps, across: AleSteps, weights: Floats) -> Floats:
    """The first-order ALE of the surface itself, along its first axis."""
    mass = (along.members(weights) @ across.blend).toarray()
    differences = surface[along.end] - surface[along.start]
    return along.accumulate((differences * mass).sum(axis=1) / mass.sum(axis=1), axis=0)


def _predict_moved(explainer: Explainer, rows: Ints, values: list[pd.Series]) -> Floats:
    """f at the given rows, each with values of its own for the features that `values` name."""
    output = explainer.output
    at_once = max(_CELLS_PER_CALL // len(output.model.encoding.columns), 1)
    parts = [np.empty((len(output.names), 0))]
    points = output.groups.as_columns(*values)
    for start in range(0, len(rows), at_once):
        moved = explainer.X.iloc[rows[start : start + at_once]].reset_index(drop=True)
        for name, column in points.items():
            moved[name] = taken(column.iloc[start : start + at_once])
        parts.append(explainer.predict(moved))
    return np.hstack(parts)


def _means(values: Floats, group: Ints, weights: Floats) -> Floats:
    """Shape (outputs, groups)."""
    sums = np.array([np.bincount(group, output * weights) for output in values])
    return sums / np.bincount(group, weights)


def _without_rounding(differences: Floats, predictions: Floats) -> Floats:
    """So that a feature or a pair without effect is exactly flat."""
    floor = _ROUNDING * np.abs(predictions).max(initial=0)
    return np.where(np.abs(differences) < floor, 0.0, differences)
