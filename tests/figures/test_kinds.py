from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hstat
from hstat.presentation.labels import Labels
from hstat.presentation.leading import EffectWords, leading_pairs
from hstat.statistics.kinds import pair_effects, pair_kinds

pytestmark = pytest.mark.filterwarnings("ignore:hstat goes by prediction")

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.random((600, 2)), columns=["x", "z"]).assign(
    year=RANDOM.choice([2011, 2012], 600),
    soil=RANDOM.choice(["clay", "loam", "sand"], 600),
    gappy=lambda X: X["x"].where(RANDOM.random(600) < 0.8),
    twin=lambda X: X["x"] + 0.15 * RANDOM.normal(size=600),
)


def surface_of(f, pair, data=X):
    return hstat.partial_dependence(f, data[list(pair)], pair, pd_sample_size=2)


def effect_of(f, *pair, data=X, weights=None):
    return pair_effects(surface_of(f, pair, data), data, weights)[pair]


def sentence(effect, language="en", **labels):
    output = {"en": "predicted y", "zh": "“y”的预测值"}[language]
    return EffectWords(effect, language, Labels(labels)).sentence(output)


@pytest.mark.parametrize(
    ("f", "kind"),
    [
        (lambda X: X.x * (2 + X.z), "amplifies"),
        (lambda X: -X.x * (2 + X.z), "amplifies"),
        (lambda X: X.x * (3 - X.z), "dampens"),
        (lambda X: (X.x - 0.5) * (X.z > 0.6), "amplifies"),
        (lambda X: (X.x - 0.5) * (X.z - 0.35), "reverses"),
        (lambda X: (X.x - 0.5) ** 2 * (2 + X.z), "amplifies"),
        (lambda X: np.sin(6.3 * X.x + 1.5 * (X.z > 0.5)), "reshapes"),
        (lambda X: (X.x - 0.5) * (1 + 8 * (X.z - 0.5) ** 2), "reshapes"),
    ],
)
@pytest.mark.parametrize("pair", [("x", "z"), ("z", "x")])
def test_the_kind_is_that_of_the_formula_in_either_order_of_the_pair(f, kind, pair):
    effect = effect_of(f, *pair)
    assert (effect.feature.name, effect.contrast.kind) == ("x", kind)


def test_the_sentence_quotes_the_slopes_times_the_range():
    effect = effect_of(lambda X: (X.x - 0.5) * (2000 + 1000 * (X.year - 2011)), "year", "x")
    low, high = X["x"].quantile([0.05, 0.95])
    first, second = (f"{slope * (high - low):,.0f}" for slope in (2000, 3000))
    assert sentence(effect, x="Heat") == (
        f"As Heat goes from {low:.3g} to {high:.3g}, the model shows a rise of {first} in the "
        f"predicted y where year is 2011, and a rise of {second} where year is 2012."
    )
    assert sentence(effect, "zh", x="温度", year="年份") == (
        f"“温度”从 {low:.3g} 增至 {high:.3g} 时，“y”的预测值在“年份”为 2011 的样本中上升 {first}，"
        f"在“年份”为 2012 的样本中上升 {second}。"
    )


def test_a_threshold_gives_two_bands_that_meet_at_it_and_a_slope_gives_three():
    low, high = effect_of(lambda X: (X.x - 0.5) * (1 + (X.z > 0.8)), "x", "z").bands
    assert low.largest == pytest.approx(0.8, abs=0.03)
    assert high.smallest == X["z"][X["z"] > low.largest].min()
    assert len(effect_of(lambda X: X.x * (2 + X.z), "x", "z").bands) == 3


def test_of_a_category_the_levels_with_the_smallest_and_largest_effect_are_named():
    slopes = {"clay": 9.0, "loam": 2.0, "sand": 5.0}
    effect = effect_of(lambda X: (X.x - 0.5) * X.soil.map(slopes).astype(float), "x", "soil")
    contrast = effect.contrast
    assert [effect.bands[at].level for at in (contrast.low, contrast.high)] == ["loam", "clay"]
    assert contrast.change_high / contrast.change_low == pytest.approx(4.5)


def test_of_many_levels_both_kinds_are_compared_though_one_stands_out_more():
    data = X.assign(site=[f"s{row % 30:02}" for row in range(len(X))])
    effect = effect_of(lambda X: (X.x - 0.5) * (2 + (X.site < "s08")), "x", "site", data=data)
    assert effect.contrast.change_high / effect.contrast.change_low == pytest.approx(1.5)


def test_a_category_with_the_larger_effect_goes_from_one_level_to_another():
    effect = effect_of(lambda X: (X.soil == "sand") * (9.0 - 4 * (X.year - 2011)), "soil", "year")
    assert effect.contrast.kind == "dampens"
    assert sentence(effect).endswith(
        "to “sand”, the model shows a rise of 9.00 in the predicted y where year is 2011, and a "
        "rise of 5.00 where year is 2012."
    )


