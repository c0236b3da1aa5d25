"""A figure for print: panels of fixed size, on a page that grows to hold their labels.

Matplotlib's layout engines draw everything twice more, and shrink the panels when names are long.
"""

import io
from dataclasses import dataclass
from string import ascii_lowercase

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import XAxis, YAxis
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox, BboxTransformTo, ScaledTranslation
from PIL import Image

from hstat.presentation.figures import fonts, panel, style, text

# All lengths are in inches.
GAP = 0.14
_MARGIN = 0.08
_LEAST_WIDTH = 3.4
_LETTER_HEIGHT = 0.14
# One column, one and a half, and two: 89, 140 and 183 mm.
_JOURNAL_WIDTHS = (3.5, 5.5, 7.2)
_MOST_SQUEEZE = 0.75
# Measuring needs a renderer, but none of its pixels. It remembers the words that it has measured.
_MEASURER = RendererAgg(1, 1, style.DPI)


@dataclass(frozen=True)
class PageLayout:
    """For a paper, a figure has panel letters and no heading. Its page is `width` wide, which
    panels of `stretch` times their usual width fill."""

    paper: bool = False
    width: float = 0.0
    stretch: float = 1.0


class Canvas:
    """Add panels and draw on them, then call `finish` once. Use it within `style.for_print`."""

    def __init__(self, layout: PageLayout, *, headed: bool = True) -> None:
        self.layout, self._headed = layout, headed and not layout.paper
        self.legend_title = ""
        self.figure = Figure(figsize=(1, 1), dpi=style.DPI)
        # Each panel's row, and its first and last column.
        self._cells: dict[Axes, tuple[int, int, int]] = {}
        # The width of the page that the panels need, and of the panels alone.
        self._needed = self._panels = 0.0
        self._least_stretch = _MOST_SQUEEZE

    def add_panel(
        self, row: int, column: int, width: float, height: float, span: int = 1, least: float = 0
    ) -> Axes:
        """`least` is the width that the panel's labels need. A square panel stays square."""
        stretch, width = self.layout.stretch, max(width, least)
        self._least_stretch = max(self._least_stretch, least / width)
        size = width * stretch, height * stretch if width == height else height
        ax = self.figure.add_axes((0, 0, *size))
        self._cells[ax] = (row, column, column + span - 1)
        return ax

    def finish(self, heading: list[str], legend: panel.LegendEntries) -> None:
        """Place the panels under a legend and, on screen, a title and a subtitle."""
        panels = sorted(self._cells, key=self._cells.__getitem__)
        rows, firsts, lasts = np.array([self._cells[ax] for ax in panels]).T
        sizes = np.array([panel.inches(ax) for ax in panels])
        reach = np.array([self._reach(ax) for ax in panels])
        if self.layout.paper and len(panels) > 1:
            reach[:, 3] = [reach[rows == row, 3].max() + _LETTER_HEIGHT for row in rows]
            self._write_letters(panels, reach[:, 3])
        lefts, width = _line_up(firsts, lasts, reach[:, 0], reach[:, 2])
        bottoms, height = _line_up(-rows, -rows, reach[:, 1], reach[:, 3])
        self._needed, self._panels = width + 2 * _MARGIN, np.bincount(rows, sizes[:, 0]).max()
        inner = max(width, self.layout.width - 2 * _MARGIN if self.layout.paper else _LEAST_WIDTH)
        above = self._write_heading(heading if self._headed else [], legend, inner)
        page = np.array([inner, height + above + GAP / 2]) + 2 * _MARGIN
        self.figure.set_size_inches(*page)
        corners = np.column_stack([lefts + (inner - width) / 2, bottoms]) + _MARGIN
        for ax, corner, size in zip(panels, corners, sizes, strict=True):
            ax.set_position((*(corner / page), *(size / page)))

    def better_layout(self) -> PageLayout | None:
        """After `finish`: a layout that fills a journal's width, if this one does not."""
        layout = self.layout
        if not layout.paper or self._needed <= layout.width:
            return None

        def stretch_for(width: float) -> float:
            return layout.stretch * (1 + (width - 0.06 - self._needed) / self._panels)

        roomy = [width for width in _JOURNAL_WIDTHS if stretch_for(width) >= self._least_stretch]
        width = layout.width or (roomy or _JOURNAL_WIDTHS[-1:])[0]
        return PageLayout(True, width, float(np.clip(stretch_for(width), 0.3, 1.6)))

    def _reach(self, ax: Axes) -> np.ndarray:
        """How far a panel's ink goes left, down, right and up from its lower left corner."""
        parts = [ax.title, *ax.texts, *ax.child_axes, *filter(None, [ax.get_legend()])]
        boxes = [ax.bbox, *(part.get_tightbbox(_MEASURER) for part in parts)]
        for axis in (ax.xaxis, ax.yaxis) if ax.axison else ():
            boxes += self._fix_label(axis)
        box = Bbox.union([box for box in boxes if box is not None and box.width > 0])
        return np.array([-box.x0, -box.y0, box.x1, box.y1]) / style.DPI

    def _fix_label(self, axis: XAxis | YAxis) -> list[Bbox | None]:
        """Put the label beside the ticks for good, and return the ink of both. Left to itself,
        matplotlib lays the ticks out four times, which is a fifth of a figure's cost."""
        ax, is_x = axis.axes, isinstance(axis, XAxis)
        axis.set_label_coords(0, 0)
        axis.label.set_visible(False)
        marks = axis.get_tightbbox(_MEASURER)
        axis.label.set_visible(True)
        edge = min(marks.min[int(is_x)] / style.DPI, 0) if marks else 0
        offset = edge - axis.labelpad / 72
        (x, y), (right, up) = ((0.5, 0), (0, offset)) if is_x else ((0, 0.5), (offset, 0))
        beside = ax.transAxes + ScaledTranslation(right, up, self.figure.dpi_scale_trans)
        axis.set_label_coords(x, y, transform=beside)
        return [marks, axis.label.get_window_extent(_MEASURER)]

    def _write_letters(self, panels: list[Axes], tops: np.ndarray) -> None:
        for ax, letter, top in zip(panels, ascii_lowercase, tops, strict=False):
            at = self.figure.dpi_scale_trans + ScaledTranslation(0, 0, BboxTransformTo(ax.bbox))
            self.figure.text(0, top, letter, size=9, weight="bold", va="top", transform=at)

    def _write_heading(self, lines: list[str], entries: panel.LegendEntries, width: float) -> float:
        """Write from the top of the page down, and return the height used."""
        from_top = self.figure.dpi_scale_trans + ScaledTranslation(
            0, 1, BboxTransformTo(self.figure.bbox)
        )
        used = 0.0
        for words, setting in zip(lines, ("figure.titlesize", "font.size"), strict=False):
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
            used += line.get_window_extent(_MEASURER).height / style.DPI + 0.04
        if entries:
            size = text.font_size("legend.fontsize")
            labels = text.fit_all([label for _, label in entries], width - 0.55, size)
            widths = [text.width(label, size) + 0.45 for label in labels]
            legend = self.figure.legend(
                [handle for handle, _ in entries],
                labels,
                ncols=len(labels) if sum(widths) < width else max(int(width / max(widths)), 1),
                title=text.fit(self.legend_title, width - 0.1, size, lines=2),
                title_fontsize=size,
                alignment="left",
                loc="upper left",
                bbox_to_anchor=(_MARGIN, -_MARGIN - used),
                bbox_transform=from_top,
                borderaxespad=0,
                columnspacing=1.2,
                handlelength=2.4,
                frameon=False,
            )
            panel.make_plain(legend)
            used += legend.get_window_extent(_MEASURER).height / style.DPI
        return used


