"""Putting a wrapped model's trees in terms of the table's own columns.

Each column's distinct values go through the model's own steps. That shows which of the table's
columns each of the trees' columns comes from, and what it holds at each value. So the result is
exact at those values, and says nothing of others.
"""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints, distinct_values, taken
from hstat.engine.axes import Axis, LookupAxis, NumberAxis, TreeView
from hstat.engine.compiled import map_in_threads
from hstat.models.ensemble import Ensemble, Nodes, with_added_column
from hstat.models.model import Model

_CELLS_PER_CALL = 2**23
_MIXED_ROWS = 256
_ROUNDING = 1e-12


def trace(model: Model, ensemble: Ensemble, X: pd.DataFrame, threads: int) -> TreeView | None:
    """None if some column of the trees depends on several of the table's."""
    inner = np.flatnonzero(ensemble.nodes.left >= 0)
    added = [] if ensemble.added_column is None else [ensemble.added_column]
    used = np.union1d(np.flatnonzero(np.bincount(ensemble.nodes.column[inner])), added).astype(int)
    distinct = map_in_threads(_in_order, [column for _, column in X.items()], threads)
    try:
        with warnings.catch_warnings(action="ignore"):
            found = _Probe(model, distinct, used).sources_and_values()
            if found is None or not _stay_constant(model, X, used, found[1]):
                return None
    except MemoryError:
        raise
    except Exception:  # a step that mixes columns may refuse combinations that no row has
        return None
    sources, lines = found
    values = dict(zip(used.tolist(), lines, strict=True))
    for column in added:
        ensemble = with_added_column(ensemble, column, np.unique(values[column]))
    feature_of = np.zeros(model.predictor.tree_column_count, np.int32)
    feature_of[used] = sources
    nodes = Nodes._make([*(field.copy() for field in ensemble.nodes[:-1]), ensemble.nodes.value])
    splits = _splits_by_column(nodes, len(feature_of))
    by_set = set(nodes.column[list(ensemble.categories)].tolist())
    axes: list[Axis] = []
    for feature, known in enumerate(distinct):
        own = {column: values[column] for column in used[sources == feature].tolist()}
        if by_set.isdisjoint(own) and _keeps_order(known, own):
            axes.append(_as_number(nodes, splits, known, own))
        else:
            axes.append(_as_lookup(nodes, splits, by_set, known, own))
    return TreeView(replace(ensemble, nodes=nodes, compares_float32=False), axes, feature_of)


def _stay_constant(model: Model, X: pd.DataFrame, used: Ints, lines: list[Floats]) -> bool:
    """A column that no single feature moves may still mark a rare combination in the table."""
    constant = np.array([not _differ(line, line[0]).any() for line in lines], bool)
    if not constant.any():
        return True
    expected, step = np.array([line[:1] for line in lines]), _rows_per_call(model)
    pieces = (X.iloc[start : start + step] for start in range(0, len(X), step))
    return not any(
        _differ(model.tree_columns(rows, used), expected)[constant].any() for rows in pieces
    )


