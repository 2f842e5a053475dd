"""The part of the fit that looks at each region: levels, the samples' noise, and the residuals' variance."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Mask, Values, quotient
from standout.methods.subject_test.baseline import Baseline, floors, learn_dispersion, log_variance
from standout.methods.subject_test.deviation import Change, learn_skew, symmetric
from standout.methods.subject_test.evidence import Residuals, noise_terms, shows_noise
from standout.methods.subject_test.extent import Extent
from standout.methods.subject_test.model import LARGEST_SQUARE, Model
from standout.methods.subject_test.noise import learn_noise
from standout.methods.subject_test.variance import (
    Freedom,
    Variance,
    hint_from,
    learn_freedom,
    learn_prior,
    learn_trend,
)

PRIOR_DF = np.float32(c.FIRST_PRIOR_DF)

Weights = NDArray[Any]  # Of each cell in a variance: whether it is inside the fit, times its say.


def fit_baseline(
    extent: Extent, level: Values, found: Change, inside: Mask, counted: Weights, model: Model
) -> Baseline:
    layout, measurement = model.layout, model.shared.measurement
    count, worth = layout.regions.sum(inside), layout.regions.sum(counted)
    floor, faint = floors(extent, level, measurement)
    own = quotient(layout.regions.sum(_excess(found, model), counted), worth)
    usual = np.array(measurement.typical, np.float32)
    if measurement.counts:
        own, usual = _dispersions(own, level, found, inside, model)
        # Few reads say little about what exceeds their own noise.
        worth = worth * (np.maximum(own, usual) / (np.maximum(own, usual) + floor)) ** 2
    rough = np.maximum((worth * own + PRIOR_DF * usual) / (worth + PRIOR_DF), _least_rough(floor, model))
    moved = quotient(layout.regions.sum(found.moved, found.moved), layout.regions.sizes)
    return Baseline(count, level, moved, rough, floor, faint, flat=extent.low == extent.high)


def _dispersions(
    of_logs: Values, level: Values, found: Change, inside: Mask, model: Model
) -> tuple[Values, Values]:
    """Each gene's variance beyond Poisson's, and the usual one at its level.

    The logarithm of a few reads hides their spread, so there the counts' own moments are asked too.
    """
    measurement = model.shared.measurement
    reads, means = (np.exp2(found.observed - shift) - c.PSEUDOCOUNT for shift in (0, found.log2fc))
    weight = inside * reads / (means + 1) ** 2
    observed, expected = (model.layout.regions.sum(weight, part) for part in (reads - 1, means))
    if model.learning:
        model.dispersion = learn_dispersion(observed, expected, level, measurement.typical)
    of_counts = log_variance(quotient(observed, expected)) * (measurement.reads(level) < c.CLEAR_READS)
    return np.maximum(of_logs, of_counts), np.interp(level, *model.dispersion).astype(np.float32)


def _excess(found: Change, model: Model) -> Values:
    """Each squared residual, less what counting explains."""
    squares = found.log2fc**2
    squares /= model.factors.error
    return squares - found.poisson if model.shared.measurement.counts else squares


def _least_rough(floor: Values, model: Model) -> Values:
    measurement = model.shared.measurement
    return np.maximum(floor * (not measurement.counts), np.float32(measurement.typical / 10))


def learn_samples(found: Change, inside: Mask, counted: Weights, baseline: Baseline, model: Model) -> None:
    """The skew of counts, each sample's noise, and the degrees of freedom of each region."""
    layout, spread = model.layout, model.layout.regions.spread
    usable = shows_noise(found, baseline, layout)
    skew = learn_skew(found, spread(baseline.rough), usable & model.clear, model.shared.measurement)
    model.shared = model.shared._replace(measurement=model.shared.measurement._replace(skew=skew))

    # Each value is judged without its own part in the variance, as a newcomer's is.
    weight = layout.regions.shared(counted) + PRIOR_DF
    rough = (spread(baseline.rough) * weight - _excess(found, model) * counted) / (weight - counted)
    rough = np.maximum(rough, spread(_least_rough(baseline.floor, model)))
    squares = symmetric(found, rough, model.shared.measurement) ** 2 / (found.poisson + rough)
    terms = noise_terms(found, baseline, layout, model.shared, rough)
    model.noise = model.noise._replace(sample=learn_noise(squares, usable, terms, model.noise.sample))

    z = (
        np.clip(found.log2fc / np.sqrt(found.poisson + spread(baseline.rough)), -c.MOST_SD, c.MOST_SD)
        * inside
    )
    freedom = np.zeros((3, layout.n_regions, 1), np.float32)
    for region, rows in layout.region_rows.items():
        freedom[:, region, 0] = learn_freedom(z[rows], layout.family[layout.subject[rows]])
    usual = layout.regions.mean(model.noise.sample)
    model.shared = model.shared._replace(usual_noise=usual, freedom=Freedom(*freedom))


def fit_regional(
    found: Residuals, counted: Weights, baseline: Baseline, model: Model
) -> tuple[Variance, tuple[Values, Values]]:
    """Each gene's variance in each region, and every row's family's part in it."""
    layout, freedom = model.layout, model.shared.freedom
    squares = found.deviation**2
    squares /= found.shape
    np.minimum(squares, LARGEST_SQUARE, out=squares)
    squares *= counted
    share = freedom.share * freedom.inside(baseline.n)
    total, df = layout.regions.sum(squares) * share, layout.regions.sum(counted) * share * (baseline.n > 1)
    prior, prior_df = _priors(quotient(total, df), df, baseline, model)
    kin = layout.regions.spread(freedom.kin)
    own = layout.relatives.shared(squares) * kin, layout.relatives.shared(counted) * kin
    return Variance.of(total, df, prior, prior_df, baseline.floor), own


def _priors(variance: Values, df: Values, baseline: Baseline, model: Model) -> tuple[Values, Values]:
    """From the gene's level in the region, and from how noisy it is in the others."""
    regions, level = list(model.layout.region_rows), baseline.level
    clear = baseline.floor < model.shared.measurement.typical / 2
    plain = {
        r: learn_prior(variance[r], df[r], level[r], clear[r]) if model.learning else model.regional[r].plain
        for r in regions
    }
    usual, usual_df = np.ones((2, *variance.shape), np.float32)
    for r in regions:
        usual[r], usual_df[r] = plain[r].at(level[r]), plain[r].df
    hints = np.where(baseline.faint, np.float32(np.nan), hint_from(usual, usual_df, variance, df))
    known, hints = (~np.isnan(hints)).astype(np.float32), np.nan_to_num(hints)
    n_others = known.sum(axis=0) - known
    elsewhere = (hints.sum(axis=0) - hints) / np.where(n_others > 0, n_others, np.float32(np.nan))
    prior, prior_df = np.ones((2, *variance.shape), np.float32)
    for r in regions:
        if model.learning:
            model.regional[r] = learn_trend(
                plain[r], variance[r], df[r], level[r], elsewhere[r], df.sum(axis=0) - df[r], clear[r]
            )
        prior[r], prior_df[r] = model.regional[r].at(level[r], elsewhere[r])
    return prior, prior_df
