"""What became of a plan's jobs, and the tidying that follows from it."""

from collections.abc import Mapping
from pathlib import Path

from hstat.layout import ResultFiles, RunFiles
from hstat.pipeline.digest import Finding
from hstat.pipeline.jobs import Job, Key, RunJobs
from hstat.pipeline.manifest import write_manifest
from hstat.pipeline.orders import Order, log_file, scratch_file
from hstat.pipeline.plan import Plan
from hstat.pipeline.receipts import folder_of, has_its_inputs, read_record, receipt_path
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
        """Write the manifests and remove what is outdated. Return how many runs had such files."""
        outdated, failed = 0, self.failures()
        for name, jobs in self._plan.runs.items():
            manifest = RunFiles(self._plan.results_dir.joinpath(*name)).manifest
            has_changed = any(job in self._done for job in jobs)
            if (has_changed or not manifest.exists()) and self.reached(jobs, "tables"):
                outdated += self._remove_outdated([jobs[stage] for stage in PRESENTATION])
                self._remove_outdated([jobs["null_model"], *self._spare_replicates(jobs)])
                current = filter(self.is_current, jobs)
                write_manifest(jobs, {job: self._plan.receipt(job) for job in current}, manifest)
            elif name not in failed and jobs["train"] in self._done:
                # One file was the target, and the tables now describe a model that is gone.
                stages = ("aggregate", *PRESENTATION)
                outdated += self._remove_outdated([jobs[stage] for stage in stages])
        if ("summary",) in self._orders:
            self._remove_outdated_summary_pages()
        elif any(job.stage in ("train", "aggregate") for job in self._done):
            outdated = max(outdated, self._remove_files_of(("summary",)))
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

    def _remove_outdated(self, jobs: list[Job]) -> bool:
        """What the target left out must not pass for part of the new results."""
        outdated = [
            job
            for job in jobs
            if self._plan.receipt(job) is not None
            and job.key not in self._orders
            and not self._shows_present_results(job)
        ]
        return sum(self._remove_files_of(job.key) for job in outdated) > 0

    def _remove_files_of(self, key: Key) -> bool:
        path = receipt_path(self._plan.results_dir, key)
        if (receipt := read_record(path)) is None:
            return False
        _remove([path, *(folder_of(self._plan.results_dir, key) / n for n in receipt["files"])])
        return True

    def _spare_replicates(self, jobs: RunJobs) -> list[Job]:
        """Those past the numbers that the config asks for. While they hold, they are kept."""
        folder = receipt_path(self._plan.results_dir, jobs["train"].key).parent
        return [
            jobs.replicate(kind, number)
            for kind in ("null", "bootstrap")
            for path in folder.glob(f"{kind}-*.json")
            if (number := int(path.stem.partition("-")[2]))
            > jobs.run.analysis[f"{kind}_replicates"]
        ]

    def _shows_present_results(self, job: Job) -> bool:
        """Newer code or libraries alone are no reason to remove anything."""
        settings = self._plan.receipt(job)["fingerprint"]["settings"]
        is_same = settings == self._plan.fingerprints.of(job)["settings"]
        return is_same and has_its_inputs(self._plan.results_dir, job.key)

    def _remove_outdated_summary_pages(self) -> None:
        files = ResultFiles(self._plan.results_dir)
        receipt = read_record(receipt_path(files.folder, ("summary",)))
        if receipt and files.index.name not in receipt["files"]:
            _remove([files.workbook, files.index])


def _remove(paths: list[Path]) -> None:
    for path in paths:
        path.unlink(missing_ok=True)
