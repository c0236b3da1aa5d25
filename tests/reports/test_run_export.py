import re
import runpy
import shutil
import subprocess
import sys
from urllib.parse import unquote

import joblib
import pandas as pd
import pytest
from reported import reported, table
from sklearn.ensemble import RandomForestRegressor

from hstat.errors import HstatError
from hstat.presentation.export import data_digest, export_run
from hstat.presentation.reproduction import differences

INPUT = "表 '1' $x {y}.csv"


@pytest.fixture
def run(tmp_path):
    """A model from a file, so that the export needs two inputs."""
    folder = tmp_path / "home"
    folder.mkdir()
    frame = table(60)[["a", "b", "y"]]
    frame.to_csv(folder / INPUT, index=False)
    forest = RandomForestRegressor(3, max_depth=3, random_state=0)
    joblib.dump(forest.fit(frame[["a", "b"]], frame["y"]), folder / "forest.joblib")
    model = {"model_type": "file", "path": str(folder / "forest.joblib"), "trust_pickle": True}
    dataset = {"missing_values": ['"""\nraise SystemExit(7)', "inf"]}
    finished = reported(folder, folder / INPUT, dataset=dataset, model=model, grid_points=4)
    finished.workbook()
    finished.report()
    return finished


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_an_export_has_the_promised_files_and_relative_paths_only(run, tmp_path):
    (run.files.plots / "stale.png").touch()
    folder = export_run(run.files, run.settings)
    stamp = re.fullmatch(r"HStat-Friedman H 交互强度分析结果_(\d{8}_\d{6})", folder.name)[1]
    files = contents(folder)
    workbook = files[f"HStat-Friedman_H_交互强度_results_{stamp}.xlsx"]
    assert workbook == run.files.workbook.read_bytes()
    assert {"report.html", "plots/top_pairs.png", "repro_inputs/forest.joblib"} <= set(files)
    assert "plots/stale.png" not in files
    links = re.findall(r'<a [^>]*href="([^#"][^"]*)"', files["report.html"].decode())
    assert [files[unquote(link)] for link in links] == [workbook]
    assert "paper.docx" in files
    assert runpy.run_path(folder / "repro_hstat.py")["FORMAT_VERSION"] == 2
    assert "hstat.presentation" not in files["repro_hstat.py"].decode()
    assert tmp_path.name not in files["repro_hstat.py"].decode()
    dataset = runpy.run_path(folder / "repro_hstat.py")["SETTINGS"]["datasets"]["data"]
    assert dataset == run.settings["datasets"]["data"] | {"path": f"repro_inputs/{INPUT}"}


def test_exports_in_one_second_do_not_touch_each_other(run):
    first = export_run(run.files, run.settings)
    (first / "report.html").write_text("my notes")
    before = contents(first)
    later = [export_run(run.files, run.settings) for _ in range(2)]
    assert sorted(run.files.exports.iterdir()) == [first, *later]
    assert contents(first) == before


def test_an_input_that_changed_since_the_run_leaves_no_export(run, tmp_path):
    (tmp_path / "home" / INPUT).write_text("a,b,y\n")
    with pytest.raises(HstatError, match="has changed since it was analysed"):
        export_run(run.files, run.settings)
    assert list(run.files.exports.iterdir()) == []


def test_rounding_and_the_order_of_rows_are_no_difference(run):
    first, second = (export_run(run.files, run.settings) for _ in range(2))
    features = pd.read_parquet(run.files.features)
    features.assign(H2=features.H2 * (1 + 1e-9))[::-1].to_parquet(second / "features.parquet")
    assert list(differences(first, second)) == []
    features.assign(H2=features.H2 * (1 + 1e-4)).to_parquet(second / "features.parquet")
    (found,) = differences(first, second)
    assert found.startswith("features.parquet: H2 differs in 2 of 2 rows")


def test_a_moved_export_reproduces_and_notices_one_changed_value(run, tmp_path):
    moved = export_run(run.files, run.settings).rename(tmp_path / "别处 elsewhere")
    shutil.rmtree(tmp_path / "home")
    originals = contents(moved)

    def reproduce():
        command = [sys.executable, moved / "repro_hstat.py", "--cores", "1"]
        status = subprocess.run(command, cwd=tmp_path, capture_output=True).returncode
        return status, (moved / "repro_hstat.log").read_text(encoding="utf-8")

    status, log = reproduce()
    assert (status, log.splitlines()[-1]) == (0, "MATCH: the numbers are the same."), log
    (rebuilt,) = moved.glob("reproduced_*")
    assert (rebuilt / "plots" / "interaction_heatmap.png").stat().st_size > 1000
    assert len(pd.read_excel(next(rebuilt.glob("*.xlsx")), engine="openpyxl")) == 60
    assert originals.items() <= contents(moved).items()

    frame = pd.read_csv(moved / "repro_inputs" / INPUT, dtype=str)
    frame.loc[0, "a"] = "-0.99"
    frame.to_csv(moved / "repro_inputs" / INPUT, index=False)
    status, log = reproduce()
    assert (status, log.splitlines()[-1]) == (1, "MISMATCH: the numbers differ."), log
    assert "pairs.parquet: H2 differs" in log
    assert "the analysed values are not those that were exported" in log


def test_the_sign_of_a_zero_does_not_change_the_digest(run):
    def digests(zero):
        pd.DataFrame({"a": [zero, 1.5]}).to_parquet(run.files.dataset.processed)
        return [data_digest(run.files, signed_zeros=signed) for signed in (False, True)]

    (plain, same), (negative, signed) = digests(0.0), digests(-0.0)
    assert plain == same == negative != signed
