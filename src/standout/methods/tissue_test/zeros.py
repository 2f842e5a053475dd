"""What a zero stands for: a value below the limit of detection."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

STEPS = 16  # Bins of the histogram for each doubling.
REACH = 64  # It spans 2^-64 to 2^64.
COMMON_ZEROS = 0.01
MOST_NEAR_LIMIT = 1 / 3


def histogram(linear: NDArray[Any], offset: float) -> tuple[int, NDArray[np.intp]]:
    """The number of zeros, and of positive values in each bin. Both add up over blocks of genes."""
    rounding = 1e-9 * offset  # Undoing a logarithm may leave this of a zero.
    logs = np.log2(linear[linear > rounding], dtype=np.float32)
    bins = np.clip(np.rint(STEPS * (logs + REACH)), 0, 2 * STEPS * REACH).astype(np.intp)
    return int((linear <= rounding).sum()), np.bincount(bins, minlength=2 * STEPS * REACH + 1)


def detection_limit(zeros: int, positives: NDArray[np.intp]) -> float:
    """The mean of the smallest positive values, taking half as many of them as there are zeros.

    The more zeros, the further the range in which values are coarse. A few zeros do not show that the
    data reach their limit, so it fades with their share, and one zero changes next to nothing.
    """
    total = int(positives.sum())
    if not zeros or not total:
        return 0.0
    taken = np.diff(np.minimum(positives.cumsum(), min(zeros / 2, MOST_NEAR_LIMIT * total)), prepend=0)
    smallest = np.average(np.exp2(np.arange(len(positives)) / STEPS - REACH), weights=taken)
    # One bin up, so that values which are rounded to the limit all lie on one side of it.
    return float(smallest * 2 ** (1 / STEPS) * min(1, zeros / (zeros + total) / COMMON_ZEROS))
