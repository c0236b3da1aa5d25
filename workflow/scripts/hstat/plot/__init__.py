"""Draw hstat's tables with matplotlib.

Every function takes a table from hstat's functions or from a run's parquet files, and returns the
axes. Your rcParams are used, never changed.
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
