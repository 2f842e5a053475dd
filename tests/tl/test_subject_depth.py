"""The subject test where samples differ far in depth, as sums of few and of many cells do."""

import numpy as np
import pytest
from anndata import AnnData
from subject_cohorts import KEY, run

import standout as so

N = 16
ONE_FAILED = np.r_[1 / 2000, np.ones(N - 1)]
DEPTHS = {
    "one failed": ONE_FAILED,
    "graded": np.geomspace(1 / 300, 1, N),
    "halves": np.repeat([0.02, 1], N // 2),
}


def library(seed=0):
    """As in real tissue, the faint genes are the erratic ones, and factors move all."""
    rng = np.random.default_rng(seed)
    level = rng.normal(6, 3, 5000)
    sd = (0.2 + 1.2 / (1 + 2 ** (level - 4))) * rng.lognormal(0, 0.4, 5000)
    noise = 0.7 * rng.normal(size=(N, 5000)) + rng.normal(size=(N, 4)) @ rng.normal(0, 0.35, (4, 5000))
    return rng.poisson(2 ** (level + sd * noise))


@pytest.fixture
def skin(shared):
    counts = so.read(shared / "data" / "gtex_skin_yarn.h5ad").X[:N]
    return counts[:, counts.mean(axis=0) > 1].astype(int)


def thinned(counts, depths):
    return AnnData(np.random.default_rng(0).binomial(counts, depths[:, None]).astype(np.float32))


@pytest.mark.parametrize("depths", DEPTHS.values(), ids=DEPTHS)
def test_unequal_depths_make_few_calls_and_keep_a_knock_out(depths):
    for seed in range(3):
        counts = library(seed)
        gene = np.argsort(counts.min(axis=0))[-100]
        counts[-1, gene] //= 30
        calls = run(thinned(counts, depths), scale="counts", subject=None)
        assert calls[-1, gene] == -1
        assert np.count_nonzero(calls) <= 4


@pytest.mark.parametrize("pattern", DEPTHS)
def test_thinning_real_skin_adds_few_calls(skin, pattern):
    whole = run(thinned(skin, np.ones(N)), "pvalues", scale="counts", subject=None)
    calls = run(thinned(skin, DEPTHS[pattern]), scale="counts", subject=None)
    assert np.count_nonzero(calls[whole > 0.01]) <= 10


def test_the_zeros_of_shallow_cpm_make_no_flood_of_calls(skin):
    whole, thin = (thinned(skin, depths) for depths in (np.ones(N), DEPTHS["graded"]))
    for adata in (whole, thin):
        adata.X *= 1e6 / adata.X.sum(axis=1, keepdims=True)
    is_called = run(thin, scale="linear", subject=None) != 0
    assert np.count_nonzero(run(whole, "pvalues", scale="linear", subject=None)[is_called] > 0.01) < 40


def test_the_depth_of_few_reads_counts_their_zeros():
    depths = np.geomspace(1e-4, 1e-2, N)
    run(adata := thinned(library(), depths), scale="counts", subject=None)
    error = np.log2(adata.obs[f"{KEY}_size_factor"] / depths)
    assert np.ptp(error) < 0.4


def test_a_failed_library_among_cpm_is_left_out():
    adata = thinned(library(), ONE_FAILED)
    adata.X *= 1e6 / adata.X.sum(axis=1, keepdims=True)
    assert np.count_nonzero(run(adata, scale="linear", subject=None)) <= 4
    assert so.get.samples(adata, KEY)["left_out"].str.contains("too few reads").tolist() == [True] + [
        False
    ] * (N - 1)
