"""Independent units: the variance of a score is summed within each, and then over them."""

from collections.abc import Sequence

import numpy as np

from hstat.arrays import Floats, Ints
from hstat.statistics.score_test.algebra import gram

# A row or a unit that the fit follows more closely than this is enlarged no further.
_MOST_LEVERAGE = 0.95


class UnitSums:
    def __init__(self, unit: Ints) -> None:
        self._order = np.argsort(unit, kind="stable")
        self._in_order = bool((np.diff(unit) >= 0).all())
        _, self._starts, self._sizes = np.unique(
            unit[self._order], return_index=True, return_counts=True
        )
        self.count = len(self._sizes)
        self.are_rows = self.count == len(unit)

    def sums(self, values: Floats) -> Floats:
        """Along the last axis."""
        if self.are_rows:
            return values
        ordered = values if self._in_order else values.take(self._order, axis=-1)
        return np.add.reduceat(ordered, self._starts, axis=-1)

    def errors(self, residual: Floats, spans: Sequence[Floats], in_full: bool) -> Floats:
        """Each unit's residuals from a fit without it, times the root of 1 - the row's leverage.

        For single rows that is the HC2 correction, and for large units it is near the jackknife.
        `in_full` leaves that factor out (HC3).
        """
        leverage = sum(np.einsum("ij,ij->j", span, span) for span in spans)
        spare = 1 - np.minimum(leverage, _MOST_LEVERAGE)
        held_out = residual / spare
        for size in np.unique(self._sizes[self._sizes > 1]):
            rows = self._order[self._starts[self._sizes == size, None] + np.arange(size)]
            terms = np.vstack([span[:, rows] for span in spans]).transpose(1, 2, 0)
            held_out[rows] = _held_out(terms * np.sqrt(_MOST_LEVERAGE), residual[rows, None])[
                ..., 0
            ]
        return held_out if in_full else held_out * np.sqrt(spare)


def _held_out(terms: Floats, residual: Floats) -> np.ndarray:
    """Solve (I - terms terms') x = residual for each unit, through the smaller cross-product."""
    rows, width = terms.shape[1:]
    if rows <= width:
        return np.linalg.solve(np.eye(rows) - gram(terms), residual)
    across = terms.swapaxes(1, 2)
    return residual + terms @ np.linalg.solve(np.eye(width) - gram(across), across @ residual)
