import numpy as np
import pytest
from anndata import concat
from subject_cohorts import assert_calibrated, cohort, cube, run

import standout as so
from standout.errors import UnsuitableDesignError

KEY = "region_outliers"


def region_hits(adata, **options):
    so.tl.region_outliers(adata, **{"scale": "log2", **options})
    return so.get.hits(adata, KEY)


@pytest.mark.parametrize("design", [{}, {"n_factors": 3, "missing": 0.2}, {"counts": True}])
def test_null_pvalues_are_calibrated(design):
    adata = cohort(14, 3, 4000, **design)
    assert len(region_hits(adata, scale="counts" if "counts" in design else "log2")) <= 3
    assert_calibrated(adata.layers[f"{KEY}_pvalues"])


def test_cases_are_calibrated_against_their_controls():
    adata = cohort(20, 4, 3000, n_controls=8, correlation=0.7)
    assert len(region_hits(adata, group="group", reference="control")) <= 3
    assert_calibrated(adata.layers[f"{KEY}_pvalues"])


@pytest.mark.parametrize("n_regions", [3, 20])
def test_a_loss_in_one_region_is_unconfirmed_and_leaks_nowhere(n_regions):
    adata = cohort(12, n_regions, 3000, n_factors=3, correlation=0.7)
    genes = np.arange(2, 42)
    cube(adata)[genes % 12, 1, genes] -= 3
    cube(adata)[7, :, 0] += 6
    found = region_hits(adata)
    alone = found[found["kind"] == "unconfirmed"]
    planted = alone[alone["gene"].isin(adata.var_names[genes])]
    assert list(alone.index) == list(range(len(alone)))
    assert len(planted) >= 36 and set(planted["region"].str[-1]) == {"2"}
    assert planted["log2fc"].median() == pytest.approx(-3, abs=0.2)
    assert (
        found.query("kind == 'confirmed' and gene == 'gene0001'")["subject"].tolist()
        == ["subject08"] * n_regions
    )


def test_the_calls_across_regions_stay_as_they_were():
    adata = cohort(n_outliers=20)
    before = run(adata, "pvalues")
    region_hits(adata)
    np.testing.assert_array_equal(so.get.pvalues(adata, "subject_outliers"), before)


def test_replicates_share_one_hit():
    adata = cohort()
    cube(adata)[4, 1, 0] -= 8
    twice = concat([adata, adata], index_unique="-")
    found = region_hits(twice).query("gene == 'gene0001'")
    assert found[["subject", "region", "direction"]].to_numpy().tolist() == [["subject05", "region2", "down"]]
    assert twice.layers[f"{KEY}_calls"][:, 0].sum() == -2


def test_one_region_is_left_to_the_subject_test():
    with pytest.raises(UnsuitableDesignError, match="subject_outliers"):
        region_hits(cohort(n_regions=1))


def test_losses_in_single_autism_samples(shared):
    adata = so.read(shared / "data/gse28521_autism.h5ad")
    values = adata.X.copy()
    cells = np.unravel_index(
        np.random.default_rng(0).choice(np.flatnonzero(~np.isnan(values)), 100), values.shape
    )
    values[cells] -= 4
    adata.X = values
    region_hits(adata)
    assert np.mean(adata.layers[f"{KEY}_calls"][cells] == -1) >= 0.9


def test_a_spike_among_many_regions_does_not_bend_what_the_others_are_expected_to_have():
    adata, genes = cohort(10, 20, 3000, correlation=0.8), np.arange(60)
    cube(adata)[genes % 10, genes % 7, genes] += 4
    region_hits(adata)
    assert abs(np.mean(adata.layers[f"{KEY}_log2fc"][(genes + 1) % 10 * 20 + genes % 7, genes])) < 0.15


@pytest.mark.parametrize(("n_subjects", "n_regions"), [(9, 20), (17, 5)])
def test_ordinary_subject_effects_are_not_called_in_their_regions(n_subjects, n_regions):
    sizes = {"n_subjects": n_subjects, "n_regions": n_regions, "n_genes": 10_000}
    adata = so.datasets.simulate(**sizes, n_outliers=0, correlation=0.7)
    so.tl.region_outliers(adata, scale="log2")
    assert 0.2e-4 < np.mean(adata.layers["region_outliers_pvalues"] < 1e-4) < 1.6e-4
    assert len(so.get.hits(adata, "region_outliers")) <= n_regions / 2


def test_zeros_among_a_few_normalised_reads_are_chance_but_a_knock_out_is_not():
    adata = cohort(20, 3, 8000, counts=True)
    reads = np.random.default_rng(0).binomial(adata.X.astype(int), 0.1)
    lost = np.flatnonzero(np.abs(np.median(reads, axis=0) - 100) < 20)[:40]
    reads[7, lost] = 0
    adata.X = reads / reads.sum(axis=1, keepdims=True) * 1e6
    region_hits(adata, scale="linear")
    calls = adata.layers[f"{KEY}_calls"]
    assert np.count_nonzero(calls[7, lost]) >= 36
    assert np.count_nonzero(np.delete(calls, lost, axis=1)) <= 15
