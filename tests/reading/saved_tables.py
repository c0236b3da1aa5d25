"""A clean table, ways to save it, and the preprocess stage's view of a file."""

import csv
import io
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd

from hstat import storage
from hstat.layout import DatasetFiles
from hstat.stages import preprocess


def clean_table(rows=30):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "dose": random.uniform(0, 5, rows).round(2),
            "price": random.uniform(500, 3e6, rows).round(2),
            "count": random.integers(0, 50, rows).astype(float),
            "site": pd.Categorical(random.choice(["east", "north", "None"], rows)),
            "y": random.normal(size=rows).round(4),
        }
    )


def rows_of(table, **formats):
    """The header and the rows as text. `formats` maps a column to a function of its values."""
    columns = [table[name].astype(object).map(formats.get(name, str)) for name in table]
    return [list(table), *map(list, zip(*columns, strict=True))]


def as_text(rows, separator=",", end="\n", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting).writerows(rows)
    return text.getvalue()


def as_workbook(merged=(), **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    content = io.BytesIO()
    workbook.save(content)
    return content.getvalue()


def preprocessed(folder, content, name="table.csv", target_column="y", **settings):
    """Run the stage on bytes, text, rows or a DataFrame."""
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    if isinstance(content, list):
        content = as_text(content)
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    files = DatasetFiles(folder / "results")
    preprocess.run(files, 1, path=str(path), target_column=target_column, **settings)
    notes = pd.read_parquet(files.preparation)
    return SimpleNamespace(
        files=files,
        raw=pd.read_parquet(files.raw),
        table=pd.read_parquet(files.processed),
        record=storage.read_json(files.record),
        preparation=notes,
        noted=lambda decision: notes[notes["decision"] == decision].set_index("column"),
    )


def assert_same(table, expected):
    pd.testing.assert_frame_equal(table, expected.reset_index(drop=True), check_exact=True)
