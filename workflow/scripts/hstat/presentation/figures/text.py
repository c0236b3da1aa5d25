"""Users' text in figures: it stays text, has a font for Chinese, and fits its room."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import takewhile
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.ft2font import LoadFlags

from hstat.presentation.figures import fonts

_POINTS_PER_INCH = 72
# Joiners are invisible, but some scripts need them.
_JOINERS = "\u200c\u200d"
_OPENING = ("(", "[", "（")
# What stays on one line: a word or a Chinese character, with the punctuation around it.
_UNBROKEN = re.compile(
    r"[(\[（“]*(?:[\u2e80-\u9fff]|[^\s\u2e80-\u9fff(（_/，；：]+|.)[_/)\]）”，。；：、]*\s*"
)


def plain() -> dict[str, Any]:
    """The properties of a Text that shows its characters as they are, Chinese ones too."""
    return {
        "fontfamily": [*mpl.rcParams["font.family"], fonts.chinese_family()],
        "parse_math": False,
        "usetex": False,
        "language": fonts.LANGUAGE,
    }


def font_size(setting: str) -> float:
    """In points, the size that a matplotlib setting such as `axes.labelsize` holds."""
    size = mpl.rcParams[setting]  # type: ignore[index]
    return font_manager.FontProperties(size=size).get_size_in_points()


def line_height(size: float) -> float:
    """In inches, for a font size in points."""
    return 1.25 * size / _POINTS_PER_INCH


def width(text: str, size: float) -> float:
    """In inches, the widest line of `text`. Far quicker than laying the text out."""
    return max(sum(map(_advance, line)) for line in text.split("\n")) * size / _POINTS_PER_INCH


@cache
def _advance(char: str) -> float:
    """A character's width in ems."""
    font = fonts.latin_font()
    if not font.get_char_index(ord(char)):
        return 1.0
    return font.load_char(ord(char), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM


def printable(name: object) -> str:
    """One line, in which control characters show as their escapes."""
    spaced = re.sub(r"[ \t\r\n\u2028\u2029]+", " ", str(name)).strip()
    return "".join(
        ascii(char)[1:-1]
        if unicodedata.category(char) in ("Cc", "Cf", "Cs", "Cn") and char not in _JOINERS
        else char
        for char in spaced
    )


def fit(name: object, room: float, size: float, lines: int = 1) -> str:
    """Wrap to at most `lines` lines of `room` inches. What is still too long loses its middle."""
    rest = printable(name)
    done: list[str] = []
    while len(done) < lines - 1 and width(rest, size) > room:
        cut = _break_point(rest, room, size)
        done.append(rest[:cut].rstrip())
        rest = rest[cut:].lstrip()
    if width(rest, size) > room:
        head = rest[: _fitting(rest, 0.62 * room, size)].rstrip() + "…"
        tail = _fitting(rest[::-1], room - width(head, size), size)
        rest = head + rest[len(rest) - tail :].lstrip()
    return "\n".join([*done, rest])


def fit_all(names: Iterable[object], room: float, size: float, lines: int = 1) -> list[str]:
    """Like `fit`, but different names never get the same label."""
    texts = [str(name) for name in names]
    alike: dict[str, list[str]] = defaultdict(list)
    for text in dict.fromkeys(texts):
        alike[fit(text, room, size, lines)].append(text)
    labels: dict[str, str] = {}
    for label, group in alike.items():
        apart = [label] if len(group) == 1 else _tell_apart(group, room, size, lines)
        labels.update(zip(group, apart, strict=True))
    if len(set(labels.values())) < len(labels):
        labels = {
            text: fit(f"[{number}] {text}", room, size, lines)
            for number, text in enumerate(labels, 1)
        }
    return [labels[text] for text in texts]


def _tell_apart(names: list[str], room: float, size: float, lines: int) -> list[str]:
    """Shorten what the names share, and keep where they start to differ."""
    same = takewhile(lambda chars: len(set(chars)) == 1, zip(*names, strict=False))
    shared = "".join(chars[0] for chars in same)
    head = _fitting(shared, room / 4, size)
    start = max(head, len(shared) - _fitting(shared[::-1], room / 5, size))
    return [
        fit(name[:head] + "…" * (start > head) + name[start:], room, size, lines) for name in names
    ]


def _fitting(text: str, room: float, size: float) -> int:
    """How many characters fit."""
    used = 0.0
    for count, char in enumerate(text):
        used += _advance(char) * size / _POINTS_PER_INCH
        if used > room:
            return count
    return len(text)


def _break_point(text: str, room: float, size: float) -> int:
    most = max(_fitting(text, room, size), 1)
    ends = [word.end() for word in _UNBROKEN.finditer(text[: most + 2])]
    fitting = [end for end in ends if len(text[:end].rstrip()) <= most]
    for end in reversed(fitting):
        # A unit in brackets reads best on a line of its own.
        if text[end : end + 1] in _OPENING and width(text[end:], size) <= room:
            return end
    return fitting[-1] if fitting and fitting[-1] > most / 3 else most
