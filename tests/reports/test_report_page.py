"""report.html, driven in headless Chromium."""

import shutil
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from reported import additive, reported, table

from hstat.layout import ResultFiles
from hstat.presentation import explorer, report
from hstat.presentation.numbers import number
from hstat.stages import summary, summary_pages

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
def opened(browser, path, width=1280):
    """Fails on any console message, script error, dialog or request beyond the file itself."""
    page, events = browser.new_page(viewport={"width": width, "height": 800}), []
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(str(event)))
    page.on("request", lambda request: events.append(request.url))
    page.goto(path.as_uri())
    yield page
    page.close()
    assert {event for event in events if not event.startswith("data:")} == {path.as_uri()}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    frame = table().rename(columns={"a": IMAGE, "b": SCRIPT}).replace("red", IMAGE)
    return reported(tmp_path_factory.mktemp("run"), frame)


def click(page, rank):
    page.locator(f".cell[data-rank='{rank}']").first.click()


def drawn(page, kind):
    return np.array(each(page, f"#{kind} .patch", "Number(e.dataset.value)"))


def each(page, selector, expression):
    return page.eval_on_selector_all(selector, f"all => all.map(e => {expression})")


def ticks(page, axis):
    """The labels as drawn, without their tooltips."""
    return each(page, f"{axis} text", "e.firstChild.textContent")


def stored(run, pair):
    surfaces = pd.read_parquet(run.files.surfaces_folder)
    chosen = (surfaces["feature_1"] == pair.feature_1) & (surfaces["feature_2"] == pair.feature_2)
    return surfaces[chosen].sort_values(["point_1", "point_2"])


def test_a_click_shows_that_pair_and_names_stay_text(browser, run):
    with opened(browser, run.report()) as page:
        assert page.locator("section").first.get_attribute("id") == "answer"
        assert page.locator(".card h2").first.inner_text() == f"{IMAGE} × {SCRIPT}"
        assert IMAGE in page.inner_text("#pairs")
        assert IMAGE in page.text_content("#heatmap")
        for pair in pd.read_parquet(run.files.pairs).iloc[::-1].itertuples():
            click(page, pair.rank)
            assert page.text_content("#chosen h3") == f"{pair.feature_1} × {pair.feature_2}"
            expected = stored(run, pair)["pd"]
            np.testing.assert_allclose(drawn(page, "pd"), expected, atol=np.ptp(expected) / 6e4)
        assert page.locator("img").count() == page.locator("img[src^='data:']").count()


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
        assert each(page, "#pd .no-data", "e.dataset.cell") == ["0,2"]


def test_the_table_sorts_by_value_and_its_rows_still_choose_their_pair(browser, run):
    by_h2 = pd.read_parquet(run.files.pairs).sort_values("H2", ascending=False)
    with opened(browser, run.report()) as page:
        for order in (by_h2, by_h2[::-1]):
            page.locator("#pairs").get_by_role("button", name="H²").first.click()
            ranks = page.locator("#pairs td:first-child").all_inner_texts()
            assert ranks == order["rank"].astype(str).tolist()
        page.locator("#pairs tbody tr").last.press("Enter")
        assert f"Rank {by_h2['rank'].iloc[0]} " in page.inner_text("#chosen-verdict")


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    frame = table().assign(y=lambda t: pd.qcut(t.y, 3, list("LMH")))
    return reported(tmp_path_factory.mktemp("classes"), frame)


def test_each_class_has_its_own_surface_numbers_and_captions(browser, classes):
    pair = pd.read_parquet(classes.files.pairs).iloc[0]
    by_class = pd.read_parquet(classes.files.pairs_by_class)
    own = by_class.set_index(["class", "feature_1", "feature_2"]).loc[
        "M", pair.feature_1, pair.feature_2
    ]
    with opened(browser, classes.report("zh")) as page:
        page.select_option("#output", label="“y = M”的预测概率")
        expected = stored(classes, pair).query("output == 'M'").pd
        np.testing.assert_allclose(drawn(page, "pd"), expected, atol=2e-5)
        assert f" 交互强度 {number(own.strength)} · H² {number(own.H2)}" in page.inner_text(
            "#chosen-numbers"
        )
        assert "颜色表示“y = M”的预测概率" in page.inner_text("#pd-caption")
        assert "额外升高" in page.inner_text("#interaction-caption")


