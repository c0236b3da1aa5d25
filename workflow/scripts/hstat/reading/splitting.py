"""Cutting delimited text into cells, with Arrow's parser."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from hstat import limits
from hstat.errors import HstatError
from hstat.reading.body import is_text, stripped
from hstat.reading.cells import parse_number
from hstat.reading.sizes import refuse_oversize, refuse_sparse

_WHITESPACE = "whitespace"
# In order of trust: commas also appear inside numbers and names.
_SEPARATORS = ("\t", ";", "|", ",")
_NAMED = {"tab": "\t", "\\t": "\t"} | dict.fromkeys([" ", "space", _WHITESPACE], _WHITESPACE)
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_STAND_IN = "\x1f"  # Arrow takes only one ASCII character as the separator
_QUOTED = r'"(?:[^"]|"")*+"'
_SPACED_CELL = re.compile(rf"{_QUOTED}|[^ \t]+")
_LENGTH = attrgetter("actual_columns")
# Arrow sets up each column anew for each block, so wide tables need large blocks.
_BLOCK_PER_COLUMN = 64 << 10
_LARGEST_BLOCK = 64 << 20


def find_separator(lines: list[str], given: str | None) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    if given is not None:
        if given not in _NAMED and (len(given) != 1 or given in '"\r\n'):
            raise HstatError(f"`separator` is {given!r}. Give one character, tab or whitespace.")
        return _NAMED.get(given, given)
    if hint := _EXCEL_HINT.fullmatch(lines[0]):
        return hint[1]
    lines = [line for line in lines if line.strip()]
    votes = {separator: _even_rows(lines, separator) for separator in _SEPARATORS}
    # Spaces count only if the data hold no other separator, decimal commas and quoted text aside.
    words = re.sub(_QUOTED, "", " ".join(lines[len(lines) // 2 :][:5])).split()
    if not votes["\t"] and all(parse_number(word) for word in words if re.search("[,;|]", word)):
        votes[_WHITESPACE] = _even_rows(lines, _WHITESPACE)
    return max(votes, key=votes.__getitem__) if any(votes.values()) else ","


def _even_rows(lines: list[str], separator: str) -> int:
    text = pa.py_buffer(parsable("".join(lines), separator).encode())
    uncut, others = _parse(text, separator, [pa.string()])
    widths = Counter(map(_LENGTH, others))
    return max(widths.values()) if len(others) >= max(1, len(uncut) / 2) else 0


def parsable(text: str, separator: str) -> str:
    """Whole lines in the form that Arrow parses: one delimiter, and no space before a quote."""
    if separator == _WHITESPACE:
        lines = re.split("\r\n|[\r\n]", text)
        return "\n".join(_STAND_IN.join(_SPACED_CELL.findall(line)) for line in lines)
    if not separator.isascii():
        parts = text.split('"')
        parts[::2] = [part.replace(separator, _STAND_IN) for part in parts[::2]]
        return '"'.join(parts)
    if " " in text and ' "' in text:  # one character is found ten times as fast as two
        return re.sub(rf"(?<![^\r\n{re.escape(separator)}]) *({_QUOTED})", r"\1", text)
    return text


def split(
    text: pa.Buffer | Callable[[], pa.NativeFile],
    separator: str,
    types: Sequence[pa.DataType],
    skip: int = 0,
    **converting: Any,
) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """The columns below the first `skip` rows, and how many cells each row has.

    Most rows should have one cell for each of the `types`. Any further cells are text.
    """
    even, uneven = _parse(text, separator, types, skip, **converting)
    uneven.sort(key=_LENGTH)
    places = [row.number - skip - 1 for row in uneven]
    lengths = np.full(len(even) + len(uneven), len(types))
    lengths[places] = list(map(_LENGTH, uneven))
    refuse_oversize(len(lengths), width := lengths.max(initial=0))
    refuse_sparse(len(lengths), width, lengths.sum())
    parts = [even]
    for length, rows in groupby(uneven, _LENGTH):
        again = pa.py_buffer("".join(f"{row.text}\n" for row in rows).encode())
        padded = [*types, *[pa.string()] * length][:length]
        parts.append(_parse(again, separator, padded, **converting)[0])
    table = pa.concat_tables(parts, promote_options="default")
    if uneven:
        table = table.take(np.argsort(np.r_[np.delete(np.arange(len(table)), places), places]))
    return [stripped(column) if is_text(column) else column for column in table.columns], lengths


def _parse(
    text: pa.Buffer | Callable[[], pa.NativeFile],
    separator: str,
    types: Sequence[pa.DataType],
    skip: int = 0,
    **converting: Any,
) -> tuple[pa.Table, list[csv.InvalidRow]]:
    """The rows with one cell for each type, and the others."""
    uneven = []

    def set_aside(row: csv.InvalidRow) -> str:
        uneven.append(row)
        return "skip"

    names = list(map(str, range(len(types))))
    block = max(2 * limits.MAX_LINE_BYTES, min(_BLOCK_PER_COLUMN * len(names), _LARGEST_BLOCK))

    def read(threads: bool) -> pa.Table:
        return csv.read_csv(
            text() if callable(text) else text,
            csv.ReadOptions(
                use_threads=threads,
                block_size=block,
                skip_rows_after_names=skip,
                column_names=names,
            ),
            csv.ParseOptions(
                delimiter=_delimiter(separator),
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=None if threads else set_aside,
            ),
            csv.ConvertOptions(column_types=dict(zip(names, types, strict=True)), **converting),
        )

    try:
        return read(threads=True), []
    except pa.ArrowInvalid:  # only a single thread can number the uneven rows
        return read(threads=False), uneven


def _delimiter(separator: str) -> str:
    return separator if len(separator) == 1 and separator.isascii() else _STAND_IN


def refuse_open_quote(text: bytes, separator: str) -> None:
    """Arrow lets a quote run on to the next one, or to the end, and so swallows rows."""
    edge = rf"\r\n{re.escape(_delimiter(separator))}"
    quoted = re.compile(rf'(?<![^{edge}])"(?:[^"]++|"")*+(" *(?![^{edge}]))?'.encode())
    inside = 0
    for cell in quoted.finditer(text):
        if not cell[1] and re.search(b"[\r\n]", cell[0]):
            row = len((text[: cell.start()] + b'"').splitlines()) - inside
            raise HstatError(
                f'A quote (") in row {row} is not closed, so the rows after it run together. '
                "Remove it, or put the whole cell in quotes and double the quotes inside."
            )
        inside += cell[0].count(b"\n")
