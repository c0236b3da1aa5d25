"""One progress bar in place of Snakemake's dozen lines a job. Its log file keeps them all."""

import logging
import sys
import threading
import time
import traceback
from typing import Any

from snakemake.logging import logger
from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

from hstat.pipeline.invocation import Invocation

# Failed jobs are reported once, at the end.
_SAID_AT_THE_END = (
    "JobFailed",
    "Exiting because a job execution failed",
    "At least one job did not complete",
    "were not present when the DAG was created",
    "Restored previous version",
    "no backup found",
    "--keep-incomplete mode",
)
_PREAMBLE = ("Assuming ", "Building DAG", "Using shell", "Group jobs", "Conda environments: ")
_SECONDS_A_LINE = 30


class Progress(logging.Filter):
    """Filters the messages for the terminal, and follows them."""

    def __init__(self, invocation: Invocation) -> None:
        super().__init__()
        self.has_started = False
        self.errors: dict[str, str] = {}  # what an executor said of a job, by the job's log
        self._bar: Any = None
        self._running: dict[int, str] = {}
        self._last_line = time.monotonic()
        self._closed = threading.Event()
        logger.addFilter(self._follow)
        if invocation.is_main_process and invocation.has_plain_terminal:
            logging.raiseExceptions = False  # or a full disk gives a traceback for each log line
            for handler in logger.handlers:
                if not isinstance(handler, logging.FileHandler):
                    handler.addFilter(self)

    def filter(self, record: Any) -> bool:
        event = getattr(record, "event", None)
        if event == LogEvent.RUN_INFO:
            self._start(record.stats["total"])
        elif event == LogEvent.JOB_INFO:
            self._running[record.jobid] = "/".join(dict(record.wildcards).values())
        elif event in (LogEvent.JOB_FINISHED, LogEvent.JOB_ERROR):
            self._running.pop(getattr(record, "job_id", getattr(record, "jobid", 0)), None)
        elif event == LogEvent.PROGRESS and self._bar is not None:
            self._bar.n, self._bar.total = record.done, record.total
        elif event in (None, LogEvent.ERROR):
            return self._is_worth_saying(record)
        return False

    def close(self) -> None:
        self._closed.set()
        if self._bar is not None:
            self._bar.close()

    def _follow(self, record: Any) -> bool:
        event = getattr(record, "event", None)
        self.has_started |= event == LogEvent.RUN_INFO
        if event == LogEvent.JOB_ERROR and record.log:
            reason = record.rule_msg or _reason_of_group()
            if reason:
                self.errors[record.log[0]] = " ".join([reason.strip(), *record.log[1:]])
        return True

    def _is_worth_saying(self, record: logging.LogRecord) -> bool:
        text = str(record.msg)
        if record.levelno <= logging.INFO:
            return not self.has_started and not text.startswith(_PREAMBLE)
        return not any(words in text for words in _SAID_AT_THE_END)

    def _start(self, total: int) -> None:
        print(f"Running {total} jobs. Add --verbose to see each.", file=sys.stderr)
        layout = "{percentage:3.0f}% |{bar:20}| {n}/{total} jobs, {elapsed}{postfix}"
        self._bar = tqdm(total=total, leave=False, disable=None, bar_format=layout)
        threading.Thread(target=self._tick, daemon=True).start()

    def _tick(self) -> None:
        """The clock goes on during a long fit. A log file gets a line now and then instead."""
        while not self._closed.wait(0.25):
            oldest = next(iter(self._running.copy().values()), "")
            if not self._bar.disable:
                self._bar.set_postfix_str(oldest)
            elif time.monotonic() - self._last_line > _SECONDS_A_LINE:
                self._last_line = time.monotonic()
                print(f"{self._bar.n} of {self._bar.total} jobs done; {oldest}", file=sys.stderr)


def _reason_of_group() -> str | None:
    """Snakemake logs a group's failure without the executor's words, which its caller still has."""
    frames = (frame for frame, _ in traceback.walk_stack(None))
    return next(
        (f.f_locals.get("msg") for f in frames if f.f_code.co_name == "report_job_error"), None
    )
