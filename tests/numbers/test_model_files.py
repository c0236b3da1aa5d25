"""`model_type: file`: a model that was trained elsewhere."""

import json
import pickle

import catboost
import joblib
import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
import skops.io
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, PolynomialFeatures

import hstat
from brute_force import BruteForce, awkward_table, check_python_functions
from hstat import HstatError
from hstat.storage import read_json
from runs import finished_run

X, TARGETS, _ = awkward_table()
X = X.rename(columns={"count": "a count"})
Y = TARGETS["regression"]
SMALL = {"n_estimators": 5, "min_child_samples": 3, "min_data_per_group": 3, "verbose": -1}
LEVELS = {"levels": {"group": list("pqrstu")}}
NUMBERS = X.assign(group=X["group"].cat.codes)


def run_with(tmp_path, path, y=Y, table=X, trust_pickle=False, options=None, **settings):
    # The table's columns and levels are in another order than the model's.
    frame = table.iloc[:, ::-1].astype({"group": object}).assign(y=y)
    model_settings = {"path": str(path), "trust_pickle": trust_pickle, **(options or {})}
    return finished_run(
        tmp_path, frame, "y", model_type="file", model_settings=model_settings, **settings
    )


def check(files, predict, method, tolerance=1e-9, table=X):
    pairs, features, triples, metrics = map(
        pd.read_parquet, (files.pairs, files.features, files.triples, files.metrics)
    )
    total = metrics.set_index("metric").loc["H2_total", "value"]
    BruteForce(predict, table).check(pairs, features, triples, total, tolerance)
    assert set(pairs["method"]) == {method}


@pytest.mark.parametrize("suffix", ["json", "ubj"])
def test_an_xgboost_classifier_gets_the_tables_class_names(tmp_path, suffix):
    model = xgboost.XGBClassifier(n_estimators=5, enable_categorical=True, n_jobs=1)
    model.fit(X, TARGETS["multiclass"]).save_model(tmp_path / f"model.{suffix}")
    y = TARGETS["multiclass"].map({0: "a", 1: "b", 2: "c"})
    files = run_with(tmp_path, tmp_path / f"model.{suffix}", y, options=LEVELS)
    check(files, model.predict_proba, "trees+link", 1e-5)
    assert read_json(files.record)["outputs"] == ["a", "b", "c"]
    scores = pd.read_parquet(files.scores).set_index("metric")["value"]
    assert scores["accuracy_all_rows"] == model.score(X, TARGETS["multiclass"])


@pytest.mark.parametrize("declared", [[], ["a count"]])
def test_a_lightgbm_file_with_coded_and_named_categories(tmp_path, declared):
    table = X.astype({"a count": "category"})
    table["group"] = table["group"].cat.reorder_categories(list("usqtrp"))
    model = lightgbm.LGBMRegressor(**SMALL).fit(table, Y)
    model.booster_.save_model(tmp_path / "model.txt")
    files = run_with(tmp_path, tmp_path / "model.txt", categorical_cols=declared)
    check(files, model.predict, "trees", table=table)


def test_a_skops_file_needs_no_trust_and_its_scores_are_not_test_scores(tmp_path):
    model = HistGradientBoostingRegressor(max_iter=5, min_samples_leaf=3).fit(X, Y)
    skops.io.dump(model, tmp_path / "model.skops")
    files = run_with(tmp_path, tmp_path / "model.skops")
    check(files, model.predict, "trees")
    names = pd.read_parquet(files.metrics)["metric"].tolist()
    assert names == ["rmse_all_rows", "mae_all_rows", "r2_all_rows", "H2_total"]
    assert read_json(files.record)["scores_on"] == "all_rows"


def double(values):
    return 2 * values


def test_a_skops_file_with_foreign_code_needs_trust(tmp_path):
    model = make_pipeline(FunctionTransformer(double), Ridge()).fit(X.drop(columns="group"), Y)
    skops.io.dump(model, tmp_path / "model.skops")
    with pytest.raises(HstatError, match=r"double.*trust_pickle: true"):
        run_with(tmp_path, tmp_path / "model.skops")


def test_a_model_trained_on_dummies_sees_the_category_as_one_feature(tmp_path):
    dummies = pd.get_dummies(X, drop_first=True)
    model = RandomForestRegressor(4, random_state=0).fit(dummies, Y)
    joblib.dump(model, tmp_path / "model.joblib", compress=3)
    files = run_with(tmp_path, tmp_path / "model.joblib", trust_pickle=True)
    check(files, lambda rows: model.predict(pd.get_dummies(rows, drop_first=True)), "trees")


