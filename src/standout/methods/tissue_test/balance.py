"""What sets a tissue apart in most genes at once: its overall level, and its overall spread."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel
from standout.numerics.order import sort_columns

FEWEST_GENES = 100
MOST_VALUES = 2**19
BULK_ROUNDS = 6
BULK_RANGES = 2.3
SPREAD_ERROR = 1.5  # The relative standard error of the spread of n normal values, times sqrt(n).


class Balance(NamedTuple):
    """Each tissue's log2 shift, and the genes that it was measured on."""

    shift: NDArray[np.float64]
    gauges: NDArray[np.intp]

    @classmethod
    def none(cls, n_tissues: int) -> "Balance":
        return cls(np.zeros(n_tissues), np.arange(0))


def measure(means: NDArray[Any], floor: float) -> Balance:
    """How far each tissue lies from the median tissue in the bulk of the well-expressed genes.

    `floor` is the log2 of the limit of detection.
    """
    level = sort_columns(means).median()
    gauges = strongest(level, len(means), floor + 1)
    if not len(gauges):
        return Balance.none(len(means))
    return Balance(loadings(means.take(gauges, axis=1) - level[gauges]), gauges)


def strongest(level: NDArray[np.float64], n_rows: int, least: float) -> NDArray[np.intp]:
    """The better-expressed half of the genes whose `level` is above `least`, or none if these are too few."""
    rising = np.sort(level[level > least])
    count = min(len(rising) // 2, max(MOST_VALUES // n_rows, 10 * FEWEST_GENES))
    # Ties all count, so the genes' order does not.
    return np.flatnonzero(level >= rising[-count]) if count >= FEWEST_GENES else np.arange(0)


def loadings(deviation: NDArray[Any]) -> NDArray[np.float64]:
    """Each row's deviation in the bulk of the genes; 0 for a row without values."""
    return np.nan_to_num(_bulk(deviation)[0])


def spreads(score: NDArray[Any]) -> NDArray[np.float64]:
    """How many times more widely each tissue scatters than the median tissue, less two standard errors."""
    spread = _bulk(score)[1]
    usual = sort_columns(spread[:, None]).median()[0] or np.inf
    return np.fmax(spread / usual - 2 * SPREAD_ERROR / np.sqrt(score.shape[1]), 1)


def _bulk(values: NDArray[Any]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each row's median and spread, once the selective genes are set aside.

    The spread is the distance to the quantile 1/7 or 6/7, whichever is nearer. Quartiles would not do: among
    few tissues, each is the gene's median so often that they would fall next to a heap of zeros.
    """
    centre, spread = np.full((2, len(values)), np.nan)
    _narrow(np.sort(values, axis=1).astype(float, order="C"), centre, spread)
    return centre, spread


@kernel
def _narrow(ordered: NDArray[np.float64], centre: NDArray[np.float64], spread: NDArray[np.float64]) -> None:
    for row in range(len(ordered)):
        rising = ordered[row]
        start, stop = 0, np.searchsorted(rising, np.inf, side="right")
        for _ in range(BULK_ROUNDS if stop else 0):
            inset = (stop - start - 1) // 7
            middle = (rising[(start + stop - 1) // 2] + rising[(start + stop) // 2]) / 2
            reach = min(rising[stop - 1 - inset] - middle, middle - rising[start + inset])
            centre[row], spread[row] = middle, reach
            start = np.searchsorted(rising, middle - BULK_RANGES * reach)
            stop = np.searchsorted(rising, middle + BULK_RANGES * reach, side="right")
