"""Least squares through cross-products. Leading axes, if any, number a batch of matrices.

The last axis is the table's rows. Threads share them out in fixed blocks, and so change no digit.
"""

from functools import partial

import numpy as np
from scipy import linalg

from hstat.arrays import Floats
from hstat.engine.compiled import map_in_threads

_ROUNDING = 1e-9
_BLOCK_ROWS, _MOST_BLOCKS = 4096, 8


def gram(terms: Floats) -> Floats:
    return terms @ terms.swapaxes(-1, -2)


def eigen(products: Floats) -> tuple[Floats, Floats]:
    """Values and vectors. numpy's quick method can fail where many values are equal."""
    try:
        return np.linalg.eigh(products)
    except np.linalg.LinAlgError:
        by_qr = np.vectorize(partial(linalg.eigh, driver="ev"), signature="(n,n)->(n),(n,n)")
        return by_qr(products)


def whitening(products: Floats, floor: Floats | float) -> Floats:
    """What makes terms with these cross-products orthonormal.

    A direction whose squared length is at most `floor` gets a row of zeros.
    """
    values, vectors = eigen(products)
    lengths = np.sqrt(np.where(values > np.asarray(floor)[..., None], values, np.inf))
    return (vectors / lengths[..., None, :]).swapaxes(-1, -2)


def orthonormal(terms: Floats, threads: int = 1) -> Floats:
    """As many terms as it takes to span these."""
    products = _cross_products(terms, terms, threads)
    lengths = np.sqrt(np.maximum(products.diagonal(), np.finfo(float).tiny))
    transform = whitening(products / lengths / lengths[:, None], _ROUNDING)
    return _combined(transform[transform.any(axis=1)] / lengths, terms, threads)


def without(terms: Floats, span: Floats, threads: int = 1) -> Floats:
    """What the orthonormal `span` leaves of the terms."""
    spanned = _combined(_cross_products(terms, span, threads), span, threads)
    return np.subtract(terms, spanned, out=spanned)


def _blocks(rows: int) -> list[slice]:
    count = min(2 ** (rows // _BLOCK_ROWS).bit_length(), _MOST_BLOCKS)
    return [slice(rows * block // count, rows * (block + 1) // count) for block in range(count)]


def _cross_products(first: Floats, second: Floats, threads: int) -> Floats:
    def of_block(rows: slice) -> Floats:
        return first[..., rows] @ second[..., rows].swapaxes(-1, -2)

    own, *others = map_in_threads(of_block, _blocks(first.shape[-1]), threads)
    return sum(others, own)


def _combined(coefficients: Floats, terms: Floats, threads: int) -> Floats:
    combined = np.empty((*coefficients.shape[:-1], terms.shape[-1]))

    def fill(rows: slice) -> None:
        np.matmul(coefficients, terms[..., rows], out=combined[..., rows])

    map_in_threads(fill, _blocks(terms.shape[-1]), threads)
    return combined
