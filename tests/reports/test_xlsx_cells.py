"""Three programs that did not write the workbook must agree on its cells."""

import datetime
import re
import shutil
import subprocess
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from hstat.presentation.xlsx import Sheet, write_workbook, writer

PRINTABLE = [
    "=1+1",
    '=HYPERLINK("x")',
    "+SUM(A1)",
    "@cmd",
    "#N/A",
    "007",
    "<b>bold</b> &amp; ]]>",
    "https://example.org/a?b=1",
    "_x000D_",
    "温度（℃）😀",
    "  spaces  ",
    "{a} $b$",
]
CONTROL = ["bell\x07", "nul\x00l", "tab\there", "two\nlines", "cr\r\nlf", "\uffff"]


def written(folder, table, **options):
    path = folder / "book.xlsx"
    write_workbook([Sheet("表", table, **options)], path)
    return path


def by_calamine(path):
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python(skip_empty_area=False)


def by_openpyxl(path):
    return openpyxl.load_workbook(path).worksheets[0]


def test_text_stays_text_in_cells_and_headers(tmp_path):
    path = written(tmp_path, pd.DataFrame([PRINTABLE], columns=PRINTABLE))
    page = by_openpyxl(path)
    assert by_calamine(path) == [PRINTABLE, PRINTABLE]
    assert [list(row) for row in page.values] == [PRINTABLE, PRINTABLE]
    assert {(cell.data_type, cell.hyperlink) for row in page for cell in row} == {("s", None)}


def test_control_characters_come_back(tmp_path):
    # calamine decodes the codes up to _x00FF_ only.
    texts = CONTROL[:-1]
    assert by_calamine(written(tmp_path, pd.DataFrame([CONTROL])))[1][:-1] == texts


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(
            st.floats(allow_nan=False, allow_infinity=False),
            st.text("_x005FD\x01\r\n <&\"'=中", min_size=1),
            st.booleans(),
        ),
        min_size=1,
    ),
    st.booleans(),
)
def test_any_table_comes_back_exactly(tmp_path_factory, rows, is_data):
    path = written(tmp_path_factory.mktemp("book"), pd.DataFrame(rows), is_data=is_data)
    assert by_calamine(path)[1:] == [list(row) for row in rows]


@pytest.mark.skipif(not shutil.which("libreoffice"), reason="LibreOffice is not installed")
def test_libreoffice_shows_text_as_text_and_no_tiny_number_as_zero(tmp_path):
    numbers = [1e-300, -3e-12, 4e-5, 0.00099, 0.25, 1234.5, -3e15, 0, 7, 1e-3, 99999999.5, 0.5]
    table = pd.DataFrame({"text": PRINTABLE, "number": numbers, "flag": True})
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    as_shown = "csv:Text - txt - csv (StarCalc):44,34,76"
    command = ["libreoffice", profile, "--headless", "--convert-to", as_shown]
    subprocess.run([*command, written(tmp_path, table)], cwd=tmp_path, check=True)
    shown = pd.read_csv(tmp_path / "book.csv", dtype=str, keep_default_na=False)
    assert shown["text"].tolist() == PRINTABLE
    assert set(shown["flag"]) == {"TRUE"}
    np.testing.assert_allclose(shown["number"].str.replace(",", "").astype(float), numbers, 1e-2)


def test_every_type_that_a_parquet_file_can_hold_is_kept(tmp_path):
    day, moment = datetime.date(2024, 2, 29), datetime.datetime(2024, 2, 29, 13, 30, 5)
    columns = {
        "id": pa.array([110101199003074514, 5, None]),
        "float": pa.array([np.inf, 1.5, np.nan]),
        "day": pa.array([datetime.date(1850, 1, 1), day, None]),
        "moment": pa.array([moment, moment, None]),
        "zoned": pa.array([moment, None, None], pa.timestamp("s", "UTC")),
        "money": pa.array([Decimal("1.25"), None, None]),
        "level": pa.array(["a", "b", None]).dictionary_encode(),
        "list": pa.array([[1, 2], None, None]),
        "nothing": pa.nulls(3),
        "flag": pa.array([True, False, None]),
    }
    table = pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype)
    page = by_openpyxl(written(tmp_path, table, is_data=True))
    first, second, third = page.iter_rows(min_row=2, max_row=4, values_only=True)
    assert first == (
        *("110101199003074514", "inf", "1850-01-01", moment, "2024-02-29 13:30:05+00:00"),
        *(1.25, "a", "[1, 2]", None, True),
    )
    assert second[:3] == (5, 1.5, datetime.datetime(2024, 2, 29))
    assert set(third) == {None}


def test_a_text_past_the_cell_limit_ends_with_its_mark(tmp_path):
    table = pd.DataFrame({"text": ["a" * 32_767, "a" * 32_768, "😀" * 20_000]})
    whole, *cut = (row[0] for row in by_calamine(written(tmp_path, table, cut_mark="[cut]"))[1:])
    assert whole == "a" * 32_767
    for text in cut:
        assert re.fullmatch(r"(a+|😀+)\[cut\]", text)
        assert 32_766 <= len(text.encode("utf-16-le")) / 2 <= 32_767


def test_rows_written_in_several_parts_keep_their_places(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_CELLS_AT_ONCE", 6)
    table = pd.DataFrame({"n": range(10), "text": list("abcdefghij")})
    pd.testing.assert_frame_equal(pd.read_excel(written(tmp_path, table), engine="openpyxl"), table)


def test_headers_are_frozen_and_columns_and_rows_fit_their_text(tmp_path):
    table = pd.DataFrame({"a": ["x" * 12], "b": ["土" * 12], "c": ["word " * 50]})
    page = by_openpyxl(written(tmp_path, table))
    widths = [page.column_dimensions[letter].width for letter in "ABC"]
    assert page.freeze_panes == "A2"
    assert 12 <= widths[0] < 24 <= widths[1] < widths[2] < 61
    assert page.row_dimensions[2].height >= 15 * 250 / widths[2]
