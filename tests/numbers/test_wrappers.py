"""Pipelines, searches and the other wrappers give the statistics of their own `predict`."""

import warnings

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import ensemble, preprocessing
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import RFE, SelectKBest, f_regression
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import hstat
from brute_force import BruteForce, awkward_table, check_python_functions
from hstat.engine import tracing

pytestmark = pytest.mark.filterwarnings("ignore")

X, TARGETS, WEIGHTS = awkward_table(rows=40, missing=True)
X["group"] = X["group"].astype(object)
Y = TARGETS["regression"]
NUMBERS = ["a", "tied", "count"]
COMPLETE = X[NUMBERS].fillna(0.0)


def tree():
    return DecisionTreeRegressor(max_depth=7, random_state=0)


def boosted(kind="Regressor"):
    return getattr(ensemble, f"GradientBoosting{kind}")(n_estimators=5, random_state=0)


def light(kind="Regressor"):
    return getattr(lightgbm, f"LGBM{kind}")(
        n_estimators=5, min_child_samples=2, verbose=-1, n_jobs=1
    )


def extreme(kind="Regressor", **settings):
    return getattr(xgboost, f"XGB{kind}")(n_estimators=5, n_jobs=1, **settings)


def columns(*numbers, levels=None, **options):
    return make_column_transformer(
        (make_pipeline(*numbers) if numbers else "passthrough", NUMBERS),
        (levels or OneHotEncoder(), ["group"]),
        **options,
    )


def binned(encode):
    return preprocessing.KBinsDiscretizer(4, encode=encode, strategy="uniform")


def output_of(model):
    if not hasattr(model, "predict_proba"):
        return model.predict
    return lambda rows: model.predict_proba(rows)[
        :, (1 if len(model.classes_) == 2 else slice(None))
    ]


STEPS = {
    "imputer with indicators, scaler and one-hot": lambda: [
        columns(SimpleImputer(add_indicator=True), preprocessing.StandardScaler())
    ],
    "an imputer of its own marker": lambda: [
        columns(SimpleImputer(), SimpleImputer(missing_values=2, add_indicator=True))
    ],
    "ordinal": lambda: [columns(levels=OrdinalEncoder())],
    "target encoder": lambda: [columns(levels=preprocessing.TargetEncoder())],
    "rare levels merged": lambda: [columns(levels=OneHotEncoder(max_categories=3))],
    "one-hot bins": lambda: [columns(SimpleImputer(), binned("onehot"))],
    "ordinal bins": lambda: [columns(SimpleImputer(), binned("ordinal"))],
    "falling": lambda: [columns(FunctionTransformer(np.negative))],
    "a wave beside the number": lambda: [
        columns(make_union(FunctionTransformer(np.cos), FunctionTransformer()))
    ],
    "splines": lambda: [columns(SimpleImputer(), preprocessing.SplineTransformer(3))],
    "quantiles": lambda: [columns(preprocessing.QuantileTransformer(n_quantiles=9))],
    "selection": lambda: [columns(SimpleImputer()), SelectKBest(f_regression, k=5)],
    "a dropped column": lambda: [make_column_transformer(("passthrough", NUMBERS)), "passthrough"],
    "numbers as levels": lambda: [
        make_column_transformer((OneHotEncoder(), ["group", "count"]), remainder=SimpleImputer())
    ],
}


@pytest.mark.parametrize("name", STEPS)
def test_steps_that_work_column_by_column_are_exact(name):
    model = make_pipeline(*STEPS[name](), tree()).fit(X, Y)
    check_python_functions(model, X, model.predict, "trees", weights=WEIGHTS)


