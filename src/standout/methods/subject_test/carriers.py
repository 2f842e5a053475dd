"""Finding the subjects that stand apart together, so that they do not mask one another."""

import functools
import math

import numpy as np

from standout.methods.subject_test.sums import Codes, Mask, Matrix, Values
from standout.numerics.kernel import kernel


def carriers(effects: Values, alpha: float, prior: tuple[Values, Values] | None = None) -> Mask:
    """Subjects x genes: the largest group, up to a third of the subjects, that stands apart at level `alpha`.

    The value furthest from the mean is peeled off, again and again. With k of n gone, and the last of them t
    standard deviations (on v degrees of freedom) from the mean of the rest, the chance that any k normal
    values lie that far out is at most about C(n, k) (1 + k t^2 (n - k) / (n v))^(-v / 2). `prior` is each
    gene's prior variance and its degrees of freedom, which then moderate the standard deviation.
    """
    ordered = np.array(effects.T, order="C")
    ordered.sort(axis=1)
    counts, firsts = np.zeros((2, len(ordered)), np.intp)
    totals, squares, prior_df = np.zeros((3, len(ordered)))
    if prior is not None:
        squares[:], prior_df[:] = prior[0] * prior[1], prior[1]
    low, high = np.full((2, len(ordered)), [[-np.inf], [np.inf]], np.float32)
    _add_up(np.ascontiguousarray(effects), counts, totals, squares)
    log_factorial = log_factorials(len(effects))
    _peel(ordered, counts, totals, squares, prior_df, log_factorial, math.log(alpha), firsts, low, high)
    return (effects < low) | (effects > high)


def genes_with_several(marked: Mask) -> Codes:
    """Those in which subjects x genes marks more than one subject."""
    genes = np.flatnonzero(marked.any(0))
    return genes[marked.take(genes, 1).sum(0) > 1]


@functools.cache
def log_factorials(n: int) -> Matrix:
    return np.log(np.maximum(np.arange(n + 1), 1)).cumsum()


@kernel
def _add_up(effects: Values, counts: Codes, totals: Matrix, squares: Matrix) -> None:
    """In double precision, since peeling takes most of these sums away again."""
    for subject in range(len(effects)):
        for gene in range(len(counts)):
            seen = not np.isnan(effects[subject, gene])
            value = np.float64(effects[subject, gene]) if seen else 0.0
            counts[gene] += seen
            totals[gene] += value
            squares[gene] += value * value


@kernel
def _peel(
    ordered: Values,
    counts: Codes,
    totals: Matrix,
    squares: Matrix,
    prior_df: Matrix,
    log_factorial: Matrix,
    log_alpha: float,
    firsts: Codes,
    low: Values,
    high: Values,
) -> None:
    """The rest of a gene begins at `firsts`. Genes take turns, so that no step waits for the one before."""
    for k in range(1, ordered.shape[1] // 3 + 1):
        for gene in range(len(ordered)):
            n, first, total = counts[gene], firsts[gene], totals[gene]
            rest = n - k
            if 3 * k > n or rest < 3:
                continue
            # Unsigned indices are not checked for wrapping around.
            ends = ordered[gene, np.uintp(first)] + ordered[gene, np.uintp(first + rest)]
            upward = ends * (rest + 1) > 2 * total
            value = np.float64(ordered[gene, np.uintp(first + upward * rest)])
            first, total, left = first + 1 - upward, total - value, squares[gene] - value * value
            firsts[gene], totals[gene], squares[gene] = first, total, left
            ratio = k * (value * rest - total) ** 2 / (n * max(left * rest - total * total, 1e-12 * rest))
            choices = log_factorial[np.uintp(n)] - log_factorial[k] - log_factorial[np.uintp(rest)]
            needed = 2 * (choices - log_alpha) / (rest - 1 + prior_df[gene])
            # The series is below expm1(needed), and spares nearly all the logarithms.
            if ratio > needed * (1 + needed * (1 / 2 + needed * (1 / 6))) and math.log1p(ratio) > needed:
                low[gene], high[gene] = ordered[gene, first], ordered[gene, first + rest - 1]
