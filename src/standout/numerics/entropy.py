"""Shannon entropy of each gene's share across tissues."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel

NEGLIGIBLE = 1e-300  # Stands in for 0 and NaN, which then add nothing.

Floats = NDArray[np.float64]


class Entropy(NamedTuple):
    """Each gene's entropy in `bits`, and the log2 of each weight."""

    bits: Floats
    logs: Floats


def entropy(values: Floats, counts: NDArray[np.intp], centre: Floats | None = None) -> Entropy:
    """H = -sum p log2 p, with p the share of each weight |value - centre|, 0 log 0 = 0 and NaN left out.

    `counts` is each gene's number of values. All-zero weights are an even spread: H = log2(count).
    """
    centre = np.zeros(len(counts)) if centre is None else centre
    logs, total, bits = np.empty(values.shape), np.zeros(len(counts)), np.zeros(len(counts))
    _weigh(values, centre, logs, total)
    np.log2(logs, out=logs)  # NumPy's logarithm is SIMD, and numba's is not.
    _add_up(values, centre, counts, logs, total, np.log2(total), bits)
    return Entropy(bits, logs)


@kernel
def _weight(value: float, centre: float) -> float:
    distance = abs(value - centre)
    return distance if distance > NEGLIGIBLE else NEGLIGIBLE


@kernel
def _weigh(values: Floats, centre: Floats, weights: Floats, total: Floats) -> None:
    for row in range(len(values)):
        for gene in range(len(total)):
            weight = _weight(values[row, gene], centre[gene])
            weights[row, gene] = weight
            total[gene] += weight


@kernel
def _add_up(
    values: Floats,
    centre: Floats,
    counts: NDArray[np.intp],
    logs: Floats,
    total: Floats,
    log_total: Floats,
    bits: Floats,
) -> None:
    for row in range(len(values)):
        for gene in range(len(total)):
            bits[gene] += _weight(values[row, gene], centre[gene]) * logs[row, gene]
    for gene in range(len(total)):
        if total[gene] < 2 * NEGLIGIBLE * len(values):
            bits[gene] = np.log2(counts[gene]) if counts[gene] else np.nan
        else:
            bits[gene] = max(log_total[gene] - bits[gene] / total[gene], 0.0)
