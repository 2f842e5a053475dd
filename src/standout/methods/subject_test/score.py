"""Score: p-values of subjects and of single samples, against each gene's parameters."""

from typing import NamedTuple

import numpy as np
from scipy import special

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Mask, Values, quotient
from standout.methods.subject_test.evidence import Evidence
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.noise import Noise
from standout.methods.subject_test.parameters import Genes, Shared, select
from standout.methods.subject_test.spikes import Spikes, count_spikes, tamed, witnessed
from standout.methods.subject_test.variance import Variance
from standout.numerics.student_tails import two_sided

ORDINARY_P = 0.05  # Above this, single samples' tails make no difference to anyone.
UNCHANGED = 1e-4


class Case(NamedTuple):
    """Some subjects' evidence, and the reference that judges it.

    `widening` is subjects x genes: how much wider than the reference a gene is known to vary.
    """

    evidence: Evidence
    layout: Layout
    noise: Noise
    genes: Genes
    shared: Shared
    widening: Values | None = None


class Scores(NamedTuple):
    """Subjects, or rows, x genes. `pvalues` have the change's sign, and are NaN where nothing was tested."""

    pvalues: Values
    log2fc: Values
    observed: Values


class HeldOut(NamedTuple):
    """Rows x genes: each sample's t within its region, without its family, and the degrees of freedom."""

    t: Values
    df: Values


def score_subjects(case: Case, rows: HeldOut | None = None) -> Scores:
    """An outlier is neither ordinary variation between subjects nor noise in single samples.

    `rows` spares computing `held_out` again.
    """
    pooled, change, add = case.evidence.pooled, case.evidence.residuals.change, case.layout.subjects.sum
    pvalues = _against_subjects(case)
    if case.shared.spikes.size:
        by_spikes = _against_spikes(case, (rows or held_out(case)).t, pvalues < ORDINARY_P)
        pvalues = np.maximum(pvalues, np.minimum(by_spikes, np.float32(ORDINARY_P)))
    weight = case.evidence.cells.weight**2
    log2fc, observed = (
        quotient(add(weight, part), pooled.precision) for part in (change.log2fc, change.observed)
    )
    return _signed(pvalues, pooled.total, log2fc, observed, add(_informative(case)) > 0)


def score_samples(case: Case, rows: HeldOut) -> Scores:
    """Each row within its own region.

    A region's variance borrows from the others and leaves suspects out, which is sound only for noise. The
    share r that regions have in common is known no better than the subjects' variance, so it is at least
    that wide, and has those degrees of freedom.
    """
    change, r, spread = case.evidence.residuals.change, case.genes.correlation, case.layout.subjects.spread
    variance, df = map(np.atleast_2d, case.genes.between.rest.without(case.evidence.own.rest))
    t = rows.t / spread(np.sqrt(1 + r * np.maximum(variance - 1, 0)))
    df = np.minimum(rows.df, 1 / ((1 - r) / rows.df + spread(r / df)))
    return _signed(_tails(t, df), t, change.log2fc, change.observed, _informative(case))


def supporting(case: Case) -> Mask:
    """The rows that lie well out in the direction of their subject's effect."""
    direction = case.layout.subjects.spread(np.sign(case.evidence.pooled.total))
    return case.evidence.cells.z * direction > c.SUPPORT_SD


def held_out(case: Case) -> HeldOut:
    spread, regional = case.layout.regions.spread, case.genes.regional
    variance, df = Variance(*map(spread, regional)).without(*case.evidence.own.regional)
    t = case.evidence.cells.z * np.sqrt(spread(regional.without()[0]) / variance)
    return HeldOut(t if case.widening is None else t / case.layout.subjects.spread(case.widening), df)


def spikes_of(case: Case) -> Spikes:
    return count_spikes(
        held_out(case).t, case.evidence.cells, case.evidence.pooled, _witnessed(case), case.layout
    )


def _witnessed(case: Case) -> Mask:
    return witnessed(case.evidence.cells, case.layout.regions.spread(case.genes.baseline.faint), case.layout)


def _informative(case: Case) -> Mask:
    """The cells with a value, unless it is the one that everybody has."""
    seen, flat = case.evidence.cells.weight > 0, case.genes.baseline.flat
    if flat.any():
        seen &= ~(
            case.layout.regions.spread(flat) & (np.abs(case.evidence.residuals.change.log2fc) < UNCHANGED)
        )
    return seen


def _tails(t: Values, df: Values) -> Values:
    return two_sided(t, np.broadcast_to(df, t.shape))


def _signed(pvalues: Values, sign: Values, log2fc: Values, observed: Values, tested: Mask) -> Scores:
    pvalues = np.copysign(pvalues, sign)
    if not tested.all():
        pvalues, log2fc = (np.where(tested, part, np.float32(np.nan)) for part in (pvalues, log2fc))
    return Scores(pvalues, log2fc, observed)


def _against_subjects(case: Case) -> Values:
    """Student's t against all other subjects; or against those that are not carriers, if there are any."""
    between, own = case.genes.between, case.evidence.own
    size = np.abs(case.evidence.pooled.z(case.genes.correlation)) / np.exp(
        (case.noise.subject - case.shared.usual_subject) / 2
    )
    if case.widening is not None:
        size /= case.widening
    variance, df = between.everyone.without(own.everyone)
    pvalues = _tails(size / np.sqrt(variance), df)
    if len(genes := np.flatnonzero(between.n_carriers)):
        size = size[:, genes]
        variance, df = select(between.rest, genes).without(select(own.rest, genes))
        among_rest = np.maximum(_tails(size / np.sqrt(variance), df), between.least_p[genes])
        # One outlier may be the end of a heavy tail, so only its like are judged without it.
        applies = (between.n_carriers[genes] > 1) | (size**2 > between.edge[genes])
        pvalues[:, genes] = np.where(applies, np.minimum(pvalues[:, genes], among_rest), pvalues[:, genes])
    return pvalues


def _against_spikes(case: Case, t: Values, wanted: Mask) -> Values:
    """The chance that independent regions, with the tails that single samples have, agree this well.

    It is 1 for the subjects and genes that are not `wanted`.
    """
    cells, pooled, layout = case.evidence.cells, case.evidence.pooled, case.layout
    z = tamed(t, layout.subjects.spread(wanted), _witnessed(case), case.noise.spikes, case.shared.spike_cap)
    agreement = quotient(
        layout.subjects.sum(cells.weight, z) * np.sign(pooled.total), np.sqrt(pooled.precision)
    )
    return 2 * special.ndtr(-agreement)
