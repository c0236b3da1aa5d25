"""The encoding of a text file: the detector's answer, and a question where that is uncertain."""

import codecs
import re
from contextlib import suppress

import chardet

from hstat.errors import HstatError

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
# Each codec's usual name, and a word in its everyday characters. Misread text seldom keeps to them.
_OTHERS = {
    "gb18030": ("gbk", rb"(?:[\xa1-\xa3\xa6\xb0-\xf7][\xa1-\xfe]|\w)+"),
    "big5hkscs": ("big5", rb"(?!(?:\xb0[CF]|\xb5[gml])$)(?:[\xa1-\xc6].|\w)+"),  # not °C or µg
    "cp1252": ("cp1252", rb"(?:[\x80-\x9f\xa0\xa3\xb0-\xb3\xb5\xb7\xc0-\xff](?![\xa1-\xde])|\w)+"),
}
# 状态 in GBK is valid UTF-8 too, of letters that no language joins.
_GBK_AS_UTF8 = re.compile(rb"(?=.*[\xc4-\xcd\xd1-\xd7])(?:[\xc2-\xd7][\xa1-\xbf] ?)+")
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
    candidates = [*_UNICODE, *_OTHERS]
    found = chardet.detect(b" ".join(words), include_encodings=candidates, compat_names=False)
    if found["encoding"] is None:
        raise HstatError(
            "The file is not text in UTF-8, UTF-16, GBK, Big5 or Windows-1252. Set `encoding`, or "
            "save the table as CSV, xlsx or parquet."
        )
    return codecs.lookup(found["encoding"]).name


def refuse_uncertain(encoding: str, words: list[bytes], header: str) -> None:
    """A few words fit several encodings, and a wrong one would garble names or levels unseen."""
    words = [word for word in words if not word.isascii()]
    readings = {}
    for codec in ("utf-8", *_OTHERS):
        with suppress(UnicodeError):
            readings[codec] = [word.decode(codec) for word in words]
    if list(readings) == [encoding] or _is_certain(encoding, words, header):
        return
    shown = "; ".join(
        f"{' '.join(text[:3])[:30]!r} in {_OTHERS.get(codec, [codec])[0]}"
        for codec, text in readings.items()
    )
    raise HstatError(
        f"The encoding is uncertain: the same text reads {shown or 'in none of the usual ones'}. "
        "Set `encoding` to the one that reads right, or save the file as UTF-8."
    )


def _is_certain(encoding: str, words: list[bytes], header: str) -> bool:
    if encoding not in _OTHERS:
        return encoding != "utf-8" or not _GBK_AS_UTF8.fullmatch(b" ".join(words))
    if header.isascii() and len(words) < _ENOUGH_WORDS:
        return False
    everyday = {
        codec: sum(bool(re.fullmatch(pattern, word)) for word in words)
        for codec, (_, pattern) in _OTHERS.items()
    }
    own, rival = everyday.pop(encoding), max(everyday.values())
    # Between equals the detector needs a few characters. It takes GBK for Big5, seldom the reverse.
    is_long = len(b"".join(words)) >= (8 if encoding == "big5hkscs" else 4)
    return own > rival or (own == rival > 0 and is_long)
