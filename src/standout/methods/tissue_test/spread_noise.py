"""Without replicates: how far an ordinary tissue may lie from a gene's baseline."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.tissue_test import balance
from standout.numerics.order import MAD_TO_SD, sort_columns
from standout.numerics.status import FEWEST_VALUES
from standout.numerics.variance_trend import TIE, Prior, fit_prior

MAD_EFFICIENCY = 0.3675
MOST_CENSORED = 0.25  # With more values below the limit, the MAD is too small.
CHANCE_SURPLUS = 3.0  # In log2. A faint gene can rise this far by chance, which makes it no less noisy.
FEWEST_FAINT_GENES = 50
# MADs make the genes' variances look more alike than they are, most of all in faint genes, where only the
# quiet ones show one. With this share of its fitted weight, the prior holds the FDR in simulations.
PRIOR_TRUST = 0.8
LEAST_FAINT_DF = 4.0  # Under a weaker prior, even 50 TPM among zeros could be ordinary.


class Baseline(NamedTuple):
    """Each gene's median, and the variance of its values on `df` degrees of freedom; NaN if unknown."""

    level: NDArray[np.float64]
    variance: NDArray[np.float64]
    df: NDArray[np.float64]


class Reads(NamedTuple):
    """What one read is worth in each tissue, in log2: `usual`, and for judging `falls`.

    Unless the reads were really `counted`, both are estimates.
    """

    usual: NDArray[np.float64]
    falls: NDArray[np.float64]
    counted: bool


class Noise(NamedTuple):
    """Tissue t's deviation has the variance max(between - usual, 0) + error[t]. Genes are the last axis.

    `between` is the variance between tissues, from a MAD on `df` degrees of freedom, shrunk towards `prior`.
    `error` is what is known of each tissue's own noise, and `usual` the part of it that `between` includes.
    A fresh estimate of `between` may not fall below `least`.
    """

    between: NDArray[np.float64]
    df: NDArray[np.float64]
    prior: NDArray[np.float64]
    least: NDArray[np.float64]
    usual: NDArray[np.float64]
    error: NDArray[np.float32]

    def scores(self, deviation: NDArray[np.float32]) -> NDArray[Any]:
        return deviation / np.sqrt(np.maximum(self.between - self.usual, 0).astype(np.float32) + self.error)


def baseline(values: NDArray[np.float32], censored: NDArray[np.bool_]) -> Baseline:
    """The median, and the squared MAD scaled to be unbiased for the variance of normal values."""
    ordered = sort_columns(values.astype(float))
    level = ordered.median()
    variance = (MAD_TO_SD * ordered.mad(level)) ** 2 / mad_bias(ordered.counts)
    known = (censored & ~np.isnan(values)).sum(axis=0) <= MOST_CENSORED * ordered.counts
    known &= ordered.counts >= FEWEST_VALUES
    return Baseline(level, np.where(known, variance, np.nan), np.where(known, mad_df(ordered.counts), 0))


def mad_bias(n: NDArray[np.intp]) -> NDArray[np.float64]:
    """The mean of (1.4826 MAD)^2 over samples of n standard normal values, as fitted to simulations."""
    n = np.maximum(n, FEWEST_VALUES)
    return 1 - np.where(n % 2, 0.2 + 0.9 / n + 2 / n**2, 0.25 + 2.8 / n + 3 / n**2) / n


def mad_df(n: NDArray[np.intp]) -> NDArray[np.float64]:
    """The degrees of freedom of the chi-square that best matches that squared MAD; fitted likewise."""
    n = np.maximum(n, FEWEST_VALUES)
    return MAD_EFFICIENCY * n + np.where(n % 2, -0.05 - 0.5 / n, 0.27)


def fit_priors(base: Baseline, faint_level: float) -> tuple[Prior, NDArray[np.float64]]:
    """The prior variance, and its weight for each gene.

    Among faint genes only the quiet ones stay above the limit and show a variance, so the trend may not fall
    there. They lean on the prior most, so its weight is fitted on them alone.
    """
    prior = fit_prior(base.variance, base.df, base.level)
    lowest = prior.logs[: np.count_nonzero(prior.knots < faint_level) + 1]
    lowest[::-1] = np.maximum.accumulate(lowest[::-1])
    faint, dfs = base.level < faint_level, np.full(len(base.level), prior.df)
    if np.count_nonzero(base.df[faint]) >= FEWEST_FAINT_GENES:
        dfs[faint] = fit_prior(base.variance[faint], base.df[faint], base.level[faint]).df
    dfs *= PRIOR_TRUST
    return prior, np.where(faint, np.maximum(dfs, LEAST_FAINT_DF), dfs)


def fit_noise(deviation: NDArray[np.float32], base: Baseline, prior: Prior, reads: Reads) -> Noise:
    """The noise, with the error of counting reads. If that is a guess, it lowers no tissue's variance."""
    level, trend = base.level.astype(np.float32), prior.at(base.level)
    error = np.zeros_like(deviation)
    for row, own, read, fall in zip(error, deviation, reads.usual, reads.falls, strict=True):
        if fall > -np.inf:
            # The logarithm stretches a shortfall of reads and shrinks a surplus, so take the noise halfway.
            surplus = np.maximum(own - CHANCE_SURPLUS, 0) if reads.counted else 0
            size = np.where(own < 0, np.float32(fall), np.float32(read))
            row[:] = _counting_noise(level + np.minimum(own, surplus) / 2 - size)
    usual = _counting_noise(base.level - np.nanmedian(reads.usual))
    # Tied values say nothing about the noise, so they may not lower the prior.
    least = np.maximum(np.where(base.variance <= TIE, trend, 0), usual)
    return Noise(prior.shrink(base.variance, base.df, base.level), base.df, trend, least, usual, error)


def noisy_tissues(
    deviation: NDArray[np.float32], noise: Noise, gauges: NDArray[np.intp]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each tissue's spread r over the genes in `gauges`, and its excess: r^2 - 1 of their prior variance."""
    if not len(gauges):
        return np.ones(len(deviation)), np.zeros(len(deviation))
    noise = Noise._make(part.take(gauges, -1) for part in noise)
    spread = balance.spreads(noise.scores(deviation[:, gauges]))
    return spread, (spread**2 - 1) * np.median(noise.prior)


def _counting_noise(log2_reads: NDArray[Any]) -> NDArray[Any]:
    """The Poisson variance of the log2 of a count."""
    return 1 / ((np.exp2(np.minimum(log2_reads, 60)) + 1) * math.log(2) ** 2)
