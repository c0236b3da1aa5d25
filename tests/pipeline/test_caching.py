"""Change this, and exactly these jobs run again."""

import os
import shutil
import sys
import time
import zlib
from pathlib import Path

import joblib
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from workspace import ROOT, Workspace, names, table

import hstat
from hstat.pipeline import stamps
from hstat.pipeline.job_records import JobRecords

SUMMARY = {"summary", "summary_pages"}
PAGES = {"workbook", "report", *SUMMARY}
PICTURES = {"plots", "figures", *PAGES}
PAIRS = {"pd2d-1-of-2", "pd2d-2-of-2", "aggregate", *PICTURES}
FIT = {"train", "pd1d", "overall", *PAIRS}
TEST = {"dependence", "pair_test-plain"}
EVERYTHING = {"preprocess", "grid", *TEST, *FIT}


def change_one_value(path):
    """Neither the size nor the date gives it away."""
    status = path.stat()
    path.write_bytes(path.read_bytes().replace(b"0.1", b"0.9", 1))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, set()),
        ({"analysis": {"recipe": "standard", "test_size": 0.2}}, set()),
        ({"datasets": {"d": {"feature_cols": ["a", "b"]}}}, EVERYTHING),
        ({"models": {"m": {"max_depth": 2}}}, FIT),
        ({"analysis": {"random_state": 1}}, FIT | {"grid"}),
        ({"analysis": {"grid_points": 5}}, {"grid", "pd1d", *PAIRS}),
        ({"analysis": {"threeway_features": 0}}, {"overall", *PAIRS}),
        ({"analysis": {"rank_by": "H2"}}, {"aggregate", *PICTURES}),
        ({"analysis": {"pair_batches": 1}}, {"pd2d-1-of-1", "aggregate", *PICTURES}),
        ({"analysis": {"null_replicates": 1}}, {"null_model", "null-1", "aggregate", *PICTURES}),
        ({"report": {"top_k_pairs": 2}}, PICTURES),
        ({"report": {"language": "zh"}}, PICTURES),
        ({"datasets": {"d": {"labels": {"a": "Age"}}}}, PICTURES),
        ({"report": {"sheet_names": "en"}}, PAGES),
    ],
    ids=lambda value: str(value) if isinstance(value, dict) else "",
)
def test_a_setting_reruns_what_depends_on_it(finished, change, expected):
    finished.change(**change)
    assert names(finished.due("figures")) == expected


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("d/m/model.joblib", FIT),
        ("d/m/pairs.parquet", {"aggregate", *PICTURES}),
        ("d/m/plots/top_pairs.png", {"plots", *PAGES} - {"summary"}),
        ("d/m/workbook.xlsx", {"workbook"}),
        ("index.html", {"summary_pages"}),
    ],
)
@pytest.mark.parametrize("lose", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_deleted_or_emptied_result_is_made_again(finished, file, expected, lose):
    lose(finished.results / file)
    assert names(finished.due("figures")) == expected


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("stages/aggregate.py", {"aggregate", *PICTURES}),
        ("reading/numbers.py", EVERYTHING),
        ("presentation/workbook.py", {"workbook"}),
        ("presentation/templates/report.html", PICTURES),
        ("cli.py", set()),
    ],
)
def test_code_reruns_the_stages_that_import_it(finished, tmp_path, file, expected):
    package = tmp_path / "hstat"
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(hstat.__file__).parent, package, ignore=skipped)
    with (package / file).open("a") as source:
        source.write("# edited\n")
    (tmp_path / "hstat_workflow").symlink_to(ROOT)
    finished.environment["PYTHONPATH"] = str(tmp_path)
    assert names(finished.due("figures")) == expected


@pytest.mark.parametrize(
    ("library", "expected"),
    [
        ("scikit-learn", EVERYTHING - {"preprocess"}),
        ("matplotlib", PICTURES - {"summary"}),
        ("xgboost", set()),
    ],
)
def test_a_new_library_reruns_the_stages_that_use_it(finished, tmp_path, library, expected):
    metadata = tmp_path / "site" / f"{library.replace('-', '_')}-99.dist-info" / "METADATA"
    metadata.parent.mkdir(parents=True)
    metadata.write_text(f"Metadata-Version: 2.1\nName: {library}\nVersion: 99\n")
    paths = [str(tmp_path / "site"), *sys.path]
    finished.environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    assert names(finished.due("figures")) == expected


def test_a_second_run_does_nothing_even_after_the_results_were_copied(finished):
    assert finished.jobs_run_by("figures") == set()
    assert "Nothing to be done" in finished.printed
    assert finished.jobs_run_by("tables") == set()
    assert "a × b" in finished.printed


def test_a_changed_input_is_noticed_without_snakemakes_records(finished):
    assert not (finished.folder / ".snakemake").exists()
    before = finished.read()
    change_one_value(finished.folder / "table.csv")
    assert names(finished.jobs_run_by("tables")) == EVERYTHING - PICTURES | {"summary"}
    assert not finished.read().equals(before)
    # What showed the earlier numbers is gone, and not left beside the new ones.
    kinds = {path.suffix for path in finished.results.rglob("*")}
    assert not kinds & {".png", ".xlsx", ".html"}
    assert not list(finished.results.rglob("*figures.parquet"))


