"""Without replicates: tissues, or groups of them, that a gap parts from the rest."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.tissue_test.sides import Ladder, at_best_gap, ladder
from standout.numerics.kernel import kernel

# A group counts towards its own recurrence where its gap is this wide, in log2, and this unlikely.
WIDE = math.log2(1.5)
UNLIKELY = 0.2
SMALLEST_PVALUE = 1e-37

Cells = NDArray[np.float32]


class Gaps(NamedTuple):
    """Tissues x genes, for the gap between each tissue and its neighbour towards the middle.

    `size` counts the tissues beyond the gap. `group` is a hash of them and their side, or 0 if the gap is not
    `WIDE`.
    """

    pvalues: Cells
    size: NDArray[np.int32]
    group: NDArray[np.uint64]


def gap_pvalues(
    values: Cells,
    censored: NDArray[np.bool_],
    grain: Cells,
    prior: NDArray[np.float64],
    prior_df: NDArray[np.float64],
    weights: NDArray[np.float64],
) -> Cells:
    """For each tissue, the p-value of the clearest gap between it and the middle of the gene's values.

    Among n normal values, the gap above the k-th times n phi(z), with z the quantile k / n, is about
    exponential with the SD as its mean. With m other gaps of sum S, and a prior SD s0 that is worth
    a = 2 `prior_df` gaps, a weighted gap g then has the p-value (1 + g / (S + a s0))^-(m + a). `grain` is the
    part of the gap above each value that rounding or one read could make.

    That p-value is multiplied by the chance that the tissue lies beyond such a gap, and divided by the share
    of the error rate that the gap gets: by its number of tissues, or by how often other genes show that
    group.
    """
    from scipy.special import gammaln, ndtri

    density = np.exp(-(ndtri(np.linspace(0, 1, 2049)) ** 2) / 2) / math.sqrt(2 * math.pi)
    tokens = np.random.default_rng(0).integers(2**63, size=(2, len(values)), dtype=np.uint64)
    gaps = Gaps(
        np.ones(values.shape, np.float32),
        np.ones(values.shape, np.int32),
        np.zeros(values.shape, np.uint64),
    )
    order = ladder(values, weights)
    _find_gaps(values, censored, grain, np.sqrt(prior), 2 * prior_df, order, density, tokens, gaps)

    tissues, genes = np.nonzero(gaps.pvalues < 1)
    own, k, group = (part[tissues, genes] for part in (gaps.pvalues, gaps.size, gaps.group))
    n = order.counts[genes]
    factor = 2 * k / n * np.minimum(k * (k + 1.0), n)
    if (clear := (group > 0) & (own < UNLIKELY) & (k > 1)).any():
        _, which, counts = np.unique(group[clear], return_inverse=True, return_counts=True)
        k, n = k[clear], n[clear]
        chance = np.exp(np.maximum(gammaln(k + 1) + gammaln(n - k + 1) - gammaln(n + 1), -80))
        factor[clear] = 1 / (1 / factor[clear] + (counts[which] - 1) / len(which) / chance / 2)
    gaps.pvalues[tissues, genes] = np.clip(own * factor, SMALLEST_PVALUE, 1)
    return at_best_gap(gaps.pvalues, gaps.pvalues, order)


@kernel
def _find_gaps(
    values: Cells,
    censored: NDArray[np.bool_],
    grain: Cells,
    prior_sd: NDArray[np.float64],
    prior_gaps: NDArray[np.float64],
    order: Ladder,
    density: NDArray[np.float64],
    tokens: NDArray[np.uint64],
    gaps: Gaps,
) -> None:
    heights = np.zeros(len(values))
    for gene, n in enumerate(order.counts):
        own, rising, centre = values[:, gene], order.rising[gene], order.middle[gene]
        total, others = prior_gaps[gene] * prior_sd[gene], prior_gaps[gene] - 1
        for place in range(1, n):
            heights[place] = 0.0
            if not censored[rising[place], gene]:  # Gaps between zeros are unknown.
                heights[place] = n * density[round(place / n * (len(density) - 1))]
                total += heights[place] * (own[rising[place]] - own[rising[place - 1]])
                others += 1
        for up in (0, 1):
            group = np.uint64(0)
            for size in range(1, (n - 1 - centre if up else centre) + 1):
                place = n - size if up else size
                low, high = rising[place - 1], rising[place]
                outer = high if up else low
                group += tokens[up, outer]
                gaps.size[outer, gene] = size
                width = own[high] - own[low]
                gap, rest = heights[place] * (width - grain[low, gene]), total - heights[place] * width
                if gap * others > rest:
                    gaps.pvalues[outer, gene] = max((1 + gap / rest) ** -others, SMALLEST_PVALUE)
                    if width >= WIDE:
                        gaps.group[outer, gene] = group
