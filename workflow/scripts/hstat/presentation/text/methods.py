"""The methods section. Each sentence is chosen by what the run really did."""

from collections.abc import Iterator
from importlib.metadata import version

import pandas as pd

from hstat.presentation.language import Messages
from hstat.presentation.text import verdicts
from hstat.presentation.text.described_run import DescribedRun

_FORESTS = ("forest", "random_forest", "extra_trees")


def methods_paragraphs(run: DescribedRun) -> list[str]:
    """The data and the model; the statistics; the tests."""
    paragraphs = (
        (_data, derived_columns, _encoding, _model),
        (_partial_dependence, _statistics),
        (_test, _replicates, _closing),
    )
    return [run.paragraph(line for part in parts for line in part(run)) for parts in paragraphs]


def model_arguments(run: DescribedRun) -> str:
    arguments = run.facts["model_parameters"] or {}
    return ", ".join(f"{key} = {value}" for key, value in arguments.items())


def derived_columns(run: DescribedRun) -> Iterator[str]:
    dataset, say = run.results.dataset_facts, _say(run)
    if dataset["target_transform"] == "log":
        yield say("data.log")
    for name, members in dataset["feature_groups"].items():
        listed = run.listed(map(run.quoted, members), most=12)
        yield say("data.group", members=listed, name=run.quoted(name))


def model_choice(run: DescribedRun) -> Iterator[str]:
    """What `auto` compared, and what it took."""
    facts, say = run.facts, _say(run)
    if facts["candidates"] > 1:
        names = run.results.candidates["candidate"]
        yield say(
            "model.auto",
            count=facts["candidates"],
            candidates=run.listed((say(f"candidate.{name}") for name in names.unique()), most=9),
            folds=facts["cv_folds"],
            rows=facts["cv_rows"],
            score=say("model.by_r2" if facts["task"] == "regression" else "model.by_log_loss"),
            chosen=say(f"candidate.{facts['candidate']}"),
        )


def shortcuts_of_test(run: DescribedRun) -> Iterator[str]:
    test, say = run.facts.get("test") or {}, _say(run)
    if test.get("sampled"):
        yield say("test.sampled", rows=test["rows"])
    if test.get("screened"):
        yield say("test.screened", count=test["pairs_in_full"], of=test["pairs"])


def _say(run: DescribedRun) -> Messages:
    return Messages("methods", run.language)


def _data(run: DescribedRun) -> Iterator[str]:
    dataset, say = run.results.dataset_facts, _say(run)
    yield say(
        f"data.{dataset['task']}",
        rows=dataset["rows"],
        features=len(dataset["features"]),
        target=run.target,
        classes=len(run.facts["classes"] or ()),
    )
    if dropped := dataset["raw_rows"] - dataset["rows"]:
        key = "dropped_or_weightless" if dataset["weight"] else "dropped"
        yield say(f"data.{key}", dropped=dropped, raw_rows=dataset["raw_rows"])
    if (run.results.preparation["decision"] == "missing kept").any():
        yield say("data.missing_kept")
    if dataset["duplicate_rows"]:
        yield say("data.duplicates", count=dataset["duplicate_rows"])
    if dataset["weight"]:
        key = "weights" if run.is_trained_here else "weights_of_file"
        yield say(f"data.{key}", weight=run.named(dataset["weight"]))


def _encoding(run: DescribedRun) -> Iterator[str]:
    has_categories, say = bool(run.results.dataset_facts["categorical"]), _say(run)
    path = run.results.files.encoding
    kinds = set(pd.read_parquet(path)["kind"]) if run.is_trained_here else set()
    if "filled" in kinds:
        yield say("encoding.filled")
    if has_categories and not run.analysis["group_dummies"]:
        yield say("encoding.ungrouped", features=run.facts["features"])
    elif has_categories:
        way = "_and_".join(sorted(kinds & {"category", "dummy"})) or "as_the_file_needs"
        yield say(f"encoding.{way}")


