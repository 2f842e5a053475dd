"""Spending the false discovery rate where the other genes show that selective expression is common."""

import numpy as np
from numpy.typing import NDArray

from standout.numerics.fdr import adjust

SUGGESTIVE = 0.01
LARGE_LOG2FC = 2.0
LARGEST_PVALUE = 0.02  # No weight makes a call of more.
LEAST_RATE = SUGGESTIVE / 10
MOST_WEIGHT = 100.0
LEVEL_QUANTILES = (0.15, 0.3, 0.45, 0.6, 0.8)
PRIOR_HITS = 5.0  # A class is taken as usual until it has about this many suggestive cells.


def weighted_qvalues(
    pvalues: NDArray[np.float32], log2fc: NDArray[np.float32], level: NDArray[np.float64]
) -> NDArray[np.float32]:
    """Benjamini-Hochberg q-values of p / w, with weights w that average 1.

    w is proportional to the rate of suggestive 4-fold changes among like cells, beyond what chance gives.
    That rate is a product of two factors for each direction, of the gene's `level` and of the tissue. A
    cell's own outcome is left out of each.
    """
    tested = ~np.isnan(pvalues)
    if not tested.any():
        return pvalues.copy()
    up, tissue = log2fc > 0, np.arange(len(pvalues), dtype=np.int32)[:, None]
    band = np.digitize(level, np.nanquantile(level, LEVEL_QUANTILES)).astype(np.int32)
    hit = ((pvalues < SUGGESTIVE) & (np.abs(log2fc) >= LARGE_LOG2FC))[tested]
    rate = np.full(len(hit), hit.mean())
    for codes in (band, tissue):
        cell = (2 * codes + up)[tested]
        seen, expected = np.bincount(cell, hit)[cell] - hit, np.bincount(cell, rate)[cell] - rate
        rate *= (seen + PRIOR_HITS) / (expected + PRIOR_HITS)
    weights = np.maximum(rate - SUGGESTIVE / 2, LEAST_RATE)
    weights = np.minimum(weights, MOST_WEIGHT * weights.mean())
    own, weighted = pvalues[tested], pvalues.copy()
    weighted[tested] = np.where(own <= LARGEST_PVALUE, np.minimum(own * weights.mean() / weights, 1), 1)
    return np.maximum(adjust(weighted), pvalues)
