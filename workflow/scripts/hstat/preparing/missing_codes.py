"""Finding numbers such as -999 that probably stand for "missing"."""

import numpy as np
import pandas as pd

from hstat.reading.cells import as_written
from hstat.reading.options import Note

_NINES = [10**digits - 1 for digits in range(2, 8)]
_CODES = {*_NINES, *(-nines for nines in _NINES), -9, -200, -99.9, -999.9, 999.9, -999.25, -32768}


def missing_codes(columns: dict[str, pd.Series]) -> list[Note]:
    """A caution for each usual code that lies far outside the rest of its column."""
    notes = []
    for name, series in columns.items():
        if series.dtype != float:
            continue
        values = series.to_numpy()
        for code in _CODES.intersection([np.fmin.reduce(values), np.fmax.reduce(values)]):
            rest = values[values != code]
            rest = rest[~np.isnan(rest)]
            if len(rest) and np.abs(rest - code).min() > 2 * rest.std() > 0:
                count = int((values == code).sum())
                notes.append(Note("possible missing code", name, count, as_written(code)))
    return notes
