"""The answer that opens the report, the workbook's notes and the terminal's last words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from hstat.presentation.numbers import number, percent
from hstat.presentation.text import statements, verdicts
from hstat.presentation.text.described_run import DescribedRun
from hstat.presentation.text.topics import preparation_cautions


@dataclass(frozen=True)
class DescribedPair:
    features: tuple[str, str]
    name: str
    is_confirmed: bool
    verdict: str
    effect: str
    size: str
    cautions: list[str]


@dataclass(frozen=True)
class Answer:
    headline: str
    explanation: str
    warnings: list[str]  # what could undo the whole answer
    pairs: list[DescribedPair]
    confirmed: int  # may be more than `pairs` describes
    score: str


def answer(run: DescribedRun) -> Answer:
    outcome = verdicts.outcome(run)
    explanation = [verdicts.outcome_sentence(run), run.say(f"headline.meaning.{outcome}")]
    return Answer(
        headline=run.say(f"headline.{outcome}", count=len(run.confirmed)),
        explanation=run.paragraph(explanation),
        warnings=list(_warnings(run)),
        pairs=[_described(run, pair) for pair in run.leading.itertuples()],
        confirmed=len(run.confirmed),
        score=_score(run),
    )


def _described(run: DescribedRun, pair: Any) -> DescribedPair:
    # Summed over several classes, a strength is no single class's typical change.
    size = run.say(
        "pair.size_of_classes" if run.record.output_kind == "per_class" else "pair.size",
        strength=number(pair.pure_strength),
        share=percent(pair.pure_strength**2 / (run.record.var_f or 1)),
    )
    return DescribedPair(
        features=(pair.feature_1, pair.feature_2),
        name=run.named(pair.feature_1, pair.feature_2),
        is_confirmed=run.is_tested,
        verdict=verdicts.verdict_with_p(run, pair),
        effect=run.effects[pair.rank],
        size=size,
        cautions=list(verdicts.reservations(run, pair)),
    )


def _warnings(run: DescribedRun) -> Iterator[str]:
    yield from preparation_cautions(run, of_target=True)
    if weakness := list(statements.weakness(run)):
        can_improve = run.record.model_type not in ("auto", "file")
        yield run.paragraph([*weakness, *[run.say("advice.auto")] * can_improve])
    for sentence in verdicts.beyond_the_table(run):
        yield run.paragraph([sentence, run.say("advice.more_pairs")])


def _score(run: DescribedRun) -> str:
    parts = [
        run.say(f"headline.score.{part}", scores=statements.scores_in_words(run, main))
        for part in ("test", "cv", "all_rows")
        if (main := {k: v for k, v in run.scores(part).items() if k in ("r2", "accuracy", "auc")})
    ]
    return run.say("headline.score.line", parts=run.clauses(parts)) if parts else ""
