"""Samples that took no part in the fit: cases, and later patients. Their own genes place them."""

from typing import NamedTuple

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.absences import with_losses
from standout.methods.subject_test.arrays import NOT_LEARNT, Mask, Values
from standout.methods.subject_test.batches import Batches, batch_shift, learn_batches
from standout.methods.subject_test.deviation import Change, change, symmetric
from standout.methods.subject_test.evidence import evidence, has_reads, noise_terms, residuals, shows_noise
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.noise import Noise, learn_noise, learn_subject_noise, robust_sd
from standout.methods.subject_test.parameters import Genes, Loadings, Pools, Shared
from standout.methods.subject_test.pooling import scatter_within
from standout.methods.subject_test.quality import wildness
from standout.methods.subject_test.reads import with_reads
from standout.methods.subject_test.score import Case, held_out, spikes_of
from standout.methods.subject_test.shallow import steady_logs
from standout.methods.subject_test.spikes import own_deviates

ROBUST_STEPS = 3


class Fitted(NamedTuple):
    """Some genes of a reference."""

    genes: Genes
    loadings: Loadings
    shared: Shared
    pools: Pools


class Placement(NamedTuple):
    """`places` has, for each region, its rows x their coefficients of 1, the level and the factors."""

    layout: Layout
    places: dict[int, Values]
    batches: Batches | None = None
    noise: Noise = Noise(NOT_LEARNT)


def place(
    values: Values,
    undetected: Mask | None,
    layout: Layout,
    reference: Fitted,
    share_of_genes: float,
    alone: bool,
) -> Placement:
    """From the genes that the reference's factors were learnt from, which are that share of all.

    Where each subject is judged `alone`, only a named batch links two. Otherwise they also show together how
    often their single samples go wild, which may be more often than the members' do.
    """
    genes, shared, pools = reference.genes, reference.shared, reference.pools
    logs = steady_logs(values, layout, shared.measurement, genes.baseline.level)
    layout, places = with_reads(layout, logs, shared.measurement), {}
    for region, rows in layout.region_rows.items():
        pool = pools.of_region[region]
        departures = logs[rows] - layout.design[rows].astype(np.float32) @ reference.loadings.design[region]
        weight = pools.gene_weight[pool] * (genes.baseline.n[region] > 0)
        places[region] = _regress(
            departures * weight, _terms(reference, region) * weight, weight > 0, pools.ridge[pool]
        )
    placement = Placement(layout, places)
    rough = layout.regions.spread(genes.baseline.rough)
    if (layout.batch >= 0).any():
        left = (logs - _expected(logs, placement, reference)) / np.sqrt(rough)
        placement = placement._replace(batches=learn_batches(left, layout))

    found = _change(values, undetected, placement, reference)
    squares = symmetric(found, rough, shared.measurement) ** 2 / (found.poisson + rough)
    terms = noise_terms(found, genes.baseline, layout, shared)
    usable = shows_noise(found, genes.baseline, layout)
    noise = learn_noise(squares, usable, terms, shared.usual_noise[layout.region])
    case = judge(values, undetected, placement._replace(noise=Noise(noise)), reference)
    pooled = case.evidence.pooled
    clear = pools.gene_weight.any(axis=0) & (pooled.precision > 0) & has_reads(found, layout)
    squares = pooled.z(genes.correlation) ** 2 / genes.between.rest.variance.without()[0]
    of_subjects = learn_subject_noise(squares, clear, shared.usual_subject)
    wild, spikes = wildness(held_out(case).t, found.seen, share_of_genes), NOT_LEARNT
    if shared.spikes.size:
        counted = spikes_of(case)
        usual = shared.spikes if alone else np.maximum(shared.spikes, counted.rates(wild == 1))
        spikes = own_deviates(counted, usual, layout)
    noise[:, 0] += 2 * np.log(wild)
    return placement._replace(noise=Noise(noise, of_subjects, spikes))


