"""A workbook of sheets that each hold one table."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from hstat.presentation.xlsx.cells import Cells
from hstat.presentation.xlsx.sheet import Sheet
from hstat.storage import atomic

_CELLS_AT_ONCE = 500_000
_BLUE, _AMBER = "#DDE7F0", "#FFE699"
_A4 = 9


def write_workbook(sheets: Sequence[Sheet], path: Path) -> None:
    """Each sheet is its table, with the header in the first row. It must fit Excel's limits."""
    is_large = sum(sheet.table.size for sheet in sheets) > _CELLS_AT_ONCE
    options = {"constant_memory": is_large, "use_zip64": True}
    with atomic(path) as partial, Workbook(partial, options) as book:
        book.set_properties({"author": "hstat"})

        @cache
        def style(**properties: object) -> Format:
            return book.add_format({"valign": "top", **properties})

        for sheet in sheets:
            page = book.add_worksheet(sheet.name)
            text = style(align="left", indent=1, text_wrap=not sheet.is_data)
            cells = Cells(sheet, page, text, lambda code: style(align="right", num_format=code))
            _lay_out(page, sheet)
            _write_header(cells, style)
            _write_rows(cells)


def _lay_out(page: Worksheet, sheet: Sheet) -> None:
    rows, columns = sheet.table.shape
    page.freeze_panes(1, 0)
    page.autofilter(0, 0, rows, columns - 1)
    for place, width in enumerate(sheet.widths):
        page.set_column(place, place, width)
    page.set_landscape()
    page.set_paper(_A4)
    if not sheet.is_data:
        page.fit_to_pages(1, 0)
    if sheet.printed_columns:
        page.print_area(0, 0, rows, sheet.printed_columns - 1)
    if sheet.is_excerpt:
        page.set_tab_color(_AMBER)


def _write_header(cells: Cells, style: Callable[..., Format]) -> None:
    sheet = cells.sheet
    cells.page.set_row(0, sheet.header_height())
    for place, (name, dtype) in enumerate(sheet.table.dtypes.items()):
        is_label = sheet.is_excerpt and place == 0
        on_right = pd.api.types.is_numeric_dtype(dtype) and not is_label
        look = style(
            bold=True,
            text_wrap=True,
            bg_color=_AMBER if is_label else _BLUE,
            align="right" if on_right else "left",
            # On the right, the indent keeps the name clear of the filter button.
            indent=2 if on_right else 1,
        )
        cells.write_text(0, place, str(name), look)


def _write_rows(cells: Cells) -> None:
    sheet = cells.sheet
    step = max(_CELLS_AT_ONCE // sheet.table.shape[1], 1)
    for start in range(0, len(sheet.table), step):
        part = sheet.table.iloc[start : start + step]
        writers, columns = zip(*(cells.column(values) for _, values in part.items()), strict=True)
        heights = None if sheet.is_data else sheet.row_heights(part)
        for row, values in enumerate(zip(*columns, strict=True), start + 1):
            if heights is not None:
                cells.page.set_row(row, heights[row - start - 1])
            for column, value in enumerate(values):
                writers[column](row, column, value)
