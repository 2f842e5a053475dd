"""Outlying tissues by Sprent's non-parametric rule (Ge et al. 2005)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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
    score, deviation, status = _scores(values, ordered)
    return Sprent(_beyond(score, k), score.astype(np.float32), deviation.astype(np.float32), status)


def sweep(values: NDArray[np.float64], ordered: Sorted, ks: Sequence[float]) -> Iterator[NDArray[np.int8]]:
    """The calls for each k."""
    score = _scores(values, ordered)[0]
    return (_beyond(score, k) for k in ks)


def _scores(
    values: NDArray[np.float64], ordered: Sorted
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.uint8]]:
    status, median = ordered.status(), ordered.median()
    deviation = values - np.where(status == Status.TESTED, median, np.nan)
    with np.errstate(divide="ignore"):
        return deviation / np.where(deviation == 0, 1, ordered.mad(median)), deviation, status


def _beyond(score: NDArray[np.float64], k: float) -> NDArray[np.int8]:
    return (score > k).view(np.int8) - (score < -k).view(np.int8)
