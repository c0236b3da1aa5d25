"""Every library's trees give the statistics of the model's own `predict`."""

import inspect

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, tree
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures
from sklearn.svm import LinearSVC

import hstat
from brute_force import awkward_table, check_python_functions
from hstat.api.analysis import analyse

SMALL_LIGHTGBM = {
    "n_estimators": 8,
    "min_child_samples": 3,
    "min_data_per_group": 3,
    "cat_smooth": 0,
    "verbose": -1,
    "n_jobs": 1,
}
SMALL_XGBOOST = {
    "n_estimators": 8,
    "max_depth": 4,
    "enable_categorical": True,
    "max_cat_to_onehot": 1,
    "n_jobs": 1,
}
# module, family, settings, takes missing values, takes categories
FAMILIES = {
    "tree": (tree, "DecisionTree", {}, True, False),
    "forest": (ensemble, "RandomForest", {"n_estimators": 6}, True, False),
    "extra_trees": (ensemble, "ExtraTrees", {"n_estimators": 6}, True, False),
    "boosting": (ensemble, "GradientBoosting", {"n_estimators": 8}, False, False),
    "histogram": (
        ensemble,
        "HistGradientBoosting",
        {"max_iter": 8, "min_samples_leaf": 3},
        True,
        True,
    ),
    "xgboost": (xgboost, "XGB", SMALL_XGBOOST, True, True),
    "lightgbm": (lightgbm, "LGBM", SMALL_LIGHTGBM, True, True),
}


def fitted(family, task, positive=False, **settings):
    module, name, defaults, takes_missing, takes_categories = FAMILIES[family]
    X, targets, weights = awkward_table(missing=takes_missing)
    if not takes_categories:
        X["group"] = X["group"].cat.codes
    y = np.exp(targets[task] / 3) if positive else targets[task]
    kind = getattr(module, name + ("Regressor" if task == "regression" else "Classifier"))
    model = kind(**{"random_state": 0, **defaults, **settings})
    return model.fit(X, y, sample_weight=weights), X, weights


def tolerance(family):
    return 1e-5 if family == "xgboost" else 1e-9


def raw_score(model):
    if isinstance(model, xgboost.XGBModel):
        return lambda rows: model.predict(rows, output_margin=True)
    if isinstance(model, lightgbm.LGBMModel):
        return lambda rows: model.predict(rows, raw_score=True)
    return model.decision_function


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_statistic_equals_brute_force(family, task, weighted):
    model, X, weights = fitted(family, task)
    predict = {
        "regression": model.predict,
        "binary": lambda rows: model.predict_proba(rows)[:, 1],
        "multiclass": lambda rows: model.predict_proba(rows),
    }[task]
    is_sum = task == "regression" or family in ("tree", "forest", "extra_trees")
    method = "trees" if is_sum else "trees+link"
    options = {"weights": weights} if weighted else {}
    pairs = check_python_functions(model, X, predict, method, tolerance(family), **options)
    assert pairs["H2"].max() > 1e-3


@pytest.mark.parametrize("task", ["binary", "multiclass"])
@pytest.mark.parametrize("family", ["boosting", "histogram", "xgboost", "lightgbm"])
def test_the_logit_scale_is_the_raw_score_centred_over_classes(family, task):
    model, X, _ = fitted(family, task)

    def predict(rows):
        raw = raw_score(model)(rows).astype(float)
        return raw - raw.mean(axis=1, keepdims=True) if task == "multiclass" else raw

    check_python_functions(model, X, predict, "trees", tolerance(family), scale="logit")


@pytest.mark.parametrize("family", ["forest", "boosting", "lightgbm"])
def test_the_largest_probability_is_exact(family):
    model, X, _ = fitted(family, "multiclass")

    def predict(rows):
        return model.predict_proba(rows).max(axis=1)

    check_python_functions(model, X, predict, "trees+link", multiclass="max")


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("histogram", {"loss": "poisson"}),
        ("histogram", {"loss": "gamma"}),
        ("xgboost", {"objective": "count:poisson"}),
        ("xgboost", {"objective": "reg:tweedie"}),
        ("lightgbm", {"objective": "poisson"}),
    ],
)
def test_a_log_link_is_exact_on_both_scales(family, settings):
    model, X, _ = fitted(family, "regression", positive=True, **settings)
    check_python_functions(model, X, model.predict, "trees+link", tolerance(family))

    def log(rows):
        return np.log(model.predict(rows).astype(float))

    pairs = check_python_functions(model, X, log, "trees", tolerance(family), scale="logit")
    assert set(pairs["scale"]) == {"log"}


