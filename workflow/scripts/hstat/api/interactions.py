"""The statistics of pairs and of triples."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from hstat.api.analysis import Analysis, analyse, warn
from hstat.api.docstrings import documented
from hstat.engine.base import Pair
from hstat.errors import HstatError, require_choice
from hstat.limits import MAX_THREEWAY_FEATURES
from hstat.statistics.association import association, association_columns
from hstat.statistics.choosing import choose_features, choose_pairs
from hstat.statistics.grid import dependence_table, has_grid
from hstat.statistics.kinds import pair_kinds
from hstat.statistics.overall import feature_variances
from hstat.statistics.pairwise import RANKINGS, pair_table
from hstat.statistics.threeway import triple_table, triple_variances
from hstat.statistics.variances import Variances, stack_by_class

# Besides the confirmed pairs, so many get a `kind`.
_PAIRS_DESCRIBED = 10


@documented
def pairwise(
    model: Any,
    X: Any,
    *,
    y: Any = None,
    groups: Any = None,
    time: Any = None,
    dependence: str = "auto",
    rank_by: str = "evidence",
    features: Sequence[Any] | None = None,
    max_pair_features: int | str | None = "auto",
    weights: Any = None,
    feature_groups: Mapping[Any, Sequence[Any]] | None = None,
    scale: str = "probability",
    multiclass: str = "per_class",
    positive_class: Any = None,
    pd_sample_size: int | str = "auto",
    random_state: int = 42,
    threads: int | None = None,
) -> pd.DataFrame:
    """Friedman's H for each pair of features and, given `y`, whether the data confirm the pair.

    Parameters
    ----------
    $model_and_X
    y : array of shape (rows,), optional
        The true values. With them, every pair is tested on the data.
    groups, time : array of shape (rows,) or a column's name, optional
        Rows that share a group, or are near in time, are taken as dependent by the test.
    dependence : "auto" or "none", default "auto"
        Without `groups` and `time`, look for dependent rows, or take all as independent.
    rank_by : "evidence", "pure_strength", "strength" or "H2", default "evidence"
        "evidence" puts the confirmed pairs first, and then orders by `pure_strength`.
    $pair_options
    $options

    Returns
    -------
    DataFrame
        One row a pair, in the order of `rank`. `strength` is the interaction's standard deviation
        in the output's units, `pure_strength` the part of it that no main effects could take, and
        `H2` its share of the pair's joint effect. `strength_se` is the error from sampling rows,
        and `method` says whether the trees were read. With `y`, there are also `p_value`,
        `p_adjusted`, `confirmed`, `verdict` and `kind`, and `attrs` describes the test.

    Examples
    --------
    $example
    >>> pairs = hstat.pairwise(model, X, y=y)
    >>> pairs.loc[0, ["feature_1", "feature_2", "verdict"]].tolist()
    ['a', 'b', 'confirmed']
    """
    require_choice("rank_by", rank_by, RANKINGS)
    explained = (scale, multiclass, positive_class, pd_sample_size, random_state, threads)
    analysis = analyse(model, X, weights, feature_groups, *explained).for_headline()
    if y is None and not (groups is None and time is None):
        raise HstatError("`groups` and `time` serve the test, which needs `y`. Pass that too.")
    evidence = None if y is None else analysis.evidence(y, groups, time, dependence)
    variances, pairs = _pair_variances(analysis, features, max_pair_features)
    cautions = association_columns(association(analysis.features, pairs))
    table = pair_table(variances, rank_by, evidence=evidence, **cautions, **analysis.described)
    if evidence is not None:
        table["kind"] = _kinds(analysis, table)
    return table


@documented
def pairwise_by_class(
    model: Any,
    X: Any,
    *,
    rank_by: str = "evidence",
    features: Sequence[Any] | None = None,
    max_pair_features: int | str | None = "auto",
    weights: Any = None,
    feature_groups: Mapping[Any, Sequence[Any]] | None = None,
    scale: str = "probability",
    multiclass: str = "per_class",
    positive_class: Any = None,
    pd_sample_size: int | str = "auto",
    random_state: int = 42,
    threads: int | None = None,
) -> pd.DataFrame:
    """Friedman's H for each pair of features, in each class or target.

    Parameters
    ----------
    $model_and_X
    rank_by : "evidence", "pure_strength", "strength" or "H2", default "evidence"
        Classes are not tested apart, so "evidence" orders by `pure_strength`.
    $pair_options
    $options

    Returns
    -------
    DataFrame
        One row for each `class` and pair, ranked within the class, with `strength` and `H2`.

    Examples
    --------
    $example_with_classes
    >>> hstat.pairwise_by_class(model, X).groupby("class").size().to_dict()
    {'0': 6, '1': 6, '2': 6}
    """
    require_choice("rank_by", rank_by, RANKINGS)
    explained = (scale, multiclass, positive_class, pd_sample_size, random_state, threads)
    analysis = analyse(model, X, weights, feature_groups, *explained)
    by_class = _pair_variances(analysis, features, max_pair_features)[0].by_output().items()
    scale = analysis.output.scale
    return stack_by_class({k: pair_table(v, rank_by, scale=scale) for k, v in by_class})


@documented
def threeway(
    model: Any,
    X: Any,
    *,
    threeway_features: int = 5,
    rank_by: str = "strength",
    features: Sequence[Any] | None = None,
    weights: Any = None,
    feature_groups: Mapping[Any, Sequence[Any]] | None = None,
    scale: str = "probability",
    multiclass: str = "per_class",
    positive_class: Any = None,
    pd_sample_size: int | str = "auto",
    random_state: int = 42,
    threads: int | None = None,
) -> pd.DataFrame:
    """Three-way H: what a triple does beyond its pairs and single features.

    Parameters
    ----------
    $model_and_X
    threeway_features : int, default 5
        Triples cover this many features, those with the largest overall H.
    rank_by : "strength" or "H2", default "strength"
    features : list, optional
        Choose among these only.
    $options

    Returns
    -------
    DataFrame
        One row a triple, in the order of `rank`, with `strength` and `H2`.

    Examples
    --------
    $example
    >>> bool(hstat.threeway(model, X).loc[0, "H2"] < 0.05)
    True
    """
    require_choice("rank_by", rank_by, RANKINGS)
    if not 0 <= threeway_features <= MAX_THREEWAY_FEATURES:
        raise HstatError(
            f"`threeway_features` is {threeway_features}. Choose up to {MAX_THREEWAY_FEATURES}."
        )
    explained = (scale, multiclass, positive_class, pd_sample_size, random_state, threads)
    analysis = analyse(model, X, weights, feature_groups, *explained).for_headline()
    among, outputs = analysis.among(features, 3), analysis.output.names
    engine = analysis.sampling(for_pairs=True, only=among).engine
    chosen = choose_features(threeway_features, among, partial(feature_variances, engine, outputs))
    return triple_table(triple_variances(engine, chosen, outputs), rank_by, **analysis.described)


def _pair_variances(
    analysis: Analysis, features: Sequence[Any] | None, limit: int | str | None
) -> tuple[Variances, list[Pair]]:
    among, outputs = analysis.among(features, 2), analysis.output.names
    if len(among) < 2:
        raise HstatError("X has one feature only, and an interaction needs two.")
    sampling, method = analysis.sampling(for_pairs=True, only=among), analysis.explainer.method
    pairs = choose_pairs(limit, method, among, lambda: feature_variances(sampling.engine, outputs))
    count = len({feature for pair in pairs for feature in pair})
    if limit == "auto" and count < len(among):
        warn(
            f"Pairs cover the {count} most interacting of {len(among)} features. "
            "Pass `max_pair_features=None` for all."
        )
    return sampling.pair_variances(pairs), pairs


def _kinds(analysis: Analysis, table: pd.DataFrame) -> pd.Series:
    """A category with too many levels for a grid has no curves to compare."""
    features, sides = analysis.features, ["feature_1", "feature_2"]
    too_many = [name for name, column in features.items() if not has_grid(column)]

    def surfaces_of(some: pd.DataFrame) -> pd.DataFrame:
        pairs = [analysis.positions(pair) for pair in some[sides].itertuples(index=False)]
        covered, grids = analysis.on_grids(sorted({s for pair in pairs for s in pair}))
        surfaces = covered.sampling(for_pairs=True).curve_engine.on_grids(pairs, grids)
        return dependence_table(pairs, surfaces, grids, analysis.output.names, 2)

    drawable = table[~table[sides].isin(too_many).any(axis=1)]
    return pair_kinds(drawable, surfaces_of, features, analysis.weights, _PAIRS_DESCRIBED)
