"""hstat.report, for a model in memory."""

import json
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from reported import table
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingClassifier, RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import hstat
from hstat.api import reporting
from hstat.presentation.numbers import number

pytestmark = pytest.mark.filterwarnings("ignore:hstat goes by prediction")


def pairs_of(report):
    page = report.path.read_text(encoding="utf-8")
    return json.loads(re.search('id="explorer-data"[^>]*>(.*?)</script>', page)[1])["pairs"]


def first_screen(report):
    page = report.path.read_text(encoding="utf-8")
    return unescape(page[page.index('id="answer"') : page.index('id="pairs"')])


def test_the_page_has_the_numbers_and_verdicts_of_pairwise(tmp_path):
    X = table(300).assign(late=lambda t: t.c > 0).set_axis(np.arange(300)[::-1])
    y = X.pop("y").gt(0.3).map({True: "high", False: "low"}).rename("level")
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    model = make_pipeline(encoder, GradientBoostingClassifier(n_estimators=20)).fit(X, y)
    options = {"y": y, "weights": np.arange(300) % 5, "positive_class": "high", "scale": "logit"}
    report = hstat.report(model, X, path=tmp_path / "r.html", labels={"a": "Dose"}, **options)
    expected = hstat.pairwise(model, X, **options)
    shown = pd.DataFrame(pairs_of(report))
    np.testing.assert_allclose(shown["value"], expected["pure_strength"], atol=1e-12)
    assert shown["confirmed"].tolist() == expected["confirmed"].tolist()
    for words in (
        "<h2>Dose × b</h2>",
        "level = high",
        number(expected["pure_strength"][0]),
        "<img",
    ):
        assert words in first_screen(report)
    assert "workbook.xlsx" not in report.path.read_text(encoding="utf-8")
    assert list(tmp_path.iterdir()) == [report.path]


def test_without_a_target_the_page_says_that_nothing_was_tested(tmp_path):
    X = pd.DataFrame(table()[["a", "b", "c"]].to_numpy())
    (tmp_path / "r.html").write_bytes(reporting._MARK)
    report = hstat.report(lambda t: t[0] * t[2] + t[1], X, path=tmp_path / "r.html", language="zh")
    assert re.findall("<h2>(.*)</h2>", first_screen(report)) == ["0 × 2"]
    assert "未经检验" in first_screen(report)
    assert "已确认" not in first_screen(report)
    assert "0 × 2" in unescape(report._repr_html_())
    reporting._require_replaceable(report.path)


def test_another_file_is_never_replaced(tmp_path):
    frame, mine = table(), tmp_path / "report.html"
    mine.write_text("<html>my own</html>")
    model = RandomForestRegressor(2).fit(frame[["a", "b"]], frame["y"])
    with pytest.raises(hstat.HstatError, match="is no report of hstat"):
        hstat.report(model, frame[["a", "b"]], path=mine)
    assert mine.read_text() == "<html>my own</html>"


def test_several_targets_are_described_in_common_units(tmp_path):
    X = table(40)[["a", "b"]]
    model = RandomForestRegressor(2, random_state=0).fit(X, np.c_[X.a * X.b, 1000 * X.a])
    assert "standardised prediction" in first_screen(hstat.report(model, X, path=tmp_path / "r"))


def test_a_label_for_no_column_is_refused(tmp_path):
    X = table(40)[["a", "b"]].add_prefix("dose_")
    with pytest.raises(hstat.HstatError, match=r"no column 'does_a'.*Did you mean 'dose_a'"):
        hstat.report(lambda t: t.dose_a, X, path=tmp_path / "r.html", labels={"does_a": "Dose"})


def test_a_pipeline_is_named_with_its_model(tmp_path):
    X, y = make_friedman1(60, 5, random_state=0)
    model = make_pipeline(StandardScaler(), DecisionTreeRegressor(max_depth=3)).fit(X, y)
    hstat.report(model, X, path=tmp_path / "report.html")
    assert "Pipeline: DecisionTreeRegressor" in (tmp_path / "report.html").read_text("utf-8")
