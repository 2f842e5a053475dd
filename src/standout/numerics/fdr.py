"""False discovery rates. On 50 million p-values SciPy takes 25 times as long, which is more than a test."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel
from standout.numerics.slicing import without_nan

METHODS = ("bh", "by")
MOST_SLICES = 2**16


def adjust(pvalues: NDArray[Any], method: str = "bh", n_tests: int | None = None) -> NDArray[Any]:
    """q-values of the same shape and type, as R's `p.adjust`. NaN stays NaN and is not counted.

    The i-th smallest p-value gets the least of c m p_(j) / j over j >= i, capped at 1. m is `n_tests`, by
    default the number of p-values; c is 1 for Benjamini-Hochberg ("bh") and 1 + 1/2 + ... + 1/m for
    Benjamini-Yekutieli ("by").
    """
    flat = np.ravel(pvalues)
    ordered = without_nan(np.sort(flat))
    factor = float(len(ordered) if n_tests is None else n_tests)
    if method == "by":
        from scipy.special import digamma

        factor *= digamma(factor + 1) + np.euler_gamma
    levels = np.empty_like(ordered)
    first = _steps(ordered, factor, levels)
    whole = f"i{flat.itemsize}"  # The bits of floats that are not negative are in the order of the floats.
    edges, levels = ordered[first:].view(whole).copy(), levels[first:].copy()
    del ordered
    qvalues = np.empty_like(flat)
    _look_up(
        flat, flat.view(whole), edges, levels, np.empty(min(len(flat), MOST_SLICES) + 2, np.intp), qvalues
    )
    return qvalues.reshape(np.shape(pvalues))


@kernel
def _steps(ordered: NDArray[Any], factor: float, levels: NDArray[Any]) -> int:
    """q is a step function of p. From the position returned, the arrays hold each step's largest p and q."""
    first, least = len(ordered), 1.0
    for rank in range(len(ordered), 0, -1):
        pvalue = ordered[rank - 1]
        if factor * pvalue < least * rank:
            first, least = first - 1, factor * pvalue / rank
            ordered[first], levels[first] = abs(pvalue), least
    return first


@kernel
def _look_up(
    pvalues: NDArray[Any],
    bits: NDArray[Any],
    edges: NDArray[Any],
    levels: NDArray[Any],
    starts: NDArray[np.intp],
    qvalues: NDArray[Any],
) -> None:
    """`starts` becomes the first step in each equal slice of the bits, which leaves little to search."""
    lowest, highest = (edges[0], edges[-1]) if len(edges) else (0, -1)
    shift, step = 0, 0
    while (highest - lowest) >> shift >= len(starts) - 1:
        shift += 1
    for place in range(len(starts)):
        while step < len(edges) and (edges[step] - lowest) >> shift < place:
            step += 1
        starts[place] = step
    for cell in range(len(pvalues)):
        key = max(bits[cell], lowest)
        if np.isnan(pvalues[cell]) or key > highest:
            qvalues[cell] = np.nan if np.isnan(pvalues[cell]) else 1.0
            continue
        left, right = starts[(key - lowest) >> shift], starts[((key - lowest) >> shift) + 1]
        while left < right:
            middle = (left + right) >> 1
            left, right = (middle + 1, right) if edges[middle] < key else (left, middle)
        qvalues[cell] = levels[left]
