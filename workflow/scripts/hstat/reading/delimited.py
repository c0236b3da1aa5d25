"""CSV, TSV and other delimited text."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa

from hstat.errors import HstatError
from hstat.reading import body as bodies
from hstat.reading.body import Body
from hstat.reading.cells import parse_number
from hstat.reading.header import HEAD_ROWS, Header, Row, find_header, skipped
from hstat.reading.long_files import read_regular
from hstat.reading.numbers import plain_mark
from hstat.reading.options import Note, Options
from hstat.reading.separators import WHITESPACE, find_separator
from hstat.reading.text import TextFile, find_encoding, read_lines

_BATCH_CELLS = 500_000
_MARKUP = ("<?xml", "<!", "<html", "<table", '{"', "[{")


def read_delimited(path: Path, options: Options) -> Body:
    head_rows = HEAD_ROWS + (options.header_row or 0)
    file, lines = _open(path, head_rows, options)
    head = [[cell.strip() for cell in row] for row in islice(file.rows(), head_rows)]
    bodies.refuse_oversize(0, max(map(len, head)))
    _make_room_for_row_names(head, lines)
    header = find_header(head, options)
    sample = [row for row in head[header.start :] if any(row)]
    regular, lengths = None, None
    marks: list[str | None] = []
    if len(head) == head_rows and _starts_regular(file, lines, sample, header):
        marks = [plain_mark(cells, options.decimal) for cells in zip(*sample, strict=True)]
        regular = read_regular(file, header.start, marks, options)
    columns, footnotes = regular or ([], [])
    if regular is None:
        width = max([len(header.names), *map(len, sample)])
        columns, lengths = _read_with_python(file, header.start, width)
    notes = [
        Note("format", detail="text"),
        Note("encoding", detail=file.encoding),
        Note("separator", detail="tab" if file.separator == "\t" else file.separator),
        *header.notes,
        *skipped("note rows skipped", [[line] for line in footnotes]),
    ]
    rows = np.arange(len(columns[0])) + header.start + 1
    body = Body(header.names, columns, rows, notes, separator=file.separator)
    body.marks = set(filter(None, marks))
    bodies.skip_other_rows(body, only_empty=options.as_text)
    if lengths is not None and not options.as_text:
        _refuse_uneven_rows(body, lengths[body.rows - header.start - 1])
    return body


def _open(path: Path, head_rows: int, options: Options) -> tuple[TextFile, list[str]]:
    """The file with its encoding and separator, and its first lines."""
    encoding = find_encoding(path, options.encoding, str(options.target))
    lines = list(islice(read_lines(path, encoding), head_rows))
    if lines[0].lstrip().lower().startswith(_MARKUP) or "\0" in lines[0]:
        raise HstatError("The file is no delimited text. Save the table as CSV, xlsx or parquet.")
    return TextFile(path, encoding, find_separator(lines, options.separator)), lines


def _starts_regular(file: TextFile, lines: list[str], sample: list[Row], header: Header) -> bool:
    """Arrow needs even rows, and skips lines rather than rows."""
    widths = set(map(len, sample))
    return (
        file.separator != WHITESPACE
        and file.separator.isascii()
        and len(widths) == 1
        and (not header.names or len(header.names) in widths)
        and not any(line.count('"') % 2 for line in lines[: header.start])
    )


def _make_room_for_row_names(head: list[Row], lines: list[str]) -> None:
    """R's write.table quotes its row names and gives them no header cell.

    Without the quotes, it could as well be the last column that lacks a name.
    """
    names, *rows = head
    if len(rows) < 2 or not all(line.startswith('"') for line in lines[:3]):
        return
    longer = all(len(row) == len(names) + 1 for row in rows[:-1])
    if longer and len(names) > 1 and any(row[-1] for row in rows[:-1]):
        labels = [row[0] for row in rows if row]
        if len(set(labels)) == len(labels):
            names.insert(0, "")


def _read_with_python(
    file: TextFile, start: int, width: int
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """The columns, and how many cells each row had."""
    lengths: list[int] = []

    def batches() -> Iterator[list[Row]]:
        rows = islice(file.rows(), start, None)
        while batch := list(islice(rows, _BATCH_CELLS // width + 1)):
            lengths.extend(len(row) if any(row[width:]) else min(len(row), width) for row in batch)
            bodies.refuse_oversize(len(lengths), width)
            yield batch

    columns = bodies.text_columns(batches(), width)
    if any(map(bodies.spans_lines, columns)):
        for _ in file.rows(strict=True):
            pass
    return columns, np.array(lengths, int)


def _refuse_uneven_rows(body: Body, lengths: np.ndarray) -> None:
    """A cell too many or too few shifts the rest of its row into the wrong columns."""
    if not len(lengths):
        return
    usual = Counter(lengths.tolist()).most_common(1)[0][0]
    named = len(body.names) or usual
    beyond = lengths > len(body.columns)
    for column in body.columns[named:]:
        beyond |= column.is_valid().to_numpy()
    # Some programs leave out empty cells at the end of a row, which is safe for remarks.
    numeric = [
        position
        for position, column in enumerate(body.columns[:named])
        if position >= lengths.min() and any(map(parse_number, column.drop_null()[:20].to_pylist()))
    ]
    uneven = beyond | (lengths <= max(numeric, default=-1))
    if beyond.all():
        raise HstatError(
            f"The rows have {usual} cells, but {named} columns are named. Name every column, in "
            "the file or in `column_names`; or check `separator` and `header_row`."
        )
    if uneven.any():
        first = int(uneven.argmax())
        raise HstatError(
            f"Row {body.rows[first]} has {lengths[first]} cells, but {named} columns are named "
            f"({uneven.sum():,} such rows in all). Look there for a missing cell, or a "
            f"{body.separator!r} in a cell without quotes; or check `separator`, `header_row` and "
            "`column_names`."
        )
