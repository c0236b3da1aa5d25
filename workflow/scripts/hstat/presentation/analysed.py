"""The rows of a finished run, as its statistics saw them."""

import pandas as pd

from hstat.arrays import Floats
from hstat.models.encoding import one_hot
from hstat.presentation.results import Results


def analysed(results: Results, features: list[str]) -> pd.DataFrame:
    """The features' values in every row. Without `group_dummies`, a feature can be a dummy."""
    prepared = results.dataset_facts["features"]
    if set(features) <= set(prepared):
        return results.processed(features)
    return one_hot(results.processed(prepared))[features]


def row_weights(results: Results) -> Floats | None:
    name = results.dataset_facts["weight"]
    return results.processed([name])[name].to_numpy(dtype=float) if name else None
