"""The stages, from a table to the results, against plain implementations of both recipes."""

from itertools import combinations

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy.interpolate import RegularGridInterpolator
from sklearn import ensemble, metrics
from sklearn.datasets import make_friedman1
from sklearn.model_selection import train_test_split

from brute_force import BruteForce, awkward_table
from hstat.models.catalog import TRAINABLE
from hstat.stages import audit
from hstat.stages.loading import load_run
from hstat.storage import read_json
from runs import CLASSIC, finished_run

read = pd.read_parquet
TASKS = ["regression", "binary", "multiclass"]
GRID_POINTS, SAMPLE_SIZE = 6, 25


def table_for(task, rows=70, missing=False):
    X, targets, weights = awkward_table(rows, missing=missing)
    y = targets[task] if task == "regression" else targets[task].map(dict(enumerate("zmb")))
    return X.assign(y=y), weights


def plain_fit(frame, task, model_type, depth, stratify=False):
    """Steps 1 to 4."""
    X = pd.get_dummies(frame.drop(columns="y").astype({"group": object})).astype(float)
    complete = X.notna().all(axis=1) & frame["y"].notna()
    X, y = X[complete], frame["y"][complete].astype(float if task == "regression" else object)
    X = X.loc[:, X.nunique() > 1]
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=0.2, random_state=42, stratify=y if stratify else None
    )
    family = {"random_forest": "RandomForest", "gradient_boosting": "GradientBoosting"}[model_type]
    kind = getattr(ensemble, family + ("Regressor" if task == "regression" else "Classifier"))
    depth = depth or (None if model_type == "random_forest" else 3)
    model = kind(n_estimators=4, max_depth=depth, random_state=42).fit(X_train, y_train)
    predicted = model.predict(X_test)
    if task == "regression":
        scores = {
            "rmse": metrics.root_mean_squared_error(y_test, predicted),
            "mae": metrics.mean_absolute_error(y_test, predicted),
            "r2": metrics.r2_score(y_test, predicted),
        }
    else:
        scores = {
            "accuracy": metrics.accuracy_score(y_test, predicted),
            "f1_macro": metrics.f1_score(y_test, predicted, average="macro"),
            "f1_weighted": metrics.f1_score(y_test, predicted, average="weighted"),
        }
    return model, X, scores


def plain_classic(model, X, task):
    """Steps 5 to 10, predicting in a loop."""

    def f(rows):
        if task == "regression":
            return model.predict(rows)
        probabilities = model.predict_proba(rows)
        return probabilities[:, 1] if task == "binary" else probabilities.max(axis=1)

    def grid(name):
        distinct, levels = np.unique(X[name]), np.linspace(0.05, 0.95, GRID_POINTS)
        return distinct if len(distinct) <= GRID_POINTS else np.unique(np.quantile(X[name], levels))

    background = X.sample(SAMPLE_SIZE, random_state=42)

    def at_rows(*names):
        grids = [grid(name) for name in names]
        values = np.empty([len(points) for points in grids])
        for index in np.ndindex(values.shape):
            point = {name: points[i] for name, points, i in zip(names, grids, index, strict=True)}
            values[index] = f(background.assign(**point)).mean()
        clamped = [X[n].clip(points[0], points[-1]) for n, points in zip(names, grids, strict=True)]
        return RegularGridInterpolator(grids, values)(np.column_stack(clamped))

    single, var_f, pairs = {name: at_rows(name) for name in X}, np.var(f(X)), []
    for s, t in combinations(X, 2):
        joint = at_rows(s, t)
        residual, var_fij = np.var(joint - single[s] - single[t]), np.var(joint)
        h2 = min(residual / var_fij, 1) if var_fij > 1e-20 * var_f else 0
        pairs.append((s, t, h2, var_fij, residual))
    columns = ["feature_1", "feature_2", "H2", "var_fij", "var_residual"]
    features = {name: min(np.var(f(X) - single[name]) / var_f, 1) for name in X}
    return pd.DataFrame(pairs, columns=columns), features


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("model_type", ["random_forest", "gradient_boosting"])
def test_classic_equals_the_ten_steps_done_plainly(tmp_path, model_type, task):
    frame, _ = table_for(task, 90, missing=True)
    frame["group"] = frame["group"].map(dict(zip("pqrstu", "pqrpqr", strict=True)))
    frame["same"] = 7
    frame.loc[3, "y"] = np.nan
    model, X, scores = plain_fit(frame, task, model_type, 0)
    pairs, features = plain_classic(model, X, task)
    files = finished_run(
        tmp_path,
        frame,
        "y",
        **CLASSIC,
        model_type=model_type,
        model_settings={"n_estimators": 4, "max_depth": 0},
        grid_points=GRID_POINTS,
        pd_sample_size=SAMPLE_SIZE,
    )
    found = read(files.pairs)
    expected = pairs.iloc[np.argsort(-pairs["H2"].round(12), kind="stable")].reset_index(drop=True)
    assert_frame_equal(found[expected.columns], expected, rtol=0, atol=1e-9)
    assert found["H2_grid"].equals(found["H2"])
    assert set(found["rows"]) == {len(X)}
    by_feature = read(files.features).set_index("feature")["H2"]
    assert by_feature.to_dict() == pytest.approx(features, abs=1e-9)
    reported = read(files.metrics).set_index("metric")["value"][list(scores)]
    assert reported.to_dict() == pytest.approx(scores, abs=1e-9)


