"""Selective tissues: a median-and-MAD screen, then a t-test of each tissue against the ordinary ones.

docs/tissue-test.md gives the mathematics.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.tissue_test.tissue_noise import Noise
from standout.numerics.kernel import kernel
from standout.numerics.student_tails import two_sided
from standout.numerics.variance_trend import TIE

SUSPECT_PVALUE = 0.03
NEVER_SUSPECT = 2.1  # Up to this score even the normal tail is above `SUSPECT_PVALUE`.
VARIANCE_KEPT = 0.8865  # The variance of standard normal values under `_weight`.
EFFICIENCY = 0.8  # What a degree of freedom is worth once the weights have depended on the values.
WHOLE_DF = 4.0  # Up to this many count in full: so few values leave the weights little to choose from.
PATTERNS = ("none", "up", "down", "mixed")


class Evidence(NamedTuple):
    log2fc: NDArray[np.float32]
    score: NDArray[np.float32]
    pvalues: NDArray[np.float32]
    qvalues: NDArray[np.float32]


def compare(deviation: NDArray[np.float32], noise: Noise, prior_df: float) -> tuple[NDArray[np.float32], ...]:
    """The log2 fold change, score and p-value of every tissue, from its deviation from the gene's median.

    The screen refers (x - median) / SD to Student's t. It resists outliers, but the MAD wastes most of the
    values and is inflated by the outliers themselves. So in a gene with a suspect, each tissue is tested
    again, against the mean and variance of the others, among which the suspects weigh less.
    """
    log2fc, score = deviation.copy(), noise.scores(deviation)
    df = np.empty_like(score)
    df[:] = noise.df + prior_df
    screened = np.where(np.isnan(score), score, np.float32(1))
    if len(far := np.flatnonzero(np.abs(score) > NEVER_SUSPECT)):
        screened.ravel()[far] = two_sided(score.take(far), df.take(far))
    _against_the_rest(
        log2fc, score, df, screened, noise.error, noise.prior, noise.least, noise.usual, prior_df
    )
    return log2fc, score, two_sided(score, df)


def decide(found: Evidence, fdr: float, min_fold: float) -> NDArray[np.int8]:
    called = (found.qvalues <= fdr) & (np.abs(found.log2fc) >= math.log2(min_fold))
    return (called & (found.log2fc > 0)).view(np.int8) - (called & (found.log2fc < 0)).view(np.int8)


def patterns(calls: NDArray[np.int8]) -> NDArray[np.int8]:
    """Each gene's position in `PATTERNS`."""
    return (calls.max(axis=0) > 0).view(np.int8) + 2 * (calls.min(axis=0) < 0).view(np.int8)


@kernel
def _weight(pvalue: float) -> float:
    """min(1, p / `SUSPECT_PVALUE`)^1.5. Unlike a sharp cut, it keeps the calls stable."""
    share = pvalue / SUSPECT_PVALUE
    return share * math.sqrt(share) if share < 1 else 1.0


@kernel
def _against_the_rest(
    deviation: NDArray[np.float32],
    score: NDArray[np.float32],
    df: NDArray[np.float32],
    screened: NDArray[np.float32],
    error: NDArray[np.float32],
    prior: NDArray[np.float64],
    least: NDArray[np.float64],
    usual: NDArray[np.float64],
    prior_df: float,
) -> None:
    """Overwrite the first three arrays, in the genes whose `screened` p-values show a suspect."""
    n_tissues, n_genes = deviation.shape
    sums = np.zeros((4, n_genes))
    suspects, weights, totals, squares = sums[0], sums[1], sums[2], sums[3]
    for tissue in range(n_tissues):
        for gene in range(n_genes):
            value, pvalue = deviation[tissue, gene], screened[tissue, gene]
            if not np.isnan(pvalue):
                weight = _weight(pvalue)
                suspects[gene] += weight < 1
                weights[gene] += weight
                totals[gene] += weight * value
                squares[gene] += weight * value * value

    for tissue in range(n_tissues):
        for gene in range(n_genes):
            value, pvalue = deviation[tissue, gene], screened[tissue, gene]
            if suspects[gene] and not np.isnan(pvalue):
                weight = _weight(pvalue)
                n = max(weights[gene] - weight, TIE)
                mean = (totals[gene] - weight * value) / n
                plain_df = max(n - 1, TIE)
                own = max(squares[gene] - weight * value * value - n * mean * mean, 0.0) / plain_df
                own_df = min(plain_df, WHOLE_DF + EFFICIENCY * (plain_df - WHOLE_DF))
                between = (own_df * own / VARIANCE_KEPT + prior_df * prior[gene]) / (own_df + prior_df)
                variance = max(between, least[gene]) * (1 + 1 / n) - usual[gene] + error[tissue, gene]
                deviation[tissue, gene] = value - mean
                score[tissue, gene] = (value - mean) / math.sqrt(variance)
                df[tissue, gene] = own_df + prior_df