def _rows_per_call(model: Model) -> int:
    width = max(model.predictor.tree_column_count, len(model.encoding.columns))
    return max(_CELLS_PER_CALL // width, 1)


def _is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "biuf"


def _in_order(column: pd.Series) -> pd.Series:
    """The distinct values. Numbers ascend, and "missing" follows them."""
    if not _is_number(column):
        return pd.Series(distinct_values(column), dtype=column.dtype, name=column.name)
    if isinstance(column.dtype, np.dtype):
        ordered = np.sort(column.to_numpy())
        is_new = np.append(True, (ordered[1:] != ordered[:-1]) & (ordered[:-1] == ordered[:-1]))
        return pd.Series(ordered[is_new], name=column.name, copy=False)
    return column.drop_duplicates().sort_values()


class _Probe:
    """Rows are made of the columns' distinct values, and named by those values' places."""

    def __init__(self, model: Model, distinct: list[pd.Series], used: Ints) -> None:
        self._model, self._distinct, self._used = model, distinct, used
        self._last = np.array([len(values) - 1 for values in distinct])[:, None]

    def sources_and_values(self) -> tuple[Ints, list[Floats]] | None:
        """For each used column: its feature, and what it holds at that feature's values."""
        pieces, changes_at = self._sweep()
        witnesses, witness_of = np.unique(changes_at, return_inverse=True)
        # Probe k moves the features whose number has bit k. Those that move a column spell its own.
        features = np.arange(len(self._distinct))
        bits = (features[:, None] >> np.arange(int(features[-1]).bit_length())) & 1
        probes = (bits[:, None, :] * witnesses[:, None]).reshape(len(features), -1)
        mixed = self._mixed_rows(witnesses)
        found = self._push(np.hstack([probes, mixed]))
        columns = np.arange(len(self._used))
        probed = found[:, : probes.shape[1]].reshape(len(columns), len(witnesses), bits.shape[1])
        first = np.array([line[0][0] for line in pieces])
        sources = _differ(probed[columns, witness_of], first[:, None]) @ 2 ** np.arange(
            bits.shape[1]
        )
        if (sources >= len(features)).any():
            return None
        values = []
        for line, source, seen in zip(pieces, sources, found[:, probes.shape[1] :], strict=True):
            count = self._last[source, 0] + 1
            values.append(np.concatenate(line[: -(-count // len(line[0]))])[:count])
            expected = values[-1][np.minimum(mixed[source], count - 1)]
            if not np.allclose(seen, expected, rtol=_ROUNDING, atol=0, equal_nan=True):
                return None
        return sources, values

    def _sweep(self) -> tuple[list[list[Floats]], Ints]:
        """All features go through their values at once: each column, and where it first changes."""
        rows = int(self._last.max()) + 1
        step = _rows_per_call(self._model)
        pieces: list[list[Floats]] = [[] for _ in self._used]
        changes_at = np.zeros(len(self._used), np.int64)
        for start in range(0, rows, step):
            found = self._push(np.arange(start, min(start + step, rows))[None])
            for column, (line, values) in enumerate(zip(pieces, found, strict=True)):
                first = line[0][0] if line else values[0]
                if not changes_at[column] and (changed := _differ(values, first)).any():
                    changes_at[column] = start + changed.argmax()
                # Past its last level, a dummy stays the same, and needs no memory.
                varies = _differ(values, values[0]).any()
                line.append(values.copy() if varies else np.broadcast_to(values[0], len(values)))
        return pieces, changes_at

    def _mixed_rows(self, witnesses: Ints) -> Ints:
        """Values that are paired at random, with the extremes and "missing" often among them."""
        random = np.random.default_rng(0)
        anywhere = random.integers(0, self._last + 1, (len(self._last), _MIXED_ROWS))
        ends = np.hstack([0 * self._last, np.maximum(self._last - 1, 0), self._last])
        telling = np.tile(witnesses, (len(self._last), 2))
        return random.permuted(np.hstack([anywhere, np.tile(ends, 16), telling]), axis=1)

    def _push(self, places: Ints) -> Floats:
        """`places` has one line a feature, or one for all."""
        places = np.broadcast_to(places, (len(self._distinct), places.shape[1]))
        columns = {
            values.name: taken(values, np.minimum(at, len(values) - 1))
            for values, at in zip(self._distinct, places, strict=True)
        }
        return self._model.tree_columns(pd.DataFrame(columns, copy=False), self._used)


def _differ(values: Floats, others: Floats) -> np.ndarray:
    return (values != others) & ~(np.isnan(values) & np.isnan(others))


def _splits_by_column(nodes: Nodes, columns: int) -> list[Ints]:
    inner = np.flatnonzero(nodes.left >= 0)
    column = nodes.column[inner]
    # 16-bit keys get numpy's radix sort.
    order = np.argsort(column.astype(np.min_scalar_type(columns)), kind="stable")
    return np.split(inner[order], np.cumsum(np.bincount(column, minlength=columns))[:-1])


def _keeps_order(known: pd.Series, columns: dict[int, Floats]) -> bool:
    """Whether each split on these columns is a threshold on the feature's own numbers."""
    if not _is_number(known):
        return False
    numbers = known.dropna().to_numpy(np.float64)
    if not (numbers[:1] > -np.inf).all() or not (numbers[1:] > numbers[:-1]).all():
        return False
    lines = (values[: len(numbers)] for values in columns.values())
    return all(
        not np.isnan(line[:1]).any()
        and ((line[1:] >= line[:-1]).all() or (line[1:] <= line[:-1]).all())
        for line in lines
    )


def _as_number(
    nodes: Nodes, splits: list[Ints], known: pd.Series, columns: dict[int, Floats]
) -> NumberAxis:
    """Rewrite the splits on these columns, in place."""
    limits = np.append(-np.inf, known.dropna().to_numpy(np.float64))
    for column, values in columns.items():
        at, line = splits[column], values[: len(limits) - 1]
        threshold = nodes.threshold[at]
        if len(values) > len(line) and not np.isnan(values[-1]):
            nodes.missing_left[at] = values[-1] <= threshold
        if (line[:1] <= line[-1:]).all():
            nodes.threshold[at] = limits[np.searchsorted(line, threshold, side="right")]
            continue
        nodes.threshold[at] = limits[np.searchsorted(-line, -threshold, side="left")]
        nodes.left[at], nodes.right[at] = nodes.right[at], nodes.left[at]
        nodes.missing_left[at] = ~nodes.missing_left[at]
    return NumberAxis(1.0, False, np.nan, dict.fromkeys(columns, np.nan), frozenset())


def _as_lookup(
    nodes: Nodes,
    splits: list[Ints],
    by_set: set[int],
    known: pd.Series,
    columns: dict[int, Floats],
) -> LookupAxis:
    """Neighbouring values that no split tells apart share a level."""
    sides = np.zeros((len(columns) + 1, len(known)), np.int32)
    for line, (column, values) in zip(sides, columns.items(), strict=False):
        thresholds = np.unique(values if column in by_set else nodes.threshold[splits[column]])
        line[:] = np.where(np.isnan(values), -1, np.searchsorted(thresholds, values))
    order = np.arange(len(known)) if _is_number(known) else np.lexsort(sides)
    starts_level = np.append(True, np.diff(sides[:, order]).any(axis=0))
    level_of = np.empty(len(known), np.int32)
    level_of[order] = np.cumsum(starts_level) - 1
    by_level = {column: values[order[starts_level]] for column, values in columns.items()}
    return LookupAxis(pd.Index(known, dtype=known.dtype, tupleize_cols=False), level_of, by_level)
