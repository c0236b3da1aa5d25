"""A file as people save it gives the clean file's numbers."""

import csv
import datetime
import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from saved_tables import as_text, as_workbook, assert_same, clean_table, preprocessed, rows_of

from hstat.reading import numbers, read_table
from hstat.reading.cells import parse_number

SWAP_MARKS = str.maketrans(".,", ",.")
FULL_WIDTH = str.maketrans("0123456789.-", "０１２３４５６７８９．－")
# A file that is longer than its first rows is parsed to numbers at once.
short_and_long = pytest.mark.parametrize("length", [30, 450])


def with_commas(rows):
    return [[cell.translate(SWAP_MARKS) for cell in row] for row in rows]


def native_rows(table):
    return [list(table), *table.astype(object).to_numpy().tolist()]


LAYOUTS = {
    "clean": as_text,
    "semicolons": lambda rows: as_text(rows, ";"),
    "tabs": lambda rows: as_text(rows, "\t"),
    "pipes": lambda rows: as_text(rows, "|"),
    "aligned with spaces": lambda rows: "\n".join("".join(f"{c:>14}" for c in r) for r in rows),
    "decimal commas": lambda rows: as_text(with_commas(rows), ";"),
    "decimal commas and tabs": lambda rows: as_text(with_commas(rows), "\t"),
    "quoted decimal commas": lambda rows: as_text(with_commas(rows)),
    "windows line ends": lambda rows: as_text(rows, end="\r\n"),
    "old mac line ends": lambda rows: as_text(rows, end="\r"),
    "doubled carriage returns": lambda rows: as_text(rows, end="\r\r\n"),
    "no last line end": lambda rows: as_text(rows).rstrip(),
    "all quoted": lambda rows: as_text(rows, quoting=csv.QUOTE_ALL),
    "spaces before quotes": lambda rows: as_text(rows, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "stray spaces": lambda rows: [[f" {cell}\u00a0 " for cell in row] for row in rows],
    "gzip": lambda rows: gzip.compress(as_text(rows).encode()),
    "separator hint": lambda rows: "sep=;\n" + as_text(rows, ";"),
    "title": lambda rows: [["Trial 3, spring"], [], *rows],
    "padded title": lambda rows: [["Trial", "", "", "", ""], [""] * 5, *rows],
    "export details": lambda rows: [["Exported", "2024-01-31"], ["Rows", "30"], *rows],
    "group names": lambda rows: [["Inputs", "", "", "Place", "Result"], *rows],
    "target named above": lambda rows: [["Inputs", "", "", "", "y"], [*rows[0][:4], ""], *rows[1:]],
    "units": lambda rows: [rows[0], ["mg", "$", "-", "", "kg"], *rows[1:]],
    "empty rows": lambda rows: [[], *rows[:5], [], [""] * 5, [" "], *rows[5:], [], [""] * 5],
    "empty columns": lambda rows: [["", *row[:2], "", *row[2:], "", ""] for row in rows],
    "separator after data rows": lambda rows: [rows[0], *([*row, ""] for row in rows[1:])],
    "repeated header": lambda rows: [*rows[:-3], rows[0], *rows[-3:]],
    "footnotes": lambda rows: [*rows, [], ["Source: survey", " 2020"], ["* estimated"]],
    "comment between rows": lambda rows: [*rows[:9], ["# second day"], *rows[9:]],
    "total": lambda rows: [
        *rows,
        ["合计", *(sum(float(row[n]) for row in rows[1:]) if n != 3 else "" for n in range(1, 5))],
    ],
    "unnamed index": lambda rows: [[str(n * 3 or ""), *row] for n, row in enumerate(rows)],
    "row names of R": lambda rows: as_text(
        [rows[0], *([f"r{n}", *row] for n, row in enumerate(rows[1:]))], " ", quoting=csv.QUOTE_ALL
    ),
}


@short_and_long
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_changes_no_number(tmp_path, layout, length):
    table = clean_table(length)
    result = preprocessed(tmp_path, LAYOUTS[layout](rows_of(table)))
    assert_same(result.table, table)
    assert len(result.raw) == length


@short_and_long
@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("utf-8", ["剂量", "价格", "数量", "地点", "产量"]),
        ("utf-8", ["°C", "price", "count", "site", "y"]),
        ("utf-8-sig", ["剂量", "价格", "数量", "地点", "产量"]),
        ("utf-16", ["剂量", "价格", "数量", "地点", "产量"]),
        ("utf-16-le", ["dose", "price", "count", "site", "y"]),
        ("gbk", ["剂量", "价格", "数量", "地点", "产量"]),
        ("big5", ["劑量", "價格", "數量", "地點", "產量"]),
        ("cp950", ["劑量", "價格", "數量", "哪裏", "產量"]),
        ("big5", ["身高", "體重", "count", "site", "y"]),
        ("big5", ["x1", "x2", "x3", "x4", "高度"]),
        ("cp1252", ["temp °C", "price", "count", "site", "y"]),
        ("utf-8", ["α", "β", "count", "site", "y"]),
        ("gbk", ["x1", "x2", "x3", "x4", "产量"]),
        ("cp1252", ["temp °C", "µg", "count", "site", "y"]),
        ("cp1252", ["température", "coût €", "quantité", "région", "Größe"]),
    ],
)
def test_encoding_is_found(tmp_path, encoding, names, length):
    table = clean_table(length).set_axis(names, axis=1)
    content = as_text(rows_of(table), end="\r\n").encode(encoding)
    assert_same(preprocessed(tmp_path, content, target_column=names[-1]).table, table)


