import hashlib

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
from reported import reported, table

from hstat.models.encoding import one_hot
from hstat.preparing.decisions import VOCABULARY
from hstat.presentation import excerpts
from hstat.presentation.language import Messages
from hstat.presentation.xlsx import Sheet, write_workbook

NINE = [
    *("原始数据", "处理后数据", "交互强度Top", "交互强度全量", "特征交互", "模型指标"),
    *("Parameters", "偏依赖数据", "图表清单"),
]


def untidy():
    frame = table().rename(columns={"a": "=a\x07"}).assign(same=1.0)
    frame.loc[:4, "b"] = np.nan
    frame.loc[10, "kind"] = None
    return frame


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return reported(tmp_path_factory.mktemp("run"), untidy())


def read(path, engine="calamine"):
    return pd.read_excel(path, sheet_name=None, engine=engine)


@pytest.fixture(scope="module")
def book(run):
    return read(run.workbook(top_k_pairs=3))


def test_the_nine_sheets_come_first(book):
    assert list(book)[:9] == NINE


def test_english_names_hold_the_same_sheets(run, book):
    english = read(run.workbook(top_k_pairs=3, sheet_names="en"), "openpyxl")
    assert all(name.isascii() for name in english)
    assert [sheet.shape for sheet in english.values()] == [sheet.shape for sheet in book.values()]


def test_the_data_sheets_hold_the_input_and_its_dummies(book):
    pd.testing.assert_frame_equal(book["原始数据"], untidy(), check_dtype=False, check_exact=True)
    kept = untidy().dropna(subset="b").reset_index(drop=True)
    encoded = pd.get_dummies(kept.drop(columns=["y", "same"]), dtype=int).assign(y=kept["y"])
    pd.testing.assert_frame_equal(book["处理后数据"], encoded, check_exact=True)


@pytest.mark.parametrize(
    ("sheet", "name"),
    [
        ("交互强度全量", "pairs"),
        ("特征交互", "features"),
        ("模型指标", "metrics"),
        ("偏依赖数据", "pd1d"),
        ("三阶交互", "triples"),
    ],
)
def test_result_sheets_equal_the_parquet_files(run, book, sheet, name):
    # An empty text and a missing value are both an empty cell.
    stored = pd.read_parquet(getattr(run.files, name)).replace("", np.nan)
    pd.testing.assert_frame_equal(
        book[sheet][stored.columns], stored, check_dtype=False, rtol=0, atol=0
    )


def test_the_top_sheet_gives_verdicts_and_describes_the_confirmed_pair_alone(book):
    top = book["交互强度Top"]
    assert top["verdict"].tolist() == ["Confirmed", "Not confirmed", "Not confirmed"]
    assert top["effect"].notna().tolist() == [True, False, False]
    assert book["结论与说明"]["topic"][0] == "One interaction was confirmed"
    assert top["effect"][0] in book["结论与说明"]["text"].tolist()


def test_confirmed_pairs_lead_the_short_tables_whatever_ranks_the_pairs(tmp_path):
    frame = table(seed=4).assign(y=lambda t: pd.qcut(t.y, 3, list("LMH")))
    run = reported(tmp_path, frame, recipe="classic", pd_sample_size=30)
    pairs = pd.read_parquet(run.files.pairs)
    assert pairs["H2"].is_monotonic_decreasing
    (rank,) = pairs.loc[pairs["confirmed"], "rank"]
    assert rank > 1
    book = read(run.workbook(top_k_pairs=2, sheet_names="en"))
    assert book["Top pairs"]["rank"].tolist() == [rank, 1]
    assert book["Top pairs"]["effect"].notna().tolist() == [True, False]
    assert book["Table 2 Top pairs"].iloc[:, 0].tolist() == [rank, 1]
    assert book["All pairs"]["rank"].tolist() == pairs["rank"].tolist()
    assert book["Paper text"]["text"].str.contains("Confirmed pairs are listed first").sum() == 1


def test_a_cell_shows_the_digits_that_the_report_shows(tmp_path):
    values = [170.35, 31812.4, 0.5, 0.01234, 9.996, 2e-7]
    write_workbook([Sheet("s", pd.DataFrame({"strength": values}))], tmp_path / "book.xlsx")
    _, *cells = openpyxl.load_workbook(tmp_path / "book.xlsx")["s"]["A"]
    assert [cell.value for cell in cells] == values
    codes = ["#,##0", "#,##0", "#,##0.000", "#,##0.0000", "#,##0.0", "0.00E+00"]
    assert [cell.number_format for cell in cells] == codes


