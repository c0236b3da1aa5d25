"""Compiling the numba kernels once, before several processes would each do it."""

import getpass
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock
from sklearn.tree import DecisionTreeClassifier

from hstat.engine.explainer import Explainer
from hstat.models.output import explain
from hstat.statistics.grid import feature_grid
from hstat.statistics.replicates import measure
from hstat.statistics.sampling import Sampling


def warm_up() -> None:
    """Run every kernel on a small model. Whoever comes second finds them in numba's cache."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((1000, 2)), columns=["a", "b"])
    tree = DecisionTreeClassifier(random_state=0).fit(X, random.integers(3, size=len(X)))
    grids = {place: feature_grid(X[name], 2) for place, name in enumerate(X)}
    with FileLock(Path(tempfile.gettempdir()) / f"hstat-compiling-{getpass.getuser()}.lock"):
        measure(Sampling(Explainer(explain(tree, X), X), 2, 0), None)
        measure(Sampling(Explainer(explain(tree, X, multiclass="max"), X), 2, 0), None, grids)
