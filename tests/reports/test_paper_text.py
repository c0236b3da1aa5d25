"""The text must be true of the run: it says what was done, and nothing that was not."""

import re
from functools import partial
from string import Formatter

import joblib
import numpy as np
import pandas as pd
import pytest
import reported as helpers
from reported import additive, table
from sklearn.ensemble import RandomForestRegressor

from hstat.presentation.language import LANGUAGES, catalog
from hstat.presentation.numbers import number
from hstat.presentation.report import RUN_LINKS, report_page
from hstat.presentation.text.answer import answer
from hstat.presentation.text.paper import paper
from hstat.presentation.text.topics import topics
from hstat.presentation.workbook import RunWorkbook
from hstat.presentation.xlsx import write_workbook

# The size of the grids matters to none of these checks.
reported = partial(helpers.reported, grid_points=6)
BOOSTING = {"model_type": "gradient_boosting", "n_estimators": 15}


def words(described):
    text = paper(described)
    captions = [each.caption for each in (*text.figures, *text.tables)]
    plain = [line for topic in topics(described) for line in topic.sentences]
    return " ".join([*text.methods, *text.results, *captions, *plain, str(answer(described))])


def check(run, says, never=()):
    """Also that the Chinese text has the same numbers, and that both pages can be written."""
    in_english, in_chinese = run.described(), run.described("zh")
    english, chinese = words(in_english), words(in_chinese)
    assert [phrase for phrase in says if phrase not in english + chinese] == []
    assert [phrase for phrase in (*never, "nan", "{") if phrase in english + chinese] == []
    decimals = re.compile(r"\d+\.\d+")
    assert set(decimals.findall(english)) == set(decimals.findall(chinese))
    write_workbook(RunWorkbook(in_english, "zh", 10**6).sheets(), run.files.workbook)
    assert run.files.workbook.exists()
    assert report_page(in_chinese, RUN_LINKS)


def classes(count):
    return table().assign(y=lambda t: pd.qcut(t.y, count, labels=list("LMH")[:count]).astype(str))


def test_a_standard_run_reports_its_own_numbers(tmp_path):
    run = reported(tmp_path, table())
    top = pd.read_parquet(run.files.pairs).iloc[0]
    r2 = pd.read_parquet(run.files.metrics).set_index("metric")["value"]["r2"]
    says = [
        f"“a × b” (adjusted p < 0.001), pure strength was {top.pure_strength:#.3g}",
        "confirmed an interaction for 1 of the 6 pairs",
        f"On the test set (n = 32), the model reached R² = {r2:#.3g}",
        *("training set of 128", "all 160 observations", "no grid", "n_estimators = 10"),
        *("one-hot encoded for the model", "score test", "得分检验"),
        *("not causal effects", "not a pairwise statistic"),
    ]
    never = [
        "stratified",
        "case weight",
        "ootstrap",
        "been removed",
        "constant",
        "heatmap",
        "Figures 1 to 3",
        "efit",
    ]
    check(run, says, never)
    assert [each.name for each in paper(run.described()).tables] == [
        *("settings", "pairs", "features", "scores", "variables")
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
        ["a random sample of 40", "summed over the classes", "each class of y", "standard error"],
        ["typically"],
    )


def test_tiles_and_their_error_are_stated(tmp_path):
    frame = pd.concat([classes(2)] * 8, ignore_index=True)
    run = reported(tmp_path, frame, model=BOOSTING)
    says = ["used up to all 1,280", "weighted sample of 1,000", "leaves a standard error"]
    check(run, says, ["a random sample of"])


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
    says = ["loaded from mine.joblib", "not test scores", "“a × b” (adjusted p"]
    check(run, says, ["test set", "training set", "在测试集", str(tmp_path)])


def test_replicates_are_reported_as_a_test_and_as_stability(tmp_path):
    frame = table(200).drop(columns="kind")
    run = reported(tmp_path, frame, model=BOOSTING, null_replicates=19, bootstrap_replicates=3)
    says = ["one split each", "random signs", "the smallest possible is 0.050", "is not a test"]
    check(run, says, ["inconclusive"])
    features = next(each for each in paper(run.described()).tables if each.name == "features")
    total = [column.texts[-1] for column in features.columns[:4]]
    H2 = run.described().results.metrics["H2_total"]
    assert total == ["All features (total H²)", number(H2), number(H2**0.5), "0.050"]


def test_an_unconfirmed_pair_is_never_named_in_the_text(tmp_path):
    run = reported(tmp_path, additive())
    check(run, ["No interaction was confirmed", "检验未确认任何交互作用"], [" × ", "A pair."])


