"""The sampling error of the grid estimator, which comes from its background alone."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.engine.base import Pair, Subset, chunks, row_shares
from hstat.engine.explainer import Explainer
from hstat.statistics.grid import background_rows
from hstat.statistics.interpolation import interpolated, places_on_grids
from hstat.statistics.sampling_error import fold_shares, jackknife

# Each fold costs a pass over the trees.
_FOLDS = 10
_POINTS = 2000
_PAIRS_PER_BATCH = 2000


def surfaces_and_errors(
    explainer: Explainer, sample: Ints, pairs: Sequence[Pair], grids: Mapping[int, pd.Series]
) -> tuple[list[Floats], Floats]:
    """The pairs' PD surfaces over the sample, put together from its folds, and their errors."""
    shares = row_shares(len(explainer.X), explainer.weights)
    folds = fold_shares(shares[sample] / shares[sample].sum(), _FOLDS)
    points = background_rows(len(shares), _POINTS, 0)
    places = places_on_grids(explainer.features.iloc[points], grids, 1)

    def in_folds(subsets: list[Subset]) -> dict[Subset, Floats]:
        parts: dict[Subset, list[Floats]] = {subset: [] for subset in subsets}
        for fold in folds:
            found = explainer.engine(sample[fold > 0]).on_grids(subsets, grids)
            for subset, values in zip(subsets, found, strict=True):
                parts[subset].append(fold.sum() * values)
        return {subset: np.stack(parts.pop(subset), axis=1) for subset in subsets}

    surfaces, errors = [], []
    for batch in chunks(pairs, _PAIRS_PER_BATCH):
        parts = in_folds([*sorted({(s,) for pair in batch for s in pair}), *batch])
        for s, t in batch:
            surfaces.append(parts[s, t].sum(axis=1))
            interaction = parts[s, t] - parts[s,][..., None] - parts[t,][..., None, :]
            values = interpolated(np.concatenate(interaction), places[s], places[t])
            values = values.reshape(1, -1, len(folds), len(points))
            errors.append(jackknife(values, folds, shares[points])[0])
    return surfaces, np.array(errors) * (1 - len(sample) / len(shares))
