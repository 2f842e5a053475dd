"""Borrowing variances from genes with a similar level of expression: the package's one variance shrinkage."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

LEAST_DF, MOST_DF = 0.25, 50.0
DF_STEP = 1.26  # Between the prior degrees of freedom that are tried.
GENES_PER_KNOT = 400
MOST_KNOTS = 10
STEPS = 32  # Levels are pooled in this many steps from knot to knot, which saves a design matrix.
TIE = 1e-10  # A variance below this comes from tied values, and says nothing about the noise.
UNKNOWN_VARIANCE = 0.25**2  # Assumed when every gene is tied.
SETTLED = 1e-6
CAUTION = 0.5  # The log likelihood given up for a weaker prior: one standard error.


class Prior(NamedTuple):
    """True variances are s0 d0 / chi-square(d0), with d0 = `df`. ln s0 is `logs` at the levels `knots`."""

    knots: NDArray[np.float64]
    logs: NDArray[np.float64]
    df: float

    def at(self, level: NDArray[Any]) -> NDArray[np.float64]:
        """s0 at these levels: linear in logs between the knots, and constant beyond them."""
        return np.exp(np.interp(np.nan_to_num(level), self.knots, self.logs))

    def shrink(self, variance: NDArray[Any], df: NDArray[Any], level: NDArray[Any]) -> NDArray[np.float64]:
        """(d s2 + d0 s0) / (d + d0) for each variance s2 on d degrees of freedom; s0 if s2 is zero or NaN."""
        usable = _usable(variance, df)
        own, weight = np.where(usable, variance, 0), np.where(usable, df, 0)
        return (weight * own + self.df * self.at(level)) / (weight + self.df)


class Moderated(NamedTuple):
    variance: NDArray[np.float64]
    prior: NDArray[np.float64]
    prior_df: float


def fit_prior(
    variance: NDArray[Any], df: NDArray[Any], level: NDArray[Any], most_df: float = MOST_DF
) -> Prior:
    """The prior of variances s2 on d degrees of freedom, as in limma. The arrays have one shape.

    ln s0 is a piecewise linear function of `level`. d0 is the smallest value whose likelihood, under
    s2 / s0 ~ F(d, d0), is within `CAUTION` of the best. Unlike moments of ln s2, the likelihood heeds the
    noisy genes, which make false calls, more than the quiet ones. Variances that are zero or NaN are
    left out.
    """
    from scipy.special import digamma

    usable = _usable(variance, df)
    if not usable.any():
        return Prior(np.zeros(1), np.log([UNKNOWN_VARIANCE]), LEAST_DF)
    observed, half, level = variance[usable].astype(float), df[usable] / 2.0, np.nan_to_num(level[usable])
    knots, logs = _trend(level, np.log(observed) - digamma(half) + np.log(half))
    scale, prior_df = _fit_f(observed / Prior(knots, logs, 0).at(level), half, most_df)
    # A few genes cannot make a firm prior.
    prior_df = min(prior_df, max((len(half) - 1) * float(half.mean()), LEAST_DF))
    return Prior(knots, logs + np.log(scale), prior_df)


def moderate(variance: NDArray[Any], df: NDArray[Any], level: NDArray[Any]) -> Moderated:
    """Fit the prior, and shrink each variance towards it."""
    prior = fit_prior(variance, df, level)
    return Moderated(prior.shrink(variance, df, level), prior.at(level), prior.df)


def _usable(variance: NDArray[Any], df: NDArray[Any]) -> NDArray[np.bool_]:
    return (variance > TIE) & (df > 0)


def _trend(level: NDArray[Any], logs: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The least-squares broken line through `logs`: its knots, at quantiles of `level`, and its heights."""
    knots = np.unique(
        np.quantile(level, np.linspace(0.01, 0.99, min(len(level) // GENES_PER_KNOT + 1, MOST_KNOTS)))
    )
    step = np.rint(STEPS * np.interp(level, knots, np.arange(len(knots)))).astype(np.intp)
    genes = np.bincount(step)
    hats = np.maximum(1 - np.abs(np.arange(len(genes)) / STEPS - np.arange(len(knots))[:, None]), 0)
    centre = logs.mean()  # A knot with no level near it stays here.
    heights = np.linalg.lstsq(hats * genes @ hats.T, hats @ np.bincount(step, logs - centre), rcond=1e-10)[0]
    return knots.astype(float), centre + heights


def _fit_f(ratio: NDArray[np.float64], half: NDArray[np.float64], most_df: float) -> tuple[float, float]:
    """The scale and d0 of ratio ~ scale F(2 half, d0), fitted to a fine histogram."""
    from scipy.special import betaln

    steps = np.rint(16 * np.log(ratio)).astype(np.intp), np.rint(4 * np.log(half)).astype(np.intp)
    across, down = (step - step.min() for step in steps)
    cell = across * (down.max() + 1) + down
    genes = np.bincount(cell)
    filled = np.flatnonzero(genes)
    ratio, half = (np.bincount(cell, values)[filled] / genes[filled] for values in (ratio, half))
    dfs = np.geomspace(LEAST_DF, most_df, round(np.log(most_df / LEAST_DF) / np.log(DF_STEP)) + 1)
    genes, prior_half = genes[filled], dfs[:, None] / 2

    log_scale = np.zeros_like(prior_half)
    for _ in range(20):
        odds = half * ratio / (prior_half * np.exp(log_scale))
        pull = (half + prior_half) * odds / (1 + odds)
        step = np.clip((pull - half) @ genes / (pull / (1 + odds) @ genes), -1, 1)
        log_scale[:, 0] += step
        if np.abs(step).max() < SETTLED:
            break
    likelihood = (
        half * np.log(odds) - (half + prior_half) * np.log1p(odds) - betaln(half, prior_half)
    ) @ genes

    rising = slice(np.argmax(likelihood) + 1)
    position = np.interp(likelihood.max() - CAUTION, likelihood[rising], np.log(dfs[rising]))
    return float(np.exp(np.interp(position, np.log(dfs), log_scale[:, 0]))), float(np.exp(position))