@pytest.mark.parametrize(
    ("last", "task", "method"),
    [
        (light("Classifier"), "binary", "trees+link"),
        (extreme("Classifier"), "multiclass", "trees+link"),
        (extreme(missing=1), "regression", "trees"),
        (ensemble.RandomForestClassifier(3, random_state=0), "multiclass", "trees"),
        (
            catboost.CatBoostRegressor(4, verbose=0, allow_writing_files=False),
            "regression",
            "trees",
        ),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.parametrize("sparse", [0, 1])
def test_every_library_behind_dense_and_sparse_steps(last, task, method, sparse):
    model = make_pipeline(columns(SimpleImputer(), sparse_threshold=sparse), last)
    model.fit(X, TARGETS[task])
    check_python_functions(model, X, output_of(model), method, 1e-5)


@pytest.mark.parametrize(
    "last",
    [
        light().set_params(min_data_per_group=2, cat_smooth=0),
        extreme(enable_categorical=True),
        ensemble.HistGradientBoostingRegressor(max_iter=5, min_samples_leaf=2),
    ],
    ids=lambda value: type(value).__name__,
)
def test_a_category_may_pass_through_to_the_trees(last):
    table = X.astype({"group": "category"})
    steps = columns(preprocessing.StandardScaler(), levels="passthrough")
    model = make_pipeline(steps.set_output(transform="pandas"), last).fit(table, Y)
    check_python_functions(model, table, model.predict, "trees", 1e-5)


def mixed_at_the_top(numbers):
    return numbers.assign(tied=numbers["tied"].where(numbers["a"] < X["a"].max(), -9))


@pytest.mark.parametrize(
    "step",
    [
        make_pipeline(SimpleImputer(), PCA()),
        make_pipeline(SimpleImputer(), preprocessing.Normalizer()),
        make_pipeline(SimpleImputer(), preprocessing.PolynomialFeatures()),
        KNNImputer(),
        FunctionTransformer(mixed_at_the_top),
    ],
    ids=["PCA", "row norms", "products", "only where missing", "only at one value"],
)
def test_a_step_that_mixes_columns_goes_by_prediction_and_says_so_once(step):
    table = X[NUMBERS][:25] if isinstance(step, KNNImputer) else X[NUMBERS]
    model = make_pipeline(step, tree()).fit(table, Y[: len(table)])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        check_python_functions(model, table, model.predict, "prediction")
    (told,) = (warning for warning in caught if "by prediction" in str(warning.message))
    assert f"({type(step).__name__}) do not work column by column" in str(told.message)
    assert told.filename.endswith("brute_force.py")


def test_a_step_that_marks_one_rare_combination_goes_by_prediction():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(3000, 2)))

    def is_second_row(rows):
        return (rows == table.iloc[1]).all(axis=1).to_frame()

    model = make_pipeline(FunctionTransformer(is_second_row), tree()).fit(table, table.index == 1)
    assert set(hstat.pairwise(model, table, pd_sample_size=9)["method"]) == {"prediction"}


def scaled(last):
    return make_pipeline(preprocessing.StandardScaler(), last)


def forest():
    return ensemble.RandomForestClassifier(3, random_state=0)


WRAPPERS = {
    "search": (lambda: GridSearchCV(tree(), {"max_depth": [3, 4]}, cv=2), "regression", "trees"),
    "search of a pipeline": (
        lambda: GridSearchCV(scaled(forest()), {}, cv=2),
        "binary",
        "trees",
    ),
    "frozen": (lambda: FrozenEstimator(boosted().fit(COMPLETE, Y)), "regression", "trees"),
    "elimination": (lambda: RFE(tree(), n_features_to_select=2), "regression", "trees"),
    "bagging": (
        lambda: ensemble.BaggingRegressor(n_estimators=4, bootstrap_features=True, random_state=0),
        "regression",
        "trees",
    ),
    "bagged classes": (
        lambda: ensemble.BaggingClassifier(n_estimators=4, max_features=2, random_state=0),
        "multiclass",
        "trees",
    ),
    "bagged boosting": (
        lambda: ensemble.BaggingClassifier(light("Classifier"), 2, random_state=0),
        "binary",
        "trees+link",
    ),
    "voting": (
        lambda: ensemble.VotingRegressor(
            [("a", scaled(tree())), ("none", "drop"), ("b", light()), ("c", extreme())],
            weights=[1, 9, 2, 3],
        ),
        "regression",
        "trees",
    ),
    "voting with a linear model": (
        lambda: ensemble.VotingRegressor([("a", tree()), ("b", Ridge())]),
        "regression",
        "prediction",
    ),
    "soft voting": (
        lambda: ensemble.VotingClassifier(
            [("a", forest()), ("b", boosted("Classifier"))], voting="soft"
        ),
        "binary",
        "trees+link",
    ),
    "calibrated pipelines": (
        lambda: CalibratedClassifierCV(scaled(boosted("Classifier")), cv=2),
        "binary",
        "trees+link",
    ),
    "calibrated probabilities": (
        lambda: CalibratedClassifierCV(extreme("Classifier"), cv=2, ensemble=False),
        "binary",
        "trees+link",
    ),
    "isotonic classes": (
        lambda: CalibratedClassifierCV(boosted("Classifier"), method="isotonic", cv=2),
        "multiclass",
        "trees+link",
    ),
    "calibrated frozen tree": (
        lambda: CalibratedClassifierCV(
            FrozenEstimator(DecisionTreeClassifier(max_depth=3).fit(COMPLETE, TARGETS["binary"]))
        ),
        "binary",
        "trees+link",
    ),
    "transformed target": (
        lambda: TransformedTargetRegressor(
            scaled(boosted()), func=np.arcsinh, inverse_func=np.sinh
        ),
        "regression",
        "trees+link",
    ),
}