def test_encoding_can_be_given(tmp_path):
    table = clean_table().rename(columns={"dose": "доза"})
    content = as_text(rows_of(table)).encode("cp1251")
    assert_same(preprocessed(tmp_path, content, encoding="cp1251").table, table)


@short_and_long
@pytest.mark.parametrize(
    "written",
    [
        lambda value: f"{value:,.2f}",
        lambda value: f"{value:,.2f}".translate(SWAP_MARKS),
        lambda value: f"{value:,.2f}".replace(",", "\u202f").replace(".", ","),
        lambda value: f"{value:,.2f}".replace(",", "'"),
        lambda value: f"${value:,.2f}",
        lambda value: f"{value:.2f} €",
        lambda value: f"￥{value}",
        lambda value: f"{value}元",
        lambda value: f"'{value}",
        lambda value: f"{value:.10E}",
        lambda value: str(value).translate(FULL_WIDTH),
    ],
)
def test_dressed_numbers_keep_their_values(tmp_path, written, length):
    table = clean_table(length)
    assert_same(preprocessed(tmp_path, rows_of(table, price=written)).table, table)


def test_percentages_are_fractions_as_in_a_spreadsheet(tmp_path):
    table = clean_table()
    rows = rows_of(table, dose=lambda value: f"{value * 100:.0f}%")
    assert_same(preprocessed(tmp_path, rows).table, table)


@pytest.mark.parametrize(
    ("cell", "value"),
    [("(1,200.5)", -1200.5), ("−3", -3), ("-$4", -4), ("$-4", -4), ("12,34,567", 1234567)],
)
def test_signs_and_groups_are_read(cell, value):
    assert parse_number(cell).point == value


@pytest.mark.parametrize(
    "cell", ["10²", "①", "1 2", "1,2,3", "--1", "1-2", "<5", "-", "1_0", "1.2.3"]
)
def test_what_only_resembles_a_number_is_none(cell):
    assert parse_number(cell) is None


@settings(derandomize=True, deadline=None)
@given(st.floats(-1e12, 1e12), st.integers(0, 6))
def test_grouped_digits_read_back_under_either_mark(value, decimals):
    written, expected = f"{value:,.{decimals}f}", float(f"{value:.{decimals}f}")
    assert parse_number(written).point == expected
    assert parse_number(written.translate(SWAP_MARKS)).comma == expected


@short_and_long
def test_floats_survive_to_the_last_bit(tmp_path, length):
    random = np.random.default_rng(1)
    values = random.normal(size=(length, 3)) * 10.0 ** random.integers(-30, 30, (length, 3))
    table = pd.DataFrame(values, columns=["a", "b", "y"])
    assert_same(preprocessed(tmp_path, table).table, table)


def test_another_column_settles_thousands(tmp_path):
    table = clean_table().assign(count=lambda table: table["count"] * 37 + 1000)
    rows = rows_of(table, count=lambda value: f"{value:,.0f}")
    assert_same(preprocessed(tmp_path, rows).table, table)
    assert_same(preprocessed(tmp_path, as_text(with_commas(rows), ";")).table, table)


