"""What became of a plan's jobs, and the tidying that follows from it."""

from collections.abc import Mapping
from pathlib import Path

from hstat.layout import ResultFiles, RunFiles
from hstat.pipeline.digest import Finding
from hstat.pipeline.jobs import Job, Key, RunJobs
from hstat.pipeline.manifest import write_manifest
from hstat.pipeline.orders import Order, log_file, scratch_file
from hstat.pipeline.plan import Plan
from hstat.pipeline.receipts import folder_of, read_record, receipt_path
from hstat.pipeline.stage_table import PRESENTATION, TARGETS


class Outcome:
    def __init__(self, plan: Plan, orders: Mapping[Key, Order], errors: Mapping[Key, str]) -> None:
        self._plan = plan
        self._orders = orders
        self._errors = errors
        self._done = {
            job
            for jobs in plan.runs.values()
            for job in jobs
            if job.key in orders
            and (plan.receipt(job, again=True) or {}).get("token") == orders[job.key].token
        }

    def is_current(self, job: Job) -> bool:
        return job in self._done or not self._plan.is_due(job)

    def reached(self, jobs: RunJobs, target: str) -> bool:
        return all(self.is_current(jobs[stage]) for stage in TARGETS[target])

    def failures(self) -> dict[tuple[str, str], str]:
        """Why each unfinished run stopped."""
        failures = {}
        for name, jobs in self._plan.runs.items():
            left = [job for job in jobs if job.key in self._orders and job not in self._done]
            if left:
                failures[name] = self._reason(left)
        return failures

    def findings(self, target: str) -> list[Finding]:
        receipt = self._plan.receipt
        return [
            Finding(
                f"{dataset}/{model}",
                **receipt(jobs["preprocess"])["findings"],
                **receipt(jobs["aggregate"])["findings"],
            )
            for (dataset, model), jobs in self._plan.runs.items()
            if self.reached(jobs, target)
        ]

    def tidy(self) -> int:
        """Write the manifests and remove outdated pages. Return how many runs had such pages."""
        outdated = 0
        for name, jobs in self._plan.runs.items():
            manifest = RunFiles(self._plan.results_dir.joinpath(*name)).manifest
            has_changed = any(job in self._done for job in jobs)
            if (has_changed or not manifest.exists()) and self.reached(jobs, "tables"):
                outdated += self._remove_outdated_pages(jobs)
                current = filter(self.is_current, jobs)
                write_manifest(jobs, {job: self._plan.receipt(job) for job in current}, manifest)
        if ("summary",) in self._orders:
            self._remove_outdated_summary_pages()
        return outdated

    def error_of(self, key: Key) -> str | None:
        return self._errors.get(key) or read_record(
            scratch_file(self._plan.results_dir, key, "error")
        )

    def _reason(self, left: list[Job]) -> str:
        for job in left:
            if error := self.error_of(job.key):
                return error if job.stage == "preprocess" else f"In {job.stage}: {error}"
        log = log_file(self._plan.results_dir, left[0].key)
        return f"It stopped at {left[0].stage}. See {log} and the log in .snakemake/log."

    def _remove_outdated_pages(self, jobs: RunJobs) -> bool:
        """A workbook or figure that the target left out must not pass for one of the new tables."""
        removed = False
        for job in (jobs[stage] for stage in PRESENTATION):
            receipt = self._plan.receipt(job)
            if receipt is None or job.key in self._orders or self._shows_present_results(job):
                continue
            folder = folder_of(self._plan.results_dir, job.key)
            receipt_path(self._plan.results_dir, job.key).unlink()
            _remove([folder / name for name in receipt["files"]])
            removed = True
        return removed

    def _shows_present_results(self, job: Job) -> bool:
        """Newer code or libraries alone are no reason to remove anything."""
        settings = self._plan.receipt(job)["fingerprint"]["settings"]
        is_same = settings == self._plan.fingerprints.of(job)["settings"]
        return is_same and self._plan.follows_from_earlier(job)

    def _remove_outdated_summary_pages(self) -> None:
        files = ResultFiles(self._plan.results_dir)
        receipt = read_record(receipt_path(files.folder, ("summary",)))
        if receipt and files.index.name not in receipt["files"]:
            _remove([files.workbook, files.index])


def _remove(paths: list[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)
