"""Rows that repeat an earlier row."""

import numpy as np
import pandas as pd


def first_copies(frame: pd.DataFrame) -> np.ndarray:
    """For each row, the position of the first row that equals it, which may be its own."""
    first = np.arange(len(frame))
    rows, groups = first.copy(), np.zeros(len(frame), np.int64)
    # A row that differs from all others drops out, and most do at the target, which comes last.
    for position in reversed(range(frame.shape[1])):
        codes, levels = pd.factorize(frame.iloc[rows, position], use_na_sentinel=False)
        groups = pd.factorize(groups * len(levels) + codes)[0]
        repeated = np.bincount(groups)[groups] > 1
        rows, groups = rows[repeated], groups[repeated]
        if not len(rows):
            break
    _, starts, places = np.unique(groups, return_index=True, return_inverse=True)
    first[rows] = rows[starts][places]
    return first
