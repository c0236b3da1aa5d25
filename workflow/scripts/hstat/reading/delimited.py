"""CSV, TSV and other delimited text."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hstat.errors import HstatError
from hstat.reading import encodings, splitting
from hstat.reading.body import Body, is_text, stripped
from hstat.reading.cells import MISSING_IN_NUMBERS, parse_number
from hstat.reading.header import HEAD_ROWS, Header, Row, find_header
from hstat.reading.numbers import plain_mark
from hstat.reading.options import Note, Options
from hstat.reading.other_rows import skip_other_rows
from hstat.reading.separators import find_separator
from hstat.reading.sizes import refuse_oversize, refuse_sparse
from hstat.reading.text import is_gzipped, open_text, survey

_MARKUP = ("<?xml", "<!", "<html", "<table", '{"', "[{")
_BLOCK = 1 << 22


@dataclass(frozen=True)
class _TextFile:
    path: Path
    encoding: str
    separator: str

    @cached_property
    def text(self) -> pa.Buffer:
        with open_text(self.path, self.encoding) as file:
            first = file.readline().removeprefix("\ufeff")
            blocks = iter(lambda: file.read(_BLOCK), "")
            lines = (block + file.readline() for block in chain([first], blocks))
            return splitting.parsable(lines, self.separator)

    def stream(self) -> pa.NativeFile:
        """Straight from the disk, if Arrow can parse the file as it is."""
        is_plain = splitting.delimiter(self.separator) == self.separator
        if is_plain and self.encoding.startswith("utf-8"):
            return pa.input_stream(self.path, "gzip" if is_gzipped(self.path) else None)
        return pa.BufferReader(self.text)

    def refuse_open_quote(self, columns: list[pa.ChunkedArray]) -> None:
        if any(is_text(column) and splitting.spans_lines(column) for column in columns):
            splitting.refuse_open_quote(self.text, self.separator)


def read_delimited(path: Path, options: Options) -> Body:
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
    head = _head(file, lines, is_cut=len(lines) == head_rows)
    _make_room_for_row_names(head, lines)
    header = find_header(head, options)
    if given is None:
        encodings.refuse_uncertain(encoding, found.words, "".join(chain(*head[: header.start])))
    sample = [row for row in head[header.start :] if any(row)]
    width = max([len(header.names), *map(len, sample)])
    refuse_sparse(found.lines, width, found.size)
    notes = [
        Note("format", detail="text"),
        Note("encoding", detail=encoding),
        Note("separator", detail="tab" if file.separator == "\t" else file.separator),
        *header.notes,
    ]
    body = Body(header.names, [], np.arange(0), notes, separator=file.separator)
    lengths = None
    is_long_and_even = len(lines) == head_rows and {len(row) for row in sample} == {width}
    if is_long_and_even and len(header.names) in (0, width) and not options.as_text:
        marks = [plain_mark(cells, options.decimal) for cells in zip(*sample, strict=True)]
        body.columns = _as_numbers(file, header, marks, options)
        body.marks = set(filter(None, marks))
    if not body.columns:
        body.columns, lengths = _as_text(file, header, sample, width)
    file.refuse_open_quote(body.columns)
    body.rows = np.arange(len(body.columns[0])) + header.start + 1
    refuse_oversize(len(body.rows), width)
    skip_other_rows(body, options)
    if lengths is not None and not options.as_text:
        _refuse_uneven_rows(body, lengths[body.rows - 1])
    return body


def _head(file: _TextFile, lines: list[str], *, is_cut: bool) -> list[Row]:
    text = splitting.parsable(["".join(lines)], file.separator)
    counts = Counter(splitting.cell_counts(text, file.separator))
    refuse_oversize(0, max(counts))
    usual = counts.most_common(1)[0][0]
    columns, lengths = splitting.split(text, file.separator, usual, max(counts))
    file.refuse_open_quote(columns)
    cells = zip(*(column.fill_null("").to_pylist() for column in columns), strict=True)
    rows = [
        list(row[:length]) if any(row) else [] for row, length in zip(cells, lengths, strict=True)
    ]
    return rows[:-1] if is_cut and len(rows) > 1 else rows  # the cut may fall inside a cell


def _as_numbers(
    file: _TextFile, header: Header, marks: list[str | None], options: Options
) -> list[pa.ChunkedArray]:
    """The quick way, which parses plain columns to numbers at once. Any surprise gives it up.

    `marks` has each column's `plain_mark` in the first rows.
    """
    decimal = options.decimal or ("," if "," in marks else ".")
    # Until some cell proves the decimal mark, a later 1.234 must not pass as a fraction.
    number = pa.float64() if options.decimal or any(marks) else pa.int64()
    types = [number if mark in ("", decimal) else pa.string() for mark in marks]
    words = [marker for marker in options.missing_values if isinstance(marker, str)]
    markers = ["", *MISSING_IN_NUMBERS, *(word for word in words if not parse_number(word))]
    with suppress(pa.ArrowInvalid):
        columns = splitting.parse(
            file.stream(),
            file.separator,
            types,
            skip=header.start,
            null_values=markers,
            decimal_point=decimal,
        ).columns
        columns = [stripped(column) if is_text(column) else column for column in columns]
        # Arrow keeps a quote that follows a space.
        if not any(pc.any(pc.starts_with(c, '"')).as_py() for c in columns if is_text(c)):
            return columns
    return []


def _as_text(
    file: _TextFile, header: Header, sample: list[Row], width: int
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """The columns below the header, and how many cells each of the file's rows has."""
    usual = Counter([*map(len, sample), width]).most_common(1)[0][0]
    try:
        columns, lengths = splitting.split(file.text, file.separator, usual, width)
    except pa.ArrowInvalid as error:
        splitting.refuse_open_quote(file.text, file.separator)
        raise HstatError(f"The file cannot be parsed ({error}). Save it again.") from None
    columns += [pa.chunked_array([pa.nulls(len(lengths), "string")])] * (width - len(columns))
    return [column[header.start :] for column in columns], lengths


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
