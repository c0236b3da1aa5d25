"""What `grid_percentiles` means. The config reads it too, so this imports no library."""

from collections.abc import Sequence

from hstat.errors import HstatError

Percentiles = Sequence[float | str]


def percentile_ends(given: Percentiles) -> tuple[float, float]:
    """Ends up to 1 are most likely shares, typed by mistake. A percent sign says they are not."""
    try:
        low, high = (float(str(end).removesuffix("%")) for end in given)
    except (TypeError, ValueError):
        low = high = float("nan")
    if isinstance(given, str) or not 0 <= low < high <= 100:
        raise HstatError(
            f"`grid_percentiles` takes two rising numbers from 0 to 100, as [5, 95], not {given}"
        )
    if high <= 1 and not str(given[1]).endswith("%"):
        raise HstatError(
            f"percentiles run from 0 to 100, so {given} covers at most 1% of the data. "
            f"In `grid_percentiles`, write [{100 * low:g}, {100 * high:g}], or "
            f"['{low:g}%', '{high:g}%'] if you do mean so little"
        )
    return low, high


def unmistakable(low: float, high: float) -> list[float | str]:
    return [low, high] if high > 1 else [f"{low}%", f"{high}%"]
