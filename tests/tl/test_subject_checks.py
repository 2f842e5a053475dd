"""Odd, swapped and untested samples."""

import numpy as np
import pytest
from anndata import AnnData
from subject_cohorts import KEY, cohort, cube, read, run

import standout as so


@pytest.mark.parametrize("n_regions", [1, 3])
@pytest.mark.parametrize(("share", "sd"), [(1, 1), (0.1, 3), (0.06, 3)])
def test_an_odd_sample_is_flagged_instead_of_called(n_regions, share, sd):
    adata = cohort(n_regions=n_regions, n_genes=4000, n_factors=2)
    n_genes = int(share * adata.n_vars)
    adata.X[6, :n_genes] += np.random.default_rng(0).normal(0, sd, n_genes)
    assert np.count_nonzero(run(adata)) <= 5
    assert list(np.flatnonzero(adata.obs[f"{KEY}_odd_sample"])) == [6]
    assert read(adata, "regions_observed")[6 // n_regions].max() == max(n_regions - 1, 1)
    assert run(adata, "regions_observed", exclude_flagged=False).min() == n_regions


@pytest.mark.parametrize("n_regions", [1, 3])
def test_a_subject_with_many_outliers_keeps_them(n_regions):
    adata = cohort(n_regions=n_regions, n_genes=1000)
    cube(adata)[0, :, :50] += 3
    assert run(adata)[0, :50].sum() >= 42


def swaps(adata):
    partners = adata.obs[f"{KEY}_swap_with"]
    return partners[partners != ""].to_dict()


def test_swapped_samples_name_each_other():
    adata = cohort(n_factors=2)
    run(adata)
    assert not swaps(adata)
    cube(adata)[[2, 9], 1] = cube(adata)[[9, 2], 1]
    run(adata)
    assert swaps(adata) == {"subject03_region2": "subject10", "subject10_region2": "subject03"}


def test_no_swaps_are_claimed_where_subjects_cannot_be_recognised():
    adata = cohort(correlation=0)
    run(adata)
    assert not swaps(adata) and adata.obs[f"{KEY}_swap_score"].isna().all()


def test_a_swap_in_real_data():
    adata = so.datasets.flu()
    first, second = np.flatnonzero(adata.obs["region"] == adata.obs["region"].iloc[0])[[1, 6]]
    values = adata.X.copy()
    values[[first, second]] = values[[second, first]]
    adata.X = values
    run(adata)
    names, subjects = adata.obs_names, adata.obs["subject"].to_numpy()
    assert swaps(adata) == {names[first]: subjects[second], names[second]: subjects[first]}


def test_a_partner_with_three_regions_says_which_of_two_is_at_fault():
    adata = cohort(correlation=0.6)
    cube(adata)[[2, 9], 1] = cube(adata)[[9, 2], 1]
    adata = adata[adata.obs_names != "subject03_region3"].copy()
    run(adata)
    assert swaps(adata) == {"subject03_region2": "subject10", "subject10_region2": "subject03"}


def test_subjects_are_known_by_the_few_genes_that_their_regions_share():
    rng = np.random.default_rng(0)
    adata = cohort(300, 2, 200, correlation=0)
    # The same genotype raises a gene in one tissue and may lower it in the other.
    cube(adata)[..., :60] += rng.binomial(2, 0.5, (300, 1, 60)) * rng.choice([-1.0, 1.0], (2, 60))
    cube(adata)[[4, 7], 1] = cube(adata)[[7, 4], 1]
    run(adata)
    assert {name.split("_")[0] for name in swaps(adata)} == {"subject005", "subject008"}


@pytest.mark.parametrize("seed", range(3))
def test_shallow_samples_are_not_swaps(seed):
    adata, rng = cohort(30, 3, 2000, counts=True, n_factors=3, seed=seed), np.random.default_rng(seed)
    adata.X = rng.binomial(adata.X.astype(int), 10 ** rng.uniform(-2.5, 0, (adata.n_obs, 1))).astype(
        np.float32
    )
    run(adata, scale="counts")
    assert not swaps(adata)


def test_the_published_swaps_among_500_mice(shared):
    adata = so.read(shared / "data/lineup2_mice.h5ad")
    run(adata, scale="log10")
    samples = so.get.samples(adata, KEY)
    pairs = set(samples.loc[samples["swap_with"] != "", ["subject", "swap_with"]].itertuples(index=False))
    published = {("Mouse3598", "Mouse3599"), ("Mouse3655", "Mouse3659")}
    assert pairs == published | {pair[::-1] for pair in published}
    assert samples["odd_sample"].sum() <= 1


def test_a_swap_of_two_frontal_samples_costs_no_third(shared):
    adata = so.read(shared / "data/gse28521_autism.h5ad")
    frontal = np.flatnonzero(adata.obs["region"].str.startswith("frontal"))
    frontal = frontal[
        adata.obs["subject"].map(adata.obs["subject"].value_counts()).astype(int).iloc[frontal] > 1
    ]
    has_three = (
        adata.obs["subject"]
        .isin(adata.obs.loc[adata.obs["region"] == "cerebellum", "subject"])
        .to_numpy()[frontal]
    )
    for pair in zip(frontal[has_three][:4], frontal[~has_three], strict=False):
        pair = np.array(pair)
        swapped = AnnData(adata.X.copy(), obs=adata.obs.copy())
        swapped.X[pair] = adata.X[pair[::-1]]
        run(swapped)
        left_out = swapped.obs.index[swapped.obs[f"{KEY}_left_out"] != ""]
        assert set(left_out) == set(adata.obs_names[pair])


def test_an_untested_subject_has_no_burden_and_the_cause_is_named(caplog):
    adata = cohort(n_controls=12, n_genes=300)
    adata.obs["site"] = np.where(adata.obs["subject"] == "subject20", "far", "near")
    run(adata, covariates=["site"], group="group", reference="control")
    samples = so.get.samples(adata, KEY).groupby("subject", observed=True).first()
    assert list(samples.index[samples["burden"].isna()]) == ["subject20"]
    assert "site = 'far'" in samples.loc["subject20", "left_out"]
    assert "not tested at all: 'subject20'" in caplog.text


@pytest.mark.parametrize("options", [{}, {"group": "group", "reference": "control"}])
@pytest.mark.parametrize("n_regions", [1, 2])
def test_a_lone_patient_from_another_laboratory_is_tested_with_its_own_noise(n_regions, options):
    adata = cohort(25, n_regions, 3000, n_controls=24, n_factors=2)
    cube(adata)[-1] += np.random.default_rng(0).normal(0.5, 1, adata.n_vars)
    cube(adata)[-1, :, 0] -= 10
    calls = run(adata, **options)
    assert calls[-1, 0] == -1 and np.count_nonzero(calls) <= 3
    assert 0.03 < np.mean(read(adata, "pvalues")[-1] < 0.05) < 0.07
    assert adata.obs[f"{KEY}_odd_sample"].iloc[-1]


@pytest.mark.parametrize("n_names", [2, 3])
def test_one_sample_under_several_names_is_one_family(n_names, caplog, tmp_path):
    adata = cohort(12, 1, counts=True, n_factors=2)
    adata.X[1:n_names] = adata.X[0]
    found = run(adata, "pvalues", scale="counts")
    assert "all but equal another subject's" in caplog.text
    assert (so.get.samples(adata, KEY)["copy_of"] != "").sum() == n_names
    so.report.write(adata, tmp_path / "report.html")
    assert "All but equals a sample of" in (tmp_path / "report.html").read_text(encoding="utf-8")
    adata.obs["family"] = np.where(np.arange(12) < n_names, "F", "")
    np.testing.assert_allclose(found, run(adata, "pvalues", scale="counts", family="family"), rtol=1e-3)


def test_two_samples_of_a_far_batch_are_no_copies():
    adata = cohort(12, 1)
    adata.X[:2] += np.random.default_rng(0).normal(0, 0.8, adata.n_vars)
    run(adata)
    assert "copy_of" not in so.get.samples(adata, KEY)
