"""Outlying tissues by Sprent's non-parametric rule (Ge et al. 2005)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel
from standout.numerics.order import Sorted
from standout.numerics.status import Status


class Sprent(NamedTuple):
    calls: NDArray[np.int8]
    score: NDArray[np.float32]
    log2fc: NDArray[np.float32]
    status: NDArray[np.uint8]


def sprent(values: NDArray[np.float64], ordered: Sorted, k: float) -> Sprent:
    """Call the values with |x - median| / MAD > k, where MAD is the unscaled median absolute deviation.

    When more than half of the values are equal, MAD is 0: they score 0, and every other value scores
    infinity and is called.
    """
    return next(_each_k(values, ordered, [k]))


def sweep(values: NDArray[np.float64], ordered: Sorted, ks: Sequence[float]) -> Iterator[NDArray[np.int8]]:
    """The calls for each k."""
    return (found.calls for found in _each_k(values, ordered, ks))


def _each_k(values: NDArray[np.float64], ordered: Sorted, ks: Sequence[float]) -> Iterator[Sprent]:
    status, median = ordered.status(), ordered.median()
    mad = ordered.mad(median)
    median[status != Status.TESTED] = np.nan
    score, log2fc = np.empty((2, *values.shape), np.float32)
    for k in ks:
        calls = np.empty(values.shape, np.int8)
        _score(values, median, mad, float(k), calls, score, log2fc)
        yield Sprent(calls, score, log2fc, status)


@kernel
def _score(
    values: NDArray[np.float64],
    median: NDArray[np.float64],
    mad: NDArray[np.float64],
    k: float,
    calls: NDArray[np.int8],
    scores: NDArray[np.float32],
    log2fc: NDArray[np.float32],
) -> None:
    for row in range(len(values)):
        for gene in range(len(median)):
            deviation = values[row, gene] - median[gene]
            score = deviation / (1.0 if deviation == 0 else mad[gene])
            calls[row, gene] = (score > k) - (score < -k)
            scores[row, gene], log2fc[row, gene] = score, deviation