def _model(run: DescribedRun) -> Iterator[str]:
    facts, say = run.facts, _say(run)
    if not run.is_trained_here:
        key = "model.file" if run.model_file_name else "model.given"
        yield say(key, name=facts["model_class"], file=run.model_file_name)
        if run.scores("all_rows"):
            yield say("model.scored_on_all")
        return
    way = facts["split_by"]
    yield say(
        f"split.{'stratified' if facts['stratified'] and way == 'rows' else way}",
        train=facts["train_rows"],
        test=facts["test_rows"],
        seed=run.analysis["random_state"],
    )
    yield from model_choice(run)
    yield say(
        "model.fit",
        model=say(f"type.{facts['fitted_type']}"),
        name=facts["model_class"],
        arguments=model_arguments(run),
    )
    if facts["fitted_trees"]:
        trees = facts["fitted_settings"].get("trees", facts["fitted_type"])
        key = "model.trees" if trees in _FORESTS else "model.rounds"
        yield say(key, count=facts["fitted_trees"], depth=facts["fitted_depth"])
    if facts["cv_folds"] and facts["candidates"] <= 1:
        yield say("model.cross_validated", folds=facts["cv_folds"])


def _partial_dependence(run: DescribedRun) -> Iterator[str]:
    facts, analysis, say = run.facts, run.analysis, _say(run)
    yield say("output.named", output=run.output)
    if facts["output_kind"] == "per_class":
        yield say("output.per_class")
    if facts["estimator"] == "exact":
        yield say("pd.exact", rows=_rows(run, facts["exact_rows"]))
        return
    low, high = analysis["grid_percentiles"]
    yield say(
        "pd.grid",
        points=analysis["grid_points"],
        spacing=say(f"pd.{analysis['grid_spacing']}", low=low, high=high),
        background=_rows(run, facts["background_rows"]),
        rows=facts["prepared_rows"],
    )


def _rows(run: DescribedRun, count: int) -> str:
    key = "all_rows" if count == run.facts["prepared_rows"] else "sampled_rows"
    return _say(run)(f"pd.{key}", count=count)


def _statistics(run: DescribedRun) -> Iterator[str]:
    facts, say = run.facts, _say(run)
    yield say("pairs.defined")
    yield say("pairs.pure")
    yield say(f"pairs.by_{facts['rank_by'] if run.is_tested else run.statistic}")
    yield say(f"features.{facts['feature_statistic']}")
    yield say("total")
    is_limited, has_triples = "pairs_limited" in facts["notes"], len(run.results.triples) > 0
    if facts["feature_statistic"] != "overall" and (is_limited or has_triples):
        yield say("features.chosen_by_overall")
    if is_limited:
        yield say("pairs.limited", count=facts["pair_features"], of=facts["features"])
    if has_triples:
        yield say("triples", count=facts["threeway_features"])
    if facts["estimator"] == "grid":
        yield say("pd.rest_exact", rows=_rows(run, facts["exact_rows"]))


def _test(run: DescribedRun) -> Iterator[str]:
    say = _say(run)
    if not run.is_tested:
        yield say("test.none")
        return
    test = run.facts["test"]
    if test["untestable"]:
        yield from verdicts.dependence(run)
        yield say("test.none")
        return
    yield say("test.method", scale=say(f"test.scale.{test['scale']}"))
    yield say("test.adjusted", pairs=test["pairs"], level=test["level"])
    yield from shortcuts_of_test(run)
    yield from verdicts.dependence(run)


def _replicates(run: DescribedRun) -> Iterator[str]:
    facts, say = run.facts, _say(run)
    if facts["null_replicates"]:
        response = say(f"null.{facts['task']}")
        yield say("null.test", count=facts["null_replicates"], response=response)
        if facts["dependence"]["kind"] != "none" and facts["task"] == "regression":
            yield say("null.units")
    if facts["bootstrap_replicates"]:
        yield say("bootstrap", count=facts["bootstrap_replicates"])
        if facts["dependence"]["kind"] != "none":
            yield say("bootstrap_units")


def _closing(run: DescribedRun) -> Iterator[str]:
    yield _say(run)("meaning", version=version("hstat"))
