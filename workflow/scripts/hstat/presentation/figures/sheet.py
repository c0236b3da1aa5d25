"""A figure for print: panels of fixed size, on a page that grows to hold their labels.

Matplotlib's layout engines draw everything twice more, and shrink the panels when names are long.
"""

from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import BboxTransformTo, ScaledTranslation

from hstat.presentation.figures import panel, style, text

# All lengths are in inches.
_MARGIN = 0.08
_GAP = 0.14
_LEAST_WIDTH = 3.4


class Sheet:
    """Add panels and draw on them, then call `finish` once. Use it within `style.for_print`."""

    def __init__(self) -> None:
        self.figure = Figure(figsize=(1, 1), dpi=style.DPI)
        self._cells: dict[Axes, tuple[int, int]] = {}
        # Measuring needs a renderer, but none of its pixels.
        self._renderer = RendererAgg(1, 1, style.DPI)

    def add_panel(self, row: int, column: int, width: float, height: float) -> Axes:
        ax = self.figure.add_axes((0, 0, width, height))
        self._cells[ax] = (row, column)
        return ax

    def finish(self, title: str, subtitle: str, legend: panel.LegendEntries) -> Figure:
        """Place the panels under a heading and a legend."""
        boxes, width, height = self._arrange()
        shift = max(_LEAST_WIDTH - width, 0) / 2
        width += 2 * shift
        heading = self._write_heading(title, subtitle, legend, width)
        page = np.array([width, height + heading + _GAP / 2]) + 2 * _MARGIN
        self.figure.set_size_inches(*page)
        for ax, (left, bottom, *size) in boxes.items():
            corner = np.array([left + shift, bottom]) + _MARGIN
            ax.set_position((*(corner / page), *(size / page)))
        return self.figure

    def _arrange(self) -> tuple[dict[Axes, tuple[float, ...]], float, float]:
        """Each panel's box, and the width and height of them all with their labels."""
        rows, columns = np.array(list(self._cells.values())).T
        reach = np.array([self._reach(ax) for ax in self._cells])
        lefts, width = _line_up(columns, reach[:, 0], reach[:, 2])
        bottoms, height = _line_up(-rows, reach[:, 1], reach[:, 3])
        boxes: dict[Axes, tuple[float, ...]] = {
            ax: (left, bottom, *panel.inches(ax))
            for ax, left, bottom in zip(self._cells, lefts, bottoms, strict=True)
        }
        return boxes, width, height

    def _reach(self, ax: Axes) -> np.ndarray:
        """How far a panel's ink goes left, down, right and up from its lower left corner."""
        extras = [*ax.texts, *ax.child_axes, *filter(None, [ax.get_legend()])]
        box = ax.get_tightbbox(self._renderer, bbox_extra_artists=extras)
        assert box is not None
        return np.array([-box.x0, -box.y0, box.x1, box.y1]) / style.DPI

    def _write_heading(
        self, title: str, subtitle: str, entries: panel.LegendEntries, width: float
    ) -> float:
        """Write from the top of the page down, and return the height used."""
        from_top = self.figure.dpi_scale_trans + ScaledTranslation(
            0, 1, BboxTransformTo(self.figure.bbox)
        )
        used = 0.0
        for words, setting in ((title, "figure.titlesize"), (subtitle, "font.size")):
            size = text.font_size(setting)
            line = self.figure.text(
                _MARGIN,
                -_MARGIN - used,
                text.fit(words, width, size, lines=3),
                size=size,
                va="top",
                transform=from_top,
                **text.plain(),
            )
            used += line.get_window_extent(self._renderer).height / style.DPI + 0.04
        if entries:
            size = text.font_size("legend.fontsize")
            labels = text.fit_all([label for _, label in entries], width - 0.55, size)
            widest = max(text.width(label, size) for label in labels) + 0.5
            legend = self.figure.legend(
                [handle for handle, _ in entries],
                labels,
                ncols=max(int(width / widest), 1),
                loc="upper left",
                bbox_to_anchor=(_MARGIN, -_MARGIN - used),
                bbox_transform=from_top,
                borderaxespad=0,
                columnspacing=1.2,
                handlelength=2.4,
                frameon=False,
            )
            panel.make_plain(legend)
            used += legend.get_window_extent(self._renderer).height / style.DPI
        return used


def _line_up(slots: np.ndarray, before: np.ndarray, after: np.ndarray) -> tuple[np.ndarray, float]:
    """Along one direction: where each panel starts, and the length of the whole."""
    starts, used = np.zeros(len(slots)), 0.0
    for slot in np.unique(slots):
        here = slots == slot
        starts[here] = used + before[here].max()
        used += before[here].max() + after[here].max() + _GAP
    return starts, used - _GAP


def save(figure: Figure, path: Path) -> None:
    """Write a PNG, a PDF or an SVG, with the same bytes every time."""
    if path.suffix == ".png":
        # zlib's run-length strategy is several times quicker than its default, and little larger.
        quick = {"compress_level": 1, "compress_type": 3}
        FigureCanvasAgg(figure).print_png(path, pil_kwargs=quick)
    elif path.suffix == ".svg":
        figure.savefig(path, metadata={"Date": None})
    else:
        # Journals prefer TrueType, but the Chinese font's outlines are only valid as Type 3.
        words = "".join(label.get_text() for label in figure.findobj(Text))
        with mpl.rc_context({"pdf.fonttype": 3 if text.needs_chinese_font(words) else 42}):
            figure.savefig(path, metadata={"CreationDate": None})
