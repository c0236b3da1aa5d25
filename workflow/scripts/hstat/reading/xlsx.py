"""What the quick reader does not tell of an xlsx file: its extent, formats and formulas."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from hstat.reading.columns import Column
from hstat.reading.options import Note
from hstat.reading.sizes import refuse_sparse, refuse_unpacked

_PERCENT_STYLE = re.compile(rb'<(?:\w+:)?xf [^>]*numFmtId="(?:9|10)"|formatCode="[^"]*%')
_LITERAL = re.compile(r'"[^"]*"|\\.')
_JUDGED_ROWS = 5_000  # openpyxl is slow, and the quick reader gives no formats
# A formula whose result is empty text has t="str".
_UNSAVED = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*?(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)
_MERGED_DOWN = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):\1(\d+)"')
_SMALL_AREA = 2_000_000


class WorkbookArchive:
    """A workbook's zip archive. Of formats other than xlsx, only the size is checked."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.parts: dict[str, str] = {}
        if not zipfile.is_zipfile(path):
            return
        with zipfile.ZipFile(path) as archive:
            refuse_unpacked(path, sum(part.file_size for part in archive.infolist()))
        for table in self._read("content.xml").split(b"<table:table "):  # an ods file's sheets
            rows = b"".join(table.rpartition(b"value-type=")[:2]).split(b"<table:table-row")
            cells = (row.rpartition(b"value-type=")[0] for row in rows)
            width = max(
                row.count(b"<table:table-cell") + _repeats(b"columns", row) for row in cells
            )
            refuse_sparse(sum(1 + _repeats(b"rows", row) for row in rows), width, len(table))
        with suppress(ElementTree.ParseError):
            links = ElementTree.fromstring(self._read("xl/_rels/workbook.xml.rels"))
            targets = {link.get("Id"): link.get("Target", "") for link in links}
            for sheet in ElementTree.fromstring(self._read("xl/workbook.xml")).iterfind(
                ".//{*}sheet"
            ):
                link = next((sheet.get(key) for key in sheet.attrib if key.endswith("}id")), None)
                part = targets.get(link, "").removeprefix("/xl/")
                self.parts[sheet.get("name", "")] = f"xl/{part}"

    def scattered_cells(self, sheet: str) -> list[list[Any]] | None:
        """The rows of a sheet with a far-off cell, less its empty columns; None for other sheets.

        The quick reader would set up every cell up to that one.
        """
        xml = self._read(self.parts.get(sheet))
        letters, numbers = set(re.findall(rb' r="([A-Z]+)', xml)), re.findall(rb'row r="(\d+)', xml)
        width = max(map(_position, letters), default=0)
        if width * max(map(int, numbers), default=0) < _SMALL_AREA + len(xml):
            return None
        refuse_sparse(len(numbers), len(letters), len(xml))
        used = sorted({*map(_position, letters), *range(min(map(_position, letters)))})
        rows: list[list[Any]] = [
            [row[at].value if at < len(row) else None for at in used] if row else []
            for row in self._rows(sheet)
        ]
        for letter, top, bottom in _MERGED_DOWN.findall(xml):
            if letter in letters and int(top) <= len(rows):
                fill_down(rows, used.index(_position(letter)), int(top) - 1, int(bottom) - 1)
        return rows

    def unsaved_formulas(self, sheet: str) -> dict[int, list[int]]:
        """By column from 0, the rows from 1 with a formula that no spreadsheet has computed."""
        found, xml = defaultdict(list), self._read(self.parts.get(sheet))
        for letters, row in _UNSAVED.findall(xml) if b"<f" in xml else ():
            found[_position(letters)].append(int(row))
        return found

    def percent_cells(self, sheet: str) -> dict[int, list[int]]:
        """By column from 0, the rows from 1 whose number is shown as a percentage."""
        if not _PERCENT_STYLE.search(self._read("xl/styles.xml")):
            return {}
        found = defaultdict(list)
        with suppress(TypeError, ValueError, LookupError):  # styles that openpyxl finds invalid
            for number, row in enumerate(self._rows(sheet, _JUDGED_ROWS), 1):
                for position, cell in enumerate(row):
                    is_number = type(cell.value) in (int, float)
                    if is_number and "%" in _LITERAL.sub("", cell.number_format):
                        found[position].append(number)
        return found

    def _read(self, part: str | None) -> bytes:
        with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(self.path) as archive:
            return archive.read(part or "")
        return b""

    def _rows(self, sheet: str, most: int | None = None) -> Iterator[tuple[Any, ...]]:
        from openpyxl import load_workbook

        with (
            self.path.open("rb") as file,
            closing(load_workbook(file, read_only=True, data_only=True)) as workbook,
        ):
            cells = workbook[sheet]
            cells.reset_dimensions()
            yield from cells.iter_rows(max_row=most)


def fill_down(rows: list[list[Any]], column: int, top: int, bottom: int) -> None:
    """A cell merged down several rows is the value of each."""
    for row in rows[top + 1 : bottom + 1]:
        if column < min(len(row), len(rows[top])):
            row[column] = rows[top][column]


def _repeats(kind: bytes, xml: bytes) -> int:
    return sum(int(times) - 1 for times in re.findall(kind + rb'-repeated="(\d+)', xml))


def _position(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(letters[::-1])) - 1


def check_formulas(column: Column, rows: np.ndarray, unsaved: list[int]) -> None:
    if unsaved and len(affected := rows[np.isin(rows, unsaved)]):
        column.kind = "text" if column.kind == "empty" else column.kind
        column.fault = (
            f"has formulas without saved values, first in row {affected[0]}. Open the workbook in "
            "Excel or LibreOffice and save it."
        )


def check_percentages(column: Column, rows: np.ndarray, formatted: list[int]) -> None:
    """Fault a column that has 12.5 beside a cell shown as 12.6%, and so stored as 0.126."""
    if column.kind != "number" or not formatted:
        return
    values = column.values.to_numpy()
    percent = np.isin(rows, formatted) & ~np.isnan(values)
    if not percent.any():
        return
    large = (rows <= _JUDGED_ROWS) & (np.abs(values) > max(1, np.abs(values[percent]).max()))
    first = int(percent.argmax())
    shown = f"{100 * values[first]:g}%"
    if large.any():
        column.fault = (
            f"mixes cells with and without %: {shown} (row {rows[first]}) and "
            f"{values[large][0]:g} (row {rows[large][0]}). Write them all one way."
        )
    elif re.search("[%％]", column.name) and not any(
        note.decision == "percent divided by 100" for note in column.notes
    ):
        column.notes.append(Note("percent divided by 100", column.name, int(percent.sum()), shown))
