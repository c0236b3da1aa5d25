"""The statistics for a model that is already fitted.

Every function takes `model`, a fitted estimator or a function of a DataFrame; `X`, a DataFrame or
an array of shape (rows, features); and these options:

    weights         case weights, one a row
    scale           "probability", or "logit" for a boosted model's raw score
    multiclass      "per_class", or "max" for the largest class probability
    positive_class  of two classes, the one to explain; by default the second
    pd_sample_size  the rows to use where the output is not a sum over trees; 500
    random_state    seeds that sample; 42
    threads         by default, all cores
"""

import warnings
from typing import Any, Unpack

import pandas as pd

from hstat.analysis import Analysis, Options, analyse
from hstat.errors import HstatError
from hstat.limits import MAX_THREEWAY_FEATURES
from hstat.models.output import require_choice
from hstat.statistics import overall as of_features
from hstat.statistics import pairwise as of_pairs
from hstat.statistics.association import association, association_columns
from hstat.statistics.grid import dependence_table
from hstat.statistics.threeway import triple_table, triple_variances
from hstat.statistics.variances import Variances, stack_by_class

_RANKINGS = ("strength", "H2")


def pairwise(
    model: Any,
    X: Any,
    *,
    rank_by: str = "strength",
    max_pair_features: int | str | None = "auto",
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Friedman's H for each pair of features: one row a pair, the strongest first."""
    require_choice("rank_by", rank_by, _RANKINGS)
    analysis = analyse(model, X, **options)
    variances, pairs = _pair_variances(analysis, max_pair_features)
    cautions = association_columns(association(analysis.X, pairs))
    return of_pairs.pair_table(variances, rank_by, **cautions, **analysis.described)


def pairwise_by_class(
    model: Any,
    X: Any,
    *,
    rank_by: str = "strength",
    max_pair_features: int | str | None = "auto",
    **options: Unpack[Options],
) -> pd.DataFrame:
    """As `pairwise`, with one row for each class and pair."""
    require_choice("rank_by", rank_by, _RANKINGS)
    analysis = analyse(model, X, **options)
    by_class = _pair_variances(analysis, max_pair_features)[0].by_output().items()
    scale = analysis.output.scale
    return stack_by_class({k: of_pairs.pair_table(v, rank_by, scale=scale) for k, v in by_class})


def overall(model: Any, X: Any, **options: Unpack[Options]) -> pd.DataFrame:
    """For each feature, the share of the output's variance that comes from its interactions.

    `pd_importance` is the share that the feature brings in all, its main effect included.
    """
    analysis = analyse(model, X, **options)
    variances = of_features.feature_variances(analysis.engine(), analysis.output.names)
    return of_features.overall_table(variances, **analysis.described)


def overall_by_class(model: Any, X: Any, **options: Unpack[Options]) -> pd.DataFrame:
    """As `overall`, with one row for each class and feature."""
    analysis = analyse(model, X, **options)
    by_class = of_features.feature_variances(analysis.engine(), analysis.output.names).by_output()
    scale = analysis.output.scale
    return stack_by_class(
        {k: of_features.overall_table(v, scale=scale) for k, v in by_class.items()}
    )


def threeway(
    model: Any,
    X: Any,
    *,
    threeway_features: int = 5,
    rank_by: str = "strength",
    **options: Unpack[Options],
) -> pd.DataFrame:
    """Three-way H for the triples among the features with the largest overall H."""
    require_choice("rank_by", rank_by, _RANKINGS)
    if not 0 <= threeway_features <= MAX_THREEWAY_FEATURES:
        raise HstatError(
            f"`threeway_features` is {threeway_features}. Choose up to {MAX_THREEWAY_FEATURES}."
        )
    analysis = analyse(model, X, **options)
    engine, outputs = analysis.engine(for_pairs=True), analysis.output.names
    features = of_features.choose_features(engine, threeway_features, outputs)
    return triple_table(triple_variances(engine, features, outputs), rank_by, **analysis.described)


def total(model: Any, X: Any, **options: Unpack[Options]) -> float:
    """The share of the output's variance that no sum of single features' effects explains."""
    return of_features.total_h2(analyse(model, X, **options).engine())


def permutation_importance(model: Any, X: Any, y: Any, **options: Unpack[Options]) -> pd.DataFrame:
    """The rise in mean squared error (for classes, the Brier score) when a feature is shuffled.

    Give rows that the model was not trained on.
    """
    from hstat.models import scores

    analysis = analyse(model, X, **options)
    target = analysis.target(y)
    rows = scores.Rows(analysis.X, target, analysis.weights)
    scored = analysis.output.model.for_target(target)
    table = scores.permutation_importance(scored, rows, analysis.random_state)
    return table.sort_values("permutation_importance", ascending=False).reset_index(drop=True)


def partial_dependence(
    model: Any,
    X: Any,
    features: Any,
    *,
    grid_points: int = 20,
    grid_percentiles: tuple[float, float] = (5, 95),
    grid_spacing: str = "quantile",
    **options: Unpack[Options],
) -> pd.DataFrame:
    """The PD curve of one feature, or the surface of two: a row for each output and point."""
    analysis = analyse(model, X, **options)
    subset = analysis.positions(features)
    grids = {s: analysis.grid(s, grid_points, grid_percentiles, grid_spacing) for s in subset}
    values = analysis.engine().on_grids([subset], grids)
    table = dependence_table([subset], values, grids, analysis.output.names, len(subset))
    return table.assign(scale=analysis.output.scale)


def _pair_variances(
    analysis: Analysis, limit: int | str | None
) -> tuple[Variances, list[tuple[int, int]]]:
    features, outputs = analysis.X.shape[1], analysis.output.names
    if features < 2:
        raise HstatError("X has one column only, and an interaction needs two.")
    count = of_pairs.pair_feature_count(limit, features, analysis.explainer.method)
    if limit == "auto" and count < features:
        warnings.warn(
            f"Pairs cover the {count} most interacting of {features} features. "
            "Pass `max_pair_features=None` for all.",
            stacklevel=3,
        )
    engine = analysis.engine(for_pairs=True)
    pairs = of_pairs.pairs_among(of_features.choose_features(engine, count, outputs))
    return of_pairs.pair_variances(engine, pairs, outputs), pairs
