"""Order statistics of each gene, with NaN left out."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.status import FEWEST_VALUES, Status

MAD_TO_SD = 1.4826  # The SD of normal values over their median absolute deviation, as R rounds it.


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
        from standout.numerics.deviation import fill_mad  # Only this needs numba, which is slow to import.

        mad = np.empty_like(median)
        fill_mad(self.values, self.counts, median, mad)
        return mad

    def status(self, fewest: int = FEWEST_VALUES) -> NDArray[np.uint8]:
        """Whether each column has `fewest` values that are not all equal."""
        status = np.full(len(self.counts), Status.TESTED, np.uint8)
        status[self.values[0] == self.at(self.counts - 1)] = Status.CONSTANT
        status[self.counts < fewest] = Status.TOO_FEW_VALUES
        status[self.counts == 0] = Status.NO_VALUES
        return status


def sort_columns(values: NDArray[np.float64]) -> Sorted:
    ordered = np.array(values, order="C")
    ordered.sort(axis=0)
    counts, gaps = np.full(ordered.shape[1], len(ordered), np.intp), np.isnan(ordered[-1])
    counts[gaps] -= np.isnan(ordered[:, gaps]).sum(axis=0)
    return Sorted(ordered, counts)


def median(values: NDArray[Any]) -> NDArray[Any]:
    """Of each column. Far quicker than `np.nanmedian` where the columns are short."""
    return sort_columns(values).median()


def rank(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Rank from 1, the lowest score. Ties share their mean rank, as in R, and NaN stays NaN."""
    _, position, copies = np.unique(scores, return_inverse=True, return_counts=True)
    return np.where(np.isnan(scores), np.nan, (np.cumsum(copies) - (copies - 1) / 2)[position])
