"""A config, a results folder and an export that hstat 0.1.0 wrote still work.

The archive lacks the pictures, the reports and the logs. Its table is made up: it has an
identifier, a category, gaps and duplicate rows. A second export explains an XGBoost file, whose
float32 rounding shows in a curve near zero, with `grid_percentiles: [0.05, 0.95]`.
"""

import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pandas as pd
import pytest

RUN = Path("results/plots/boosting")


@pytest.fixture
def stored(tmp_path):
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def python(folder, *arguments):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.parametrize("pattern", [f"{RUN}/exports/*", "export_of_a_file"])
def test_an_export_reproduces(stored, pattern):
    (export,) = stored.glob(pattern)
    assert "MATCH: the numbers are the same" in python(export, "repro_hstat.py", "--cores", "1")


def test_a_results_folder_is_recomputed_once_and_only_the_users_edits_are_kept(stored):
    workbook = stored / RUN / "workbook.xlsx"
    workbook.write_bytes(b"my edits")
    os.utime(workbook, ((stored / RUN / "pairs.parquet").stat().st_mtime + 600,) * 2)
    exported = sorted((stored / RUN / "exports").rglob("*"))
    command = ("-m", "hstat", "run", "config.yaml", "tables", "--cores", "1")

    assert "workbook.xlsx is kept as" in python(stored, *command)
    assert [path.read_bytes() for path in stored.rglob("kept/*")] == [b"my edits"]
    assert "p_refit" in pd.read_parquet(stored / RUN / "pairs.parquet")
    assert not [*stored.rglob(".receipts"), *stored.glob("results/index.html")]
    assert sorted((stored / RUN / "exports").rglob("*")) == exported
    assert "Nothing to be done" in python(stored, *command)