def test_an_interaction_with_being_missing_is_named_so():
    partner = effect_of(lambda X: (X.z - 0.5) * (1 + X.gappy.isna()), "z", "gappy")
    assert sentence(partner).endswith("where gappy is missing.")
    feature = effect_of(lambda X: X.gappy.isna() * (5 + X.z), "z", "gappy")
    assert "to missing," in sentence(feature)


def test_curves_and_sentence_stay_where_their_bands_have_data():
    effect = effect_of(lambda X: X.x * (9 + X.twin), "x", "twin")
    values = effect.feature.points["value"]
    for band in effect.bands:
        own = X["x"][X["twin"].between(band.smallest, band.largest)]
        drawn = values[~np.isnan(band.curve)]
        assert own.min() - 0.04 < drawn.min() < drawn.max() < own.max() + 0.04
    assert np.isnan(effect.bands[0].curve[-1])
    assert np.isnan(effect.bands[-1].curve[0])
    contrast = effect.contrast
    assert 0 < contrast.change_low < contrast.change_high


def test_a_curve_breaks_off_where_its_band_has_a_wide_hole():
    data = X[(X["year"] == 2011) | ~X["x"].between(0.3, 0.7)]
    effect = effect_of(lambda X: (X.x - 0.5) * (X.year - 2009), "x", "year", data=data)
    whole, holed = (np.isnan(band.curve) for band in effect.bands)
    assert not whole.any()
    assert 3 < holed.sum() <= effect.feature.points["value"].between(0.3, 0.7).sum()


def test_a_pair_without_interaction_or_without_overlap_has_no_kind():
    assert effect_of(lambda X: X.x + X.z, "x", "z").contrast is None
    copies = X.assign(half=X["x"] > X["x"].median())
    effect = effect_of(lambda X: X.x * (9 + X.half), "x", "half", data=copies)
    assert effect.contrast is None
    assert "no difference" in sentence(effect)


def test_whole_weights_give_the_changes_of_repeated_rows():
    weights = np.where(X["z"] > 0.9, 5, 1)
    surface = surface_of(lambda X: X.x * (2 + X.z), ("x", "z"))
    weighted = pair_effects(surface, X, weights.astype(float))["x", "z"].contrast
    repeated = pair_effects(surface, X.loc[X.index.repeat(weights)])["x", "z"].contrast
    assert weighted.change_high == pytest.approx(repeated.change_high)
    assert weighted.change_high > pair_effects(surface, X)["x", "z"].contrast.change_high


def test_of_several_outputs_the_one_that_interacts_is_described():
    effect = effect_of(lambda X: np.column_stack([50 * X.x, X.x * (3 - X.z)]), "x", "z")
    assert (effect.output, effect.contrast.kind) == ("1", "dampens")


@cache
def plain_surface():
    return surface_of(lambda X: X.x, ("x", "z"))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.sampled_from([1e-9, 1, -1e9]))
def test_the_word_agrees_with_the_numbers_in_any_unit(seed, unit):
    a = np.random.default_rng(seed).normal(size=6)
    surface = plain_surface()
    x, z = surface["value_1"], surface["value_2"]
    values = a[0] * x + a[1] * z + a[2] * x * z + a[3] * np.sin(3 * a[4] * x) * (z - a[5]) ** 2
    plain, scaled = (
        pair_effects(surface.assign(pd=factor * values), X)["x", "z"].contrast
        for factor in (1, unit)
    )
    assert scaled.kind == plain.kind
    assert scaled.change_high == pytest.approx(unit * plain.change_high)
    low, high = plain.change_low, plain.change_high
    holds = {"amplifies": abs(high) > abs(low), "dampens": abs(high) < abs(low)}
    assert (holds | {"reverses": low * high < 0, "reshapes": low != high})[plain.kind]


def test_only_the_first_and_the_confirmed_pairs_that_interact_get_a_kind():
    pairs = pd.DataFrame(
        {
            "feature_1": "x",
            "feature_2": ["z", "year", "soil", "twin"],
            "strength": [1, 0, 1, 1],
            "confirmed": [False, False, False, True],
        }
    )

    def surfaces_of(some):
        return pd.concat(
            surface_of(lambda X: X.x * (9 + X.iloc[:, 1]), ("x", name))
            for name in some["feature_2"]
        )

    kinds = pair_kinds(pairs, surfaces_of, X, None, most=2)
    assert kinds.fillna("").tolist() == ["amplifies", "", "", "amplifies"]
    assert leading_pairs(pairs, 10).index.tolist() == [3]
    assert leading_pairs(pairs.assign(confirmed=False), 10).index.tolist() == [0, 2, 3]
