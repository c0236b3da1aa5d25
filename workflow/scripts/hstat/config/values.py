"""Single values as people type them, turned into what they mean. Each raises ValueError if not."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import Any

from hstat.config.parsing import FLOAT
from hstat.limits import MAX_PAIR_BATCHES, MAX_PAIRS, MAX_ROWS
from hstat.statistics.percentiles import percentile_ends, unmistakable

_WORDS = {
    **dict.fromkeys(("true", "yes", "on"), True),
    **dict.fromkeys(("false", "no", "off"), False),
    **dict.fromkeys(("none", "null")),
    ".nan": float("nan"),
}


def name(value: Any) -> Any:
    if value is None or value == "":
        raise ValueError("it is empty; if the word null is meant, put it in quotes")
    if isinstance(value, list | dict):
        raise ValueError(f"one name is expected, not {value!r}; quote a name that has : or [ in it")
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return value if is_number else str(value)


def text(value: Any) -> str:
    return str(name(value))


def sheet(value: Any) -> str | int:
    return value if type(value) is int else text(value)


def as_list(value: Any) -> Any:
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]


def rows_or_all(value: Any) -> Any:
    rows = as_list(value)
    if [*map(lowered, rows)] == ["all"]:
        return "all"
    if not all(str(row).isdecimal() and int(row) > 0 for row in rows):
        raise ValueError(f"row numbers from 1, or `all`, are expected, not {value!r}")
    return rows


def as_mapping(value: Any) -> Any:
    """A heading whose lines are all commented out is YAML's null."""
    return {} if value is None else value


def none_as_word(value: Any) -> Any:
    return "none" if value is None else lowered(value)


def each_once(names: list[Any]) -> list[Any]:
    if repeated := [name for name, count in Counter(map(str, names)).items() if count > 1]:
        raise ValueError(f"{repeated[0]!r} is listed twice; keep one")
    return names


def separate_groups(groups: dict[str, list[Any]]) -> dict[str, list[str]]:
    members = {group: [str(name) for name in names] for group, names in groups.items()}
    each_once([name for names in members.values() for name in names])
    return members


def folds(count: int) -> int:
    if count < 0 or count == 1:
        raise ValueError(f"2 or more folds are expected, or 0 for none, not {count}")
    return count


def distinct(items: list[str]) -> list[str]:
    return list(dict.fromkeys(items))


def lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def not_boolean(value: Any) -> Any:
    """Python would take `null_replicates: true` for 1."""
    if isinstance(value, bool):
        raise ValueError(f"a whole number is expected, not {str(value).lower()}")
    return value


def batches(value: Any) -> Any:
    return _count_or(value, 1, MAX_PAIR_BATCHES, ("per_pair",))


def pair_features(value: Any) -> Any:
    return None if value is None else _count_or(value, 2, MAX_PAIRS, ("auto",))


def sample_size(value: Any) -> Any:
    """Any size from the table's own upwards means all rows."""
    if isinstance(value, int | float) and value >= 2 and value % 1 == 0:
        return int(value)
    return _count_or(value, 2, MAX_ROWS, ("auto",))


def percentile_range(ends: Any) -> list[float | str]:
    return unmistakable(*percentile_ends(ends))


def file_path(path: str) -> str:
    if re.search(r"[\x00-\x1f\x85]", path):
        raise ValueError(
            f"{path!r} holds a control character, because a backslash between double quotes starts "
            "an escape; use single quotes or forward slashes"
        )
    # Forward slashes work everywhere, so a config from Windows runs on a cluster.
    if not os.path.lexists(path):
        path = path.replace("\\", "/")
    return Path(path).expanduser().as_posix() if path.startswith("~/") else Path(path).as_posix()


def results_folder(path: str) -> str:
    if re.search(r"[{}<>]", path):
        raise ValueError("Snakemake gives { } < > a meaning in paths; choose another folder")
    if Path(path).is_file():
        raise ValueError(f"{path} is a file; choose a folder")
    return path


def estimator_value(value: Any) -> Any:
    """No type is declared for an estimator's settings, so `no` and `'5'` are settled here."""
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"[-+]?\d+(_\d{3})*", value):
        return int(value)
    if re.fullmatch(FLOAT, value):
        return float(value)
    return _WORDS.get(value.lower(), value)


def _count_or(value: Any, least: int, most: int, words: tuple[str]) -> Any:
    if lowered(value) in words:
        return lowered(value)
    if str(value).isdecimal() and least <= int(value) <= most:
        return int(value)
    raise ValueError(
        f"a whole number from {least} to {most}, or `{words[0]}`, is expected, not {value!r}"
    )
