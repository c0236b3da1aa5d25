"""The H statistics: a heatmap, and bars for pairs and for features."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from hstat.presentation import p_values
from hstat.presentation.figures import numbers, panel, style, text
from hstat.presentation.figures.messages import say

_NAME_EMS = 21


def features_by_rank(pairs: pd.DataFrame) -> list[str]:
    """The features, in the order of the first pair that each is in."""
    return list(pd.unique(pairs[["feature_1", "feature_2"]].to_numpy().ravel()))


def strongest_partners(pairs: pd.DataFrame, features: Sequence[str]) -> pd.DataFrame:
    """Each feature's first pair that interacts: `partner`, `H` and `weak`. Empty if it has none."""
    real = pairs[pairs["strength"] > 0].reset_index(drop=True)
    both = pd.concat(
        real.assign(feature=real[own], partner=real[other])
        for own, other in (("feature_1", "feature_2"), ("feature_2", "feature_1"))
    )
    first = both.sort_index(kind="stable").drop_duplicates("feature").set_index("feature")
    return first[["partner", "H", "weak"]].reindex(pd.Index(features, name="feature"))


def draw_heatmap(ax: Axes, pairs: pd.DataFrame, statistic: str, language: str) -> None:
    features = pd.Index(features_by_rank(pairs))
    first, second = (features.get_indexer(pairs[name]) for name in ("feature_1", "feature_2"))
    matrix = np.full((len(features), len(features)), np.nan)
    matrix[first, second] = matrix[second, first] = pairs[statistic]
    edges = np.arange(len(features) + 1) - 0.5
    norm = Normalize(0, pairs[statistic].max() or 1.0)
    colours = colormaps[style.AMOUNT].with_extremes(bad=style.PALE)
    mesh = ax.pcolormesh(edges, edges, matrix, cmap=colours, norm=norm)
    ax.set(xlim=(edges[0], edges[-1]), ylim=(edges[-1], edges[0]))
    ax.grid(False)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0, pad=3)
    panel.add_colour_bar(ax, mesh, say(language, f"statistic_{statistic}"))

    cell = min(panel.inches(ax)) / len(features)
    size = _name_rows(ax, list(features), cell)
    labels = [label.get_text() for label in ax.get_yticklabels()]
    upright = all(text.width(label, size) < cell - 0.04 for label in labels)
    turned: dict[str, Any] = {} if upright else {"rotation": 90, "ma": "right"}
    ax.set_xticks(range(len(features)), labels, fontsize=size, **turned, **text.plain())

    if amounts := _cell_labels(pairs[statistic].to_numpy(), cell - 0.05, 0.85 * size):
        for one, other, amount in zip(first, second, amounts, strict=True):
            ink = "white" if norm(matrix[one, other]) > 0.6 else style.DARK
            x, y = sorted((one, other))
            ax.text(x, y, amount, size=0.85 * size, color=ink, ha="center", va="center_baseline")


def _cell_labels(values: np.ndarray, room: float, size: float) -> list[str]:
    """Each value with as many digits as fit, up to three. None, if the largest cannot have two."""

    def fitting(labels: Sequence[str]) -> str:
        return next((label for label in labels if text.width(label, size) < room), "")

    choices = list(zip(*(numbers.significant(values, digits) for digits in (3, 2, 1)), strict=True))
    if not fitting(choices[values.argmax()][:2]):
        return []
    bounds = [bound for bound in ("0.001", "0.01", "0.1") if float(bound) < values.max()]
    return [
        fitting([*labels, *(f"<{bound}" for bound in bounds if value < float(bound))])
        for value, labels in zip(values, choices, strict=True)
    ]


def draw_top_pairs(
    ax: Axes, pairs: pd.DataFrame, statistic: str, language: str, *, null_band: bool
) -> panel.LegendEntries:
    """One bar a pair, the first on top. Returns the legend."""
    values = pairs[statistic].to_numpy(dtype=float)
    notes = numbers.significant(values)
    if "p_adjusted" in pairs:
        tests = [say(language, "p_adjusted", p=p_values.written(p)) for p in pairs["p_adjusted"]]
        notes = [f"{amount}  {test}" for amount, test in zip(notes, tests, strict=True)]
    ends = np.fmax(values, pairs["null_high"].to_numpy(dtype=float)) if null_band else values
    legend = _draw_bars(ax, values, ends, notes, pairs.get("weak"), language)
    if null_band:
        low, high = pairs["null_median"], pairs["null_high"]
        places = np.arange(len(pairs))
        ax.barh(places, high - low, 0.26, left=low, color=style.ORANGE, linewidth=0)
        ax.vlines(high, places - 0.24, places + 0.24, color=style.DARK, linewidth=0.9)
        legend += [
            (Patch(color=style.ORANGE, linewidth=0), say(language, "null_band")),
            (Line2D([], [], color=style.DARK, marker="|", ls="", ms=7), say(language, "null_high")),
        ]
    _name_pairs(ax, pairs)
    panel.set_label(ax, "x", say(language, f"statistic_{statistic}"))
    return legend


