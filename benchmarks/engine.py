"""The engine's speed, warm, from a fitted model to a DataFrame, beside its peers.

uv run --group benchmark python benchmarks/engine.py [TABLE ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.inspection import partial_dependence
from woodelf.pdp import woodelf_pdp_joint

import hstat
from cases import (
    CASES,
    Case,
    batched_dependence,
    classic_background,
    classic_grid,
    classic_recipe,
    forest,
    print_table,
    seconds,
)
from hstat.api.analysis import analyse

THREADS = 2
# The peers that work pair by pair are timed on a few pairs, and scaled up.
TIMED_PAIRS = 6
Table = Iterator[list[str]]


@cache
def fitted(name: str) -> tuple[Any, pd.DataFrame]:
    return CASES[name].model(), CASES[name].data()[0]


def ours(
    function: Callable, model: Any, X: pd.DataFrame, repeats: int = 9, **options: Any
) -> float:
    options = {"threads": THREADS} | options
    function(model, X, **options)
    return seconds(lambda: function(model, X, **options), repeats)


def some_pairs(X: pd.DataFrame) -> tuple[list[tuple[str, str]], float]:
    """Evenly spaced over all pairs, and the factor that scales their time up."""
    pairs = list(combinations(X.columns, 2))
    chosen = np.linspace(0, len(pairs) - 1, TIMED_PAIRS).astype(int)
    return [pairs[place] for place in chosen], len(pairs) / TIMED_PAIRS


def surface(model: Any, X: pd.DataFrame, grids: dict[str, np.ndarray]) -> np.ndarray:
    """Our PD, over the rows of X, on a peer's grid."""
    points = {X.columns.get_loc(name): pd.Series(values) for name, values in grids.items()}
    return analyse(model, X).sampling().curve_engine.on_grids([tuple(points)], points)[0][0]


def require_agreement(peer: str, found: np.ndarray, expected: np.ndarray, tolerance: float) -> None:
    error = np.abs(found - expected).max() / np.abs(expected).max()
    if not error <= tolerance:
        sys.exit(f"hstat and {peer} disagree, by {error:.1e} of the largest value.")


def time_classic(model: Any, X: pd.DataFrame) -> float:
    pairs, factor = some_pairs(X)
    grid, background = classic_grid(X), classic_background(X)
    grids = {name: grid[name] for name in pairs[0]}
    theirs = batched_dependence(model, background, grids)
    require_agreement("batched prediction", surface(model, background, grids), theirs, 1e-9)
    return factor * seconds(lambda: classic_recipe(model, X, pairs))


def time_recursion(model: Any, X: pd.DataFrame) -> float:
    """It weighs branches by their training rows, which is another quantity: nothing to compare."""
    pairs, factor = some_pairs(X)
    grid = classic_grid(X)

    def surfaces() -> None:
        for pair in pairs:
            values = {name: grid[name] for name in pair}
            partial_dependence(model, X, list(pair), custom_values=values, method="recursion")

    return factor * seconds(surfaces, 3)


def time_woodelf(model: Any, X: pd.DataFrame) -> float:
    found = []
    taken = seconds(lambda: found.extend(woodelf_pdp_joint(model, X, k=20, verbose=False)))
    pair = ("x0", "x1")
    values, first, second = (by_pair[pair] for by_pair in found)
    theirs = pd.Series(values).groupby([first, second]).first().unstack()
    grids = {"x0": theirs.index.to_numpy(), "x1": theirs.columns.to_numpy()}
    require_agreement("woodelf", surface(model, X, grids), theirs.to_numpy(), 1e-4)
    if taken > 20:
        return taken
    return seconds(lambda: woodelf_pdp_joint(model, X, k=20, verbose=False), 3)


def peers() -> Table:
    yield [
        "Case",
        "Model",
        "Rows x features",
        "Classic",
        "scikit-learn",
        "woodelf",
        "hstat",
        "Against the fastest",
    ]
    for name, case in CASES.items():
        model, X = fitted(name)
        own = ours(hstat.pairwise, model, X)
        theirs = [timer(model, X) for timer in (time_classic, time_recursion, time_woodelf)]
        times = [f"{taken:.3g}" for taken in (*theirs, own)]
        size = f"{case.rows:,} x {case.features}"
        yield [name, case.description, size, *times, f"{min(theirs) / own:.1f} times"]


