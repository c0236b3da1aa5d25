"""Choosing the fastest engine that reproduces the model's own predictions."""

import dataclasses
import warnings
from collections.abc import Mapping, Sequence
from functools import cached_property

import joblib
import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints, agree, distinct_values, places_among, spaced_rows, taken
from hstat.engine.axes import Columns, find_axes, read_columns
from hstat.engine.base import Engine, row_shares
from hstat.engine.grouped import GroupedEngine
from hstat.engine.parts import cut_into_parts
from hstat.engine.prediction import PredictionEngine
from hstat.engine.samples import Sample, draw
from hstat.engine.tracing import trace
from hstat.engine.tree_link import TreeLinkEngine
from hstat.engine.tree_sum import TreeSumEngine
from hstat.engine.trees import Trees
from hstat.errors import HstatError
from hstat.models.output import Output, TreeScore
from hstat.models.predictor import Obstacle

# Below this many leaves times rows, threads wait for each other longer than they work.
_WORK_FOR_THREADS = 10**8


class Explainer:
    """One output of one model, on one table."""

    def __init__(
        self,
        output: Output,
        X: pd.DataFrame,
        weights: Floats | None = None,
        threads: int = 1,
        grids: Mapping[int, pd.Series] | None = None,
    ) -> None:
        """`grids` holds the values beyond the table's own at which PD will be asked for."""
        self.output, self.X, self.weights, self.threads = output, X, weights, threads
        self.features = output.groups.features(X)
        self._columns: Columns = []
        found = self._read_trees(self._with_values(grids or {}))
        self._trees = found if isinstance(found, Trees) else None
        self.obstacle = found if isinstance(found, Obstacle) else None
        if self._trees is None:
            self._require_rows_apart()

    @property
    def method(self) -> str:
        if self._trees is None:
            return "prediction"
        return "trees" if self._trees.link is None else "trees+link"

    @property
    def uses_all_rows(self) -> bool:
        return self.method == "trees"

    def covers(self, grids: Mapping[int, pd.Series]) -> bool:
        """Whether the table's own values are enough to know the model on these grids."""
        return self._with_values(grids) is self.X

    def engine(
        self,
        sample: Ints | None,
        weights: Floats | None = None,
        *,
        for_pairs: bool = False,
        only: Sequence[int] | None = None,
    ) -> Engine:
        """On the rows at the given positions, or on all. `only` names the features that matter.

        `weights` take the place of the sample's case weights.
        """
        groups = self.output.groups
        members = list(groups.columns_by_feature(self.X).values())
        columns = None if only is None else [column for s in only for column in members[s]]
        engine = self._engine_of_columns(sample, weights, for_pairs, columns)
        if not groups.members:
            return engine
        features = self.features if sample is None else self.features.iloc[sample]
        return GroupedEngine(engine, groups, features)

    def draw(self, size: int, random: np.random.Generator) -> Sample:
        """Half of the sample goes by the rows' weights, and half to the rows of rare leaves."""
        shares = row_shares(len(self.X), self.weights)
        needs = shares + self._rarity if size < len(shares) else shares
        return draw(self._order, shares, needs, size, random)

    @cached_property
    def _order(self) -> Ints:
        """Rows with like raw scores lie together."""
        assert self._trees is not None
        score = self._trees.score(self._columns, self.threads)
        return np.lexsort([score.max(axis=0), score.argmax(axis=0)])

    @cached_property
    def _rarity(self) -> Floats:
        assert self._trees is not None
        rarity = self._trees.rarity(self._columns, self.threads)
        return rarity / (rarity.sum() or 1)

    def _engine_of_columns(
        self,
        sample: Ints | None,
        weights: Floats | None,
        for_pairs: bool,
        only: Sequence[int] | None,
    ) -> Engine:
        rows, columns, trees = self.X, self._columns, self._trees
        if weights is None and self.weights is not None:
            weights = self.weights if sample is None else self.weights[sample]
        if sample is not None:
            rows, columns = rows.iloc[sample], [column[sample] for column in columns]
        if trees is None:
            return PredictionEngine(self.output, rows, weights, self.threads, only)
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

    def _with_values(self, grids: Mapping[int, pd.Series]) -> pd.DataFrame:
        """The table, and below it copies of its first row with the values that it lacks."""
        model, further = self.output.model, []
        for grid in grids.values() if model.predictor.ensemble is not None else ():
            if grid.name in self.output.groups.members:
                continue
            column = self.X[grid.name]
            is_number = column.dtype.kind in "biuf" and grid.name not in model.coded_features
            if is_number and model.takes_any_number:
                new = grid[grid.isna() & (not grid.hasnans or not column.hasnans)]
            else:
                new = grid[places_among(distinct_values(column), grid) < 0]
            if len(new):
                rows = self.X.iloc[[0] * len(new)].reset_index(drop=True)
                rows[grid.name] = taken(new)
                further.append(rows)
        return pd.concat([self.X, *further], ignore_index=True) if further else self.X

    def _read_trees(self, known: pd.DataFrame) -> Trees | Obstacle:
        model, score = self.output.model, self.output.tree_score()
        predictor = model.predictor
        if predictor.refusal or score is None or predictor.ensemble is None:
            return predictor.refusal or predictor.obstacle
        if predictor.has_steps:
            view = trace(model, predictor.ensemble, known, self.threads)
        else:
            view = find_axes(model, predictor.ensemble, known)
        if view is None:
            return predictor.obstacle
        ensemble, axes, feature_of = view
        columns = read_columns(axes, known)
        unusual = [np.flatnonzero(~np.isfinite(column))[:4] for column in columns]
        has_missing = [len(rows) > 0 for rows in unusual]
        values = score.values(ensemble)
        parts = cut_into_parts(
            ensemble, values, axes, feature_of, has_missing, len(self.X), self.threads
        )
        trees = Trees(axes, parts, np.zeros((len(values), 1)), score.link)
        self._columns = [column[: len(self.X)] for column in columns]
        rows = np.unique(np.concatenate([spaced_rows(len(self.X)), *unusual]))
        sums = trees.score([column[rows] for column in columns], 1)
        tolerance = 1e-5 if ensemble.predicts_float32 else 1e-10
        offset = self._offset(score, known.iloc[rows], sums, tolerance)
        if offset is None:
            return Obstacle("mismatch", predictor.name)
        return dataclasses.replace(trees, offset=offset)

    def _offset(
        self, score: TreeScore, rows: pd.DataFrame, sums: Floats, tolerance: float
    ) -> Floats | None:
        """The trees' constant, if with it they give what the model gives on these rows."""
        # A scikit-learn forest installs every warning filter anew for each tree, which takes it
        # longer than to predict. So does waiting for its threads.
        with warnings.catch_warnings(), joblib.parallel_config(backend="sequential"):
            warnings.resetwarnings()
            warnings.simplefilter("ignore")
            own = score.predict(rows)
        if own.shape != sums.shape:
            return None
        offset = (own - sums).mean(axis=1, keepdims=True)
        holds = agree(sums + offset, own, tolerance) and (
            score.link is None or agree(score.link(own), self.output.predict(rows), tolerance)
        )
        return offset if holds else None

    def _require_rows_apart(self) -> None:
        """Altered rows reach the model in other company, and under another index."""
        rows = self.X.iloc[spaced_rows(len(self.X))]
        some = np.arange(len(rows))[::-2]
        rebuilt = pd.DataFrame({name: taken(column, some) for name, column in rows.items()})
        if not agree(self.output.predict(rebuilt), self.output.predict(rows)[:, some], 1e-4):
            raise HstatError(
                "The model's output for a row changes with the other rows, with the index, or by "
                "chance, so it has no partial dependence. Give a model that uses only a row's "
                "own values."
            )
