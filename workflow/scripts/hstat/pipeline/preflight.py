"""What must hold before the first job starts."""

import importlib.util
import json
import shutil
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from hstat import storage
from hstat.config import Study
from hstat.errors import HstatError
from hstat.layout import DatasetFiles, ResultFiles, RunFiles
from hstat.models.catalog import TRAINABLE
from hstat.pipeline.job_records import HIDDEN, JobRecord, JobRecords


def overwritten_inputs(study: Study, dataset_list: Any) -> Iterator[str]:
    """`dataset_list` is the config's `datasets`, which may name a file."""
    written = {("", name) for name in ResultFiles.names()}
    for run in study.runs:
        written |= {(run.dataset, name) for name in DatasetFiles.names()}
        names = set(RunFiles.names()) - {RunFiles(Path()).exports.name}
        written |= {(f"{run.dataset}/{run.model}", name) for name in names}
    results = {str(Path(scope, name)).casefold() for scope, name in written}
    inputs = {one.get("path") for run in study.runs for one in (run.table, run.model_settings)}
    inputs.add(dataset_list if isinstance(dataset_list, str) else None)
    root = study.results_dir.resolve()
    for name in sorted(filter(None, inputs)):
        path = Path(name).resolve()
        inside = path.relative_to(root) if path.is_relative_to(root) else Path()
        # Only logs are ever written to logs/, so a table may lie there.
        places = (inside, *(folder for folder in inside.parents if folder.name != "logs"))
        if any(str(place).casefold() in results for place in places):
            yield (
                f"{name} is an input, and also a result of this config. Rename it, or set another "
                "`results_dir`."
            )


def lock(results_dir: Path) -> BaseFileLock:
    """The system lifts this lock however the process ends, unlike Snakemake's."""
    (results_dir / HIDDEN).mkdir(parents=True, exist_ok=True)
    taken = FileLock(results_dir / HIDDEN / "lock", thread_local=False)
    try:
        taken.acquire(blocking=False)
    except Timeout:
        raise HstatError(
            f"Another run is writing to {results_dir}. Wait for it to end, or set another "
            "`results_dir`."
        ) from None
    return taken


def remove_leftovers(study: Study) -> None:
    """The half-written files of killed workers."""
    leftovers = list(study.results_dir.glob(f"{storage.PARTIAL_PREFIX}*"))
    for dataset in {run.dataset for run in study.runs}:
        leftovers += (study.results_dir / dataset).rglob(f"{storage.PARTIAL_PREFIX}*")
    for path in leftovers:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


def models_to_check(study: Study, only_installed: bool) -> list[list[Any]]:
    models = {}
    for run in study.runs:
        kind = TRAINABLE.get(run.model_type)
        if only_installed and kind and not importlib.util.find_spec(kind.module.split(".")[0]):
            continue
        model = [run.model_type, run.model_settings, run.table["task"]]
        models[json.dumps(model)] = [run.model.partition("__")[0], *model]
    return list(models.values())


def migrate(records: JobRecords, scope: str) -> None:
    """Format 1 listed a job's files without their hashes. Those written by then are hstat's."""
    folder = records.results_dir / scope
    if not (folder / ".receipts").is_dir():
        return
    for path in (folder / ".receipts").glob("*.json"):
        receipt = storage.read_json(path)
        if "finished" in receipt:
            second = int(datetime.fromisoformat(receipt["finished"]).timestamp())
            files = {name: _identity(folder / name, until=second + 2) for name in receipt["files"]}
            if _identity(log := folder / "logs" / f"{path.stem}.log", until=second + 2)[1]:
                log.unlink()
            inputs = dict.fromkeys(receipt["made_from"], "")
            records.put(
                f"{scope}/{path.stem}".lstrip("/"), JobRecord({}, inputs, files, second * 10**9)
            )
        path.unlink()
    if (manifest := RunFiles(folder).manifest).is_file() and "/" in scope:
        files = {manifest.name: _identity(manifest, until=float("inf"))}
        records.put(
            f"{scope}/manifest",
            JobRecord({}, {f"{scope}/aggregate": ""}, files, manifest.stat().st_mtime_ns),
        )
    if not any((folder / ".receipts").iterdir()):
        (folder / ".receipts").rmdir()


def _identity(path: Path, until: float) -> tuple[int, str]:
    is_own = path.is_file() and path.stat().st_mtime <= until
    return (path.stat().st_size, storage.sha256_of(path)) if is_own else (-1, "")
