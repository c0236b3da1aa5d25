"""One invocation of Snakemake, from reading the config to the last words on the terminal.

Snakemake is shown only the jobs that are due, so finished runs cost it nothing.
"""

import atexit
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from hstat.config import Study, resolve, results_dir_of
from hstat.config.faults import refuse
from hstat.errors import HstatError
from hstat.pipeline import digest, preflight
from hstat.pipeline.dispatch import Dispatcher
from hstat.pipeline.host import Host
from hstat.pipeline.jobs import Job
from hstat.pipeline.launcher import WorkerEnded
from hstat.pipeline.orders import SCRATCH, Order, mark
from hstat.pipeline.outcome import Outcome
from hstat.pipeline.plan import Plan
from hstat.pipeline.progress import Progress
from hstat.pipeline.receipts import receipt_path
from hstat.pipeline.resources import Shares
from hstat.pipeline.stage_table import TARGETS


def open_session(workflow: Any, config: dict[str, Any], example: Path, environment: Path) -> Any:
    host = Host(workflow)
    with _plain_exit():
        content = host.read_config(config, example)
        if not host.is_main_process:
            return Dispatcher(host, results_dir_of(content))
        return Session(host, resolve(content), environment if host.uses_conda else None)


class Session(Dispatcher):
    def __init__(self, host: Host, study: Study, environment: Path | None) -> None:
        super().__init__(host, study.results_dir)
        self.tables = list(dict.fromkeys(run.table["path"] for run in study.runs))
        self._study = study
        self._environment = environment
        self._target: str | None = None
        self._is_planned = self._has_failed = self._is_interrupted = False
        self._progress = Progress()
        host.filter_terminal(self._progress)
        host.on_interrupt(self._interrupt)

    @cached_property
    def plan(self) -> Plan:
        if self.host.executes:
            with _plain_exit():
                self._lock = preflight.claim(self._study)
            self.host.tune_for_short_jobs()
            atexit.register(self._close)
        return Plan(self._study, self._environment, self.host.is_forced)

    def target(self, name: str) -> list[str]:
        """The inputs of a target's rule. Of several targets, the widest decides the summary."""
        last = self.plan.last_jobs(name)
        named = (target for target in reversed(TARGETS) if self.host.is_target(target))
        self._target = self._target or next(named, name)
        summary = self.plan.summary(self._target)
        marks = self.request([*last, summary])
        self._is_planned = True
        # Snakemake would run a rule without inputs, and not say "Nothing to be done".
        return marks or [receipt_path(self.results_dir, summary.key).as_posix()]

    def request(self, last: list[Job], is_all: bool = True) -> list[str]:
        """Issue the orders that these jobs need. `is_all` says that no more will be requested."""
        jobs = [job for job in self.plan.due(last) if job.key not in self.orders]
        busy = {job.key[:2]: job.run for job in jobs if job.run and len(job.key) == 3}
        self._shares = Shares(busy.values() if is_all else self._study.runs, self.host.cores)
        with _plain_exit():
            self._prepare_workers(jobs, len(busy))
            for job in jobs:
                self._issue(job)
        return [mark(self.results_dir, job.key) for job in self._due_among(last)]

    def awaits_pair_count(self, wildcards: Any) -> bool:
        return self.plan.runs[wildcards.dataset, wildcards.model].awaits_pair_count

    def split_into_pairs(self, wildcards: Any) -> None:
        jobs = self.plan.runs[wildcards.dataset, wildcards.model]
        self.plan.count_pairs(jobs)
        for job in [*jobs.by_stage["pd2d"], jobs["aggregate"]]:
            self._issue(job)

    def summarise_despite_failures(self) -> None:
        """Snakemake skips a job if any of its inputs failed, and the summary needs every run."""
        self._has_failed = True
        failures = Outcome(self.plan, self.orders, self.errors).failures()
        if failures and self._target and not self._is_interrupted:
            order = self._order_for(self.plan.summary(self._target, failures))
            self.orders["summary",] = order
            if error := self.launcher().run(order, 1):
                self.errors["summary",] = error

    def _due_among(self, jobs: list[Job]) -> list[Job]:
        return [job for job in jobs if self.plan.is_due(job)]

    def _prepare_workers(self, jobs: list[Job], runs: int) -> None:
        """Check the models' settings in one worker, while others warm up."""
        if self.host.executes and self.host.cores and not self.host.uses_conda and runs:
            self.launcher().warm_up(list(dict.fromkeys(job.stage for job in jobs)), runs)
        models = preflight.models_to_check(jobs, only_installed=self.host.uses_conda)
        if models and not self.host.only_describes:
            refuse(self.launcher().check_models(models))

    def _issue(self, job: Job) -> None:
        self.orders[job.key] = order = self._order_for(job)
        self.host.force([mark(self.results_dir, job.key)])
        if self.host.executes:
            order.write()

    def _order_for(self, job: Job) -> Order:
        shares, fingerprints = self._shares, self.plan.fingerprints
        return Order(
            stage=job.stage,
            key=list(job.key),
            results_dir=str(self.results_dir),
            settings=job.settings,
            token=uuid.uuid4().hex,
            fingerprint=fingerprints.of(job),
            after=["/".join(earlier.key) for earlier in job.after],
            waits_for=[mark(self.results_dir, one.key) for one in self._due_among(job.after)],
            source=job.source,
            source_signature=fingerprints.source(job.source)["signature"] if job.source else None,
            threads=shares.threads(job),
            megabytes=shares.megabytes(job.run) if job.run else len(job.after),
            effort=shares.effort(job.run) if job.run else len(job.after),
            grouped=len(job.key) == 3 and job.run is not None and shares.is_small(job.run),
        )

    def _interrupt(self) -> None:
        self._is_interrupted = True
        self.stop_workers()

    def _close(self) -> None:
        self.stop_workers()
        self._progress.close()
        outcome = Outcome(self.plan, self.orders, self.errors)
        words = self._last_words(outcome)
        with suppress(OSError):  # on a full disk, the failure itself has been reported
            if outdated := outcome.tidy():
                words.insert(0, digest.outdated_text(outdated))
            self.plan.fingerprints.remember_sources()
            if self.errors or self._has_failed:
                preflight.remove_leftovers(self._study)
        shutil.rmtree(self.results_dir / SCRATCH, ignore_errors=True)
        self._lock.release()
        if words and not self.host.is_quiet:
            print("\n" + "\n\n".join(words), file=sys.stderr)

    def _last_words(self, outcome: Outcome) -> list[str]:
        if self._is_interrupted:
            return ["Interrupted. The same command goes on from here."]
        words = []
        if self._target and self._is_planned and (findings := outcome.findings(self._target)):
            words.append(digest.findings_text(findings, self.results_dir, self._target))
        if (self.errors or self._has_failed) and (failures := outcome.failures()):
            words.append(digest.failures_text(failures, len(self.plan.runs), self.results_dir))
        if error := outcome.error_of(("summary",)):
            words.append(f"The summary could not be written. {error}")
        return words


@contextmanager
def _plain_exit() -> Iterator[None]:
    """Snakemake would wrap an exception's message in a traceback."""
    try:
        yield
    except (HstatError, WorkerEnded) as error:
        raise SystemExit(str(error)) from None
    except OSError as error:
        raise SystemExit(f"The results cannot be written: {error}") from None
