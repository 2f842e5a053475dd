"""What sets a tissue apart in most genes at once: its overall level, and its overall spread."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel
from standout.numerics.order import sort_columns

FEWEST_GENES = 100
MOST_VALUES = 2**19
FLOOR_SHARE = 0.001
BULK_ROUNDS = 6
BULK_RANGES = 2.3
SPREAD_ERROR = 1.5  # The relative standard error of the spread of n normal values, times sqrt(n).


class Balance(NamedTuple):
    """Each tissue's log2 shift, the genes it was measured on, and the value of unexpressed genes."""

    shift: NDArray[np.float64]
    gauges: NDArray[np.intp]
    floor: float = -np.inf

    @classmethod
    def none(cls, n_tissues: int) -> "Balance":
        return cls(np.zeros(n_tissues), np.arange(0))

    def remove_shifts(self, means: NDArray[np.float64]) -> NDArray[np.float64]:
        """Rescale only what lies above the floor, so that zero stays zero."""
        if self.floor == -np.inf:
            return means - self.shift[:, None]
        return self.floor + np.log2(1 + (np.exp2(means - self.floor) - 1) * np.exp2(-self.shift)[:, None])


def measure(means: NDArray[Any]) -> Balance:
    """How far each tissue lies from the median tissue in the bulk of the well-expressed genes."""
    lowest = float(np.fmin.reduce(means, axis=None))
    floor = lowest if np.count_nonzero(means == lowest) > 1 + FLOOR_SHARE * means.size else -np.inf
    level = sort_columns(means).median()
    expressed = np.flatnonzero(level > floor + 1)
    upper = expressed[np.argsort(level[expressed])][len(expressed) // 2 :]
    if len(upper) < FEWEST_GENES:
        return Balance.none(len(means))
    gauges = upper[:: len(upper) // max(MOST_VALUES // len(means), 10 * FEWEST_GENES) + 1]
    return Balance(np.nan_to_num(_bulk(means.take(gauges, axis=1) - level[gauges])[0]), gauges, floor)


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
