"""A file that cannot be read safely stops with its cause and the way out."""

import gzip
import io
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from saved_tables import as_text, as_workbook, assert_same, clean_table, preprocessed, rows_of

from hstat import limits
from hstat.errors import HstatError
from hstat.layout import DatasetFiles
from hstat.stages import preprocess

short_and_long = pytest.mark.parametrize("length", [30, 450])
ROWS = rows_of(clean_table())
TEXT = as_text(ROWS)


def refusal(folder, content, **settings):
    with pytest.raises(HstatError) as error:
        preprocessed(folder, content, **settings)
    assert not (folder / "results").exists()
    assert "table.csv" in str(error.value)
    return str(error.value)


@pytest.mark.parametrize(
    ("content", "settings", "expected"),
    [
        pytest.param("", {}, ["empty"], id="empty file"),
        pytest.param(ROWS[:1], {}, ["no rows"], id="header alone"),
        pytest.param(ROWS[1:], {}, ["no header", "column_names"], id="no header"),
        pytest.param(
            [[9.5, 2, -1, "east", -3], *ROWS[1:]],
            {"target_column": 2},
            ["no header", "column_names"],
            id="target's name among the data",
        ),
        pytest.param(
            [["a", "a", "b", "c", "y"], *ROWS[1:]],
            {},
            ["Duplicate", "'a'", "column_names"],
            id="duplicates",
        ),
        pytest.param(
            TEXT, {"column_names": list("abcdy")}, ["header_row: 1"], id="names over a header"
        ),
        pytest.param(
            ROWS[1:], {"column_names": list("aby")}, ["3", "5", "column_names"], id="too few names"
        ),
        pytest.param(TEXT, {"header_row": 99}, ["header_row"], id="header past the end"),
        pytest.param(
            TEXT, {"target_column": "prise"}, ["Did you mean 'price'"], id="misspelt target"
        ),
        pytest.param(
            TEXT, {"exclude_cols": ["cuont"]}, ["exclude_cols", "'count'"], id="misspelt exclusion"
        ),
        pytest.param(
            TEXT.replace("dose", "Price"),
            {"target_column": "PRICE"},
            ["'Price', 'price'"],
            id="two fit",
        ),
        pytest.param(
            TEXT.replace("dose", "доза").encode("cp1251"),
            {"target_column": "доза"},
            ["`encoding`"],
            id="garbled",
        ),
        pytest.param(
            TEXT.replace("dose", "剂量").encode("gbk"),
            {"encoding": "utf-8"},
            ["`encoding`"],
            id="wrong encoding",
        ),
        pytest.param(TEXT, {"encoding": "klingon"}, ["`encoding`"], id="unknown encoding"),
        pytest.param(as_text(ROWS, "~"), {}, ["`separator`"], id="unknown separator"),
        pytest.param(TEXT, {"decimal": ","}, ["'dose'", "`decimal`"], id="wrong decimal mark"),
        pytest.param(as_workbook(a=ROWS, b=ROWS), {}, ["'a', 'b'", "`sheet`"], id="several sheets"),
        pytest.param(as_workbook(a=ROWS), {"sheet": "b"}, ["'a'", "`sheet`"], id="unknown sheet"),
        pytest.param(as_workbook(a=ROWS)[:500], {}, ["damaged"], id="cut workbook"),
        pytest.param(gzip.compress(TEXT.encode())[:200], {}, ["cannot be read"], id="cut gzip"),
        pytest.param(clean_table().to_parquet()[:900], {}, ["parquet"], id="cut parquet"),
        pytest.param(np.random.default_rng(0).bytes(4000), {}, ["CSV"], id="no table"),
        pytest.param("<html><table></table></html>", {}, ["CSV"], id="web page"),
    ],
)
def test_the_message_names_the_cause(tmp_path, content, settings, expected):
    message = refusal(tmp_path, content, **settings)
    assert [part for part in expected if part not in message] == []


def test_a_missing_file_is_named_with_its_likely_spelling(tmp_path):
    (tmp_path / "table.csv").touch()
    with pytest.raises(HstatError, match=r"tabel\.csv.*does not exist.*'table\.csv'"):
        preprocess.run(
            DatasetFiles(tmp_path), 1, path=str(tmp_path / "tabel.csv"), target_column="y"
        )


