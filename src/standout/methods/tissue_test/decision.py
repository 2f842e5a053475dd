"""From the evidence of either test to calls, and to the groups of tissues that share them."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel

PATTERNS = ("none", "up", "down", "mixed")
RANGE_SDS = 2.0
SHARING_DISCOUNT = 0.5  # A group of four has half the selectivity of a single tissue.


class Evidence(NamedTuple):
    """Tissues x genes, NaN where nothing was tested.

    `parting` is the q-value at which a tissue counts as parted from the next one towards the middle of the
    gene's values.
    """

    log2fc: NDArray[np.float32]
    score: NDArray[np.float32]
    pvalues: NDArray[np.float32]
    qvalues: NDArray[np.float32]
    parting: NDArray[np.float32]


def decide(found: Evidence, fdr: float, min_fold: float) -> NDArray[np.int8]:
    called = (found.qvalues <= fdr) & (np.abs(found.log2fc) >= math.log2(min_fold))
    return (called & (found.log2fc > 0)).view(np.int8) - (called & (found.log2fc < 0)).view(np.int8)


def patterns(calls: NDArray[np.int8]) -> NDArray[np.int8]:
    """Each gene's position in `PATTERNS`."""
    return (calls.max(axis=0) > 0).view(np.int8) + 2 * (calls.min(axis=0) < 0).view(np.int8)


class Groups(NamedTuple):
    """For each call; 0 and NaN without one.

    size: the tissues in its group, itself included.
    selectivity: how far it lies beyond the mean + 2 SDs of the other tissues, discounted for sharing.
    """

    size: NDArray[np.int32]
    selectivity: NDArray[np.float32]


def groups(calls: NDArray[np.int8], level: NDArray[np.float32], parted: NDArray[np.bool_]) -> Groups:
    """The group of each call.

    It runs from the most extreme call in that direction to the first, at or after this one, that is `parted`
    from the next.
    """
    found = Groups(np.zeros(calls.shape, np.int32), np.full(calls.shape, np.nan, np.float32))
    _find_groups(calls, level, parted, *found)
    return found


@kernel
def _find_groups(
    calls: NDArray[np.int8],
    level: NDArray[np.float32],
    parted: NDArray[np.bool_],
    sizes: NDArray[np.int32],
    selectivity: NDArray[np.float32],
) -> None:
    for gene in range(calls.shape[1]):
        for sign in (1, -1):
            size = left = np.count_nonzero(calls[:, gene] == sign)
            if not size:
                continue
            values, reach = sign * level[:, gene], np.nan
            falling = np.argsort(-values, kind="mergesort")[: np.count_nonzero(~np.isnan(values))]
            for tissue in falling[::-1]:
                if calls[tissue, gene] == sign:
                    if parted[tissue, gene] or np.isnan(reach):
                        size, others = left, values[falling[min(left, len(falling) - 1) :]]
                        reach = float(others.mean() + RANGE_SDS * others.std())
                    left -= 1
                    lead = max(values[tissue] - reach, 0.0)
                    sizes[tissue, gene] = size
                    selectivity[tissue, gene] = lead / (1 + SHARING_DISCOUNT * math.log2(size))
