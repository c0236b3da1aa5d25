"""The output f: which of a model's numbers the statistics explain."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from hstat.arrays import Floats
from hstat.errors import HstatError, listed
from hstat.models.ensemble import Link
from hstat.models.groups import FeatureGroups
from hstat.models.model import Model, label, wrap

OutputKind = Literal["prediction", "class", "per_class", "largest"]


@dataclass(frozen=True)
class TreeScore:
    """f as `link(score)`, where the score is a constant plus the sum of the trees."""

    values: Floats  # (scores, nodes)
    link: Link | None
    # The model's own account of the score, which gives the constant and the check.
    predict: Callable[[pd.DataFrame], Floats]


@dataclass(frozen=True)
class Output:
    model: Model
    kind: OutputKind
    names: list[str]
    scale: str
    positive: int = 1
    groups: FeatureGroups = field(default_factory=FeatureGroups)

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
        return _largest(scores) if self.kind == "largest" else scores

    def tree_score(self) -> TreeScore | None:
        ensemble = self.model.predictor.ensemble
        if ensemble is None:
            return None
        values = self._choose(ensemble.nodes.value.T)
        link = None if self._is_raw else ensemble.link
        factor = self.model.target_factor
        if ensemble.link is None and factor != 1:
            values = values / factor
        if link is None:
            return TreeScore(values, _largest if self.kind == "largest" else None, self._scores)

        def finish(score: Floats) -> Floats:
            response = link(score) if factor == 1 else link(score) / factor
            return _largest(response) if self.kind == "largest" else response

        return TreeScore(values, finish, lambda rows: self._choose(self.model.raw_score(rows)))

    @property
    def _is_raw(self) -> bool:
        return self.scale in ("logit", "log", "decision")

    def _scores(self, features: pd.DataFrame) -> Floats:
        model = self.model
        scores = model.raw_score(features) if self._is_raw else model.response(features)
        if self.kind == "per_class" and len(scores) != len(self.names):
            raise HstatError(
                f"The model gives {len(scores)} scores for its {len(self.names)} classes. "
                "Pass a function that returns one score a class."
            )
        return self._choose(scores)

    def _choose(self, scores: Floats) -> Floats:
        """The linear part of the way from the model's scores to f, which suits leaf values too."""
        if self.kind == "class" and len(scores) == 2:
            return scores[[self.positive]]
        if self.kind == "class":  # one score, in favour of the second class
            return scores if self.positive else -scores
        if self.scale == "logit" and len(self.model.classes or ()) > 2:
            return scores - scores.mean(axis=0)
        return scores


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
    output = _choose_output(model, X, scale, multiclass, positive_class)
    return replace(output, groups=groups or FeatureGroups())


def _choose_output(
    model: Any, X: pd.DataFrame, scale: str, multiclass: str, positive_class: object
) -> Output:
    require_choice("scale", scale, ("probability", "logit"))
    require_choice("multiclass", multiclass, ("per_class", "max"))
    model = model if isinstance(model, Model) else wrap(model, X)
    scale = _scale_name(model, scale)
    classes = [label(name) for name in model.classes or ()]
    if len(classes) == 2:
        positive = 1 if positive_class is None else _place_of(positive_class, classes)
        return Output(model, "class", [classes[positive]], scale, positive)
    if positive_class is not None:
        has = f"the classes {listed(classes)}" if classes else "no classes"
        raise HstatError(
            f"`positive_class` needs two classes, but the target has {has}. Remove it."
        )
    if not classes and model.predictor.ensemble is not None:
        classes = [str(number) for number in range(model.predictor.ensemble.nodes.value.shape[1])]
    elif not classes:
        classes = [str(number) for number in range(len(model.response(X.iloc[:2])))]
    if len(classes) == 1:
        return Output(model, "prediction", [model.target], scale)
    if multiclass == "max":
        return Output(model, "largest", ["largest"], scale)
    return Output(model, "per_class", classes, scale)


def require_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise HstatError(f"`{name}` is {value!r}. Choose from {listed(choices)}.")


def _scale_name(model: Model, scale: str) -> str:
    predictor = model.predictor
    name = type(predictor.model).__name__
    if scale == "logit" and not predictor.has_raw_score:
        raise HstatError(
            f"`scale: logit` explains the raw score, and a {name} has none. "
            "Use `scale: probability`, or a boosted model."
        )
    if model.classes is None:
        link = predictor.ensemble and predictor.ensemble.link
        if scale == "logit" and link:
            return "log" if link is np.exp else "logit"
        return "response"
    if len(model.classes) < 2:
        raise HstatError(f"The {name} knows one class only, so its output is constant.")
    if predictor.has_probabilities:
        return scale
    if not predictor.has_raw_score:
        raise HstatError(
            f"A {name} gives class labels only. H needs probabilities or a decision score."
        )
    return "decision"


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


def _largest(scores: Floats) -> Floats:
    return scores.max(axis=0, keepdims=True)
