"""The test of the data, and the verdicts. benchmarks/evidence.py measures the error rates."""

from itertools import combinations

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit, softmax
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingRegressor

import hstat
from hstat.errors import HstatError
from hstat.statistics.evidence import holm, pair_evidence
from hstat.statistics.score_test import design, stepwise
from hstat.storage import read_json
from runs import CLASSIC, finished_run

PAIR = ["feature_1", "feature_2"]


def features(rows, r=0.0, seed=0, names="abcd"):
    random = np.random.default_rng(seed)
    shared, own = random.normal(size=(rows, 1)), random.normal(size=(rows, len(names)))
    return pd.DataFrame(np.sqrt(r) * shared + np.sqrt(1 - r) * own, columns=list(names)), random


def confirmed(evidence):
    return {s + t for s, t in evidence.table.query("p_adjusted <= 0.05")[PAIR].to_numpy()}


def plain_test(X, y, weights, unit, holds_pair):
    """The pair a, b of two-valued features, by the textbook's formulas."""
    root = np.sqrt(weights / weights.mean())
    A = np.column_stack([np.ones(len(X)), X]) * root[:, None]
    z, y = (X["a"] * X["b"]).to_numpy() * root, y.to_numpy() * root
    z = z - A @ np.linalg.lstsq(A, z)[0]
    model = np.column_stack([A, z]) if holds_pair else A
    hat = model @ np.linalg.pinv(model)
    residual, freedom = y - hat @ y, len(y) - model.shape[1]
    sums = []
    for rows in (unit == one for one in np.unique(unit)):
        shrunk = hat[np.ix_(rows, rows)] * (0.95 if rows.sum() > 1 else 1)
        held_out = np.linalg.solve(np.eye(rows.sum()) - shrunk, residual[rows])
        sums.append(z[rows] @ (held_out * np.sqrt(1 - hat.diagonal()[rows])))
    sums = np.array(sums)
    variance = max(sums @ sums, z @ z * (residual @ residual) / freedom)
    if holds_pair:
        shares = sums**2 / variance
        freedom = min(2 / (shares.var() * len(shares)), len(shares) - 1, freedom)
    return stats.f.sf((z @ y) ** 2 / variance, 1, freedom)


@pytest.mark.parametrize("size", [0, 3])
@pytest.mark.parametrize("grouped", [False, True])
def test_the_p_value_equals_a_plain_sandwich_test(size, grouped):
    X, random = features(240, 0.3, names="abc")
    X, weights = (X > 0.3).astype(float), random.random(240) + 0.2
    unit = random.integers(30, size=240) if grouped else np.arange(240)
    noise = random.normal(size=240) * (1 + X["a"]) + random.normal(size=240)[unit]
    y = X["a"] - X["c"] + size * X["a"] * X["b"] + noise
    found = pair_evidence(X, y, weights=weights, groups=unit, dependence="none")
    assert found.test.pairs_in_model == bool(size)
    expected = plain_test(X, y, weights, unit, bool(size))
    assert found.table["p_value"][0] == pytest.approx(expected, rel=1e-6)


def test_three_resolutions_equal_plain_tests_of_polynomials_in_the_ranks():
    random = np.random.default_rng(3)
    X = pd.DataFrame(random.integers(8, size=(600, 2)), columns=["a", "b"])
    y = (
        X["a"] ** 2
        + 0.17 * (X["a"] - 3.5) ** 2 * (X["b"] - 3.5) ** 2 / 6
        + random.normal(size=600) * (1 + X["b"])
    ).to_numpy()
    A = pd.get_dummies(X.astype("category")).to_numpy(float)
    hat = A @ np.linalg.pinv(A)
    residual, freedom, p_values = y - hat @ y, 600 - 15, []
    for degree in (1, 2, 4):
        a, b = (np.vander(X[name].rank() / 600 - 0.5, degree + 1)[:, :-1] for name in X)
        Z = (a[:, :, None] * b[:, None]).reshape(600, -1)
        Z = np.linalg.qr(Z - hat @ Z)[0]
        variances, axes = np.linalg.eigh(Z.T * (residual**2 / (1 - hat.diagonal())) @ Z)
        chi2 = (residual @ Z @ axes) ** 2 @ (1 / variances.clip(residual @ residual / freedom))
        p_values.append(stats.f.sf(chi2 / degree**2, degree**2, freedom))
    expected = min(np.divide(p_values, [0.6, 0.25, 0.15]))
    assert expected < 1
    assert np.argmin(np.divide(p_values, [0.6, 0.25, 0.15])) > 0
    assert pair_evidence(X, y, dependence="none").table["p_value"][0] == pytest.approx(expected)


