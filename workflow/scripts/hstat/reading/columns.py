"""Giving each column its type, and its missing values."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hstat.errors import HstatError, listed
from hstat.reading import numbers
from hstat.reading.body import Body, is_text
from hstat.reading.cells import (
    MISSING_IN_NUMBERS,
    MISSING_IN_TEXT,
    as_written,
    is_date,
    parse_number,
)
from hstat.reading.numbers import WrittenNumbers
from hstat.reading.options import Note, ReadingOptions

Kind = Literal["number", "boolean", "text", "date", "empty"]

_SAMPLE = 2_000
_PLAIN_SAMPLE = 100
# 5.23±0.1a, 5.23ab, 5.2 (0.3), 3×10^4, 1:25
_MEASUREMENT = re.compile(
    r"-?[0-9][0-9.,]* ?(?:[a-zA-Z%]* ?(?:±|\+/-)|[×x*] ?10).*"
    r"|-?[0-9]+\.[0-9]+ ?(?:[a-zA-Z*]{1,4}|[(（].*)|[0-9.]+[:：∶][0-9.]+"
)
_LEADING_NUMBER = re.compile(r"^-?[0-9]+(?:[.,][0-9]+)?(?= )|^-?[0-9]+[.,][0-9]+")
_RATIO = re.compile(r"[1-9][0-9]*(?::[1-9][0-9]*)+")
_RATIO_NAME = re.compile(r"(?i)比(?![赛賽])|(?<![a-z])ratio|dilution|稀[释釋]|[vwm][/:][vwm]\b")
_TIME_NAME = re.compile(r"(?i)time|clock|hour|duration|[时時][间間刻长長]")


@dataclass
class Column:
    """`raw` keeps what the file held; `values` has NaN for whatever means missing.

    A column that cannot be read safely stays text and has a `fault`, which matters only if the
    column is used.
    """

    name: str
    kind: Kind
    raw: pa.ChunkedArray
    values: pd.Series
    notes: list[Note] = field(default_factory=list)
    fault: str | None = None
    named: bool = True
    unit: str = ""
    written: pd.Series | None = None  # the cells with their units
    legible: np.ndarray | None = None  # with a fault, the numbers that could be read

    @property
    def numbers(self) -> np.ndarray | None:
        return self.values.to_numpy() if self.kind == "number" else self.legible

    def as_labels(self) -> "Column":
        """The column as a category: the level is `2室`, where the number is 2."""
        if self.written is None:
            return self
        return Column(self.name, "text", self.raw, self.written.where(self.values.notna()))


def typed_columns(body: Body, options: ReadingOptions) -> list[Column]:
    """Type every column. The body's numbers give way to the columns' own, to free memory."""
    reader = _Reader(body, options)
    columns: dict[int, Column] = {}
    waiting: dict[int, WrittenNumbers] = {}
    for position in range(len(body.columns)):
        result = reader.read(position)
        if isinstance(result, Column):
            columns[position] = result
            if not is_text(body.columns[position]):
                body.columns[position] = result.raw
        else:
            waiting[position] = result
    # Only now is it known what the other columns say about the decimal mark.
    for position, written in waiting.items():
        columns[position] = reader.finish(position, written)
    if body.separator and len(reader.clues) == 1:
        body.notes.append(Note("decimal mark", detail=next(iter(reader.clues))))
    return [columns[position] for position in sorted(columns)]


def _sample(text: pa.ChunkedArray, size: int) -> list[str]:
    known = text.drop_null()
    if len(known) > size:
        known = known.take(np.random.default_rng(0).choice(len(known), size, replace=False))
    return known.to_pylist()


class _Reader:
    def __init__(self, body: Body, options: ReadingOptions) -> None:
        self.body = body
        self.decimal = options.decimal
        self.as_text = options.as_text
        self.markers = options.missing_values
        self.clues = set(body.marks)
        self.words = words = {as_written(marker) for marker in self.markers}
        self.in_text = pa.array(MISSING_IN_TEXT | words)
        self.in_numbers = pa.array(
            MISSING_IN_NUMBERS | {word for word in words if not parse_number(word)}
        )

    def read(self, position: int) -> Column | WrittenNumbers:
        name, raw = self.body.names[position], self.body.columns[position]
        if self.as_text:
            return Column(name, "text", raw, raw.to_pandas())
        if raw.null_count == len(raw):
            return Column(name, "empty", raw, pd.Series(np.full(len(raw), np.nan)))
        if is_text(raw):
            return self._from_text(position)
        if pa.types.is_dictionary(raw.type):
            return Column(name, "text", raw, self._declared_categories(raw))
        if pa.types.is_temporal(raw.type):
            return Column(name, "date", raw, raw.cast(pa.string()).to_pandas())
        if pa.types.is_boolean(raw.type):
            return _boolean(name, raw, [])
        return self._number(name, raw.cast(pa.float64(), safe=False), raw, [])

    def _declared_categories(self, raw: pa.ChunkedArray) -> pd.Series:
        values = raw.to_pandas()
        marked = [level for level in values.cat.categories if as_written(level) in self.words]
        return values.cat.remove_categories(marked)

    def _from_text(self, position: int) -> Column | WrittenNumbers:
        name, raw = self.body.names[position], self.body.columns[position]
        text, notes = _without(raw, self.in_numbers, name)
        if text.null_count == len(text):
            return self._text(name, raw, "text")
        mark = numbers.plain_mark(_sample(text, _PLAIN_SAMPLE), self.decimal)
        stored = self.body.stored.get(position, set())
        if mark is not None and not stored:
            plain = numbers.plain_numbers(text, mark)
            if plain is not None:
                self.clues.update(mark)
                return self._number(name, plain, plain, notes)
        cells = _sample(text, _SAMPLE)
        has_unit = numbers.have_units(cells)
        if has_unit or numbers.is_numeric(cells):
            written = WrittenNumbers.parse(text, stored, has_unit=has_unit)
            self.clues |= written.marks() if None not in written.readings else set()
            return written
        if {cell.lower() for cell in cells} <= {"true", "false"}:
            truth = pc.index_in(pc.utf8_lower(text), pa.array(["false", "true"]))
            if truth.null_count == text.null_count:
                return _boolean(name, truth.cast(pa.bool_()), notes)
        if sum(map(is_date, cells)) >= 0.8 * len(cells) and not _are_ratios(name, cells):
            if _RATIO_NAME.search(name) and all(re.fullmatch("[0-9:]+", cell) for cell in cells):
                fault = (
                    f"is named as a ratio but holds times, such as {cells[0]!r}, as a spreadsheet "
                    "makes of 1:10. Write them as numbers, or list it in `categorical_cols`."
                )
                return self._text(name, raw, "text", fault)
            return self._text(name, raw, "date")
        return self._text(name, raw, "text", _measurement_fault(cells))

    def finish(self, position: int, written: WrittenNumbers) -> Column:
        name, raw = self.body.names[position], self.body.columns[position]
        try:
            values = written.values(self.decimal, self.clues, self._numeric_markers(), self.body)
        except HstatError as fault:
            return replace(self._text(name, raw, "text", str(fault)), legible=written.legible())
        notes = _without(raw, self.in_numbers, name)[1]
        dressed = [not re.fullmatch(r"[-+.0-9eE]+", cell) for cell in written.cells]
        notes += written.note("numbers read from text", name, dressed)
        if re.search("[%％]", name):
            percent = [number.unit == "%" for number in written.numbers]
            notes += written.note("percent divided by 100", name, percent)
        parsed = pa.chunked_array([pa.array(values, from_pandas=True)])
        is_code = pc.any(pc.match_substring_regex(raw, numbers.CODE)).as_py()
        column = self._number(name, parsed, raw if is_code else parsed, notes)
        if written.unit:
            column.unit = written.unit
            column.notes.append(Note("unit", name, detail=written.unit))
        if written.has_unit:
            column.written = raw.to_pandas()
        return column

    def _number(
        self, name: str, parsed: pa.ChunkedArray, raw: pa.ChunkedArray, notes: list[Note]
    ) -> Column:
        joined = parsed.chunk(0) if parsed.num_chunks == 1 else parsed.combine_chunks()
        values = joined.to_numpy(zero_copy_only=False)
        if raw.type == pa.float64():
            raw = _compact(pa.array(values, from_pandas=True) if joined.null_count else joined)
        unwanted = np.isinf(values)
        for marker in self._numeric_markers():
            unwanted |= values == marker
        if unwanted.any():
            found = ", ".join(map(as_written, np.unique(values[unwanted]).tolist()))
            notes = [*notes, Note("missing markers", name, int(unwanted.sum()), found)]
            values = np.where(unwanted, np.nan, values)
        kind: Kind = "empty" if np.isnan(values[0]) and np.isnan(values).all() else "number"
        return Column(name, kind, raw, pd.Series(values, copy=False), notes)

    def _numeric_markers(self) -> list[float]:
        mark = self.decimal or ("," if self.clues == {","} else ".")
        found = [marker for marker in self.markers if not isinstance(marker, str)]
        for marker in self.markers:
            if isinstance(marker, str) and (number := parse_number(marker.strip())):
                found.append(number.value(number.mark or mark) or 0.0)
        return found

    def _text(
        self, name: str, raw: pa.ChunkedArray, kind: Kind, fault: str | None = None
    ) -> Column:
        text, notes = _without(raw, self.in_text, name)
        kind = "empty" if text.null_count == len(text) else kind
        return Column(name, kind, raw, text.to_pandas(), notes, fault)


def _boolean(name: str, raw: pa.ChunkedArray, notes: list[Note]) -> Column:
    return Column(name, "boolean", raw, raw.cast(pa.float64()).to_pandas(), notes)


def _without(
    text: pa.ChunkedArray, markers: pa.Array, name: str
) -> tuple[pa.ChunkedArray, list[Note]]:
    marked = pc.is_in(text, markers)
    found = text.filter(marked)
    if not len(found):
        return text, []
    note = Note("missing markers", name, len(found), ", ".join(found.unique().to_pylist()))
    return pc.if_else(marked, None, text), [note]


def _compact(array: pa.Array) -> pa.ChunkedArray:
    """Whole numbers become integers. Fractions go on sharing their buffer with the values."""
    with suppress(pa.ArrowInvalid):
        array[:100].cast(pa.int64())  # most fractions fail here, at no cost
        array = array.cast(pa.int64())
    return pa.chunked_array([array])


def _are_ratios(name: str, cells: list[str]) -> bool:
    """Whether cells such as 1:10, which could be clock times, are ratios."""
    if not all(map(_RATIO.fullmatch, cells)):
        return False
    if _RATIO_NAME.search(name):
        return True
    firsts = {int(cell.partition(":")[0]) for cell in cells}
    no_clock = firsts == {1} or max(firsts) > 24 or not all(map(is_date, cells))
    return no_clock and not _TIME_NAME.search(name)


def _measurement_fault(cells: list[str]) -> str | None:
    """`5.2±0.1` in every cell must not pass for an identifier or a category."""
    distinct = sorted(set(cells))
    measured = [cell for cell in distinct if _MEASUREMENT.fullmatch(cell)]
    if (
        len({_LEADING_NUMBER.sub("", cell, 1) for cell in distinct}) <= 2
    ):  # a unit that is not known
        measured = [cell for cell in distinct if _LEADING_NUMBER.match(cell)] or measured
    if len(measured) > max(10, len(distinct) / 2) or len(measured) == len(cells) >= 10:
        return (
            f"holds more than a number in a cell, such as {listed(measured[:3])}. Leave one plain "
            "number in each; or, if the column is a category, list it in `categorical_cols`."
        )
    return None
