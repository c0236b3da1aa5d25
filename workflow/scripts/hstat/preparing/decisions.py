"""The words of preparation.parquet, and the remarks that a user should not miss."""

from collections.abc import Iterable

import pandas as pd

from hstat.errors import listed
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
        "repeated headers skipped",
        "empty rows skipped",
        "empty columns skipped",
    ),
    "columns": (
        "name matched",
        "number",
        "boolean",
        "category",
        "numbers read from text",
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
        "not numeric",
        "constant",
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
    ),
    "task": ("regression", "classification", "weights"),
    "caution": (
        "nearly copies the target",
        "levels nearly alike",
        "possible missing code",
        "percent divided by 100",
        "counts the rows",
    ),
}
_STEPS = {decision: step for step, decisions in VOCABULARY.items() for decision in decisions}
_ASKED_FOR = ("excluded", "not chosen")
_SKIPPED_DATA = ("note rows skipped", "units row skipped", "total row skipped")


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


def remarks(preparation: pd.DataFrame) -> list[str]:
    """English lines on what was decided without being asked for."""
    lines = []
    for (step, decision), rows in preparation.groupby(["step", "decision"], sort=False):
        columns, count, detail = rows["column"], rows["count"].iloc[0], rows["detail"].iloc[0]
        if decision == "encoding" and not detail.startswith("utf"):
            lines.append(f"Read as {detail}. If names look garbled, set `encoding`.")
        elif decision in _SKIPPED_DATA:
            lines.append(f"{decision.capitalize()} ({count}): {detail[:80]!r}.")
        elif step == "left out" and decision not in _ASKED_FOR:
            lines.append(f"Left out ({decision}): {listed(columns)}.")
        elif decision == "dropped" and count:
            lines.append(f"Rows dropped for missing values or zero weights: {count:,}.")
        elif decision in ("regression", "classification"):
            classes = f", {count} classes" if decision == "classification" else ""
            lines.append(f"Task: {decision} of {listed(columns)}{classes}.")
        elif decision == "possible missing code":
            lines.append(
                f"Caution: {' and '.join(rows['detail'].unique())} in {listed(columns)} is read as "
                "a number. If it means missing, list it in `missing_values`."
            )
        elif decision == "percent divided by 100":
            lines.append(
                f"Caution: the header of {listed(columns)} says %, but the values were divided by "
                f"100, so {detail} is analysed as a fraction. To keep percent, write plain numbers."
            )
        elif decision == "counts the rows":
            lines.append(
                f"Caution: {listed(columns)} rises by 1 a row and is used as a feature. If it only "
                "numbers the rows, list it in `exclude_cols`."
            )
        elif step == "caution":
            lines.append(f"Caution ({decision}): {listed(columns)}.")
    return lines