def draw_overall(ax: Axes, features: pd.DataFrame, language: str) -> None:
    # In features.parquet, `H` can be another statistic.
    overall = np.sqrt(features.get("H2_overall", features["H2"]).to_numpy(dtype=float))
    _draw_bars(ax, overall, overall, numbers.significant(overall), None, language)
    _name_rows(ax, list(features["feature"]), panel.inches(ax)[1] / len(features))
    panel.set_label(ax, "x", say(language, "statistic_overall"))


def draw_partners(ax: Axes, partners: pd.DataFrame, language: str) -> panel.LegendEntries:
    """Each feature's H with its strongest partner, whose name stands on the right."""
    values = partners["H"].fillna(0).to_numpy(dtype=float)
    found = partners["partner"].notna().to_numpy()
    notes = list(np.where(found, numbers.significant(values), ""))
    legend = _draw_bars(ax, values, values, notes, partners["weak"].eq(True), language)
    slot = panel.inches(ax)[1] / len(partners)
    size = _name_rows(ax, list(partners.index), slot)
    names = _fit_names(partners["partner"].fillna("–"), slot, size, 0.8 * _NAME_EMS)
    for place, name in enumerate(names):
        label = f"× {name}".replace("\n", "\n    ") if found[place] else name
        at: dict[str, Any] = {"xycoords": ax.get_yaxis_transform(), "textcoords": "offset points"}
        ax.annotate(label, (1, place), (3, 0), size=size, va="center", **at, **text.plain())
    panel.set_label(ax, "x", say(language, "statistic_partner"))
    return legend


def _draw_bars(
    ax: Axes,
    values: np.ndarray,
    ends: np.ndarray,
    notes: Sequence[str],
    weak: pd.Series | None,
    language: str,
) -> panel.LegendEntries:
    """Horizontal bars, with a note at each of `ends`."""
    pale = np.zeros(len(values), dtype=bool) if weak is None else weak.to_numpy() & (values > 0)
    colours = np.where(pale, style.LIGHT_BLUE, style.BLUE)
    ax.barh(range(len(values)), values, 0.68, color=colours, linewidth=0)
    width, height = panel.inches(ax)
    size = min(text.font_size("ytick.labelsize"), height / len(values) / text.line_height(1))
    free = np.array([max(1 - (text.width(note, size) + 0.08) / width, 0.3) for note in notes])
    right = float(np.max(ends / free)) or 1.0
    for place, (end, note) in enumerate(zip(ends, notes, strict=True)):
        at = end + 0.04 * right / width
        ax.text(at, place, note, size=size, color=style.DARK, va="center", **text.plain())
    ax.set(xlim=(0, right), ylim=(len(values) - 0.45, -0.55))
    ticks = numbers.spaced_ticks(0, right, width, text.font_size("xtick.labelsize"), "x")
    ax.set_xticks(ticks, numbers.tick_labels(ticks))
    ax.tick_params(axis="y", length=0, pad=4)
    if not pale.any():
        return []
    return [(Patch(color=style.LIGHT_BLUE, linewidth=0), say(language, "weak"))]


def _label_size(slot: float) -> float:
    return min(text.font_size("ytick.labelsize"), slot / text.line_height(1))


def _fit_names(names: Sequence[str], slot: float, size: float, ems: float) -> list[str]:
    lines = int(np.clip(slot / text.line_height(size) - 0.2, 1, 3))
    return text.fit_all(names, ems * size / 72, size, lines)


def _name_rows(ax: Axes, names: Sequence[str], slot: float) -> float:
    """Label rows that are `slot` inches apart, and return the font size."""
    size = _label_size(slot)
    labels = _fit_names(names, slot, size, _NAME_EMS)
    ax.set_yticks(range(len(names)), labels, fontsize=size, **text.plain())
    return size


def _name_pairs(ax: Axes, pairs: pd.DataFrame) -> None:
    slot = panel.inches(ax)[1] / len(pairs)
    size = _label_size(slot)
    room = 1.5 * _NAME_EMS * size / 72
    two_lines = slot > 2.2 * text.line_height(size)
    both = pairs[["feature_1", "feature_2"]].to_numpy().ravel()
    names = text.fit_all(both, room if two_lines else room / 2, size)
    labels = [f"{one} × {other}" for one, other in zip(names[::2], names[1::2], strict=True)]
    if two_lines and any(text.width(label, size) > 0.7 * room for label in labels):
        labels = [f"{one}\n× {other}" for one, other in zip(names[::2], names[1::2], strict=True)]
    ax.set_yticks(range(len(pairs)), labels, fontsize=size, **text.plain())
