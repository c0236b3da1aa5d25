"""Words for readers, in English or Chinese, from the catalogs in messages/.

A catalog is a TOML file in which every message has both languages:

    [output.prediction]
    en = "predicted {target}"
    zh = "{target}的预测值"
"""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

LANGUAGES = ("en", "zh")


@cache
def catalog(name: str) -> dict[str, dict[str, str]]:
    """The messages of messages/NAME.toml, by dotted key and then by language."""
    source = files("hstat.presentation").joinpath("messages", f"{name}.toml")
    return _flattened(tomllib.loads(source.read_text(encoding="utf-8")))


def _flattened(table: dict[str, Any], path: tuple[str, ...] = ()) -> dict[str, dict[str, str]]:
    if "en" in table:
        return {".".join(path): table}
    return {
        key: message
        for name, inner in table.items()
        for key, message in _flattened(inner, (*path, name)).items()
    }


@dataclass(frozen=True)
class Messages:
    """One catalog in one language: `say = Messages("text", "zh"); say("paper.table", number=1)`."""

    name: str
    language: str

    def __call__(self, key: str, /, **values: object) -> str:
        """Values are inserted as they are, so braces in a user's names stay text."""
        return catalog(self.name)[key][self.language].format(**values)

    def __contains__(self, key: str) -> bool:
        return key in catalog(self.name)
