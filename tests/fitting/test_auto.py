"""`model_type: auto`, and its splines followed by trees."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import log_loss

import hstat
from hstat.engine.explainer import Explainer
from hstat.models import auto, catalog
from hstat.models.fitting import Learner
from hstat.models.output import explain
from hstat.models.scores import ObservedRows
from hstat.models.spline_trees import SplineTreesClassifier, SplineTreesRegressor
from hstat.models.validation import out_of_fold
from hstat.stages import candidate
from hstat.storage import read_json
from runs import finished_run

AUTO = {"model_type": "auto", "model_settings": {}}


def table(rows, seed=0):
    """Strong curves, and one modest pair, c x d, whose standard deviation is 1/3."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(-1, 1, (rows, 5)), columns=list("abcde"))
    f = 3 * X["a"] + 2 * np.sin(3 * X["b"]) + 2 * X["c"] ** 2 + X["c"] * X["d"]
    return X, f, random


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    X, f, random = table(300)
    frame = X.assign(y=f + random.normal(0, 0.5, len(f)))
    return frame, finished_run(
        tmp_path_factory.mktemp("auto"), frame, "y", **AUTO, bootstrap_replicates=1
    )


def test_auto_finds_a_modest_pair_at_its_true_size(run):
    first = pd.read_parquet(run[1].pairs).iloc[0]
    assert first[["feature_1", "feature_2", "method"]].tolist() == ["c", "d", "trees"]
    assert first["pure_strength"] == pytest.approx(1 / 3, rel=0.25)


def test_auto_records_every_candidate_and_takes_the_best(run):
    _, files = run
    candidates, record = pd.read_parquet(files.candidates), read_json(files.record)
    assert candidates["candidate"].tolist() == list(catalog.CANDIDATES)
    (chosen,) = candidates[candidates["chosen"]].to_dict("records")
    assert chosen["r2_cv"] == candidates["r2_cv"].max()
    assert chosen["r2_cv"] == pd.read_parquet(files.metrics).set_index("metric")["value"]["r2_cv"]
    assert (record["candidate"], record["cv_folds"]) == (chosen["candidate"], 5)
    assert record["fitted_settings"] == json.loads(chosen["settings"])


def test_naming_the_chosen_model_gives_the_same_scores_and_replicates(run, tmp_path):
    frame, files = run
    record = read_json(files.record)
    named = {"model_type": record["fitted_type"], "model_settings": record["fitted_settings"]}
    again = finished_run(tmp_path, frame, "y", **named, cv_folds=5, bootstrap_replicates=1)
    for read in (lambda run: run.metrics, lambda run: run.bootstrap_replicate(1)):
        pd.testing.assert_frame_equal(pd.read_parquet(read(files)), pd.read_parquet(read(again)))


def test_the_test_part_plays_no_part_in_the_choice(run, tmp_path):
    frame, files = run
    is_test = pd.read_parquet(files.predictions)["part"] == "test"
    spoilt = frame.assign(y=frame["y"].mask(is_test, -frame["y"]))
    again = finished_run(tmp_path, spoilt, "y", model_settings={"n_estimators": 1})
    settings = {"random_state": 42, "test_size": 0.2, "stratify": True, "group_dummies": True}
    candidate.run(again, 1, name="splines_boosting", **settings)
    first, second = (pd.read_parquet(one.candidate("splines_boosting")) for one in (files, again))
    pd.testing.assert_frame_equal(first, second)


def test_auto_passes_over_a_forest_where_log_odds_are_needed():
    candidates = pd.DataFrame({"candidate": ["boosting", "forest"], "log_loss_cv": [0.5, 0.4]})
    assert auto.choose(candidates, needs_log_odds=False)["chosen"].tolist() == [False, True]
    assert auto.choose(candidates, needs_log_odds=True)["chosen"].tolist() == [True, False]


def test_with_two_groups_auto_takes_its_first_candidate_and_claims_no_folds(tmp_path):
    X, f, _ = table(40)
    frame = X.assign(y=f, site=["north", "south"] * 20)
    record = read_json(finished_run(tmp_path, frame, "y", **AUTO, group_column="site").record)
    assert (record["candidate"], record["cv_folds"]) == (catalog.CANDIDATES[0], 0)


