"""Each subject's effect over the spread of the others, with that spread moderated across genes."""

import math
from typing import NamedTuple

import numpy as np

from standout.methods.subject_test.carriers import carriers, genes_with_several
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.pooling import Pooled
from standout.methods.subject_test.prediction import Predictor
from standout.methods.subject_test.prior import Prior
from standout.methods.subject_test.sums import Codes, Mask, Sums, Values, quotient, sums
from standout.numerics.kernel import kernel

CARRIER_ALPHA = 1e-3
FEWEST_OTHERS = 2


class Statistic(NamedTuple):
    """t: subjects x genes. The rest are for each gene.

    error: a typical subject's standard error in log2. floor_share: the floor's share of that variance.
    """

    t: Values
    df: Values
    error: Values
    floor_share: Values


def studentise(
    pooled: Pooled, suspects: Mask, replaced: Mask, layout: Layout, prior: Prior, predictor: Predictor
) -> Statistic:
    """t = effect / s, where s^2 = (v s_other^2 + v0 s0^2) / (v + v0), or the gene's floor if that is more.

    s_other^2, on v degrees of freedom, comes from the reference without the subject's family and without
    the carriers; s0^2 and v0 are the gene's prior.
    """
    prior_variance, prior_df = prior.of(pooled)
    effects = pooled.reference_effects(layout)
    # One suspect is safe to set aside. Several would flatter one another, unless the evidence is strong.
    aside, several = suspects.copy(), genes_with_several(suspects)
    aside[:, several] = carriers(
        effects[:, several], CARRIER_ALPHA, (prior_variance[several], prior_df[several])
    )
    effects[aside] = np.nan
    own = sums(effects, np.arange(len(effects)), len(effects))
    n, squares = own.n.sum(0), own.squares.sum(0)
    # A typical tested subject takes its family out of the reference; a case mostly takes nobody.
    tested = ~layout.is_reference if layout.has_cases else layout.is_reference
    n_relatives = np.bincount(layout.family, layout.is_reference)[layout.family[tested]].mean()
    df = np.maximum((n - 1) * np.float32(predictor.df_share) - np.float32(n_relatives), 0.5)
    total_df = df + prior_df
    own_share, from_prior = df / total_df, prior_df * prior_variance / total_df
    floor = np.maximum(pooled.floor, np.float32(1e-8))

    def moderated(variance: Values) -> Values:
        variance *= own_share
        variance += from_prior
        return np.maximum(variance, floor, out=variance)

    variance = moderated(_variance_of_others(own, n, squares, replaced, layout, predictor.leak))
    t = np.divide(pooled.effect, np.sqrt(variance, out=variance), out=variance)
    typical = moderated(quotient(squares, n))
    return Statistic(t, total_df, np.sqrt(typical) * pooled.unit, pooled.floor / typical)


def within_region(
    z: Values, by_region: Sums, cells: tuple[Codes, Codes], pooled: Pooled, layout: Layout
) -> tuple[Values, Values]:
    """At some rows and genes: t against the other values of that region alone, and its degrees of freedom.

    The gene's SD over all regions counts as one more value.
    """
    rows, genes = cells
    z, is_reference, regional = z[cells], layout.reference_rows[rows], (layout.region[rows], genes)
    n = by_region.n[regional] + ~is_reference
    variance = (np.maximum(by_region.squares[regional] - z * z * is_reference, 0) + pooled.sd[genes] ** 2) / n
    return z / np.sqrt(np.maximum(variance, pooled.floor[genes])), n - 1


def _variance_of_others(
    own: Sums, n: Values, squares: Values, replaced: Mask, layout: Layout, leak: Values
) -> Values:
    """Subjects x genes: the variance of the effects outside each subject's family. NaN if too few remain.

    Subject i adds C_ij x_i to the effect x_j of subject j, where C is `leak`, unless it was `replaced`.
    Taking that out again leaves sum_j (x_j - C_ij x_i)^2, whose expectation is sum_j (1 - C_ij^2) variances.
    """
    family = own
    if layout.has_relatives:
        family = Sums(*(sums(part, layout.family, len(part)).total[layout.family] for part in own))
    if len(leak):
        outward = leak * (layout.family[:, None] != layout.family)
        leaked, products = (outward * outward) @ own.n, outward @ own.total
    else:
        leaked = products = np.zeros_like(own.n)
    variance = np.empty_like(own.n)
    _without_family(
        n, squares, family.n, family.squares, own.n, own.total, replaced, leaked, products, variance
    )
    return variance


@kernel
def _without_family(
    n: Values,
    squares: Values,
    family_n: Values,
    family_squares: Values,
    own_n: Values,
    effects: Values,
    replaced: Mask,
    leaked: Values,
    products: Values,
    variance: Values,
) -> None:
    zero = np.float32(0)
    for subject in range(len(variance)):
        for gene in range(len(n)):
            others, effect, lost = (
                n[gene] - family_n[subject, gene],
                effects[subject, gene],
                leaked[subject, gene],
            )
            undone = effect * (effect * lost - np.float32(2) * products[subject, gene])
            scatter = (
                squares[gene] - family_squares[subject, gene] + (zero if replaced[subject, gene] else undone)
            )
            found = max(scatter, zero) / (others - own_n[subject, gene] * lost)
            variance[subject, gene] = np.float32(math.nan) if others < FEWEST_OTHERS else found
