"""The tree engine, on its own terms: random ensembles, deep trees and what must not matter."""

import copy
import threading
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from sklearn.datasets import make_friedman1
from sklearn.ensemble import (
    ExtraTreesRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

import hstat
from brute_force import awkward_table, check_python_functions
from hstat.api.analysis import analyse
from hstat.engine import counting, explainer, parts, rectangles, tree_link, workspace
from hstat.models.steps import Bins, Steps


def numeric_table(rows=70, **options):
    X, targets, weights = awkward_table(rows, **options)
    return X.assign(group=X["group"].cat.codes), targets, weights


def sort_rows_and_group_trees(monkeypatch):
    monkeypatch.setattr(counting, "_ROWS_TO_SORT", 0)
    monkeypatch.setattr(counting, "_NODES_TO_SORT", 0)
    monkeypatch.setattr(counting, "_NODES_PER_GROUP_AND_FEATURE", 1)


@settings(max_examples=40)
@given(
    seed=st.integers(0, 10**6),
    rows=st.integers(5, 70),
    levels=st.lists(st.integers(1, 30), min_size=2, max_size=4),
    kind=st.sampled_from(["extra_trees", "histogram", "histogram_classes"]),
    depth=st.sampled_from([1, 2, 4, None]),
    weighted=st.booleans(),
)
def test_a_random_small_ensemble_equals_brute_force(seed, rows, levels, kind, depth, weighted):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({f"x{i}": random.integers(0, k, rows) / 3 for i, k in enumerate(levels)})
    X.iloc[2:] = X.iloc[2:].mask(random.random((rows - 2, len(levels))) < 0.15)
    y = random.normal(size=rows)
    if kind == "extra_trees":
        model = ExtraTreesRegressor(3, max_depth=depth, random_state=seed)
    else:
        X["x0"] = (X["x0"] * 3).round().astype("category")
        boosting = HistGradientBoostingRegressor
        if kind == "histogram_classes":
            boosting, y = HistGradientBoostingClassifier, np.arange(rows) % 3
        model = boosting(max_iter=3, max_depth=depth, min_samples_leaf=1)
    model.fit(X, y)
    predict = getattr(model, "predict_proba", model.predict)
    method = "trees+link" if kind == "histogram_classes" else "trees"
    weights = random.uniform(0.1, 5, rows) if weighted else None
    check_python_functions(model, X, predict, method, weights=weights)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("table_cells", [0, 2**21])
def test_blocks_parts_and_the_sweep_change_nothing(monkeypatch, table_cells, weighted):
    """Shrink every size at which the engine changes its ways, so that 300 rows reach them."""
    monkeypatch.setattr(counting, "_SMALLEST_BLOCK", 280)
    monkeypatch.setattr(counting, "_BLOCK_ROWS_PER_NODE", 0)
    monkeypatch.setattr(parts, "_COUNTS_PER_PART", 2000)
    sort_rows_and_group_trees(monkeypatch)
    monkeypatch.setattr(rectangles, "_MOST_CELLS", table_cells)
    monkeypatch.setattr(explainer, "_WORK_FOR_THREADS", 0)
    X, targets, weights = numeric_table(300, missing=True)
    model = RandomForestRegressor(3, random_state=0).fit(X, targets["regression"])
    assert len(analyse(model, X).explainer._trees.parts) > 1
    weights = weights if weighted else None
    check_python_functions(model, X, model.predict, "trees", weights=weights, threads=2)


def test_a_link_over_several_parts_and_small_blocks_is_exact(monkeypatch):
    monkeypatch.setattr(parts, "_COUNTS_PER_PART", 200)
    monkeypatch.setattr(tree_link, "_VALUES_PER_BLOCK", 5000)
    X, targets, _ = numeric_table(90)
    model = RandomForestClassifier(4, random_state=0).fit(X, targets["multiclass"])

    def largest(rows):
        return model.predict_proba(rows).max(axis=1)

    check_python_functions(model, X, largest, "trees+link", multiclass="max", threads=2)


@pytest.mark.parametrize(
    ("weighted", "leaves", "packing_cost"),
    [(False, None, 10), (False, None, 0), (True, None, 0), (False, 1500, 10), (True, 1500, 0)],
)
def test_deep_trees_on_thousands_of_rows_equal_prediction_at_some_rows(
    monkeypatch, weighted, leaves, packing_cost
):
    """Only this many rows are packed into frames. 1500 leaves use each label several times."""
    monkeypatch.setattr(workspace, "_PACKING_COST", packing_cost)
    X, y = make_friedman1(12000, 6, noise=1.0, random_state=0)
    X[::7, 0] = np.nan
    weights = 1 + X[:, 1] if weighted else None
    model = RandomForestRegressor(2, max_leaf_nodes=leaves, random_state=0).fit(X, y)
    engine = analyse(model, X, weights=weights).sampling(for_pairs=True).engine
    (interaction,) = engine.map_interactions([(0, 3)], lambda _, values: values[0])
    (triple,), without = engine.at_rows([(0, 1, 5)]), engine.without_each()
    np.testing.assert_allclose(engine.prediction[0], model.predict(X), atol=1e-9)

    def dependence(row, columns):
        altered = X.copy()
        altered[:, columns] = X[row, columns]
        return np.average(model.predict(altered), weights=weights)

    for row in (0, 1, 2999, 5999, 11999):
        singles = dependence(row, [0]) + dependence(row, [3]) - dependence(row, [])
        assert interaction[row] == pytest.approx(dependence(row, [0, 3]) - singles, abs=1e-9)
        assert triple[0, row] == pytest.approx(dependence(row, [0, 1, 5]), abs=1e-9)
        assert without[2, 0, row] == pytest.approx(dependence(row, [0, 1, 3, 4, 5]), abs=1e-9)


def test_a_category_of_many_levels_is_exact():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"site": pd.Categorical(np.arange(240) % 80), "x": random.normal(size=240)})
    y = random.normal(size=80)[X["site"].cat.codes] * X["x"]
    X["lab"] = pd.Categorical(random.integers(0, 30, 240))
    model = HistGradientBoostingRegressor(max_iter=3, min_samples_leaf=1)
    model.fit(pd.concat([X] * 10), np.tile(y, 10))
    check_python_functions(model, X, model.predict, "trees")


