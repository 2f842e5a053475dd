"""Which side of a gap is the selective one, and which gap speaks for a tissue."""

from typing import Any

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


@kernel
def middle(rising: NDArray[np.intp], weights: NDArray[np.float64]) -> int:
    """The place in `rising`, a gene's tissues from the lowest, that parts down calls from up calls.

    Above a gap, up to half of the tissues are called up. So are more, if by weight they are about half or
    less, and leave two below. Otherwise those below the gap are called down.
    """
    n = len(rising)
    total = above = 0.0
    for tissue in rising:
        total += weights[tissue]
    for place in range(n - 1, 0, -1):
        above += weights[rising[place]]
        if 2 * place < n and (place < 2 or above > HEAVIEST_GROUP * total):
            return place
    return 0


@kernel
def best_gaps(pvalues: NDArray[np.float32], inner: NDArray[np.int32]) -> NDArray[np.int32]:
    """For each cell, the tissue with the smallest p-value on the way to the middle, by `inner` neighbours."""
    best = np.full(inner.shape, -1, np.int32)
    path = np.empty(len(inner), np.int32)
    for gene in range(inner.shape[1]):
        for start in range(len(inner)):
            tissue, steps = start, 0
            while tissue >= 0 and best[tissue, gene] < 0:
                path[steps] = tissue
                tissue, steps = inner[tissue, gene], steps + 1
            found = best[tissue, gene] if tissue >= 0 else -1
            for step in path[:steps][::-1]:
                if found < 0 or not pvalues[found, gene] < pvalues[step, gene]:
                    found = step
                best[step, gene] = found
    return best
