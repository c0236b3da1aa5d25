"""One call of Snakemake: the config's runs, each job's stamp, and each job's launch."""

import atexit
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from hstat import storage
from hstat.config import Run, Study, resolve, results_dir_of
from hstat.config.faults import refuse
from hstat.errors import HstatError
from hstat.pipeline import execution, preflight, resources
from hstat.pipeline.ending import Ending
from hstat.pipeline.invocation import Invocation
from hstat.pipeline.job_records import HIDDEN, JobRecords, scope_of
from hstat.pipeline.progress import Progress
from hstat.pipeline.publishing import publish
from hstat.pipeline.stamps import Job, Stamps
from hstat.pipeline.workers import Workers


class JobFailed(Exception):
    pass


class Session:
    def __init__(self, workflow: Any, config: dict[str, Any], example: Path) -> None:
        self.invocation = Invocation(workflow)
        # A sweep's graph is millions of objects, none of them garbage.
        gc.set_threshold(200_000)
        with _plain_exit():
            self.study = self._study(self.invocation.config(config, example))
        self.runs = {f"{run.dataset}/{run.model}": run for run in self.study.runs}
        self._first_runs = {run.dataset: run for run in reversed(self.study.runs)}
        self.records = JobRecords(self.study.results_dir)
        self._stamps = Stamps(self.records)
        self._workers = Workers()
        self._progress = Progress(self.invocation)
        self._ending = Ending(self.runs, self.records, self._stamps)
        self._stamp_files: dict[str, list[Path]] = {}
        self._busy: dict[str, float] = {}  # the effort of each dataset or run with work to do
        self._guard = threading.Lock()
        self._has_checked_models = False

    def run_of(self, wildcards: Any) -> Run:
        """For a dataset's own jobs, its first run."""
        if "model" not in wildcards.keys():  # noqa: SIM118
            return self._first_runs[wildcards.dataset]
        name = f"{wildcards.dataset}/{wildcards.model}"
        if name not in self.runs:
            raise SystemExit(f"{self.study.results_dir / name} is no run of this config.")
        return self.runs[name]

    def threads(self, run: Run, side_by_side: int) -> int:
        return resources.threads(run, self.invocation.cores, self._effort(), side_by_side)

    def job(self, log: str, stage: dict[str, Any], settings: dict[str, Any]) -> Job:
        """A job has the name of its log, less logs/."""
        *scope, _, file = Path(log).relative_to(self.study.results_dir).parts
        return Job("/".join([*scope, file.removesuffix(".log")]), stage, settings)

    def stamp(self, job: Job, outputs: Iterator[str], log: str) -> list[Path]:
        if not self.invocation.is_main_process:
            self.invocation.share_one_process_on_a_node()
            return []
        if job.name not in self._stamp_files:
            with _plain_exit(), self._guard:
                self._stamp_files[job.name] = self._renewed_stamp(job, outputs, Path(log))
        return self._stamp_files[job.name]

    def launch(
        self, job: Job, inputs: list[str], threads: int, log: str, conda_env: str | None
    ) -> None:
        self._ending.clear_error(job.name)
        try:
            stamp = self._stamps.of(job)
            outcome = self._workers.execute(
                conda_env,
                job=job.name,
                stage=job.stage["name"],
                settings=job.settings,
                results_dir=str(self.study.results_dir),
                threads=threads,
                log=log,
            )
            if "error" in outcome:
                raise HstatError(outcome["error"])
            if self._stamps.of(job)["source"] != stamp["source"]:
                raise HstatError(f"{job.source} changed during the run. Run the command again.")
            with self._guard:
                if not self.invocation.runs_jobs_itself:
                    self.records.forget()
                publish(self.records, self.runs, job, stamp, inputs, threads, **outcome)
        except (HstatError, OSError) as error:
            self._ending.note_error(job.name, str(error))
            raise JobFailed(str(error)) from None

    def on_success(self) -> None:
        self._workers.stop()
        for thread in threading.enumerate():
            # The scheduler's wake-up calls would hold up the exit for a second.
            if isinstance(thread, threading.Timer) and not self.invocation.is_module:
                thread.cancel()

    def on_error(self) -> None:
        """Snakemake skips a job if any of its inputs failed, and the summary needs every run."""
        self._ending.has_failed = True
        if not self._ending.is_interrupted:
            for log, error in self._progress.errors.items():
                if Path(log).is_relative_to(self.study.results_dir):
                    self._ending.note_error_of_executor(self.job(log, {}, {}).name, log, error)
            for job, inputs, log in self._ending.summaries_of_what_finished():
                with suppress(JobFailed):
                    self.launch(job, inputs, 1, log, None)
        self.on_success()

    def _study(self, content: dict[str, Any]) -> Study:
        if not self.invocation.is_main_process:
            # Edits to the config do not reach the jobs that are waiting in a cluster's queue.
            results_dir = results_dir_of(content)
            runs = storage.read_json(results_dir / HIDDEN / "runs.json")
            return Study(results_dir, [Run(**run) for run in runs])
        study = resolve(content)
        refuse(preflight.overwritten_inputs(study, content.get("datasets")))
        return study

    def _renewed_stamp(self, job: Job, outputs: Iterator[str], log: Path) -> list[Path]:
        invocation, records = self.invocation, self.records
        writes = self._writes
        if not invocation.runs_jobs_itself and self._progress.has_started:
            records.forget()  # after a checkpoint
        stamp = self._stamps.of(job)
        change = self._stamps.change(job.name, stamp)
        record = records.get(job.name)
        # Snakemake knows no rule that draws a single picture.
        files = record.files if record and self._forced else ()
        if any(records.folder(job.name).absolute() / file in self._forced for file in files):
            change = change or "it is forced"
        self._ending.expect(job, stamp, change)
        if not change:
            return [self._stamps.write(job.name, stamp, None)]
        paths = [path for path in map(Path, outputs) if path.exists()]
        if writes:
            self._ending.clear_error(job.name)
            for path in paths + _unless_own_log(log):
                records.keep(job.name, path)
        if "model_settings" in job.settings and (invocation.executes or invocation.is_dry):
            # A model that has been fitted with these settings has passed already.
            self._prepare_workers(
                must_check=not record or _model_of(record.stamp) != _model_of(stamp)
            )
        if run := self.runs.get(scope_of(job.name)):
            self._busy[scope_of(job.name)] = resources.effort(run)
        if invocation.is_dry and record and not invocation.is_silent:
            print(f"{job.name} is due: {change}.", file=sys.stderr)
        if not (invocation.executes or record or log.parent.parent.exists()):
            return []  # a mere look at a new config writes nothing
        stamp_file = self._stamps.write(job.name, stamp, change)
        # A date in the future, from another machine's clock, or none at all would hide the stamp's.
        for path in paths:
            if not 0 < path.stat().st_mtime < stamp_file.stat().st_mtime:
                os.utime(path, (time.time() - 3,) * 2)
        return [stamp_file]

    @cached_property
    def _forced(self) -> set[Path]:
        return self.invocation.forced_files

    @cached_property
    def _writes(self) -> bool:
        """Whether this call changes results. If so, take the folder, once."""
        invocation, results_dir = self.invocation, self.study.results_dir
        if invocation.is_dry or not (invocation.executes or invocation.deletes):
            return False
        self._lock = preflight.lock(results_dir)
        for scope in ("", *self._first_runs, *self.runs):
            preflight.migrate(self.records, scope)
        settings = results_dir / HIDDEN / "runs.json"
        if settings.exists():  # the last call did not end in good order
            preflight.remove_leftovers(self.study)
        storage.write_json(
            [] if invocation.runs_jobs_itself else list(map(vars, self.study.runs)), settings
        )
        atexit.register(self._close, settings)
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, self._interrupt)
        return True

    def _prepare_workers(self, must_check: bool) -> None:
        """Ask the libraries about the models' settings in one worker, while others warm up."""
        invocation = self.invocation
        if invocation.touches:
            return
        if invocation.runs_jobs_itself and not invocation.uses_conda:
            self._workers.warm_up(min((invocation.cores or 1) - 1, len(self.runs)))
        if self._has_checked_models or not must_check:
            return
        self._has_checked_models = True
        models = preflight.models_to_check(self.study, only_installed=invocation.uses_conda)
        if faults := self._workers.call(execution.check_models, is_first=True, models=models):
            self._workers.stop()
            refuse(faults)

    def _effort(self) -> float:
        """Of the runs with work to do. Where none is due for itself, any of them may be."""
        return sum(self._busy.values()) or self._effort_of_all

    @cached_property
    def _effort_of_all(self) -> float:
        return sum(map(resources.effort, self.study.runs))

    def _interrupt(self, *_: Any) -> None:
        """Snakemake itself would wait for running jobs to finish."""
        self._ending.is_interrupted = True
        self._workers.stop()
        raise KeyboardInterrupt

    def _close(self, settings: Path) -> None:
        self._workers.stop()
        self._progress.close()
        if not self.invocation.runs_jobs_itself:
            self.records.forget()
        if self.invocation.touches:
            self._ending.accept_touched()
        words = self._ending.tidy_and_tell(is_deletion=self.invocation.deletes)
        with suppress(OSError):  # on a full disk, the failure itself has been reported
            if self._ending.has_failed:
                preflight.remove_leftovers(self.study)
            settings.unlink()
        self._lock.release()
        if words and not self.invocation.is_silent:
            print("\n" + "\n\n".join(words), file=sys.stderr)


def _model_of(stamp: dict[str, Any]) -> str:
    settings = stamp.get("settings", {})
    return repr([settings.get("model_type"), settings.get("model_settings")])


def _unless_own_log(log: Path) -> list[Path]:
    """Snakemake removes a job's log before it starts."""
    with suppress(OSError), log.open("rb") as file:
        return [] if file.readline().startswith(execution.LOG_HEADING.encode()) else [log]
    return []


@contextmanager
def _plain_exit() -> Iterator[None]:
    """Snakemake would wrap an exception's message in a traceback."""
    try:
        yield
    except HstatError as error:
        raise SystemExit(str(error)) from None
    except OSError as error:
        raise SystemExit(f"The results cannot be written: {error}") from None