def check_run(files, brute_force, tolerance=1e-9):
    total = read(files.metrics).set_index("metric").loc["H2_total", "value"]
    brute_force.check(*map(read, (files.pairs, files.features, files.triples)), total, tolerance)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("model_type", ["random_forest", "gradient_boosting"])
def test_standard_equals_brute_force_with_a_category_as_one_feature(tmp_path, model_type, task):
    frame, _ = table_for(task)
    frame.loc[::9, "group"] = np.nan
    model, X, _ = plain_fit(frame, task, model_type, 0, stratify=task != "regression")

    def predict(rows):
        encoded = pd.get_dummies(rows)[X.columns]
        if task == "regression":
            return model.predict(encoded)
        return model.predict_proba(encoded)[:, 1 if task == "binary" else slice(None)]

    settings = {"n_estimators": 4, "max_depth": 0}
    files = finished_run(tmp_path, frame, "y", model_type=model_type, model_settings=settings)
    features = frame.drop(columns="y")
    check_run(files, BruteForce(predict, features))
    assert read(files.grid).query("feature == 'group'")["level"].fillna("-").sum() == "pqrstu-"
    by_class = read(files.pairs_by_class)
    assert len(by_class) == (18 if task == "multiclass" else 0)
    for place, (name, pairs) in enumerate(by_class.groupby("class")):
        assert name == model.classes_[place]
        one = BruteForce(lambda rows, place=place: predict(rows)[:, place], features)
        top = pairs.iloc[0]
        assert top["H2"] == pytest.approx(one.h2(*one.pair(top.feature_1, top.feature_2)), abs=1e-9)


def encoded_by_the_docs(files, rows):
    columns = []
    for column in read(files.encoding).itertuples():
        values = rows[column.feature]
        if column.kind == "category":
            columns.append(values.cat.codes.where(values.notna()))
        elif column.kind in ("dummy", "is_missing"):
            columns.append(values == column.level if column.kind == "dummy" else values.isna())
        else:
            columns.append(values.fillna(column.fill) * column.factor)
    return np.column_stack(columns).astype(float)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("model_type", TRAINABLE)
