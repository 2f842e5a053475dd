"""The steps of the subject test, each against a direct computation."""

import math

import numpy as np
import pytest
from scipy import stats

from standout.methods.subject_test import counts, prediction, tails
from standout.methods.subject_test.carriers import carriers
from standout.methods.subject_test.components import variance_components
from standout.methods.subject_test.factors import region_designs, side_by_side
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.pooling import pool
from standout.methods.subject_test.scores import Noise, Scores


@pytest.mark.parametrize("small_rows", [-1000, 1000], ids=["low rank", "dense"])
def test_prediction_equals_refitting_without_each_family(monkeypatch, small_rows):
    monkeypatch.setattr(prediction, "SMALL_ROWS", small_rows)
    rng = np.random.default_rng(0)
    subject, region = np.tile(np.arange(12), 2), np.repeat([0, 1], 12)
    family, is_reference = np.array([0, 0, 1, 1, 1, 2, 3, 4, 5, 6, 6, 7]), np.arange(12) < 10
    layout = Layout(subject, region, rng.normal(size=(24, 1)), None, family, is_reference, 2)
    factors = side_by_side(region_designs(layout))._replace(scores=rng.normal(size=(24, 3)))
    predictor = prediction.predictor([factors], layout)
    values = rng.normal(size=(24, 5)).astype(np.float32)

    covariance = np.eye(24) + factors.scores @ factors.scores.T + 1e7 * factors.basis @ factors.basis.T
    for row in np.flatnonzero(layout.reference_rows | (family[subject] == 7)):
        others = layout.reference_rows & (family[subject] != family[subject[row]])
        weights = np.linalg.solve(covariance[np.ix_(others, others)], covariance[others, row])
        np.testing.assert_allclose(predictor(values)[row], weights @ values[others], atol=1e-4)
        variance = covariance[row, row] - weights @ covariance[others, row]
        assert predictor.error[row] ** 2 == pytest.approx(variance, rel=1e-4)


@pytest.mark.parametrize("n", [6, 12, 100])
def test_carriers_are_found_in_noise_no_more_often_than_alpha(n):
    noise = np.random.default_rng(0).standard_normal((n, 20_000), np.float32)
    assert 0 < carriers(noise, 0.05).any(axis=0).mean() < 0.05


def peeled(values, alpha):
    rest, group = sorted(values[~np.isnan(values)].tolist()), []
    n, gone = len(rest), []
    for k in range(1, min(n // 3, n - 3) + 1):
        gone.append(rest.pop(-1 if rest[0] + rest[-1] > 2 * np.mean(rest) else 0))
        t, df = (gone[-1] - np.mean(rest)) / np.std(rest, ddof=1), n - k - 1
        if math.comb(n, k) * (1 + k * t * t * (n - k) / (n * df)) ** (-df / 2) < alpha:
            group = list(gone)
    return np.isin(values, group)


def test_carriers_follow_their_formula():
    rng = np.random.default_rng(0)
    effects = rng.standard_t(2, (15, 400)).astype(np.float32)
    effects[rng.random(effects.shape) < np.linspace(0, 1, 400)] = np.nan
    expected = np.array([peeled(gene, 0.05) for gene in effects.T]).T
    assert (expected.sum(axis=0) > 1).any()
    np.testing.assert_array_equal(carriers(effects, 0.05), expected)


@pytest.fixture
def scored():
    """Ten subjects in four regions with some gaps: the layout, the scores, and z and its weight as cubes."""
    rng = np.random.default_rng(0)
    z, weight = rng.standard_t(3, (4, 10, 200)), rng.uniform(0.5, 2, (4, 10, 200))
    z[1:][rng.random((3, 10, 200)) < 0.4] = np.nan
    region, subject = np.divmod(np.arange(40), 10)
    layout = Layout(subject, region, np.empty((40, 0)), None, np.arange(10), np.ones(10, bool), 4)
    rows = [np.float32(part).reshape(40, 200) for part in (z, weight, z / weight)]
    return layout, Scores(*rows, np.zeros(200, np.float32)), z, np.where(np.isnan(z), np.nan, weight)


def test_variances_leave_out_the_most_extreme_subject(scored):
    layout, scores, z, _ = scored
    found = variance_components(scores, np.zeros((10, 200), bool), layout)
    squares, n = np.nansum(z * z, axis=0), (~np.isnan(z)).sum(axis=0)
    others = squares < squares.max(axis=0)
    np.testing.assert_allclose(found.sd**2, squares.sum(0, where=others) / n.sum(0, where=others), rtol=1e-4)
    within = (np.nanvar(z, axis=0) * n).sum(0, where=others) / (n - 1).sum(0, where=others)
    np.testing.assert_allclose(found.within, within, rtol=1e-4)


def test_the_most_extreme_region_is_held_back(scored):
    layout, scores, z, weight = scored
    noise = Noise(np.ones(40), np.ones(10, np.float32), -1e3, 0, 0, 0)  # This makes every correlation 0.
    found = pool(scores, np.zeros((10, 200), bool), np.zeros(200), layout, noise)
    side = np.sign(np.nansum(weight * z, axis=0))
    second = np.sort(np.fmax(side * z, 0), axis=0)[-2]
    limit = np.where(found.observed > 1, np.maximum(2.75 * found.sd, 1.25 * second), np.inf)
    total = np.maximum(np.nansum(weight * np.minimum(side * z, limit), axis=0), 0)
    expected = side * total / np.sqrt(np.nansum(weight**2, axis=0)) * np.sqrt(found.dilution)
    assert (side * z > limit).any()
    np.testing.assert_allclose(found.effect, expected, atol=1e-4)
    np.testing.assert_array_equal(found.supporting, (side * z > 1.5 * found.sd).sum(axis=0))


def test_deviance_residuals_follow_the_likelihood():
    observed, expected, size = np.float32([1, 20, 90, 5e5]), np.float32([50, 50, 100, 1e6]), 30
    log_likelihood = [
        stats.nbinom.logpmf(observed, size, size / (size + mean.astype(float)))
        for mean in (observed, expected)
    ]
    found = counts.deviance_residuals(observed, expected, 1 / size)
    np.testing.assert_allclose(found, -np.sqrt(2 * np.subtract(*log_likelihood)), rtol=1e-3)


@pytest.mark.parametrize("df", [5, 12, 200])
def test_a_change_of_df_keeps_the_pvalue(df):
    t = stats.t.isf([0.1, 1e-2, 1e-3, 1e-5], df)
    moved = tails.on_common_df(t, np.float32(df), 20)
    np.testing.assert_allclose(np.log(stats.t.sf(moved, 20)), np.log(stats.t.sf(t, df)), rtol=0.03)


def histogram(t):
    return np.bincount(tails.position(np.abs(t)).astype(int), minlength=tails.N_BINS)


def test_the_tail_fit_sees_width_and_weight_but_not_outliers():
    rng = np.random.default_rng(0)
    width, df, _ = tails.fit_tail(histogram(1.2 * rng.standard_t(6, 200_000)), 50)
    assert width == pytest.approx(1.2, abs=0.03) and 4 < df < 6
    with_outliers = np.append(rng.standard_t(50, 200_000), rng.uniform(6, 30, 2000))
    width, df, _ = tails.fit_tail(histogram(with_outliers), 50)
    assert width == pytest.approx(1, abs=0.02) and df > 30
