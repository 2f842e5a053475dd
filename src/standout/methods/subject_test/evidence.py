"""The steps from a sample's residuals to its subject's effect, which members and newcomers take alike."""

from typing import NamedTuple

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Mask, Values
from standout.methods.subject_test.baseline import Baseline, poisson_variance
from standout.methods.subject_test.deviation import Change, symmetric
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.noise import features, variance_of
from standout.methods.subject_test.parameters import Shared
from standout.methods.subject_test.pooling import Cells, Pooled, pool, weigh
from standout.methods.subject_test.variance import Variance

Part = Values | float


class Own(NamedTuple):
    """What a member's family put into each variance: a sum of squares and its degrees of freedom.

    Newcomers put in nothing.
    """

    regional: tuple[Part, Part] = (0, 0)
    everyone: tuple[Part, ...] = (0,) * 5
    rest: tuple[Part, ...] = (0,) * 5


class Residuals(NamedTuple):
    """Rows x genes. `shape` is each deviation's variance, relative to that of its gene and region."""

    change: Change
    deviation: Values
    shape: Values


class Evidence(NamedTuple):
    residuals: Residuals
    cells: Cells
    pooled: Pooled
    own: Own = Own()


def shows_noise(found: Change, baseline: Baseline, layout: Layout) -> Mask:
    """Values near the floor vary less than any noise would have them."""
    measured = (baseline.n >= c.FEWEST_REFERENCE - 1) & ~baseline.faint
    return _enough_reads(found) & layout.regions.spread(measured)


def has_reads(found: Change, layout: Layout) -> Mask | bool:
    """Subjects x genes: whether a read or two are expected in some region. Fewer show no noise."""
    return layout.depth is None or layout.subjects.sum(_enough_reads(found)) > 0


def _enough_reads(found: Change) -> Mask:
    return found.seen & (found.poisson <= poisson_variance(np.float32(c.COUNT_SHIFT)))


def noise_terms(
    found: Change, baseline: Baseline, layout: Layout, shared: Shared, rough: Values | None = None
) -> Values:
    """`rough` replaces the baseline's with one for each row."""
    spread, moved, counting = (
        layout.regions.spread,
        baseline.moved,
        baseline.floor * shared.measurement.counts,
    )
    if rough is None:
        return features(baseline.rough + counting, found.moved, moved, shared.measurement.typical, spread)
    return features(
        rough + spread(counting), found.moved, spread(moved), shared.measurement.typical, np.asarray
    )


def residuals(
    found: Change, inside: Mask | None, noise: Values, baseline: Baseline, layout: Layout, shared: Shared
) -> Residuals:
    """`inside` marks the cells that took part in the fit. `noise` is each row's coefficients."""
    spread = layout.regions.spread
    rough = spread(baseline.rough)
    # How usual noise depends on the gene is in the gene's own variance.
    relative = noise - spread(shared.usual_noise) * np.array([1, 1, 1, 0, 0], np.float32)
    shape = variance_of(relative, noise_terms(found, baseline, layout, shared))
    if shared.measurement.counts:
        # The shift flattens a gene of few reads, so far from its level the prediction is less sure.
        bent = (found.moved * spread(np.float32(c.COUNT_SHIFT / 2) * np.exp2(-baseline.level))) ** 2
        shape *= (found.poisson + rough + bent) / spread(baseline.floor + baseline.rough)
    outside = spread(shared.freedom.outside(baseline.n))
    shape *= (
        outside if inside is None else np.where(inside, spread(shared.freedom.inside(baseline.n)), outside)
    )
    return Residuals(found, symmetric(found, rough, shared.measurement), shape)


def evidence(found: Residuals, regional: Variance, baseline: Baseline, layout: Layout) -> Evidence:
    spread = layout.regions.spread
    seen = found.change.seen & spread(baseline.n >= c.FEWEST_REFERENCE - 1)
    variance = regional.without()[0]
    cells = weigh(found.deviation, found.shape, variance, baseline, seen, layout)
    return Evidence(found, cells, pool(cells, layout))
