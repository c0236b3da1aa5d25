"""The strength that no sum of main effects could give."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import GradientBoostingClassifier, RandomForestRegressor

import hstat
from hstat.statistics.purity import Purity

pytestmark = pytest.mark.filterwarnings("ignore:hstat goes by prediction")


def pure_share(first, second, values, weights=None):
    shares = np.ones(len(values)) if weights is None else weights
    purity = Purity(
        [pd.DataFrame(first), pd.DataFrame(second)].__getitem__, 2, shares / shares.sum()
    )
    purity.prepare({0, 1})
    return purity.share((0, 1), np.array([values], float)).item()


def correlated(rows, r, seed=0):
    return np.random.default_rng(seed).multivariate_normal([0, 0], [[1, r], [r, 1]], rows).T


@pytest.mark.parametrize("r", [0, 0.5, 0.8, 0.9, 0.995])
def test_a_product_of_normals_follows_the_closed_form(r):
    a, b = correlated(200_000, r)
    pure = np.sqrt(np.var(a * b) * pure_share(a, b, a * b))
    assert pure == pytest.approx((1 - r**2) / np.sqrt(1 + r**2), rel=0.02, abs=0.05)


def test_it_equals_weighted_least_squares_on_levels():
    random = np.random.default_rng(0)
    first = random.integers(6, size=300)
    second = pd.Series((first + random.integers(3, size=300)) % 7, dtype="category")
    second[:20] = np.nan
    values, weights = random.normal(size=(6, 8))[first, second.cat.codes], random.random(300)
    root = np.sqrt(weights / weights.sum())
    sides = [
        pd.get_dummies(x, dummy_na=True).to_numpy(float) * root[:, None] for x in (first, second)
    ]
    centred = (values - np.average(values, weights=weights)) * root
    left = centred - np.hstack(sides) @ np.linalg.lstsq(np.hstack(sides), centred)[0]
    leverage = sum(np.diag(side @ np.linalg.pinv(side)) for side in sides) - root**2
    expected = left @ left / (centred**2 @ (1 - leverage))
    found = pure_share(pd.Categorical(first), second, values, weights)
    assert found == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("r", [0.3, 0.8])
def test_it_is_near_a_plain_fit_of_polynomials_with_weights_and_gaps(r):
    a, b = correlated(20_000, r)
    weights, missing = np.exp(a / 3), np.arange(len(a)) % 7 == 0
    values, root = np.tanh(a) * np.where(missing, 2, np.abs(b)), np.sqrt(weights)
    terms = np.column_stack([np.vander(a, 12), np.vander(b, 12) * ~missing[:, None]])
    left = values - terms @ np.linalg.lstsq(terms * root[:, None], values * root)[0]
    expected = np.cov(left, aweights=weights) / np.cov(values, aweights=weights)
    found = pure_share(a, np.where(missing, np.nan, b), values, weights)
    assert found == pytest.approx(expected, rel=0.03)


@settings(deadline=None, max_examples=25, derandomize=True)
@given(st.integers(3, 400), st.integers(1, 50), st.integers(0, 99))
def test_a_sum_of_straight_lines_is_nothing_and_no_share_passes_one(rows, distinct, seed):
    random = np.random.default_rng(seed)
    a, b = random.integers(distinct + 1, size=(2, rows)).astype(float)
    a[:2] = 0, 1
    assert pure_share(a, b, 1e6 + 100 * a - b, random.random(rows) + 0.01) == 0
    assert 0 <= pure_share(a, b, random.normal(size=rows)) <= 1


def test_twins_lose_their_lead_and_independent_features_keep_their_strength():
    a, twin = correlated(3000, 0.99)
    X = pd.DataFrame({"a": a, "twin": twin}).assign(
        **dict(zip("cd", correlated(3000, 0, seed=1), strict=True))
    )
    y = 3 * X["a"] * X["twin"] + 2 * X["c"] * X["d"]
    for model, rows in (
        (
            RandomForestRegressor(10, max_features=2, min_samples_leaf=5, random_state=0).fit(X, y),
            X,
        ),
        (lambda t: 3 * t["a"] * t["twin"] + 2 * t["c"] * t["d"], X[:400]),
    ):
        pairs = hstat.pairwise(model, rows).set_index(["feature_1", "feature_2"])
        assert pairs.index[0] == ("c", "d")
        kept = pairs["pure_strength"] / pairs["strength"]
        assert kept["c", "d"] > 0.93
        assert kept["a", "twin"] < 0.4


def test_classes_add_up_their_pure_variances():
    X = pd.DataFrame(correlated(200, 0.7).T, columns=["a", "b"])
    y = pd.qcut(X["a"] * X["b"], 3, labels=False)
    model = GradientBoostingClassifier(n_estimators=5, random_state=0).fit(X, y)
    pair, by_class = hstat.pairwise(model, X).iloc[0], hstat.pairwise_by_class(model, X)
    assert pair["pure_strength"] ** 2 == pytest.approx((by_class["pure_strength"] ** 2).sum())
    assert 0 < pair["pure_strength"] < 0.95 * pair["strength"]


def test_a_group_takes_the_main_effects_of_all_its_members():
    (b, twin), other = correlated(5000, 0.995), correlated(5000, 0, seed=1)[0]
    group = pd.DataFrame({"other": other, "b": b})
    assert pure_share(group, twin, other * b + b * twin) < 0.1
    assert (
        pure_share(group, correlated(5000, 0, seed=2)[0], b * correlated(5000, 0, seed=2)[0]) > 0.95
    )
