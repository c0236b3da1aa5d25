"""Reading a column of text as numbers, and settling its decimal mark."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hstat.errors import HstatError, listed
from hstat.reading.body import Body
from hstat.reading.cells import (
    MISSING_IN_NUMBERS,
    NOT_DETECTED,
    PLACEHOLDER,
    Number,
    parse_number,
    parse_quantity,
    unit_key,
)
from hstat.reading.options import Note

# Codes such as 007, and whole numbers too long for a float, are not plain.
_PLAIN_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]{0,14})")
_PLAIN_FRACTION = re.compile(r"-?[0-9]*[.,][0-9]+(?:[eE][+-]?[0-9]+)?|-?[0-9]+[eE][+-]?[0-9]+")
_LIKE_THOUSANDS = re.compile(r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
CODE = r"^(0[0-9]+|-?[0-9]{16,})$"
_FEW = 20


def plain_mark(cells: Sequence[str], decimal: str | None) -> str | None:
    """The decimal mark of cells that are all plain numbers: "" if whole, None if not plain."""
    known = {cell for cell in cells if cell and cell not in MISSING_IN_NUMBERS}
    fractions = {cell for cell in known if not _PLAIN_WHOLE.fullmatch(cell)}
    marks = set("".join(fractions)) & set(".,")
    if not known or len(marks) > 1 or not all(map(_PLAIN_FRACTION.fullmatch, fractions)):
        return None
    mark = "".join(marks)
    is_proven = any(mark in cell and not _LIKE_THOUSANDS.fullmatch(cell) for cell in fractions)
    return mark if mark in ("", decimal) or (is_proven and not decimal) else None


def plain_numbers(text: pa.ChunkedArray, mark: str) -> pa.ChunkedArray | None:
    """The quick way for plain numbers; None if any cell has another form."""
    if mark != "." and pc.any(pc.match_substring(text, ".")).as_py():
        return None
    try:
        return (pc.replace_substring(text, ",", ".") if mark == "," else text).cast(pa.float64())
    except pa.ArrowInvalid:
        return None


@dataclass
class WrittenNumbers:
    """A column's distinct cells with their readings (None for a word), and each row's cell."""

    cells: list[str]
    readings: list[Number | None]
    codes: np.ndarray  # -1 where missing
    stored: set[str]  # the cells that a spreadsheet stored as numbers
    has_unit: bool  # other than a currency or %

    @classmethod
    def parse(cls, text: pa.ChunkedArray, stored: set[str], *, has_unit: bool) -> "WrittenNumbers":
        distinct = text.drop_null().unique()
        codes = pc.index_in(text, distinct).fill_null(-1).to_numpy()
        cells, read = distinct.to_pylist(), parse_quantity if has_unit else parse_number
        readings = [Number(float(c), float(c)) if c in stored else read(c) for c in cells]
        return cls(cells, readings, codes, stored, has_unit)

    @property
    def numbers(self) -> list[Number]:
        return [reading for reading in self.readings if reading]

    @property
    def unit(self) -> str:
        """A percentage has none, since it is read as a fraction."""
        return next((each.unit for each in self.numbers if each.unit not in "%‰"), "")

    def legible(self) -> np.ndarray:
        """Each row's number under the likelier mark, and NaN for a word."""
        mark = "," if self.marks() == {","} else "."
        return self._by_row([reading and reading.value(mark) for reading in self.readings])

    def _by_row(self, distinct: list[float | None]) -> np.ndarray:
        return np.array([*distinct, None], float)[self.codes]

    def note(self, decision: str, name: str, chosen: list[bool]) -> list[Note]:
        """How many rows have one of the chosen cells, with an example; nothing if none has."""
        count = int(np.array([*chosen, False])[self.codes].sum())
        return [Note(decision, name, count, self.cells[chosen.index(True)])] if count else []

    def marks(self) -> set[str]:
        """The decimal marks that the cells prove."""
        return {number.mark for number in self.numbers if number.mark}

    def values(
        self, decimal: str | None, clues: Collection[str], markers: Collection[float], body: Body
    ) -> np.ndarray:
        """Each row's number. The error's text continues "Column 'x' ..."."""
        rows = body.rows
        self._refuse_words(rows)
        mark = decimal or self._settle_mark(clues, body.separator)
        values = [number.value(mark) for number in self.numbers]
        if None in values:
            misfits = self._shown([value is None for value in values], rows)
            raise HstatError(
                f"has cells that do not fit the decimal mark {mark!r}: {misfits}. Correct them in "
                "the file, or check `decimal`."
            )
        self._refuse_mixed_units(np.array(values, float), markers, rows)
        return self._by_row(values)

    def _shown(self, chosen: Sequence[bool], rows: np.ndarray) -> str:
        codes = np.flatnonzero(chosen)
        shown = [
            f"{self.cells[code][:40]!r} (row {rows[np.argmax(self.codes == code)]})"
            for code in codes[:5]
        ]
        return ", ".join(shown) + (f" and {len(codes) - 5} more" if len(codes) > 5 else "")

    def _refuse_words(self, rows: np.ndarray) -> None:
        if None in self.readings:
            words = self._shown([reading is None for reading in self.readings], rows)
            undetected = (
                " A value below a detection limit is not missing: `missing_values` may drop its "
                "row unless `missing: keep` is set, whereas a number put in its place in the file, "
                "such as half the limit, keeps the row."
            )
            raise HstatError(
                f"holds numbers, but also {words}. If these mean missing, list them in "
                "`missing_values`; otherwise correct them in the file. If the column is a "
                "category, list it in `categorical_cols`."
                + (undetected if any(map(NOT_DETECTED.fullmatch, self.cells)) else "")
            )

    def _settle_mark(self, clues: Collection[str], separator: str | None) -> str:
        """By the column's own cells, then by the other columns (`clues`)."""
        proofs = [number.mark for number in self.numbers if number.mark]
        if proofs:
            return max(".,", key=proofs.count)
        unsure = [
            cell
            for cell, number in zip(self.cells, self.numbers, strict=True)
            if number.point != number.comma
        ]
        if not unsure:
            return "."
        if len(clues) == 1:
            return next(iter(clues))
        # 1.234 is a fraction, unless semicolons or whole numbers beside it suggest thousands.
        written = len(set(self.cells) - self.stored)
        suspect = separator == ";" or (separator != "," and len(unsure) < written)
        if not suspect and not any("," in cell or "，" in cell for cell in unsure):
            return "."
        raise HstatError(
            f"has {listed(unsure[:3])}, and nothing in the file shows whether that mark starts the "
            "decimals or separates thousands. Set `decimal` to the decimal mark, '.' or ','."
        )

    def _refuse_mixed_units(
        self, values: np.ndarray, markers: Collection[float], rows: np.ndarray
    ) -> None:
        units = [number.unit for number in self.numbers]
        signs = sorted({unit_key(unit): unit for unit in set(units) - {""}}.values())
        if len(signs) > 1:
            raise HstatError(
                f"mixes the units {listed(signs)}. Convert them to one in the file; or, if the "
                "column is a category, list it in `categorical_cols`."
            )
        if not signs or not (self.has_unit or signs[0] in "%‰"):
            return
        # A spreadsheet stores 15% as 0.15, so only a larger number there is suspect.
        most = 0 if self.has_unit else max(1, np.abs(values[np.array(units) != ""]).max())
        bare = [
            not unit and value not in markers and abs(value) > (most if cell in self.stored else 0)
            for cell, unit, value in zip(self.cells, units, values, strict=True)
        ]
        if any(bare):
            raise HstatError(
                f"mixes cells with and without {signs[0]}: {self._shown(bare, rows)}. Write them "
                "all one way."
            )


