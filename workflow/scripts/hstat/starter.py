"""A commented config for a table, which runs as it stands: the logic of `hstat init`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from hstat import limits, storage
from hstat.config.names import name_faults
from hstat.errors import HstatError, listed
from hstat.preparing.choices import Choices
from hstat.preparing.dataset import Prepared, prepare
from hstat.preparing.decisions import remarks
from hstat.preparing.non_features import reason_to_leave_out
from hstat.preparing.target import UnclearTask
from hstat.reading import Table, read_table
from hstat.reading.cells import as_written
from hstat.reading.columns import Column

_OTHER_SECTIONS = """
models:
  auto: {model_type: auto}  # chooses a model by cross-validation
  # forest: {model_type: random_forest, max_depth: [3, 5, 8]}  # a list runs each value

analysis:
  recipe: standard  # classic: H on a grid, as the original recipe has it
  null_replicates: 0  # 99 or more adds a second test, at one refit each

report:
  top_k_pairs: 10
  language: en  # zh: figures and report in Chinese
"""
# Where the table leaves a key open: the choice that assumes least, and what to tell the user.
_GUESSES: dict[type[HstatError], tuple[str, str, str]] = {
    UnclearTask: (
        "task",
        "classification",
        "the target is a few whole numbers, taken as classes. For a quantity, use regression.",
    ),
}
_MOST_CODES = 12


def write_config(
    table: Path, target: str, destination: Path, *, task: str = "auto", **reading: Any
) -> str:
    """Write the config and return what to tell the user. `reading` goes to `read_table`."""
    if destination.exists() or destination.is_symlink():
        raise HstatError(f"{destination} exists already. Remove it, or write to another file.")
    reading = {key: value for key, value in reading.items() if value not in (None, (), [])}
    try:
        source = read_table(table, target=target, **reading)
        target = source.find(target, "--target").name
        unreadable = _unreadable_features(source, target)
        choices = Choices(target, exclude_cols=list(unreadable), task=task)
        dataset, choices, doubts = _prepare_with_guesses(source, choices)
    except HstatError as error:
        raise HstatError(_in_terms_of_options(str(error))) from None
    settings = {"path": table.as_posix(), **reading, "target_column": target}
    lines = [f"{key}: {_yaml(value)}" for key, value in settings.items()]
    lines += _dataset_lines(source, dataset, choices, doubts, unreadable)
    if "missing_values" not in reading:
        lines.append("missing_values: []  # further markers of a missing value, such as -999")
    text = (
        "# Written by `hstat init`. Relative paths start from the folder where you run hstat.\n"
        f"datasets:\n  {_yaml(_dataset_name(table))}:\n"
        + "".join(f"    {line}\n" for line in lines)
        + _OTHER_SECTIONS
    )
    try:
        storage.write_text(text, destination)
    except OSError as error:
        raise HstatError(f"{destination} cannot be written: {error.strerror}.") from None
    said = [
        f"Wrote {destination}: {len(dataset.description.features)} features, "
        f"{len(dataset.frame):,} rows.",
        *remarks(dataset.preparation),
        *(f"CHECK `{key}`: {doubt}" for key, doubt in doubts.items()),
        *(f"CHECK: column {name!r} is left out: it {why}" for name, why in unreadable.items()),
    ]
    if codes := _possible_codes(dataset):
        said.append(f"If any of {listed(codes)} are codes, list them in `categorical_cols`.")
    return "\n".join(said)


def _in_terms_of_options(message: str) -> str:
    """There is no config yet, so its keys are the command's options."""
    keys = "task|sheet|encoding|separator|decimal|header_row|column_names|missing_values"
    message = message.replace("`target_column`", "`--target`").replace("`path`", "the path")
    return re.sub(
        rf"`({keys})(?::( \w+))?`",
        lambda match: f"`--{match[1].replace('_', '-')}{match[2] or ''}`",
        message,
    )


