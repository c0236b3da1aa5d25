"""Opening a text file, gzipped or not."""

import gzip
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, TextIO, cast

import numpy as np

from hstat import limits
from hstat.errors import HstatError
from hstat.reading.sizes import refuse_oversize, refuse_unpacked

_WORD = re.compile(rb"(?:[\x80-\xff][\x30-\x7e]?|[A-Za-z])+")
_JUDGED_LINES = 2_000


@dataclass(frozen=True)
class TextSurvey:
    """A file's bytes and lines when unpacked, and the words of its first lines outside ASCII."""

    size: int
    lines: int
    words: list[bytes]


def survey(path: Path) -> TextSurvey:
    """One quick pass, which refuses a file that is too large to parse."""
    size, lines = 0, 0
    words: list[bytes] = []
    with _open_bytes(path) as file:
        while block := file.read(limits.MAX_LINE_BYTES):
            feeds = np.frombuffer(block, np.uint8) == ord("\n")  # faster than bytes.count
            ends = int(np.count_nonzero(feeds)) or block.count(b"\r")
            is_last = len(block) < limits.MAX_LINE_BYTES
            if not ends and not is_last:
                raise HstatError(
                    f"A line is longer than {limits.MAX_LINE_BYTES:,} bytes, the limit. Check that "
                    "the file is a table with one row a line."
                )
            size, lines = size + len(block), lines + ends
            refuse_unpacked(path, size)
            refuse_oversize(lines // 2, 0)  # some programs leave every other line empty
            if not words and b"\0" in block:
                words = [block]  # UTF-16, whose words do not end at a byte
            elif not words and not block.isascii():
                whole = block.splitlines()[size > len(block) : None if is_last else -1]
                telling = [line for line in whole if not line.isascii()][:_JUDGED_LINES]
                words = list(dict.fromkeys(_WORD.findall(b"\n".join(telling))))
    return TextSurvey(size, lines, words)


def is_gzipped(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


@contextmanager
def open_text(path: Path, encoding: str) -> Iterator[TextIO]:
    try:
        with io.TextIOWrapper(_open_bytes(path), encoding, newline="") as file:
            yield file
    except UnicodeError:
        raise HstatError(
            f"The file is not valid {encoding} throughout. Set `encoding` to the one that it was "
            "saved in, such as utf-8, gbk, big5 or cp1252."
        ) from None


def _open_bytes(path: Path) -> BinaryIO:
    return cast(BinaryIO, gzip.open(path)) if is_gzipped(path) else path.open("rb")
