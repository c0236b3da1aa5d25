import hashlib
import importlib
import inspect
import json
import re
import shutil
import subprocess
import sys
import textwrap
import tomllib

import pandas as pd
import pytest
import yaml
from packaging.requirements import Requirement
from workspace import CONFIG, ROOT, Workspace, table

from hstat import cli
from hstat.config import resolve
from hstat.layout import DatasetFiles, RunFiles
from hstat.pipeline import resources
from hstat.pipeline.execution import _capped
from hstat.pipeline.job_records import JobRecords
from hstat.presentation import terminal
from hstat.presentation.comparison import ComparedRun, overviews
from hstat.presentation.numbers import number


def test_every_result_is_in_a_record_and_every_job_has_a_log(original):
    records = JobRecords(original.results)
    jobs = {job for scope in ("", "d", "d/m") for job in records.jobs_in(scope)}
    recorded = {records.folder(job) / file for job in jobs for file in records.get(job).files}
    assert recorded == set(original.files("."))
    assert set(original.logs()) == jobs - {"d/m/manifest"}


@pytest.fixture(scope="module")
def complete(tmp_path_factory):
    """A run with every stage."""
    analysis = {"null_replicates": 1, "bootstrap_replicates": 1, "grid_points": 4}
    models = {"m": {"model_type": "auto"}}
    workspace = Workspace(tmp_path_factory.mktemp("complete"), models=models, analysis=analysis)
    workspace.run("figures", cores=2)
    return workspace


