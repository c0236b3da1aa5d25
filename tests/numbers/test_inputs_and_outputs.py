"""A model gets its input as it was given, and the right one of its outputs is explained."""

import catboost
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from numpy.testing import assert_allclose
from scipy import sparse, special
from sklearn import ensemble
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    OneHotEncoder,
    PolynomialFeatures,
)
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

import hstat
from brute_force import BruteForce, awkward_table, check_python_functions

pytestmark = pytest.mark.filterwarnings("ignore")

TABLE, TARGETS, _ = awkward_table(rows=40)
X, Y = TABLE.drop(columns="group"), TARGETS["regression"]
QUIET = {"iterations": 6, "depth": 3, "verbose": 0, "allow_writing_files": False, "thread_count": 1}


def check_pairs(pairs, predict, table, tolerance=1e-5):
    brute = BruteForce(predict, table)
    expected = [brute.pair(*pair)[0] for pair in pairs[["feature_1", "feature_2"]].to_numpy()]
    assert max(expected) > 1e-6
    assert_allclose(pairs["strength"], np.sqrt(expected), 0, tolerance)


@pytest.mark.parametrize("stores_zeros", [False, True])
@pytest.mark.parametrize("way", ["estimator", "booster", "pipeline", "function"])
def test_xgboost_takes_absent_entries_as_missing(way, stores_zeros):
    values = np.random.default_rng(0).choice([np.nan, -1, 1, 0 if stores_zeros else 2], (40, 3))
    table = pd.DataFrame(values).add_prefix("x")

    def matrix(rows):
        present = np.nonzero(rows.notna().to_numpy())
        return sparse.csr_matrix((rows.to_numpy()[present], present), shape=rows.shape)

    y = 3 * table["x0"].isna() * table["x1"].fillna(5) + table["x2"].fillna(0)
    model = xgboost.XGBRegressor(n_estimators=5, n_jobs=1)
    model = (make_pipeline(MaxAbsScaler(), model) if way == "pipeline" else model).fit(
        matrix(table), y
    )
    given = model.get_booster() if way == "booster" else model
    pairs = hstat.pairwise(
        (lambda rows: model.predict(rows)) if way == "function" else given, matrix(table)
    )
    assert set(pairs["method"]) == {"prediction" if way == "function" else "trees"}
    check_pairs(pairs, lambda rows: model.predict(matrix(rows)), table)


@pytest.mark.parametrize(
    "last", [DecisionTreeRegressor(), make_pipeline(PolynomialFeatures(), Ridge())]
)
@pytest.mark.parametrize("as_array", [False, True])
def test_none_stays_none_and_is_not_nan(last, as_array):
    table = X[["a", "count"]].set_axis(["x0", "x1"], axis=1)
    table["x2"] = pd.Series(["u", None, np.nan, None] * 10, dtype=object)
    form = (lambda rows: rows.to_numpy()) if as_array else (lambda rows: rows)
    steps = make_column_transformer((OneHotEncoder(), [2]), remainder="passthrough")
    model = make_pipeline(steps, last).fit(form(table), table["x0"] * (np.arange(40) % 2))
    check_pairs(hstat.pairwise(model, form(table)), lambda rows: model.predict(form(rows)), table)
    curve = hstat.partial_dependence(model, form(table), "x2")["pd"]
    for value, found in zip(["u", None], curve, strict=True):
        rows = table.assign(x2=pd.Series([value] * 40, dtype=object))
        assert found == pytest.approx(model.predict(form(rows)).mean())


def test_altered_rows_keep_every_type():
    table = pd.DataFrame(
        {
            "small": np.arange(30, dtype=np.int8),
            "single": np.linspace(0, 1, 30, dtype=np.float32),
            "masked": pd.array([1, None, 3] * 10, dtype="Int64"),
            "objects": pd.Series(["a", None] * 15, dtype=object),
            "day": pd.date_range("2020", periods=30, tz="UTC"),
        }
    )

    def model(rows):
        assert rows.dtypes.equals(table.dtypes)
        assert set(rows["objects"]) <= {"a", None}
        return rows["single"] * rows["objects"].isna()

    assert hstat.pairwise(model, table).iloc[0].tolist()[1:3] == ["single", "objects"]
    for name in table:
        assert len(hstat.partial_dependence(model, table, name)) == len(
            hstat.ice(model, table, name, rows=1)
        )
    assert len(hstat.ale(model, table, ["single", "objects"], bins=2)) == 6
    importance = hstat.permutation_importance(model, table, model(table))
    assert set(importance["feature"][:2]) == {"single", "objects"}


