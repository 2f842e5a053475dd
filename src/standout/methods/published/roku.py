"""ROKU's ranking of genes by tissue selectivity (Kadota et al. 2006)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.entropy import entropy
from standout.numerics.order import Sorted
from standout.numerics.status import FEWEST_VALUES

BIWEIGHT_C = 5.0
BIWEIGHT_EPSILON = 1e-4


class Roku(NamedTuple):
    entropy: NDArray[np.float64]
    plain_entropy: NDArray[np.float64]
    biweight: NDArray[np.float64]


def roku(ordered: Sorted) -> Roku:
    """The plain entropy H is NaN for a gene with negative values, which are not shares of a total."""
    modified, biweight = modified_entropy(ordered)
    plain = np.where(ordered.values[0] < 0, np.nan, entropy(ordered.values, ordered.counts).bits)
    return Roku(*np.where(ordered.counts < FEWEST_VALUES, np.nan, [modified, plain, biweight]))


def modified_entropy(ordered: Sorted) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The entropy H' of |x - T|, and the one-step Tukey biweight T.

    T = sum(w x) / sum(w), with w = (1 - u^2)^2 for |u| < 1 and u = (x - median) / (5 MAD + 0.0001).
    """
    median = ordered.median()
    deviation = ordered.values - median
    weights = np.fmax(1 - (deviation / (BIWEIGHT_C * ordered.mad(median) + BIWEIGHT_EPSILON)) ** 2, 0) ** 2
    total = weights.sum(axis=0)
    biweight = median + (weights * deviation).sum(axis=0, where=weights > 0) / np.where(total > 0, total, 1)
    return entropy(ordered.values, ordered.counts, biweight).bits, biweight
