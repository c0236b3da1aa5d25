"""Choosing the fastest engine that reproduces the model's own predictions."""

import dataclasses
import warnings
from functools import cached_property

import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.engine.axes import Columns, LevelAxis, find_axes, read_columns
from hstat.engine.base import Engine
from hstat.engine.grouped import GroupedEngine
from hstat.engine.parts import cut_into_parts
from hstat.engine.prediction import PredictionEngine
from hstat.engine.tree_link import TreeLinkEngine
from hstat.engine.tree_sum import TreeSumEngine
from hstat.engine.trees import Trees
from hstat.models.output import Output, TreeScore

_CHECKED_ROWS = 256
# Below this many leaves times rows, threads wait for each other longer than they work.
_WORK_FOR_THREADS = 10**8


class Explainer:
    """One output of one model, on one table."""

    def __init__(
        self, output: Output, X: pd.DataFrame, weights: Floats | None = None, threads: int = 1
    ) -> None:
        self.output, self.X, self.weights, self.threads = output, X, weights, threads
        self.features = output.groups.features(X)
        self._columns: Columns = []
        score = output.tree_score()
        self._trees = None if score is None else self._read_trees(score)

    @property
    def method(self) -> str:
        if self._trees is None:
            return "prediction"
        return "trees" if self._trees.link is None else "trees+link"

    @property
    def uses_all_rows(self) -> bool:
        return self.method == "trees"

    def has_levels(self, feature: int) -> bool:
        """Whether the model treats the feature as a category, though it may hold numbers."""
        name = self.features.columns[feature]
        if self._trees is None or name in self.output.groups.members:
            return False
        return isinstance(self._trees.axes[self.X.columns.get_loc(name)], LevelAxis)

    def exact_engine(self, sample: Ints, *, for_pairs: bool = False) -> Engine:
        """On all rows where f is a sum over trees, and otherwise on the sample."""
        return self.engine(None if self.uses_all_rows else sample, for_pairs=for_pairs)

    def engine(self, sample: Ints | None, *, for_pairs: bool = False) -> Engine:
        """On the rows at the given positions, or on all."""
        engine = self._engine_of_columns(sample, for_pairs)
        if not self.output.groups.members:
            return engine
        features = self.features if sample is None else self.features.iloc[sample]
        return GroupedEngine(engine, self.output.groups, features)

    def _engine_of_columns(self, sample: Ints | None, for_pairs: bool) -> Engine:
        rows, weights, columns, trees = self.X, self.weights, self._columns, self._trees
        if sample is not None:
            rows, columns = rows.iloc[sample], [column[sample] for column in columns]
            weights = None if weights is None else weights[sample]
        if trees is None:
            return PredictionEngine(self.output, rows, weights, self.threads)
        if trees.link is not None:
            return TreeLinkEngine(trees, columns, rows, weights, self.threads)
        threads = self.threads if trees.leaf_count * len(rows) > _WORK_FOR_THREADS else 1
        return TreeSumEngine(trees, columns, rows, weights, threads, for_pairs)

    @cached_property
    def prediction(self) -> Floats:
        """f at all rows."""
        return self.predict(self.X)

    def predict(self, rows: pd.DataFrame) -> Floats:
        """f at rows whose levels, and features with missing values, all occur in the table."""
        if self._trees is None:
            return self.output.predict(rows)
        score = self._trees.score(read_columns(self._trees.axes, rows), self.threads)
        return score if self._trees.link is None else self._trees.link(score)

    def _read_trees(self, score: TreeScore) -> Trees | None:
        model = self.output.model
        ensemble = model.predictor.ensemble
        assert ensemble is not None
        axes, feature_of = find_axes(model, ensemble, self.X)
        self._columns = read_columns(axes, self.X)
        unusual = [np.flatnonzero(~np.isfinite(column))[:4] for column in self._columns]
        has_missing = [len(rows) > 0 for rows in unusual]
        parts = cut_into_parts(
            ensemble, score.values, axes, feature_of, has_missing, len(self.X), self.threads
        )
        trees = Trees(axes, parts, np.zeros((len(score.values), 1)), score.link)
        spaced = np.linspace(0, len(self.X) - 1, _CHECKED_ROWS).astype(np.int64)
        checked = np.unique(np.concatenate([spaced, *unusual]))
        return self._checked(trees, score, checked, 1e-5 if ensemble.predicts_float32 else 1e-10)

    def _checked(
        self, trees: Trees, score: TreeScore, rows: Ints, tolerance: float
    ) -> Trees | None:
        """The trees with their constant, if they give what the model gives on these rows."""
        frame = self.X.iloc[rows]
        # A scikit-learn forest installs every warning filter anew for each tree, which takes it
        # longer than to predict.
        with warnings.catch_warnings():
            warnings.resetwarnings()
            warnings.simplefilter("ignore")
            own = score.predict(frame)
        sums = trees.score([column[rows] for column in self._columns], 1)
        if own.shape == sums.shape:
            offset = (own - sums).mean(axis=1, keepdims=True)
            agree = _close(sums + offset, own, tolerance)
            if agree and trees.link is not None:
                agree = _close(trees.link(own), self.output.predict(frame), tolerance)
            if agree:
                return dataclasses.replace(trees, offset=offset)
        warnings.warn(
            f"The trees of this {type(self.output.model.predictor.model).__name__} do not "
            "reproduce its predictions, so hstat predicts on a sample of the rows instead.",
            stacklevel=2,
        )
        return None


def _close(ours: Floats, own: Floats, tolerance: float) -> bool:
    return bool(np.abs(ours - own).max() <= tolerance * np.abs(own).max())