@short_and_long
@pytest.mark.parametrize(("mark", "separator"), [(",", ","), (",", "\t"), (".", ";")])
def test_a_lone_mark_before_three_digits_is_ambiguous(tmp_path, mark, separator, length):
    rows = [["a", "b", "y"], *([f"1{mark}{n + 234}", n % 7, n * n] for n in range(length))]
    text = as_text(rows, separator)
    assert "`decimal`" in refusal(tmp_path, text)
    other = ".,".replace(mark, "")
    assert preprocessed(tmp_path, text, decimal=mark).table["a"][0] == 1.234
    assert preprocessed(tmp_path, text, decimal=other).table["a"][0] == 1234


def test_three_decimals_in_a_comma_separated_file_are_decimals(tmp_path):
    rows = [["a", "b", "y"], *([f"1.{n + 234}", n % 7, n * n] for n in range(30))]
    assert preprocessed(tmp_path, rows).table["a"][0] == 1.234


@short_and_long
@pytest.mark.parametrize("row", [1, -1])
@pytest.mark.parametrize("word", ["n.d.", "<0.01", "-", "about 3"])
def test_a_stray_word_among_numbers_is_named(tmp_path, word, row, length):
    table = clean_table(length)
    rows = rows_of(table)
    rows[row][0] = word
    number = row % len(rows) + 1
    message = refusal(tmp_path, rows)
    assert f"'dose' holds numbers, but also {word!r} (row {number})" in message
    assert "`missing_values`" in message
    assert_same(preprocessed(tmp_path, rows, missing_values=[word]).table, table.drop(number - 2))
    assert_same(
        preprocessed(tmp_path, rows, exclude_cols=["dose"]).table, table.drop(columns="dose")
    )


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (lambda value: "<LOD" if value < 3.5 else str(value), "missing_values"),
        (lambda value: f"<{value}" if value < 2 else str(value), "missing_values"),
        (lambda value: f"{value} kg" if value < 4 else f"{value} g", "mixes the units 'g', 'kg'"),
        (lambda value: f"{value} kg" if value < 4 else str(value), "with and without kg"),
        (lambda value: f"{value} kg" if value < 4 else "暂无", "missing_values"),
        (lambda value: f"{value}%" if value < 4 else str(value), "with and without %"),
        (lambda value: f"${value}" if value < 4 else f"€{value}", "mixes the units"),
        (lambda value: str(value).replace(".", "," if value > 4 else "."), "decimal mark"),
    ],
)
def test_damaged_numbers_become_neither_categories_nor_identifiers(tmp_path, written, expected):
    message = refusal(tmp_path, rows_of(clean_table(100), dose=written))
    assert "'dose'" in message
    assert expected in message


def test_codes_with_a_word_among_them_can_be_declared_a_category(tmp_path):
    table = clean_table().assign(count=["2", "3", "4+"] * 10)
    assert "categorical_cols" in refusal(tmp_path, table)
    result = preprocessed(tmp_path, table, categorical_cols=["count"])
    assert list(result.table["count"].cat.categories) == ["2", "3", "4+"]


@short_and_long
@pytest.mark.parametrize("row", [5, -1])
@pytest.mark.parametrize("change", [lambda row: row[1:], lambda row: ["1", *row]])
def test_a_row_with_a_cell_too_few_or_too_many_is_named(tmp_path, change, row, length):
    rows = rows_of(clean_table(length))
    rows[row] = change(rows[row])
    assert f"Row {row % len(rows) + 1} has" in refusal(tmp_path, rows)


def test_a_header_one_name_short_shifts_no_column(tmp_path):
    rows = [["id", *ROWS[0]], *([n, *row, 1] for n, row in enumerate(ROWS[1:]))]
    assert "7 cells, but 6 columns" in refusal(tmp_path, rows)


def test_an_ambiguous_number_is_noticed_late_in_a_long_file(tmp_path):
    rows = [["a", "b", "y"], *([n % 9, n % 7, n] for n in range(450)), ["1.234", 1, 1]]
    assert "`decimal`" in refusal(tmp_path, as_text(rows, ";"))


def test_remarks_may_be_left_off_the_end_of_a_row(tmp_path):
    rows = [[*ROWS[0], "remarks"], [*ROWS[1], "checked twice"], *ROWS[2:]]
    assert_same(preprocessed(tmp_path, rows).table, clean_table())


@short_and_long
def test_an_unclosed_quote_does_not_swallow_rows(tmp_path, length):
    lines = clean_table(length)[["dose", "y", "site"]].to_csv(index=False).splitlines()
    lines[-8] = '1.5,2.5,"east'
    assert f"row {length - 6} is not closed" in refusal(tmp_path, "\n".join(lines))


