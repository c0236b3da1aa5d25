"""The parts that the drawing functions' docstrings share, so that `help` shows each one whole."""

from inspect import cleandoc
from string import Template

from hstat.api import docstrings
from hstat.api.docstrings import Function

_PARTS = {
    "pairs": """
        pairs : DataFrame
            The result of `hstat.pairwise`, or a run's `pairs.parquet`.
        """,
    "statistic": """
        statistic : "pure_strength", "strength", "H2", "H" or "share", optional
            What to draw. By default, the one that ranks the pairs.
        """,
    "surface": """
        surface : DataFrame
            The result of `hstat.partial_dependence` for a pair.
        """,
    "features": """
        features : name or pair of names, optional
            Which to draw, if the table holds several.
        """,
    "output": """
        output : optional
            Which class or output to draw, if the table holds several.
        """,
    "axes_and_result": """
        ax : Axes, optional
            The axes to draw on. By default, those of a new figure.
        language : "en" or "zh", default "en"
            The language of the labels.
        title : str, optional
            Replaces the default title, which names the table's output and scale.

        Returns
        -------
        Axes
            The axes that were drawn on. `ax.figure.savefig(...)` saves the figure.
        """,
}


def documented(function: Function) -> Function:
    """Fill in these parts, and then the example's start that all of hstat's functions share."""
    parts = {name: cleandoc(text).strip() for name, text in _PARTS.items()}
    function.__doc__ = Template(cleandoc(function.__doc__ or "")).safe_substitute(parts)
    return docstrings.documented(function)
