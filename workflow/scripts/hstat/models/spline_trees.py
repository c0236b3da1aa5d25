"""`model_type: spline_trees`: smooth curves and surfaces, then trees on what they leave.

The smooth part is kept as steps, so the whole model is a sum of trees, and is explained exactly.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from threadpoolctl import ThreadpoolController

from hstat.arrays import Floats, Ints, coarsened
from hstat.models.ensemble import Ensemble, Link, Nodes, in_output, join_trees, sigmoid, softmax
from hstat.models.predictor import Predictor
from hstat.models.sklearn_trees import SklearnTrees
from hstat.models.smooth_fit import fit_smooth, working_residuals
from hstat.models.smooth_terms import MOST_LEVELS
from hstat.models.steps import bins_of_levels, bins_of_numbers, level_means

_BINS = 255
# More rows than this hardly change a smooth fit. The trees see them all.
_SMOOTH_ROWS = 40_000
_LIBRARIES = ThreadpoolController()


class _SplineTrees(BaseEstimator):
    """Takes a matrix of numbers, in which categories are codes from 0 and gaps are NaN."""

    def __init__(
        self,
        trees: str = "boosting",
        n_estimators: int = 100,
        max_depth: int | None = 3,
        learning_rate: float = 0.1,
        min_samples_leaf: int = 20,
        max_features: float = 1.0,
        design_effect: float = 1.0,
        categorical_features: Sequence[bool] | None = None,
        random_state: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.trees = trees
        self.n_estimators = n_estimators
        self.max_depth = max_depth
        self.learning_rate = learning_rate
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.design_effect = design_effect
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def as_predictor(self) -> Predictor:
        return _SplineTreesPredictor(self)

    def _fit(self, X: Any, y: Floats, weights: Floats | None, is_class: bool) -> Self:
        if self.trees not in ("boosting", "forest"):
            raise ValueError(f"`trees` must be boosting or forest, not {self.trees!r}.")
        if not (isinstance(self.design_effect, int | float) and self.design_effect >= 1):
            raise ValueError(f"`design_effect` must be 1 or more, not {self.design_effect!r}.")
        matrix = np.asarray(X, np.float64)
        self.n_features_in_ = matrix.shape[1]
        self.is_empty_ = np.isnan(matrix).all(axis=0)
        is_category = self.categorical_features or [False] * matrix.shape[1]
        weights = np.ones(len(y)) if weights is None else weights
        rows = self._smooth_rows(y, is_class)
        sample = np.asfortranarray(matrix[rows])
        self.bins_ = [
            bins_of_levels(matrix, column) if has_levels else bins_of_numbers(sample, column, _BINS)
            for column, has_levels in enumerate(is_category)
        ]
        # On one thread, since more would change the order of the sums, and so the last digits.
        with _LIBRARIES.limit(limits=1, user_api="blas"):
            self.constant_, self.steps_ = fit_smooth(
                sample,
                y[rows],
                weights[rows],
                self.bins_,
                is_category,
                is_class,
                self.design_effect,
            )
        score = self._smooth_score(matrix)
        for bins in self.bins_:
            if is_category[bins.column] and len(bins.edges) > MOST_LEVELS:
                residuals, curvature = working_residuals(y, score, is_class)
                self.steps_.append(
                    level_means(matrix, bins, residuals, curvature * weights[:, None])
                )
                score += self.steps_[-1].at(matrix)
        residuals, curvature = working_residuals(y, score, is_class)
        binned = self._binned(matrix)
        self.members_ = [
            self._fit_member(binned, coarsened(residual, residual.std()), weights * row_curvature)
            for residual, row_curvature in zip(residuals.T, coarsened(curvature.T, 1), strict=True)
        ]
        return self

    def _smooth_rows(self, y: Floats, is_class: bool) -> Ints:
        rows = np.random.default_rng(self.random_state).permutation(len(y))[:_SMOOTH_ROWS]
        one_of_each = [*y.argmax(axis=0), *y.argmin(axis=0)] if is_class else rows[:1]
        return np.union1d(rows, one_of_each)

    def _fit_member(self, binned: Floats, residuals: Floats, weights: Floats) -> Any:
        shared = ("max_depth", "min_samples_leaf", "random_state")
        settings = {key: getattr(self, key) for key in shared}
        settings["max_features"] = float(self.max_features)
        if self.trees == "forest":
            forest = ExtraTreesRegressor(self.n_estimators, n_jobs=self.n_jobs, **settings)
            # Threads would add the trees' predictions in varying order.
            return forest.fit(binned, residuals, weights).set_params(n_jobs=None)
        return HistGradientBoostingRegressor(
            max_iter=self.n_estimators,
            learning_rate=self.learning_rate,
            max_leaf_nodes=None,
            l2_regularization=1.0,
            early_stopping=False,
            **settings,
        ).fit(binned, residuals, None if (weights == 1).all() else weights)

    def _binned(self, matrix: Floats) -> Floats:
        """The trees split between bins. scikit-learn's own binning is slow with weights."""
        binned = np.empty(matrix.shape, order="F")
        for bins in self.bins_:
            found = bins.of(matrix)
            binned[:, bins.column] = np.where(found == bins.missing, np.nan, found)
        binned[:, self.is_empty_] = 0  # scikit-learn cannot bin a column of nothing but gaps
        return binned

    def _smooth_score(self, matrix: Floats) -> Floats:
        score = np.tile(self.constant_, (len(matrix), 1))
        for steps in self.steps_:
            score += steps.at(matrix)
        return score

    def _score(self, X: Any) -> Floats:
        matrix = np.asarray(X, np.float64)
        binned = self._binned(matrix)
        trees = np.column_stack([member.predict(binned) for member in self.members_])
        return self._smooth_score(matrix) + trees

    def _staged_scores(self, X: Any) -> Iterator[Floats]:
        """After each round of boosting."""
        matrix = np.asarray(X, np.float64)
        smooth, binned = self._smooth_score(matrix), self._binned(matrix)
        for trees in zip(*(member.staged_predict(binned) for member in self.members_), strict=True):
            yield smooth + np.column_stack(trees)


