"""Groups, times, dates, units, orders of levels, and targets that the features give away."""

import numpy as np
import pandas as pd
import pytest
from saved_tables import as_text, as_workbook, assert_same, clean_table, preprocessed, rows_of

from hstat.config.released import table_keys
from hstat.config.schema import DatasetConfig
from hstat.errors import HstatError

TABLE = clean_table(60)
DAYS = pd.date_range("2023-12-20 06:00", periods=60, freq="19h")


def test_groups_and_times_are_kept_but_are_no_features(tmp_path):
    table = TABLE.assign(
        patient_id=np.arange(60) // 2 * 7, day=DAYS, tag=[f"t{n}" for n in range(60)]
    )
    table.loc[0, "y"] = np.nan
    result = preprocessed(tmp_path, table, group_column="Patient ID", time_column="day")
    assert result.record["features"] == ["dose", "price", "count", "site"]
    assert (result.record["group"], result.record["time"]) == ("patient_id", "day")
    assert result.table["patient_id"].tolist() == table["patient_id"][1:].astype(str).tolist()
    assert result.table["day"].tolist() == DAYS[1:].tolist()
    assert pd.read_parquet(result.files.left_out)["tag"].tolist() == table["tag"][1:].tolist()
    listed = preprocessed(tmp_path, TABLE, group_column="site", feature_cols=["site", "dose"])
    assert_same(listed.table, TABLE[["site", "dose", "y"]])


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M",
        "%Y/%m/%dT%H:%M:%S+08:00",
        "%d.%m.%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%Y年%m月%d日 %H:%M",
        "%d %b %Y %H:%M",
        "serial",
        "unix",
    ],
)
def test_a_date_gives_the_same_parts_however_it_is_written(tmp_path, form):
    counts = {
        "serial": (DAYS - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1),
        "unix": (DAYS - pd.Timestamp("1970-01-01")) / pd.Timedelta(seconds=1),
    }
    table = TABLE.assign(day=counts[form] if form in counts else DAYS.strftime(form))
    parts = ["year", "month", "weekday", "hour"]
    result = preprocessed(tmp_path, table, date_parts={"day": parts})
    assert result.record["features"][4:] == [f"day_{part}" for part in parts]
    for part in ("year", "month", "hour"):
        assert result.table[f"day_{part}"].tolist() == getattr(DAYS, part).tolist()
    assert result.table["day_weekday"].tolist() == [name[:3] for name in DAYS.day_name()]
    assert result.table["day_weekday"].cat.categories[0] == "Mon"


@pytest.mark.parametrize(
    ("added", "settings", "message"),
    [
        ({"g": ["a", "b", ""] * 20}, {"group_column": "g"}, "'g' has no value in 20.*row 4"),
        ({"g": "a"}, {"group_column": "g"}, "same value in every row"),
        ({}, {"group_column": "y"}, "target 'y' is also in `group_column`"),
        ({}, {"time_column": "site"}, "`time_column` 'site' holds no dates"),
        ({"d": ["1/2/2024", "3/4/2024"] * 30}, {"time_column": "d"}, "day or the month"),
        ({"d": ["2024-02-30", "2024-01-01"] * 30}, {"time_column": "d"}, "'2024-02-30'"),
        ({"d": ["9:30", "10:00"] * 30}, {"date_parts": {"d": ["month"]}}, "only times of day"),
        ({}, {"date_parts": {"dose": ["year"]}}, "'dose' in `date_parts` holds no dates"),
        ({}, {"target_transform": "log"}, "above zero.*first in row"),
        ({}, {"level_order": {"site": ["nord"]}}, "'nord'.*'east', 'north'"),
        ({}, {"feature_groups": {"g": ["dose", "y"]}}, "'y' in `feature_groups` is no feature"),
        ({}, {"feature_groups": {"site": ["dose", "price"]}}, "'site'.*also names a column"),
        ({}, {"skip_rows": [99]}, "row 99, but the table ends at row 61"),
    ],
)
def test_a_key_that_does_not_fit_the_table_is_explained(tmp_path, added, settings, message):
    with pytest.raises(HstatError, match=message):
        preprocessed(tmp_path, TABLE.assign(**added), **settings)


def test_the_logarithm_of_the_target_is_analysed(tmp_path):
    result = preprocessed(tmp_path, TABLE.assign(y=np.exp(TABLE["y"])), target_transform="log")
    np.testing.assert_allclose(result.table["y"], TABLE["y"], atol=1e-12)


def test_level_order_comes_first_and_makes_codes_a_category(tmp_path):
    table = TABLE.assign(grade=[3, 1, 2] * 20, y=["good", "poor"] * 30)
    order = {"site": ["north"], "grade": [3, 2, 1], "y": ["poor", "good"]}
    result = preprocessed(tmp_path, table, level_order=order)
    assert list(result.table["site"].cat.categories) == ["north", "None", "east"]
    assert list(result.table["grade"].cat.categories) == ["3", "2", "1"]
    assert result.table["grade"].tolist() == ["3", "1", "2"] * 20
    assert result.record["class_order"] == ["poor", "good"]


