"""Each gene's level in each region, and the least variance that its measurement allows."""

import math
from typing import Any, NamedTuple

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Mask, Values
from standout.methods.subject_test.extent import Extent
from standout.methods.subject_test.layout import Layout

PER_LN = np.float32(1 / math.log(2))
FEWEST_FLOORED = 0.02  # Of the genes, from which to learn the usual step up from a floor.


class Measurement(NamedTuple):
    """What holds for all genes.

    counts: whether the values are. offset: what was added before the logarithm of other values.
    typical: the variance of a well-measured gene's residuals. step: the usual step up from a floor.
    rounding: the usual gap between a gene's distinct values.
    skew: for counts, the power that makes observed over expected symmetric: 0 if they are log-normal, 1/3
    if gamma. read_size: see `reads.read_size`.
    """

    counts: bool
    offset: float
    typical: float = 1.0
    step: float = 0.0
    rounding: float = 0.0
    skew: float = 0.0
    read_size: float = 0.0

    def to_log(self, values: Values) -> Values:
        """The scale of predictions, from counts divided by depth or from log2 values."""
        return np.log2(values + np.float32(c.COUNT_SHIFT)) if self.counts else values

    def reads(self, logs: Values) -> Values:
        return np.maximum(np.exp2(logs) - np.float32(c.COUNT_SHIFT), 0)


class Baseline(NamedTuple):
    """Regions x genes, from the reference's members without their suspects.

    n: how many those are. level: their mean. moved: the variance of what factors and covariates predict.
    rough: a first estimate of the residuals' variance; for counts, of what exceeds Poisson's.
    floor: the least variance. faint: the gene is all but silent there. flat: all its values there are equal.
    """

    n: Values
    level: Values
    moved: Values
    rough: Values
    floor: Values
    faint: Mask
    flat: Mask


def poisson_variance(reads: Any) -> Values:
    """In log2 units."""
    return PER_LN**2 / (reads + np.float32(c.PSEUDOCOUNT))


def floors(extent: Extent, level: Values, measurement: Measurement) -> tuple[Values, Mask]:
    """The least variance, and where the gene is faint.

    Counts vary at least as Poisson's do. Other values show no noise where they are tied at a floor or
    ceiling, or squeezed by an offset, and so borrow that share of a typical gene's variance. Rounded ones
    have an SD of at least half a step.
    """
    if measurement.counts:
        reads = measurement.reads(level)
        return poisson_variance(reads), reads < 1
    tied = extent.tied_share()
    squeezed = np.float32(measurement.offset) * np.exp2(
        -np.maximum(level, np.log2(np.float32(measurement.offset or 1)))
    )
    floor = np.maximum(
        tied * max(measurement.typical, (measurement.step / 2) ** 2), squeezed * measurement.typical
    )
    floor = np.maximum(floor, np.float32(measurement.rounding / 2) ** 2)
    return floor, np.maximum(tied, squeezed**4) > 0.5


def usual_step(logs: Values) -> float:
    """The upper decile of the gap above the lowest value, among genes in which that value is repeated."""
    lowest = np.fmin.reduce(logs)
    steps = np.where(logs > lowest, logs, np.inf).min(axis=0) - lowest
    steps = steps[((logs == lowest).sum(axis=0) > 2) & np.isfinite(steps)]
    return float(np.quantile(steps, 0.9)) if len(steps) > FEWEST_FLOORED * logs.shape[1] + 2 else 0.0


def usual_rounding(logs: Values) -> float:
    """The median over some genes of the least gap between two values, if most of those genes have ties."""
    gaps = np.diff(np.sort(logs[:, :: 1 + logs.shape[1] // c.FEWEST_GENES], axis=0), axis=0)
    least = np.where(gaps > 0, gaps, np.inf).min(axis=0, initial=np.inf)
    is_rounded = (gaps == 0).mean() > 0.25 and (gaps > 0).any()
    return float(np.median(least[np.isfinite(least)])) if is_rounded else 0.0


def learn_dispersion(
    observed: Values, expected: Values, level: Values, typical: float
) -> tuple[Values, Values]:
    """Levels, and the usual variance beyond Poisson's there: real genes of few reads are the most erratic.

    For a log-normal rate of variance v, a count x with mean m has E x (x - 1) = e^v E x m. `observed` and
    `expected` are those two terms, for each region and gene.
    """
    genes = np.flatnonzero(expected > 0)
    genes = genes[np.argsort(level.flat[genes])]
    bins = np.array_split(genes, np.clip(len(genes) // (2 * c.FEWEST_GENES), 1, 10)) if len(genes) else []
    points = [(level.flat[own].mean(), observed.flat[own].sum() / expected.flat[own].sum()) for own in bins]
    levels, ratios = np.array(points or [(np.float64(0), 1)], np.float32).T
    return levels, np.maximum(log_variance(ratios), typical)


def log_variance(ratio: Values) -> Values:
    """In log2 units, from the ratio of those two terms."""
    return np.log(np.maximum(ratio, 1)) * PER_LN**2


def well_measured(extent: Extent, layout: Layout, measurement: Measurement) -> Mask:
    """The genes that show hidden factors: nearly complete, and clear of any floor in most regions."""
    level, regions = extent.mean(), list(layout.region_rows)
    if measurement.counts:
        strength = np.median(level[regions], axis=0)
        clear = strength >= min(np.log2(c.CLEAR_READS + c.COUNT_SHIFT), np.quantile(strength, 0.75))
    else:
        floor, _ = floors(extent, level, measurement._replace(typical=1.0, step=0.0))
        floor = np.median(floor[regions], axis=0)
        clear = floor <= max(0.5, np.quantile(floor, 0.25))
    gaps = (len(layout) - extent.n.sum(axis=0, dtype=float)) / len(layout)
    return clear & (gaps <= np.maximum(0.1, np.quantile(gaps[clear], 0.25)))
