"""The levels of a category or of a target's classes, however they were typed."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hstat.errors import HstatError, listed
from hstat.reading.cells import TO_ASCII
from hstat.reading.names import matches
from hstat.reading.options import Name, Note

_INVISIBLE = re.compile("[\0\u00ad\u200b\u200e\u200f\u2060\ufeff]")


def merge_spellings(name: str, values: pd.Categorical, notes: list[Note]) -> pd.Categorical:
    """Join levels that differ only in invisible characters, spacing or the width of letters.

    Letter case can carry meaning, as in the genotypes AA and Aa, so it only earns a caution.
    """
    if not pd.api.types.is_string_dtype(values.categories):
        return values
    counts = np.bincount(values.codes[values.codes >= 0], minlength=len(values.categories))
    spellings = defaultdict(list)
    for code in np.argsort(-counts, kind="stable"):
        spellings[_tidy(values.categories[code]).translate(TO_ASCII)].append(
            values.categories[code]
        )
    merged = {level: _tidy(group[0]) for group in spellings.values() for level in group}
    levels = list(dict.fromkeys(merged[level] for level in values.categories))
    if joined := [merged[group[0]] for group in spellings.values() if len(group) > 1]:
        notes.append(Note("spellings merged", name, len(joined), ", ".join(joined[:10])))
    if values.categories.is_monotonic_increasing:
        levels.sort()
    keys = {level: level.casefold().rstrip(".。") for level in levels}
    times = Counter(keys.values())
    if alike := [level for level in levels if times[keys[level]] > 1]:
        notes.append(Note("levels nearly alike", name, detail=", ".join(alike[:10])))
    recoded = pd.Index(levels).get_indexer([merged[level] for level in values.categories])
    return pd.Categorical.from_codes(np.append(recoded, -1)[values.codes], levels)


def _tidy(level: str) -> str:
    text = _INVISIBLE.sub("", unicodedata.normalize("NFC", level)).replace("\r\n", "\n")
    return re.sub(r"[^\S\n]+", " ", text).strip()


def in_order(name: str, levels: list[str], order: Sequence[Name]) -> list[str]:
    """The levels that `level_order` lists, and then the others."""
    first = []
    for wanted in order:
        if len(found := matches(wanted, levels)) != 1:
            raise HstatError(
                f"`level_order` lists {str(wanted)!r} for {name!r}, whose levels are "
                f"{listed(levels, 20)}. Spell it as there, or remove it."
            )
        first += found
    return list(dict.fromkeys([*first, *levels]))
