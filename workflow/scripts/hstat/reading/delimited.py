"""CSV, TSV and other delimited text."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hstat.errors import HstatError
from hstat.reading import encodings
from hstat.reading.body import Body, is_text
from hstat.reading.cells import MISSING_IN_NUMBERS, parse_number
from hstat.reading.header import HEAD_ROWS, Row, find_header
from hstat.reading.numbers import plain_mark
from hstat.reading.options import Note, ReadingOptions
from hstat.reading.other_rows import skip_other_rows
from hstat.reading.sizes import refuse_sparse
from hstat.reading.splitting import find_separator, parsable, refuse_open_quote, split
from hstat.reading.text import is_gzipped, open_text, survey

_MARKUP = ("<?xml", "<!", "<html", "<table", '{"', "[{")
_BLOCK = 1 << 18


@dataclass(frozen=True)
class _TextFile:
    path: Path
    encoding: str
    separator: str

    def split(
        self, types: list[pa.DataType], skip: int, **converting: Any
    ) -> tuple[list[pa.ChunkedArray], np.ndarray]:
        """Straight from the disk, if Arrow can parse the file as it is."""
        is_unchanged = (parsable(block, self.separator) == block for block in self._blocks())
        if self.encoding.startswith("utf-8") and all(is_unchanged):
            text = partial(pa.input_stream, self.path, "gzip" if is_gzipped(self.path) else None)
        else:
            text = pa.py_buffer(self.text())
        return split(text, self.separator, types, skip, **converting)

    def text(self) -> bytes:
        return b"".join(parsable(block, self.separator).encode() for block in self._blocks())

    def check_quotes(self, columns: list[pa.ChunkedArray]) -> None:
        breaks = (pc.match_substring_regex(c, "[\r\n]") for c in columns if is_text(c))
        if any(pc.any(cells).as_py() for cells in breaks):
            refuse_open_quote(self.text(), self.separator)

    def _blocks(self) -> Iterator[str]:
        with open_text(self.path, self.encoding) as file:
            yield file.readline().removeprefix("\ufeff")
            while block := file.read(_BLOCK):
                yield block + file.readline()


def read_delimited(path: Path, options: ReadingOptions) -> Body:
    found = survey(path)
    given = options.encoding
    encoding = encodings.detected(found.words) if given is None else encodings.checked(given)
    head_rows = HEAD_ROWS + (options.header_row or 0)
    with open_text(path, encoding) as text:
        lines = [text.readline().removeprefix("\ufeff"), *islice(text, head_rows - 1)]
    if not "".join(lines).strip():
        raise HstatError("The file is empty. Save or export the table again.")
    if lines[0].lstrip().lower().startswith(_MARKUP) or "\0" in lines[0]:
        raise HstatError("The file is no delimited text. Save the table as CSV, xlsx or parquet.")
    file = _TextFile(path, encoding, find_separator(lines, options.separator))
    is_long = len(lines) == head_rows
    head = _head(file, lines)
    if is_long and head[1:]:
        head.pop()  # the cut may fall inside a cell
    _make_room_for_row_names(head, lines)
    header = find_header(head, options)
    if given is None:
        encodings.refuse_uncertain(encoding, found.words, "".join(chain(*head[: header.start])))
    sample = [row for row in head[header.start :] if row]
    usual = Counter([*map(len, sample), len(header.names)]).most_common(1)[0][0]
    refuse_sparse(found.lines, max(usual, len(header.names)), found.size)
    marks: list[str | None] = [None] * usual
    if is_long and sample and not options.as_text:
        _, *others = zip(*(row for row in sample if len(row) == usual), strict=True)
        # The first column is where notes and the labels of totals turn up.
        marks[1:] = [plain_mark(cells, options.decimal) for cells in others]
    columns, lengths = _split_body(file, header.start, marks, options)
    file.check_quotes(columns)
    columns += [pa.chunked_array([pa.nulls(len(lengths), pa.string())])] * (
        len(header.names) - len(columns)
    )
    notes = [
        Note("format", detail="text"),
        Note("encoding", detail=encoding),
        Note("separator", detail="tab" if file.separator == "\t" else file.separator),
        *header.notes,
    ]
    rows = np.arange(len(lengths)) + header.start + 1
    body = Body(header.names, columns, rows, notes, separator=file.separator)
    body.marks = set(filter(None, marks))
    skip_other_rows(body, options)
    if len(body.rows) and not options.as_text:
        _refuse_uneven_rows(body, lengths[body.rows - rows[0]], usual)
    return body


def _head(file: _TextFile, lines: list[str]) -> list[Row]:
    text = pa.py_buffer(parsable("".join(lines), file.separator).encode())
    columns, lengths = split(text, file.separator, [pa.string()])
    file.check_quotes(columns)
    rows = zip(*(column.fill_null("").to_pylist() for column in columns), strict=True)
    return [list(row[:end]) if any(row) else [] for row, end in zip(rows, lengths, strict=True)]


def _split_body(
    file: _TextFile, skip: int, marks: list[str | None], options: ReadingOptions
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """Columns with a `plain_mark` are parsed to numbers at once. After any surprise, none is."""
    decimal = options.decimal or ("," if "," in marks else ".")
    # Until some cell proves the decimal mark, a later 1.234 must not pass as a fraction.
    number = pa.float64() if options.decimal or any(marks) else pa.int64()
    types = [number if mark in ("", decimal) else pa.string() for mark in marks]
    words = [marker for marker in options.missing_values if isinstance(marker, str)]
    markers = ["", *MISSING_IN_NUMBERS, *(word for word in words if not parse_number(word))]
    with suppress(pa.ArrowInvalid):
        return file.split(types, skip, null_values=markers, decimal_point=decimal)
    try:
        return file.split([pa.string()] * len(marks), skip)
    except pa.ArrowInvalid as error:
        refuse_open_quote(file.text(), file.separator)
        raise HstatError(f"The file cannot be parsed ({error}). Save it again.") from None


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


def _refuse_uneven_rows(body: Body, lengths: np.ndarray, usual: int) -> None:
    """A cell too many or too few shifts the rest of its row into the wrong columns."""
    named, shortest = len(body.names) or usual, lengths.min()
    beyond = np.zeros(len(lengths), bool)
    for column in body.columns[named:]:
        beyond |= column.is_valid().to_numpy()
    # Some programs leave out empty cells at the end of a row, which is safe for remarks.
    numeric = [
        position
        for position, column in enumerate(body.columns[:named])
        if position >= shortest and any(parse_number(str(cell)) for cell in column.drop_null()[:20])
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