@pytest.mark.parametrize("name", WRAPPERS)
def test_each_wrapper_equals_brute_force(name):
    build, task, method = WRAPPERS[name]
    model = build().fit(COMPLETE, TARGETS[task])
    pairs = check_python_functions(model, COMPLETE, output_of(model), method, 1e-5)
    assert pairs["strength"].max() > 0


@pytest.mark.parametrize("name", ["falling", "one-hot bins", "a wave beside the number"])
def test_curves_are_exact_at_values_that_no_row_has(name):
    model = make_pipeline(*STEPS[name](), tree()).fit(X, Y)
    for options in ({}, {"grid": {"a": [-9, 0.123, 9, np.nan], "count": [0.5, 2]}}):
        surface = hstat.partial_dependence(model, X, ["a", "count"], grid_points=5, **options)
        points = surface[["value_1", "value_2"]].to_numpy()
        expected = [model.predict(X.assign(a=a, count=count)).mean() for a, count in points]
        assert_allclose(surface["pd"], expected, atol=1e-12)
    by_prediction = hstat.SavedModel(model, by_prediction=True)
    for features in ("a", ["tied", "group"]):
        found, expected = (hstat.ale(one, X, features) for one in (model, by_prediction))
        pd.testing.assert_frame_equal(found, expected)


def test_a_long_table_goes_through_the_steps_in_pieces(monkeypatch):
    monkeypatch.setattr(tracing, "_CELLS_PER_CALL", 100)
    model = make_pipeline(*STEPS["one-hot bins"](), tree()).fit(X, Y)
    check_python_functions(model, X, model.predict, "trees")


def test_a_pair_in_a_rare_segment_is_found():
    row = np.arange(4000)
    table = pd.DataFrame({"x": row % 2 * 2 - 1, "segment": np.where(row < 4, "rare", "usual")})
    steps = make_column_transformer((OneHotEncoder(), ["segment"]), remainder="passthrough")
    model = make_pipeline(steps, tree()).fit(table, 50 * table["x"] * (row < 4))
    assert hstat.pairwise(model, table)["strength"][0] == pytest.approx(50 * (0.001 * 0.999) ** 0.5)


ELEMENTWISE = [np.negative, np.abs, np.floor, np.sign, np.sin, np.isnan, np.sqrt, np.exp]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(ELEMENTWISE), min_size=1, max_size=3), st.integers(0, 99))
def test_any_functions_of_single_columns_are_exact(functions, seed):
    table, targets, _ = awkward_table(rows=20, seed=seed, missing=True)
    table = table[NUMBERS]
    model = make_pipeline(make_union(*map(FunctionTransformer, functions)), tree())
    model.fit(table, targets["regression"])
    brute, pairs = BruteForce(model.predict, table), hstat.pairwise(model, table)
    assert set(pairs["method"]) == {"trees"}
    expected = [brute.pair(*pair)[0] for pair in pairs[["feature_1", "feature_2"]].to_numpy()]
    assert_allclose(pairs["var_residual"], expected, atol=1e-10)
