"""The jobs that make up a run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

from hstat.config import Run
from hstat.pipeline.stage_table import STAGES

Key = tuple[str, ...]  # (dataset, model, name), (dataset, name) or (name,)


@dataclass(eq=False)
class Job:
    stage: str
    key: Key
    settings: dict[str, Any]
    after: list[Self] = field(default_factory=list)
    source: str | None = None  # a file of the user's that it reads
    run: Run | None = None


def preprocess_job(run: Run) -> Job:
    settings = {key: run.table[key] for key in STAGES["preprocess"].settings}
    return Job("preprocess", (run.dataset, "preprocess"), settings, [], run.table["path"], run)


class RunJobs:
    """One run's jobs, by stage."""

    def __init__(self, run: Run, preprocess: Job) -> None:
        self.run = run
        self.by_stage: dict[str, list[Job]] = {"preprocess": [preprocess], "pd2d": []}
        self._values = {
            **run.analysis,
            **run.report,
            "positive_class": run.table["positive_class"],
            "model_type": run.model_type,
            "model_settings": run.model_settings,
            "settings": run.settings,
        }
        self._add("train").source = run.model_settings.get("path")
        for stage in ("grid", "pd1d", "overall", "null_model"):
            self._add(stage)
        self._add_replicates()
        # Without the bootstrap, a new `top_k_pairs` changes no table.
        top = run.report["top_k_pairs"] if run.analysis["bootstrap_replicates"] else None
        self._add("aggregate", batches=None, top_k_pairs=top)
        for stage in ("plots", "figures", "workbook", "report", "export"):
            self._add(stage)
        if run.analysis["pair_batches"] != "per_pair":
            self.add_batches(run.analysis["pair_batches"])

    def __getitem__(self, stage: str) -> Job:
        return self.by_stage[stage][0]

    def __iter__(self) -> Iterator[Job]:
        return (job for stage in STAGES for job in self.by_stage.get(stage, ()))

    @property
    def awaits_pair_count(self) -> bool:
        """With one job a pair, the jobs are known only once the pairs are."""
        return not self.by_stage["pd2d"]

    def add_batches(self, batches: int) -> None:
        for batch in range(1, batches + 1):
            self._add("pd2d", f"pd2d-{batch}-of-{batches}", batch=batch, batches=batches)
        self["aggregate"].settings["batches"] = batches
        self["aggregate"].after = self._before("aggregate")

    def _add_replicates(self) -> None:
        self.by_stage["replicate"] = []
        for kind in ("null", "bootstrap"):
            for number in range(1, self.run.analysis[f"{kind}_replicates"] + 1):
                self.by_stage["replicate"].append(self.replicate(kind, number))

    def replicate(self, kind: str, number: int) -> Job:
        """The job of any replicate, whether or not the run asks for so many."""
        job = self._job("replicate", f"{kind}-{number}", kind=kind, number=number)
        if kind == "null":
            job.after.append(self["null_model"])
        if self.run.analysis["estimator"] == "grid":
            job.after.append(self["grid"])
        return job

    def _add(self, stage: str, name: str | None = None, **own: Any) -> Job:
        job = self._job(stage, name, **own)
        self.by_stage.setdefault(stage, []).append(job)
        return job

    def _job(self, stage: str, name: str | None, **own: Any) -> Job:
        keys = STAGES[stage].settings
        settings = {key: own[key] if key in own else self._values[key] for key in keys}
        key = (self.run.dataset, self.run.model, name or stage)
        return Job(stage, key, settings, self._before(stage), run=self.run)

    def _before(self, stage: str) -> list[Job]:
        return [job for earlier in STAGES[stage].after for job in self.by_stage[earlier]]