def test_parameters_hold_every_setting_the_losses_and_the_hash(run, book):
    values = book["Parameters"].set_index(["section", "parameter"])["value"].sort_index()
    settings = run.settings | {
        "dataset": run.settings["datasets"]["data"],
        "model": run.settings["models"]["model"],
    }
    for section in ("dataset", "model", "analysis", "report"):
        assert set(values[section].index) == set(settings[section])
    assert values["analysis", "test_size"] == 0.2
    assert values["preparation", "dropped_rows"] == 5
    assert values["preparation", "dropped_columns (constant)"] == '["same"]'
    assert values["versions", "pandas"] == pd.__version__
    source = run.files.folder.parents[2] / "table.parquet"
    assert values["input", "sha256"] == hashlib.sha256(source.read_bytes()).hexdigest()


def test_a_large_table_is_an_excerpt_that_names_its_file(run, book):
    small = read(run.workbook(max_sheet_cells=70))
    for sheet, file, rows in (("原始数据", "raw", 11), ("处理后数据", "processed", 10)):
        label = small[sheet].columns[0]
        assert f"first {rows} of {len(book[sheet])} rows" in label
        assert f"data/{file}.parquet" in label
        assert label in small["结论与说明"]["text"].tolist()
        expected = book[sheet].head(rows)
        pd.testing.assert_frame_equal(small[sheet].iloc[:, 1:], expected, check_dtype=False)
    assert small["偏依赖数据"].shape == book["偏依赖数据"].shape


@pytest.mark.parametrize(
    ("limit", "shape"), [("MAX_SHEET_ROWS", (3, 6)), ("MAX_SHEET_COLUMNS", (160, 4))]
)
def test_a_table_past_a_limit_of_excel_is_an_excerpt(tmp_path, monkeypatch, limit, shape):
    table().to_parquet(tmp_path / "big.parquet")
    monkeypatch.setattr(excerpts, limit, 4)
    sheet = excerpts.Excerpts(tmp_path, "en", 10**9).sheet("big", tmp_path / "big.parquet")
    assert sheet.table.shape == shape
    assert "big.parquet" in sheet.table.columns[0]


def test_an_excerpt_reads_no_further_than_it_needs(tmp_path):
    path = tmp_path / "big.parquet"
    table(1000).astype({"kind": "category"}).to_parquet(path, row_group_size=100)
    spoilt = pq.read_metadata(path).row_group(5).column(0).dictionary_page_offset
    with path.open("r+b") as file:
        file.seek(spoilt)
        file.write(b"\xff" * 200)
    with pytest.raises(OSError):
        pq.read_table(path)
    sheet = excerpts.Excerpts(tmp_path, "en", 5 * 250).sheet("big", path)
    assert sheet.table["a"].tolist() == table(1000)["a"].head(250).tolist()


def test_an_excerpt_has_a_dummy_for_a_level_that_only_later_rows_hold(tmp_path):
    frame = pd.DataFrame({"kind": pd.Categorical(["common"] * 99 + ["rare"])})
    frame.to_parquet(tmp_path / "big.parquet", row_group_size=10)
    sheet = excerpts.Excerpts(tmp_path, "en", 30).sheet(
        "big", tmp_path / "big.parquet", convert=lambda rows: one_hot(rows.to_pandas())
    )
    assert sheet.table.iloc[:, 1:].sum().to_dict() == {"kind_common": 15, "kind_rare": 0}


def test_several_classes_get_their_sheets_and_cautions_show(tmp_path):
    frame = table().assign(c=lambda t: t.a + t.c / 100, y=lambda t: pd.qcut(t.y, 3, list("LMH")))
    book = read(reported(tmp_path, frame).workbook(language="zh"))
    assert set(book["分类别交互强度"]["class"]) == set(book["分类别特征交互"]["class"]) == {*"LMH"}
    cautions = book["交互强度Top"].set_index(["feature_1", "feature_2"])["cautions"]
    assert "特征高度相关" in cautions["a", "c"]
    assert "特征高度相关" not in cautions["a", "b"]


def test_every_decision_of_preparation_is_explained():
    say = Messages("preparation", "zh")
    assert [word for words in VOCABULARY.values() for word in words if word not in say] == []
