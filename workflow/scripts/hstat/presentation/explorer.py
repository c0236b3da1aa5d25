"""The numbers behind the report's heatmap and surfaces, in a bounded size."""

from base64 import b64encode
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hstat.models.encoding import one_hot
from hstat.presentation.language import output_phrase
from hstat.presentation.results import Results
from hstat.presentation.text.account import PAIR, Account, is_interaction, number
from hstat.statistics.cells import cell_of, grid_points

MOST_FEATURES = 30
MOST_POINTS = 40
# Cells of surfaces, over all pairs and classes: those that the page holds, and those read for it.
MOST_SHOWN_CELLS = 200_000
_MOST_READ_CELLS = 3_000_000
_STEPS = 2**16 - 1


@dataclass(frozen=True)
class _Axis:
    """One feature's grid. `shown` holds the points that the page draws."""

    shown: pd.DataFrame
    curves: np.ndarray  # (outputs, all points)

    @property
    def size(self) -> int:
        return self.curves.shape[1]


def explorer_data(run: Account) -> dict[str, Any]:
    results, facts = run.results, run.facts
    names = list(pd.unique(results.pairs[PAIR].to_numpy().ravel())[:MOST_FEATURES])
    pairs = results.pairs[results.pairs[PAIR].isin(names).all(axis=1)]
    curves = results.pd1d[results.pd1d["feature"].isin(names)]
    axes = {str(name): _axis(curve, facts["outputs"]) for name, curve in curves.groupby("feature")}
    surfaces = _surfaces(results, _affordable(pairs, axes), axes)
    kind = "class" if facts["output_kind"] == "per_class" and facts["classes"] else None
    return {
        "features": [_described(name, axes[name]) for name in names],
        "outputs": [
            output_phrase({**facts, "output_kind": kind, "output": name}, run.language)
            if kind
            else run.output
            for name in facts["outputs"]
        ],
        "pairs": [
            {
                "rank": pair.rank,
                "features": [names.index(pair.feature_1), names.index(pair.feature_2)],
                "value": getattr(pair, facts["rank_by"]),
                "strength": number(pair.strength),
                "H2": number(pair.H2),
                **surfaces.get((pair.feature_1, pair.feature_2), {}),
            }
            for pair in pairs.itertuples()
        ],
        "surfaces": len(surfaces),
    }


def _axis(curve: pd.DataFrame, outputs: list[str]) -> _Axis:
    points = grid_points(curve)
    kept = np.unique(np.linspace(0, len(points) - 1, MOST_POINTS).round().astype(int))
    return _Axis(points.iloc[kept], _dense(curve, outputs, ["point"], (len(points),)))


def _dense(
    table: pd.DataFrame, outputs: list[str], points: list[str], sizes: tuple[int, ...]
) -> np.ndarray:
    values = np.empty((len(outputs), *sizes))
    output = pd.Index(outputs).get_indexer(table["output"]) if len(outputs) > 1 else 0
    values[output, *(table[name].to_numpy() for name in points)] = table["pd"].to_numpy()
    return values


def _described(name: str, axis: _Axis) -> dict[str, Any]:
    """A point is a number, a level, or None for "missing"."""
    points = axis.shown["level"].astype(object).fillna(axis.shown["value"])
    return {
        "name": name,
        "points": [None if pd.isna(point) else point for point in points],
        "all_points": axis.size,
    }


def _affordable(pairs: pd.DataFrame, axes: dict[str, _Axis]) -> pd.DataFrame:
    """The first pair, and as many more as fit."""
    both = [(axes[a], axes[b]) for a, b in pairs[PAIR].itertuples(index=False)]
    shown = np.cumsum([len(a.curves) * len(a.shown) * len(b.shown) for a, b in both])
    read = np.cumsum([a.curves.size * b.size for a, b in both])
    return pairs.head(max(1, int(((shown <= MOST_SHOWN_CELLS) & (read <= _MOST_READ_CELLS)).sum())))


def _surfaces(
    results: Results, pairs: pd.DataFrame, axes: dict[str, _Axis]
) -> dict[tuple[str, str], dict[str, Any]]:
    X = _analysed(results, list(axes))
    cells = {name: cell_of(X[name], axis.shown) for name, axis in axes.items()}
    interacts = is_interaction(pairs.set_index(PAIR)["share"]).to_dict()
    packed = {}
    for (first, second), table in results.surfaces(pairs).groupby(PAIR, sort=False):
        a, b = axes[first], axes[second]
        joint = _dense(table, results.facts["outputs"], ["point_1", "point_2"], (a.size, b.size))
        part = joint - a.curves[:, :, None] - b.curves[:, None, :]
        shown = np.ix_(range(len(joint)), a.shown.index, b.shown.index)
        rows = _row_counts(cells[first], cells[second], len(a.shown), len(b.shown))
        part = _centred(part[shown], rows) * interacts[first, second]
        packed[first, second] = {
            "pd": [_packed(surface) for surface in joint[shown]],
            "interaction": [_packed(surface) for surface in part],
            "empty": b64encode(np.packbits(rows == 0).tobytes()).decode(),
        }
    return packed


def _analysed(results: Results, names: list[str]) -> pd.DataFrame:
    """Where dummies are not grouped, some features are not columns of the prepared table."""
    facts = results.dataset_facts
    stored = [name for name in names if name in facts["features"]]
    if len(stored) == len(names):
        return results.processed(stored)
    return one_hot(results.processed([*stored, *facts["categorical"]]))


def _row_counts(first: np.ndarray, second: np.ndarray, across: int, up: int) -> np.ndarray:
    """The last cell of each feature takes the rows beyond its grid."""
    counts = np.bincount(first * (up + 1) + second, minlength=(across + 1) * (up + 1))
    return counts.reshape(across + 1, up + 1)[:-1, :-1]


def _centred(part: np.ndarray, rows: np.ndarray) -> np.ndarray:
    weights = rows if rows.any() else np.ones(rows.shape)
    return part - (part * weights).sum(axis=(1, 2), keepdims=True) / weights.sum()


def _packed(surface: np.ndarray) -> dict[str, Any]:
    """Two bytes a cell, spread over the surface's own range."""
    low, high = float(surface.min()), float(surface.max())
    steps = np.round((surface - low) / (high - low or 1) * _STEPS).astype("<u2")
    return {"low": low, "high": high, "steps": b64encode(steps.tobytes()).decode()}
