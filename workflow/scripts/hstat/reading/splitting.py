"""Cutting delimited text into cells, with Arrow's parser."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from hstat import limits
from hstat.errors import HstatError
from hstat.reading.body import stripped
from hstat.reading.sizes import refuse_oversize

WHITESPACE = "whitespace"
_STAND_IN = "\x1f"  # Arrow takes only one ASCII character as the separator
_QUOTED = r'"(?:[^"]|"")*+"'
_SPACED_CELL = re.compile(rf"{_QUOTED}|[^ \t]+")
# Arrow sets up each column anew for each block, so wide tables need large blocks.
_BLOCK_PER_COLUMN = 64 << 10
_LARGEST_BLOCK = 64 << 20


def delimiter(separator: str) -> str:
    return separator if len(separator) == 1 and separator.isascii() else _STAND_IN


def parsable(blocks: Iterable[str], separator: str) -> pa.Buffer:
    """Whole lines in the form that Arrow parses: UTF-8, one delimiter, no space before a quote."""
    buffer = pa.BufferOutputStream()
    for text in blocks:
        if separator == WHITESPACE:
            lines = re.split("\r\n|[\r\n]", text)
            text = "\n".join(_STAND_IN.join(_SPACED_CELL.findall(line)) for line in lines)
        elif not separator.isascii():
            parts = text.split('"')
            parts[::2] = [part.replace(separator, _STAND_IN) for part in parts[::2]]
            text = '"'.join(parts)
        elif ' "' in text:
            text = re.sub(rf"(?<![^\r\n{re.escape(separator)}]) *({_QUOTED})", r"\1", text)
        buffer.write(text.encode())
    return buffer.getvalue()


def parse(
    source: pa.Buffer | pa.NativeFile,
    separator: str,
    types: Sequence[pa.DataType],
    *,
    skip: int = 0,
    uneven: list[csv.InvalidRow] | None = None,
    **converting: Any,
) -> pa.Table:
    """Rows with one cell for each type. Others go to `uneven`, or else raise ArrowInvalid."""

    def set_aside(row: csv.InvalidRow) -> str:
        assert uneven is not None
        uneven.append(row)
        return "skip"

    names = list(map(str, range(len(types))))
    least = 1 << 20 if uneven is None else 2 * limits.MAX_LINE_BYTES  # a row must fit in a block
    block = max(least, min(_BLOCK_PER_COLUMN * len(names), _LARGEST_BLOCK))
    return csv.read_csv(
        source,
        csv.ReadOptions(
            column_names=names,
            skip_rows_after_names=skip,
            block_size=block,
            use_threads=uneven is None,  # threads do not number the rows
        ),
        csv.ParseOptions(
            delimiter=delimiter(separator),
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=None if uneven is None else set_aside,
        ),
        csv.ConvertOptions(column_types=dict(zip(names, types, strict=True)), **converting),
    )


def cell_counts(text: pa.Buffer, separator: str) -> list[int]:
    """How many cells each row has, in no order."""
    longer: list[csv.InvalidRow] = []
    single = parse(text, separator, [pa.string()], uneven=longer)
    return [1] * len(single) + [row.actual_columns for row in longer]


def split(
    text: pa.Buffer, separator: str, usual: int, width: int
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """The first `width` columns as stripped text, and how many cells each row has.

    Most rows have the `usual` number. Empty cells past `width` are not counted.
    """
    uneven: list[csv.InvalidRow] = []
    parts = [parse(text, separator, [pa.string()] * usual, uneven=uneven)]
    by_length = defaultdict(list)
    for row in uneven:
        by_length[row.actual_columns].append(row)
    refuse_oversize(len(parts[0]), max(by_length, default=0))
    lengths = np.full(len(parts[0]) + len(uneven), min(usual, width))
    places = [np.delete(np.arange(len(lengths)), [row.number - 1 for row in uneven])]
    for length, rows in by_length.items():
        again = pa.py_buffer("".join(f"{row.text}\n" for row in rows).encode())
        parts.append(parse(again, separator, [pa.string()] * length, uneven=[]))
        places.append(np.array([row.number - 1 for row in rows]))
        lengths[places[-1]] = min(length, width)
        for column in parts[-1].columns[width:]:
            lengths[places[-1][stripped(column).is_valid().to_numpy()]] = length
    columns = pa.concat_tables(parts, promote_options="default").columns[:width]
    del parts
    order = np.argsort(np.concatenate(places))
    for position, column in enumerate(columns):
        columns[position] = stripped(column.take(order) if uneven else column)
    return columns, lengths


def spans_lines(column: pa.ChunkedArray) -> bool:
    return any(pc.any(pc.match_substring(column, end)).as_py() for end in "\n\r")


def refuse_open_quote(text: pa.Buffer, separator: str) -> None:
    """Arrow lets a quote run on to the next one, or to the end, and so swallows rows."""
    edge = rf"\r\n{re.escape(delimiter(separator))}"
    quoted = re.compile(rf'(?<![^{edge}])"(?:[^"]++|"")*+(" *(?![^{edge}]))?'.encode())
    inside = 0
    for cell in quoted.finditer(text):
        if not cell[1] and re.search(b"[\r\n]", cell[0]):
            row = len((text[: cell.start()].to_pybytes() + b'"').splitlines()) - inside
            raise HstatError(
                f'A quote (") in row {row} is not closed, so the rows after it run together. '
                "Remove it, or put the whole cell in quotes and double the quotes inside."
            )
        inside += cell[0].count(b"\n")
