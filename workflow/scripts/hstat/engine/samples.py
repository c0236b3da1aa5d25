"""Samples of rows that stand for a whole table, and the tiles into which they are dealt."""

from dataclasses import dataclass

import numpy as np

from hstat.arrays import Floats, Ints
from hstat.engine.bits import WORD, words_for

FOLDS = 4
"""A tile's background falls into this many folds, each a stratified sample of its own."""
_STRATA = WORD // FOLDS


@dataclass(frozen=True)
class Sample:
    """In the order of the rows' raw scores."""

    rows: Ints
    weights: Floats  # case weights, divided by the chances
    chances: Floats  # of being drawn


@dataclass(frozen=True)
class Tiles:
    """Every row of a sample is a point of one tile, and in each turn the background of one."""

    sample: Sample
    points: Ints  # places in the sample, a word for each tile. Those past its end are padding
    background: Ints  # (tiles, turns, word): places among the points

    @property
    def rows(self) -> Ints:
        return self.sample.rows.take(self.points, mode="clip")

    @property
    def weights(self) -> Floats:
        return np.append(self.sample.weights, 0.0).take(self.points, mode="clip")

    @property
    def fold_shares(self) -> Floats:
        """Shape (tiles, turns, folds, word). A fold's shares add up to 1, on average."""
        tiles, turns, _ = self.background.shape
        shares = self.weights[self.background] * (tiles * FOLDS / turns / self.weights.sum())
        return shares[:, :, None] * np.repeat(np.eye(FOLDS), _STRATA, axis=1)


def draw(
    order: Ints, weights: Floats, needs: Floats, size: int, random: np.random.Generator
) -> Sample:
    """A systematic sample along `order`, with chances in proportion to the rows' needs."""
    chances = _chances(needs[order], size)
    drawn = np.diff(np.floor(np.cumsum(chances) + random.random()), prepend=0) > 0
    rows = order[drawn]
    return Sample(rows, weights[rows] / chances[drawn], chances[drawn])


def deal(sample: Sample, turns: int, random: np.random.Generator) -> Tiles:
    """Each fold of each tile gets one row from each stratum of the raw score."""
    count = words_for(len(sample.rows))
    strata = np.arange(count * WORD).reshape(_STRATA, -1)
    points, *backgrounds = (random.permuted(strata, axis=1).T.ravel() for _ in range(1 + turns))
    background = np.argsort(points)[np.array(backgrounds)].reshape(turns, count, WORD)
    return Tiles(sample, points, background.swapaxes(0, 1))


def _chances(needs: Floats, size: int) -> Floats:
    """They add up to `size`. What a certain row cannot use goes to the others."""
    chances = np.ones(len(needs))
    is_open = np.full(len(needs), size < len(needs))
    while is_open.any():
        left = size - np.count_nonzero(~is_open)
        chances[is_open] = needs[is_open] * (left / needs[is_open].sum())
        if chances.max() <= 1:
            break
        is_open &= chances < 1
        np.minimum(chances, 1, out=chances)
    return chances
