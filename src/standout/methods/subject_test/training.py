"""What the test learns once, from a sample of the genes."""

import functools
import operator

import numpy as np

from standout.methods.subject_test.factors import (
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
from standout.methods.subject_test.quality import Checks, check_samples
from standout.methods.subject_test.residuals import held_out_residuals
from standout.methods.subject_test.scores import Noise, score_samples
from standout.methods.subject_test.signal import prepare
from standout.methods.subject_test.statistic import studentise, within_region
from standout.methods.subject_test.sums import Each, Mask, Values, median
from standout.methods.subject_test.tails import on_common_df, share_beyond
from standout.numerics.status import Status

LEAST_SPIKE = 2.0

# NaN marks what is unknown, and arises as 0 / 0. Each thread has its own setting for that.
_with_nan = np.errstate(divide="ignore", invalid="ignore")


@_with_nan
def train(
    values: Values, layout: Layout, n_factors: int | None, n_genes: int, each: Each
) -> tuple[Model, Checks]:
    """Learn from rows x some of `n_genes` genes. `n_factors` is for each region; None is automatic."""
    signal, designs = prepare(values, layout), region_designs(layout)
    tested = signal.status == Status.TESTED
    find = _with_nan(functools.partial(find_factors, signal.filled, layout, n_factors))
    joint = [side_by_side(designs)] if n_factors is None and can_join(layout, int(tested.sum())) else []
    found = list(each(find, joint + designs))
    joint, factors = found[: len(joint)], found[len(joint) :]
    known = full = predictor(designs, layout)
    if any(regional.scores.size for regional in factors):
        full = predictor(joint or factors, layout)
    residuals = held_out_residuals(signal, layout, known, full)
    noise, z = sample_noise(residuals, values, signal, layout, full)
    scores = score_samples(residuals, values, signal, layout, noise)
    suspects, replaced = residuals.suspects, residuals.replaced
    pooled = pool(scores, suspects, signal.level, layout, noise)
    steps = [
        functools.partial(_model, scores.z, pooled, suspects, replaced, tested, layout, known, full, noise),
        functools.partial(check_samples, signal, z, factors, layout, known, noise, n_genes),
    ]
    del scores, residuals  # The steps run side by side, and need the room.
    model, checks = each(_with_nan(operator.call), steps)
    return model, checks


def _model(
    z: Values,
    pooled: Pooled,
    suspects: Mask,
    replaced: Mask,
    tested: Mask,
    layout: Layout,
    known: Predictor,
    full: Predictor,
    noise: Noise,
) -> Model:
    """Add the noise of each subject's effect, the prior and the rate of spikes."""
    t, df, *_ = studentise(pooled, suspects, replaced, layout, fit_prior(pooled, layout, full), full)
    noise = noise._replace(subject=around_one(spread(t)))
    prior = fit_prior(pooled._replace(effect=pooled.effect / noise.subject[:, None]), layout, full)
    typical_df = median(df[tested], 1)
    return Model(layout, known, full, noise, prior, typical_df, _spikes(z, pooled, layout, typical_df))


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
