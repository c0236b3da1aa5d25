"""A list in a model's setting stands for one model a value."""

import hashlib
import itertools
import json
import math
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from hstat.config.faults import refuse
from hstat.config.values import estimator_value
from hstat.limits import MAX_RUNS

LISTS_BY_NATURE = frozenset(
    (
        "grid_percentiles",
        "monotonic_cst",
        "interaction_cst",
        "monotone_constraints",
        "monotone_constraint",
        "mc",
        "interaction_constraints",
        "feature_weights",
        "feature_contri",
        "feature_contrib",
        "feature_penalty",
        "fc",
        "fp",
        "class_weights",
        "max_bin_by_feature",
        "cegb_penalty_feature_lazy",
        "cegb_penalty_feature_coupled",
        "eval_metric",
        "metric",
    )
)
_ANALYSIS = "analysis."


def expand(name: str, model: Any) -> Iterator[tuple[str, Any]]:
    """Yield each combination's name and settings. A name depends on its own values alone."""
    swept = _swept_settings(model) if isinstance(model, dict) else {}
    if not swept:
        yield name, model
        return
    refuse(_sweep_faults(name, swept))
    for combination in itertools.product(*swept.values()):
        chosen = dict(zip(swept, combination, strict=True))
        suffix = "".join(f"__{key}-{_label(key, value)}" for key, value in chosen.items())
        yield name + suffix, _with_values(model, chosen)


def _swept_settings(model: dict[str, Any]) -> dict[str, list[Any]]:
    settings = {str(key): value for key, value in model.items() if key != "analysis"}
    if isinstance(model.get("analysis"), dict):
        settings |= {f"{_ANALYSIS}{key}": value for key, value in model["analysis"].items()}
    return {
        key: list(settings[key])
        for key in sorted(settings)
        if isinstance(settings[key], list | tuple)
        and key.removeprefix(_ANALYSIS) not in LISTS_BY_NATURE
    }


def _sweep_faults(name: str, swept: dict[str, list[Any]]) -> Iterator[str]:
    size = math.prod(map(len, swept.values()))
    if size > MAX_RUNS:
        yield f"`models.{name}` sweeps {size:,} combinations; the limit is {MAX_RUNS:,} runs."
    for key, choices in swept.items():
        if not choices:
            yield f"`models.{name}.{key}` is an empty list. Give a value, or remove the key."
        if len({_label(key, value) for value in choices}) < len(choices):
            yield f"`models.{name}.{key}` lists a value twice. Keep one."


def _with_values(model: dict[str, Any], chosen: dict[str, Any]) -> dict[str, Any]:
    single = dict(model)
    for key, value in chosen.items():
        if key.startswith(_ANALYSIS):
            single["analysis"] = {**single["analysis"], key.removeprefix(_ANALYSIS): value}
        else:
            single[key] = value
    return single


def _label(key: str, value: Any) -> str:
    value = estimator_value(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if re.fullmatch(r"[\w+-]([\w.+-]{0,38}[\w+-])?", text):
        return text
    # A path or a mapping is cut down to what suits a folder; the digest keeps such labels apart.
    readable = re.sub(r"\W+", "_", PurePosixPath(text).stem if key == "path" else text)
    return f"{readable.strip('_')[:24]}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"