def test_a_sweep_computes_only_its_new_runs_and_replicates(tmp_path):
    sweep = Workspace(tmp_path, models={"m": {"n_estimators": 5, "max_depth": [2]}})
    sweep.change(analysis={"null_replicates": 1})
    sweep.run("tables")
    sweep.change(models={"m": {"max_depth": [2, 3]}}, analysis={"null_replicates": 2})
    ran = sweep.jobs_run_by("tables")
    assert {job for job in ran if "depth-3" not in job} == {
        "d/m__max_depth-2/null-2",
        "d/m__max_depth-2/aggregate",
        "summary",
    }
    assert sweep.read("summary")["model"].nunique() == 2

    sweep.change(models={"m": {"max_depth": [3]}})
    assert sweep.jobs_run_by("tables") == {"summary"}
    assert set(sweep.read("summary")["model"]) == {"m__max_depth-3"}


def test_one_job_a_pair_gives_the_same_numbers_and_leaves_no_other_batch(finished):
    before = finished.read()
    finished.change(analysis={"pair_batches": "per_pair"})
    ran = names(finished.jobs_run_by("tables"))
    assert ran == {"pd2d-1-of-3", "pd2d-2-of-3", "pd2d-3-of-3", "aggregate", "summary"}
    pd.testing.assert_frame_equal(finished.read(), before, rtol=1e-12)
    assert not list(finished.results.rglob("*-of-2.parquet"))
    assert not finished.due("tables")
    finished.change(models={"m": {"max_depth": 2}})
    assert {"train", "pd2d-3-of-3", "aggregate"} < names(finished.jobs_run_by("tables"))


def test_no_module_is_imported_in_a_way_that_fingerprints_would_miss():
    sources = (ROOT / "workflow" / "scripts" / "hstat").rglob("*.py")
    lines = (line.strip() for path in sources for line in path.read_text("utf-8").splitlines())
    assert not [line for line in lines if line.startswith("from .")]


def test_a_file_as_the_target_leaves_no_results_of_the_earlier_model(finished):
    run = finished.results / "d/m"
    finished.change(models={"m": {"max_depth": 2}})
    finished.run("results/d/m/pairs.parquet")
    assert not [*finished.results.glob("summary.*"), *finished.results.glob("index.html")]
    finished.run()
    assert finished.read("summary")["strength"].equals(finished.read()["strength"])
    finished.change(models={"m": {"max_depth": 3}})
    assert "Removed results of 1 run" in finished.run("results/d/m/scores.parquet")
    assert (run / "scores.parquet").exists()
    assert not any((run / name).exists() for name in ("pairs.parquet", "report.html"))


def test_the_audit_refuses_tables_that_are_older_than_the_data(finished):
    table(seed=1).to_csv(finished.folder / "table.csv", index=False)
    finished.change(analysis={"scale": "log"})  # fails after the fit: not all is positive
    finished.run("tables", fails=True)
    audit = ("hstat", "audit", "results/d/m", "a", "b")
    assert "newer than its tables" in finished.run(command=audit, cores=0, fails=True)


def test_spare_replicates_stay_only_while_they_hold(finished):
    def replicates():
        return len(list(finished.results.glob("d/m/replicates/*/*.parquet")))

    finished.change(analysis={"null_replicates": 2, "bootstrap_replicates": 2})
    finished.run("tables")
    finished.change(analysis={"null_replicates": 1, "bootstrap_replicates": 0})
    finished.run("tables")
    assert replicates() == 4
    finished.change(models={"m": {"max_depth": 2}})
    finished.run("tables")
    assert replicates() == 1


def test_the_content_of_the_input_counts_and_its_date_does_not(finished, monkeypatch):
    path = finished.folder / "table.csv"
    os.utime(path, (time.time() + 60,) * 2)
    assert not finished.due("figures")

    monkeypatch.setattr(stamps, "_SETTLED_NS", 0)  # so that the hash is remembered
    job = stamps.Job("d/preprocess", {"code": "", "libraries": {}}, {"path": str(path)})
    before = stamps.Stamps(JobRecords(finished.results)).of(job)
    time.sleep(0.05)  # a tick of the file system's clock
    change_one_value(path)
    assert stamps.Stamps(JobRecords(finished.results)).of(job) != before


def test_the_dates_of_the_results_play_no_part(finished):
    for path in finished.results.rglob("*"):
        os.utime(path, (time.time() + zlib.crc32(path.name.encode()) % 2000 - 1000,) * 2)
    assert not finished.due("figures")
    finished.change(analysis={"rank_by": "H2"})
    assert names(finished.due("tables")) == {"aggregate", "summary"}


def test_a_model_file_that_is_replaced_by_an_older_one_is_explained_anew(tmp_path):
    model = {"model_type": "file", "path": "model.joblib", "trust_pickle": True}
    workspace, frame = Workspace(tmp_path, models={"m": model}), table()

    def pair_found_in(target):
        fitted = make_pipeline(PolynomialFeatures(), LinearRegression())
        joblib.dump(fitted.fit(frame[list("abc")], target), tmp_path / "model.joblib")
        os.utime(tmp_path / "model.joblib", (1e9, 1e9))
        workspace.run("tables")
        strongest = workspace.read().nlargest(1, "strength").iloc[0]
        return strongest["feature_1"] + strongest["feature_2"], strongest["method"]

    assert pair_found_in(frame.a * frame.b) == ("ab", "prediction")
    assert pair_found_in(frame.b * frame.c) == ("bc", "prediction")
