"""report.html, driven in headless Chromium."""

import shutil
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from reported import reported, table

from hstat.presentation import explorer, report

IMAGE = "<img src=x onerror=alert(1)>"
SCRIPT = "</script><!-- {{温度}} $& [rank]"
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@contextmanager
def opened(browser, path):
    """Fails on any console message, script error, dialog or request beyond the file itself."""
    page, events = browser.new_page(), []
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(str(event)))
    page.on("request", lambda request: events.append(request.url))
    page.goto(path.as_uri())
    yield page
    page.close()
    assert [event for event in events if not event.startswith("data:")] == [path.as_uri()]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    frame = table().rename(columns={"a": IMAGE, "b": SCRIPT}).replace("red", IMAGE)
    return reported(tmp_path_factory.mktemp("run"), frame)


def click(page, rank):
    page.locator(f".cell[data-rank='{rank}']").first.click()


def drawn(page, kind):
    return np.array(page.evaluate(f"d3.selectAll('#{kind} .patch').data().map(c => c.value)"))


def stored(run, pair):
    surfaces = pd.read_parquet(run.files.surfaces_folder)
    chosen = (surfaces["feature_1"] == pair.feature_1) & (surfaces["feature_2"] == pair.feature_2)
    return surfaces[chosen].sort_values(["point_1", "point_2"])


def test_a_click_shows_that_pair_and_names_stay_text(browser, run):
    with opened(browser, run.report()) as page:
        assert page.locator("section").first.get_attribute("id") == "findings"
        assert f"“{IMAGE}” and “{SCRIPT}” rank first" in page.inner_text("#findings")
        assert IMAGE in page.inner_text("#pairs")
        assert IMAGE in page.text_content("#heatmap")
        for pair in pd.read_parquet(run.files.pairs).iloc[::-1].itertuples():
            click(page, pair.rank)
            assert page.text_content("#chosen h3") == f"{pair.feature_1} × {pair.feature_2}"
            expected = stored(run, pair)["pd"]
            np.testing.assert_allclose(drawn(page, "pd"), expected, atol=np.ptp(expected) / 6e4)
        assert page.locator("img").count() == page.locator("figure img").count() == 1


def test_the_interaction_part_is_the_surface_less_its_curves(browser, run):
    pair = pd.read_parquet(run.files.pairs).iloc[0]
    surface, curves = stored(run, pair), pd.read_parquet(run.files.pd1d)
    curve = curves.set_index(["feature", "point"])["pd"].sort_index()
    part = surface["pd"].to_numpy() - curve[pair.feature_1][surface["point_1"]].to_numpy()
    part -= curve[pair.feature_2][surface["point_2"]].to_numpy()
    with opened(browser, run.report()) as page:
        assert np.ptp(drawn(page, "interaction") - part) < np.ptp(part) / 6e4


def test_cells_without_data_are_marked(browser, tmp_path):
    frame = table().assign(a=lambda t: (t.a > 0) * 1.0, b=lambda t: np.digitize(t.b, [-0.3, 0.3]))
    frame = frame.query("not (a == 0 and b == 2)")[["a", "b", "y"]]
    with opened(browser, reported(tmp_path, frame).report()) as page:
        cells = page.evaluate("d3.selectAll('#pd .patch').data()")
        assert [(cell["column"], cell["row"]) for cell in cells if cell["isEmpty"]] == [(0, 2)]


def test_the_table_sorts_by_value_and_its_rows_still_choose_their_pair(browser, run):
    by_h2 = pd.read_parquet(run.files.pairs).sort_values("H2")
    with opened(browser, run.report()) as page:
        for order in (by_h2, by_h2[::-1]):
            page.locator("#pairs").get_by_role("button", name="H²").first.click()
            ranks = page.locator("#pairs td:first-child").all_inner_texts()
            assert ranks == order["rank"].astype(str).tolist()
        page.locator("#pairs tbody tr").last.press("Enter")
        assert f"Rank {by_h2['rank'].iloc[0]} " in page.inner_text("#chosen-numbers")


def test_each_class_has_its_own_surface(browser, tmp_path):
    run = reported(tmp_path, table().assign(y=lambda t: pd.qcut(t.y, 3, list("LMH"))))
    surface = stored(run, pd.read_parquet(run.files.pairs).iloc[0])
    with opened(browser, run.report("zh")) as page:
        page.select_option("select", label="“y = M”的预测概率")
        np.testing.assert_allclose(drawn(page, "pd"), surface.query("output == 'M'").pd, atol=2e-5)


def test_a_large_run_says_what_the_page_leaves_out(browser, run, monkeypatch):
    monkeypatch.setattr(report, "MOST_TABLE_ROWS", 2)
    for limit, value in (("MOST_FEATURES", 3), ("MOST_POINTS", 5), ("MOST_SHOWN_CELLS", 30)):
        monkeypatch.setattr(explorer, limit, value)
    with opened(browser, run.report()) as page:
        text = page.inner_text("main")
        assert "first 2 of 6 pairs" in text
        assert "the 3 of 4 features" in text
        assert "5 of 20 grid points" in text
        assert len(drawn(page, "pd")) == 25
        click(page, page.evaluate("data.pairs[2].rank"))
        assert "pd2d/surfaces" in page.inner_text("#chosen-note")
        assert len(drawn(page, "pd")) == 0


def test_a_model_without_interactions_still_draws(browser, tmp_path):
    model = {"model_type": "random_forest", "n_estimators": 2, "min_samples_leaf": 200}
    with opened(browser, reported(tmp_path, table(), model=model).report()) as page:
        click(page, 3)
        assert set(drawn(page, "interaction")) == {0}
