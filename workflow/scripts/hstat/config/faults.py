"""Pydantic's findings in plain words."""

from collections.abc import Collection, Iterable
from typing import Any

from pydantic import ValidationError

from hstat.config.schema import (
    AnalysisConfig,
    Config,
    DatasetConfig,
    ModelConfig,
    ReportConfig,
    Section,
)
from hstat.errors import HstatError, as_key, did_you_mean

_HOMES: dict[type[Section], str] = {
    AnalysisConfig: "under `analysis`",
    ReportConfig: "under `report`",
    DatasetConfig: "under a dataset's name in `datasets`",
    ModelConfig: "under a model's name in `models`",
    Config: "at the top level, without indentation",
}
_MOST_FAULTS = 10


def refuse(faults: Iterable[str]) -> None:
    """Raise one error for all the faults, if there are any."""
    lines = list(dict.fromkeys(faults))
    if len(lines) == 1:
        raise HstatError(f"The config has a fault. {lines[0]}")
    if lines:
        shown = "".join(f"\n  - {line}" for line in lines[:_MOST_FAULTS])
        raise HstatError(f"The config has {len(lines)} faults.{shown}")


def describe(error: ValidationError, origin: dict[str, str]) -> list[str]:
    """`origin` gives the name that the user typed for each model of a sweep."""
    return [_describe(detail, origin) for detail in error.errors()]


def nearest(word: str, known: Collection[str]) -> str:
    """A sentence that suggests the closest of the known words, or lists them."""
    choice = "Choose from " + ", ".join(map(as_key, known)) + "."
    return did_you_mean(word, known, otherwise=choice, quote=as_key)


def home_of(key: str) -> str | None:
    """A sentence that says where a misplaced key belongs."""
    homes = (home for section, home in _HOMES.items() if key in section.model_fields)
    return next((f"It belongs {home}." for home in homes), None)


def _describe(detail: Any, origin: dict[str, str]) -> str:
    path = [str(part) for part in detail["loc"] if not isinstance(part, int) and part != "[key]"]
    if path[0] == "models" and path[1:]:
        path[1] = origin.get(path[1], path[1])
    where, kind, given = f"`{'.'.join(path)}`", detail["type"], detail["input"]
    if kind == "extra_forbidden":
        advice = home_of(path[-1]) or nearest(path[-1], _section_of(path).model_fields)
        return f"{where} is not a known key. {advice}"
    if kind == "missing":
        return f"{where} is required."
    if kind in ("model_type", "dict_type"):
        home = home_of(path[-1]) if path[0] in ("datasets", "models") and path[1:] else None
        instead = "" if given is None else f", not {given!r}"
        return f"{where} needs indented `key: value` lines{instead}. {home or ''}".strip()
    if kind == "too_short":
        return f"{where} is empty. Name at least one."
    if kind == "value_error":
        return f"{where}: {detail['ctx']['error']}."
    if isinstance(given, list) and "analysis" in path:
        return f"{where} takes one value. To sweep it, put the list in a model's `analysis`."
    expected = detail["msg"].partition(", unable")[0].replace("Input should be", "It must be")
    return f"{where} is {'empty' if given is None else repr(given)}. {expected}."


def _section_of(path: list[str]) -> type[Section]:
    if len(path) == 1:
        return Config
    if len(path) == 3:
        return DatasetConfig
    return AnalysisConfig if path[-2] == "analysis" else ReportConfig
