import shutil
import subprocess
import sys
from collections import Counter
from string import Formatter
from unittest import mock

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from legibility import drawn_texts, faults
from PIL import Image

from hstat.errors import HstatError
from hstat.layout import RunFiles
from hstat.presentation.figures import writing
from hstat.presentation.labels import labels_of, require_columns
from hstat.presentation.language import catalog
from hstat.presentation.results import Results
from hstat.stages import figures, plots
from runs import CLASSIC, finished_run

# A missing glyph is only a warning in matplotlib.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")

REPORT = {"top_k_pairs": 10, "language": "en", "figure_formats": ["png"]}
MORE = {"scale": "probability", "multiclass": "per_class", "positive_class": None}
MORE |= {"ice_rows": 20, "random_state": 0}
MAIN = [
    "top_pairs",
    "interaction_heatmap",
    "feature_comparison",
    "importance",
    "partial_dependence",
    "top_surfaces",
]


def draw(stage, files, *, pixels=False, **settings):
    """The stage's list, by name; and for each name, its last figure's words and all its faults.

    The files are empty without `pixels`, which take as long as all the rest.
    """
    words, found = {}, []
    fitted = writing.fitted

    def inspect(*arguments):
        drawing = fitted(*arguments)
        texts = drawn_texts(drawing.canvas.figure)
        words[drawing.name] = [text for text, _ in texts]
        found.extend(faults(drawing.canvas.figure, texts))
        return drawing

    content = writing.file_content if pixels else lambda *_: b""
    with mock.patch.multiple(writing, fitted=inspect, file_content=content):
        stage.run(files, 1, **REPORT | (MORE if stage is figures else {}) | settings)
    listed = pd.read_parquet(files.figure_list if stage is plots else files.more_figure_list)
    return listed.set_index("name"), words, found


def plain_table(rows=200):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"a": random.normal(size=rows), "b": random.normal(size=rows)})
    X["kind"] = random.choice(["u", "v"], rows)
    return X.assign(y=3 * X["a"] * (X["kind"] == "u") + X["b"])


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    files = finished_run(tmp_path_factory.mktemp("tested"), plain_table(), "y", null_replicates=2)
    return files, *draw(plots, files, pixels=True)


@pytest.fixture
def copied(tested, tmp_path):
    shutil.copytree(tested[0].dataset.folder, tmp_path / "data")
    return RunFiles(tmp_path / "data" / "model")


def test_the_main_figures_are_legible_at_300_dpi_and_have_their_numbers(tested):
    files, listed, words, found = tested
    assert list(listed.index.unique()) == ["interaction_plot", *MAIN, "predicted_observed"]
    assert not found
    for _, figure in listed.iterrows():
        with Image.open(files.folder / figure["file"]) as picture:
            assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.01)
        assert len(pd.read_parquet(files.folder / figure["data"]))
    for name in MAIN:
        assert "Output: predicted y (response scale)" in words[name]
        assert "predicted y" in listed.loc[name, "caption"]


def test_the_confirmed_pair_leads_with_its_verdict_and_its_sentence(tested):
    files, listed, words, _ = tested
    first = listed.iloc[0]
    assert first.name == "interaction_plot"
    assert first["file"] == "plots/interactions/01_a_kind.png"
    assert (first["feature_1"], first["feature_2"]) == ("a", "kind")
    assert "Confirmed (adj. p < 0.001)" in words["interaction_plot"]
    assert "confirms 1 of the 3 pairs" in listed.loc["top_pairs", "caption"]
    # The sentence's numbers are the differences between the ringed points.
    table = pd.read_parquet(files.folder / first["data"])
    start, end = table[table["quoted"] & (table["band_label"] == "u")]["pd"]
    assert f"a rise of {end - start:#.3g} in the predicted y where kind is “u”" in first["caption"]
    assert pd.read_parquet(files.pairs)["kind"][0] == "dampens"


def test_without_a_confirmed_pair_no_figure_presents_one_as_a_finding(tmp_path):
    frame = plain_table().assign(y=np.random.default_rng(1).normal(size=200))
    listed, words, _ = draw(plots, finished_run(tmp_path, frame, "y"), top_k_pairs=1)
    assert not [word for texts in words.values() for word in texts if word.startswith("Confirmed")]
    assert "No pair is confirmed" in words["interaction_heatmap"]
    assert "does not confirm" in listed.loc["interaction_plot", "caption"]
    assert any(word.startswith("Not confirmed") for word in words["interaction_plot"])
    for name in ("top_pairs", "interaction_heatmap", "feature_comparison"):
        assert "confirms no pair" in listed.loc[name, "caption"]


