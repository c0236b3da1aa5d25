"""Telling the header from the titles above it and the units below it."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

from hstat.errors import HstatError, listed
from hstat.reading.cells import MISSING_IN_NUMBERS, as_written, is_value, is_word
from hstat.reading.names import matches
from hstat.reading.options import Note, Options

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

    def __init__(self, rows: list[Row], options: Options) -> None:
        self.width = max(map(len, rows))
        self.rows = [row + [""] * (self.width - len(row)) for row in rows]
        self.used = [index for index, row in enumerate(rows) if any(row)]
        self.markers = {as_written(marker) for marker in options.missing_values}
        self.target = options.target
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

    def recurring_words(self, index: int) -> int:
        """How many of the row's words appear again below, as levels do and names do not."""
        below = [row for row in self.rows[index + 1 :] if row != self.rows[index]]
        return sum(
            any(row[column] == cell for row in below)
            for column, cell in enumerate(self.rows[index])
            if column not in self.numeric and cell
        )

    def names_target(self, index: int) -> bool:
        words = [cell for cell in self.rows[index] if is_word(cell)]
        return self.target is not None and bool(matches(self.target, words))

    def holds_labels(self, index: int) -> bool:
        """Whether the row has only words where the data have numbers, as a row of units does."""
        cells = [self.rows[index][column] for column in self.numeric]
        return (
            not any(map(is_value, cells))
            and self.words_over_numbers(index) > 0
            and not self.recurring_words(index)
        )

    def after(self, index: int) -> list[int]:
        return [later for later in self.used if later > index]


def find_header(rows: list[Row], options: Options) -> Header:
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
        index = _guess_row(head)
    names = rows[index] if options.as_text else _completed(head, index)[: len(rows[index])]
    titles = [rows[earlier] for earlier in head.used if earlier < index]
    notes = [Note("header row", number=index + 1), *skipped("title rows skipped", titles)]
    units = [] if options.as_text else _units_rows(head, index)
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


def _guess_row(head: _Head) -> int:
    """The row most like a header, up to and including the first that looks like data."""
    candidates: list[int] = []
    first_data = head.used[0]
    for index in head.used:
        if head.words_over_numbers(index):
            candidates += [index] if head.is_wide(index) else []
        elif head.is_full(index):
            first_data = index
            break
    if not candidates or not any(map(head.names_target, candidates)):
        plain = [index for index in head.used if index <= first_data and head.is_wide(index)]
        for index in sorted(plain, key=head.names_target, reverse=True):
            if _is_header_without_contrast(head, index, alone=not candidates):
                return index
    # A data row with a stray word is no header, however far down the first clean row lies.
    candidates = [index for index in candidates if not _follows_data(head, index)]
    if not candidates:
        raise HstatError(
            f"There seems to be no header row: row {first_data + 1} holds data "
            f"({listed(filled(head.rows[first_data]), 4)}). Name the columns in `column_names`, or "
            "set `header_row: 0` to call them column_1, column_2 and so on. If that row is the "
            f"header, set `header_row: {first_data + 1}`."
        )
    best = max(candidates, key=lambda index: _likeness(head, index))
    return _lower_of_two(head, best)


def _follows_data(head: _Head, index: int) -> bool:
    values = sum(is_value(head.rows[index][column]) for column in head.numeric)
    earlier = [row for row in head.used if row < index and head.is_full(row)]
    return values > head.words_over_numbers(index) and any(_has_value(head, row) for row in earlier)


def _likeness(head: _Head, index: int) -> tuple[bool, int]:
    distinct = len(set(filled(head.rows[index])))
    return head.names_target(index), distinct + head.words_over_numbers(index)


def _is_header_without_contrast(head: _Head, index: int, *, alone: bool) -> bool:
    """Whether a row with no word above a number is a header all the same."""
    if head.words_over_numbers(index):
        return False
    if not head.numeric:
        words = len(filled(head.rows[index]))
        judged = head.names_target(index) or 2 * head.recurring_words(index) < words
        return judged and words >= head.usual_cells - 1
    if head.names_target(index) and not head.recurring_words(index):
        return True
    below = head.after(index)[:1]
    return (
        (alone or head.is_full(index))
        and _counts_columns(head, index, years_only=not alone)
        and not any(_counts_columns(head, row, years_only=not alone) for row in below)
    )


def _counts_columns(head: _Head, index: int, *, years_only: bool) -> bool:
    """Whether the row's numbers are years in order, or 0, 1, 2 as pandas writes."""
    cells = filled([head.rows[index][column] for column in head.numeric])
    if not all(cell.isascii() and cell.isdigit() for cell in cells) or head.recurring_words(index):
        return False
    numbers = [int(cell) for cell in cells]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if steps and all(1900 <= number <= 2100 for number in numbers):
        return min(steps) > 0 or max(steps) < 0
    return not years_only and steps == {1} and len(numbers) > 2 and numbers[0] <= 1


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


def _units_rows(head: _Head, index: int) -> list[int]:
    units: list[int] = []
    for below in head.after(index)[:2]:
        if not head.holds_labels(below):
            break
        units.append(below)
    return units


def refuse_duplicates(names: list[str]) -> None:
    repeated = [name for name, times in Counter(filled(names)).items() if times > 1]
    if repeated:
        raise HstatError(
            f"Duplicate headers: {listed(repeated)} each name more than one column. Rename them in "
            "the file, or list all the names in `column_names` and set `header_row`."
        )
