"""The PD values at every row behind one pair's exact H."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hstat.errors import HstatError, did_you_mean, listed
from hstat.layout import RunFiles
from hstat.records import OutputRecord
from hstat.stages.loading import load_as_analysed
from hstat.statistics.sampling import Sampling
from hstat.statistics.sampling_designs import InTiles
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
    explainer, seed = loaded.explainer(threads), OutputRecord.read(files.output).tile_seed
    sampling = Sampling(explainer, len(loaded.background) if seed is None else "auto", seed or 0)
    sampling.sample = loaded.background
    design = sampling.design_of((min(s, t), max(s, t)), _bar(files, feature_1, feature_2))
    engine = design.engine if design else explainer.engine(None)
    rows = design.rows if design else np.arange(len(loaded.X))
    # By the general route for any subset, which shares no rectangles with the pair's own result.
    subsets = [(s,), (t,), (s, t)]
    if isinstance(design, InTiles):
        parts = design.parts(subsets)
        mean = (engine.prediction @ engine.shares)[:, None]
        first, second, joint = (part.mean(axis=1) + mean for part in parts)
        noise = np.array([design.noise(parts[2] - parts[0] - parts[1]), design.noise(parts[2])])
        is_row = engine.shares > 0
    else:
        first, second, joint = engine.at_rows(subsets)
        noise, is_row = np.zeros((2, *joint.shape)), np.ones(len(rows), bool)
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
                "noise_residual": noise[0, k],
                "noise_12": noise[1, k],
            }
        )[is_row]
        for k, name in enumerate(loaded.output.names)
    )
    write_table(table, path)
    moments = Moments(engine.prediction, engine.shares)
    variances = moments.alone_and_plus(joint - first - second, first, second)
    residual, var_fij = np.maximum(variances - noise @ engine.shares, 0).sum(axis=1)
    h2 = min(float(ratio(*np.array([[residual], [var_fij], [moments.var_f.sum()]]))[0]), 1.0)
    return {
        "H2": h2,
        "H": h2**0.5,
        "strength": float(residual) ** 0.5,
        "var_fij": float(var_fij),
        "var_residual": float(residual),
        "rows": int(is_row.sum()),
    }


def _bar(files: RunFiles, *names: str) -> float:
    """NaN for a pair that is not listed, and in results of format 1."""
    pairs = pd.read_parquet(files.pair_list).reindex(columns=["feature_1", "feature_2", "bar"])
    return pairs.loc[pairs["feature_1"].isin(names) & pairs["feature_2"].isin(names), "bar"].max()


def _position(name: str, features: pd.Index) -> int:
    if name not in features:
        advice = did_you_mean(name, features, otherwise=f"It has {listed(features)}.")
        raise HstatError(f"This run has no feature {name!r}. {advice}")
    return features.get_loc(name)
