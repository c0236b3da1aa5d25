"""A model's settings do what they say, in every library."""

import joblib
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingRegressor

import hstat
from hstat.models import catalog, constraints
from hstat.models.fitting import Learner
from hstat.storage import read_json
from runs import finished_run

pytestmark = pytest.mark.filterwarnings("ignore:hstat goes by prediction")

BOOSTERS = ["hist_gradient_boosting", "xgboost", "lightgbm", "catboost"]
MONOTONE = {
    "random_forest": "monotonic_cst",
    "hist_gradient_boosting": "monotonic_cst",
    **dict.fromkeys(("xgboost", "lightgbm", "catboost"), "monotone_constraints"),
}
INTERACTION = {
    "hist_gradient_boosting": "interaction_cst",
    **dict.fromkeys(("xgboost", "lightgbm"), "interaction_constraints"),
}
FEATURES = constraints.FeatureNames({name: [name] for name in ("soil", "a", "b")})


def table(rows=400):
    """The category comes first. y falls in a and in b, and every pair interacts."""
    random = np.random.default_rng(0)
    soil, a, b = random.integers(3, size=rows), *random.random((2, rows))
    X = pd.DataFrame({"soil": pd.Categorical.from_codes(soil, list("pqr")), "a": a, "b": b})
    return X, pd.Series(-(1 + soil) * (a + b) - 4 * a * b, name="y")


def fit(model_type, settings, X, y, weights=None):
    if not settings.get("library_defaults"):
        settings = constraints.by_name(catalog.with_main_names(model_type, settings), FEATURES)
    catalog.check_for_task(model_type, settings, "regression")
    learner, rows = Learner(model_type, {"n_estimators": 15} | settings, "regression", 0), X.index
    model = learner.fit(learner.encode(X, rows), X, rows, y, weights)
    return model, learner.as_fitted(model, len(X))


def strengths(model, X):
    pairs = hstat.pairwise(lambda rows: model.response(rows)[0], X[:30])
    return dict(zip(pairs["feature_1"] + " " + pairs["feature_2"], pairs["strength"], strict=True))


def test_histogram_boosting_fits_every_tree_of_a_long_table_unless_told_to_stop():
    X, _ = table(10_500)
    noise = pd.Series(np.random.default_rng(1).normal(size=len(X)))
    model, fitted = fit("hist_gradient_boosting", {"n_estimators": 40}, X, noise)
    assert fitted.trees == model.predictor.model.n_iter_ == 40
    settings = {"n_estimators": 40, "early_stopping": True}
    model, fitted = fit("hist_gradient_boosting", settings, X, noise)
    assert fitted.arguments["max_iter"] == fitted.trees == model.predictor.model.n_iter_ < 40


@pytest.mark.parametrize("model_type", ["hist_gradient_boosting", "lightgbm"])
@pytest.mark.parametrize("depth", [7, 0])
def test_depth_is_not_cut_short_by_a_number_of_leaves(model_type, depth):
    model, fitted = fit(model_type, {"n_estimators": 1, "max_depth": depth}, *table(4000))
    assert (model.predictor.ensemble.nodes.left < 0).sum() > 64
    assert fitted.depth == 7 if depth else fitted.depth > 7


@pytest.mark.parametrize("model_type", BOOSTERS)
def test_a_small_table_gets_more_than_stumps(model_type):
    X, y = table(56)
    model, fitted = fit(model_type, {}, X, y)
    assert fitted.depth > 2
    assert strengths(model, X)["a b"] > 0.02


@pytest.mark.parametrize("model_type", MONOTONE)
@pytest.mark.parametrize("form", [[0, 1, 0], {"a": 1}, "(0,1,0)"])
def test_a_monotone_constraint_lands_on_the_feature_meant(model_type, form):
    X, y = table()
    model, fitted = fit(model_type, {MONOTONE[model_type]: form}, X, y)
    low, high = (model.response(X.assign(a=value)) for value in (0.1, 0.9))
    assert (high >= low - 1e-9).all()
    low, high = (model.response(X.assign(b=value)) for value in (0.1, 0.9))
    assert (high - low).mean() < -0.5
    assert fitted.arguments[MONOTONE[model_type]] == {"a": 1}


@pytest.mark.parametrize("model_type", INTERACTION)
@pytest.mark.parametrize("form", [[[0, 1]], [["soil", "a"], ["b"]], "[0,1],[2]", "[[0,1]]"])
def test_an_interaction_constraint_allows_the_pair_meant(model_type, form):
    X, y = table()
    model, _ = fit(model_type, {INTERACTION[model_type]: form}, X, y)
    found = strengths(model, X)
    assert found.pop("soil a") > 0.05
    assert max(found.values()) < 1e-5
    assert "b" in model.used_columns()


