"""Sentences on the results, which both the paper's text and the report's topics use."""

from collections.abc import Iterator
from typing import Any

from hstat.presentation.language import Messages
from hstat.presentation.numbers import number, p_relation, p_value, percent
from hstat.presentation.results import PAIR, is_interaction
from hstat.presentation.text import verdicts
from hstat.presentation.text.described_run import DescribedRun

_NAMED_FEATURES = 3
_NEGLIGIBLE = 0.01


def scores_in_words(run: DescribedRun, scores: dict[str, float]) -> str:
    return run.say("list.values").join(
        f"{run.say(f'score.{name}')} = {number(value)}" for name, value in scores.items()
    )


def accuracy(run: DescribedRun) -> Iterator[str]:
    record = run.record
    parts = {"test": record.test_rows, "cv": record.cv_rows, "all_rows": record.prepared_rows}
    for part, rows in parts.items():
        if scores := run.scores(part):
            words = scores_in_words(run, scores)
            yield run.say(f"results.scores.{part}", scores=words, rows=rows, folds=record.cv_folds)


def weakness(run: DescribedRun) -> Iterator[str]:
    if run.record.poor_model:
        yield run.say("results.scores.poor")
    if run.record.weak_model and (reference := run.record.reference):
        yield run.say(
            "results.scores.weak",
            score=run.say(f"score.{reference.metric}"),
            own=number(reference.model),
            reference=number(reference.reference),
        )


def by_prediction(run: DescribedRun) -> Iterator[str]:
    if reason := run.record.prediction_reason:
        why = run.say(f"by_prediction.{reason.kind}", name=reason.name)
        yield run.say("by_prediction.sentence", reason=why, rows=run.record.exact_rows)


def sampling_error(run: DescribedRun) -> Iterator[str]:
    pairs = run.results.pairs.nlargest(run.top_k_pairs, "strength")
    # The relative error of next to nothing would only alarm.
    pairs = pairs[pairs["strength"] > _NEGLIGIBLE * pairs["strength"].max()]
    if pairs["strength_se"].any():
        error = percent((pairs["strength_se"] / pairs["strength"]).max())
        yield run.say("results.sampling_error", count=len(pairs), error=error)


def total(run: DescribedRun) -> Iterator[str]:
    share = run.results.metrics["H2_total"]
    if not run.record.var_f > 0:
        yield run.say("results.total.constant", output=run.output)
    elif is_interaction(share):
        yield run.say("results.total.some", output=run.output, H2=number(share), of=percent(share))
        if run.record.exact_rows < run.record.prepared_rows:
            yield run.say("results.total.sampled", rows=run.record.exact_rows)
    else:
        yield run.say("results.total.none", output=run.output)


def pair_in_full(run: DescribedRun, pair: Any) -> Iterator[str]:
    """A leading pair's size, what it does, and what to bear in mind."""
    yield run.say(
        "results.pair.confirmed" if run.is_tested else "results.pair.not_tested",
        pair=run.quoted(pair.feature_1, pair.feature_2),
        strength=number(pair.pure_strength),
        H2=number(pair.H2),
        p=p_relation(getattr(pair, "p_adjusted", 1)),
    )
    yield run.effects[pair.rank]
    yield from verdicts.reservations(run, pair)


def further_pairs(run: DescribedRun) -> Iterator[str]:
    """The confirmed pairs that are not described."""
    rest = run.confirmed.drop(run.leading.index, errors="ignore")
    if len(rest):
        yield run.say("results.pair.further", pairs=run.pair_names(rest))
    yield from verdicts.beyond_the_table(run)


def refit_test(run: DescribedRun) -> Iterator[str]:
    """It names no pair, so that none has a second verdict."""
    count = run.record.null_replicates
    if "too_few_replicates" in run.record.notes:
        yield run.say("results.refit.too_few", count=count)
    elif count:
        p, smallest = run.results.metrics["p_total"], 1 / (1 + count)
        yield run.say("results.refit.total", count=count, p=p_relation(p), least=p_value(smallest))


def stability(run: DescribedRun) -> Iterator[str]:
    if not run.record.bootstrap_replicates or run.leading.empty:
        return
    first = run.leading.iloc[0]
    yield run.say(
        "results.stability",
        pair=run.quoted(*first[PAIR]),
        k=run.record.top_k_pairs,
        often=percent(first["top_k_frequency"]),
        count=run.record.bootstrap_replicates,
        low=first["rank_low"],
        high=first["rank_high"],
    )


def cautions(run: DescribedRun) -> Iterator[str]:
    """Those that touch the leading pairs. The tables flag every pair."""
    top = run.leading[is_interaction(run.leading["share"])]
    for caution in verdicts.PAIR_CAUTIONS:
        if top[caution].any():
            yield run.say(f"results.caution.{caution}", pairs=run.pair_names(top[top[caution]]))
    if run.record.output_kind == "largest":
        yield run.say("results.caution.largest")
    if run.record.scale == "probability" and len(run.interacting):
        yield run.say("results.caution.probability")
    if run.results.dataset.categorical and not run.analysis["group_dummies"]:
        yield run.say("results.caution.dummies")
    if "pairs_limited" in run.record.notes:
        count, of = run.record.pair_features, run.record.features
        yield Messages("methods", run.language)("pairs.limited", count=count, of=of)


def top_features(run: DescribedRun) -> Iterator[str]:
    features = run.results.features
    top = features[is_interaction(features["H2"])].head(_NAMED_FEATURES)
    if len(top):
        described = (
            run.say("results.features.described", name=run.quoted(name), H2=number(H2))
            for name, H2 in zip(top["feature"], top["H2"], strict=True)
        )
        statistic = run.record.feature_statistic
        yield run.say(f"results.features.{statistic}", features=run.listed(described))


def top_triple(run: DescribedRun) -> Iterator[str]:
    """Triples have no test, so one is named only beside a confirmed pair of its features."""
    pairs = [set(pair) for pair in run.leading[PAIR].to_numpy()]
    for first in run.results.triples.head(1).itertuples():
        features = (first.feature_1, first.feature_2, first.feature_3)
        if is_interaction(first.H2) and any(pair <= set(features) for pair in pairs):
            sizes = {"H2": number(first.H2), "strength": number(first.strength)}
            yield run.say("results.triple", triple=run.quoted(*features), **sizes)
