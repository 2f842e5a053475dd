"""ROKU's ranking of genes by tissue selectivity (Kadota et al. 2006)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.entropy import entropy
from standout.numerics.kernel import kernel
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
    shift, weight = np.zeros((2, len(median)))
    _weigh(ordered.values, median, 1 / (BIWEIGHT_C * ordered.mad(median) + BIWEIGHT_EPSILON), shift, weight)
    biweight = median + shift / np.where(weight > 0, weight, 1)
    return entropy(ordered.values, ordered.counts, biweight).bits, biweight


@kernel
def _weigh(
    values: NDArray[np.float64],
    median: NDArray[np.float64],
    inverse_reach: NDArray[np.float64],
    shift: NDArray[np.float64],
    weight: NDArray[np.float64],
) -> None:
    for row in range(len(values)):
        for gene in range(len(median)):
            deviation = values[row, gene] - median[gene]
            nearness = 1 - (deviation * inverse_reach[gene]) ** 2
            weight[gene] += nearness * nearness if nearness > 0 else 0.0
            shift[gene] += nearness * nearness * deviation if nearness > 0 else 0.0
