"""From replicates' statistics to p-values and the stability of ranks.

A pair that a replicate, or the run itself, left out under `max_pair_features` counts as zero there.
Each makes that choice in the same way, so the test stays fair.
"""

import numpy as np
import pandas as pd

from hstat.arrays import Floats

KEYS = ["kind", "feature_1", "feature_2"]
FEWEST_USEFUL_REPLICATES = 19  # 1 / (1 + 19) is 0.05
_TIE = 1e-9


def null_test(observed: pd.DataFrame, replicates: list[pd.DataFrame], rank_by: str) -> pd.DataFrame:
    """Indexed by KEYS: `p_value`, the null band and, for pairs, `p_adjusted`."""
    strength, keys = _aligned([observed, *replicates], "strength")
    ranking, _ = _aligned([observed, *replicates], rank_by)
    is_pair = np.asarray(keys.get_level_values("kind") == "pair")
    adjusted = np.full(len(keys), np.nan)
    adjusted[is_pair] = adjusted_p_values(strength[:, is_pair])
    median, high = np.quantile(ranking[1:], [0.5, 0.95], axis=0)
    columns = {"p_value": p_values(strength), "p_adjusted": adjusted}
    return pd.DataFrame({**columns, "null_median": median, "null_high": high}, index=keys)


def p_values(strength: Floats) -> Floats:
    """`strength` has the observed values first, then one row a replicate."""
    return (strength >= strength[0] * (1 - _TIE)).mean(axis=0)


def adjusted_p_values(strength: Floats) -> Floats:
    """Against each replicate's largest standardised strength, which covers all pairs at once."""
    spread = strength.std(axis=0)
    varies = spread > _TIE * strength.max(axis=0)
    adjusted = np.ones(strength.shape[1])
    if varies.any():
        standard = (strength - strength.mean(axis=0))[:, varies] / spread[varies]
        at_least = standard[1:].max(axis=1, keepdims=True) >= standard[0] - _TIE
        adjusted[varies] = (1 + at_least.sum(axis=0)) / len(strength)
    return adjusted


def rank_stability(
    observed: pd.DataFrame, replicates: list[pd.DataFrame], rank_by: str, top_k: int
) -> pd.DataFrame:
    """Indexed by KEYS: `top_k_frequency`, `rank_low` and `rank_high` of each pair."""
    tables = [table[table["kind"] == "pair"] for table in (observed, *replicates)]
    values, keys = _aligned(tables, rank_by)
    # Tied pairs share the worst of their ranks, and a pair that does not interact is never on top.
    ranks = pd.DataFrame(values[1:]).rank(axis=1, ascending=False, method="max").to_numpy(int)
    columns = {
        "top_k_frequency": ((ranks <= top_k) & (values[1:] > 0)).mean(axis=0),
        "rank_low": np.quantile(ranks, 0.025, axis=0, method="lower"),
        "rank_high": np.quantile(ranks, 0.975, axis=0, method="higher"),
    }
    return pd.DataFrame(columns, index=keys)


def _aligned(tables: list[pd.DataFrame], statistic: str) -> tuple[Floats, pd.MultiIndex]:
    """Shape (tables, items), and the items."""
    stacked = pd.concat(tables, ignore_index=True)
    item, keys = pd.MultiIndex.from_frame(stacked[KEYS]).factorize()
    values = np.zeros((len(tables), len(keys)))
    values[np.repeat(np.arange(len(tables)), list(map(len, tables))), item] = stacked[statistic]
    return values, keys.set_names(KEYS)
