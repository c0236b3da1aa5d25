"""manifest.json: what a run's results were made from."""

from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from hstat import storage
from hstat.pipeline.jobs import Job, RunJobs
from hstat.pipeline.receipts import Receipt


def write_manifest(jobs: RunJobs, receipts: Mapping[Job, Receipt], path: Path) -> None:
    """`receipts` are those of the run's current jobs."""
    versions = {name: metadata.version(name) for name in ("hstat", "snakemake")}
    for receipt in receipts.values():
        versions |= receipt["versions"]
    inputs = [
        {"path": job.source, "sha256": receipt["fingerprint"]["source"]}
        for job, receipt in receipts.items()
        if job.source
    ]
    stages = {
        job.key[-1]: {
            "finished": receipt["finished"],
            "seconds": receipt["seconds"],
            "threads": receipt["threads"],
            "code_sha256": receipt["fingerprint"]["code"],
        }
        for job, receipt in receipts.items()
    }
    manifest = {
        "inputs": inputs,
        "settings": jobs.run.settings,
        "versions": dict(sorted(versions.items())),
        "stages": stages,
    }
    storage.write_json(manifest, path)
