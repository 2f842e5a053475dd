"""Entropy and categorical specificity (Schug et al. 2005)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.entropy import NEGLIGIBLE, entropy
from standout.numerics.kernel import kernel
from standout.numerics.moments import moments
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
    q = np.empty(x.shape, np.float32)
    _categorical(x, logs, bits + np.log2(np.fmax(gene.total, NEGLIGIBLE)), q)
    return Schug(bits, q, gene.peak, gene.status)


@kernel
def _categorical(
    x: NDArray[np.float64], logs: NDArray[np.float64], ceiling: NDArray[np.float64], q: NDArray[np.float32]
) -> None:
    for row in range(len(x)):
        for gene in range(len(ceiling)):
            value = x[row, gene]
            q[row, gene] = ceiling[gene] - (logs[row, gene] if value > 0 else value - np.inf)
