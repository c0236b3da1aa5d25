"""The one error that users are meant to see."""

from collections.abc import Iterable


class HstatError(ValueError):
    """A fault in the input. Its message names the cause and the way out, and needs no traceback."""


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote names for a message: `'a', 'b' and 3 more`."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
