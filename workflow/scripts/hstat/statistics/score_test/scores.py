"""The statistic: a pair's terms scored against the residuals, with a sandwich variance."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from hstat.arrays import Floats
from hstat.engine.base import Pair
from hstat.engine.compiled import map_in_threads
from hstat.statistics.score_test.algebra import eigen, gram, whitening, without
from hstat.statistics.score_test.design import Design
from hstat.statistics.score_test.fits import NullFit
from hstat.statistics.score_test.sides import ProductLayout, layout_of, products
from hstat.statistics.score_test.units import UnitSums

# How the level is shared among the resolutions. Most real interactions are smooth.
_SHARES = np.array([0.6, 0.25, 0.15])
# With less of its squared length left by the model, a direction is taken for a main effect.
_OWN_SHARE = 0.01
_CELLS_PER_BATCH = 2**22


@dataclass(frozen=True)
class PairScore:
    p_value: float  # NaN if the data cannot tell the pair from the rest of the model
    plain_p_value: float  # if the rows were independent and alike
    gain: float  # the chi-square of that plain test, less a price for each term
    resolution: int  # where the gain is largest
    explained: Floats  # by each fit: the sum of squares, less what noise would give


def score_pairs(
    design: Design,
    fits: Sequence[NullFit],
    units: UnitSums,
    pairs: Sequence[Pair],
    entered: Collection[Pair],
    threads: int,
) -> dict[Pair, PairScore]:
    """Each pair, given the main effects and every other pair that has entered the model."""
    alike: dict[tuple[ProductLayout, bool], list[Pair]] = defaultdict(list)
    sizes = design.resolutions, design.most_products
    for s, t in pairs:
        layout = layout_of(design.sides[s].shape, design.sides[t].shape, *sizes)
        alike[layout, (s, t) in entered].append((s, t))
    batches = [
        (layout, is_entered, members[start : start + size])
        for (layout, is_entered), members in alike.items()
        for size in [max(_CELLS_PER_BATCH // (len(design.rows) * len(layout.cells) or 1), 4)]
        for start in range(0, len(members), size)
    ]
    within = max(threads // (len(batches) or 1), 1)
    found = map_in_threads(
        lambda batch: _score_batch(design, fits, units, *batch, within), batches, threads
    )
    scores = {pair: score for batch in found for pair, score in batch.items()}
    return {pair: scores[pair] for pair in pairs}


def _score_batch(
    design: Design,
    fits: Sequence[NullFit],
    units: UnitSums,
    layout: ProductLayout,
    entered: bool,
    pairs: list[Pair],
    threads: int,
) -> dict[Pair, PairScore]:
    cells = layout.cells + layout.gaps
    terms = np.empty((len(pairs), len(cells), len(design.rows)))
    for (s, t), out in zip(pairs, terms, strict=True):
        products(design.sides[s], design.sides[t], cells, out)
    by_fit = [
        _against(fit, units, layout, terms, pairs if entered else [], threads) for fit in fits
    ]
    # Each has the shape (pairs, fits, resolutions).
    p, plain_p, chi2, freedom = np.array(by_fit).transpose(1, 3, 0, 2)
    shares = _SHARES[: design.resolutions] * (freedom > 0)
    totals = shares.sum(axis=(1, 2))
    with np.errstate(divide="ignore", invalid="ignore"):
        p, plain_p = (np.minimum((x / shares).min(axis=(1, 2)) * totals, 1) for x in (p, plain_p))
    gains = np.where(freedom > 0, chi2 - np.log(design.information) * freedom, -np.inf).max(axis=1)
    explained = np.maximum(chi2 - freedom, 0).max(axis=2) * [fit.noise for fit in fits]
    return {
        pair: PairScore(p[i], plain_p[i], gains[i].max(), int(gains[i].argmax()), explained[i])
        for i, pair in enumerate(pairs)
    }


def _against(
    fit: NullFit,
    units: UnitSums,
    layout: ProductLayout,
    terms: Floats,
    entered: list[Pair],
    threads: int,
) -> Floats:
    """Both p-values, the plain chi-square and its degrees of freedom: (4, resolutions, pairs)."""
    weighted = terms * fit.root
    floors = _OWN_SHARE * np.einsum("pij,pij->pi", weighted, weighted)
    flat = weighted.reshape(-1, len(fit.root))
    own = without(flat, fit.main, threads)
    if len(fit.paired):
        own = without(own, fit.paired, threads)
    own, targets = own.reshape(terms.shape), np.tile(fit.target, (len(terms), 1))
    for place, pair in enumerate(entered):
        only = fit.only_in(pair)
        own[place] += weighted[place] @ only.T @ only
        targets[place] += fit.effects.get(pair, 0)
    if layout.gaps:
        own, gaps = np.split(own, [len(layout.cells)], axis=1)
        own = without(own, whitening(gram(gaps), 1e-6 * floors.max(axis=1)) @ gaps)
    scores, by_unit = own @ targets[..., None], units.sums(own * fit.errors)
    lengths, spread = gram(own), gram(by_unit)

    found = np.zeros((4, len(layout.resolutions), len(terms)))
    found[:2] = 1
    for step, places in enumerate(layout.resolutions):
        if not places:
            continue
        down, across = np.ix_(places, places)
        transform = whitening(lengths[:, down, across], floors[:, places].mean(axis=1))
        freedom = transform.any(axis=2).sum(axis=1)
        variances, axes = eigen(transform @ spread[:, down, across] @ transform.swapaxes(1, 2))
        transform = axes.swapaxes(1, 2) @ transform
        squares = (transform @ scores[:, places])[..., 0] ** 2
        # A sandwich comes out too small by chance, and where a region happens to hold no events.
        variances = np.maximum(variances, fit.noise)
        robust, plain = (squares / variances).sum(axis=1), squares.sum(axis=1) / fit.noise
        count = np.maximum(freedom, 1)
        p, plain_p = (fdtrc(count, fit.freedom, chi2 / count) for chi2 in (robust, plain))
        if entered:
            standard = transform / np.sqrt(variances)[..., None] @ by_unit[:, places]
            p = np.maximum(_hotelling(robust, count, standard, fit.freedom), plain_p)
        found[:, step] = p, plain_p, plain, freedom
    return found


def _hotelling(statistic: Floats, count: Floats, standard: Floats, most: int) -> Floats:
    """The p-value where the errors come from a model that holds the pair.

    The sandwich is then independent of the score, and is taken for a Wishart matrix. Its degrees of
    freedom are the fewer, the more a few units' standardised scores dominate it.
    """
    units = standard.shape[2]
    sizes = (standard**2).sum(axis=1)
    variance = (sizes**2).sum(axis=1) - sizes.sum(axis=1) ** 2 / (count * units)
    freedom = np.minimum(count * (count + 1) / np.maximum(variance, 1e-12), min(units - 1, most))
    spare = freedom - count + 1
    p = fdtrc(count, np.maximum(spare, 1), statistic * spare / (freedom * count))
    return np.where(spare >= 1, p, 1.0)