def test_holms_adjustment_counts_pairs_that_were_screened_out():
    p_values = np.array([0.03, np.nan, 0.001, 0.02])
    np.testing.assert_allclose(holm(p_values, 3), [0.04, np.nan, 0.003, 0.04])
    np.testing.assert_allclose(holm(p_values, 50), [1, np.nan, 0.05, 0.98])


def draw(target, score, random):
    if target == "counts":
        return random.poisson(np.exp(score.clip(-6, 6) / 3)), "log"
    if target == "two classes":
        return np.where(random.random(len(score)) < expit(score), "yes", "no"), "logit"
    if target == "four classes":
        chances = softmax(np.outer(score, [0, 1, 0, -0.5]), axis=1).cumsum(axis=1)
        return (chances < random.random((len(score), 1))).sum(axis=1), "logit"
    return score + random.normal(size=len(score)), "response"


@pytest.mark.parametrize("target", ["numbers", "counts", "two classes", "four classes"])
def test_a_strong_pair_is_confirmed_and_lends_nothing_to_its_neighbours(target):
    """At a level of 5%, over two of ten tables have a false pair once in 90 times."""
    false_alarms = 0
    for seed, size in enumerate([0, 1.5] * 5):
        X, random = features(1000, 0.5, seed)
        X = X.clip(-2, 2)
        y, scale = draw(
            target, X["a"] + np.sin(2 * X["c"]) + X["d"] + size * X["a"] * X["b"], random
        )
        found, real = confirmed(pair_evidence(X, y, scale=scale)), {"ab"} if size else set()
        assert found >= real
        false_alarms += found > real
    assert false_alarms <= 2


def test_bends_and_steps_in_correlated_features_are_no_interaction():
    X, random = features(10_000, 0.85)
    y = np.sin(5 * X["a"]) + 2 * (X["b"] > -1) + 0.3 * random.normal(size=len(X))
    assert confirmed(pair_evidence(X, y)) == set()


def test_a_feature_that_stands_in_for_a_missing_one_is_no_interaction():
    X, random = features(3000, 0.7)
    y = 3 * X["a"] + X["b"] * X["c"] + random.normal(size=len(X))
    assert confirmed(pair_evidence(X.mask(random.random(X.shape) < [0.3, 0.1, 0, 0]), y)) == {"bc"}


def test_slopes_that_differ_among_many_levels_are_confirmed():
    X, random = features(900)
    level = random.integers(40, size=900)
    y = random.normal(size=40)[level] * X["a"] + level % 3 + random.normal(size=900)
    assert confirmed(pair_evidence(X.assign(g=[f"g{n}" for n in level]), y)) == {"ag"}


def test_a_group_of_features_is_tested_as_one_and_may_interact_within():
    X, random = features(600, 0.5)
    y = 3 * X["a"] * X["c"] + X["c"] * X["d"] + random.normal(size=600)
    found = pair_evidence(X, y, feature_groups={"G": ["a", "c"]})
    assert found.table[PAIR].sum(axis=1).tolist() == ["Gb", "Gd", "bd"]
    assert confirmed(found) == {"Gd"}


def test_units_and_threads_change_nothing():
    X, random = features(400, 0.3)
    y = X["a"] * X["b"] + random.normal(size=400)
    expected = pair_evidence(X, y).table
    pd.testing.assert_frame_equal(pair_evidence(X, y, threads=2).table, expected, check_exact=True)
    rescaled = pair_evidence(X * [1e-12, 1e12, 1, -1] + [0, 0, 1e5, 0], 1e-9 * y).table
    np.testing.assert_allclose(rescaled["p_value"], expected["p_value"], rtol=0.2)
    assert rescaled["response_strength"][0] == pytest.approx(
        1e-9 * expected["response_strength"][0], rel=1e-4, abs=0
    )


