"""Refusing a file that is past a limit, before it fills the memory."""

from pathlib import Path

from hstat import limits
from hstat.errors import HstatError


def refuse_oversize(rows: int, columns: int) -> None:
    for count, most, what in (
        (rows, limits.MAX_ROWS, "rows"),
        (columns, limits.MAX_COLUMNS, "columns"),
    ):
        if count > most:
            raise HstatError(f"The table has more than {most:,} {what}, the limit. Save fewer.")


def refuse_sparse(rows: int, columns: int, size: int) -> None:
    """A cell that is there takes at least one of the file's `size` bytes."""
    if rows * columns > size + limits.MAX_EMPTY_CELLS:
        raise HstatError(
            f"The table spans {rows:,} rows and {columns:,} columns, nearly all empty; the limit "
            f"is {limits.MAX_EMPTY_CELLS:,} empty cells. Copy the data alone to a new file."
        )


def refuse_unpacked(path: Path, size: int) -> None:
    if size > max(limits.MAX_UNPACKED_BYTES, limits.MAX_UNPACKED_RATIO * path.stat().st_size):
        raise HstatError(
            f"The file unpacks to over {limits.MAX_UNPACKED_RATIO} times its size, the limit. If "
            "it really is a table, save it as a CSV file that is not compressed."
        )