@pytest.mark.parametrize(
    ("model_type", "depth", "is_weak"), [("random_forest", 2, True), ("spline_trees", 3, False)]
)
def test_a_named_model_is_held_against_a_quick_one(run, tmp_path, model_type, depth, is_weak):
    settings = {"n_estimators": 10, "max_depth": depth}
    files = finished_run(tmp_path, run[0], "y", model_type=model_type, model_settings=settings)
    record = read_json(files.record)
    assert record["weak_model"] == ("weak_model" in record["notes"]) == is_weak
    assert record["reference"]["reference"] > 0.9


@pytest.mark.parametrize("model_type", ["spline_trees", "hist_gradient_boosting"])
def test_the_score_after_some_rounds_is_that_of_a_model_with_so_many(model_type):
    X, f, _ = table(90)
    rows, folds = ObservedRows(X, pd.qcut(f, 3, labels=False), None), np.arange(90) % 2
    long, short = (Learner(model_type, {"n_estimators": n}, "classification", 0) for n in (6, 2))
    early, _ = out_of_fold(long, rows, folds, rounds=[2, 6])
    assert_allclose(early.values, out_of_fold(short, rows, folds)[0].values)


def test_an_additive_target_gets_no_surface_and_its_curves_are_recovered():
    X, f, random = table(3000)
    f -= X["c"] * X["d"]
    model = SplineTreesRegressor(n_estimators=1).fit(X, f + random.normal(0, 0.5, len(f)))
    assert all(len(steps.bins) == 1 for steps in model.steps_)
    assert np.std(model.predict(X) - f) < 0.07


def test_classes_are_fitted_on_the_log_odds():
    X, f, random = table(4000)
    f += 2 * X["c"] * X["d"]
    model = SplineTreesClassifier(n_estimators=1).fit(X, random.random(len(f)) < expit(f))
    assert np.std(model.decision_function(X) - f) < 0.4
    first = hstat.pairwise(model, X, scale="logit").iloc[0]
    assert first[["feature_1", "feature_2"]].tolist() == ["c", "d"]
    assert first["strength"] == pytest.approx(1, rel=0.2)


def test_confident_classes_do_not_make_the_fit_overshoot():
    random = np.random.default_rng(0)
    X = random.normal(size=(5000, 2))
    f = X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 0] * X[:, 1] + random.normal(0, 0.5, len(X))
    y = pd.qcut(f, 5, labels=False)
    model = SplineTreesClassifier(n_estimators=1).fit(X[:4000], y[:4000])
    # Guessing scores ln 5 = 1.61.
    assert log_loss(y[4000:], model.predict_proba(X[4000:])) < 0.95


def test_every_level_of_a_large_category_gets_its_effect():
    random = np.random.default_rng(0)
    level, effects = random.integers(600, size=6000), random.normal(size=600)
    X = np.column_stack([level, random.normal(size=6000)])
    model = SplineTreesRegressor(n_estimators=1, categorical_features=[True, False])
    model.fit(X, effects[level] + random.normal(0, 0.5, 6000))
    assert np.std(model.predict(X) - effects[level]) < 0.25


@pytest.mark.parametrize(
    ("shape", "names"),
    [
        (auto.TableShape(32, 3, 0), catalog.CANDIDATES),
        (auto.TableShape(800_000, 100, 2), ("splines_boosting", "boosting")),
        (auto.TableShape(5000, 4, 0, (1500,)), ("splines_boosting", "splines_forest")),
        (auto.TableShape(800_000, 4, 150, (1500,)), ("forest",)),
    ],
)
def test_candidates_that_would_take_too_long_are_left_out(shape, names):
    assert tuple(name for name in catalog.CANDIDATES if auto.candidate(name, shape, 0, 1)) == names


