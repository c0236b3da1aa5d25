"""Rows and cells that look like data but are not, and the reverse."""

import io
import itertools
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from saved_tables import as_workbook, assert_same, clean_table, preprocessed

from hstat.errors import HstatError
from hstat.presentation.remarks import remarks

TABLE = clean_table(60).drop(columns="site")
VALUES = TABLE.to_numpy()
HEADER = ["name", *TABLE]
ROWS = [[f"S{number}", *row] for number, row in enumerate(VALUES.tolist())]
SD = VALUES.std(0, ddof=1)
CV = 100 * SD / VALUES.mean(0)


def row(label, values):
    return [label, *np.round(values, 2).tolist()]


@pytest.mark.parametrize(
    "footer",
    [
        [row("SD", SD)],
        [row("Max", VALUES.max(0))],
        [row("CV(%)", CV)],
        [row("平均值 Mean", VALUES.mean(0))],
        [row("最大值", VALUES.max(0)), row("标准差", SD)],
        [["Total", *VALUES.sum(0)[:2], 3.5, 0.7]],
        [["合计", 1, 2, 3, ""]],
    ],
)
def test_closing_statistics_are_skipped(tmp_path, footer):
    assert_same(preprocessed(tmp_path, [HEADER, *ROWS, *footer]).table, TABLE)


@pytest.mark.parametrize("labels", [str, "category"])
def test_a_total_is_skipped_in_parquet_too(tmp_path, labels):
    saved = pd.DataFrame([*ROWS, row("Total", VALUES.sum(0))], columns=HEADER)
    content = saved.astype({"name": labels}).to_parquet()
    assert_same(preprocessed(tmp_path, content, "table.parquet").table, TABLE)


@pytest.mark.parametrize(
    "footer",
    [
        [row("", VALUES.mean(0))],
        [row("Mean", VALUES[:50].mean(0))],
        [row("全国", 1.02 * VALUES.sum(0))],
        [["", *VALUES.sum(0)[:2], 3.5, 0.7]],
        [["均值±标准差", *["1.5±0.2"] * 4]],
        [row("", VALUES.mean(0)), row("", SD)],
    ],
)
def test_a_likely_summary_without_proof_needs_the_config(tmp_path, footer):
    rows = list(range(62, 62 + len(footer)))
    with pytest.raises(HstatError, match=re.escape(f"skip_rows: {rows}")):
        preprocessed(tmp_path, [HEADER, *ROWS, *footer])
    assert_same(preprocessed(tmp_path, [HEADER, *ROWS, *footer], skip_rows=rows).table, TABLE)


def test_a_row_below_the_closing_statistics_needs_the_config(tmp_path):
    rows = [HEADER, *ROWS, row("最大值", VALUES.max(0)), row("国家标准", [1, 2, 3, 4])]
    with pytest.raises(HstatError, match=re.escape("skip_rows: [63]")):
        preprocessed(tmp_path, rows)


@pytest.mark.parametrize("keep_rows", [[62], "all"])
def test_the_config_overrules_proof(tmp_path, keep_rows):
    rows = [HEADER, *ROWS, row("Total", VALUES.sum(0))]
    assert len(preprocessed(tmp_path, rows, keep_rows=keep_rows).table) == 61


def test_scenarios_named_like_statistics_are_data_with_a_caution(tmp_path):
    names = [*(f"D{number}" for number in range(57)), "Minimum", "Average", "Maximum"]
    result = preprocessed(tmp_path, TABLE.assign(diet=names))
    assert_same(result.table, TABLE)
    assert result.noted("named like a summary")["detail"].tolist() == names[-3:]


@pytest.mark.parametrize("label", ["合计", "World"])
def test_a_total_under_the_header_is_skipped(tmp_path, label):
    rows = [HEADER, row(label, VALUES.sum(0)), *ROWS]
    assert_same(preprocessed(tmp_path, rows).table, TABLE)


@pytest.mark.parametrize("label", ["小计", "Subtotal", "Total"])
@pytest.mark.parametrize("place", [0, 10])
def test_subtotals_are_skipped(tmp_path, label, place):
    rows = [HEADER]
    for start in range(0, 60, 10):
        group = ROWS[start : start + 10]
        group.insert(place, row(label, VALUES[start : start + 10].sum(0)))
        rows += group
    assert_same(preprocessed(tmp_path, rows).table, TABLE)


def test_a_total_that_sums_up_nothing_stops_and_can_be_kept(tmp_path):
    rows = [HEADER, ["全国", *ROWS[0][1:]], *ROWS[1:]]
    with pytest.raises(HstatError, match=r"Row 2 is labelled '全国'.*keep_rows"):
        preprocessed(tmp_path, rows)
    kept = preprocessed(tmp_path, rows, categorical_cols=["name"], exclude_cols=["name"])
    assert_same(kept.table, TABLE)