def test_the_manual_names_every_column_and_key(complete):
    page = (ROOT / "docs/outputs.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"`(\w+)`", page)) | set("abcy")
    for path in complete.results.rglob("*.parquet"):
        if "plots" not in path.parts:
            columns = {re.sub("_(cv|train)$", "", name) for name in pd.read_parquet(path)}
            assert columns <= documented, path
    for name in ("d/dataset.json", "d/m/analysis.json"):
        assert set(json.loads((complete.results / name).read_bytes())) <= documented


def test_each_stage_gets_all_its_keywords_and_only_the_files_of_its_rule(complete, tmp_path):
    records = JobRecords(complete.results)
    for job in [*records.jobs_in("d"), *records.jobs_in("d/m")]:
        record, stage = records.get(job), job.split("/")[-1].partition("-")[0]
        if stage in ("manifest", "preprocess"):
            continue
        sandbox = tmp_path / job.replace("/", " ")
        for earlier in record.inputs:
            for file in records.get(earlier).files:
                copy = sandbox / earlier.rpartition("/")[0] / file
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(records.folder(earlier) / file, copy)
        stage = {"null": "replicate", "bootstrap": "replicate"}.get(stage, stage)
        run = importlib.import_module(f"hstat.stages.{stage}").run
        keywords = list(inspect.signature(run).parameters)[2:]
        assert sorted(record.stamp["settings"]) == sorted(keywords), job
        files = RunFiles(sandbox / "d/m") if "d/m" in job else DatasetFiles(sandbox / "d")
        run(files, 1, **record.stamp["settings"])


def test_a_run_ends_by_saying_what_it_found_and_where(original):
    strength = number(original.read()["pure_strength"][0])
    r2 = number(original.read("d/m/metrics").set_index("metric")["value"]["r2"])
    assert re.search(rf"a × b +Confirmed +<0.001 +{strength}", original.printed)
    for words in ("regression", f"R² = {r2}", "Report: results/d/m/report.html"):
        assert words in original.printed
    assert len(original.printed.splitlines()) < 25


def test_the_last_words_of_500_runs_fit_on_a_screen_or_two(original):
    (run,) = resolve(CONFIG).runs
    one = ComparedRun(original.results, "d", "m", "ok", None, run.settings)
    text = terminal.last_words([one] * 500, overviews([one]) * 500)
    assert len(text.splitlines()) < 55
    assert "480 more" in text


def test_the_manifest_says_what_the_run_was_made_from(original):
    manifest = json.loads((original.results / "d" / "m" / "manifest.json").read_bytes())
    content = (original.folder / "table.csv").read_bytes()
    assert manifest["inputs"] == [
        {"path": "table.csv", "sha256": hashlib.sha256(content).hexdigest()}
    ]
    assert resolve(manifest["settings"]).runs == resolve(CONFIG).runs
    assert manifest["versions"]["pandas"] == pd.__version__
    assert manifest["stages"]["train"]["seconds"] > 0


def test_a_users_config_replaces_the_example(original):
    assert set(original.read("summary")["dataset"]) == {"d"}


def test_a_pair_that_the_model_has_not_learnt_is_not_given_a_size(finished):
    finished.change(models={"m": {"max_depth": 1}})
    printed = finished.run("tables")
    first = finished.read().iloc[0]
    assert (first["confirmed"], first["not_learnt"], first["strength"]) == (True, True, 0)
    assert "learnt" in printed


def test_as_a_module_it_takes_a_table_from_one_rule_and_gives_results_to_another(tmp_path):
    parent = Workspace(tmp_path)
    (tmp_path / "table.csv").rename(tmp_path / "raw.csv")
    snakefile = f"""
        import shutil

        rule publish:
            input: "results/d/m/pairs.parquet"
            output: "results/published.parquet"
            run: shutil.copy(input[0], output[0])

        rule clean:
            input: "raw.csv"
            output: "table.csv"
            run: shutil.copy(input[0], output[0])

        module interactions:
            snakefile: {(ROOT / "Snakefile").as_posix()!r}
            config: {CONFIG!r}

        use rule * from interactions as hstat_*
    """
    (tmp_path / "Snakefile").write_text(textwrap.dedent(snakefile))
    parent.run("--force-use-threads", command=["snakemake"])
    first = parent.read("published")
    assert first.equals(parent.read())
    assert "Nothing to be done" in parent.run(command=["snakemake"])

    table(seed=1).to_csv(tmp_path / "raw.csv", index=False)
    parent.run("--force-use-threads", command=["snakemake"])
    assert not parent.read("published").equals(first)

    # Without threads, each job is a Snakemake of its own, as on a cluster.
    (parent.results / "d" / "m" / "pairs.parquet").unlink()
    assert parent.jobs_run_by(command=["snakemake"]) == {"d/m/aggregate"}


def test_one_big_run_gets_every_core_and_each_of_many_gets_one(tmp_path):
    (tmp_path / "big.csv").write_bytes(bytes(10_000_000))
    table().to_csv(tmp_path / "small.csv")
    paths = {name: str(tmp_path / f"{name}.csv") for name in ("small", "big")}
    datasets = {name: {"path": path, "target_column": "y"} for name, path in paths.items()}
    small, big = resolve(CONFIG | {"datasets": datasets}).runs
    both = resources.effort(small) + resources.effort(big)
    assert [resources.threads(run, 8, both) for run in (small, big)] == [1, 8]
    assert resources.threads(big, 8, both, side_by_side=2) == 4
    assert [resources.threads(big, 8, runs * both) for runs in (3, 10)] == [2, 1]
    assert resources.megabytes(big) > 1000 * resources.megabytes(small)


def test_a_job_holds_every_thread_pool_to_its_threads():
    import pyarrow
    import sklearn.ensemble  # noqa: F401  (it brings OpenMP)
    from threadpoolctl import threadpool_info

    usual = pyarrow.cpu_count()
    for threads in (2, 1):
        with _capped(threads):
            assert {pool["num_threads"] for pool in threadpool_info()} == {threads}
            assert pyarrow.cpu_count() == threads
    pyarrow.set_cpu_count(usual)


def test_the_conda_environment_has_the_packages_dependencies():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    *conda, pip = yaml.safe_load((ROOT / "workflow/envs/hstat.yaml").read_text())["dependencies"]
    listed = {Requirement(line.replace("-base", "")) for line in conda + pip["pip"]}
    missing = {Requirement(line) for line in project["dependencies"]} - listed
    of_snakemakes_process = {"psutil", "pydantic", "pygments", "snakemake"}
    assert {requirement.name for requirement in missing} == of_snakemakes_process


@pytest.mark.parametrize("arguments", [["--help"], ["run", "my.yaml"]])
def test_help_and_a_rerun_with_nothing_to_do_load_no_heavy_library(finished, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "hstat", *arguments]
    done = subprocess.run(command, cwd=finished.folder, capture_output=True, check=True)
    modules = {line.rpartition(b"|")[2].strip() for line in done.stderr.splitlines()}
    assert b"hstat.cli" in modules
    assert not modules & {b"sklearn", b"matplotlib", b"pandas", b"numba"}


def test_init_passes_on_the_reading_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.txt").write_text("".join(f"{i % 7}|{i % 5}|{i % 3}\n" for i in range(30)))
    names = ["--column-names", "a", "b", "y", "--missing-values", "-200"]
    cli.main(["init", "t.txt", "--target", "y", "--task", "regression", *names])
    (run,) = resolve(yaml.safe_load((tmp_path / "config.yaml").read_text("utf-8"))).runs
    assert (run.table["task"], run.table["column_names"]) == ("regression", ["a", "b", "y"])
    with pytest.raises(SystemExit, match="exists already"):
        cli.main(["init", "t.txt", "--target", "y"])


def test_audit_prints_the_pairs_statistics_and_writes_its_rows(finished, monkeypatch, capsys):
    monkeypatch.chdir(finished.folder)
    cli.main(["audit", "results/d/m", "a", "b"])
    printed = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines())
    assert float(printed["H2"]) == pytest.approx(finished.read()["H2"][0])
    assert len(pd.read_parquet("audit_a_b.parquet")) == 80
    (finished.folder / "audit_a_b.parquet").write_text("mine")
    cli.main(["audit", "results/d/m", "a", "b"])
    assert [path.read_text() for path in finished.folder.glob("audit_a_b.*.parquet")] == ["mine"]
    with pytest.raises(SystemExit, match="no feature 'z'"):
        cli.main(["audit", "results/d/m", "a", "z"])
