"""Each gene's count, sum, extremes and spread, with NaN left out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.status import FEWEST_VALUES, Status

Floats = NDArray[np.float64]


class Moments(NamedTuple):
    counts: NDArray[np.intp]
    total: Floats
    mean: Floats
    lowest: Floats
    highest: Floats
    status: NDArray[np.uint8]


def moments(values: Floats, linear: bool = False) -> Moments:
    """Of `linear` values, a gene that is zero everywhere is marked as not expressed."""
    counts = len(values) - np.isnan(values).sum(axis=0, dtype=np.int32).astype(np.intp)
    total, lowest, highest = _sum(values), np.fmin.reduce(values), np.fmax.reduce(values)
    mean = np.where(highest > lowest, total / np.maximum(counts, 1), highest)
    status = np.select(
        [counts == 0, counts < FEWEST_VALUES, highest > lowest, linear & (highest == 0)],
        [Status.NO_VALUES, Status.TOO_FEW_VALUES, Status.TESTED, Status.NOT_EXPRESSED],
        Status.CONSTANT,
    )
    return Moments(counts, total, mean, lowest, highest, status.astype(np.uint8))


def peak(values: Floats, gene: Moments) -> NDArray[np.intp]:
    """The first row that holds the highest value, or -1 if there are too few or all are equal."""
    return np.where(gene.status == Status.TESTED, (values == gene.highest).argmax(axis=0), -1)


def spread(values: Floats, gene: Moments) -> Floats:
    """The sum of squares about the mean: exactly 0 for equal values."""
    return _sum((values - gene.mean) ** 2)


def standard_deviation(values: Floats, gene: Moments) -> Floats:
    """With divisor n - 1; NaN for fewer than two values."""
    return np.sqrt(spread(values, gene) / np.where(gene.counts > 1, gene.counts - 1, np.nan))


def _sum(values: Floats) -> Floats:
    """`np.nansum` copies, so only the genes with gaps go to it."""
    total = values.sum(axis=0, dtype=float)
    gaps = np.isnan(total)
    total[gaps] = np.nansum(values.compress(gaps, axis=1), axis=0)
    return total
