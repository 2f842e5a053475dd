"""The recommended tissue test. scripts/evaluate_tissues.py measures the same things at length."""

import numpy as np
import pytest
from anndata import AnnData
from numpy.testing import assert_allclose, assert_array_equal

import standout as so
from standout.errors import StandoutError

KEY = "tissue_outliers"


def run(adata, scale="log2", **options):
    so.tl.tissue_outliers(adata, scale=scale, **options)
    return so.get.calls(adata, KEY).to_numpy()


def noise(n_samples, sd=0.3, n_genes=3000):
    rng = np.random.default_rng(n_samples)
    return AnnData(rng.uniform(5, 12, n_genes) + sd * rng.normal(size=(n_samples, n_genes)))


def recall_and_false_share(adata, **options):
    run(adata, **options)
    calls, truth = adata.layers[f"{KEY}_calls"], adata.layers["truth"]
    return (calls == truth)[truth != 0].mean(), np.count_nonzero(calls[truth == 0]) / max(
        np.count_nonzero(calls), 1
    )


@pytest.mark.parametrize("n_tissues", [5, 10, 36])
@pytest.mark.parametrize("sd", [0.01, 3, np.geomspace(0.1, 10, 3000)], ids=["tiny", "large", "by gene"])
def test_noise_is_not_called_and_its_pvalues_are_honest(n_tissues, sd):
    adata = noise(n_tissues, sd)
    assert run(adata, min_fold=1).any(axis=0).mean() <= 0.002
    assert 0.003 < (adata.layers[f"{KEY}_pvalues"] < 0.01).mean() < 0.013


@pytest.mark.parametrize(
    "options", [{"n_tissues": 5}, {"n_tissues": 36}, {"n_tissues": 10, "counts": True}], ids=str
)
def test_patterns_are_found(options):
    adata = so.datasets.simulate_tissues(**options)
    recall, false_share = recall_and_false_share(adata, scale="counts" if "counts" in options else "log2")
    assert recall > (0.7 if "counts" in options else 0.8)  # Some patterns drown in counting noise.
    assert false_share < 0.08
    assert (adata.var[f"{KEY}_pattern"].astype(str) == adata.var["pattern"].astype(str)).mean() > 0.96


def test_what_is_stored():
    adata = noise(10)
    adata.X[0, :3] += [5, -5, 5]
    adata.X[1, 2] -= 5
    run(adata)
    assert list(adata.var[f"{KEY}_pattern"][:4]) == ["up", "down", "mixed", "none"]
    assert {
        adata.layers[f"{KEY}_{name}"].dtype.name for name in ("pvalues", "qvalues", "score", "log2fc")
    } == {"float32"}
    assert adata.layers[f"{KEY}_log2fc"][0, 0] == pytest.approx(
        adata.X[0, 0] - adata.X[1:, 0].mean(), abs=0.1
    )


def test_a_call_needs_the_minimum_fold():
    adata = noise(10, sd=0.02)
    adata.X[0, 0] += 0.8
    assert run(adata)[0, 0] == 0
    assert run(adata, min_fold=1.5)[0, 0] == 1


def test_zeros_do_not_make_a_trace_significant():
    adata = noise(12)
    adata.X = np.exp2(adata.X - 5)
    adata.X[:, :600] = 0
    adata.X[0, :3] = [0.01, 0.5, 50]
    assert_array_equal(run(adata, scale="linear", min_fold=1)[0, :3], [0, 0, 1])
    assert not adata.layers[f"{KEY}_calls"][1:, :600].any()


def test_a_few_reads_in_a_shallow_sample_are_not_called():
    rng = np.random.default_rng(0)
    adata = AnnData(rng.poisson(np.outer([0.03, *[1] * 11], rng.lognormal(4, 2, 3000))))
    adata.X[:, :2] = 0
    adata.X[0, 0], adata.X[1, 1] = 2, 60  # The same share of their samples' reads.
    calls = run(adata, scale="counts")
    assert (calls[0, 0], calls[1, 1], np.count_nonzero(calls)) == (0, 1, 1)


def test_a_lone_gene_with_ties():
    adata = AnnData(np.array([[3.0] * 9 + [12], [3.0] * 9 + [3.01]]).T)
    assert_array_equal(np.argwhere(run(adata)), [[9, 0]])


@pytest.mark.parametrize("pseudocount", [1, 0.01])
def test_a_shifted_tissue_is_rescaled_and_its_zeros_stay_zero(pseudocount):
    linear = np.exp2(noise(10).X)
    linear[:, :500] = 0
    linear[2:7, :500] = 0.1
    linear[0] /= 8
    adata = AnnData(np.log2(linear + pseudocount))
    assert np.count_nonzero(run(adata)) <= 3
    assert adata.obs[f"{KEY}_shift"].iloc[0] == pytest.approx(-3, abs=0.1)
    assert (run(adata, normalize=False)[0, 500:] == -1).mean() > 0.9


