import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from hstat.presentation import numbers
from hstat.presentation.figures import fonts, text, ticks
from hstat.presentation.figures.writing import file_stem
from hstat.presentation.labels import Labels

quick = settings(max_examples=60, derandomize=True, deadline=None)


def test_chinese_comes_from_the_bundled_font_whatever_the_machine_has():
    figure = Figure()
    label = figure.text(0, 0, "温度 溫度", **text.plain())
    paths = [
        Path(fontManager.findfont(family, fallback_to_default=False)).resolve()
        for family in label.get_fontfamily()
        if family != "sans-serif"
    ]
    assert paths == [Path(fonts.chinese_font().fname).resolve()]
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
    ("marks", "labels"),
    [
        ([0, 0.25, 0.5], ["0", "0.25", "0.50"]),
        ([-2e-10, 0, 2e-10], ["−2 × 10⁻¹⁰", "0", "2 × 10⁻¹⁰"]),
        ([1e10, 1.5e10], ["1.0 × 10¹⁰", "1.5 × 10¹⁰"]),
        ([5e5, 1e6], ["500,000", "1,000,000"]),
        ([2019, 2020], ["2019", "2020"]),
        (np.array([0.1, 0.2]) + 1e5, ["100,000.1", "100,000.2"]),
    ],
)
def test_tick_labels_are_complete_in_any_unit(marks, labels):
    assert ticks.tick_labels(marks) == labels


@quick
@given(st.floats(-1e13, 1e13), st.floats(-9, 1), st.floats(0.5, 4), st.sampled_from("xy"))
def test_every_tick_label_says_where_its_tick_is(low, power, inches, direction):
    length = max(abs(low), 1e-12) * 10**power
    marks = ticks.spaced_ticks(low, low + length, inches, 7, direction)
    assert len(marks) >= 1
    assert low <= marks.min() <= marks.max() <= low + length
    said = [read(label) for label in ticks.tick_labels(marks)]
    np.testing.assert_allclose(said, marks, rtol=0, atol=length / 100)


def read(label):
    plain = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")
    return float(label.replace(" × 10", "e").translate(plain))


def test_each_number_has_three_digits_of_its_own():
    values = [31812.4, 170.35, 99.96, 10.94, 0.03672, 0.9996, -1.234e-5, 0, np.nan]
    labels = ["31,812", "170", "100", "10.9", "0.0367", "1.00", "-1.23 × 10⁻⁵", "0", "–"]
    assert list(map(numbers.number, values)) == labels


@quick
@given(st.floats(allow_nan=False, min_value=-1e300, max_value=1e300, allow_subnormal=False))
def test_a_number_reads_back_to_within_half_a_percent(value):
    assert read(numbers.number(value)) == pytest.approx(value, rel=0.005, abs=0)


def test_a_p_value_never_looks_smaller_than_the_level_that_it_misses():
    assert list(map(numbers.p_value, [1e-9, 0.0123, 0.05, 0.0502])) == [
        "<0.001",
        "0.012",
        "0.050",
        "0.0502",
    ]


def test_a_features_values_stay_apart_and_years_stay_years():
    assert numbers.feature_values([2011, 2012]) == ["2011", "2012"]
    assert numbers.feature_values([1.0001, 1.0002]) == ["1.0001", "1.0002"]


def test_labels_replace_names_and_units_and_never_coincide():
    labels = Labels({"a": "Area (m²)", "b": "Size", "c": "Size"}, {"a": "㎡", "y": "元"}, "y")
    assert list(map(labels.with_unit, "abcyz")) == [
        "Area (m²)",
        "Size [b]",
        "Size [c]",
        "ln(y (元))",
        "z",
    ]
