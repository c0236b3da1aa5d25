"""Percentages, which are read as fractions, and the cells that an xlsx file formats as such."""

import re
import zipfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from hstat.reading.columns import Column
from hstat.reading.options import Note

_PERCENT_STYLE = re.compile(rb'<(?:\w+:)?xf [^>]*numFmtId="(?:9|10)"|formatCode="[^"]*%')
_LITERAL = re.compile(r'"[^"]*"|\\.')
_JUDGED_ROWS = 5_000  # openpyxl is slow, and the quick reader gives no formats


def percent_cells(path: Path, sheet: str) -> dict[int, list[int]]:
    """By column from 0, the rows from 1 whose number is shown as a percentage."""
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        styles = "xl/styles.xml"
        if styles not in archive.namelist() or not _PERCENT_STYLE.search(archive.read(styles)):
            return {}
    import openpyxl

    found = defaultdict(list)
    with path.open("rb") as file:
        try:
            cells = openpyxl.load_workbook(file, read_only=True, data_only=True)[sheet]
            cells.reset_dimensions()
            for number, row in enumerate(cells.iter_rows(max_row=_JUDGED_ROWS), 1):
                for position, cell in enumerate(row):
                    is_number = type(cell.value) in (int, float)
                    if is_number and "%" in _LITERAL.sub("", cell.number_format):
                        found[position].append(number)
        except (TypeError, ValueError, LookupError):  # styles that openpyxl finds invalid
            return {}
    return found


def check_formatted(column: Column, rows: np.ndarray, formatted: list[int]) -> None:
    """Fault a column that has 12.5 beside a cell shown as 12.6%, and so stored as 0.126."""
    if column.kind != "number":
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
