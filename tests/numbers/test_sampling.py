"""Where rows are sampled, the estimates and `strength_se` are checked against all rows."""

from functools import cache

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingClassifier

import hstat
from hstat.api.analysis import analyse
from hstat.engine.samples import draw
from hstat.stages import audit, grid, pd1d, pd2d
from hstat.stages.loading import load_as_analysed
from hstat.statistics import sampling
from hstat.statistics.pairwise import pair_table
from hstat.statistics.variances import Variances
from runs import CLASSIC, finished_run

pytestmark = pytest.mark.filterwarnings("ignore:hstat goes by prediction")

PAIR = ["feature_1", "feature_2"]
BOOSTING = {"model_type": "hist_gradient_boosting", "model_settings": {"n_estimators": 8}}


def table(rows, features=4, classes=2):
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, features)) + 0.6 * random.normal(size=(rows, 1))
    X = pd.DataFrame(values).add_prefix("x").assign(x3=values[:, 3].round())
    score = X["x0"] * X["x1"] + X["x2"] * (X["x3"] > 0) + values.sum(axis=1) / 2
    return X, pd.qcut(score + random.logistic(size=rows), classes, labels=False)


@cache
def boosted(rows, features=4, classes=2):
    X, y = table(rows, features, classes)
    settings = {"max_iter": 12, "max_leaf_nodes": 10, "learning_rate": 0.3}
    return HistGradientBoostingClassifier(**settings).fit(X, y), X


def check_errors(runs, truth):
    """No bias that matters, and errors that say how far the estimates lie from the truth."""
    by_seed = pd.concat(runs).merge(truth, on=PAIR, suffixes=("", "_true"))
    by_seed["miss"] = by_seed["strength"] - by_seed["strength_true"]
    pairs = by_seed.groupby(PAIR)
    reported = pairs["strength_se"].apply(lambda errors: np.sqrt((errors**2).mean()))
    assert (pairs["miss"].mean().abs() < 0.8 * reported).all()
    ratios = pairs["strength"].std() / reported
    assert ratios.between(0.5, 1.5).all()
    assert 0.7 < ratios.mean() < 1.2
    return by_seed


@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (2, {}),
        (3, {}),
        (2, {"weights": np.random.default_rng(1).lognormal(0, 0.7, 1500)}),
        (2, {"feature_groups": {"both": ["x1", "x2"]}}),
    ],
    ids=["plain", "classes", "weights", "groups"],
)
def test_a_boosted_probability_is_within_two_percent_and_says_so(classes, options):
    model, X = boosted(1500, classes=classes)
    truth = hstat.pairwise(model, X, pd_sample_size=len(X), **options)
    assert not truth["strength_se"].any()
    runs = [hstat.pairwise(model, X, random_state=seed, **options) for seed in range(32)]
    found = check_errors(runs, truth)
    assert (found["strength_se"] < 0.02 * found["strength"]).all()
    assert set(found["rows"]) == {len(X)}
    means = found.groupby(PAIR).mean(numeric_only=True)
    for name in ("H2", "var_fij", "pure_strength"):
        assert_allclose(means[name], means[f"{name}_true"], rtol=0.03)


def test_the_quick_look_at_a_part_of_the_rows_knows_its_error():
    model, X = boosted(3000)
    explainer, pairs = analyse(model, X).explainer, [(0, 1), (0, 2), (1, 3), (2, 3)]
    looks = (sampling.Sampling(explainer, "auto", seed) for seed in range(40))
    runs = [pair_table(one.pair_variances(pairs, np.full(4, np.nan)), "H2") for one in looks]
    assert runs[0]["rows"].max() < len(X) / 2
    check_errors(runs, hstat.pairwise(model, X, pd_sample_size=len(X)))


@pytest.mark.parametrize("by_prediction", [False, True])
def test_a_sample_of_a_given_size_is_the_plain_one_and_knows_its_error(by_prediction):
    model, X = boosted(600)
    if by_prediction:

        def model(rows):
            return np.tanh(rows["x0"] + rows["x1"]) * np.tanh(rows["x2"] + rows["x3"] + 1)

    runs = [hstat.pairwise(model, X, pd_sample_size=150, random_state=seed) for seed in range(30)]
    check_errors(runs, hstat.pairwise(model, X, pd_sample_size=len(X)))
    alone = hstat.pairwise(model, X.sample(150, random_state=0))
    columns = ["strength", "pure_strength", "H2", "var_fij", "rows"]
    assert_allclose(runs[0][columns], alone[columns], rtol=1e-11)


def test_the_grid_estimator_knows_the_error_of_its_background(tmp_path):
    X, y = table(600)
    files = finished_run(tmp_path, X.assign(y=y), "y", **CLASSIC | BOOSTING, grid_points=6)
    output = {"scale": "probability", "multiclass": "max", "positive_class": None}
    grids = {"grid_points": 6, "grid_percentiles": [5, 95], "grid_spacing": "quantile"}

    def pairs(**sample):
        grid.run(files, 1, **grids, **sample, group_dummies=False)
        pd1d.run(files, 1, **output, **sample)
        pd2d.run(files, 1, **output, **sample, batch=1, batches=1, estimator="grid")
        variances = Variances.from_table(pd.read_parquet(files.variances(1, 1)), ["1"])
        return pair_table(variances, "H2")

    truth = pairs(pd_sample_size=600, random_state=0)
    assert not truth["strength_se"].any()
    check_errors([pairs(pd_sample_size=200, random_state=seed) for seed in range(16)], truth)