@short_and_long
@pytest.mark.parametrize(
    "marker",
    ["", "NA", "N/A", "NaN", "null", "?", "#N/A", "#DIV/0!", "inf", "-Inf", "None", "1e999"],
)
def test_a_marker_among_numbers_is_missing(tmp_path, marker, length):
    table = clean_table(length)
    rows = rows_of(table)
    rows[1][0] = rows[-1][2] = marker
    assert_same(preprocessed(tmp_path, rows, missing="drop").table, table[1:-1])


@short_and_long
@pytest.mark.parametrize("marker", [-200, "-200", "-200,0"])
def test_a_numeric_marker_matches_however_it_is_written(tmp_path, marker, length):
    table = clean_table(length)
    rows = with_commas(rows_of(table))
    rows[1][0], rows[2][0], rows[-1][1] = "-200", "-200,0", "n.d."
    result = preprocessed(
        tmp_path, as_text(rows, ";"), missing_values=[marker, "n.d."], missing="drop"
    )
    assert_same(result.table, table[2:-1])
    assert result.raw["dose"][:2].tolist() == [-200, -200]


def test_a_missing_category_loses_no_row_and_none_is_a_level(tmp_path):
    rows = rows_of(clean_table())
    rows[1][3], rows[2][3], rows[3][3] = "", "NA", "Na"
    site = preprocessed(tmp_path, rows).table["site"]
    assert site.isna().tolist() == [True] * 2 + [False] * 28
    assert list(site.cat.categories) == ["Na", "None", "east", "north"]


@short_and_long
def test_quoted_cells_keep_separators_quotes_and_line_breaks(tmp_path, length):
    table = clean_table(length)
    table["site"] = table["site"].cat.rename_categories(['5" pipe', "a,b;c", "two\nlines"])
    assert_same(preprocessed(tmp_path, rows_of(table)).table, table)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_long_file_with_a_note_is_parsed_to_numbers_at_once(tmp_path, monkeypatch, encoding):
    monkeypatch.delattr(numbers, "plain_numbers")
    table = clean_table(450)[["site", "dose", "price", "count", "y"]]
    table["site"] = table["site"].cat.rename_categories(["北部", "南部", "西部"])
    rows = [["试验数据"], [], *with_commas(rows_of(table))]
    rows[420:420] = [[], ["第二批"]]
    result = preprocessed(tmp_path, as_text(rows, ";", "\r\n").encode(encoding))
    assert_same(result.table, table)
    assert pd.read_parquet(result.files.rows)["row"].tolist() == [*range(4, 421), *range(423, 456)]


@pytest.mark.parametrize("row", [397, 398, 399, 449])
def test_a_line_break_in_a_cell_survives_the_end_of_the_first_rows(tmp_path, row):
    table = clean_table(450)[["dose", "y", "site"]].astype({"site": "str"})
    table.loc[row, "site"] = "see\n1,2,north"
    assert preprocessed(tmp_path, table).table["site"].tolist() == table["site"].tolist()


@pytest.mark.parametrize("names", [["2018", "2019", "2020", "site", "y"], list("01234")])
def test_numbers_can_be_headers(tmp_path, names):
    table = clean_table().assign(site=np.linspace(1, 2, 30)).set_axis(names, axis=1)
    result = preprocessed(tmp_path, table, target_column=int(names[2]))
    assert_same(result.table[names], table)


@short_and_long
def test_a_header_of_wavelengths_is_found_below_group_names_and_when_repeated(tmp_path, length):
    names = ["site", "400", "402.5", "405", "407.5"]
    table = clean_table(length)[["site", "dose", "price", "count", "y"]].set_axis(names, axis=1)
    header, *rows = rows_of(table)
    content = [["", *["Reflectance"] * 3, "Result"], header, *rows[:-3], header, *rows[-3:]]
    assert_same(preprocessed(tmp_path, content, target_column=407.5).table, table)


def test_a_row_of_data_that_equals_a_header_of_numbers_stays(tmp_path):
    table = pd.DataFrame([[n % 4, n % 3, n] for n in range(2, 30)] + [[0, 1, 2]], columns=[*"012"])
    assert_same(preprocessed(tmp_path, table, target_column=2).table, table.astype(float))


