import doctest
import re
from inspect import signature
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from legibility import drawn_texts, faults
from matplotlib import pyplot
from matplotlib.figure import Figure

import hstat
from hstat import plot
from hstat.errors import HstatError

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:hstat goes by prediction")

A, B = "温度 $x$", "b_{1}"


def f(X):
    return X[A] * X[B] + 0.5 * X[A] * (X["kind"] == "u")


@pytest.fixture(scope="module")
def X():
    random = np.random.default_rng(0)
    a = random.normal(size=120)
    return pd.DataFrame(
        {A: a, B: a + random.normal(size=120), "kind": random.choice(["u", "v", "w"], 120)}
    )


@pytest.fixture(scope="module")
def pairs(X):
    return hstat.pairwise(f, X)


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()


def pd_of(X, *features):
    return hstat.partial_dependence(f, X, features)


DRAWINGS = {
    "heatmap": lambda X: [hstat.pairwise(f, X)],
    "top_pairs": lambda X: [hstat.pairwise(f, X)],
    "network": lambda X: [hstat.pairwise(f, X)],
    "partners": lambda X: [hstat.pairwise(f, X)],
    "overall": lambda X: [hstat.overall(f, X)],
    "partial_dependence": lambda X: [pd_of(X, A)],
    "ale": lambda X: [hstat.ale(f, X, (A, "kind"))],
    "ice": lambda X: [hstat.ice(f, X, A)],
    "interaction_plot": lambda X: [pd_of(X, A, B)],
    "slices": lambda X: [pd_of(X, B, A)],
    "interaction": lambda X: [pd_of(X, A, B), pd.concat([pd_of(X, A), pd_of(X, B)])],
}


@pytest.mark.parametrize("name", plot.__all__)
def test_each_function_draws_legibly_on_the_given_axes_and_changes_no_setting(name, X, ax):
    before = dict(mpl.rcParams.copy())
    data = {"data": X} if name == "interaction_plot" else {}
    assert getattr(plot, name)(*DRAWINGS[name](X), ax=ax, language="zh", **data) is ax
    assert dict(mpl.rcParams.copy()) == before
    assert not faults(ax.figure)
    assert any(A in words for words, _ in drawn_texts(ax.figure))
    assert "response" in ax.get_title()


def test_the_heatmap_holds_each_pair_in_both_its_cells(pairs, ax):
    plot.heatmap(pairs, statistic="H2", ax=ax)
    names = [label.get_text() for label in ax.get_yticklabels()]
    cells = pd.DataFrame(ax.collections[0].get_array(), names, names)
    for one, other, value in pairs[["feature_1", "feature_2", "H2"]].to_numpy():
        assert cells.loc[one, other] == cells.loc[other, one] == value


def test_bars_show_the_statistic_that_ranks_and_its_null_band(pairs, ax):
    ranked = pairs.assign(H2=[0.9, 0.5, 0.1], null_median=0.2, null_high=0.6)
    ranked = ranked.assign(strength=[1, 3, 2], pure_strength=[1, 3, 2])
    plot.top_pairs(ranked, ax=ax)
    bars, bands = ax.containers
    assert [bar.get_width() for bar in bars] == [0.9, 0.5, 0.1]
    assert [(band.get_x(), band.get_x() + band.get_width()) for band in bands] == [(0.2, 0.6)] * 3
    assert ax.get_xlabel() == "Pairwise H²"
    # Each value stands at its own bar's end, not at the band's.
    assert [label.get_position()[0] for label in ax.texts] == pytest.approx(
        [0.9, 0.5, 0.1], abs=0.02
    )


@pytest.fixture
def judged(pairs):
    """Ranked by evidence: the confirmed pair is not the strongest."""
    verdict = ["confirmed", "not_confirmed", "not_testable"]
    sizes = {"pure_strength": [2, 3, 1], "strength": [6, 5, 4], "weak": False}
    return pairs.assign(
        verdict=verdict, confirmed=[True, False, False], p_adjusted=[1e-6, 0.4, np.nan], **sizes
    )


