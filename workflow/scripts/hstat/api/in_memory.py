"""The stages of a run, called in turn on a model and a table that are in memory."""

import inspect
from pathlib import Path
from types import ModuleType
from typing import Any

import pandas as pd

from hstat.api.analysis import Analysis
from hstat.arrays import unused_name
from hstat.config import schema
from hstat.models.model import label
from hstat.preparing.decisions import preparation_table
from hstat.records import DatasetRecord, TrainingRecord
from hstat.stages import aggregate, grid, overall, pd1d, pd2d, plots, train
from hstat.stages.loading import Dataset, RunInMemory
from hstat.statistics.verdicts import Evidence
from hstat.storage import write_table

_VARIANT = "given"


def settings_for(analysis: Analysis, labels: dict[str, str], **chosen: Any) -> dict[str, Any]:
    """A run's config, with the defaults for all keys of `analysis` and `report` but the chosen."""
    chosen |= {"pd_sample_size": analysis.pd_sample_size, "random_state": analysis.random_state}
    sections = {"analysis": dict(schema.AnalysisConfig()), "report": dict(schema.ReportConfig())}
    return {
        "datasets": {"X": {"labels": labels}},
        "models": {type(analysis.output.model.predictor.model).__name__: {"model_type": "file"}},
        **{
            section: {key: chosen.get(key, value) for key, value in defaults.items()}
            for section, defaults in sections.items()
        },
    }


def run_stages(
    folder: Path,
    analysis: Analysis,
    y: pd.Series | None,
    evidence: Evidence | None,
    settings: dict[str, Any],
) -> RunInMemory:
    """Write a run's results and main figures under `folder`. `evidence` is the test of `y`."""
    files = RunInMemory(folder / "data" / "model", analysis.output, analysis.X, analysis.weights)
    _write_dataset(files, analysis, y)
    if y is None:
        _write_unscored(files, analysis)
    else:
        data = Dataset(analysis.X, y, analysis.weights, files.task, groups=analysis.output.groups)
        train.record_given(files, analysis.output.model, data)
    if evidence is not None:
        write_table(evidence.table, files.dataset.pair_test(_VARIANT))
        evidence.test.write(files.dataset.pair_test_record(_VARIANT))
        evidence.dependence.write(files.dataset.dependence)
    keywords = settings["analysis"] | settings["report"] | settings["datasets"]["X"]
    keywords |= {"batch": 1, "batches": 1, "positive_class": None, "figure_formats": ["png"]}
    keywords["follows_model"] = True
    keywords["variant"] = None if evidence is None else _VARIANT
    for stage in (grid, pd1d, overall, pd2d, aggregate):
        _call(stage, files, analysis.threads, keywords)
    # More threads would start processes, which a script without a main guard may not expect.
    _call(plots, files, 1, keywords)
    return files


def _call(stage: ModuleType, files: RunInMemory, threads: int, keywords: dict[str, Any]) -> None:
    wanted = inspect.signature(stage.run).parameters
    stage.run(files, threads, **{key: value for key, value in keywords.items() if key in wanted})


def _write_dataset(files: RunInMemory, analysis: Analysis, y: pd.Series | None) -> None:
    """What preparation would write, had it changed nothing. The model never sees this copy."""
    table = pd.DataFrame({name: _as_prepared(column) for name, column in analysis.X.items()})
    record = DatasetRecord(
        path="X",
        task=files.task,
        target=unused_name("y", table.columns) if y is None else str(y.name),
        weight=None if analysis.weights is None else unused_name("weights", table.columns),
        features=list(table.columns),
        categorical=list(table.select_dtypes("category").columns),
        feature_groups={name: list(of) for name, of in analysis.output.groups.members.items()},
        raw_rows=analysis.given_rows,
        rows=len(table),
    )
    table[record.target] = float("nan") if y is None else _as_prepared(y)
    if record.weight:
        table[record.weight] = analysis.weights
    write_table(table, files.dataset.processed)
    write_table(preparation_table([]), files.dataset.preparation)
    record.write(files.dataset.record)


def _as_prepared(column: pd.Series) -> pd.Series:
    """Numbers as floats, and all else as categories of text."""
    column = column.reset_index(drop=True)
    if pd.api.types.is_numeric_dtype(column):
        return column.astype("float64")
    levels = column.astype("category")
    return levels.map(label, na_action="ignore").astype("category")


def _write_unscored(files: RunInMemory, analysis: Analysis) -> None:
    model, names = analysis.output.model, analysis.features.columns
    TrainingRecord(
        poor_model=False,
        model_parameters={},
        task=files.task,
        target=model.target,
        classes=[label(name) for name in model.classes or ()],
        prepared_rows=len(analysis.X),
        features=len(names),
        weighted=analysis.weights is not None,
        group_dummies=True,
        model_type="file",
        model_class=model.predictor.full_name,
    ).write(files.training)
    write_table(pd.DataFrame({"metric": [], "value": []}).astype({"metric": str}), files.scores)
    importance = pd.DataFrame({"feature": names, "permutation_importance": float("nan")})
    write_table(importance, files.permutation)
