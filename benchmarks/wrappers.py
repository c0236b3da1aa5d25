"""How much longer all pairs take for a Pipeline than for the bare model inside it.

The bare model is the Pipeline's last step, on the matrix that the steps make. Run:

    python benchmarks/wrappers.py [ROWS ...]
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import lightgbm
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

import hstat

_TRAINING_ROWS = 20_000
_REPEATS = 5
_NUMBERS, _CATEGORIES = [f"x{i}" for i in range(9)], ["region", "kind", "grade"]
_MODELS = {
    "forest": RandomForestRegressor(120, max_depth=5, max_samples=0.25, random_state=0),
    "histogram boosting": HistGradientBoostingRegressor(early_stopping=False, random_state=0),
    "LightGBM": lightgbm.LGBMRegressor(verbose=-1),
}
# With ordinal codes both have the same features. One-hot columns give the bare model more pairs.
_ENCODERS = {"ordinal": OrdinalEncoder(), "one-hot": OneHotEncoder(sparse_output=False)}


def table(rows: int) -> tuple[pd.DataFrame, pd.Series]:
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(rows, len(_NUMBERS))), columns=_NUMBERS)
    for name, levels in zip(_CATEGORIES, (8, 4, 3), strict=True):
        X[name] = random.choice([f"{name} {level}" for level in range(levels)], rows)
    y = X["x0"] * X["x1"] + X["x2"] * (X["region"] < "region 3") + X[_NUMBERS[3:]].sum(axis=1)
    X["x3"] = X["x3"].mask(random.random(rows) < 0.1)
    return X, y + (X["kind"] == "kind 0") - (X["grade"] == "grade 1") + random.normal(size=rows)


def seconds(work: Callable[[], pd.DataFrame]) -> float:
    """The median, after a first call."""
    assert set(work()["method"]) == {"trees"}
    times = []
    for _ in range(_REPEATS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def main(sizes: list[int]) -> None:
    X, y = table(max(*sizes, _TRAINING_ROWS))
    print("| Rows | Model | Encoder | Bare, s | Pipeline, s | Ratio |\n|---|---|---|---|---|---|")
    for name, last in _MODELS.items():
        for encoding, encoder in _ENCODERS.items():
            imputer = SimpleImputer(add_indicator=encoding == "one-hot")
            numbers = make_pipeline(imputer, StandardScaler())
            steps = make_column_transformer((numbers, _NUMBERS), (encoder, _CATEGORIES))
            model = make_pipeline(steps, last).fit(X[:_TRAINING_ROWS], y[:_TRAINING_ROWS])
            for rows in sizes:
                bare = seconds(partial(hstat.pairwise, last, steps.transform(X[:rows])))
                whole = seconds(partial(hstat.pairwise, model, X[:rows]))
                cells = f"{bare:.3f} | {whole:.3f} | {whole / bare:.1f}"
                print(f"| {rows:,} | {name} | {encoding} | {cells} |", flush=True)


if __name__ == "__main__":
    main([int(rows) for rows in sys.argv[1:]] or [20_000, 200_000])
