"""The subject test's algebra, against the same things written out with dense matrices."""

import numpy as np
import pytest
from scipy import stats

from standout.methods.subject_test import decide
from standout.methods.subject_test.factors import learn_factors
from standout.methods.subject_test.layout import Layout
from standout.methods.subject_test.prediction import predict
from standout.methods.subject_test.variance import learn_prior, learn_trend


@pytest.fixture
def learnt():
    """12 subjects in 2 regions, with a covariate, two factors and a family of three."""
    rng = np.random.default_rng(0)
    subject, region = np.tile(np.arange(12), 2), np.repeat([0, 1], 12)
    design = np.column_stack([np.ones(24), rng.normal(size=24)])
    layout = Layout(subject, region, design, None, None, np.maximum(np.arange(12), 2), np.full(24, -1), 2)
    values = (rng.normal(size=(24, 500)) + rng.normal(size=(24, 2)) @ rng.normal(size=(2, 500))).astype(
        np.float32
    )
    return values, layout, learn_factors(values, layout, [slice(0, 24)], None)


def conditional_mean(factors, values, unknown):
    precision = factors.precision(np.eye(24, dtype=np.float32)).astype(float)
    return -np.linalg.solve(
        precision[np.ix_(unknown, unknown)], precision[np.ix_(unknown, ~unknown)] @ values[~unknown]
    )


def test_a_family_is_predicted_from_the_others_alone(learnt):
    values, layout, factors = learnt
    own = layout.subject <= 2
    expected = (values - factors.residuals(values))[own]
    np.testing.assert_allclose(expected, conditional_mean(factors, values, own), atol=1e-3)
    values[own] += 100
    np.testing.assert_allclose((values - factors.residuals(values))[own], expected, atol=1e-2)


def test_covariates_and_region_means_leave_no_residual(learnt):
    _, layout, factors = learnt
    explained = np.column_stack([layout.region == 0, layout.design[:, 1] * (layout.region == 1)])
    np.testing.assert_allclose(factors.residuals(explained.astype(np.float32)), 0, atol=1e-4)


def test_gaps_are_filled_with_their_conditional_mean(learnt):
    values, layout, factors = learnt
    gaps = np.isin(np.arange(24), [3, 7, 15, 20])
    gappy = np.where(gaps, np.nan, values[:, 0])[:, None].astype(np.float32)
    filled = predict(gappy, factors, layout, 1.0).filled[gaps, 0]
    np.testing.assert_allclose(filled, conditional_mean(factors, values[:, 0], gaps), atol=1e-2)


def test_a_newcomers_qvalues_are_those_it_would_have_in_the_cohort():
    pvalues = np.random.default_rng(0).beta(0.5, 1, (30, 2000)).astype(np.float32)
    together = stats.false_discovery_control(pvalues, axis=None).reshape(pvalues.shape)
    joined = decide.joined_qvalues(pvalues[:1], decide.tally(pvalues[1:]))
    np.testing.assert_allclose(joined[0][together[0] > 0.01], together[0][together[0] > 0.01], rtol=0.15)


def test_candidates_keep_their_false_discovery_rate():
    rng = np.random.default_rng(0)
    subject, error = np.repeat(np.arange(300), 60), rng.lognormal(-1.3, 0.5, 18_000)
    is_real = rng.random(18_000) < 0.4
    z = rng.normal(size=18_000) - is_real * 0.7 / error
    _, qvalues = decide.candidate_qvalues(
        2 * stats.norm.sf(np.abs(z)) * np.sign(z), np.full(18_000, -1), error, subject
    )
    called = (qvalues <= 0.05).reshape(300, 60)
    false_share = (called & ~is_real.reshape(300, 60)).sum(axis=1) / np.maximum(called.sum(axis=1), 1)
    assert 0.035 < false_share.mean() < 0.056


def test_a_hint_adds_no_more_degrees_of_freedom_than_it_has():
    rng = np.random.default_rng(0)
    df, level, clear = np.full(3000, 5.0), rng.normal(size=3000), np.ones(3000, bool)
    variance = 8 / rng.chisquare(8, 3000) * rng.chisquare(5, 3000) / 5
    plain = learn_prior(variance, df, level, clear)
    # A hint that comes from the same few values seems to explain them fully.
    trend = learn_trend(plain, variance, df, level, np.log(variance), df, clear)
    assert trend.hinted.df == pytest.approx(plain.df + 5)
