"""Entropy and categorical specificity (Schug et al. 2005)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.entropy import NEGLIGIBLE, entropy
from standout.numerics.moments import moments, peak
from standout.numerics.status import FEWEST_VALUES


class Schug(NamedTuple):
    entropy: NDArray[np.float64]
    q: NDArray[np.float32]
    peak: NDArray[np.intp]
    status: NDArray[np.uint8]


def schug(x: NDArray[np.float64]) -> Schug:
    """H = -sum(p log2 p) and Q_t = H - log2 p_t, in bits, where p = x / sum(x) on the linear scale.

    Both are 0 for a gene expressed in one tissue alone. Q is infinite in a tissue without expression, and
    both are NaN for a gene without any.
    """
    gene = moments(x, linear=True)
    bits, logs = entropy(x, gene.counts)
    bits[(gene.counts < FEWEST_VALUES) | (gene.total == 0)] = np.nan
    q = bits + np.log2(np.fmax(gene.total, NEGLIGIBLE)) - np.where(x > 0, logs, x - np.inf)
    return Schug(bits, q.astype(np.float32), peak(x, gene), gene.status)
