"""The statistics of single features, and of the whole model."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from hstat.api.analysis import analyse
from hstat.api.docstrings import documented
from hstat.errors import HstatError
from hstat.statistics.overall import feature_variances, overall_table, total_h2
from hstat.statistics.variances import stack_by_class


@documented
def overall(
    model: Any,
    X: Any,
    *,
    weights: Any = None,
    feature_groups: Mapping[Any, Sequence[Any]] | None = None,
    scale: str = "probability",
    multiclass: str = "per_class",
    positive_class: Any = None,
    pd_sample_size: int | str = "auto",
    random_state: int = 42,
    threads: int | None = None,
) -> pd.DataFrame:
    """Overall H: how much each feature interacts with all the others.

    Parameters
    ----------
    $model_and_X
    $options

    Returns
    -------
    DataFrame
        One row a feature, the largest `H2` first. `H2` is the share of the output's variance that
        comes from the feature's interactions, and `pd_importance` the share that it brings in all.

    Examples
    --------
    $example
    >>> hstat.overall(model, X)["feature"].iloc[-1]
    'c'
    """
    explained = (scale, multiclass, positive_class, pd_sample_size, random_state, threads)
    analysis = analyse(model, X, weights, feature_groups, *explained).for_headline()
    variances = feature_variances(analysis.sampling().engine, analysis.output.names)
    return overall_table(variances, **analysis.described)


@documented
def overall_by_class(
    model: Any,
    X: Any,
    *,
    weights: Any = None,
    feature_groups: Mapping[Any, Sequence[Any]] | None = None,
    scale: str = "probability",
    multiclass: str = "per_class",
    positive_class: Any = None,
    pd_sample_size: int | str = "auto",
    random_state: int = 42,
    threads: int | None = None,
) -> pd.DataFrame:
    """Overall H of each feature, in each class or target.

    Parameters
    ----------
    $model_and_X
    $options

    Returns
    -------
    DataFrame
        One row for each `class` and feature, with `H2`, `strength` and `pd_importance`.

    Examples
    --------
    $example_with_classes
    >>> hstat.overall_by_class(model, X).groupby("class").size().to_dict()
    {'0': 4, '1': 4, '2': 4}
    """
    explained = (scale, multiclass, positive_class, pd_sample_size, random_state, threads)
    analysis = analyse(model, X, weights, feature_groups, *explained)
    by_class = (
        feature_variances(analysis.sampling().engine, analysis.output.names).by_output().items()
    )
    return stack_by_class({k: overall_table(v, scale=analysis.output.scale) for k, v in by_class})


@documented
def total(
    model: Any,
    X: Any,
    *,
    weights: Any = None,
    feature_groups: Mapping[Any, Sequence[Any]] | None = None,
    scale: str = "probability",
    multiclass: str = "per_class",
    positive_class: Any = None,
    pd_sample_size: int | str = "auto",
    random_state: int = 42,
    threads: int | None = None,
) -> float:
    """Total H: how far the model is from a sum of single features' effects.

    Parameters
    ----------
    $model_and_X
    $options

    Returns
    -------
    float
        `H2`, from 0 to 1: the share of the output's variance that those effects leave.

    Examples
    --------
    $example
    >>> 0.2 < hstat.total(model, X) < 0.7
    True
    """
    explained = (scale, multiclass, positive_class, pd_sample_size, random_state, threads)
    analysis = analyse(model, X, weights, feature_groups, *explained).for_headline()
    return total_h2(analysis.sampling().engine)


@documented
def permutation_importance(
    model: Any,
    X: Any,
    y: Any,
    *,
    weights: Any = None,
    feature_groups: Mapping[Any, Sequence[Any]] | None = None,
    scale: str = "probability",
    multiclass: str = "per_class",
    positive_class: Any = None,
    pd_sample_size: int | str = "auto",
    random_state: int = 42,
    threads: int | None = None,
) -> pd.DataFrame:
    """How much the model's error rises when a feature is shuffled.

    The error is that of the prediction or of all probabilities, whatever `scale` is.

    Parameters
    ----------
    $model_and_X
    y : array of shape (rows,)
        The true values. Give rows that the model was not trained on.
    $options

    Returns
    -------
    DataFrame
        One row a feature, the most important first. `permutation_importance` is the rise in the
        mean squared error or, for classes, in the Brier score.

    Examples
    --------
    $example
    >>> importance = hstat.permutation_importance(model, X, y)
    >>> bool((importance["permutation_importance"] > 0.5).all())
    True
    """
    from hstat.models import scores

    explained = (scale, multiclass, positive_class, pd_sample_size, random_state, threads)
    analysis = analyse(model, X, weights, feature_groups, *explained)
    target, output = analysis.target(y), analysis.output
    if output.scale == "decision":
        raise HstatError("The classifier's error needs its probabilities, and it gives none.")
    rows = scores.ObservedRows(analysis.X, target, analysis.weights)
    scored = output.model.for_target(target)
    table = scores.permutation_importance(scored, rows, random_state, output.groups)
    return table.sort_values("permutation_importance", ascending=False).reset_index(drop=True)
