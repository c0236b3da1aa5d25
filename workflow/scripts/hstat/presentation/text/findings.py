"""The findings in plain words, which open the report and fill the workbook's notes."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from hstat.presentation.language import Messages
from hstat.presentation.p_values import unsettled
from hstat.presentation.text import statements
from hstat.presentation.text.account import PAIR, Account, number, percent

_SKIPPED_DATA = ("note rows skipped", "units row skipped", "total row skipped")
_MOST_NAMES = 12


@dataclass(frozen=True)
class Finding:
    heading: str
    sentences: list[str]


def findings(run: Account) -> list[Finding]:
    topics = {
        "pairs": [*_headline(run), *statements.top_pairs(run), *statements.total(run)],
        "trust": list(_trust(run)),
        "accuracy": list(statements.accuracy(run)),
        "preparation": list(_preparation(run)),
    }
    return [Finding(run.say(f"findings.heading.{key}"), lines) for key, lines in topics.items()]


def how_to_test(run: Account) -> str:
    can_refit = run.facts["model_type"] != "file"
    return run.say("findings.how_to_test" if can_refit else "findings.cannot_test")


def preparation_in_words(run: Account) -> pd.DataFrame:
    """The preparation table, with each decision explained."""
    table = run.results.preparation
    return table.assign(meaning=[_meaning(run, decision) for decision in table["decision"]])


def _meaning(run: Account, decision: str) -> str:
    return Messages("preparation", run.language)(decision)


def _headline(run: Account) -> Iterator[str]:
    if run.interacting.empty:
        return
    first = run.interacting.iloc[0]
    # Summed over several classes, strength is no single class's typical change.
    size = "share" if run.facts["output_kind"] == "per_class" else "strength"
    named = run.say(
        "findings.headline", first=run.quoted(first[PAIR[0]]), second=run.quoted(first[PAIR[1]])
    )
    amounts = {"strength": number(first["strength"]), "share": percent(first["share"])}
    yield run.paragraph([named, run.say(f"findings.size_as_{size}", output=run.output, **amounts)])


def _trust(run: Account) -> Iterator[str]:
    if run.facts["poor_model"]:
        yield run.say("results.scores.poor")
    yield from statements.noise(run)
    if {"not_tested", "too_few_replicates"} & set(run.facts["notes"]):
        yield how_to_test(run)
    elif len(unsettled(run.interacting, run.facts["null_replicates"])):
        yield run.say("findings.how_to_settle")
    yield from statements.stability(run)
    yield from statements.cautions(run)
    for row in run.results.preparation.query("step == 'caution'").itertuples():
        yield run.say(
            "findings.caution",
            column=run.quoted(row.column),
            meaning=_meaning(run, row.decision),
            detail=row.detail,
        )
    yield run.say("findings.no_causes")


def _preparation(run: Account) -> Iterator[str]:
    dataset, table = run.results.dataset_facts, run.results.preparation
    key = "findings.all_rows" if dataset["rows"] == dataset["raw_rows"] else "findings.some_rows"
    yield run.say(key, rows=dataset["rows"], of=dataset["raw_rows"], file=run.input_name)
    for (step, decision), rows in table.groupby(["step", "decision"], sort=False):
        meaning = _meaning(run, decision)
        if step == "left out":
            names = run.listed(map(run.quoted, rows["column"]), _MOST_NAMES)
            yield run.say("findings.left_out", meaning=meaning, columns=names)
        elif step == "rows" and rows["column"].notna().all():
            counts = (
                run.say("findings.counted", column=run.quoted(column), count=count)
                for column, count in zip(rows["column"], rows["count"], strict=True)
            )
            yield run.say("findings.detail", meaning=meaning, detail=run.listed(counts))
        elif decision in _SKIPPED_DATA:
            yield run.say("findings.detail", meaning=meaning, detail=rows["count"].sum())
    yield run.say(
        f"findings.{dataset['task']}",
        target=dataset["target"],
        classes=run.listed(map(run.quoted, run.facts["classes"] or [""]), _MOST_NAMES),
    )
    if "not_stratified" in run.facts["notes"]:
        yield run.say("findings.not_stratified")