def test_groups_level_order_and_a_logged_target_show_in_the_figures(tmp_path):
    frame = plain_table().assign(c=np.arange(200) % 7 * 1.5, y=lambda X: np.exp(X["y"] / 3))
    keys = {"feature_groups": {"place": ["b", "c"]}, "level_order": {"kind": ["v", "u"]}}
    files = finished_run(tmp_path, frame, "y", target_transform="log", **keys)
    listed, words, found = draw(plots, files, top_k_pairs=1)
    assert "in the predicted ln(y) where kind is “v”" in listed.iloc[0]["caption"]
    assert "Observed ln(y)" in words["predicted_observed"]
    assert "place" in words["importance"]
    assert [word for word in words["partial_dependence"] if word in "uv"] == ["v", "u"]
    listed, _, more = draw(figures, files, top_k_pairs=2)
    assert any("place" in file for file in listed.loc["pair_effects", "file"])
    assert not found + more


def test_the_bars_show_the_null_band_and_the_caption_says_so(tested):
    _, listed, words, _ = tested
    assert "No interaction: median to 95th percentile" in words["top_pairs"]
    assert "over 2 refits" in listed.loc["top_pairs", "caption"]


def test_the_drawn_interaction_part_is_the_surface_minus_both_curves(tested):
    files = tested[0]
    table = pd.read_parquet(files.plots / "top_surfaces.parquet")
    top = table[(table["feature_1"] == "a") & (table["feature_2"] == "kind")]
    curves = pd.read_parquet(files.pd1d).set_index(["feature", "point"])["pd"]
    rest = top["pd"] - top["point_1"].map(curves["a"]) - top["point_2"].map(curves["kind"])
    expected = rest - np.average(rest, weights=top["rows"])
    assert expected.abs().max() > 1
    np.testing.assert_allclose(top["interaction"], expected, atol=1e-12)


def test_the_main_figures_need_neither_the_model_nor_heavy_imports(copied):
    copied.model.unlink()
    program = (
        "import pathlib, sys; from hstat.layout import RunFiles; from hstat.stages import plots;"
        f"plots.run(RunFiles(pathlib.Path(sys.argv[1])), 1, **{REPORT});"
        "print([name for name in ('sklearn', 'numba', 'matplotlib.pyplot') if name in sys.modules])"
    )
    command = [sys.executable, "-c", program, str(copied.folder)]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "[]\n"


def test_a_users_matplotlib_settings_neither_change_the_figures_nor_are_changed(tested, copied):
    with mpl.rc_context({"font.size": 30, "text.usetex": True, "axes.facecolor": "red"}):
        plots.run(copied, 1, **REPORT)
        assert mpl.rcParams["font.size"] == 30
    for name in MAIN:
        first, second = (files.plots / f"{name}.png" for files in (tested[0], copied))
        assert first.read_bytes() == second.read_bytes()


def test_further_processes_draw_the_same_files_and_progress_is_logged(copied, caplog):
    def drawn(threads):
        shutil.rmtree(copied.plots)
        figures.run(copied, threads, **REPORT | MORE)
        listed = pd.read_parquet(copied.more_figure_list)
        return [(file, (copied.folder / file).read_bytes()) for file in listed["file"]]

    with caplog.at_level("INFO", "hstat"):
        alone = drawn(1)
    assert "feature 3 of 3" in caplog.text
    assert "pair 3 of 3" in caplog.text
    with mock.patch.object(writing, "fitted", wraps=writing.fitted) as here:
        assert drawn(2) == alone
    assert here.call_count < len(alone)


def test_a_paper_gets_journal_widths_letters_labels_and_real_chinese_text(copied):
    style = {"figure_style": "paper", "language": "zh", "figure_formats": ["pdf", "svg"]}
    labels = {"A": "温度 (℃)", "y": "产量"}
    listed, words, found = draw(plots, copied, pixels=True, labels=labels, top_k_pairs=1, **style)
    assert not found
    for file in listed["file"][listed["file"].str.endswith("png")]:
        with Image.open(copied.folder / file) as picture:
            assert picture.width in (1050, 1650, 2160)
    for name in MAIN:
        assert any("温度 (℃)" in word for word in words[name])
        assert "产量" in listed.loc[name, "caption"].iloc[0]
    assert "特征重要性" not in words["importance"]
    assert listed.loc["importance", "caption"].iloc[0].startswith("特征重要性。")
    assert set("abcdef") <= set(words["top_surfaces"])
    assert "（b, d, f）" in listed.loc["top_surfaces", "caption"].iloc[0]
    assert "a" in set(pd.read_parquet(copied.plots / "partial_dependence.parquet")["feature"])
    assert "<svg" in (copied.plots / "top_pairs.svg").read_text(encoding="utf-8")
    pdf = (copied.plots / "top_pairs.pdf").read_bytes()
    assert b"NotoSansCJK" in pdf
    assert b"/Type3" not in pdf