@short_and_long
@pytest.mark.parametrize("save", [lambda table: table, pd.DataFrame.to_parquet])
@pytest.mark.parametrize(
    ("limit", "size"), [("MAX_ROWS", 25), ("MAX_COLUMNS", 4), ("MAX_LEVELS", 2)]
)
def test_a_table_past_a_limit_is_refused(tmp_path, monkeypatch, limit, size, save, length):
    monkeypatch.setattr(limits, limit, size)
    assert "limit" in refusal(tmp_path, save(clean_table(length)))


@pytest.mark.parametrize("levels", [["男", "女"], ["是", "否"], ["高", "中", "低"]])
@pytest.mark.parametrize("encoding", ["gbk", "big5"])
def test_a_few_chinese_levels_under_english_headers_are_asked_about(tmp_path, encoding, levels):
    column = (levels * 15)[:30]
    content = clean_table().assign(site=column).to_csv(index=False).encode(encoding)
    assert re.search(f"'{' '.join(levels)}' in {encoding}.*`encoding`", refusal(tmp_path, content))
    assert preprocessed(tmp_path, content, encoding=encoding).table["site"].tolist() == column


@pytest.mark.parametrize("names", [["状态"], ["农村"], ["女"], ["血压", "冬"], ["农村", "氮"]])
def test_a_short_header_that_the_detector_misreads_is_asked_about(tmp_path, names):
    table = clean_table().rename(columns=dict(zip(["dose", "price"], names, strict=False)))
    message = refusal(tmp_path, table.to_csv(index=False).encode("gbk"))
    assert re.search(f"'{' '.join(names)}' in gbk.*`encoding`", message)


@pytest.mark.parametrize("column", [0, 4])
def test_formulas_without_saved_values_say_to_save_the_workbook(tmp_path, column):
    rows = [ROWS[0], *([*row[:column], "=C2*2", *row[column + 1 :]] for row in ROWS[1:])]
    message = refusal(tmp_path, as_workbook(data=rows))
    assert re.search(f"'{ROWS[0][column]}' has formulas.*Open the workbook.*save it", message)


@short_and_long
def test_a_very_long_cell_is_read(tmp_path, length):
    table = clean_table(length).assign(notes=["x" * 200_000, *[""] * (length - 1)])
    result = preprocessed(tmp_path, table)
    assert_same(result.table, clean_table(length))
    assert len(result.raw["notes"][0]) == 200_000


@pytest.mark.parametrize("cell", ["XFD5000", "XFD3", "XFD1048576"])
def test_a_stray_cell_far_from_the_table_changes_nothing(tmp_path, cell):
    table = clean_table().assign(site=pd.Categorical(["east"] * 10 + ["north"] * 20))
    rows = [list(table), *table.to_numpy().tolist()]
    workbook = openpyxl.load_workbook(io.BytesIO(as_workbook(data=rows, merged=["D2:D11"])))
    workbook.active[cell] = 1
    workbook.save(content := io.BytesIO())
    assert_same(preprocessed(tmp_path, content.getvalue()).table, table)


def test_an_ods_sheet_with_a_far_off_cell_is_refused(tmp_path):
    cell = '<table:table-cell office:value-type="float" office:value="1"/>'
    far = f'<table:table-cell table:number-columns-repeated="16383"/>{cell}'
    rows = f'<table:table-row table:number-rows-repeated="5000">{cell}</table:table-row>'
    rows += f"<table:table-row>{far}</table:table-row>"
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("content.xml", f'<table:table table:name="s">{rows}</table:table>')
    assert "empty cells" in refusal(tmp_path, content.getvalue())


@pytest.mark.parametrize(
    ("start", "repeated", "times", "words"),
    [
        (b"a,b,y\n", b"1" * 10**6, 4_000, "A line is longer"),
        (b"a,b,y\n", b"1" * 10**6 + b"\n", 4_000, "unpacks to over"),
        (",".join(f"x{n}" for n in range(99)).encode() + b",y\n", b"\n" * 10**6, 1, "empty cells"),
    ],
    ids=["one line", "many lines", "empty lines"],
)
def test_a_small_archive_of_a_huge_file_is_refused(tmp_path, start, repeated, times, words):
    content = gzip.compress(start) + gzip.compress(repeated) * times
    assert words in refusal(tmp_path, content)
