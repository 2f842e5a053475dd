"""The size of one read in CPM, TPM and the like, where there were few enough for it to matter.

A sample's even steps give it exactly. Failing those the zeros do, or else the noise of faint genes.
"""

from dataclasses import replace

import numpy as np

from standout.methods.subject_test.arrays import Values, quotient
from standout.methods.subject_test.baseline import PER_LN, Measurement
from standout.methods.subject_test.constants import FEWEST_GENES
from standout.methods.subject_test.layout import Layout

FAINTEST = 0.01  # The quantile of a sample's positive values that stands for its depth.
ZERO = 1e-4  # Relative to the offset.
STEPS, EVEN_STEPS, EVEN = 8, 6, 0.07  # Of a sample's lowest steps, so many are this near their median.
MOST_READS = 30  # At a sample's lowest value. With more, the steps are those of rounded logarithms.
LAST_DIGIT = 1e-3  # A step this near 0.1, 0.01 or the like is that of the table's decimals.
FEWEST_WITH_ZEROS = 10  # Genes. Fewer may all be real losses.
FAINT_GENES = 0.1  # Of k genes with zeros by chance, most are among the faintest k and this share of all.
LARGE_STEP = 0.9  # The quantile of their steps up from zero.
SHORT_GENE_READ = 3  # Times that of a typical gene.
BIOLOGY = 4  # Times the variance of strong genes: the most that faint ones owe to biology.
LARGEST_LOG2 = 60


def linear(logs: Values, offset: float) -> Values:
    """NaN stays NaN."""
    values = np.exp2(np.minimum(logs, LARGEST_LOG2)) - np.float32(offset)
    return values * (values > ZERO * offset)


def read_size(logs: Values, variances: Values, measurement: Measurement) -> float:
    """One read of a short gene, over its sample's faintest values; 0 if nothing shows it.

    `variances` are those of each gene's residuals, or NaN.
    """
    if measurement.counts:
        return 0.0
    values = linear(logs, measurement.offset)
    faintest = _faintest(np.sort(values, axis=1))
    by_noise = quotient(_by_noise(values, variances), np.median(faintest))
    return _by_zeros(quotient(values, faintest)) or float(by_noise)


def _by_noise(values: Values, variances: Values) -> float:
    """Counting adds one read over the mean to a squared coefficient of variation, and so does the background
    of an array, near enough. Only what biology cannot explain is taken for that.
    """
    genes = np.flatnonzero(variances > 0)
    if len(genes) < FEWEST_GENES:
        return 0.0
    means = np.nansum(values[:, genes], axis=0) / np.count_nonzero(~np.isnan(values[:, genes]), axis=0)
    faint, _, strong = np.array_split(np.argsort(means), 3)
    excess = variances[genes[faint]] - BIOLOGY * np.median(variances[genes[strong]])
    return SHORT_GENE_READ * max(float(np.median(excess * means[faint] / PER_LN**2)), 0)


def _by_zeros(values: Values) -> float:
    """A large step up from zero, if the zeros crowd among the faintest genes, as real losses do not."""
    values = values[:, (values > 0).any(axis=0)]
    rising = np.argsort(np.nansum(values, axis=0))
    ranks = np.flatnonzero((values == 0).any(axis=0)[rising])
    crowd = ranks[ranks <= len(ranks) + FAINT_GENES * len(rising)]
    if len(crowd) < max(FEWEST_WITH_ZEROS, len(ranks) / 2):
        return 0.0
    steps = values[:, rising[crowd]]
    return float(np.quantile(np.where(steps > 0, steps, np.inf).min(axis=0), LARGE_STEP))


def with_reads(layout: Layout, logs: Values, measurement: Measurement) -> Layout:
    """Note each row's `one_read`, if any shows it."""
    if measurement.counts:
        return layout
    ordered = np.sort(linear(logs, measurement.offset), axis=1)
    sizes = np.array([[_even_step(row)] for row in ordered], np.float32)
    if measurement.read_size:
        sizes = np.where(sizes > 0, sizes, measurement.read_size * _faintest(ordered))
    one_read = np.maximum(sizes, np.float32(2.0**-LARGEST_LOG2))
    return replace(layout, one_read=one_read) if sizes.any() else layout


def _faintest(ordered: Values) -> Values:
    """For each sorted row: a low positive value, which is the higher the fewer reads the row had."""
    places = (ordered == 0).sum(axis=1) + (FAINTEST * (ordered > 0).sum(axis=1)).astype(np.intp)
    return np.nan_to_num(
        np.take_along_axis(ordered, np.minimum(places, ordered.shape[1] - 1)[:, None], axis=1)
    )


def _even_step(ordered: Values) -> float:
    """Unless they were divided by length, a sample's lowest values are one read apart, whatever was added."""
    steps = np.diff(ordered)
    steps = steps[steps > 0][:STEPS]
    if len(steps) < STEPS:
        return 0.0
    step = float(np.sort(steps)[STEPS // 2])
    is_even = np.count_nonzero(np.abs(steps - step) < EVEN * step) >= EVEN_STEPS
    is_last_digit = step < 0.5 and abs(10 ** round(np.log10(step)) / step - 1) < LAST_DIGIT
    return step if is_even and not is_last_digit and ordered[0] <= MOST_READS * step else 0.0
