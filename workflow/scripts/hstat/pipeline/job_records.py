"""Which bytes hstat wrote, and from what. Nothing else is ever replaced or removed.

A job is named by its place in the results: `DATASET/MODEL/train`, `DATASET/preprocess`, `summary`.
"""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from hstat import storage

HIDDEN = ".hstat"
KEPT = "kept"
OUTDATED = "outdated"


@dataclass
class JobRecord:
    stamp: dict[str, Any]
    inputs: dict[str, str]  # the `content_hash` of each job that it read from
    files: dict[str, tuple[int, str]]  # the size and SHA-256, by the path in the job's folder
    date: int  # in nanoseconds; its files are given the same
    seconds: float = 0.0
    threads: int = 1
    versions: dict[str, str] = field(default_factory=dict)
    touched: str | None = None  # the change despite which `--touch` accepted the files

    @cached_property
    def content_hash(self) -> str:
        return hashlib.sha256(json.dumps(self.files, sort_keys=True).encode()).hexdigest()


def scope_of(job: str) -> str:
    """`DATASET/MODEL`, `DATASET`, or nothing."""
    return job.rpartition("/")[0]


def series_of(job: str) -> str | None:
    """What a numbered job, such as a replicate, shares with its thousands of siblings."""
    numbered = re.fullmatch(r"(\w+)-\d+(-of-\d+)?", job.rpartition("/")[2])
    return numbered[1] if numbered else None


