"""Pairwise H: how much of a pair's joint effect its two single effects leave unexplained."""

from collections.abc import Callable, Sequence
from itertools import combinations, compress
from typing import Any, Protocol

import numpy as np
import pandas as pd

from hstat.arrays import Floats
from hstat.engine.base import Engine, Pair, Result
from hstat.engine.compiled import in_threads, one_blas_thread
from hstat.errors import HstatError
from hstat.limits import MAX_PAIRS
from hstat.statistics.purity import Purity
from hstat.statistics.variances import Moments, Variances, h_columns, ranked, ratio
from hstat.statistics.verdicts import Evidence, ranking_statistic

RANKINGS = ("evidence", "pure_strength", "strength", "H2")
WEAK_SHARE = 0.01
_AUTO_FEATURES_FOR_TREES, _AUTO_FEATURES_OTHERWISE = 200, 20
_ROWS_PER_PRODUCT = 2**11


class PairSource(Protocol):
    """An engine, or the grid estimator."""

    rows: pd.DataFrame
    threads: int

    @property
    def shares(self) -> Floats: ...
    @property
    def prediction(self) -> Floats: ...
    @property
    def main_effects(self) -> Floats: ...
    def columns_of(self, feature: int) -> pd.DataFrame: ...
    def may_interact(self, pairs: Sequence[Pair]) -> list[bool]: ...
    def map_interactions(
        self, pairs: Sequence[Pair], summarise: Callable[[Pair, Floats], Result]
    ) -> list[Result]: ...


def pair_variances(source: PairSource, pairs: Sequence[Pair], outputs: list[str]) -> Variances:
    residual, joint, pure_share = np.zeros((3, len(pairs), len(outputs)))
    interacting = np.array(source.may_interact(pairs), dtype=bool)
    chosen = list(compress(pairs, interacting))
    if isinstance(source, Engine):
        source.expect(chosen)
    moments, main = Moments(source.prediction, source.shares), source.main_effects
    if chosen:
        purity = Purity(source.columns_of, source.rows.shape[1], source.shares)
        purity.prepare({feature for pair in chosen for feature in pair}, source.threads)

        def summarise(pair: Pair, values: Floats) -> tuple[Floats, Floats]:
            variances = moments.alone_and_plus(values, main[pair[0]], main[pair[1]])
            return variances, purity.share(pair, values)

        variances, pure_share[interacting] = zip(
            *source.map_interactions(chosen, summarise), strict=True
        )
        residual[interacting], joint[interacting] = np.array(variances).transpose(1, 0, 2)
    if not interacting.all():
        s, t = np.array(pairs)[~interacting].T
        with one_blas_thread():
            covariance = _covariance(main, source.shares, source.threads)
        additive = covariance[:, s, s] + covariance[:, t, t] + 2 * covariance[:, s, t]
        joint[~interacting] = moments.settled(additive.T)
    values = {"var_f": moments.for_each(len(pairs)), "var_fij": joint, "var_residual": residual}
    values["var_pure"] = residual * pure_share
    values |= error_values(np.zeros(residual.shape), len(outputs))
    return Variances(pair_names(source.rows, pairs), outputs, values, len(source.rows))


def pair_names(rows: pd.DataFrame, pairs: Sequence[Pair]) -> dict[str, list[Any]]:
    features = rows.columns.tolist()
    return {f"feature_{side + 1}": [features[pair[side]] for pair in pairs] for side in (0, 1)}


def error_values(errors: Floats, outputs: int) -> dict[str, Floats]:
    """The sampling variance of `var_residual`, from each output's and last their sum's."""
    of_sum = np.repeat(errors[:, -1:], outputs, axis=1)
    return {"var_error": errors[:, :outputs], "var_error_of_sum": of_sum}


def pair_table(
    variances: Variances, rank_by: str, *, evidence: Evidence | None = None, **further: Any
) -> pd.DataFrame:
    """`further` columns are constants, or arrays in the order of the variances.

    With `evidence` they include `scale`, and the table's `attrs` get the records of the test.
    """
    var_f, joint, residual = map(variances.summed, ("var_f", "var_fij", "var_residual"))
    unclipped = ratio(residual, joint, var_f)
    columns = {
        **variances.names,
        **h_columns(unclipped),
        "var_fij": joint,
        "var_residual": residual,
        "strength": np.sqrt(residual),
        "strength_se": strength_error(variances),
        "pure_strength": np.sqrt(variances.summed("var_pure")),
        "share": ratio(residual, var_f, var_f),
        "weak": (joint < WEAK_SHARE * var_f) | (var_f == 0),
        "above_one": unclipped > 1 + 1e-9,
        "rows": variances.rows,
    }
    if evidence is None:
        return ranked(columns | further, ranking_statistic(rank_by))
    columns |= evidence.columns(variances.names, columns["pure_strength"], further["scale"])
    tiers = ["confirmed"] * (rank_by == "evidence")
    table = ranked(columns | further, *tiers, ranking_statistic(rank_by))
    table.attrs = evidence.records(variances.names)
    return table


def strength_error(variances: Variances) -> Floats:
    """Half the range of the root of `var_residual` plus or minus its standard error."""
    name = "var_error" if len(variances.outputs) == 1 else "var_error_of_sum"
    residual, error = variances.summed("var_residual"), np.sqrt(variances.values[name][:, 0])
    return (np.sqrt(residual + error) - np.sqrt(np.maximum(residual - error, 0))) / 2


def pair_feature_count(limit: int | str | None, features: int, method: str) -> int:
    """How many features enter pairs under `max_pair_features`."""
    if limit == "auto":
        limit = _AUTO_FEATURES_OTHERWISE if method == "prediction" else _AUTO_FEATURES_FOR_TREES
    if limit is not None and (not isinstance(limit, int | np.integer) or limit < 2):
        raise HstatError(f"`max_pair_features` is {limit!r}. Give 2 or more, 'auto' or None.")
    count = min(features, int(limit or features))
    if count * (count - 1) // 2 > MAX_PAIRS:
        raise HstatError(
            f"{count:,} features make more than {MAX_PAIRS:,} pairs. Set `max_pair_features` "
            "to 1000 or fewer."
        )
    return count


def pairs_among(features: Sequence[int]) -> list[Pair]:
    return list(combinations(sorted(features), 2))


def _covariance(main: Floats, shares: Floats, threads: int) -> Floats:
    """Between the main effects: shape (outputs, features, features)."""
    by_output = main.transpose(1, 0, 2)

    def sums(start: int) -> Floats:
        """Of the effects' products, and in a last column of the effects themselves."""
        rows = slice(start, start + _ROWS_PER_PRODUCT)
        root = np.sqrt(shares[rows])
        block = by_output[..., rows] - by_output[..., :1]
        block *= root
        return np.dstack([block @ block.transpose(0, 2, 1), block @ root])

    total = sum(in_threads(sums, range(0, len(shares), _ROWS_PER_PRODUCT), threads), np.zeros(1))
    return total[..., :-1] - total[:, :, -1:] * total[:, None, :, -1]
