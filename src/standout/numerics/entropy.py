"""Shannon entropy of each gene's share across tissues."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

NEGLIGIBLE = 1e-300  # Stands in for 0 and NaN, which then add nothing.

Floats = NDArray[np.float64]


class Entropy(NamedTuple):
    """Each gene's entropy in `bits`, and the log2 of each weight."""

    bits: Floats
    logs: Floats


def entropy(values: Floats, counts: NDArray[np.intp], centre: Floats | float = 0.0) -> Entropy:
    """H = -sum p log2 p, with p the share of each weight |value - centre|, 0 log 0 = 0 and NaN left out.

    `counts` is each gene's number of values. All-zero weights are an even spread: H = log2(count).
    """
    weights = np.fmax(np.abs(values - centre), NEGLIGIBLE)
    logs, total = np.log2(weights), weights.sum(axis=0)
    bits = np.maximum(np.log2(total) - np.einsum("tg,tg->g", weights, logs) / total, 0)
    even = np.log2(np.where(counts > 0, counts, np.nan))
    return Entropy(np.where(total < 2 * NEGLIGIBLE * len(values), even, bits), logs)
