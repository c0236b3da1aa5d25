"""One table on one sheet, and the room that its columns and rows need."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from hstat.presentation.widths import text_width

MAX_SHEET_ROWS = 1_048_576
MAX_SHEET_COLUMNS = 16_384

_MEASURED_ROWS = 300
# At this width, Excel's General format has room for an exponent, and so never rounds to 0.
_NARROWEST = 13
_WIDEST_HEADER = 30
_FILTER_BUTTON = 5
_MARGIN = 4
_LINE_POINTS, _TALLEST_POINTS = 15.5, 409
# Words do not fill a line to its end.
_LINE_FILL = 0.92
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
    # By header, Excel's number format for a whole column. Other results are rounded cell by cell.
    formats: dict[str, str] = field(default_factory=dict)
    # The headers of the columns that hold a feature's values, such as years.
    measured: tuple[str, ...] = ()
    # How many columns go on paper, where all would be too small to read.
    printed_columns: int | None = None

    @cached_property
    def widths(self) -> list[int]:
        head = self.table.head(_MEASURED_ROWS)
        widths = [self._width(str(name), values) for name, values in head.items()]
        return [48, *widths[1:]] if self.is_excerpt else widths

    def _width(self, name: str, values: pd.Series) -> int:
        header = min(text_width(name) + _FILTER_BUTTON, _WIDEST_HEADER)
        if pd.api.types.is_float_dtype(values):
            return max(_NARROWEST, header)
        body = max((text_width(str(value)[: self.widest]) for value in values.tolist()), default=0)
        return max(_NARROWEST, header, min(body + _MARGIN, self.widest))

    def header_height(self) -> float:
        names = [text_width(str(name)) for name in self.table.columns]
        return float(_heights(np.array(names), np.array(self.widths) - _FILTER_BUTTON).max())

    def row_heights(self, rows: pd.DataFrame) -> np.ndarray:
        """In points. Not every spreadsheet program fits rows to wrapped text by itself."""
        heights = np.full(len(rows), _LINE_POINTS)
        for width, (_, values) in zip(self.widths, rows.items(), strict=True):
            if not pd.api.types.is_numeric_dtype(values):
                codes, texts = pd.factorize(values, use_na_sentinel=False)
                needed = np.array([text_width(str(text)) for text in texts.tolist()])
                heights = np.maximum(heights, _heights(needed, width - _MARGIN)[codes])
        return heights


def _heights(text_widths: np.ndarray, room: np.ndarray | int) -> np.ndarray:
    lines = np.where(text_widths <= room, 1, np.ceil(text_widths / (_LINE_FILL * room)))
    return np.minimum(lines * _LINE_POINTS, _TALLEST_POINTS)


def prose_sheet(name: str, parts: list[tuple[str, str]]) -> Sheet:
    return Sheet(name, pd.DataFrame(parts, columns=["topic", "text"]), widest=_PROSE_WIDTH)
