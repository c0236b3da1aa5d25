"""The one error that users are meant to see, and the wording of names in its messages."""

import difflib
from collections.abc import Callable, Iterable, Sequence


class HstatError(ValueError):
    """A fault in the input. Its message names the cause and the way out, and needs no traceback."""


def listed(names: Iterable[object], most: int = 8) -> str:
    """Quote names for a message: `'a', 'b' and 3 more`."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def require_choice(name: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise HstatError(f"`{name}` is {value!r}. Choose from {listed(choices)}.")


def did_you_mean(
    name: object,
    known: Iterable[object],
    *,
    otherwise: str = "",
    quote: Callable[[str], str] = repr,
    simplify: Callable[[str], str] = str.casefold,
) -> str:
    """A sentence that suggests what a misspelt or shortened name means, or else `otherwise`."""
    wanted = simplify(str(name))
    by_key = {simplify(str(other)): str(other) for other in known}
    close = difflib.get_close_matches(wanted, by_key, n=1)
    close = close or [key for key in by_key if len(wanted) > 1 and wanted in key]
    return f"Did you mean {quote(by_key[close[0]])}?" if close else otherwise


def as_key(name: str) -> str:
    """Quote a key of the config for a message."""
    return f"`{name}`"
