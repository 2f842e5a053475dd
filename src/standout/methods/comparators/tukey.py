"""Selective tissues by the Tukey-Kramer test (Liang et al. 2006)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel
from standout.numerics.order import sort_columns
from standout.numerics.replicates import Replicates
from standout.numerics.status import Status
from standout.numerics.studentized_range import upper_tail


class Tukey(NamedTuple):
    log2fc: NDArray[np.float32]
    score: NDArray[np.float32]
    pvalues: NDArray[np.float32]
    status: NDArray[np.uint8]


def most_exceptions(n_tissues: NDArray[np.intp] | int) -> NDArray[np.intp]:
    """With more than this, a tissue could be selectively up and down at once."""
    return np.maximum(n_tissues - 2, 0) // 2


def tukey(found: Replicates, exceptions: int) -> Tukey:
    """Test whether each tissue lies above, or below, all but `exceptions` of the others.

    A pair has q = (m_t - m_u) / sqrt(s^2 (1 / n_t + 1 / n_u) / 2), with m the means, n the replicates and s^2
    the pooled variance. A tissue's score is the weakest q that the claim needs, and its p-value is that
    pair's, from the studentised range. A tissue that is not beyond enough others has score 0 and p-value 1.
    """
    sums = found.pooled()
    status, n_tissues = sums.status(), sums.n_tissues.astype(np.intp)
    means = np.where(status == Status.TESTED, found.means, np.nan)
    gaps = np.where(np.isnan(means), np.nan, 0)
    order = np.argsort(means.T, axis=1)
    allowed = np.minimum(exceptions, most_exceptions(n_tissues))
    _weakest_gaps(means, found.counts, order, n_tissues * (status == Status.TESTED), allowed, gaps)
    score = gaps / np.sqrt(sums.variance() / 2)

    pvalues = np.where(np.isnan(score), np.float32(np.nan), np.float32(1))
    tissue, gene = np.nonzero(np.abs(score) > 0)
    tails = upper_tail(np.abs(score[tissue, gene]), n_tissues[gene], sums.df[gene])
    pvalues[tissue, gene] = np.maximum(tails, np.finfo(np.float32).tiny)
    log2fc = means - sort_columns(means).median()
    return Tukey(log2fc.astype(np.float32), score.astype(np.float32), pvalues, status)


@kernel
def _weakest_gaps(
    means: NDArray[np.float64],
    counts: NDArray[np.float64],
    order: NDArray[np.intp],
    n_tissues: NDArray[np.intp],
    allowed: NDArray[np.intp],
    gaps: NDArray[np.float64],
) -> None:
    """(m_t - m_u) / sqrt(1 / n_t + 1 / n_u) of the deciding pair, for the tissues at either end."""
    weakest, rising, inverse = np.empty(len(means)), np.empty(len(means)), np.empty(len(means))
    for gene in range(len(n_tissues)):
        n, loosest = n_tissues[gene], 0.0
        for rank in range(n):
            rising[rank], inverse[rank] = means[order[gene, rank], gene], 1 / counts[order[gene, rank], gene]
            loosest = max(loosest, inverse[rank])
        for sign in (-1, 1):
            for beyond in range(allowed[gene] + 1 if n else 0):
                own = beyond if sign < 0 else n - 1 - beyond
                needed, kept = allowed[gene] + 1 - beyond, 0  # The tissues beyond it are exceptions already.
                widest = math.sqrt(inverse[own] + loosest)
                for other in range(own - sign, n if sign < 0 else -1, -sign):
                    gap = sign * (rising[own] - rising[other])
                    if kept == needed and gap / widest >= weakest[kept - 1]:
                        break
                    gap /= math.sqrt(inverse[own] + inverse[other])
                    place = kept
                    while place and weakest[place - 1] > gap:
                        weakest[place] = weakest[place - 1]
                        place -= 1
                    weakest[place] = gap
                    kept = min(kept + 1, needed)
                gaps[order[gene, own], gene] = sign * weakest[needed - 1]
