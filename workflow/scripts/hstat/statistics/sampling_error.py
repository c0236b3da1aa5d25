"""How far sampling moves an interaction's variance, from its values in folds of the background.

`parts` has the shape (pairs, outputs, folds, points). Both methods return the variance of each
pair's estimate: for each output, and last for their sum.
"""

from itertools import combinations

import numpy as np

from hstat.arrays import Floats
from hstat.engine.bits import WORD
from hstat.engine.samples import FOLDS, Tiles

# The six products of two folds: which folds each holds, and the three ways to pair them all.
_PRODUCTS = np.array(list(combinations(range(FOLDS), 2)))
_BY_FOLD = np.eye(FOLDS)[_PRODUCTS].sum(axis=1).T
_BY_PAIRING = np.hstack([np.eye(3), np.eye(3)[::-1]])


def fold_shares(shares: Floats, most: int) -> Floats:
    """The rows of a simple random sample take turns: shape (folds, rows)."""
    folds = min(most, len(shares))
    return shares * (np.arange(len(shares)) % folds == np.arange(folds)[:, None])


def jackknife(parts: Floats, folds: Floats, point_shares: Floats) -> Floats:
    """Leave out each fold of a simple random sample in turn. The parts add up to the whole.

    `point_shares` are the points' weights without that fold, or the same for all.
    """
    left = parts.sum(axis=2, keepdims=True) - parts
    left /= 1 - folds.sum(axis=1, keepdims=True)
    shares = point_shares / point_shares.sum(axis=-1, keepdims=True)
    left -= (left * shares).sum(axis=3, keepdims=True)
    return _with_sum((left**2 * shares).sum(axis=3)).var(axis=2) * (len(folds) - 1)


class TileError:
    """The estimate is the mean product of two folds' values, as their noise is independent.

    Where every row of the table is a point and in the background, only who met whom is chance.
    In a tile, the product of folds g and h is then a constant + L_g + L_h + E_gh. The three
    pairings of the folds differ by E alone. What a row adds to L wherever it falls cancels over
    the tiles, so L is taken from the difference between two halves of the tile's points.
    """

    def __init__(self, tiles: Tiles) -> None:
        sample = tiles.sample
        self._shares = tiles.weights / tiles.weights.sum()
        self._in_order = np.argsort(tiles.points)[: len(sample.rows)]
        self._by_chance = self._shares[self._in_order] * np.sqrt(1 - sample.chances)
        self._unseen = (self._by_chance**2).sum() / (self._shares**2).sum()

    def __call__(self, parts: Floats) -> Floats:
        parts = parts - (parts @ self._shares)[..., None]
        products = _with_sum(parts[:, :, _PRODUCTS[:, 0]] * parts[:, :, _PRODUCTS[:, 1]])
        halves = (products * self._shares).reshape(*products.shape[:3], -1, WORD // 2)
        halves = halves @ np.ones(WORD // 2)
        first, second = halves[..., ::2], halves[..., 1::2]
        error = _of_noise(first + second) / 12 + (1 - self._unseen) * _of_folds(first - second)
        if self._unseen:
            error += self._unseen * _of_folds(first + second) + self._of_points(products.mean(2))
        return error

    def _of_points(self, squares: Floats) -> Floats:
        """From the differences between neighbours in a systematic sample."""
        centred = squares - (squares @ self._shares)[..., None]
        return (np.diff(centred.take(self._in_order, 2) * self._by_chance) ** 2).sum(axis=2) / 2


def _of_noise(products: Floats) -> Floats:
    """Twice the variance of E, summed over the tiles."""
    return (_BY_PAIRING @ products).var(axis=2, ddof=1).sum(axis=2)


def _of_folds(products: Floats) -> Floats:
    """The variance of L, summed over the tiles."""
    spread = (_BY_FOLD @ products).var(axis=2, ddof=1).sum(axis=2)
    return np.maximum(spread - _of_noise(products), 0) / 4


def _with_sum(by_output: Floats) -> Floats:
    """A single output is its own sum."""
    if by_output.shape[1] == 1:
        return by_output
    return np.concatenate([by_output, by_output.sum(axis=1, keepdims=True)], axis=1)
