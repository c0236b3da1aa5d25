import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.inspection import partial_dependence

import hstat
from hstat.errors import HstatError

pytestmark = pytest.mark.filterwarnings("ignore:hstat goes by prediction")


@pytest.fixture(scope="module")
def X():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=list("abc"))


def curves(table, column="ice"):
    """Shape (outputs, rows, points), as scikit-learn has them."""
    parts = table.groupby("output", sort=False)
    return np.array([part.pivot(index="row", columns="point", values=column) for _, part in parts])


@pytest.mark.parametrize("classes", [None, 2, 3])
def test_ice_and_pd_equal_scikit_learns_brute_method(X, classes):
    y = X["a"] * X["b"] + X["c"]
    if classes is None:
        model = GradientBoostingRegressor(n_estimators=20, random_state=0).fit(X, y)
    else:
        labels = pd.qcut(y, classes, labels=False)
        model = RandomForestClassifier(10, random_state=0).fit(X, labels)
    expected = partial_dependence(model, X, ["a"], grid_resolution=7, method="brute", kind="both")
    grid = {"a": expected["grid_values"][0]}
    table = hstat.ice(model, X, "a", rows=None, grid=grid)
    np.testing.assert_allclose(curves(table), expected["individual"], atol=1e-12)
    mean = hstat.partial_dependence(model, X, "a", grid=grid)
    by_output = mean.pivot(index="output", columns="point", values="pd")
    np.testing.assert_allclose(by_output, expected["average"], atol=1e-9)


def test_centred_ice_shows_effects_that_cancel_in_the_mean(X):
    table = hstat.ice(lambda X: X["a"] * np.sign(X["b"]) + X["c"], X, "a", rows=30)
    slope = np.sign(X["b"].to_numpy()[table["row"]])
    np.testing.assert_allclose(
        table["ice_centred"], slope * (table["value"] - table["value"].min()), atol=1e-12
    )
    assert table["row"].nunique() == 30


def test_the_weighted_mean_of_the_curves_is_the_weighted_pd(X):
    def f(X):
        return X["a"] * X["b"]

    weights = np.arange(len(X), dtype=float)
    table = hstat.ice(f, X, "a", rows=None, weights=weights)
    np.testing.assert_array_equal(table["weight"], weights[table["row"]])
    mean = table.groupby("point").apply(lambda at: np.average(at["ice"], weights=at["weight"]))
    np.testing.assert_allclose(mean, hstat.partial_dependence(f, X, "a", weights=weights)["pd"])


def test_levels_and_missing_are_points(X):
    X = X.assign(kind=pd.Categorical(np.resize(["u", "v", None], len(X))))
    table = hstat.ice(lambda X: X["kind"].cat.codes * X["a"], X, "kind", rows=5)
    code = table["level"].map({"u": 0, "v": 1}).fillna(-1)
    assert set(code) == {0, 1, -1}
    np.testing.assert_allclose(table["ice"], code * X["a"].to_numpy()[table["row"]])


def test_the_seed_alone_chooses_the_rows(X):
    def rows(feature, seed):
        return set(hstat.ice(lambda X: X["a"], X, feature, rows=10, random_state=seed)["row"])

    assert rows("a", 1) == rows("b", 1) != rows("a", 2)


@pytest.mark.parametrize(
    ("feature", "options", "message"),
    [("z", {}, "'z'"), ("a", {"rows": 0}, "`rows`"), (("a", "b"), {}, "one feature")],
)
def test_bad_arguments_are_named(X, feature, options, message):
    with pytest.raises(HstatError, match=message):
        hstat.ice(lambda X: X["a"], X, feature, **options)
