"""P-values, the stability of ranks, and the cautions."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from sklearn.datasets import make_friedman1

import hstat
from hstat.config.schema import AnalysisConfig
from hstat.stages import replicate
from hstat.statistics.association import association
from hstat.statistics.null_model import fit_additive, simulate
from hstat.statistics.significance import adjusted_p_values, p_values, rank_stability
from hstat.storage import read_json
from runs import CLASSIC, finished_run

read = pd.read_parquet
QUICK = {
    "model_type": "lightgbm",
    "model_settings": {"n_estimators": 25, "max_depth": 3, "learning_rate": 0.3},
    "threeway_features": 0,
    "batches": 1,
}


def test_p_values_follow_the_definition():
    strength = np.array([[5, 1, 0], [1, 1, 0], [2, 9, 0], [0, 0, 0]], float)
    assert p_values(strength).tolist() == [1 / 4, 3 / 4, 1]
    # Standardised, the observed values are 1.60 and -0.48, and the replicates' largest are
    # -0.48, 1.72 and -0.76.
    assert adjusted_p_values(strength).tolist() == [2 / 4, 3 / 4, 1]


@given(arrays(float, (12, 4), elements=st.integers(0, 6).map(float)))
def test_the_adjusted_test_keeps_its_level_when_the_observed_is_one_of_the_replicates(strength):
    smallest = [adjusted_p_values(np.roll(strength, shift, axis=0)).min() for shift in range(12)]
    for level in (1 / 12, 3 / 12, 6 / 12):
        assert np.mean(np.array(smallest) <= level) <= level
    assert (adjusted_p_values(strength) >= p_values(strength)).all()


def test_rank_stability_counts_ranks_and_never_credits_a_zero():
    def table(*strength):
        names = {"kind": "pair", "feature_1": list("aab"), "feature_2": list("bcc")}
        return pd.DataFrame({**names, "strength": strength})

    replicates = [table(3, 2, 0), table(3, 0, 0), table(1, 2, 0), table(3, 2, 0)]
    found = rank_stability(table(3, 2, 1), replicates, "strength", top_k=1)
    assert found.to_numpy().tolist() == [[0.75, 1, 2], [0.25, 1, 3], [0, 3, 3]]
    assert rank_stability(table(3, 2, 1), replicates, "strength", 3).iloc[2, 0] == 0


def test_the_null_model_is_additive_and_keeps_each_rows_noise():
    X = pd.MultiIndex.from_product([range(12)] * 2, names=["a", "b"]).to_frame(index=False)
    y = (X["a"] * X["b"]).astype(float)
    additive = fit_additive(X, y, None, "regression", 0)
    surface = additive["fitted"].to_numpy().reshape(12, 12)
    assert np.abs(np.diff(np.diff(surface, axis=0), axis=1)).max() < 1e-9
    assert np.corrcoef(surface.ravel(), X.sum(axis=1))[0, 1] > 0.95
    drawn = simulate(additive, y, np.random.default_rng(0))
    enlarged = abs(drawn - additive["fitted"]) / abs(y - additive["fitted"])
    np.testing.assert_allclose(enlarged, enlarged[0])
    assert drawn.min() < 0 <= simulate(additive, y, np.random.default_rng(0), (0, np.inf)).min()


def test_the_null_models_residuals_are_as_large_as_the_real_noise():
    ratios = []
    for seed in range(5):
        random = np.random.default_rng(seed)
        X, noise = pd.DataFrame(random.normal(size=(200, 8))), random.normal(size=200)
        y = X[0] + np.sin(2 * X[1]) + (X[2] > 0) + noise
        ratios.append(fit_additive(X, y, None, "regression", 0)["residual"].std() / noise.std())
    assert np.mean(ratios) == pytest.approx(1, abs=0.06)


def test_classes_are_drawn_from_their_probabilities_and_none_is_lost():
    y = pd.Series(["a"] * 2000 + ["b"] * 1999 + ["c"])
    additive = pd.DataFrame(np.tile([0.2, 0.8, 0], (4000, 1)))
    drawn = simulate(additive, y, np.random.default_rng(0)).value_counts()
    assert drawn["a"] / 4000 == pytest.approx(0.2, abs=0.02)
    assert drawn["c"] == 1


def test_friedmans_true_pair_is_significant_and_stable(tmp_path):
    X, y = make_friedman1(500, 6, noise=1.0, random_state=0)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    replicates = {"null_replicates": 19, "bootstrap_replicates": 5, "top_k_pairs": 1}
    files = finished_run(tmp_path, frame, "y", **QUICK, **replicates)
    pairs = read(files.pairs)
    assert pairs.query("p_refit_adjusted <= 0.05")[["feature_1", "feature_2"]].sum().tolist() == [
        "x0",
        "x1",
    ]
    top = pairs.iloc[0]
    assert top["strength"] > top["null_high"] > top["null_median"] > 0
    assert top["top_k_frequency"] > 0.5
    assert pairs["top_k_frequency"].sum() == pytest.approx(1)
    assert top["rank_low"] == 1
    assert read(files.features).set_index("feature").loc[["x0", "x1"], "p_value"].max() == 0.05
    assert read(files.metrics).set_index("metric").loc["p_total", "value"] == 0.05
    assert "too_few_replicates" not in read_json(files.record)["notes"]


def test_additive_data_seldom_raise_an_alarm(tmp_path):
    """With 9 replicates the smallest p-value is 0.1. The full simulation is a benchmark."""
    smallest = []
    for seed in range(8):
        random = np.random.default_rng(seed)
        X = random.normal(size=(200, 4)) + random.normal(size=(200, 1))
        y = X[:, 0] + np.sin(2 * X[:, 1]) + random.normal(size=200)
        frame = pd.DataFrame(X).add_prefix("x").assign(y=y > 0 if seed % 2 else y)
        files = finished_run(tmp_path, frame, "y", **QUICK, null_replicates=9)
        smallest.append(read(files.pairs)["p_refit_adjusted"].min())
    assert np.sum(np.array(smallest) <= 0.1) <= 2
    assert "too_few_replicates" in read_json(files.record)["notes"]


@pytest.mark.parametrize("settings", [CLASSIC, {"max_pair_features": 2, "weight_column": "w"}])
def test_replicates_serve_several_classes_and_do_not_depend_on_threads(tmp_path, settings):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.random((90, 4)), columns=list("abcw"))
    frame["g"] = random.choice(["u", "v"], 90)
    frame["y"] = np.where(frame["a"] > 0.5, "high", random.choice(["low", "mid"], 90))
    frame.loc[0, "y"] = "rare"
    settings = settings | {"null_replicates": 2, "bootstrap_replicates": 2}
    one, two = (
        read(finished_run(tmp_path, frame, "y", **settings, threads=n).pairs) for n in (1, 2)
    )
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    assert one[["p_refit", "p_refit_adjusted", "top_k_frequency"]].stack().between(0, 1).all()


@pytest.mark.parametrize("objective", ["poisson", "cross_entropy"])
def test_null_responses_stay_where_the_loss_allows(tmp_path, objective):
    frame = pd.DataFrame(np.random.default_rng(0).random((80, 3)), columns=list("aby"))
    settings = QUICK | {"model_settings": {"objective": objective, "n_estimators": 5}}
    files = finished_run(tmp_path, frame.eval("y = y ** 4"), "y", **settings, null_replicates=3)
    assert read(files.pairs)["p_refit"].between(0.25, 1).all()


def test_association_agrees_with_scipy_and_sees_curves_and_categories():
    random = np.random.default_rng(0)
    x = random.normal(size=900)
    group = np.digitize(x, [-1, 0, 1])
    X = pd.DataFrame(
        {
            "x": x,
            "near": x + 0.5 * random.normal(size=900),
            "square": x**2,
            "group": pd.Categorical(group),
            "other": pd.Categorical(np.where(random.random(900) < 0.8, group, 0)),
            "noise": pd.Categorical(random.integers(0, 100, 900)),
        }
    )
    pairs = [(0, 1), (3, 4), (0, 2), (0, 3), (0, 5), (3, 5)]
    near, categories, curve, mixed, *unrelated = association(X, pairs)
    assert near == pytest.approx(stats.spearmanr(X["x"], X["near"]).statistic, abs=1e-9)
    table = pd.crosstab(X["group"], X["other"])
    assert categories == pytest.approx(stats.contingency.association(table), abs=0.01)
    assert min(curve, mixed) > 0.9
    assert max(unrelated) < 0.2


def test_cautions_mark_weak_pairs_associated_pairs_and_ratios_above_one():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(100, 4)), columns=list("abcd"))
    X["b"] = X["a"] + 0.1 * X["b"]

    def model(rows):
        return (rows["a"] - rows["b"]) ** 2 + 1e-4 * rows["c"] * rows["d"]

    pairs = hstat.pairwise(model, X).set_index(["feature_1", "feature_2"])
    for caution, expected in (("weak", "cd"), ("associated", "ab"), ("above_one", "ab")):
        assert tuple(expected) in pairs.index[pairs[caution]]
    assert pairs[["weak", "associated"]].sum().tolist() == [1, 1]
    assert pairs.loc[("a", "b"), "H2"] == 1


@pytest.mark.parametrize("classes", [False, True])
@pytest.mark.parametrize("signal", [0, 3])
def test_a_model_no_better_than_a_constant_is_marked(tmp_path, classes, signal):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.normal(size=(1000, 3)), columns=list("abc"))
    y = signal * frame["a"] + random.normal(size=1000)
    settings = {"model_settings": {"n_estimators": 5, "max_depth": 0}}
    files = finished_run(tmp_path, frame.assign(y=y > 0.7 if classes else y), "y", **settings)
    assert set(read(files.pairs)["poor_model"]) == {not signal}


def test_the_last_digits_of_the_null_model_do_not_change_a_replicate(tmp_path):
    """They depend on the processor."""
    X, y = make_friedman1(120, 5, noise=1, random_state=0)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    files = finished_run(tmp_path, frame, "y", model_type="random_forest", null_replicates=1)
    first, additive = read(files.null_replicate(1)), read(files.null_model)
    additive["fitted"] += np.random.default_rng(0).normal(0, 1e-14, len(additive))
    additive.to_parquet(files.null_model)
    settings = dict(AnalysisConfig(estimator="exact", multiclass="per_class", pd_sample_size=500))
    keys = "scale multiclass random_state pd_sample_size max_pair_features estimator"
    settings = {key: settings[key] for key in keys.split()}
    replicate.run(files, 1, kind="null", number=1, positive_class=None, **settings)
    pd.testing.assert_frame_equal(read(files.null_replicate(1)), first, rtol=1e-9)