class JobRecords:
    def __init__(self, results_dir: Path) -> None:
        self.results_dir = results_dir
        self._read: dict[str, JobRecord | None] = {}
        self._writers: dict[Path, str] = {}

    def folder(self, job: str) -> Path:
        return _joined(self.results_dir, scope_of(job))

    def hidden(self, job: str, name: str) -> Path:
        """A folder for each job, because Snakemake remembers a listing while stamps are made."""
        scope, _, own = job.rpartition("/")
        return _joined(self.results_dir, scope) / f"{HIDDEN}/{own}/{name}"

    def jobs_in(self, scope: str) -> list[str]:
        """The numbered ones last."""
        with suppress(OSError), os.scandir(self.results_dir / scope / HIDDEN) as entries:
            jobs = (f"{scope}/{entry.name}".lstrip("/") for entry in entries if entry.is_dir())
            return sorted(jobs, key=lambda job: series_of(job) is not None)
        return []

    def get(self, job: str) -> JobRecord | None:
        if job not in self._read:
            self._read[job] = _load(self.hidden(job, "record.json"))
        return self._read[job]

    def put(self, job: str, record: JobRecord) -> None:
        fields = {name: value for name, value in vars(record).items() if name != "content_hash"}
        storage.write_text(json.dumps(fields, ensure_ascii=False), self.hidden(job, "record.json"))
        self._read[job] = record
        self._writers |= {self.folder(job) / name: job for name in record.files}

    def forget(self) -> None:
        """Other processes may have run jobs."""
        self._read.clear()

    def writer_of(self, path: Path) -> str | None:
        if path not in self._writers and path.is_relative_to(self.results_dir):
            parts = path.relative_to(self.results_dir).parts[:-1][:2]
            for job in self.jobs_in("/".join(parts)):
                record = self.get(job)
                self._writers |= {self.folder(job) / n: job for n in record.files} if record else {}
                if path in self._writers:
                    break
        return self._writers.get(path)

    def newer_input(self, record: JobRecord) -> str | None:
        """An earlier job whose files are no longer those that this one read."""
        for job, content_hash in record.inputs.items():
            if (earlier := self.get(job)) is None or earlier.content_hash != content_hash:
                return job
        return None

    def is_intact(self, job: str, name: str) -> bool:
        """Also give the file its date back, so that Snakemake is not misled by a copy's."""
        record, path = self.get(job), self.folder(job) / name
        if record is None or name not in record.files:
            return False
        size, sha256 = record.files[name]
        try:
            status = path.stat()
            if status.st_size != size or status.st_mtime_ns == record.date:
                return status.st_size == size
            if storage.sha256_of(path) != sha256:
                return False
        except OSError:
            return False
        with suppress(OSError):
            os.utime(path, ns=(record.date, record.date))
        return True

    def keep(self, job: str, path: Path) -> None:
        """Copy a file that is not hstat's to kept/, before something replaces or removes it."""
        if not path.is_file() or not path.stat().st_size:
            return
        sha256, folder = storage.sha256_of(path), self.folder(job)
        writer = self.writer_of(path) or job
        # After a failure, Snakemake puts back the files that a job began with.
        known = (self.get(writer), _load(self.hidden(writer, "outdated.json")))
        if any(sha256 == own for one in known if one for _, own in one.files.values()):
            return
        copy = folder / KEPT / f"{path.stem}.{sha256[:8]}{path.suffix}"
        if not (copy.is_file() and storage.sha256_of(copy) == sha256):
            self.keep(job, copy)  # the user may have gone on editing there
            with storage.atomic(copy) as partial:
                shutil.copy2(path, partial)
            with (self.results_dir / HIDDEN / "kept.txt").open("a", encoding="utf-8") as notes:
                print(json.dumps([str(path), str(copy)]), file=notes)

    def take_kept(self) -> list[list[str]]:
        """Each file that has been kept since the last call, with its new name."""
        notes = self.results_dir / HIDDEN / "kept.txt"
        lines = notes.read_text(encoding="utf-8").splitlines() if notes.exists() else []
        notes.unlink(missing_ok=True)
        return list(map(json.loads, lines))

    def withdraw(self, job: str) -> None:
        """Move a job's files to outdated/, where they cannot pass for current ones."""
        if (record := self.get(job)) is None:
            return
        folder = self.folder(job)
        self.discard(job)
        for name in record.files:
            with suppress(FileNotFoundError):  # on a cluster, another job may be at it too
                if self.is_intact(job, name):
                    self._move(job, folder / name, folder / OUTDATED / name)
                elif (folder / name).is_file():
                    self.keep(job, folder / name)
                    (folder / name).unlink()
        with suppress(FileNotFoundError):
            self.hidden(job, "record.json").replace(self.hidden(job, "outdated.json"))
        self._read[job] = None

    def put_back(self, job: str) -> None:
        record, folder = _load(self.hidden(job, "outdated.json")), self.folder(job)
        if record and self.get(job) is None:
            for name in record.files:
                with suppress(FileNotFoundError):
                    self._move(job, folder / OUTDATED / name, folder / name)
            self.hidden(job, "outdated.json").replace(self.hidden(job, "record.json"))
            self._read[job] = record

    def discard(self, job: str) -> bool:
        """Remove a job's withdrawn files. Return whether it had any."""
        record = _load(self.hidden(job, "outdated.json"))
        for name in record.files if record else ():
            path = self.folder(job) / OUTDATED / name
            with suppress(FileNotFoundError):
                self.keep(job, path)
                path.unlink()
                self._prune(job, path)
        self.hidden(job, "outdated.json").unlink(missing_ok=True)
        return record is not None

    def dependents(self, job: str, scopes: list[str]) -> Iterator[str]:
        """The jobs in these scopes that were made from this one, however indirectly."""
        series = series_of(job)
        others = (one for scope in scopes for one in self.jobs_in(scope))
        waiting = {one: self.get(one) for one in others if not series or series_of(one) != series}
        found = {job}
        while found:
            found = {
                one for one, rec in waiting.items() if rec and not found.isdisjoint(rec.inputs)
            }
            for one in found:
                del waiting[one]
                yield one

    def _move(self, job: str, path: Path, destination: Path) -> None:
        path.stat()  # a file that is gone must not get a folder
        self.keep(job, destination)
        destination.parent.mkdir(parents=True, exist_ok=True)
        path.replace(destination)
        if OUTDATED in path.relative_to(self.folder(job)).parts:
            self._prune(job, path)

    def _prune(self, job: str, path: Path) -> None:
        with suppress(OSError):  # it holds more
            for parent in path.relative_to(self.folder(job)).parents[:-1]:
                (self.folder(job) / parent).rmdir()


@cache
def _joined(folder: Path, scope: str) -> Path:
    return folder / scope


def _load(path: Path) -> JobRecord | None:
    """None for a record that is missing or damaged: its work is then done again."""
    try:
        record = JobRecord(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
    # A record comes along with copied results, so it is not trusted to point elsewhere.
    escapes = any(re.search(r"^[/\\]|:|(^|[/\\])\.\.", name) for name in record.files)
    return None if escapes else record
