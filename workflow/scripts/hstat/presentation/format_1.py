"""An export of format 1, in today's settings and columns."""

from pathlib import Path
from typing import Any

import pandas as pd

from hstat import limits
from hstat.config.released import table_keys
from hstat.layout import RunFiles
from hstat.statistics.percentiles import unmistakable

_RENAMED_IN_PAIRS = {"p_value": "p_refit", "p_adjusted": "p_refit_adjusted"}


def settings_of_today(config: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Format 1 wrote out every setting that it had. These add what it did without being asked."""
    ((name, dataset),) = config["datasets"].items()
    ((model_name, model),) = config["models"].items()
    analysis = config["analysis"] | {"curve_rows": "sample", "split_by_unit": False}
    analysis["snap_grid"] = False
    analysis["grid_percentiles"] = unmistakable(*analysis["grid_percentiles"])
    if analysis["pair_batches"] != "per_pair":
        analysis["pair_batches"] = min(analysis["pair_batches"], limits.MAX_PAIR_BATCHES)
    if model["model_type"] == "file":
        method, scale = pd.read_parquet(RunFiles(folder).pairs).loc[0, ["method", "scale"]]
        model = model | {"by_prediction": method == "prediction", "base_margin": False}
        with Path(model["path"]).open("rb") as file:
            if file.read(1) == b"{":  # XGBoost's own formats
                model["missing"] = float("nan")
        if scale == "response":  # `logit` left a regressor's output as it was
            analysis["scale"] = "probability"
    else:
        model = model | {"library_defaults": True}
    dataset = table_keys(dataset, folder) | {"dependence": "none"}
    return config | {
        "datasets": {name: dataset},
        "models": {model_name: model},
        "analysis": analysis,
    }


def comparable(
    name: str, exported: pd.DataFrame, rebuilt: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    if name == "pairs.parquet":
        exported = exported.rename(columns=_RENAMED_IN_PAIRS)
    if name == "metrics.parquet":  # there are more scores now
        rebuilt = rebuilt[rebuilt.index.isin(exported.index)]
    return exported, rebuilt
