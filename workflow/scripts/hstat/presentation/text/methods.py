"""The methods paragraph. Each sentence is chosen by what the run really did."""

from collections.abc import Iterator
from importlib.metadata import version

import pandas as pd

from hstat.presentation.text.account import Account


def methods_paragraph(run: Account) -> str:
    parts = (_data, _encoding, _model, _dependence, _statistics, _replicates)
    sentences = [sentence for part in parts for sentence in part(run)]
    return run.paragraph([*sentences, run.say("methods.meaning", version=version("hstat"))])


def model_arguments(run: Account) -> str:
    arguments = run.facts["model_parameters"] or {}
    return ", ".join(f"{key} = {value}" for key, value in arguments.items())


def _data(run: Account) -> Iterator[str]:
    dataset = run.results.dataset_facts
    yield run.say(
        f"methods.data.{dataset['task']}",
        rows=dataset["rows"],
        features=len(dataset["features"]),
        target=dataset["target"],
        classes=len(run.facts["classes"] or ()),
    )
    if dropped := dataset["raw_rows"] - dataset["rows"]:
        key = "dropped_or_weightless" if dataset["weight"] else "dropped"
        yield run.say(f"methods.data.{key}", dropped=dropped, raw_rows=dataset["raw_rows"])
    if (run.results.preparation["decision"] == "missing kept").any():
        yield run.say("methods.data.missing_kept")
    if dataset["weight"]:
        key = "weights_of_file" if run.facts["model_type"] == "file" else "weights"
        yield run.say(f"methods.data.{key}", weight=dataset["weight"])


def _encoding(run: Account) -> Iterator[str]:
    has_categories = bool(run.results.dataset_facts["categorical"])
    trained_here = run.facts["model_type"] != "file"
    kinds = set(pd.read_parquet(run.results.files.encoding)["kind"]) if trained_here else set()
    if "filled" in kinds:
        yield run.say("methods.encoding.filled")
    if has_categories and not run.analysis["group_dummies"]:
        yield run.say("methods.encoding.ungrouped", features=run.facts["features"])
    elif has_categories:
        way = "_and_".join(sorted(kinds & {"category", "dummy"})) or "as_the_file_needs"
        yield run.say(f"methods.encoding.{way}")


def _model(run: Account) -> Iterator[str]:
    facts = run.facts
    if facts["model_type"] == "file":
        yield run.say("methods.model.file", name=facts["model_class"], file=run.model_file_name)
        return
    yield run.say(
        "methods.model.stratified" if facts["stratified"] else "methods.model.split",
        train=facts["train_rows"],
        test=facts["test_rows"],
        seed=run.analysis["random_state"],
    )
    yield run.say(
        "methods.model.fit",
        model=run.say(f"model.{facts['model_type']}"),
        name=facts["model_class"],
        arguments=model_arguments(run),
    )


def _dependence(run: Account) -> Iterator[str]:
    facts, analysis = run.facts, run.analysis
    yield run.say("methods.output.named", output=run.output)
    if facts["output_kind"] == "per_class":
        yield run.say("methods.output.per_class")
    if facts["estimator"] == "exact":
        yield run.say("methods.pd.exact", rows=_rows(run, facts["exact_rows"]))
        return
    low, high = analysis["grid_percentiles"]
    yield run.say(
        "methods.pd.grid",
        points=analysis["grid_points"],
        spacing=run.say(f"methods.pd.{analysis['grid_spacing']}", low=low, high=high),
        background=_rows(run, facts["background_rows"]),
        rows=facts["prepared_rows"],
    )


def _rows(run: Account, count: int) -> str:
    key = "all_rows" if count == run.facts["prepared_rows"] else "sampled_rows"
    return run.say(f"methods.pd.{key}", count=count)


def _statistics(run: Account) -> Iterator[str]:
    facts = run.facts
    yield run.say("methods.pairs.defined")
    yield run.say(f"methods.pairs.by_{facts['rank_by']}")
    yield run.say(f"methods.features.{facts['feature_statistic']}")
    yield run.say("methods.total")
    is_limited, has_triples = "pairs_limited" in facts["notes"], len(run.results.triples) > 0
    if facts["feature_statistic"] != "overall" and (is_limited or has_triples):
        yield run.say("methods.features.chosen_by_overall")
    if is_limited:
        yield run.say("methods.pairs.limited", count=facts["pair_features"], of=facts["features"])
    if has_triples:
        yield run.say("methods.triples", count=facts["threeway_features"])
    if facts["estimator"] == "grid":
        yield run.say("methods.pd.rest_exact", rows=_rows(run, facts["exact_rows"]))


def _replicates(run: Account) -> Iterator[str]:
    facts = run.facts
    if run.is_tested:
        response = run.say(f"methods.null.{facts['task']}")
        yield run.say("methods.null.test", count=facts["null_replicates"], response=response)
    else:
        yield run.say("methods.null.none")
    if facts["bootstrap_replicates"]:
        yield run.say("methods.bootstrap", count=facts["bootstrap_replicates"])
