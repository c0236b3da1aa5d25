"""A smooth model: a curve for each feature, and a surface for each pair that earns one.

Every coefficient has a normal prior, whose variance it shares with the others of its group: a
feature's slopes, its bends, or a pair's surface. The marginal likelihood sets those variances
(MacKay 1992) and chooses the pairs (Tipping and Faul 2003), so nothing is tuned on held-out rows.
Classes are fitted on the log-odds, by reweighted least squares.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
from scipy import special

from hstat.arrays import Floats, Ints
from hstat.models.ensemble import sigmoid, softmax
from hstat.models.smooth_terms import Basis, curve_basis, products, side_basis
from hstat.models.steps import Bins, Steps

# The cost grows with the square of the number of coefficients, so each part has a budget.
_MOST_CURVE_COLUMNS = 900
_MOST_SURFACE_COLUMNS = 1200
# The share of a surface's prior scale that is kept with each further bend.
_DECAYS = (0.1, 0.4, 0.8)
_VARIANCES = np.logspace(-4.5, 2, 14)
_FIRST_VARIANCE = 0.05
_CONSTANT, _SLOPES, _BENDS, _SURFACE = range(4)
# By kind: how many average groups of its kind a group's variance is pooled with.
_BORROWED = np.array([0, 5, 1, 0.2])


def working_residuals(y: Floats, score: Floats, is_class: bool) -> tuple[Floats, Floats]:
    """What a least-squares step should add to the score, and its weights: (rows, outputs) each."""
    if not is_class:
        return y - score, np.ones_like(score)
    chance = sigmoid(score) if score.shape[1] == 1 else softmax(score.T).T
    # The floor keeps a row that is confidently wrong from asking for a huge step.
    weights = np.maximum(chance * (1 - chance), 0.01)
    return (y - chance) / weights, weights


def _log_loss(y: Floats, score: Floats) -> Floats:
    """By row."""
    if score.shape[1] == 1:
        return (np.logaddexp(0, score) - y * score)[:, 0]
    return -np.log((softmax(score.T).T * y).sum(axis=1) + 1e-300)


@dataclass
class _Score:
    """One output, as a linear model that grows by groups of columns."""

    design: Floats
    group: Ints  # by column
    kind: Ints  # by group
    variance: Floats  # by group, relative to the noise
    coefficients: Floats
    is_class: bool
    design_effect: float
    # Each chosen pair, with the factors by which its columns were scaled.
    surfaces: list[tuple[tuple[int, int], Floats]] = field(default_factory=list)

    def noise(self, unexplained: float) -> float:
        """Dependent rows tell less, as though each were noisier."""
        return self.design_effect * (
            1 if self.is_class else max(unexplained / len(self.design), 1e-8)
        )

    def refit(self, target: Floats, weights: Floats, rounds: int) -> Floats:
        """Renew the variances, and return the coefficients that go with them."""
        weighted = self.design * np.sqrt(weights)[:, None]
        gram, moments = weighted.T @ weighted, self.design.T @ (weights * target)
        for _ in range(rounds):
            precision = 1 / self.variance[self.group]
            covariance = np.linalg.inv(gram + np.diag(precision))
            coefficients = covariance @ moments
            noise = self.noise(float(weights @ target**2 - coefficients @ moments))
            sizes = np.bincount(self.group, coefficients**2 / noise)
            freedom = np.bincount(self.group, 1 - np.diag(covariance) * precision)
            # A group borrows from the others of its kind, which steadies a small table.
            members = np.bincount(self.kind)[self.kind]
            sizes, freedom = (
                own + _BORROWED[self.kind] * np.bincount(self.kind, own)[self.kind] / members
                for own in (sizes, freedom)
            )
            self.variance[1:] = np.clip(sizes / np.maximum(freedom, 1e-12), 1e-9, 1e4)[1:]
        return np.linalg.solve(gram + np.diag(1 / self.variance[self.group]), moments).astype(float)

    def add_surface(
        self, pair: tuple[int, int], columns: Floats, scale: Floats, variance: float
    ) -> None:
        self.design = np.hstack([self.design, columns * scale])
        self.group = np.append(self.group, np.full(len(scale), len(self.kind)))
        self.coefficients = np.append(self.coefficients, np.zeros(len(scale)))
        self.kind = np.append(self.kind, _SURFACE)
        self.variance = np.append(self.variance, variance)
        self.surfaces.append((pair, scale))


def fit_smooth(
    matrix: Floats,
    y: Floats,
    weights: Floats,
    bins: Sequence[Bins],
    is_category: Sequence[bool],
    is_class: bool,
    design_effect: float,
) -> tuple[Floats, list[Steps]]:
    """The constant of each output, and the curves and surfaces.

    `y` has a column for each output: the target, or 1 in the rows of a class and 0 elsewhere.
    """
    centre = np.average(y, axis=0, weights=weights)
    spread = 1.0 if is_class else float(y.std()) or 1.0
    if is_class:
        centre = special.logit(centre) if y.shape[1] == 1 else np.log(centre)
    else:
        y = y / spread
    offset = centre / spread
    curves = _affordable_curves(matrix, y, bins, is_category)
    side_size = 4 if len(y) < 2000 else 5
    columns = [curve.bins.column for curve in curves]
    sides = [side_basis(matrix, column, is_category[column], side_size) for column in columns]
    scores = _additive_scores(curves, y.shape, is_class, design_effect)
    fitted = np.tile(offset, (len(y), 1))

    def step(output: int) -> tuple[Floats, Floats]:
        residuals, curvature = working_residuals(y, fitted, is_class)
        return residuals[:, output], curvature[:, output] * weights

    def move(output: int, proposed: Floats) -> None:
        """A step on the log-odds can overshoot, so it is halved until it does some good."""
        score = scores[output]
        start, precision = score.coefficients, 1 / score.variance[score.group]
        before = _log_loss(y, fitted) @ weights + precision @ start**2 / 2 if is_class else 0
        for share in 0.5 ** np.arange(6):
            score.coefficients = start + share * (proposed - start)
            fitted[:, output] = offset[output] + score.design @ score.coefficients
            penalty = precision @ score.coefficients**2 / 2
            if not is_class or _log_loss(y, fitted) @ weights + penalty <= before:
                return

    def improve() -> None:
        for _ in range(6 if is_class else 1):
            for output, score in enumerate(scores):
                residuals, row_weights = step(output)
                target = fitted[:, output] - offset[output] + residuals
                proposed = score.refit(target, row_weights, rounds=1 if is_class else 6)
                move(output, proposed)

    improve()
    for output, score in enumerate(scores):
        residuals, row_weights = step(output)
        pairs = _promising_pairs(sides, residuals * row_weights, len(scores))
        target = fitted[:, output] - offset[output] + residuals
        if pairs:
            _choose_surfaces(score, sides, pairs, target, row_weights)
    if any(score.surfaces for score in scores):
        improve()
    constant = centre + spread * np.array([score.coefficients[0] for score in scores])
    return constant, _as_steps(scores, curves, sides, spread)


def _affordable_curves(
    matrix: Floats, y: Floats, bins: Sequence[Bins], is_category: Sequence[bool]
) -> list[Basis]:
    """Of a wide table, only the features that alone explain most. The trees see them all."""
    budget = min(_MOST_CURVE_COLUMNS / np.sqrt(y.shape[1]), 5 * len(y))
    bends = int(np.clip(min(np.sqrt(len(y)) / 3, budget / len(bins) - 2), 3, 18))
    curves = [curve_basis(matrix, one, is_category[one.column], bends) for one in bins]
    curves = [curve for curve in curves if len(curve.order)]
    if sum(len(curve.order) for curve in curves) <= budget:
        return curves
    y = y - y.mean(axis=0)

    def explained(curve: Basis) -> float:
        values = curve.at_rows[:, curve.order <= 1]
        return float(np.mean((y.T @ values) ** 2 / (values**2).sum(axis=0)))

    curves.sort(key=explained, reverse=True)
    affordable = int(np.sum(np.cumsum([len(curve.order) for curve in curves]) <= budget))
    return curves[: max(affordable, 1)]


def _additive_scores(
    curves: Sequence[Basis], shape: tuple[int, ...], is_class: bool, design_effect: float
) -> list[_Score]:
    design = np.hstack([np.ones((shape[0], 1)), *(curve.at_rows for curve in curves)])
    keys = [2 * place + 1 + (curve.order > 0) for place, curve in enumerate(curves)]
    distinct, group = np.unique(np.concatenate([np.zeros(1, int), *keys]), return_inverse=True)
    kind = np.where(distinct == 0, _CONSTANT, np.where(distinct % 2, _SLOPES, _BENDS))
    variance = np.where(kind == _CONSTANT, 100, _FIRST_VARIANCE)
    return [
        _Score(design, group, kind, variance.copy(), np.zeros(len(group)), is_class, design_effect)
        for _ in range(shape[1])
    ]


def _promising_pairs(sides: Sequence[Basis], errors: Floats, outputs: int) -> list[tuple[int, int]]:
    """As many pairs as the budget allows, by how well their products follow the errors."""
    if len(sides) < 2:
        return []
    values = np.hstack([side.at_rows for side in sides])
    evidence = ((values.T * errors) @ values) ** 2
    evidence /= (values.T**2 * errors**2) @ values**2 + 1e-300
    owner = np.repeat(np.eye(len(sides)), [len(side.order) for side in sides], axis=0)
    order = np.concatenate([side.order for side in sides])
    surprise = np.full((len(sides), len(sides)), -np.inf)
    for highest in (0, 1, order.max()):
        among = owner * (order <= highest)[:, None]
        count = np.maximum(np.outer(among.sum(axis=0), among.sum(axis=0)), 1)
        # Wilson and Hilferty's cube root puts chi-squares of any degrees on one scale.
        root = np.cbrt(among.T @ evidence @ among / count)
        surprise = np.maximum(surprise, (root - 1 + 2 / (9 * count)) * np.sqrt(4.5 * count))
    widths = {
        (s, t): len(sides[s].order) * len(sides[t].order)
        for s, t in combinations(range(len(sides)), 2)
    }
    pairs = sorted(filter(widths.get, widths), key=lambda pair: -surprise[pair])
    budget = min(_MOST_SURFACE_COLUMNS / np.sqrt(outputs), 200 + len(errors) / 4)
    return pairs[: np.count_nonzero(np.cumsum([widths[pair] for pair in pairs]) <= budget)]


def _choose_surfaces(
    score: _Score,
    sides: Sequence[Basis],
    pairs: Sequence[tuple[int, int]],
    target: Floats,
    weights: Floats,
) -> None:
    """Add the pair that raises the marginal likelihood most, while that outweighs its odds."""
    root = np.sqrt(weights)[:, None]
    offered = np.hstack([*(products(sides[s], sides[t]) for s, t in pairs), target[:, None]])
    offered *= root
    known = score.design * root
    shared = known.T @ offered
    precision = known.T @ known + np.diag(1 / score.variance[score.group])
    # The cross-products of the offered columns and the target, less what the model explains.
    left = offered.T @ offered - shared.T @ np.linalg.solve(precision, shared)
    orders = {(s, t): np.add.outer(sides[s].order, sides[t].order).ravel() for s, t in pairs}
    ends = np.cumsum([len(order) for order in orders.values()])
    blocks = {
        pair: slice(end - len(orders[pair]), end) for pair, end in zip(pairs, ends, strict=True)
    }
    all_pairs = len(sides) * (len(sides) - 1) / 2
    while blocks:
        noise = score.noise(left[-1, -1])
        gain, variance, decay, pair = max(
            (*_best_prior(left, block, decay ** orders[pair], noise), decay, pair)
            for pair, block in blocks.items()
            for decay in _DECAYS
        )
        # Each pair that has been found makes a further one more likely.
        chosen = len(score.surfaces)
        if gain < max(np.log((all_pairs - chosen) / (chosen + 1)), 1.5):
            return
        block, scale = blocks.pop(pair), decay ** orders[pair]
        inner = left[block, block] + np.diag(1 / (variance * scale**2))
        left -= left[:, block] @ np.linalg.solve(inner, left[block])
        score.add_surface(pair, offered[:, block] / root, scale, variance)


def _best_prior(left: Floats, block: slice, scale: Floats, noise: float) -> tuple[float, float]:
    """The largest rise in the log marginal likelihood from a block, and the variance for it."""
    sizes, directions = np.linalg.eigh(left[block, block] * np.outer(scale, scale))
    fits = (directions.T @ (left[block, -1] * scale)) ** 2 / noise
    growth = 1 + np.outer(_VARIANCES, np.maximum(sizes, 0))
    gains = (np.outer(_VARIANCES, fits) / growth - np.log(growth)).sum(axis=1) / 2
    return float(gains.max()), float(_VARIANCES[gains.argmax()])


def _as_steps(
    scores: Sequence[_Score], curves: Sequence[Basis], sides: Sequence[Basis], spread: float
) -> list[Steps]:
    ends = np.cumsum([1, *(len(curve.order) for curve in curves)])
    additive = spread * np.column_stack([score.coefficients[: ends[-1]] for score in scores])
    steps = [
        Steps((curve.bins,), curve.values @ additive[start:end])
        for curve, start, end in zip(curves, ends[:-1], ends[1:], strict=True)
    ]
    surfaces: dict[tuple[int, int], Steps] = {}
    for output, score in enumerate(scores):
        start = ends[-1]
        for (s, t), scale in score.surfaces:
            first, second = sides[s], sides[t]
            own = spread * scale * score.coefficients[start : start + len(scale)]
            table = first.values @ own.reshape(len(first.order), -1) @ second.values.T
            empty = Steps((first.bins, second.bins), np.zeros((*table.shape, len(scores))))
            surfaces.setdefault((s, t), empty).table[..., output] = table
            start += len(scale)
    return [*steps, *surfaces.values()]
