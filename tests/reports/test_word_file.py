import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from reported import reported, table

from hstat.presentation.numbers import number
from hstat.presentation.text.paper import paper
from hstat.presentation.word import write_paper

NAME = "<w:b/> & {a}\x07"


def with_gaps():
    frame = table().rename(columns={"a": NAME}).assign(site=[f"s{n % 12}" for n in range(160)])
    return frame.assign(c=frame["c"].where(frame["c"] < 0.5))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return reported(tmp_path_factory.mktemp("run"), with_gaps())


def written(run, language):
    path = run.files.folder / "paper.docx"
    write_paper(run.described(language), path)
    return docx.Document(path)


def rows_of(grid):
    header, *rows = ([cell.text for cell in row.cells] for row in grid.rows)
    return pd.DataFrame(rows, columns=header)


@pytest.mark.parametrize(
    ("language", "headings"),
    [
        ("en", ["Methods", "Results", "References", "Tables", "Figures"]),
        ("zh", ["方法", "结果", "参考文献", "表", "图"]),
    ],
)
def test_the_file_holds_the_text_real_tables_figures_and_references(run, language, headings):
    document, text = written(run, language), paper(run.described(language))
    lines = [paragraph.text for paragraph in document.paragraphs]
    assert [p.text for p in document.paragraphs if p.style.name == "Heading 1"] == headings
    assert {p.replace("\x07", "\ufffd") for p in (*text.methods, *text.results)} <= set(lines)
    cited = [entry.split(",")[0] for entry in text.references if entry in lines]
    assert cited == ["Breiman", "Friedman", "Holm", "Hooker", "Lengerich", "White"]
    assert len(document.tables) == 5
    assert len(document.inline_shapes) == len(text.figures) == 2


def test_the_table_of_pairs_has_the_runs_numbers_and_names_stay_text(run):
    pairs, shown = pd.read_parquet(run.files.pairs), rows_of(written(run, "en").tables[1])
    assert shown["Pair"][0] == "<w:b/> & {a}\ufffd × b"
    notes = [p.text for p in written(run, "en").paragraphs if p.style.name == "Table Text"]
    assert (
        "".join(notes).count("weak joint effect")
        == (pairs["weak"] & (pairs["share"] > 1e-12)).sum()
        > 0
    )
    assert shown["Pure strength"].tolist() == list(map(number, pairs["pure_strength"]))
    assert (shown["Verdict"] == "Confirmed").tolist() == pairs["confirmed"].tolist()


def test_descriptive_statistics_are_those_of_the_table(run):
    shown, frame = rows_of(written(run, "en").tables[4]).set_index("Variable"), with_gaps()
    c = frame["c"].dropna().to_numpy()
    expected = [c.mean(), c.std(ddof=1), c.min(), np.median(c), c.max()]
    assert shown.loc["c"].tolist() == [str(len(c)), "", *map(number, expected)]
    assert shown.loc["kind: red", "n"] == str((frame["kind"] == "red").sum())
    sites = shown[shown.index.str.startswith("site")]
    assert sites.index[-1] == "site: 4 other levels"
    assert sites["n"].astype(int).sum() == 160


def test_a_year_has_no_comma_in_the_paper_or_the_workbook(tmp_path):
    frame = table().assign(c=2010.0 + np.arange(160) % 5, b=lambda t: 50_000 + t.b)
    run = reported(tmp_path, frame, grid_points=4)
    shown = rows_of(written(run, "en").tables[4]).set_index("Variable")
    assert shown.loc["c"].tolist()[2:] == ["2012", "1.42", "2010", "2012", "2014"]
    assert shown.loc["b"].iloc[2] == "50,000"
    sheet = openpyxl.load_workbook(run.workbook()).worksheets[-1]
    formats = {row[0].value: row[3].number_format for row in sheet.iter_rows()}
    assert (formats["c"], formats["b"]) == ("0", "#,##0")


def test_classes_are_listed_in_their_given_order(tmp_path):
    frame = table().assign(y=lambda t: pd.qcut(t.y, 3, ["low", "mid", "high"]).astype(str))
    run = reported(tmp_path, frame, dataset={"level_order": {"y": ["low", "mid", "high"]}})
    shown = rows_of(written(run, "en").tables[4]).head(3)
    assert shown[["Variable", "n"]].values.tolist() == [
        [f"y: {name}", str((frame["y"] == name).sum())] for name in ("low", "mid", "high")
    ]
