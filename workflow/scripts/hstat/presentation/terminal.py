"""summary.txt, which the command prints when it ends."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from hstat.errors import listed
from hstat.preparing.decisions import remarks
from hstat.presentation.comparison import ComparedRun
from hstat.presentation.numbers import number, p_value
from hstat.presentation.text import statements, verdicts
from hstat.presentation.text.account import Account
from hstat.presentation.text.answer import answer
from hstat.presentation.widths import text_width
from hstat.storage import read_json

_TOP_PAIRS = 5
_DESCRIBED_PAIRS = 3
_MOST_IN_FULL = 4
_MOST_LINES = 20
_LONGEST_NAME = 40
_LINE_LENGTH = 100
_BRIEF_SCORES = {
    "r2_cv": "CV R²",
    "log_loss_cv": "CV log loss",
    "r2": "test R²",
    "accuracy": "test accuracy",
    "r2_all_rows": "R² on all rows",
    "accuracy_all_rows": "accuracy on all rows",
}
_NOTES = {
    "too_few_replicates": "It takes at least 19 `null_replicates` for a refit p to reach 0.05.",
    "not_stratified": "A class was too small for a stratified split.",
    "pairs_limited": "Pairs are among the most interacting features only: see `max_pair_features`.",
}


def last_words(runs: Sequence[ComparedRun], overviews: list[dict[str, Any]]) -> str:
    """A few runs in full, or many in a line each. `overviews` has a row for each run."""
    finished = [run for run in runs if run.ok]
    if len(finished) <= _MOST_IN_FULL:
        blocks = [list(_in_full(run.account("en"))) for run in finished]
    else:
        blocks = [_in_brief(runs, overviews), _remarks(finished)]
    best = [f"{row['dataset']}/{row['model']}" for row in overviews if row["best"]]
    chosen = [f"Best by cross-validation: {listed(best, 10)}"] if best else []
    blocks.append([*chosen, *_notes(finished)])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _in_full(run: Account) -> Iterator[str]:
    found = answer(run)
    yield f"{run.dataset_name}/{run.model_name}: {found.headline}."
    for pair in found.pairs[:_DESCRIBED_PAIRS]:
        yield from _wrapped(" ".join([f"{pair.name}:", pair.effect, *pair.cautions]))
    if not found.pairs:
        yield from _wrapped(found.explanation)
    yield from _pair_table(run)
    yield from _wrapped(f"{found.score} Total H² is {number(run.results.metrics['H2_total'])}.")
    for warning in found.warnings:
        yield from _wrapped(f"Caution: {warning}")
    is_dependent = run.facts["dependence"]["kind"] != "none"
    yield from _wrapped(" ".join(verdicts.dependence(run)) if is_dependent else "")
    for line in (*statements.by_prediction(run), *remarks(run.results.preparation)):
        yield from _wrapped(line)


def _pair_table(run: Account) -> list[str]:
    pairs = pd.concat([run.confirmed, run.interacting]).drop_duplicates("rank").head(_TOP_PAIRS)
    sizes = list(dict.fromkeys(["pure_strength", run.statistic, "H2"]))
    rows = [
        [
            _pair(run, pair.feature_1, pair.feature_2),
            verdicts.verdict_word(run, pair).lower(),
            p_value(pair.p_adjusted),
            *(number(getattr(pair, name)) for name in sizes),
            _printable(cautions),
        ]
        for pair, cautions in zip(
            pairs.itertuples(), verdicts.cautions_by_pair(run, pairs), strict=True
        )
    ]
    table = _aligned([["pair", "verdict", "p_adjusted", *sizes, ""], *rows], indent="    ")
    return ["", *table, f"    Sizes are for the {_printable(run.output)}.", ""] if rows else []


def _in_brief(runs: Sequence[ComparedRun], overviews: list[dict[str, Any]]) -> list[str]:
    rows = [["run", "confirmed", "first confirmed pair", "score", ""]]
    for run, row in zip(runs, overviews, strict=True):
        if run.ok:
            score = next(name for name in _BRIEF_SCORES if name in row)
            faults = [name.replace("_", " ") for name in ("poor_model", "weak_model") if row[name]]
            first = "none" if row["testable"] else "not testable"
            # Only the lines that are printed are worth reading the labels for.
            if row["confirmed"] and len(rows) <= _MOST_LINES:
                first = _pair(run.account("en"), *row["confirmed"][0][:2])
            name, count = f"{run.dataset}/{run.model}", str(row["confirmed_pairs"])
            shown = f"{_BRIEF_SCORES[score]} {number(row[score])}"
            rows.append([name, count, first, shown, ", ".join(faults)])
    return _shortened(_aligned(rows), "the summary has them all", headings=1)


def _remarks(runs: Sequence[ComparedRun]) -> list[str]:
    paths = {run.dataset: run.files.dataset.preparation for run in runs}
    lines = [f"{name}: {' '.join(remarks(pd.read_parquet(path)))}" for name, path in paths.items()]
    return _shortened(lines, "see each dataset's preparation.parquet")


def _notes(runs: Sequence[ComparedRun]) -> Iterator[str]:
    notes = {f"{run.dataset}/{run.model}": read_json(run.files.facts)["notes"] for run in runs}
    for note, text in _NOTES.items():
        if names := [name for name in notes if note in notes[name]]:
            yield text if len(names) == len(runs) else f"{listed(names, 3)}: {text}"


def _pair(run: Account, *features: str) -> str:
    names = (_printable(run.named(feature)) for feature in features)
    return " × ".join(
        name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..." for name in names
    )


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(
        _printable(text), _LINE_LENGTH, initial_indent="  ", subsequent_indent="    "
    )


def _shortened(lines: list[str], where: str, headings: int = 0) -> list[str]:
    most = _MOST_LINES + headings
    rest = [f"... and {len(lines) - most} more: {where}."] if len(lines) > most else []
    return lines[:most] + rest


def _aligned(rows: list[list[str]], indent: str = "") -> list[str]:
    widths = [max(map(text_width, column)) for column in zip(*rows, strict=True)]
    padded = (
        (cell + " " * (width - text_width(cell)) for cell, width in zip(row, widths, strict=True))
        for row in rows
    )
    return [(indent + "  ".join(cells)).rstrip() for cells in padded]
