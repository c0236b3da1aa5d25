"""Models that hold tree models: Pipelines, bagging, voting, calibration, a transformed target."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import ensemble
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import RFE
from sklearn.pipeline import Pipeline

from hstat.arrays import Floats, Ints
from hstat.models.ensemble import Ensemble, Link, both_classes, join_ensembles
from hstat.models.predictor import Form, Obstacle, Predictor, unchanged
from hstat.models.sklearn_trees import SklearnTrees

Reader = Callable[[Any], Predictor]


def read_wrapper(model: Any, read: Reader) -> Predictor | None:
    """The wrapper's predictor, if all that it holds are tree models."""

    def member(estimator: Any) -> Predictor:
        predictor = read(estimator)
        predictor.form = unchanged
        return predictor

    wrapper: _Wrapper
    if isinstance(model, Pipeline):
        # Resamplers act only during the fit.
        steps = [
            s
            for _, s in model.steps[:-1]
            if hasattr(s, "transform") and not hasattr(s, "fit_resample")
        ]
        names = ", ".join(type(step).__name__ for step in steps)
        wrapper = AfterSteps(model, member(model.steps[-1][1]), [s.transform for s in steps], names)
    elif isinstance(model, RFE):
        wrapper = AfterSteps(model, member(model.estimator_), [model.transform])
    elif hasattr(model, "best_estimator_"):  # another library's search
        wrapper = AfterSteps(model, member(model.best_estimator_), [])
    elif isinstance(model, ensemble.BaggingClassifier | ensemble.BaggingRegressor):
        wrapper = _Bagging(model, list(map(member, model.estimators_)))
    elif isinstance(model, ensemble.VotingClassifier | ensemble.VotingRegressor):
        weights = np.ones(len(model.estimators)) if model.weights is None else model.weights
        kept = np.compress([estimator != "drop" for _, estimator in model.estimators], weights)
        wrapper = _Mean(model, list(map(member, model.estimators_)), kept)
    elif isinstance(model, CalibratedClassifierCV):
        wrapper = _Calibrated(model, [member(c.estimator) for c in model.calibrated_classifiers_])
    elif isinstance(model, TransformedTargetRegressor):
        wrapper = _TransformedTarget(model, [member(model.regressor_)])
    else:
        return None
    return None if any(type(one) is Predictor for one in wrapper.members) else wrapper


class _Wrapper(Predictor):
    """Its trees' columns are those of its members, side by side."""

    has_steps = True

    def __init__(self, model: Any, members: list[Predictor]) -> None:
        super().__init__(model)
        self.members = members

    @property
    def full_name(self) -> str:
        inner = dict.fromkeys(member.full_name for member in self.members)
        return f"{self.name}: {', '.join(inner)}"

    @property
    def columns_without_levels(self) -> list[str]:
        return [name for member in self.members for name in member.columns_without_levels]

    @property
    def obstacle(self) -> Obstacle:
        unread = (member.obstacle for member in self.members if member.ensemble is None)
        return next(unread, Obstacle("mixing_step", self.step_names))

    @property
    def step_names(self) -> str:
        names = (member.step_names for member in self.members if isinstance(member, _Wrapper))
        return ", ".join(dict.fromkeys(filter(None, names)))

    @property
    def tree_column_count(self) -> int:
        return int(self._first_columns[-1])

    def tree_columns(self, frame: Any, wanted: Ints) -> Floats:
        starts = self._first_columns
        pieces = [
            member.tree_columns(rows, wanted[(start <= wanted) & (wanted < stop)] - start)
            for member, rows, start, stop in zip(
                self.members, self._inputs(frame), starts, starts[1:], strict=False
            )
        ]
        return pieces[0] if len(pieces) == 1 else np.concatenate(pieces)

    def _inputs(self, frame: Any) -> Any:
        """What each member is given."""
        return [self.form(frame)] * len(self.members)

    @cached_property
    def _first_columns(self) -> Ints:
        return np.cumsum([0, *(member.tree_column_count for member in self.members)])


class AfterSteps(_Wrapper):
    """One model, which gets what some steps make of the input."""

    def __init__(self, model: Any, last: Predictor, steps: Sequence[Form], names: str = "") -> None:
        super().__init__(model, [last])
        self.last, self._steps, self._names = last, steps, names

    @property
    def classes(self) -> list[Any] | None:
        return self.last.classes

    @property
    def has_probabilities(self) -> bool:
        return self.last.has_probabilities

    @property
    def has_raw_score(self) -> bool:
        return self.last.has_raw_score

    @property
    def predicts_labels(self) -> bool:
        return self.last.predicts_labels

    def raw_score(self, frame: Any) -> Floats:
        return self.last.raw_score(*self._inputs(frame))

    def summed_score(self, frame: Any) -> Floats:
        return self.last.summed_score(*self._inputs(frame))

    @cached_property
    def ensemble(self) -> Ensemble | None:
        return self.last.ensemble

    @property
    def step_names(self) -> str:
        return ", ".join(filter(None, [self._names, super().step_names]))

    def _inputs(self, frame: Any) -> Any:
        rows = self.form(frame)
        for step in self._steps:
            rows = step(rows)
        return [rows]


