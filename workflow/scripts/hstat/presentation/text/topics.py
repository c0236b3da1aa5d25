"""What stands behind the answer, in plain words, for the report and the workbook's notes."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from hstat.presentation.language import Messages
from hstat.presentation.text import methods, statements, verdicts
from hstat.presentation.text.described_run import DescribedRun

_COUNTED = (
    *("note rows skipped", "units row skipped", "total row skipped", "listed rows skipped"),
    "duplicate rows",
)
_DETAILED = ("unit", "derived from a date")
_MOST_NAMES = 12


@dataclass(frozen=True)
class Topic:
    heading: str
    sentences: list[str]


def topics(run: DescribedRun) -> list[Topic]:
    parts = {"test": _test, "model": _model, "cautions": _cautions, "preparation": _preparation}
    found = [Topic(run.say(f"topic.{key}"), list(part(run))) for key, part in parts.items()]
    return [topic for topic in found if topic.sentences]


def preparation_in_words(run: DescribedRun) -> pd.DataFrame:
    """The preparation table, with each decision explained."""
    table = run.results.preparation
    return table.assign(meaning=[_meaning(run, decision) for decision in table["decision"]])


def preparation_cautions(run: DescribedRun, *, of_target: bool) -> Iterator[str]:
    """Those about a leak of the target, or the others."""
    for row in run.results.preparation.query("step == 'caution'").itertuples():
        if ("target" in row.decision) == of_target:
            text = _meaning(run, row.decision)
            if row.detail:
                text = run.say("preparation.with_detail", text=text, detail=row.detail)
            key = "preparation.caution_of_table" if pd.isna(row.column) else "preparation.caution"
            yield run.say(key, column=f"“{row.column}”", text=text)


def _meaning(run: DescribedRun, decision: str) -> str:
    return Messages("preparation", run.language)(decision)


def _test(run: DescribedRun) -> Iterator[str]:
    if run.is_tested:
        yield run.say("advice.test")
        yield from verdicts.dependence(run)
        found = run.record.dependence
        if found.kind != "none" and not found.declared:
            yield run.say("advice.dependence")
    yield from verdicts.untestable_pairs(run)
    yield from methods.shortcuts_of_test(run)
    yield from statements.refit_test(run)
    yield from statements.stability(run)


def _model(run: DescribedRun) -> Iterator[str]:
    yield from methods.model_choice(run)
    yield from statements.accuracy(run)
    yield from statements.total(run)
    yield from statements.by_prediction(run)
    yield from statements.sampling_error(run)


def _cautions(run: DescribedRun) -> Iterator[str]:
    yield from statements.cautions(run)
    yield from preparation_cautions(run, of_target=False)
    yield run.say("advice.no_causes")


def _preparation(run: DescribedRun) -> Iterator[str]:
    dataset, table = run.results.dataset, run.results.preparation
    key = "all_rows" if dataset.rows == dataset.raw_rows else "some_rows"
    counts = {"rows": dataset.rows, "of": dataset.raw_rows}
    yield run.say(f"preparation.{key}", file=run.input_name, **counts)
    for (step, decision), rows in table.groupby(["step", "decision"], sort=False):
        if detail := _detail(run, step, decision, rows):
            key = "preparation.left_out" if step == "left out" else "preparation.detail"
            yield run.say(key, meaning=_meaning(run, decision), detail=detail)
    yield from methods.derived_columns(run)
    classes = run.listed((f"“{name}”" for name in run.record.classes or [""]), _MOST_NAMES)
    yield run.say(f"preparation.{dataset.task}", target=run.target, classes=classes)
    if "not_stratified" in run.record.notes:
        yield run.say("preparation.not_stratified")


def _detail(run: DescribedRun, step: str, decision: str, rows: pd.DataFrame) -> str:
    """Empty for a decision that changes no data. Columns go by their names in the table."""
    if step == "left out":
        return run.listed((f"“{column}”" for column in rows["column"]), _MOST_NAMES)
    if step == "rows" and rows["column"].notna().all():
        return run.listed(
            run.say("preparation.counted", column=f"“{column}”", count=int(count))
            for column, count in zip(rows["column"], rows["count"], strict=True)
        )
    if decision in _DETAILED:
        details = zip(rows["column"], rows["detail"], strict=True)
        return run.listed(
            (
                run.say("preparation.explained", column=column, detail=detail)
                for column, detail in details
            ),
            _MOST_NAMES,
        )
    if decision in _COUNTED:
        return f"{int(rows['count'].sum()):,}"
    return ""
