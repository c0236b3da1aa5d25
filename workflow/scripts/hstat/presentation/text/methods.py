"""The methods section. Each sentence is chosen by what the run really did."""

from collections.abc import Iterator
from importlib.metadata import version

import pandas as pd

from hstat.presentation.language import Messages
from hstat.presentation.text import statements, verdicts
from hstat.presentation.text.described_run import DescribedRun
from hstat.statistics.percentiles import percentile_ends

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
    return ", ".join(f"{key} = {value}" for key, value in run.record.model_parameters.items())


def derived_columns(run: DescribedRun) -> Iterator[str]:
    dataset, say = run.results.dataset, _say(run)
    if dataset.target_transform == "log":
        yield say("data.log")
    for name, members in dataset.feature_groups.items():
        listed = run.listed(map(run.quoted, members), most=12)
        yield say("data.group", members=listed, name=run.quoted(name))


def model_choice(run: DescribedRun) -> Iterator[str]:
    """What `auto` compared, and what it took."""
    record, say = run.record, _say(run)
    if record.candidates > 1:
        names = run.results.candidates["candidate"]
        yield say(
            "model.auto",
            count=record.candidates,
            candidates=run.listed((say(f"candidate.{name}") for name in names.unique()), most=9),
            folds=record.cv_folds,
            rows=record.cv_rows,
            score=say("model.by_r2" if record.task == "regression" else "model.by_log_loss"),
            chosen=say(f"candidate.{record.candidate}"),
        )


def shortcuts_of_test(run: DescribedRun) -> Iterator[str]:
    test, say = run.record.test, _say(run)
    if test and test.sampled:
        yield say("test.sampled", rows=test.rows)
    if test and test.screened:
        yield say("test.screened", count=test.pairs_in_full, of=test.pairs)


def _say(run: DescribedRun) -> Messages:
    return Messages("methods", run.language)


def _data(run: DescribedRun) -> Iterator[str]:
    dataset, say = run.results.dataset, _say(run)
    yield say(
        f"data.{dataset.task}",
        rows=dataset.rows,
        features=len(dataset.features),
        target=run.target,
        classes=len(run.record.classes),
    )
    if dropped := dataset.raw_rows - dataset.rows:
        key = "dropped_or_weightless" if dataset.weight else "dropped"
        yield say(f"data.{key}", dropped=dropped, raw_rows=dataset.raw_rows)
    if (run.results.preparation["decision"] == "missing kept").any():
        yield say("data.missing_kept")
    if dataset.duplicate_rows:
        yield say("data.duplicates", count=dataset.duplicate_rows)
    if dataset.weight:
        key = "weights" if run.is_trained_here else "weights_of_file"
        yield say(f"data.{key}", weight=run.named(dataset.weight))


def _encoding(run: DescribedRun) -> Iterator[str]:
    has_categories, say = bool(run.results.dataset.categorical), _say(run)
    path = run.results.files.encoding
    kinds = set(pd.read_parquet(path)["kind"]) if run.is_trained_here else set()
    if "filled" in kinds:
        yield say("encoding.filled")
    if has_categories and not run.analysis["group_dummies"]:
        yield say("encoding.ungrouped", features=run.record.features)
    elif has_categories:
        way = "_and_".join(sorted(kinds & {"category", "dummy"})) or "as_the_file_needs"
        yield say(f"encoding.{way}")


