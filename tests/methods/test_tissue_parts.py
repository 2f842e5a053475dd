"""The pieces of the tissue test, each against its definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from standout.methods.tissue_test import spread_noise, spread_test, zeros
from standout.methods.tissue_test.censored_fit import Sums, fit_normal
from standout.methods.tissue_test.donor_effects import DonorDesign
from standout.methods.tissue_test.gaps import gap_pvalues
from standout.methods.tissue_test.tissue_means import of_counts
from standout.methods.tissue_test.weighting import weighted_qvalues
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
    half = spread_noise.mad_df(np.array(n)) / 2
    assert squares.mean() == pytest.approx(spread_noise.mad_bias(np.array(n)), rel=0.025)
    assert np.log(squares / squares.mean()).mean() == pytest.approx(
        special.digamma(half) - np.log(half), rel=0.04
    )


def test_the_variance_that_the_weights_keep():
    z = np.linspace(-8, 8, 4001)
    mass = stats.norm.pdf(z) * [spread_test._weight(p) for p in 2 * stats.norm.sf(np.abs(z))]
    assert np.average(z**2, weights=mass) == pytest.approx(spread_test.VARIANCE_KEPT, abs=1e-4)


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
    assert_allclose(
        np.linalg.lstsq(x, y - found.shifts[:, 0])[0], covariance @ x.T @ precision @ y, rtol=1e-8
    )
    centring = np.eye(5) - 1 / 5
    from_donors = centring @ (covariance - np.diag(error / x.sum(axis=0))) @ centring
    assert_allclose(found.error[:, 0], np.diag(from_donors), rtol=1e-8)


@pytest.mark.parametrize("limit", [-5, 0, 1.5])
def test_the_censored_fit_is_scipys(limit):
    values = np.random.default_rng(0).normal(0.3, 1.4, 3000)
    seen = values[values > limit]
    below = len(values) - len(seen)
    mean, sd = stats.norm.fit(stats.CensoredData(seen, left=np.full(below, limit)))
    sums = Sums(float(len(seen)), seen.sum(), seen @ seen, float(below), float(limit))
    fit = fit_normal(sums, 1.0, 1.0, 1.0, 1e-6, 0.0)
    assert_allclose([fit.centre - fit.z * fit.sd, fit.sd], [mean, sd], atol=0.005)


@pytest.mark.parametrize("n", [6, 30])
def test_gaps_of_normal_values_are_seldom_significant(n):
    rng = np.random.default_rng(n)
    values = (rng.normal(size=(n, 20_000)) * np.sqrt(3 / rng.chisquare(3, 20_000))).astype(np.float32)
    ones = np.ones(values.shape[1])
    pvalues = gap_pvalues(values, np.isnan(values), 0 * values, ones, 3 * ones, np.ones(n))
    assert 0.001 < (pvalues < 0.01).mean() < 0.01


def test_the_mean_of_counts_is_unbiased_at_any_depth_and_resists_one_replicate():
    depth, tissue = np.repeat([0.02, 1.0, 50.0], 400), np.repeat(np.arange(3), 400)
    counts = np.random.default_rng(0).poisson(20 * depth)
    level = of_counts((counts / depth)[:, None], depth, tissue, 3, None).level
    assert_allclose(level, np.log2(20), atol=0.3)
    wild = of_counts(np.array([[100.0], [100], [100], [1e6]]), np.ones(4), np.zeros(4, np.intp), 1, None)
    assert wild.level[0, 0] == pytest.approx(np.log2(1000), abs=0.2)


def test_the_detection_limit_follows_the_units_and_fades_with_the_zeros():
    tpm = np.random.default_rng(0).lognormal(1, 2.5, 50_000).round(1)
    limit = zeros.detection_limit(*zeros.histogram(tpm, 1)).general
    assert 0.1 < limit < 0.3
    assert zeros.detection_limit(*zeros.histogram(1024 * tpm, 1)).general == pytest.approx(1024 * limit)
    assert zeros.detection_limit(*zeros.histogram(np.append(tpm[tpm > 0], 0), 1)).general < 0.01 * limit


def test_genes_that_are_off_do_not_raise_the_limit():
    tpm = np.random.default_rng(0).lognormal(1, 2.5, (16, 3000)).round(1)
    tpm[1:, :1500] = 0
    assert zeros.detection_limit(*zeros.histogram(tpm, 1)).general < 0.15


def test_weights_favour_a_selective_tissue_and_hold_the_fdr():
    rng = np.random.default_rng(0)
    truth = np.zeros((20, 10_000), bool)
    truth[0, :2000] = True
    score = (rng.normal(size=truth.shape) + 3.5 * truth).astype(np.float32)
    pvalues, level = (2 * stats.norm.sf(np.abs(score))).astype(np.float32), rng.normal(size=10_000)
    plain = stats.false_discovery_control(pvalues, axis=None).reshape(truth.shape)
    called = weighted_qvalues(pvalues, score, level) <= 0.05
    assert called[truth].mean() > (plain[truth] <= 0.05).mean() + 0.2
    assert called[~truth].sum() < 0.06 * called.sum()
    small = pvalues <= 0.02  # Without large changes to learn from, the weights are equal.
    assert_allclose(weighted_qvalues(pvalues, 0 * score, level)[small], plain[small], rtol=0.02)


def test_the_fdr_is_spent_in_full_where_most_of_a_tissue_is_selective():
    rng = np.random.default_rng(0)
    truth = np.zeros((10, 20_000), bool)
    truth[0, :12_000] = True
    score = (rng.normal(size=truth.shape) + 3 * truth).astype(np.float32)
    pvalues = (2 * stats.norm.sf(np.abs(score))).astype(np.float32)
    called = weighted_qvalues(pvalues, score, rng.normal(size=20_000)) <= 0.01
    assert 0.006 < called[~truth].sum() / called.sum() < 0.012
