"""Selective expression in one tissue, by Dixon's gap (Greller and Tobin 1999)."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import STRIP, kernel
from standout.numerics.moments import Moments, moments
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


def greller_tobin(x: NDArray[np.float64], ceiling: float | None) -> GrellerTobin:
    """Score the highest or the lowest of N linear values, whichever lies further from its neighbour.

    In units of `ceiling`, by default the gene's maximum, `gap` is that distance and the baseline b is the
    mean of the other values (1 minus it for a low value). With Dixon's `ratio` r = gap / range,
    p = (1 - lambda r)^(N - 2), where lambda = 1 / (1 + (b / 0.8)^10) discounts a baseline near the limit.
    """
    gene = moments(x, linear=True)
    score, gap, ratio, pvalues = np.empty((4, x.shape[1]))
    found = GrellerTobin(np.empty(x.shape, np.int8), gene.status, score, gap, ratio, pvalues, gene.highest)
    _judge(x, gene, _neighbours(x), float(ceiling or 0), found)
    return found


@kernel
def confidence(gap: float, log10_p: float) -> float:
    """The decision function d = 1 - (G S (0.3 G + 0.7 S) / (G + S))^(1/3); 0 short of either weak limit.

    G falls from 1 to 0 as the gap goes from 0.25 to 1, and S as log10 p goes from -5 to -20.
    """
    g = (1 - gap) / (1 - WEAK_GAP)
    s = max((log10_p - STRONG_LOG10_P) / (WEAK_LOG10_P - STRONG_LOG10_P), 0.0)
    if g > 1 or s > 1:
        return 0.0
    return 1 - (g * s * (DELTA * g + (1 - DELTA) * s) / (g + s)) ** (1 / 3) if g > 0 else 1.0


@kernel
def _neighbours(x: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each gene's second highest and second lowest value."""
    seconds = np.empty((2, x.shape[1]))
    strip = np.empty(4 * STRIP)
    top, next_top, bottom, next_bottom = 0, STRIP, 2 * STRIP, 3 * STRIP
    for start in range(0, x.shape[1], STRIP):
        width = min(STRIP, x.shape[1] - start)
        for lane in range(width):
            strip[top + lane] = strip[next_top + lane] = -np.inf
            strip[bottom + lane] = strip[next_bottom + lane] = np.inf
        for row in range(len(x)):
            source = x[row, start:]
            for lane in range(width):
                value, high, low = source[lane], strip[top + lane], strip[bottom + lane]
                strip[top + lane], beaten = (value, high) if value > high else (high, value)
                strip[next_top + lane] = beaten if beaten > strip[next_top + lane] else strip[next_top + lane]
                strip[bottom + lane], beaten = (value, low) if value < low else (low, value)
                strip[next_bottom + lane] = (
                    beaten if beaten < strip[next_bottom + lane] else strip[next_bottom + lane]
                )
        for lane in range(width):
            seconds[0, start + lane] = strip[next_top + lane]
            seconds[1, start + lane] = strip[next_bottom + lane]
    return seconds


@kernel
def _judge(
    x: NDArray[np.float64],
    summary: Moments,
    seconds: NDArray[np.float64],
    ceiling: float,
    found: GrellerTobin,
) -> None:
    counts, total, _, lowest, highest, _, status = summary
    calls, _, score, gap, ratio, pvalues, _ = found
    extremes, signs = np.empty(len(counts)), np.empty(len(counts), np.int8)
    for gene in range(len(counts)):
        n, high, low = counts[gene], highest[gene], lowest[gene]
        unit = (high if high > ceiling else ceiling) if status[gene] == Status.TESTED.value else np.nan
        above, below = high - seconds[0, gene], seconds[1, gene] - low
        distance, extremes[gene], signs[gene] = (above, high, 1) if above >= below else (below, low, -1)
        gap[gene] = distance / unit
        ratio[gene] = distance / (high - low) if unit > 0 else np.nan
        baseline = (total[gene] - extremes[gene]) / ((n - 1) * unit)
        crowding = ((baseline if above >= below else 1 - baseline) / MIDPOINT) ** STEEPNESS
        pvalues[gene] = 1 - ratio[gene] / (1 + crowding)
    for gene in range(len(counts)):
        pvalues[gene] **= max(counts[gene] - 2, 1)
        score[gene] = np.nan if np.isnan(gap[gene]) else 0.0
        if gap[gene] >= WEAK_GAP and pvalues[gene] <= 10.0**WEAK_LOG10_P:
            score[gene] = confidence(gap[gene], math.log10(pvalues[gene]))
        extremes[gene] = extremes[gene] if score[gene] > 0 else np.nan
    for row in range(len(x)):
        for gene in range(len(counts)):
            calls[row, gene] = signs[gene] * (x[row, gene] == extremes[gene])
