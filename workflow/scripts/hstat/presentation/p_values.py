"""What the number of null replicates allows a p-value to say."""

from collections.abc import Iterable

import pandas as pd

ALPHA = 0.05
# The text names this many pairs.
LEADING = 3
# No standardised strength can pass the root of the count, so with fewer the adjusted test is weak.
_ENOUGH_REPLICATES = 99


def written(p: float) -> str:
    return f"{p:.3g}"


def smallest(replicates: int) -> float:
    return 1 / (1 + replicates)


def has_smallest(values: Iterable[float], replicates: int) -> bool:
    return any(_is_smallest(p, replicates) for p in values)


def _is_smallest(p: float, replicates: int) -> bool:
    """The next possible value is twice as large."""
    return p < 1.5 * smallest(replicates)


def unsettled(pairs: pd.DataFrame, replicates: int) -> pd.DataFrame:
    """The leading pairs that beat every one of a few replicates, but fail the adjusted test."""
    if not 0 < replicates < _ENOUGH_REPLICATES or smallest(replicates) > ALPHA:
        return pairs.head(0)
    leading = pairs.head(LEADING)
    beat_all = leading["p_value"].map(lambda p: _is_smallest(p, replicates)).astype(bool)
    return leading[beat_all & (leading["p_adjusted"] > ALPHA)]
