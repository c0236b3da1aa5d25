"""What a reader would complain of in a drawn figure."""

from itertools import combinations
from unittest import mock

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text


def drawn_texts(figure):
    """The words that reach the page, each with its box in pixels."""
    found = []

    def note(label, renderer):
        if label.get_visible() and label.get_text().strip():
            found.append((label.get_text(), label.get_window_extent(renderer)))

    with mock.patch.object(Text, "draw", note):
        FigureCanvasAgg(figure).figure.draw_without_rendering()
    return found


def faults(figure, texts=None):
    """Words that leave the page, or that touch other words."""
    texts = texts or drawn_texts(figure)
    assert texts
    page = figure.bbox
    cut_off = [
        words for words, box in texts if not (page.contains(*box.min) and page.contains(*box.max))
    ]
    touching = [(a, b) for (a, one), (b, other) in combinations(texts, 2) if one.overlaps(other)]
    return cut_off + touching
