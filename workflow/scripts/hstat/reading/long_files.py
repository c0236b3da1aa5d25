"""The quick way through a long, regular text file: Arrow's parser, on blocks in parallel.

It gives the file up at the first irregularity, so the table is the same as from Python's parser.
"""

import io
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, pairwise

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from hstat.reading.body import is_text, refuse_oversize, spans_lines, stripped
from hstat.reading.cells import MISSING_IN_NUMBERS, is_word, parse_number
from hstat.reading.options import Options
from hstat.reading.text import TextFile, open_bytes

# Arrow sets up each column anew for each block, so wide tables need large blocks.
_BLOCK_PER_COLUMN = 64 << 10
_LARGEST_BLOCK = 64 << 20
_BLOCKS_TO_JOIN = 16


def read_regular(
    file: TextFile, start: int, marks: list[str | None], options: Options
) -> tuple[list[pa.ChunkedArray], list[str]] | None:
    """The columns from row `start` on and the notes below them, or None for an irregular file.

    `marks` has each column's `plain_mark` in the first rows. Plain columns come as numbers.
    """
    decimal = options.decimal or ("," if "," in marks else ".")
    # Until some cell proves the decimal mark, a later 1.234 must not pass as a fraction.
    number = pa.float64() if options.decimal or any(marks) else pa.int64()
    typed = [number if mark in ("", decimal) else pa.string() for mark in marks]
    text = [pa.string()] * len(marks)
    words = [marker for marker in options.missing_values if isinstance(marker, str)]
    markers = ["", *MISSING_IN_NUMBERS, *(word for word in words if not parse_number(word))]
    for types in [text] if options.as_text or typed == text else [typed, text]:
        converting = csv.ConvertOptions(
            column_types={f"f{position}": kind for position, kind in enumerate(types)},
            null_values=markers,
            decimal_point=decimal,
        )
        with suppress(pa.ArrowInvalid, UnicodeError):
            columns, footnotes = _parse_blocks(file, start, converting)
            for position, column in enumerate(columns):
                columns[position] = stripped(column) if is_text(column) else column
            return None if any(map(_has_odd_quotes, columns)) else (columns, footnotes)
    return None


def _has_odd_quotes(column: pa.ChunkedArray) -> bool:
    """Arrow keeps a quote that follows a space."""
    return is_text(column) and bool(pc.any(pc.starts_with(column, '"')).as_py())


def _parse_blocks(
    file: TextFile, start: int, converting: csv.ConvertOptions
) -> tuple[list[pa.ChunkedArray], list[str]]:
    """Arrow's own threads would hold the whole file in memory."""
    names = [f"f{position}" for position in range(len(converting.column_types))]
    parsing = csv.ParseOptions(delimiter=file.separator, ignore_empty_lines=False)

    def parse(block: bytes, skip: int) -> pa.Table:
        reading = csv.ReadOptions(
            column_names=names, skip_rows=skip, use_threads=False, block_size=len(block) + 1
        )
        part = csv.read_csv(pa.BufferReader(block), reading, parsing, converting)
        if any(map(spans_lines, part.columns)):
            raise pa.ArrowInvalid("A quote may be open")
        return part

    blocks = _blocks(file, min(_BLOCK_PER_COLUMN * len(names), _LARGEST_BLOCK))
    parts: list[pa.Table] = []
    footnotes: list[str] = []
    pending: deque[Future[pa.Table]] = deque()
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for index, (block, following) in enumerate(pairwise(chain(blocks, [b""]))):
            if not following:
                block, footnotes = _without_footnotes(block, file.separator)
            pending.append(pool.submit(parse, block, 0 if index else start))
            if len(pending) > pa.cpu_count():
                parts.append(pending.popleft().result())
                refuse_oversize(sum(map(len, parts)), len(names))
                if (index - pa.cpu_count() + 1) % _BLOCKS_TO_JOIN == 0:
                    # Memory freed in large pieces serves again when the columns are joined.
                    recent = slice(-_BLOCKS_TO_JOIN, None)
                    parts[recent] = [pa.concat_tables(parts[recent]).combine_chunks()]
        table = pa.concat_tables([*parts, *(future.result() for future in pending)])
    refuse_oversize(len(table), len(names))
    return table.columns, footnotes


def _without_footnotes(block: bytes, separator: str) -> tuple[bytes, list[str]]:
    """Take lines of words alone off the end, so that one of them does not cost the quick way."""
    footnotes: list[str] = []
    end = len(block)
    while (start := block.rfind(b"\n", 0, end - 1) + 1) > 0:
        line = block[start:end].decode()
        if separator in line or '"' in line or (line.strip() and not is_word(line.strip())):
            break
        footnotes.insert(0, line.strip())
        end = start
    return (block[:end], list(filter(None, footnotes))) if any(footnotes) else (block, [])


def _blocks(file: TextFile, size: int) -> Iterator[bytes]:
    """Whole lines, in UTF-8."""
    with open_bytes(file.path) as source:
        if file.encoding.startswith("utf-8"):
            while block := source.read(size):
                yield block + source.readline()
        else:
            text = io.TextIOWrapper(source, file.encoding, newline="")
            while lines := text.read(size):
                yield (lines + text.readline()).encode()
