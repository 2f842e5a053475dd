"""The permutation percentile separability test (PPST) of Lyons-Weiler et al. (2004)."""

import numpy as np
from numpy.typing import NDArray

from standout.methods.comparators.permutation import TIE, Members, Tail
from standout.numerics.kernel import kernel


def statistic(tail: Tail, members: Members, percentile: float) -> NDArray[np.float64]:
    """The cases above the controls' r-th percentile, plus the controls below the cases' (100 - r)-th."""
    counts = np.zeros((len(tail.values), members.shape[1]))
    controls = 1 - members
    for side, counted, others in ((tail, members, controls), (tail.mirrored(), controls, members)):
        _count_above(side.values, side.rows, counted, side.percentile(others, percentile), counts)
    return counts


def cutoff(tail: Tail, members: Members, percentile: float) -> NDArray[np.float64]:
    """For each gene, the value above which a case is counted."""
    return tail.percentile(1 - members, percentile)[:, 0] + TIE


@kernel
def _count_above(
    values: NDArray[np.float64],
    rows: NDArray[np.intp],
    members: Members,
    limits: NDArray[np.float64],
    counts: NDArray[np.float64],
) -> None:
    for gene in range(len(values)):
        limit, out = limits[gene], counts[gene]
        for rank in range(len(members)):
            value, row = values[gene, rank] - TIE, members[rows[gene, rank]]
            counting = False
            for column in range(len(out)):
                above = value > limit[column]
                out[column] += row[column] & above
                counting |= above
            if not counting:
                break