def test_years_alone_can_be_headers_below_a_title(tmp_path):
    table = clean_table()[["dose", "price", "y"]].set_axis(["2018", "2019", "2020"], axis=1)
    rows = [["Source", "Yearbook"], *native_rows(table)]
    rows[1] = [2018, 2019, 2020]
    assert_same(preprocessed(tmp_path, as_workbook(s=rows), target_column=2020.0).table, table)


def test_a_table_of_words_alone_has_its_header_found(tmp_path):
    words = np.random.default_rng(0).choice(["low", "high"], (20, 3)).tolist()
    result = preprocessed(tmp_path, [["Survey"], ["a", "b", "y"], *words])
    assert result.table.astype(str).to_numpy().tolist() == words


def test_names_match_in_another_case_or_spacing(tmp_path):
    table = clean_table().rename(columns={"y": "Crop Yield（kg）"})
    result = preprocessed(tmp_path, table, target_column="crop_yield (kg)", exclude_cols=[" DOSE"])
    assert_same(result.table, table.drop(columns="dose"))
    assert result.noted("name matched")["detail"]["dose"] == " DOSE"


def test_column_names_alone_mean_that_there_is_no_header(tmp_path):
    table = clean_table()
    assert_same(preprocessed(tmp_path, rows_of(table)[1:], column_names=list(table)).table, table)


def test_header_row_counts_from_one_and_column_names_replace_it(tmp_path):
    table = clean_table()
    rows = [["Title"], [], ["a"] * 5, *rows_of(table)[1:]]
    assert_same(preprocessed(tmp_path, rows, header_row=3, column_names=list(table)).table, table)


def test_header_row_zero_numbers_the_columns(tmp_path):
    table = clean_table().set_axis([f"column_{n}" for n in range(1, 6)], axis=1)
    result = preprocessed(tmp_path, rows_of(table)[1:], header_row=0, target_column="column_5")
    assert_same(result.table, table)


def test_a_row_of_sums_without_a_label_is_no_data(tmp_path):
    table = clean_table()
    sums = [table[name].sum() if name != "site" else "" for name in table]
    result = preprocessed(tmp_path, [*rows_of(table), sums])
    assert_same(result.table, table)
    assert result.noted("total row skipped")["count"].item() == 1


def test_a_last_row_that_adds_up_by_chance_is_data(tmp_path):
    table = pd.DataFrame({"a": [1, -1] * 9 + [1, 1], "b": [-1, 1] * 9 + [-1, -1], "y": range(20)})
    assert_same(preprocessed(tmp_path, table).table, table.astype(float))


def test_a_numeric_marker_among_percentages_is_missing(tmp_path):
    table = clean_table()
    rows = rows_of(table, dose=lambda value: f"{value * 100:.0f}%")
    rows[1][0] = "-999"
    assert_same(preprocessed(tmp_path, rows, missing_values=[-999]).table, table[1:])


def test_a_level_called_average_is_data_in_the_last_row_too(tmp_path):
    table = clean_table()[["site", "dose", "y"]]
    table["site"] = pd.Categorical(["Good", "Average"] * 15)
    assert_same(preprocessed(tmp_path, table).table, table)


def test_levels_that_look_the_same_are_one_level(tmp_path):
    typed = [
        "café A",
        "café A",
        "cafe\u0301 A",
        "café\u00a0 A",
        "café Ａ",
        "café A\u200b",
        "Aa",
        "AA",
        "B",
        "B",
    ]
    result = preprocessed(tmp_path, clean_table().assign(site=typed * 3, y=typed * 3))
    expected = (["café A"] * 6 + ["Aa", "AA", "B", "B"]) * 3
    assert result.table["site"].tolist() == result.table["y"].tolist() == expected
    assert list(result.noted("spellings merged").index) == ["site", "y"]


def test_raw_keeps_codes_markers_and_unused_columns(tmp_path):
    codes = [f"{n:05}" for n in range(30)]
    cards = [f"1101011990010{n:05}" for n in range(30)]
    table = clean_table().assign(code=codes, card=cards, country=["NA", "ZA"] * 15)
    raw = preprocessed(tmp_path, table, feature_cols=["dose", "price"]).raw
    assert_same(raw, table.astype({"site": "str", "count": "int64"}))