def have_units(cells: Sequence[str]) -> bool:
    """Whether cells are numbers with one unit, or too many to be levels with a few units."""
    readings = [parse_quantity(cell) for cell in set(cells) if not parse_number(cell)]
    units = [unit_key(reading.unit) for reading in readings if reading]
    if len(units) == len(readings) and len(set(units)) == 1:
        return True
    return len(set(units)) <= 5 and len(units) > max(10, len(set(cells)) / 2)


def is_numeric(cells: Sequence[str]) -> bool:
    """Whether cells are numbers, perhaps with stray words, rather than labels or codes."""
    if all(re.fullmatch(r"[0-9]{16,}[Xx]?", cell) for cell in cells):
        return False
    numbers = {cell for cell in set(cells) if parse_number(cell)}
    words = set(cells) - numbers
    share = sum(cell in numbers for cell in cells) / len(cells)
    # Limits of detection (<0.01) and units (12 kg) are numbers gone wrong, however many differ.
    forms = {re.sub(r"[0-9][0-9.,]*", "0", word) for word in words}
    if share < 0.9 and len(forms) > _FEW:
        return False
    if numbers and all(map(NOT_DETECTED.fullmatch, words)):
        return True
    # Beside a word or two, fractions are measurements, however few.
    fractions = sum(bool(re.search(r"[.,][0-9]", number)) for number in numbers)
    if (fractions > 2 * len(forms)) or (
        len(numbers) > 2 and all(map(PLACEHOLDER.fullmatch, words))
    ):
        return True
    return share >= 0.5 or len(numbers) > max(_FEW / 2, len(forms))
