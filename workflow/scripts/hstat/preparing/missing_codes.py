"""Finding numbers such as -999 that probably stand for "missing"."""

import numpy as np
import pandas as pd

from hstat.reading.cells import as_written
from hstat.reading.options import Note

_NINES = [10**digits - 1 for digits in range(2, 8)]
_CODES = {*_NINES, *(-nines for nines in _NINES), -9, -200, -99.9, -999.9, 999.9, -999.25, -32768}
_NO_DATA = 3e38  # rasters mark empty cells with the largest float


def missing_codes(columns: dict[str, pd.Series]) -> list[Note]:
    """Cautions for the usual codes that lie far outside the rest of some column."""
    numeric = {name: series.to_numpy() for name, series in columns.items() if series.dtype == float}
    extremes = [
        (name, float(end))
        for name, values in numeric.items()
        for end in (np.fmin.reduce(values), np.fmax.reduce(values))
        if end in _CODES or abs(end) > _NO_DATA
    ]
    codes = {code for name, code in extremes if _stands_apart(numeric[name], code)}
    return [
        Note("possible missing code", name, int((numeric[name] == code).sum()), as_written(code))
        for name, code in extremes
        if code in codes
    ]


def _stands_apart(values: np.ndarray, code: float) -> bool:
    if abs(code) > _NO_DATA:
        return True
    rest = values[(values != code) & (np.abs(values) < _NO_DATA)]
    return bool(len(rest) and np.abs(rest - code).min() > 2 * rest.std() > 0)