class _Mean(_Wrapper):
    """A mean of the members' responses: one sum of trees, or a link of one score each."""

    def __init__(self, model: Any, members: list[Predictor], weights: Any = None) -> None:
        super().__init__(model, members)
        weights = np.ones(len(members)) if weights is None else np.asarray(weights, np.float64)
        self._shares = weights / weights.sum()

    @property
    def has_raw_score(self) -> bool:
        return False

    def summed_score(self, frame: Any) -> Floats:
        if self._is_sum:
            return self.response(frame)
        inputs = zip(self.members, self._inputs(frame), strict=True)
        return np.concatenate([member.summed_score(rows) for member, rows in inputs])

    @cached_property
    def ensemble(self) -> Ensemble | None:
        read = [member.ensemble for member in self.members if member.ensemble is not None]
        if len(read) < len(self.members):
            return None
        columns = [self._columns_of(place) for place in range(len(read))]
        if self._is_sum:
            return join_ensembles(read, columns, self._shares)
        ends = np.cumsum([one.nodes.value.shape[1] for one in read])[:-1]
        links = [self._link_of(place, one.link) for place, one in enumerate(read)]

        def link(scores: Floats) -> Floats:
            parts = zip(self._shares, links, np.split(scores, ends), strict=True)
            return reduce(np.add, (share * response(score) for share, response, score in parts))

        return replace(join_ensembles(read, columns, None), link=link)

    @property
    def _is_sum(self) -> bool:
        return all(member.ensemble and member.ensemble.link is None for member in self.members)

    def _columns_of(self, place: int) -> Ints:
        return np.arange(*self._first_columns[place : place + 2])

    def _link_of(self, place: int, own: Link | None) -> Link:
        """From a member's score to its part in the mean."""
        response = own or unchanged
        return response if self.classes is None else lambda score: both_classes(response(score))


class _Bagging(_Mean):
    """Each member takes some of the columns."""

    @cached_property
    def _shares_columns(self) -> bool:
        """Whether all members see a column alike, so that one copy of it serves them all."""
        return all(
            isinstance(member, SklearnTrees) and not member.has_categories
            for member in self.members
        )

    @property
    def tree_column_count(self) -> int:
        return self.model.n_features_in_ if self._shares_columns else super().tree_column_count

    def tree_columns(self, frame: Any, wanted: Ints) -> Floats:
        if self._shares_columns:
            return self.members[0].tree_columns(self._matrix(frame), wanted)
        return super().tree_columns(frame, wanted)

    def _columns_of(self, place: int) -> Ints:
        shared = self.model.estimators_features_[place]
        return shared if self._shares_columns else super()._columns_of(place)

    def _inputs(self, frame: Any) -> Any:
        matrix = self._matrix(frame)
        return (matrix[:, columns] for columns in self.model.estimators_features_)

    def _matrix(self, frame: Any) -> Any:
        rows = self.form(frame)
        return rows.tocsr() if sparse.issparse(rows) else np.asarray(rows)


class _Calibrated(_Mean):
    _is_sum = False

    def _link_of(self, place: int, own: Link | None) -> Link:
        """scikit-learn calibrates a stand-in, which returns the scores that it is given."""
        calibrated = copy.copy(self.model.calibrated_classifiers_[place])
        by_decision = hasattr(calibrated.estimator, "decision_function")
        probabilities = super()._link_of(place, own)
        stand_in = _GivenDecisions(probabilities) if by_decision else _GivenProbabilities()
        stand_in.classes_ = calibrated.estimator.classes_
        calibrated.estimator = stand_in
        before = unchanged if by_decision else probabilities
        return lambda score: _by_rows(calibrated.predict_proba, before(score))


class _GivenDecisions(ClassifierMixin, BaseEstimator):
    """It has both methods, since versions of scikit-learn differ on which they prefer."""

    def __init__(self, link: Link) -> None:
        self.link = link

    def predict_proba(self, scores: Floats) -> Floats:
        return self.link(scores.T).T

    def decision_function(self, scores: Floats) -> Floats:
        return scores[:, 0] if scores.shape[1] == 1 else scores


class _GivenProbabilities(ClassifierMixin, BaseEstimator):
    def predict_proba(self, probabilities: Floats) -> Floats:
        return probabilities


class _TransformedTarget(_Mean):
    _is_sum = False

    def _link_of(self, place: int, own: Link | None) -> Link:
        response = super()._link_of(place, own)
        return lambda score: _by_rows(self.model.transformer_.inverse_transform, response(score))


def _by_rows(function: Callable[[Floats], Any], scores: Floats) -> Floats:
    """Apply a function of (rows, outputs) to scores whose first axis is the output."""
    result = np.asarray(function(scores.reshape(len(scores), -1).T), np.float64)
    return result.T.reshape(-1, *scores.shape[1:])
