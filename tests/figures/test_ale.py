from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import RegularGridInterpolator

import hstat
from hstat.errors import HstatError
from hstat.statistics.ale_steps import bin_edges

pytestmark = pytest.mark.filterwarnings("ignore:hstat goes by prediction")


def correlated(rows=3000, noise=0.05, seed=0):
    random = np.random.default_rng(seed)
    hidden = random.uniform(size=rows)
    return pd.DataFrame(
        {
            "a": hidden + noise * random.normal(size=rows),
            "b": hidden + noise * random.normal(size=rows),
            "c": random.normal(size=rows),
        }
    )


def tangled(X):
    return np.sin(3 * X["a"]) * X["b"] ** 2 + X["a"] * X["b"] * X["c"] + np.abs(X["c"])


def surface_of(table):
    return table.pivot(index="value_1", columns="value_2", values="ale")


def in_bin(column, edges, k):
    return (column <= edges[k + 1]) & ((column > edges[k]) | (k == 0))


def loop_first_order(f, X, edges, weights):
    effect = [0.0]
    for k, (low, high) in enumerate(pairwise(edges)):
        here = in_bin(X["a"], edges, k)
        change = f(X[here].assign(a=high)) - f(X[here].assign(a=low))
        effect.append(effect[-1] + np.average(change, weights=weights[here]))
    return np.array(effect) - np.average(np.interp(X["a"], edges, effect), weights=weights)


def loop_second_order(f, X, edges_a, edges_b, weights):
    """For data without empty cells."""
    total = np.zeros((len(edges_a), len(edges_b)))
    for k, (a0, a1) in enumerate(pairwise(edges_a)):
        for m, (b0, b1) in enumerate(pairwise(edges_b)):
            here = in_bin(X["a"], edges_a, k) & in_bin(X["b"], edges_b, m)
            corners = [f(X[here].assign(a=a, b=b)) for a in (a0, a1) for b in (b0, b1)]
            change = corners[3] - corners[2] - corners[1] + corners[0]
            mean = np.average(change, weights=weights[here])
            total[k + 1, m + 1] = mean + total[k, m + 1] + total[k + 1, m] - total[k, m]

    def at_rows(values):
        interpolate = RegularGridInterpolator((edges_a, edges_b), values)
        return lambda rows: interpolate(rows[["a", "b"]].to_numpy())

    swap = {"a": "b", "b": "a"}
    own_a = loop_first_order(at_rows(total), X, edges_a, weights)
    own_b = loop_first_order(
        lambda rows: at_rows(total)(rows.rename(columns=swap)),
        X.rename(columns=swap),
        edges_b,
        weights,
    )
    rest = total - own_a[:, None] - own_b
    return rest - np.average(at_rows(rest)(X), weights=weights)


@settings(max_examples=15, derandomize=True, deadline=None)
@given(seed=st.integers(0, 1000), bins=st.integers(1, 12), decimals=st.integers(0, 3))
def test_first_order_equals_a_plain_loop(seed, bins, decimals):
    X = correlated(120, seed=seed).round(decimals)
    weights = np.random.default_rng(seed).uniform(0.1, 3, len(X))
    table = hstat.ale(tangled, X, "a", bins=bins, weights=weights)
    expected = loop_first_order(tangled, X, table["value"].to_numpy(), weights)
    np.testing.assert_allclose(table["ale"], expected, atol=1e-12)


def test_second_order_equals_a_plain_loop():
    X = correlated(600, noise=0.5)
    weights = np.random.default_rng(1).uniform(0.1, 3, len(X))
    found = surface_of(hstat.ale(tangled, X, ("a", "b"), bins=5, weights=weights))
    edges = found.index.to_numpy(), found.columns.to_numpy()
    np.testing.assert_allclose(found, loop_second_order(tangled, X, *edges, weights), atol=1e-12)


def test_edges_are_the_quantiles_where_nothing_ties():
    values = np.random.default_rng(0).normal(size=1000)
    expected = np.quantile(values, np.arange(9) / 8, method="inverted_cdf")
    np.testing.assert_array_equal(bin_edges(values, 8, np.ones(1000)), expected)


