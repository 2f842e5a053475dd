"""The median absolute deviation of sorted values, without sorting again."""

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel


@kernel
def fill_mad(
    ordered: NDArray[np.float64],
    counts: NDArray[np.intp],
    median: NDArray[np.float64],
    mad: NDArray[np.float64],
) -> None:
    # The k values nearest the median are adjacent, so the k-th deviation is the least reach of any such run.
    for gene in range(len(counts)):
        n, centre = counts[gene], median[gene]
        total = 0.0
        for last in ((n - 1) // 2, n // 2):
            low, high = 0, n - last  # Moving up, a run reaches less far below and further above.
            while low < high:
                first = (low + high) // 2
                rather_below = centre - ordered[first, gene] > ordered[first + last, gene] - centre
                low, high = (first + 1, high) if rather_below else (low, first)
            below = centre - ordered[low - 1, gene] if low else np.inf
            total += min(below, ordered[low + last, gene] - centre if low < n - last else np.inf)
        mad[gene] = total / 2 if n else np.nan
