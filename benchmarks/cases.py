"""The benchmarks' models and data, and the batched classic recipe that they are compared with."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import RegularGridInterpolator
from sklearn.datasets import load_breast_cancer, load_diabetes, make_friedman1
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)

from hstat.models.spline_trees import SplineTreesRegressor

Data = tuple[pd.DataFrame, pd.Series]


def friedman(rows: int, features: int) -> Data:
    """Independent, uniform features."""
    X, y = make_friedman1(rows, features, noise=1.0, random_state=0)
    return pd.DataFrame(X, columns=[f"x{i}" for i in range(features)]), pd.Series(y)


def gems(rows: int, features: int) -> Data:
    """Prices of stones: four sizes that go together, three grades, and ties in every column."""
    random = np.random.default_rng(0)
    carat = np.exp(random.normal(-0.4, 0.58, rows)).clip(0.2, 5)
    # Stones are cut to just above a round weight.
    rounded = np.maximum(np.round(carat * 5) / 5, 0.3) + random.exponential(0.015, rows)
    carat = np.where(random.random(rows) < 0.6, rounded, carat).round(2)

    def grade(levels: int, with_size: float) -> np.ndarray:
        score = random.normal(levels / 2, levels / 4, rows) + with_size * np.log(carat)
        return score.round().clip(0, levels - 1)

    cut, color, clarity = grade(5, -0.2), grade(7, -0.8), grade(8, -1.2)
    depth = random.normal(61.7, 2.2 - 0.4 * cut).round(1)
    table = (random.normal(59, 1.9, rows) - 0.6 * cut - 0.4 * (depth - 61.7)).round()
    width = 6.45 * (carat * 61.7 / depth) ** (1 / 3)
    x, y = (width * random.normal(1, 0.008, (2, rows))).round(2)
    z = ((x + y) * depth / 200).round(2)
    grades = 0.03 * cut + 0.08 * color + 0.12 * clarity + 0.01 * color * clarity * carat**0.5
    price = np.exp(7.5 + 1.85 * np.log(carat) + grades + random.normal(0, 0.12, rows)).round()
    names = ["carat", "cut", "color", "clarity", "depth", "table", "x", "y", "z"]
    columns = np.column_stack([carat, cut, color, clarity, depth, table, x, y, z])
    return pd.DataFrame(columns, columns=names).iloc[:, :features], pd.Series(price)


def claims(rows: int, features: int) -> Data:
    """Skewed amounts, counts that are mostly zero and rare flags, with three common causes."""
    random = np.random.default_rng(0)
    causes = random.normal(size=(rows, 3))[:, np.arange(features) // 3 % 3]
    hidden = 0.8 * causes + 0.6 * random.normal(size=(rows, features))
    X = np.exp(hidden).round(2)
    X[:, 1::3], X[:, 2::3] = random.poisson(0.4 * X[:, 1::3]), hidden[:, 2::3] > 1.3
    y = np.log1p(X[:, 0]) * (1 + X[:, 5]) + np.sqrt(X[:, 1] * X[:, 6]) + 0.1 * hidden.sum(axis=1)
    names = [f"x{i}" for i in range(features)]
    return pd.DataFrame(X, columns=names), pd.Series(y + random.normal(size=rows))


def bundled(load: Callable[..., Data]) -> Callable[[int, int], Data]:
    """One of the tables that come with scikit-learn. Each has one size."""
    return lambda rows, features: load(return_X_y=True, as_frame=True)


@dataclass(frozen=True)
class Case:
    description: str
    rows: int
    features: int
    estimator: Callable[[], Any]
    fit_rows: int | None = None
    source: Callable[[int, int], Data] = friedman

    def data(self, rows: int | None = None) -> Data:
        return self.source(rows or self.rows, self.features)

    def model(self) -> Any:
        """Fitted."""
        X, y = self.data()
        return self.estimator().fit(X.iloc[: self.fit_rows], y.iloc[: self.fit_rows])

    @property
    def size(self) -> str:
        return f"{self.rows:,} x {self.features}"


def forest(trees: int, depth: int | None, **settings: Any) -> Callable[[], Any]:
    return lambda: RandomForestRegressor(trees, max_depth=depth, random_state=0, **settings)


def histogram(rounds: int) -> Callable[[], Any]:
    return lambda: HistGradientBoostingRegressor(max_iter=rounds, early_stopping=False)


def default_model() -> Any:
    return SplineTreesRegressor(random_state=0)


def boosting(trees: int, depth: int, **settings: Any) -> Callable[[], Any]:
    return lambda: GradientBoostingRegressor(
        n_estimators=trees, max_depth=depth, random_state=0, **settings
    )


# M and L are fitted on part of the rows or features only to save time.
CASES = {
    "S": Case("forest, 120 trees, depth 5", 2_000, 10, forest(120, 5)),
    "M": Case("boosting, 200 trees, depth 4", 20_000, 20, boosting(200, 4, subsample=0.2)),
    "D": Case("forest, 100 trees, unlimited", 2_000, 10, forest(100, None)),
    "L": Case(
        "boosting, 100 trees, depth 6", 200_000, 50, boosting(100, 6, max_features=0.3), 10_000
    ),
}
REAL_CASES = {
    "gems, forest": Case("forest, 100 trees, depth 8", 54_000, 9, forest(100, 8), source=gems),
    "gems, boosting": Case(
        "histogram boosting, 300 rounds", 54_000, 9, histogram(300), source=gems
    ),
    "gems, default": Case("`spline_trees`", 54_000, 9, default_model, source=gems),
    "claims": Case("histogram boosting, 100 rounds", 30_000, 24, histogram(100), source=claims),
    "diabetes": Case(
        "boosting, 100 trees, depth 3", 442, 10, boosting(100, 3), source=bundled(load_diabetes)
    ),
    "breast cancer": Case(
        "forest, 100 trees, unlimited",
        569,
        30,
        forest(100, None),
        source=bundled(load_breast_cancer),
    ),
}
POOLED = {"S, `n_jobs=2`": Case(CASES["S"].description, 2_000, 10, forest(120, 5, n_jobs=2))}


def seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The median wall time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def print_table(rows: Iterable[list[str]]) -> None:
    """As Markdown, a row at a time. The first row is the header."""
    for number, cells in enumerate(rows):
        print(f"| {' | '.join(cells)} |", flush=True)
        if number == 0:
            print("|---" * len(cells) + "|")
    print()


def classic_grid(X: pd.DataFrame) -> dict[str, np.ndarray]:
    return {name: np.unique(np.quantile(X[name], np.linspace(0.05, 0.95, 20))) for name in X}


def classic_background(X: pd.DataFrame) -> pd.DataFrame:
    return X.sample(min(500, len(X)), random_state=42)


def batched_dependence(
    model: Any, background: pd.DataFrame, grids: dict[str, np.ndarray]
) -> np.ndarray:
    """PD on the product of the grids, from one call of `predict`."""
    points = np.meshgrid(*grids.values(), indexing="ij")
    rows = pd.DataFrame(np.tile(background, (points[0].size, 1)), columns=background.columns)
    for name, values in zip(grids, points, strict=True):
        rows[name] = np.repeat(values.ravel(), len(background))
    return model.predict(rows).reshape(*points[0].shape, -1).mean(axis=-1)


def classic_recipe(
    model: Any, X: pd.DataFrame, pairs: list[tuple[str, str]] | None = None
) -> dict[tuple[str, str], float]:
    """Each pair's H2: 20 grid points, 500 background rows, and interpolation to all rows."""
    pairs = pairs or list(combinations(X.columns, 2))
    grid, background = classic_grid(X), classic_background(X)

    def at_rows(*names: str) -> np.ndarray:
        grids = {name: grid[name] for name in names}
        values = batched_dependence(model, background, grids)
        clamped = np.column_stack([X[name].clip(*grid[name][[0, -1]]) for name in names])
        return RegularGridInterpolator(list(grids.values()), values)(clamped)

    single = {name: at_rows(name) for name in {name for pair in pairs for name in pair}}
    found = {}
    for first, second in pairs:
        joint = at_rows(first, second)
        residual = np.var(joint - single[first] - single[second])
        found[first, second] = min(residual / np.var(joint), 1.0) if np.ptp(joint) > 1e-12 else 0.0
    return found
