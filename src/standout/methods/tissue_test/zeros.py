"""What a zero stands for: a value below the limit of detection."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

STEPS = 16  # Bins of the histogram for each doubling.
REACH = 64  # It spans 2^-64 to 2^64.
COMMON_ZEROS = 0.01
MOST_NEAR_LIMIT = 1 / 3
BACKGROUND = 0.1  # A usual threshold of expression in TPM. Unrounded values go far lower.
LEAST_RANGE = 16.0  # For smaller units: the background stays this far below the upper quartile.
FEWEST_READS = 3
MOST_RAISE = 4.0  # In log2.


def histogram(linear: NDArray[Any], offset: float) -> tuple[int, NDArray[np.intp]]:
    """The number of zeros, and of positive values in each bin. Both add up over blocks of genes."""
    rounding = 1e-9 * offset  # Undoing a logarithm may leave this of a zero.
    logs = np.log2(linear[linear > rounding], dtype=np.float32)
    bins = np.clip(np.rint(STEPS * (logs + REACH)), 0, 2 * STEPS * REACH).astype(np.intp)
    return int((linear <= rounding).sum()), np.bincount(bins, minlength=2 * STEPS * REACH + 1)


def detection_limit(zeros: int, positives: NDArray[np.intp]) -> float:
    """The mean of the smallest positive values, taking half as many of them as there are zeros.

    It is at least `BACKGROUND`. The more zeros, the further the range in which values are coarse. A few zeros
    do not show that the data reach their limit, so it fades with their share, and one zero changes next to
    nothing.
    """
    total = int(positives.sum())
    if not zeros or not total:
        return 0.0
    values, below = np.exp2(np.arange(len(positives)) / STEPS - REACH), positives.cumsum()
    taken = np.diff(np.minimum(below, min(zeros / 2, MOST_NEAR_LIMIT * total)), prepend=0)
    background = min(BACKGROUND, values[below.searchsorted(0.75 * total)] / LEAST_RANGE)
    limit = max(np.average(values, weights=taken), background)
    # One bin up, so that values which are rounded to the limit all lie on one side of it.
    return float(limit * 2 ** (1 / STEPS) * min(1, zeros / (zeros + total) / COMMON_ZEROS))


def own_limits(level: NDArray[np.float32], limit: NDArray[np.float64]) -> NDArray[np.float32]:
    """Tissues x genes, in log2: each tissue's `limit`, raised in genes for which one read is worth more.

    In TPM these are short genes. They show zeros beside several values, the lowest of which is one read.
    """
    above = level - limit.astype(np.float32)[:, None]
    positive = np.isfinite(above)
    lowest = np.where(positive, above, np.inf).min(axis=0)
    coarse = np.isneginf(above).any(axis=0) & (positive.sum(axis=0) >= FEWEST_READS) & (lowest < MOST_RAISE)
    return (limit[:, None] + np.where(coarse, np.maximum(lowest + 1 / STEPS, 0), 0)).astype(np.float32)
