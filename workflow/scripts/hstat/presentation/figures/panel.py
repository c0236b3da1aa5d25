"""What all drawing functions do to their axes. None of it touches matplotlib's settings."""

from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.legend import Legend

from hstat.errors import require_choice
from hstat.presentation.figures import text, ticks
from hstat.presentation.figures.messages import say
from hstat.presentation.language import LANGUAGES

LegendEntries = list[tuple[Artist, str]]


def open_axes(ax: Axes | None, language: str) -> Axes:
    require_choice("language", language, LANGUAGES)
    if ax is not None:
        return ax
    # Loaded late: the pipeline never needs pyplot, nor its search for a display.
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def inches(ax: Axes) -> tuple[float, float]:
    """The width and height of the axes."""
    dpi = ax.figure.dpi
    return ax.bbox.width / dpi, ax.bbox.height / dpi


def set_title(ax: Axes, *parts: str) -> None:
    """Each part starts a line. Empty ones are left out."""
    size = text.font_size("axes.titlesize")
    if lines := [text.fit(part, inches(ax)[0], size, lines=2) for part in parts if part]:
        ax.set_title("\n".join(lines), **text.plain())


def with_title(ax: Axes, title: str | None, table: pd.DataFrame, language: str) -> Axes:
    """Without a title of the caller's, name the output and the scale as the table does."""
    if title is None:
        parts = [
            say(language, f"title_{column}", value=table[column].iloc[0])
            for column in ("output", "scale")
            if column in table and table[column].nunique() == 1
        ]
        title = say(language, "separator").join(parts)
    set_title(ax, title)
    return ax


def set_label(ax: Axes, direction: str, label: str, note: str = "") -> None:
    """Label the x or the y axis, on as many lines as the label needs."""
    room = inches(ax)[direction == "y"]
    size = text.font_size("axes.labelsize")
    lines = [text.fit(part, room, size, lines=3) for part in (label, note) if part]
    (ax.set_ylabel if direction == "y" else ax.set_xlabel)("\n".join(lines), **text.plain())


def _is_subplot(ax: Axes) -> bool:
    """A subplot keeps its keys within its own space. Axes that were placed by hand keep their
    size, and their keys go beside them."""
    return ax.get_subplotspec() is not None


def add_colour_bar(ax: Axes, colours: ScalarMappable, label: str) -> Colorbar:
    width, height = inches(ax)
    if _is_subplot(ax):
        bar = ax.figure.colorbar(colours, ax=ax)
    else:
        height = min(height, 2.6)
        share = height / inches(ax)[1]
        beside = ax.inset_axes((1 + 0.08 / width, (1 - share) / 2, 0.09 / width, share))
        bar = ax.figure.colorbar(colours, cax=beside)
    ticks.number_ticks(bar.long_axis)
    bar.outline.set_linewidth(0.4)
    bar.set_label(text.fit(label, height, text.font_size("axes.labelsize"), 3), **text.plain())
    return bar


def add_legend(ax: Axes, entries: LegendEntries, title: str = "") -> None:
    if not entries:
        return
    size = text.font_size("legend.fontsize")
    place: dict[str, Any] = {}
    if not _is_subplot(ax):
        place = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
    legend = ax.legend(
        [handle for handle, _ in entries],
        text.fit_all([label for _, label in entries], 0.13 * size, size, lines=2),
        title=text.fit(title, 0.15 * size, size, lines=4),
        title_fontsize=size,
        alignment="left",
        frameon=_is_subplot(ax),
        handlelength=2.4,
        **place,
    )
    make_plain(legend)


def make_plain(legend: Legend) -> None:
    for label in [*legend.get_texts(), legend.get_title()]:
        label.set(**text.plain())
