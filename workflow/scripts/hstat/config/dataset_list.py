"""Datasets from a table: one row each, with the config's keys as headers."""

import re
from pathlib import Path
from typing import Any

import yaml

from hstat.config.parsing import parse
from hstat.errors import HstatError
from hstat.reading import read_table

_LIST_KEYS = (
    "feature_cols",
    "exclude_cols",
    "categorical_cols",
    "missing_values",
    "column_names",
    "skip_rows",
    "keep_rows",
    "models",
    "analysis.grid_percentiles",
)
_LIST_SECTIONS = ("feature_groups", "date_parts", "level_order")


def read_datasets(path: Path) -> dict[str, dict[str, Any]]:
    try:
        frame = read_table(path, as_text=True).frame
    except HstatError as error:
        raise HstatError(f"`datasets` names a table with one row a dataset. {error}") from None
    frame.columns = [_key(str(header)) for header in frame.columns]
    if "name" not in frame or "path" not in frame:
        raise HstatError(
            f"`datasets` names {path} as a table with one row a dataset, but it lacks the columns "
            "`name` and `path`. If it is the data, run `hstat init` on it."
        )
    datasets: dict[str, dict[str, Any]] = {}
    for number, (_, row) in enumerate(frame.iterrows(), 1):
        cells = row.dropna().to_dict()
        name = cells.pop("name", None)
        if name is None or name in datasets:
            fault = "has no `name`" if name is None else f"repeats the name {name!r}"
            raise HstatError(f"Dataset {number} of {path} {fault}. Give each row its own.")
        datasets[name] = _dataset(cells)
    return datasets


def _key(header: str) -> str:
    """What follows a dot names a column, as in `labels.PM25`, and stays as it is typed."""
    section, dot, inner = header.partition(".")
    if section.lower() == "analysis":
        section, dot, inner = header, "", ""
    return re.sub(r"\s+", "_", section.lower()) + dot + inner


def _dataset(cells: dict[str, str]) -> dict[str, Any]:
    dataset: dict[str, Any] = {}
    for key, cell in cells.items():
        section, dot, inner = key.partition(".")
        value = _items(cell) if key in _LIST_KEYS or section in _LIST_SECTIONS else cell
        if dot:
            dataset.setdefault(section, {})[inner] = value
        else:
            dataset[key] = int(cell) if key == "sheet" and cell.isdecimal() else value
    return dataset


def _items(cell: str) -> Any:
    """`a; b`, `a, b` or `[a, b]`. Semicolons come first, so that a name may hold a comma."""
    if cell.startswith("[") and cell.endswith("]"):
        try:
            return parse(cell)
        except yaml.YAMLError:
            raise HstatError(f"{cell!r} in the table of datasets is no list. Write a; b.") from None
    separator = "[;；]" if re.search("[;；]", cell) else "[,，、]"
    return [item.strip() for item in re.split(separator, cell) if item.strip()]