def test_a_workbook_with_empty_sheets_titles_and_text_numbers(tmp_path):
    table = clean_table()
    rows = native_rows(table)
    rows[3][1] = f" {rows[3][1]:,} "
    rows[4][0] = str(rows[4][0])
    rows = [[None, "Trial"], [], *([None, *row] for row in rows)]
    content = as_workbook(blank=[], data=rows, notes=[["Measured in May"]])
    assert_same(preprocessed(tmp_path, content, "table.xlsx").table, table)


def test_a_decimal_comma_does_not_touch_the_numbers_that_a_sheet_stores(tmp_path):
    table = clean_table().assign(dose=np.arange(1001, 1031) / 1000)
    table.loc[5, "dose"] = 2.5
    rows = native_rows(table)
    rows[6][0] = "2,5"
    assert_same(preprocessed(tmp_path, as_workbook(data=rows), decimal=",").table, table)


def test_a_sheet_gives_errors_as_missing_and_dates_as_dates(tmp_path):
    table = clean_table()
    days = [datetime.date(2024, 1, 1 + n % 3) for n in range(30)]
    rows = native_rows(table.assign(day=days))
    rows[1][0] = "#DIV/0!"
    result = preprocessed(tmp_path, as_workbook(data=rows))
    assert_same(result.table, table[1:])
    assert list(result.noted("date or time").index) == ["day"]


def test_a_cell_merged_down_belongs_to_each_of_its_rows(tmp_path):
    table = clean_table().assign(site=pd.Categorical(["east"] * 10 + ["north"] * 20))
    content = as_workbook(data=native_rows(table), merged=["D2:D11", "D12:D31"])
    assert_same(preprocessed(tmp_path, content).table, table)


@pytest.mark.parametrize("sheet", ["second", "Second ", 2])
def test_a_sheet_is_chosen_by_name_or_position(tmp_path, sheet):
    table = clean_table()
    content = as_workbook(first=native_rows(table[:20]), second=native_rows(table))
    assert_same(preprocessed(tmp_path, content, sheet=sheet).table, table)


def test_xls_is_read(tmp_path):
    table = clean_table()
    workbook, content = xlwt.Workbook(), io.BytesIO()
    workbook.add_sheet("blank")
    sheet = workbook.add_sheet("data")
    for (row, column), value in np.ndenumerate(np.array(native_rows(table), object)):
        sheet.write(row, column, value)
    workbook.save(content)
    assert_same(preprocessed(tmp_path, content.getvalue(), "table.xls").table, table)


def test_ods_is_read(tmp_path):
    def cell(value):
        if isinstance(value, str):
            kind, text = 'office:value-type="string"', f"<text:p>{value}</text:p>"
        else:
            kind, text = f'office:value-type="float" office:value="{value}"', ""
        return f"<table:table-cell {kind}>{text}</table:table-cell>"

    table = clean_table()
    rows = (
        f"<table:table-row>{''.join(map(cell, row))}</table:table-row>"
        for row in native_rows(table)
    )
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<table:table table:name="s">{"".join(rows)}</table:table>'
        )
    assert_same(preprocessed(tmp_path, content.getvalue(), "table.ods").table, table)


def test_content_and_not_the_extension_decides_the_format(tmp_path):
    table = clean_table()
    assert_same(preprocessed(tmp_path, as_text(rows_of(table), "\t"), "text.xls").table, table)
    assert_same(preprocessed(tmp_path, as_workbook(s=native_rows(table)), "book.csv").table, table)


def test_parquet_keeps_its_types_and_its_order_of_levels(tmp_path):
    table = clean_table()
    table["site"] = table["site"].cat.reorder_categories(["north", "east", "None"])
    saved = table.astype({"count": "Int16", "price": "str"}).set_axis(np.arange(30) ** 2)
    saved = saved.assign(
        when=pd.date_range("2024", periods=30, tz="UTC"), tags=[[1, n] for n in range(30)]
    )
    assert_same(preprocessed(tmp_path, saved.to_parquet(), "table.parquet").table, table)


def test_a_sheet_of_settings_is_read_as_text(tmp_path):
    path = tmp_path / "datasets.xlsx"
    path.write_bytes(
        as_workbook(s=[["name", "target", "sheet"], ["NA", 2020, None], ["b", "y", 3]])
    )
    frame = read_table(path, as_text=True).frame
    assert frame.fillna("").to_numpy().tolist() == [["NA", "2020", ""], ["b", "y", "3"]]