def test_a_pipeline_gets_codes_as_the_numbers_it_was_trained_on(tmp_path):
    encode = make_column_transformer(
        (OneHotEncoder(), ["group", "a count"]), remainder="passthrough", sparse_threshold=0
    )
    model = make_pipeline(encode, PolynomialFeatures(), Ridge()).fit(X, Y)
    joblib.dump(model, tmp_path / "model.pkl")
    settings = {"trust_pickle": True, "categorical_cols": ["a count"]}
    check(run_with(tmp_path, tmp_path / "model.pkl", **settings), model.predict, "prediction")


@pytest.mark.parametrize("by_prediction", [False, True])
def test_a_searched_pipeline_gets_its_own_levels_and_grid_values(tmp_path, by_prediction):
    table = X.assign(group=pd.Series(["p", None, "q", "r", "q"] * 14, dtype=object))
    table["a count"] = np.arange(70) % 35 * 2
    levels = (OneHotEncoder(handle_unknown="ignore"), ["group"]), (OneHotEncoder(), ["a count"])
    steps = make_column_transformer(*levels, remainder="passthrough")
    model = GridSearchCV(make_pipeline(steps, RandomForestRegressor(3, random_state=0)), {}, cv=2)
    y = Y + 9 * table["a"] * table["group"].isna()
    joblib.dump(model.fit(table, y), tmp_path / "model.pkl")
    settings = {"trust_pickle": True, "options": {"by_prediction": by_prediction}}
    files = run_with(tmp_path, tmp_path / "model.pkl", y, table, missing="keep", **settings)
    check(files, model.predict, "prediction" if by_prediction else "trees", table=table)
    reason = read_json(files.record)["prediction_reason"]
    assert reason == ({"kind": "requested", "name": "Pipeline"} if by_prediction else None)
    curve = pd.read_parquet(files.pd1d).query("feature == 'a'")
    expected = [model.predict(table.assign(a=value)).mean() for value in curve["value"]]
    np.testing.assert_allclose(curve["pd"], expected)


def only_polars(rows):
    return rows.drop("group").with_columns(rows["a"].abs())


def test_a_pipeline_from_a_file_gets_polars_if_it_needs_that(tmp_path):
    model = make_pipeline(FunctionTransformer(only_polars), RandomForestRegressor(3))
    joblib.dump(model.fit(pl.from_pandas(X), Y), tmp_path / "model.pkl")
    if not hasattr(model, "feature_names_in_"):
        pytest.skip("this scikit-learn reads no column names from this polars")
    files = run_with(tmp_path, tmp_path / "model.pkl", trust_pickle=True)
    check(files, lambda rows: model.predict(pl.from_pandas(rows)), "trees")


@pytest.mark.parametrize(
    ("suffix", "table", "method"),
    [("cbm", NUMBERS, "trees+link"), ("json", NUMBERS, "trees+link"), ("cbm", X, "prediction")],
)
def test_a_catboost_file(tmp_path, suffix, table, method):
    model = catboost.CatBoostClassifier(8, depth=4, verbose=0, allow_writing_files=False)
    categories = ["group", "a count"] if table is X else []
    model.fit(table, TARGETS["binary"], cat_features=categories)
    model.save_model(str(tmp_path / "model"), format=suffix)
    files = run_with(tmp_path, tmp_path / "model", TARGETS["binary"], table)
    check(files, lambda rows: model.predict_proba(rows)[:, 1], method, table=table)


def saved_booster(tmp_path, table, y=Y, objective="reg:squarederror", **options):
    """The booster, and a function that predicts with the options that it was trained with."""

    def matrix(rows, label=None):
        given = dict(options)
        if "base_margin" in given:
            given["base_margin"], rows = rows["offset"], rows.drop(columns="offset")
        return xgboost.DMatrix(rows, label, enable_categorical=True, **given)

    booster = xgboost.train(
        {"objective": objective, "nthread": 1, "base_score": y.mean()}, matrix(table, y), 8
    )
    booster.save_model(tmp_path / "model.json")
    return booster, lambda rows: booster.predict(matrix(rows))


def test_an_xgboost_file_without_levels_needs_their_order(tmp_path):
    order = list("usqtrp")
    table = X.assign(group=X["group"].cat.reorder_categories(order))
    _, predict = saved_booster(tmp_path, table)
    content = json.loads((tmp_path / "model.json").read_text())
    content["learner"]["gradient_booster"]["model"].pop("cats", None)  # as before XGBoost 3.1
    (tmp_path / "model.json").write_text(json.dumps(content))
    with pytest.raises(HstatError, match="'group' only by its codes"):
        run_with(tmp_path, tmp_path / "model.json")
    files = run_with(tmp_path, tmp_path / "model.json", options={"levels": {"group": order}})
    check(files, predict, "trees", 1e-5, table)


