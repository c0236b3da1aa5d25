"""Spreadsheets: xlsx, xls, xlsb and ods."""

from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from hstat.errors import HstatError, listed
from hstat.reading.body import Body, refuse_oversize, skip_other_rows
from hstat.reading.cells import as_written
from hstat.reading.header import HEAD_ROWS, find_header
from hstat.reading.names import matches
from hstat.reading.options import Note, Options
from hstat.reading.percentages import percent_cells


def read_sheet(path: Path, options: Options) -> Body:
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheet = _choose_sheet(workbook, options.sheet)
    except CalamineError as error:
        raise HstatError(
            f"The file cannot be opened as a spreadsheet ({error}). If it is damaged, has a "
            "password or is a zip archive, save the table again as xlsx or CSV."
        ) from None
    refuse_oversize(sheet.height, sheet.width)
    rows = _cells(sheet)
    head = [list(map(_text, row)) for row in rows[: HEAD_ROWS + (options.header_row or 0)]]
    header = find_header(head, options)
    notes = [Note("format", detail="spreadsheet"), Note("sheet", detail=sheet.name), *header.notes]
    body = Body(header.names, [], np.arange(header.start, len(rows)) + 1, notes)
    for position, cells in enumerate(zip_longest(*rows[header.start :])):
        numbers = [cell if type(cell) in (int, float) else None for cell in cells]
        if numbers.count(None) == cells.count(None) and not options.as_text:
            body.columns.append(
                pa.chunked_array([pa.array(np.array(numbers, float), from_pandas=True)])
            )
        else:
            body.columns.append(
                pa.chunked_array([[_text(cell) or None for cell in cells]], "string")
            )
            body.stored[position] = np.array(numbers, float)
    if not options.as_text:
        formatted = percent_cells(path, sheet.name)
        body.percents = {
            name: formatted[at] for at, name in enumerate(body.names) if at in formatted
        }
    skip_other_rows(body, only_empty=options.as_text)
    return body


def _text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    return "" if cell is None else as_written(cell)


def _cells(sheet: CalamineSheet) -> list[list[Any]]:
    """The sheet from A1. A cell merged down several rows is the value of each."""
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    try:
        merged = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:
        return rows
    for (top, left), (bottom, right) in merged:
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _load(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _choose_sheet(workbook: CalamineWorkbook, wanted: str | int | None) -> CalamineSheet:
    entries = [entry for entry in workbook.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    names = [entry.name for entry in entries]
    if wanted is not None:
        found = matches(wanted, names)
        if not found and str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
            found = [names[int(wanted) - 1]]
        if len(found) != 1:
            raise HstatError(f"`sheet` is {wanted!r}, but the sheets are {listed(names, 20)}.")
        sheet = _load(workbook, found[0])
        if not sheet.height:
            raise HstatError(
                f"Sheet {sheet.name!r} is empty. Set `sheet` to one of {listed(names)}."
            )
        return sheet
    shown = [entry.name for entry in entries if entry.visible == SheetVisibleEnum.Visible]
    used = [sheet for name in shown if (sheet := _load(workbook, name)).height]
    tables = [sheet for sheet in used if sheet.height > 1 and sheet.width > 1] or used[:1]
    if not tables:
        raise HstatError(
            f"No visible sheet holds data. Check the file, or `sheet`: {listed(names)}."
        )
    if len(tables) > 1:
        raise HstatError(
            f"Several sheets hold data: {listed((sheet.name for sheet in tables), 20)}. "
            "Name one in `sheet`."
        )
    return tables[0]
