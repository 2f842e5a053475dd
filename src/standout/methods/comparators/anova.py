"""One-way analysis of variance between tissues."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc

from standout.numerics.replicates import Pooled


class Anova(NamedTuple):
    score: NDArray[np.float64]
    r_squared: NDArray[np.float64]
    pvalues: NDArray[np.float64]
    status: NDArray[np.uint8]


def anova(sums: Pooled) -> Anova:
    """F = (B / (k - 1)) / (W / (n - k)), for n values in k tissues.

    B and W are the sums of squares between and within tissues, and `r_squared` is B / (B + W).
    """
    variance = sums.variance()
    score = sums.between / (variance * (sums.n_tissues - 1))
    r_squared = sums.between / (sums.between + variance * sums.df)
    return Anova(score, r_squared, fdtrc(sums.n_tissues - 1, sums.df, score), sums.status())
