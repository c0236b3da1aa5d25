"""Which jobs are due. Dates play no part, nor does anything outside the results folder."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from hstat.config import Run, Study
from hstat.layout import RunFiles
from hstat.pipeline.fingerprints import Fingerprints
from hstat.pipeline.jobs import Job, RunJobs, preprocess_job
from hstat.pipeline.receipts import Receipt, files_are_there, folder_of, read_record, receipt_path
from hstat.pipeline.stage_table import TARGETS


class Plan:
    def __init__(
        self,
        study: Study,
        environment: Path | None = None,
        is_forced: Callable[[str], bool] = lambda stage: False,
    ) -> None:
        self.results_dir = study.results_dir
        self.fingerprints = Fingerprints(study.results_dir, environment)
        self._is_forced = is_forced
        self._due: dict[Job, bool] = {}
        self._receipts: dict[Job, Receipt | None] = {}
        prepared = {run.dataset: preprocess_job(run) for run in study.runs}
        self.runs = {
            (run.dataset, run.model): RunJobs(run, prepared[run.dataset]) for run in study.runs
        }
        for jobs in self.runs.values():
            if jobs.awaits_pair_count and not self.is_due(jobs["overall"]):
                self.count_pairs(jobs)

    def last_jobs(self, target: str) -> list[Job]:
        return [jobs[stage] for jobs in self.runs.values() for stage in TARGETS[target]]

    def summary(self, target: str, errors: dict[tuple[str, str], str] | None = None) -> Job:
        """The summary of a target, given the errors of the runs that failed."""
        # A summary with its pages serves `tables` too.
        full = self._summary("all", errors or {})
        return (
            self._summary(target, errors or {})
            if target == "tables" and self.is_due(full)
            else full
        )

    def due(self, last: Iterable[Job]) -> list[Job]:
        """The jobs that must run for these to be current, each after those that it needs."""
        found: dict[Job, None] = {}

        def visit(job: Job) -> None:
            if job not in found and self.is_due(job):
                for earlier in job.after:
                    visit(earlier)
                found[job] = None

        for job in last:
            visit(job)
        return list(found)

    def is_due(self, job: Job) -> bool:
        """As things stood before this plan's jobs began."""
        if job not in self._due:
            self._due[job] = (
                job.stage == "export"
                or self._is_forced(job.stage)
                or any(self.is_due(earlier) for earlier in job.after)
                or not self._has_valid_receipt(job)
            )
        return self._due[job]

    def receipt(self, job: Job, again: bool = False) -> Any:
        if again or job not in self._receipts:
            self._receipts[job] = read_record(receipt_path(self.results_dir, job.key))
        return self._receipts[job]

    def follows_from_earlier(self, job: Job) -> bool:
        """Whether the job's files were made from those that the jobs before it now have."""
        tokens = {"/".join(one.key): (self.receipt(one) or {}).get("token") for one in job.after}
        return self.receipt(job)["made_from"] == tokens

    def count_pairs(self, jobs: RunJobs) -> None:
        jobs.add_batches(max(1, self.receipt(jobs["overall"], again=True)["findings"]["pairs"]))

    def _has_valid_receipt(self, job: Job) -> bool:
        receipt = self.receipt(job)
        folder = folder_of(self.results_dir, job.key)
        return (
            receipt is not None
            and receipt.get("fingerprint") == self.fingerprints.of(job)
            and self.follows_from_earlier(job)
            and files_are_there(folder, receipt)
            and not (job.stage == "aggregate" and _has_other_batches(folder, job))
        )

    def _summary(self, target: str, errors: dict[tuple[str, str], str]) -> Job:
        runs = [_entry(jobs.run, errors.get(name)) for name, jobs in self.runs.items()]
        language = runs[0]["settings"]["report"]["language"]
        settings = {"runs": runs, "language": language, "pages": target == "all"}
        after = [job for job in self.last_jobs(target) if job.key[:2] not in errors]
        return Job("summary", ("summary",), settings, after)


def _entry(run: Run, error: str | None) -> dict[str, Any]:
    return {
        "dataset": run.dataset,
        "model": run.model,
        "status": "failed" if error else "ok",
        "error": error,
        "settings": run.settings,
    }


def _has_other_batches(folder: Path, aggregate: Job) -> bool:
    """An interrupted run with another `pair_batches` leaves files that only aggregation removes."""
    surfaces = RunFiles(folder).surfaces_folder.glob("[!.]*.parquet")
    return len(list(surfaces)) != aggregate.settings["batches"]
