"""CSV, TSV and other delimited text.

Python's csv module reads any file. Arrow reads a long, regular one several times faster, and
hands it back at the first irregularity, so that both give the same table.
"""

import csv
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from hstat.errors import HstatError
from hstat.reading import body as bodies
from hstat.reading.body import Body
from hstat.reading.cells import MISSING_IN_NUMBERS, is_value, parse_number
from hstat.reading.header import HEAD_ROWS, Header, Row, find_header
from hstat.reading.numbers import plain_mark
from hstat.reading.options import Note, Options
from hstat.reading.separators import WHITESPACE, find_separator, split_lines
from hstat.reading.text import find_encoding, open_bytes, open_text

_BATCH_CELLS = 500_000
_SEPARATOR_NAMES = {"\t": "tab"}


@dataclass(frozen=True)
class _File:
    path: Path
    encoding: str
    separator: str

    def rows(self, *, strict: bool = False) -> Iterator[Row]:
        count = 0
        try:
            for count, row in enumerate(  # noqa: B007
                split_lines(_lines(self.path, self.encoding), self.separator, strict=strict), 1
            ):
                yield row
        except csv.Error:
            raise HstatError(
                f'A quote (") in row {count + 1} is not closed, so the rows after it run together. '
                "Remove it, or put the whole cell in quotes and double the quotes inside."
            ) from None


def _lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with open_text(path, encoding) as file:
            yield file.readline().removeprefix("\ufeff")
            yield from file
    except UnicodeError:
        raise HstatError(
            f"The file is not valid {encoding} throughout. Set `encoding` to the one that it was "
            "saved in, such as utf-8, gbk, big5 or cp1252."
        ) from None


def read_delimited(path: Path, options: Options) -> Body:
    encoding = find_encoding(path, options.encoding)
    head_rows = HEAD_ROWS + (options.header_row or 0)
    lines = list(islice(_lines(path, encoding), head_rows))
    if (
        lines[0].lstrip().startswith(("<?xml", "<!", "<html", "<table", "{", "[{"))
        or "\0" in lines[0]
    ):
        raise HstatError("The file is no delimited text. Save the table as CSV, xlsx or parquet.")
    file = _File(path, encoding, find_separator(lines, options.separator))
    head = [[cell.strip() for cell in row] for row in islice(file.rows(), head_rows)]
    bodies.refuse_oversize(0, max(map(len, head)))
    _make_room_for_row_names(head)
    header = find_header(head, options)
    sample = [row for row in head[header.start :] if any(row)]
    width = max([len(header.names), *map(len, sample)])
    notes = [
        Note("format", detail="text"),
        Note("encoding", detail=encoding),
        Note("separator", detail=_SEPARATOR_NAMES.get(file.separator, file.separator)),
        *header.notes,
    ]
    columns, lengths = None, None
    marks: list[str | None] = []
    if len(head) == head_rows and _suits_arrow(file, lines, head, header):
        marks = [plain_mark(cells, options.decimal) for cells in zip(*sample, strict=True)]
        columns = _read_with_arrow(file, header.start, marks, options)
    if columns is None:
        columns, lengths = _read_with_python(file, header.start, width)
    rows = np.arange(len(columns[0])) + header.start + 1
    body = Body(header.names, columns, rows, notes, separator=file.separator)
    body.marks = set(filter(None, marks))
    bodies.skip_other_rows(body, only_empty=options.as_text)
    if lengths is not None and not options.as_text:
        _refuse_uneven_rows(body, lengths[body.rows - header.start - 1])
    return body


def _make_room_for_row_names(head: list[Row]) -> None:
    """R's write.table gives the column of row names no header cell."""
    names, *rows = head
    rows = [row for row in rows if row]
    if len(names) < 2 or len(rows) < 2 or any(map(is_value, names)) or not all(names):
        return
    if any(len(row) != len(names) + 1 or not row[-1] for row in rows):
        return
    labels = [row[0] for row in rows]
    whole = all(label.isdigit() for label in labels)
    if len(set(labels)) == len(labels) and (whole or not any(map(is_value, labels))):
        names.insert(0, "")


def _read_with_python(
    file: _File, start: int, width: int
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
    if any(map(_spans_lines, columns)):
        for _ in file.rows(strict=True):
            pass
    return columns, np.array(lengths, int)


def _spans_lines(column: pa.ChunkedArray) -> bool:
    return bodies.is_text(column) and any(
        pc.any(pc.match_substring(column, end)).as_py() for end in "\n\r"
    )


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
    if uneven.any():
        first = int(uneven.argmax())
        raise HstatError(
            f"Row {body.rows[first]} has {lengths[first]} cells, but {named} columns are named "
            f"({uneven.sum():,} such rows in all). Look there for a missing cell, or a "
            f"{body.separator!r} in a cell without quotes; or check `separator`, `header_row` and "
            "`column_names`."
        )


def _suits_arrow(file: _File, lines: list[str], head: list[Row], header: Header) -> bool:
    """Arrow needs even rows, and skips lines rather than rows."""
    widths = {len(row) for row in head[header.start :] if any(row)}
    named = len(header.names) or max(widths, default=0)
    return (
        file.separator != WHITESPACE
        and file.separator.isascii()
        and widths == {named}
        and not any(line.count('"') % 2 for line in lines[: header.start])
    )


def _read_with_arrow(
    file: _File, start: int, marks: list[str | None], options: Options
) -> list[pa.ChunkedArray] | None:
    """The columns, as floats where the first rows are plain numbers; None for an irregular file."""
    decimal = options.decimal or ("," if "," in marks else ".")
    typed = [pa.float64() if mark in ("", decimal) else pa.string() for mark in marks]
    text = [pa.string()] * len(marks)
    for types in [text] if options.as_text or typed == text else [typed, text]:
        with suppress(pa.ArrowInvalid, UnicodeError):
            columns = _arrow_columns(file, start, types, decimal, options)
            return None if any(map(_needs_python, columns)) else columns
    return None


def _needs_python(column: pa.ChunkedArray) -> bool:
    """Arrow notices no unclosed quote, and keeps a quote that follows a space."""
    return bodies.is_text(column) and bool(
        _spans_lines(column) or pc.any(pc.starts_with(column, '"')).as_py()
    )


def _arrow_columns(
    file: _File, start: int, types: list[pa.DataType], decimal: str, options: Options
) -> list[pa.ChunkedArray]:
    names = [str(position) for position in range(len(types))]
    words = [marker for marker in options.missing_values if isinstance(marker, str)]
    markers = chain([""], MISSING_IN_NUMBERS, (word for word in words if not parse_number(word)))
    reading = arrow_csv.ReadOptions(
        column_names=names,
        skip_rows=start,
        encoding="utf8" if file.encoding == "utf-8" else file.encoding,
        block_size=max(4 << 20, len(types) << 14),
    )
    parsing = arrow_csv.ParseOptions(delimiter=file.separator, ignore_empty_lines=False)
    converting = arrow_csv.ConvertOptions(
        column_types=dict(zip(names, types, strict=True)),
        null_values=list(markers),
        decimal_point=decimal,
    )
    batches, rows = [], 0
    with open_bytes(file.path) as source:
        reader = arrow_csv.open_csv(source, reading, parsing, converting)
        for batch in reader:
            batches.append(batch)
            rows += len(batch)
            bodies.refuse_oversize(rows, len(types))
    columns = pa.Table.from_batches(batches, reader.schema).columns
    del batches, batch
    for position, column in enumerate(columns):
        columns[position] = bodies.stripped(column) if bodies.is_text(column) else column
    return columns
