"""The XML of a sheet's rows (ECMA-376, part 1, section 18.3), made a column at a time.

openpyxl and XlsxWriter both spend microseconds of Python on each cell, which is most of a run.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from openpyxl.utils import get_column_letter

from hstat.presentation.xlsx.sheet import Sheet

NUMBER_FORMATS = {
    "plain": "General",
    # Excel needs no format for this, but LibreOffice would show 1 and 0.
    "boolean": '"TRUE";"TRUE";"FALSE"',
    "fixed": "0.0000",
    "large": "#,##0.0",
    "scientific": "0.00E+00",
    "date": "yyyy-mm-dd",
    "time": "yyyy-mm-dd hh:mm:ss",
}
MAX_CELL_LENGTH = 32_767  # in UTF-16 units

_EXCEL_DIGITS = 1e15
_DAY_OF_1970 = 25_569
# Excel believes in 29 February 1900, so its days are right only from 1 March, and end with 9999.
_FIRST_DAY, _LAST_DAY = 61, 2_958_465
_NOT_XML = "\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff"
# Excel reads _xHHHH_ as a character, so an underscore that could start such a code is coded too.
_TO_CODE = re.compile(f"[{_NOT_XML}]|_(?=x[0-9A-Fa-f]{{4}}[_{_NOT_XML}])")


@dataclass
class Cells:
    """Writes one workbook's cells. Text goes to the shared strings, where it is never a formula."""

    styles: Mapping[str, int]
    strings: dict[str, int] = field(default_factory=dict)

    def header(self, sheet: Sheet) -> bytes:
        is_number = map(pd.api.types.is_numeric_dtype, sheet.table.dtypes)
        styles = ["number_header" if numeric else "header" for numeric in is_number]
        if sheet.is_excerpt:
            styles[0] = "excerpt"
        cells = (
            f'<c r="{get_column_letter(place + 1)}1" s="{self.styles[styles[place]]}" t="s">'
            f"<v>{self._string_number(str(name), sheet)}</v></c>"
            for place, name in enumerate(sheet.table.columns)
        )
        opening = f'<row r="1" customHeight="1" ht="{sheet.header_height()}">'
        return "".join([opening, *cells, "</row>"]).encode()

    def rows(self, sheet: Sheet, start: int, stop: int) -> pa.Buffer:
        table = sheet.table.iloc[start:stop]
        numbers = pa.array(np.arange(len(table)) + start + 2).cast(pa.string())
        columns = [
            _joined(f'<c r="{get_column_letter(place)}', numbers, *self._column(values, sheet))
            for place, (_, values) in enumerate(table.items(), start=1)
        ]
        opening = ['<row r="', numbers]
        if not sheet.is_data:
            heights = pa.array(sheet.row_heights(table)).cast(pa.string())
            opening += ['" customHeight="1" ht="', heights]
        rows = pc.binary_join_element_wise(
            *opening, '">', *columns, "</row>", "", null_handling="skip"
        )
        # Arrow keeps an array's strings end to end, which is the XML itself.
        return rows.buffers()[2][: pc.sum(pc.binary_length(rows)).as_py()]

    def shared_strings(self) -> str:
        items = "".join(
            f'<si><t xml:space="preserve">{_escaped(text)}</t></si>' for text in self.strings
        )
        namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
        return f'<?xml version="1.0" encoding="UTF-8"?>\n<sst xmlns="{namespace}">{items}</sst>'

    def _column(self, values: pd.Series, sheet: Sheet) -> Sequence[pa.Array | str]:
        """The pieces of each cell that follow its address. An empty cell has a null piece."""
        if values.dtype == object:
            return self._mixed(values, sheet)
        array = pa.chunked_array(pa.array(values, from_pandas=True)).combine_chunks()
        if pa.types.is_dictionary(array.type):
            array = array.dictionary_decode()
        kind = array.type
        if pa.types.is_boolean(kind):
            return self._cells("boolean", array.cast(pa.int8()), ' t="b"')
        if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind):
            return self._numbers(array, sheet, sheet.formats.get(str(values.name)))
        if pa.types.is_date(kind) or (pa.types.is_timestamp(kind) and kind.tz is None):
            return self._dates(array, sheet)
        return self._texts(array, sheet)

    def _mixed(self, values: pd.Series, sheet: Sheet) -> Sequence[pa.Array | str]:
        is_number = values.map(_fits_as_number).astype(bool)
        numbers = values.where(is_number).astype("float64")
        texts = values.mask(is_number).astype("str")
        aligned_with_text = self._cells("text", pa.array(numbers, from_pandas=True))
        return [pc.coalesce(_joined(*aligned_with_text), _joined(*self._column(texts, sheet)))]

    def _numbers(
        self, array: pa.Array, sheet: Sheet, style: str | None
    ) -> Sequence[pa.Array | str]:
        size = np.abs(array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
        is_float = pa.types.is_floating(array.type)
        if style or sheet.is_data or not is_float:
            cells = self._cells(style or "plain", array)
        else:
            styles = pa.array(self._rounding_styles(size)).cast(pa.string())
            cells = ['" s="', styles, '"><v>', array.cast(pa.string()), "</v></c>"]
        # Excel has no infinity, and would zero the last digits of a long identifier.
        unfit = ~np.isfinite(size) if is_float else size >= _EXCEL_DIGITS
        return self._or_texts(cells, array, unfit, sheet)

    def _rounding_styles(self, size: np.ndarray) -> np.ndarray:
        """Cell by cell, so that no tiny value shows as 0 and no large one as ###."""
        rules = {
            "plain": (size == np.floor(size)) & (size < 1e8),
            "scientific": (size < 1e-3) | (size >= 1e8),
            "large": size >= 1e3,
        }
        styles = [self.styles[name] for name in rules]
        return np.select(list(rules.values()), styles, self.styles["fixed"])

    def _dates(self, array: pa.Array, sheet: Sheet) -> Sequence[pa.Array | str]:
        moments = array.cast(pa.timestamp("ms"), safe=False).to_numpy(zero_copy_only=False)
        days = (moments - np.datetime64(0, "ms")) / np.timedelta64(1, "D") + _DAY_OF_1970
        style = "time" if (days % 1 > 0).any() else "date"
        cells = self._cells(style, pa.array(days, from_pandas=True))
        return self._or_texts(cells, array, (days < _FIRST_DAY) | (days > _LAST_DAY), sheet)

    def _or_texts(
        self, cells: Sequence[pa.Array | str], array: pa.Array, unfit: np.ndarray, sheet: Sheet
    ) -> Sequence[pa.Array | str]:
        if not unfit.any():
            return cells
        rest = pc.if_else(unfit, array.cast(pa.string()), None)
        rest = pc.if_else(pc.equal(rest, "nan"), None, rest)
        return [pc.if_else(unfit, _joined(*self._texts(rest, sheet)), _joined(*cells))]

    def _texts(self, array: pa.Array, sheet: Sheet) -> Sequence[pa.Array | str]:
        if not (pa.types.is_string(array.type) or pa.types.is_large_string(array.type)):
            texts = [None if value is None else str(value) for value in array.to_pylist()]
            array = pa.array(texts, pa.string())
        coded = array.dictionary_encode()
        numbers = [self._string_number(text, sheet) for text in coded.dictionary.to_pylist()]
        style = "text" if sheet.is_data else "wrapped"
        return self._cells(style, pa.array(numbers, pa.int64()).take(coded.indices), ' t="s"')

    def _cells(self, style: str, values: pa.Array, kind: str = "") -> Sequence[pa.Array | str]:
        return [f'" s="{self.styles[style]}"{kind}><v>', values.cast(pa.string()), "</v></c>"]

    def _string_number(self, text: str, sheet: Sheet) -> int:
        if len(text) > MAX_CELL_LENGTH // 2:
            text = _within_limit(text, sheet.cut_mark)
        return self.strings.setdefault(text, len(self.strings))


def _fits_as_number(value: object) -> bool:
    return isinstance(value, int | float) and type(value) is not bool and abs(value) < _EXCEL_DIGITS


def _joined(*pieces: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*pieces, "")


def _within_limit(text: str, mark: str) -> str:
    units = text.encode("utf-16-le")
    if len(units) <= 2 * MAX_CELL_LENGTH:
        return text
    room = 2 * MAX_CELL_LENGTH - len(mark.encode("utf-16-le"))
    return units[:room].decode("utf-16-le", errors="ignore") + mark


def _escaped(text: str) -> str:
    coded = _TO_CODE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    # XML parsers turn a bare carriage return into a line feed.
    return escape(coded).replace("\r", "&#13;")
