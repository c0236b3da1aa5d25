"""Moving pairs into the model one by one, so that a strong pair lends nothing to its neighbours."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from hstat.arrays import Floats
from hstat.engine.base import Pair
from hstat.statistics.score_test.design import Design
from hstat.statistics.score_test.fits import NullFit, fit_null
from hstat.statistics.score_test.scores import PairScore, score_pairs
from hstat.statistics.score_test.sides import model_cells, products
from hstat.statistics.score_test.units import UnitSums

# Laxer than the verdict: a pair that just misses it could still mislead the test of another.
_ADJUSTED_TO_ENTER, _ROBUST_TO_ENTER, _ADJUSTED_TO_STAY = 0.2, 0.1, 1.0
# The stronger a pair, the more a poor fit of it would leave. By resolution: the gain that needs it.
_GAIN_FOR_RESOLUTION = (-np.inf, -np.inf, 60, 1500)
_MOST_TERMS, _MOST_ROUNDS = 600, 8
# In multiplications: one pass over the pairs that are tested in full, and over a shortlist.
_WORK_IN_FULL, _WORK_FOR_SHORTLIST = 10**11, 2 * 10**9
_FEWEST_IN_FULL, _MOST_IN_FULL, _FEWEST_ON_SHORTLIST = 50, 5000, 12
_SCORED_AGAIN_AT_ONCE = 4


class PairSearch:
    """A null model that grows by the pairs that the data ask for."""

    def __init__(self, design: Design, units: UnitSums, fits: list[NullFit], threads: int) -> None:
        """`fits` hold the main effects alone, and are changed."""
        self.design, self.units, self.fits, self.threads = design, units, fits, threads
        self.pairs = list(combinations(range(len(design.sides)), 2))
        self.entered: dict[Pair, Floats] = {}
        self._removed: set[Pair] = set()
        work = 2 * design.additive.size * len(fits) * 4 ** (design.resolutions - 1)
        self._in_full = int(np.clip(_WORK_IN_FULL // work, _FEWEST_IN_FULL, _MOST_IN_FULL))
        self._shortlist = int(
            np.clip(_WORK_FOR_SHORTLIST // work, _FEWEST_ON_SHORTLIST, self._in_full)
        )

    def grow(self, rounds: int = _MOST_ROUNDS) -> None:
        """Let the pairs enter that a quick screen finds."""
        for _ in range(rounds):
            if not self._enter_from(self._score(self._promising(self._shortlist))):
                return

    def scores(self) -> dict[Pair, PairScore]:
        """Each pair given all others in the model; of very many pairs, the most promising."""
        if self._shortlist < len(self.pairs):
            self.grow()
        for rounds_left in range(_MOST_ROUNDS, -1, -1):
            self._prune()
            scores = self._score([*self.entered, *self._promising(self._in_full)])
            if not (rounds_left and self._enter_from(scores)):
                break
        return scores

    def _prune(self) -> None:
        """Take out, the weakest first, pairs that later ones or the sandwich have explained.

        They would share the credit of a real pair, and could leave neither confirmed.
        """
        while True:
            for fit in self.fits:
                fit.enlarge_errors(self.units)
            scores = self._score(list(self.entered))
            by_p = sorted((np.nan_to_num(s.p_value, nan=1), pair) for pair, s in scores.items())
            weak = [pair for p, pair in by_p if p * len(self.pairs) >= _ADJUSTED_TO_STAY]
            if not weak:
                return
            for pair in weak[-max(len(weak) // 3, 1) :]:
                del self.entered[pair]
                self._removed.add(pair)
            self.fits = fit_null(self.design, self.entered, self.threads)

    def _score(self, pairs: Sequence[Pair]) -> dict[Pair, PairScore]:
        return score_pairs(self.design, self.fits, self.units, pairs, self.entered, self.threads)

    def _enter_from(self, scores: dict[Pair, PairScore]) -> bool:
        """The best first. A waiting pair is scored again only when its old gain would lead."""
        waiting = {pair: score for pair, score in scores.items() if self._may_enter(pair, score)}
        current, before = set(waiting), len(self.entered)
        while waiting and self._room > 0:
            leading = sorted(waiting, key=lambda pair: -waiting[pair].gain)
            if leading[0] in current:
                self._enter(leading[0], waiting.pop(leading[0]))
                current = set()
                continue
            stale = [pair for pair in leading if pair not in current][:_SCORED_AGAIN_AT_ONCE]
            current.update(stale)
            waiting |= self._score(stale)
            waiting = {pair: s for pair, s in waiting.items() if self._may_enter(pair, s)}
        if len(self.entered) > before and self.design.scale != "response":
            self.fits = fit_null(self.design, self.entered, self.threads)
        return len(self.entered) > before

    def _may_enter(self, pair: Pair, score: PairScore) -> bool:
        return (
            pair not in self.entered
            and pair not in self._removed
            and score.plain_p_value * len(self.pairs) <= _ADJUSTED_TO_ENTER
            and score.p_value <= _ROBUST_TO_ENTER
        )

    def _enter(self, pair: Pair, score: PairScore) -> None:
        design, (first, second) = self.design, (self.design.sides[side] for side in pair)
        needed = int(np.searchsorted(_GAIN_FOR_RESOLUTION, score.gain)) - 1
        step, is_strong = max(needed, score.resolution), needed > 1
        most = design.most_products
        cells = model_cells(first.shape, second.shape, step, most, own_values=is_strong)
        self.entered[pair] = products(first, second, cells)
        for fit in self.fits:
            fit.enter(pair, self.entered[pair], self.threads)

    @property
    def _room(self) -> int:
        """How many more terms the model can take."""
        return min(self.design.spare_rows // 3, _MOST_TERMS) - len(self.fits[0].paired)

    def _promising(self, count: int) -> list[Pair]:
        """Pairs outside the model, by their scores at the two lowest resolutions.

        With the main effects left in the terms, one product of matrices gives these for all pairs.
        """
        outside = [pair for pair in self.pairs if pair not in self.entered]
        if len(outside) <= count:
            return outside
        sides = self.design.sides
        terms = np.vstack([side.terms[: side.shape.widths[1]] for side in sides])
        feature = np.repeat(np.arange(len(sides)), [side.shape.widths[1] for side in sides])
        step = np.concatenate([np.arange(s.shape.widths[1]) >= s.shape.widths[0] for s in sides])
        best = np.full((len(sides),) * 2, -np.inf)
        for fit in self.fits:
            scores = (terms * (fit.root * fit.residual)) @ terms.T
            weighted = terms**2 * fit.root
            squares = scores**2 / np.maximum(fit.noise * (weighted @ weighted.T), 1e-300)
            for resolution in (0, 1):
                members = (feature == np.arange(len(sides))[:, None]) & (step <= resolution)
                freedom = np.maximum(np.outer(*[members.sum(axis=1)] * 2), 1)
                chi2 = members @ squares @ members.T
                best = np.maximum(best, np.sqrt(chi2) - np.sqrt(freedom))
        order = np.argsort(-best[tuple(np.array(outside).T)], kind="stable")
        return [outside[place] for place in np.sort(order[:count])]
