"""How far an ordinary tissue may lie from a gene's baseline."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.tissue_test import tissue_balance
from standout.methods.tissue_test.donor_effects import TissueMeans
from standout.numerics.order import sort_columns
from standout.numerics.status import FEWEST_VALUES, Status
from standout.numerics.variance_trend import TIE, moderate

MAD_OF_NORMAL = 0.6744897501960817
MAD_EFFICIENCY = 0.3675
PSEUDOCOUNT_READS = 5.0
ORDINARY_SDS = 2.5
POOLED_WEIGHT = 4.0  # Degrees of freedom that the pooled variance adds to a tissue's own replicates.


class Baseline(NamedTuple):
    """Each gene's median, the variance of its `n_tissues` values, and their deviations (NaN if untested)."""

    deviation: NDArray[np.float32]
    level: NDArray[np.float64]
    variance: NDArray[np.float64]
    n_tissues: NDArray[np.intp]
    status: NDArray[np.uint8]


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


def baseline(means: NDArray[np.float64], balance: tissue_balance.Balance) -> Baseline:
    """The median, and the squared MAD scaled to be unbiased for the variance of normal values."""
    values = balance.remove_shifts(means)
    ordered = sort_columns(values)
    status = ordered.status()
    # Removing the shifts must not make a constant gene vary.
    status[(status == Status.TESTED) & (np.fmin.reduce(means) == np.fmax.reduce(means))] = Status.CONSTANT
    level = np.where(status == Status.TESTED, ordered.median(), np.nan)
    variance = (ordered.mad(level) / MAD_OF_NORMAL) ** 2 / mad_bias(ordered.counts)
    variance[status != Status.TESTED] = np.nan
    return Baseline((values - level).astype(np.float32), level, variance, ordered.counts, status)


def mad_bias(n: NDArray[np.intp]) -> NDArray[np.float64]:
    """The mean of (MAD / 0.6745)^2 over samples of n standard normal values, as fitted to simulations."""
    n = np.maximum(n, FEWEST_VALUES)
    return 1 - np.where(n % 2, 0.2 + 0.9 / n + 2 / n**2, 0.25 + 2.8 / n + 3 / n**2) / n


def mad_df(n: NDArray[np.intp]) -> NDArray[np.float64]:
    """The degrees of freedom of the chi-square that best matches that squared MAD; fitted likewise."""
    n = np.maximum(n, FEWEST_VALUES)
    return MAD_EFFICIENCY * n + np.where(n % 2, -0.05 - 0.5 / n, 0.27)


def fit_noise(
    base: Baseline,
    replicates: TissueMeans | None,
    shallowness: NDArray[np.float64] | None,
    gauges: NDArray[np.intp],
) -> tuple[Noise, float, NDArray[np.float64]]:
    """The noise, the degrees of freedom of its prior, and each tissue's spread r.

    A tissue's error is the larger of what its replicates show and what counting reads must cause, given its
    `shallowness`. A tissue without replicates that scatters r times as widely as the others over the genes
    in `gauges` gets r^2 - 1 times the prior variance on top.
    """
    error, usual, covariate = np.zeros_like(base.deviation), np.zeros(len(base.level)), None
    if replicates is not None:
        error = _replicate_error(base, replicates)
        usual = sort_columns(error.astype(float)).median()
        covariate = np.log(usual)
    df = mad_df(base.n_tissues)
    between, prior, prior_df = moderate(base.variance, df, base.level, covariate)
    if shallowness is not None:
        level = base.level.astype(np.float32)
        counting = _shot_noise(level)
        for row, deviation, shallow in zip(error, base.deviation, shallowness.tolist(), strict=True):
            # The logarithm stretches a chance shortfall of reads, so a low tissue is judged at its own level.
            at_own_level = _shot_noise(level + np.minimum(deviation, 0))
            np.maximum(row, shallow * np.maximum(counting, at_own_level), out=row)
        usual = np.maximum(usual, np.nanmedian(shallowness) * counting)

    # Tied values say nothing about the noise, so they may not lower the prior.
    least = np.maximum(np.where(base.variance > TIE, 0, prior), usual)
    noise, spread = Noise(between, df, prior, least, usual, error), np.ones(len(error))
    alone = np.ones(len(error), bool) if replicates is None else replicates.counts.max(axis=1) <= 1
    if len(gauges) and alone.any():
        scores = Noise._make(part.take(gauges, -1) for part in noise).scores(base.deviation.take(gauges, -1))
        spread = np.where(alone, tissue_balance.spreads(scores), 1)
        for tissue in np.flatnonzero(spread > 1):
            error[tissue] += (spread[tissue] ** 2 - 1) * prior
    return noise, prior_df, spread


def _replicate_error(base: Baseline, found: TissueMeans) -> NDArray[np.float32]:
    """The variance of each mean. A tissue whose replicates disagree gets a larger one."""
    # A gene varies most between donors where it is switched on, so only its ordinary tissues are pooled.
    ordinary = np.abs(base.deviation) <= (ORDINARY_SDS * np.sqrt(base.variance)).astype(np.float32)
    df = (found.df * ordinary).sum(axis=0)
    pooled = (found.squares * ordinary).sum(axis=0) / np.where(df > 0, df, np.nan)
    pooled = moderate(pooled, df, base.level).variance.astype(np.float32)
    own = (POOLED_WEIGHT * pooled + found.squares) / (POOLED_WEIGHT + found.df)
    return np.maximum(own, pooled) / np.where(found.counts > 0, found.counts, np.nan) + found.donor_error


def _shot_noise(level: NDArray[Any]) -> NDArray[Any]:
    """The Poisson variance of log2(1 + k / c) for k reads and the pseudocount c, with one read added to k."""
    total = PSEUDOCOUNT_READS * np.exp2(level)
    return (1 - (PSEUDOCOUNT_READS - 1) / total) / (total * math.log(2) ** 2)
