"""The joint upper tail of a multivariate t whose components are equally correlated."""

import math

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import kernel

NEGLIGIBLE = 1e-9
LARGEST_CORRELATION = 1 - 1e-12
STEP = 0.16
OFFSETS, WEIGHTS = np.sinh(STEP * np.arange(128)), STEP * np.cosh(STEP * np.arange(128))
LOG_ROOT_2PI = math.log(2 * math.pi) / 2
FAR_TAIL = -25.0  # Below this, ln Phi comes from its asymptotic series.
# The tanh-sinh rule on (0, 1), whose nodes crowd towards both ends.
_TIMES = np.arange(-30, 31) / 12
SHARES = 1 / (1 + np.exp(-np.pi * np.sinh(_TIMES)))
SHARE_WEIGHTS = np.pi / 12 * np.cosh(_TIMES) * SHARES * (1 - SHARES)

Floats = NDArray[np.float64]


def joint_tail(thresholds: Floats, correlation: Floats, df: Floats) -> Floats:
    """P(T_j > c_j for all j), for each row of `thresholds` c >= 0, in which NaN leaves a component out.

    T_j = (sqrt(rho) A + sqrt(1 - rho) E_j) / S, where rho is `correlation`, A and E_j are standard normal,
    and df S^2 is chi-square on `df`. Given A and S the components are independent, so the integral has two
    dimensions however many they are. It is summed in logs, which keeps its relative error in the far tail.
    """
    tails = np.empty(len(thresholds))
    _joint_tails(
        np.sort(np.array(thresholds, dtype=float, order="C"), axis=1),
        np.minimum(correlation, LARGEST_CORRELATION),
        np.array(df, dtype=float),
        tails,
    )
    return tails


@kernel
def _joint_tails(thresholds: Floats, correlation: Floats, df: Floats, tails: Floats) -> None:
    """The trapezoid rule in ln S, outward from near the peak until the terms are negligible."""
    cuts, copies = np.empty(thresholds.shape[1]), np.empty(thresholds.shape[1])
    for row in range(len(tails)):
        distinct = 0
        for cut in thresholds[row]:
            if distinct and cut == cuts[distinct - 1]:
                copies[distinct - 1] += 1
            elif not np.isnan(cut):
                cuts[distinct], copies[distinct] = cut, 1
                distinct += 1
        nu = df[row]
        if not (distinct and nu > 0 and correlation[row] >= 0):
            tails[row] = np.nan
            continue
        if distinct == 1 and copies[0] == 2:
            tails[row] = _pair_tail(cuts[0], correlation[row], nu)
            continue
        step = 1 / math.sqrt(2 * nu + 20)
        start = math.log(nu / (nu + cuts[distinct - 1] ** 2)) / 2
        top, total = -np.inf, 0.0
        for side in range(2):
            for node in range(side, 100_000):
                log_s = start + (1 - 2 * side) * node * step
                s = math.exp(log_s)
                term = nu * (log_s - s * s / 2) + _log_normal_tail(
                    cuts, copies, distinct, s, correlation[row]
                )
                if term > top:
                    top, total = term, total * math.exp(top - term)
                total += math.exp(term - top)
                if not term > top + math.log(NEGLIGIBLE):
                    break
        tails[row] = 2 * step * total * math.exp(top + nu / 2 * math.log(nu / 2) - math.lgamma(nu / 2))


@kernel
def _pair_tail(cut: float, correlation: float, nu: float) -> float:
    """Two components beyond one cut, the commonest case, need only one dimension in polar coordinates.

    The tail is 1 / pi times the integral of (1 + c^2 / (nu sin^2 u))^(-nu / 2) up to u = arccos(-rho) / 2.
    """
    widest, total = math.acos(-correlation) / 2, 0.0
    for node in range(len(SHARES)):
        radius = cut / math.sin(widest * SHARES[node])
        total += SHARE_WEIGHTS[node] * math.exp(-nu / 2 * math.log1p(radius * radius / nu))
    return total * widest / math.pi


@kernel
def _log_normal_tail(cuts: Floats, copies: Floats, distinct: int, s: float, correlation: float) -> float:
    """ln P(Z_j > s c_j for all j) for normal Z: the integral over A, whose integrand is log-concave.

    Near rho = 1 it is a sharp step on a broad curve. Nodes spaced by sinh around the peak resolve both.
    """
    if correlation == 0:
        return _log_independent_tail(cuts, copies, distinct, 0.0, s)
    gain, stretch = math.sqrt(correlation / (1 - correlation)), s / math.sqrt(1 - correlation)
    peak, curvature = math.sqrt(correlation) * s * cuts[distinct - 1], 1.0
    for _ in range(200):  # Newton's steps rise to the peak from below.
        slope, curvature = -peak, 1.0
        for j in range(distinct):
            x = gain * peak - stretch * cuts[j]
            hazard = math.exp(-x * x / 2 - LOG_ROOT_2PI - _log_normal_cdf(x)) if x > -1e3 else -x - 1 / x
            slope += copies[j] * gain * hazard
            curvature += copies[j] * gain * gain * min(max(hazard * (x + hazard), 0.0), 1.0)
        peak += slope / curvature
        if slope * slope < 0.01 * curvature:
            break
    width = 2 / math.sqrt(max(curvature, gain * gain))
    top, total = 0.0, 0.0
    for side in range(2):
        for node in range(side, len(OFFSETS)):
            a = peak + (1 - 2 * side) * width * OFFSETS[node]
            log_term = _log_independent_tail(cuts, copies, distinct, gain * a, stretch) - a * a / 2
            top = top if node else log_term
            term = WEIGHTS[node] * math.exp(log_term - top)
            total += term
            if not term > 10 * NEGLIGIBLE * total:
                break
    return top + math.log(width * total) - LOG_ROOT_2PI


@kernel
def _log_independent_tail(cuts: Floats, copies: Floats, distinct: int, shift: float, stretch: float) -> float:
    total = 0.0
    for j in range(distinct):
        total += copies[j] * _log_normal_cdf(shift - stretch * cuts[j])
    return total


@kernel
def _log_normal_cdf(x: float) -> float:
    if x > FAR_TAIL:
        return math.log(math.erfc(-x / math.sqrt(2)) / 2)
    small = 1 / (x * x)
    return -x * x / 2 - LOG_ROOT_2PI + math.log((1 - small * (1 - 3 * small * (1 - 5 * small))) / -x)