@pytest.mark.parametrize(
    ("last", "method"), [(DecisionTreeRegressor(), "trees"), (SVC(), "prediction")]
)
def test_a_step_that_needs_polars_gets_polars(last, method):
    def step(rows):
        assert rows.schema["group"] == pl.Enum(list("pqrstu"))
        assert rows.schema["count"] == pl.Int8
        return rows.with_columns(pl.col("group").to_physical(), pl.col("count").fill_null(9))

    def in_polars(rows):
        types = {"group": pl.Enum(list("pqrstu")), "count": pl.Int8}
        return pl.from_pandas(rows.astype({"group": str})).cast(types)

    table = TABLE.assign(count=TABLE["count"].where(TABLE["count"] > 0))
    model = make_pipeline(FunctionTransformer(step), last).fit(in_polars(table), TARGETS["binary"])
    predict = getattr(model, "decision_function", model.predict)
    pairs = hstat.pairwise(model, in_polars(table))
    assert set(pairs["method"]) == {method}
    check_pairs(pairs, lambda rows: predict(in_polars(rows)), table)


@pytest.mark.parametrize(
    "model", [lambda rows: rows["a"].rank() * rows["tied"], lambda rows: rows["a"] * rows.index]
)
def test_an_output_that_is_no_function_of_the_row_is_refused(model):
    with pytest.raises(hstat.HstatError, match="changes with the other rows"):
        hstat.pairwise(model, X)


@pytest.mark.parametrize(
    ("kind", "task", "settings", "method"),
    [
        ("Regressor", "regression", {}, "trees"),
        ("Regressor", "regression", {"nan_mode": "Max"}, "trees"),
        ("Regressor", "regression", {"grow_policy": "Lossguide"}, "trees"),
        ("Regressor", "multiclass", {"loss_function": "Poisson"}, "trees+link"),
        ("Classifier", "binary", {}, "trees+link"),
        ("Classifier", "multiclass", {}, "trees+link"),
        ("Classifier", "multiclass", {"grow_policy": "Depthwise"}, "trees+link"),
        ("Classifier", "multiclass", {"loss_function": "MultiClassOneVsAll"}, "trees+link"),
        ("Classifier", "binary", {"cat_features": ["count"], "one_hot_max_size": 9}, "prediction"),
    ],
)
def test_catboost_takes_its_columns_in_any_order(kind, task, settings, method):
    table, targets, _ = awkward_table(rows=40, missing=True)
    table = table.drop(columns="group")
    model = getattr(catboost, f"CatBoost{kind}")(**QUIET, **settings).fit(table, targets[task])

    def predict(rows):
        if kind == "Regressor":
            return model.predict(rows[table.columns])
        return model.predict_proba(rows[table.columns])[:, 1 if task == "binary" else slice(None)]

    check_python_functions(model, table.iloc[:, ::-1], predict, method)


def test_catboost_on_the_logit_scale_is_a_sum_of_trees():
    model = catboost.CatBoostClassifier(**QUIET).fit(X, TARGETS["binary"].map({0: "no", 1: "yes"}))

    def logit(rows):
        return special.logit(model.predict_proba(rows)[:, 0])

    check_python_functions(model, X, logit, "trees", scale="logit", positive_class="no")


def soft_forest():
    return ensemble.RandomForestClassifier(8, max_depth=2, min_samples_leaf=8, random_state=0)