def test_only_a_confirmed_pairs_bar_has_colour_and_each_has_its_verdict(judged, ax):
    plot.top_pairs(judged, ax=ax)
    assert [bar.get_width() for bar in ax.containers[0]] == [2, 3, 1]
    assert [np.ptp(bar.get_facecolor()[:3]) > 0 for bar in ax.containers[0]] == [True, False, False]
    assert [label.get_text() for label in ax.texts[3:]] == [
        "Confirmed (adj. p < 0.001)",
        "Not confirmed (adj. p = 0.400)",
        "Not testable",
    ]


def test_only_a_confirmed_pair_is_framed_in_the_heatmap_and_coloured_in_the_network(judged):
    ax = plot.heatmap(judged, ax=Figure().subplots())
    assert {frame.get_xy() for frame in ax.patches} == {(-0.5, 0.5), (0.5, -0.5)}
    links = plot.network(judged, ax=Figure().subplots()).collections[0]
    assert [np.ptp(colour[:3]) > 0 for colour in links.get_colors()] == [False, False, True]


def test_the_interaction_plot_draws_no_curve_beyond_its_bands_rows(X, ax):
    plot.interaction_plot(pd_of(X, A, B), data=X, ax=ax)
    low, _, high = (line.get_xydata() for line in ax.lines[:3])
    assert np.isnan([low[-1, 1], high[0, 1]]).all()
    assert np.isfinite([low[0, 1], high[-1, 1]]).all()


def test_the_null_band_is_left_out_for_another_statistic(pairs, ax):
    plot.top_pairs(pairs.assign(null_median=0.2, null_high=0.6), statistic="H", ax=ax)
    assert len(ax.containers) == 1


def test_overall_h_is_drawn_even_where_h2_is_another_statistic(ax):
    plot.overall(
        pd.DataFrame({"feature": ["a", "b"], "H2": 1.0, "H2_overall": [0.04, 0.25]}), ax=ax
    )
    assert [bar.get_width() for bar in ax.containers[0]] == [0.5, 0.2]


def test_a_curve_runs_through_the_tables_points(X, ax):
    table = pd_of(X, A)
    plot.partial_dependence(pd.concat([pd_of(X, B), table]), A, data=X, ax=ax)
    np.testing.assert_array_equal(ax.lines[0].get_xydata(), table[["value", "pd"]])


def test_exactly_the_cells_without_rows_are_hatched(X, ax):
    table = pd_of(X, A, B)
    plot.partial_dependence(table, data=X, ax=ax)
    mesh = ax.collections[0]
    corners = mesh.get_coordinates()
    counts = np.histogram2d(X[A], X[B], [corners[0, :, 0], corners[:, 0, 1]])[0].ravel()
    points = table[["value_1", "value_2"]].to_numpy()
    hatched = np.any([patch.get_path().contains_points(points) for patch in ax.patches], axis=0)
    assert 0 < hatched.sum() < len(table)
    np.testing.assert_array_equal(hatched, counts == 0)
    np.testing.assert_array_equal(mesh.get_array().T.ravel(), table["pd"])


