"""The numbers that the effect figures show, picked from a run's tables."""

import pandas as pd

from hstat.presentation.figures.surfaces import with_interaction
from hstat.presentation.results import PAIR, Results
from hstat.statistics.cells import with_row_counts


def curve(results: Results, feature: str, X: pd.DataFrame) -> pd.DataFrame:
    """A feature's PD, with `rows`."""
    return with_row_counts(results.pd1d[results.pd1d["feature"] == feature], X)


def surfaces_by_class(
    results: Results, pairs: pd.DataFrame, X: pd.DataFrame
) -> list[list[pd.DataFrame]]:
    """For each pair, one surface an output, with `rows` and `interaction`.

    The output in which the pair interacts most comes first.
    """
    by_class = pd.read_parquet(results.files.pairs_by_class)
    found = []
    for (one, other), surface in results.surfaces(pairs).groupby(PAIR, sort=False):
        table = with_interaction(with_row_counts(surface, X), results.pd1d)
        classes = by_class[(by_class["feature_1"] == one) & (by_class["feature_2"] == other)]
        ranked = classes.sort_values("strength", ascending=False, kind="stable")["class"]
        outputs = ranked if len(ranked) else results.record.outputs
        found.append([table[table["output"] == output] for output in outputs])
    return found
