"""What a gene's variance between subjects is expected to be, from its level and its variance within them."""

from typing import NamedTuple

import numpy as np
from scipy import special

from standout.methods.subject_test.carriers import carriers
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.pooling import Pooled
from standout.methods.subject_test.prediction import Predictor
from standout.methods.subject_test.sums import Mask, Matrix, Values, column_sums, quotient

CLEANING_ALPHA = 0.05
FEWEST_PRIOR_GENES = 10
FEWEST_FREE_GENES = 100
FREE_OF_FLOOR = 0.5
GENES_PER_COEFFICIENT = 12
HALF_DFS = np.geomspace(100, 0.05, 200)  # The prior has at most 200 degrees of freedom.
LOG_VARIANCES = special.zeta(2, HALF_DFS)  # Of a chi-square on each of those.


class Trend(NamedTuple):
    """The log prior variance as a linear function of a gene's traits, which are clipped to the range seen."""

    coefficients: Matrix
    lowest: Matrix
    highest: Matrix
    df: float

    def at(self, traits: Matrix) -> Matrix:
        terms = _terms(traits.clip(self.lowest[:, None], self.highest[:, None]), len(self.coefficients))
        return np.exp(self.coefficients @ terms)


class Prior(NamedTuple):
    """One trend for the genes whose variance within subjects is known, and one for the rest."""

    across_regions: Trend | None = None
    one_region: Trend | None = None

    def of(self, pooled: Pooled) -> tuple[Values, Values]:
        """Each gene's prior variance and its degrees of freedom."""
        variance, df = np.zeros((2, len(pooled.sd)), np.float32)
        for trend, (genes, traits) in zip(self, _traits(pooled), strict=True):
            if trend is not None and genes.any():
                variance[genes], df[genes] = trend.at(traits)[genes], trend.df
        return variance, df


def fit_prior(pooled: Pooled, layout: Layout, predictor: Predictor) -> Prior:
    """Smyth's moment estimates of a scaled inverse chi-square prior, around a trend in the gene's traits.

    The second round leaves out the outliers that the first reveals.
    """
    prior, kinds = Prior(), _traits(pooled)
    for _ in range(2):
        effects = pooled.reference_effects(layout)
        effects[carriers(effects, CLEANING_ALPHA, prior.of(pooled))] = np.nan
        n, _, squares = column_sums(effects)
        spreads = np.array(
            [np.maximum(quotient(squares, n), pooled.floor), (n - 1) * predictor.df_share, pooled.floor]
        )
        usable = (n > 2) & (spreads[0] > 0)
        prior = Prior(*(_fit_trend(spreads, traits, genes & usable) for genes, traits in kinds))
    if prior.across_regions is None:
        return prior
    # Hidden factors tie a gene's variance within subjects to that between them, so the one seems to foretell
    # the other better than it can. It adds no more degrees of freedom than it has to those of the level.
    genes, traits = kinds[0]
    by_level = _fit_trend(spreads, traits[-1:], genes & usable) or prior.across_regions
    most = by_level.df + _df_within_subjects(layout, predictor)
    return prior._replace(across_regions=prior.across_regions._replace(df=min(prior.across_regions.df, most)))


def _df_within_subjects(layout: Layout, predictor: Predictor) -> float:
    """What the predictions leave of the differences between regions, without one subject."""
    residual_df = np.where(layout.reference_rows, predictor.error**-2, 1).sum()
    regions = len(layout.subject) / len(np.unique(layout.subject))
    return max(float(residual_df / regions - 1) * (regions - 1), 0)


def _traits(pooled: Pooled) -> list[tuple[Mask, Matrix]]:
    """For each of the prior's trends, its genes and traits x genes, with the level last."""
    within = np.log(np.maximum(pooled.within, np.maximum(pooled.floor, 1e-8)))
    traits = np.array([within, np.log(pooled.dilution), pooled.level], float)
    known = ~np.isnan(within)
    return [(known, traits), (~known & (pooled.dilution > 0), traits[2:])]


def _terms(traits: Matrix, count: int) -> Matrix:
    """The first `count` of: a constant, the traits, and the level's square and cube."""
    level = traits[-1]
    return np.array([np.ones(len(level)), *traits, level * level, level * level * level][:count])


def _fit_trend(spreads: Values, traits: Matrix, genes: Mask) -> Trend | None:
    """To the chosen genes. `spreads` holds each gene's variance, its degrees of freedom and its floor."""
    n_genes = int(np.count_nonzero(genes))
    if n_genes < FEWEST_PRIOR_GENES:
        return None
    (variance, df, floor), traits = spreads.compress(genes, 1), traits.compress(genes, 1)
    distinct = np.unique(df)
    halves, which = distinct.astype(float) / 2, distinct.searchsorted(df)
    logs = np.log(variance) - (special.digamma(halves) - np.log(halves))[which]
    terms = _terms(traits, max(n_genes // GENES_PER_COEFFICIENT, 1))
    coefficients, _, rank, _ = np.linalg.lstsq(terms.T, logs, rcond=1e-9)
    fitted = coefficients @ terms
    # Genes near their floor are all alike, which must not make a confident prior for the others.
    free = floor < FREE_OF_FLOOR * np.exp(fitted)
    free |= free.sum() < FEWEST_FREE_GENES
    scatter = np.square(logs - fitted)[free].mean() * n_genes / (n_genes - rank)
    # Nor must a few genes that happen to agree, so one standard error is added.
    excess = scatter * (1 + np.sqrt(2 / free.sum())) - special.zeta(2, halves)[which][free].mean()
    half = np.interp(excess, LOG_VARIANCES, HALF_DFS)
    coefficients[0] += special.digamma(half) - np.log(half)
    return Trend(coefficients, traits.min(1), traits.max(1), float(2 * half))