def test_an_additive_model_scores_zero():
    X, targets, _ = numeric_table(200)
    stumps = GradientBoostingRegressor(max_depth=1).fit(X, targets["regression"])
    for model in (stumps, lambda rows: 1e3 + rows["a"] ** 2 + np.sin(rows["tied"])):
        for table in (f(model, X) for f in (hstat.pairwise, hstat.overall, hstat.threeway)):
            assert not table[["H2", "strength"]].to_numpy().any()
        assert hstat.total(model, X) == 0


def test_stumps_interact_in_probability_but_not_in_log_odds():
    X, targets, _ = numeric_table(200)
    model = GradientBoostingClassifier(max_depth=1).fit(X, targets["binary"])
    assert hstat.total(model, X, scale="logit") == 0
    assert hstat.total(model, X) > 0.01


def test_a_product_of_two_centred_features_is_all_interaction():
    X = pd.MultiIndex.from_product([[-1, 1], [-2, 2]], names=["a", "b"]).to_frame(index=False)
    (pair,) = hstat.pairwise(lambda rows: rows["a"] * rows["b"], X).to_dict("records")
    assert (pair["H2"], pair["strength"], pair["share"]) == pytest.approx((1, 2, 1))


@pytest.mark.parametrize("constant", [0.0, 0.1, 1e9 / 3])
def test_a_constant_prediction_gives_zeros(constant):
    X, _, weights = numeric_table()
    forest = RandomForestRegressor(7, random_state=0).fit(X, np.full(len(X), constant))
    for model in (forest, lambda rows: np.full(len(rows), constant)):
        pairs = hstat.pairwise(model, X, weights=weights)
        assert not pairs[["H2", "H", "strength", "share"]].to_numpy().any()
        assert not hstat.overall(model, X)[["H2", "pd_importance"]].to_numpy().any()
        assert hstat.total(model, X) == 0


