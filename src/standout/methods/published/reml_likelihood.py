"""The mixed model's restricted likelihood, as a function of subject_var / residual_var, and its peak.

It has two forms. `Sums` are regions x regions, and are solved anew at each ratio. A `Tridiagonal` takes one
reduction of subjects x subjects, which genes with the same gaps can share, and little work after that.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import inlined_kernel, summing_kernel
from standout.numerics.status import Status

LARGEST_RATIO = 1e8
FINE_BELOW_DF = 12
TOLERANCE = 1e-9
ROUNDING = 1e-13

Floats = NDArray[np.float64]


class Sums(NamedTuple):
    """With z the 0/1 vector of a subject's regions, t its total, and v = (z, t):

    classes[m] is the sum of v v' over the members[m] subjects that have m regions;
    margins[0] and margins[1] are each region's count and total, and margins[1, -1] is the sum of squares;
    `swept` is room for the fit.
    """

    classes: Floats
    members: Floats
    margins: Floats
    swept: Floats


class Tridiagonal(NamedTuple):
    """The subjects' equations T once the region means are absorbed, in a basis that makes them tridiagonal.

    `spread` is the sum of squares about the region means. `pivots` and `solution` are room for `solve`.
    """

    diagonal: Floats
    beside: Floats
    right: Floats
    spread: float
    pivots: Floats
    solution: Floats


@summing_kernel
def fit_status(n_values: float, n_subjects: float, n_regions: float, is_constant: bool) -> int:
    if n_values == 0:
        return Status.NO_VALUES.value
    if n_regions < 2:
        return Status.TOO_FEW_REGIONS.value
    if n_values <= n_subjects + n_regions - 1 or n_subjects < 2:
        return Status.TOO_FEW_VALUES.value
    return Status.CONSTANT.value if is_constant else Status.TESTED.value


@summing_kernel
def best_ratio(sums: Any, tridiagonal: Any, df: float, within_df: float) -> float:
    """The subject_var / residual_var of highest likelihood, from either form; the other is None.

    The ratio is probed upward from 0, and a gap in which the slope turns is searched by secants. With few
    values the likelihood can have two peaks; `fine` probes closely, and goes on past the first.
    The likelihood is last evaluated at the ratio returned.
    """
    fine = within_df < FINE_BELOW_DF
    best, best_deviance, ratio = 0.0, np.inf, 0.0
    low, low_slope, high = 0.0, -1.0, 0.0
    while low < LARGEST_RATIO and (low_slope < 0 or low < (1000 if fine else 1)):
        ratio = high
        high_slope = slope = _slope(sums, tridiagonal, df, ratio)
        if high == 0 and slope < TOLERANCE:  # Tied values can make the start flat without making it a peak.
            high_slope = min(slope, -TOLERANCE)
        peak = low_slope < 0 and (high_slope >= 0 or high == LARGEST_RATIO)
        if peak and high > 0 and high_slope > 0:
            left, right, previous, previous_slope = low, high, low, low_slope
            for _ in range(200):
                guess = ratio - slope * (ratio - previous) / (slope - previous_slope)
                if abs(guess - ratio) <= TOLERANCE * (ratio + 0.01) or right - left <= TOLERANCE * right:
                    break
                previous, previous_slope = ratio, slope
                ratio = guess if left < guess < right else math.sqrt((left + 1) * (right + 1)) - 1
                slope = _slope(sums, tridiagonal, df, ratio)
                left, right = (ratio, right) if slope < 0 else (left, ratio)
        if peak:
            deviance = _deviance(sums, tridiagonal, df, ratio)
            if deviance < best_deviance:
                best, best_deviance = ratio, deviance
        low, low_slope = high, high_slope
        high = min(high * 4 + 0.3 if fine else high * 30 + 1, LARGEST_RATIO)
    if ratio != best:
        _slope(sums, tridiagonal, df, best)
    return best


@inlined_kernel
def _slope(sums: Any, tridiagonal: Any, df: float, ratio: float) -> float:
    """A quantity with the sign of the deviance's slope, and linear in `ratio` for a balanced design."""
    if sums is not None:  # numba compiles only the branch whose argument is given.
        trace, residual, squares = _sweep(sums, ratio)
    if tridiagonal is not None:
        trace, residual, squares = solve(tridiagonal, ratio)
    return trace * residual / (df * max(squares, 1e-200)) - 1


