"""A process that answers the launcher's requests in turn, so that libraries are imported once."""

import gc
import importlib
import json
import logging
import os
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from hstat.errors import HstatError
from hstat.models import catalog
from hstat.pipeline.execution import execute
from hstat.pipeline.orders import Order, log_file


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # compiled code would not heed KeyboardInterrupt
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    pipe = os.fdopen(os.dup(0), encoding="utf-8")
    # The libraries get other standard streams, so that they cannot disturb the conversation.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.WARNING)
    logging.getLogger("hstat").setLevel(logging.INFO)
    logging.captureWarnings(True)
    logging.raiseExceptions = False
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(pipe, requests), daemon=True).start()
    while True:
        name, arguments = json.loads(requests.get())
        print(json.dumps(_REQUESTS[name](**arguments)), file=replies, flush=True)


def _listen(pipe: Iterable[str], requests: queue.SimpleQueue[str]) -> None:
    """The pipe closes however the launcher ends, `kill -9` included, and so the worker ends."""
    for line in pipe:
        requests.put(line)
    os._exit(0)


def _run(order: dict[str, Any], threads: int) -> str | None:
    """Return what went wrong, if anything did."""
    job = Order(**order)
    log = log_file(Path(job.results_dir), tuple(job.key))
    try:
        with _output_to(log):
            execute(job, threads)
    except HstatError as error:
        return str(error)
    except OSError as error:
        where = f" ({error.filename2 or error.filename})" if error.filename else ""
        reason = os.strerror(error.errno) if error.errno else error
        return f"{reason}{where}. Check the free disk space, and that no program has the file open."
    except MemoryError:
        return "It ran out of memory. Use fewer cores or a smaller model, or give it more."
    except Exception as error:
        return f"Unexpected {type(error).__name__}: {catalog.first_line(error)} (see {log})"
    return None


def _check_models(models: list[list[Any]]) -> list[str]:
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


def _warm_up(stages: list[str]) -> None:
    with suppress(Exception):  # a job that needs what failed will report it
        for stage in stages:
            importlib.import_module(f"hstat.stages.{stage}")
        if {"pd1d", "overall", "pd2d", "replicate"} & set(stages):
            importlib.import_module("hstat.compiling").warm_up()
    gc.freeze()  # or every collection would walk through the libraries again


@contextmanager
def _output_to(log: Path) -> Iterator[None]:
    """By file descriptor, so that the log also gets what compiled libraries print."""
    log.parent.mkdir(parents=True, exist_ok=True)
    usual = os.dup(2)
    with log.open("wb") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    try:
        yield
    except Exception as error:
        logging.error(error if isinstance(error, HstatError) else traceback.format_exc())
        raise
    finally:
        with suppress(OSError):
            sys.stdout.flush()
        os.dup2(usual, 1)
        os.dup2(usual, 2)
        os.close(usual)


_REQUESTS: dict[str, Any] = {"run": _run, "check_models": _check_models, "warm_up": _warm_up}
