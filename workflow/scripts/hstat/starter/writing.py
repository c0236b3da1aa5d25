"""Writing the guesses as a config, and telling the user about them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from hstat import storage
from hstat.config.names import name_faults
from hstat.errors import HstatError, listed
from hstat.presentation.remarks import remarks
from hstat.reading.cells import as_written
from hstat.reading.columns import Column
from hstat.starter.guesses import CHECK, Guesses, guess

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
_UNCLEAR_TASK = (
    "the target is a few whole numbers, taken as classes. For a quantity, use regression."
)
_MOST_CODES = 12
_MOST_LINES = 10


def write_config(
    table: Path, target: str, destination: Path, *, task: str = "auto", **reading: Any
) -> str:
    """Write the config and return what to tell the user. `reading` goes to `read_table`."""
    if destination.exists() or destination.is_symlink():
        raise HstatError(f"{destination} exists already. Remove it, or write to another file.")
    reading = {key: value for key, value in reading.items() if value not in (None, (), [])}
    try:
        guesses = guess(table, target, task, reading)
    except HstatError as error:
        raise HstatError(_in_terms_of_options(str(error))) from None
    lines = [
        f"{key}: {_yaml(value)}" for key, value in {"path": table.as_posix(), **reading}.items()
    ]
    lines += _dataset_lines(guesses)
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
    return "\n".join(_message(guesses, destination))


def _in_terms_of_options(message: str) -> str:
    """There is no config yet, so its keys are the command's options."""
    keys = "task|sheet|encoding|separator|decimal|header_row|column_names|missing_values"
    message = message.replace("`target_column`", "`--target`").replace("`path`", "the path")
    return re.sub(
        rf"`({keys})(?::( \w+))?`",
        lambda match: f"`--{match[1].replace('_', '-')}{match[2] or ''}`",
        message,
    )


def _dataset_lines(guesses: Guesses) -> Iterator[str]:
    target, excluded = guesses.target, guesses.excluded
    fault = f"  # {CHECK}it {target.fault}" if target.fault else ""
    yield f"target_column: {_yaml(target.name)}{fault}"
    advice = CHECK + _UNCLEAR_TASK if guesses.is_task_unclear else "regression or classification"
    yield f"task: {guesses.task}  # {advice}"
    yield "feature_cols:  # a # before a line leaves that column out"
    cautions = {}
    if guesses.prepared:
        record = guesses.prepared.preparation.query("step == 'caution' or decision == 'constant'")
        cautions = dict(zip(record["column"], record["decision"], strict=True))
    for name, column in guesses.table.columns.items():
        if name in guesses.leaking:
            yield f"  # - {_yaml(name)}  # {guesses.leaking[name]}"
        elif column is not target and name not in excluded:
            caution = f"; {CHECK}{cautions[name]}" if name in cautions else ""
            yield f"  - {_yaml(name)}  # {_described(column)}{caution}"
    yield from _listing("exclude_cols", "to use one, move its line to feature_cols", excluded)
    yield from _listing("skip_rows", "counted from 1, as in Excel", guesses.skipped)
    perhaps = f"; perhaps {_yaml(codes[:20])}" if (codes := _possible_codes(guesses)) else ""
    yield f"categorical_cols: []  # numbers that are codes of a category{perhaps}"
    yield "# group_column: patient  # rows that share a value in it are dependent"
    for name in [name for name, why in excluded.items() if why.endswith("date or time")][:1]:
        yield f"# time_column: {_yaml(name)}  # rows that are near in it are dependent"
        yield f"# date_parts: {{{_yaml(name)}: [month, weekday]}}  # features from the date"
    yield "missing: auto  # drops incomplete rows if they are at most 5%; or keep, or drop"


def _listing(key: str, advice: str, comments: Mapping[Any, str]) -> Iterator[str]:
    if comments:
        yield f"{key}:  # {advice}"
        yield from (f"  - {_yaml(item)}  # {comment}" for item, comment in comments.items())


def _message(guesses: Guesses, destination: Path) -> Iterator[str]:
    if prepared := guesses.prepared:
        features, rows = prepared.record.features, len(prepared.frame)
        yield f"Wrote {destination}: {len(features)} features, {rows:,} rows."
        yield from remarks(prepared.preparation)
    else:
        yield f"Wrote {destination}. It does not run yet: {guesses.obstacle}"
    certain = {name: why for name, why in guesses.excluded.items() if not why.startswith(CHECK)}
    for reason in dict.fromkeys(certain.values()):
        yield f"Left out ({reason}): {listed(name for name in certain if certain[name] == reason)}."
    if guesses.is_task_unclear:
        yield f"{CHECK}`task`: {_UNCLEAR_TASK}"
    for kind, comments in (
        ("row", guesses.skipped),
        ("column", guesses.excluded | guesses.leaking),
    ):
        doubts = [(item, why) for item, why in comments.items() if why.startswith(CHECK)]
        for item, why in doubts[:_MOST_LINES]:
            yield f"{CHECK}{kind} {item!r} is left out: {why.removeprefix(CHECK)}"
        if doubts[_MOST_LINES:]:
            yield f"{CHECK}{len(doubts) - _MOST_LINES:,} more {kind}s are marked in the config."
    if codes := _possible_codes(guesses):
        yield f"If any of {listed(codes)} are codes, list them in `categorical_cols`."


def _described(column: Column) -> str:
    values = column.values
    if column.kind == "number":
        kind = f"number, {values.min():g} to {values.max():g} {column.unit}".strip()
    elif column.kind == "text":
        levels = [as_written(level)[:30] for level in values.dropna().unique()]
        kind = f"category, {len(levels)} levels: {listed(levels, 4)}"
    else:
        kind = column.kind
    gaps = values.isna().sum()
    return f"{kind}; {gaps:,} missing" if gaps else kind


def _possible_codes(guesses: Guesses) -> list[str]:
    codes = []
    for name in guesses.prepared.record.features if guesses.prepared else ():
        column = guesses.table.columns[name]
        if column.kind == "number" and column.values.head(1000).nunique() <= _MOST_CODES:
            distinct = column.values.dropna().unique()
            if 2 < len(distinct) <= _MOST_CODES and not (distinct % 1).any() and not column.unit:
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
