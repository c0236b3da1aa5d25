import openpyxl
import pandas as pd
import pytest
from reported import reported, table

from hstat.presentation.text.columns import column_format


@pytest.mark.parametrize(
    ("name", "values", "shown"),
    [
        ("p_adjusted", [0.05, 1], ["0.050", "1.000"]),
        ("H2", [0.0011, 9.81e-4, 0], ["0.001", "<0.001", "0.000"]),
        ("strength", [10.9, 0.439, 1e-9], ["10.900", "0.439", "<0.001"]),
        ("strength", [12345.6, 432.1], ["12,346", "432"]),
        ("strength", [2e-9, 1e-12], ["2.00E-09", "1.00E-12"]),
        ("value", [-0.25, 0.00123], ["-0.25000", "0.00123"]),
    ],
)
def test_a_column_has_one_format_in_which_only_zero_is_zero(name, values, shown):
    assert list(map(column_format(name, pd.Series(values)), values)) == shown


def test_the_workbook_and_the_report_format_whole_columns(tmp_path):
    run = reported(tmp_path, table(), null_replicates=1)
    book = openpyxl.load_workbook(run.workbook(sheet_names="en"))
    for sheet in book.worksheets[-3:]:
        for _, *cells in sheet.columns:
            assert (
                len(
                    {
                        cell.number_format
                        for cell in cells
                        if cell.data_type == "n" and cell.value is not None
                    }
                )
                <= 1
            )
    strength, H2 = book.worksheets[-3][2][3:5]
    assert strength.value == pd.read_parquet(run.files.pairs)["strength"][0]
    assert H2.number_format == '[=0]#,##0.000;[<0.001]"<0.001";#,##0.000'
    assert 'data-value="0.5">0.500<' in run.report().read_text(encoding="utf-8")
