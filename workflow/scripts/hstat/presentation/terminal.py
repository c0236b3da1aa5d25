"""summary.txt, which the command prints when it ends."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from hstat.errors import listed
from hstat.layout import RunFiles
from hstat.preparing.decisions import remarks
from hstat.presentation.text.account import is_interaction
from hstat.storage import read_json

_TOP_PAIRS = 5
_MOST_IN_FULL = 4
_MOST_LINES = 20
_LONGEST_NAME = 40
_SCORES = ("r2", "rmse", "accuracy", "f1_macro")
_CAUTIONS = {"weak": "weak", "associated": "features associated", "above_one": "ratio above 1"}
_NOTES = {
    "not_tested": "The ranking was not tested against noise. To test it, set "
    "`null_replicates: 99` under `analysis`.",
    "too_few_replicates": "It takes at least 19 `null_replicates` for a p-value to reach 0.05.",
    "poor_model": "Caution: the model predicts no better than a constant, so its interactions "
    "say little about the data.",
    "not_stratified": "A class was too small for a stratified split.",
    "pairs_limited": "Pairs are among the most interacting features only: see `max_pair_features`.",
}


@dataclass(frozen=True)
class Finding:
    name: str  # DATASET/MODEL
    remarks: list[str]
    top_pairs: list[dict[str, Any]]
    metrics: dict[str, float]
    facts: dict[str, Any]


def finding_of(name: str, files: RunFiles) -> Finding:
    metrics, top = pd.read_parquet(files.metrics), pd.read_parquet(files.pairs).head(_TOP_PAIRS)
    return Finding(
        name,
        remarks(pd.read_parquet(files.dataset.preparation)),
        top[is_interaction(top["share"])].to_dict("records"),
        dict(zip(metrics["metric"], metrics["value"], strict=True)),
        read_json(files.facts),
    )


def findings_text(findings: list[Finding]) -> str:
    if len(findings) <= _MOST_IN_FULL:
        blocks = ["\n".join(_in_full(finding)) for finding in findings]
    else:
        blocks = ["\n".join(_in_brief(findings))]
    blocks.append("\n".join(_notes(findings)))
    return "\n\n".join(block for block in blocks if block)


def _in_full(finding: Finding) -> Iterator[str]:
    facts = finding.facts
    yield finding.name
    yield from (f"  {remark}" for remark in finding.remarks)
    yield f"  {_scores(finding)}. Total H2: {finding.metrics['H2_total']:.3f}."
    if not finding.top_pairs:
        yield "  No pair interacts in this model."
        return
    yield f"  Top pairs by {facts['rank_by']}, for {facts['output']} on the {facts['scale']} scale:"
    columns = [name for name in ("strength", "H2", "p_adjusted") if name in finding.top_pairs[0]]
    rows = [
        [_pair(pair), *(f"{pair[name]:.3g}" for name in columns), _cautions(pair)]
        for pair in finding.top_pairs
    ]
    yield from _aligned([["", *columns, ""], *rows], indent="    ")
    if facts["null_replicates"]:
        yield f"  Tested against noise with {facts['null_replicates']} null replicates."


def _in_brief(findings: list[Finding]) -> Iterator[str]:
    is_tested = any(finding.facts["null_replicates"] for finding in findings)
    columns = ["strength", "p_adjusted"] if is_tested else ["strength"]
    rows = [["run", "top pair", *columns, ""]]
    for finding in findings:
        pair = next(iter(finding.top_pairs), {})
        numbers = (f"{pair[name]:.3g}" if name in pair else "" for name in columns)
        rows.append([finding.name, _pair(pair) if pair else "none", *numbers, _scores(finding)])
    yield from _shortened(_aligned(rows), "the summary has them all", headings=1)
    remarks = {finding.name.partition("/")[0]: " ".join(finding.remarks) for finding in findings}
    yield ""
    lines = [f"{dataset}: {text}" for dataset, text in remarks.items()]
    yield from _shortened(lines, "see each dataset's preparation.parquet")


def _notes(findings: list[Finding]) -> Iterator[str]:
    for note, text in _NOTES.items():
        names = [finding.name for finding in findings if note in finding.facts["notes"]]
        if names:
            yield text if len(names) == len(findings) else f"{listed(names, 3)}: {text}"


def _scores(finding: Finding) -> str:
    scores = {name.removesuffix("_all_rows"): value for name, value in finding.metrics.items()}
    shown = ", ".join(f"{name} {scores[name]:.3g}" for name in _SCORES if name in scores)
    is_test = finding.facts["scores_on"] == "test"
    return f"Test score: {shown}" if is_test else f"Score on all rows, which is no test: {shown}"


def _pair(pair: dict[str, Any]) -> str:
    return " x ".join(_printable(pair[key]) for key in ("feature_1", "feature_2"))


def _cautions(pair: dict[str, Any]) -> str:
    return ", ".join(text for name, text in _CAUTIONS.items() if pair[name])


def _printable(name: str) -> str:
    text = "".join(letter if letter.isprintable() else " " for letter in name)
    return text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 3] + "..."


def _shortened(lines: list[str], where: str, headings: int = 0) -> list[str]:
    most = _MOST_LINES + headings
    rest = [f"... and {len(lines) - most} more: {where}."] if len(lines) > most else []
    return lines[:most] + rest


def _aligned(rows: list[list[str]], indent: str = "") -> list[str]:
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    padded = (
        (cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True))
        for row in rows
    )
    return [(indent + "  ".join(cells)).rstrip() for cells in padded]


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)
