"""Sentences on the results, which both the paper's text and the report's findings use."""

from collections.abc import Iterable, Iterator
from itertools import compress

import pandas as pd

from hstat.presentation import p_values
from hstat.presentation.p_values import ALPHA, LEADING
from hstat.presentation.text.account import PAIR, Account, is_interaction, number, percent

PAIR_CAUTIONS = ("weak", "associated", "above_one")


def accuracy(run: Account) -> Iterator[str]:
    scores = run.say("list.values").join(
        f"{run.say(f'score.{name}')} = {number(value)}"
        for name, value in run.scores.items()
        if pd.notna(value)
    )
    on = run.facts["scores_on"]
    rows = run.facts["test_rows" if on == "test" else "prepared_rows"]
    yield run.say(f"results.scores.{on}", scores=scores, rows=rows)
    if run.facts["poor_model"]:
        yield run.say("results.scores.poor")
    yield run.say("results.scores.apart")


def total(run: Account) -> Iterator[str]:
    share = run.results.metrics["H2_total"]
    if not run.facts["var_f"] > 0:
        yield run.say("results.total.constant", output=run.output)
    elif is_interaction(share):
        yield run.say("results.total.some", output=run.output, H2=number(share), of=percent(share))
    else:
        yield run.say("results.total.none", output=run.output)


def top_pairs(run: Account) -> Iterator[str]:
    if run.interacting.empty:
        yield run.say("results.pairs.none")
        return
    described = [
        run.say(
            "results.pairs.described",
            pair=run.quoted(pair.feature_1, pair.feature_2),
            strength=number(pair.strength),
            H2=number(pair.H2),
        )
        for pair in run.interacting.head(LEADING).itertuples()
    ]
    yield run.say(
        "results.pairs.one" if len(described) == 1 else "results.pairs.several",
        statistic=run.say(f"statistic.{run.facts['rank_by']}"),
        pairs=run.listed(described),
    )


def noise(run: Account) -> Iterator[str]:
    count = run.facts["null_replicates"]
    if not run.is_tested:
        yield run.say("results.noise.not_tested")
    elif "too_few_replicates" in run.facts["notes"]:
        yield run.say("results.noise.too_few", count=count)
    else:
        yield from _test_results(run, count)


def _test_results(run: Account, count: int) -> Iterator[str]:
    pairs, p_total = run.interacting, run.results.metrics["p_total"]
    found, unsettled = pairs[pairs["p_adjusted"] <= ALPHA], p_values.unsettled(pairs, count)
    if len(found):
        yield run.say(
            "results.noise.some" if len(found) < len(run.results.pairs) else "results.noise.every",
            count=count,
            found=len(found),
            of=len(run.results.pairs),
            pairs=_with_adjusted_p(run, found),
        )
    if len(found) > 1:
        yield run.say("results.noise.global_null")
    if len(unsettled):
        p = p_values.written(p_values.smallest(count))
        named = _with_adjusted_p(run, unsettled)
        yield run.say("results.noise.inconclusive", pairs=named, count=count, p=p)
    elif found.empty:
        yield run.say("results.noise.none", count=count)
    yield run.say("results.noise.total", p=p_values.written(p_total))
    yield from smallest_p(run, [p_total, *found["p_adjusted"], *unsettled["p_value"]])


def _with_adjusted_p(run: Account, pairs: pd.DataFrame) -> str:
    return run.listed(
        run.say(
            "results.noise.described",
            pair=run.quoted(pair.feature_1, pair.feature_2),
            rank=pair.rank,
            p=p_values.written(pair.p_adjusted),
        )
        for pair in pairs.itertuples()
    )


def smallest_p(run: Account, shown: Iterable[float]) -> Iterator[str]:
    """For a passage or a table that shows these p-values."""
    count = run.facts["null_replicates"]
    if p_values.has_smallest(shown, count):
        p = p_values.written(p_values.smallest(count))
        yield run.say("results.noise.smallest", count=count, p=p)


def stability(run: Account) -> Iterator[str]:
    if not run.facts["bootstrap_replicates"] or run.interacting.empty:
        return
    first = run.interacting.iloc[0]
    yield run.say(
        "results.stability",
        pair=run.quoted(*first[PAIR]),
        k=run.facts["top_k_pairs"],
        often=percent(first["top_k_frequency"]),
        count=run.facts["bootstrap_replicates"],
        low=first["rank_low"],
        high=first["rank_high"],
    )


def cautions(run: Account) -> Iterator[str]:
    """Those that touch the top pairs. The tables flag every pair."""
    top = run.interacting.head(run.top_k_pairs)
    for caution in PAIR_CAUTIONS:
        if top[caution].any():
            yield run.say(f"results.caution.{caution}", pairs=run.pair_names(top[top[caution]]))
    if run.facts["output_kind"] == "largest":
        yield run.say("results.caution.largest")
    if run.facts["scale"] == "probability" and len(top):
        yield run.say("results.caution.probability")
    if run.results.dataset_facts["categorical"] and not run.analysis["group_dummies"]:
        yield run.say("results.caution.dummies")
    if "pairs_limited" in run.facts["notes"]:
        count, of = run.facts["pair_features"], run.facts["features"]
        yield run.say("methods.pairs.limited", count=count, of=of)


def top_features(run: Account) -> Iterator[str]:
    features = run.results.features
    top = features[is_interaction(features["H2"])].head(LEADING)
    if len(top):
        described = (
            run.say("results.features.described", name=run.quoted(name), H2=number(H2))
            for name, H2 in zip(top["feature"], top["H2"], strict=True)
        )
        statistic = run.facts["feature_statistic"]
        yield run.say(f"results.features.{statistic}", features=run.listed(described))


def top_triple(run: Account) -> Iterator[str]:
    triples = run.results.triples
    if len(triples) and is_interaction(triples["H2"].iloc[0]):
        first = triples.iloc[0]
        yield run.say(
            "results.triple",
            triple=run.quoted(*first[[*PAIR, "feature_3"]]),
            H2=number(first["H2"]),
            strength=number(first["strength"]),
        )


def cautions_by_pair(run: Account, pairs: pd.DataFrame) -> list[str]:
    """A few words for each row of `pairs`, in place of its flags."""
    flags = (*PAIR_CAUTIONS, "poor_model")
    words = [run.say(f"flag.{flag}") for flag in flags]
    # Where nothing interacts there is no H2 to be careful about.
    raised = pairs[list(flags)].to_numpy(bool) & is_interaction(pairs[["share"]].to_numpy())
    separator = run.say("list.semicolon")
    return [separator.join(compress(words, row)) for row in raised.tolist()]
