"""The rows below the header that hold no data: empty ones, notes and repeated headers."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hstat.errors import HstatError
from hstat.reading.body import Body, is_text
from hstat.reading.cells import is_word
from hstat.reading.header import filled
from hstat.reading.names import matches
from hstat.reading.options import ReadingOptions

_NOTE = re.compile(r"(?i)[#*]\s|(notes?|sources?|[备備]?[注註]|.{0,2}[来來]源|[说說]明)\s*[:：]")
_FOOTER_ROWS = 30


def skip_listed_rows(body: Body, options: ReadingOptions) -> None:
    last = body.rows.max(initial=0)
    if beyond := [row for row in options.skip_rows if row > last]:
        raise HstatError(
            f"`skip_rows` lists row {beyond[0]}, but the table ends at row {last}. If the file has "
            "changed, check every row that is listed there."
        )
    body.skip(np.isin(body.rows, options.skip_rows), "listed rows skipped")


def skip_other_rows(body: Body, options: ReadingOptions) -> None:
    skip_listed_rows(body, options)
    cells = _filled_cells(body.columns, len(body.rows))
    body.skip(cells == 0, "empty rows skipped")
    if options.as_text or len(body.rows) < 2:
        return
    cells = cells[cells > 0]
    named = {name: column for name, column in zip(body.names, body.columns, strict=False) if name}
    notes = _lone_words(body, cells)
    if named and len(named) < len(body.columns):
        beside = _filled_cells(list(named.values()), len(cells)) == 0
        notes |= beside & (2 * cells < np.median(cells))
    target = [named[name] for name in matches(options.target or "", named)]
    body.skip(notes | _footnotes(body, cells, target, notes), "note rows skipped")
    body.skip(_repeated_headers(body), "repeated headers skipped")


def _filled_cells(columns: list[pa.ChunkedArray], rows: int) -> np.ndarray:
    cells = np.zeros(rows, np.int32)
    for column in columns:
        cells += column.is_valid().to_numpy() if column.null_count else 1
    return cells


def _lone_words(body: Body, cells: np.ndarray) -> np.ndarray:
    """Rows with nothing but a remark in the first column."""
    first = next(column for column in body.columns if column.null_count < len(column))
    lone = (cells == 1) & first.is_valid().to_numpy()
    if not is_text(first) or not lone.any() or np.median(cells) < 3:
        return np.zeros_like(lone)
    is_level = pc.is_in(first.filter(lone), first.filter(~lone)).to_pylist()
    texts = first.filter(lone).to_pylist()
    lone[lone] = [is_word(text) and not level for text, level in zip(texts, is_level, strict=True)]
    return lone


def _footnotes(
    body: Body, cells: np.ndarray, target: list[pa.ChunkedArray], known: np.ndarray
) -> np.ndarray:
    """The short rows at the end that call themselves a note, or could not be analysed anyway."""
    notes, usual = np.zeros(len(cells), bool), np.median(cells)
    for index in range(len(cells) - 1, max(0, len(cells) - _FOOTER_ROWS), -1):
        if known[index]:
            continue
        row = body.row(index)
        label = filled(row)[0]
        column = body.columns[row.index(label)]
        if not (is_word(label) and is_text(column)) or pc.sum(pc.equal(column, label)).as_py() > 1:
            break
        has_target = not target or target[0][index].is_valid
        is_short = cells[index] == 1 or (2 * cells[index] <= usual and not has_target)
        if not (is_short or (_NOTE.match(label) and cells[index] < usual)):
            break
        notes[index] = True
    return notes


def _repeated_headers(body: Body) -> np.ndarray:
    """Where tables were pasted one below another.

    Data can equal a header such as 0, 1, 2, so some name must be in no other row.
    """
    named = [(name, column) for name, column in zip(body.names, body.columns, strict=False) if name]
    same, counts = np.full(len(body.rows), len(named) > 1), []
    for name, column in named:
        equal = pc.equal(column.cast(pa.string()), name).fill_null(False).to_numpy()
        counts.append(equal.sum())
        if not (same := same & equal).any():
            break
    return same & (same.sum() in counts)