def test_a_near_twin_is_named_with_the_pair_that_it_could_stand_in_for(tmp_path):
    run = reported(tmp_path, table().assign(c=lambda t: t.a + t.c / 50))
    check(run, ["so the interaction may belong to either", "难以区分"])
    (pair,) = answer(run.described()).pairs
    assert {"“a”", "“c”"} <= set(re.findall("“.”", pair.cautions[0]))


@pytest.mark.parametrize("is_declared", [True, False])
def test_dependent_rows_are_described_as_declared_or_found(tmp_path, is_declared):
    site = np.random.default_rng(2).permutation(240) % 40
    frame = table(240).assign(site=[f"s{n}" for n in site])
    frame["y"] += np.random.default_rng(3).normal(0, 2, 40)[site]
    dataset = {"group_column": "site"} if is_declared else {"exclude_cols": ["site"]}
    how = ["the same “site” were treated as dependent", "the same “site” were alike"]
    says = [how[not is_declared], "variance over 40 groups", "each group of dependent"]
    run = reported(tmp_path, frame, dataset=dataset)
    check(run, says, [how[is_declared]])
    assert any(entry.startswith("Liang") for entry in paper(run.described("zh")).references)


def test_a_leak_of_the_target_is_a_warning_above_the_pairs(tmp_path):
    run = reported(tmp_path, table().assign(c=lambda t: t.y - t.a))
    warnings = answer(run.described()).warnings
    assert any("the target can be computed from it" in warning for warning in warnings)


def test_too_few_groups_are_an_answer(tmp_path):
    frame = table().assign(site=[f"s{n % 3}" for n in range(160)])
    run = reported(tmp_path, frame, dataset={"group_column": "site"})
    check(run, ["could not be tested", "too few independent groups"], [" × "])


def test_auto_names_its_candidates_and_their_cross_validation(tmp_path):
    run = reported(tmp_path, table(), model={"model_type": "auto"})
    r2 = run.described().results.metrics["r2_cv"]
    says = ["candidate models were compared", f"R² = {number(r2)} in cross-validation", "As fitted"]
    check(run, says, ["model_type: auto"])


def test_a_logged_target_a_group_of_features_and_labels_are_named(tmp_path):
    dataset = {"target_transform": "log", "feature_groups": {"place": ["b", "c"]}}
    dataset["labels"] = {"A": "Dose", "y": "Yield"}
    run = reported(tmp_path, table().assign(y=lambda t: np.exp(t.y)), dataset=dataset)
    says = ["predicted ln(Yield)", "“b” and “c” counted as one feature, “place”", "“Dose × place”"]
    check(run, says, ["“a"])


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_citation_has_its_reference_and_every_reference_is_cited(language):
    text = " ".join(
        each[language] for name in ("methods", "text") for each in catalog(name).values()
    )
    for work in catalog("references").values():
        assert work[language] in text
        assert f"({work[language][-4:]})" in work["entry"]
        text = text.replace(work[language], "")
    assert re.findall(r"[,，] ?(?:19|20)\d\d", text) == []


def test_too_few_replicates_claim_nothing(tmp_path):
    run = reported(tmp_path, classes(2), null_replicates=2, max_pair_features=3)
    says = ["inconclusive", "class was drawn", "only among the 3 of 4 features"]
    check(run, says, ["random signs"])


def test_a_poor_model_is_called_so(tmp_path):
    frame = table().assign(y=np.random.default_rng(1).normal(size=160))
    check(reported(tmp_path, frame), ["no better than a constant"])


@pytest.mark.parametrize("recipe", ["standard", "classic"])
def test_an_additive_model_has_not_learnt_the_confirmed_pair(tmp_path, recipe):
    run = reported(tmp_path, table(), model=BOOSTING | {"max_depth": 1}, recipe=recipe)
    says = [
        "the model has learnt little of it",
        "Total H² was zero",
        "clearly worse",
        "model_type: auto",
    ]
    check(run, says, ["tiny numbers"])


def test_a_constant_prediction_is_called_so(tmp_path):
    model = {"model_type": "random_forest", "n_estimators": 2, "min_samples_leaf": 200}
    check(reported(tmp_path, table(), model=model), ["same for every observation"])


@pytest.mark.parametrize(
    "name", ["methods", "outputs", "pages", "preparation", "terminal", "text", "workbook"]
)
def test_both_languages_fill_the_same_fields(name):
    def fields(text):
        return {field for _, field, _, _ in Formatter().parse(text) if field}

    for key, message in catalog(name).items():
        assert tuple(message) == LANGUAGES, key
        assert fields(message["en"]) == fields(message["zh"]), key
