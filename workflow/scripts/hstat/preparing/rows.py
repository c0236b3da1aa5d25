"""Which rows are analysed."""

import numpy as np

from hstat.errors import HstatError
from hstat.preparing.roles import Roles
from hstat.reading.columns import Column
from hstat.reading.options import Note

FEWEST_ROWS = 10


class HeavyLoss(HstatError):
    """Dropping incomplete rows would lose most of them."""


def usable_rows(roles: Roles, missing: str, file_rows: np.ndarray, notes: list[Note]) -> np.ndarray:
    """A mask of the rows with a target, a weight above zero and, unless kept, every number."""
    found: list[Note] = []

    def note(decision: str, column: Column, rows: np.ndarray) -> np.ndarray:
        if rows.any():
            found.append(Note(decision, column.name, int(rows.sum())))
        return rows

    unusable = note("missing target", roles.target, _gaps(roles.target)).copy()
    if roles.weight is not None:
        _check_weights(roles.weight, file_rows)
        unusable |= note("missing weight", roles.weight, _gaps(roles.weight))
        unusable |= note("zero weight", roles.weight, roles.weight.values.to_numpy() == 0)
    dropped = unusable.copy()
    keeping = []
    for column in roles.features:
        if missing == "keep" or column.name in roles.categorical:
            keeping.append(column)
        else:
            dropped |= note("missing feature", column, _gaps(column))
    if missing == "auto":
        _refuse_heavy_loss(int((~dropped).sum()), int((~unusable).sum()), found)
    _refuse_too_few(int((~dropped).sum()), len(dropped), found)
    found.append(Note("dropped", number=int(dropped.sum())))
    for column in keeping:
        note("missing kept", column, _gaps(column) & ~dropped)
    notes += [Note("read", number=len(dropped)), *found]
    notes.append(Note("analysed", number=int((~dropped).sum())))
    return ~dropped


def _gaps(column: Column) -> np.ndarray:
    return column.values.isna().to_numpy()


def _check_weights(column: Column, file_rows: np.ndarray) -> None:
    if column.kind not in ("number", "boolean"):
        raise HstatError(f"`weight_column` {column.name!r} holds no numbers. Choose one that does.")
    negative = np.flatnonzero(column.values.to_numpy() < 0)
    if len(negative):
        raise HstatError(
            f"`weight_column` {column.name!r} has a negative weight, "
            f"{column.values.iloc[negative[0]]:g} in row {file_rows[negative[0]]}. Correct it, or "
            "list it in `missing_values`."
        )


def _blame(found: list[Note]) -> str:
    worst = sorted(found, key=lambda note: -(note.number or 0))[:8]
    return ", ".join(f"{note.column!r} ({note.decision}: {note.number:,})" for note in worst)


def _refuse_heavy_loss(left: int, usable: int, found: list[Note]) -> None:
    """Rows without a target do not count: no setting could save them."""
    if 2 * left < usable:
        features = [note for note in found if note.decision == "missing feature"]
        raise HeavyLoss(
            f"Dropping incomplete rows would lose {usable - left:,} of {usable:,}, more than half. "
            f"Most to blame: {_blame(features)}. List such columns in `exclude_cols`, or set "
            "`missing: keep` to analyse the gaps as values, or `missing: drop` to accept the loss."
        )


def _refuse_too_few(left: int, total: int, found: list[Note]) -> None:
    if left >= FEWEST_ROWS:
        return
    message = f"Too few rows: at least {FEWEST_ROWS} are needed, and "
    if left == total:
        raise HstatError(f"{message}the table has {total}.")
    can_keep = any(note.decision == "missing feature" for note in found)
    way_out = "Set `missing: keep`, or use `exclude_cols`." if can_keep else "Fill in the file."
    raise HstatError(f"{message}{left} of {total:,} remain. Lost to {_blame(found)}. {way_out}")
