"""The mixed model of Ernst et al. (2008), fitted to each gene by REML."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.kernel import summing_kernel
from standout.numerics.status import Status

LARGEST_RATIO = 1e8
FINE_BELOW_DF = 12
TOLERANCE = 1e-9
ROUNDING = 1e-13

Floats = NDArray[np.float64]


class MixedModel(NamedTuple):
    """Fits x genes; `means` and `n_observed` are fits x regions x genes."""

    subject_var: Floats
    residual_var: Floats
    means: Floats
    n_observed: Floats
    n_subjects: Floats
    status: NDArray[np.uint8]


def mixed_model(cube: Floats, leave_out: bool = False) -> MixedModel:
    """Fit Y_ij = mu_j + a_i + e_ij to subjects i x regions j x genes, with NaN for what is missing.

    mu_j is the region's mean, a_i ~ N(0, subject_var) and e_ij ~ N(0, residual_var). Where the best
    subject_var is 0, residual_var is fitted at that boundary. The first fit uses all subjects; with
    `leave_out`, fit 1 + i uses all but subject i.
    """
    n_subjects, n_regions, n_genes = cube.shape
    n_fits = 1 + n_subjects * leave_out
    fits = np.full((n_fits, 3 + 2 * n_regions, n_genes), np.nan)
    status = np.empty((n_fits, n_genes), np.uint8)
    _fit_genes(np.ascontiguousarray(cube), fits, status)
    means, n_observed = fits[:, 3 : 3 + n_regions], fits[:, 3 + n_regions :]
    return MixedModel(fits[:, 0], fits[:, 1], means, n_observed, fits[:, 2], status)


# The data enter only through sums, so leaving a subject out is a subtraction. With z the 0/1 vector of a
# subject's regions, t its total, and v = (z, t):
#   classes[m] is the sum of v v' over the members[m] subjects that have m regions;
#   margins[0] and margins[1] are each region's count and total, and margins[1, -1] is the sum of squares.


@summing_kernel
def _fit_genes(cube: Floats, fits: Floats, status: NDArray[np.uint8]) -> None:
    n_subjects, n_regions, n_genes = cube.shape
    size = n_regions + 1
    classes, swept = np.empty((size, size, size)), np.empty((size, size))
    margins, members, centre, v = np.empty((2, size)), np.empty(size), np.empty(size), np.empty(size)
    for gene in range(n_genes):
        for j in range(size):
            margins[0, j] = margins[1, j] = members[j] = 0.0
            centre[j] = np.nan
        floor = 0.0
        # Steps add each subject, and then take each out and put it back.
        for step in range(n_subjects + 2 * (len(fits) - 1)):
            later = step - n_subjects
            subject, sign = (step, 1.0) if later < 0 else (later // 2, 2.0 * (later % 2) - 1)
            m, total, squares = 0, 0.0, 0.0
            for j in range(n_regions):
                y = cube[subject, j, gene]
                v[j] = 0.0
                if not np.isnan(y):
                    if np.isnan(centre[j]):
                        centre[j] = y
                    y -= centre[j]
                    v[j] = 1.0
                    m, total, squares = m + 1, total + y, squares + y * y
                    margins[0, j] += sign
                    margins[1, j] += sign * y
            v[n_regions] = total
            margins[1, n_regions] += sign * squares
            # For a complete subject z z' is all ones, which is filled in only if a search needs it.
            for j in range(n_regions if m == n_regions else 0, size):
                if not members[m]:
                    for k in range(size):
                        classes[m, j, k] = 0.0
                weight = sign * v[j]
                if weight:
                    for k in range(size):
                        classes[m, j, k] += weight * v[k]
            members[m] += sign
            if later == -1:
                floor = ROUNDING * margins[1, n_regions]
            if later == -1 or sign < 0:
                fit = 0 if later < 0 else 1 + subject
                status[fit, gene] = _fit(classes, members, margins, centre, floor, swept, fits[fit, :, gene])


@summing_kernel
def _fit(
    classes: Floats,
    members: Floats,
    margins: Floats,
    centre: Floats,
    floor: float,
    swept: Floats,
    out: Floats,
) -> int:
    last = len(members) - 1
    n_subjects, n_values, n_regions, spread = 0.0, 0.0, 0, margins[1, last]
    for j in range(last):
        n_subjects += members[j + 1]
        n_values += margins[0, j]
        out[3 + last + j] = margins[0, j]
        if margins[0, j]:
            n_regions += 1
            mean = margins[1, j] / margins[0, j]
            spread -= margins[1, j] * mean
            out[3 + j] = centre[j] + mean
    out[2] = n_subjects
    if n_values == 0:
        return Status.NO_VALUES.value
    if n_regions < 2:
        return Status.TOO_FEW_REGIONS.value
    within_df, df = n_values - n_subjects - n_regions + 1, n_values - n_regions
    if within_df < 1 or n_subjects < 2:
        return Status.TOO_FEW_VALUES.value
    if spread <= floor:
        return Status.CONSTANT.value

    if n_values == n_subjects * n_regions:  # Balanced: the mean squares give REML in closed form.
        total = 0.0
        for j in range(last):
            total += margins[1, j]
        between = (classes[n_regions, last, last] - total * total / n_subjects) / n_regions
        out[1] = min(max(spread - between, 0.0) / within_df, spread / df)
        out[0] = max(between / (n_subjects - 1) - out[1], 0.0) / n_regions if out[1] < spread / df else 0.0
        return Status.TESTED.value

    for j in range(last):
        for k in range(last):
            classes[last, j, k] = members[last]
        classes[last, j, last] = classes[last, last, j]
    ratio = _best_ratio(classes, members, margins, df, within_df < FINE_BELOW_DF, swept)
    out[1] = swept[last, last] / df
    out[0] = ratio * out[1]
    for j in range(last):
        out[3 + j] = centre[j] + swept[j, last] if margins[0, j] else np.nan
    return Status.TESTED.value


@summing_kernel
def _best_ratio(
    classes: Floats, members: Floats, margins: Floats, df: float, fine: bool, swept: Floats
) -> float:
    """The subject_var / residual_var of highest likelihood, with `swept` left at that ratio.

    The ratio is probed upward from 0, and a gap in which the slope turns is searched by secants. With few
    values the likelihood can have two peaks; `fine` probes closely, and goes on past the first.
    """
    best, best_deviance, ratio = 0.0, np.inf, 0.0
    low, low_slope, high = 0.0, -1.0, 0.0
    while low < LARGEST_RATIO and (low_slope < 0 or low < (1000 if fine else 1)):
        ratio = high
        high_slope = slope = _slope(classes, members, margins, df, ratio, swept)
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
                slope = _slope(classes, members, margins, df, ratio, swept)
                left, right = (ratio, right) if slope < 0 else (left, ratio)
        if peak:
            deviance = _deviance(members, df, ratio, swept)
            if deviance < best_deviance:
                best, best_deviance = ratio, deviance
        low, low_slope = high, high_slope
        high = min(high * 4 + 0.3 if fine else high * 30 + 1, LARGEST_RATIO)
    if ratio != best:
        _slope(classes, members, margins, df, best, swept)
    return best


@summing_kernel
def _slope(
    classes: Floats, members: Floats, margins: Floats, df: float, ratio: float, swept: Floats
) -> float:
    """A quantity with the sign of the deviance's slope, and linear in `ratio` for a balanced design.

    `swept` receives the generalised least-squares fit: minus the inverse normal matrix, the means in
    its last column, the residual sum of squares in its corner, and the pivots in its last row.
    """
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
    return trace * swept[last, last] / (df * max(squares, 1e-200)) - 1


@summing_kernel
def _deviance(members: Floats, df: float, ratio: float, swept: Floats) -> float:
    """Minus twice the restricted log-likelihood, up to a constant, from the fit in `swept`."""
    last = len(members) - 1
    deviance = df * math.log(max(swept[last, last], 1e-300))
    for j in range(last):
        deviance += math.log(swept[last, j]) + members[j + 1] * math.log(1 + (j + 1) * ratio)
    return deviance
