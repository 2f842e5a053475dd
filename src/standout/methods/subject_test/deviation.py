"""How far each value lies from what was expected, on a scale where ordinary noise is Gaussian."""

from typing import NamedTuple

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Mask, Values, quotient
from standout.methods.subject_test.baseline import PER_LN, Measurement, poisson_variance
from standout.methods.subject_test.layout import Layout

GAMMA_POWER, POISSON_POWER = 1 / 3, 2 / 3
LEAST_POWER = 1e-3  # Stands in for zero.
SKEW_QUANTILE = 0.05


class Change(NamedTuple):
    """Rows x genes, and zero where not `seen`.

    observed: log2 of the value, or of the reads and a pseudocount. log2fc: the same less the expected.
    moved: what factors and covariates predict. poisson: the variance that counting adds, or 0.
    """

    seen: Mask
    observed: Values
    log2fc: Values
    moved: Values
    poisson: Values | float


def change(
    values: Values, expected: Values, moved: Values, layout: Layout, measurement: Measurement
) -> Change:
    """`values` are log2, or counts divided by depth; `expected` is on the scale of predictions."""
    seen = ~np.isnan(values)
    observed = values if seen.all() else np.where(seen, values, np.float32(0))
    if layout.depth is None:
        return Change(seen, observed, (observed - expected) * seen, moved, 0.0)
    reads = measurement.reads(expected) * layout.depth
    observed = np.log2(observed * layout.depth + np.float32(c.PSEUDOCOUNT))
    log2fc = (observed - np.log2(reads + np.float32(c.PSEUDOCOUNT))) * seen
    return Change(seen, observed, log2fc, moved, poisson_variance(reads))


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
    """TPM and the like were reads once, as their step up from zero shows. Then zeros come by chance too."""
    if not (measurement.step and measurement.offset):
        return found.log2fc
    one_read = np.float32(measurement.offset * (2**measurement.step - 1))
    share = np.minimum(PER_LN**2 * one_read * np.exp2(found.log2fc - found.observed) / rough, 1)
    falls = _box_cox(np.minimum(found.log2fc, 0), POISSON_POWER * share + LEAST_POWER)
    return falls + np.maximum(found.log2fc, 0)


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
    lopsided = [
        np.quantile(
            (_with_counting(_box_cox(found.log2fc, skew), found, rough) / spread)[cells],
            [SKEW_QUANTILE, 0.5, 1 - SKEW_QUANTILE],
        )
        @ [1, -2, 1]
        for skew in (LEAST_POWER, GAMMA_POWER)
    ]
    share = np.interp(0, lopsided, [0, 1]) if lopsided[1] > lopsided[0] else 0
    return float(np.interp(share, [1 / 3, 2 / 3], [0, GAMMA_POWER]))
