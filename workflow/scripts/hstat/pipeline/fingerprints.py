"""What decides a job's results: its settings, its source file, its code and its libraries."""

import hashlib
import json
import os
import time
from pathlib import Path
from typing import Any

from hstat import storage
from hstat.pipeline.imports import library_versions, uses
from hstat.pipeline.jobs import Job
from hstat.pipeline.receipts import read_record, signature

# File systems keep coarse times, so a file changed just now could change again unnoticed.
_SETTLED_NS = 3_000_000_000


class Fingerprints:
    def __init__(self, results_dir: Path, environment: Path | None) -> None:
        """Under conda, the `environment` file stands for the libraries."""
        self._memory = results_dir / ".receipts" / "sources.json"
        self._known: dict[str, Any] = read_record(self._memory) or {}
        self._sources: dict[str, Any] = {}
        self._environment = environment and digest(environment.read_text(encoding="utf-8"))

    def of(self, job: Job) -> dict[str, Any]:
        model_type = job.settings.get("model_type")
        return {
            "settings": digest(job.settings),
            "source": job.source and self.source(job.source)["sha256"],
            "code": uses(job.stage).code,
            "libraries": self._environment or library_versions(job.stage, model_type),
        }

    def source(self, path: str) -> dict[str, Any]:
        if path not in self._sources:
            self._sources[path] = self._examine(Path(path), self._known.get(path))
        return self._sources[path]

    def remember_sources(self) -> None:
        settled = {path: source for path, source in self._sources.items() if source["changed"]}
        if any(self._known.get(path) != source for path, source in settled.items()):
            self._known |= settled
            storage.write_json(self._known, self._memory)

    @staticmethod
    def _examine(path: Path, known: dict[str, Any] | None) -> dict[str, Any]:
        """Hash the content, unless the time of its last change, which no tool can set, is known."""
        source: dict[str, Any] = {"signature": signature(path), "changed": None, "sha256": None}
        try:
            changed = path.stat().st_ctime_ns
            if os.name == "posix" and time.time_ns() - changed > _SETTLED_NS:
                source["changed"] = changed
            if source["changed"] and known == source | {"sha256": known and known["sha256"]}:
                return known
            return source | {"sha256": storage.sha256_of(path)}
        except OSError:  # the stage says what is wrong, for its own dataset
            return source | {"changed": None}


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
