"""What the reader is told, and what it notes down."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

# YAML reads a header such as 2020 as a number.
Name = str | int | float


@dataclass(frozen=True)
class ReadingOptions:
    """The config's keys for reading. `target` helps to tell the header from the rows around it."""

    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    skip_rows: Sequence[int] = ()
    keep_rows: Sequence[int] | str = ()
    column_names: Sequence[Name] | None = None
    missing_values: Sequence[Name] = ()
    target: Name | None = None
    as_text: bool = False


class Note(NamedTuple):
    """One decision, in the words of `preparing.decisions.VOCABULARY`."""

    decision: str
    column: str | None = None
    number: int | None = None
    detail: str = ""
