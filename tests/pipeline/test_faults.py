import os
import signal
import time
from contextlib import suppress

import pandas as pd
import psutil
import pytest
from workspace import Workspace, table

from hstat.storage import PARTIAL_PREFIX

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def workers_of(process):
    with suppress(psutil.NoSuchProcess):  # Snakemake has short-lived children of its own
        children = psutil.Process(process.pid).children()
        return [child for child in children if "spawn_main" in " ".join(child.cmdline())]


def start_and_hold(workspace, target="tables", first="model.joblib", held="training.json"):
    """Start a run with a job that waits for ever, halfway through writing its files."""
    (workspace.results / "d" / "m" / first).unlink()
    process = workspace.start(target, "--cores", "1", start_new_session=True)
    (worker,) = wait_for(lambda: workers_of(process))
    # Opening a named pipe blocks until someone reads it.
    prefix = f"{PARTIAL_PREFIX}{worker.pid}-"
    os.mkfifo(workspace.results / "d" / "m" / f"{prefix}{held}")
    first = workspace.results / "d" / "m" / first
    wait_for(first.with_name(prefix + first.name).exists)
    return process, worker


@posix_only
@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda run, worker: os.killpg(run.pid, signal.SIGINT), "Interrupted"),
        (lambda run, worker: run.send_signal(signal.SIGINT), "Interrupted"),
        (lambda run, worker: worker.kill(), "In train: Its process was killed"),
        (lambda run, worker: run.kill(), ""),
    ],
    ids=["Ctrl-C", "interrupt of Snakemake alone", "kill -9 of a worker", "kill -9 of Snakemake"],
)
def test_after_a_kill_no_worker_is_left_and_the_same_command_finishes(finished, fault, words):
    expected = finished.read()
    process, worker = start_and_hold(finished)
    fault(process, worker)
    printed = process.communicate()[0]
    assert process.returncode != 0
    assert words in printed
    assert "Traceback" not in printed
    wait_for(lambda: not is_alive(worker))
    assert "d/m/train" in finished.jobs_run_by("tables")
    pd.testing.assert_frame_equal(finished.read(), expected, check_exact=True)
    assert not list(finished.results.rglob(f"{PARTIAL_PREFIX}*"))


@posix_only
def test_a_second_run_in_the_folder_is_refused(finished):
    process, _ = start_and_hold(finished)
    try:
        assert "Another run is writing to results" in finished.run("tables", fails=True)
        assert process.poll() is None
    finally:
        process.kill()
        process.communicate()


@posix_only
def test_a_write_that_fails_halfway_leaves_no_partial_file_and_is_made_up_for(finished):
    """A limit on the size of files stands in for a full disk."""
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    model = finished.results / "d" / "m" / "model.joblib"
    expected = model.read_bytes()
    model.unlink()
    finished.environment["PYTHONDONTWRITEBYTECODE"] = "1"  # or Python would keep half of it
    printed = finished.run("tables", fails=True, preexec_fn=limit)
    assert "Check the free disk space" in printed
    assert not model.exists()
    assert not list(finished.results.rglob(f"{PARTIAL_PREFIX}*"))
    finished.run("tables")
    assert model.read_bytes() == expected


def test_each_bad_dataset_fails_alone_with_one_message(tmp_path):
    bad = {
        "absent": ({"path": "absent.csv"}, "absent.csv"),
        "column": ({"target_column": "yy"}, "'yy'"),
        "rows": ({"path": "short.csv"}, "at least 10"),
        "features": ({"feature_cols": ["a"]}, "at least 2"),
        "text": ({"path": "text.csv", "task": "regression"}, "text.csv"),
        "one_class": ({"path": "same.csv"}, "same.csv"),
    }
    good = {"path": "table.csv", "target_column": "y"}
    datasets = {"d": good} | {name: good | keys for name, (keys, _) in bad.items()}
    workspace = Workspace(tmp_path, datasets=datasets, models={"m": {"n_estimators": [2, 3]}})
    table(rows=5).to_csv(tmp_path / "short.csv", index=False)
    table().assign(y=["low", "high"] * 40).to_csv(tmp_path / "text.csv", index=False)
    table().assign(y="same").to_csv(tmp_path / "same.csv", index=False)

    printed = workspace.snakemake("tables", fails=True)

    assert "12 of 14 runs failed" in printed
    before, _, failures = printed.partition("12 of 14 runs failed.")
    assert len(failures.strip().splitlines()) == len(bad)
    assert before.count("d/m__n_estimators-2: ") == 1
    assert "Error" not in before
    summary = workspace.read("runs").groupby("dataset").first()
    assert summary["status"].to_dict() == {"d": "ok"} | dict.fromkeys(bad, "failed")
    for name, (_, words) in bad.items():
        assert words in summary.loc[name, "error"]
        assert printed.count(summary.loc[name, "error"]) == 1


def test_a_failure_leaves_earlier_results_and_its_repair_refits_nothing(finished):
    before = finished.files()
    finished.change(datasets={"d": {"target_column": "absent"}})
    printed = finished.run(fails=True)
    assert "Top pairs" not in printed
    assert finished.files() == before
    assert set(finished.read("runs")["status"]) == {"failed"}

    finished.change(datasets={"d": {"target_column": "y"}})
    assert finished.jobs_run_by() == {"summary", "summary_pages"}


@pytest.mark.parametrize(
    ("command", "change", "words"),
    [
        ("snakemake", {"analysis": {"grid_point": 5}}, "Did you mean `grid_points`?"),
        ("run", {"models": {"late": {"max_dept": 5}}}, "Did you mean `max_depth`?"),
    ],
)
def test_a_fault_in_the_config_stops_everything_before_any_job(finished, command, change, words):
    before = finished.files(".")
    finished.change(datasets={"new": {"path": "table.csv", "target_column": "y"}}, **change)
    printed = getattr(finished, command)(fails=True)
    (message,) = [line for line in printed.splitlines() if not line.startswith("Using workflow")]
    assert words in message
    assert finished.files(".") == before


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_during_the_figures_leaves_no_earlier_page_beside_the_new_tables(finished, number):
    before = finished.read()
    finished.change(models={"m": {"max_depth": 2}})
    process, _ = start_and_hold(finished, "all", "plots/top_pairs.png", "figures.parquet")
    process.send_signal(number)
    process.communicate()
    assert not finished.read().equals(before)
    for name in ("d/m/report.html", "d/m/workbook.xlsx", "summary.xlsx", "index.html"):
        assert not (finished.results / name).exists()
    assert (finished.results / "d/m/outdated/report.html").exists()
    finished.run("tables")
    assert not {path.suffix for path in finished.files(".")} & {".png", ".xlsx", ".html"}
    assert finished.read("summary")["strength"].equals(finished.read()["strength"])


def test_a_failure_after_a_new_fit_leaves_the_earlier_results_but_not_as_current(finished):
    before = finished.files()
    finished.change(models={"m": {"model_type": "gradient_boosting"}}, analysis={"scale": "log"})
    assert "The run failed" in finished.run(fails=True)  # the predictions are not all positive
    after = finished.files()
    changed = {path.name for path in before if after.get(path) != before[path]}
    assert "model.joblib" in changed
    assert not changed & {"pd1d.parquet", "pairs.parquet", "report.html", "top_pairs.png"}

    finished.change(analysis={"scale": "probability"})
    due = finished.due()
    assert {"d/m/pd1d", "d/m/overall", "d/m/report"} < due
    assert "d/m/train" not in due
