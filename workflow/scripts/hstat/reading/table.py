"""One entry for every format: from a file to named, typed columns."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from hstat.arrays import unused_name
from hstat.errors import HstatError, listed
from hstat.reading.body import Body
from hstat.reading.columns import Column, typed_columns
from hstat.reading.delimited import read_delimited
from hstat.reading.header import refuse_duplicates
from hstat.reading.names import matches, suggestion
from hstat.reading.options import Name, Note, ReadingOptions
from hstat.reading.parquet import read_parquet
from hstat.reading.sheets import read_sheet
from hstat.reading.summaries import PossibleSummary, find_summaries
from hstat.reading.xlsx import check_formulas, check_percentages

# By content, since instruments save text as .xls and people rename workbooks to .csv.
_READERS: dict[bytes, Callable[[Path, ReadingOptions], Body]] = {
    b"PAR1": read_parquet,
    b"PK\x03\x04": read_sheet,
    b"\xd0\xcf\x11\xe0": read_sheet,
}


@dataclass(frozen=True)
class Table:
    """A file's columns, with the notes of how it was read.

    `rows` numbers the rows as the file does. `doubts` has those that may be summaries.
    """

    path: Path
    columns: dict[str, Column]
    rows: np.ndarray
    notes: list[Note]
    doubts: dict[int, PossibleSummary]

    @property
    def raw(self) -> pa.Table:
        return pa.table({name: column.raw for name, column in self.columns.items()})

    @property
    def frame(self) -> pd.DataFrame:
        """The whole table as the file held it."""
        return self.raw.to_pandas()

    def find(self, name: Name, key: str) -> Column:
        """The column that `name`, given under the config's `key`, means."""
        found = matches(name, self.columns)
        if len(found) == 1:
            return self.columns[found[0]]
        if found:
            raise HstatError(f"{str(name)!r} in `{key}` fits {listed(found)}. Spell one exactly.")
        hint = suggestion(name, self.columns) or self._advice()
        raise HstatError(
            f"There is no column {str(name)!r} (`{key}`). The columns are "
            f"{listed(self.columns, 30)}. {hint}".rstrip()
        )

    def _advice(self) -> str:
        read = {note.decision: note for note in self.notes}
        if "header row" not in read:
            return ""
        advice = "If these are not the headers, set `header_row` or `column_names`."
        if "separator" in read and len(self.columns) == 1:
            advice += " If they run together, set `separator`."
        if "encoding" in read and not "".join(self.columns).isascii():
            advice += " If they are garbled, set `encoding`."
        return advice


def read_table(path: Path, **settings: Any) -> Table:
    """Read a table. `settings` are the fields of `ReadingOptions`."""
    try:
        return _read_table(Path(path), ReadingOptions(**settings))
    except HstatError as error:
        raise HstatError(f"{path}: {error}") from None


def _read_table(path: Path, options: ReadingOptions) -> Table:
    body = _read_body(path, options)
    table = _typed_table(path, body, options)
    if options.as_text or options.keep_rows == "all":
        return table
    target = [table.columns[name] for name in matches(options.target or "", table.columns)]
    found = find_summaries(list(table.columns.values()), target[0] if target else None)
    kept = set(options.keep_rows)
    suspects = {
        row: suspect for at, suspect in found.items() if (row := int(table.rows[at])) not in kept
    }
    if totals := [row for row, suspect in suspects.items() if suspect.verdict == "proven"]:
        del table, target
        body.skip(np.isin(body.rows, totals), "total row skipped")
        # Anew, since a summary's label or decimals may have changed a column's type.
        table = _typed_table(path, body, options)
    table.notes.extend(
        Note("named like a summary", suspect.column, 1, suspect.label)
        for row, suspect in suspects.items()
        if suspect.verdict == "data"
    )
    return replace(table, doubts={row: s for row, s in suspects.items() if s.verdict == "doubtful"})


def _typed_table(path: Path, body: Body, options: ReadingOptions) -> Table:
    names = _spread(body) if options.column_names else body.names
    names = (names + [""] * len(body.columns))[: len(body.columns)]
    refuse_duplicates(names)
    complete = [name or _made_up_name(position, names) for position, name in enumerate(names)]
    body = replace(body, names=complete, notes=list(body.notes))
    columns = {}
    for position, column in enumerate(typed_columns(body, options)):
        if names[position] or column.raw.null_count < len(column.raw):
            column.named = bool(names[position]) or options.header_row == 0
            check_percentages(column, body.rows, body.percents.get(position, []))
            check_formulas(column, body.rows, body.unsaved.get(position, []))
            columns[column.name] = column
    if len(columns) < len(names):
        body.notes.append(Note("empty columns skipped", number=len(names) - len(columns)))
    return Table(path, columns, body.rows, body.notes, {})


def _read_body(path: Path, options: ReadingOptions) -> Body:
    if path.is_dir():
        raise HstatError("This is a folder. Set `path` to a table's file.")
    try:
        with path.open("rb") as file:
            signature = file.read(4)
            if signature == b"PAR1" and b"\0" not in file.read(4096):
                signature = b""  # a text table whose first column is PAR1
        body = _READERS.get(signature, read_delimited)(path, options)
    except FileNotFoundError:
        siblings = [other.name for other in path.parent.glob("*")]
        hint = suggestion(path.name, siblings) or f"Relative paths start from {Path.cwd()}."
        raise HstatError(f"The file does not exist. Check `path`. {hint}") from None
    except (OSError, EOFError, zlib.error) as error:
        raise HstatError(
            f"The file cannot be read ({error}). Check it, or save it again."
        ) from None
    if not len(body.rows):
        raise HstatError("There is a header but no rows of data. Check the file and `header_row`.")
    return body


def _made_up_name(position: int, taken: list[str]) -> str:
    return unused_name(f"column_{position + 1}", taken)


def _spread(body: Body) -> list[str]:
    """Lay `column_names` over the columns, with or without the empty ones."""
    names, used = body.names, [column.null_count < len(column) for column in body.columns]
    if len(names) == sum(used):
        remaining = iter(names)
        return [next(remaining) if holds_data else "" for holds_data in used]
    if len(names) > len(used) or any(used[len(names) :]):
        raise HstatError(
            f"`column_names` lists {len(names)} names, but the table has {sum(used)} columns."
        )
    return names
