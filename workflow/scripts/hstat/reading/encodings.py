"""The encoding of a text file: the detector's answer, and a question where that is uncertain."""

import codecs
import re
from contextlib import suppress

import chardet

from hstat.errors import HstatError

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
# Each codec, and the name that people know it by.
_OTHERS = {"gb18030": "gbk", "big5hkscs": "big5", "cp1252": "cp1252"}
_ENOUGH_WORDS = 6


def checked(given: str) -> str:
    try:
        "".encode(given)
    except LookupError:
        raise HstatError(
            f"`encoding` is {given!r}, which is unknown. Try utf-8, gbk, big5 or cp1252."
        ) from None
    return codecs.lookup(given).name


def detected(words: list[bytes]) -> str:
    found = chardet.detect(
        b" ".join(words),
        include_encodings=[*_UNICODE, *_OTHERS],
        compat_names=False,
    )["encoding"]
    if found is None:
        raise HstatError(
            "The file is not text in UTF-8, UTF-16, GBK, Big5 or Windows-1252. Set `encoding`, or "
            "save the table as CSV, xlsx or parquet."
        )
    return codecs.lookup(found).name


def refuse_uncertain(encoding: str, words: list[bytes], header: str) -> None:
    """A few words fit several encodings, and a wrong one would garble levels unseen."""
    words = [word for word in words if not word.isascii()]
    readings = {}
    for codec, name in _OTHERS.items():
        with suppress(UnicodeError):
            readings[name] = [word.decode(codec) for word in words][:3]
    if encoding not in _OTHERS or list(readings) == [_OTHERS[encoding]]:
        return
    # Accents stand alone among Latin letters, while Chinese takes such bytes in a row.
    in_a_row = sum(bool(re.search(rb"[\x80-\xff]{2}", word)) for word in words)
    is_plausible = 2 * in_a_row < len(words) if encoding == "cp1252" else in_a_row or words[3:]
    is_one_character = re.fullmatch(rb"[^\xb0\xb5\x00-\x7f].", b"".join(words))  # but not °C or µg
    if (
        is_plausible
        and not is_one_character
        and (words[_ENOUGH_WORDS - 1 :] or not header.isascii())
    ):
        return
    shown = "; ".join(f"{' '.join(text)[:30]!r} in {name}" for name, text in readings.items())
    raise HstatError(
        f"The encoding is uncertain: the same text reads {shown or 'in none of the usual ones'}. "
        "Set `encoding` to the one that reads right, or save the file as UTF-8."
    )
