"""Every split as a set of codes, whatever rule its library used.

A number's code is its place among the feature's thresholds, a level's is its place among the
levels, and "missing" has the last code. A set is a sorted list of bounds that alternately open and
close a run of codes: (0, 3, 7, 8) holds 0, 1, 2 and 7.
"""

from dataclasses import dataclass

import numpy as np

from hstat.arrays import Floats, Ints
from hstat.engine.axes import Axis, LevelAxis, LookupAxis, NumberAxis
from hstat.engine.compiled import kernel
from hstat.models.ensemble import Nodes

_SEARCH_BLOCK = 256


@dataclass(frozen=True)
class Splits:
    feature: Ints  # by node
    # The codes that go left at a node are bounds[start[node]:stop[node]].
    start: Ints
    stop: Ints
    bounds: Ints
    code_count: Ints  # by feature
    thresholds: dict[int, Floats]  # of the numeric features that are split on
    used: list[int]
    float32: bool  # whether values are rounded to it before they are compared

    def codes(self, feature: int, values: np.ndarray, out: Ints) -> None:
        """Write the codes of values that the feature's axis has read."""
        if feature in self.thresholds:
            count_below(self.thresholds[feature], values, out, self.float32)
        elif feature in self.used:
            out[:] = values


def code_splits(
    nodes: Nodes,
    categories: dict[int, Ints],
    axes: list[Axis],
    feature_of: Ints,
    has_missing: list[bool],
    float32: bool,
) -> Splits:
    inner = np.flatnonzero(nodes.left >= 0)
    feature = np.zeros(len(nodes.left), np.int32)
    feature[inner] = feature_of[nodes.column[inner]]
    # 16-bit keys get numpy's radix sort.
    key = feature[inner].astype(np.uint16 if len(axes) < 2**16 else np.int32)
    groups = np.split(inner[np.argsort(key, kind="stable")], np.cumsum(np.bincount(key))[:-1])
    start, stop = np.zeros((2, len(feature)), np.int64)
    code_count = np.ones(len(axes), np.int32)
    thresholds, pieces, filled, used = {}, [np.empty(0, np.int32)], 0, []
    for number, (axis, group) in enumerate(zip(axes, groups, strict=False)):
        if not len(group):
            continue
        if not isinstance(axis, NumberAxis):
            code_count[number] = len(next(iter(axis.by_level.values())))
            bounds, first, last = _level_sets(nodes, categories, group, axis)
        else:
            thresholds[number], bounds = _number_sets(nodes, group, axis, has_missing[number])
            code_count[number] = len(thresholds[number]) + 2
            first = 4 * np.arange(len(group))
            last = first + 4
        start[group], stop[group] = filled + first, filled + last
        pieces.append(bounds)
        filled += len(bounds)
        used.append(number)
    bounds = np.concatenate(pieces)
    return Splits(feature, start, stop, bounds, code_count, thresholds, used, float32)


def _number_sets(
    nodes: Nodes, group: Ints, axis: NumberAxis, has_missing: bool
) -> tuple[Floats, Ints]:
    """The distinct thresholds, and four bounds a split: what goes left of numbers and missing."""
    threshold = nodes.threshold[group]
    distinct, place = np.unique(threshold, return_inverse=True)
    missing = len(distinct) + 1
    bounds = np.full((len(group), 4), missing, np.int32)
    bounds[:, 0], bounds[:, 1] = 0, place + 1
    # Without missing values, every condition stays a single run of codes.
    for column, stand_in in axis.when_missing.items() if has_missing else ():
        on_column = nodes.column[group] == column
        if column in axis.indicators:
            bounds[on_column, 1] = missing
        else:
            left = nodes.missing_left[group] if np.isnan(stand_in) else stand_in <= threshold
            bounds[on_column & left, 3] = missing + 1
    return distinct, bounds.ravel()


def _level_sets(
    nodes: Nodes, categories: dict[int, Ints], group: Ints, axis: LevelAxis | LookupAxis
) -> tuple[Ints, Ints, Ints]:
    """The bounds of the distinct splits, and where each node's lie among them."""
    by_set = np.isin(group, list(categories))
    rules = np.column_stack(
        [
            np.where(by_set, group, -1),
            nodes.column[group],
            np.where(by_set, 0, nodes.threshold[group]),
            nodes.missing_left[group],
        ]
    )
    keys = rules.view(f"V{rules.strides[0]}").ravel()
    _, examples, rule_of = np.unique(keys, return_index=True, return_inverse=True)
    sets = []
    for node in group[examples].tolist():
        values = axis.by_level[int(nodes.column[node])]
        if node in categories:
            left = np.isin(np.trunc(values), categories[node])
        else:
            left = values <= nodes.threshold[node]
        left[np.isnan(values)] = nodes.missing_left[node]
        sets.append(np.flatnonzero(np.diff(left, prepend=False, append=False)))
    ends = np.cumsum([0, *map(len, sets)])
    return np.concatenate(sets).astype(np.int32), ends[rule_of], ends[rule_of + 1]


def count_below(thresholds: Floats, values: Floats, out: Ints, float32: bool = False) -> None:
    """How many of the sorted thresholds lie below each value. NaN gets one more than all."""
    readable = np.ascontiguousarray(values).view()
    readable.flags.writeable = False  # as pandas' arrays are: one kernel then serves both
    _search(thresholds, readable, float32, out)


@kernel
def _search(thresholds: Floats, values: Floats, float32: bool, codes: Ints) -> None:
    """A binary search that moves a block of values in step, without branches."""
    for start in range(0, len(values), _SEARCH_BLOCK):
        block, found = values[start : start + _SEARCH_BLOCK], codes[start : start + _SEARCH_BLOCK]
        for row in range(len(block)):
            found[row] = 0
        left = len(thresholds)
        while left > 1:
            half = left // 2
            for row in range(len(block)):
                value = np.float64(np.float32(block[row])) if float32 else block[row]
                found[row] += half * (thresholds[np.uint32(found[row] + half - 1)] < value)
            left -= half
        for row in range(len(block)):
            value = np.float64(np.float32(block[row])) if float32 else block[row]
            place = found[row] + (thresholds[np.uint32(found[row])] < value)
            found[row] = len(thresholds) + 1 if np.isnan(value) else place