def test_a_long_wide_table_is_sampled_and_screened_and_says_so(monkeypatch):
    monkeypatch.setattr(design, "_MOST_CELLS", 10**5)
    monkeypatch.setattr(stepwise, "_WORK_IN_FULL", 1)
    X, random = features(3000, names="abcdefghijkl")
    y = X["k"] * X["l"] + X["c"] * X["d"] ** 2 + random.normal(size=3000)
    found = pair_evidence(X, y)
    assert confirmed(found) == {"kl", "cd"}
    assert (found.test.sampled, found.test.rows, found.test.screened) == (True, 1440, True)
    best = found.table.loc[found.table["p_value"].idxmin()]
    assert best["p_adjusted"] / best["p_value"] == pytest.approx(66)
    names = dict(zip(PAIR, map(list, zip(*combinations(X, 2), strict=True)), strict=True))
    verdicts = pd.DataFrame(found.columns(names, np.ones(66), "response"))
    left = verdicts.query("verdict_reason == 'screened_out'")
    assert len(left) == 66 - found.test.pairs_in_full > 0
    assert set(left["verdict"]) == {"not_confirmed"}


COLUMNS = {
    "number": lambda random, rows: random.normal(size=rows),
    "constant": lambda random, rows: np.ones(rows),
    "empty": lambda random, rows: np.full(rows, np.nan),
    "gaps": lambda random, rows: random.choice([0, 1, 2.5, np.nan, np.inf], rows),
    "one outlier": lambda random, rows: np.append(random.random(rows - 1), 1e30),
    "flag": lambda random, rows: random.random(rows) < 0.05,
    "nullable": lambda random, rows: pd.array(random.choice([1, 2, 3, None], rows), "Int64"),
    "text": lambda random, rows: random.choice(["u", "v", None], rows),
    "names": lambda random, rows: pd.Categorical(np.arange(rows)),
    "date": lambda random, rows: pd.date_range("2020", periods=rows, tz="UTC"),
}


@settings(deadline=None, max_examples=60, derandomize=True)
@given(
    st.lists(st.sampled_from(list(COLUMNS)), min_size=2, max_size=4),
    st.sampled_from([2, 10, 21, 40, 150]),
    st.sampled_from(["response", "log", "logit"]),
    st.integers(1, 4),
    st.sampled_from([None, "groups", "time"]),
)
def test_any_table_gets_p_values_or_a_reason(kinds, rows, scale, values, key):
    random = np.random.default_rng(rows)
    X = pd.DataFrame({place: COLUMNS[kind](random, rows) for place, kind in enumerate(kinds)})
    declared = {key: random.integers(values**3, size=rows)} if key else {}
    found = pair_evidence(X, random.integers(values, size=rows), scale=scale, **declared)
    assert bool(found.test.untestable) == found.table.empty
    tested = found.table.dropna(subset="p_value")
    assert (tested["p_value"] > 1e-4).all()
    assert tested["p_adjusted"].between(tested["p_value"], 1).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"groups": [1, 2]}, "`groups` has the shape"),
        ({"dependence": "off"}, "`dependence` is 'off'"),
        ({"y": np.full(30, np.inf)}, "`y` holds infinite"),
    ],
)
def test_a_wrong_argument_is_named(arguments, message):
    X, _ = features(30)
    with pytest.raises(HstatError, match=message):
        pair_evidence(X, **{"y": X["a"]} | arguments)