def _model(run: DescribedRun) -> Iterator[str]:
    record, say = run.record, _say(run)
    if not run.is_trained_here:
        key = "model.file" if run.model_file_name else "model.given"
        yield say(key, name=record.model_class, file=run.model_file_name)
        if run.scores("all_rows"):
            yield say("model.scored_on_all")
        return
    way = record.split_by
    yield say(
        f"split.{'stratified' if record.stratified and way == 'rows' else way}",
        train=record.train_rows,
        test=record.test_rows,
        seed=run.analysis["random_state"],
    )
    yield from model_choice(run)
    yield say(
        "model.fit",
        model=say(f"type.{record.fitted_type}"),
        name=record.model_class,
        arguments=model_arguments(run),
    )
    if record.fitted_trees:
        trees = record.fitted_settings.get("trees", record.fitted_type)
        key = "model.trees" if trees in _FORESTS else "model.rounds"
        yield say(key, count=record.fitted_trees, depth=record.fitted_depth)
    if record.cv_folds and record.candidates <= 1:
        yield say("model.cross_validated", folds=record.cv_folds)


def _partial_dependence(run: DescribedRun) -> Iterator[str]:
    record, analysis, say = run.record, run.analysis, _say(run)
    yield say("output.named", output=run.output)
    if record.output_kind == "per_class":
        yield say("output.per_class")
    if record.estimator == "exact" and record.tile_seed is not None:
        most = _rows(run, int(run.results.pairs["rows"].max()), "drawn_rows")
        kind = "drawn_rows" if analysis["curve_rows"] == "all" else "sampled_rows"
        others = _rows(run, record.exact_rows, "drawn_rows")
        curves = _rows(run, record.background_rows, kind)
        yield say("pd.tiles", rows=most, others=others, curves=curves)
        return
    if record.estimator == "exact":
        yield say("pd.exact", rows=_rows(run, record.exact_rows))
        return
    low, high = percentile_ends(analysis["grid_percentiles"])
    yield say(
        "pd.grid",
        points=analysis["grid_points"],
        spacing=say(f"pd.{analysis['grid_spacing']}", low=low, high=high),
        background=_rows(run, record.background_rows),
        rows=record.prepared_rows,
    )


def _rows(run: DescribedRun, count: int, sample: str = "sampled_rows") -> str:
    key = "all_rows" if count == run.record.prepared_rows else sample
    return _say(run)(f"pd.{key}", count=count)


def _statistics(run: DescribedRun) -> Iterator[str]:
    record, say = run.record, _say(run)
    yield say("pairs.defined")
    yield say("pairs.pure")
    yield say(f"pairs.by_{record.rank_by if run.is_tested else run.statistic}")
    yield say(f"features.{record.feature_statistic}")
    yield say("total")
    is_limited, has_triples = "pairs_limited" in record.notes, len(run.results.triples) > 0
    if record.feature_statistic != "overall" and (is_limited or has_triples):
        yield say("features.chosen_by_overall")
    if is_limited:
        yield say("pairs.limited", count=record.pair_features, of=record.features)
    if has_triples:
        yield say("triples", count=record.threeway_features)
    if record.estimator == "grid":
        sample = "sampled_rows" if record.tile_seed is None else "drawn_rows"
        yield say("pd.rest_exact", rows=_rows(run, record.exact_rows, sample))
    yield from statements.sampling_error(run)


def _test(run: DescribedRun) -> Iterator[str]:
    test, say = run.record.test, _say(run)
    if test is None or test.untestable:
        yield from verdicts.dependence(run)
        yield say("test.none")
        return
    yield say("test.method", scale=say(f"test.scale.{test.scale}"))
    yield say("test.adjusted", pairs=test.pairs, level=test.level)
    yield from shortcuts_of_test(run)
    yield from verdicts.dependence(run)


def _replicates(run: DescribedRun) -> Iterator[str]:
    record, say = run.record, _say(run)
    if record.null_replicates:
        response = say(f"null.{record.task}")
        yield say("null.test", count=record.null_replicates, response=response)
        if record.dependence.kind != "none" and record.task == "regression":
            yield say("null.units")
    if record.bootstrap_replicates:
        yield say("bootstrap", count=record.bootstrap_replicates)
        if record.dependence.kind != "none":
            yield say("bootstrap_units")


def _closing(run: DescribedRun) -> Iterator[str]:
    yield _say(run)("meaning", version=version("hstat"))