@pytest.mark.parametrize("group_dummies", [True, False])
def test_a_run_counts_positions_in_the_users_order_and_so_do_its_replicates(
    tmp_path, group_dummies
):
    X, y = table(100)
    settings = {"n_estimators": 5, "interaction_constraints": [[0, 1]]}
    files = finished_run(
        tmp_path,
        X.assign(y=y),
        "y",
        model_type="xgboost",
        model_settings=settings,
        group_dummies=group_dummies,
        bootstrap_replicates=1,
    )
    soil = ["soil"] if group_dummies else ["soil_p", "soil_q", "soil_r"]
    assert read_json(files.record)["model_parameters"]["interaction_constraints"] == [[*soil, "a"]]
    for path in (files.pairs, files.bootstrap_replicate(1)):
        pairs = pd.read_parquet(path).query("strength > 1e-5 and feature_2 != ''")
        assert {*pairs["feature_1"], *pairs["feature_2"]} & {"a", "b"} == {"a"}


def test_positions_are_refused_once_a_constant_column_has_gone(tmp_path):
    X, y = table(40)
    frame = pd.concat([pd.Series(1.5, X.index, name="same"), X, y], axis=1)
    settings = {"interaction_cst": [[1, 2]]}
    with pytest.raises(hstat.HstatError, match="'same' never varies"):
        finished_run(
            tmp_path, frame, "y", model_type="hist_gradient_boosting", model_settings=settings
        )


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"monotone_constraints": [0, 1]}, "2 values, but there are 3 features: 'soil', 'a', 'b'"),
        ({"mc": {"c": 1}}, "names 'c', but the features are"),
        ({"monotone_constraints": {"soil": 1}}, "'soil', a category"),
        ({"monotone_constraints": [0, 2, 0]}, "not '2'"),
        ({"interaction_constraints": [[0, 3]]}, "position 3"),
        ({"interaction_constraints": ["a", "b"]}, "groups that may interact"),
        ({"num_trees": 5}, "use `n_estimators`"),
        ({"num_round": 5}, "use `n_estimators`"),
        ({"random_seed": 5}, "use `random_state`"),
        ({"num_thread": 5}, "--cores"),
        ({"n_iter_no_change": 5}, "set `n_estimators`"),
        ({"subsample": 0.5, "bagging_fraction": 0.6}, "the same setting"),
    ],
)
def test_unclear_settings_are_refused(settings, message):
    with pytest.raises(hstat.HstatError, match=message):
        fit("lightgbm", settings, *table(40))


@pytest.mark.parametrize(
    ("model_type", "settings", "message"),
    [
        ("auto", {"max_depth": 3}, "takes no `max_depth`"),
        ("catboost", {"iterations": 3}, "use `n_estimators`"),
        ("catboost", {"l2_leaf_re": 3}, "Did you mean `l2_leaf_reg`"),
        ("catboost", {"max_depth": 40}, "depth"),
        ("spline_trees", {"trees": "oaks"}, "boosting or forest"),
        ("xgboost", {"library_defaults": "perhaps"}, "true or false"),
    ],
)
def test_settings_are_checked_before_any_table_is_read(model_type, settings, message):
    with pytest.raises(hstat.HstatError, match=message):
        catalog.check_settings(model_type, settings)


@pytest.mark.parametrize("model_type", [*BOOSTERS, "spline_trees"])
def test_the_unit_of_the_weights_does_not_matter(model_type):
    X, y = table(100)
    weights = np.random.default_rng(0).integers(1, 5, len(y)) * 1.0
    first, second = (fit(model_type, {}, X, y, weights * k)[0].response(X) for k in (1, 2**-8))
    assert_allclose(first, second)
    assert np.corrcoef(first, y)[0, 1] > 0.9


@pytest.mark.parametrize("key", ["subsample", "bagging_fraction"])
def test_lightgbm_subsamples_when_told_to(key):
    X, y = table()
    model, _ = fit("lightgbm", {key: 0.5}, X, y)
    rows_in_root = model.predictor.model.booster_.trees_to_dataframe()["count"].iloc[0]
    assert 150 < rows_in_root < 250


@pytest.mark.parametrize(
    ("model_type", "settings", "plain"),
    [
        (
            "hist_gradient_boosting",
            {"monotonic_cst": [0, 1]},
            HistGradientBoostingRegressor(max_iter=15, max_depth=5, monotonic_cst=[0, 1]),
        ),
        (
            "lightgbm",
            {"subsample": 0.5, "random_seed": 3},
            LGBMRegressor(n_estimators=15, max_depth=5, verbose=-1),
        ),
    ],
)
def test_library_defaults_give_the_librarys_own_fit(model_type, settings, plain):
    X, y = table(100)
    X, weights = X[["a", "b"]], np.linspace(2, 9, 100)
    model, _ = fit(model_type, settings | {"library_defaults": True}, X, y, weights)
    assert_allclose(model.response(X)[0], plain.fit(X, y, sample_weight=weights).predict(X))


def test_catboost_leaves_no_files_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = table(60)
    settings = {"n_estimators": 4, "class_weights": {"True": 3}}
    files = finished_run(
        "run", X.assign(y=y > y.median()), "y", model_type="catboost", model_settings=settings
    )
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    assert joblib.load(files.model).get_all_params()["class_weights"] == [1, 3]
