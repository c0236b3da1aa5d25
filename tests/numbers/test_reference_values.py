"""Values from other implementations.

hstats_values.json is what R's hstats 1.2.2 computes for `f` on hstats_rows.csv.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
)
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.tree import DecisionTreeRegressor

import hstat
from brute_force import awkward_table

HERE = Path(__file__).parent
ROWS = pd.read_csv(HERE / "hstats_rows.csv")
HSTATS = json.loads((HERE / "hstats_values.json").read_text())


def f(X):
    a, b, c, g, d = (X[name] for name in "abcgd")
    pairs = 3 * (a > 0) * (b > 0.3) + 2 * (g == "v") * (c >= 2)
    return 2 * (a > 0) + 0.5 * c + (d > 0.5) + pairs + 4 * (a > -0.5) * (b <= 1) * (g != "u")


def by_name(table, column):
    names = table.filter(regex=r"^feature(_\d)?$").agg(":".join, axis=1)
    return dict(zip(names, table[column], strict=True))


def check_against_hstats(case, model, X):
    options = {"weights": ROWS["w"] if case == "weighted" else None}
    pairs = hstat.pairwise(model, X, **options)
    found = {
        "total_H2": hstat.total(model, X, **options),
        "overall_H2": by_name(hstat.overall(model, X, **options), "H2"),
        "pair_H2": by_name(pairs, "H2"),
        "pair_strength": by_name(pairs, "strength"),
        "triple_H2": by_name(hstat.threeway(model, X, **options), "H2"),
    }
    assert found.keys() == HSTATS[case].keys()
    for name, expected in HSTATS[case].items():
        assert found[name] == pytest.approx(expected, abs=1e-9), name
    return set(pairs["method"])


@pytest.mark.parametrize("case", HSTATS)
def test_a_function_gives_the_values_of_hstats(case):
    model = (lambda X: 1 / (1 + np.exp(5 - f(X)))) if case == "probability" else f
    assert check_against_hstats(case, model, ROWS.drop(columns="w")) == {"prediction"}


@pytest.mark.parametrize("case", HSTATS)
def test_a_tree_that_equals_the_function_gives_the_values_of_hstats(case):
    # Each threshold of f lies midway between two of these values.
    cells = {
        "a": [-0.7495, -0.2495, 0.2505],
        "b": [-0.05, 0.651, 1.35],
        "c": sorted(set(ROWS["c"])),
        "g": list("uvw"),
        "d": [0, 1.001],
    }
    table = pd.MultiIndex.from_product(cells.values(), names=list(cells)).to_frame(index=False)
    y = 1 / (1 + np.exp(5 - f(table))) if case == "probability" else f(table)
    codes = {"u": 0, "v": 1, "w": 2}
    tree = DecisionTreeRegressor().fit(table.assign(g=table["g"].map(codes)), y)
    X = ROWS.drop(columns="w").assign(g=ROWS["g"].map(codes))
    assert check_against_hstats(case, tree, X) == {"trees"}


def test_the_values_of_scikit_learns_pull_request_28375():
    X, y = load_diabetes(return_X_y=True)
    model = HistGradientBoostingRegressor(max_iter=5, max_depth=2).fit(X, y)
    found = by_name(hstat.pairwise(model, X), "H2")
    printed = {"x3:x8": 0.00985985, "x2:x3": 0.00927104, "x2:x8": 0.03439926}
    assert {pair: round(found[pair], 8) for pair in printed} == printed


@pytest.mark.parametrize("features", [["a"], ["count", "tied"]])
@pytest.mark.parametrize("boosted", [False, True])
def test_partial_dependence_equals_scikit_learns_brute_method(features, boosted):
    X, targets, weights = awkward_table()
    X = X.drop(columns="group").astype(float)
    kind = HistGradientBoostingClassifier if boosted else RandomForestClassifier
    model = kind(random_state=0, **{"max_iter" if boosted else "n_estimators": 5})
    model.fit(X, targets["multiclass"])
    options = {"method": "brute", "sample_weight": weights, "grid_resolution": 6}
    expected = partial_dependence(model, X, features, **options)
    grid = dict(zip(features, expected["grid_values"], strict=True))
    found = hstat.partial_dependence(model, X, features, weights=weights, grid=grid)
    np.testing.assert_allclose(found["pd"], expected["average"].ravel(), atol=1e-12)


def test_permutation_importance_agrees_with_scikit_learns():
    X, targets, _ = awkward_table(rows=1000)
    X, y = X.drop(columns="group"), targets["regression"]
    model = DecisionTreeRegressor(max_depth=5, random_state=0).fit(X, y)
    found = by_name(hstat.permutation_importance(model, X, y), "permutation_importance")
    expected = permutation_importance(
        model, X, y, scoring="neg_mean_squared_error", n_repeats=30, random_state=0
    )
    assert found == pytest.approx(dict(zip(X, expected.importances_mean, strict=True)), rel=0.1)
