import inspect
import runpy
from pathlib import Path

import pandas as pd
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from hstat import limits
from hstat.config import read_config, resolve
from hstat.config.parsing import parse
from hstat.config.reference import reference
from hstat.config.schema import RECIPES
from hstat.errors import HstatError

ROOT = Path(__file__).parents[2]
DATASET = "datasets:\n  d:\n    path: t.csv\n    target_column: y\n"


def runs_of(text, start=DATASET):
    return resolve(parse(start + inspect.cleandoc(text))).runs


def only_run(text, start=DATASET):
    (run,) = runs_of(text, start)
    return run


def test_a_path_and_a_target_give_the_documented_defaults():
    run = only_run("")
    assert (run.model, run.model_type) == ("auto", "auto")
    assert run.analysis.items() >= RECIPES["standard"].items()
    assert [run.analysis[key] for key in ("random_state", "test_size", "grid_points")] == [
        42,
        0.2,
        20,
    ]
    assert (run.report["top_k_pairs"], run.report["sheet_names"]) == (10, "zh")


def test_a_classic_run_gets_the_forest_and_drops_incomplete_rows():
    run = only_run("analysis: {recipe: classic}")
    assert (run.model, run.model_type, run.table["missing"]) == (
        "forest",
        "random_forest",
        "classic",
    )
    assert run.model_settings == {"n_estimators": 120, "max_depth": 5}
    assert only_run("", DATASET + "    models: forest").table["missing"] == "auto"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a: &a [*a]", "inside its own anchor"),
        ("a: &a {<<: *a}", "inside its own anchor"),
        ("a: " + "[" * 5000, "nested over 30"),
        ("a0: &a0 1" + "".join(f"\na{n + 1}: &a{n + 1} [*a{n}]" for n in range(99)), "30 levels"),
        (
            "a0: &a0 1" + "".join(f"\na{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]" for n in range(20)),
            "line 8.*1,000,000 values",
        ),
    ],
    ids=["circle", "merged circle", "brackets", "chain", "tree"],
)
def test_a_small_file_that_stands_for_a_huge_config_is_refused(tmp_path, text, words):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(HstatError, match=words):
        read_config(tmp_path / "config.yaml")


def test_the_reference_page_is_what_the_model_generates():
    assert (ROOT / "docs" / "config.md").read_text(encoding="utf-8") == reference()


def test_the_example_tables_are_what_their_script_makes():
    script = runpy.run_path(str(ROOT / "data" / "make_examples.py"))
    for name in ("reactor", "diabetes"):
        pd.testing.assert_frame_equal(pd.read_csv(ROOT / "data" / f"{name}.csv"), script[name]())


def test_the_example_runs_auto_on_both_tables_and_a_named_model_on_one():
    runs = resolve(read_config(ROOT / "config" / "config.yaml")).runs
    assert [(run.dataset, run.model_type, run.analysis["cv_folds"]) for run in runs] == [
        ("reactor", "auto", 0),
        ("reactor", "gradient_boosting", 5),
        ("diabetes", "auto", 0),
    ]


def test_a_model_overrides_its_dataset_which_overrides_the_top_level():
    runs = runs_of(
        """
        analysis: {grid_points: 5, test_size: 0.1, random_state: 1}
        models: {plain: , own: {analysis: {grid_points: 7}}}
        """,
        DATASET + "    analysis: {grid_points: 6, test_size: 0.3}\n",
    )
    found = [
        [run.analysis[key] for key in ("grid_points", "test_size", "random_state")] for run in runs
    ]
    assert found == [[6, 0.3, 1], [7, 0.3, 1]]


def test_a_recipe_replaces_more_general_keys_and_yields_to_those_beside_it():
    inherited, classic, mixed = runs_of("""
        analysis: {rank_by: H2, stratify: true}
        models:
          inherited: {}
          classic: {analysis: {recipe: classic}}
          mixed: {analysis: {estimator: exact, recipe: classic}}
    """)
    assert inherited.analysis.items() >= (RECIPES["standard"] | {"rank_by": "H2"}).items()
    assert classic.analysis.items() >= RECIPES["classic"].items()
    assert mixed.analysis.items() >= (RECIPES["classic"] | {"estimator": "exact"}).items()
    assert [run.analysis["max_pair_features"] for run in (inherited, classic)] == ["auto", None]


@given(
    recipes=st.lists(
        st.sampled_from([{}, {"recipe": "classic"}, {"recipe": "standard"}, {"rank_by": "H2"}]),
        min_size=3,
        max_size=3,
    ),
    depths=st.lists(st.none() | st.integers(0, 9), min_size=1, max_size=3, unique=True),
)
def test_the_settings_of_a_run_are_a_config_for_exactly_that_run(recipes, depths):
    content = {
        "datasets": {"d": {"path": "t.csv", "target_column": 2020, "analysis": recipes[0]}},
        "models": {"m": {"max_depth": depths, "analysis": recipes[1]}},
        "analysis": recipes[2],
    }
    for run in resolve(content).runs:
        assert resolve(parse(yaml.safe_dump(run.settings))).runs == [run]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("1e-3", 0.001),
        ("1E3", 1000.0),
        (".5", 0.5),
        ("no", False),
        ("None", None),
        ("1_000", 1000),
        ("'5'", 5),
        ("sqrt", "sqrt"),
    ],
)
def test_an_estimator_gets_what_was_meant(typed, meant):
    value = only_run(f"models: {{m: {{alpha: {typed}}}}}").model_settings["alpha"]
    assert (value, type(value)) == (meant, type(meant))