def judge(values: Values, undetected: Mask | None, placement: Placement, reference: Fitted) -> Case:
    """The newcomers' evidence at any genes of the reference."""
    layout, genes = placement.layout, reference.genes
    found = _change(values, undetected, placement, reference)
    left = residuals(found, None, placement.noise.sample, genes.baseline, layout, reference.shared)
    gathered = evidence(left, genes.regional, genes.baseline, layout)
    return Case(gathered, layout, placement.noise, genes, reference.shared)


def widened(case: Case) -> Case:
    """A few controls can miss how noisy a gene is. Other cases show it, where their regions disagree."""
    scatter, df = scatter_within(case.evidence.cells, case.evidence.pooled, case.layout)
    scatter = np.minimum(scatter / (1 - case.genes.correlation), df * c.MOST_SD**2)
    known = case.genes.between.everyone.variance.df
    scatter, df = (known + part.sum(axis=0) - part for part in (scatter, df))
    return case._replace(widening=np.sqrt(np.maximum(scatter / df, 1)))


def _terms(reference: Fitted, region: int) -> Values:
    """Another laboratory shifts and stretches all levels, but for those at the floor."""
    baseline, pool = reference.genes.baseline, reference.pools.of_region[region]
    expressed = ~baseline.faint[region] * np.float32(1)
    factors = reference.loadings.factors[slice(*reference.pools.first[pool : pool + 2])]
    return np.vstack([expressed, expressed * baseline.level[region], factors])


def _regress(values: Values, terms: Values, usable: Mask, ridge: float) -> Values:
    """Huber's regression of each row on the terms, so that a subject's outliers do not move its place."""
    seen = usable & ~np.isnan(values)
    patterns: dict[bytes, list[int]] = {}
    for row, genes in enumerate(seen):
        patterns.setdefault(genes.tobytes(), []).append(row)
    coefficients = np.zeros((len(values), len(terms)), np.float32)
    for rows in patterns.values():
        genes = seen[rows[0]]
        if not genes.any():
            continue
        known, wanted = terms[:, genes].astype(float), values[rows][:, genes].astype(float)
        known[:2] *= known.shape[1] >= c.FEWEST_GENES
        penalty = np.diag(np.where(np.arange(len(terms)) < 2, 0, ridge * known.shape[1] / usable.sum()))
        solver = known.T @ np.linalg.pinv(known @ known.T + penalty, hermitian=True)
        found = wanted @ solver
        for _ in range(ROBUST_STEPS):
            fitted = found @ known
            bound = c.MOST_SD * robust_sd(wanted - fitted)
            found = (fitted + np.clip(wanted - fitted, -bound, bound)) @ solver
        coefficients[rows] = found
    return coefficients


def _expected(logs: Values, placement: Placement, reference: Fitted) -> Values:
    layout, expected = placement.layout, np.empty_like(logs)
    for region, rows in layout.region_rows.items():
        expected[rows] = layout.design[rows].astype(np.float32) @ reference.loadings.design[region]
        expected[rows] += placement.places[region] @ _terms(reference, region)
    if placement.batches:
        sd = np.sqrt(layout.regions.spread(reference.genes.baseline.rough))
        expected += batch_shift((logs - expected) / sd, placement.batches) * sd
    return expected


def _change(values: Values, undetected: Mask | None, placement: Placement, reference: Fitted) -> Change:
    layout, shared, baseline = placement.layout, reference.shared, reference.genes.baseline
    expected = _expected(
        steady_logs(values, layout, shared.measurement, baseline.level), placement, reference
    )
    if undetected is not None:
        lone = undetected & layout.regions.spread(reference.genes.undetected == 0)
        values = with_losses(values, expected, lone, layout, shared)
    moved = expected - layout.regions.spread(baseline.level)
    for region, rows in layout.region_rows.items():
        moved[rows] -= placement.places[region][:, :2] @ _terms(reference, region)[:2]
    return change(values, expected, moved, layout, shared.measurement)
