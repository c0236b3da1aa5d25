"""Colours that colour-blind readers can tell apart, and the settings of the pipeline's figures."""

from contextlib import AbstractContextManager
from typing import Any

from matplotlib import style
from matplotlib.typing import LineStyleType

DPI = 300

# From Okabe and Ito's palette.
BLUE = "#0072B2"
GREEN = "#009E73"
ORANGE = "#E69F00"
DISTINCT = (BLUE, "#D55E00", GREEN, "#CC79A7", ORANGE, "#56B4E9", "#000000")
# Dashes and markers keep the curves apart in grey print too.
DASHES: tuple[LineStyleType, ...] = ("-", "--", "-.", ":")
MARKERS = "osD^vPX"
DARK = "#222222"
GREY = "#999999"
LIGHT_GREY = "#C4C4C4"
PALE = "#DDDDDD"

AMOUNT = "Blues"
LEVEL = "viridis"
SIGNED = "RdBu_r"

_PRINT = {
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.labelsize": 7.5,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "legend.fontsize": 7,
    "figure.titlesize": 10,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    # A fixed place saves a search for one at every draw.
    "axes.titley": 1.0,
    "axes.titlepad": 5,
    "axes.labelpad": 3,
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.pad": 2,
    "ytick.major.pad": 2,
    "hatch.linewidth": 0.35,
    "text.hinting": "no_hinting",
    "svg.hashsalt": "hstat",
}


def for_print() -> AbstractContextManager[Any]:
    """The same look on every machine, whatever its matplotlibrc says."""
    return style.context(["default", _PRINT])