@inlined_kernel
def _deviance(sums: Any, tridiagonal: Any, df: float, ratio: float) -> float:
    """Minus twice the restricted log-likelihood, up to a constant, just after `_slope` at this ratio."""
    determinant = 0.0
    if sums is not None:
        residual = sums.swept[-1, -1]
        for j in range(len(sums.members) - 1):
            determinant += math.log(sums.swept[-1, j]) + sums.members[j + 1] * math.log(1 + (j + 1) * ratio)
    if tridiagonal is not None:
        residual = solve(tridiagonal, ratio)[1]
        for pivot in tridiagonal.pivots:
            determinant += math.log(pivot)
    return df * math.log(max(residual, 1e-300)) + determinant


@summing_kernel
def solve(equations: Tridiagonal, ratio: float) -> tuple[float, float, float]:
    """Solve (I + ratio T) x = right by elimination; the subject effects are ratio x.

    Returns the slope of the log determinant, the residual sum of squares, and minus the slope of that.
    """
    diagonal, beside, right, spread, pivots, x = equations
    trace = explained = squares = inverse = growth = carried = 0.0
    for k in range(len(x)):
        link = beside[k - 1] if k else 0.0
        factor = ratio * link * inverse
        pivots[k] = 1 + ratio * (diagonal[k] - factor * link)
        growth = diagonal[k] - factor * (2 * link - factor * growth)  # The slope of the pivot.
        inverse, carried = 1 / pivots[k], right[k] - factor * carried
        x[k] = carried * inverse
        trace, explained = trace + growth * inverse, explained + carried * x[k]
    for k in range(len(x) - 1, -1, -1):
        if k + 1 < len(x):
            x[k] -= ratio * beside[k] / pivots[k] * x[k + 1]
        squares += x[k] * x[k]
    return trace, max(spread - ratio * explained, 0.0), squares


@inlined_kernel
def _sweep(sums: Sums, ratio: float) -> tuple[float, float, float]:
    """The terms of `_slope`.

    `swept` receives the generalised least-squares fit: minus the inverse normal matrix, the means in
    its last column, the residual sum of squares in its corner, and the pivots in its last row.
    """
    classes, members, margins, swept = sums
    last = len(members) - 1
    for j in range(last + 1):
        for k in range(last + 1):
            swept[j, k] = margins[1, k] if j == last else 0.0
        swept[j, j] = max(margins[0, j], 1.0)  # An empty region gets a harmless pivot.
        swept[j, last] = margins[1, j]
    for m in range(1, last + 1):
        if members[m]:
            weight = ratio / (1 + m * ratio)
            for j in range(last + 1):
                for k in range(last + 1):
                    swept[j, k] -= weight * classes[m, j, k]
    for p in range(last):
        pivot = swept[p, p]
        inverse = 1 / pivot
        for j in range(last if ratio else 0):  # At 0 the normal matrix is diagonal already.
            if j != p:
                factor = swept[j, p] * inverse
                for k in range(last + 1):
                    swept[j, k] -= factor * swept[p, k]
                swept[j, p] = factor
        swept[last, last] -= swept[p, last] ** 2 * inverse
        for k in range(last + 1):
            swept[p, k] *= inverse
        swept[p, p], swept[last, p] = -inverse, pivot

    trace, squares = 0.0, 0.0
    for m in range(1, last + 1):
        if members[m]:
            leverage, residual = 0.0, classes[m, last, last]
            for j in range(last):
                fitted = 0.0
                for k in range(last):
                    leverage -= swept[j, k] * classes[m, j, k]
                    fitted += swept[k, last] * classes[m, j, k]
                residual += swept[j, last] * (fitted - 2 * classes[m, j, last])
            shrink = 1 / (1 + m * ratio)
            trace += shrink * (members[m] * m - shrink * leverage)
            squares += shrink * shrink * residual
    return trace, swept[last, last], squares
