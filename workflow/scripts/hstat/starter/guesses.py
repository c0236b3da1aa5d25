"""The choices that a run leaves to the config, made as a careful user would make them."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hstat import limits
from hstat.errors import HstatError
from hstat.preparing.choices import PreparingChoices
from hstat.preparing.dataset import Prepared, prepare
from hstat.preparing.non_features import reason_to_leave_out
from hstat.preparing.target import UnclearTask
from hstat.reading import Table, read_table
from hstat.reading.columns import Column

CHECK = "CHECK: "


@dataclass
class Guesses:
    """Each mapping gives the comment for a row or column. One that starts with CHECK is a doubt."""

    table: Table
    target: Column
    task: str
    skipped: dict[int, str]
    excluded: dict[str, str]
    leaking: dict[str, str] = field(default_factory=dict)
    is_task_unclear: bool = False
    prepared: Prepared | None = None
    obstacle: str = ""  # why there is none, where a column has to be corrected first


def guess(path: Path, target: str, task: str, reading: dict[str, Any]) -> Guesses:
    table, skipped = _without_doubtful_rows(path, target, reading)
    try:
        column = table.find(target, "--target")
    except HstatError as error:
        raise HstatError(f"{path}: {error}") from None
    others = (other for other in table.columns.values() if other is not column)
    excluded = {other.name: why for other in others if (why := _why_excluded(other))}
    guesses = Guesses(table, column, task, skipped, excluded)
    choices = PreparingChoices(column.name, exclude_cols=list(excluded), task=task)
    try:
        try:
            prepared = prepare(table, choices)
        except UnclearTask:
            guesses.is_task_unclear, choices = True, replace(choices, task="classification")
            prepared = prepare(table, choices)
    except HstatError as error:
        if any(table.columns[name].fault for name in [column.name, *excluded]):
            return replace(guesses, obstacle=str(error))
        raise
    # Where too few features would remain, they stay, with their caution.
    with suppress(HstatError):
        while found := _determining(prepared):
            left_out = [*excluded, *guesses.leaking, *found]
            prepared = prepare(table, replace(choices, exclude_cols=left_out))
            guesses.leaking |= found
    return replace(guesses, task=prepared.record.task, prepared=prepared)


def _without_doubtful_rows(
    path: Path, target: str, reading: dict[str, Any]
) -> tuple[Table, dict[int, str]]:
    skipped: dict[int, str] = {}
    while (table := read_table(path, target=target, skip_rows=[*skipped], **reading)).doubts:
        for row, suspect in table.doubts.items():
            looks = f"is labelled {suspect.label!r}" if suspect.label else "looks like a summary"
            skipped[row] = f"{CHECK}it {looks}. If it is data, move it to `keep_rows`."
    return table, dict(sorted(skipped.items()))


def _why_excluded(column: Column) -> str | None:
    if reason := reason_to_leave_out(column):
        return f"{CHECK}probably {reason.decision}" if reason.doubt else reason.decision
    if column.fault:
        return f"{CHECK}it {column.fault}"
    if column.kind == "text" and column.values.nunique() > limits.MAX_LEVELS:
        return f"{CHECK}it has more than {limits.MAX_LEVELS:,} levels, the limit."
    return None


def _determining(prepared: Prepared) -> dict[str, str]:
    found = prepared.preparation.query("decision == 'determines the target'")
    return {
        name: f"{CHECK}the target can be computed from {columns!r}."
        for name, columns in zip(found["column"], found["detail"], strict=True)
    }
