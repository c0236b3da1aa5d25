"""Dependent rows: found or declared, and what follows for the test and the replicates."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from hstat.statistics.evidence import pair_evidence
from hstat.statistics.null_model import simulate
from hstat.statistics.replicates import resample
from hstat.storage import read_json
from runs import finished_run

read = pd.read_parquet


def panel(units=40, years=12, seed=0):
    """Nothing interacts, but a unit keeps its features and its error. Sorted by unit."""
    random, unit = np.random.default_rng(seed), np.repeat(np.arange(units), years)
    values = random.normal(size=(units, 5))[unit] + 0.3 * random.normal(size=(len(unit), 5))
    frame = pd.DataFrame(values, columns=[*"abcd", "y"])
    frame["y"] += frame["a"] + frame["b"]
    return frame.assign(unit=unit, year=np.tile(np.arange(years), units))


def series(rows=600, seed=0):
    shocks = np.random.default_rng(seed).normal(size=(rows, 5))
    frame = pd.DataFrame(lfilter([0.45], [1, -0.9], shocks, axis=0), columns=[*"abcd", "y"])
    return frame.assign(y=frame["y"] + frame["a"], day=pd.date_range("2020", periods=rows))


def shuffled(frame):
    return frame.sample(frac=1, random_state=0).reset_index(drop=True)


def evidence(frame, **options):
    return pair_evidence(frame[list("abcd")], frame["y"], **options)


@pytest.mark.parametrize(
    ("frame", "kind", "column"),
    [
        (panel(), "file_order", None),
        (series(), "file_order", None),
        (panel().sort_values(["year", "unit"], ignore_index=True), "groups", None),
        (shuffled(panel()).set_index("unit"), "groups", "unit"),
        (panel().set_index(["unit", "year"]), "groups", "unit"),
        (shuffled(series()).set_index("day"), "time", "day"),
        (series().sample(frac=0.8, random_state=0), "time", "index"),
    ],
)
def test_dependence_is_found_and_its_false_pairs_go(frame, kind, column):
    assert evidence(frame, dependence="none").test.confirmed > 0
    found = evidence(frame)
    record = found.dependence
    assert (record.kind, record.column, record.declared) == (kind, column, False)
    assert record.correlation > 0.3
    assert found.test.confirmed == 0
    assert evidence(frame.eval("y = y + 2 * a * d")).test.confirmed == 1


def test_features_that_are_constant_in_a_unit_give_it_away():
    frame = panel(100, 5)
    frame[["a", "b"]] = frame.groupby("unit")[["a", "b"]].transform("first")
    record = evidence(shuffled(frame)).dependence
    assert (record.kind, record.units) == ("groups", 100)


@pytest.mark.parametrize("order", [["y"], ["a", "b"], []])
def test_independent_rows_stay_independent_however_they_are_sorted_or_graded(order):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(6, size=(600, 4)), columns=list("abcd"))
    frame["y"] = frame.eval("a * b + 2 * c + 2 * d") + random.normal(size=600)
    frame = frame.sort_values(order, ignore_index=True)
    grades = [pd.qcut(frame["y"], count).rename(f"of {count}") for count in (4, 30)]
    record = evidence(frame.set_index(grades)).dependence
    assert (record.kind, record.units, record.adjusted_for) == ("none", 600, [])


def test_a_few_groups_get_main_effects_if_found_and_are_too_few_if_declared():
    frame = shuffled(panel(5, 100, seed=1))
    assert evidence(frame, dependence="none").test.confirmed > 0
    found = evidence(frame.set_index("unit"))
    assert (found.dependence.adjusted_for, found.test.confirmed) == (["unit"], 0)
    assert evidence(frame, groups=frame["unit"]).test.untestable == "too_few_groups"


@pytest.mark.parametrize("keys", [["groups", "time"], ["time"]])
def test_a_panel_goes_by_its_units_even_if_only_its_time_is_declared(keys):
    frame = shuffled(panel()).set_index("unit", drop=False)
    declared = {key: frame["unit" if key == "groups" else "year"] for key in keys}
    record = evidence(frame, **declared).dependence
    assert (record.column, record.units, record.adjusted_for) == ("unit", 40, ["year"])
    assert record.declared == ("groups" in keys)


def test_copies_count_once_but_rows_that_are_equal_by_chance_do_not():
    frame = panel(200, 1)
    thrice = evidence(shuffled(pd.concat([frame] * 3)))
    assert (thrice.dependence.units, thrice.dependence.copies, thrice.test.confirmed) == (
        200,
        400,
        0,
    )
    assert evidence(frame > 0, scale="logit").dependence.units == 200


@pytest.mark.parametrize("keys", [{"group_column": "unit"}, {"exclude_cols": ["unit"]}])
def test_a_run_keeps_each_group_whole(tmp_path, keys):
    frame = shuffled(panel()).drop(columns="year")
    files = finished_run(tmp_path, frame, "y", **keys, null_replicates=1, bootstrap_replicates=1)
    record = read_json(files.record)
    assert (record["dependence"]["column"], record["test"]["confirmed"]) == ("unit", 0)
    rows = (
        read(files.split).merge(read(files.dataset.units)).join(frame["unit"].rename("own"), "row")
    )
    assert (rows.groupby("own")[["part", "unit"]].nunique() == 1).all(axis=None)


def test_a_declared_time_gives_blocks_in_its_order(tmp_path):
    frame = shuffled(series())
    files = finished_run(tmp_path, frame, "y", time_column="day")
    unit = read(files.dataset.units)["unit"][frame["day"].argsort()]
    assert unit.is_monotonic_increasing
    assert 20 <= unit.nunique() == read_json(files.record)["dependence"]["units"] <= 60


def test_replicates_take_whole_units():
    random, units = np.random.default_rng(0), np.arange(600) // 10 * 2
    additive = pd.DataFrame({"fitted": 0.0, "residual": random.random(600)})
    signs = np.sign(simulate(additive, additive["residual"], random, units=units))
    assert sorted(set(signs.groupby(units).mean())) == [-1, 1]

    y = pd.Series(units % 4 > 0)  # a unit has one class, which the model gives a chance of 1/2
    drawn = simulate(pd.DataFrame(np.full((600, 2), 0.5)), y, random, units=units)
    assert sorted(set((drawn == y).groupby(units).mean())) == [0, 1]

    times = pd.Series(np.bincount(resample(y, False, random, units), minlength=600)).groupby(units)
    assert (times.nunique() == 1).all()
    assert times.first().sum() == 60 > np.count_nonzero(times.first())
    rare = pd.Series(np.arange(600) == 0)
    assert all(0 in resample(rare, True, random, units) for _ in range(10))
