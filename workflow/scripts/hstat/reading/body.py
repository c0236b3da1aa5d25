"""The cells below the header, and the rows among them that are not data."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hstat import limits
from hstat.errors import HstatError
from hstat.reading.cells import as_written, is_value, is_word
from hstat.reading.header import Row, filled, quoted_rows
from hstat.reading.options import Note

_STATISTIC = (
    r"(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|mean|average|avg|median|s\.?[de]\.?|sem|rsd|cv"
    r"|std\.?(?: ?dev)?|standard (?:deviation|error)|variance|min(?:imum)?|max(?:imum)?"
    r"|[小合总總共] *[计計]|[总總]和|[汇匯彙][总總]|平均[值数數]?|均值|中位[数數]"
    r"|[极極方]差|[偏峰]度"
    r"|[标標][准準](?:偏?差|[误誤]差?)|最[大小]值|[变變][异異][系係][数數])"
)
# Also in two languages, or with a unit: 平均值 Mean, Mean ± SD, CV(%).
SUMMARY_LABEL = re.compile(
    rf"{_STATISTIC}(?:[ ±/(（]*{_STATISTIC}){{0,3}}[ /(（%％)）:：]*", re.IGNORECASE
)
_NOTE = re.compile(r"(?i)[#*]\s|(notes?|sources?|[备備]?[注註]|.{0,2}[来來]源|[说說]明)\s*[:：]")
# Alone, these may be a person or a place, so their numbers decide.
_ALSO_NAMES = re.compile(r"(?i)[a-z.]{2,3}(?<!sum)|m..imum|variance|median|[偏峰]度|[极極方]差")
_FOOTER_ROWS = 30


@dataclass
class Body:
    """Columns of stripped text, null where empty, or of the types that the file gave them.

    `rows` numbers each row as the file does. `stored` holds, for a column of text, the cells that
    a spreadsheet stored as numbers (NaN elsewhere), to which no decimal mark applies.
    """

    names: list[str]
    columns: list[pa.ChunkedArray]
    rows: np.ndarray
    notes: list[Note]
    stored: dict[int, np.ndarray] = field(default_factory=dict)
    separator: str | None = None
    marks: set[str] = field(default_factory=set)  # decimal marks met while reading floats
    percents: dict[str, list[int]] = field(default_factory=dict)  # rows formatted as %, by name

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
        self.stored = {position: cells[~unwanted] for position, cells in self.stored.items()}


def refuse_oversize(rows: int, columns: int) -> None:
    for count, most, what in (
        (rows, limits.MAX_ROWS, "rows"),
        (columns, limits.MAX_COLUMNS, "columns"),
    ):
        if count > most:
            raise HstatError(f"The table has more than {most:,} {what}, the limit. Save fewer.")


def is_text(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def spans_lines(column: pa.ChunkedArray) -> bool:
    return is_text(column) and any(
        pc.any(pc.match_substring(column, end)).as_py() for end in "\n\r"
    )


def stripped(column: pa.ChunkedArray) -> pa.ChunkedArray:
    text = pc.utf8_trim_whitespace(column)
    return pc.if_else(pc.equal(text, ""), None, text)


def text_columns(batches: Iterable[list[Row]], width: int) -> list[pa.ChunkedArray]:
    """Turn rows into columns, a batch at a time, since Python's strings are large."""
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    for batch in batches:
        columns = zip_longest(*batch, fillvalue="")
        for parts in chunks:
            parts.append(stripped(pa.array(next(columns, [""] * len(batch)), pa.string())))
    return [pa.chunked_array(parts, pa.string()) for parts in chunks]


def skip_other_rows(body: Body, *, only_empty: bool) -> None:
    """Remove empty rows and, unless `only_empty`, repeated headers, notes and totals."""
    cells = np.zeros(len(body.rows), np.int32)
    for column in body.columns:
        cells += column.is_valid().to_numpy() if column.null_count else 1
    body.skip(cells == 0, "empty rows skipped")
    if only_empty or len(body.rows) < 2:
        return
    cells = cells[cells > 0]
    notes, totals = _footer(body, cells)
    notes |= _lone_words(body, cells)
    body.skip(notes, "note rows skipped")
    body.skip(totals[~notes], "total row skipped")
    body.skip(_repeated_headers(body), "repeated headers skipped")


def _first_used(body: Body) -> pa.ChunkedArray:
    return next(column for column in body.columns if column.null_count < len(column))


def _lone_words(body: Body, cells: np.ndarray) -> np.ndarray:
    """Rows with nothing but a remark in the first column."""
    first = _first_used(body)
    lone = (cells == 1) & first.is_valid().to_numpy()
    if not is_text(first) or np.median(cells) < 3 or not lone.any():
        return np.zeros_like(lone)
    is_level = pc.is_in(first.filter(lone), first.filter(~lone)).to_pylist()
    texts = first.filter(lone).to_pylist()
    lone[lone] = [is_word(text) and not level for text, level in zip(texts, is_level, strict=True)]
    return lone


def _footer(body: Body, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The notes and the labelled totals at the end of the table."""
    notes, totals = np.zeros((2, len(cells)), bool)
    usual = np.median(cells)
    last = range(len(cells) - 1, max(0, len(cells) - _FOOTER_ROWS), -1)
    gaps = [index for index in last if body.rows[index] - body.rows[index - 1] > 1]
    for index in last:
        row = body.row(index)
        label = filled(row)[0]
        if not is_word(label) or _recurs(body.columns[row.index(label)], label):
            break
        set_apart = any(gap <= index for gap in gaps) and 2 * cells[index] <= usual
        has_numbers = any(is_value(cell.partition("±")[0].strip()) for cell in row)
        if SUMMARY_LABEL.fullmatch(label) and has_numbers:
            totals[index] = True
        elif cells[index] == 1 or set_apart or (_NOTE.match(label) and cells[index] < usual):
            notes[index] = True
        elif _follows_summaries(body, index):
            totals[index] = True
        else:
            break
    if totals.sum() == 1 and _ALSO_NAMES.fullmatch(filled(body.row(int(totals.argmax())))[0]):
        totals[:] = False
    return notes, totals


def _follows_summaries(body: Body, index: int) -> bool:
    """Whether a row with an unknown label continues a block of statistics."""
    labels = [filled(body.row(above))[0] for above in range(max(0, index - 4), index)]
    known = {label for label in labels if SUMMARY_LABEL.fullmatch(label)}
    return len(known) > 1 and not all(map(_ALSO_NAMES.fullmatch, known))


def _recurs(column: pa.ChunkedArray, cell: str) -> bool:
    return not is_text(column) or pc.sum(pc.equal(column, cell)).as_py() > 1


def _repeated_headers(body: Body) -> np.ndarray:
    """Where tables were pasted one below another."""
    named = [(name, column) for name, column in zip(body.names, body.columns, strict=False) if name]
    same = np.full(len(body.rows), len(named) > 1 and all(is_text(column) for _, column in named))
    for name, column in named:
        if not same.any():
            break
        same &= pc.equal(column, name).fill_null(False).to_numpy()
    return same