class SplineTreesRegressor(RegressorMixin, _SplineTrees):
    def fit(self, X: Any, y: Any, sample_weight: Floats | None = None) -> Self:
        return self._fit(X, np.asarray(y, np.float64)[:, None], sample_weight, is_class=False)

    def predict(self, X: Any) -> Floats:
        return self._score(X)[:, 0]

    def staged_predict(self, X: Any) -> Iterator[Floats]:
        return (score[:, 0] for score in self._staged_scores(X))


class SplineTreesClassifier(ClassifierMixin, _SplineTrees):
    def fit(self, X: Any, y: Any, sample_weight: Floats | None = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        scored = np.arange(len(self.classes_)) if len(self.classes_) > 2 else np.array([1])
        return self._fit(X, (codes[:, None] == scored) * 1.0, sample_weight, is_class=True)

    def decision_function(self, X: Any) -> Floats:
        score = self._score(X)
        return score[:, 0] if len(self.classes_) == 2 else score

    def predict_proba(self, X: Any) -> Floats:
        return _probabilities(self._score(X))

    def staged_predict_proba(self, X: Any) -> Iterator[Floats]:
        return map(_probabilities, self._staged_scores(X))

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def _probabilities(score: Floats) -> Floats:
    return sigmoid(np.hstack([-score, score])) if score.shape[1] == 1 else softmax(score.T).T


class _SplineTreesPredictor(Predictor):
    @cached_property
    def ensemble(self) -> Ensemble:
        smooth = [steps.as_tree() for steps in self.model.steps_]
        sizes = [np.array([len(nodes.left) for nodes in smooth], np.int64)]
        members = []
        for output, member in enumerate(self.model.members_):
            own = SklearnTrees(member).ensemble
            assert own is not None
            value = in_output(own.nodes.value[:, 0], output, len(self.model.members_))
            members.append(own.nodes._replace(threshold=self._unbinned(own.nodes), value=value))
            sizes.append(own.tree_sizes)
        nodes = join_trees([(nodes, {}) for nodes in (*smooth, *members)])[1]
        return Ensemble(np.concatenate(sizes), nodes, self._link)

    @property
    def _link(self) -> Link | None:
        if self.classes is None:
            return None
        return sigmoid if len(self.classes) == 2 else softmax

    def _unbinned(self, nodes: Nodes) -> Floats:
        """A threshold between two bins, as the value at which the lower one ends."""
        tops = [np.append(bins.edges, np.inf) for bins in self.model.bins_]
        counts = np.array([len(top) for top in tops])
        column = np.where(nodes.left >= 0, nodes.column, 0)
        lower = np.clip(nodes.threshold, 0, counts[column] - 1).astype(np.int64)
        return np.concatenate(tops)[(np.cumsum(counts) - counts)[column] + lower]
