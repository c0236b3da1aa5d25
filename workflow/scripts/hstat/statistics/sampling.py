"""Which rows each statistic uses, under `pd_sample_size`.

Under `auto`, a function of a sum over trees gets a quick look at every pair, and the leaders then
get as much effort as their errors ask for. Effort is the number of times that a point meets a
background row.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hstat.arrays import Floats, Ints
from hstat.engine.base import Engine, Pair, row_shares
from hstat.engine.bits import WORD
from hstat.engine.explainer import Explainer
from hstat.engine.samples import deal
from hstat.statistics.grid import background_rows, sample_size
from hstat.statistics.pairwise import pair_variances, strength_error
from hstat.statistics.sampling_designs import (
    InTiles,
    OneSample,
    SamplingDesign,
    estimated_variances,
)
from hstat.statistics.variances import Moments, Variances

# Features and triples get twice the simple sample, up to so many features times outputs.
_FEW_EFFECTS = 200
_QUICK = 2**16
_EFFORTS = [2**power for power in range(19, 25)]
# Up to so many rows, a leader uses all, which leaves far less error than any sample does.
_LEADER_ROWS = 2**15
# Rows times features squared times outputs, which the surfaces of all pairs cost.
_CURVE_EFFORT = 2**19
_TOP, _MOST_LEADERS = 10, 40
_RELATIVE_ERROR = 0.018
# A pair that is within so many standard errors of the top may belong there.
_DOUBT = 2
# A pair this much weaker than the first is not worth a small relative error.
_NEGLIGIBLE = 0.01


class Sampling:
    def __init__(
        self,
        explainer: Explainer,
        pd_sample_size: int | str,
        random_state: int,
        *,
        for_pairs: bool = False,
        only: Sequence[int] | None = None,
    ) -> None:
        """`for_pairs` and `only` are as in `Explainer.engine`."""
        self.explainer, self._random_state = explainer, random_state
        self._for_pairs, self._only = for_pairs, only
        self._rows, self._size = len(explainer.X), sample_size(pd_sample_size)
        self.is_exact = explainer.uses_all_rows or self._size >= self._rows
        can_tile = explainer.method == "trees+link" and not self.is_exact
        self.is_tiled = can_tile and pd_sample_size == "auto"

    @cached_property
    def sample(self) -> Ints:
        """The simple random one."""
        return background_rows(self._rows, self._size, self._random_state)

    @cached_property
    def engine(self) -> Engine:
        """For the statistics of features and triples."""
        if not self.is_tiled:
            return self.curve_engine
        effects = self.explainer.features.shape[1] * len(self.explainer.output.names)
        size = self._size * (2 if effects <= _FEW_EFFECTS else 1)
        sample = self.explainer.draw(size, self._random(0))
        return self.explainer.engine(sample.rows, sample.weights)

    @cached_property
    def curve_engine(self) -> Engine:
        """On all rows where f is a sum over trees, and otherwise on a sample."""
        if self.is_tiled:
            features, outputs = self.explainer.features.shape[1], len(self.explainer.output.names)
            size = max(_CURVE_EFFORT // (features**2 * outputs), self._size)
            drawn = self.explainer.draw(min(size, _LEADER_ROWS), self._random(1))
            return self.explainer.engine(drawn.rows, drawn.weights)
        sample = None if self.is_exact else self.sample
        return self.explainer.engine(sample, for_pairs=self._for_pairs, only=self._only)

    def bars(self, pairs: Sequence[Pair]) -> Floats:
        """For each leader, the strength that it takes to be among the top. NaN for other pairs."""
        if not self.is_tiled:
            return np.full(len(pairs), np.nan)
        return _bars(self._variances(pairs, _QUICK))

    def pair_variances(self, pairs: Sequence[Pair], bars: Floats | None = None) -> Variances:
        """With `bars` from a longer list, a pair's result is what it would be in that list."""
        return self._refined(pairs, bars)[0]

    def design_of(self, pair: Pair, bar: float) -> SamplingDesign | None:
        """The one behind a pair's result. None stands for all rows against all."""
        return self._design(self._refined([pair], np.array([bar]))[1][0] if bar >= 0 else _QUICK)

    def _refined(self, pairs: Sequence[Pair], bars: Floats | None) -> tuple[Variances, Ints]:
        """Also returns each pair's effort."""
        quick, efforts = self._variances(pairs, _QUICK), np.full(len(pairs), _QUICK)
        if not self.is_tiled:
            return quick, efforts
        bars = _bars(quick) if bars is None else bars
        values, rows = quick.values, np.full(len(pairs), quick.rows)
        needed = np.where(np.isnan(bars), 0.0, 1.0)
        for effort in _EFFORTS:
            meetings = np.prod(self._rows_and_turns(effort))
            due = np.flatnonzero((needed > 0) & ((needed <= meetings) | (effort == _EFFORTS[-1])))
            if not len(due):
                continue
            found = self._variances([pairs[place] for place in due.tolist()], effort)
            for name, own in values.items():
                own[due] = found.values[name]
            rows[due], efforts[due] = found.rows, effort
            strength, error = np.sqrt(found.summed("var_residual")), strength_error(found)
            excess = error / (_RELATIVE_ERROR * np.maximum(strength, bars[due]))
            may_lead = strength + _DOUBT * error >= bars[due]
            # A large error is mostly noise times noise, which falls as fast as the effort grows.
            needed[due] = np.where(may_lead & (excess > 1), meetings * excess, 0)
        shares = row_shares(self._rows, self.explainer.weights)
        values["var_f"] = Moments(self.explainer.prediction, shares).for_each(len(pairs))
        return Variances(quick.names, quick.outputs, values, rows), efforts

    def _variances(self, pairs: Sequence[Pair], effort: int) -> Variances:
        outputs = self.explainer.output.names
        if design := self._design(effort):
            return estimated_variances(design, pairs, outputs)
        engine = self.explainer.engine(None) if self.is_tiled else self.curve_engine
        return pair_variances(engine, pairs, outputs)

    def _design(self, effort: int) -> SamplingDesign | None:
        if self.is_exact or (self.is_tiled and self._rows**2 <= 2 * effort):
            return None
        if not self.is_tiled:
            return OneSample(self.explainer, self.sample)
        (rows, turns), random = self._rows_and_turns(effort), self._random(effort)
        return InTiles(self.explainer, deal(self.explainer.draw(rows, random), turns, random))

    def _rows_and_turns(self, effort: int) -> tuple[int, int]:
        rows = min(self._rows, max(effort // WORD, _LEADER_ROWS * (effort > _QUICK)))
        return rows, max(round(effort / (WORD * rows)), 1)

    def _random(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self._random_state, stream])


def _bars(quick: Variances) -> Floats:
    """A leader may be among the top by `strength` or by `pure_strength`."""
    strengths = np.sqrt([quick.summed("var_residual"), quick.summed("var_pure")])
    error = strength_error(quick)
    if not strengths.any():
        return np.full(len(error), np.nan)
    bars = np.sort(strengths - error)[:, -_TOP:][:, :1].clip(_NEGLIGIBLE * strengths.max())
    hope = ((strengths + _DOUBT * error) / bars).max(axis=0)
    is_among_most = np.argsort(np.argsort(-hope, kind="stable")) < _MOST_LEADERS
    return np.where((hope >= 1) & is_among_most, bars[0], np.nan)
