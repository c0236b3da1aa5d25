"""A workbook with empty sheets from openpyxl, into which the rows are then streamed."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.cell import Cell
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.properties import PageSetupProperties
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.xml.constants import (
    ARC_CONTENT_TYPES,
    ARC_SHARED_STRINGS,
    ARC_WORKBOOK_RELS,
    REL_NS,
    SHARED_STRINGS,
)

from hstat.presentation.xlsx.cells import NUMBER_FORMATS, Cells
from hstat.presentation.xlsx.sheet import Sheet
from hstat.storage import atomic

_CELLS_AT_ONCE = 2_000_000
# A sheet this large may pass the 2 GiB of a plain zip entry.
_ZIP64_CELLS = 20_000_000
_BLUE, _AMBER = "DDE7F0", "FFE699"
_HEADER_COLOURS = {"header": _BLUE, "number_header": _BLUE, "excerpt": _AMBER}
# What a package needs in order to have shared strings: the part, its last tag, and the new entry.
_STRING_ENTRIES = {
    ARC_CONTENT_TYPES: (
        "</Types>",
        f'<Override PartName="/{ARC_SHARED_STRINGS}" ContentType="{SHARED_STRINGS}"/>',
    ),
    ARC_WORKBOOK_RELS: (
        "</Relationships>",
        f'<Relationship Id="rIdText" Type="{REL_NS}/sharedStrings" Target="sharedStrings.xml"/>',
    ),
}


def write_workbook(sheets: Sequence[Sheet], path: Path) -> None:
    """Each sheet is its table, with the header in the first row. It must fit Excel's limits."""
    book = Workbook()
    book.remove(book.active)
    book.properties.creator = "hstat"
    for sheet in sheets:
        _lay_out(book.create_sheet(sheet.name), sheet)
    cells = Cells(_register_styles(book.worksheets[0], sheets))
    empty = io.BytesIO()
    book.save(empty)
    parts = {page.path[1:]: sheet for page, sheet in zip(book.worksheets, sheets, strict=True)}
    with (
        atomic(path) as partial,
        ZipFile(empty) as frame,
        ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as package,
    ):
        for name in frame.namelist():
            xml = frame.read(name).decode()
            if name in parts:
                _write_sheet(package, name, xml, parts[name], cells)
            elif name != ARC_SHARED_STRINGS:
                package.writestr(name, _with_shared_strings(name, xml))
        package.writestr(ARC_SHARED_STRINGS, cells.shared_strings())


def _extent(sheet: Sheet) -> str:
    rows, columns = sheet.table.shape
    return f"A1:{get_column_letter(columns)}{rows + 1}"


def _lay_out(page: Worksheet, sheet: Sheet) -> None:
    page.freeze_panes = "A2"
    page.auto_filter.ref = _extent(sheet)
    for place, width in enumerate(sheet.widths, start=1):
        page.column_dimensions[get_column_letter(place)].width = width
    page.page_setup.orientation = "landscape"
    if not sheet.is_data:
        page.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
        page.page_setup.fitToHeight = 0
    if sheet.is_excerpt:
        page.sheet_properties.tabColor = _AMBER


def _register_styles(page: Worksheet, sheets: Sequence[Sheet]) -> dict[str, int]:
    """Asking a loose cell for its style's number adds that style to the workbook."""
    formats = NUMBER_FORMATS | {code: code for sheet in sheets for code in sheet.formats.values()}
    samples = {name: Cell(page) for name in (*formats, "text", "wrapped", *_HEADER_COLOURS)}
    for name, number_format in formats.items():
        samples[name].number_format = number_format
        samples[name].alignment = Alignment("right", "top")
    for name in ("text", "wrapped", "header", "excerpt"):
        samples[name].alignment = Alignment("left", "top", wrap_text=name != "text", indent=1)
    # The indent keeps it clear of the filter button.
    samples["number_header"].alignment = Alignment("right", "top", wrap_text=True, indent=2)
    for name, colour in _HEADER_COLOURS.items():
        samples[name].font = Font(name="Calibri", size=11, bold=True)
        samples[name].fill = PatternFill("solid", fgColor=colour)
    return {name: sample.style_id for name, sample in samples.items()}


def _write_sheet(package: ZipFile, name: str, xml: str, sheet: Sheet, cells: Cells) -> None:
    xml = re.sub('<dimension ref="[^"]*"', f'<dimension ref="{_extent(sheet)}"', xml)
    before, after = re.split("<sheetData></sheetData>|<sheetData ?/>", xml)
    step = _CELLS_AT_ONCE // sheet.table.shape[1]
    with package.open(name, "w", force_zip64=sheet.table.size > _ZIP64_CELLS) as part:
        part.write(f"{before}<sheetData>".encode() + cells.header(sheet))
        for start in range(0, len(sheet.table), step):
            part.write(cells.rows(sheet, start, start + step))
        part.write(f"</sheetData>{after}".encode())


def _with_shared_strings(name: str, xml: str) -> str:
    # Some versions of openpyxl list the part themselves.
    if name not in _STRING_ENTRIES or "sharedStrings.xml" in xml:
        return xml
    last_tag, entry = _STRING_ENTRIES[name]
    return xml.replace(last_tag, entry + last_tag)
