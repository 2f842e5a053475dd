"""The pieces of the tissue test, each against its definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from standout.methods.tissue_test import tissue_noise, tissue_outliers
from standout.methods.tissue_test.donor_effects import DonorDesign
from standout.numerics.student_tails import two_sided
from standout.numerics.variance_trend import moderate


def test_student_tails_are_within_one_percent():
    rng = np.random.default_rng(0)
    score, df = np.exp(rng.uniform([[-5], [-1.3]], [[12], [7]], (2, 50_000))).astype(np.float32)
    exact = 2 * special.stdtr(df.astype(float), -score.astype(float))
    found = two_sided(-score, df)
    assert_allclose(found[exact > 1e-12], exact[exact > 1e-12], rtol=0.01)
    assert_allclose(found[exact > 1e-37], exact[exact > 1e-37], rtol=0.03)
    assert found.min() > 0


@pytest.mark.parametrize("n", [3, 4, 5, 6, 9, 10, 36, 101])
def test_the_mad_curves_fit_normal_samples(n):
    squares = (
        stats.median_abs_deviation(np.random.default_rng(n).normal(size=(n, 40_000)), scale="normal") ** 2
    )
    half = tissue_noise.mad_df(np.array(n)) / 2
    assert squares.mean() == pytest.approx(tissue_noise.mad_bias(np.array(n)), rel=0.025)
    assert np.log(squares / squares.mean()).mean() == pytest.approx(
        special.digamma(half) - np.log(half), rel=0.04
    )


def test_the_variance_that_the_weights_keep():
    z = np.linspace(-8, 8, 4001)
    mass = stats.norm.pdf(z) * [tissue_outliers._weight(p) for p in 2 * stats.norm.sf(np.abs(z))]
    assert np.average(z**2, weights=mass) == pytest.approx(tissue_outliers.VARIANCE_KEPT, abs=1e-4)


def test_a_known_prior_is_recovered():
    rng = np.random.default_rng(0)
    level, df = rng.uniform(0, 10, 40_000), rng.integers(2, 12, 40_000)
    prior = 0.5 * np.exp(-level / 5)
    found = moderate(prior * rng.f(df, 6), df, level)
    assert found.prior_df == pytest.approx(6, rel=0.08)
    assert_allclose(found.prior, prior, rtol=0.1)


def test_few_genes_make_a_weak_prior():
    assert moderate(np.ones(2), np.full(2, 4), np.arange(2.0)).prior_df <= 2


def test_donor_effects_equal_generalised_least_squares():
    rng = np.random.default_rng(0)
    tissue, donor = np.nonzero(rng.random((5, 12)) < 0.7)
    y = rng.normal(size=len(tissue)) + 2 * rng.normal(size=12)[donor]
    x, z = np.eye(5)[tissue], np.eye(12)[donor]

    def residual(design, values):
        return values - design @ np.linalg.lstsq(design, values)[0]

    both = np.hstack([x, z])
    rank = np.linalg.matrix_rank(both)
    error = (residual(both, y) ** 2).sum() / (len(y) - rank)
    between = ((residual(x, y) ** 2).sum() - (len(y) - 5) * error) / (residual(x, z) ** 2).sum()
    precision = np.linalg.inv(error * np.eye(len(y)) + between * z @ z.T)
    covariance = np.linalg.inv(x.T @ precision @ x)

    found = DonorDesign(tissue, donor).fit(y[:, None])
    assert_allclose(found.means[:, 0], covariance @ x.T @ precision @ y, rtol=1e-8)
    centring = np.eye(5) - 1 / 5
    from_donors = centring @ (covariance - np.diag(error / x.sum(axis=0))) @ centring
    assert_allclose(found.donor_error[:, 0], np.diag(from_donors), rtol=1e-8)
