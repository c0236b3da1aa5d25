"""A group of columns is one feature, and `features` and `grid` narrow what is computed."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import ensemble
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hstat
from brute_force import BruteForce, awkward_table
from hstat.stages.loading import load_run
from hstat.storage import read_json
from runs import finished_run

pytestmark = pytest.mark.filterwarnings("ignore:hstat goes by prediction")

X, TARGETS, WEIGHTS = awkward_table()
X = pd.get_dummies(X)
DUMMIES = [name for name in X if name.startswith("group")]
GROUPS = {"place": ["a", "count"], "group": DUMMIES}
FOREST = ensemble.RandomForestRegressor(4, random_state=0).fit(X, TARGETS["regression"])
BOOSTED = ensemble.GradientBoostingClassifier(n_estimators=4, max_depth=5, random_state=0)
BOOSTED = make_pipeline(StandardScaler(), BOOSTED).fit(X, TARGETS["multiclass"])
MODELS = {
    "trees": (FOREST, FOREST.predict),
    "trees+link": (BOOSTED, BOOSTED.predict_proba),
    "prediction": (FOREST.predict, FOREST.predict),
}


def grouped_brute_force(predict, table, groups, weights=None):
    """A feature is the number of the row from which its columns are taken."""
    members = {
        name: [name] for name in table if not any(name in g for g in groups.values())
    } | groups

    def of_row_numbers(numbers):
        parts = [table[columns].iloc[numbers[name]] for name, columns in members.items()]
        rows = pd.concat([part.reset_index(drop=True) for part in parts], axis=1)
        return predict(rows[table.columns])

    return BruteForce(
        of_row_numbers, pd.DataFrame(dict.fromkeys(members, range(len(table)))), weights
    )


@pytest.mark.parametrize("method", MODELS)
@pytest.mark.parametrize("groups", [GROUPS, {"group": DUMMIES}])
def test_every_statistic_of_groups_equals_brute_force(method, groups):
    model, predict = MODELS[method]
    functions = (hstat.pairwise, hstat.overall, hstat.threeway, hstat.total)
    found = [f(model, X, feature_groups=groups, weights=WEIGHTS) for f in functions]
    assert set(found[0]["method"]) == {method}
    grouped_brute_force(predict, X, groups, WEIGHTS).check(*found)


@pytest.mark.parametrize("method", MODELS)
def test_a_groups_curve_runs_through_its_combinations(method):
    model, predict = MODELS[method]
    options = {"feature_groups": GROUPS, "grid": {"tied": [0.25]}}
    surface = hstat.partial_dependence(model, X, ["tied", "group"], **options)
    assert set(surface["level_2"]) == set(DUMMIES)
    for level, found in surface.groupby("level_2")["pd"]:
        rows = X.assign(tied=0.25, **{name: name == level for name in DUMMIES})
        assert_allclose(found, predict(rows).mean(axis=0))


def test_a_group_of_many_combinations_is_drawn_at_typical_rows():
    def model(rows):
        return 100 * rows["count"] + rows["a"]

    curve = hstat.partial_dependence(model, X, "place", feature_groups=GROUPS)
    named = curve["level"].str.extract("a=(.*), count=(.*)").astype(float)
    assert len(curve) == 16
    assert_allclose(curve["pd"], named[0] + 100 * named[1], atol=0.01)
    each = hstat.ice(model, X, "place", feature_groups=GROUPS, rows=1)
    local = hstat.ale(model, X, "place", feature_groups=GROUPS)
    assert_allclose(each["ice"], curve["pd"])
    assert_allclose(np.diff(local["ale"]), np.diff(curve["pd"]))
    assert local["rows"].sum() == len(X)


@pytest.mark.parametrize("group_dummies", [True, False])
def test_a_run_reports_groups(tmp_path, group_dummies):
    table = awkward_table()[0].assign(y=TARGETS["regression"])
    groups = {"place": ["a", "group"]}
    files = finished_run(tmp_path, table, "y", feature_groups=groups, group_dummies=group_dummies)
    run = load_run(files, **read_json(files.output)["output_settings"])
    brute = grouped_brute_force(lambda rows: run.output.predict(rows).T, run.X, run.groups.members)
    *tables, metrics = map(
        pd.read_parquet, (files.pairs, files.features, files.triples, files.metrics)
    )
    brute.check(*tables, metrics.set_index("metric").loc["H2_total", "value"])
    assert set(tables[1]["feature"]) == {"place", "tied", "count"}


@pytest.mark.parametrize("method", MODELS)
def test_features_narrows_the_pairs_and_changes_none(method):
    model, keys = MODELS[method][0], ["feature_1", "feature_2"]
    options = {"feature_groups": {"group": DUMMIES}}
    every = hstat.pairwise(model, X, **options).set_index(keys)
    some = hstat.pairwise(model, X, features=["count", "group", "a"], **options).set_index(keys)
    assert set(some.index) == {("a", "count"), ("a", "group"), ("count", "group")}
    assert_allclose(some[["H2", "strength"]], every.loc[some.index, ["H2", "strength"]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feature_groups": {"g": ["a", "lat"]}}, "names 'lat'"),
        ({"feature_groups": {"g": ["a", "tied"], "h": ["a"]}}, "'a' is twice"),
        ({"feature_groups": {"tied": ["a", "count"]}}, "has a column's name"),
        ({"feature_groups": {"g": "a"}}, "list of columns"),
        ({"feature_groups": [["a", "tied"]]}, "by name"),
        ({"feature_groups": GROUPS}, "part of the feature 'place'"),
        ({"grid": {"age": [1]}}, "no column 'age'"),
        ({"grid": {"a": ["low"]}}, "Give numbers"),
        ({"grid": {"a": []}}, "list of 1 to"),
        ({"grid": [1, 2]}, "by feature"),
        ({"grid_percentiles": (0.05, 0.95)}, r"write \[5, 95\]"),
    ],
)
def test_bad_groups_and_grids_are_refused(options, message):
    with pytest.raises(hstat.HstatError, match=message):
        hstat.partial_dependence(FOREST, X, "a", **options)
