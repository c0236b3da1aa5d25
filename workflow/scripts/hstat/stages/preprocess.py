"""Read a table and prepare the rows and features that are analysed."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from hstat import storage
from hstat.layout import DatasetFiles

Name = str | int | float


def run(
    files: DatasetFiles,
    threads: int,
    *,
    path: str,
    target_column: Name,
    feature_cols: Sequence[Name] | None = None,
    exclude_cols: Sequence[Name] = (),
    categorical_cols: Sequence[Name] = (),
    weight_column: Name | None = None,
    task: str = "auto",
    encode_categorical: bool = True,
    missing: str = "auto",
    missing_values: Sequence[Name] = (),
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    column_names: Sequence[Name] | None = None,
) -> None:
    source = Path(path)
    if source.suffix == ".parquet":
        raw = pd.read_parquet(source)
    else:
        raw = pd.read_csv(source, float_precision="round_trip")
    target = str(target_column)
    roles = [target] if weight_column is None else [target, str(weight_column)]
    chosen = raw.columns if feature_cols is None else map(str, feature_cols)
    features = [name for name in chosen if name not in [*roles, *exclude_cols]]
    text = [name for name in features if not pd.api.types.is_numeric_dtype(raw[name])]
    if not encode_categorical:
        features = [name for name in features if name not in text]
    categorical = [name for name in features if name in text or name in categorical_cols]
    numeric = [name for name in features if name not in categorical]
    table = raw.dropna(subset=roles if missing == "keep" else roles + numeric)
    features = [name for name in features if table[name].nunique(dropna=False) > 1]
    table = table[features + roles].reset_index(drop=True)
    for name in features:
        if name in categorical:
            levels = table[name].astype("category").cat.remove_unused_categories()
            table[name] = levels.cat.rename_categories(lambda x: str(x).removesuffix(".0"))
        else:
            table[name] = table[name].astype(float)
    if task == "auto":
        number = pd.api.types.is_numeric_dtype(table[target]) and table[target].nunique() > 2
        task = "regression" if number else "classification"
    if task == "regression":
        table[target] = table[target].astype(float)
    decisions = [("task", target, task, len(table), "")]
    columns = ["step", "column", "decision", "count", "detail"]
    storage.write_table(raw, files.raw)
    storage.write_table(table, files.processed)
    storage.write_table(pd.DataFrame(decisions, columns=columns), files.preparation)
    facts = {
        "path": str(path),
        "sha256": hashlib.sha256(source.read_bytes()).hexdigest(),
        "task": task,
        "target": target,
        "weight": None if weight_column is None else str(weight_column),
        "features": features,
        "categorical": [name for name in features if name in categorical],
        "raw_rows": len(raw),
        "rows": len(table),
    }
    storage.write_json(facts, files.facts)
