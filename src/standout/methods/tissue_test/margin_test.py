"""With replicates: does a group of tissues lie a margin beyond every other, given the replicates' error?"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.tissue_test.decision import Evidence
from standout.methods.tissue_test.sides import Ladder, at_best_gap, ladder
from standout.methods.tissue_test.tissue_means import TissueMeans
from standout.numerics.fdr import adjust
from standout.numerics.kernel import kernel
from standout.numerics.student_tails import two_sided
from standout.numerics.variance_trend import TIE, fit_prior

NO_GAP = -1e12  # The score of the middle tissue, whose p-value is 1.
CLEAR_SCORE = 2.0  # A tissue beyond a gap with this score is left out of the baseline of fold changes.

Cells = NDArray[np.float32]


class Errors(NamedTuple):
    """Tissues x genes: the variance of each level, in two parts, and its degrees of freedom.

    `counting` halves when the level doubles; `steady` is the rest. `most_df` is one number for each gene.
    """

    steady: Cells
    counting: Cells
    df: Cells
    most_df: NDArray[np.float64]


def fit_errors(means: TissueMeans) -> tuple[Errors, float]:
    """The errors, and the degrees of freedom of the genes' prior.

    The noise factor is shrunk in three steps, each the prior of the next: a trend in the tissue's own level
    over all genes, a multiple of it for the gene, and a multiple of that for the tissue.
    """
    df = np.where(means.squares > TIE, means.df, 0)  # Replicates that tie, as zeros do, show no noise.
    with np.errstate(invalid="ignore", divide="ignore"):
        own = means.squares / df
        factor = fit_prior(own, df, means.reads).at(means.reads).astype(np.float32)
        gene_df = df.sum(axis=0, dtype=float)
        pooled = np.where(df > 0, means.squares / factor, 0).sum(axis=0, dtype=float) / gene_df
        level = np.fmax.reduce(means.reads)
        genes = fit_prior(pooled, gene_df, level)
        if gene_df.any():
            factor *= genes.shrink(pooled, gene_df, level)
        tissue_df = fit_prior(own / factor, df, np.zeros_like(own)).df
        factor = (np.where(df > 0, means.squares, 0) + tissue_df * factor) / (df + tissue_df)
        # Reads are never less noisy than Poisson's law says.
        counting = np.maximum(factor, 1) * means.counting / means.precision
        steady = factor * (1 - means.counting) / means.precision + means.donor_error
    steady, counting, df = (part.astype(np.float32) for part in (steady, counting, df + tissue_df))
    return Errors(steady, counting, df, gene_df + genes.df), genes.df


def compare(
    level: Cells, zero: NDArray[np.bool_], errors: Errors, weights: NDArray[np.float64], min_fold: float
) -> Evidence:
    """Test every gap between neighbouring tissues. A tissue takes the best gap on its way to the middle.

    The `level` of a `zero` is the most that it can be, so it is never up.
    """
    gaps = np.full((3, *level.shape), np.nan, np.float32)
    score, df, log2fc = gaps
    df[:] = 1
    order = ladder(level, weights)
    _test_gaps(level, errors, order, math.log2(min_fold), score, df, log2fc)
    tail = two_sided(score, df) / 2
    pvalues = np.where(score > 0, tail, 1 - tail)
    # Only gaps wider than the margin can be called. Given that, twice their p-value is still a p-value.
    wide = score > 0
    n_tests = int(max(2 * wide.sum(), (~np.isnan(level)).any(axis=0).sum()))
    parting = np.where(wide, adjust(np.where(wide, pvalues, np.nan), n_tests=n_tests), np.float32(1))
    score, pvalues, qvalues = [at_best_gap(part, pvalues, order) for part in (score, pvalues, parting)]
    bound = zero & (log2fc > 0)
    log2fc[bound], pvalues[bound], qvalues[bound] = 0, 1, 1
    qvalues[np.isnan(pvalues)] = np.nan
    return Evidence(log2fc, np.maximum(score, 0) * np.sign(log2fc), pvalues, qvalues, parting)


@kernel
def _pair(level: Cells, errors: Errors, gene: int, low: int, high: int, margin: float) -> tuple[float, float]:
    """The t of high - low - margin, and Satterthwaite's degrees of freedom.

    Counting noise is taken halfway to the levels at which the two would lie just the margin apart. At their
    own levels, a zero would prove nothing however many reads were expected.
    """
    steady, counting, df, most_df = errors
    excess = level[high, gene] - level[low, gene] - margin
    lower, upper = steady[low, gene] + counting[low, gene], steady[high, gene] + counting[high, gene]
    if excess > 0 and counting[low, gene] > 0:
        rise = excess * lower / (lower + upper)
        lower = steady[low, gene] + counting[low, gene] * 2 ** (-rise / 2)
        upper = steady[high, gene] + counting[high, gene] * 2 ** ((excess - rise) / 2)
    variance = lower + upper
    pair_df = variance**2 / (lower**2 / df[low, gene] + upper**2 / df[high, gene])
    return excess / math.sqrt(variance), min(pair_df, most_df[gene])


@kernel
def _test_gaps(
    level: Cells, errors: Errors, order: Ladder, margin: float, score: Cells, df: Cells, log2fc: Cells
) -> None:
    """Give each tissue the weakest t of any pair across its gap."""
    for gene, n in enumerate(order.counts):
        if not n:
            continue
        values, rising, centre = level[:, gene], order.rising[gene, :n], order.middle[gene]
        score[rising[centre], gene] = NO_GAP
        first, last = 0, n - 1
        for gap in range(1, n):
            weakest, weakest_df = _pair(level, errors, gene, rising[gap - 1], rising[gap], margin)
            if weakest > 0:
                for low in rising[:gap]:
                    for high in rising[gap:]:
                        t, pair_df = _pair(level, errors, gene, low, high, margin)
                        if t < weakest:
                            weakest, weakest_df = t, pair_df
            outer = rising[gap if gap > centre else gap - 1]
            score[outer, gene], df[outer, gene] = weakest, weakest_df
            if weakest > CLEAR_SCORE:
                first, last = (first, min(last, gap - 1)) if gap > centre else (gap, last)

        ordinary = rising[first : last + 1]
        total = values[ordinary].sum()
        for place, tissue in enumerate(rising):
            inside = first <= place <= last and last > first
            log2fc[tissue, gene] = values[tissue] - (total - inside * values[tissue]) / (
                len(ordinary) - inside
            )
