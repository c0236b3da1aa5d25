"""Threads, memory and time for a job, estimated from the size of its table and its model."""

import math
from functools import cache
from pathlib import Path

from hstat.config import Run
from hstat.models.catalog import DEFAULT_TREES

# How much larger a table is in memory than in a file of each kind.
_EXPANSION = {".gz": 6, ".ods": 12, ".parquet": 3, ".xls": 3, ".xlsx": 12}
_CLUSTER_THREADS = 8
_MEGABYTES_A_THREAD = 5
# On a cluster, a run of up to this effort is one job: it takes minutes.
_SMALL_EFFORT = 20


def threads(run: Run, cores: int | None, all_effort: float, side_by_side: int = 1) -> int:
    """One big run gets all the cores; each of many small ones gets one, which wastes the least.

    `all_effort` is that of the runs with work to do. On a cluster, `cores` is None: runs do not
    compete for them.
    """
    if cores is None:
        share = min(_megabytes(run.table["path"]) / _MEGABYTES_A_THREAD, _CLUSTER_THREADS)
    else:
        share = cores * min(1, effort(run) / (all_effort or 1)) / max(side_by_side, 1)
    return max(1, int(share + 0.1))  # down, so that equal runs all fit side by side


def megabytes(run: Run) -> float:
    """Of the table and the model. A tree of unlimited depth has about two nodes a row."""
    depth = run.model_settings.get("max_depth", 1)
    is_deep = run.model_type in ("random_forest", "extra_trees") and not (
        isinstance(depth, int) and 0 < depth < 16
    )
    model_file = _megabytes(run.model_settings["path"]) if run.model_type == "file" else 0
    return _megabytes(run.table["path"]) * (1 + is_deep * _trees(run) / 4) + model_file


def effort(run: Run) -> float:
    return _megabytes(run.table["path"]) * _trees(run) / DEFAULT_TREES


def replicates(run: Run) -> int:
    return run.analysis["null_replicates"] + run.analysis["bootstrap_replicates"]


def is_small(run: Run) -> bool:
    is_split_up = run.analysis["pair_batches"] == "per_pair"
    return not is_split_up and effort(run) * (1 + replicates(run)) <= _SMALL_EFFORT


def amount(base: float, rate: float, size: float, attempt: int) -> int:
    """Each retry asks for twice as much."""
    return math.ceil((base + rate * size) * 2 ** (attempt - 1))


@cache
def _megabytes(file: str) -> float:
    path = Path(file)
    size = path.stat().st_size if path.is_file() else 1
    return size * _EXPANSION.get(path.suffix.lower(), 1) / 1e6


def _trees(run: Run) -> int:
    trees = run.model_settings.get("n_estimators")
    return trees if isinstance(trees, int) and trees > 0 else DEFAULT_TREES
