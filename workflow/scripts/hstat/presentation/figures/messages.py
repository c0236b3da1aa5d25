"""The words of the figures, from messages/figures.toml."""

from hstat.presentation.language import Messages


def say(language: str, key: str, /, **values: object) -> str:
    return Messages("figures", language)(key, **values)
