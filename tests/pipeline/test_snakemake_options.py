"""Snakemake's own options do what its users expect."""

import csv
import json
import zipfile

import pytest
from workspace import names

RUN = "results/d/m"


def test_a_dry_run_gives_the_true_reasons_and_changes_no_result(finished):
    finished.change(models={"m": {"max_depth": 2}})
    (finished.results / "d/m/background.parquet").unlink()
    before = finished.files(".")
    assert {"train", "grid"} < names(finished.due())
    for words in (
        "d/m/train is due: settings have changed: 'max_depth'",
        "d/m/grid is due: background.parquet is missing",
        f"Updated input files: {RUN}/.hstat/train/stamp.json",
        "Input files updated by another job",
    ):
        assert words in finished.printed
    assert finished.files(".") == before

    finished.change(models={"m": {"max_depth": 5}})
    assert "train" not in names(finished.due())


def test_a_dry_run_of_a_new_config_writes_nothing(finished):
    assert "preprocess" in finished.run("--dry-run", "--config", "results_dir=new")
    assert not (finished.folder / "new").exists()


def test_the_summary_lists_each_result_with_its_rule_and_plan(finished):
    finished.change(analysis={"grid_points": 5})
    lines = [line for line in finished.snakemake("--summary").splitlines() if "\t" in line]
    rows = {row["output_file"]: row for row in csv.DictReader(lines, delimiter="\t")}
    seen = {
        name: (rows[f"{RUN}/{name}"]["rule"], rows[f"{RUN}/{name}"]["plan"])
        for name in ("model.joblib", "grid.parquet", "pairs.parquet")
    }
    assert seen == {
        "model.joblib": ("train", "no update"),
        "grid.parquet": ("grid", "update pending"),
        "pairs.parquet": ("aggregate", "update pending"),
    }


def test_list_changes_names_the_files_whose_settings_changed(finished):
    assert "d/m/grid" in finished.jobs_run_by("-f", f"{RUN}/grid.parquet")  # for its metadata
    assert "grid.parquet" not in finished.snakemake("--list-changes", "params")
    finished.change(analysis={"grid_points": 5})
    listed = finished.snakemake("--list-changes", "params")
    assert f"{RUN}/grid.parquet" in listed
    assert "model.joblib" not in listed


def test_the_file_graph_shows_the_real_files(finished):
    graph = finished.snakemake("--filegraph")
    for name in ("processed.parquet", "model.joblib", "pd1d.parquet", "report.html"):
        assert name in graph


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["-f", f"{RUN}/pd1d.parquet"], {"pd1d"}),
        (["-f", f"{RUN}/plots/top_pairs.png"], {"plots"}),
        (["tables", "-R", f"{RUN}/pairs.parquet"], {"aggregate", "summary"}),
        (["tables", "-R", "pd2d"], {"pd2d-1-of-2", "pd2d-2-of-2", "aggregate", "summary"}),
    ],
)
def test_forcing_a_file_or_a_rule_reruns_it(finished, arguments, expected):
    assert names(finished.due(*arguments)) == expected


def test_touch_accepts_new_settings_but_not_an_edited_file(finished):
    before = finished.files(".")
    finished.change(models={"m": {"max_depth": 2}})
    (finished.results / "d/m/workbook.xlsx").write_bytes(b"mine")
    assert finished.jobs_run_by("figures", "--touch") <= {"d/m/workbook"}
    assert finished.files(".")[finished.results / "d/m/model.joblib"] in before.values()
    assert finished.due("figures") == {"d/m/workbook"}
    stages = json.loads((finished.results / "d/m/manifest.json").read_bytes())["stages"]
    assert stages["train"]["touched"] == "settings have changed: 'max_depth'"


def test_until_stops_there_and_leaves_no_page_of_the_earlier_tables(finished):
    finished.change(models={"m": {"max_depth": 2}})
    ran = names(finished.jobs_run_by("--until", "aggregate"))
    assert {"train", "aggregate"} < ran
    assert not ran & {"plots", "report", "summary"}
    assert not {path.suffix for path in finished.files(".")} & {".png", ".xlsx", ".html"}
    assert not list(finished.results.glob("summary.*"))


def test_delete_all_output_spares_the_exports_and_the_users_bytes(finished):
    for count in (1, 2):
        assert finished.jobs_run_by("export") == {"d/m/export"}
        assert len(list((finished.results / "d/m/exports").iterdir())) == count
    exports = finished.files("d/m/exports")
    (finished.results / "d/m/workbook.xlsx").write_bytes(b"my edits")
    (finished.results / "d/m/plots/mine.png").write_bytes(b"my picture")

    before = finished.files(".")
    finished.snakemake("export", "--delete-all-output", "--dry-run")
    assert finished.files(".") == before

    finished.snakemake("export", "--delete-all-output")
    left = finished.files(".")
    assert exports.items() <= left.items()
    assert sorted(left[path] for path in left.keys() - exports) == [b"my edits", b"my picture"]


def test_the_report_holds_the_figures_with_their_captions(finished):
    finished.snakemake("--report", "report.zip")
    with zipfile.ZipFile(finished.folder / "report.zip") as archive:
        files = {name.rpartition("/")[2] for name in archive.namelist()}
        page = archive.read("report/report.html").decode()
    assert {"top_pairs.png", "workbook.xlsx"} <= files
    caption = finished.read("d/m/figures").set_index("name")["caption"]["top_pairs"]
    assert " ".join(caption.split()[:4]) in page


def test_there_is_no_lint(original):
    assert "good condition" in original.snakemake("--lint")