@pytest.mark.parametrize("level", ["Total", "Mean", "全国", "合计"])
def test_a_level_named_like_a_total_is_data(tmp_path, level):
    assert len(preprocessed(tmp_path, TABLE.assign(kind=[level, "a", level] * 20)).table) == 60


@pytest.mark.parametrize("last", [[], [[0, 0, 0, 10.0]]])
def test_the_corner_and_the_centre_of_a_design_are_data(tmp_path, last):
    runs = [[*x, 10 + 1.5 * sum(x)] for x in itertools.product([-1, 0, 1], repeat=3)] + last
    assert len(preprocessed(tmp_path, [["a", "b", "c", "y"], *runs]).table) == len(runs)


@pytest.mark.parametrize("mark", ["—", "-", "/"])
def test_a_dash_in_a_text_target_is_missing(tmp_path, mark):
    table = TABLE.assign(y=["是", "否"] * 28 + [mark] * 4)
    assert preprocessed(tmp_path, table).table["y"].tolist() == ["是", "否"] * 28
    assert len(preprocessed(tmp_path, table, categorical_cols=["y"]).table) == 60
    with pytest.raises(HstatError, match=r"missing_values.*categorical_cols"):
        preprocessed(tmp_path, TABLE.assign(y=["是", "否", mark] * 20))


@pytest.mark.parametrize("classes", [["+", "-"] * 30, ["+", "++", "-"] * 20])
def test_minus_beside_plus_is_a_class(tmp_path, classes):
    assert preprocessed(tmp_path, TABLE.assign(y=classes)).table["y"].tolist() == classes


@pytest.mark.parametrize("name", ["反应时间", "循环次数", "dose_mg", "Cycle number"])
def test_a_quantity_that_counts_up_is_a_feature(tmp_path, name):
    table = TABLE.assign(**{name: np.arange(1.0, 61)})[[name, *TABLE]]
    result = preprocessed(tmp_path, table)
    assert_same(result.table, table)
    assert list(result.noted("counts the rows").index) == [name]


@pytest.mark.parametrize("name", ["instant", "rowid", "序号", "No.", "index"])
def test_a_named_counter_is_left_out(tmp_path, name):
    assert_same(preprocessed(tmp_path, TABLE.assign(**{name: np.arange(1, 61)})).table, TABLE)


@pytest.mark.parametrize("levels", [["1:10", "1:20", "1:30"], ["30:20", "20:30", "10:40"]])
def test_ratios_are_levels(tmp_path, levels):
    assert (
        preprocessed(tmp_path, TABLE.assign(mix=levels * 20)).table["mix"].tolist() == levels * 20
    )


@pytest.mark.parametrize("form", ["{}±0.1a", "{}×10^4", "{} (0.2)"])
def test_a_measurement_with_more_than_a_number_stops(tmp_path, form):
    with pytest.raises(HstatError, match="'ash' holds more than a number"):
        preprocessed(tmp_path, TABLE.assign(ash=TABLE["dose"].map(form.format)))


def formatted_as_percent(values, rows):
    cells = [["灰分(%)", *TABLE], *np.c_[values, VALUES].tolist()]
    workbook = openpyxl.load_workbook(io.BytesIO(as_workbook(data=cells)))
    for number in rows:
        workbook.active.cell(number, 1).number_format = "0.0%"
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()


def test_percentages_under_a_percent_header_are_fractions_with_a_caution(tmp_path):
    text = TABLE.assign(**{"灰分(%)": ["15.9%", "7%"] * 30})
    for content in (text, formatted_as_percent([0.159, 0.07] * 30, range(2, 62))):
        result = preprocessed(tmp_path, content)
        assert result.table["灰分(%)"].tolist() == [0.159, 0.07] * 30
        assert any(
            re.search(r"\(15.9%\).*divided by 100", line) for line in remarks(result.preparation)
        )


def test_a_percent_format_on_only_some_cells_stops(tmp_path):
    with pytest.raises(HstatError, match=r"12.6% \(row 3\) and 12.5 \(row 2\)"):
        preprocessed(tmp_path, formatted_as_percent([12.5, 0.126] * 30, range(3, 62, 2)))


@pytest.mark.parametrize("word", ["未检出", "n.d.", "<0.01"])
def test_a_mostly_undetected_column_stops_with_advice(tmp_path, word):
    table = TABLE.assign(Cd=[word if number % 10 else number / 8 for number in range(60)])
    with pytest.raises(HstatError, match=r"'Cd' holds numbers.*missing: keep.*half the limit"):
        preprocessed(tmp_path, table)


@pytest.mark.parametrize("name", ["备注", "说明", "Remarks", "notes", "comment 2"])
def test_a_few_repeated_remarks_are_free_text(tmp_path, name):
    result = preprocessed(tmp_path, TABLE.assign(**{name: ["复测"] * 3 + [""] * 57}))
    assert list(result.noted("free text").index) == [name]
