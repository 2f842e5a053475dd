"""The tightest run of each length among a gene's sorted values."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel

TILE = 64  # Genes handled side by side, in SIMD lanes.
ROUNDING = 1e-11  # Runs whose spreads are this close, in relative terms, are tied.


class Runs(NamedTuple):
    """A row for each of `lengths`, longest first, and a column for each gene.

    `spread` is the run's sum of squares about its mean: exactly 0 for equal values, and infinite where there
    is no run. `first` is the rank of its lowest value.
    """

    lengths: NDArray[np.intp]
    spread: NDArray[np.float64]
    first: NDArray[np.int32]


def tightest_runs(ordered: NDArray[np.float64], shortest: NDArray[np.intp]) -> Runs:
    """Search each sorted column down to its `shortest` length. Of tied runs the lowest wins.

    A run holds no NaN, and takes equal values together or not at all.
    """
    size = len(ordered)
    lengths = np.arange(size, shortest.min(initial=size) - 1, -1)
    spread = np.full((len(lengths), len(shortest)), np.inf)
    first = np.zeros(spread.shape, np.int32)
    _search(ordered, shortest, np.zeros((2, 2, size, TILE)), spread, first)
    return Runs(lengths, spread, first)


@kernel
def _search(
    ordered: NDArray[np.float64],
    shortest: NDArray[np.intp],
    moments: NDArray[np.float64],
    least: NDArray[np.float64],
    first: NDArray[np.int32],
) -> None:
    # Sums grow outward from an anchor inside the run, so a huge value outside it cannot round them away.
    size, n_genes = ordered.shape
    down, up = moments[0], moments[1]
    for start in range(0, n_genes, TILE):
        stop = min(start + TILE, n_genes)
        step = size
        for gene in range(start, stop):
            step = min(step, shortest[gene])
        for anchor in range(step - 1, size, step):
            lowest = anchor - step + 1
            _accumulate(ordered, start, stop, anchor, lowest, -1, down)
            _accumulate(ordered, start, stop, anchor, size - 1, 1, up)
            for n in range(step, size - lowest + 1):
                share = 1 / n
                best, best_first = least[size - n, start:stop], first[size - n, start:stop]
                for low in range(lowest, min(anchor, size - n) + 1):
                    high = low + n - 1
                    for lane in range(stop - start):
                        total = down[0, low, lane] + up[0, high, lane]
                        spread = down[1, low, lane] + up[1, high, lane] - total * total * share
                        better = spread < best[lane] * (1 - ROUNDING)
                        best[lane] = spread if better else best[lane]
                        best_first[lane] = low if better else best_first[lane]


@kernel
def _accumulate(
    ordered: NDArray[np.float64],
    start: int,
    stop: int,
    anchor: int,
    last: int,
    direction: int,
    moments: NDArray[np.float64],
) -> None:
    """Sums and squares of the distances from the anchor, as far as each row up to `last`.

    The squares are infinite at a row where a run cannot end, because the next value is the same.
    """
    centre = ordered[anchor, start:stop]
    sums, squares = moments[0], moments[1]
    for lane in range(stop - start):
        sums[anchor, lane] = squares[anchor, lane] = 0.0
    for row in range(anchor + direction, last + direction, direction):
        values, inner = ordered[row, start:stop], row - direction
        for lane in range(stop - start):
            distance = values[lane] - centre[lane]
            sums[row, lane] = sums[inner, lane] + distance
            squares[row, lane] = squares[inner, lane] + distance * distance
    for row in range(anchor, last + direction, direction):
        if 0 <= row + direction < len(ordered):
            values, outer = ordered[row, start:stop], ordered[row + direction, start:stop]
            for lane in range(stop - start):
                squares[row, lane] += np.inf if values[lane] == outer[lane] else 0.0