@pytest.mark.parametrize("marker", [-999, 0])
def test_an_xgboost_file_needs_its_marker_for_missing(tmp_path, marker):
    gone = np.arange(70) % 3 == 0
    table = NUMBERS.assign(a=X["a"].mask(gone, marker))
    y = X["tied"] + 5 * ((X["a"] > 1) | gone) * X["a count"]
    booster, predict = saved_booster(tmp_path, table, y, missing=marker)
    with pytest.raises(HstatError, match=f"`missing` to {marker}"):
        run_with(tmp_path, tmp_path / "model.json", y, table)
    files = run_with(tmp_path, tmp_path / "model.json", y, table, options={"missing": marker})
    check(files, predict, "trees", 1e-5, table)
    check_python_functions(hstat.SavedModel(booster, missing=marker), table, predict, "trees", 1e-5)


def test_a_booster_in_python_needs_its_marker_too(tmp_path):
    table = NUMBERS.assign(a=X["a"].mask(X["a"] > 1, -999))
    booster, predict = saved_booster(tmp_path, table)
    with pytest.raises(HstatError, match="'a' holds -999"):
        hstat.pairwise(booster, table)
    check_python_functions(hstat.SavedModel(booster, missing=np.nan), table, predict, "trees", 1e-5)


def test_an_xgboost_file_needs_its_offset(tmp_path):
    table = NUMBERS.assign(offset=np.random.default_rng(0).uniform(2, 4, 70))
    y = np.exp(table["offset"] + 2 + Y / 9)
    booster, predict = saved_booster(tmp_path, table, y, "count:poisson", base_margin=True)
    with pytest.raises(HstatError, match="`base_margin`"):
        run_with(tmp_path, tmp_path / "model.json", y, NUMBERS)
    files = run_with(tmp_path, tmp_path / "model.json", y, table, options={"base_margin": "offset"})
    check(files, predict, "trees+link", 1e-5, table)
    model = hstat.SavedModel(booster, base_margin="offset")
    check_python_functions(model, table, lambda x: np.log(predict(x)), "trees", 1e-5, scale="log")


@pytest.mark.parametrize("loads", [True, False])
def test_a_pickle_of_another_release_names_both_versions(tmp_path, loads):
    model = RandomForestRegressor(2).fit(NUMBERS, Y)
    other = "0" + sklearn.__version__[1:]
    content = pickle.dumps(model).replace(sklearn.__version__.encode(), other.encode())
    content = content if loads else content.replace(b"sklearn.tree._tree", b"sklearn.tree._gone")
    (tmp_path / "model.pkl").write_bytes(content)
    with pytest.raises(HstatError, match=f"scikit-learn {other}, but {sklearn.__version__} is"):
        run_with(tmp_path, tmp_path / "model.pkl", table=NUMBERS, trust_pickle=True)


@pytest.mark.parametrize("form", ["json", "ubj", "pickle"])
def test_a_file_of_a_newer_xgboost_names_both_versions(tmp_path, monkeypatch, form):
    booster, saved = saved_booster(tmp_path, NUMBERS)[0], xgboost.__version__
    (tmp_path / "model").write_bytes(
        pickle.dumps(booster) if form == "pickle" else booster.save_raw(form)
    )
    monkeypatch.setattr(xgboost, "__version__", "2.0.3")
    with pytest.raises(HstatError, match=f"xgboost {saved}, but 2.0.3 is"):
        run_with(tmp_path, tmp_path / "model", table=NUMBERS, trust_pickle=True)


class LeavesAMark:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return (self.path.touch, ())


def test_a_pickle_is_not_loaded_without_trust(tmp_path):
    joblib.dump(LeavesAMark(tmp_path / "mark"), tmp_path / "model.bin")
    with pytest.raises(HstatError, match="trust_pickle: true"):
        run_with(tmp_path, tmp_path / "model.bin")
    assert not (tmp_path / "mark").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"table": X.drop(columns="tied")}, "it needs 'tied'"),
        ({"table": X.assign(extra=X["a"] ** 2)}, "not trained on 'extra'"),
        ({"table": X.assign(group=X["group"].str.upper())}, "none of the values of 'group'"),
        ({"y": TARGETS["binary"]}, "task: regression"),
    ],
)
def test_a_mismatch_is_refused(tmp_path, change, message):
    lightgbm.LGBMRegressor(**SMALL).fit(X, Y).booster_.save_model(tmp_path / "model.txt")
    with pytest.raises(HstatError, match=message):
        run_with(tmp_path, tmp_path / "model.txt", **change)


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "does not exist"), (b"a,b\n1,2\n", "is not a model"), (b'{"a": 1}', "not be loaded")],
)
def test_a_file_that_is_no_model_is_refused(tmp_path, content, message):
    if content:
        (tmp_path / "model.json").write_bytes(content)
    with pytest.raises(HstatError, match=message):
        run_with(tmp_path, tmp_path / "model.json")
