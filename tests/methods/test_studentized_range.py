import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

from standout.numerics.studentized_range import upper_tail


def tail(q, k, df):
    return upper_tail(*np.broadcast_arrays(np.atleast_1d(q), k, df))


@pytest.mark.parametrize("df", [1, 2, 5, 30, 1000, 17_000])
def test_two_means_give_students_t(df):
    q = np.array([1e-9, 0.01, 0.5, 2, 5, 10, 30, 45])
    assert_allclose(tail(q, 2, df), 2 * special.stdtr(df, -q / np.sqrt(2)), rtol=1e-6)


@pytest.mark.parametrize("k", [3, 54, 1000])
@pytest.mark.parametrize("df", [1, 20, 2000])
def test_the_body_equals_scipy(k, df):
    q = [0.5, 4, 7]
    assert_allclose(tail(q, k, df), stats.studentized_range.sf(q, k, df), rtol=1e-6)


@pytest.mark.parametrize(("q", "k", "df"), [(60, 5, 20), (25, 54, 200)])
def test_the_far_tail_equals_integration_of_the_density(q, k, df):
    """The same tail is the mean of P(S < R / q) over the density of the range."""

    def density(low, width):
        inside = special.ndtr(low + width) - special.ndtr(low)
        pair = np.exp(-(low**2 + (low + width) ** 2) / 2) / (2 * np.pi)
        return k * (k - 1) * pair * inside ** (k - 2) * special.chdtr(df, df * (width / q) ** 2)

    expected, _ = integrate.dblquad(
        density, 0, 30, lambda w: -w / 2 - 7, lambda w: -w / 2 + 7, epsabs=0, epsrel=1e-8
    )
    assert expected < 1e-17
    assert tail(q, k, df)[0] == pytest.approx(expected, rel=1e-6, abs=0)


def test_extremes():
    assert_allclose(tail([0, 300], 10, 10_000), [1, 0], rtol=1e-7)
