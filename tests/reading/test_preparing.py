"""Steps 1 and 2 of the classic recipe, and the decisions around them."""

import hashlib
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from saved_tables import assert_same, clean_table, preprocessed

from hstat.errors import HstatError
from hstat.presentation.remarks import remarks


def messy_table(seed):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "colour": random.choice(["red", "Blue", "green", None], 40, p=[0.5, 0.3, 0.03, 0.17]),
            "a": random.normal(size=40),
            "code": random.choice([2, 10, 1, np.nan], 40, p=[0.5, 0.4, 0.03, 0.07]),
            "fixed": 3.0,
            "lone": random.choice(["only", None], 40, p=[0.97, 0.03]),
            "rare": random.choice([0.0, 1.0], 40, p=[0.97, 0.03]),
            "b": random.normal(size=40),
            "y": random.normal(size=40),
        }
    )
    for name in ("a", "y"):
        table.loc[random.random(40) < 0.2, name] = np.nan
    return table


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 10_000))
def test_preparation_equals_the_classic_recipe(tmp_path_factory, seed):
    table = messy_table(seed)
    encoded = pd.get_dummies(table.astype({"code": "Int64"}), columns=["colour", "code", "lone"])
    complete = encoded.dropna().astype(float)
    constant = [name for name in complete if complete[name].nunique() == 1]

    result = preprocessed(
        tmp_path_factory.mktemp("classic"), table, categorical_cols=["code"], missing="drop"
    )

    assert_same(pd.get_dummies(result.table).astype(float), complete.drop(columns=constant))
    assert sorted(result.noted("constant").index) == sorted(constant)
    assert result.noted("dropped")["count"].item() == len(table) - len(complete)


def test_without_encoding_only_numeric_columns_stay(tmp_path):
    result = preprocessed(tmp_path, clean_table(), encode_categorical=False)
    assert_same(result.table, clean_table().drop(columns="site"))
    assert list(result.noted("not numeric").index) == ["site"]


def test_feature_cols_sets_the_order_and_overrules_guesses(tmp_path):
    table = clean_table().assign(id=np.arange(30.0))
    result = preprocessed(tmp_path, table, feature_cols=["id", "site", "dose"])
    assert_same(result.table, table[["id", "site", "dose", "y"]])


def test_booleans_are_numbers_as_features_and_classes_as_the_target(tmp_path):
    table = clean_table().assign(flag=["TRUE", "false", ""] * 10, y=[True] * 15 + [False] * 15)
    result = preprocessed(tmp_path, table, missing="drop")
    assert result.table["flag"].tolist() == [1.0, 0.0] * 10
    assert result.table["y"].dtype == bool


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"instant": np.arange(1, 61)}, "identifier"),
        ({"样品编号": np.random.default_rng(0).permutation(60) + 500}, "identifier"),
        ({"name": [f"S-{n}" for n in range(60)]}, "identifier"),
        ({"card": [f"11010119900101{n:03}{'X' if n % 9 else 1}" for n in range(60)]}, "identifier"),
        ({"story": [f"seen on visit {n} by the nurse" for n in range(60)]}, "free text"),
        ({"备注": ["复测", "仪器故障", *[""] * 58]}, "free text"),
        ({"Unnamed: 0": np.arange(60) * 2}, "row index"),
        ({"when": ["2024-01-31", "2024-02-01 10:30:00"] * 30}, "date or time"),
        ({"when": ["31.01.2024", "1/2/24", "3 Feb 2024", "2024年2月4日"] * 15}, "date or time"),
        ({"when": ["18.00.00", "19:30"] * 30}, "date or time"),
        ({"blank": ["", "NA"] * 30}, "empty"),
    ],
)
def test_a_column_that_is_no_feature_is_left_out_with_a_remark(tmp_path, values, reason):
    result = preprocessed(tmp_path, clean_table(60).assign(**values))
    assert_same(result.table, clean_table(60))
    assert list(result.noted(reason).index) == list(values)
    assert any(
        re.match(f"Left out .*{next(iter(values))}", line) for line in remarks(result.preparation)
    )


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"patient_id": np.arange(60) // 2 * 7 + 1000}, "identifier"),
        ({"样品编号": np.arange(60) * 3 + 500}, "identifier"),
        ({"start date": [20240131, 20240201] * 30}, "date or time"),
    ],
)
def test_numbers_that_only_their_name_speaks_against_need_the_config(tmp_path, values, reason):
    (name,), table = values, clean_table(60).assign(**values)
    with pytest.raises(HstatError, match=f"'{name}' is named like.*exclude_cols.*feature_cols"):
        preprocessed(tmp_path, table)
    result = preprocessed(tmp_path, table, exclude_cols=[name])
    assert_same(result.table, clean_table(60))
    assert list(result.noted(reason).index) == [name]
    assert name in preprocessed(tmp_path, table, feature_cols=["dose", name]).table


@pytest.mark.parametrize(
    "values",
    [
        {"copy_number": np.random.default_rng(0).choice(90_000, 60, replace=False)},
        {"wavelength": np.arange(1001, 1061)},
        {"year": np.arange(1961, 2021)},
        {"income": np.random.default_rng(0).choice(90_000, 60, replace=False)},
        {"acid": np.arange(60) * 2},
        {"ID(mm)": np.arange(60) * 2},
        {"LIPID": np.arange(60) * 2},
        {"NO": np.arange(60) * 0.37},
        {"season_id": [1, 2, 3] * 20},
        {"age": ["10-19", "20-29", "60+"] * 20},
        {"month": ["Jan", "May", "Dec"] * 20},
        {"answer": ["I do not agree at all", "I agree with all of it"] * 30},
    ],
)
def test_a_feature_that_resembles_one_stays(tmp_path, values):
    result = preprocessed(tmp_path, clean_table(60).assign(**values))
    assert result.record["features"][-1] == next(iter(values))


