"""Every statistic from its definition, with nothing but a model's own `predict`."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

import hstat


class BruteForce:
    """`predict` takes a DataFrame, and returns one number or one row of numbers a row."""

    def __init__(self, predict, X, weights=None):
        self.X, self.weights, self.predict = X.reset_index(drop=True), weights, predict
        self.f = np.asarray(predict(self.X), float).reshape(len(X), -1)
        self.pd = cache(self._pd)

    def _pd(self, *features):
        """Shape (rows, outputs): the mean of f with the features set to each row's values."""
        n = len(self.X)
        altered = self.X.iloc[np.tile(np.arange(n), n)].reset_index(drop=True)
        for name in features:
            altered[name] = self.X[name].iloc[np.repeat(np.arange(n), n)].reset_index(drop=True)
        f = np.asarray(self.predict(altered), float).reshape(n, n, -1)
        return np.average(f, axis=1, weights=self.weights)

    def var(self, values):
        centred = values - np.average(values, axis=0, weights=self.weights)
        variance = np.average(centred**2, axis=0, weights=self.weights).sum()
        is_rounding = variance < (1e-15 * np.abs(self.f).max()) ** 2
        return 0.0 if is_rounding else variance

    def pair(self, s, t):
        """The numerator and the denominator."""
        return self.var(self.pd(s, t) - self.pd(s) - self.pd(t)), self.var(self.pd(s, t))

    def triple(self, *features):
        left = self.pd(*features) + sum(self.pd(s) for s in features)
        left = left - sum(self.pd(*pair) for pair in combinations(features, 2))
        return self.var(left), self.var(self.pd(*features))

    def without(self, s):
        return self.pd(*(name for name in self.X if name != s))

    def overall(self, s):
        return self.var(self.f - self.pd(s) - self.without(s))

    def total(self):
        return self.var(self.f - sum(self.pd(s) for s in self.X))

    def h2(self, numerator, denominator=None):
        denominator = self.var(self.f) if denominator is None else denominator
        return min(numerator / denominator, 1) if denominator > 1e-12 * self.var(self.f) > 0 else 0

    def check(self, pairs, features, triples, total, tolerance=1e-9):
        """Compare result tables. Strengths are judged in the units of f's spread."""
        spread = np.sqrt(self.var(self.f))
        assert len(pairs) == self.X.shape[1] * (self.X.shape[1] - 1) // 2
        for table, definition in ((pairs, self.pair), (triples, self.triple)):
            names = table.filter(regex=r"^feature_\d$").itertuples(index=False)
            expected = [definition(*subset) for subset in names]
            assert_allclose(table["H2"], [self.h2(*both) for both in expected], 0, tolerance)
            strength = [np.sqrt(numerator) for numerator, _ in expected]
            assert_allclose(table["strength"], strength, 0, tolerance * spread + 1e-14)
        joint = [self.pair(*pair)[1] for pair in zip(pairs.feature_1, pairs.feature_2, strict=True)]
        assert_allclose(pairs["var_fij"], joint, 0, tolerance * spread**2 + 1e-28)
        names = features["feature"]
        assert sorted(names) == sorted(self.X)
        assert_allclose(features["H2"], [self.h2(self.overall(s)) for s in names], 0, tolerance)
        importance = [self.var(self.f - self.without(s)) / (spread**2 or 1) for s in names]
        assert_allclose(features["pd_importance"], importance, 0, tolerance)
        assert_allclose(total, self.h2(self.total()), 0, tolerance)


def check_python_functions(model, X, predict, method, tolerance=1e-9, **options):
    """All four functions equal brute force, and took the expected path."""
    pairs = hstat.pairwise(model, X, **options)
    assert set(pairs["method"]) == {method}
    found = (f(model, X, **options) for f in (hstat.overall, hstat.threeway, hstat.total))
    BruteForce(predict, X, options.get("weights")).check(pairs, *found, tolerance)
    return pairs


def awkward_table(rows=70, seed=0, missing=False):
    """Correlated numbers, ties, integers and a category, with three targets and weights."""
    random = np.random.default_rng(seed)
    a = random.normal(size=rows)
    X = pd.DataFrame(
        {
            "a": a,
            "group": pd.Categorical(random.choice(list("pqrstu"), rows)),
            "tied": np.round(0.6 * a + random.normal(size=rows), 1),
            "count": random.integers(0, 5, rows),
        }
    )
    score = 2 * a * (X["tied"] > 0) + 0.5 * X["count"] * X["group"].isin(list("prt")) + a
    if missing:
        for name in ("tied", "group"):
            gone = random.random(rows) < 0.2
            score += 2 * gone * (X["count"] > 1)
            X[name] = X[name].mask(gone)
    score += random.normal(scale=0.3, size=rows)
    targets = {
        "regression": score,
        "binary": (score > score.median()).astype(int),
        "multiclass": pd.qcut(score, 3, labels=False),
    }
    return X, targets, random.uniform(0.2, 3, rows)
