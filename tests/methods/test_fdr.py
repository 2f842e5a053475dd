import numpy as np
import pytest
from scipy import stats

from standout.numerics.fdr import adjust


@pytest.mark.parametrize("method", ["bh", "by"])
def test_matches_scipy_with_ties_and_nan(method, monkeypatch):
    monkeypatch.setattr("standout.numerics.fdr.MOST_SLICES", 37)
    pvalues = (np.random.default_rng(0).random((20, 30)) ** 3).round(3)
    pvalues[::3, ::2] = np.nan
    tested = ~np.isnan(pvalues)
    qvalues = adjust(pvalues, method)
    np.testing.assert_allclose(qvalues[tested], stats.false_discovery_control(pvalues[tested], method=method))
    assert np.isnan(qvalues[~tested]).all()


@pytest.mark.parametrize("method", ["bh", "by"])
def test_tests_that_were_screened_out_count_as_ones(method):
    pvalues = np.array([1e-5, 0.2, 3e-4])
    padded = stats.false_discovery_control(np.r_[pvalues, np.ones(97)], method=method)
    np.testing.assert_allclose(adjust(pvalues, method, n_tests=100), padded[:3])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n_tests", [1, 2, 50, 200_000])
def test_matches_scipy_from_zero_to_one(dtype, n_tests):
    rng = np.random.default_rng(n_tests)
    pvalues = (rng.random(n_tests) ** rng.choice([1, 5, 300], n_tests)).astype(dtype)
    pvalues[3::7], pvalues[4::11], pvalues[5::13] = 0.0, -0.0, 1.0
    qvalues = adjust(pvalues)
    assert qvalues.dtype == dtype
    expected = stats.false_discovery_control(pvalues.astype(float))
    np.testing.assert_allclose(qvalues, expected, rtol=1e-6, atol=1e-44)


@pytest.mark.parametrize("pvalues", [[], [np.nan], [1.0, np.nan, 1.0]])
def test_nothing_to_adjust(pvalues):
    np.testing.assert_array_equal(adjust(np.array(pvalues, float)), pvalues)
