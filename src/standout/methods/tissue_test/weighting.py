"""Spending the false discovery rate where the other genes show that selective expression is common."""

import numpy as np
from numpy.typing import NDArray

from standout.numerics.fdr import adjust

SUGGESTIVE = 0.01
LARGE_LOG2FC = 2.0
LARGEST_PVALUE = 0.02  # No weight makes a call of more.
LEAST_RATE = SUGGESTIVE / 10
ORDINARY_PVALUE = 0.05  # Nearly all the p-values above this belong to ordinary cells.
MOST_WEIGHT = 100.0
LEVEL_QUANTILES = (0.15, 0.3, 0.45, 0.6, 0.8)
PRIOR_HITS = 5.0  # A class is taken as usual until it has about this many suggestive cells.


def weighted_qvalues(
    pvalues: NDArray[np.float32], log2fc: NDArray[np.float32], level: NDArray[np.float64]
) -> NDArray[np.float32]:
    """Benjamini-Hochberg q-values of p / w, with weights w that average 1; never below p.

    w is proportional to the rate of suggestive 4-fold changes among like cells, beyond what chance gives.
    That rate is a product of two factors for each direction, of the gene's `level` and of the tissue. A
    cell's own outcome is left out of each.

    Only ordinary cells can be false calls, and where the weights are large many cells are not ordinary. So
    p / w is multiplied by the share of all weight that ordinary cells hold, estimated as by Storey.
    """
    tested = ~np.isnan(pvalues)
    if not tested.any():
        return pvalues.copy()
    shape = len(LEVEL_QUANTILES) + 1, len(pvalues), 2, 2
    band = np.digitize(level, np.nanquantile(level, LEVEL_QUANTILES))
    hit = (pvalues < SUGGESTIVE) & (np.abs(log2fc) >= LARGE_LOG2FC)
    kind = np.ravel_multi_index((band, np.arange(len(pvalues))[:, None], log2fc > 0, hit), shape)
    by_kind = _weights(np.bincount(kind[tested], minlength=np.prod(shape)).reshape(shape))
    weights = by_kind.astype(np.float32).take(kind)
    ordinary = weights.sum(dtype=float, where=pvalues > ORDINARY_PVALUE) + weights.max()
    ordinary_share = min(float(ordinary / (1 - ORDINARY_PVALUE) / tested.sum()), 1.0)
    weighted = np.minimum(pvalues * ordinary_share / weights, 1)
    weighted[pvalues > LARGEST_PVALUE] = 1
    return np.maximum(adjust(weighted), pvalues)


def _weights(cells: NDArray[np.intp]) -> NDArray[np.float64]:
    """The weight of each kind of cell, from their numbers: bands x tissues x directions x (miss, hit)."""
    hit = np.arange(2)
    rate = np.full(cells.shape, (cells * hit).sum() / cells.sum())
    for pooled in ((1, 3), (0, 3)):
        seen, expected = (
            np.maximum((cells * own).sum(pooled, keepdims=True) - own, 0) for own in (hit, rate)
        )
        rate *= (seen + PRIOR_HITS) / (expected + PRIOR_HITS)
    weights = np.maximum(rate - SUGGESTIVE / 2, LEAST_RATE)
    weights = np.minimum(weights, MOST_WEIGHT * np.average(weights, weights=cells))
    return weights / np.average(weights, weights=cells)