def test_verdicts_name_twins_and_what_the_model_has_not_learnt():
    X, random = features(600)
    X["twin"], X["same"] = X["a"] + 0.1 * random.normal(size=600), X["d"] > 0
    X["d"] = X["same"] * 2.0
    learnt = 2 * X["a"] * X["b"]
    y = learnt + X["c"] * X["b"] + random.normal(size=600)
    model = GradientBoostingRegressor(random_state=0).fit(X, learnt)
    pairs = hstat.pairwise(model, X, y=y).set_index(PAIR)
    assert pairs["confirmed"].tolist() == [True] * 2 + [False] * 13
    first, second = pairs.iloc[0], pairs.iloc[1]
    assert (first.name, first["twin_1"], first["twin_2"]) == (("a", "b"), "twin", "")
    assert (second.name, first["not_learnt"], second["not_learnt"]) == (("b", "c"), False, True)
    assert second["data_strength"] == pytest.approx(1, abs=0.2)
    assert pairs["pure_strength"][2:].is_monotonic_decreasing
    same = pairs.loc["d", "same"]
    assert (same["verdict"], same["verdict_reason"]) == ("not_testable", "inseparable")
    assert np.isnan(same["p_adjusted"])


def test_a_run_and_the_python_function_agree(tmp_path):
    X, random = features(300, 0.3)
    y = X["a"] * X["b"] + X["c"] * X["d"] + random.normal(size=300)
    files = finished_run(tmp_path, X.assign(y=y), "y", rank_by="evidence", max_pair_features=2)
    (pair,), test = pd.read_parquet(files.pairs).itertuples(), read_json(files.record)["test"]
    expected = pair_evidence(X, y).table.set_index(PAIR)["p_adjusted"]
    assert pair.p_adjusted == pytest.approx(expected[pair.feature_1, pair.feature_2], rel=1e-6)
    named = [[pair.feature_1, pair.feature_2]] * pair.confirmed + test["confirmed_elsewhere"]
    assert sorted(named) == [["a", "b"], ["c", "d"]]


def test_the_classic_ranking_ignores_the_verdicts_and_dummies_are_inseparable(tmp_path):
    X, random = features(300, names="ab")
    frame = X.assign(g=random.choice(list("uvw"), 300), y=X["a"] * X["b"] + random.normal(size=300))
    pairs = pd.read_parquet(finished_run(tmp_path, frame, "y", **CLASSIC).pairs)
    assert pairs["H2"].is_monotonic_decreasing
    of_one = pairs["feature_1"].str.startswith("g_")
    assert ((pairs["verdict"] == "not_testable") == of_one).all()


@pytest.mark.parametrize("source", ["config", "file"])
def test_a_model_with_a_log_link_is_tested_on_the_log_scale(tmp_path, source):
    X, random = features(500, names="abc")
    y = random.poisson(np.exp(2 + 0.6 * X["a"] + 0.6 * X["b"]))
    assert "ab" in confirmed(pair_evidence(X, y))
    model_type, chosen = "hist_gradient_boosting", {"loss": "poisson", "n_estimators": 5}
    if source == "file":
        path = tmp_path / "model.joblib"
        joblib.dump(HistGradientBoostingRegressor(loss="poisson", max_iter=5).fit(X, y), path)
        model_type, chosen = "file", {"path": str(path), "trust_pickle": True}
    files = finished_run(tmp_path, X.assign(y=y), "y", model_type=model_type, model_settings=chosen)
    test = read_json(files.record)["test"]
    assert (test["scale"], test["confirmed"]) == ("log", 0)


def test_the_test_survives_a_failure_of_numpys_eigenvalues(monkeypatch):
    """It is rare, and depends on the processor."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(200, 3)), columns=list("abc"))
    y = X["a"] * X["b"] + 3 * random.normal(size=200)
    expected = pair_evidence(X, y).table["p_value"]

    def fail(_):
        raise np.linalg.LinAlgError("Eigenvalues did not converge")

    monkeypatch.setattr(np.linalg, "eigh", fail)
    assert pair_evidence(X, y).table["p_value"].tolist() == pytest.approx(expected.tolist())


def test_classes_that_main_effects_separate_are_not_testable():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=list("abc"))
    X["a"] += 2 * np.sign(X["a"])
    assert pair_evidence(X, X["a"] > 0, scale="logit").test.untestable == "separated"
    assert pair_evidence(X, X["a"] * X["b"] > 0, scale="logit").test.confirmed == 1
