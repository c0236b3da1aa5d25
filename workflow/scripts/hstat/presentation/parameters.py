"""The Parameters sheet: all that is needed to tell how a run came about."""

import json
import platform
from collections.abc import Iterator
from dataclasses import asdict
from importlib import metadata
from typing import Any

import pandas as pd

from hstat.presentation.text.described_run import DescribedRun

# Those that can change a number. One that is not installed is not listed.
_LIBRARIES = (
    *("hstat", "numba", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy", "snakemake"),
    *("catboost", "lightgbm", "xgboost", "xgboost-cpu"),
)


def parameters(run: DescribedRun) -> pd.DataFrame:
    ((dataset_name, dataset),) = run.settings["datasets"].items()
    ((model_name, model),) = run.settings["models"].items()
    sha256 = run.results.dataset.sha256
    sections = {
        "input": {"dataset": dataset_name, "model": model_name, "sha256": sha256},
        "dataset": dataset,
        "model": model,
        "analysis": run.analysis,
        "report": run.settings["report"],
        "preparation": _preparation(run),
        "run": {key: value for key, value in asdict(run.record).items() if key not in run.analysis},
        "versions": {"python": platform.python_version(), **dict(_versions())},
    }
    rows = [
        (section, key, _cell(value))
        for section, values in sections.items()
        for key, value in values.items()
    ]
    return pd.DataFrame(rows, columns=["section", "parameter", "value"], dtype=object)


def _preparation(run: DescribedRun) -> dict[str, Any]:
    dataset, table = run.results.dataset, run.results.preparation
    left_out = table[table["step"] == "left out"]
    # The classic recipe records these two even where there are none.
    columns: dict[str, list[str]] = {"not numeric": [], "constant": []}
    for decision, column in zip(left_out["decision"], left_out["column"], strict=True):
        columns.setdefault(decision, []).append(column)
    return {
        "raw_rows": dataset.raw_rows,
        "dropped_rows": dataset.raw_rows - dataset.rows,
        **{f"dropped_columns ({reason})": names for reason, names in columns.items()},
        "features": dataset.features,
        "categorical": dataset.categorical,
    }


def _versions() -> Iterator[tuple[str, str]]:
    for name in _LIBRARIES:
        for distribution in metadata.distributions(name=name):
            yield name, distribution.version


def _cell(value: Any) -> Any:
    """As it would be typed in the config."""
    if type(value) in (str, int, float):
        return value
    return json.dumps(value, ensure_ascii=False)
