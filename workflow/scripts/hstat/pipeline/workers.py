"""Warm worker processes. A fresh process would spend more on imports than most jobs take."""

import json
import multiprocessing
import os
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from hstat.errors import HstatError
from hstat.pipeline import execution

# A worker that keeps more after a job is replaced, or the next job's memory would add to it.
_MOST_IDLE_BYTES = 1_500_000_000
_KILLED = "Its process was killed, as happens when memory runs out."


@cache
def _quieten_resource_tracker() -> None:
    """Workers are killed at the end, which is quicker than an exit. Python's tracker then frees
    their libraries' locks, and would tell the user of a leak."""
    filters = [os.environ.get("PYTHONWARNINGS"), "ignore:resource_tracker"]
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, filters))


class _Worker:
    """A pool of one, so that a crash fails one job only."""

    def __init__(self) -> None:
        _quieten_resource_tracker()
        before = set(multiprocessing.active_children())
        context = multiprocessing.get_context("spawn")
        self.pool = ProcessPoolExecutor(1, context, execution.start_worker)
        self.last: Future[Any] = self.pool.submit(int)
        (self.process,) = set(multiprocessing.active_children()) - before
        self.stages: set[str] = set()  # those that it has imported

    def is_reusable(self) -> bool:
        with suppress(psutil.Error):
            return 0 < psutil.Process(self.process.pid).memory_info().rss < _MOST_IDLE_BYTES
        return False


class Workers:
    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._processes: list[Any] = []
        self._guard = threading.Lock()

    def warm_up(self, count: int) -> None:
        for _ in range(0 if self._processes else count):
            with self._guard:
                self._idle.append(worker := self._start())
            worker.last = worker.pool.submit(execution.warm_up)

    def call(
        self, function: Callable[..., Any], *, is_first: bool = False, **arguments: Any
    ) -> Any:
        """`is_first` starts a new worker, rather than wait for one that is warming up."""
        stage = arguments.get("stage", "train")
        with self._guard:
            for worker in [one for one in self._idle if not one.is_reusable()]:
                self._idle.remove(worker)
                worker.process.kill()
            self._idle.sort(key=lambda one: (one.last.done(), stage in one.stages, len(one.stages)))
            worker = self._idle.pop() if self._idle and not is_first else self._start()
        worker.stages.add(stage)
        try:
            outcome = worker.pool.submit(function, **arguments).result()
        except BrokenExecutor:
            raise HstatError(_KILLED) from None
        with self._guard:
            self._idle.append(worker)
        return outcome

    def execute(self, conda_env: str | None, **job: Any) -> dict[str, Any]:
        if not conda_env:
            return self.call(execution.execute, **job)
        python = Path(conda_env, "python.exe" if os.name == "nt" else "bin/python")
        site = str(metadata.distribution("hstat").locate_file(""))
        command = [str(python), "-I", "-X", "utf8", str(Path(__file__).with_name("boot.py")), site]
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self._processes.append(process := subprocess.Popen(command, encoding="utf-8", **pipes))
        outcome, complaint = process.communicate(json.dumps(job))
        if process.returncode:
            raise HstatError(complaint.strip().rpartition("\n")[2] or _KILLED)
        return json.loads(outcome)

    def stop(self) -> None:
        for process in self._processes:
            process.kill()

    def _start(self) -> _Worker:
        worker = _Worker()
        self._processes.append(worker.process)
        return worker
