"""The statistics of single features, and total H."""

from typing import Any

import numpy as np
import pandas as pd

from hstat.arrays import Floats
from hstat.engine.base import Engine
from hstat.engine.compiled import map_in_threads
from hstat.statistics.pairwise import PairSource
from hstat.statistics.variances import Moments, Variances, h_columns, ranked, ratio


def feature_variances(engine: Engine, outputs: list[str]) -> Variances:
    moments = Moments(engine.prediction, engine.shares)
    f, main, without = engine.prediction, engine.main_effects, engine.without_each()
    zeros = np.zeros(f.shape)

    def of_feature(s: int) -> Floats:
        """Var(f - PD_s - PD_not_s), and Var(f - PD_not_s)."""
        return moments.alone_and_plus(f - without[s] - main[s], main[s], zeros)

    found = np.array(map_in_threads(of_feature, range(len(main)), engine.threads))
    unexplained = unexplained_variances(engine, outputs)
    values = unexplained.values | {
        "var_overall": found[:, 0],
        "var_importance": found[:, 1],
        "var_total": np.tile(_total_variance(engine, moments), (len(main), 1)),
    }
    return Variances(unexplained.names, outputs, values, unexplained.rows)


def unexplained_variances(source: PairSource, outputs: list[str]) -> Variances:
    """Var(f - PD_s): the classic recipe's statistic of a feature."""
    moments = Moments(source.prediction, source.shares)
    left = np.array([moments.variance(source.prediction - main) for main in source.main_effects])
    values = {"var_f": moments.for_each(len(left)), "var_unexplained": left}
    return Variances({"feature": source.rows.columns.tolist()}, outputs, values, len(source.rows))


def total_h2(engine: Engine) -> float:
    moments = Moments(engine.prediction, engine.shares)
    var_f = moments.var_f.sum(keepdims=True)
    return _clipped(_total_variance(engine, moments).sum(keepdims=True), var_f)


def total_h2_from(variances: Variances) -> float:
    return _clipped(variances.summed("var_total")[:1], variances.summed("var_f")[:1])


def share_of_f(variances: Variances, name: str) -> Floats:
    var_f = variances.summed("var_f")
    return ratio(variances.summed(name), var_f, var_f)


def overall_table(variances: Variances, **further: Any) -> pd.DataFrame:
    columns = {
        **variances.names,
        **h_columns(share_of_f(variances, "var_overall")),
        "strength": np.sqrt(variances.summed("var_overall")),
        "pd_importance": share_of_f(variances, "var_importance"),
        "rows": variances.rows,
    }
    return ranked(columns | further, "H2", numbered=False)


def feature_table(
    exact: Variances, unexplained: Variances, statistic: str, **further: Any
) -> pd.DataFrame:
    """Both statistics. `unexplained` comes from the run's estimator, exact or grid."""
    both = {
        "overall": h_columns(share_of_f(exact, "var_overall")),
        "unexplained": h_columns(share_of_f(unexplained, "var_unexplained")),
    }
    columns = {
        **exact.names,
        **both[statistic],
        "statistic": statistic,
        "H2_overall": both["overall"]["H2"],
        "strength": np.sqrt(exact.summed("var_overall")),
        "H2_unexplained": both["unexplained"]["H2"],
        "pd_importance": share_of_f(exact, "var_importance"),
        "rows": (exact if statistic == "overall" else unexplained).rows,
    }
    return ranked(columns | further, "H2", numbered=False)


def _total_variance(engine: Engine, moments: Moments) -> Floats:
    # Each main effect carries the mean of f; adding up many of those would cost digits.
    left = engine.prediction.copy()
    for main in engine.main_effects:
        left -= main - main[:, :1]
    return moments.variance(left)


def _clipped(variance: Floats, var_f: Floats) -> float:
    return min(float(ratio(variance, var_f, var_f)[0]), 1.0)
