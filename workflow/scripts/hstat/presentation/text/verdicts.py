"""The words for the test's verdicts, which every output shares."""

from collections.abc import Iterator
from itertools import compress
from typing import Any

import pandas as pd

from hstat.presentation.numbers import number, p_relation
from hstat.presentation.results import is_interaction
from hstat.presentation.text.described_run import DescribedRun

PAIR_CAUTIONS = ("weak", "associated", "above_one")


def verdict_word(run: DescribedRun, pair: Any) -> str:
    """`pair`, here and below, is a row of `pairs` from `itertuples`."""
    return run.say(f"verdict.{pair.verdict if run.is_tested else 'not_tested'}")


def verdict_with_p(run: DescribedRun, pair: Any) -> str:
    word = verdict_word(run, pair)
    if not run.is_tested:
        return word
    if pair.verdict_reason:
        return run.say("verdict.because", verdict=word, reason=_reason(run, pair))
    return run.say("verdict.with_p", verdict=word, p=p_relation(pair.p_adjusted))


def outcome(run: DescribedRun) -> str:
    """What the test found in the whole run: a key of the catalog's `outcome` and `headline`."""
    if not run.is_tested:
        return "not_tested" if len(run.interacting) else "additive"
    if len(run.confirmed):
        return "one" if len(run.confirmed) == 1 else "several"
    if (run.results.pairs["verdict"] == "not_testable").all():
        return "not_testable"
    return "none_here" if _confirmed_elsewhere(run) else "none"


def outcome_sentence(run: DescribedRun) -> str:
    pairs, key = run.results.pairs, outcome(run)
    if not run.is_tested:
        return run.say(f"outcome.{key}")
    if key == "not_testable":
        return run.say("outcome.not_testable", reason=_reason(run, next(pairs.itertuples())))
    p = p_relation(pairs["p_adjusted"].min())
    return run.say(f"outcome.{key}", count=len(run.confirmed), of=len(pairs), p=p)


def beyond_the_table(run: DescribedRun) -> Iterator[str]:
    """Confirmed pairs that `max_pair_features` kept from being measured."""
    if pairs := _confirmed_elsewhere(run):
        yield run.say("outcome.elsewhere", pairs=run.listed(run.quoted(*pair) for pair in pairs))


def _confirmed_elsewhere(run: DescribedRun) -> list[list[str]]:
    return run.record.test.confirmed_elsewhere if run.record.test else []


def untestable_pairs(run: DescribedRun) -> Iterator[str]:
    pairs = run.results.pairs
    if run.is_tested and outcome(run) != "not_testable":
        for reason, some in pairs[pairs["verdict"] == "not_testable"].groupby("verdict_reason"):
            words = run.say(f"verdict.reason.{reason}")
            yield run.say("outcome.some_untestable", pairs=run.pair_names(some), reason=words)


def dependence(run: DescribedRun) -> Iterator[str]:
    """Which rows were found or declared to be alike, and how the test allowed for it."""
    test, found = run.record.test, run.record.dependence
    if test is None:
        return
    was_tested = not test.untestable
    if found.kind == "none" and was_tested and not found.adjusted_for:
        yield run.say("dependence.none_found" if found.searched else "dependence.assumed")
    elif found.kind != "none":
        column = run.quoted(found.column)
        correlation = number(found.correlation or 0, digits=2)
        source = "declared" if found.declared else "found"
        yield run.say(f"dependence.{source}.{found.kind}", column=column, correlation=correlation)
        allowance = "groups" if found.kind == "groups" else "blocks"
        if was_tested:
            yield run.say(f"dependence.{allowance}", units=found.units, rows=found.block_rows)
    if columns := found.adjusted_for:
        yield run.say("dependence.adjusted", columns=run.listed(map(run.quoted, columns)))
    if found.copies and was_tested:
        yield run.say("dependence.copies", count=found.copies)


def reservations(run: DescribedRun, pair: Any) -> Iterator[str]:
    """What a reader must know before quoting a confirmed pair."""
    for feature, twin in _twins(run, pair):
        yield run.say("pair.twin", feature=run.quoted(feature), twin=run.quoted(twin))
    if run.is_tested and pair.not_learnt:
        yield run.say("pair.not_learnt")


def cautions_by_pair(run: DescribedRun, pairs: pd.DataFrame) -> list[str]:
    """A few words for each row of `pairs`, in place of its flags."""
    flags = (*PAIR_CAUTIONS, "poor_model")
    words = [run.say(f"flag.{flag}") for flag in flags]
    # Where nothing interacts there is no H2 to be careful about.
    raised = pairs[list(flags)].to_numpy(bool) & is_interaction(pairs[["share"]].to_numpy())
    return [
        run.say("list.semicolon").join([*_flags_of_test(run, pair), *compress(words, row)])
        for pair, row in zip(pairs.itertuples(), raised.tolist(), strict=True)
    ]


def _flags_of_test(run: DescribedRun, pair: Any) -> Iterator[str]:
    if run.is_tested and pair.verdict == "not_testable":
        yield _reason(run, pair)
    for feature, twin in _twins(run, pair):
        yield run.say("flag.twin", feature=run.named(feature), twin=run.named(twin))
    if run.is_tested and pair.not_learnt:
        yield run.say("flag.not_learnt")


def _twins(run: DescribedRun, pair: Any) -> list[tuple[str, str]]:
    if not run.is_tested or not pair.confirmed:
        return []
    both = [(pair.feature_1, pair.twin_1), (pair.feature_2, pair.twin_2)]
    return [(feature, twin) for feature, twin in both if twin]


def _reason(run: DescribedRun, pair: Any) -> str:
    return run.say(f"verdict.reason.{pair.verdict_reason}")
