"""Which kind of cell a value becomes, and how it is displayed.

Every cell is written by the method for its type, so text never becomes a formula or a link.
"""

import datetime
import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from hstat.presentation.numbers import measured, number
from hstat.presentation.xlsx.sheet import Sheet

MAX_CELL_LENGTH = 32_767  # in UTF-16 units

_EXCEL_DIGITS = 1e15
# Excel believes in 29 February 1900, so its days are right only from 1 March.
_FIRST_DAY = datetime.date(1900, 3, 1).toordinal()

CellWriter = Callable[[int, int, Any], object]


class _InFull(float):
    """XlsxWriter formats a number to 16 digits, but a float can need 17 to come back the same."""

    __slots__ = ()

    def __format__(self, _: str) -> str:
        return repr(self).removesuffix(".0")


@dataclass(frozen=True)
class Cells:
    """The cells of one sheet. `number_style` gives the format for one of Excel's number codes."""

    sheet: Sheet
    page: Worksheet
    text_style: Format
    number_style: Callable[[str], Format]

    def column(self, values: pd.Series) -> tuple[CellWriter, list[Any]]:
        """A function that takes a row, a column and a value; and the values to give it."""
        if self.sheet.is_data and _are_plain_numbers(values):
            # Nearly all cells of a workbook are of this kind, and need no look at each.
            plain = values.tolist()
            exact = list(map(_InFull, plain)) if values.dtype.kind == "f" else plain
            return self.page.write_number, exact
        code = "General" if self.sheet.is_data else self.sheet.formats.get(str(values.name))
        style = self.number_style(code) if code else None
        if values.dtype == object and not self.sheet.is_data:
            style = self.text_style
        is_measured = values.name in self.sheet.measured
        return partial(self._write, style, is_measured), values.tolist()

    def write_text(self, row: int, column: int, text: str, style: Format) -> None:
        if len(text) > MAX_CELL_LENGTH // 2:
            text = _within_limit(text, self.sheet.cut_mark)
        self.page.write_string(row, column, text, style)

    def _write(
        self, number_style: Format | None, is_measured: bool, row: int, column: int, value: Any
    ) -> None:
        if value is None or value is pd.NA or value is pd.NaT or value != value:
            return
        if isinstance(value, bool):
            # Excel needs no format for this, but LibreOffice would show 1 and 0.
            self.page.write_boolean(row, column, value, self.number_style('"TRUE";"TRUE";"FALSE"'))
        elif _fits_as_number(value):
            style = number_style or self.number_style(_rounding(value, is_measured))
            self.page.write_number(row, column, _InFull(value), style)
        elif _fits_as_date(value):
            has_time = isinstance(value, datetime.datetime) and value.time() != datetime.time()
            code = "yyyy-mm-dd hh:mm:ss" if has_time else "yyyy-mm-dd"
            self.page.write_datetime(row, column, value, self.number_style(code))
        else:
            self.write_text(row, column, str(value), self.text_style)


def _are_plain_numbers(values: pd.Series) -> bool:
    if values.dtype.kind not in "fiu":
        return False
    return bool((np.abs(values.to_numpy(float, na_value=np.nan)) < _EXCEL_DIGITS).all())


def _fits_as_number(value: object) -> bool:
    """Excel has no infinity, and would zero the last digits of a long identifier."""
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int | Decimal) and abs(float(value)) < _EXCEL_DIGITS


def _fits_as_date(value: object) -> bool:
    if not isinstance(value, datetime.date) or getattr(value, "tzinfo", None):
        return False
    return value.toordinal() >= _FIRST_DAY


def _rounding(value: float, is_measured: bool) -> str:
    """Excel's code for the digits that the report shows of this value."""
    if isinstance(value, int) or not value:
        return "General"
    shown = measured(value) if is_measured else number(value)
    if "×" in shown:
        return "0.00E+00"
    thousands = "" if is_measured and "," not in shown else "#,##"
    return f"{thousands}{0:.{len(shown.partition('.')[2])}f}"


def _within_limit(text: str, mark: str) -> str:
    units = text.encode("utf-16-le")
    if len(units) <= 2 * MAX_CELL_LENGTH:
        return text
    room = 2 * MAX_CELL_LENGTH - len(mark.encode("utf-16-le"))
    return units[:room].decode("utf-16-le", errors="ignore") + mark
