"""Least squares through cross-products. Leading axes, if any, number a batch of matrices."""

import numpy as np

from hstat.arrays import Floats

_ROUNDING = 1e-9


def gram(terms: Floats) -> Floats:
    return terms @ terms.swapaxes(-1, -2)


def whitening(products: Floats, floor: Floats | float) -> Floats:
    """What makes terms with these cross-products orthonormal.

    A direction whose squared length is at most `floor` gets a row of zeros.
    """
    values, vectors = np.linalg.eigh(products)
    lengths = np.sqrt(np.where(values > np.asarray(floor)[..., None], values, np.inf))
    return (vectors / lengths[..., None, :]).swapaxes(-1, -2)


def orthonormal(terms: Floats) -> Floats:
    """As many terms as it takes to span these."""
    products = gram(terms)
    lengths = np.sqrt(np.maximum(products.diagonal(), np.finfo(float).tiny))
    transform = whitening(products / lengths / lengths[:, None], _ROUNDING)
    return transform[transform.any(axis=1)] / lengths @ terms


def without(terms: Floats, span: Floats) -> Floats:
    """What the orthonormal `span` leaves of the terms."""
    return terms - (terms @ span.swapaxes(-1, -2)) @ span
