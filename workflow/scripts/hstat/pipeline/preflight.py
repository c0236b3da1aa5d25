"""What must hold before the first job starts."""

import importlib.util
import json
import shutil
from collections.abc import Iterable
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from hstat.config import Study
from hstat.errors import HstatError
from hstat.models.catalog import TRAINABLE
from hstat.pipeline.jobs import Job
from hstat.pipeline.orders import SCRATCH
from hstat.storage import PARTIAL_PREFIX


def claim(study: Study) -> BaseFileLock:
    """Lock the folder. The system lifts this lock however the process ends, unlike Snakemake's."""
    results_dir = study.results_dir
    results_dir.mkdir(parents=True, exist_ok=True)
    lock = FileLock(results_dir / ".hstat-lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise HstatError(
            f"Another run is writing to {results_dir}. Wait for it to end, or set another "
            "`results_dir`."
        ) from None
    scratch = results_dir / SCRATCH
    if scratch.exists():  # the last session did not end in good order
        remove_leftovers(study)
        shutil.rmtree(scratch)
    return lock


def remove_leftovers(study: Study) -> None:
    """The half-written files of killed workers."""
    leftovers = list(study.results_dir.glob(f"{PARTIAL_PREFIX}*"))
    for dataset in {run.dataset for run in study.runs}:
        leftovers += (study.results_dir / dataset).rglob(f"{PARTIAL_PREFIX}*")
    for path in leftovers:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


def models_to_check(jobs: Iterable[Job], only_installed: bool) -> list[list[Any]]:
    """Each model that is to be fitted, once. One that has been fitted has passed already."""
    models = {}
    for run in (job.run for job in jobs if job.stage == "train" and job.run):
        kind = TRAINABLE.get(run.model_type)
        if only_installed and kind and not importlib.util.find_spec(kind.module.split(".")[0]):
            continue
        model = [run.model_type, run.model_settings, run.table["task"]]
        models[json.dumps(model)] = [run.model.partition("__")[0], *model]
    return list(models.values())
