"""Spreadsheets: xlsx, xls, xlsb and ods."""

from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from hstat.errors import HstatError, listed
from hstat.reading.body import Body
from hstat.reading.cells import as_written
from hstat.reading.header import HEAD_ROWS, find_header
from hstat.reading.names import matches
from hstat.reading.options import Note, ReadingOptions
from hstat.reading.other_rows import skip_other_rows
from hstat.reading.sizes import refuse_oversize
from hstat.reading.xlsx import WorkbookArchive, fill_down


class _Sheet(NamedTuple):
    """`rows` start at A1."""

    name: str
    rows: list[list[Any]]
    is_table: bool


def read_sheet(path: Path, options: ReadingOptions) -> Body:
    try:
        package = WorkbookArchive(path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            name, rows, _ = _choose_sheet(workbook, package, options.sheet)
    except (CalamineError, BadZipFile) as error:
        raise HstatError(
            f"The file cannot be opened as a spreadsheet ({error}). If it is damaged, has a "
            "password or is a zip archive, save the table again as xlsx or CSV."
        ) from None
    head = [list(map(_text, row)) for row in rows[: HEAD_ROWS + (options.header_row or 0)]]
    header = find_header(head, options)
    notes = [Note("format", detail="spreadsheet"), Note("sheet", detail=name), *header.notes]
    present = [index for index in range(header.start, len(rows)) if rows[index]]
    body = Body(header.names, [], np.array(present, int) + 1, notes)
    for position, cells in enumerate(zip(*(rows[index] for index in present), strict=True)):
        numbers = [cell if type(cell) in (int, float) else None for cell in cells]
        if numbers.count(None) == cells.count(None) and not options.as_text:
            values = pa.array(np.array(numbers, float), from_pandas=True)
        else:
            values = pa.array([_text(cell) or None for cell in cells], pa.string())
            body.stored[position] = {_text(number) for number in numbers if number is not None}
        body.columns.append(pa.chunked_array([values]))
    if not options.as_text:
        body.percents, body.unsaved = package.percent_cells(name), package.unsaved_formulas(name)
    skip_other_rows(body, options)
    return body


def _text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    return "" if cell is None else as_written(cell)


def _load(workbook: CalamineWorkbook, package: WorkbookArchive, name: str) -> _Sheet:
    if (scattered := package.scattered_cells(name)) is not None:
        filled = sum(len(row) - row.count(None) > 1 for row in scattered)
        return _Sheet(name, scattered, filled > 1)
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:
        sheet, merged = workbook.get_sheet_by_name(name, load_merged_cells=False), []
    refuse_oversize(sheet.height, sheet.width)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
    for (top, left), (bottom, right) in merged:
        if left == right:
            fill_down(rows, left, top, bottom)
    return _Sheet(name, rows if sheet.height else [], sheet.height > 1 and sheet.width > 1)


def _choose_sheet(
    workbook: CalamineWorkbook, package: WorkbookArchive, wanted: str | int | None
) -> _Sheet:
    entries = [entry for entry in workbook.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    names = [entry.name for entry in entries]
    if wanted is not None:
        found = matches(wanted, names)
        if not found and str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
            found = [names[int(wanted) - 1]]
        if len(found) != 1:
            raise HstatError(f"`sheet` is {wanted!r}, but the sheets are {listed(names, 20)}.")
        sheet = _load(workbook, package, found[0])
        if not sheet.rows:
            raise HstatError(
                f"Sheet {sheet.name!r} is empty. Set `sheet` to one of {listed(names)}."
            )
        return sheet
    shown = [entry.name for entry in entries if entry.visible == SheetVisibleEnum.Visible]
    used = [sheet for name in shown if (sheet := _load(workbook, package, name)).rows]
    tables = [sheet for sheet in used if sheet.is_table] or used[:1]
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
