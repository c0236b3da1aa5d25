"""The two ways to estimate pairs' variances, and their errors, without all rows against all."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import partial
from itertools import compress
from math import isqrt

import numpy as np
from scipy.linalg import hadamard

from hstat.arrays import Floats, Ints
from hstat.engine.base import Engine, Pair, Subset, chunks
from hstat.engine.compiled import map_in_threads, one_blas_thread
from hstat.engine.explainer import Explainer
from hstat.engine.samples import FOLDS, Tiles
from hstat.statistics.pairwise import error_values, pair_names
from hstat.statistics.purity import Purity
from hstat.statistics.sampling_error import TileError, fold_shares, jackknife
from hstat.statistics.variances import Moments, Variances

_JACKKNIFE_FOLDS = 16
_VALUES_PER_BATCH, _VALUES_PER_TASK = 2**23, 2**16


class SamplingDesign(ABC):
    """Which points meet which background rows. A PD comes in parts, one for each fold of those."""

    engine: Engine
    rows: Ints  # the positions of the engine's rows in the table
    row_count: int
    # From the parts to the PD, and then to any copies of its noise: each with the same variance.
    contrasts: Floats

    @abstractmethod
    def parts(self, subsets: Sequence[Subset]) -> list[Floats]:
        """Shape (outputs, folds, points)."""

    @abstractmethod
    def error(self, parts: Floats) -> Floats:
        """See `sampling_error`."""

    def contrasted(self, parts: Floats) -> Floats:
        """The folds' axis becomes that of the contrasts, each of which is centred."""
        values = self.contrasts @ parts
        values -= values[..., :1].copy()  # so that a large mean costs no digits
        values -= (values @ self.engine.shares)[..., None]
        return values

    def less_noise(self, variances: Floats) -> Floats:
        """From the contrasts' variances, on the last axis."""
        noise = variances[..., 1:].sum(axis=-1) / max(len(self.contrasts) - 1, 1)
        return np.maximum(variances[..., 0] - noise, 0)


class OneSample(SamplingDesign):
    """A simple random sample is both the points and the background."""

    def __init__(self, explainer: Explainer, sample: Ints) -> None:
        self.engine, self.rows, self.row_count = explainer.engine(sample), sample, len(sample)
        self._folds = fold_shares(self.engine.shares, _JACKKNIFE_FOLDS)
        self._unseen = 1 - len(sample) / len(explainer.X)
        self.contrasts = np.ones((1, len(self._folds)))

    def parts(self, subsets: Sequence[Subset]) -> list[Floats]:
        return self.engine.in_folds(subsets, self._folds)

    def error(self, parts: Floats) -> Floats:
        return self._unseen * jackknife(parts, self._folds, self.engine.shares - self._folds)


class InTiles(SamplingDesign):
    """Many rows, each of which meets a few others. So a PD has noise, which is measured."""

    def __init__(self, explainer: Explainer, tiles: Tiles) -> None:
        self.engine, self.rows = explainer.engine(tiles.rows, tiles.weights), tiles.rows
        self.row_count = len(tiles.sample.rows)
        self._background, self._shares = tiles.background, tiles.fold_shares
        self._error = TileError(tiles)
        self.contrasts = hadamard(FOLDS) / FOLDS
        # No row comes twice in a turn, so the folds' mean varies less than their differences say.
        self.contrasts[1:] *= np.sqrt(1 - 1 / len(tiles.background))

    def parts(self, subsets: Sequence[Subset]) -> list[Floats]:
        return self.engine.in_tiles(subsets, self._background, self._shares)

    def error(self, parts: Floats) -> Floats:
        return self._error(parts)

    def noise(self, parts: Floats) -> Floats:
        """The variance that the noise has at each point."""
        return (self.contrasted(parts)[:, 1:] ** 2).mean(axis=1)


def estimated_variances(
    design: SamplingDesign, pairs: Sequence[Pair], outputs: list[str]
) -> Variances:
    """As `pair_variances`, less what the noise of the PDs adds."""
    engine = design.engine
    moments = Moments(engine.prediction, engine.shares)
    purity = Purity(engine.columns_of, engine.rows.shape[1], engine.shares)
    purity.prepare({feature for pair in pairs for feature in pair}, engine.threads)

    def summarise(some: Sequence[Pair], found: dict[Subset, Floats]) -> tuple[Floats, ...]:
        additive = np.array([found[s,] + found[t,] for s, t in some])
        joint = np.array([found.get(pair, own) for pair, own in zip(some, additive, strict=True)])
        interaction = joint - additive
        var_fij = design.less_noise(moments.settled(design.contrasted(joint) ** 2 @ engine.shares))
        contrasts = design.contrasted(interaction)
        variances = moments.settled(contrasts**2 @ engine.shares)
        pure_shares, varies = np.zeros(variances.shape), variances.sum(axis=(1, 2)) > 0
        for place in np.flatnonzero(varies).tolist():
            # The first copy of the noise stands for the others.
            for contrast in range(min(len(design.contrasts), 2)):
                share = purity.share(some[place], contrasts[place, :, contrast])
                pure_shares[place, :, contrast:] = share[:, None]
        residual = design.less_noise(variances)
        pure = np.minimum(design.less_noise(variances * pure_shares), residual)
        errors = design.error(interaction)
        errors[~varies] = 0
        return var_fij, residual, pure, errors

    summaries = []
    values_per_pair = engine.prediction.size * design.contrasts.shape[1]
    size = _VALUES_PER_BATCH // values_per_pair
    # A batch that is a square of the pairs needs the fewest single features.
    squares = np.array(pairs) // max(isqrt(size), 1)
    order = np.lexsort(squares.T)
    for batch in chunks([pairs[place] for place in order.tolist()], size):
        subsets: list[Subset] = sorted({(feature,) for pair in batch for feature in pair})
        subsets += compress(batch, engine.may_interact(batch))
        work = partial(summarise, found=dict(zip(subsets, design.parts(subsets), strict=True)))
        with one_blas_thread():
            tasks = chunks(batch, _VALUES_PER_TASK // values_per_pair)
            summaries += map_in_threads(work, tasks, engine.threads)
    joint, residual, pure, errors = (
        np.concatenate(arrays)[np.argsort(order)] for arrays in zip(*summaries, strict=True)
    )
    values = {"var_f": moments.for_each(len(pairs)), "var_fij": joint, "var_residual": residual}
    values |= {"var_pure": pure} | error_values(errors, len(outputs))
    return Variances(pair_names(engine.rows, pairs), outputs, values, design.row_count)
