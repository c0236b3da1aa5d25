import shutil
from html import unescape

import pandas as pd
import pytest
from reported import reported, table

from hstat.stages import summary

FORESTS = {f"seed #{seed}": {"n_estimators": 10, "random_state": seed} for seed in (1, 2)}
ERROR = "=no column <b>y</b>"


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Two forests, a tested model with fewer pairs, and an additive model."""
    folder = tmp_path_factory.mktemp("sweep")
    options = {name: {"model": model} for name, model in FORESTS.items()}
    options["tested"] = {"null_replicates": 2, "max_pair_features": 3}
    options["stumps"] = {"model": {"model_type": "gradient_boosting", "max_depth": 1}}
    runs = {}
    for name, chosen in options.items():
        run = reported(folder / "scratch", table(), **chosen)
        shutil.copytree(run.files.folder, folder / "results" / "数据" / name)
        entry = {"dataset": "数据", "model": name, "status": "ok", "error": None}
        runs[name] = entry | {"settings": run.settings}
    runs["failed"] = runs["tested"] | {"dataset": "bad", "status": "failed", "error": ERROR}
    return folder / "results", runs


def summarise(sweep, names, language="en"):
    folder, runs = sweep
    summary.run(folder, 1, runs=[runs[name] for name in names], language=language, pages=True)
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
    assert "In the top 1 of all 3 runs" in page
    assert "<ul><li>a × b</li></ul>" in page


def test_each_dataset_is_compared_alone(sweep):
    folder, runs = sweep
    shutil.copytree(folder / "数据" / "stumps", folder / "other" / "dataset")
    runs["elsewhere"] = runs["stumps"] | {"dataset": "other", "model": "dataset"}
    _, book, page = summarise(sweep, ["elsewhere", *FORESTS])
    agreement = book["模型间一致性"][["dataset", "agreed", "runs"]]
    assert agreement.values.tolist() == [["数据", True, 2]]
    assert page.index("<h2>other</h2>") < page.index("No pair interacts") < page.index("<h2>数据")


def test_a_model_without_interactions_agrees_with_nothing(sweep):
    _, book, page = summarise(sweep, [*FORESTS, "stumps"])
    assert not book["模型间一致性"]["agreed"].any()
    assert "No pair is in the top" in page
    assert "No pair interacts" in summarise(sweep, ["stumps"])[2]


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
    shutil.copytree(folder / "数据" / "tested", tmp_path / "数据" / "tested")
    summary.run(tmp_path, 1, runs=[runs[name] for name in names], language="en", pages=False)
    assert {path.name for path in tmp_path.glob("*.*")} == {"summary.parquet", "runs.parquet"}
    found = pd.read_parquet(tmp_path / "runs.parquet")
    assert found["status"].tolist() == [runs[name]["status"] for name in names]
    assert found["error"].dropna().tolist() == [ERROR] * names.count("failed")
