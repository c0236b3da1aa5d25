"""One table on one sheet, and how wide its columns should be."""

import unicodedata
from dataclasses import dataclass

import pandas as pd

MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_COLUMNS = 16_384

_MEASURED_ROWS = 300
# At this width, Excel's General format has room for an exponent, and so never rounds to 0.
_NARROWEST = 12
_WIDEST_HEADER = 30
_FILTER_BUTTON = 4
_PROSE_WIDTH = 130


@dataclass(frozen=True)
class Sheet:
    name: str
    table: pd.DataFrame
    # Data are shown as they are. Results get number formats and wrapped text.
    is_data: bool = False
    # Ends a text that is too long for a cell.
    cut_mark: str = "…"
    widest: int = 60
    # The first column's header says that this is an excerpt.
    is_excerpt: bool = False

    def widths(self) -> list[int]:
        head = self.table.head(_MEASURED_ROWS)
        widths = [self._width(str(name), values) for name, values in head.items()]
        return [48, *widths[1:]] if self.is_excerpt else widths

    def _width(self, name: str, values: pd.Series) -> int:
        header = min(text_width(name) + _FILTER_BUTTON, _WIDEST_HEADER)
        if pd.api.types.is_float_dtype(values):
            return max(_NARROWEST, header)
        body = max((text_width(str(value)[: self.widest]) for value in values.tolist()), default=0)
        return max(_NARROWEST, header, min(body + 2, self.widest))


def prose_sheet(name: str, parts: list[tuple[str, str]]) -> Sheet:
    return Sheet(name, pd.DataFrame(parts, columns=["topic", "text"]), widest=_PROSE_WIDTH)


def text_width(text: str) -> int:
    """In digits' widths. A Chinese character takes two."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