def test_splines_are_held_back_where_the_rows_of_a_unit_share_their_error():
    X, f, random = table(50)
    unit = np.repeat(np.arange(50), 16)
    y = (f + random.normal(size=50)).iloc[unit]
    rows = ObservedRows(X.iloc[unit] + random.normal(0, 0.02, (800, 5)), y, None)
    learner = Learner("spline_trees", {"n_estimators": 2}, "regression", 0)
    unaware, aware = (
        auto.try_candidate("splines_boosting", learner, rows, unit % 4, size) for size in (1, 16)
    )
    assert json.loads(aware["settings"])["design_effect"] == 4
    assert aware["r2_cv"] > unaware["r2_cv"] + 0.05


def test_a_row_of_little_weight_has_little_say():
    X, f, _ = table(400)
    is_wrong = np.arange(400) % 2 == 1
    y, weights = f.mask(is_wrong, -f), np.where(is_wrong, 1e-6, 2)
    assert np.std(SplineTreesRegressor(n_estimators=3).fit(X, y, weights).predict(X) - f) < 0.2


@pytest.mark.parametrize("seed", range(40))
def test_the_trees_of_any_odd_table_equal_the_models_own_predictions(seed):
    random = np.random.default_rng(seed)
    rows, task = int(random.choice([8, 40, 150])), ["regression", "classification"][seed % 2]
    normal = random.normal(size=rows)
    makers = [
        lambda: random.normal(size=rows) * 10.0 ** random.integers(-9, 9),
        lambda: np.exp(5 * random.normal(size=rows)),
        lambda: 1 + random.integers(3, size=rows) * 2.0**-52,
        lambda: np.where(random.random(rows) < 0.7, np.nan, normal),
        lambda: np.where(normal > 0, np.nan, 4.0),
        lambda: (np.arange(rows) == rows - 1) * 1.0,
        lambda: np.where(np.arange(rows) == rows - 1, 1.0, np.nan),
        lambda: pd.Categorical.from_codes(random.integers(-1, 30, rows), range(30)),
        lambda: pd.Categorical.from_codes(np.where(np.arange(rows) == rows - 1, 1, -1), ["p", "q"]),
    ]
    picked = random.integers(len(makers), size=random.choice([1, 5, 40]))
    X = pd.DataFrame(
        {"sign": np.sign(normal), **{f"x{i}": makers[k]() for i, k in enumerate(picked)}}
    )
    y = pd.Series(
        normal * (1 + 3 * X["x0"].isna())
        if task == "regression"
        else np.arange(rows) % (2 + seed % 3)
    )
    name = ["splines_boosting", "splines_forest", "splines_boosting", "boosting", "forest"][
        seed % 5
    ]
    shape = auto.TableShape.of(X, y, task)
    learner = auto.candidate(name, shape, 0, 1) or auto.candidate("splines_boosting", shape, 0, 1)
    learner = replace(learner, settings=learner.settings | {"n_estimators": 2})
    train = np.arange(rows - 2)
    model = learner.fit(learner.encode(X, train), X, train, y[train], None)
    explainer = Explainer(explain(model, X), X)
    assert explainer.method != "prediction"
    assert_allclose(explainer.prediction, explainer.output.predict(X), atol=1e-9)


def test_threads_change_no_digit():
    X, f, _ = table(200)
    models = (SplineTreesRegressor("forest", 8, random_state=0, n_jobs=n) for n in (1, 2))
    assert_array_equal(*(model.fit(X, f).predict(X) for model in models))


def test_the_last_digits_of_the_smooth_fit_do_not_change_the_trees():
    """They depend on the processor. Here the target's last digits stand in for that."""
    X, f, random = table(300)
    X["twin"] = X["c"] + random.normal(0, 0.01, len(X))  # its splits tie with those of c
    y = f + random.normal(0, 0.5, len(f))
    model = SplineTreesRegressor("forest", 30, None, min_samples_leaf=2, random_state=0)
    new = X.assign(twin=-X["twin"])
    first = model.fit(X, y).predict(new)
    second = model.fit(X, y + random.normal(0, 1e-14, len(y))).predict(new)
    assert_allclose(first, second, rtol=0, atol=1e-9)
