import re
import shutil
from copy import deepcopy
from html import unescape

import pandas as pd
import pytest
from reported import additive, reported, table

from hstat.layout import ResultFiles
from hstat.presentation import terminal
from hstat.presentation.numbers import number
from hstat.stages import summary, summary_pages

FORESTS = {f"seed #{seed}": {"n_estimators": 10, "random_state": seed} for seed in (1, 2)}
ERROR = "=no column <b>y</b>"


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Two forests, a tested model with fewer pairs, and an additive model."""
    folder = tmp_path_factory.mktemp("sweep")
    options = {name: {"model": model, "cv_folds": 2} for name, model in FORESTS.items()}
    options["tested"] = {"null_replicates": 2, "max_pair_features": 3}
    options["stumps"] = {"model": {"model_type": "gradient_boosting", "max_depth": 1}}
    runs = {}
    for name, chosen in options.items():
        run = reported(folder / "scratch", table(), **chosen)
        shutil.copytree(run.files.folder, folder / "results" / "数据" / name)
        for path in run.files.dataset.folder.glob("*.*"):
            shutil.copy(path, folder / "results" / "数据")
        entry = {"dataset": "数据", "model": name, "status": "ok", "error": None}
        runs[name] = entry | {"settings": run.settings}
    runs["failed"] = runs["tested"] | {"dataset": "bad", "status": "failed", "error": ERROR}
    return folder / "results", runs


def summarise(sweep, names, language="en"):
    folder, runs = sweep
    chosen = [runs[name] for name in names]
    summary.run(ResultFiles(folder), 1, runs=chosen)
    summary_pages.run(ResultFiles(folder), 1, runs=chosen, language=language)
    return (
        pd.read_parquet(folder / "summary.parquet"),
        pd.read_excel(folder / "summary.xlsx", sheet_name=None, engine="openpyxl"),
        (folder / "index.html").read_text(encoding="utf-8"),
    )


def test_the_summary_holds_the_given_runs_and_no_others(sweep):
    pairs, book, page = summarise(sweep, [*FORESTS, "tested", "failed"])
    assert list(pairs["model"].unique()) == [*FORESTS, "tested"]
    assert "stumps" not in page
    runs = book["运行概览"].query("status == 'ok'").set_index("model")
    for name, rows in pairs.groupby("model"):
        folder = sweep[0] / "数据" / name
        own = pd.read_parquet(folder / "pairs.parquet")
        pd.testing.assert_frame_equal(rows[own.columns].reset_index(drop=True), own)
        for metric, value in pd.read_parquet(folder / "metrics.parquet").values[:, :2]:
            assert runs.loc[name, metric] == value
        for sheet, column in (("排名对比", "rank"), ("交互强度对比", "strength")):
            assert book[sheet].loc[0, name] == own.loc[0, column]
    assert 'href="%E6%95%B0%E6%8D%AE/seed%20%231/report.html"' in page


def test_models_agree_on_the_real_pair_alone(sweep):
    _, book, page = summarise(sweep, [*FORESTS, "tested"])
    agreed = book["模型间一致性"].query("agreed")
    assert agreed[["feature_1", "feature_2", "runs_in_top"]].values.tolist() == [["a", "b", 3]]
    assert agreed["runs_confirmed"].item() == page.count("<li>a × b <") == 3
    assert page.count("<b>✓ 1</b>") == page.count("<b>✓") == 3


def test_the_best_run_is_the_best_in_cross_validation(sweep):
    _, book, page = summarise(sweep, [*FORESTS, "tested"])
    runs = book["运行概览"].set_index("model")
    best = runs["r2_cv"].idxmax()
    assert runs.index[runs["best"]].tolist() == [best]
    assert re.findall(r'>([^<]*)</a>\s*<span class="best">', page) == [best]
    assert f"Best by cross-validation: '数据/{best}'" in last_words(sweep)
    assert not summarise(sweep, ["seed #1", "tested"])[1]["运行概览"]["best"].any()


def last_words(sweep):
    return (sweep[0] / "summary.txt").read_text(encoding="utf-8")


def test_the_terminal_leads_with_the_confirmed_pair(sweep, monkeypatch):
    pairs, _, _ = summarise(sweep, ["seed #1"])
    first, second, *_ = last_words(sweep).splitlines()
    assert first.endswith(": One interaction was confirmed.")
    assert second.startswith("  a × b: As ")
    size = re.escape(number(pairs["pure_strength"][0]))
    assert re.search(rf"a × b +Confirmed +<0.001 +{size} ", last_words(sweep))
    monkeypatch.setattr(terminal, "_MOST_IN_FULL", 1)
    summarise(sweep, [*FORESTS, "failed"])
    assert len(re.findall(r"seed #\d +1 +a × b +CV R²", last_words(sweep))) == 2


def test_the_terminal_speaks_the_reports_language(sweep):
    folder, runs = sweep
    chinese = deepcopy(runs["tested"])
    chinese["settings"]["report"]["language"] = "zh"
    summary.run(ResultFiles(folder), 1, runs=[chinese])
    assert "检验确认 1 对特征存在交互作用" in last_words(sweep)
    assert not re.search(r"\b(the|of|is)\b", last_words(sweep))


def test_each_dataset_is_compared_alone(sweep):
    folder, runs = sweep
    other = reported(folder.parent, additive(), dataset={"labels": {"a": "Dose"}})
    other.files.folder.rename(folder / "data" / "dataset")
    names = {"dataset": "data", "model": "dataset", "settings": other.settings}
    runs["elsewhere"] = runs["stumps"] | names
    _, book, page = summarise(sweep, ["elsewhere", *FORESTS])
    agreement = book["模型间一致性"][["dataset", "runs", "runs_confirmed"]]
    assert agreement.values.tolist() == [["data", 1, 0], ["数据", 2, 2]]
    order = ["<h2>data</h2>", "No interaction was confirmed", "<h2>数据", "The data confirm a × b."]
    assert sorted(order, key=page.index) == order


def test_a_model_without_interactions_agrees_with_nothing(sweep):
    _, book, page = summarise(sweep, [*FORESTS, "stumps"])
    assert not book["模型间一致性"]["agreed"].any()
    assert page.count("weak model") == book["运行概览"]["weak_model"].sum() >= 1


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_summary_is_written_when_every_run_failed(sweep, language):
    pairs, book, page = summarise(sweep, ["failed"], language)
    assert pairs.empty
    assert {"dataset", "model", "feature_1", "H2"} <= set(pairs.columns)
    assert book["运行概览"][["status", "error"]].values.tolist() == [["failed", ERROR]]
    assert ERROR in unescape(page)
    assert ERROR not in page


@pytest.mark.parametrize("names", [["tested"], ["failed"], ["tested", "failed"]])
def test_without_pages_the_tables_still_give_each_status(sweep, tmp_path, names):
    folder, runs = sweep
    shutil.copytree(folder / "数据", tmp_path / "数据")
    summary.run(ResultFiles(tmp_path), 1, runs=[runs[name] for name in names])
    found = pd.read_parquet(tmp_path / "runs.parquet")
    assert found["status"].tolist() == [runs[name]["status"] for name in names]
    assert found["error"].dropna().tolist() == [ERROR] * names.count("failed")
