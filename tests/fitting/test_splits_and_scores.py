"""The test part, the folds, and the scores, against scikit-learn's."""

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.model_selection import PredefinedSplit, cross_val_predict, train_test_split

from hstat import HstatError
from hstat.models.fitting import Learner
from hstat.models.scores import ObservedRows
from hstat.models.splitting import Units, assign_folds, sample_units, split_rows
from hstat.models.validation import out_of_fold
from hstat.storage import read_json
from runs import CLASSIC, finished_run


def table(rows=120, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=list("abc"))
    return frame.assign(y=frame["a"] + frame["b"] + random.normal(size=rows))


def scores_of(files):
    return pd.read_parquet(files.metrics).set_index("metric")["value"]


@pytest.mark.parametrize("seed", range(40))
def test_no_unit_is_ever_cut_and_every_class_trains(seed):
    random = np.random.default_rng(seed)
    rows = random.integers(10, 300)
    unit = random.integers(random.integers(2, rows), size=rows) * 3
    unit[:2] = 0, 3
    # A unit has one class, as a patient has one diagnosis.
    y = pd.Series(random.geometric(0.5, unit.max() + 1)[unit])
    split = split_rows(y, random.uniform(0.1, 0.5), seed, True, Units(unit))
    assert sorted([*split.train, *split.test]) == list(range(rows))
    assert len(split.test)
    assert not set(unit[split.train]) & set(unit[split.test])
    if len(set(unit)) > y.nunique():
        assert set(y[split.train]) == set(y)
    folds = assign_folds(y, 5, seed, True, Units(unit))
    assert (pd.Series(folds).groupby(unit).nunique() == 1).all()
    assert set(folds) == set(range(min(5, len(set(unit)))))


def test_parts_and_folds_keep_the_shares_of_the_classes():
    y, unit = pd.Series(np.repeat([0, 1], [450, 50])), Units(np.arange(500) // 5)
    split = split_rows(y, 0.2, 0, True, unit)
    assert split.stratified
    assert y[split.test].value_counts().tolist() == [90, 10]
    for units in (unit, None):
        assert (pd.crosstab(assign_folds(y, 5, 0, True, units), y) == [90, 10]).all(axis=None)


def test_one_group_cannot_be_split():
    with pytest.raises(HstatError, match="group_column"):
        split_rows(pd.Series(range(20)), 0.2, 0, False, Units(np.zeros(20, int)))


def test_a_sample_takes_whole_units():
    unit = np.arange(6000) // 4
    taken = np.bincount(unit[sample_units(6000, 1001, 0, Units(unit))])
    assert set(taken) == {0, 4}
    assert taken.sum() == 1004


def test_a_run_holds_out_whole_groups(tmp_path):
    frame = table().assign(plot=[f"p{row % 15}" for row in range(120)])
    files = finished_run(tmp_path, frame, "y", group_column="plot", cv_folds=4)
    split = pd.read_parquet(files.split).fillna(0)
    assert (split.groupby(split["row"] % 15)[["part", "fold"]].nunique() == 1).all(axis=None)
    assert split["fold"].value_counts().tolist() == [24] * 5
    assert read_json(files.record)["split_by"] == "groups"


def test_a_run_holds_out_the_latest_rows_and_its_folds_are_stretches(tmp_path):
    day = np.random.default_rng(0).permutation(120)
    frame = table().assign(day=pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D"))
    files = finished_run(tmp_path, frame, "y", time_column="day", cv_folds=4)
    split = pd.read_parquet(files.split)
    in_time = split.iloc[np.argsort(day[split["row"]])]
    assert in_time["part"].tolist() == ["train"] * 96 + ["test"] * 24
    assert in_time["fold"].dropna().is_monotonic_increasing
    assert in_time["fold"].nunique() == 4


def test_copies_stay_together_except_in_the_classic_recipe(tmp_path):
    frame = pd.concat([table(60)] * 2, ignore_index=True)
    files = finished_run(tmp_path / "standard", frame, "y")
    parts = pd.read_parquet(files.predictions)["part"]
    assert parts[:60].tolist() == parts[60:].tolist()
    assert read_json(files.record)["split_by"] == "copies"
    files = finished_run(tmp_path / "classic", frame, "y", **CLASSIC)
    plain = train_test_split(np.arange(120), test_size=0.2, random_state=42)
    assert_array_equal(pd.read_parquet(files.split)["row"], np.concatenate(plain))


def test_cross_validated_and_training_scores_equal_scikit_learns(tmp_path):
    frame = table()
    files = finished_run(tmp_path, frame, "y", cv_folds=3)
    train = pd.read_parquet(files.split).query("part == 'train'")
    X, y = frame.iloc[train["row"], :3], frame["y"].iloc[train["row"]]
    forest = RandomForestRegressor(15, max_depth=5, random_state=42)
    held_out = cross_val_predict(forest, X, y, cv=PredefinedSplit(train["fold"].astype(int)))
    scores = scores_of(files)
    assert scores["r2_cv"] == pytest.approx(metrics.r2_score(y, held_out))
    assert scores["mae_cv"] == pytest.approx(metrics.mean_absolute_error(y, held_out))
    assert scores["r2_train"] == pytest.approx(forest.fit(X, y).score(X, y))
    predictions = pd.read_parquet(files.predictions)
    assert list(predictions) == ["row", "part", "y", "prediction"]
    assert_allclose(
        predictions[["y", "prediction"]].T, [frame["y"], forest.predict(frame[X.columns])]
    )


@pytest.mark.parametrize("classes", [["lo", "hi"], ["lo", "mid", "hi"]])
def test_auc_and_log_loss_equal_scikit_learns(tmp_path, classes):
    frame = table().assign(w=np.linspace(1, 3, 120))
    frame["part"] = pd.qcut(frame.pop("y"), len(classes), classes).astype(str)
    files = finished_run(tmp_path, frame, "part", weight_column="w")
    predictions = pd.read_parquet(files.predictions)
    columns = [f"p_{name}" for name in sorted(classes)]
    assert list(predictions) == ["row", "part", "part_", "prediction", *columns]
    model = joblib.load(files.model)
    assert isinstance(model, RandomForestClassifier)
    assert_allclose(predictions[columns], model.predict_proba(frame[list("abc")].to_numpy()))
    for part, suffix in (("test", ""), ("train", "_train")):
        rows = predictions[predictions["part"] == part]
        y, weights, scores = rows["part_"], frame["w"][rows["row"]], scores_of(files)
        chance = rows[columns] if len(classes) > 2 else rows[columns[1]]
        auc = metrics.roc_auc_score(y, chance, sample_weight=weights, multi_class="ovr")
        assert scores["auc" + suffix] == pytest.approx(auc)
        loss = metrics.log_loss(y, chance, sample_weight=weights)
        assert scores["log_loss" + suffix] == pytest.approx(loss)
        accuracy = metrics.accuracy_score(y, rows["prediction"], sample_weight=weights)
        assert scores["accuracy" + suffix] == pytest.approx(accuracy)


@pytest.mark.parametrize("common", [["x"], ["x", "z"]])
def test_a_class_that_lies_in_one_fold_has_probability_zero_there(common):
    y = pd.Series(["y", *np.resize(common, 29)])
    settings = {"n_estimators": 3, "class_weight": {"y": 5}}
    learner = Learner("random_forest", settings, "classification", 0)
    folds = np.arange(30) % 3
    (predicted,) = out_of_fold(learner, ObservedRows(table(30).iloc[:, :3], y, None), folds)
    assert_allclose(predicted.values.sum(axis=0), 1)
    assert not predicted.values[predicted.classes.index("y"), folds == 0].any()
