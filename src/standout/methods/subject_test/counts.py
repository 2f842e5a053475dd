"""Counts as negative binomial, with variance m + d m^2 at mean m and dispersion d."""

import math

import numpy as np

from standout.methods.subject_test.sums import Values, column_sums, median, quotient
from standout.numerics.kernel import kernel

PSEUDOCOUNT = np.float32(0.5)
LEAST_SHIFT_DISPERSION = 0.1
DISPERSION_RANGE = (1e-3, 2.0)


def shift(mean: Values, variance: Values) -> Values:
    """What to add before the logarithm, so that low counts do not sway predictions: at least 1.

    m (2 + 3 d m) / (1 + 3 d m + 3 d^2 m^2) leaves Poisson-lognormal counts without skew, to first order.
    Here d includes what hidden factors add, since a gene that they move far is linear in them only under a
    small shift.
    """
    excess = np.maximum(quotient(variance, mean) - 1, LEAST_SHIFT_DISPERSION * mean)
    return np.maximum(mean * (2 + 3 * excess) / (1 + 3 * excess * (1 + excess)), 1)


def with_expectation(
    per_depth: Values, residuals: Values, shift: Values, depth: Values
) -> tuple[Values, Values]:
    """Observed and expected counts, each with a pseudocount. `residuals` are of log2(per_depth + shift)."""
    observed, expected = np.empty_like(per_depth, order="C"), np.exp2(residuals)
    _to_counts(np.ascontiguousarray(per_depth), shift, depth, observed, expected)
    return observed, expected


def typical_dispersion(observed: Values, expected: Values) -> float:
    """The median of the moment estimates in the better-expressed half of the genes."""
    n, total, _ = column_sums(expected)
    excess = column_sums((observed / expected - 1) ** 2 - 1 / expected).total[n > 0] / n[n > 0]
    level = quotient(total, n)[n > 0]
    return float(np.clip(median(excess[level >= median(level)]), *DISPERSION_RANGE)) if n.any() else 1


def deviance_residuals(observed: Values, expected: Values, dispersion: float) -> Values:
    """The signed root of 2 (x ln(x / m) - (x + r) ln((x + r) / (m + r))), for a count x and r = 1 / d.

    Upward it grows as sqrt(x / m), far too fast for real genes that vary tenfold, so large rises are bent
    back to grow as ln(x / m).
    """
    size, bend = np.float32(1 / dispersion), np.float32(2 / math.sqrt(dispersion))
    x, m = observed.ravel(), expected.ravel()
    first, second = np.empty_like(x), np.empty_like(x)
    # NumPy takes logarithms in SIMD lanes, which the kernels around them cannot.
    _ratios(x, m, size, first, second)
    _rises_and_falls(x, m, size, bend, np.log1p(first, out=first), np.log(second, out=second))
    np.arcsinh(first, out=first)
    first *= bend
    first -= second
    return first.reshape(observed.shape)


def sensitivity(expected: Values, dispersion: float) -> Values:
    """The standard deviations by which a small change of 1 in log2 moves a count."""
    return math.log(2) / np.sqrt(1 / expected + dispersion)


@kernel
def _to_counts(per_depth: Values, shift: Values, depth: Values, observed: Values, folds: Values) -> None:
    """The expected counts are written over `folds`."""
    for row in range(len(depth)):
        for gene in range(per_depth.shape[1]):
            value, added = per_depth[row, gene], shift[row, gene]
            expected = (value + added) / folds[row, gene] - added
            observed[row, gene] = value * depth[row] + PSEUDOCOUNT
            folds[row, gene] = (np.float32(0) if expected < 0 else expected) * depth[row] + PSEUDOCOUNT


@kernel
def _ratios(x: Values, m: Values, r: np.float32, first: Values, second: Values) -> None:
    """x (m + r) / (m (x + r)) - 1 and (x + r) / (m + r), in which large counts do not cancel."""
    for cell in range(len(x)):
        first[cell] = max(r * (x[cell] - m[cell]) / (m[cell] * (x[cell] + r)), np.float32(-0.999999))
        second[cell] = (x[cell] + r) / (m[cell] + r)


@kernel
def _rises_and_falls(
    x: Values, m: Values, r: np.float32, bend: np.float32, first: Values, second: Values
) -> None:
    """From the ratios' logarithms to the deviance's root: over `bend` in `first` if up, else in `second`."""
    zero = np.float32(0)
    for cell in range(len(x)):
        half = x[cell] * first[cell] - r * second[cell]
        root = math.sqrt(zero if half < zero else half + half)
        first[cell], second[cell] = (root / bend, zero) if x[cell] > m[cell] else (zero, root)