def test_ale_recovers_effects_where_the_model_is_wild_away_from_the_data():
    def f(X):
        return X["a"] + X["b"] ** 2 + 50 * np.maximum((X["a"] - X["b"]).abs() - 0.5, 0)

    X = correlated()
    for feature, truth in (("a", lambda x: x), ("b", np.square)):
        table = hstat.ale(f, X, feature)
        expected = truth(table["value"]) - truth(X[feature]).mean()
        np.testing.assert_allclose(table["ale"], expected, atol=0.005)
    grid = hstat.partial_dependence(f, X, "a")
    assert np.ptp(grid["pd"] - grid["value"]) > 1


def test_a_feature_that_only_correlates_with_a_used_one_is_flat():
    assert not hstat.ale(lambda X: np.exp(X["a"]), correlated(), "b")["ale"].any()


def test_an_additive_model_has_no_second_order_effect_despite_empty_cells():
    table = hstat.ale(lambda X: np.exp(X["a"]) + X["b"] ** 2, correlated(), ("a", "b"))
    assert (table["rows"] == 0).mean() > 0.4
    assert not table["ale"].any()


def test_a_product_of_correlated_features_gives_its_closed_form_where_there_are_data():
    # With E[b | a] = a and E[a | b] = b, the own effects of a * b are a²/2 and b²/2.
    random = np.random.default_rng(0)
    a = random.uniform(size=60_000)
    b = a + random.uniform(-0.15, 0.15, len(a))
    X = pd.DataFrame({"a": a, "b": b})[(b > 0) & (b < 1)]
    table = hstat.ale(lambda X: X["a"] * X["b"], X, ("a", "b"), bins=40)
    inner = table[table["value_1"].between(0.2, 0.8) & table["value_2"].between(0.2, 0.8)]
    assert (inner["rows"] == 0).any()
    seen = inner[inner["rows"] > 0]
    expected = -((seen["value_1"] - seen["value_2"]) ** 2) / 2
    assert np.ptp(seen["ale"] - expected) < 0.1 * np.ptp(expected)


def test_a_feature_that_is_nearly_always_one_value_still_gets_all_its_bins():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": np.append(np.zeros(1940), random.uniform(1, 2, 60)), "b": 1.0})
    table = hstat.ale(lambda X: X["a"] ** 2, X, "a", bins=10)
    assert len(table) >= 10
    np.testing.assert_allclose(table["ale"] - table["ale"].iloc[0], table["value"] ** 2)
    np.testing.assert_allclose(table["ale"].iloc[0], -(X["a"] ** 2).mean(), rtol=0.01)


def test_whole_weights_act_as_repeated_rows():
    X = correlated(300, noise=0.3).round(1)
    counts = np.random.default_rng(0).integers(0, 4, len(X))
    repeated = X.loc[X.index.repeat(counts)]
    for features in ("a", ("a", "b")):
        weighted = hstat.ale(tangled, X, features, bins=6, weights=counts)
        expected = hstat.ale(tangled, repeated, features, bins=6)
        np.testing.assert_allclose(weighted["ale"], expected["ale"], atol=1e-12)


def levelled(rows=900):
    random = np.random.default_rng(0)
    level = random.choice(["low", "high", "mid", None], rows, p=[0.3, 0.3, 0.3, 0.1])
    centre = pd.Series(level).map({"low": 0, "mid": 1, "high": 2}).fillna(3)
    x = centre + random.uniform(-0.4, 0.4, rows)
    return pd.DataFrame({"kind": pd.Categorical(level), "x": x})


def height(X):
    return X["kind"].astype(object).map({"low": 0.0, "mid": 1.0, "high": 2.0}).fillna(3.0)


