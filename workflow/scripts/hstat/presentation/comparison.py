"""Several runs side by side: their scores, and the pairs on which they agree."""

from collections import defaultdict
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
from hstat.presentation.results import PAIR, Results, is_interaction
from hstat.presentation.text.described_run import DescribedRun
from hstat.records import AnalysisRecord
from hstat.storage import atomic

# So that summary.parquet has its columns even when every run failed.
_LEAST_SCHEMA = pa.schema(
    [("dataset", pa.string()), ("model", pa.string()), ("rank", pa.int64())]
    + [(name, pa.string()) for name in PAIR]
    + [(name, pa.float64()) for name in ("H2", "H", "strength", "pure_strength", "share")]
    + [("confirmed", pa.bool_())]
)
_PAIR_OF_DATASET = ["dataset", *PAIR]
_NAMES = ["model", *_PAIR_OF_DATASET]
_COMPARED = [*_NAMES, "rank", "strength", "pure_strength", "share", "confirmed"]
_RUN_COLUMNS = (
    *("dataset", "model", "status", "error", "confirmed_pairs", "best", "H2_total", "p_total"),
    *("top_feature_1", "top_feature_2", "top_verdict", "top_pure_strength", "top_strength"),
    *("top_p_adjusted", "poor_model", "weak_model"),
    *("model_type", "rank_by", "output", "scale", "null_replicates"),
)
_OF_TOP_PAIR = (*PAIR, "verdict", "pure_strength", "strength", "p_adjusted")
# The cross-validated scores that compare runs, each with the sign that makes larger better.
_COMPARED_BY = {"r2_cv": 1, "log_loss_cv": -1}
_ROW_GROUP = 200_000


@dataclass(frozen=True)
class ComparedRun:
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

    def described(self, language: str) -> DescribedRun:
        top_k_pairs = self.settings["report"]["top_k_pairs"]
        return DescribedRun(Results(self.files), self.settings, top_k_pairs, language)


def write_all_pairs(runs: Sequence[ComparedRun], path: Path) -> None:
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


def overviews(runs: Sequence[ComparedRun]) -> list[dict[str, Any]]:
    """The rows of the table of runs. `best` is for a dataset with several runs to choose from."""
    rows = [_overview(run) for run in runs]
    rivals = defaultdict(list)
    for row in rows:
        for name, sign in _COMPARED_BY.items():
            if pd.notna(row.get(name)):
                rivals[row["dataset"], name].append((sign * row[name], row))
    for scored in rivals.values():
        best = max(score for score, _ in scored)
        for score, row in scored:
            row["best"] = len(scored) > 1 and score == best
    return rows


def _overview(run: ComparedRun) -> dict[str, Any]:
    row = {"dataset": run.dataset, "model": run.model, "status": run.status, "best": False}
    if not run.ok:
        return {**row, "error": run.error}
    record, metrics = AnalysisRecord.read(run.files.record), _read(run.files.metrics).to_pydict()
    pairs = _read(run.files.pairs)
    (first,) = pairs.slice(0, 1).to_pylist()
    top = first if first["confirmed"] or is_interaction(first["share"]) else {}
    confirmed = pairs.select([*PAIR, "p_adjusted"]).filter(pairs["confirmed"]).to_pydict()
    return {
        **row,
        "confirmed": list(zip(*confirmed.values(), strict=True)),
        "confirmed_pairs": len(confirmed["feature_1"]),
        "testable": pairs["verdict"].unique().to_pylist() != ["not_testable"],
        **dict(zip(metrics["metric"], metrics["value"], strict=True)),
        **{f"top_{name}": top.get(name) for name in _OF_TOP_PAIR},
        "model_type": record.model_type,
        "rank_by": record.rank_by,
        "output": record.output,
        "scale": record.scale,
        "poor_model": record.poor_model,
        "weak_model": record.weak_model,
        "null_replicates": record.null_replicates,
    }


def runs_table(rows: list[dict[str, Any]]) -> pd.DataFrame:
    """Runs differ in their scores, which belong together after the status."""
    table = pd.DataFrame(rows).drop(columns=["confirmed", "testable"], errors="ignore")
    scores = [name for name in table if name not in _RUN_COLUMNS]
    table = table.reindex(columns=[*_RUN_COLUMNS[:6], *scores, *_RUN_COLUMNS[6:]])
    types = {"error": "string", "poor_model": "boolean", "weak_model": "boolean"}
    return table.astype(types | dict.fromkeys(("confirmed_pairs", "null_replicates"), "Int64"))


@dataclass(frozen=True)
class Comparison:
    """All datasets at once, so that a sweep of many costs no more than a sweep of few.

    `leading` has the rows of summary.parquet for the pairs that lead or are confirmed in some run.
    """

    leading: pd.DataFrame
    models: dict[str, list[str]]  # each dataset's finished runs
    top: dict[str, int]  # the rank down to which a pair leads

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """Within each dataset, confirmed pairs come first, and then those that lead most often."""
        table = self.leading.groupby(_PAIR_OF_DATASET, sort=False).agg(
            runs_in_top=("leads", "sum"),
            median_rank=("rank", "median"),
            best_rank=("rank", "min"),
            worst_rank=("rank", "max"),
            median_share=("share", "median"),
            runs_confirmed=("confirmed", "sum"),
        )
        datasets = table.index.get_level_values("dataset")
        table["runs"] = [len(self.models[name]) for name in datasets]
        table["top"] = datasets.map(self.top)
        table.insert(0, "agreed", table["runs_in_top"] == table["runs"])
        keys = table["median_rank"], -table["runs_in_top"], table["runs_confirmed"] == 0
        return table.iloc[np.lexsort((*keys, datasets.factorize()[0]))]

    def by_model(self, column: str) -> pd.DataFrame:
        """Pairs down and models across. A pair that a run did not compute is empty."""
        models = list(dict.fromkeys(chain(*self.models.values())))
        wide = self.leading.pivot(index=_PAIR_OF_DATASET, columns="model", values=column)
        return wide.reindex(index=self.agreement.index, columns=models)


def compare(runs: Sequence[ComparedRun], all_pairs: Path) -> Comparison:
    pairs = pq.read_table(all_pairs, columns=_COMPARED, read_dictionary=_NAMES).to_pandas()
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
    pairs["is_shown"] = pairs["leads"] | pairs["confirmed"]
    leading = pairs[pairs.groupby(_PAIR_OF_DATASET, observed=True)["is_shown"].transform("any")]
    return Comparison(leading.astype(dict.fromkeys(_NAMES, "str")), models, top)
