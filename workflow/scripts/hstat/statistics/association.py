"""How closely two features go together. Where they do, PD asks about rows that cannot occur."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from hstat.arrays import Floats, Ints
from hstat.engine.base import Pair
from hstat.engine.compiled import one_blas_thread

ASSOCIATED_FROM = 0.7
_ROWS = 1000
_ROWS_PER_LEVEL = 10
_BINS = 10


def association(X: pd.DataFrame, pairs: Sequence[Pair]) -> Floats:
    """From 0 to 1, on a sample of the rows.

    Two numbers: the larger of Spearman's correlation and the correlation ratio of one's ranks over
    the other's tenths, which also sees a curve. A number and a category: that ratio over the
    levels. Two categories: Cramér's V. The last two are corrected for chance.
    """
    features, place = np.unique(np.array(pairs), return_inverse=True)
    s, t = place.reshape(-1, 2).T
    ranks, groups, is_number = _describe(X, features.tolist())
    # between[s, t]: the correlation ratio of t's ranks over s's groups. A category has no ranks.
    between = _correlation_ratios(groups, ranks)
    with one_blas_thread():
        spearman = np.abs(ranks @ ranks.T)
    found = np.maximum.reduce([spearman[s, t], between[s, t], between[t, s]])
    for pair in np.flatnonzero(~is_number[s] & ~is_number[t]):
        found[pair] = _cramers_v(groups[s[pair]], groups[t[pair]])
    return np.minimum(found, 1.0)


def association_columns(values: Floats) -> dict[str, np.ndarray]:
    return {"association": values, "associated": values >= ASSOCIATED_FROM}


def _describe(X: pd.DataFrame, features: list[int]) -> tuple[Floats, Ints, np.ndarray]:
    """Each feature's centred ranks of length 1, its groups of rows, and whether it is a number."""
    dtypes = X.dtypes.tolist()
    is_number = np.array([dtypes[f].kind in "biufmM" for f in features])
    levels = [X.iloc[:, f].nunique() for f in np.array(features)[~is_number]]
    size = max(_ROWS, _ROWS_PER_LEVEL * max(levels, default=0))
    sample = X.iloc[np.random.default_rng(0).choice(len(X), min(size, len(X)), replace=False)]
    ranks, groups = (
        np.zeros((len(features), len(sample))),
        np.zeros((len(features), len(sample)), int),
    )
    columns = [column for _, column in sample.items()]
    for place, feature in enumerate(features):
        if not is_number[place]:
            groups[place] = pd.factorize(columns[feature], use_na_sentinel=False)[0]
            continue
        is_time = dtypes[feature].kind in "mM"
        values = (columns[feature].rank() if is_time else columns[feature]).to_numpy(np.float64)
        _, distinct, counts = np.unique(values, return_inverse=True, return_counts=True)
        present = ~np.isnan(values)
        middle = (np.cumsum(counts) - counts / 2)[distinct] / max(present.sum(), 1)
        tenth = distinct if len(counts) <= _BINS else (middle * _BINS).astype(int)
        groups[place] = np.where(present, tenth, _BINS)
        ranks[place] = np.where(present, middle - 0.5, 0)
    lengths = np.sqrt((ranks**2).sum(axis=1, keepdims=True))
    return ranks / np.where(lengths > 0, lengths, 1), groups, is_number


def _correlation_ratios(groups: Ints, ranks: Floats) -> Floats:
    features, rows = groups.shape
    starts = np.cumsum([0, *(groups.max(axis=1) + 1)])
    members = (groups + starts[:-1, None]).T.ravel()
    ones = (np.ones(len(members)), members, np.arange(rows + 1) * features)
    sums = sparse.csc_array(ones, shape=(starts[-1], rows)) @ ranks.T
    sizes = np.bincount(members, minlength=starts[-1])
    explained = np.add.reduceat(sums**2 / np.maximum(sizes, 1)[:, None], starts[:-1])
    spare = rows - np.add.reduceat(sizes > 0, starts[:-1])[:, None]
    corrected = np.where(spare > 0, 1 - (1 - explained) * (rows - 1) / np.maximum(spare, 1), 0)
    return np.sqrt(np.maximum(corrected, 0))


def _cramers_v(first: Ints, second: Ints) -> float:
    """With Bergsma's correction."""
    rows, totals = len(first), (np.bincount(first), np.bincount(second))
    cells, counts = np.unique(first * len(totals[1]) + second, return_counts=True)
    expected = totals[0][cells // len(totals[1])] * totals[1][cells % len(totals[1])]
    freedom = np.array([len(total) - 1 for total in totals])
    phi2 = (counts**2 / expected).sum() - 1 - freedom.prod() / (rows - 1)
    most = (freedom - freedom**2 / (rows - 1)).min()
    return float(np.sqrt(max(phi2, 0) / most)) if most > 0 else 0.0
