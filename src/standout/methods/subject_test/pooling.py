"""From a subject's regions to one effect."""

from typing import NamedTuple

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Mask, Values, column_dot, quotient
from standout.methods.subject_test.baseline import Baseline
from standout.methods.subject_test.layout import Layout

SILENT_WEIGHT = np.float32(0.01)
MOST_CORRELATION = 0.95


class Cells(NamedTuple):
    """Rows x genes, and zero at gaps.

    z: the residual over its SD. weight: the z that a change of 1 in log2 gives.
    free: the part of that which comes from variation above the floor, and so can be shared between regions.
    """

    z: Values
    weight: Values
    free: Values


class Pooled(NamedTuple):
    """Subjects x genes.

    total: the sum of weight x z. Its variance is precision + correlation x overlap.
    """

    total: Values
    precision: Values
    overlap: Values

    def z(self, correlation: Values) -> Values:
        return quotient(self.total, np.sqrt(self.precision + correlation * self.overlap))


def weigh(
    deviation: Values, shape: Values, variance: Values, baseline: Baseline, seen: Mask, layout: Layout
) -> Cells:
    """`variance` goes by region. One where the subject is as silent as everyone has next to no say."""
    spread = layout.regions.spread
    weight = shape * spread(variance)
    np.divide(seen, np.sqrt(weight, out=weight), out=weight)
    z = deviation * weight
    if layout.subjects.sizes.max() > 1 and baseline.faint.any():
        silent = spread(baseline.faint) & (np.abs(z) < c.SILENT_SD)
        np.multiply(
            weight, SILENT_WEIGHT, out=weight, where=silent & (layout.subjects.shared(seen & ~silent) > 0)
        )
    return Cells(z, weight, weight * spread(np.sqrt(np.maximum(1 - baseline.floor / variance, 0))))


def pool(cells: Cells, layout: Layout) -> Pooled:
    add = layout.subjects.sum
    overlap = np.maximum(add(cells.free) ** 2 - add(cells.free, cells.free), 0)
    return Pooled(add(cells.weight, cells.z), add(cells.weight, cells.weight), overlap)


def between_regions(cells: Cells, pooled: Pooled, inside: Values, layout: Layout) -> tuple[Values, Values]:
    """Each gene's correlation between a subject's regions, and the subjects' worth that it rests on."""
    if layout.subjects.sizes.max() < 2:
        return (np.zeros(inside.shape[1], np.float32),) * 2
    weighted = cells.weight * cells.z
    products = pooled.total**2 - layout.subjects.sum(weighted, weighted)
    scale = quotient(inside, pooled.precision + pooled.overlap)
    worth = column_dot(scale, pooled.overlap)
    return quotient(column_dot(scale, products), worth), 2 * worth


def shrink_correlation(correlation: Values, worth: Values, typical: float) -> Values:
    shrunken = (worth * correlation + c.CORRELATION_PRIOR_SUBJECTS * typical) / (
        worth + c.CORRELATION_PRIOR_SUBJECTS
    )
    return np.clip(shrunken, 0, MOST_CORRELATION)


def scatter_within(cells: Cells, pooled: Pooled, layout: Layout) -> tuple[Values, Values]:
    """Subjects x genes: the sum of squares of z about the subject's effect, and its degrees of freedom."""
    squares = layout.subjects.sum(cells.z, cells.z) - quotient(pooled.total**2, pooled.precision)
    return np.maximum(squares, 0), np.maximum(layout.subjects.sum(cells.free > 0) - 1, 0)


def mean_scatter(scatter: tuple[Values, Values], subjects: Values) -> tuple[Values, Values]:
    """For each gene, the mean square of these subjects, and its degrees of freedom."""
    squares, df = (column_dot(part, subjects) for part in scatter)
    return quotient(squares, df), df
