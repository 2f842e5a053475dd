"""TPM, CPM and the like were reads once. Where they have zeros, the size of one read still shows."""

from dataclasses import replace

import numpy as np

from standout.methods.subject_test.arrays import Values
from standout.methods.subject_test.baseline import Measurement, usual_step
from standout.methods.subject_test.layout import Layout

FAINTEST = 0.01  # The quantile of a sample's positive values that stands for its depth.
ZERO = 1e-4  # In log2, above the logarithm of the offset.


def with_faintest(layout: Layout, logs: Values, measurement: Measurement) -> Layout:
    """Note each row's faintest values, which are the higher the fewer reads it had."""
    if measurement.counts or not (measurement.step and measurement.offset):
        return layout
    ordered = np.sort(_positive(logs, measurement.offset), axis=1)
    places = (FAINTEST * np.count_nonzero(ordered > 0, axis=1, keepdims=True)).astype(np.intp)
    return replace(layout, faintest=np.nan_to_num(np.take_along_axis(ordered, places, axis=1), nan=1))


def read_size(logs: Values, layout: Layout, offset: float) -> float:
    """One read of a short gene, over its sample's faintest values: the usual step up from zero."""
    if layout.faintest is None:
        return 0.0
    relative = _positive(logs, offset) / layout.faintest
    return usual_step(np.where(np.isnan(relative) & ~np.isnan(logs), 0, relative))


def _positive(logs: Values, offset: float) -> Values:
    """The linear values, with NaN for zeros."""
    return np.where(logs > np.log2(offset) + ZERO, np.exp2(logs) - np.float32(offset), np.float32(np.nan))
