"""Descriptive statistics of the analysed rows: the table that most papers begin with."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from hstat.models.model import label
from hstat.presentation.text.described_run import DescribedRun

MOST_DESCRIBED = 50
_MOST_LEVELS = 8
_COLUMNS = ["variable", "n", "percent", "mean", "sd", "min", "median", "max"]


def descriptive_statistics(run: DescribedRun) -> pd.DataFrame:
    """The target and then the features: a row for a number, and one for each common level."""
    dataset = run.results.dataset
    # `features` lacks the members of a group, and a category that was analysed as dummies.
    importance = run.results.features.set_index("feature")["pd_importance"]
    ranked = importance.reindex(dataset.features).fillna(1).nlargest(MOST_DESCRIBED)
    names = [name for name in dataset.features if name in ranked.index]
    target = [dataset.target] if run.is_tested else []
    rows: list[dict[str, Any]] = []
    for name, values in run.results.processed([*target, *names]).items():
        is_class = name == dataset.target and dataset.task == "classification"
        if is_class and dataset.class_order:
            values = values.map(label).astype(pd.CategoricalDtype(dataset.class_order))
        has_levels = is_class or not pd.api.types.is_float_dtype(values)
        rows += _of_levels(run, values) if has_levels else [_of_numbers(run, values)]
    return pd.DataFrame(rows, columns=_COLUMNS).dropna(axis=1, how="all")


def _of_numbers(run: DescribedRun, values: pd.Series) -> dict[str, Any]:
    known = values.dropna()
    return {
        "variable": run.labels.with_unit(values.name),
        "n": len(known),
        "sd": known.std(),
        **{name: known.agg(name) for name in ("mean", "min", "median", "max")},
    }


def _of_levels(run: DescribedRun, values: pd.Series) -> Iterator[dict[str, Any]]:
    counts = values.astype("category").value_counts(sort=False)
    common = counts.index.isin(counts.nlargest(_MOST_LEVELS).index) | (
        len(counts) <= _MOST_LEVELS + 1
    )
    shown = [(label(level), count) for level, count in counts[common].items()]
    if not common.all():
        others = run.say("table.variables.others", count=(~common).sum())
        shown.append((others, counts[~common].sum()))
    if values.hasnans:
        shown.append((run.say("table.variables.missing"), values.isna().sum()))
    for level, count in shown:
        name = run.say("table.variables.level", name=run.named(values.name), level=level)
        yield {"variable": name, "n": count, "percent": 100 * count / len(values)}
