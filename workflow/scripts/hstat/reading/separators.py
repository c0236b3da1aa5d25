"""Finding the separator of a text table."""

import re
from collections import Counter

from hstat.errors import HstatError
from hstat.reading.cells import parse_number
from hstat.reading.splitting import WHITESPACE, cell_counts, parsable

# In order of trust: commas also appear inside numbers and names.
_SEPARATORS = ("\t", ";", "|", ",")
_NAMED = {"tab": "\t", "\\t": "\t", " ": WHITESPACE, "space": WHITESPACE, WHITESPACE: WHITESPACE}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


def find_separator(lines: list[str], given: str | None) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    if given is not None:
        if given not in _NAMED and (len(given) != 1 or given in '"\r\n'):
            raise HstatError(f"`separator` is {given!r}. Give one character, tab or whitespace.")
        return _NAMED.get(given, given)
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0])):
        return hint[1]
    lines = [line for line in lines if line.strip()]
    votes = {separator: _even_rows(lines, separator) for separator in _SEPARATORS}
    if not votes["\t"] and _spaces_suffice(lines):
        votes[WHITESPACE] = _even_rows(lines, WHITESPACE)
    return max(votes, key=votes.__getitem__) if any(votes.values()) else ","


def _even_rows(lines: list[str], separator: str) -> int:
    widths = Counter(cell_counts(parsable(["".join(lines)], separator), separator))
    whole = widths.pop(1, 0)
    return max(widths.values()) if widths.total() >= max(1, whole / 2) else 0


def _spaces_suffice(lines: list[str]) -> bool:
    """Whether the last lines hold no other separator, decimal commas and quoted text aside."""
    words = re.sub(r'"[^"]*"', "", " ".join(lines[len(lines) // 2 :][:5])).split()
    return all(parse_number(word) for word in words if re.search("[,;|]", word))