def test_after_back_and_forward_the_menus_match_what_is_shown(browser, classes):
    with opened(browser, classes.report()) as page:
        page.select_option("#output", index=2)
        page.select_option("#filter", label="a")
        page.go_back()
        page.go_forward()
        page.wait_for_timeout(100)
        assert page.input_value("#output") in page.inner_text("#pd-caption")
        assert page.locator("#pairs tbody tr:visible").count() == (
            3 if page.input_value("#filter") else 6
        )


def test_the_first_screen_holds_the_confirmed_pair_and_the_score(browser, tmp_path):
    run = reported(tmp_path, table(), dataset={"labels": {"a": "Dose", "y": "Yield"}})
    with opened(browser, run.report()) as page:
        assert page.inner_text("h1") == "One interaction was confirmed"
        card = page.inner_text(".card")
        size = number(pd.read_parquet(run.files.pairs)["pure_strength"][0])
        for words in ("Dose × b", "Confirmed (adjusted p < 0.001)", "predicted Yield", size):
            assert words in card
        assert page.inner_text("#pairs tr.confirmed").count(size) >= 1
        assert each(page, ".card img", "e.naturalHeight") == [6]
        assert each(page, "#score", "e.getBoundingClientRect().bottom")[0] < 800
        links = each(page, "nav a:not([href^='#'])", "e.href")
        assert links == [run.workbook().as_uri(), (tmp_path / "results" / "index.html").as_uri()]


def test_without_a_confirmed_pair_the_first_screen_names_none(browser, tmp_path):
    with opened(browser, reported(tmp_path, additive()).report()) as page:
        assert page.inner_text("h1") == "No interaction was confirmed"
        assert "×" not in page.inner_text("#answer")
        assert set(page.locator("#pairs td.verdict").all_inner_texts()) == {"Not confirmed"}


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    """More features than the heatmap holds, with long names that differ in the middle."""
    random = np.random.default_rng(0)
    names = [f"concentration in the {n:02} layer of the soil in spring" for n in range(32)]
    frame = pd.DataFrame(random.uniform(size=(240, 32)), columns=names)
    frame["hour"] = random.choice([0, 1, 2, 3, 12, 23], 240).astype(float)
    frame["site"] = [f"site {n % 20:02}" for n in range(240)]
    frame["y"] = frame.hour * (frame.site < "site 10") + frame[names[0]]
    folder = tmp_path_factory.mktemp("wide")
    return reported(folder, frame, grid_points=6, threeway_features=0)


def test_every_row_answers_a_click_and_the_filter_keeps_a_features_pairs(browser, wide):
    with opened(browser, wide.report()) as page:
        page.select_option("#filter", label="hour")
        shown = page.locator("#pairs tbody tr:visible td:nth-child(2)").all_inner_texts()
        listed = pd.read_parquet(wide.files.pairs).head(500)
        assert len(shown) == (listed[["feature_1", "feature_2"]] == "hour").sum().sum()
        assert all("hour" in name for name in shown)
        beyond = "Math.max(...pairOf(e).features) >= data.heatmap_features"
        assert each(page, "#pairs tbody tr", "pairOf(e).pd.length") == [1] * 500
        rank = each(page, "#pairs tbody tr", beyond).index(True) + 1
        page.select_option("#filter", index=0)
        page.click(f"#pairs tr[data-rank='{rank}']")
        assert f"Rank {rank} " in page.inner_text("#chosen-verdict")


