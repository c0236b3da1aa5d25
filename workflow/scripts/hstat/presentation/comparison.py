"""Several runs side by side: their scores, and the pairs on which they agree."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from hstat.layout import RunFiles
from hstat.presentation.p_values import ALPHA
from hstat.presentation.text.account import PAIR, is_interaction
from hstat.storage import atomic, read_json

# So that summary.parquet has its columns even when every run failed.
_LEAST_SCHEMA = pa.schema(
    [("dataset", pa.string()), ("model", pa.string()), ("rank", pa.int64())]
    + [(name, pa.string()) for name in PAIR]
    + [(name, pa.float64()) for name in ("H2", "H", "strength", "share")]
)
_PAIR_OF_DATASET = ["dataset", *PAIR]
_NAMES = ["model", *_PAIR_OF_DATASET]
_COMPARED = [*_NAMES, "rank", "strength", "share", "p_adjusted"]
_RUN_COLUMNS = (
    *("dataset", "model", "status", "error", "H2_total", "p_total"),
    *("top_feature_1", "top_feature_2", "top_strength", "top_p_adjusted", "poor_model"),
    *("model_type", "rank_by", "output", "scale", "null_replicates"),
)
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
    }


def runs_table(overviews: list[dict[str, Any]]) -> pd.DataFrame:
    """Runs differ in their scores, which belong together after the status."""
    table = pd.DataFrame(overviews)
    scores = [name for name in table if name not in _RUN_COLUMNS]
    table = table.reindex(columns=[*_RUN_COLUMNS[:4], *scores, *_RUN_COLUMNS[4:]])
    return table.astype({"error": "str", "poor_model": "boolean", "null_replicates": "Int64"})


@dataclass(frozen=True)
class Comparison:
    """All datasets at once, so that a sweep of many costs no more than a sweep of few.

    `leading` has the rows of summary.parquet for the pairs that lead in some run of their dataset.
    """

    leading: pd.DataFrame
    models: dict[str, list[str]]  # each dataset's finished runs
    top: dict[str, int]  # the rank down to which a pair leads

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """Within each dataset, the pairs that lead most often come first."""
        table = self.leading.groupby(_PAIR_OF_DATASET, sort=False).agg(
            runs_in_top=("leads", "sum"),
            median_rank=("rank", "median"),
            best_rank=("rank", "min"),
            worst_rank=("rank", "max"),
            median_share=("share", "median"),
            runs_tested=("p_adjusted", "count"),
            runs_significant=("significant", "sum"),
        )
        datasets = table.index.get_level_values("dataset")
        table["runs"] = [len(self.models[name]) for name in datasets]
        table["top"] = datasets.map(self.top)
        table.insert(0, "agreed", table["runs_in_top"] == table["runs"])
        keys = table["median_rank"], -table["runs_in_top"], datasets.factorize()[0]
        return table.iloc[np.lexsort(keys)]

    def by_model(self, column: str) -> pd.DataFrame:
        """Pairs down and models across. A pair that a run did not compute is empty."""
        models = list(dict.fromkeys(chain(*self.models.values())))
        wide = self.leading.pivot(index=_PAIR_OF_DATASET, columns="model", values=column)
        return wide.reindex(index=self.agreement.index, columns=models)


def compare(runs: Sequence[Run], all_pairs: Path) -> Comparison:
    present = [name for name in _COMPARED if name in pq.read_schema(all_pairs).names]
    pairs = pq.read_table(all_pairs, columns=present, read_dictionary=_NAMES).to_pandas()
    pairs = pairs.reindex(columns=_COMPARED)
    counts = pairs.groupby(["dataset", "model"], observed=True).size().to_dict()
    models: dict[str, list[str]] = {}
    top: dict[str, int] = {}
    for run in (run for run in runs if run.ok):
        models.setdefault(run.dataset, []).append(run.model)
        # Among six pairs, all would be in the top ten of every run, and that is no agreement.
        quarter = max(counts[run.dataset, run.model] // 4, 1)
        top[run.dataset] = min(top.get(run.dataset, run.settings["report"]["top_k_pairs"]), quarter)
    in_top = pairs["rank"] <= pairs["dataset"].map(top).astype(int)
    pairs["leads"] = in_top & is_interaction(pairs["share"])
    pairs["significant"] = pairs["p_adjusted"] <= ALPHA
    leading = pairs[pairs.groupby(_PAIR_OF_DATASET, observed=True)["leads"].transform("any")]
    return Comparison(leading.astype(dict.fromkeys(_NAMES, "str")), models, top)
