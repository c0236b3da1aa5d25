import hashlib
import importlib
import inspect
import json
import subprocess
import sys
import textwrap
import tomllib
import zipfile

import pandas as pd
import pytest
import yaml
from packaging.requirements import Requirement
from workspace import CONFIG, ROOT, Workspace, table

from hstat import cli
from hstat.config import resolve
from hstat.pipeline import digest
from hstat.pipeline.execution import _capped
from hstat.pipeline.plan import Plan
from hstat.pipeline.resources import Shares
from hstat.pipeline.stage_table import STAGES


@pytest.mark.parametrize("stage", STAGES)
def test_the_stage_table_gives_each_stage_exactly_its_keywords(stage):
    parameters = inspect.signature(importlib.import_module(f"hstat.stages.{stage}").run).parameters
    keywords = [name for name, one in parameters.items() if one.kind is one.KEYWORD_ONLY]
    assert sorted(STAGES[stage].settings) == sorted(keywords)


def test_every_result_is_in_a_receipt_and_every_job_has_a_log(original):
    receipts = original.receipts()
    recorded = {
        original.results.joinpath(*name.split("/")[:-1], file)
        for name, receipt in receipts.items()
        for file in receipt["files"]
    }
    files = (path for path in original.results.rglob("[!.]*.*") if path.is_file())
    results = {path for path in files if path.parent.name not in ("logs", ".receipts")}
    assert results - recorded == {original.results / "d" / "m" / "manifest.json"}
    assert len(list(original.results.rglob("logs/*.log"))) == len(receipts)


def test_a_run_ends_by_saying_what_it_found_and_where(original):
    strength = original.read()["strength"][0]
    r2 = original.read("d/m/metrics").set_index("metric")["value"]["r2"]
    for words in ("regression", f"r2 {r2:.3g}", f"a x b  {strength:.3g}", "null_replicates"):
        assert words in original.printed
    assert "report.html" in original.printed
    assert len(original.printed.splitlines()) < 25


def test_the_last_words_of_500_runs_fit_on_a_screen_or_two(original):
    findings = original.receipts()["d/m/aggregate"]["findings"]
    many = [digest.Finding(f"d{number}/m", ["Task."], **findings) for number in range(500)]
    text = digest.findings_text(many, original.results, "all")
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


def test_a_model_without_interactions_is_not_given_top_pairs(finished):
    finished.change(models={"m": {"max_depth": 1}})
    printed = finished.run("tables")
    assert "No pair interacts" in printed
    assert "a x b" not in printed


def test_snakemake_finds_no_lint(original):
    assert "good condition" in original.snakemake("--lint")


def test_each_export_is_a_new_folder(finished):
    for count in (1, 2):
        assert finished.jobs_run_by("export") == {"d/m/export"}
        assert len(list((finished.results / "d" / "m" / "exports").iterdir())) == count


def test_snakemakes_report_holds_the_figures_with_their_captions(finished):
    finished.snakemake("--report", "report.zip")
    with zipfile.ZipFile(finished.folder / "report.zip") as archive:
        names = {name.rpartition("/")[2] for name in archive.namelist()}
        page = archive.read("report/report.html").decode()
    assert {"top_pairs.png", "workbook.xlsx"} <= names
    caption = finished.read("d/m/figures").set_index("name")["caption"]["top_pairs"]
    assert " ".join(caption.split()[:4]) in page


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


def test_one_big_run_gets_every_core_and_each_of_many_gets_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "big.csv").write_bytes(bytes(10_000_000))
    workspace = Workspace(tmp_path, models={"m": {"random_state": list(range(10))}})
    workspace.change(datasets={"big": {"path": "big.csv", "target_column": "y"}})
    plan = Plan(resolve(workspace.config))
    small, big = (plan.runs[name, "m__random_state-0"] for name in ("d", "big"))

    mixed = Shares([small.run, big.run], cores=8)
    assert [mixed.threads(big[stage]) for stage in ("train", "overall", "pd2d")] == [8, 8, 4]
    assert Shares([big.run] * 3, cores=8).threads(big["train"]) == 2
    assert mixed.threads(small["train"]) == 1
    assert mixed.megabytes(big.run) > 1000 * mixed.megabytes(small.run)
    assert Shares([jobs.run for jobs in plan.runs.values()], cores=8).threads(big["train"]) == 1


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
    with pytest.raises(SystemExit, match="no feature 'z'"):
        cli.main(["audit", "results/d/m", "a", "z"])
