"""The outlier sum of Tibshirani and Hastie (2007)."""

import numpy as np
from numpy.typing import NDArray

from standout.methods.comparators.permutation import TIE, Members, Tail
from standout.numerics.kernel import kernel

FEWEST_SUBJECTS = 4  # None of three values can pass the cutoff.


def statistic(tail: Tail, members: Members) -> NDArray[np.float64]:
    """The sum of z_i over the cases i with z_i > q75 + IQR.

    z is standardised by its median and MAD. q75 and IQR are its upper quartile and interquartile range over
    all subjects, so no arrangement changes them.
    """
    sums = np.empty((len(tail.values), members.shape[1]))
    _sum_outliers(tail.values, tail.rows, members, cutoff(tail, members), sums)
    return sums


def cutoff(tail: Tail, members: Members) -> NDArray[np.float64]:
    """For each gene, the value above which a case is an outlier."""
    place, quarters = divmod(tail.values.shape[1] - 1, 4)
    upper, lower = (
        inward[:, place] + quarters / 4 * (inward[:, place + 1] - inward[:, place])
        for inward in (tail.values, tail.values[:, ::-1])
    )
    return 2 * upper - lower + TIE


@kernel
def _sum_outliers(
    values: NDArray[np.float64],
    rows: NDArray[np.intp],
    members: Members,
    cutoffs: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> None:
    for gene in range(len(values)):
        out = sums[gene]
        out[:] = 0
        for rank in range(len(members)):
            value, row = values[gene, rank], members[rows[gene, rank]]
            if value <= cutoffs[gene]:
                break
            for column in range(len(out)):
                out[column] += value * row[column]
