"""Borrowing variances from genes with a similar level of expression."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

PRIOR_DFS = np.geomspace(0.25, 50, 24)
GENES_PER_KNOT = 400
MOST_KNOTS = 10
TIE = 1e-10  # A variance below this comes from tied values, and says nothing about the noise.
UNKNOWN_VARIANCE = 0.25**2  # Assumed when every gene is tied.
SETTLED = 1e-6
CAUTION = 0.5  # The log likelihood given up for a weaker prior: one standard error.


class Moderated(NamedTuple):
    variance: NDArray[np.float64]
    prior: NDArray[np.float64]
    prior_df: float


def moderate(
    variance: NDArray[Any], df: NDArray[Any], level: NDArray[Any], covariate: NDArray[Any] | None = None
) -> Moderated:
    """Shrink each variance s2, on d degrees of freedom, to (d s2 + d0 s0) / (d + d0), as in limma.

    ln s0 is a piecewise linear function of `level`, plus a multiple of `covariate`. d0 is the smallest value
    whose likelihood, under s2 / s0 ~ F(d, d0), is within `CAUTION` of the best. Unlike moments of ln s2, the
    likelihood heeds the noisy genes, which make false calls, more than the quiet ones.
    A variance that is zero or NaN becomes s0.
    """
    from scipy.special import digamma

    usable = (variance > TIE) & (df > 0)
    if not usable.any():
        prior = np.full(len(variance), UNKNOWN_VARIANCE)
        return Moderated(prior, prior, PRIOR_DFS[0])
    observed, half = variance[usable].astype(float), df[usable].astype(float) / 2
    logs = np.log(observed) - digamma(half) + np.log(half)
    terms = _trend_terms(level, covariate, usable)
    known = terms if usable.all() else terms.compress(usable, axis=1)
    trend = np.exp(np.linalg.lstsq(known @ known.T, known @ logs, rcond=1e-10)[0] @ terms)
    scale, prior_df = _fit_f(observed / trend[usable], half)
    # A few genes cannot make a firm prior.
    prior_df = min(prior_df, max((len(half) - 1) * half.mean(), PRIOR_DFS[0]))
    moderated = scale * trend
    moderated[usable] = (2 * half * observed + prior_df * moderated[usable]) / (2 * half + prior_df)
    return Moderated(moderated, scale * trend, prior_df)


def _trend_terms(
    level: NDArray[Any], covariate: NDArray[Any] | None, usable: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Terms x genes: a constant, a ramp between each pair of quantiles of `level`, and the covariate."""
    n_genes = int(usable.sum())
    n_knots = min(n_genes // GENES_PER_KNOT + 1, MOST_KNOTS)
    ranks = np.linspace(0.01, 0.99, n_knots) * (n_genes - 1)
    knots = np.unique(np.interp(ranks, np.arange(n_genes), np.sort(level[usable])))[:, None]
    if covariate is None or n_genes < GENES_PER_KNOT / 10:
        terms = np.ones((len(knots), len(level)))
    else:
        terms = np.ones((len(knots) + 1, len(level)))
        terms[-1] = covariate - covariate[usable].mean()
    ramps = np.subtract(np.nan_to_num(level), knots[:-1], out=terms[1 : len(knots)])
    ramps /= np.diff(knots, axis=0)
    np.clip(ramps, 0, 1, out=ramps)
    return terms


def _fit_f(ratio: NDArray[np.float64], half: NDArray[np.float64]) -> tuple[float, float]:
    """The scale and d0 of ratio ~ scale F(2 half, d0), fitted to a fine histogram."""
    from scipy.special import betaln

    steps = np.rint(16 * np.log(ratio)).astype(np.intp), np.rint(4 * np.log(half)).astype(np.intp)
    across, down = (step - step.min() for step in steps)
    cell = across * (down.max() + 1) + down
    genes = np.bincount(cell)
    filled = np.flatnonzero(genes)
    ratio, half = (np.bincount(cell, values)[filled] / genes[filled] for values in (ratio, half))
    genes, prior_half = genes[filled], PRIOR_DFS[:, None] / 2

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
    position = np.interp(likelihood.max() - CAUTION, likelihood[rising], np.log(PRIOR_DFS[rising]))
    return float(np.exp(np.interp(position, np.log(PRIOR_DFS), log_scale[:, 0]))), float(np.exp(position))