def test_a_tissue_with_very_many_selective_genes_keeps_them():
    adata = noise(10)
    adata.X[0, :900] += 2
    assert (run(adata)[0, :900] == 1).mean() > 0.95
    assert abs(adata.obs[f"{KEY}_shift"].iloc[0]) < 0.1


def test_a_noisy_array_is_not_a_selective_tissue():
    adata = noise(10)
    adata.X[0] += np.random.default_rng(1).normal(0, 1, adata.n_vars)
    adata.X[0, 0] += 12
    assert np.flatnonzero(run(adata)[0]).tolist() == [0]
    assert np.count_nonzero(run(adata, normalize=False)[0]) > 100


@pytest.mark.parametrize("n_tissues", [3, 4, 5, 7])
def test_equally_noisy_tissues_get_no_spread(n_tissues):
    adata = noise(n_tissues)
    run(adata)
    assert adata.obs[f"{KEY}_spread"].max() < 1.25


def test_replicates_that_disagree_make_no_call():
    adata = noise(24)
    adata.obs["region"] = np.arange(24) // 3
    adata.X[:3, 0] += 3
    adata.X[0, 1] += 9
    assert_array_equal(run(adata)[0, :2], [1, 0])


def test_repeats_from_one_donor_are_one_replicate():
    adata = so.datasets.simulate_tissues(n_tissues=6, n_replicates=3, n_genes=500)
    doubled = AnnData(np.repeat(adata.X, 2, axis=0))
    for column in ("subject", "region"):
        doubled.obs[column] = np.repeat(adata.obs[column].to_numpy(), 2)
    assert_array_equal(run(doubled), run(adata))
    assert_allclose(so.get.pvalues(doubled, KEY), so.get.pvalues(adata, KEY), rtol=1e-4)


@pytest.mark.parametrize("gaps", ["none", "samples", "values"])
def test_shared_donors_add_power(gaps):
    adata = so.datasets.simulate_tissues(n_tissues=8, n_replicates=5, fold=5, sd=0.8, correlation=0.9)
    rng = np.random.default_rng(0)
    if gaps == "samples":
        adata = adata[rng.random(adata.n_obs) < 0.75].copy()
    if gaps == "values":
        adata.X[rng.random(adata.shape) < 0.1] = np.nan
    recall, false_share = recall_and_false_share(adata)
    assert recall > max(0.75, recall_and_false_share(adata, subject=None)[0] + 0.2)
    assert false_share < 0.08


def test_a_donors_own_outlier_is_not_pinned_on_the_tissue_that_only_they_gave():
    adata = so.datasets.simulate_tissues(n_tissues=8, n_replicates=8, n_selective=0)
    region, first = adata.obs["region"], adata.obs["subject"] == adata.obs["subject"].iloc[0]
    adata.X[first.to_numpy(), :20] += 5
    adata = adata[(region != region.iloc[0]) | first].copy()
    assert not run(adata)[0, :20].any()
    assert (so.get.values(adata, KEY, "log2fc").iloc[0, :20].abs() < 1).mean() > 0.8


@pytest.mark.parametrize(
    ("options", "message"),
    [({"fdr": 0}, "fdr"), ({"min_fold": 0.5}, "fold change"), ({"subject": "donor"}, "donor")],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(StandoutError, match=message):
        run(noise(5), **options)


def test_markers_of_the_demo_panel():
    adata = so.datasets.tissues()
    so.tl.tissue_outliers(adata)
    found = set(so.get.hits(adata, KEY)[["symbol", "tissue"]].itertuples(index=False, name=None))
    assert found >= {("HAMP", "liver"), ("OTC", "liver"), ("GPA33", "colon"), ("GPM6B", "hippocampus")}


def test_markers_of_the_atlas(shared):
    adata = so.read(shared / "data" / "gse2361_ge2005.h5ad")
    so.tl.tissue_outliers(adata)
    first = so.get.hits(adata, KEY).groupby("symbol")["tissue"].first()
    assert list(first[["TG", "PRM1", "SFTPC"]]) == ["Thyroid", "Testis", "Lung"]
    assert first["ALB"].endswith("Liver")


def test_agrees_with_the_protein_atlas_classes(shared):
    adata = so.read(shared / "data" / "hpa_tissueenrich.h5ad")
    so.tl.tissue_outliers(adata)
    called = (adata.var[f"{KEY}_pattern"] != "none").groupby(adata.var["class"], observed=True).mean()
    assert called["Tissue-Enriched"] > 0.9
    assert called["Group-Enriched"] > 0.86
    assert called[["Expressed-In-All", "Mixed", "Not-Expressed"]].max() < 0.1