@pytest.mark.parametrize(
    ("family", "task", "settings", "method"),
    [
        ("boosting", "binary", {"loss": "exponential"}, "trees+link"),
        ("boosting", "regression", {"loss": "huber", "init": "zero"}, "trees"),
        ("boosting", "regression", {"init": tree.DecisionTreeRegressor(max_depth=2)}, "prediction"),
        ("xgboost", "regression", {"booster": "dart", "rate_drop": 0.4}, "trees"),
        ("xgboost", "regression", {"missing": 2}, "trees"),
        ("xgboost", "regression", {"max_cat_to_onehot": 10, "gamma": 2}, "trees"),
        ("xgboost", "multiclass", {"num_parallel_tree": 2, "subsample": 0.7}, "trees+link"),
        ("xgboost", "multiclass", {"objective": "multi:softmax"}, "trees+link"),
        ("lightgbm", "regression", {"zero_as_missing": True}, "trees"),
        ("lightgbm", "regression", {"use_missing": False}, "trees"),
        ("lightgbm", "regression", {"boosting_type": "dart"}, "trees"),
        ("lightgbm", "regression", {"linear_tree": True}, "prediction"),
        ("lightgbm", "binary", {"sigmoid": 0.4}, "trees+link"),
        ("lightgbm", "binary", {"boosting_type": "rf", "colsample_bytree": 0.7}, "trees+link"),
        ("lightgbm", "multiclass", {"objective": "multiclassova"}, "trees+link"),
    ],
)
def test_each_library_option_is_followed(family, task, settings, method):
    model, X, _ = fitted(family, task, **settings)
    predict = model.predict if task == "regression" else model.predict_proba
    output = (lambda rows: predict(rows)[:, 1]) if task == "binary" else predict
    check_python_functions(model, X, output, method, tolerance(family))


@pytest.mark.parametrize("task", ["regression", "binary", "multiclass"])
def test_a_bare_booster_equals_its_estimator(task):
    for family, booster in (("xgboost", "get_booster"), ("lightgbm", "booster_")):
        model, X, _ = fitted(family, task)
        bare = getattr(model, booster)
        found = hstat.pairwise(bare() if family == "xgboost" else bare, X)
        pd.testing.assert_frame_equal(found, hstat.pairwise(model, X), rtol=1e-5)


def test_early_stopping_uses_the_trees_that_predict_uses():
    X, targets, _ = awkward_table(missing=True)
    y, noise = targets["regression"], [(X, targets["regression"] / 2)]
    settings = {**SMALL_XGBOOST, "n_estimators": 30, "early_stopping_rounds": 3}
    first = xgboost.XGBRegressor(**settings).fit(X, y, eval_set=noise, verbose=False)
    assert first.best_iteration + 1 < first.get_booster().num_boosted_rounds()
    check_python_functions(first, X, first.predict, "trees", 1e-5)
    second = lightgbm.LGBMRegressor(**{**SMALL_LIGHTGBM, "n_estimators": 30})
    stop = [lightgbm.early_stopping(3, verbose=False)]
    is_new = "eval_X" in inspect.signature(second.fit).parameters
    watched = {"eval_X": X, "eval_y": noise[0][1]} if is_new else {"eval_set": noise}
    second.fit(X, y, callbacks=stop, **watched)
    check_python_functions(second, X, second.predict, "trees")


@pytest.mark.parametrize("family", ["histogram", "xgboost", "lightgbm"])
def test_levels_are_matched_by_name_and_not_by_code(family):
    model, X, _ = fitted(family, "regression")
    reordered = X.assign(group=X["group"].cat.reorder_categories(list("usqtrp")))
    for table in (reordered, X.astype({"group": object})):
        pd.testing.assert_frame_equal(
            hstat.pairwise(with_levels(model, X), table), hstat.pairwise(model, X)
        )


def with_levels(model, X):
    """XGBoost stores them only from version 3.1."""
    if isinstance(model, xgboost.XGBModel) and not hasattr(xgboost.Booster, "get_categories"):
        return hstat.SavedModel(model, levels={"group": X["group"].cat.categories})
    return model


@pytest.mark.parametrize("levels", [["Bonn", "Köln", "Ulm"], ["上海", "北京", "广州市"]])
@pytest.mark.parametrize("family", ["histogram", "xgboost", "lightgbm"])
def test_levels_outside_ascii_keep_their_effects(family, levels):
    X, _, _ = awkward_table()
    X["group"] = pd.Categorical.from_codes(X["group"].cat.codes % 3, levels)
    module, name, settings, *_ = FAMILIES[family]
    model = getattr(module, name + "Regressor")(**settings).fit(X, X["a"] * X["group"].cat.codes)
    pairs = check_python_functions(model, X, model.predict, "trees", tolerance(family))
    model = with_levels(model, X)
    pd.testing.assert_frame_equal(hstat.pairwise(model, X.astype({"group": "str"})), pairs)
    reordered = X.assign(group=X["group"].cat.reorder_categories(levels[::-1]))
    if isinstance(model, xgboost.XGBModel) and garbles(model, levels):
        with pytest.raises(hstat.HstatError, match="garbled"):
            hstat.pairwise(model, reordered)
    else:
        pd.testing.assert_frame_equal(hstat.pairwise(model, reordered), pairs)