def _line_up(
    firsts: np.ndarray, lasts: np.ndarray, before: np.ndarray, after: np.ndarray
) -> tuple[np.ndarray, float]:
    """Along one direction: where each panel starts, and the length of the whole."""
    starts, used = np.zeros(len(firsts)), 0.0
    for slot in np.union1d(firsts, lasts):
        starts[firsts == slot] = used + before[firsts == slot].max(initial=0)
        used = (starts + after + GAP)[lasts == slot].max(initial=used)
    return starts, used - GAP


def file_content(figure: Figure, suffix: str) -> bytes:
    """A PNG, a PDF or an SVG, with the same bytes every time."""
    file = io.BytesIO()
    if suffix == "png":
        agg = FigureCanvasAgg(figure)
        agg.draw()
        picture = Image.fromarray(np.asarray(agg.buffer_rgba())).convert("RGB")
        # zlib's run-length strategy is several times quicker than its default, and little larger.
        picture.save(file, "png", dpi=(style.DPI,) * 2, compress_level=1, compress_type=3)
    elif suffix == "svg":
        figure.savefig(file, format="svg", metadata={"Date": None})
    else:
        with mpl.rc_context({"pdf.fonttype": 42}), fonts.as_truetype(figure):
            figure.savefig(file, format="pdf", metadata={"CreationDate": None})
    return file.getvalue()
