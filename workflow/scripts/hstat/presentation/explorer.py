"""The numbers behind the report's heatmap and surfaces, in a bounded size."""

from base64 import b64encode
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hstat.presentation.analysed import analysed
from hstat.presentation.language import Messages
from hstat.presentation.leading import output_words
from hstat.presentation.numbers import number
from hstat.presentation.results import PAIR, Results, features_by_rank, is_interaction
from hstat.presentation.text.described_run import DescribedRun
from hstat.presentation.text.verdicts import verdict_with_p
from hstat.statistics.cells import cell_edges, cell_of, grid_points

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


def explorer_data(run: DescribedRun, listed: pd.DataFrame) -> dict[str, Any]:
    """For the `listed` pairs, which the page's table holds, and for those of the heatmap."""
    results, outputs = run.results, run.record.outputs
    everything = results.pairs
    in_heatmap = features_by_rank(pd.concat([run.confirmed, everything]))[:MOST_FEATURES]
    is_mapped = everything[PAIR].isin(in_heatmap).all(axis=1)
    pairs = everything[is_mapped | everything.index.isin(listed.index)]
    names = list(dict.fromkeys([*in_heatmap, *features_by_rank(pairs)]))
    curves = results.pd1d[results.pd1d["feature"].isin(names)]
    axes = {str(name): _axis(curve, outputs) for name, curve in curves.groupby("feature")}
    by_interest = pd.concat([run.confirmed, pairs]).drop_duplicates("rank")
    surfaces = _surfaces(results, _affordable(by_interest, axes), axes)
    say = Messages("pages", run.language)
    phrases = [output_words(run.record, run.labels, run.language, name) for name in outputs]
    place, numbers = {name: at for at, name in enumerate(names)}, _numbers(run, pairs)
    return {
        "features": [_described(run, name, axes[name]) for name in names],
        "heatmap_features": len(in_heatmap),
        "outputs": phrases,
        "captions": [
            {kind: say(f"report.{kind}", output=phrase) for kind in ("pd", "interaction")}
            for phrase in phrases
        ],
        "pairs": [
            {
                "rank": pair.rank,
                "features": [place[pair.feature_1], place[pair.feature_2]],
                "value": getattr(pair, run.statistic),
                "confirmed": run.is_tested and pair.confirmed,
                "verdict": say("report.verdict", rank=pair.rank, verdict=verdict_with_p(run, pair)),
                "numbers": [numbers[output, pair.feature_1, pair.feature_2] for output in outputs],
                **surfaces.get((pair.feature_1, pair.feature_2), {}),
            }
            for pair in pairs.itertuples()
        ],
        "surfaces": len(surfaces),
    }


def _numbers(run: DescribedRun, pairs: pd.DataFrame) -> dict[tuple[str, str, str], str]:
    """By output and pair: the sizes of that very surface, which differ from class to class."""
    say, outputs = Messages("pages", run.language), run.record.outputs
    key, rows = "report.numbers", pairs.assign(output=outputs[0])
    if len(outputs) > 1:
        by_class = pd.read_parquet(run.results.files.pairs_by_class).merge(pairs[PAIR])
        key, rows = "report.numbers_of_class", by_class.assign(output=by_class["class"])
    return {
        (row.output, row.feature_1, row.feature_2): say(
            key, pure=number(row.pure_strength), strength=number(row.strength), H2=number(row.H2)
        )
        for row in rows.itertuples()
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


def _described(run: DescribedRun, name: str, axis: _Axis) -> dict[str, Any]:
    """A point is a number, a level, or None for "missing". Only numbers have `edges`."""
    levels, values = axis.shown["level"], axis.shown["value"]
    points = [
        level if pd.notna(level) else value for level, value in zip(levels, values, strict=True)
    ]
    numbers = values[levels.isna()].dropna().to_numpy(float)
    counts = {"name": run.named(name), "count": len(points), "of": axis.size}
    return {
        "name": run.named(name),
        "axis": run.labels.with_unit(name),
        "points": [None if pd.isna(point) else point for point in points],
        "edges": cell_edges(numbers).tolist() if len(numbers) else None,
        "note": Messages("pages", run.language)("report.points_cut", **counts)
        if len(points) < axis.size
        else "",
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
    X = analysed(results, features_by_rank(pairs))
    cells = {name: cell_of(X[name], axes[name].shown) for name in X}
    interacts = is_interaction(pairs.set_index(PAIR)["share"]).to_dict()
    packed = {}
    for (first, second), table in results.surfaces(pairs).groupby(PAIR, sort=False):
        a, b = axes[first], axes[second]
        joint = _dense(table, results.record.outputs, ["point_1", "point_2"], (a.size, b.size))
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
