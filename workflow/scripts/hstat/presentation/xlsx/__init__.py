"""Tables as Excel sheets, written by XlsxWriter."""

from hstat.presentation.xlsx.sheet import MAX_SHEET_COLUMNS, MAX_SHEET_ROWS, Sheet, prose_sheet
from hstat.presentation.xlsx.writer import write_workbook

__all__ = ["MAX_SHEET_COLUMNS", "MAX_SHEET_ROWS", "Sheet", "prose_sheet", "write_workbook"]
