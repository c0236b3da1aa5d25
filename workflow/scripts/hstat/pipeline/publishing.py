"""Giving a finished job's files their names, so that no earlier result stands beside them."""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from hstat.config import Run
from hstat.pipeline.job_records import JobRecord, JobRecords, scope_of, series_of
from hstat.pipeline.stamps import Job


def settings_of(run: Run) -> dict[str, Any]:
    """All that a rule can name among its params."""
    model = {"model_type": run.model_type, "model_settings": run.model_settings}
    return {**run.table, **run.analysis, **run.report, **model}


def publish(
    records: JobRecords,
    runs: Mapping[str, Run],
    job: Job,
    stamp: dict[str, Any],
    inputs: list[str],
    threads: int,
    *,
    written: list[list[Any]],
    seconds: float,
    versions: dict[str, str],
) -> None:
    """`written` has each file's path, temporary path, size and hash. A kill anywhere is safe."""
    if not written:
        return
    folder, scope = records.folder(job.name), scope_of(job.name)
    writers = dict.fromkeys(records.writer_of(Path(path)) for path in inputs)
    earlier = {name: one for name in writers if name and (one := records.get(name))}
    files = {Path(path).relative_to(folder).as_posix(): tuple(rest) for path, _, *rest in written}
    # Never before its inputs, whatever the clock of this node says.
    date = max([time.time_ns() // 1000 * 1000, *(one.date for one in earlier.values())])
    hashes = {name: one.content_hash for name, one in earlier.items()}
    record = JobRecord(stamp, hashes, files, date, seconds, threads, versions)

    outdated = [job.name]
    if (last := records.get(job.name)) and last.content_hash != record.content_hash:
        # The folders of runs that the config no longer has stay as they are.
        below = [name for name in runs if scope_of(name) == scope]
        scopes = dict.fromkeys([scope, *below, scope_of(scope), ""])
        outdated[:0] = records.dependents(job.name, list(scopes))
    if job.stage["name"] == "aggregate":
        outdated += _superseded(records, job, record, runs[scope])
    for name in outdated:
        records.withdraw(name)
    for path in (Path(path) for path, *_ in written if Path(path).exists()):
        if writer := records.writer_of(path):  # another version's rule made it
            records.withdraw(writer)
        records.keep(job.name, path)
    records.put(job.name, record)
    for path, partial, *_ in written:
        Path(partial).replace(path)


def _superseded(records: JobRecords, job: Job, record: JobRecord, run: Run) -> Iterator[str]:
    """Batches and replicates that the tables do not use. Spare ones stay while they hold."""
    present = job.settings | settings_of(run)
    for name in records.jobs_in(scope_of(job.name)):
        if series_of(name) and name not in record.inputs and (spare := records.get(name)):
            settings = spare.stamp.get("settings")
            if not settings or any(present.get(key, v) != v for key, v in settings.items()):
                yield name