def test_a_rare_segment_is_never_missed():
    """Twenty rows in 40,000, among more pairs than can all be leaders."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(40_000, 10))).add_prefix("x")
    X["x0"] = (np.arange(len(X)) % 2000 == 7) * 1.0
    y = np.where(X["x0"] == 1, X["x1"] > 0, X["x2"] + X["x3"] + random.logistic(size=len(X)) > 0)
    settings = {"max_iter": 8, "max_depth": 3, "min_samples_leaf": 3, "early_stopping": False}
    model = HistGradientBoostingClassifier(**settings, learning_rate=0.5)
    model.fit(X, y, sample_weight=1 + 200 * X["x0"])
    # The interaction is nil at the other rows, so the segment's own say how strong it is.
    background, segment = X.sample(4000, random_state=0), X[X["x0"] == 1]

    def mean(**values):
        return model.predict_proba(background.assign(**values))[:, 1].mean()

    effects = [mean(x0=1.0, x1=x1) - mean(x0=1.0) - mean(x1=x1) + mean() for x1 in segment["x1"]]
    expected = np.sqrt(np.square(effects).sum() / len(X))
    for seed in range(3):
        pairs = hstat.pairwise(model, X, random_state=seed).set_index(PAIR)
        assert_allclose(pairs.loc[("x0", "x1"), "strength"], expected, rtol=0.05)
        overall = hstat.overall(model, X, random_state=seed).set_index("feature")
        assert overall.loc["x0", "strength"] > 0.8 * expected


def test_a_drawn_sample_stands_for_the_table():
    random = np.random.default_rng(0)
    weights, needs = random.uniform(1, 3, 50), random.lognormal(0, 1.2, 50) + 0.5
    order, totals = random.permutation(50), np.zeros(50)
    for _ in range(3000):
        sample = draw(order, weights, needs, 20, random)
        assert len(sample.rows) == 20
        totals[sample.rows] += sample.weights / 3000
    assert_allclose(totals, weights, rtol=0.2)


def test_batches_threads_python_and_the_audit_agree(tmp_path):
    X, y = table(1300, features=7, classes=3)
    data = X.assign(y=y.map("class {}".format), w=np.random.default_rng(0).uniform(0.5, 2, len(X)))
    one, other = (
        finished_run(
            tmp_path / str(n), data, "y", **BOOSTING, weight_column="w", batches=n, threads=n
        )
        for n in (1, 3)
    )
    pairs = pd.read_parquet(one.pairs)
    pd.testing.assert_frame_equal(pairs, pd.read_parquet(other.pairs), check_exact=True)
    assert pairs["rows"].nunique() == 2
    assert (pd.read_parquet(one.pairs_by_class).query("strength > 0")["strength_se"] > 0).all()

    run = load_as_analysed(one)
    direct = hstat.pairwise(joblib.load(one.model), run.X, weights=run.weights, rank_by="strength")
    columns = ["strength", "strength_se", "pure_strength", "H2", "rows"]
    assert_allclose(direct[columns], pairs[columns], rtol=1e-9)

    for pair in pairs.drop_duplicates("rows").itertuples():
        path = tmp_path / "audit.parquet"
        told = audit.run(one, 1, feature_1=pair.feature_2, feature_2=pair.feature_1, path=path)
        assert_allclose([told["H2"], told["rows"]], [pair.H2, pair.rows], rtol=1e-9)
        variance = 0
        for _, rows in pd.read_parquet(path).groupby("output"):
            left = rows["pd_12"] - rows["pd_1"] - rows["pd_2"]
            left -= np.average(left, weights=rows["weight"])
            variance += max(np.average(left**2 - rows["noise_residual"], weights=rows["weight"]), 0)
        assert_allclose(variance, pair.var_residual, rtol=1e-9)


def test_the_curve_of_a_rare_event_uses_all_rows_or_a_sample_that_beats_a_random_one(monkeypatch):
    X, grade = table(4000, classes=30)
    model = HistGradientBoostingClassifier(max_iter=12, max_leaf_nodes=10).fit(X, grade == 29)
    expected = [model.predict_proba(X.assign(x2=value))[:, 1].mean() for value in (0, 1.5)]

    def error(**options):
        options["grid"] = {"x2": [0, 1.5]}
        curves = (
            hstat.partial_dependence(model, X, "x2", random_state=seed, **options)["pd"]
            for seed in range(10)
        )
        return np.sqrt(np.mean([(curve / expected - 1) ** 2 for curve in curves]))

    assert error() < 1e-9
    monkeypatch.setattr(sampling, "_CURVE_EFFORT", 1)  # as for a wide table: 500 rows
    assert error() < error(pd_sample_size=500) / 2
