"""The scale on which an output is explained, and the way there."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hstat.arrays import Floats, spaced_rows
from hstat.errors import HstatError
from hstat.models.ensemble import sigmoid, softmax
from hstat.models.model import Model

SCALES = ("probability", "logit", "log")


class Scale(NamedTuple):
    name: str  # response, probability, logit, log, decision or standardised
    is_raw: bool = False  # whether the model's own raw score is on it


def choose_scale(model: Model, X: pd.DataFrame, asked: str) -> Scale:
    predictor = model.predictor
    if model.classes is not None and len(model.classes) < 2:
        raise HstatError(f"The {predictor.name} knows one class only, so its output is constant.")
    if predictor.predicts_labels and not predictor.has_probabilities:
        if not predictor.has_raw_score:
            raise HstatError(
                f"A {predictor.name} gives labels only. H needs probabilities or a decision score: "
                "pass a function that returns numbers."
            )
        if asked == "log":
            raise HstatError(
                f"`scale: log` needs probabilities, and a {predictor.name} gives none. Leave it "
                "out, to explain the decision score."
            )
        return Scale("decision", True)
    if asked == "probability":
        return Scale("probability" if predictor.predicts_labels else "response")
    if not predictor.has_raw_score:
        return Scale(asked)
    link = predictor.ensemble and predictor.ensemble.link
    if link is np.exp:
        return Scale("log", True)
    if asked == "log":
        return Scale("log")
    if link:
        return Scale("logit", getattr(link, "keywords", {}).get("slope", 1) == 1)
    rows = X.iloc[spaced_rows(len(X))]
    response = model.response(rows)
    if predictor.predicts_labels:
        return Scale("logit", _are_log_odds(model.raw_score(rows), response))
    # A boosted regression's raw score is its prediction, and only a proportion has log-odds.
    return Scale("logit" if ((response > 0) & (response < 1)).all() else "response")


def logarithm(values: Floats, scale: str, floor: float = 0.0) -> Floats:
    """Up to `floor`, a value is zero but for rounding."""
    if not (values > floor).all():
        needs = "above 0" if scale == "log" else "strictly between 0 and 1"
        raise HstatError(
            f"`scale: {scale}` needs outputs {needs}, and for some rows this model's are not. "
            "Use `scale: probability`, which explains the output as it is."
        )
    return np.log(values)


def _are_log_odds(raw: Floats, probabilities: Floats) -> bool:
    """A logistic regression's decision score is, and a support vector machine's is not."""
    implied = sigmoid(raw) if len(raw) == 1 else softmax(raw)
    return len(raw) in (1, len(probabilities)) and np.allclose(
        implied, probabilities[-len(raw) :], rtol=0, atol=1e-6
    )
