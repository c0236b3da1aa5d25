"""The arguments that every Python function takes, checked and turned into an explainer."""

import inspect
import warnings
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd

from hstat.arrays import Floats, Ints
from hstat.engine.explainer import Explainer
from hstat.errors import HstatError, did_you_mean, listed
from hstat.models.forms import match_as_given
from hstat.models.groups import FeatureGroups
from hstat.models.output import Output, explain
from hstat.models.xgboost_checks import require_no_marker
from hstat.statistics.grid import given_grid, model_grid, sample_size
from hstat.statistics.sampling import Sampling
from hstat.statistics.verdicts import Evidence

# The models of which the user has been told that they go by prediction.
_TOLD: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()


@dataclass(frozen=True)
class Analysis:
    output: Output
    X: pd.DataFrame  # the model's columns
    weights: Floats | None
    kept: Ints | None  # the positions of X's rows among those given, if some had no weight
    given_rows: int
    pd_sample_size: int | str
    random_state: int
    threads: int
    grids: Mapping[int, pd.Series] | None = None

    @cached_property
    def features(self) -> pd.DataFrame:
        """As they are reported: a feature group is one column."""
        return self.output.groups.features(self.X)

    @cached_property
    def explainer(self) -> Explainer:
        explainer = Explainer(self.output, self.X, self.weights, self.threads, self.grids)
        model = self.output.model.predictor.model
        if explainer.obstacle and id(model) not in _TOLD:
            with suppress(TypeError):  # a built-in function takes no weak reference
                _TOLD[id(model)] = model
            warn(
                f"hstat goes by prediction, on at most {sample_size(self.pd_sample_size):,} rows "
                f"(`pd_sample_size`), because {explainer.obstacle}."
            )
        return explainer

    def sampling(self, *, for_pairs: bool = False, only: Sequence[int] | None = None) -> Sampling:
        settings = (self.pd_sample_size, self.random_state)
        return Sampling(self.explainer, *settings, for_pairs=for_pairs, only=only)

    def for_headline(self) -> Self:
        """For a statistic that sums over the outputs."""
        return replace(self, output=self.output.in_common_units(self.X, self.weights))

    @property
    def described(self) -> dict[str, str]:
        output = self.output
        return {"output": output.label, "scale": output.scale, "method": self.explainer.method}

    def by_row(self, values: Any, name: str) -> pd.Series:
        """An argument with one value for each row that was given, for the rows that count.

        It may also be the name of one of X's columns.
        """
        if pd.api.types.is_scalar(values) and values in self.X.columns:
            return self.X[values]
        if np.shape(values) != (self.given_rows,):
            raise HstatError(
                f"`{name}` has the shape {np.shape(values)}, but X has {self.given_rows} rows."
            )
        column = values.to_pandas() if hasattr(values, "to_pandas") else pd.Series(values)
        return column.iloc[slice(None) if self.kept is None else self.kept]

    def target(self, y: Any) -> pd.Series:
        """The true values of the rows, if they are what the model predicts."""
        model = self.output.model
        if model.classes is None and len(self.output.names) > 1:
            raise HstatError("The model has several outputs. Pass a function that returns one.")
        target = self.by_row(y, "y").rename("y")
        if target.hasnans:
            raise HstatError("`y` has missing values. Leave those rows out.")
        if model.classes is None and not pd.api.types.is_numeric_dtype(target):
            raise HstatError("The model predicts numbers, but `y` does not hold numbers.")
        return target

    def evidence(self, y: Any, groups: Any, time: Any, dependence: str) -> Evidence:
        """The test of every pair on the data."""
        from hstat.statistics.evidence import pair_evidence, scale_for

        target = self.target(y)
        self.output.model.for_target(target)  # refuses other classes than the model's
        return pair_evidence(
            self.X,
            target,
            scale=scale_for(self.output),
            weights=self.weights,
            groups=None if groups is None else self.by_row(groups, "groups"),
            time=None if time is None else self.by_row(time, "time"),
            dependence=dependence,
            feature_groups=self.output.groups.members,
            threads=self.threads,
        )

    def positions(self, features: Any) -> tuple[int, ...]:
        """One feature or two, each by its name or its position."""
        found = self._positions(features)
        if len(found) not in (1, 2) or len(set(found)) < len(found):
            raise HstatError(
                f"`features` is {features!r}. Give one feature, or two different ones."
            )
        return found

    def among(self, features: Any, least: int) -> list[int]:
        """The positions of at least so many features, or for None of all."""
        if features is None:
            return list(range(self.features.shape[1]))
        found = sorted(set(self._positions(features)))
        if len(found) < least:
            raise HstatError(f"`features` is {features!r}. Give {least} or more different ones.")
        return found

    def on_grids(
        self, subset: Sequence[int], given: Any = None, *options: Any
    ) -> tuple[Self, dict[int, pd.Series]]:
        """The subset's grids, and an analysis that covers them. `options` are `model_grid`'s."""
        if given is not None and not isinstance(given, Mapping):
            raise HstatError('Give `grid` by feature, as in {"age": [20, 40, 60]}.')
        own = {self._position(name): values for name, values in (given or {}).items()}
        grids = {
            s: given_grid(self.features.iloc[:, s], own[s])
            if s in own
            else model_grid(self.output.model, self.features.iloc[:, s], *options)
            for s in subset
        }
        if "explainer" in vars(self) and self.explainer.covers(grids):
            return self, grids
        return replace(self, grids=grids), grids

    def _positions(self, features: Any) -> tuple[int, ...]:
        return tuple(
            map(self._position, [features] if pd.api.types.is_scalar(features) else features)
        )

    def _position(self, feature: Any) -> int:
        names = self.features.columns
        if feature in names:
            return names.get_loc(feature)
        for group, members in self.output.groups.members.items():
            if feature in members:
                raise HstatError(
                    f"{feature!r} is part of the feature {group!r}. Name that instead."
                )
        if isinstance(feature, int | np.integer) and 0 <= feature < len(names):
            return int(feature)
        advice = did_you_mean(feature, names) if isinstance(feature, str) else ""
        raise HstatError(f"X has no column {feature!r}. It has {listed(names)}. {advice}".strip())


