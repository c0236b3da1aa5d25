"""The output f: which of a model's numbers the statistics explain."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from hstat.arrays import Floats
from hstat.errors import HstatError, listed, require_choice
from hstat.models.ensemble import Ensemble, Link, both_classes
from hstat.models.groups import FeatureGroups
from hstat.models.levels import label
from hstat.models.model import Model, wrap
from hstat.models.scales import SCALES, choose_scale, logarithm

OutputKind = Literal["prediction", "class", "per_class", "largest"]

# What rounding leaves of a forest's probability of zero.
_ROUNDING = 1e-13


@dataclass(frozen=True)
class TreeScore:
    """f as `link(score)`, where the score is a constant plus the sum of the trees."""

    values: Callable[[Ensemble], Floats]  # (scores, nodes)
    link: Link | None
    # The model's own account of the score, which gives the constant and the check.
    predict: Callable[[pd.DataFrame], Floats]


@dataclass(frozen=True)
class Output:
    model: Model
    kind: OutputKind
    names: list[str]
    scale: str
    is_raw: bool  # whether f comes from the model's raw score, or from its response
    positive: int = 1
    groups: FeatureGroups = field(default_factory=FeatureGroups)
    spreads: Floats | None = None  # (outputs,): what each is divided by

    @property
    def label(self) -> str:
        """What the headline statistics describe."""
        if len(self.names) == 1:
            return self.names[0]
        return "all classes" if self.model.classes else "all outputs"

    def predict(self, features: pd.DataFrame) -> Floats:
        """f at the given rows, of shape (outputs, rows)."""
        scores = self._scores(features)
        if not np.isfinite(scores).all():
            raise HstatError(
                "The model predicts NaN or infinity for some rows, so variances are undefined. "
                "Fill or drop the missing values that it cannot handle."
            )
        return self._reduced(scores)

    def in_common_units(self, X: pd.DataFrame, weights: Floats | None) -> Self:
        """Several targets, each in its own standard deviations, so that a sum favours none."""
        predictor = self.model.predictor
        if self.kind != "per_class" or self.scale != "response" or predictor.predicts_labels:
            return self
        f = self.predict(X)
        if f.min() >= 0 and np.allclose(f.sum(axis=0), 1):  # a function that gives probabilities
            return self
        centred = f - np.average(f, axis=1, weights=weights, keepdims=True)
        spreads = np.sqrt(np.average(centred**2, axis=1, weights=weights))
        varies = spreads > _ROUNDING * np.abs(f).max(axis=1)
        return replace(self, scale="standardised", spreads=np.where(varies, spreads, np.inf))

    def tree_score(self) -> TreeScore | None:
        model, ensemble = self.model, self.model.predictor.ensemble
        if ensemble is None:
            return None
        link, factor = ensemble.link, model.target_factor
        if self.is_raw or (link is None and not self._takes_logarithms):
            divisor = 1 if self.is_raw else factor
            last = self._reduced if self.kind == "largest" else None
            return TreeScore(lambda e: self._choose(e.nodes.value.T / divisor), last, self._scores)

        def finish(score: Floats) -> Floats:
            response = score if link is None else link(score)
            response = response if factor == 1 else response / factor
            floor = _ROUNDING if link is None and model.classes else 0.0
            return self._reduced(self._from_response(response, floor))

        return TreeScore(lambda e: e.nodes.value.T, finish, model.summed_score)

    @property
    def _takes_logarithms(self) -> bool:
        return self.scale in ("log", "logit") and not self.is_raw

    def _scores(self, features: pd.DataFrame) -> Floats:
        model = self.model
        scores = model.raw_score(features) if self.is_raw else model.response(features)
        if self.kind == "per_class" and len(scores) != len(self.names):
            raise HstatError(
                f"The model gives {len(scores)} scores for its {len(self.names)} classes. "
                "Pass a function that returns one score a class."
            )
        if not self.is_raw:
            return self._from_response(scores)
        return self._choose(scores - np.log(model.target_factor) * (self.scale == "log"))

    def _from_response(self, response: Floats, floor: float = 0.0) -> Floats:
        if self.kind == "class" and len(response) == 1:  # a link gives the second class alone
            if self.positive and not self._takes_logarithms:
                return response
            response = both_classes(response)
        if not self._takes_logarithms:
            return self._choose(response)
        if self.scale == "log":
            return logarithm(self._choose(response), "log", floor)
        logs = logarithm(response, "logit", floor)
        if self.model.classes is None:
            return logs - logarithm(1 - response, "logit")
        return self._choose(logs[1:] - logs[:1] if self.kind == "class" else logs)

    def _choose(self, scores: Floats) -> Floats:
        """The linear part of the way from the model's scores to f, which suits leaf values too."""
        if self.kind == "class" and len(scores) == 2:
            return scores[[self.positive]]
        if self.kind == "class":  # one score, in favour of the second class
            return scores if self.positive else -scores
        if self.scale == "logit" and len(self.model.classes or ()) > 2:
            return scores - scores.mean(axis=0)
        return scores if self.spreads is None else (scores.T / self.spreads).T

    def _reduced(self, scores: Floats) -> Floats:
        return scores.max(axis=0, keepdims=True) if self.kind == "largest" else scores


def explain(
    model: Any,
    X: pd.DataFrame,
    *,
    scale: str = "probability",
    multiclass: str = "per_class",
    positive_class: object = None,
    groups: FeatureGroups | None = None,
) -> Output:
    """Choose f for a fitted estimator, a function, or a `Model`."""
    require_choice("scale", scale, SCALES)
    require_choice("multiclass", multiclass, ("per_class", "max"))
    model = model if isinstance(model, Model) else wrap(model, X)
    chosen = choose_scale(model, X, scale)
    names = [label(name) for name in model.classes or ()]
    output = Output(model, "per_class", names, *chosen, groups=groups or FeatureGroups())
    if len(names) == 2:
        positive = 1 if positive_class is None else _place_of(positive_class, names)
        return replace(output, kind="class", names=[names[positive]], positive=positive)
    if positive_class is not None:
        has = f"the classes {listed(names)}" if names else "no classes"
        raise HstatError(
            f"`positive_class` needs two classes, but the target has {has}. Remove it."
        )
    names = names or [str(number) for number in range(model.output_count(X))]
    if len(names) == 1:
        return replace(output, kind="prediction", names=[model.target])
    if multiclass == "max":
        return replace(output, kind="largest", names=["largest"])
    return replace(output, names=names)


def _place_of(positive_class: object, classes: list[str]) -> int:
    wanted = label(positive_class).strip()
    if wanted in classes:
        return classes.index(wanted)
    folded = [name.casefold() for name in classes]
    if folded.count(wanted.casefold()) == 1:
        return folded.index(wanted.casefold())
    raise HstatError(
        f"`positive_class` is {positive_class!r}, but the classes are {listed(classes)}. "
        "Write one of them, in quotes."
    )
