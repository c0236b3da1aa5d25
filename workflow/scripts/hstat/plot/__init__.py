"""Draw hstat's tables with matplotlib.

Every function takes a table from hstat's functions or from a run's parquet files, and returns the
axes. Your rcParams are used, never changed. All share three keywords:

    ax: The axes to draw on. By default, those of a new figure.
    language: "en" or "zh".
    title: Replaces the default title, which names the table's output and scale.

The examples start from this:

>>> import hstat
>>> import pandas as pd
>>> from sklearn.datasets import load_diabetes
>>> from sklearn.ensemble import GradientBoostingRegressor
>>> X, y = load_diabetes(return_X_y=True, as_frame=True)
>>> model = GradientBoostingRegressor(n_estimators=20, random_state=0).fit(X, y)
"""

from hstat.plot.effects import ale, ice, interaction, interaction_plot, partial_dependence, slices
from hstat.plot.rankings import heatmap, network, overall, partners, top_pairs

__all__ = [
    "ale",
    "heatmap",
    "ice",
    "interaction",
    "interaction_plot",
    "network",
    "overall",
    "partial_dependence",
    "partners",
    "slices",
    "top_pairs",
]
