"""Opening a text file, whatever its encoding, gzipped or not."""

import codecs
import csv
import gzip
import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

import chardet

from hstat.errors import HstatError
from hstat.reading.separators import split_lines

# gb18030 includes GBK.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5", "cp1252"]
_BLOCK = 1 << 20


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    separator: str

    def rows(self, *, strict: bool = False) -> Iterator[list[str]]:
        number = 1
        try:
            for row in split_lines(
                read_lines(self.path, self.encoding), self.separator, strict=strict
            ):
                yield row
                number += 1
        except csv.Error:
            raise HstatError(
                f'A quote (") in row {number} is not closed, so the rows after it run together. '
                "Remove it, or put the whole cell in quotes and double the quotes inside."
            ) from None


def open_bytes(path: Path) -> BinaryIO:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return cast(BinaryIO, gzip.open(path)) if zipped else path.open("rb")


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    try:
        with io.TextIOWrapper(open_bytes(path), encoding, newline="") as file:
            yield file.readline().removeprefix("\ufeff")
            yield from file
    except UnicodeError:
        raise HstatError(
            f"The file is not valid {encoding} throughout. Set `encoding` to the one that it was "
            "saved in, such as utf-8, gbk, big5 or cp1252."
        ) from None


def find_encoding(path: Path, given: str | None, target: str) -> str:
    """The name of the codec that reads the file."""
    if given is not None:
        try:
            "".encode(given)
        except LookupError:
            raise HstatError(
                f"`encoding` is {given!r}, which is unknown. Try utf-8, gbk, big5 or cp1252."
            ) from None
        return codecs.lookup(given).name
    sample = _telling_part(path)
    # A word or two fit several encodings, but only the right ones spell the target's name.
    likely = [name for name in _ENCODINGS if target in sample.decode(name, errors="replace")]
    candidates = _ENCODINGS if target.isascii() or not likely else likely
    found = chardet.detect(
        sample, include_encodings=candidates, no_match_encoding=candidates[-1], compat_names=False
    )
    if found["encoding"] is None:
        raise HstatError(
            "The file is not text in UTF-8, UTF-16, GBK, Big5 or Windows-1252. Set `encoding`, or "
            "save the table as CSV, xlsx or parquet."
        )
    return codecs.lookup(found["encoding"]).name


def _telling_part(path: Path) -> bytes:
    """The first lines that are not plain ASCII: rows of digits say nothing of the encoding."""
    with open_bytes(path) as file:
        while block := file.read(_BLOCK):
            if b"\0" in block:
                return block  # UTF-16, whose lines do not end at a byte
            block += file.readline()
            if not block.isascii():
                text = b"".join(line + b"\n" for line in block.splitlines() if not line.isascii())
                return text * (1000 // len(text) + 1)  # a header alone is too short to be judged
    return b""
