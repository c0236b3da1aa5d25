"""Threads, memory and time for a job, estimated from the size of its table and its model."""

import math
from collections.abc import Collection
from pathlib import Path

from hstat.config import Run
from hstat.models.catalog import DEFAULT_TREES
from hstat.pipeline.jobs import Job
from hstat.pipeline.receipts import signature

# How much larger a table is in memory than in a file of each kind.
_EXPANSION = {".gz": 6, ".ods": 12, ".parquet": 3, ".xls": 3, ".xlsx": 12}
_ONE_THREAD = ("grid", "plots", "report", "export", "summary")
_CLUSTER_THREADS = 8
_MEGABYTES_A_THREAD = 5
# On a cluster, a run of up to this effort is one job: it takes minutes.
_SMALL_EFFORT = 20


def table_megabytes(run: Run) -> float:
    path = Path(run.table["path"])
    return (signature(path) or [1])[0] * _EXPANSION.get(path.suffix.lower(), 1) / 1e6


class Shares:
    """Divides the cores among the runs with work to do, by their effort.

    One big run gets them all; each of many small ones gets one, which wastes the least.
    """

    def __init__(self, busy: Collection[Run], cores: int | None) -> None:
        """`cores` is None on a cluster, where runs do not compete for them."""
        self._cores = cores
        self._tables = {run.dataset: table_megabytes(run) for run in busy}
        self._total = sum(self.effort(run) for run in busy)

    def threads(self, job: Job) -> int:
        run = job.run
        if run is None or job.stage in _ONE_THREAD:
            return 1
        if job.stage == "train" and run.model_type == "gradient_boosting":
            return 1  # it grows one tree at a time, on one core
        if self._cores is None:
            share = min(self._table(run) / _MEGABYTES_A_THREAD, _CLUSTER_THREADS)
        else:
            share = self._cores * min(1, self.effort(run) / (self._total or 1))
            share /= _side_by_side(job, run)
        return max(1, int(share + 0.1))  # down, so that equal runs all fit side by side

    def megabytes(self, run: Run) -> float:
        """A tree of unlimited depth has about two nodes a row."""
        depth = run.model_settings.get("max_depth", 1)
        is_deep = run.model_type in ("random_forest", "extra_trees") and not (
            isinstance(depth, int) and 0 < depth < 16
        )
        model_file = (
            signature(Path(run.model_settings["path"])) if run.model_type == "file" else None
        )
        return self._table(run) * (1 + is_deep * _trees(run) / 4) + (model_file or [0])[0] / 1e6

    def effort(self, run: Run) -> float:
        return self._table(run) * _trees(run) / DEFAULT_TREES

    def is_small(self, run: Run) -> bool:
        replicates = run.analysis["null_replicates"] + run.analysis["bootstrap_replicates"]
        is_split_up = run.analysis["pair_batches"] == "per_pair"
        return not is_split_up and self.effort(run) * (1 + replicates) <= _SMALL_EFFORT

    def _table(self, run: Run) -> float:
        return self._tables.get(run.dataset) or table_megabytes(run)


def amount(base: float, rate: float, size: float, attempt: int) -> int:
    """Each retry asks for twice as much."""
    return math.ceil((base + rate * size) * 2 ** (attempt - 1))


def _trees(run: Run) -> int:
    trees = run.model_settings.get("n_estimators")
    return trees if isinstance(trees, int) and trees > 0 else DEFAULT_TREES


def _side_by_side(job: Job, run: Run) -> int:
    if job.stage == "pd2d":
        return job.settings["batches"]
    if job.stage == "replicate":
        return run.analysis["null_replicates"] + run.analysis["bootstrap_replicates"]
    return 1
