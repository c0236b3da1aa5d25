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
        elif step == "left out":
            unasked = columns[~rows["detail"].isin(_ASKED_FOR) & (decision not in _ASKED_FOR)]
            lines += [f"Left out ({decision}): {listed(unasked)}."] if len(unasked) else []
        elif decision == "missing kept":
            lines.append(f"Rows with a gap in {listed(columns)} are kept.")
        elif decision == "duplicate rows":
            lines.append(f"Rows that repeat an earlier row: {count:,}.")
        elif decision == "unit":
            units = (f"{name} ({unit})" for name, unit in zip(columns, rows["detail"], strict=True))
            lines.append(f"Read as numbers with a unit: {listed(units)}.")
        elif decision == "determines the target":
            lines.append(
                f"Caution: the target can be computed from {listed(columns)}, which hides every "
                "other effect. Unless that is intended, list them in `exclude_cols`."
            )
        elif decision == "named like a summary":
            lines.append(
                f"Caution: rows named like a summary are analysed as data: {detail}. If they are "
                "none, list them in `skip_rows`."
            )
        elif decision == "many rows dropped":
            lines.append(
                f"Caution: gaps, most of them in {listed(columns)}, cost {detail} of the rows. "
                "`missing: keep` keeps them."
            )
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
