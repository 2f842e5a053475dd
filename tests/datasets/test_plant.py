import numpy as np
import pytest
from anndata import AnnData
from scipy import sparse

import standout as so
from standout.errors import StandoutError

SCALES = {
    "log2": lambda log2: log2,
    "log": lambda log2: log2 * np.log(2),
    "linear": np.exp2,
    "counts": lambda log2: np.exp2(log2 + 8).round(),
}


@pytest.fixture
def adata():
    return so.datasets.simulate(n_genes=2000, n_outliers=0, n_controls=8, missing=0.1)


@pytest.mark.parametrize("scale", SCALES)
def test_only_outliers_and_decoys_move_and_by_their_fold(adata, scale):
    log2 = adata.X.astype(float)
    adata.X = before = SCALES[scale](log2)
    planted = so.datasets.plant(adata, fold=4, scale=scale, remove_real=False)
    truth = planted.layers["truth"]
    change = (planted.X - before) * log2 / before if "log" in scale else np.log2(planted.X / before)
    assert np.count_nonzero(truth.any(axis=0)) == 40
    assert np.median((change * truth)[truth != 0]) == pytest.approx(2, abs=0.1)
    np.testing.assert_allclose(np.abs(change[(truth == 0) & (change != 0)]), [3] * 40, atol=0.01)
    assert (planted.to_df("truth").groupby(planted.obs["subject"], observed=True).nunique() == 1).all(
        axis=None
    )
    np.testing.assert_array_equal(adata.X, SCALES[scale](log2))


def test_scrambling_keeps_the_design_and_breaks_the_subjects(adata):
    planted = so.datasets.plant(adata, group="group", reference="control", scale="log2")
    design = ["subject", "region", "group"]
    assert sorted(planted.obs[design].to_numpy().tolist()) == sorted(adata.obs[design].to_numpy().tolist())
    assert (planted.obs["subject"] != adata.obs["subject"]).mean() > 0.7
    assert not planted[planted.obs["group"] == "control"].layers["truth"].any()


def test_the_seed_decides_and_sparse_equals_dense(adata):
    first, other = (so.datasets.plant(adata, scale="log2", seed=seed).X for seed in (1, 2))
    adata.X = sparse.csr_matrix(adata.X)
    np.testing.assert_array_equal(so.datasets.plant(adata, scale="log2", seed=1).X, first)
    assert not np.array_equal(first, other)


def test_nothing_is_planted_on_zeros():
    counts = np.random.default_rng(0).poisson(0.5, (10, 500))
    planted = so.datasets.plant(AnnData(counts), subject=None, share=0.5, scale="counts")
    assert (counts[planted.layers["truth"] != 0] > 0).all()


def test_tissues_keep_the_flatter_half():
    adata = so.datasets.simulate_tissues(n_genes=400, fold=64)
    planted = so.datasets.plant(adata, unit="tissue", scale="log2")
    assert planted.n_vars == 200 and (planted.var["pattern"] == "none").all()


@pytest.mark.parametrize("options", [{"unit": "gene"}, {"fold": 0.5}, {"share": 0}, {"decoy_share": 1}])
def test_bad_options_are_named(adata, options):
    with pytest.raises(StandoutError, match=next(iter(options))):
        so.datasets.plant(adata, scale="log2", **options)


def test_no_two_samples_of_a_donor_stay_together():
    adata = so.datasets.simulate(n_subjects=10, n_regions=4, n_genes=50, missing=0.2)
    adata.obs["donor"] = adata.obs["subject"]
    for seed in range(5):
        assert (
            not so.datasets.plant(adata, scale="log2", seed=seed).obs.duplicated(["subject", "donor"]).any()
        )