def test_each_model_type_is_exact_with_weights_and_missing_values(tmp_path, model_type, task):
    frame, weights = table_for(task, missing=True)
    small = {"hist_gradient_boosting": "min_samples_leaf", "lightgbm": "min_child_samples"}
    settings = {"n_estimators": 5} | ({small[model_type]: 3} if model_type in small else {})
    files = finished_run(
        tmp_path,
        frame.assign(w=weights),
        "y",
        model_type=model_type,
        model_settings=settings,
        missing="keep",
        weight_column="w",
    )
    model = joblib.load(files.model)

    def predict(rows):
        matrix = encoded_by_the_docs(files, rows)
        if task == "regression":
            return model.predict(matrix)
        return model.predict_proba(matrix)[:, 1 if task == "binary" else slice(None)]

    X = frame.drop(columns="y")
    check_run(files, BruteForce(predict, X, weights), 1e-5 if model_type == "xgboost" else 1e-9)
    assert read_json(files.record)["method"] != "prediction"
    at_missing = read(files.pd1d).query("feature == 'tied' and value.isna()")["pd"]
    expected = np.average(predict(X.assign(tied=np.nan)), axis=0, weights=weights)
    assert_allclose(at_missing, expected, atol=1e-5)


def test_weights_enter_the_fit_and_the_scores(tmp_path):
    frame, weights = table_for("regression")
    frame = frame.drop(columns="group")
    files = finished_run(tmp_path, frame.assign(w=weights), "y", weight_column="w")
    X, y = frame.drop(columns="y"), frame["y"]
    train, test = train_test_split(np.arange(len(y)), test_size=0.2, random_state=42)
    model = ensemble.RandomForestRegressor(15, max_depth=5, random_state=42)
    model.fit(X.iloc[train], y[train], weights[train])
    r2 = model.score(X.iloc[test], y[test], weights[test])
    assert read(files.metrics).set_index("metric").loc["r2", "value"] == pytest.approx(r2)


def test_the_grid_estimator_is_exact_where_the_grid_holds_every_value(tmp_path):
    frame, weights = table_for("multiclass", missing=True)
    frame = frame.assign(a=frame["a"].round(), tied=frame["tied"].round(), w=weights)
    files = finished_run(tmp_path, frame, "y", missing="keep", weight_column="w")
    pairs = read(files.pairs)
    assert_allclose(pairs["H2_grid"], pairs["H2"], atol=1e-12)


def test_a_link_uses_the_sample_and_a_sum_all_rows(tmp_path):
    frame, _ = table_for("binary", 120)
    settings = {"model_type": "gradient_boosting", "pd_sample_size": 40}
    files = finished_run(tmp_path / "a", frame, "y", **settings, positive_class="m")
    run = load_run(files, scale="probability", multiclass="per_class", positive_class="m")
    model = joblib.load(files.model)
    sample = run.X.sample(40, random_state=42)

    def predict(rows):
        return model.predict_proba(encoded_by_the_docs(files, rows))[:, 0]

    check_run(files, BruteForce(predict, sample))
    curve = read(files.pd1d).query("feature == 'count'")
    assert_allclose(curve["pd"], [predict(sample.assign(count=v)).mean() for v in curve["value"]])
    assert read(files.pairs)[["rows", "output"]].iloc[0].tolist() == [40, "m"]
    files = finished_run(tmp_path / "b", frame, "y", **settings, scale="logit")
    assert read(files.pairs)[["rows", "scale"]].iloc[0].tolist() == [120, "logit"]


@pytest.mark.parametrize("model_type", ["random_forest", "gradient_boosting", "xgboost"])
@pytest.mark.parametrize("column", ["y", "a"])
def test_h_does_not_change_with_units(tmp_path, model_type, column):
    frame, _ = table_for("regression", 300)
    # With a few rows a leaf, two features can split a node alike, and rounding picks between them.
    leaf = "min_child_weight" if model_type == "xgboost" else "min_samples_leaf"
    settings = {"model_type": model_type, "model_settings": {"n_estimators": 5, leaf: 10}}
    found = {
        factor: read(
            finished_run(
                tmp_path / str(factor),
                frame.assign(**{column: frame[column] * factor}),
                "y",
                **settings,
            ).pairs
        )
        for factor in (1, 1e-10, 1e10)
    }
    tolerance = 1e-5 if model_type == "xgboost" else 1e-9
    assert found[1]["H2"].max() > 0.02
    for factor in (1e-10, 1e10):
        assert_allclose(found[factor]["H2"], found[1]["H2"], rtol=0, atol=tolerance)
        in_units = found[factor]["strength"] / (factor if column == "y" else 1)
        assert_allclose(in_units, found[1]["strength"], rtol=0, atol=tolerance)