@pytest.mark.parametrize("save", [as_text, lambda rows: as_workbook(data=rows)])
def test_skip_rows_counts_as_excel_does(tmp_path, save):
    header, *rows = rows_of(TABLE)
    content = save([["Title"], [], header, ["junk", 1], *rows[:9], [], *rows[9:]])
    assert_same(preprocessed(tmp_path, content, skip_rows=[4, 5, 15]).table, TABLE.drop([0, 9]))


WITH_DIGITS = [" 10^9/L", "×10⁹/L", "mg/100g", " L/100km", " mL/min/1.73m2", " 1/s", " g/100 mL"]


def test_numbers_with_an_ending_that_is_not_understood_stop_the_run(tmp_path):
    with pytest.raises(HstatError, match="'y' holds more than a number"):
        preprocessed(tmp_path, rows_of(TABLE, y=lambda value: f"{value:g} per 5 g"))
    table = TABLE.assign(dose=TABLE["y"] + 0.001)
    with pytest.raises(HstatError, match="'dose' holds more than a number"):
        preprocessed(tmp_path, rows_of(table, dose=lambda value: f"{value:g} per 5 g"))


@pytest.mark.parametrize(
    "unit", ["㎡", "元/月", "室", " kg", "°C", " mg·L-1", "m2", "元", " km/h", *WITH_DIGITS]
)
def test_one_unit_throughout_is_read_and_recorded(tmp_path, unit):
    def written(value):
        return f"{value:g}{unit}"

    result = preprocessed(tmp_path, rows_of(TABLE, count=written, y=written))
    assert_same(result.table, TABLE)
    assert result.record["units"] == {"count": unit.strip(), "y": unit.strip()}


@pytest.mark.parametrize(
    "levels",
    [["3室2厅", "2室2厅"], ["1st", "2nd"], ["1001A", "1002A"], ["1号", "2号"], ["5 mg", "no"]],
)
def test_labels_that_start_with_a_number_are_levels(tmp_path, levels):
    assert preprocessed(tmp_path, TABLE.assign(x=levels * 30)).table["x"].tolist() == levels * 30


def test_numbers_with_a_unit_are_levels_on_request_and_as_a_target_of_grades(tmp_path):
    table = TABLE.assign(rooms=["1室", "2室"] * 30, y=["1级", "2级", "3级"] * 20)
    result = preprocessed(tmp_path, table, categorical_cols=["rooms"])
    assert (
        result.table[["rooms", "y"]].to_numpy().tolist()
        == table[["rooms", "y"]].to_numpy().tolist()
    )


@pytest.mark.parametrize(
    ("target", "names"),
    [
        (TABLE["dose"] + TABLE["count"], ["dose", "count"]),
        ((TABLE["price"] / (TABLE["dose"])).round(1), ["dose", "price"]),
        (pd.cut(TABLE["dose"], [0, 1, 3, 5], labels=list("BAC")), ["dose"]),
        (TABLE["dose"] + TABLE["count"] + (TABLE["y"] / 10).round(2), []),
        (TABLE["y"] > 0, []),
    ],
    ids=["sum", "ratio", "bins", "sum with noise", "unrelated classes"],
)
def test_a_target_that_features_determine_is_pointed_out(tmp_path, target, names):
    result = preprocessed(tmp_path, TABLE.assign(y=target))
    assert list(result.noted("determines the target").index) == names


def test_duplicate_rows_are_kept_counted_and_traced(tmp_path):
    result = preprocessed(tmp_path, pd.concat([TABLE, TABLE[:7]]))
    assert result.record["duplicate_rows"] == result.noted("duplicate rows")["count"].item() == 7
    assert pd.read_parquet(result.files.rows)["first_copy"].tolist() == [*range(60), *range(7)]


def test_an_old_export_gets_the_rows_and_columns_that_its_workbook_records(tmp_path):
    table = TABLE.assign(rooms=["1室", "2室"] * 30)
    table.loc[:9, "count"] = np.nan
    read = table.drop([20, 59])
    record = [["column", "decision", "count", "detail"], [None, "read", 58, None]]
    record += [[name, "number", None, None] for name in ("dose", "count")]
    record += [["rooms", "category", 2, None], ["price", "identifier", None, None]]
    raw = [list(read), *read.astype(object).where(read.notna(), None).to_numpy().tolist()]
    workbook = as_workbook(**{"Raw data": raw, "Preparation": record})
    (tmp_path / "HStat-Friedman_results_1.xlsx").write_bytes(workbook)
    table.to_csv(tmp_path / "table.csv", index=False)
    exported = DatasetConfig(path=str(tmp_path / "table.csv"), target_column="y").model_dump()
    keys = table_keys(exported, tmp_path)
    changed = {key: value for key, value in keys.items() if value != exported[key]}
    expected = read[10:][["dose", "count", "rooms", "y"]].astype({"rooms": "category"})
    assert_same(preprocessed(tmp_path, table, **changed).table, expected)
