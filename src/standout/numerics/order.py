"""Order statistics of each gene, with NaN left out."""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import STRIP, kernel
from standout.numerics.status import FEWEST_VALUES, Status

TILE = 64  # Genes handled side by side, in SIMD lanes.
LARGEST_NETWORK = 128  # Longer columns sort faster one by one.


class Sorted(NamedTuple):
    """Each column in rising order with its NaN last, and the count of values that are not NaN."""

    values: NDArray[np.float64]
    counts: NDArray[np.intp]

    def at(self, ranks: NDArray[np.intp]) -> NDArray[np.float64]:
        """The value of the given rank, from 0, in each column."""
        return self.values.take(ranks * len(ranks) + np.arange(len(ranks)))

    def median(self) -> NDArray[np.float64]:
        return (self.at((self.counts - 1) // 2) + self.at(self.counts // 2)) / 2

    def mad(self, median: NDArray[np.float64]) -> NDArray[np.float64]:
        """The median absolute deviation, unscaled."""
        mad = np.empty_like(median)
        _mad(self.values, self.counts, median, mad)
        return mad

    def status(self, fewest: int = FEWEST_VALUES) -> NDArray[np.uint8]:
        """Whether each column has `fewest` values that are not all equal."""
        status = np.full(len(self.counts), Status.TESTED, np.uint8)
        status[self.values[0] == self.at(self.counts - 1)] = Status.CONSTANT
        status[self.counts < fewest] = Status.TOO_FEW_VALUES
        status[self.counts == 0] = Status.NO_VALUES
        return status


def sort_columns(values: NDArray[np.float64]) -> Sorted:
    counts = np.full(values.shape[1], len(values), np.intp)
    if len(values) <= LARGEST_NETWORK and values.dtype == np.float64:
        ordered = np.empty(values.shape)
        _sort(np.ascontiguousarray(values), _network(len(values)), ordered, counts)
    else:
        ordered = np.array(values, order="C")
        ordered.sort(axis=0)
        gaps = np.isnan(ordered[-1])
        counts[gaps] -= np.isnan(ordered[:, gaps]).sum(axis=0)
    return Sorted(ordered, counts)


def rank(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rank from 1, the lowest score. Ties share their mean rank, as in R, and NaN stays NaN."""
    _, position, copies = np.unique(scores, return_inverse=True, return_counts=True)
    return np.where(np.isnan(scores), np.nan, (np.cumsum(copies) - (copies - 1) / 2)[position])


def largest(values: NDArray[np.float64], count: int) -> NDArray[np.float64]:
    """The `count` largest values of each column, in falling order; -inf once they run out."""
    top = np.empty((count, values.shape[1]))
    _keep_largest(values, top)
    return top


@functools.cache
def _network(size: int) -> NDArray[np.uintp]:
    """Batcher's merge exchange: pairs of rows that sort any column when each is put in order, in turn."""
    pairs: list[tuple[int, int]] = []
    powers = [1 << bit for bit in reversed(range((size - 1).bit_length()))]
    for done, power in enumerate(powers):
        passes = [(power, 0)] + [(larger - power, power) for larger in powers[:done]]
        for distance, bit in passes:
            pairs += [(row, row + distance) for row in range(size - distance) if row & power == bit]
    return np.array(pairs, np.uintp).reshape(-1, 2)


@kernel
def _sort(
    values: NDArray[np.float64],
    network: NDArray[np.uintp],
    ordered: NDArray[np.float64],
    counts: NDArray[np.intp],
) -> None:
    size, n_genes = values.shape
    tile = np.zeros((size, TILE))
    for start in range(0, n_genes, TILE):
        count = counts[start : start + TILE]
        for row in range(size):
            source = values[row, start : start + TILE]
            for lane in range(len(count)):
                missing = np.isnan(source[lane])
                tile[row, lane] = np.inf if missing else source[lane]
                count[lane] -= missing
        for pair in range(len(network)):
            low, high = network[pair, 0], network[pair, 1]
            for lane in range(len(count)):
                one, other = tile[low, lane], tile[high, lane]
                tile[low, lane], tile[high, lane] = (other, one) if other < one else (one, other)
        for row in range(size):
            target = ordered[row, start : start + TILE]
            for lane in range(len(count)):
                target[lane] = tile[row, lane] if row < count[lane] else np.nan


@kernel
def _keep_largest(values: NDArray[np.float64], top: NDArray[np.float64]) -> None:
    held, sinking = np.empty((len(top), STRIP)), np.empty(STRIP)
    for start in range(0, values.shape[1], STRIP):
        width = min(STRIP, values.shape[1] - start)
        for rank in range(len(top)):
            for lane in range(width):
                held[rank, lane] = -np.inf
        for row in range(len(values)):
            source = values[row, start:]
            for lane in range(width):
                sinking[lane] = source[lane] if source[lane] == source[lane] else -np.inf
            for rank in range(len(top)):
                for lane in range(width):
                    one, other = held[rank, lane], sinking[lane]
                    held[rank, lane] = other if other > one else one
                    sinking[lane] = other if other < one else one
        for rank in range(len(top)):
            target = top[rank, start:]
            for lane in range(width):
                target[lane] = held[rank, lane]


@kernel
def _mad(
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
