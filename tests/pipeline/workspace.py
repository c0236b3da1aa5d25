"""A user's folder, in which the real commands are run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from hstat.config import merged

ROOT = Path(__file__).parents[2]
CONFIG = {
    "datasets": {"d": {"path": "table.csv", "target_column": "y"}},
    "models": {"m": {"n_estimators": 5}},
    "analysis": {"grid_points": 4},
}


def table(rows=80, seed=0):
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 3)), columns=list("abc"))
    return frame.assign(y=3 * frame.a * frame.b + frame.c).round(3)


class Workspace:
    def __init__(self, folder, **config):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.results = self.folder / config.get("results_dir", "results")
        self.environment = dict(os.environ)
        self.config = CONFIG | config
        self.change()
        if not (self.folder / "table.csv").exists():
            table().to_csv(self.folder / "table.csv", index=False)

    def copy(self, folder):
        """Without .snakemake and with new dates, as results come off a cluster."""
        skipped = shutil.ignore_patterns(".snakemake")
        shutil.copytree(self.folder, folder, ignore=skipped, copy_function=shutil.copy)
        return Workspace(folder, **self.config)

    def change(self, **changes):
        self.config = merged(self.config, changes)
        text = yaml.safe_dump(self.config, sort_keys=False)
        (self.folder / "my.yaml").write_text(text, encoding="utf-8")

    def start(self, *arguments, command=("hstat", "run", "my.yaml"), **options):
        return subprocess.Popen(
            [sys.executable, "-m", *command, *arguments],
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            **options,
        )

    def run(self, *arguments, fails=False, cores=1, **options):
        """Return what the command printed."""
        process = self.start(*arguments, *["--cores", str(cores)] * bool(cores), **options)
        printed = process.communicate()[0]
        assert (process.returncode != 0) == fails, printed
        assert "Traceback" not in printed
        assert "resource_tracker" not in printed
        return printed

    def snakemake(self, *arguments, **options):
        command = ("snakemake", "--configfile", "my.yaml", "--snakefile", str(ROOT / "Snakefile"))
        return self.run(*arguments, command=command, **options)

    def jobs_run_by(self, *arguments, **options):
        before = self.logs()
        self.printed = self.run(*arguments, **options)
        return {name for name, date in self.logs().items() if date != before.get(name)}

    def due(self, *arguments):
        """The jobs that a dry run lists."""
        self.printed = self.run(*arguments, "--dry-run")
        logs = re.findall(r"^ +log: (.+)$", self.printed, re.MULTILINE)
        return {self._job_of(self.folder / log) for log in logs}

    def logs(self):
        paths = self.results.rglob("logs/*.log")
        return {self._job_of(path): path.stat().st_mtime_ns for path in paths}

    def _job_of(self, log):
        return "/".join([*log.relative_to(self.results).parts[:-2], log.stem])

    def files(self, folder="d"):
        """The content of every result."""
        paths = (path for path in (self.results / folder).rglob("*") if path.is_file())
        results = (path for path in paths if path.suffix != ".log" and ".hstat" not in path.parts)
        return {path: path.read_bytes() for path in results}

    def read(self, name="d/m/pairs"):
        return pd.read_parquet(self.results / f"{name}.parquet")


def names(jobs):
    return {job.rpartition("/")[2] for job in jobs}