def test_a_feature_that_nearly_copies_the_target_is_pointed_out(tmp_path):
    table = clean_table(200)
    table = table.assign(
        twice=table["y"] * 2 + np.sin(table["dose"]) / 9, grown=np.exp(3 * table["y"])
    )
    assert list(preprocessed(tmp_path, table).noted("nearly copies the target").index) == [
        "twice",
        "grown",
    ]
    table = clean_table(200).assign(y=lambda table: table["site"] == "east")
    table["flag"] = table["y"] * 5
    assert list(preprocessed(tmp_path, table).noted("determines the target").index) == [
        "site",
        "flag",
    ]


def test_likely_missing_codes_and_misspelt_levels_are_pointed_out(tmp_path):
    table = clean_table().assign(site=["east", "East", "north"] * 10)
    table.loc[:2, "dose"] = -999
    table["count"] = np.arange(970, 1000)
    result = preprocessed(tmp_path, table)
    assert result.noted("possible missing code")["detail"].to_dict() == {"dose": "-999"}
    assert result.noted("levels nearly alike")["detail"]["site"] == "East, east"


@pytest.mark.parametrize(
    ("values", "task", "expected", "dtype"),
    [
        (["a", "b", "c"] * 10, "auto", "classification", "str"),
        ([0.0, 1.0] * 15, "auto", "classification", "int64"),
        ([0.5, 1.5] * 15, "auto", "classification", "str"),
        ([0.5, 1.5, 2.5] * 10, "auto", "regression", "float64"),
        (np.arange(30) % 11, "auto", "regression", "float64"),
        ([1, 2, 3] * 10, "classification", "classification", "int64"),
        ([1, 2, 3] * 10, "regression", "regression", "float64"),
    ],
)
def test_the_task_follows_the_target(tmp_path, values, task, expected, dtype):
    result = preprocessed(tmp_path, clean_table().assign(y=values), task=task)
    assert result.record["task"] == expected
    assert_same(result.table[["y"]], pd.DataFrame({"y": values}).astype(dtype))


def test_missing_auto_drops_a_twentieth_of_the_rows_at_most(tmp_path):
    table = clean_table(100)
    table.loc[:4, "dose"] = np.nan
    assert_same(preprocessed(tmp_path, table).table, table[5:])
    assert_same(preprocessed(tmp_path, table, missing="keep").table, table)
    table.loc[5, "price"] = np.nan
    assert_same(preprocessed(tmp_path, table).table, table)
    for missing in ("drop", "classic"):
        result = preprocessed(tmp_path, table, missing=missing)
        assert_same(result.table, table[6:])
        assert result.noted("many rows dropped")["detail"].to_dict() == {"dose": "6%"}


def test_a_column_is_blamed_only_for_rows_that_have_a_target(tmp_path):
    table = clean_table(60)
    table.loc[:54, "dose"] = table.loc[:19, "y"] = np.nan
    with pytest.raises(HstatError, match=r"35 of 40.*'dose' \(missing feature: 35\).*keep"):
        preprocessed(tmp_path, table, missing="classic")


def test_rows_with_zero_or_missing_weight_are_dropped_and_recorded(tmp_path):
    table = clean_table().assign(w=[0, 0, np.nan, *np.linspace(1, 2, 27)])
    result = preprocessed(tmp_path, table, weight_column="w")
    assert_same(result.table, table[3:])
    assert result.noted("zero weight")["count"]["w"] == 2
    assert result.noted("missing weight")["count"]["w"] == 1


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (clean_table(9), {}, "Too few rows.*has 9"),
        (clean_table().assign(y=[1.5, 2.5, *[None] * 28]), {}, "Too few rows.*2 of 30.*'y'"),
        (clean_table()[["dose", "y"]].assign(k=1), {}, r"Too few features.*'k' \(constant\)"),
        (clean_table(), {"target_column": "site", "task": "regression"}, "numeric.*'site'"),
        (clean_table().assign(y="yes"), {}, "one class, 'yes'"),
        (clean_table().assign(y=[1, 2, 3] * 10), {}, "task: classification.*task: regression"),
        (clean_table(300), {"task": "classification"}, "limit is 200"),
        (clean_table(), {"feature_cols": ["dose", "y"]}, "target 'y' is also in `feature_cols`"),
        (clean_table(), {"weight_column": "site"}, "'site' holds no numbers"),
        (clean_table().assign(w=[1, -2] * 15), {"weight_column": "w"}, "negative.*-2 in row 3"),
        (clean_table().assign(d="2024-01-31"), {"feature_cols": ["dose", "d"]}, "'d' holds dates"),
    ],
)
def test_a_fault_is_named_and_leaves_earlier_results_alone(tmp_path, table, settings, message):
    folder = preprocessed(tmp_path, clean_table()).files.folder
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with pytest.raises(HstatError, match=message):
        preprocessed(tmp_path, table, **settings)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_check_counts_encoded_columns(tmp_path):
    assert preprocessed(tmp_path, clean_table()[["site", "y"]]).record["features"] == ["site"]


def test_identical_runs_write_identical_files(tmp_path):
    result = preprocessed(tmp_path, clean_table())
    first = {path: path.read_bytes() for path in result.files.folder.iterdir()}
    preprocessed(tmp_path, clean_table())
    assert {path: path.read_bytes() for path in first} == first
    assert (
        result.record["sha256"] == hashlib.sha256((tmp_path / "table.csv").read_bytes()).hexdigest()
    )
