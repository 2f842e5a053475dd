"""Which side of a gap is the selective one, and which gap speaks for a tissue."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel

MOST_TISSUES = 1000  # Likeness costs tissues^2 for each gene.
HEAVIEST_GROUP = 0.55  # Just over half, so that two of four tissues are up and two of five are down.


def distinctness(deviation: NDArray[Any]) -> NDArray[np.float64]:
    """Each tissue's weight: 1 over the number of tissues like it, so ten brain regions count as a few.

    Two tissues are alike by (1 - d / D)^2, where d is their squared distance over all genes and D the upper
    quartile of these distances. A tissue without values has no weight.
    """
    present = ~np.isnan(deviation).all(axis=1)
    weights = present.astype(float)
    if 1 < present.sum() <= MOST_TISSUES:
        filled = np.nan_to_num(deviation[present]).astype(float)
        products = filled @ filled.T
        distances = products.diagonal() + products.diagonal()[:, None] - 2 * products
        if unrelated := np.quantile(distances[np.triu_indices(len(filled), 1)], 0.75):
            weights[present] = 1 / (np.maximum(1 - distances / unrelated, 0) ** 2).sum(axis=1)
    return weights


class Ladder(NamedTuple):
    """Each gene's tissues from the lowest: genes x places, of which the first `counts` have values.

    The tissues above the place `middle` can be called up, and those below it down. A tissue's own gap is the
    one to its neighbour towards the middle.
    """

    rising: NDArray[np.intp]
    counts: NDArray[np.intp]
    middle: NDArray[np.intp]


def ladder(values: NDArray[np.float32], weights: NDArray[np.float64]) -> Ladder:
    """Above a gap, up to half of the tissues are called up.

    So are more, if by weight they are about half or less, and leave two below. Otherwise those below the gap
    are called down.
    """
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    found = Ladder(np.argsort(values.T.copy(), kind="stable"), counts, np.zeros_like(counts))
    _find_middles(found, weights)
    return found


@kernel
def _find_middles(found: Ladder, weights: NDArray[np.float64]) -> None:
    rising, counts, middle = found
    for gene, n in enumerate(counts):
        total = above = 0.0
        for place in range(n):
            total += weights[rising[gene, place]]
        for place in range(n - 1, 0, -1):
            above += weights[rising[gene, place]]
            if 2 * place < n and (place < 2 or above > HEAVIEST_GROUP * total):
                middle[gene] = place
                break


@kernel
def at_best_gap(values: NDArray[np.float32], pvalues: NDArray[np.float32], order: Ladder) -> NDArray[Any]:
    """For each tissue, the value of the gap with the smallest p-value on its way to the middle."""
    rising, counts, middle = order
    found = values.copy()
    for gene, n in enumerate(counts):
        for step in (1, -1):
            best = rising[gene, middle[gene]]
            for place in range(middle[gene] + step, n if step > 0 else -1, step):
                tissue = rising[gene, place]
                best = best if pvalues[best, gene] < pvalues[tissue, gene] else tissue
                found[tissue, gene] = values[best, gene]
    return found
