"""Timing the other tools that people use to find interactions. Each function returns seconds.

The slow ones are timed on some pairs, trees or rows, and scaled up to all.
"""

import copy
import sys
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import partial_dependence

from cases import batched_dependence, classic_background, classic_grid, classic_recipe, seconds
from hstat.api.analysis import analyse

TIMED_PAIRS = 6
TIMED_DEEP_TREES = 4
SHAP_ROWS = 1000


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
    """Its surfaces are means over all rows, as ours are."""
    from woodelf.pdp import woodelf_pdp_joint

    model, factor = _some_trees(model)
    # scikit-learn's trees compare in float32 and woodelf does not, which would show at ties.
    X, found = X.astype(np.float32).astype(np.float64), []
    taken = seconds(lambda: found.extend(woodelf_pdp_joint(model, X, k=20, verbose=False)))
    pair = tuple(X.columns[:2])
    values, first, second = (by_pair[pair] for by_pair in found)
    theirs = pd.Series(values).groupby([first, second]).first().unstack()
    grids = {pair[0]: theirs.index.to_numpy(), pair[1]: theirs.columns.to_numpy()}
    require_agreement("woodelf", surface(model, X, grids), theirs.to_numpy(), 1e-4)
    return factor * min(taken, seconds(lambda: woodelf_pdp_joint(model, X, k=20, verbose=False)))


def _some_trees(model: Any) -> tuple[Any, float]:
    """Of a forest of unlimited depth a few trees, and the factor that scales their time up."""
    if not isinstance(model, RandomForestRegressor) or model.max_depth is not None:
        return model, 1
    smaller = copy.copy(model).set_params(n_estimators=TIMED_DEEP_TREES)
    smaller.estimators_ = model.estimators_[:TIMED_DEEP_TREES]
    return smaller, model.n_estimators / TIMED_DEEP_TREES


def time_shap(model: Any, X: pd.DataFrame) -> float:
    """SHAP interaction values, for a sample of `SHAP_ROWS` rows as is usual, and not for all."""
    from shap import TreeExplainer

    setup = seconds(lambda: TreeExplainer(model), 3)
    explainer, wanted, rows = TreeExplainer(model), min(SHAP_ROWS, len(X)), 4
    while True:
        taken = seconds(partial(explainer.shap_interaction_values, X.iloc[:rows]))
        if taken > 0.4 or rows == wanted:
            return setup + taken * wanted / rows
        rows = min(4 * rows, wanted)


def time_fast(X: pd.DataFrame, y: pd.Series) -> float:
    """interpret's FAST scores the pairs on the data. The additive fit before it is not timed."""
    from interpret.utils import measure_interactions

    measure_interactions(X.iloc[:100], y.iloc[:100], objective="rmse")
    return seconds(lambda: measure_interactions(X, y, objective="rmse"))
