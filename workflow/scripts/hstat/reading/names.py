"""Finding the column or sheet that a name in the config means."""

import difflib
import unicodedata
from collections.abc import Collection

from hstat.reading.cells import as_written
from hstat.reading.options import Name


def loose(name: Name) -> str:
    """A name without its letter case and spacing; full-width brackets equal plain ones."""
    text = unicodedata.normalize("NFKC", as_written(name)).casefold()
    return "".join(text.replace("_", " ").split())


def matches(name: Name, names: Collection[str]) -> list[str]:
    """The name itself if it is there, and otherwise all that differ only in case or spacing."""
    for spelling in (str(name), as_written(name)):
        if spelling in names:
            return [spelling]
    wanted = {loose(name), loose(str(name))}
    return [other for other in names if loose(other) in wanted]


def nearest(name: Name, names: Collection[str]) -> str | None:
    """The likeliest meaning of a misspelt or shortened name."""
    wanted = loose(name)
    by_key = {loose(other): other for other in names}
    close = difflib.get_close_matches(wanted, by_key, n=1)
    close = close or [key for key in by_key if len(wanted) > 1 and wanted in key]
    return by_key[close[0]] if close else None