def garbles(model, levels):
    """XGBoost 3.2 does, and 3.4 does not."""
    stored = dict(model.get_booster().get_categories(export_to_arrow=True).to_arrow())["group"]
    return stored.view("binary").to_pylist() != [level.encode() for level in levels]


def test_xgboost_with_several_labels_or_without_trees():
    X, targets, _ = awkward_table()
    labels = np.column_stack([targets["binary"], targets["multiclass"] > 1])
    model = xgboost.XGBClassifier(**SMALL_XGBOOST).fit(X, labels)
    check_python_functions(model, X, model.predict_proba, "trees+link", 1e-5)
    X = X.drop(columns="group")
    model = xgboost.XGBClassifier(booster="gblinear", n_jobs=1).fit(X, targets["binary"])
    check_python_functions(model, X, lambda rows: model.predict_proba(rows)[:, 1], "prediction")


def test_a_wrapped_lightgbm_model_takes_names_with_spaces():
    X, targets, _ = awkward_table(rows=30)
    X = X.rename(columns={"a": "a a"})
    model = make_pipeline(lightgbm.LGBMRegressor(**SMALL_LIGHTGBM)).fit(X, targets["regression"])
    check_python_functions(model, X, model.predict, "trees")


def test_numbers_that_a_model_takes_as_categories_are_sets():
    X, targets, _ = awkward_table()
    X["group"] = X["group"].cat.codes * 10
    first = lightgbm.LGBMRegressor(**SMALL_LIGHTGBM)
    first.fit(X, targets["regression"], categorical_feature=["group"])
    second = ensemble.HistGradientBoostingRegressor(
        max_iter=8, min_samples_leaf=3, categorical_features=["group"]
    ).fit(X, targets["regression"])
    for model in (first, second):
        check_python_functions(model, X, model.predict, "trees")
        grid = hstat.partial_dependence(model, X, "group", grid_points=3)["value"]
        assert grid.tolist() == [0, 10, 20, 30, 40, 50]


@pytest.mark.parametrize("family", ["forest", "boosting", "histogram", "xgboost", "lightgbm"])
def test_values_on_and_beside_a_threshold_go_the_models_way(family):
    model, X, _ = fitted(family, "regression")
    nodes = analyse(model, X).output.model.predictor.ensemble.nodes
    thresholds = np.unique(nodes.threshold[(nodes.left >= 0) & (nodes.column == 0)])
    thresholds = thresholds[np.abs(thresholds) < 1e30][:10]
    single = thresholds.astype(np.float32)
    beside = [np.nextafter(t, side) for t in (thresholds, single) for side in (-np.inf, np.inf)]
    halfway = (single.astype(float) + beside[-1]) / 2
    X["a"] = np.resize(np.concatenate([thresholds, single, halfway, *beside]), len(X))
    check_python_functions(model, X, model.predict, "trees", tolerance(family))


def test_a_pipeline_without_trees_goes_by_prediction():
    X, targets, weights = awkward_table()
    X = X.astype({"group": "str"})
    encode = make_column_transformer((OneHotEncoder(), ["group"]), remainder="passthrough")
    model = make_pipeline(encode, PolynomialFeatures(), LogisticRegression(max_iter=500))
    model.fit(X, targets["multiclass"])
    check_python_functions(model, X, model.predict_proba, "prediction", weights=weights)


def test_a_classifier_without_probabilities_gives_its_decision_score():
    X, targets, _ = awkward_table()
    X = X.drop(columns="group")
    model = make_pipeline(PolynomialFeatures(), LinearSVC()).fit(X, targets["multiclass"])

    def largest(rows):
        return model.decision_function(rows).max(axis=1)

    pairs = check_python_functions(model, X, largest, "prediction", multiclass="max")
    assert set(pairs["scale"]) == {"decision"}


def test_a_model_that_its_trees_do_not_describe_falls_back_to_prediction():
    class Squared(ensemble.RandomForestRegressor):
        def predict(self, X):
            return super().predict(X) ** 2

    X, targets, _ = awkward_table(rows=40)
    X = X.drop(columns="group")
    model = Squared(3, random_state=0).fit(X, targets["regression"])
    with pytest.warns(UserWarning, match="do not reproduce"):
        check_python_functions(model, X, model.predict, "prediction")
