import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hstat.config import resolve
from hstat.errors import HstatError

DATASETS = {"d": {"path": "t.csv", "target_column": "y"}}


def sweep(**model):
    return {run.model: run for run in resolve({"datasets": DATASETS, "models": {"m": model}}).runs}


def test_lists_expand_to_every_combination_under_readable_names():
    runs = sweep(random_state=[1, 2], max_depth=[3, None], max_features=0.5)
    assert list(runs) == [
        "m__max_depth-3__random_state-1",
        "m__max_depth-3__random_state-2",
        "m__max_depth-null__random_state-1",
        "m__max_depth-null__random_state-2",
    ]
    expected = {"max_depth": None, "random_state": 1, "max_features": 0.5, "n_estimators": 120}
    assert runs["m__max_depth-null__random_state-1"].model_settings == expected


VALUES = st.integers(-3, 3) | st.floats(0, 1) | st.text("a/ .:中", min_size=1)


@given(st.lists(VALUES, min_size=2, max_size=5, unique_by=repr))
def test_adding_or_reordering_values_keeps_every_run_and_its_name(values):
    fewer, more = sweep(alpha=values[1:]), sweep(alpha=values[::-1])
    assert len(more) == len(values)
    assert all(more[name] == run for name, run in fewer.items())


def test_settings_that_are_lists_by_nature_are_not_swept():
    model = {"monotonic_cst": [1, 0], "interaction_cst": [[0], [1]]}
    runs = sweep(**model, analysis={"grid_percentiles": [0, 100]})
    assert runs["m"].model_settings.items() >= model.items()
    assert runs["m"].analysis["grid_percentiles"] == [0, 100]


def test_the_type_and_the_analysis_can_be_swept_too():
    runs = sweep(model_type=["extra_trees", "gradient_boosting"], analysis={"recipe": ["classic"]})
    run = runs["m__analysis.recipe-classic__model_type-gradient_boosting"]
    assert (len(runs), run.model_settings["max_depth"], run.analysis["estimator"]) == (2, 3, "grid")


def test_an_oversized_sweep_is_refused_before_it_is_expanded():
    with pytest.raises(HstatError, match="1,000,000,000,000 combinations"):
        sweep(**{key: list(range(1000)) for key in "abcd"})


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_table_of_datasets_equals_the_same_datasets_in_yaml(tmp_path, suffix):
    rows = [
        {"Name": "一", "path": "a.csv", "Target column": "y", "exclude_cols": "id; mass, kg"},
        {
            "Name": 2,
            "path": "b.csv",
            "Target column": "NA",
            "analysis.grid_points": 7,
            "encode_categorical": False,
        },
    ]
    path = tmp_path / f"datasets.{suffix}"
    frame = pd.DataFrame(rows, dtype=object)
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path, index=False)
    typed = {
        "一": {"path": "a.csv", "target_column": "y", "exclude_cols": ["id", "mass, kg"]},
        "2": {
            "path": "b.csv",
            "target_column": "NA",
            "analysis": {"grid_points": 7},
            "encode_categorical": False,
        },
    }
    assert resolve({"datasets": str(path)}) == resolve({"datasets": typed})


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("name,path,target_column\na,a.csv,y\na,b.csv,y\n", "repeats the name 'a'"),
        ("name,path,target_colum\na,a.csv,y\n", "Did you mean `target_column`"),
        ("x,y\n1,2\n", "lacks the columns `name` and `path`"),
    ],
)
def test_a_fault_in_the_table_of_datasets_is_named(tmp_path, text, words):
    (tmp_path / "datasets.csv").write_text(text)
    with pytest.raises(HstatError, match=words):
        resolve({"datasets": str(tmp_path / "datasets.csv")})


def test_a_table_of_datasets_sets_keys_that_name_columns(tmp_path):
    listing = tmp_path / "datasets.csv"
    listing.write_text(
        "name,path,target_column,Skip rows,keep_rows,labels.PM25,feature_groups.Site\n"
        "air,air.csv,y,4; 9,all,Dust,lat; lon\n"
    )
    table = resolve({"datasets": str(listing)}).runs[0].table
    assert (table["skip_rows"], table["keep_rows"]) == ([4, 9], "all")
    assert (table["labels"], table["feature_groups"]) == (
        {"PM25": "Dust"},
        {"Site": ["lat", "lon"]},
    )
