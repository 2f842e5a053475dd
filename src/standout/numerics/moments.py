"""Each gene's count, sum, extremes and spread, with NaN left out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import STRIP, kernel
from standout.numerics.status import FEWEST_VALUES, Status

Floats = NDArray[np.float64]


class Moments(NamedTuple):
    """`peak` is the first row that holds the highest value, or -1 if there are too few or all are equal."""

    counts: NDArray[np.intp]
    total: Floats
    mean: Floats
    lowest: Floats
    highest: Floats
    peak: NDArray[np.intp]
    status: NDArray[np.uint8]


def moments(values: Floats, linear: bool = False) -> Moments:
    """Of `linear` values, a gene that is zero everywhere is marked as not expressed."""
    n_genes = values.shape[1]
    whole, real = np.empty((2, n_genes), np.intp), np.empty((4, n_genes))
    found = Moments(whole[0], real[0], real[1], real[2], real[3], whole[1], np.empty(n_genes, np.uint8))
    _summarise(values, linear, found)
    return found


def spread(values: Floats, gene: Moments) -> Floats:
    """The sum of squares about the mean: exactly 0 for equal values."""
    squares = np.zeros(len(gene.mean))
    _add_squares(values, gene.mean, squares)
    return squares


def standard_deviation(values: Floats, gene: Moments) -> Floats:
    """With divisor n - 1; NaN for fewer than two values."""
    return np.sqrt(spread(values, gene) / np.where(gene.counts > 1, gene.counts - 1, np.nan))


@kernel
def _summarise(values: Floats, linear: bool, found: Moments) -> None:
    counts, total, mean, lowest, highest, peak, status = found
    strip = np.empty(5 * STRIP)
    seen, added, low, high, first = 0, STRIP, 2 * STRIP, 3 * STRIP, 4 * STRIP
    for start in range(0, len(counts), STRIP):
        width = min(STRIP, len(counts) - start)
        for lane in range(width):
            strip[seen + lane] = strip[added + lane] = 0.0
            strip[low + lane], strip[high + lane] = np.inf, -np.inf
        for row in range(len(values)):
            source = values[row, start:]
            for lane in range(width):
                value, least, most = source[lane], strip[low + lane], strip[high + lane]
                strip[seen + lane] += 1.0 if value == value else 0.0
                strip[added + lane] += value if value == value else 0.0
                strip[low + lane] = value if value < least else least
                strip[high + lane], strip[first + lane] = (
                    (value, float(row)) if value > most else (most, strip[first + lane])
                )
        for lane in range(width):
            gene, n = start + lane, int(strip[seen + lane])
            least, most = (strip[low + lane], strip[high + lane]) if n else (np.nan, np.nan)
            counts[gene], total[gene], lowest[gene], highest[gene] = n, strip[added + lane], least, most
            mean[gene] = most if least == most else total[gene] / n
            status[gene], peak[gene] = Status.TESTED.value, -1
            if n < FEWEST_VALUES:
                status[gene] = Status.TOO_FEW_VALUES.value if n else Status.NO_VALUES.value
            elif least == most:
                status[gene] = Status.NOT_EXPRESSED.value if linear and most == 0 else Status.CONSTANT.value
            else:
                peak[gene] = strip[first + lane]


@kernel
def _add_squares(values: Floats, mean: Floats, squares: Floats) -> None:
    for row in range(len(values)):
        for gene in range(len(mean)):
            distance = values[row, gene] - mean[gene]
            squares[gene] += distance * distance if distance == distance else 0.0
