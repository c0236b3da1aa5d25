"""summary.txt, which the command prints when it ends."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from hstat.errors import listed
from hstat.presentation.comparison import ComparedRun
from hstat.presentation.language import Messages
from hstat.presentation.numbers import number, p_value
from hstat.presentation.remarks import remarks
from hstat.presentation.results import Results
from hstat.presentation.text import statements, verdicts
from hstat.presentation.text.answer import answer
from hstat.presentation.text.described_run import DescribedRun
from hstat.presentation.widths import text_width

_TOP_PAIRS = 5
_DESCRIBED_PAIRS = 3
_MOST_IN_FULL = 4
_MOST_LINES = 20
_LONGEST_NAME = 40
_LINE_LENGTH = 100
_BRIEF_SCORES = ("r2_cv", "log_loss_cv", "r2", "accuracy", "r2_all_rows", "accuracy_all_rows")
_NOTES = ("too_few_replicates", "not_stratified", "pairs_limited")


def last_words(runs: Sequence[ComparedRun], overviews: list[dict[str, Any]]) -> str:
    """A few runs in full, or many in a line each. `overviews` has a row for each run."""
    finished = [run for run in runs if run.ok]
    if not finished:
        return ""
    say = Messages("terminal", finished[0].settings["report"]["language"])
    if len(finished) <= _MOST_IN_FULL:
        blocks = [list(_in_full(run.described(say.language), say)) for run in finished]
    else:
        blocks = [_in_brief(runs, overviews, say), _remarks(finished, say)]
    best = [f"{row['dataset']}/{row['model']}" for row in overviews if row["best"]]
    chosen = [say("best", runs=listed(best, 10))] if best else []
    blocks.append([*chosen, *_notes(finished, say)])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _in_full(run: DescribedRun, say: Messages) -> Iterator[str]:
    found = answer(run)
    yield say("headline", run=f"{run.dataset_name}/{run.model_name}", headline=found.headline)
    described = [
        say("pair", pair=pair.name, text=run.paragraph([pair.effect, *pair.cautions]))
        for pair in found.pairs[:_DESCRIBED_PAIRS]
    ]
    yield from _wrapped(described or [found.explanation], say.language)
    yield from _pair_table(run, say)
    total = say("total", H2=number(run.results.metrics["H2_total"]))
    lines = [run.paragraph([found.score, total])]
    lines += [say("caution", text=warning) for warning in found.warnings]
    if run.record.dependence.kind != "none":
        lines.append(run.paragraph(verdicts.dependence(run)))
    lines += [*statements.by_prediction(run), *statements.sampling_error(run)]
    lines += remarks(run.results.preparation, say.language)
    yield from _wrapped(lines, say.language)


def _pair_table(run: DescribedRun, say: Messages) -> list[str]:
    pairs = pd.concat([run.confirmed, run.interacting]).drop_duplicates("rank").head(_TOP_PAIRS)
    sizes = list(dict.fromkeys(["pure_strength", run.statistic, "H2"]))
    headers = [run.say(f"column.{name}") for name in ("pair", "verdict", "p_adjusted", *sizes)]
    rows = [
        [
            _pair(run, pair.feature_1, pair.feature_2),
            verdicts.verdict_word(run, pair),
            p_value(pair.p_adjusted),
            *(number(getattr(pair, name)) for name in sizes),
            _printable(cautions),
        ]
        for pair, cautions in zip(
            pairs.itertuples(), verdicts.cautions_by_pair(run, pairs), strict=True
        )
    ]
    table = _aligned([[*headers, ""], *rows], indent="    ")
    return ["", *table, f"    {say('sizes', output=_printable(run.output))}", ""] if rows else []


def _in_brief(
    runs: Sequence[ComparedRun], overviews: list[dict[str, Any]], say: Messages
) -> list[str]:
    finished = [(run, row) for run, row in zip(runs, overviews, strict=True) if run.ok]
    rows = [[*(say(f"column.{name}") for name in ("run", "count", "first", "score")), ""]]
    for run, row in finished[:_MOST_LINES]:
        score = next(name for name in _BRIEF_SCORES if name in row)
        first = say("none" if row["testable"] else "not_testable")
        if row["confirmed"]:
            first = _pair(run.described(say.language), *row["confirmed"][0][:2])
        faults = ", ".join(say(name) for name in ("poor_model", "weak_model") if row[name])
        shown = f"{say(f'score.{score}')} {number(row[score])}"
        rows.append(
            [f"{run.dataset}/{run.model}", str(row["confirmed_pairs"]), first, shown, faults]
        )
    rest = len(finished) - _MOST_LINES
    return _aligned(rows) + [say("more_runs", count=rest)] * (rest > 0)


def _remarks(runs: Sequence[ComparedRun], say: Messages) -> list[str]:
    paths = list({run.dataset: run.files.dataset.preparation for run in runs}.items())
    lines = [
        _printable(f"{name}: {' '.join(remarks(pd.read_parquet(path), say.language))}")
        for name, path in paths[:_MOST_LINES]
    ]
    rest = len(paths) - _MOST_LINES
    return lines + [say("more_datasets", count=rest)] * (rest > 0)


def _notes(runs: Sequence[ComparedRun], say: Messages) -> Iterator[str]:
    notes = {f"{run.dataset}/{run.model}": Results(run.files).record.notes for run in runs}
    for note in _NOTES:
        if names := [name for name in notes if note in notes[name]]:
            text = say(f"note.{note}")
            yield text if len(names) == len(runs) else f"{listed(names, 3)}: {text}"


def _pair(run: DescribedRun, *features: str) -> str:
    names = (_printable(run.named(feature)) for feature in features)
    return " × ".join(
        name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..." for name in names
    )


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _wrapped(paragraphs: list[str], language: str) -> Iterator[str]:
    for text in map(_printable, paragraphs):
        # Chinese has no spaces to break at, and reads well wherever the terminal breaks it.
        width = _LINE_LENGTH if language == "en" else len(text) + 2
        yield from textwrap.wrap(text, width, initial_indent="  ", subsequent_indent="    ")


def _aligned(rows: list[list[str]], indent: str = "") -> list[str]:
    widths = [max(map(text_width, column)) for column in zip(*rows, strict=True)]
    padded = (
        (cell + " " * (width - text_width(cell)) for cell, width in zip(row, widths, strict=True))
        for row in rows
    )
    return [(indent + "  ".join(cells)).rstrip() for cells in padded]
