"""Without replicates: is a tissue further from the ordinary tissues than they are from each other?"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.tissue_test import spread_noise
from standout.methods.tissue_test.censored_fit import Sums, fit_normal
from standout.methods.tissue_test.decision import Evidence
from standout.methods.tissue_test.gaps import gap_pvalues
from standout.methods.tissue_test.spread_noise import Noise, Reads
from standout.methods.tissue_test.weighting import weighted_qvalues
from standout.numerics.kernel import kernel
from standout.numerics.student_tails import two_sided
from standout.numerics.variance_trend import TIE

SUSPECT_PVALUE = 0.03
VARIANCE_KEPT = 0.8865  # The variance of standard normal values under `_weight`.
EFFICIENCY = 0.8  # What a degree of freedom is worth once the weights have depended on the values.
WHOLE_DF = 4.0  # Up to this many count in full: so few values leave the weights little to choose from.
CLEAR = 1e-3  # A gap with a smaller p-value sets the tissues beyond it aside.
# A tissue has two tests. They often agree, so it pays less for that than Bonferroni's rule asks.
T_COST, GAP_COST = 1.1, 2.0
MOST_DF = 200.0
PARTING_LOG2 = 2.0  # A called tissue 4-fold beyond the next does not share that one's pattern.

Cells = NDArray[np.float32]


class Floor(NamedTuple):
    """In log2, and -inf for data without zeros.

    limit: the limit of detection of each tissue, or of each tissue and gene.
    damping: the pseudocount of fold changes. Genes whose median is below it are faint.
    """

    limit: Cells
    reads: Reads
    damping: float


def compare(
    level: Cells,
    undetected: NDArray[np.bool_],
    floor: Floor,
    gauges: NDArray[np.intp],
    weights: NDArray[np.float64],
) -> tuple[Evidence, float, NDArray[np.float64]]:
    """The evidence, the degrees of freedom of the prior, and each tissue's spread.

    Groups beyond a clear gap are set aside. The median and MAD of the rest show the suspects. They resist
    outliers but waste most of the values, so each tissue is then tested against the mean and variance of the
    others, among which the suspects weigh less. An `undetected` value, such as a protein at its sample's
    limit, may have been missed at random, so it is never called.
    """
    limit = floor.limit
    censored = level <= limit
    # A zero in a shallow tissue is no sign of a high level.
    values = np.where(censored, np.minimum(limit, np.median(limit, axis=0)), level)
    base = spread_noise.baseline(values, censored)
    prior, prior_df = spread_noise.fit_priors(base, floor.damping)

    def deviations(centre: NDArray[np.float64]) -> Cells:
        return np.where(censored, np.minimum(limit - centre, 0), level - centre).astype(np.float32)

    deviation = deviations(base.level)
    noise = spread_noise.fit_noise(deviation, base, prior, floor.reads)
    spread, excess = spread_noise.noisy_tissues(deviation, noise, gauges)
    noise.error[:] += excess[:, None]
    evened = noise.scores(deviation) * np.sqrt(np.maximum(noise.between, noise.usual), dtype=np.float32)
    grain = np.log2(1 + np.exp2(limit - np.maximum(level, limit)))
    beyond_gap = GAP_COST * gap_pvalues(
        evened, censored, grain, np.maximum(noise.prior, noise.usual), prior_df, weights
    )

    base = spread_noise.baseline(np.where(beyond_gap < CLEAR, np.nan, values), censored)
    deviation = deviations(base.level)
    noise = spread_noise.fit_noise(deviation, base, prior, floor.reads)
    noise.error[:] += excess[:, None]
    df = np.empty_like(deviation)
    df[:] = noise.df + prior_df
    screened = np.where(beyond_gap < CLEAR, np.float32(0), two_sided(noise.scores(deviation), df))
    deviation = (np.maximum(level, limit) - base.level).astype(np.float32)
    score, centre = np.full((2, *level.shape), np.nan, np.float32)
    _against_the_rest(deviation, censored, screened, noise, prior_df, score, df, centre)
    # Where most values are zeros, the mean is only a bound, and the deepest tissues would fall below it.
    score[censored & (2 * censored.sum(axis=0) > (~np.isnan(level)).sum(axis=0))] *= 0
    pvalues = np.minimum(T_COST * two_sided(score, df), beyond_gap).clip(max=1)
    missed = undetected & ~np.isnan(score)
    score[missed], pvalues[missed] = 0, 1

    centre += base.level
    own = _damped(level, floor.damping)
    log2fc = own - _damped(centre, floor.damping)
    qvalues = weighted_qvalues(pvalues, log2fc, base.level)
    return Evidence(log2fc, score, pvalues, qvalues, _parting(own, log2fc, qvalues)), prior.df, spread


def _damped(level: Cells, damping: float) -> Cells:
    """log2(2^level + 2^damping), several times faster than `logaddexp2`."""
    return np.maximum(level, damping) + np.log2(1 + np.exp2(-np.abs(level - damping)))


@kernel
def _weight(pvalue: float) -> float:
    """min(1, p / `SUSPECT_PVALUE`)^1.5. Unlike a sharp cut, it keeps the calls stable."""
    share = pvalue / SUSPECT_PVALUE
    return share * math.sqrt(share) if share < 1 else 1.0


@kernel
def _against_the_rest(
    deviation: Cells,
    censored: NDArray[np.bool_],
    screened: Cells,
    noise: Noise,
    prior_df: NDArray[np.float64],
    score: Cells,
    df: Cells,
    centre: Cells,
) -> None:
    """Fill in each tissue's t and its degrees of freedom, and the mean of the others."""
    n_tissues, n_genes = deviation.shape
    for gene in range(n_genes):
        n = total = squares = below = limits = 0.0
        for tissue in range(n_tissues):
            value, weight = deviation[tissue, gene], _weight(screened[tissue, gene])
            if censored[tissue, gene]:
                below, limits = below + weight, limits + weight * value
            elif not np.isnan(value):
                n, total, squares = n + weight, total + weight * value, squares + weight * value**2
        limit, limit_z = limits / max(below, TIE), 0.0

        for tissue in range(n_tissues):
            value, weight = deviation[tissue, gene], _weight(screened[tissue, gene])
            if np.isnan(value):
                continue
            if censored[tissue, gene]:
                others = Sums(max(n, TIE), total, squares, max(below - weight, 0.0), limit)
            else:
                rest = max(n - weight, TIE)
                others = Sums(rest, total - weight * value, squares - weight * value**2, below, limit)
            own_df = min(1.0, EFFICIENCY + (1 - EFFICIENCY) * WHOLE_DF / max(others.n - 1, TIE))
            fit = fit_normal(others, own_df, 1 / VARIANCE_KEPT, noise.prior[gene], prior_df[gene], limit_z)
            limit_z = fit.limit_z

            mean = fit.centre - fit.z * fit.sd
            change = min(value - mean, 0.0) if censored[tissue, gene] else value - mean
            between = max(fit.sd**2, noise.least[gene])
            variance = between * (1 + 1 / fit.n) - noise.usual[gene] + noise.error[tissue, gene]
            score[tissue, gene] = change / math.sqrt(variance)
            # The SD's error acts only on the distance from `fit.centre`, whose own z-score is known.
            leverage = (change / max(abs(value - fit.centre), TIE)) ** 2 if fit.z else 1.0
            df[tissue, gene] = min(fit.df * max(leverage, 1.0), max(fit.df, MOST_DF))
            centre[tissue, gene] = mean


@kernel
def _parting(level: Cells, log2fc: Cells, qvalues: Cells) -> Cells:
    """0 where the next tissue towards the middle is `PARTING_LOG2` away, in genes that can have a call."""
    parting = np.ones(level.shape, np.float32)
    for gene in range(level.shape[1]):
        if not (qvalues[:, gene] < 1).any():
            continue
        rising = np.argsort(level[:, gene])
        for place in range(1, len(rising)):
            low, high = rising[place - 1], rising[place]
            if level[high, gene] - level[low, gene] >= PARTING_LOG2:
                is_up = np.sign(log2fc[low, gene]) + np.sign(log2fc[high, gene]) > 0
                parting[high if is_up else low, gene] = 0
    return parting
