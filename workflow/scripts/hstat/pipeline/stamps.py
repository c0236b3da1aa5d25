"""Snakemake goes by dates, and hstat promises to go by content. A stamp joins the two.

Each job has a stamp among its inputs: a file with its settings, its source's hash, its code and
its libraries. The stamp is as old as the job's results while they fit it, and new otherwise.
"""

import json
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hstat import storage
from hstat.errors import listed
from hstat.pipeline.job_records import HIDDEN, JobRecords

# File systems keep coarse times, so a file changed just now could change again unnoticed.
_SETTLED_NS = 3_000_000_000


@dataclass(frozen=True)
class Job:
    name: str  # as in `job_records`
    stage: dict[str, Any]  # its `name`, the hash of its `code`, and its `libraries`
    settings: dict[str, Any]

    @property
    def source(self) -> str | None:
        """The file of the user's that it reads."""
        return self.settings.get("path") or self.settings.get("model_settings", {}).get("path")


class Stamps:
    def __init__(self, records: JobRecords) -> None:
        self._records = records
        self._memory = records.results_dir / HIDDEN / "sources.json"
        self._sources: dict[str, list[Any]] = {}
        with suppress(OSError, ValueError):
            self._sources = storage.read_json(self._memory)

    def of(self, job: Job) -> dict[str, Any]:
        return {
            "settings": job.settings,
            "source": job.source and self._sha256(job.source),
            "code": job.stage["code"],
            "libraries": job.stage["libraries"],
        }

    def change(self, name: str, stamp: dict[str, Any]) -> str | None:
        """Why a job's files are not those that it would write now."""
        record = self._records.get(name)
        if record is None:
            return "it has not been run"
        # Every file is looked at, so that each gets its date.
        spoilt = [file for file in record.files if not self._records.is_intact(name, file)]
        if spoilt:
            is_there = (self._records.folder(name) / spoilt[0]).exists()
            return f"{spoilt[0]} {'was edited or damaged' if is_there else 'is missing'}"
        if _text(stamp) != _text(record.stamp):
            return _difference(record.stamp, stamp)
        earlier = self._records.newer_input(record)
        return earlier and f"it was made from earlier results of {earlier}"

    def write(self, name: str, stamp: dict[str, Any], change: str | None) -> Path:
        path, record = self._records.hidden(name, "stamp.json"), self._records.get(name)
        if record and not change:
            if not path.exists() or path.stat().st_mtime_ns != record.date:
                storage.write_text(_text(stamp), path)
                os.utime(path, ns=(record.date, record.date))
        else:
            # With the time in it, since Snakemake overlooks a new file that has the old checksum.
            storage.write_text(_text({"due": change, "since": time.time(), **stamp}), path)
        return path

    def _sha256(self, source: str) -> str | None:
        """Hash the content, unless the time of its last change, which no tool can set, is known."""
        try:
            status = Path(source).stat()
            signature = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
            if (known := self._sources.get(source)) and known[1:] == signature:
                return known[0]
            sha256 = storage.sha256_of(Path(source))
        except OSError:  # the stage says what is wrong, for its own dataset
            return None
        if os.name == "posix" and time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
            self._sources[source] = [sha256, *signature]
            if self._memory.parent.exists():
                with suppress(OSError):
                    storage.write_json(dict(self._sources), self._memory)
        return sha256


def _text(content: Any) -> str:
    """Compared as text, 1 differs from 1.0, as it does to an estimator."""
    return json.dumps(content, sort_keys=True, ensure_ascii=False)


def _difference(old: dict[str, Any], new: dict[str, Any]) -> str:
    if not old:
        return "another version of hstat made it"
    for part, words in (("settings", "settings have"), ("libraries", "libraries have")):
        if changed := _changed_keys(old[part], new[part]):
            return f"{words} changed: {listed(changed)}"
    if old["source"] != new["source"]:
        return "the content of its input file has changed"
    return "hstat's code has changed"


def _changed_keys(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    changed = []
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            changed += _changed_keys(before, after)
        elif _text(before) != _text(after):
            changed.append(key)
    return changed