@pytest.mark.parametrize("model_type", ["random_forest", "lightgbm"])
def test_batches_and_threads_change_no_digit(tmp_path, model_type):
    frame, _ = table_for("multiclass", 200)
    first = finished_run(tmp_path, frame, "y", model_type=model_type, batches=1)
    expected = read(first.pairs)
    second = finished_run(tmp_path, frame, "y", model_type=model_type, batches=7, threads=2)
    assert_frame_equal(read(second.pairs), expected, check_exact=True)
    assert sum(len(read(second.variances(batch, 7))) for batch in range(1, 8)) == 6 * 3


@pytest.mark.parametrize("seed", range(10))
def test_friedmans_true_pair_ranks_first(tmp_path, seed):
    X, y = make_friedman1(500, 10, noise=1.0, random_state=seed)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    settings = {"model_type": "gradient_boosting", "model_settings": {}, "threeway_features": 0}
    top = read(finished_run(tmp_path, frame, "y", **settings, batches=1).pairs).iloc[0]
    assert (top["feature_1"], top["feature_2"]) == ("x0", "x1")


def test_a_feature_that_is_nearly_always_one_value_gets_a_grid(tmp_path):
    frame, _ = table_for("regression", 1000)
    frame["rare"] = np.where(np.arange(1000) < 30, np.arange(1000) + 1.0, 0)
    grid = read(finished_run(tmp_path, frame, "y").grid).query("feature == 'rare'")["value"]
    assert_allclose(grid, np.quantile(np.arange(31), np.linspace(0.05, 0.95, 20)))


def test_a_class_too_small_to_stratify_is_noted_and_the_run_goes_on(tmp_path):
    frame, _ = table_for("binary")
    frame.loc[0, "y"] = "once"
    record = read_json(finished_run(tmp_path, frame, "y").record)
    assert not record["stratified"]
    assert "not_stratified" in record["notes"]


def test_a_feature_that_only_the_test_part_has_does_not_stop_the_fit(tmp_path):
    frame, _ = table_for("regression")
    test = train_test_split(np.arange(70), test_size=0.2, random_state=42)[1]
    frame.loc[test[:2], "rare"] = [1.5, 2.5]
    files = finished_run(tmp_path, frame, "y", model_type="hist_gradient_boosting", missing="keep")
    assert read(files.features).set_index("feature").loc["rare", "pd_importance"] == 0


def test_max_pair_features_keeps_the_most_interacting_features(tmp_path):
    frame, _ = table_for("regression", 200)
    everything = finished_run(tmp_path / "all", frame, "y")
    limited = finished_run(tmp_path / "two", frame, "y", max_pair_features=2)
    (pair,) = read(limited.pairs).to_dict("records")
    assert {pair["feature_1"], pair["feature_2"]} == set(read(everything.features)["feature"][:2])
    assert "pairs_limited" in read_json(limited.record)["notes"]


@pytest.mark.parametrize("model_type", ["random_forest", "gradient_boosting"])
def test_the_audits_rows_give_h2_and_strength(tmp_path, model_type):
    frame, weights = table_for("multiclass", 120)
    settings = {"model_type": model_type, "weight_column": "w", "pd_sample_size": 50}
    files = finished_run(tmp_path, frame.assign(w=weights), "y", **settings)
    top = read(files.pairs).iloc[0]
    path = tmp_path / "audit.parquet"
    told = audit.run(files, 1, feature_1=top["feature_2"], feature_2=top["feature_1"], path=path)
    residual = joint = 0
    for _, rows in read(path).groupby("output"):
        left = rows["pd_12"] - rows["pd_1"] - rows["pd_2"]
        residual += np.cov(left, aweights=rows["weight"], ddof=0)
        joint += np.cov(rows["pd_12"], aweights=rows["weight"], ddof=0)
        assert_allclose(rows["weight"], weights[rows["row"]])
    expected = pytest.approx((top["H2"], top["strength"]), abs=1e-9)
    assert (residual / joint, np.sqrt(residual)) == expected
    assert (told["H2"], told["strength"]) == expected
