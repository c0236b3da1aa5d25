"""The manual's commands and examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import docx
import pandas as pd
import pytest
import yaml

from hstat.config import resolve

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")])


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def follow(page, folder):
    """Do as a reader does: save the named configs, and run the commands and the Python."""
    program = ""
    for language, text in blocks(ROOT / page):
        if language == "yaml" and (name := re.match(r"# (\S+\.yaml)\n", text)):
            (folder / name[1]).write_text(text, encoding="utf-8")
        if language == "python":
            program += text
        for line in text.splitlines() if language == "console" else ():
            python(folder, "-m", *shlex.split(line, comments=True))
    return python(folder, "-c", program)


def python(folder, *arguments):
    done = subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(ROOT / "data", folder / "data")
    return folder


def confirmed(path):
    pairs = pd.read_parquet(path).query("confirmed")
    return {frozenset(pair) for pair in pairs[["feature_1", "feature_2"]].to_numpy()}


def test_the_example_runs_and_finds_its_two_interactions(checkout):
    python(checkout, "-m", "snakemake", "--cores", "2", "--snakefile", str(ROOT / "Snakefile"))
    assert len(pd.read_parquet(checkout / "results/runs.parquet").query("status == 'ok'")) == 3
    assert confirmed(checkout / "results/reactor/auto/pairs.parquet") == {
        frozenset(["temperature", "pressure"]),
        frozenset(["catalyst", "time"]),
    }


def test_the_walkthrough_and_the_checks_of_its_numbers(checkout):
    printed = follow("docs/walkthrough.md", checkout)
    assert re.search(r"temperature +pressure", printed)
    (export,) = (checkout / "results/reactor/boosting/exports").iterdir()
    assert (export / "plots/top_pairs.pdf").is_file()
    follow("docs/outputs.md", checkout)
    (audit,) = checkout.glob("audit_*.parquet")
    page = (ROOT / "docs/outputs.md").read_text(encoding="utf-8")
    assert set(pd.read_parquet(audit)) <= set(re.findall(r"`(\w+)`", page))


def test_the_chinese_walkthrough_goes_from_a_panel_to_a_word_file(checkout):
    follow("docs/walkthrough.zh.md", checkout)
    run = checkout / "results/省级面板/auto"
    assert confirmed(run / "pairs.parquet") == {frozenset(["研发投入", "环境规制"])}
    (paper,) = run.glob("exports/*/paper.docx")
    assert "研发投入强度" in " ".join(one.text for one in docx.Document(paper).paragraphs)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_examples_run(page, tmp_path):
    assert "strength" in follow(page, tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_configs_are_valid_and_links_lead_somewhere(page, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "data", "data")
    Path("models").mkdir()
    Path("models/booster.json").touch()
    dataset = {"datasets": {"d": {"path": "data/reactor.csv", "target_column": "yield"}}}
    for language, text in blocks(page):
        config = yaml.safe_load(text) if language == "yaml" else {}
        if config.keys() & {"datasets", "models", "analysis", "report"}:
            assert resolve(dataset | config).runs
    text = page.read_text(encoding="utf-8")
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
