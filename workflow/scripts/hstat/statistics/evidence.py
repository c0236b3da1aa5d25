"""Which pairs the data confirm. The model that is explained takes no part in the test."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from hstat.arrays import Floats
from hstat.engine.compiled import one_blas_thread
from hstat.errors import HstatError, require_choice
from hstat.models.output import Output
from hstat.records import TestRecord
from hstat.statistics.association import association
from hstat.statistics.dependence import FEWEST_UNITS, Dependence, find_dependence
from hstat.statistics.score_test.design import Design, Observations, Scale, design_or_reason
from hstat.statistics.score_test.fits import NullFit, fit_null
from hstat.statistics.score_test.stepwise import PairSearch
from hstat.statistics.score_test.units import UnitSums
from hstat.statistics.verdicts import LEVEL, Evidence

TWINS_FROM = 0.9
_FEWEST_SPARE_ROWS = 10
_COLUMNS = ["p_value", "p_adjusted", "score_strength", "response_strength"]


def pair_evidence(
    X: pd.DataFrame,
    y: Any,
    *,
    scale: Scale = "response",
    weights: Floats | None = None,
    groups: Any = None,
    time: Any = None,
    dependence: str = "auto",
    feature_groups: Mapping[Hashable, Sequence[Hashable]] | None = None,
    threads: int = 1,
) -> Evidence:
    """Look for dependent rows, and test every pair of features.

    `y`, `weights`, `groups` and `time` have one value for each row of X, in its order. `scale` is
    "logit" where y holds classes. X's index is searched as a column that was left out would be.
    """
    require_choice("dependence", dependence, ("auto", "none"))
    data = Observations(X, _aligned(y, "y", X), scale, weights, feature_groups or {})
    if scale != "logit" and not np.isfinite(data.y.to_numpy(np.float64)).all():
        raise HstatError("`y` holds infinite or missing numbers. Leave those rows out.")
    index = X.index.to_frame(index=False).set_axis([n or "index" for n in X.index.names], axis=1)
    with one_blas_thread():
        design = design_or_reason(data, threads)
        found = find_dependence(
            data,
            design,
            groups=None if groups is None else _aligned(groups, "groups", X),
            time=None if time is None else _aligned(time, "time", X),
            left_out=index.iloc[:, :0] if isinstance(X.index, pd.RangeIndex) else index,
            search=dependence == "auto",
            threads=threads,
        )
        return evidence_of(data, design, found, threads)


def scale_for(output: Output) -> Scale:
    """The scale on which the test takes main effects to add up, for this model."""
    if output.model.classes is not None:
        return "logit"
    ensemble = output.model.predictor.ensemble
    has_log_link = ensemble is not None and ensemble.link is np.exp
    return "log" if has_log_link or output.scale == "log" else "response"


def evidence_of(
    data: Observations, design: Design | str, dependence: Dependence, threads: int
) -> Evidence:
    """`design` is the reason why there is none, for a table that cannot be tested."""
    names = list(data.features)
    record = TestRecord(scale=data.scale, pairs=len(names) * (len(names) - 1) // 2, level=LEVEL)
    untested = pd.DataFrame(columns=["feature_1", "feature_2", *_COLUMNS, "twin_1", "twin_2"])
    if isinstance(design, str):
        return Evidence(untested, replace(record, untestable=design), dependence.record)
    units = UnitSums(dependence.unit[design.rows])
    if units.count < FEWEST_UNITS:
        return Evidence(untested, replace(record, untestable="too_few_groups"), dependence.record)

    design = design.adjusted_for(dependence.adjustments)
    if design.spare_rows < _FEWEST_SPARE_ROWS:
        return Evidence(untested, replace(record, untestable="too_few_rows"), dependence.record)
    search = PairSearch(design, units, fit_null(design, {}, threads), threads)
    is_separated = design.scale == "logit" and _separates_classes(design, search.fits)
    scores = dict(sorted(search.scores().items()))
    p_values = np.array([score.p_value for score in scores.values()])
    counted = record.pairs - int(np.isnan(p_values).sum())
    adjusted = holm(p_values, counted)
    confirmed = int((adjusted <= LEVEL).sum())
    if is_separated and not confirmed:
        return Evidence(untested, replace(record, untestable="separated"), dependence.record)
    strengths = _strengths(design, search.fits, np.array([s.explained for s in scores.values()]))
    twins = _twins(data)
    sides = {"1": list(scores), "2": [pair[::-1] for pair in scores]}
    table = pd.DataFrame(
        {f"feature_{i}": pd.Series([names[s] for s, _ in side]) for i, side in sides.items()}
        | dict(zip(_COLUMNS, [p_values, adjusted, *strengths], strict=True))
        | {
            f"twin_{i}": [next((str(names[u]) for u in twins[s] if u != t), "") for s, t in side]
            for i, side in sides.items()
        }
    )
    record = replace(
        record,
        scale=design.scale,
        pairs=counted,
        confirmed=confirmed,
        rows=len(design.rows),
        sampled=design.sampled,
        screened=len(scores) < record.pairs,
        pairs_in_full=len(scores),
        pairs_in_model=len(search.entered),
    )
    return Evidence(table, record, dependence.record)


def holm(p_values: Floats, count: int) -> Floats:
    """Holm's adjustment for `count` tests, of which these gave the smallest p-values."""
    order = np.argsort(p_values, kind="stable")  # NaN comes last, and stays NaN
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * (count - np.arange(len(order))))
    return np.minimum(adjusted, 1)


def _without_order(fits: list[NullFit]) -> list[NullFit]:
    """Of many classes, the last fit is their order."""
    return fits[:-1] or fits


def _separates_classes(design: Design, fits: list[NullFit]) -> bool:
    """Whether every row's own class is the likelier one, which leaves a pair nothing to explain."""
    return all((fit.target**2 < design.weights).all() for fit in _without_order(fits))


def _strengths(design: Design, fits: list[NullFit], explained: Floats) -> tuple[Floats, Floats]:
    """Each pair's size in the data: on the test's scale, and in the target or its probabilities."""
    fits = _without_order(fits)
    variances = explained[:, : len(fits)] / len(design.rows)
    slopes = np.array([[design.weights @ fit.slope**power for fit in fits] for power in (1, 2)])
    on_scale = np.sqrt(variances @ (len(design.rows) / slopes[0]))
    in_response = np.sqrt(variances @ (slopes[1] / slopes[0])) * design.unit_of_y
    return in_response if design.scale == "response" else on_scale, in_response


def _twins(data: Observations) -> list[list[int]]:
    """For each feature, the others that are nearly the same variable, the nearest first."""
    feature_of = {c: place for place, columns in enumerate(data.features.values()) for c in columns}
    features = [feature_of[column] for column in data.X.columns]
    pairs = list(combinations(range(len(features)), 2))
    closeness = association(data.X, pairs)
    twins: list[list[int]] = [[] for _ in data.features]
    near = np.flatnonzero(closeness >= TWINS_FROM)
    for place in near[np.argsort(-closeness[near], kind="stable")]:
        s, t = (features[column] for column in pairs[place])
        if s != t:
            twins[s].append(t)
            twins[t].append(s)
    return twins


def _aligned(values: Any, name: str, X: pd.DataFrame) -> pd.Series:
    if np.shape(values) != (len(X),):
        raise HstatError(f"`{name}` has the shape {np.shape(values)}, but X has {len(X)} rows.")
    column = pd.Series(values).reset_index(drop=True)
    return column.rename(name) if column.name is None else column