def _unreadable_features(table: Table, target: str) -> dict[str, str]:
    """The columns that would stop a run, each with the reason."""
    found = {}
    for name, column in table.columns.items():
        if name == target or reason_to_leave_out(column):
            continue
        if column.fault:
            found[name] = column.fault
        elif column.kind == "text" and column.values.nunique() > limits.MAX_LEVELS:
            found[name] = f"has more than {limits.MAX_LEVELS:,} levels, the limit."
    return found


def _prepare_with_guesses(
    table: Table, choices: Choices
) -> tuple[Prepared, Choices, dict[str, str]]:
    doubts: dict[str, str] = {}
    while True:
        try:
            return prepare(table, choices), choices, doubts
        except UnclearTask as error:
            key, value, doubts[key] = _GUESSES[type(error)]
            changes: dict[str, Any] = {key: value}
            choices = replace(choices, **changes)
        except HstatError as error:
            faults = (table.columns[str(name)] for name in choices.exclude_cols)
            causes = [f"Column {column.name!r} {column.fault}" for column in faults if column.fault]
            raise HstatError("\n".join([str(error), *causes[:5]])) from None


def _dataset_lines(
    table: Table,
    dataset: Prepared,
    choices: Choices,
    doubts: dict[str, str],
    unreadable: dict[str, str],
) -> list[str]:
    advice = {
        "task": "regression or classification",
        "missing": "drop: leave out incomplete rows; keep: a gap is a value of its own",
    } | {key: f"CHECK: {doubt}" for key, doubt in doubts.items()}
    record = dataset.preparation
    reasons = _by_column(record[record["step"] == "left out"])
    reasons |= {name: f"CHECK: it {why}" for name, why in unreadable.items()}
    cautions = _by_column(record[record["step"] == "caution"])
    lines = [
        f"task: {dataset.description.task}  # {advice['task']}",
        "feature_cols:  # a # before a line leaves that column out",
    ]
    for name, column in table.columns.items():
        if name in dataset.description.features:
            caution = f"; CHECK: {cautions[name]}" if name in cautions else ""
            lines.append(f"  - {_yaml(name)}  # {_described(column)}{caution}")
        elif name != dataset.description.target:
            lines.append(f"  # - {_yaml(name)}  # {reasons.get(name, 'constant')}")
    codes = _possible_codes(dataset)
    perhaps = f"; perhaps {_yaml(codes[:20])}" if codes else ""
    return [
        *lines,
        f"categorical_cols: []  # numbers that are codes of a category{perhaps}",
        f"missing: {choices.missing}  # {advice['missing']}",
    ]


def _by_column(record: pd.DataFrame) -> dict[str, str]:
    return dict(zip(record["column"], record["decision"], strict=True))


def _described(column: Column) -> str:
    values = column.values
    if column.kind == "number":
        kind = f"number, {values.min():g} to {values.max():g}"
    elif column.kind == "text":
        levels = [as_written(level)[:30] for level in values.dropna().unique()]
        kind = f"category, {len(levels)} levels: {listed(levels, 4)}"
    else:
        kind = column.kind
    gaps = values.isna().sum()
    return f"{kind}; {gaps:,} missing" if gaps else kind


def _possible_codes(dataset: Prepared) -> list[str]:
    codes = []
    for name in dataset.description.features:
        values = dataset.frame[name]
        if values.dtype == float and values.head(1000).nunique() <= _MOST_CODES:
            distinct = values.dropna().unique()
            if 2 < len(distinct) <= _MOST_CODES and (distinct == np.round(distinct)).all():
                codes.append(name)
    return codes


def _dataset_name(table: Path) -> str:
    """A name that is safe as a folder on any system."""
    stem = Path(table.name.removesuffix(".gz")).stem
    name = re.sub(r"[^\w-]+", "_", stem)[:50].strip("_-") or "table"
    return f"table_{name}" if any(name_faults("datasets", [name])) else name


def _yaml(value: object) -> str:
    """One line of YAML in which text stays text, whatever it holds."""
    if isinstance(value, str):
        return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=2**30).rstrip()
    if isinstance(value, Sequence):
        return f"[{', '.join(map(_yaml, value))}]"
    return yaml.safe_dump([value]).removeprefix("- ").rstrip()
