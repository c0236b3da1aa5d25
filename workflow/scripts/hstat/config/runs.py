"""From a config to its runs: each one dataset with one model, and every setting decided."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hstat import limits
from hstat.config import faults, sweeps, values
from hstat.config.names import name_faults
from hstat.config.schema import RECIPES, AnalysisConfig, Config, ModelConfig
from hstat.models.catalog import with_defaults


@dataclass(frozen=True)
class Run:
    dataset: str
    model: str
    table: dict[str, Any]  # the dataset's keys
    model_type: str
    model_settings: dict[str, Any]
    analysis: dict[str, Any]
    report: dict[str, Any]

    @property
    def settings(self) -> dict[str, Any]:
        """A config for this run alone."""
        model = {"model_type": self.model_type, **self.model_settings}
        return {
            "datasets": {self.dataset: self.table},
            "models": {self.model: model},
            "analysis": self.analysis,
            "report": self.report,
        }


@dataclass(frozen=True)
class Study:
    results_dir: Path
    runs: list[Run]


def resolve(content: dict[str, Any]) -> Study:
    """Check all that can be checked without a table or an estimator, and list the runs."""
    config, variants = _validated(content)
    faults.refuse(_config_faults(config, variants))
    report = config.report.model_dump()
    runs = []
    for name, dataset in config.datasets.items():
        table = dataset.model_dump(exclude={"models", "analysis"})
        analyses = {
            model: _layered(config.analysis, dataset.analysis, config.models[model].analysis)
            for model in _models_of(dataset.models, variants)
        }
        # A dataset's runs share its rows, and the classic recipe drops the incomplete ones.
        if dataset.missing == "auto" and any(a["recipe"] == "classic" for a in analyses.values()):
            table["missing"] = "classic"
        for model_name, analysis in analyses.items():
            model = config.models[model_name]
            settings = dict(sorted(with_defaults(model.model_type, model.settings).items()))
            runs.append(Run(name, model_name, table, model.model_type, settings, analysis, report))
    faults.refuse(_run_faults(runs))
    return Study(Path(config.results_dir), runs)


def results_dir_of(content: dict[str, Any]) -> Path:
    """For a config that has been checked before."""
    default = Config.model_fields["results_dir"].default
    return Path(values.file_path(values.text(content.get("results_dir", default))))


def _validated(content: dict[str, Any]) -> tuple[Config, dict[str, list[str]]]:
    """The typed config with its sweeps expanded, and the names that each model expands to."""
    content = dict(content)
    if isinstance(content.get("datasets"), str):
        from hstat.config.dataset_list import read_datasets  # only now, since it loads pandas

        content["datasets"] = read_datasets(Path(values.file_path(content["datasets"])))
    variants = {name: [name] for name in Config.model_fields["models"].default}
    origin: dict[str, str] = {}
    if content.get("models") is None:
        content.pop("models", None)
    elif isinstance(content["models"], dict):
        expanded = {
            str(name): dict(sweeps.expand(str(name), model))
            for name, model in content["models"].items()
        }
        variants = {name: list(models) for name, models in expanded.items()}
        origin = {variant: name for name, names in variants.items() for variant in names}
        content["models"] = {variant: expanded[name][variant] for variant, name in origin.items()}
    try:
        config = Config.model_validate(content)
    except ValidationError as error:
        faults.refuse(faults.describe(error, origin))
        raise
    for dataset in config.datasets.values():
        if "models" not in content and dataset.models is None:
            is_classic = _layered(config.analysis, dataset.analysis)["recipe"] == "classic"
            dataset.models = ["forest" if is_classic else "auto"]
    return config, variants


def _models_of(chosen: list[str] | None, variants: dict[str, list[str]]) -> list[str]:
    return [variant for name in dict.fromkeys(chosen or variants) for variant in variants[name]]


def _layered(*levels: AnalysisConfig) -> dict[str, Any]:
    """Later levels win. A `recipe` counts as its keys, typed before the others of its level."""
    analysis = dict(levels[0])
    for level in levels:
        given = {key: getattr(level, key) for key in level.model_fields_set}
        analysis |= RECIPES.get(given.get("recipe", ""), {}) | given
    if analysis["recipe"] == "classic" and analysis["max_pair_features"] == "auto":
        analysis["max_pair_features"] = None
    if analysis["estimator"] == "grid":
        analysis["curve_rows"] = "sample"
    return analysis


def _config_faults(config: Config, variants: dict[str, list[str]]) -> Iterator[str]:
    yield from name_faults("datasets", config.datasets)
    yield from name_faults("models", _models_of(None, variants))
    for name, names in variants.items():
        for variant in names:
            yield from _model_faults(name, config.models[variant])
    count = 0
    for name, dataset in config.datasets.items():
        for model in dataset.models or variants:
            count += len(variants.get(model, ()))
            if model not in variants:
                advice = faults.nearest(model, variants)
                yield f"`datasets.{name}.models` names {model!r}, which `models` lacks. {advice}"
    if count > limits.MAX_RUNS:
        yield f"It describes {count:,} runs; the limit is {limits.MAX_RUNS:,}. Split the sweep."


def _model_faults(name: str, model: ModelConfig) -> Iterator[str]:
    shared = ("random_state", "missing") if model.model_type == "file" else ("random_state",)
    for key in model.model_extra or {}:
        if key not in shared and (home := faults.home_of(key)):
            yield f"`models.{name}.{key}` is no setting of an estimator. {home}"
    if model.model_type == "file" and not (model.path and Path(model.path).is_file()):
        fault = f"is {model.path}, and there is no such file" if model.path else "is required"
        yield f"`models.{name}.path` {fault}."


def _run_faults(runs: list[Run]) -> Iterator[str]:
    total = 0
    batches = sum(n for run in runs if isinstance(n := run.analysis["pair_batches"], int))
    if batches > limits.MAX_SWEEP_PAIR_BATCHES:
        yield (
            f"Its runs have {batches:,} `pair_batches` in all; the limit is "
            f"{limits.MAX_SWEEP_PAIR_BATCHES:,}. Use fewer."
        )
    for run in runs:
        replicates = run.analysis["null_replicates"] + run.analysis["bootstrap_replicates"]
        total += replicates
        if replicates and run.model_type == "file":
            yield (
                f"The model {run.model!r} comes from a file and cannot be refitted, which "
                "replicates need. Set `null_replicates` and `bootstrap_replicates` to 0 in its "
                "`analysis`."
            )
    if total > limits.MAX_SWEEP_REPLICATES:
        yield (
            f"Its runs have {total:,} replicates in all; the limit is "
            f"{limits.MAX_SWEEP_REPLICATES:,}. Split the sweep."
        )
