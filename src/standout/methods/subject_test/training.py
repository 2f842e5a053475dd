"""What the test learns once, from a sample of the genes."""

import functools
import operator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.status import Status
from standout.methods.subject_test import quality
from standout.methods.subject_test.factors import (
    Factors,
    can_join,
    find_factors,
    region_designs,
    side_by_side,
)
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.model import Model
from standout.methods.subject_test.noise import around_one, sample_noise, spread
from standout.methods.subject_test.pooling import Pooled, pool
from standout.methods.subject_test.prediction import Predictor, predictor
from standout.methods.subject_test.prior import fit_prior
from standout.methods.subject_test.residuals import Residuals, held_out_residuals
from standout.methods.subject_test.scores import Noise, score_samples
from standout.methods.subject_test.signal import Signal, prepare
from standout.methods.subject_test.statistic import studentise, within_region
from standout.methods.subject_test.sums import Each, Mask, Values, median
from standout.methods.subject_test.tails import on_common_df, share_beyond

LEAST_SPIKE = 2.0

# NaN marks what is unknown, and arises as 0 / 0. Each thread has its own setting for that.
_with_nan = np.errstate(divide="ignore", invalid="ignore")


class Checks(NamedTuple):
    """For each row, but for the count of hidden factors in each region. `before` and `after` are sketches."""

    odd: Mask
    odd_score: Values
    swaps: quality.Swaps
    before: Values
    after: Values
    n_factors: NDArray[np.int32]


@_with_nan
def train(
    values: Values, layout: Layout, n_factors: int | None, n_genes: int, each: Each
) -> tuple[Model, Checks]:
    """Learn from rows x some of `n_genes` genes. `n_factors` is for each region; None is automatic."""
    signal, designs = prepare(values, layout), region_designs(layout)
    find = _with_nan(functools.partial(find_factors, signal.filled, layout, n_factors))
    factors = list(each(find, designs))
    known = full = predictor(designs, layout)
    if any(found.scores.size for found in factors):
        joined = n_factors is None and can_join(layout, int((signal.status == Status.TESTED).sum()))
        full = predictor([find(side_by_side(designs))] if joined else factors, layout)
    residuals = held_out_residuals(signal, layout, known, full)
    noise, z = sample_noise(residuals, values, signal, layout, full)
    steps = [
        functools.partial(_model, values, signal, residuals, layout, known, full, noise),
        functools.partial(_checks, signal, z, factors, layout, known, noise, n_genes),
    ]
    model, checks = each(operator.call, steps)
    return model, checks


@_with_nan
def _model(
    values: Values,
    signal: Signal,
    residuals: Residuals,
    layout: Layout,
    known: Predictor,
    full: Predictor,
    noise: Noise,
) -> Model:
    """Add the noise of each subject's effect, the prior and the rate of spikes."""
    scores = score_samples(residuals, values, signal, layout, noise)
    pooled, z = pool(scores, residuals.suspects, signal.level, layout, noise), scores.z
    del scores
    t, df, *_ = studentise(pooled, residuals, layout, fit_prior(pooled, layout, full), full)
    noise = noise._replace(subject=around_one(spread(t)))
    prior = fit_prior(pooled._replace(effect=pooled.effect / noise.subject[:, None]), layout, full)
    typical_df = median(df[signal.status == Status.TESTED], 1)
    return Model(layout, known, full, noise, prior, typical_df, _spikes(z, pooled, layout, typical_df))


@_with_nan
def _checks(
    signal: Signal,
    z: Values,
    factors: list[Factors],
    layout: Layout,
    known: Predictor,
    noise: Noise,
    n_genes: int,
) -> Checks:
    filled = signal.filled
    # A sample whose covariates are far from the reference's is hard to predict, but not odd.
    after, before = noise.sample / known.error, spread(signal.standard - known(filled)) / known.error
    odd, odd_score = quality.odd_samples(z, after, before, layout, n_genes)
    # Regions that predict one another would explain a swapped sample by its true owner, and so hide the swap.
    regional = predictor(factors, replace(layout, is_reference=np.ones(layout.n_subjects, bool)))
    swaps = quality.swaps(filled - regional(filled), layout)
    n_found = np.zeros(layout.n_regions, np.int32)
    n_found[np.unique(layout.region)] = [found.scores.shape[1] for found in factors]
    return Checks(odd, odd_score, swaps, quality.sketch(filled), quality.sketch(z), n_found)


def _spikes(z: Values, pooled: Pooled, layout: Layout, common_df: float) -> Values:
    """How often a value stands out in its region, and other regions that could have confirmed it do not."""
    by_region = layout.by_region(z)
    # Nothing nearer can have a t of LEAST_SPIKE.
    least = LEAST_SPIKE * np.sqrt(by_region.squares / (by_region.n + LEAST_SPIKE**2))
    unconfirmed = ((pooled.observed > 1) & (pooled.supporting < 2))[layout.subject]
    cells = np.divmod(np.flatnonzero(unconfirmed & (np.abs(z) > least[layout.region])), z.shape[1])
    t, df = within_region(z, by_region, cells, pooled, layout)
    n_confirmable = pooled.observed.sum() - np.count_nonzero(pooled.observed == 1)
    return share_beyond(on_common_df(t, df, common_df)[np.abs(t) > LEAST_SPIKE], int(n_confirmable))