def test_all_24_hours_are_named_and_two_long_names_stay_apart(tmp_path):
    random = np.random.default_rng(0)
    names = [f"{'a very long start ' * 5}{gas}{' and a long end' * 5}" for gas in ("O2", "N2")]
    X = pd.DataFrame(random.normal(size=(300, 4)), columns=[*names, "c", "d"])
    hour = np.arange(300) % 24
    frame = X.assign(hour=[f"hour {h:02}" for h in hour], y=X[names[0]] * (hour > 11) + X[names[1]])
    _, words, found = draw(
        plots, finished_run(tmp_path, frame, "y", categorical_cols=["hour"]), top_k_pairs=1
    )
    assert not found
    for name in ("partial_dependence", "top_surfaces"):
        assert set(frame["hour"]) <= set(words[name])
    assert len({word for word in words["partial_dependence"] if word.startswith("a very")}) == 2


def test_roc_and_confusion_matrix_show_the_test_parts_scores(tmp_path):
    frame = plain_table().assign(y=lambda X: np.where(X["y"] + np.sin(99 * X["b"]) > 0, "up", "no"))
    files = finished_run(tmp_path, frame, "y")
    _, words, found = draw(plots, files, top_k_pairs=1)
    assert not found
    test = pd.read_parquet(files.predictions).query("part == 'test'")
    up, no = (test.loc[test["y"] == name, "p_up"].to_numpy() for name in ("up", "no"))
    auc = (np.sign(up[:, None] - no).mean() + 1) / 2
    assert f"up: AUC = {auc:.3f}" in words["roc"]
    counts = Counter(zip(test["y"], test["prediction"], strict=True))
    expected = [str(counts[seen, said]) for seen in ("no", "up") for said in ("no", "up")]
    assert [word for word in words["confusion_matrix"] if word.isdigit()][:4] == expected


def test_a_unit_in_the_cells_reaches_the_axis(tmp_path):
    frame = plain_table().assign(a=lambda X: [f"{50 + 9 * a:.1f} kg" for a in X["a"]])
    listed, words, _ = draw(plots, finished_run(tmp_path, frame, "y"), top_k_pairs=1)
    assert "a (kg)" in words["interaction_plot"]
    assert "a (kg)" in words["partial_dependence"]
    assert "As a (kg) goes from" in listed.loc["interaction_plot", "caption"]


def test_awkward_names_and_many_classes_and_levels_stay_legible_text(tmp_path):
    random = np.random.default_rng(0)
    number, other = random.normal(size=(2, 300))
    frame = pd.DataFrame(
        {
            "$x_1$ {a}/\x07": np.where(random.random(300) < 0.1, np.nan, number * 1e-9),
            "_Temp": 1e12 + 1e9 * other,
            "_temp": random.choice([f"_第{k}类 $ level with a long name" for k in range(30)], 300),
            "y": pd.qcut(number * other, 8, labels=[f"_$class$ {k}" for k in range(8)]),
        }
    )
    files = finished_run(tmp_path, frame, "y", missing="keep")
    listed, words, found = draw(plots, files, pixels=True)
    assert not found
    assert {r"$x_1$ {a}/\x07", "_Temp", "_temp"} <= set(words["interaction_heatmap"])
    assert "missing" in words["partial_dependence"]
    assert sum(word.startswith("_$class$") for word in words["partial_dependence"]) == 7
    assert "7 classes, of 8" in listed.loc["partial_dependence", "caption"]

    listed, words, found = draw(figures, files, top_k_pairs=1)
    assert not found
    assert listed["file"].str.casefold().is_unique
    assert len(listed.loc["pair_effects"]) == 3
    shown = pd.read_parquet(files.folder / listed.loc["pair_effects", "data"].iloc[-1])[
        "output"
    ].unique()
    assert [f"Output: probability of y = {name}" for name in shown] == [
        word for word in words["pair_effects"] if word.startswith("Output")
    ]


