"""The strongest pairs as a network, which stays legible however many features there are."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, Normalize, to_rgba
from matplotlib.lines import Line2D

from hstat.presentation.figures import panel, style, text, verdicts
from hstat.presentation.figures.messages import say
from hstat.presentation.results import PAIR, confirmed_first, features_by_rank

MOST_LINKS = 30
_MOST_NODES = 24
# The share of the width that the names on one side may take.
_NAME_SHARE = 0.27
_DASHES = (0, (2, 1))


def links_of(pairs: pd.DataFrame, statistic: str, most: int = MOST_LINKS) -> pd.DataFrame:
    """The first pairs that interact, as many as fit on the ring. If none does, the first pair."""
    links = pairs[pairs[statistic] > 0].head(most)
    while len(features_by_rank(links)) > _MOST_NODES:
        links = links.iloc[:-1]
    return links if len(links) else pairs.head(1)


def draw_network(
    ax: Axes, links: pd.DataFrame, statistic: str, language: str
) -> panel.LegendEntries:
    """Of tested pairs, only the confirmed are solid and in colour. Returns the legend."""
    nodes = _ring_order(links)
    top = links[statistic].max() or 1.0
    # The palest blues would vanish on white paper.
    blues = ListedColormap(colormaps[style.AMOUNT](np.linspace(0.25, 1, 256)))
    colours = ScalarMappable(Normalize(0, top), blues)
    panel.add_colour_bar(ax, colours, say(language, f"statistic_{statistic}"))

    width, height = panel.inches(ax)
    slot = height / (len(nodes) // 2 + 2)
    size = min(text.font_size("ytick.labelsize"), slot / text.line_height(1))
    lines = int(np.clip(slot / text.line_height(size) - 0.2, 1, 3))
    labels = text.fit_all(nodes, _NAME_SHARE * width, size, lines)
    margin = max(text.width(label, size) for label in labels) + 0.16
    ring = _ring(len(nodes))
    tallest = max(label.count("\n") + 1 for label in labels) * text.line_height(size)
    half_height = (height - tallest - 0.1) / 2 / max(ring[:, 1].max(), 0.5)
    places = ring * [min(width / 2 - margin, half_height), half_height]

    drawn = confirmed_first(links[links[statistic] > 0]).iloc[::-1]
    at = dict(zip(nodes, places, strict=True))
    values = drawn[statistic].to_numpy(dtype=float)
    arcs = [_arc(at[one], at[other]) for one, other in drawn[PAIR].to_numpy()]
    found = verdicts.of(drawn)
    doubtful = np.isin(found, ["not_confirmed", "not_testable"])
    ax.add_collection(
        LineCollection(
            arcs,
            colors=np.where(doubtful[:, None], to_rgba(style.LIGHT_GREY), colours.to_rgba(values)),
            linewidths=0.4 + 4.5 * values / top,
            linestyles=[_DASHES if is_doubtful else "-" for is_doubtful in doubtful] or "-",
        )
    )
    ax.plot(*places.T, "o", color=style.ORANGE, ms=6, mec=style.DARK, mew=0.5, zorder=3)
    for (x, y), label in zip(places, labels, strict=True):
        side = "left" if x > 0 else "right"
        ax.text(x + np.copysign(0.1, x), y, label, size=size, ha=side, va="center", **text.plain())
    if drawn.empty:
        nothing = say(language, "note.no_interaction")
        ax.text(0, height / 4, nothing, size=size, ha="center", **text.plain())
    ax.set(xlim=(-width / 2, width / 2), ylim=(-height / 2, height / 2))
    ax.set_axis_off()
    entries = [
        ("confirmed" in found, Line2D([], [], color=style.BLUE), "confirmed"),
        (doubtful.any(), Line2D([], [], color=style.GREY, linestyle=_DASHES), "not_confirmed"),
    ]
    return [(line, say(language, f"verdict.{key}")) for shown, line, key in entries if shown]


def _ring_order(links: pd.DataFrame) -> list[str]:
    """Join groups of features along their strongest links, so that partners sit close."""
    group_of = {feature: [feature] for feature in features_by_rank(links)}
    for one, other in links[PAIR].to_numpy():
        if group_of[one] is not group_of[other]:
            joined = group_of[one] + group_of[other]
            group_of.update(dict.fromkeys(joined, joined))
    return list(dict.fromkeys(feature for group in group_of.values() for feature in group))


def _ring(count: int) -> np.ndarray:
    """Points clockwise on the unit circle, evenly spaced in height so that names never meet."""
    right, left = (count + 1) // 2, count // 2
    heights = [1 - (2 * np.arange(side) + 1) / side for side in (right, left)]
    y = np.concatenate([heights[0], -heights[1]])
    return np.column_stack([np.sqrt(1 - y**2) * np.repeat([1, -1], [right, left]), y])


def _arc(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """A curve that bends towards the centre, away from the nodes in between."""
    t = np.linspace(0, 1, 30)[:, None]
    middle = (start + end) / 2
    nearness = np.linalg.norm(middle) / (np.linalg.norm([start, end], axis=1).mean())
    return (1 - t) ** 2 * start + 2 * t * (1 - t) * 0.8 * nearness**4 * middle + t**2 * end
