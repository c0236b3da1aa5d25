"""A job's view of the session: its order, and a worker to carry it out."""

import json
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from hstat.pipeline.host import Host
from hstat.pipeline.jobs import Key
from hstat.pipeline.launcher import Launcher
from hstat.pipeline.orders import Order, scratch_file


class JobFailed(Exception):
    pass


def key_of(wildcards: Any) -> Key:
    return tuple(name for part in ("dataset", "model", "job") if (name := wildcards.get(part)))


class Dispatcher:
    """A cluster node needs no more than this. The main process has a `Session`."""

    def __init__(self, host: Host, results_dir: Path) -> None:
        self.host = host
        self.results_dir = results_dir
        self.orders: dict[Key, Order] = {}
        self.errors: dict[Key, str] = {}
        self._launchers: dict[str | None, Launcher] = {}
        self._guard = threading.Lock()

    def order(self, wildcards: Any) -> Order:
        key = key_of(wildcards)
        if key not in self.orders:
            self.host.tune_for_short_jobs()
            self.orders[key] = Order.read(self.results_dir, key)
        return self.orders[key]

    def launch(self, wildcards: Any, threads: int, conda_env: str | None) -> None:
        key = key_of(wildcards)
        self.errors.pop(key, None)
        if error := self.launcher(conda_env).run(self.order(wildcards), threads):
            self.errors[key] = error
            with suppress(OSError):  # for the main process, if that is another
                scratch_file(self.results_dir, key, "error").write_text(json.dumps(error))
            raise JobFailed(error)

    def launcher(self, conda_env: str | None = None) -> Launcher:
        with self._guard:
            if conda_env not in self._launchers:
                self._launchers[conda_env] = Launcher(self.host.cores or 1, conda_env)
            return self._launchers[conda_env]

    def stop_workers(self) -> None:
        for launcher in list(self._launchers.values()):
            launcher.stop()