def analyse(
    model: Any,
    X: Any,
    weights: Any = None,
    feature_groups: Mapping[Any, Sequence[Any]] | None = None,
    scale: str = "probability",
    multiclass: str = "per_class",
    positive_class: Any = None,
    pd_sample_size: int | str = "auto",
    random_state: int = 42,
    threads: int | None = None,
) -> Analysis:
    is_count = isinstance(pd_sample_size, int | np.integer) and pd_sample_size >= 2
    if not is_count and pd_sample_size != "auto":
        raise HstatError(f"`pd_sample_size` is {pd_sample_size!r}. Give 2 or more, or 'auto'.")
    if threads is not None and threads < 1:
        raise HstatError(f"`threads` is {threads}. Give 1 or more, or None for all cores.")
    matched, frame = match_as_given(model, X)
    given_rows, kept = len(frame), None
    if weights is not None:
        weights = _as_weights(weights, frame)
        if not weights.all():
            kept = np.flatnonzero(weights)
            frame, weights = frame.iloc[kept], weights[kept]
    if len(frame) < 2 or frame.shape[1] < 1:
        raise HstatError(f"X has the shape {frame.shape}. A variance needs at least two rows.")
    require_no_marker(matched, frame)
    output = explain(
        matched,
        frame,
        scale=scale,
        multiclass=multiclass,
        positive_class=positive_class,
        groups=FeatureGroups.of(frame, feature_groups),
    )
    threads = threads or _cores()
    return Analysis(output, frame, weights, kept, given_rows, pd_sample_size, random_state, threads)


def warn(message: str) -> None:
    """At the line of the user's own code."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in ("hstat", "functools"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def _as_weights(weights: Any, X: pd.DataFrame) -> Floats:
    try:
        values = np.array(weights, dtype=np.float64)
    except (TypeError, ValueError):
        raise HstatError("`weights` must be numbers, one for each row of X.") from None
    if values.shape != (len(X),):
        raise HstatError(f"`weights` has the shape {values.shape}, but X has {len(X)} rows.")
    if not np.isfinite(values).all() or (values < 0).any():
        raise HstatError("`weights` must be finite and not negative. Set such weights to 0.")
    return values


@cache
def _cores() -> int:
    return joblib.cpu_count()
