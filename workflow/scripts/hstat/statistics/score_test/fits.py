"""The null model: main effects and the pairs that have entered, as weighted least squares.

Classes and log links are fitted by likelihood, and then made linear around that fit.
"""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.special import softmax
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, PoissonRegressor

from hstat.arrays import Floats
from hstat.engine.base import Pair
from hstat.statistics.score_test.algebra import gram, orthonormal, whitening, without
from hstat.statistics.score_test.design import Design
from hstat.statistics.score_test.units import UnitSums

# The share of a term's squared length that must be its own, for the model to take it in.
_OWN_SHARE = 1e-4
_LEAST_VARIANCE = 1e-6
# Below this share of the response's variance, a residual is rounding.
_LEAST_NOISE = 1e-12


@dataclass
class NullFit:
    """Of one response: the target, or one class against the others."""

    root: Floats  # of each row's working weight
    main: Floats  # the weighted additive terms, orthonormal
    target: Floats  # the weighted response; after a likelihood fit, the Pearson residual
    slope: Floats  # of the mean in the linear score, at each row
    is_class: bool = False
    effects: Mapping[Pair, Floats] = field(default_factory=dict)  # of the likelihood fit's pairs

    def __post_init__(self) -> None:
        self.residual = self.errors = without(self.target, self.main)
        self.paired = np.empty((0, len(self.root)))  # what the pairs add to `main`, orthonormal
        self._coordinates = np.empty((0, 0))  # of the pairs' terms in `paired`
        self._places: dict[Pair, slice] = {}

    @property
    def freedom(self) -> int:
        return max(len(self.root) - len(self.main) - len(self.paired), 1)

    @property
    def noise(self) -> float:
        """A residual's variance, if the rows are independent and alike."""
        if self.is_class:
            return 1.0
        return max(float(self.residual @ self.residual) / self.freedom, _LEAST_NOISE)

    def enter(self, pair: Pair, terms: Floats, threads: int) -> None:
        weighted = orthonormal(terms * self.root)
        shared = weighted @ self.paired.T
        own = without(weighted, self.main, threads) - shared @ self.paired
        transform = whitening(gram(own), _OWN_SHARE)
        transform = transform[transform.any(axis=1)]
        added, before = transform @ own, len(self.paired)
        self._places[pair] = slice(before, before + len(added))
        self._coordinates = np.block(
            [
                [self._coordinates, np.zeros((before, len(added)))],
                [transform @ shared, np.eye(len(added))],
            ]
        )
        self.paired = np.vstack([self.paired, added])
        self.residual = self.errors = without(self.residual, added)

    def only_in(self, pair: Pair) -> Floats:
        """What the model would lose without one of its pairs, orthonormal."""
        places = np.eye(len(self.paired))[:, self._places[pair]]
        directions: np.ndarray = np.linalg.solve(self._coordinates, places)
        return orthonormal(directions.T) @ self.paired

    def enlarge_errors(self, units: UnitSums) -> None:
        """A fit is drawn towards its own rows, so its residuals understate the errors.

        A fit of classes is also surer of itself than it should be, and needs more correction.
        """
        self.errors = units.errors(self.residual, (self.main, self.paired), self.is_class)


def fit_null(design: Design, pairs: Mapping[Pair, Floats], threads: int) -> list[NullFit]:
    """One fit for numbers or two classes, and for more classes one each and one for their order."""
    if design.scale == "response":
        root = np.sqrt(design.weights)
        main = orthonormal(design.additive * root, threads) if np.ptp(root) else design.additive
        fits = [NullFit(root, main, root * design.y, np.ones(len(root)))]
    else:
        fits = _by_likelihood(design, pairs, threads)
    for fit in fits:
        for pair, terms in pairs.items():
            fit.enter(pair, terms, threads)
    return fits


def _by_likelihood(design: Design, pairs: Mapping[Pair, Floats], threads: int) -> list[NullFit]:
    y, is_class = design.y, design.scale == "logit"
    blocks = [orthonormal(without(terms, design.additive, threads)) for terms in pairs.values()]
    scores, *pair_scores = _linear_scores(design, [design.additive, *blocks])

    def fit(residual: Floats, variance: Floats, shifts: Floats) -> NullFit:
        """`shifts` times a change of the scores is the change of this response's mean."""
        variance = np.maximum(variance, _LEAST_VARIANCE)
        root, pearson = np.sqrt(design.weights * variance), np.sqrt(design.weights / variance)
        effects = {
            pair: pearson * (shifts * score).sum(axis=0)
            for pair, score in zip(pairs, pair_scores, strict=True)
        }
        main = orthonormal(design.additive * root, threads)
        return NullFit(root, main, pearson * residual, variance, is_class, effects)

    if not is_class:
        mean = np.exp(scores)
        return [fit(y - mean[0], mean[0], mean)]
    chances = softmax(scores, axis=0)

    def of_classes(values: Floats) -> NullFit:
        mean = values @ chances
        deviations = values[:, None] - mean
        shifts = chances * deviations
        return fit(values[y] - mean, (shifts * deviations).sum(axis=0), shifts)

    return [of_classes(values) for values in _class_values(scores, chances)]


def _linear_scores(design: Design, blocks: list[Floats]) -> list[Floats]:
    """The fitted score, and then the part of it from each block but the first: (scores, rows)."""
    rows = len(design.y)
    matrix = np.vstack(blocks).T
    matrix *= np.sqrt(rows)
    # A light ridge keeps the fit finite where the classes can be separated.
    if design.scale == "logit":
        model = LogisticRegression(C=1.0, max_iter=200)
    else:
        model = PoissonRegressor(alpha=0.1 / rows, max_iter=200)
    with warnings.catch_warnings():
        # The scores are made orthogonal to the model's terms, which makes up for an early stop.
        warnings.simplefilter("ignore", ConvergenceWarning)
        model.fit(matrix, design.y, sample_weight=design.weights)
    coefficients = np.atleast_2d(model.coef_) * np.sqrt(rows)
    pieces = np.split(coefficients, np.cumsum([len(block) for block in blocks])[:-1], axis=1)
    parts = [piece @ block for piece, block in zip(pieces, blocks, strict=True)]
    parts[0] = sum(parts, np.reshape(model.intercept_, (-1, 1)))
    if design.scale == "logit" and len(coefficients) == 1:
        return [np.vstack([np.zeros(rows), part]) for part in parts]
    return parts


def _class_values(scores: Floats, chances: Floats) -> Floats:
    """The responses, each as a number for every class."""
    if len(scores) == 2:
        return np.array([[0.0, 1.0]])
    # Where classes are grades, an interaction moves rows along the axis that main effects do.
    root = np.sqrt(chances.mean(axis=1))
    centred = (scores - root**2 @ scores) * root[:, None]
    order = np.linalg.eigh(np.cov(centred))[1][:, -1] / root
    return np.vstack([np.eye(len(scores)), order])