def test_levels_step_only_to_similar_levels():
    def f(X):
        return 10 * height(X) + 1000 * ((height(X) - X["x"]).abs() > 1.5)

    X = levelled()
    table = hstat.ale(f, X, "kind")
    assert table["level"].fillna("-").tolist() == ["high", "low", "mid", "-"]
    np.testing.assert_allclose(table["ale"], 10 * (np.array([2, 0, 1, 3]) - height(X).mean()))
    assert table["rows"].tolist() == [(height(X) == at).sum() for at in (2, 0, 1, 3)]


def test_a_level_times_an_independent_number_gives_the_product_of_their_centred_effects():
    X = pd.merge(levelled(40)[["kind"]], pd.DataFrame({"x": [0.0, 1.0, 3.0]}), how="cross")
    table = hstat.ale(lambda X: height(X) * X["x"], X, ("kind", "x"))
    levels = height(table.rename(columns={"level_1": "kind"}))
    # Rows at x = 0 and x = 1 share a bin, which leaves the mean of x as it is.
    expected = (levels - height(X).mean()) * (table["value_2"] - X["x"].mean())
    np.testing.assert_allclose(table["ale"], expected, atol=1e-12)


def test_missing_is_a_point_with_its_own_effect():
    X = correlated(500)
    X.loc[::5, "a"] = np.nan

    def f(X):
        return (2 * X["a"]).fillna(7) + X["b"]

    table = hstat.ale(f, X, "a")
    expected = (2 * table["value"]).fillna(7) - (2 * X["a"]).fillna(7).mean()
    np.testing.assert_allclose(table["ale"], expected, atol=1e-12)
    assert table["rows"].iloc[-1] == 100
    assert not hstat.ale(f, X, ("a", "b"))["ale"].any()


def test_an_interaction_with_being_missing_stays_out_of_the_cells_with_values():
    X = correlated(2000)
    X.loc[::5, "a"] = np.nan
    table = hstat.ale(lambda X: X["a"].isna() * X["b"], X, ("a", "b"))
    wide = table.pivot(index="point_1", columns="point_2", values="ale").to_numpy()
    second = np.diff(np.diff(wide, axis=0), axis=1)
    np.testing.assert_allclose(second[:-1], 0, atol=1e-12)
    np.testing.assert_allclose(second[-1], np.diff(table["value_2"].unique()), atol=1e-12)


def test_each_output_gets_its_own_effect():
    X = correlated(200)
    table = hstat.ale(lambda X: np.column_stack([X["a"], -3 * X["a"]]), X, "a")
    first, second = (part["ale"].to_numpy() for _, part in table.groupby("output"))
    np.testing.assert_allclose(second, -3 * first, atol=1e-12)
    np.testing.assert_allclose(first, table["value"].unique() - X["a"].mean(), atol=1e-12)


@pytest.mark.parametrize("constant", [2.0, np.nan, "one"])
def test_a_constant_feature_has_no_effect(constant):
    X = correlated(50).assign(d=constant)
    for features in ("d", ("d", "a"), ("a", "d")):
        assert hstat.ale(tangled, X, features)["ale"].eq(0).all()


@pytest.mark.parametrize("bins", [0, 2.5, 10**6])
def test_a_bad_number_of_bins_is_refused(bins):
    with pytest.raises(HstatError, match="`bins`"):
        hstat.ale(tangled, correlated(50), "a", bins=bins)


def test_an_empty_cell_borrows_nothing_from_the_step_between_other_levels():
    kind = pd.Categorical(np.repeat(list("pqrs"), [40, 40, 2, 2]), ordered=True)
    X = pd.DataFrame({"kind": kind, "x": [*np.linspace(0, 1, 80)[::-1], 0.0, 0.0, 0.0, 0.0]})
    table = hstat.ale(lambda X: (X["kind"] == "p") * X["x"], X, ("kind", "x"), bins=8)
    wide = table.pivot(index="level_1", columns="point_2", values="ale")
    assert np.ptp(wide.loc["p"] - wide.loc["q"]) > 0.5
    np.testing.assert_allclose(wide.loc[["r", "s"]], [wide.loc["q"]] * 2, atol=1e-12)
