"""The words of preparation.parquet."""

from collections.abc import Iterable

import pandas as pd

from hstat.reading.options import Note

VOCABULARY: dict[str, tuple[str, ...]] = {
    "read": (
        "format",
        "encoding",
        "separator",
        "decimal mark",
        "sheet",
        "header row",
        "title rows skipped",
        "note rows skipped",
        "units row skipped",
        "total row skipped",
        "listed rows skipped",
        "repeated headers skipped",
        "empty rows skipped",
        "empty columns skipped",
    ),
    "columns": (
        "name matched",
        "derived from a date",
        "number",
        "boolean",
        "category",
        "numbers read from text",
        "unit",
        "missing markers",
        "spellings merged",
    ),
    "left out": (
        "excluded",
        "not chosen",
        "identifier",
        "free text",
        "row index",
        "no header",
        "date or time",
        "empty",
        "unreadable",
        "not numeric",
        "constant",
        "gives the target away",
    ),
    "rows": (
        "read",
        "missing target",
        "missing feature",
        "missing weight",
        "zero weight",
        "dropped",
        "missing kept",
        "analysed",
        "duplicate rows",
    ),
    "task": ("regression", "classification", "logarithm", "weights", "groups", "time"),
    "caution": (
        "determines the target",
        "nearly copies the target",
        "levels nearly alike",
        "possible missing code",
        "percent divided by 100",
        "counts the rows",
        "named like a summary",
        "many rows dropped",
    ),
}
_STEPS = {decision: step for step, decisions in VOCABULARY.items() for decision in decisions}


def preparation_table(notes: Iterable[Note]) -> pd.DataFrame:
    """The notes as a table, step by step."""
    order = list(VOCABULARY)
    rows = [
        (_STEPS[note.decision], note.column, note.decision, note.number, note.detail)
        for note in notes
    ]
    rows.sort(key=lambda row: order.index(row[0]))
    table = pd.DataFrame(rows, columns=["step", "column", "decision", "count", "detail"])
    return table.astype({"column": "str", "count": "Int64"})
