"""What the subject test calls, in what order, and how a hit describes itself."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from subject_cohorts import cohort, cube, hits, read, recovery, run

import standout as so


def with_rare_genes(adata, genes, mean):
    cube(adata)[..., genes] = np.random.default_rng(1).poisson(mean, cube(adata)[..., genes].shape)
    return adata


@pytest.mark.parametrize("n_regions", [1, 3])
def test_power_does_not_depend_on_how_many_outliers_there_are(n_regions):
    recalls = [recovery(cohort(20, n_regions, 3000, n_outliers=n, fold=8))["recall"] for n in (30, 900)]
    assert min(recalls) > 0.85


@pytest.mark.parametrize("stray", [0, 1])
def test_a_gene_that_is_on_in_one_sample_is_called_beside_a_silent_region(stray):
    adata = cohort(8, 2, 800, counts=True)
    cube(adata)[..., 0] = 0
    cube(adata)[3, 0, 0], cube(adata)[5, 1, 0] = 400, stray
    assert run(adata, "pvalues", scale="counts")[3, 0] < 1e-8


def test_silent_regions_neither_hide_a_knock_out_nor_go_uncounted():
    adata = cohort(20, 6, counts=True)
    rng, genes = np.random.default_rng(0), np.arange(30)
    cube(adata)[:, 0, genes], cube(adata)[:, 1:, genes] = (
        rng.poisson(400, (20, 30)) * adata.obs["depth"].to_numpy()[::6, None] // 1,
        rng.poisson(0.3, (20, 5, 30)),
    )
    cube(adata)[genes % 20, :, genes] = 0
    found = hits(adata, scale="counts").query("gene <= 'gene0030'")
    assert len(found) == 30 and set(found["regions"]) == {"region1"}
    assert set(found["regions_supporting"]) == {1} and set(found["regions_observed"]) == {6}


def test_erratic_genes_of_few_reads_neither_hide_nor_outrank_real_changes():
    adata, rng = cohort(14, 1, 3000, counts=True), np.random.default_rng(0)
    adata.X[:, 1500:] = rng.poisson(np.exp(rng.normal(0, 1.2, (14, 1500)) + rng.uniform(-2, 1, 1500)))
    high = np.argsort(-adata.X.mean(axis=0))[:10]
    adata.X[np.arange(10), high] *= 30
    adata.X[:, -1] = 0
    adata.X[12, -1] = 6
    found = hits(adata, scale="counts")
    assert found["gene"].head(9).isin(adata.var_names[high]).all()
    assert adata.var_names[-1] not in found["gene"].tolist() and len(found) < 60


@pytest.mark.parametrize("bound", [np.minimum, np.maximum])
def test_ties_at_a_floor_or_ceiling_give_no_huge_statistic(bound):
    adata = cohort(40, 1)
    adata.X[:, 0] = 10
    adata.X[0, 0] = bound(9.7, 10.3)
    assert run(adata, "pvalues")[0, 0] > 0.01


def test_a_users_pseudocount_does_not_decide():
    adata = with_rare_genes(cohort(20, 1, counts=True, n_outliers=20, fold=16), slice(1000, None), 0.5)
    calls = [run(AnnData(np.log2(adata.X / 10 + c), obs=adata.obs)) for c in (1, 0.01)]
    assert calls[0].any() and np.array_equal(*calls)


def test_a_single_spike_is_no_subject_outlier_however_large():
    adata = cohort(correlation=0)
    cube(adata)[4, :, 0] = cube(adata)[:, :, 0].mean(axis=0) + np.array([30, 0, 0])
    assert not run(adata).any()


def test_spikes_that_meet_by_chance_in_a_gene_that_has_many_are_not_carriers():
    adata = cohort(30, 3, correlation=0)
    for subject, regions in enumerate([[0], [1], [2], [0], [1], [0, 1], [2]]):
        cube(adata)[subject, regions, 0] -= 6
    assert not run(adata)[:, 0].any()


def test_private_hits_lead_and_recurrent_ones_are_still_called():
    adata = cohort(30)
    cube(adata)[:5, :, 0] -= 6
    cube(adata)[9, :, 1] += 2.5
    found = hits(adata).query("gene <= 'gene0002'")
    assert (
        list(zip(found["gene"], found["kind"], strict=True))
        == [("gene0002", "private")] + [("gene0001", "recurrent")] * 5
    )


def test_a_noisy_subject_is_recognised_as_one_more_carrier():
    adata, rng = cohort(30, correlation=0.5, sd=0.2), np.random.default_rng(0)
    cube(adata)[4] += rng.normal(0, 0.4, adata.n_vars)
    cube(adata)[..., :20] = 8 + rng.normal(0, 0.15, (30, 1, 20)) + rng.normal(0, 0.15, (30, 3, 20))
    cube(adata)[:5, :, :20] -= 1.6
    called, pvalues = run(adata)[4, :20] == -1, read(adata, "pvalues")[4, :20]
    assert called.sum() >= 14 and (pvalues[called] > 0.001).any()


def test_carriers_of_common_variants_are_recurrent():
    adata, rng = cohort(60, 1, 3000), np.random.default_rng(0)
    adata.X[:, :1500] += rng.binomial(2, rng.uniform(0.05, 0.2, 1500), (60, 1500)) * rng.normal(0, 0.8, 1500)
    found = hits(adata)
    alone = found.drop_duplicates("gene", keep=False)
    assert (found["kind"] == "private").mean() < 0.15 and (alone["kind"] == "recurrent").any()


def test_losses_and_larger_changes_come_first():
    adata = cohort(30, 1)
    adata.X[:, :3] = 8 + np.linspace(-0.4, 0.4, 30)[:, None]
    adata.X[0, :3] = adata.X[1:, 0].mean() + np.array([3, -3, -8])
    assert list(hits(adata).query("gene <= 'gene0003'")["gene"]) == ["gene0003", "gene0002", "gene0001"]


@pytest.mark.parametrize("scale", ["counts", "linear", "log10"])
def test_observed_and_expected_are_in_the_units_of_the_input(scale):
    adata = cohort(30, 1, counts=True)
    adata.X[:, 0] = np.random.default_rng(0).poisson(1000 * adata.obs["depth"])
    adata.X[7, 0], expected = 50, 1000 * adata.obs["depth"].iloc[7]
    if scale != "counts":
        adata.X, expected = (adata.X + 1) / adata.obs[["depth"]].to_numpy(), 1000
    if scale == "log10":
        adata.X, expected = np.log10(adata.X), 3
    hit = hits(adata, scale=scale).iloc[0]
    assert hit["observed"] == pytest.approx(adata.X[7, 0], rel=1e-4)
    assert hit["expected"] == pytest.approx(expected, rel=0.1)


def test_a_case_is_not_judged_by_its_relatives_among_the_controls():
    adata = cohort(14, n_controls=12)
    adata.obs["family"] = np.where(adata.obs["subject"].cat.codes.isin([0, 1, 2, 3, 4, 13]), "A", "")
    cube(adata)[[0, 1, 2, 3, 4, 13], :, 0] -= 5
    design = {"group": "group", "reference": "control"}
    assert run(adata, **design)[13, 0] == 0
    assert run(adata, family="family", **design)[13, 0] == -1


def test_cases_show_how_noisy_a_gene_is_where_the_controls_missed_it():
    adata = cohort(26, n_controls=6, correlation=0)
    cube(adata)[6:, :, :100] += np.random.default_rng(0).normal(0, 0.7, (20, 3, 100))
    assert np.count_nonzero(run(adata, group="group", reference="control")) < 10


def test_cases_that_share_a_batch_inform_each_other():
    adata = cohort(33, 1, 2000, n_controls=30)
    adata.X[30:] += np.random.default_rng(0).normal(0, 1.5, adata.n_vars)
    adata.X[30, 0] -= 4
    calls = run(adata, group="group", reference="control")
    assert calls[30, 0] == -1 and np.count_nonzero(calls) <= 3


def test_a_samples_noise_may_depend_on_the_gene():
    adata, rng = cohort(40, 1, 4000), np.random.default_rng(0)
    adata.X[:, :2000] += rng.normal(0, 1, (40, 2000))
    adata.X[0] += rng.normal(0, 0.5, adata.n_vars)
    assert np.mean(run(adata, "pvalues")[0, 2000:] < 0.01) < 0.025


def test_a_gene_with_heavy_tails_asks_for_more():
    adata = cohort(100, 1)
    light, heavy = np.linspace(-1, 1, 99), np.sinh(3 * np.linspace(-1, 1, 99)) ** 3
    adata.X[:, :2] = 8 + 0.25 * np.vstack(
        [[5, 5], np.column_stack([light / light.std(), heavy / heavy.std()])]
    )
    light_p, heavy_p = run(adata, "pvalues")[0, :2]
    assert heavy_p > 3 * light_p


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [("l1000_4wells", 60, 786), ("colon_rna", 46, 1138), ("colon_rna_protein", 27, 494)],
)
def test_real_outliers_are_found_as_often_as_by_outsingle(shared, name, least, most):
    found = hits(so.read(shared / f"data/{name}.h5ad"))
    true = found.query("direction == 'down'").merge(
        pd.read_csv(shared / f"data/{name}.truth.csv")[["subject", "gene"]].drop_duplicates()
    )
    assert len(true) >= least and len(found) <= most


def test_the_subject_cases(shared):
    def case(folder, name="counts.tsv", **options):
        sheet = shared / "cases" / folder / "samples.csv"
        adata = so.read(sheet.with_name(name), samples=sheet if sheet.exists() else None)
        return run(adata, scale="counts", **options)

    for name in ("counts.tsv", "counts_one_more_read.tsv"):
        assert case("spike_beside_silent_region", name)[3, 0] == 1
    assert np.diag(case("erratic_genes_hide_rises", subject=None))[:10].sum() >= 8
    assert case("patients_batch_with_reference", group="group", reference="control")[0, 0] == -1


def test_carriers_that_only_the_residuals_show_do_not_mask_each_other():
    adata, rng = cohort(24, 2, correlation=0), np.random.default_rng(0)
    adata.X += rng.normal(size=(48, 4)) @ rng.normal(0, 1, (4, adata.n_vars))
    carriers, genes = rng.random((40, 24)).argsort()[:, :4], np.arange(40)[:, None]
    cube(adata)[carriers, :, genes] -= 3
    assert run(adata)[carriers, genes].mean() < -0.4


def test_a_subject_whose_samples_often_spike_needs_more_agreement():
    adata, rng = cohort(60, 2, 3000, correlation=0), np.random.default_rng(0)
    cube(adata)[0] += rng.choice([0, 3], (2, 3000), p=[0.985, 0.015])
    cube(adata)[..., :2] = 8 + np.linspace(-0.5, 0.5, 60)[:, None, None]
    cube(adata)[[0, 1], :, [0, 1]] = 10.5
    pvalues = run(adata, "pvalues")
    assert pvalues[0, 0] > 100 * pvalues[1, 1]


def test_zeros_that_chance_gives_a_shallow_library_are_no_losses():
    adata = cohort(30, 1, 3000, counts=True)
    adata.X[:, 2000:] = np.random.default_rng(0).poisson(np.linspace(1, 12, 1000), (30, 1000))
    adata.X *= 3
    assert np.count_nonzero(run(adata, scale="linear") < 0) <= 3


def test_values_cut_off_at_a_floor_make_no_calls():
    adata = cohort(30, 1, 3000)
    adata.X[:, 1500:] = np.maximum(np.random.default_rng(0).normal(-2.45, 0.25, (30, 1500)), -2)
    adata.X[:, 1500:] += np.linspace(0, 1, 1500)
    assert np.count_nonzero(run(adata)) <= 3


def test_a_trace_of_a_gene_that_is_all_but_off_is_no_outlier():
    adata, rng = cohort(20, 1), np.random.default_rng(0)
    adata.X = np.exp2(adata.X)
    adata.X[:, 1000:] = rng.lognormal(-4, 1.2, (20, 500))
    adata.X[:, 900:1000] = 0
    assert np.count_nonzero(run(adata, scale="linear")) <= 2


def test_falls_of_negative_binomial_counts_are_not_overrated():
    rng = np.random.default_rng(0)
    adata = AnnData(rng.negative_binomial(6, 6 / (6 + rng.uniform(500, 5000, 4000)), (60, 4000)))
    assert np.mean(run(adata, "score", subject=None, scale="counts") < -3.48) < 2 * 2.5e-4
