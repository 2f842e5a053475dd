"""What a zero stands for: a value below the limit of detection."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

STEPS = 16  # Bins of the histogram for each doubling.
CLEARANCE = 1 / STEPS  # A limit lies this far above one read, in log2, so that rounding cannot part them.
REACH = 64  # It spans 2^-64 to 2^64.
COMMON_ZEROS = 0.003
MOST_NEAR_LIMIT = 1 / 3
BACKGROUND = 0.1  # A usual threshold of expression in TPM. Unrounded values go far lower.
LEAST_RANGE = 16.0  # For smaller units: the background stays this far below the upper quartile.
FEWEST_READS = 3
MOST_RAISE = 4.0  # In log2.
SHORTEST_GENE = 5.0  # In log2: one read of a small RNA is worth about so many of a usual gene.


class Limit(NamedTuple):
    """Linear values, which are 0 for data without zeros.

    A zero lies below `of_zeros`. A few zeros do not show that the other genes come near a limit, so theirs,
    `general`, fades with the share of zeros, and one zero leaves them as they were.
    """

    of_zeros: float
    general: float


def log2(limit: float) -> float:
    return math.log2(limit) if limit else -math.inf


def histogram(linear: NDArray[Any], offset: float) -> tuple[int, int, NDArray[np.intp]]:
    """The zeros, those of them near the limit, and the positive values in each bin. All add up over genes.

    A gene that is off in most samples lies far below the limit there, so it has at most as many zeros near
    the limit as it has positive values.
    """
    rounding = 1e-9 * offset  # Undoing a logarithm may leave this of a zero.
    positive, zeros = linear > rounding, (linear <= rounding).sum(axis=0)
    logs = np.log2(linear[positive], dtype=np.float32)
    bins = np.clip(np.rint(STEPS * (logs + REACH)), 0, 2 * STEPS * REACH).astype(np.intp)
    near = np.minimum(zeros, positive.sum(axis=0))
    return int(zeros.sum()), int(near.sum()), np.bincount(bins, minlength=2 * STEPS * REACH + 1)


def detection_limit(zeros: int, near: int, positives: NDArray[np.intp]) -> Limit:
    """The mean of the smallest positive values, half as many as the zeros `near` it; `BACKGROUND` or more."""
    total = int(positives.sum())
    if not zeros or not total:
        return Limit(0.0, 0.0)
    values, below = np.exp2(np.arange(len(positives)) / STEPS - REACH), positives.cumsum()
    taken = np.diff(np.minimum(below, min(max(near, 1) / 2, MOST_NEAR_LIMIT * total)), prepend=0)
    background = min(BACKGROUND, values[below.searchsorted(0.75 * total)] / LEAST_RANGE)
    limit = float(max(np.average(values, weights=taken), background) * 2**CLEARANCE)
    return Limit(limit, limit * min(1, zeros / (zeros + total) / COMMON_ZEROS) ** 2)


def own_limits(
    level: NDArray[np.float32], limit: Limit, shift: NDArray[np.float64], one_read: NDArray[np.float64]
) -> NDArray[np.float32]:
    """Tissues x genes of log2 limits, for log2 levels from which each tissue's `shift` was taken.

    The limit is raised in genes for which one read is worth more, as in the TPM of short genes. They show
    zeros beside several values, the lowest of which is one read.
    """
    plain = level + shift.astype(np.float32)[:, None]
    positive, of_zeros = np.isfinite(plain), math.log2(limit.of_zeros)
    lowest = np.where(positive, plain, np.inf).min(axis=0)
    most = max(of_zeros + MOST_RAISE, float(np.median(one_read + shift)) + SHORTEST_GENE)
    coarse = (positive.sum(axis=0) >= FEWEST_READS) & (lowest < most)
    own = np.where(coarse, np.maximum(lowest + CLEARANCE, of_zeros), of_zeros)
    own = np.where(np.isneginf(plain).any(axis=0), own, math.log2(limit.general))
    return (own - shift[:, None]).astype(np.float32)
