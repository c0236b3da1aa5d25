"""One replicate: refit on a simulated response or on resampled rows, and measure again."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from hstat.arrays import Ints
from hstat.statistics.choosing import choose_pairs
from hstat.statistics.interpolation import GridEstimator
from hstat.statistics.overall import feature_variances
from hstat.statistics.pairwise import pair_variances
from hstat.statistics.sampling import Sampling
from hstat.statistics.variances import Variances, ratio

_STREAMS = {"null": 1, "bootstrap": 2}


def replicate_random(random_state: int, kind: str, number: int) -> np.random.Generator:
    """Seeded by its own number, so that asking for more replicates leaves the earlier ones."""
    return np.random.default_rng([random_state, _STREAMS[kind], number])


def resample(
    y: pd.Series, by_class: bool, random: np.random.Generator, units: Ints | None = None
) -> Ints:
    """Positions drawn with replacement, by rows or by whole units. No class drops out."""
    if units is not None:
        place = np.unique(units, return_inverse=True)[1]
        count = place.max() + 1
        times = np.bincount(random.integers(count, size=count), minlength=count)[place]
        if by_class:
            times[~y.isin(y[times > 0]).to_numpy()] = 1
        return np.repeat(np.arange(len(y)), times)
    groups = y.groupby(y.to_numpy()).indices.values() if by_class else [np.arange(len(y))]
    return np.concatenate([random.choice(group, len(group)) for group in groups])


def measure(
    sampling: Sampling,
    max_pair_features: int | str | None,
    grids: Mapping[int, pd.Series] | None = None,
) -> pd.DataFrame:
    """The run's statistics for a refitted model. With `grids`, pairs use the grid estimator."""
    explainer = sampling.explainer
    X, names = explainer.features, explainer.output.names
    features = feature_variances(sampling.engine, names)
    pairs = choose_pairs(max_pair_features, explainer.method, range(X.shape[1]), lambda: features)
    if grids is None:
        return summarise(sampling.pair_variances(pairs), features)
    found = explainer.engine(sampling.sample).on_grids([*((s,) for s in grids), *pairs], grids)
    curves, surfaces = found[: len(grids)], dict(zip(pairs, found[len(grids) :], strict=True))
    source = GridEstimator(explainer, grids, curves, surfaces)
    return summarise(pair_variances(source, pairs, names), features)


def summarise(pairs: Variances, features: Variances) -> pd.DataFrame:
    """What a replicate keeps: `H2` and the strengths of each pair, each feature and the total."""
    names, var_f = features.names["feature"], features.summed("var_f")
    numerators = np.concatenate(
        [
            pairs.summed("var_residual"),
            features.summed("var_overall"),
            features.summed("var_total")[:1],
        ]
    )
    denominators = np.concatenate([pairs.summed("var_fij"), var_f, var_f[:1]])
    first = pairs.names["feature_1"]
    return pd.DataFrame(
        {
            "kind": ["pair"] * len(first) + ["feature"] * len(names) + ["total"],
            "feature_1": [*first, *names, ""],
            "feature_2": pairs.names["feature_2"] + [""] * (len(names) + 1),
            "H2": np.minimum(ratio(numerators, denominators, var_f[:1]), 1.0),
            "strength": np.sqrt(numerators),
            "pure_strength": np.sqrt([*pairs.summed("var_pure"), *numerators[len(first) :]]),
        }
    )
