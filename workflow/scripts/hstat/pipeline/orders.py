"""An order is all that a job needs to know, so a cluster node neither reads the config again nor
hashes the tables. Orders, and the marks that Snakemake takes for outputs, last for one session."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

SCRATCH = ".hstat-jobs"


@dataclass
class Order:
    stage: str
    key: list[str]
    results_dir: str
    settings: dict[str, Any]
    token: str
    fingerprint: dict[str, Any]
    after: list[str]  # the keys of the jobs before it
    waits_for: list[str]  # the marks of those among them that are due
    source: str | None
    source_signature: list[int] | None
    threads: int
    megabytes: float  # the size of the table and the model in memory
    effort: float  # the size of the table, times the model's trees as a multiple of the default
    grouped: bool

    def write(self) -> None:
        path = scratch_file(Path(self.results_dir), tuple(self.key), "json")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(vars(self)), encoding="utf-8")

    @classmethod
    def read(cls, results_dir: Path, key: tuple[str, ...]) -> Self:
        return cls(**json.loads(scratch_file(results_dir, key, "json").read_bytes()))


def scratch_file(results_dir: Path, key: tuple[str, ...], suffix: str) -> Path:
    return results_dir.joinpath(SCRATCH, *key[:-1], f"{key[-1]}.{suffix}")


def mark(results_dir: Path, key: tuple[str, ...]) -> str:
    return scratch_file(results_dir, key, "done").as_posix()


def log_file(results_dir: Path, key: tuple[str, ...]) -> Path:
    return results_dir.joinpath(*key[:-1], "logs", f"{key[-1]}.log")