@pytest.mark.parametrize("column", [B, "kind"])
def test_ice_curves_take_the_colour_of_their_own_row(X, ax, column):
    weights = np.arange(len(X)) % 3
    table = hstat.ice(f, X, A, rows=25, weights=weights)
    plot.ice(table, centred=True, colour=X[column], ax=ax)
    rows = np.unique(table["row"])
    colours = ax.collections[0].get_colors()
    if column == "kind":
        assert len(set(zip(X["kind"].iloc[rows], map(tuple, colours), strict=True))) == 3
    else:
        # Viridis grows greener with the value.
        assert np.all(np.diff(colours[np.argsort(X[B].to_numpy()[rows]), 1]) >= 0)
    ends = [path[-1, 1] for path in ax.collections[0].get_segments()]
    np.testing.assert_array_equal(ends, table.groupby("row")["ice_centred"].last())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda X: plot.heatmap(X), "hstat.pairwise"),
        (lambda X: plot.top_pairs(hstat.pairwise(f, X), statistic="h"), "`statistic`"),
        (lambda X: plot.top_pairs(hstat.pairwise(f, X), 0), "`top`"),
        (lambda X: plot.ale(pd_of(X, A)), "hstat.ale"),
        (lambda X: plot.slices(pd_of(X, A)), "for a pair"),
        (lambda X: plot.partial_dependence(pd_of(X, A), "z"), "lacks 'z'"),
        (lambda X: plot.partial_dependence(pd_of(X, A), output="z"), "`output`"),
        (lambda X: plot.partial_dependence(pd_of(X, A), language="de"), "`language`"),
        (lambda X: plot.partial_dependence(pd_of(X, A), data=X[[B]]), "no column"),
        (lambda X: plot.partial_dependence(pd.concat([pd_of(X, A), pd_of(X, B)])), "Name the one"),
        (lambda X: plot.interaction(pd_of(X, A, B), pd_of(X, A)), "curves lack"),
        (lambda X: plot.ice(hstat.ice(lambda X: X[[A, B]], X, A)), "Set `output`"),
        (lambda X: plot.ice(hstat.ice(f, X, A), colour=B), "column of X"),
        (lambda X: plot.overall(hstat.overall_by_class(lambda X: X[[A, B]], X)), "more than once"),
        (lambda X: plot.partial_dependence(pd.concat([pd_of(X, A)] * 2)), "more than once"),
        (lambda X: plot.ice(pd.concat([hstat.ice(f, X, A)] * 2)), "more than once"),
    ],
)
def test_a_wrong_argument_is_named_and_leaves_no_figure_open(X, call, message):
    with pytest.raises(HstatError, match=message):
        call(X)
    assert not pyplot.get_fignums()


@pytest.mark.parametrize("draw", [plot.top_pairs, plot.heatmap])
def test_a_large_pair_does_not_round_the_others_away(X, draw):
    pairs = hstat.pairwise(f, X).assign(strength=[10.94, 0.4391, 0.3672])
    ax = draw(pairs, statistic="strength", ax=Figure().subplots())
    assert [label.get_text() for label in ax.texts] == ["10.9", "0.439", "0.367"]


@pytest.mark.parametrize("name", plot.__all__)
def test_the_docstring_lists_the_keywords_and_its_example_draws(name):
    function = getattr(plot, name)
    section = re.split(r"\w+\n-+\n", function.__doc__)[1]
    assert re.findall(r"^(\w+) :", section, re.MULTILINE) == [*signature(function).parameters]
    names, examples = {}, doctest.DocTestParser().get_examples(function.__doc__)
    exec("".join(example.source for example in examples), names)
    assert names["ax"].has_data()
    pyplot.close("all")


def test_the_manuals_example_runs(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "figures.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    pyplot.close(names["figure"])
    assert (tmp_path / "effects.png").exists()
    assert not faults(names["figure"])


def test_of_too_many_levels_the_rare_one_that_matters_and_the_commonest_are_shown(ax):
    levels = [f"k{number:03}" for number in range(200)]
    X = pd.DataFrame({"kind": levels + ["k150"] * 50, "x": np.arange(250.0)})
    table = hstat.partial_dependence(lambda X: 1.0 * (X["kind"] == "k177"), X, "kind")
    plot.partial_dependence(table, data=X, ax=ax)
    shown = [label.get_text() for label in ax.get_xticklabels()]
    assert {"k150", "k177"} <= set(shown)
    assert f"({len(shown)} of 200 levels;" in ax.get_xlabel()
    skips = np.diff([int(name[1:]) for name in shown]) > 1
    assert ax.get_xticks(minor=True).tolist() == (np.flatnonzero(skips) + 0.5).tolist()
    np.testing.assert_allclose(ax.lines[0].get_ydata(), np.array(shown) == "k177")


def test_ale_is_coloured_and_scaled_only_where_there_are_data(X, ax):
    table = hstat.ale(f, X, (A, B))
    plot.ale(table, ax=ax)
    mesh, seen = ax.collections[0], table["rows"] > 0
    np.testing.assert_array_equal(mesh.get_array().T.compressed(), table["ale"][seen])
    assert mesh.norm.vmax == table["ale"][seen].abs().max() < table["ale"].abs().max()
