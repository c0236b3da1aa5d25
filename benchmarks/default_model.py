"""What a config of only a path and a target gives: the right pairs, good scores, and soon.

python benchmarks/default_model.py [ranking] [scores] [speed]
"""

from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from scipy.special import ndtr
from sklearn import datasets
from sklearn.metrics import roc_auc_score

from pipeline import Row, main, run

CURVES: list[Callable[..., Any]] = [
    lambda a: a,
    lambda a: a**2,
    lambda a: np.sin(4 * a),
    lambda a: np.exp(a),
    lambda a: np.tanh(3 * a),
]
SURFACES: list[Callable[..., Any]] = [
    lambda a, b: a * b,
    lambda a, b: np.sin(3 * a * b),
    lambda a, b: np.exp(-2 * (a - b) ** 2),
    lambda a, b: a / (1.5 + b),
    lambda a, b: np.tanh(2 * (a + b)),
    lambda a, b: np.hypot(a, b),
    lambda a, b: np.log1p(4 * (a * b) ** 2),
    lambda a, b: np.cos(3 * a) * np.sin(3 * b),
]
NAMED_TYPES = [
    *("random_forest", "extra_trees", "gradient_boosting"),
    *("hist_gradient_boosting", "xgboost", "lightgbm"),
]


def smooth_table(seed: int, rows: int, features: int) -> tuple[pd.DataFrame, set[tuple[str, str]]]:
    """Correlated features, a curve of each, 5 to 15 surfaces, and a tenth of the variance noise."""
    random = np.random.default_rng(seed)
    normal = 0.5 * random.normal(size=(rows, 1)) + 0.75**0.5 * random.normal(size=(rows, features))
    X = pd.DataFrame(2 * ndtr(normal) - 1).add_prefix("x")
    every = list(combinations(X, 2))
    pairs = [every[i] for i in random.choice(len(every), random.integers(5, 16), replace=False)]
    terms = [CURVES[random.integers(len(CURVES))](X[name]) for name in X]
    terms += [SURFACES[random.integers(len(SURFACES))](X[s], X[t]) for s, t in pairs]
    f = sum(random.uniform(0.3, 1) * term / term.std() for term in terms)
    return X.assign(y=f + random.normal(0, f.std() / 3, rows)), set(pairs)


def ranking(folder: Path) -> Iterator[Row]:
    tables = {f"smooth{seed}": smooth_table(seed, 10_000, 10) for seed in range(10)}
    write_config(folder, {name: table for name, (table, _) in tables.items()})
    run(folder, "tables")
    summary = pd.read_parquet(folder / "results/summary.parquet")
    for what, column, sign in (("the ranking", "rank", -1), ("the model's", "pure_strength", 1)):
        areas = []
        for name, pairs in summary.groupby("dataset"):
            found = zip(pairs["feature_1"], pairs["feature_2"], strict=True)
            is_true = [pair in tables[str(name)][1] for pair in found]
            areas.append(roc_auc_score(is_true, sign * pairs[column]))
        result = f"{np.mean(areas):.3f}; the lowest of {len(areas)} tables {min(areas):.3f}"
        yield [f"Mean AUC of {what} `{column}`", result]


def scores(folder: Path) -> Iterator[Row]:
    """On the tables that come with scikit-learn, and on the same folds."""
    loaders = {"diabetes": "r2_cv", "breast_cancer": "accuracy_cv", "wine": "accuracy_cv"}
    tables = {name: getattr(datasets, f"load_{name}")(as_frame=True).frame for name in loaders}
    tables["wine"]["target"] = tables["wine"]["target"].map("cultivar {}".format)
    write_config(
        folder,
        {name: table.rename(columns={"target": "y"}) for name, table in tables.items()},
        models={name: {"model_type": name} for name in ("auto", *NAMED_TYPES)},
        analysis={"cv_folds": 5, "max_pair_features": 3, "threeway_features": 0},
    )
    run(folder, "tables")
    runs = pd.read_parquet(folder / "results/runs.parquet").set_index(["dataset", "model"])
    for name, metric in loaders.items():
        own, named = runs.loc[name][metric]["auto"], runs.loc[name][metric][NAMED_TYPES]
        result = f"{own:.3f}; the best named type, {named.idxmax()}, {named.max():.3f}"
        yield [f"`{metric}` on {name}", result]


def speed(folder: Path) -> Iterator[Row]:
    for rows, features in ((1_000, 10), (20_000, 20)):
        write_config(folder, {f"rows{rows}": smooth_table(0, rows, features)[0]})
        seconds, _ = run(folder)
        what = f"{rows:,} x {features}, from file to report"
        yield [what, f"{seconds:.1f} s"]


def write_config(folder: Path, tables: dict[str, pd.DataFrame], **sections: Any) -> None:
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    listed = {name: {"path": f"{name}.csv", "target_column": "y"} for name in tables}
    (folder / "config.yaml").write_text(yaml.safe_dump({"datasets": listed, **sections}))


if __name__ == "__main__":
    main(__doc__, ranking, scores, speed)