def test_a_first_click_sorts_the_telling_rows_to_the_top(browser, wide):
    pairs = pd.read_parquet(wide.files.pairs).head(500)
    with opened(browser, wide.report()) as page:
        for header, first in (
            ("Strength", pairs.strength.max()),
            ("Adjusted p", pairs.p_adjusted.min()),
        ):
            page.eval_on_selector("#pairs .scroll", "e => e.scrollTop = 2000")
            page.locator("#pairs").get_by_role("button", name=header, exact=True).click()
            assert first in each(page, "#pairs tbody tr:first-child td", "Number(e.dataset.value)")
            assert each(page, "#pairs .scroll", "e.scrollTop") == [0]


def test_axes_name_every_level_keep_names_apart_and_are_true_to_scale(browser, wide):
    pairs = pd.read_parquet(wide.files.pairs)
    with opened(browser, wide.report()) as page:
        for side in "xy":
            assert len(set(ticks(page, f"#heatmap .{side}"))) == 30
        assert max(map(len, ticks(page, "#heatmap .y"))) <= 28
        click(page, pairs.query("feature_1 == 'hour' and feature_2 == 'site'")["rank"].item())
        assert ticks(page, "#pd .y") == [f"site {n:02}" for n in range(20)]
        hours = np.array(ticks(page, "#pd .x"), float)
        places = np.polyfit(hours, each(page, "#pd .x text", "Number(e.getAttribute('x'))"), 1)
        starts = sorted(set(each(page, "#pd .patch", "e.x.baseVal.value")))
        np.testing.assert_allclose(starts[1:], np.polyval(places, [0.5, 1.5, 2.5, 7.5, 17.5]), 1e-4)


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Both pages in both languages, with long names, cautions and every optional column."""
    folder = tmp_path_factory.mktemp("crowded")
    frame = table().assign(c=lambda t: t.a + t.c / 20)
    frame.columns = ["年平均气温（摄氏度）", "土壤有机质含量", "地表平均温度", "土地利用类型", "y"]
    run = reported(folder, frame, null_replicates=1, bootstrap_replicates=1, cv_folds=2)
    entry = {"dataset": "data", "model": "model", "status": "ok", "error": None}
    files, runs = ResultFiles(folder / "results"), [entry | {"settings": run.settings}]
    summary.run(files, 1, runs=runs)
    pages = {}
    for language in ("en", "zh"):
        summary_pages.run(files, 1, runs=runs, language=language)
        for path in (run.report(language), files.index):
            name = f"{path.stem}-{language}"
            pages[name] = path.rename(path.with_stem(name))
    return pages


PAGES = ["report-en", "report-zh", "index-en", "index-zh"]


@pytest.mark.parametrize("name", PAGES)
def test_on_a4_no_column_is_cut_off(browser, crowded, name):
    # 210 mm, less the margins.
    with opened(browser, crowded[name], width=688) as page:
        page.emulate_media(media="print")
        edges = each(page, "th", "e.getBoundingClientRect().right")
        assert min(edges) > 0
        assert max(edges) <= 688.5


@pytest.mark.parametrize("name", PAGES)
def test_on_a_phone_tables_show_numbers_in_low_rows(browser, crowded, name):
    with opened(browser, crowded[name], width=390) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert max(each(page, "tr:has(td.number)", "e.offsetHeight")) < 90
        last_number = "[...e.querySelectorAll('td.number:not(.minor)')].at(-1)"
        first_table = "#pairs tbody tr, #runs tbody tr"
        assert max(each(page, first_table, f"{last_number}.getBoundingClientRect().right")) <= 390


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
        click(page, page.evaluate("data.pairs.find(pair => !pair.pd).rank"))
        assert "pd2d/surfaces" in page.inner_text("#chosen-note")
        assert len(drawn(page, "pd")) == 0


def test_a_model_without_interactions_still_draws(browser, tmp_path):
    model = {"model_type": "random_forest", "n_estimators": 2, "min_samples_leaf": 200}
    with opened(browser, reported(tmp_path, table(), model=model).report()) as page:
        click(page, 3)
        assert set(drawn(page, "interaction")) == {0}
