"""The cells below the header."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hstat.reading.cells import as_written
from hstat.reading.header import Row, quoted_rows
from hstat.reading.options import Note


@dataclass
class Body:
    """Columns of stripped text, null where empty, or of the types that the file gave them.

    `rows` numbers each row as the file does. `stored` holds, for a column of text, the cells that
    a spreadsheet stored as numbers, to which no decimal mark applies.
    """

    names: list[str]
    columns: list[pa.ChunkedArray]
    rows: np.ndarray
    notes: list[Note]
    stored: dict[int, set[str]] = field(default_factory=dict)
    separator: str | None = None
    marks: set[str] = field(default_factory=set)  # decimal marks met while reading floats
    percents: dict[int, list[int]] = field(default_factory=dict)  # rows formatted as %
    unsaved: dict[int, list[int]] = field(default_factory=dict)  # rows of formulas with no value

    def row(self, index: int) -> Row:
        cells = (column[index].as_py() for column in self.columns)
        return ["" if cell is None else as_written(cell) for cell in cells]

    def skip(self, unwanted: np.ndarray, decision: str) -> None:
        """Remove the rows of a mask, and note it."""
        indices = np.flatnonzero(unwanted)
        if not len(indices):
            return
        shown = [row for row in map(self.row, indices[:5]) if any(row)]
        self.notes.append(Note(decision, number=len(indices), detail=quoted_rows(shown)))
        wanted = pa.array(~unwanted)
        for position, column in enumerate(self.columns):
            self.columns[position] = column.filter(wanted)
        self.rows = self.rows[~unwanted]


def is_text(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def stripped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    text = pc.utf8_trim_whitespace(column)
    return pc.if_else(pc.equal(text, ""), None, text)
