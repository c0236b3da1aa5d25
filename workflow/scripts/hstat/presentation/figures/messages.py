"""The words of the figures, from messages/figures.toml."""

from hstat.errors import HstatError, listed
from hstat.presentation.language import LANGUAGES, Messages


def require_language(language: str) -> None:
    if language not in LANGUAGES:
        raise HstatError(f"`language` is {language!r}. Choose from {listed(LANGUAGES)}.")


def say(language: str, key: str, /, **values: object) -> str:
    return Messages("figures", language)(key, **values)
