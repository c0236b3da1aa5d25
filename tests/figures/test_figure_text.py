import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from noto_cjk_sans_jp_regular import FONT_PATH

from hstat.presentation.figures import numbers, text
from hstat.presentation.figures.gallery import file_stem

quick = settings(max_examples=60, derandomize=True, deadline=None)


def test_chinese_comes_from_the_bundled_font_whatever_the_machine_has():
    figure = Figure()
    label = figure.text(0, 0, "温度 溫度", **text.plain())
    paths = [
        Path(fontManager.findfont(family, fallback_to_default=False)).resolve()
        for family in label.get_fontfamily()
        if family != "sans-serif"
    ]
    assert paths == [Path(str(FONT_PATH)).resolve()]
    drawing = io.StringIO()
    figure.savefig(drawing, format="svg")
    assert drawing.getvalue().count('<path id="NotoSansCJKjp-Regular') == 3
    assert "LastResort" not in drawing.getvalue()


def test_shared_characters_take_their_chinese_forms():
    def pixels(**changes):
        figure = Figure(figsize=(1, 1))
        figure.text(0.1, 0.1, "骨直", size=30, **{**text.plain(), **changes})
        picture = io.BytesIO()
        figure.savefig(picture, format="raw")
        return picture.getvalue()

    assert pixels() != pixels(language="ja")


@pytest.mark.parametrize("name", ["Cement (kg in a m^3 mixture)", "平均气温（℃）", "$x_1$ {a}"])
def test_the_quick_width_is_the_drawn_width(name):
    figure = Figure(dpi=300)
    drawn = figure.text(0, 0, name, size=8, **text.plain()).get_window_extent().width / 300
    assert text.width(name, 8) == pytest.approx(drawn, abs=0.1)


def test_control_characters_show_as_escapes_and_line_breaks_as_spaces():
    assert text.printable("a\x07b\r\nc\u202ed") == r"a\x07b c\u202ed"


@quick
@given(st.text(max_size=200), st.floats(0.4, 3), st.integers(1, 4))
def test_any_name_fits_its_room(name, room, lines):
    fitted = text.fit(name, room, 7, lines)
    assert fitted.count("\n") < lines
    assert text.width(fitted, 7) <= room + 1e-9


def test_a_name_with_enough_lines_loses_nothing():
    name = "Blast Furnace Slag (component 2)(kg in a m^3 mixture)"
    assert text.fit(name, 1.3, 7, lines=3).split("\n") == [
        "Blast Furnace Slag",
        "(component 2)",
        "(kg in a m^3 mixture)",
    ]


@quick
@given(st.lists(st.text("aA \n\x00温", max_size=4), unique=True, max_size=8))
def test_different_names_never_share_a_label(middles):
    names = [f"{'long start ' * 5}{middle}{' long end' * 5}" for middle in middles]
    assert len(set(text.fit_all(names, 1.5, 7))) == len(names)


def test_names_that_differ_in_the_middle_keep_the_difference():
    names = [f"Concentration of dissolved {gas} in the water sample" for gas in ("oxygen", "argon")]
    oxygen, argon = text.fit_all(names, 1.9, 7)
    assert "oxy" in oxygen
    assert "arg" in argon


@quick
@given(st.lists(st.text(max_size=300), min_size=1, max_size=3))
def test_any_names_give_a_portable_file_name(names):
    stem = file_stem(7, 120, *names)
    assert stem.startswith("007")
    assert all(char.isalnum() or char in "-_" for char in stem)
    assert len(f".partial-1234567-{stem}.parquet".encode()) <= 255


def test_file_names_stay_readable():
    assert file_stem(1, 9, "../Temp $/°C", "湿度") == "01_temp-c_湿度"


@pytest.mark.parametrize(
    ("ticks", "labels"),
    [
        ([0, 0.25, 0.5], ["0", "0.25", "0.50"]),
        ([-2e-10, 0, 2e-10], ["−2e−10", "0", "2e−10"]),
        ([1e10, 1.5e10], ["1.0e10", "1.5e10"]),
        ([2019, 2020], ["2019", "2020"]),
        (np.array([0.1, 0.2]) + 1e5, ["100000.1", "100000.2"]),
    ],
)
def test_tick_labels_are_complete_in_any_unit(ticks, labels):
    assert numbers.tick_labels(ticks) == labels


@quick
@given(st.floats(-1e13, 1e13), st.floats(-9, 1), st.floats(0.5, 4), st.sampled_from("xy"))
def test_every_tick_label_says_where_its_tick_is(low, power, inches, direction):
    length = max(abs(low), 1e-12) * 10**power
    ticks = numbers.spaced_ticks(low, low + length, inches, 7, direction)
    said = [float(label.replace("−", "-")) for label in numbers.tick_labels(ticks)]
    assert len(ticks) >= 1
    assert low <= ticks.min() <= ticks.max() <= low + length
    np.testing.assert_allclose(said, ticks, rtol=0, atol=length / 100)


def test_only_a_true_zero_is_labelled_zero():
    assert numbers.amounts([0.5, 0.0001, 0]) == ["0.500", "0.000", "0"]


def test_each_amount_has_three_digits_of_its_own():
    labels = numbers.significant([1234.4, 10.94, 0.4391, 0.03672, 0.9996, 1.234e-5, 0])
    assert labels == ["1234", "10.9", "0.439", "0.0367", "1.00", "1.23e−5", "0"]
