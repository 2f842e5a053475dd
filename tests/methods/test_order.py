import numpy as np
import pytest
from scipy import stats

from standout.numerics.order import sort_columns


def with_gaps(size):
    values = np.random.default_rng(size).normal(size=(size, 150)).round(1)
    values[values > 1.5] = np.nan
    values[values < -2] = np.inf
    return values


def test_every_size_sorts_as_numpy_does():
    for size in (1, 2, 9, 130):
        values = with_gaps(size)
        ordered = sort_columns(values)
        np.testing.assert_array_equal(ordered.values, np.sort(values, axis=0))
        np.testing.assert_array_equal(ordered.counts, (~np.isnan(values)).sum(axis=0))


@pytest.mark.parametrize("size", [8, 9])
def test_median_and_mad_skip_gaps(size):
    values = with_gaps(size)
    ordered = sort_columns(values)
    np.testing.assert_allclose(ordered.median(), np.nanmedian(values, axis=0))
    np.testing.assert_allclose(
        ordered.mad(ordered.median()), stats.median_abs_deviation(values, nan_policy="omit")
    )
