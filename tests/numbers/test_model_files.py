"""`model_type: file`: a model that was trained elsewhere."""

import joblib
import lightgbm
import pandas as pd
import pytest
import skops.io
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, PolynomialFeatures

from brute_force import BruteForce, awkward_table
from hstat import HstatError
from hstat.storage import read_json
from runs import finished_run

X, TARGETS, _ = awkward_table()
X = X.rename(columns={"count": "a count"})
Y = TARGETS["regression"]
SMALL = {"n_estimators": 5, "min_child_samples": 3, "min_data_per_group": 3, "verbose": -1}


def run_with(tmp_path, path, y=Y, table=X, trust_pickle=False, **settings):
    # The table's columns and levels are in another order than the model's.
    frame = table.iloc[:, ::-1].astype({"group": str}).assign(y=y)
    model_settings = {"path": str(path), "trust_pickle": trust_pickle}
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
    files = run_with(tmp_path, tmp_path / f"model.{suffix}", y)
    check(files, model.predict_proba, "trees+link", 1e-5)
    assert read_json(files.facts)["outputs"] == ["a", "b", "c"]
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
    assert read_json(files.facts)["scores_on"] == "all_rows"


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
