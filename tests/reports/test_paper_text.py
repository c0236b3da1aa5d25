"""The text must be true of the run: it says what was done, and nothing that was not."""

import re
from string import Formatter

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reported import reported, table
from sklearn.ensemble import RandomForestRegressor

from hstat.presentation.language import LANGUAGES, catalog
from hstat.presentation.text.account import number
from hstat.presentation.text.findings import findings
from hstat.presentation.text.paper import paper

BOOSTING = {"model_type": "gradient_boosting", "n_estimators": 15}


def words(run, language="en"):
    account = run.account(language)
    text = paper(account)
    captions = [each.caption for each in (*text.figures, *text.tables)]
    plain = [line for finding in findings(account) for line in finding.sentences]
    return " ".join([text.methods, text.results, *captions, *plain])


def check(run, says, never=()):
    """Also that the Chinese text has the same numbers, and that both pages can be written."""
    english, chinese = words(run), words(run, "zh")
    assert [phrase for phrase in says if phrase not in english + chinese] == []
    assert [phrase for phrase in (*never, "nan", "{") if phrase in english + chinese] == []
    decimals = re.compile(r"\d+\.\d+")
    assert set(decimals.findall(english)) == set(decimals.findall(chinese))
    assert run.workbook().exists()
    assert run.report("zh").exists()


def classes(count):
    return table().assign(y=lambda t: pd.qcut(t.y, count, labels=list("LMH")[:count]).astype(str))


def test_a_standard_run_reports_its_own_numbers(tmp_path):
    run = reported(tmp_path, table())
    top = pd.read_parquet(run.files.pairs).iloc[0]
    r2 = pd.read_parquet(run.files.metrics).set_index("metric")["value"]["r2"]
    says = [
        f"“a × b” (strength {top.strength:#.3g}, H² = {top.H2:#.3g})",
        f"On the test set (n = 32), the model reached R² = {r2:#.3g}",
        *("training set of 128", "all 160 observations", "no grid", "n_estimators = 10"),
        *("one-hot encoded for the model", "not tested against noise", "未经噪声检验"),
        *("not causal effects", "not the strength of interactions", "not a pairwise statistic"),
    ]
    never = ["stratified", "weight", "ootstrap", "removed", "constant", "heatmap", "Figures 1 to 2"]
    check(run, says, never)
    assert [each.name for each in paper(run.account()).tables] == [
        *("settings", "pairs", "features", "scores")
    ]


def test_the_classic_recipe_is_described_as_it_ran(tmp_path):
    run = reported(tmp_path, classes(3), recipe="classic", pd_sample_size=50, grid_points=8)
    says = [
        *("a random sample of 50 observations on a grid of up to 8 points", "from 5% to 95%"),
        *("ranked by pairwise H²", "largest class probability of y", "giving 6 features"),
        *("Var[f − PD(j)] / Var(f)", "hardly uses the feature", "reflects the encoding"),
    ]
    check(run, says, ["stratified", "no grid or interpolation", "summed over the classes"])


def test_the_class_the_scale_and_the_weights_are_named(tmp_path):
    frame = classes(2).assign(w=np.arange(160) % 4)
    dataset = {"positive_class": "L", "weight_column": "w"}
    run = reported(tmp_path, frame, dataset=dataset, model=BOOSTING, scale="logit")
    says = ["(logit scale) for y = L", "“y = L”", "weights in “w” entered the fit", "stratified"]
    check(run, [*says, "40 had been removed"], ["probability"])


def test_sampled_rows_and_summed_classes_are_stated(tmp_path):
    run = reported(tmp_path, classes(3), model=BOOSTING, pd_sample_size=40)
    check(
        run,
        ["a random sample of 40", "summed over the classes", "each class of y"],
        ["typically moves"],
    )


@pytest.mark.parametrize(
    ("model_type", "says"),
    [
        ("gradient_boosting", ["training median plus an indicator", "one-hot"]),
        ("extra_trees", ["extremely randomised", "one-hot"]),
        ("hist_gradient_boosting", ["histogram-based", "categorical features directly"]),
        ("xgboost", ["XGBRegressor", "categorical features directly"]),
        ("lightgbm", ["LGBMRegressor", "categorical features directly"]),
    ],
)
def test_each_model_type_is_described_with_its_encoding(tmp_path, model_type, says):
    frame = table().assign(c=lambda t: t.c.where(t.c < 0.8))
    model = {"model_type": model_type, "n_estimators": 8}
    run = reported(tmp_path, frame, dataset={"missing": "keep"}, model=model)
    never = [] if model_type == "gradient_boosting" else ["median"]
    check(run, [*says, "“missing” counted as a value"], never)


