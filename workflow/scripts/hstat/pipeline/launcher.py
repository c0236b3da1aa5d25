"""Warm worker processes. A fresh process would spend more on imports than most jobs take."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from hstat.pipeline.orders import Order

_BOOT = Path(__file__).with_name("boot.py")
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
# A worker that keeps more after a job is replaced, or the next job's memory would add to it.
_MOST_IDLE_BYTES = 1_500_000_000


class WorkerEnded(Exception):
    """The process ended before it answered."""


class Worker:
    def __init__(self, python: list[str]) -> None:
        self.stages: set[str] = set()  # those that it has imported
        site = metadata.distribution("hstat").locate_file("")
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [*python, "-X", "utf8", "-X", "faulthandler", str(_BOOT), str(site)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            env=os.environ | _ONE_THREAD,
            encoding="utf-8",
        )

    def ask(self, request: str, **arguments: Any) -> Any:
        assert self._process.stdin and self._process.stdout
        try:
            print(json.dumps([request, arguments]), file=self._process.stdin, flush=True)
            return json.loads(self._process.stdout.readline())
        except (OSError, ValueError):
            raise WorkerEnded(self._cause_of_end()) from None

    def is_reusable(self) -> bool:
        with suppress(psutil.Error):
            if self._process.poll() is None:
                return psutil.Process(self._process.pid).memory_info().rss < _MOST_IDLE_BYTES
        return False

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()

    def _cause_of_end(self) -> str:
        self.stop()
        code = self._process.returncode
        if code < 0:
            return f"Its process was ended by signal {-code}, as happens when memory runs out."
        self._errors.seek(0)
        last_words = self._errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f"Its process ended with exit code {code}. {last_words}".strip()


class Launcher:
    """Up to `size` workers, each doing one thing at a time."""

    def __init__(self, size: int, conda_env: str | None = None) -> None:
        self._python = [sys.executable, "-P"]
        if conda_env:
            self._python = [
                f"{conda_env}/{'python.exe' if os.name == 'nt' else 'bin/python'}",
                "-I",
            ]
        self._size = size
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []
        self._change = threading.Condition()
        self._stopped = False

    def run(self, order: Order, threads: int) -> str | None:
        """Return what went wrong, if anything did."""
        try:
            with self._using(self._take(order.stage)) as worker:
                worker.stages.add(order.stage)
                return worker.ask("run", order=vars(order), threads=threads)
        except WorkerEnded as error:
            return str(error)

    def check_models(self, models: list[list[Any]]) -> list[str]:
        with self._using(self._take("train")) as worker:
            worker.stages.add("train")
            return worker.ask("check_models", models=models)

    def warm_up(self, stages: list[str], workers: int) -> None:
        """Have further workers import the stages and compile the engine, in the background."""

        def prepare(worker: Worker) -> None:
            with suppress(WorkerEnded), self._using(worker):
                worker.ask("warm_up", stages=stages)
                worker.stages.update(stages)

        with self._change:
            for _ in range(min(workers, self._size - 1) - len(self._workers)):
                threading.Thread(target=prepare, args=(self._start(),), daemon=True).start()

    def stop(self) -> None:
        self._stopped = True
        for worker in list(self._workers):
            worker.stop()

    def _start(self) -> Worker:
        self._workers.append(Worker(self._python))
        return self._workers[-1]

    def _take(self, stage: str) -> Worker:
        with self._change:
            self._change.wait_for(lambda: self._idle or len(self._workers) < self._size)
            if self._stopped:
                raise WorkerEnded("The run was interrupted.")
            if not self._idle:
                return self._start()
            worker = max(self._idle, key=lambda idle: (stage in idle.stages, len(idle.stages)))
            self._idle.remove(worker)
        if worker.is_reusable():
            return worker
        self._give_back(worker)  # it died while idle, which is no job's fault
        return self._take(stage)

    @contextmanager
    def _using(self, worker: Worker) -> Iterator[Worker]:
        try:
            yield worker
        finally:
            self._give_back(worker)

    def _give_back(self, worker: Worker) -> None:
        with self._change:
            if worker.is_reusable():
                self._idle.append(worker)
            else:
                worker.stop()
                self._workers.remove(worker)
            self._change.notify_all()
