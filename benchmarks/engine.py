"""The engine's speed, warm, from a fitted model to a DataFrame, beside its peers.

uv run --group benchmark python benchmarks/engine.py [TABLE ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import GradientBoostingClassifier

import hstat
from cases import (
    CASES,
    POOLED,
    REAL_CASES,
    Case,
    classic_background,
    default_model,
    forest,
    gems,
    print_table,
    seconds,
)
from peers import (
    SHAP_ROWS,
    require_agreement,
    some_pairs,
    time_classic,
    time_fast,
    time_recursion,
    time_shap,
    time_woodelf,
)

THREADS = 2
ALL_CASES = CASES | POOLED | REAL_CASES
Table = Iterator[list[str]]


@cache
def fitted(name: str) -> tuple[Any, pd.DataFrame]:
    return ALL_CASES[name].model(), ALL_CASES[name].data()[0]


def ours(
    function: Callable, model: Any, X: pd.DataFrame, repeats: int = 9, **options: Any
) -> float:
    options = {"threads": THREADS} | options
    if repeats > 1:  # one run is for long work, after others have loaded the kernels
        function(model, X, **options)
    return seconds(lambda: function(model, X, **options), repeats)


def uniform() -> Table:
    """Beside the tools that compute partial dependence, on independent features."""
    return _beside_dependence(CASES | POOLED)


def real() -> Table:
    """The same on tables with ties, skew and correlation."""
    return _beside_dependence(REAL_CASES)


def _beside_dependence(cases: dict[str, Case]) -> Table:
    tools = ["Classic", "scikit-learn", "woodelf", "hstat"]
    yield ["Case", "Model", "Rows x features", *tools, "Against the fastest"]
    for name, case in cases.items():
        model, X = fitted(name)
        own, theirs = ours(hstat.pairwise, model, X), [time_classic(model, X)]
        if case.estimator is not default_model:  # which the others cannot read
            theirs += [time_recursion(model, X), time_woodelf(model, X)]
        times = [f"{taken:.3g}" for taken in theirs] + ["-"] * (3 - len(theirs))
        yield [
            name,
            case.description,
            case.size,
            *times,
            f"{own:.3g}",
            f"{min(theirs) / own:.1f} times",
        ]


def others() -> Table:
    """Beside the tools that rank pairs by another quantity."""
    yield ["Case", f"SHAP, {SHAP_ROWS:,} rows", "`measure_interactions`", "hstat"]
    for name, case in (CASES | REAL_CASES).items():
        if case.estimator is not default_model:
            model, X = fitted(name)
            own = ours(hstat.pairwise, model, X, 5)
            times = (time_shap(model, X), time_fast(*case.data()), own)
            yield [name, *(f"{taken:.3g}" for taken in times)]


def statistics() -> Table:
    names = ["pairwise", "overall", "total", "threeway"]
    yield ["Case", *(f"`{name}`" for name in names), "`pairwise`, weighted"]
    for name in CASES:
        model, X = fitted(name)
        times = [ours(getattr(hstat, function), model, X, 3) for function in names]
        times.append(ours(hstat.pairwise, model, X, 3, weights=1 + X["x0"]))
        yield [name, *(f"{taken:.3g}" for taken in times)]


def scaling() -> Table:
    yield ["Case", "Ten times the rows take", "Two threads against one"]
    for name, case in CASES.items():
        model, X = fitted(name)
        usual, alone = (ours(hstat.pairwise, model, X, threads=n) for n in (2, 1))
        larger = ours(hstat.pairwise, model, case.data(10 * case.rows)[0], 1 if name == "L" else 3)
        yield [name, f"{larger / usual:.1f} times as long", f"{alone / usual:.2f} times as fast"]


def deep() -> Table:
    hstat.pairwise(*fitted("D"))
    yield [
        "Forest, unlimited depth",
        "Rows x features",
        "Fit, on two threads",
        "`pairwise`",
        "Share of the fit",
    ]
    for case in (
        Case("100 trees, gems", 54_000, 9, forest(100, None), source=gems),
        Case("100 trees", 20_000, 10, forest(100, None)),
        Case("20 trees", 100_000, 10, forest(20, None)),
    ):
        model, (X, y) = case.estimator().set_params(n_jobs=THREADS), case.data()
        fit, own = seconds(partial(model.fit, X, y)), ours(hstat.pairwise, model, X, 1)
        yield [case.description, case.size, f"{fit:.3g}", f"{own:.3g}", f"{own / fit:.2f}"]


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
    top = hstat.pairwise(model, X, pd_sample_size=len(rows)).iloc[0]
    s, t = top["feature_1"], top["feature_2"]
    residual = np.var(predicted(s, t) - predicted(s) - predicted(t))
    require_agreement("batched prediction", top["var_residual"], residual, 1e-9)
    own = ours(hstat.pairwise, model, X, 5, pd_sample_size=len(rows))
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
    every = (uniform, real, others, statistics, scaling, deep, link, compiling)
    tables = {one.__name__: one for one in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="|".join(tables), help="all by default")
    for name in parser.parse_args().names or tables:
        print_table(tables[name]())


if __name__ == "__main__":
    main()
