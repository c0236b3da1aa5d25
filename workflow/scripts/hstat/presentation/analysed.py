"""The rows of a finished run, as its statistics saw them."""

import pandas as pd

from hstat.arrays import Floats
from hstat.models.groups import grouped
from hstat.presentation.results import Results


def analysed(results: Results, features: list[str]) -> pd.DataFrame:
    """The features' values in every row. A feature can also be a dummy, or a group of columns."""
    prepared = results.dataset.features
    members = results.dataset.feature_groups
    if set(features) <= set(prepared).difference(members):
        return results.processed(features)
    X, groups = grouped(results.processed(prepared), members, results.record.group_dummies)
    return groups.features(X)[features]


def row_weights(results: Results) -> Floats | None:
    name = results.dataset.weight
    return results.processed([name])[name].to_numpy(dtype=float) if name else None
