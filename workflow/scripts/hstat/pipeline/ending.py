"""What became of the jobs: the failures, the tidying, the manifests and the last words."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any

from hstat import storage
from hstat.config import Run
from hstat.errors import listed
from hstat.layout import FORMAT_VERSION, ResultFiles, RunFiles
from hstat.pipeline.execution import LOG_HEADING
from hstat.pipeline.job_records import OUTDATED, JobRecord, JobRecords, scope_of
from hstat.pipeline.stamps import Job, Stamps

_MOST_LINES = 20
_READ_BY_USERS = ("/aggregate", "/plots", "/figures")


class Ending:
    def __init__(self, runs: Mapping[str, Run], records: JobRecords, stamps: Stamps) -> None:
        self.has_failed = self.is_interrupted = False
        self._runs, self._records, self._stamps = runs, records, stamps
        self._jobs: dict[str, tuple[Job, dict[str, Any]]] = {}
        self._by_scope: dict[str, list[str]] = defaultdict(list)
        self._dates: dict[str, int | None] = {}  # of the records, when Snakemake began
        self._spoilt: list[str] = []
        self._errors: dict[str, str] = {}
        self._failures: dict[str, str] = {}

    def expect(self, job: Job, stamp: dict[str, Any], change: str | None) -> None:
        """Note a job of Snakemake's graph."""
        record = self._records.get(job.name)
        self._jobs[job.name] = job, stamp
        self._by_scope[scope_of(job.name)].append(job.name)
        self._dates[job.name] = record.date if record else None
        if change and change.endswith("edited or damaged"):
            self._spoilt.append(job.name)

    def note_error(self, job: str, error: str) -> None:
        self._errors[job] = error
        with suppress(OSError):  # for the main process, if that is another
            storage.write_text(error, self._records.hidden(job, "error.txt"))

    def note_error_of_executor(self, job: str, log: str, error: str) -> None:
        """As when a cluster refuses a job, or ends it. The job's own word comes first."""
        if job in self._jobs and not self._error_of(job):
            self._errors[job] = " ".join(error.partition("sbatch call:")[0].split())
            with suppress(OSError), Path(log).open("a", encoding="utf-8") as file:
                print(f"{LOG_HEADING}{error}", file=file)

    def clear_error(self, job: str) -> None:
        self._errors.pop(job, None)
        self._records.hidden(job, "error.txt").unlink(missing_ok=True)

    def summaries_of_what_finished(self) -> Iterator[tuple[Job, list[str], str]]:
        """The summary's jobs with each failed run marked, and their inputs and logs."""
        self._records.forget()
        self._failures = self._find_failures()
        files = ResultFiles(self._records.results_dir)
        finished = [name for name in self._runs if name not in self._failures]
        inputs = [files.runs, *(RunFiles(files.folder / name).pairs for name in finished)]
        for name in sorted(self._by_scope[""]) if self._failures else ():
            job = self._jobs[name][0]
            errors = (
                (run, self._failures.get("{dataset}/{model}".format(**run)))
                for run in job.settings["runs"]
            )
            runs = [run | {"status": "failed", "error": why} if why else run for run, why in errors]
            own = inputs[name == "summary" :]
            log = str(files.logs / f"{name}.log")
            yield replace(job, settings=job.settings | {"runs": runs}), list(map(str, own)), log

    def accept_touched(self) -> None:
        """`--touch` declares results current. An edited file stays the user's."""
        for name, (_, stamp) in self._jobs.items():
            record, folder = self._records.get(name), self._records.folder(name)
            with suppress(OSError):
                dates = (
                    [(folder / file).stat().st_mtime_ns for file in record.files] if record else []
                )
                if record and name not in self._spoilt and max(dates) > record.date:
                    earlier = ((job, self._records.get(job)) for job in record.inputs)
                    inputs = {job: one.content_hash for job, one in earlier if one}
                    touched = self._stamps.change(name, stamp) or record.touched
                    accepted = replace(
                        record, stamp=stamp, inputs=inputs, date=max(dates), touched=touched
                    )
                    self._records.put(name, accepted)

    def tidy_and_tell(self, is_deletion: bool) -> list[str]:
        words = []
        with suppress(OSError):  # on a full disk, the failure itself has been reported
            if is_deletion:
                self._remove_the_rest()
            if not self.is_interrupted and (removed := self._tidy()) and not is_deletion:
                words.append(
                    f"Removed results of {removed} run{'s' * (removed > 1)} that showed earlier "
                    "numbers and are not part of this target. `all` or `figures` makes them anew."
                )
            if rebuilt := [name for name in self._spoilt if self._has_run(name)]:
                words.append(f"Made again, as files were edited or damaged: {listed(rebuilt)}.")
            kept = [f"  {path} is kept as {copy}" for path, copy in self._records.take_kept()]
            if kept:
                heading = "These files were in the way, and are not as hstat wrote them:"
                words.append("\n".join([heading, *_shortened(kept, "see the folders named kept")]))
        if self.is_interrupted:
            return [*words, "Interrupted. The same command goes on from here."]
        if not is_deletion and self._is_fresh("summary"):
            findings = ResultFiles(self._records.results_dir).findings.read_text(encoding="utf-8")
            words[:0] = filter(None, [findings.strip(), "\n".join(self._whereabouts())])
        if self._failures:
            words.append("\n".join(self._failure_lines()))
        errors = filter(None, map(self._error_of, self._by_scope[""]))
        return words + [f"The summary could not be written. {error}" for error in errors]

    def _error_of(self, job: str) -> str | None:
        path = self._records.hidden(job, "error.txt")
        return self._errors.get(job) or (path.read_text("utf-8") if path.exists() else None)

    def _has_run(self, job: str) -> bool:
        record = self._records.get(job)
        return record is not None and record.date != self._dates.get(job)

    def _is_fresh(self, job: str) -> bool:
        return job in self._jobs and (self._has_run(job) or not self._change(job))

    def _change(self, job: str) -> str | None:
        return self._stamps.change(job, self._stamps.of(self._jobs[job][0]))

    def _find_failures(self) -> dict[str, str]:
        """Why each unfinished run stopped."""
        verdicts: dict[str, bool] = {}

        def is_done(job: str) -> bool:
            if job not in verdicts:
                record = self._records.get(job)
                verdicts[job] = job not in self._jobs or not (
                    self._error_of(job)
                    or (self._change(job) and not job.endswith("/export"))
                    or not all(map(is_done, record.inputs if record else ()))
                )
            return verdicts[job]

        failures = {}
        for name, run in self._runs.items():
            if not all(map(is_done, self._by_scope[name])):
                jobs = [*self._by_scope[name][::-1], *self._by_scope[run.dataset][::-1]]
                job = next(filter(self._error_of, jobs), None)
                stage = self._jobs[job][0].stage["name"] if job else None
                error = self._error_of(job) if job else "It did not finish. See .snakemake/log."
                failures[name] = (
                    f"In {stage}: {error}" if job and stage != "preprocess" else str(error)
                )
        return failures

    def _tidy(self) -> int:
        """Return how many runs lost files that this target does not make."""
        records, removed = self._records, set()
        failed = {*self._failures, *map(scope_of, self._failures)}
        for scope in ("", *{run.dataset for run in self._runs.values()}, *self._runs):
            if not (records.results_dir / scope / OUTDATED).exists():
                continue
            # Earlier results survive a failure, but never beside new tables.
            keeps_earlier = scope in failed and not records.get(f"{scope}/aggregate")
            for job in records.jobs_in(scope):
                if records.get(job):
                    records.discard(job)
                elif keeps_earlier:
                    records.put_back(job)
                elif scope not in failed and records.discard(job) and job.endswith(_READ_BY_USERS):
                    removed.add(scope)
        for name in self._runs:
            jobs = self._by_scope[name]
            is_due = (
                any(map(self._has_run, jobs))
                or not RunFiles(records.results_dir / name).manifest.exists()
            )
            if is_due and name not in self._failures and self._is_fresh(f"{name}/aggregate"):
                self._write_manifest(name)
        return len(removed)

    def _remove_the_rest(self) -> None:
        """After `--delete-all-output`: the files that no rule names, such as pictures."""
        for scope, jobs in self._by_scope.items():
            for job in [*jobs, *[f"{scope}/manifest"] * (f"{scope}/aggregate" in jobs)]:
                self._records.withdraw(job)
                self._records.discard(job)

    def _write_manifest(self, name: str) -> None:
        records, run = self._records, self._runs[name]
        made_from: dict[str, JobRecord] = {}
        waiting = [job for job in records.jobs_in(name) if not job.endswith("/manifest")]
        for job in waiting:
            if job not in made_from and (record := records.get(job)) and record.stamp:
                made_from[job] = record
                waiting += record.inputs
        made_from = dict(sorted(made_from.items(), key=lambda item: item[1].date))
        versions = {library: metadata.version(library) for library in ("hstat", "snakemake")}
        inputs = {}
        for job, record in made_from.items():
            versions |= record.versions
            if source := Job(job, {}, record.stamp["settings"]).source:
                inputs[source] = record.stamp["source"]
        manifest = {
            "format_version": FORMAT_VERSION,
            "inputs": [{"path": path, "sha256": sha256} for path, sha256 in inputs.items()],
            "settings": run.settings,
            "versions": dict(sorted(versions.items())),
            "stages": {job.rpartition("/")[2]: _stage(one) for job, one in made_from.items()},
        }
        path, job = RunFiles(records.results_dir / name).manifest, f"{name}/manifest"
        records.keep(job, path)
        storage.write_text(json.dumps(manifest, ensure_ascii=False, indent=2) + "\n", path)
        files = {path.name: (path.stat().st_size, storage.sha256_of(path))}
        tables = {f"{name}/aggregate": made_from[f"{name}/aggregate"].content_hash}
        records.put(job, JobRecord({}, tables, files, path.stat().st_mtime_ns))

    def _whereabouts(self) -> Iterator[str]:
        root = ResultFiles(self._records.results_dir)
        finished = [name for name in self._runs if name not in self._failures]
        has_pages = "summary_pages" in self._jobs
        if len(finished) > 1:
            yield f"All runs compared: {root.index if has_pages else root.summary}"
        for name in finished[: 4 if len(finished) <= 4 else 1]:
            files = RunFiles(root.folder / name)
            yield f"Report: {files.report}" if has_pages else f"Tables: {files.pairs}"
            if has_pages and len(finished) == 1:
                yield f"Workbook: {files.workbook}, beside the figures and the tables"
            if f"{name}/export" in self._jobs:
                yield f"Exports: {files.exports}"

    def _failure_lines(self) -> Iterator[str]:
        """One message a cause, however many runs it stopped."""
        by_error = defaultdict(list)
        for name, error in self._failures.items():
            by_error[error].append(name)
        failed, runs = len(self._failures), len(self._runs)
        yield "The run failed." if runs == 1 else f"{failed} of {runs} runs failed."
        lines = [f"  {listed(names, 3)}: {error}" for error, names in by_error.items()]
        yield from _shortened(lines, "runs.parquet lists them all")
        if any(self._dates.get(f"{name}/aggregate") is not None for name in self._failures):
            yield "A failed run keeps its earlier files, which may show other settings or data."
        if any((self._records.results_dir / name / OUTDATED).exists() for name in self._failures):
            yield f"Where a run's tables are new, its earlier pages are in its {OUTDATED}/ folder."


def _stage(record: JobRecord) -> dict[str, Any]:
    finished = datetime.fromtimestamp(record.date / 1e9).astimezone()
    return {
        "finished": finished.isoformat(timespec="seconds"),
        "seconds": record.seconds,
        "threads": record.threads,
        "code_sha256": record.stamp["code"],
    } | ({"touched": record.touched} if record.touched else {})


def _shortened(lines: list[str], where: str) -> list[str]:
    rest = [f"  ... and {len(lines) - _MOST_LINES} more: {where}."] * (len(lines) > _MOST_LINES)
    return lines[:_MOST_LINES] + rest
