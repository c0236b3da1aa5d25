"""Which features enter the pairs and the triples."""

from collections.abc import Callable, Sequence

import numpy as np

from hstat.engine.base import Pair
from hstat.statistics.pairwise import pair_feature_count, pairs_among
from hstat.statistics.variances import Variances


def choose_features(
    count: int, among: Sequence[int], variances: Callable[[], Variances]
) -> list[int]:
    """Those with the largest overall H, in the table's order.

    `variances` gives all features' variances, and is called only if there is a choice.
    """
    candidates = np.sort(among)
    if count < len(candidates):
        overall = variances().summed("var_overall")[candidates]
        candidates = np.sort(candidates[np.argsort(-overall, kind="stable")[:count]])
    return candidates.tolist()


def choose_pairs(
    max_pair_features: int | str | None,
    method: str,
    among: Sequence[int],
    variances: Callable[[], Variances],
) -> list[Pair]:
    count = pair_feature_count(max_pair_features, len(among), method)
    return pairs_among(choose_features(count, among, variances))
