"""Opening a text file, whatever its encoding, gzipped or not."""

import codecs
import gzip
import io
from pathlib import Path
from typing import BinaryIO, TextIO, cast

import chardet

from hstat.errors import HstatError

# gb18030 includes GBK.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5", "cp1252"]
_BLOCK = 1 << 20


def open_bytes(path: Path) -> BinaryIO:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return cast(BinaryIO, gzip.open(path)) if zipped else path.open("rb")


def open_text(path: Path, encoding: str) -> TextIO:
    return io.TextIOWrapper(open_bytes(path), encoding, newline="")


def find_encoding(path: Path, given: str | None) -> str:
    """The name of the codec that reads the file."""
    if given is not None:
        try:
            "".encode(given)
        except LookupError:
            raise HstatError(
                f"`encoding` is {given!r}, which is unknown. Try utf-8, gbk, big5 or cp1252."
            ) from None
        return codecs.lookup(given).name
    found = chardet.detect(_telling_part(path), include_encodings=_ENCODINGS, compat_names=False)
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