def test_above_30_features_the_network_replaces_the_heatmap(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 31)))
    frame = X.add_prefix("人均地区生产总值（万元，按不变价格计算）").assign(产量=X[0] * X[1])
    files = finished_run(tmp_path, frame, "产量")
    listed, words, found = draw(plots, files, language="zh")
    assert not found
    skipped = listed.loc["interaction_heatmap"]
    assert skipped["skipped"]
    assert not skipped["file"]
    assert "31" in skipped["caption"]
    assert not (files.plots / "interaction_heatmap.png").exists()
    assert "交互网络" in words["network"]


def test_two_features_that_do_not_interact_give_honest_figures(tmp_path):
    frame = plain_table()[["a", "b"]].assign(y=lambda X: 1e-10 * (X["a"] + X["b"]))
    stumps = {"n_estimators": 20, "max_depth": 1}
    files = finished_run(
        tmp_path, frame, "y", model_type="gradient_boosting", model_settings=stumps
    )
    listed, _, found = draw(plots, files)
    assert not found
    assert "No pair interacts in the model." in listed.loc["top_pairs", "caption"]
    assert not pd.read_parquet(files.plots / "top_surfaces.parquet")["interaction"].any()
    listed, words, found = draw(figures, files)
    assert not found
    assert "No pair interacts in the model." in words["network"]
    assert not pd.read_parquet(files.folder / listed.loc["pair_effects", "data"])["ale"].any()


def test_classic_figures_show_h2_and_dummies_and_ice_averages_to_the_pd(tmp_path):
    frame = plain_table(60).assign(w=np.arange(1.0, 61))
    files = finished_run(tmp_path, frame, "y", weight_column="w", **CLASSIC)
    listed, words, _ = draw(plots, files)
    assert {"Pairwise H²", "kind_u"} <= set(words["interaction_heatmap"])
    assert "weighted" in listed.loc["top_pairs", "caption"]
    draw(figures, files, multiclass="max", ice_rows=60, top_k_pairs=1)
    tables = list(map(pd.read_parquet, files.plots.glob("features/*.parquet")))
    assert len(tables) == 4
    for table in tables:
        ice = table[table["effect"] == "ice"].groupby("point")
        mean = ice.apply(lambda at: np.average(at["ice"], weights=at["weight"]))
        np.testing.assert_allclose(mean, table["pd"].dropna(), atol=1e-9)


def test_every_message_has_both_languages_with_the_same_fields():
    for key, message in (catalog("figures") | catalog("kinds")).items():
        en, zh = ({part[1] for part in Formatter().parse(message[k])} for k in ("en", "zh"))
        assert en - {None} == zh - {None}, key


def test_a_caption_says_all_where_nothing_is_left_out(tested, copied):
    assert "all 3 feature pairs" in tested[1].loc["top_pairs", "caption"]
    assert "all 3 features" in tested[1].loc["partial_dependence", "caption"]
    captions = draw(plots, copied, language="zh", top_k_pairs=2)[0]["caption"]
    assert "排名前 2 的特征对（共 3 对）" in captions["top_pairs"]
    assert "全部 3 个特征" in captions["feature_comparison"]


@pytest.mark.parametrize("stage", [plots, figures])
def test_a_label_for_no_column_is_refused_with_the_nearest_name(copied, stage):
    with pytest.raises(HstatError, match=r"no column 'knid' \(`labels`\). Did you mean 'kind'"):
        draw(stage, copied, labels={"a": "Dose", "knid": "Kind"})


def test_a_label_may_be_for_a_column_that_is_no_feature(tmp_path):
    frame = plain_table(40).assign(
        day=pd.date_range("2020", periods=40), same=1, w=2.0, Out=range(40)
    )
    frame = frame.assign(site=np.arange(40) // 4, out=np.arange(40) % 3)
    keys = {"date_parts": {"day": ["year", "weekday"]}, "exclude_cols": ["out", "Out"]}
    keys |= {"weight_column": "w", "group_column": "site", "feature_groups": {"ab": ["a", "b"]}}
    results = Results(finished_run(tmp_path, frame, "y", **keys))
    require_columns(results, [*frame.columns, "day_year", "ab", "kind_u", "SITE"])
    assert labels_of(results, {"SITE": "Clinic"})("site") == "Clinic"
    with pytest.raises(HstatError, match="'OUT' in `labels` fits 'Out', 'out'"):
        require_columns(results, ["OUT"])
