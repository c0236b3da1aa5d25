"""A square of coloured cells: every pair's statistic, or a confusion matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Patch, Rectangle

from hstat.presentation.figures import bars, panel, style, text, ticks, verdicts
from hstat.presentation.figures.messages import say
from hstat.presentation.results import features_by_rank

_FRAME: dict[str, Any] = {"fill": False, "edgecolor": style.ORANGE, "linewidth": 1.4}


def draw_heatmap(
    ax: Axes, pairs: pd.DataFrame, statistic: str, language: str
) -> panel.LegendEntries:
    """Confirmed pairs are framed. Returns the legend."""
    features = pd.Index(features_by_rank(pairs))
    first, second = (features.get_indexer(pairs[name]) for name in ("feature_1", "feature_2"))
    values = pairs[statistic].to_numpy(dtype=float)
    matrix = np.full((len(features), len(features)), np.nan)
    matrix[first, second] = matrix[second, first] = values
    top, label = values.max() or 1.0, say(language, f"statistic_{statistic}")
    size = 0.85 * draw_matrix(ax, matrix, list(features), top, label)
    amounts = _cell_labels(values, min(panel.inches(ax)) / len(features) - 0.05, size)
    for one, other, amount in zip(first, second, amounts, strict=False):
        write_in_cell(ax, min(one, other), max(one, other), amount, matrix[one, other] / top, size)
    confirmed = np.array(verdicts.of(pairs)) == "confirmed"
    for one, other in zip(first[confirmed] - 0.5, second[confirmed] - 0.5, strict=True):
        for corner in ((one, other), (other, one)):
            ax.add_artist(Rectangle(corner, 1, 1, clip_on=False, **_FRAME))
    return [(Patch(**_FRAME), say(language, "verdict.confirmed"))] if confirmed.any() else []


def write_in_cell(ax: Axes, x: int, y: int, words: str, darkness: float, size: float) -> None:
    ink = "white" if darkness > 0.6 else style.DARK
    ax.text(x, y, words, size=size, color=ink, ha="center", va="center_baseline")


def draw_matrix(ax: Axes, matrix: np.ndarray, names: list[str], top: float, label: str) -> float:
    """Colour the cells from 0 to `top`, and name the rows and columns. Returns the names' size."""
    edges = np.arange(len(names) + 1) - 0.5
    norm = Normalize(0, top)
    colours = colormaps[style.AMOUNT].with_extremes(bad=style.PALE)
    mesh = ax.pcolormesh(edges, edges, matrix, cmap=colours, norm=norm)
    ax.set(xlim=(edges[0], edges[-1]), ylim=(edges[-1], edges[0]))
    ax.grid(False)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0, pad=3)
    panel.add_colour_bar(ax, mesh, label)

    cell = min(panel.inches(ax)) / len(names)
    size = bars.name_rows(ax, names, cell)
    labels = [label.get_text() for label in ax.get_yticklabels()]
    upright = all(text.width(label, size) < cell - 0.04 for label in labels)
    turned: dict[str, Any] = {} if upright else {"rotation": 90, "ma": "right"}
    ax.set_xticks(range(len(names)), labels, fontsize=size, **turned, **text.plain())
    return size


def _cell_labels(values: np.ndarray, room: float, size: float) -> list[str]:
    """Each value with as many digits as fit, up to three. None, if the largest cannot have two."""

    def fitting(labels: Sequence[str]) -> str:
        return next((label for label in labels if text.width(label, size) < room), "")

    choices = [[ticks.amount(value, digits) for digits in (3, 2, 1)] for value in values]
    if not fitting(choices[values.argmax()][:2]):
        return []
    bounds = [bound for bound in ("0.001", "0.01", "0.1") if float(bound) < values.max()]
    return [
        fitting([*labels, *(f"<{bound}" for bound in bounds if value < float(bound))])
        for value, labels in zip(values, choices, strict=True)
    ]
