"""Several runs side by side: their scores, and the pairs on which they agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from hstat.layout import RunFiles
from hstat.presentation.text.account import ALPHA, PAIR, is_interaction
from hstat.storage import atomic, read_json

# So that summary.parquet has its columns even when every run failed.
_LEAST_SCHEMA = pa.schema(
    [("dataset", pa.string()), ("model", pa.string()), ("rank", pa.int64())]
    + [(name, pa.string()) for name in PAIR]
    + [(name, pa.float64()) for name in ("H2", "H", "strength", "share")]
)
_COMPARED = ["model", *PAIR, "rank", "strength", "share", "p_adjusted"]
_NAMES = ["dataset", "model", *PAIR]
_ROW_GROUP = 200_000


@dataclass(frozen=True)
class Run:
    results_dir: Path
    dataset: str
    model: str
    status: str
    error: str | None
    settings: dict[str, Any]

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def files(self) -> RunFiles:
        return RunFiles(self.results_dir / self.dataset / self.model)


def write_all_pairs(runs: Sequence[Run], path: Path) -> None:
    """A few runs at a time, since a sweep of wide tables has millions of pairs."""
    finished = [run for run in runs if run.ok]
    schemas = [_LEAST_SCHEMA, *(pq.read_schema(run.files.pairs) for run in finished)]
    schema = pa.unify_schemas(schemas, promote_options="permissive").remove_metadata()
    with atomic(path) as partial, pq.ParquetWriter(partial, schema) as writer:
        waiting = [schema.empty_table()]
        for run in finished:
            pairs = _read(run.files.pairs)
            for name in ("dataset", "model"):
                pairs = pairs.append_column(name, pa.repeat(getattr(run, name), len(pairs)))
            waiting.append(pairs)
            if run is finished[-1] or sum(map(len, waiting)) >= _ROW_GROUP:
                writer.write_table(pa.concat_tables(waiting, promote_options="permissive"))
                del waiting[1:]


def _read(path: Path) -> pa.Table:
    """Several times quicker on a small file than `read_table`, which plans for a folder."""
    with pq.ParquetFile(path) as file:
        return file.read(use_threads=False)


def overview(run: Run) -> dict[str, Any]:
    """One row of the table of runs."""
    row = {"dataset": run.dataset, "model": run.model, "status": run.status}
    if not run.ok:
        return {**row, "error": run.error}
    facts, metrics = read_json(run.files.facts), _read(run.files.metrics).to_pydict()
    (first,) = _read(run.files.pairs).slice(0, 1).to_pylist()
    top = first if is_interaction(first["share"]) else {}
    return {
        **row,
        **dict(zip(metrics["metric"], metrics["value"], strict=True)),
        **{f"top_{name}": top.get(name) for name in (*PAIR, "strength", "p_adjusted")},
        **{name: facts[name] for name in ("model_type", "rank_by", "output", "scale")},
        "poor_model": facts["poor_model"],
        "null_replicates": facts["null_replicates"],
        "report": f"{run.dataset}/{run.model}/{run.files.report.name}",
    }


@dataclass(frozen=True)
class DatasetComparison:
    """The finished runs of one dataset. `pairs` holds only pairs that lead in at least one."""

    name: str
    models: list[str]
    top: int
    pairs: pd.DataFrame

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """The pairs that lead most often come first."""
        table = self.pairs.groupby(PAIR, sort=False).agg(
            runs_in_top=("leads", "sum"),
            median_rank=("rank", "median"),
            best_rank=("rank", "min"),
            worst_rank=("rank", "max"),
            median_share=("share", "median"),
            runs_tested=("p_adjusted", "count"),
            runs_significant=("significant", "sum"),
        )
        table.insert(0, "agreed", table["runs_in_top"] == len(self.models))
        return table.sort_values(["runs_in_top", "median_rank"], ascending=[False, True])

    def by_model(self, column: str) -> pd.DataFrame:
        """Pairs down and models across. A pair that a run did not compute is empty."""
        wide = self.pairs.pivot(index=PAIR, columns="model", values=column)
        return wide.reindex(index=self.agreement.index, columns=self.models)


def compare_datasets(runs: Sequence[Run], all_pairs: Path) -> list[DatasetComparison]:
    groups: dict[str, list[Run]] = {}
    for run in runs:
        if run.ok:
            groups.setdefault(run.dataset, []).append(run)
    present = [name for name in _COMPARED if name in pq.read_schema(all_pairs).names]
    table = pq.read_table(all_pairs, columns=["dataset", *present], read_dictionary=_NAMES)
    by_dataset = dict(iter(table.to_pandas().groupby("dataset", observed=True)))
    return [_compare(name, groups[name], by_dataset[name]) for name in groups if name in by_dataset]


def _compare(name: str, runs: list[Run], pairs: pd.DataFrame) -> DatasetComparison:
    pairs = pairs.reindex(columns=_COMPARED)
    # Among six pairs, all would be in the top ten of every run, and that is no agreement.
    quarter = int(pairs.groupby("model", observed=True).size().min()) // 4
    top = max(1, min(runs[0].settings["report"]["top_k_pairs"], quarter))
    pairs["leads"] = (pairs["rank"] <= top) & is_interaction(pairs["share"])
    pairs["significant"] = pairs["p_adjusted"] <= ALPHA
    leading = pairs[pairs.groupby(PAIR, observed=True)["leads"].transform("any")]
    leading = leading.astype(dict.fromkeys(["model", *PAIR], "str"))
    return DatasetComparison(name, [run.model for run in runs], top, leading)
