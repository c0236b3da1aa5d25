"""The parts that the functions' docstrings share, so that `help` shows each one whole."""

import textwrap
from collections.abc import Callable
from inspect import cleandoc
from string import Template
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])

_PARTS = {
    "model_and_X": """
        model : fitted model or function
            An estimator, Pipeline, search or Booster, or a function of a DataFrame.
        X : DataFrame, array or sparse matrix of shape (rows, columns)
            The columns that the model was trained on, in any order if it stores their names.
        """,
    "pair_options": """
        features : list, optional
            Take the pairs among these only. The other features still vary, as the background.
        max_pair_features : int, "auto" or None, default "auto"
            Pairs cover this many features, those with the largest overall H. "auto" is 200 for
            trees and 20 by prediction, and None is all.
        """,
    "grid_options": """
        grid : dict, optional
            By feature, the values to use, as in ``{"age": [20, 40, 60]}``.
        grid_points : int, default 20
            Otherwise, the most points for a number. A category gets all its levels.
        grid_percentiles : (float, float), default (5, 95)
            The part of the data that the points span, from 0 to 100.
        grid_spacing : "quantile" or "even", default "quantile"
            Whether equally many rows lie between the points, or equal distances.
        """,
    "options": """
        weights : array of shape (rows,), optional
            Case weights.
        feature_groups : dict, optional
            Columns that count as one feature, as in ``{"location": ["lat", "lon"]}``.
        scale : "probability", "logit" or "log", default "probability"
            Explain the output as it is, its log-odds, or its logarithm.
        multiclass : "per_class" or "max", default "per_class"
            With three or more classes, explain each probability, or the largest.
        positive_class : optional
            Of two classes, the one to explain. By default, the second.
        pd_sample_size : int or "auto", default "auto"
            The rows to use where the output is not a sum over trees. Otherwise all are used.
            "auto" is 500, but a boosted probability gets as many as its leading pairs need.
        random_state : int, default 42
            Seeds every sample.
        threads : int, optional
            By default, all cores. The result does not depend on it.
        """,
    "example": """
        >>> import hstat, numpy as np, pandas as pd
        >>> from sklearn.ensemble import GradientBoostingRegressor
        >>> random = np.random.default_rng(0)
        >>> X = pd.DataFrame(random.normal(size=(300, 3)), columns=["a", "b", "c"])
        >>> y = X["a"] * X["b"] + X["c"] + random.normal(scale=0.3, size=300)
        >>> model = GradientBoostingRegressor(random_state=0).fit(X, y)
        """,
    "example_with_classes": """
        >>> import hstat
        >>> from sklearn.datasets import load_iris
        >>> from sklearn.ensemble import RandomForestClassifier
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> model = RandomForestClassifier(20, random_state=0).fit(X, y)
        """,
}


def documented(function: Function) -> Function:
    """Replace each `$name` in the docstring by that part."""
    parts = {name: textwrap.dedent(text).strip() for name, text in _PARTS.items()}
    function.__doc__ = Template(cleandoc(function.__doc__ or "")).substitute(parts)
    return function
