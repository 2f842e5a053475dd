"""Residuals on one scale for all the samples of a gene."""

from typing import NamedTuple

import numpy as np

from standout.methods.subject_test import counts
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.residuals import Residuals
from standout.methods.subject_test.signal import Signal, fill_gaps, region_variance
from standout.methods.subject_test.sums import Mask, Values, quotient

SUSPECT_SD = 4.0


class Noise(NamedTuple):
    """What all genes share.

    sample, subject: how noisy each row, and each subject's effect, is beside the others.
    correlation: a typical gene's, between two regions of a subject.
    dispersion: a typical gene's, for counts.
    step: what log2 values were rounded to.
    tied_sd: the least standard deviation that a gene with many zeros is given.
    """

    sample: Values
    subject: Values
    correlation: float
    dispersion: float
    step: float
    tied_sd: float


class Scores(NamedTuple):
    """Rows x genes: z, the residual scaled to be alike in all samples of a gene, and the log2 fold change.

    A change of 1 in log2 moves z by `weight`.
    floor: each gene's least variance of z.
    """

    z: Values
    weight: Values
    log2fc: Values
    floor: Values


def score_samples(
    residuals: Residuals, values: Values, signal: Signal, layout: Layout, noise: Noise
) -> Scores:
    """Divide each residual by the noise of its sample, of its count, and of its gene in that region."""
    region = layout.region
    log2fc = signal.spread[region]
    log2fc *= residuals.values
    precision: Values = 1 / noise.sample[:, None]
    floor: Values
    if layout.depth is None:
        z, weight = log2fc * precision, precision
        # A value that is one step from all the others may have been a hair from them before rounding.
        floor = np.maximum(signal.tied * np.float32(noise.tied_sd), noise.step / 2) ** 2
    else:
        observed, expected = counts.with_expectation(values, log2fc, signal.shift[region], layout.depth)
        log2fc = np.log2(observed / expected)
        z = counts.deviance_residuals(observed, expected, noise.dispersion) * precision
        weight = counts.sensitivity(expected, noise.dispersion) * precision
        floor = 1 / (1 + noise.dispersion * signal.mean)
    n, _, squares = layout.by_region(z)
    genes = np.flatnonzero(residuals.suspects.any(0))
    squares[:, genes] = _clipped_squares(z.take(genes, 1), residuals.suspects.take(genes, 1), layout)
    variance = np.maximum(region_variance(squares, n), floor)
    shares = quotient(n, n.sum(0))
    variance /= (variance * shares).sum(0)
    evening = (1 / np.sqrt(variance))[region]
    z *= evening
    evening *= weight
    return Scores(z, evening, log2fc, (shares * floor / variance).sum(0))


def _clipped_squares(z: Values, suspects: Mask, layout: Layout) -> Values:
    """Each region's sum of squares. An outlier must not hide itself by making its regions look noisy."""
    n, _, squares = layout.by_region(kept := layout.without(suspects, z))
    limit = SUSPECT_SD * np.sqrt(region_variance(squares, n))[layout.region]
    return layout.by_region(fill_gaps(kept, np.minimum(np.abs(z), limit))).squares
