"""How noisy each sample is, and how little noise zeros, rounding and counting allow."""

import numpy as np

from standout.methods.subject_test import counts
from standout.methods.subject_test.components import variance_components
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.prediction import Predictor
from standout.methods.subject_test.residuals import Residuals
from standout.methods.subject_test.scores import Noise, score_samples
from standout.methods.subject_test.signal import Signal
from standout.methods.subject_test.sums import Values, column_sums, median, quotient
from standout.numerics.kernel import summing_kernel
from standout.numerics.status import Status

NOISE_PRIOR_GENES = 100
CLIP_SD = 2.0
CLIPPING_ROUNDS = 5
FEWEST_STEPS = 20
ROUNDING_VALUES = 20_000


def sample_noise(
    residuals: Residuals, values: Values, signal: Signal, layout: Layout, full: Predictor
) -> tuple[Noise, Values]:
    """All of the noise but the subjects' part, and the residuals in units of it."""
    dispersion = step = tied_sd = 0.0
    if layout.depth is not None:
        change, shift = residuals.values * signal.spread[layout.region], signal.shift[layout.region]
        dispersion = counts.typical_dispersion(*counts.with_expectation(values, change, shift, layout.depth))
    else:
        step = _rounding_step(values)
        tied_sd = _tied_sd(values, residuals, signal, layout) if signal.tied.any() else 0
    even = np.ones(layout.n_subjects, np.float32)
    noise = Noise(around_one(full.error), even, 0, dispersion, step, tied_sd)
    scores = score_samples(residuals, values, signal, layout, noise)
    components = variance_components(scores, residuals.suspects, layout)
    z = np.divide(scores.z, components.sd, out=scores.z)
    excess = around_one(spread(z))
    z /= excess[:, None]
    return noise._replace(sample=noise.sample * excess, correlation=median(components.correlation, 0)), z


def spread(values: Values) -> Values:
    """Each row's Huber scale, which its outliers barely move; drawn toward the median when genes are few."""
    n, variance = np.zeros(len(values)), np.ones(len(values), np.float32)
    _clipped_variance(values, n, variance)
    typical = median(variance[variance > 0], 1)
    prior = NOISE_PRIOR_GENES * (1 + NOISE_PRIOR_GENES / np.maximum(n, 1))
    return np.sqrt(typical * (np.maximum(variance / typical, 1e-4)) ** (n / (n + prior))).astype(np.float32)


def around_one(values: Values) -> Values:
    return values / median(values)


def _rounding_step(values: Values) -> float:
    """The step to which the values were rounded, which is next to nothing if they were not."""
    steps = np.diff(np.unique(values[:, :: values.size // ROUNDING_VALUES + 1]))
    return median(steps, 0)


def _tied_sd(values: Values, residuals: Residuals, signal: Signal, layout: Layout) -> float:
    """A typical gene's residual SD or, if larger, the usual step from a zero to the next value."""
    n, _, squares = layout.by_region(residuals.values)
    sd = np.sqrt(quotient((squares * signal.spread**2).sum(0), n.sum(0)))
    tested = signal.status == Status.TESTED
    tied = values[:, signal.tied & tested]
    above = tied - np.fmin.reduce(tied, axis=0)
    above[above == 0] = np.nan
    # A gene that is on in one subject only shows no step, just an outlier.
    steps = np.fmin.reduce(above, axis=0)[column_sums(above).n > len(above) / 3]
    step = float(np.quantile(steps, 0.75)) if len(steps) >= FEWEST_STEPS else 0
    return max(median(sd[tested & ~signal.tied], 0), step)


@summing_kernel
def _clipped_variance(values: Values, n: Values, variance: Values) -> None:
    for row in range(len(values)):
        for _ in range(CLIPPING_ROUNDS):
            limit, count, total = np.float32(CLIP_SD**2) * variance[row], np.float32(0), np.float32(0)
            for gene in range(values.shape[1]):
                square = values[row, gene] * values[row, gene]
                count += np.float32(square == square)
                total += limit if square > limit else square if square == square else np.float32(0)
            n[row], variance[row] = count, total / count if count else count