@pytest.mark.parametrize(
    ("model", "task", "method"),
    [
        (SVC(probability=True, random_state=0), "binary", "prediction"),
        (make_pipeline(PolynomialFeatures(), LogisticRegression()), "multiclass", "prediction"),
        (soft_forest(), "binary", "trees+link"),
        (soft_forest(), "multiclass", "trees+link"),
        (
            ensemble.GradientBoostingClassifier(loss="exponential", n_estimators=5),
            "binary",
            "trees+link",
        ),
    ],
)
@pytest.mark.parametrize("scale", ["logit", "log"])
def test_log_and_logit_are_those_of_the_probabilities(model, task, method, scale):
    model.fit(X, TARGETS[task])

    def predict(rows):
        logs = np.log(model.predict_proba(rows))
        if task == "binary":
            return logs[:, 0] - logs[:, 1] * (scale == "logit")
        return logs - logs.mean(axis=1, keepdims=True) * (scale == "logit")

    chosen = {"positive_class": 0} if task == "binary" else {}
    pairs = check_python_functions(model, X, predict, method, 1e-7, scale=scale, **chosen)
    assert set(pairs["scale"]) == {scale}


@pytest.mark.parametrize(("scale", "function"), [("log", np.log), ("logit", special.logit)])
def test_a_regression_takes_a_scale_that_its_output_allows(scale, function):
    model = ensemble.RandomForestRegressor(3, random_state=0).fit(X, special.expit(Y))
    check_python_functions(
        model, X, lambda rows: function(model.predict(rows)), "trees+link", scale=scale
    )
    with pytest.raises(hstat.HstatError, match=f"`scale: {scale}` needs outputs"):
        hstat.pairwise(model.fit(X, Y), X, scale=scale)


def test_a_product_has_no_interaction_on_the_log_scale():
    assert hstat.total(lambda rows: np.exp(rows["a"]) * (1 + rows["count"]), X, scale="log") == 0


def test_an_outlier_detector_is_explained_on_its_score_and_clusters_are_refused():
    model = ensemble.IsolationForest(n_estimators=3, random_state=0).fit(X)
    pairs = check_python_functions(model, X, model.decision_function, "prediction")
    assert set(pairs["scale"]) == {"decision"}
    with pytest.raises(hstat.HstatError, match="labels only"):
        hstat.pairwise(make_pipeline(MaxAbsScaler(), KMeans(2)).fit(X), X)


@pytest.mark.parametrize(
    ("model", "method"),
    [
        (OneVsRestClassifier(LogisticRegression()), "prediction"),
        (catboost.CatBoostClassifier(**QUIET, loss_function="MultiLogloss"), "trees+link"),
        (make_pipeline(MaxAbsScaler(), xgboost.XGBClassifier(n_estimators=3)), "trees+link"),
    ],
)
def test_a_classifier_of_two_labels_keeps_both(model, method):
    model.fit(X, np.column_stack([TARGETS["binary"], X["count"] > 1]))
    check_python_functions(model, X, model.predict_proba, method, 1e-5)
    assert set(hstat.pairwise_by_class(model, X)["class"]) == {"0", "1"}


def test_the_units_of_several_targets_do_not_set_the_ranking():
    def model(rows, unit):
        weak = unit * (9 * rows["a"] + rows["a"] * rows["count"] / 9)
        return np.column_stack([weak, rows["a"] * rows["tied"]])

    small, large = (hstat.pairwise(lambda rows, u=unit: model(rows, u), X) for unit in (1e-3, 1e6))
    pd.testing.assert_frame_equal(small, large)
    assert small.loc[0, ["feature_1", "feature_2", "scale"]].tolist() == [
        "a",
        "tied",
        "standardised",
    ]
    forest = ensemble.RandomForestRegressor(3, random_state=0).fit(X, model(X, 1e6))
    spreads = forest.predict(X).std(axis=0)
    check_python_functions(forest, X, lambda rows: forest.predict(rows) / spreads, "trees")
    assert hstat.pairwise_by_class(forest, X)["strength"].max() > 1000


@pytest.mark.parametrize("step", [1.0, 0.3])
@pytest.mark.parametrize("last", [Ridge(), DecisionTreeRegressor()])
def test_categories_that_are_coded_as_floats_get_values_that_exist(last, step):
    table = pd.DataFrame({"code": np.arange(200) % 40 * step, "x": np.arange(200.0)})
    steps = make_column_transformer((OneHotEncoder(), ["code"]), remainder="passthrough")
    model = make_pipeline(steps, last).fit(table, table["code"] ** 2)
    curve = hstat.partial_dependence(model, table, "code")
    assert_allclose(
        curve["pd"], [model.predict(table.assign(code=v)).mean() for v in curve["value"]]
    )
    assert len(curve) == 20