def test_a_model_from_a_file_has_no_test_scores(tmp_path):
    frame = table().drop(columns="kind")
    forest = RandomForestRegressor(5, max_depth=4, random_state=0).fit(frame[[*"abc"]], frame["y"])
    joblib.dump(forest, tmp_path / "mine.joblib")
    model = {"model_type": "file", "path": str(tmp_path / "mine.joblib"), "trust_pickle": True}
    run = reported(tmp_path, frame, model=model)
    says = ["loaded from mine.joblib", "not test scores", "a model from a file does not allow"]
    check(run, says, ["test set", "training set", "在测试集", str(tmp_path)])


def test_replicates_are_reported_as_a_test_and_as_stability(tmp_path):
    frame = table(200).drop(columns="kind")
    run = reported(tmp_path, frame, model=BOOSTING, null_replicates=19, bootstrap_replicates=3)
    says = ["one split each", "random signs", "(rank 1, adjusted p = 0.05)", "is not a test"]
    check(run, says, ["not tested", "未经噪声检验", "inconclusive"])
    text = paper(run.account())
    assert (text.methods + text.results).count("n = ") == 1
    assert text.results.count("0.05 is the smallest possible") == 1


@pytest.fixture(scope="module")
def tested(tmp_path_factory):
    return reported(tmp_path_factory.mktemp("tested"), table(), null_replicates=1)


@pytest.mark.parametrize(
    ("count", "p", "adjusted", "is_open", "at_smallest"),
    [
        (19, 0.05, [0.1, 1], True, True),
        (19, 0.05, [0.05, 0.1], True, True),
        (19, 0.05, [0.05, 0.05], False, True),
        (19, 0.1, [0.1, 1], False, False),
        (99, 0.01, [0.1, 1], False, False),
    ],
)
def test_beating_all_of_a_few_replicates_is_never_called_no_interaction(
    tested, count, p, adjusted, is_open, at_smallest
):
    for language, inconclusive, none, smallest in (
        ("en", "inconclusive", "no pair was significant", "smallest possible"),
        ("zh", "无法得出结论", "均未达到显著水平", "最小值"),
    ):
        run = tested.account(language)
        run.facts.update(null_replicates=count, notes=[])
        run.results.metrics["p_total"] = 0.5
        run.results.pairs["p_value"] = [p, p, 1, 1, 1, 1]
        run.results.pairs["p_adjusted"] = [*adjusted, 1.0, 1, 1, 1]
        trust = " ".join(findings(run)[1].sentences)
        assert ("null_replicates: 199" in trust) == is_open
        for passage in (trust, paper(run).results):
            assert (inconclusive in passage) == is_open
            assert (none in passage) == (not is_open and min(adjusted) > 0.05)
            assert passage.count(smallest) == at_smallest


def test_a_caution_gives_the_rank_of_its_pair(tested):
    run = tested.account()
    pairs = run.results.pairs
    pairs["associated"] = pairs["rank"] == 5
    assert f"“{pairs.feature_1[4]} × {pairs.feature_2[4]}” (rank 5)" in paper(run).results


def test_too_few_replicates_claim_nothing(tmp_path):
    run = reported(tmp_path, classes(2), null_replicates=2, max_pair_features=3)
    says = ["inconclusive", "class was drawn", "only among the 3 of 4 features"]
    check(run, says, ["was significant", "random signs"])


def test_a_poor_model_is_called_so(tmp_path):
    frame = table().assign(y=np.random.default_rng(1).normal(size=160))
    check(reported(tmp_path, frame), ["no better than a constant"])


@pytest.mark.parametrize("recipe", ["standard", "classic"])
def test_an_additive_model_has_no_leading_pair(tmp_path, recipe):
    run = reported(tmp_path, table(), model=BOOSTING | {"max_depth": 1}, recipe=recipe)
    says = ["None of the pairs examined", "Total H² was zero"]
    check(run, says, ["leading", "rank first", "tiny numbers"])


def test_a_constant_prediction_is_called_so(tmp_path):
    model = {"model_type": "random_forest", "n_estimators": 2, "min_samples_leaf": 200}
    check(reported(tmp_path, table(), model=model), ["same for every observation"], ["leading"])


@pytest.mark.parametrize("name", ["outputs", "pages", "preparation", "text", "workbook"])
def test_both_languages_fill_the_same_fields(name):
    def fields(text):
        return {field for _, field, _, _ in Formatter().parse(text) if field}

    for key, message in catalog(name).items():
        assert tuple(message) == LANGUAGES, key
        assert fields(message["en"]) == fields(message["zh"]), key


@settings(max_examples=200, derandomize=True)
@given(st.floats(-1e300, 1e300, allow_subnormal=False))
def test_a_written_number_keeps_three_digits(value):
    plain = number(value).replace(",", "").replace(" × 10", "e")
    read = float(plain.translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")))
    assert read == pytest.approx(value, rel=5.1e-3, abs=0)