@pytest.mark.parametrize("name", ["no", "ON", "007", "2020_01", "2020-01-31", "12:30", "产量"])
def test_a_name_that_yaml_would_convert_stays_as_typed(name):
    run = only_run("", DATASET.replace(": y", f": {name}") + f"    exclude_cols: {name}")
    assert (run.table["target_column"], run.table["exclude_cols"]) == (name, [name])


def test_numbers_name_datasets_and_models_as_typed():
    runs = runs_of("datasets: {2020: {path: t.csv, target_column: y}}\nmodels: {1.10: , 1.1: }", "")
    assert [(run.dataset, run.model) for run in runs] == [("2020", "1.10"), ("2020", "1.1")]


def test_a_file_from_windows_reads_like_any_other(tmp_path):
    path = tmp_path / "config.yaml"
    text = DATASET.replace("t.csv", r"data\new\t.csv") + "    encode_categorical: No\nreport:\n"
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    (run,) = resolve(read_config(path)).runs
    assert (run.table["path"], run.table["encode_categorical"]) == ("data/new/t.csv", False)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (DATASET + "    path: u.csv\n", "line 5: `path` is already set on line 3"),
        (DATASET + "\ttask: auto\n", "line 5: .* spaces, not tabs"),
        (DATASET.replace("t.csv", r'"C:\Users\t.csv"'), "line 3: .* single quotes"),
        (DATASET.replace("t.csv", r'"data\table.csv"'), "single quotes"),
        (DATASET.encode("utf-16"), "Save it as UTF-8"),
        (DATASET.replace("path: ", "path："), "full-width colon"),
        (DATASET.replace("path: ", "path:\xa0"), "no-break space"),
        ("", "holds no config"),
    ],
)
def test_a_file_that_cannot_be_read_as_meant_is_refused(tmp_path, content, words):
    path = tmp_path / "config.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(HstatError, match=words):
        resolve(read_config(path))


@pytest.mark.parametrize(
    ("addition", "words"),
    [
        ("analysis: {grid_pionts: 5}", "`analysis.grid_pionts` .* Did you mean `grid_points`"),
        ("    feature_col: [a]", "`datasets.d.feature_col` .* Did you mean `feature_cols`"),
        ("analysis: {language: zh}", "It belongs under `report`"),
        ("grid_points: 5", "It belongs under `analysis`"),
        ("models: {m: {null_replicates: 5}}", "It belongs under `analysis`"),
        ("models: {model_type: xgboost}", "under a model's name"),
        ("models: {m: {model_type: forest, max_depth: [1, 2]}}", "a fault. `models.m.model_type`"),
        ("analysis: {test_size: 20}", "`analysis.test_size` is 20. It must be less than 1"),
        ("analysis: {null_replicates: true}", "whole number"),
        ("analysis: {random_state: [1, 2]}", "put the list in a model's `analysis`"),
        ("analysis: {pair_batches: 0}", "`per_pair`"),
        ("analysis: {grid_percentiles: [95, 5]}", "two rising numbers"),
        (f"analysis: {{grid_points: {limits.MAX_GRID_POINTS + 1}}}", str(limits.MAX_GRID_POINTS)),
        ("analysis: {pair_batches: 400000}", "from 1 to 1000"),
        ("analysis: {grid_percentiles: [0.05, 0.95]}", "at most 1% of the data"),
        ("analysis: {grid_percentiles: [low, high]}", "two rising numbers"),
        ("analysis: {grid_percentiles: [[5, 95], [0, 100]]}", "two rising numbers"),
        ("analysis: {grid_percentiles: [true, 50]}", "two rising numbers"),
        ("analysis: {grid_percentiles: '59'}", "two rising numbers"),
        ("analysis: {cv_folds: 1}", "2 or more folds"),
        ("    feature_groups: {a: [x, y], b: [y, z]}", "'y' is listed twice"),
        ("    date_parts: {day: [season]}", "'year', 'month', 'weekday' or 'hour'"),
        ("    keep_rows: some", "row numbers from 1, or `all`"),
        ("    models: [forrest]", "Did you mean `forest`"),
        ("models: {m: {model_type: file}}", "`models.m.path` is required"),
        ("models: {m: {model_type: file, path: absent.json}}", "no such file"),
        ("models: {m: {path: a.json}}", "belong to `model_type: file`"),
        (
            f"models: {{m: {{model_type: file, path: '{__file__}'}}}}\n"
            "analysis: {null_replicates: 1}",
            "cannot be refitted",
        ),
        ("models: {a/b: }", "'a/b' in `models` cannot name a folder"),
        ("models: {'..': }", "cannot name a folder"),
        ("models: {NUL: }", "Windows reserves"),
        ("models: {Processed.parquet: }", "hstat writes a file or folder of that name"),
        ("models: {rf: , RF: }", "share its folder with 'rf'"),
        ("models: {m: {max_depth: [3]}, m__max_depth-3: }", "share its folder"),
        ("  index.html: {path: t.csv, target_column: y}", "hstat writes a file"),
        ("models: {m: {max_depth: []}}", "empty list"),
        ("models: {m: {max_depth: [3, 3]}}", "lists a value twice"),
        ("results_dir: 'a{b}'", "choose another folder"),
    ],
)
def test_a_fault_is_named_with_its_way_out(addition, words):
    with pytest.raises(HstatError, match=words):
        resolve(parse(DATASET + addition))


def test_all_faults_come_in_one_message():
    with pytest.raises(HstatError, match=r"(?s)2 faults.*target_column` is required.*language"):
        runs_of("datasets: {d: {path: t.csv}}\nreport: {language: fr}", "")
