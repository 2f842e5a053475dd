"""The upper tail of the studentised range, accurate in relative terms until it underflows."""

import functools
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel

STEP = 1 / 32
WIDEST = 56.0  # The tail of a wider range is below the smallest float.
ONE_PAIR = 18.0  # Only one pair of values can be this far apart, so the pairs' tails simply add up.
NEGLIGIBLE = 1e-9


def upper_tail(q: NDArray[Any], n_means: NDArray[Any], df: NDArray[Any]) -> NDArray[np.float64]:
    """P(R / S > q), for flat arrays of one length.

    R is the range of `n_means` standard normal values, and df S^2 is an independent chi-square.
    The tail of R is tabulated once for each `n_means`, then averaged over ln S by the trapezoid rule.
    """
    tails = np.empty(len(q))
    for k in np.unique(n_means).tolist():
        chosen = n_means == k
        part = q[chosen].astype(float)
        _average_over_scale(part, df[chosen].astype(float), _log_range_tails(k), 16 * math.log(k) ** 2)
        tails[chosen] = part
    return tails


@functools.lru_cache(maxsize=256)
def _log_range_tails(k: int) -> NDArray[np.float64]:
    """ln P(R > w) at w = 0, STEP, ..., from P = k ∫ φ(z) (Φ(z)^(k-1) - (Φ(z) - Φ(z - w))^(k-1)) dz."""
    from scipy.special import log_ndtr, ndtr

    widths = np.arange(0, WIDEST + 3 * STEP, STEP)
    logs = math.log(k * (k - 1)) + log_ndtr(-widths / math.sqrt(2))
    near = slice(1, int(ONE_PAIR / STEP))
    z = widths[near, None] / 2 + np.arange(-7, 8, 0.2)
    below = ndtr(z)
    # The difference of powers, in a form that does not cancel.
    difference = -(below ** (k - 1)) * np.expm1((k - 1) * np.log1p(-ndtr(z - widths[near, None]) / below))
    logs[near] = np.log(k * 0.2 / math.sqrt(2 * math.pi) * (np.exp(-(z**2) / 2) * difference).sum(axis=1))
    logs[0] = 0
    return logs


@kernel
def _average_over_scale(
    values: NDArray[np.float64], df: NDArray[np.float64], table: NDArray[np.float64], sharpness: float
) -> None:
    """Replace each q by its tail, walking both ways from near the integrand's only peak."""
    for index in range(len(values)):
        q, half = values[index], df[index] / 2
        step = 0.9 / math.sqrt(4 * half + sharpness)
        constant = math.log(2 * step) + half * math.log(half) - math.lgamma(half)
        start = -0.5 * math.log1p(q * q / (4 * half))
        total = 0.0
        for move in (step, -step):
            log_s, peak = start + min(move, 0.0), -np.inf
            s, factor = math.exp(log_s), math.exp(move)
            while q * s < WIDEST:
                left = max(int(q * s / STEP) - 1, 0)
                t = q * s / STEP - left
                a, b, c, d = table[left], table[left + 1], table[left + 2], table[left + 3]
                cubic = a + t * (b - a + (t - 1) / 2 * (c - 2 * b + a + (t - 2) / 3 * (d - 3 * (c - b) - a)))
                log_term = constant + half * (2 * log_s - s * s) + cubic
                term = math.exp(log_term)
                total += term
                if log_term < peak and term <= NEGLIGIBLE * total:
                    break
                peak = log_term
                log_s += move
                s *= factor
        values[index] = min(total, 1.0)
