"""hstat removes and replaces only the bytes that it wrote."""

import os

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from workspace import CONFIG, Workspace, names, table

from hstat.config import resolve
from hstat.pipeline import preflight
from hstat.pipeline.job_records import JobRecords
from hstat.pipeline.publishing import publish
from hstat.pipeline.stamps import Job
from hstat.storage import sha256_of


def test_an_input_that_is_also_an_output_is_refused(tmp_path):
    datasets = {"d": {"path": "./summary.xlsx", "target_column": "y"}}
    workspace = Workspace(tmp_path, results_dir=".", datasets=datasets)
    table().to_excel(tmp_path / "summary.xlsx", index=False)
    content = (tmp_path / "summary.xlsx").read_bytes()
    assert "is an input, and also a result" in workspace.run("tables", fails=True)
    assert (tmp_path / "summary.xlsx").read_bytes() == content


@pytest.mark.parametrize(
    ("path", "is_refused"),
    [
        ("results/runs.parquet", True),
        ("results/Summary.XLSX", True),
        ("results/d/../d/raw.parquet", True),
        ("results/d/m/pd2d/surfaces/1-of-2.parquet", True),
        ("results/d/m/workbook.xlsx", True),
        ("results/d/table.csv", False),
        ("results/logs/sensor.csv", False),
        ("results/d/m/exports/one/repro_inputs/table.csv", False),
        ("results/other/processed.parquet", False),
    ],
)
def test_every_result_is_refused_as_an_input_and_nothing_else_is(path, is_refused):
    study = resolve(CONFIG | {"datasets": {"d": {"path": path, "target_column": "y"}}})
    assert bool(list(preflight.overwritten_inputs(study, None))) == is_refused
    assert bool(list(preflight.overwritten_inputs(resolve(CONFIG), path))) == is_refused


def test_files_in_the_way_are_kept_and_named(tmp_path):
    workspace = Workspace(tmp_path)
    mine = ["index.html", "logs/summary.log", "d/m/plots/top_pairs.png", "d/m/manifest.json"]
    for name in mine:
        (workspace.results / name).parent.mkdir(parents=True, exist_ok=True)
        (workspace.results / name).write_text(f"my {name}")
    workspace.run("tables")
    assert (workspace.results / "index.html").read_text() == "my index.html"
    printed = workspace.run()
    kept = {path.read_text() for path in workspace.results.rglob("kept/*")}
    assert kept == {f"my {name}" for name in mine}
    assert "results/index.html is kept as results/kept/index." in printed


def test_an_edited_workbook_survives_new_tables(finished):
    workbook = finished.results / "d/m/workbook.xlsx"
    workbook.write_bytes(edited := workbook.read_bytes() + b"edit")
    finished.change(models={"m": {"max_depth": 2}})
    assert "workbook.xlsx is kept as" in finished.run("tables")
    assert not workbook.exists()
    assert [path.read_bytes() for path in finished.results.glob("d/m/kept/*.xlsx")] == [edited]


def test_damaged_and_edited_files_are_made_again_and_a_stray_one_is_ignored(finished):
    pairs, processed = finished.read(), finished.read("d/processed")
    stray = finished.results / "d/m/pd2d/surfaces/1-of-3.parquet"
    stray.write_text("no parquet")
    os.truncate(finished.results / "d/m/pairs.parquet", 100)
    processed.assign(a=0.0).to_parquet(finished.results / "d/processed.parquet")
    assert {"preprocess", "aggregate", "report"} < names(finished.jobs_run_by())
    assert "edited or damaged: 'd/m/aggregate', 'd/preprocess'" in finished.printed
    pd.testing.assert_frame_equal(finished.read(), pairs, check_exact=True)
    pd.testing.assert_frame_equal(finished.read("d/processed"), processed, check_exact=True)
    assert stray.read_text() == "no parquet"


STEPS = st.tuples(
    st.sampled_from(["first", "second", "edit", "withdraw", "put_back", "discard"]),
    st.sampled_from(["a.txt", "sub/b.txt", "c.txt", "outdated/a.txt"]),
)


@given(st.lists(STEPS, max_size=12))
def test_no_order_of_events_loses_what_a_user_wrote(tmp_path_factory, steps):
    root = tmp_path_factory.mktemp("results")
    records, mine = JobRecords(root), {}
    (root / ".hstat").mkdir()
    for number, (step, name) in enumerate(steps):
        if step == "edit":
            path = root / name
            path.parent.mkdir(exist_ok=True)
            before = path.read_text() if path.exists() else None
            if before in mine and not any(one.read_text() == before for one in root.glob("kept/*")):
                del mine[before]  # the user's own overwriting
            path.write_text(text := f"edit {number:02}")
            mine[text] = path
        elif step in ("first", "second"):
            written = []
            for file in {"first": ["a.txt", "sub/b.txt"], "second": ["c.txt"]}[step]:
                (root / file).parent.mkdir(exist_ok=True)
                partial = root / f"{file}.partial"
                partial.write_text(f"ours {number:02}")
                written.append([str(root / file), str(partial), 7, sha256_of(partial)])
            inputs = [str(root / "a.txt")] * (step == "second")
            job = Job(step, {"name": step}, {})
            publish(records, {}, job, {}, inputs, 1, written=written, seconds=0, versions={})
        else:
            getattr(records, step)("first")
        assert set(mine) <= {path.read_text() for path in root.rglob("*.txt")}
