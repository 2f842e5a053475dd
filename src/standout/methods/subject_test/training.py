"""What all genes share, learnt from a sample of them."""

import numpy as np
from scipy import special

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Mask, Values
from standout.methods.subject_test.baseline import (
    Measurement,
    usual_rounding,
    usual_step,
    well_measured,
)
from standout.methods.subject_test.extent import Extent
from standout.methods.subject_test.factors import learn_factors, pool_rows
from standout.methods.subject_test.fit import Fit, fit
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.model import Model
from standout.methods.subject_test.noise import Noise
from standout.methods.subject_test.parameters import Pools, Shared
from standout.methods.subject_test.reads import read_size, with_reads
from standout.methods.subject_test.score import Case, spikes_of
from standout.methods.subject_test.shallow import steady_logs
from standout.methods.subject_test.spikes import own_deviates, usual_rates
from standout.numerics.variance_trend import TIE, UNKNOWN_VARIANCE


def centred(values: Values, layout: Layout, measurement: Measurement) -> tuple[Values, Mask]:
    """The well-measured genes less their regions' means, with zero at gaps, and which genes those are."""
    logs = steady_logs(values, layout, measurement)
    extent = Extent.of(logs, layout)
    clear = well_measured(extent, layout, measurement)
    departures = (logs - layout.regions.spread(extent.mean())).compress(clear, axis=1)
    return np.where(np.isnan(departures), np.float32(0), departures), clear


def train(
    values: Values, undetected: Mask | None, layout: Layout, measurement: Measurement, n_factors: int | None
) -> tuple[Model, Fit]:
    """The model of these members, and the fit of the genes that it was learnt from."""
    departures, clear = centred(values, layout, measurement)
    pools = pool_rows(layout, min(c.POOL_SAMPLES, departures.shape[1] // c.GENES_PER_FACTOR))
    factors = learn_factors(departures, layout, pools, n_factors)
    variances = np.mean(factors.residuals(departures) ** 2 / factors.error, axis=0)
    measurement = measurement._replace(
        typical=float(np.median(variances[variances > TIE])) if (variances > TIE).any() else UNKNOWN_VARIANCE,
        step=0.0 if measurement.counts else usual_step(values),
        rounding=0.0 if measurement.counts else usual_rounding(values[:, clear]),
    )
    of_all = np.full(len(clear), np.nan, np.float32)
    of_all[clear] = variances
    measurement = measurement._replace(read_size=read_size(values, of_all, measurement))
    layout = with_reads(layout, values, measurement)
    noise = np.zeros((len(layout), len(c.NOISE_PRIOR_GENES)), np.float32)
    noise[:, :1] = np.log(factors.error)
    model = Model(layout, factors, Shared(measurement), Noise(noise), clear)
    fitted = fit(values, undetected, model)
    model.learning = False

    if len(layout.region_rows) > 1:
        spikes = spikes_of(case_of(fitted, model))
        rates = usual_rates(
            spikes, np.maximum(np.median(fitted.genes.regional.df, axis=1, keepdims=True) - 1, 1)
        )
        cap = -special.ndtri(0.5 / max(float(spikes.n.sum()), c.FEWEST_GENES))
        model.shared = model.shared._replace(spikes=rates, spike_cap=float(cap))
        model.noise = model.noise._replace(spikes=own_deviates(spikes, rates, layout))
    return model, fitted


def case_of(fitted: Fit, model: Model) -> Case:
    """The members, to be judged by their own fit."""
    return Case(fitted.members, model.layout, model.noise, fitted.genes, model.shared)


def pools_of(model: Model) -> Pools:
    pools = model.factors.pools
    of_region = np.full(model.layout.n_regions, -1)
    gene_weight = np.zeros((len(pools), len(model.clear)), np.float32)
    for number, pool in enumerate(pools):
        of_region[model.layout.region[pool.rows]] = number
        gene_weight[number, model.clear] = pool.gene_weight
    first = np.cumsum([0, *(pool.n_factors for pool in pools)])
    return Pools(of_region, first, np.array([pool.ridge for pool in pools], np.float32), gene_weight)
