"""The features as they are analysed: floats and categories, none of them constant."""

import numpy as np
import pandas as pd
import pyarrow as pa

from hstat import limits
from hstat.errors import HstatError, listed
from hstat.preparing.decisions import VOCABULARY
from hstat.preparing.levels import in_order, merge_spellings
from hstat.preparing.roles import Roles
from hstat.reading.cells import as_written
from hstat.reading.columns import Column
from hstat.reading.options import Name, Note


def kept_values(column: Column, kept: np.ndarray) -> pd.Series:
    """The column's values in the kept rows, with no copy if those are all."""
    if kept.all():
        return column.values
    if column.values.dtype != np.float64:
        return pd.Series(column.values.array[kept], copy=False)
    # Arrow's filter is faster, and reuses the memory that parsing freed.
    return pd.Series(pa.array(column.values.to_numpy()).filter(kept).to_numpy(), copy=False)


def prepare_features(roles: Roles, kept: np.ndarray, notes: list[Note]) -> dict[str, pd.Series]:
    features = {}
    for column in roles.features:
        if column.name in roles.categorical:
            values = _category(column, kept, roles.level_order.get(column.name, []), notes)
        else:
            values = _number(column, kept, notes)
        if values is not None:
            features[column.name] = values
    encoded = sum(
        len(values.cat.categories) if name in roles.categorical else 1
        for name, values in features.items()
    )
    if encoded < 2:
        raise HstatError(_too_few_message(list(features), notes))
    return features


def _number(column: Column, kept: np.ndarray, notes: list[Note]) -> pd.Series | None:
    series = kept_values(column, kept)
    values = series.to_numpy()
    if pd.isna(values[0]) and series.isna().all():
        notes.append(Note("empty", column.name))
        return None
    if values[-1] == values[0] and (values == values[0]).all():
        notes.append(Note("constant", column.name, detail=as_written(values[0])))
        return None
    notes.append(Note(column.kind, column.name))
    return series


def _category(
    column: Column, kept: np.ndarray, order: list[Name], notes: list[Note]
) -> pd.Series | None:
    """Levels come from all rows, since the classic recipe encodes before it drops any."""
    name = column.name
    values = column.values.astype("category").array[kept]
    if (count := len(values.unique().dropna())) > limits.MAX_LEVELS:
        raise HstatError(
            f"Column {name!r} has {count:,} levels, and the limit is {limits.MAX_LEVELS:,}. "
            "List it in `exclude_cols`, or merge its rare levels."
        )
    values = merge_spellings(name, values, notes)
    write = (lambda level: str(bool(level))) if column.kind == "boolean" else as_written
    values = values.rename_categories(write)
    values = values.reorder_categories(in_order(name, list(values.categories), order))
    used = values.remove_unused_categories()
    varies = bool((used.codes != used.codes[0]).any())
    constant = values.categories.difference(used.categories if varies else [], sort=False)
    notes += [Note("constant", f"{name}_{level}", detail=name) for level in constant]
    if not varies:
        notes += [] if len(constant) else [Note("empty", name)]
        return None
    levels = list(used.categories)
    notes.append(Note("category", name, len(levels), ", ".join(levels[:10])[:300]))
    return pd.Series(pd.Categorical.from_codes(used.codes, pd.Index(levels, dtype="str")))


def _too_few_message(names: list[str], notes: list[Note]) -> str:
    reasons = [
        f"{note.column!r} ({note.decision})"
        for note in notes
        if note.decision in VOCABULARY["left out"]
    ]
    remain = f"only {listed(names)} remains" if names else "none remains"
    message = f"Too few features: an interaction needs at least 2, and {remain}."
    if not reasons:
        return f"{message} Add columns to the table, or check `separator`."
    return (
        f"{message} Left out: {', '.join(reasons[:8])}. Check `feature_cols`, `exclude_cols` and "
        "`encode_categorical`."
    )
