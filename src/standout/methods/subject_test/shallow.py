"""Samples with far fewer reads than the others, as rare cells and failed libraries have."""

import numpy as np

from standout.methods.subject_test import constants as c
from standout.methods.subject_test.arrays import Mask, Values, quotient
from standout.methods.subject_test.baseline import Measurement, poisson_variance
from standout.methods.subject_test.extent import Extent
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.reads import linear


def steady_logs(
    values: Values, layout: Layout, measurement: Measurement, level: Values | None = None
) -> Values:
    """The values on the scale of predictions. `level` is each region's, by default that of these rows.

    Where the shift before the logarithm is far less than a read, every zero would lie far out and steer the
    hidden factors. Such a row is drawn towards the gene's level, by a shift of `LEAST_SHIFT` reads.
    """
    logs = measurement.to_log(values)
    if layout.depth is None or not len(rows := np.flatnonzero(c.COUNT_SHIFT * layout.depth < c.LEAST_SHIFT)):
        return logs
    if level is None:
        seen, weights = ~np.isnan(logs), np.minimum(layout.depth, 1)
        level = quotient(
            *(layout.regions.sum(part, weights=weights) for part in (np.where(seen, logs, 0), seen))
        )
    level, shift = level[layout.region[rows]], np.float32(c.LEAST_SHIFT) / layout.depth[rows]
    logs[rows] = level + np.log2((values[rows] + shift) / (measurement.reads(level) + shift))
    return logs


def say_in_variance(level: Values, layout: Layout, measurement: Measurement) -> Values | None:
    """Rows x genes: what each value tells of its gene's variance, relative to the region's deepest row.

    That is the inverse square of its own variance. Otherwise the zeros of shallow rows would pass for
    agreement, and an erratic gene would be called in the few rows that are deep enough to show it.
    """
    if layout.depth is not None:
        reads, depth = measurement.reads(level), layout.depth
    elif layout.one_read is not None:
        reads, depth = linear(level, measurement.offset), 1 / layout.one_read
    else:
        return None
    deepest = np.maximum(Extent.of(depth, layout).high, 0)
    say = poisson_variance(layout.regions.spread(reads) * depth)
    say += np.float32(c.ERRATIC_VARIANCE)
    least = poisson_variance(reads * deepest) + np.float32(c.ERRATIC_VARIANCE)
    return np.square(np.divide(layout.regions.spread(least), say, out=say), out=say)


def too_few_reads(level: Values, layout: Layout, measurement: Measurement) -> Mask:
    """The rows of CPM and the like in which one read exceeds most `level`s, and is far larger than usual.

    Without their counts, such values cannot be weighed.
    """
    found = np.zeros(len(layout), bool)
    if layout.one_read is not None and level.size:
        for region, rows in layout.region_rows.items():
            typical, sizes = np.median(linear(level[region], measurement.offset)), layout.one_read[rows, 0]
            found[rows] = sizes > max(typical, c.FAR_FEWER_READS * np.median(sizes))
    return found
