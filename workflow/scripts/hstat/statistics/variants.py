"""The runs of a dataset share one test, unless their scales or their features differ."""

import re
from typing import Any

OF_MODEL, LOG, DUMMIES = "model-", "log", "-dummies"


def variant_of(
    model: str, model_type: str, model_settings: dict[str, Any], scale: str, group_dummies: bool
) -> str:
    """The name of a run's test. A model from a file has its own: its link is not in the config."""
    if model_type == "file":
        return OF_MODEL + model
    # A forest's `criterion: poisson` has no link: the forest still averages its trees.
    losses = " ".join(
        str(model_settings.get(key)) for key in ("loss", "objective", "loss_function")
    )
    is_log = scale == "log" or re.search("poisson|gamma|tweedie", losses, re.IGNORECASE)
    return (LOG if is_log else "plain") + ("" if group_dummies else DUMMIES)
