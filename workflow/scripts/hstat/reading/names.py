"""Finding the column or sheet that a name in the config means."""

import unicodedata
from collections.abc import Collection

from hstat.errors import did_you_mean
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


def suggestion(name: Name, names: Collection[str]) -> str:
    """A sentence on what a misspelt or shortened name may mean. Empty if no name is near."""
    return did_you_mean(as_written(name), names, simplify=loose)
