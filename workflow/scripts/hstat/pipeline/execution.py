"""One job, inside a worker. Its files keep temporary names until Snakemake's process takes them."""

import gc
import importlib
import logging
import os
import platform
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from hstat import storage
from hstat.errors import HstatError
from hstat.layout import DatasetFiles, ResultFiles, RunFiles
from hstat.models import catalog
from hstat.pipeline.imports import library_versions

LOG_HEADING = "hstat: "
_THREAD_LIMITS = ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM")
_USUAL_THRESHOLD = gc.get_threshold()[0]
_log = logging.getLogger(__name__)


def start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # compiled code would not heed KeyboardInterrupt
    os.environ |= {f"{library}_THREADS": "1" for library in _THREAD_LIMITS}
    gc.set_threshold(100_000)  # until the first job: imports make many objects, and no garbage
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.WARNING)
    logging.getLogger("hstat").setLevel(logging.INFO)
    logging.captureWarnings(True)
    logging.raiseExceptions = False
    threading.Thread(target=_end_with, args=(os.getppid(),), daemon=True).start()


def execute(
    job: str, stage: str, settings: dict[str, Any], results_dir: str, threads: int, log: str
) -> dict[str, Any]:
    """The files that the stage wrote, or an `error` in plain words."""
    scope = job.split("/")[:-1]
    files = (ResultFiles, DatasetFiles, RunFiles)[len(scope)](Path(results_dir, *scope))
    try:
        with _output_to(Path(log)):
            print(f"{LOG_HEADING}{job} under {sys.executable}, {threads} threads", flush=True)
            module = importlib.import_module(f"hstat.stages.{stage}")
            started = time.perf_counter()
            # An export is a new folder, which replaces nothing and is the user's from then on.
            writing: Any = nullcontext({}) if stage == "export" else storage.postponed()
            with writing as partials:
                with _capped(threads):
                    module.run(files, threads, **settings)
                written = [
                    [str(path), str(partial), partial.stat().st_size, storage.sha256_of(partial)]
                    for path, partial in partials.items()
                ]
            seconds = round(time.perf_counter() - started, 3)
            _log.info("finished in %.2f s", seconds)
    except Exception as error:
        return {"error": _in_plain_words(error, log)}
    versions = library_versions(stage, settings.get("model_type"))
    versions = {"python": platform.python_version(), **versions}
    return {"written": written, "seconds": seconds, "versions": versions}


def check_models(models: list[list[Any]]) -> list[str]:
    faults = []
    for name, model_type, settings, task in models:
        try:
            if task == "auto" or model_type == "file":
                catalog.check_settings(model_type, settings)
            else:
                catalog.check_for_task(model_type, settings, task)
        except HstatError as error:
            faults.append(f"In `models.{name}`: {error}")
    return faults


def warm_up() -> None:
    """Import the libraries and compile the engine, while another worker prepares and fits."""
    with suppress(Exception):  # a job that needs what failed will report it
        importlib.import_module("hstat.pipeline.compiling").warm_up()


def _end_with(parent: int) -> None:
    """However Snakemake ends, `kill -9` included, its worker must not go on."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _in_plain_words(error: Exception, log: str) -> str:
    if isinstance(error, HstatError):
        return str(error)
    if isinstance(error, OSError):
        where = f" ({error.filename2 or error.filename})" if error.filename else ""
        reason = os.strerror(error.errno) if error.errno else error
        return f"{reason}{where}. Check the free disk space, and that no program has the file open."
    if isinstance(error, MemoryError):
        return "It ran out of memory. Use fewer cores or a smaller model, or give it more."
    return f"Unexpected {type(error).__name__}: {catalog.first_line(error)} (see {log})"


@contextmanager
def _output_to(log: Path) -> Iterator[None]:
    """By file descriptor, so that the log also gets what compiled libraries print."""
    log.parent.mkdir(parents=True, exist_ok=True)
    usual = {stream: os.dup(stream) for stream in (1, 2)}
    try:
        with log.open("wb") as file:
            for stream in usual:
                os.dup2(file.fileno(), stream)
        yield
    except Exception as error:
        logging.error(error if isinstance(error, HstatError) else traceback.format_exc())
        raise
    finally:
        with suppress(OSError):
            sys.stdout.flush()
        for stream, copy in usual.items():
            os.dup2(copy, stream)
            os.close(copy)


@contextmanager
def _capped(threads: int) -> Iterator[None]:
    """A library that is loaded later starts with one thread: `start_worker` sees to that."""
    import pyarrow

    pyarrow.set_cpu_count(threads)
    pyarrow.set_io_thread_count(threads)
    with _thread_pools(len(sys.modules)).limit(limits=threads):
        yield


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """Finding them takes longer than a small job, so look again only after an import."""
    from threadpoolctl import ThreadpoolController

    gc.freeze()  # or every collection would walk through the libraries again
    gc.set_threshold(_USUAL_THRESHOLD)
    return ThreadpoolController()