@pytest.mark.parametrize(("factor", "shift"), [(1e-10, 0), (1e10, 0), (1, 1e5)])
def test_h_does_not_depend_on_the_outputs_units(factor, shift):
    X, targets, _ = numeric_table()
    model = RandomForestRegressor(5, random_state=0).fit(X, targets["regression"])
    rescaled = copy.deepcopy(model)
    for member in rescaled.estimators_:
        member.tree_.value[:] = member.tree_.value * factor + shift
    expected = hstat.pairwise(model, X)
    for other in (rescaled, rescaled.predict):
        found = hstat.pairwise(other, X)
        np.testing.assert_allclose(found["H2"], expected["H2"], rtol=0, atol=1e-9)
        np.testing.assert_allclose(found["strength"], expected["strength"] * factor, rtol=1e-8)


def test_h_does_not_depend_on_the_order_of_a_pair():
    X, targets, _ = numeric_table()
    model = RandomForestRegressor(5, random_state=0).fit(X, targets["regression"])
    forward, backward = hstat.pairwise(model, X), hstat.pairwise(model, X.iloc[:, ::-1])
    assert forward["feature_1"].tolist() == backward["feature_2"].tolist()
    np.testing.assert_allclose(forward["H2"], backward["H2"], rtol=1e-12)


@pytest.mark.parametrize("task", ["regression", "multiclass"])
@pytest.mark.parametrize("counts_per_part", [300, 2**25])
def test_threads_change_no_digit(monkeypatch, task, counts_per_part):
    sort_rows_and_group_trees(monkeypatch)
    monkeypatch.setattr(counting, "_SMALLEST_BLOCK", 256)
    monkeypatch.setattr(parts, "_COUNTS_PER_PART", counts_per_part)
    monkeypatch.setattr(explainer, "_WORK_FOR_THREADS", 0)
    X, targets, weights = numeric_table(700)
    kind = GradientBoostingRegressor if task == "regression" else GradientBoostingClassifier
    model = kind(n_estimators=9, random_state=0).fit(X, targets[task])
    for function in (hstat.pairwise, hstat.overall, hstat.threeway):
        one, *more = (function(model, X, weights=weights, threads=n) for n in (1, 2, 3))
        for other in more:
            assert_frame_equal(one, other, check_exact=True)


def test_a_forest_is_checked_by_its_own_predict_but_without_its_threads(monkeypatch):
    X, targets, _ = numeric_table()
    model = RandomForestRegressor(4, n_jobs=2, random_state=0).fit(X, targets["regression"])
    tree, threads = model.estimators_[0], set()
    predict, error = tree.predict, 0.0

    def watched(rows, **options):
        threads.add(threading.current_thread())
        return predict(rows, **options) + error * np.arange(len(rows))

    monkeypatch.setattr(tree, "predict", watched)
    assert analyse(model, X).explainer.method == "trees"
    assert (threads, model.n_jobs) == ({threading.current_thread()}, 2)
    error = 1e-8
    with pytest.warns(UserWarning, match="do not reproduce"):
        assert analyse(model, X).explainer.method == "prediction"


@pytest.mark.parametrize("edges", [(0,), (1,), (2,), (7,), (12,), (0, 3), (4, 0), (5, 8)])
def test_a_smooth_term_as_a_tree_gives_each_bins_value(edges):
    bins = tuple(Bins(column, np.arange(count) + 0.5) for column, count in enumerate(edges))
    steps = Steps(bins, np.random.default_rng(0).random((*(count + 2 for count in edges), 2)))
    rows = np.array(list(product([*np.arange(0, 13, 0.5), np.nan], repeat=len(edges))))
    nodes = steps.as_tree()
    for row, expected in zip(rows, steps.at(rows), strict=True):
        node = 0
        while nodes.left[node] >= 0:
            goes_left = row[nodes.column[node]] <= nodes.threshold[node]
            node = nodes.left[node] if goes_left else nodes.right[node]
        assert nodes.value[node].tolist() == expected.tolist()


def test_whole_weights_equal_repeated_rows():
    X, targets, _ = numeric_table()
    model = RandomForestRegressor(5, random_state=0).fit(X, targets["regression"])
    weights = np.arange(len(X)) % 4
    weighted = hstat.pairwise(model, X, weights=weights)
    repeated = hstat.pairwise(model, X.loc[X.index.repeat(weights)])
    np.testing.assert_allclose(weighted["H2"], repeated["H2"], rtol=1e-10)
