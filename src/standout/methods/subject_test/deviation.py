"""How far each value lies from what was expected, on a scale where ordinary noise is Gaussian."""

from typing import NamedTuple

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Mask, Values, quotient
from standout.methods.subject_test.baseline import PER_LN, Measurement, poisson_variance
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.reads import LARGEST_LOG2, linear

GAMMA_POWER, POISSON_POWER = 1 / 3, 2 / 3
LEAST_POWER = 1e-3  # Stands in for zero.
LEAST_READS = np.float32(1e-6)  # Likewise.
SKEW_QUANTILE = 0.05


class Change(NamedTuple):
    """Rows x genes, and zero where not `seen`.

    observed: log2 of the value, or of the reads and a pseudocount. log2fc: the same less the expected.
    moved: what factors and covariates predict. poisson: the variance that counting adds, or 0.
    one_read: rows x 1, its size among normalised reads.
    """

    seen: Mask
    observed: Values
    log2fc: Values
    moved: Values
    poisson: Values | float
    one_read: Values | None = None


def change(
    values: Values, expected: Values, moved: Values, layout: Layout, measurement: Measurement
) -> Change:
    """`values` are log2, or counts divided by depth; `expected` is on the scale of predictions."""
    seen = ~np.isnan(values)
    observed = values if seen.all() else np.where(seen, values, np.float32(0))
    if layout.depth is None:
        return Change(seen, observed, (observed - expected) * seen, moved, 0.0, layout.one_read)
    reads = _expected_reads(expected, moved, measurement) * layout.depth
    observed = np.log2(observed * layout.depth + np.float32(c.PSEUDOCOUNT))
    log2fc = (observed - np.log2(reads + np.float32(c.PSEUDOCOUNT))) * seen
    return Change(seen, observed, log2fc, moved, poisson_variance(reads))


def _expected_reads(expected: Values, moved: Values, measurement: Measurement) -> Values:
    """Below the gene's level, a prediction is undone along the tangent in plain logarithms.

    Undoing the shift itself would turn a small error near the floor into a certain zero.
    """
    reads = measurement.reads(np.maximum(expected, expected - moved))
    exponent = np.float32(c.COUNT_SHIFT) / np.maximum(reads, LEAST_READS)
    exponent += 1
    exponent *= np.minimum(moved, 0)
    return np.multiply(
        reads, np.exp2(np.maximum(exponent, -LARGEST_LOG2, out=exponent), out=exponent), out=reads
    )


def symmetric(found: Change, rough: Values, measurement: Measurement) -> Values:
    """The change, in log2 near zero, on the scale where a gene's noise, of variance `rough`, has no skew.

    Real genes rise more often than a gamma distribution allows, so rises get half of its power.
    """
    if not measurement.counts:
        return _uncounted(found, rough, measurement)
    own = found.log2fc
    if measurement.skew:
        own = _box_cox(
            own, np.float32(measurement.skew / 2) * (1 + (own < 0).view(np.int8)) + np.float32(LEAST_POWER)
        )
    return _with_counting(own, found, rough)


def _with_counting(own: Values, found: Change, rough: Values) -> Values:
    """Poisson's noise alone would be symmetric at the power 2/3. The two deviates join as variances do, by
    their inverse squares, so a large rise from a few reads grows only as its logarithm.
    """
    own, counted = own**2, _box_cox(found.log2fc, POISSON_POWER) ** 2
    squares = quotient(own * counted * (rough + found.poisson), counted * rough + own * found.poisson)
    return np.copysign(np.sqrt(squares), found.log2fc)


def _uncounted(found: Change, rough: Values, measurement: Measurement) -> Values:
    """Among normalised reads zeros come by chance too, so a fall is judged as one of those reads would be."""
    if found.one_read is None:
        return found.log2fc
    observed, expected = (
        linear(logs, measurement.offset) / found.one_read
        for logs in (found.observed, found.observed - found.log2fc)
    )
    falls = np.log2((observed + np.float32(c.PSEUDOCOUNT)) / (expected + np.float32(c.PSEUDOCOUNT)))
    falls = np.minimum(np.maximum(falls, found.log2fc), 0)
    poisson = np.minimum(poisson_variance(expected), rough)
    as_reads = _with_counting(falls, found._replace(log2fc=falls, poisson=poisson), rough - poisson)
    return as_reads + np.maximum(found.log2fc, 0)


def _box_cox(log2fc: Values, power: Values | float) -> Values:
    scaled = power / PER_LN
    return np.expm1(np.minimum(scaled * log2fc, 15)) / scaled


def learn_skew(found: Change, rough: Values, cells: Mask, measurement: Measurement) -> float:
    """Whether these cells are log-normal, as real tissue nearly is, or gamma, as in a negative binomial.

    The evidence is the power at which their outer quantiles lie equally far from the median. Errors of
    prediction dilute it, so the third of the range that is nearest to either counts as that one.
    """
    if not measurement.counts or np.count_nonzero(cells.any(axis=0)) < c.FEWEST_GENES:
        return 0.0
    spread = np.sqrt(found.poisson + rough)
    ranks = (np.array([SKEW_QUANTILE, 0.5, 1 - SKEW_QUANTILE]) * np.count_nonzero(cells)).astype(np.intp)
    lopsided = [
        np.sort((_with_counting(_box_cox(found.log2fc, skew), found, rough) / spread)[cells])[ranks]
        @ [1, -2, 1]
        for skew in (LEAST_POWER, GAMMA_POWER)
    ]
    share = np.interp(0, lopsided, [0, 1]) if lopsided[1] > lopsided[0] else 0
    return float(np.interp(share, [1 / 3, 2 / 3], [0, GAMMA_POWER]))
