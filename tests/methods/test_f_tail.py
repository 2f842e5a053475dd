import numpy as np
import pytest
from scipy import special

from standout.numerics.f_tail import upper_tail


@pytest.mark.parametrize("most_df", [5, 100, 100_000])
def test_matches_scipy_from_the_centre_to_the_far_tail(most_df):
    rng = np.random.default_rng(most_df)
    between, within = np.ceil(most_df ** rng.random((2, 20_000)))
    score = np.exp(rng.normal(0, 1, 20_000) * rng.choice([0.01, 0.3, 3, 20], 20_000))
    np.testing.assert_allclose(
        upper_tail(score, between, within), special.fdtrc(between, within, score), rtol=1e-8, atol=1e-250
    )


def test_the_ends():
    found = upper_tail(np.array([0, np.inf, np.nan, 1e-320, 1e308]), np.full(5, 30.0), np.full(5, 40.0))
    np.testing.assert_array_equal(found, [1, 0, np.nan, 1, 0])
