"""What the Python functions and the model settings accept, and how they refuse the rest."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.utils import get_tags

import hstat
from brute_force import awkward_table
from hstat.models import catalog

X, TARGETS, _ = awkward_table()
X = X.drop(columns="group")
MODEL = GradientBoostingRegressor(n_estimators=10, random_state=0).fit(X, TARGETS["regression"])
FOREST = RandomForestClassifier(5, random_state=0).fit(X, TARGETS["multiclass"])


@pytest.mark.parametrize(
    "table",
    [X.to_numpy(), X.to_numpy().tolist(), X.convert_dtypes(), X.set_axis(["same"] * len(X))],
    ids=["array", "lists", "nullable types", "repeated index"],
)
def test_any_form_of_the_same_table_gives_the_same_result(table):
    assert_frame_equal(hstat.pairwise(MODEL, table), hstat.pairwise(MODEL, X))


def test_a_function_gets_a_dataframe_and_columns_keep_their_labels():
    pairs = hstat.pairwise(lambda rows: rows[0] * rows[2], X.set_axis(range(3), axis=1))
    assert pairs.loc[0, ["feature_1", "feature_2"]].tolist() == [0, 2]


def test_the_headline_sums_the_classes():
    by_class = hstat.pairwise_by_class(FOREST, X).groupby(["feature_1", "feature_2"]).sum()
    pairs = hstat.pairwise(FOREST, X).set_index(["feature_1", "feature_2"]).sort_index()
    np.testing.assert_allclose(pairs["H2"], by_class["var_residual"] / by_class["var_fij"])
    squares = hstat.overall_by_class(FOREST, X).eval("v = strength ** 2").groupby("feature")["v"]
    overall = hstat.overall(FOREST, X).set_index("feature").sort_index()
    np.testing.assert_allclose(overall["strength"] ** 2, squares.sum())


def test_the_test_takes_y_and_groups_for_the_rows_that_have_weight():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(300, 3)), columns=["a", "b", "c"])
    table["site"] = np.arange(300) % 30
    y = np.exp(table["a"]) * (2 + table["b"]) + 3 * table["a"] + random.normal(size=300)
    model = GradientBoostingRegressor(random_state=0).fit(table, y)
    weights = np.arange(300) >= 30
    found = hstat.pairwise(model, table, y=y.where(weights), groups="site", weights=weights)
    kept = table[weights]
    assert_frame_equal(found, hstat.pairwise(model, kept, y=y[weights], groups=kept["site"]))
    confirmed = found.loc[found["confirmed"], ["rank", "feature_1", "feature_2", "kind"]]
    assert confirmed.to_numpy().tolist() == [[1, "a", "b", "amplifies"]]
    assert found.attrs["dependence"]["units"] == 30


def test_a_wide_table_says_that_its_pairs_are_limited():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 22)))
    with pytest.warns(UserWarning, match="20 most interacting of 22"):
        pairs = hstat.pairwise(lambda rows: rows[20] * rows[21], wide)
    assert len(pairs) == 190
    assert pairs.loc[0, ["feature_1", "feature_2"]].tolist() == [20, 21]


def test_an_even_grid_can_span_the_whole_range():
    options = {"grid_points": 5, "grid_percentiles": (0, 100), "grid_spacing": "even"}
    grid = hstat.partial_dependence(MODEL, X, "a", **options)["value"]
    np.testing.assert_allclose(grid, np.linspace(X["a"].min(), X["a"].max(), 5))


def test_a_function_gets_grid_points_of_its_columns_own_type():
    table = pd.DataFrame({"code": np.arange(300) % 40, "day": pd.date_range("2020", periods=300)})
    table["counter"] = np.arange(300.0)

    def model(rows):
        return np.arange(40)[rows["code"]] ** 2 * (rows["day"].dt.year - 2019)

    curve = hstat.partial_dependence(model, table, "code")
    np.testing.assert_allclose(curve["pd"], curve["value"] ** 2)
    assert len(hstat.partial_dependence(model, table, "day", grid_points=10)) == 10
    assert hstat.pairwise(model, table).query("associated")["feature_1"].tolist() == ["day"]


def test_permutation_importance_matches_the_labels_or_refuses_them():
    codes = TARGETS["multiclass"]
    names = codes.map(dict(enumerate("abc")))
    expected = hstat.permutation_importance(FOREST, X, codes)
    assert_frame_equal(hstat.permutation_importance(FOREST, X, names), expected)
    named = RandomForestClassifier(5).fit(X, names)
    for model, y, message in [
        (named, codes, "classes are 'a', 'b', 'c'"),
        (MODEL, names, "does not hold numbers"),
        (MODEL, codes.where(codes > 0), "missing values"),
        (MODEL, codes[:5], "70 rows"),
    ]:
        with pytest.raises(hstat.HstatError, match=message):
            hstat.permutation_importance(model, X, y)


@pytest.mark.parametrize(
    ("model", "table", "options", "message"),
    [
        (GradientBoostingRegressor(), X, {}, "not fitted"),
        ("model", X, {}, "fitted estimator or a function"),
        (MODEL, X.drop(columns="a"), {}, "it needs 'a'"),
        (MODEL, X.assign(y=1), {}, "not trained on 'y'"),
        (MODEL, X[["a", "a", "tied"]], {}, "several columns named 'a'"),
        (MODEL, X["a"].to_numpy(), {}, "rows and columns"),
        (MODEL, X.iloc[:1], {}, "at least two rows"),
        (MODEL, X, {"weights": [1, 2]}, "70 rows"),
        (MODEL, X, {"weights": -np.ones(70)}, "not negative"),
        (MODEL, X, {"scale": "log-odds"}, "'probability', 'logit'"),
        (MODEL, X, {"rank_by": "h"}, "'strength', 'H2'"),
        (MODEL, X, {"groups": X["count"]}, "needs `y`"),
        (MODEL, X, {"y": [1, 2]}, "70 rows"),
        (FOREST, X, {"y": X["count"]}, "classes are '0', '1', '2'"),
        (MODEL, X, {"features": ["a"]}, "2 or more different"),
        (hstat.SavedModel(MODEL, missing=0), X, {}, "for XGBoost's models"),
        (hstat.SavedModel(MODEL, levels={"b": [1]}), X, {}, "`levels` names 'b'"),
        (MODEL, X, {"positive_class": 1}, "needs two classes"),
        (MODEL, X, {"max_pair_features": 1}, "2 or more"),
        (FOREST, X, {"scale": "logit"}, "strictly between 0 and 1"),
        (lambda rows: 1.0, X, {}, "one number a row"),
        (lambda rows: rows["a"].where(rows["a"] > 0), X, {}, "NaN or infinity"),
    ],
)
def test_bad_arguments_are_refused_with_the_way_out(model, table, options, message):
    with pytest.raises(hstat.HstatError, match=message):
        hstat.pairwise(model, table, **options)


def test_a_missing_value_that_the_model_rejects_is_not_passed_over():
    table = pd.concat([X] * 20, ignore_index=True)
    table.loc[3, "a"] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        hstat.pairwise(MODEL, table)


@pytest.mark.parametrize(
    ("model_type", "settings", "message"),
    [
        ("random_forest", {"max_dept": 3}, "Did you mean `max_depth`"),
        ("random_forest", {"min_samples_leaf": 0}, "min_samples_leaf"),
        ("random_forest", {"n_jobs": 4}, "--cores"),
        ("hist_gradient_boosting", {"max_iter": 5}, "use `n_estimators`"),
        ("gradient_boosting", {"n_estimators": "many"}, "whole number"),
        ("xgboost", {"learning_rat": 0.1}, "Did you mean `learning_rate`"),
        ("xgboost", {"subsample": 3}, "subsample"),
        ("lightgbm", {"num_leafs": 8}, "Did you mean `num_lea"),
        ("lightgbm", {"objective": "poison"}, "poison"),
        ("file", {}, "needs the model's `path`"),
    ],
)
def test_model_settings_are_checked_against_the_estimator(model_type, settings, message):
    with pytest.raises(hstat.HstatError, match=message):
        catalog.check_settings(model_type, settings)


def test_a_missing_library_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(hstat.HstatError, match="pip install lightgbm"):
        catalog.check_settings("lightgbm", {})


@pytest.mark.parametrize("model_type", catalog.TRAINABLE)
def test_the_catalog_knows_which_models_take_missing_values(model_type):
    tags = get_tags(catalog.estimator_class(model_type, "regression")())
    assert tags.input_tags.allow_nan == catalog.TRAINABLE[model_type].accepts_nan


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, hstat; print({'sklearn', 'matplotlib', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
