"""Which rows are analysed."""

from functools import reduce

import numpy as np

from hstat.errors import HstatError
from hstat.preparing.roles import Roles
from hstat.reading.columns import Column
from hstat.reading.options import Note

FEWEST_ROWS = 10
_TOLERATED_LOSS = 0.05


def usable_rows(roles: Roles, missing: str, file_rows: np.ndarray, notes: list[Note]) -> np.ndarray:
    """A mask of the rows with a target, a weight above zero and, unless kept, every number."""
    unusable = [("missing target", roles.target.name, _gaps(roles.target))]
    if weight := roles.weight:
        _check_weights(weight, file_rows)
        unusable.append(("missing weight", weight.name, _gaps(weight)))
        unusable.append(("zero weight", weight.name, weight.values.to_numpy() == 0))
    usable = ~np.any([rows for _, _, rows in unusable], axis=0)
    found = [Note(why, name, int(rows.sum())) for why, name, rows in unusable if rows.any()]

    # Rows without a target do not count against a feature: no setting could save them.
    gaps = {
        column.name: rows for column in roles.features if (rows := _gaps(column) & usable).any()
    }
    numeric = [name for name in gaps if name not in roles.categorical]
    complete = reduce(lambda rows, name: rows & ~gaps[name], numeric, usable)
    lost, total = int((usable & ~complete).sum()), int(usable.sum())
    heavy = lost > _TOLERATED_LOSS * total
    kept = usable if missing == "keep" or (missing == "auto" and heavy) else complete
    if kept is complete:
        blamed = [Note("missing feature", name, int(gaps[name].sum())) for name in numeric]
        if missing == "classic" and 2 * lost > total:
            raise HstatError(
                f"Dropping incomplete rows would lose {lost:,} of {total:,}, more than half. "
                f"Most to blame: {_blame(blamed)}. List such columns in `exclude_cols`, or set "
                "`missing: keep` to analyse the gaps as values, or `missing: drop` to accept the "
                "loss."
            )
        found += blamed
    _refuse_too_few(int(kept.sum()), len(kept), found)
    notes += [Note("read", number=len(kept)), *found, Note("dropped", number=int((~kept).sum()))]
    for name, rows in gaps.items():
        if count := int((rows & kept).sum()):
            notes.append(Note("missing kept", name, count))
    notes.append(Note("analysed", number=int(kept.sum())))
    if heavy and kept is complete:
        worst = max(numeric, key=lambda name: gaps[name].sum())
        notes.append(Note("many rows dropped", worst, lost, f"{lost / total:.0%}"))
    return kept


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


def _refuse_too_few(left: int, total: int, found: list[Note]) -> None:
    if left >= FEWEST_ROWS:
        return
    message = f"Too few rows: at least {FEWEST_ROWS} are needed, and "
    if left == total:
        raise HstatError(f"{message}the table has {total}.")
    can_keep = any(note.decision == "missing feature" for note in found)
    way_out = "Set `missing: keep`, or use `exclude_cols`." if can_keep else "Fill in the file."
    raise HstatError(f"{message}{left} of {total:,} remain. Lost to {_blame(found)}. {way_out}")
