"""The PD values at every row behind one pair's exact H."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hstat.errors import HstatError, did_you_mean, listed
from hstat.layout import RunFiles
from hstat.stages.loading import load_as_analysed
from hstat.statistics.variances import Moments, ratio
from hstat.storage import write_table


def run(
    files: RunFiles, threads: int, *, feature_1: str, feature_2: str, path: Path
) -> dict[str, Any]:
    """Write the table to `path`, and return the statistics that follow from it."""
    if not files.record.is_file():
        raise HstatError(
            f"{files.folder} holds no finished run. Give a folder such as results/DATASET/MODEL."
        )
    loaded = load_as_analysed(files)
    s, t = (_position(name, loaded.features.columns) for name in (feature_1, feature_2))
    if s == t:
        raise HstatError(f"A pair needs two features, but both are {feature_1!r}.")
    explainer = loaded.explainer(threads)
    engine = explainer.exact_engine(loaded.background)
    # By the general route for any subset, which shares no rectangles with the pair's own result.
    first, second, joint = engine.at_rows([(s,), (t,), (s, t)])
    rows = np.arange(len(loaded.X)) if explainer.uses_all_rows else loaded.background
    table = pd.concat(
        pd.DataFrame(
            {
                "row": rows,
                "value_1": engine.rows.iloc[:, s].array,
                "value_2": engine.rows.iloc[:, t].array,
                "weight": 1.0 if engine.weights is None else engine.weights,
                "output": name,
                "prediction": engine.prediction[k],
                "pd_1": first[k],
                "pd_2": second[k],
                "pd_12": joint[k],
            }
        )
        for k, name in enumerate(loaded.output.names)
    )
    write_table(table, path)
    moments = Moments(engine.prediction, engine.shares)
    residual, var_fij = moments.alone_and_plus(joint - first - second, first, second).sum(axis=1)
    h2 = min(float(ratio(*np.array([[residual], [var_fij], [moments.var_f.sum()]]))[0]), 1.0)
    return {
        "H2": h2,
        "H": h2**0.5,
        "strength": float(residual) ** 0.5,
        "var_fij": float(var_fij),
        "var_residual": float(residual),
        "rows": len(rows),
    }


def _position(name: str, features: pd.Index) -> int:
    if name not in features:
        advice = did_you_mean(name, features, otherwise=f"It has {listed(features)}.")
        raise HstatError(f"This run has no feature {name!r}. {advice}")
    return features.get_loc(name)
