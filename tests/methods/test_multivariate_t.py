import numpy as np
import pytest
from scipy import special, stats

from standout.numerics.multivariate_t import joint_tail


def tail(thresholds, correlation, df):
    return joint_tail(np.array([thresholds], float), np.array([correlation]), np.array([df]))[0]


def on_a_dense_grid(thresholds, correlation, df):
    log_s = np.linspace(-40 / df - 2 - np.log1p(max(thresholds)), 2, 500)[:, None]
    a = np.linspace(-9, 16, 1500)
    s = np.exp(log_s)
    logs = stats.norm.logpdf(a) + stats.chi.logpdf(s, df, scale=df**-0.5) + log_s
    for cut, copies in zip(*np.unique(thresholds, return_counts=True), strict=True):
        logs = logs + copies * special.log_ndtr(
            (np.sqrt(correlation) * a - cut * s) / np.sqrt(1 - correlation)
        )
    return np.exp(special.logsumexp(logs)) * (a[1] - a[0]) * (log_s[1, 0] - log_s[0, 0])


@pytest.mark.parametrize("df", [1, 2, 5, 29, 499])
@pytest.mark.parametrize("correlation", [0, 0.4, 0.9999, 1])
def test_one_component_is_students_t(correlation, df):
    cuts = np.r_[0, np.logspace(-1, 1.5, 12)]
    ours = joint_tail(cuts[:, None], np.full(13, correlation), np.full(13, df))
    np.testing.assert_allclose(ours, stats.t.sf(cuts, df), rtol=1e-7)


def test_orthant_probabilities_have_closed_forms():
    assert tail([0, 0], 0.8, 4) == pytest.approx(1 / 4 + np.arcsin(0.8) / (2 * np.pi), rel=1e-7)
    assert tail([0] * 50, 0.5, 9) == pytest.approx(1 / 51, rel=1e-6)
    assert tail([0] * 20, 0, 9) == pytest.approx(0.5**20, rel=1e-7)


def test_perfect_correlation_leaves_the_largest_threshold():
    assert tail([1, 4, 2], 1, 6) == pytest.approx(stats.t.sf(4, 6), rel=1e-5)


@pytest.mark.parametrize(
    ("thresholds", "correlation", "df"),
    [
        ([1.5, 2.5], 0.3, 5),
        ([0.02, 0.02], 0.1, 13),
        ([9, 9], 0.7, 13),
        ([40, 300], 0.6, 5),
        ([3, 9, 27], 0.05, 8),
        ([6] * 20, 0, 8),
        ([25] * 20, 0.9, 8),
        ([0.3] * 50, 0.95, 2),
        ([12] * 5 + [30] * 5, 0.5, 40),
    ],
)
def test_relative_error_stays_small_into_the_far_tail(thresholds, correlation, df):
    assert tail(thresholds, correlation, df) / on_a_dense_grid(thresholds, correlation, df) == pytest.approx(
        1, 1e-5
    )


def test_two_equal_cuts_agree_with_two_that_nearly_are():
    rng = np.random.default_rng(0)
    cut, df = 10 ** rng.uniform(-5, 1.4, 2000), np.ceil(3000 ** rng.random(2000))
    correlation = 1 - 10 ** rng.uniform(-3, 0, 2000)
    equal, unequal = (joint_tail(np.c_[cut, cut * step], correlation, df) for step in (1, 1 + 1e-13))
    np.testing.assert_allclose(equal, unequal, rtol=1e-5)


def test_agrees_with_scipys_monte_carlo():
    shape = 0.6 * np.eye(3) + 0.4
    expected = stats.multivariate_t(shape=shape, df=7).cdf([-0.5, -1, -1.5], maxpts=200_000, random_state=0)
    assert tail([0.5, 1, 1.5], 0.4, 7) == pytest.approx(expected, rel=1e-3)


def test_nan_leaves_a_component_out():
    assert tail([2, np.nan, 1], 0.3, 5) == tail([1, 2], 0.3, 5)
    assert np.isnan(tail([np.nan], 0.3, 5))
