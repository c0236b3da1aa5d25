"""`hstat init` writes a config that runs, and says where it had to choose."""

import numpy as np
import pandas as pd
import pytest
import yaml
from saved_tables import as_text, assert_same, clean_table, rows_of

from hstat.config import read_config, resolve
from hstat.errors import HstatError
from hstat.layout import DatasetFiles
from hstat.stages import preprocess
from hstat.starter import write_config


def started(folder, rows, target="y", **options):
    """The message, the dataset's settings, and the table that those settings prepare."""
    table, config = folder / "my {table}.csv", folder / "config.yaml"
    table.write_bytes(as_text(rows).encode())
    message = write_config(table, target, config, **options)
    settings = yaml.safe_load(config.read_bytes())["datasets"]["my_table"]
    files = DatasetFiles(folder / "results")
    preprocess.run(files, 1, **settings)
    return message, settings, pd.read_parquet(files.processed)


def test_the_config_lists_the_columns_with_their_types(tmp_path):
    table = clean_table()
    message, settings, prepared = started(tmp_path, rows_of(table.assign(id=range(30))), "Y")
    assert_same(prepared, table)
    assert (settings["target_column"], settings["task"]) == ("y", "regression")
    text = (tmp_path / "config.yaml").read_text(encoding="utf-8")
    assert '- "site"  # category, 3 levels' in text
    assert '- "id"  # identifier' in text
    assert settings["exclude_cols"] == ["id"]
    assert "Left out (identifier): 'id'" in message


def test_names_and_levels_stay_text(tmp_path):
    names = ["no", "2020", 'a "b": #c', "two\nlines: 1", "温度\x07\u2028x", "1e3", "- {x}", "null "]
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 8)), columns=names)
    table["- {x}"] = ["a\nmodels: 1", "b\x85c: 2"] * 15
    table["empty\nanalysis: 3"] = ""
    _, settings, prepared = started(tmp_path, rows_of(table), "null")
    assert settings["feature_cols"] == names[:-1]
    assert list(prepared) == [*names[:-1], "null"]


def test_an_existing_file_is_never_overwritten(tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    with pytest.raises(HstatError, match="exists already"):
        started(tmp_path, rows_of(clean_table()))
    assert (tmp_path / "config.yaml").read_text() == "mine"


def test_open_choices_are_made_and_pointed_out(tmp_path):
    rows = rows_of(clean_table().assign(y=[1, 2, 3] * 10, dose=[*range(5, 15), *[""] * 20]))
    rows[4][1] = "n.d."
    message, settings, prepared = started(tmp_path, rows)
    assert (settings["task"], settings["missing"]) == ("classification", "auto")
    assert list(prepared) == ["dose", "count", "site", "y"]
    assert [
        part for part in ("`task`", "kept with a missing", "'n.d.'") if part not in message
    ] == []


def test_reading_options_go_into_the_config(tmp_path):
    table = clean_table()
    rows = rows_of(table)[1:]
    rows[0][0] = "1e-05"
    with pytest.raises(HstatError, match=r"--column-names.*--header-row 0"):
        started(tmp_path, rows)
    assert not (tmp_path / "config.yaml").exists()
    _, _, prepared = started(tmp_path, rows, column_names=list(table), missing_values=[1e-05])
    assert_same(prepared, table[1:])


def test_guesses_are_written_as_keys_and_their_reasons_reach_the_record(tmp_path):
    table = clean_table().assign(y=lambda table: table["dose"] + table["count"])
    table = table.assign(patient_id=np.arange(30) * 7)
    means = (
        table.mean(numeric_only=True).round(3).astype(object).reindex(list(table), fill_value="")
    )
    message, settings, prepared = started(tmp_path, [*rows_of(table), list(means)])
    assert (settings["skip_rows"], settings["exclude_cols"]) == ([32], ["patient_id"])
    assert_same(prepared, table[["price", "site", "y"]])
    assert [part for part in ("row 32", "'patient_id'", "'dose'") if part not in message] == []
    record = pd.read_parquet(DatasetFiles(tmp_path / "results").preparation)
    assert record.query("step == 'left out'").set_index("column")["decision"].to_dict() == {
        "dose": "gives the target away",
        "count": "gives the target away",
        "patient_id": "identifier",
    }


@pytest.mark.parametrize("name", ["dose", "y"])
def test_a_config_is_written_even_if_a_column_mixes_units(tmp_path, name):
    mixed = {name: lambda value: f"{value} kg" if round(value * 100) % 2 else f"{value} g"}
    table, config = tmp_path / "table.csv", tmp_path / "config.yaml"
    table.write_text(as_text(rows_of(clean_table()[["dose", "price", "y"]], **mixed)))
    assert "does not run yet" in write_config(table, "y", config)
    assert f'"{name}"  # CHECK: it mixes the units' in config.read_text(encoding="utf-8")
    assert resolve(read_config(config)).runs[0].table["target_column"] == "y"