def statistics() -> Table:
    names = ["pairwise", "overall", "total", "threeway"]
    yield ["Case", *(f"`{name}`" for name in names), "`pairwise`, weighted"]
    for name in CASES:
        model, X = fitted(name)
        times = [ours(getattr(hstat, function), model, X, 5) for function in names]
        times.append(ours(hstat.pairwise, model, X, 5, weights=1 + X["x0"]))
        yield [name, *(f"{taken:.3g}" for taken in times)]


def scaling() -> Table:
    yield ["Case", "Ten times the rows take", "Two threads against one"]
    for name, case in CASES.items():
        model, X = fitted(name)
        usual, alone = (ours(hstat.pairwise, model, X, threads=n) for n in (2, 1))
        larger = ours(hstat.pairwise, model, case.data(10 * case.rows)[0], 3)
        yield [name, f"{larger / usual:.1f} times as long", f"{alone / usual:.2f} times as fast"]


def deep() -> Table:
    yield ["Forest, 100 trees, unlimited", "Fit, on two threads", "`pairwise`"]
    for rows in (20_000, 100_000):
        case = Case("", rows, 10, forest(100, None))
        model, (X, y) = case.estimator().set_params(n_jobs=THREADS), case.data()
        fit = seconds(lambda: model.fit(X, y))  # noqa: B023
        yield [f"{rows:,} x 10", f"{fit:.3g}", f"{seconds(lambda: hstat.pairwise(model, X)):.3g}"]  # noqa: B023


def link() -> Table:
    """Case M's size as a classifier, on the probability scale, at 500 rows' own values."""
    yield ["Boosted classifier, 500 rows", "Batched prediction", "hstat", "Against it"]
    X, y = CASES["M"].data()
    settings = CASES["M"].estimator().get_params()
    settings = {key: settings[key] for key in ("n_estimators", "max_depth", "subsample")}
    model = GradientBoostingClassifier(**settings, random_state=0).fit(X, y > y.median())
    rows = classic_background(X)
    pairs, factor = some_pairs(X)

    def predicted(*names: str) -> np.ndarray:
        altered = pd.DataFrame(np.tile(rows, (len(rows), 1)), columns=X.columns)
        altered[list(names)] = np.repeat(rows[list(names)].to_numpy(), len(rows), axis=0)
        return model.predict_proba(altered)[:, 1].reshape(len(rows), -1).mean(axis=1)

    theirs = factor * seconds(lambda: [predicted(*pair) for pair in pairs])
    top = hstat.pairwise(model, X).iloc[0]
    s, t = top["feature_1"], top["feature_2"]
    residual = np.var(predicted(s, t) - predicted(s) - predicted(t))
    require_agreement("batched prediction", top["var_residual"], residual, 1e-9)
    own = ours(hstat.pairwise, model, X, 5)
    yield ["200 trees, 20 features", f"{theirs:.3g}", f"{own:.3g}", f"{theirs / own:.0f} times"]


def compiling() -> Table:
    yield ["Compiling", "First time", "Afterwards"]
    code = (
        "from hstat.pipeline.compiling import warm_up; import cases; print(cases.seconds(warm_up))"
    )
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"NUMBA_CACHE_DIR": empty, "PYTHONPATH": sys.path[0]}
        command = [sys.executable, "-c", code]
        times = [float(subprocess.check_output(command, env=environment)) for _ in range(2)]
    yield ["All kernels", *(f"{taken:.2g}" for taken in times)]


def main() -> None:
    tables = {one.__name__: one for one in (peers, statistics, scaling, deep, link, compiling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="|".join(tables), help="all by default")
    for name in parser.parse_args().names or tables:
        print_table(tables[name]())


if __name__ == "__main__":
    main()
