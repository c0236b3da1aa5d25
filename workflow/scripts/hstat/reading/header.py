"""Telling the header from the titles above it and the units below it."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise, takewhile
from statistics import median_low

from hstat.errors import HstatError, listed
from hstat.reading.cells import MISSING_IN_NUMBERS, as_written, is_value, is_word, parse_number
from hstat.reading.names import matches
from hstat.reading.options import Name, Note, ReadingOptions

Row = list[str]

HEAD_ROWS = 400
_JUDGED_ROWS = 25


@dataclass(frozen=True)
class Header:
    """`names` has "" for a column without one; `start` rows of the file come before the data."""

    names: list[str]
    start: int
    notes: list[Note]


def filled(row: Row) -> list[str]:
    return [cell for cell in row if cell]


def quoted_rows(rows: list[Row]) -> str:
    """The start of a few rows, for the record."""
    return " | ".join(" ".join(filled(row)) for row in rows[:5])[:300]


class _Head:
    """The file's first rows. The last of them show what the data look like."""

    def __init__(self, rows: list[Row], options: ReadingOptions) -> None:
        self.width = max(map(len, rows))
        self.rows = [row + [""] * (self.width - len(row)) for row in rows]
        self.used = [index for index, row in enumerate(rows) if any(row)]
        self.markers = {as_written(marker) for marker in options.missing_values}
        late = [self.rows[index] for index in self.used[len(self.used) // 2 :]]
        late = late[:: max(1, len(late) // _JUDGED_ROWS)]
        self.usual_cells = median_low(len(filled(row)) for row in late)
        columns = zip(*late, strict=True)
        self.numeric = [index for index, cells in enumerate(columns) if self._hold_values(cells)]

    def _hold_values(self, cells: tuple[str, ...]) -> bool:
        known = [cell for cell in cells if cell and cell not in MISSING_IN_NUMBERS]
        known = [cell for cell in known if cell not in self.markers]
        return 2 * sum(map(is_value, known)) > len(known)

    def words_over_numbers(self, index: int) -> int:
        cells = (self.rows[index][column] for column in self.numeric)
        return sum(is_word(cell) and cell not in self.markers for cell in cells)

    def is_wide(self, index: int) -> bool:
        cells = len(filled(self.rows[index]))
        return 2 * cells >= self.usual_cells and cells >= min(2, self.usual_cells)

    def is_full(self, index: int) -> bool:
        return len(filled(self.rows[index])) >= self.usual_cells

    def holds_labels(self, index: int) -> bool:
        """Whether the row has only words where the data have numbers, as a row of units does.

        A word that appears again below is a level, and marks a row of data.
        """
        row = self.rows[index]
        if not self.words_over_numbers(index) or any(is_value(row[at]) for at in self.numeric):
            return False
        words = [at for at, cell in enumerate(row) if cell and at not in self.numeric]
        below = (other for other in self.rows[index + 1 :] if other != row)
        return not any(other[at] == row[at] for other in below for at in words)

    def after(self, index: int) -> list[int]:
        return [later for later in self.used if later > index]


def find_header(rows: list[Row], options: ReadingOptions) -> Header:
    """Locate the header among the file's first rows, whose cells are already stripped."""
    listed_rows = set(options.skip_rows)
    rows = [[] if number in listed_rows else row for number, row in enumerate(rows, 1)]
    if not any(map(any, rows)):
        raise HstatError("The file is empty. Save or export the table again.")
    head = _Head(rows, options)
    given = [as_written(name) for name in options.column_names or ()]
    if options.header_row == 0 or (given and options.header_row is None):
        return _without_header(head, given, check=options.header_row is None)
    if options.header_row is not None:
        index = _checked_row(head, options.header_row)
    elif options.as_text:
        index = next(index for index in head.used if head.is_full(index))
    else:
        index = _guess_row(head, options.target)
    names = rows[index] if options.as_text else _completed(head, index)[: len(rows[index])]
    titles = [rows[earlier] for earlier in head.used if earlier < index]
    notes = [Note("header row", number=index + 1), *skipped("title rows skipped", titles)]
    units = [] if options.as_text else list(takewhile(head.holds_labels, head.after(index)[:2]))
    notes += skipped("units row skipped", [rows[unit] for unit in units])
    return Header(given or names, max([index, *units]) + 1, notes)


def skipped(decision: str, rows: list[Row]) -> list[Note]:
    return [Note(decision, number=len(rows), detail=quoted_rows(rows))] if rows else []


def _checked_row(head: _Head, number: int) -> int:
    if number - 1 not in head.used:
        raise HstatError(
            f"`header_row` is {number}, but that row is empty or past the end. "
            f"Rows count from 1, and the first with any text is row {head.used[0] + 1}."
        )
    return number - 1


def _without_header(head: _Head, names: list[str], *, check: bool) -> Header:
    first = next(index for index in head.used if head.is_wide(index) or _has_value(head, index))
    if check and head.holds_labels(first):
        raise HstatError(
            f"`column_names` alone means that there is no header, but row {first + 1} looks like "
            f"one: {listed(filled(head.rows[first]), 4)}. Add `header_row: {first + 1}` to "
            "replace it."
        )
    titles = [head.rows[index] for index in head.used if index < first]
    notes = [Note("header row", number=0), *skipped("title rows skipped", titles)]
    return Header(names, first, notes)


def _has_value(head: _Head, index: int) -> bool:
    return any(map(is_value, head.rows[index]))


def _guess_row(head: _Head, target: Name | None) -> int:
    """Of the rows down to the first that looks like data, the fullest that names the target."""
    likeness: dict[int, tuple[bool, int]] = {}
    has_names = False
    for index in filter(head.is_wide, head.used):
        cells, words = filled(head.rows[index]), head.words_over_numbers(index)
        # Data may hold a number that equals the target's name, such as 2020.
        may_be_numbers = words or (not has_names and _counts_columns(head, index))
        names = cells if may_be_numbers else list(filter(is_word, cells))
        names_target = target is not None and bool(matches(target, names))
        if names_target or may_be_numbers or (not head.numeric and len(set(cells)) == len(cells)):
            likeness[index] = names_target, len(set(cells)) + words
        if head.is_full(index) and not words:
            break
        has_names |= len(set(cells)) >= head.usual_cells
    if not likeness:
        raise HstatError(
            f"There seems to be no header row: row {index + 1} holds data "
            f"({listed(cells, 4)}). Name the columns in `column_names`, or set `header_row: 0` to "
            "call them column_1, column_2 and so on. If that row is the header, set "
            f"`header_row: {index + 1}`."
        )
    return _lower_of_two(head, max(likeness, key=likeness.__getitem__))


def _counts_columns(head: _Head, index: int) -> bool:
    """Whether the row's numbers are years in order, or run in even steps such as 0, 1, 2."""
    readings = (parse_number(head.rows[index][column]) for column in head.numeric)
    numbers = [number.point or 0 for number in readings if number]
    steps = [round(later - earlier, 9) for earlier, later in pairwise(numbers)]
    is_even = len(steps) > 1 and len(set(steps)) == 1
    are_years = bool(numbers) and all(1900 <= number <= 2100 for number in numbers)
    return (is_even or are_years) and min(steps, default=1) * max(steps, default=1) > 0


def _lower_of_two(head: _Head, index: int) -> int:
    """Step from a row of group names down to the row that names the columns in its gaps."""
    for below in head.after(index)[:1]:
        cells = zip(head.rows[index][1:], head.rows[below][1:], strict=True)
        if head.holds_labels(below) and any(lower and not upper for upper, lower in cells):
            return below
    return index


def _completed(head: _Head, index: int) -> Row:
    """In a header of two rows, a column outside every group has its name in the upper one."""
    names = head.rows[index]
    above = head.rows[index - 1] if index else []
    if len(filled(above)) < 2 or _has_value(head, index - 1):
        return names
    return [name or upper for name, upper in zip(names, above, strict=True)]


def refuse_duplicates(names: list[str]) -> None:
    repeated = [name for name, times in Counter(filled(names)).items() if times > 1]
    if repeated:
        raise HstatError(
            f"Duplicate headers: {listed(repeated)} each name more than one column. Rename them in "
            "the file, or list all the names in `column_names` and set `header_row`."
        )
