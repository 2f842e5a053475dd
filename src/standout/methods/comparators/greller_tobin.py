"""Selective expression in one tissue, by Dixon's gap (Greller and Tobin 1999)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.moments import moments
from standout.numerics.order import sort_columns
from standout.numerics.status import Status

# The parameters of the paper's Table 4.
STEEPNESS, MIDPOINT, DELTA = 10, 0.8, 0.3
WEAK_GAP = 0.25
WEAK_LOG10_P, STRONG_LOG10_P = -5, -20


class GrellerTobin(NamedTuple):
    calls: NDArray[np.int8]
    status: NDArray[np.uint8]
    score: NDArray[np.float64]
    gap: NDArray[np.float64]
    ratio: NDArray[np.float64]
    pvalues: NDArray[np.float64]
    highest: NDArray[np.float64]


@np.errstate(divide="ignore", invalid="ignore")  # Untested genes are NaN throughout, and p can be 0.
def greller_tobin(x: NDArray[np.float64], ceiling: float | None) -> GrellerTobin:
    """Score the highest or the lowest of N linear values, whichever lies further from its neighbour.

    In units of `ceiling`, by default the gene's maximum, `gap` is that distance and the baseline b is the
    mean of the other values (1 minus it for a low value). With Dixon's `ratio` r = gap / range,
    p = (1 - lambda r)^(N - 2), where lambda = 1 / (1 + (b / 0.8)^10) discounts a baseline near the limit.
    """
    gene, ordered = moments(x, linear=True), sort_columns(x)
    n, high, low = gene.counts, np.where(gene.status == Status.TESTED, gene.highest, np.nan), gene.lowest
    above, below = high - ordered.at(np.maximum(n - 2, 0)), ordered.values[1] - low
    is_up, distance, unit = above >= below, np.maximum(above, below), np.maximum(high, ceiling or 0)
    extreme = np.where(is_up, high, low)
    gap, ratio = distance / unit, distance / (high - low)
    baseline = (gene.total - extreme) / ((n - 1) * unit)
    crowding = (np.where(is_up, baseline, 1 - baseline) / MIDPOINT) ** STEEPNESS
    pvalues = (1 - ratio / (1 + crowding)) ** np.maximum(n - 2, 1)
    score = confidence(gap, np.log10(pvalues))
    calls = ((x == extreme) & (score > 0)) * np.where(is_up, 1, -1).astype(np.int8)
    return GrellerTobin(calls, gene.status, score, gap, ratio, pvalues, gene.highest)


def confidence(gap: NDArray[np.float64], log10_p: NDArray[np.float64]) -> NDArray[np.float64]:
    """The decision function d = 1 - (G S (0.3 G + 0.7 S) / (G + S))^(1/3); 0 short of either weak limit.

    G falls from 1 to 0 as the gap goes from 0.25 to 1, and S as log10 p goes from -5 to -20.
    """
    g = np.maximum((1 - gap) / (1 - WEAK_GAP), 0)
    s = np.maximum((log10_p - STRONG_LOG10_P) / (WEAK_LOG10_P - STRONG_LOG10_P), 0)
    doubt = np.cbrt(g * s * (DELTA * g + (1 - DELTA) * s) / np.where(g > 0, g + s, 1))
    return np.where((g > 1) | (s > 1), 0, 1 - doubt)
