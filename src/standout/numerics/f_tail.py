"""The upper tail of the F distribution, several times as fast as SciPy's."""

import math

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel

TOLERANCE = 1e-14
MOST_TERMS = 10_000

Floats = NDArray[np.float64]


def upper_tail(score: Floats, df_between: Floats, df_within: Floats) -> Floats:
    """P(F > score), for flat arrays of one length; NaN stays NaN.

    It is the incomplete beta function I_x(a, b), with a = df_within / 2, b = df_between / 2 and
    x = a / (a + b score).
    """
    tails = np.empty(len(score))
    _upper_tails(score, df_between, df_within, tails)
    return tails


@kernel
def _upper_tails(score: Floats, df_between: Floats, df_within: Floats, tails: Floats) -> None:
    a = b = log_beta = np.nan
    for gene in range(len(tails)):
        if not 0 < score[gene] < np.inf:
            tails[gene] = np.nan if np.isnan(score[gene]) else score[gene] <= 0
            continue
        if df_within[gene] != 2 * a or df_between[gene] != 2 * b:
            a, b = df_within[gene] / 2, df_between[gene] / 2
            log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
        x, rest = a / (a + b * score[gene]), b / (a / score[gene] + b)
        front = math.exp(a * math.log(x) + b * math.log(rest) - log_beta)
        if x * (a + b + 2) < a + 1:  # Each fraction converges fast on its own side of the mean.
            tails[gene] = front * _fraction(a, b, x) / a
        else:
            tails[gene] = 1 - front * _fraction(b, a, rest) / b


@kernel
def _fraction(a: float, b: float, x: float) -> float:
    """1 / (1 + d_1 / (1 + d_2 / ...)), two terms at a time, with

    d_2m = m (b - m) x / ((a + 2m - 1)(a + 2m)) and d_2m+1 = -(a + m)(a + b + m) x / ((a + 2m)(a + 2m + 1)).
    """
    top_before, bottom_before, top, bottom = 1.0, 1.0, 1.0, 1 - (a + b) * x / (a + 1)
    for m in range(1, MOST_TERMS):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        top_before, bottom_before = top + even * top_before, bottom + even * bottom_before
        top, bottom = top_before + odd * top, bottom_before + odd * bottom
        if abs(top * bottom_before - top_before * bottom) <= TOLERANCE * abs(top * bottom_before):
            break
        if abs(bottom) < 1e-100:
            top_before, bottom_before, top, bottom = (
                top_before / bottom,
                bottom_before / bottom,
                top / bottom,
                1.0,
            )
    return top / bottom
