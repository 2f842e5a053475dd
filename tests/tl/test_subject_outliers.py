import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import stats
from subject_cohorts import KEY, assert_calibrated, cohort, cube, read, recovery, run

import standout as so
from standout.errors import StandoutError


def assert_weighted_fdr(adata, genes):
    pvalues, weights = (
        read(adata, "pvalues")[:, genes].astype(float),
        adata.var[f"{KEY}_weight"].to_numpy()[genes],
    )
    assert weights.mean() == pytest.approx(1)
    expected = stats.false_discovery_control(np.minimum(pvalues / weights, 1), axis=None)
    np.testing.assert_allclose(
        read(adata, "qvalues")[:, genes].ravel(), np.maximum(expected, pvalues.ravel()), rtol=1e-5
    )


@pytest.mark.parametrize("correlation", [0, 0.7, (0, 0.7)])
@pytest.mark.parametrize("shape", [(8, 2, 12_000), (9, 20, 8000), (40, 4, 3000), (30, 1, 4000)])
def test_null_pvalues_are_calibrated(shape, correlation):
    adata = cohort(*shape, correlation=correlation)
    assert_calibrated(run(adata, "pvalues"))
    assert len(so.get.hits(adata, KEY)) <= 2


@pytest.mark.parametrize(
    ("design", "options"),
    [
        ({"n_factors": 3}, {}),
        ({"missing": 0.3}, {}),
        ({"n_controls": 6}, {"group": "group", "reference": "control"}),
        ({"counts": True, "n_factors": 2}, {"scale": "counts"}),
    ],
)
def test_harder_nulls_are_calibrated(design, options):
    assert_calibrated(run(cohort(14, 3, 8000, **design), "pvalues", **options))


def test_heavy_tails_of_single_samples_are_learnt_rather_than_called():
    adata = cohort(30, 2, 5000, correlation=0)
    adata.X += 0.3 * np.random.default_rng(0).standard_t(3, adata.shape)
    assert np.count_nonzero(run(adata)) <= 3


@pytest.mark.parametrize("n_regions", [1, 3])
@pytest.mark.parametrize("step", [0.25, 1])
def test_a_step_of_rounding_is_not_an_outlier(step, n_regions):
    adata = cohort(20, n_regions, 3000)
    cube(adata)[0, :, :3] += 8
    adata.X = np.round(adata.X / step) * step
    calls = run(adata)
    assert (calls[0, :3] == 1).all() and np.count_nonzero(calls) <= 5


def test_strong_factors_in_few_subjects_keep_the_calibration():
    adata = cohort(8, 2, 20_000)
    rng = np.random.default_rng(0)
    adata.X += rng.normal(size=(16, 5)) @ rng.normal(0, 0.3, (5, adata.n_vars))
    assert_calibrated(run(adata, "pvalues"))


def test_strong_factors_in_counts_make_no_calls():
    rng = np.random.default_rng(0)
    mean = rng.lognormal(5, 1.2, 3000) * np.exp(rng.normal(size=(100, 3)) @ rng.normal(0, 0.45, (3, 3000)))
    adata = AnnData(rng.negative_binomial(60, 60 / (60 + mean)))
    assert np.count_nonzero(run(adata, subject=None, scale="counts")) <= 2


def test_many_rare_genes_do_not_spoil_the_prior_of_the_others():
    rng = np.random.default_rng(0)
    mean, size = np.tile(rng.lognormal(1, 2.2, 8000), (12, 1)), rng.lognormal(2.7, 0.9, 8000)
    planted = np.flatnonzero(mean[0] > 100)[:40]
    mean[0, planted] *= 8
    adata = AnnData(rng.negative_binomial(size, size / (size + mean)))
    calls = run(adata, subject=None, scale="counts")
    assert adata.uns[KEY]["df"] < 30
    assert np.count_nonzero(calls[0, planted]) >= max(15, 0.9 * np.count_nonzero(calls))


def test_one_gene_gives_the_textbook_leave_one_out_t_test():
    values = 8 + np.append(1.8, np.linspace(-1, 1, 14))
    expected = [stats.ttest_ind([value], np.delete(values, i)).pvalue for i, value in enumerate(values)]
    found = run(AnnData(values[:, None]), "pvalues", subject=None)[:, 0]
    np.testing.assert_allclose(found, expected, rtol=0.05)


def test_a_hit_describes_itself():
    adata = cohort(correlation=0)
    cube(adata)[4, :, 7] -= 3
    adata = adata[adata.obs_names != "subject05_region2"].copy()
    run(adata)
    hit = so.get.hits(adata, KEY).iloc[0]
    assert (hit["gene"], hit["subject"], hit["direction"]) == ("gene0008", "subject05", "down")
    assert (hit["regions_supporting"], hit["regions_observed"]) == (2, 2)
    assert hit["log2fc"] == pytest.approx(-3, abs=0.5)
    pvalues = read(adata, "pvalues")
    np.testing.assert_allclose(2 * stats.norm.sf(np.abs(read(adata, "score"))), pvalues, rtol=2e-3)
    assert_weighted_fdr(adata, slice(None))


@pytest.mark.parametrize("n_subjects", [20, 320])
def test_hidden_factors_are_counted_and_removed_without_absorbing_outliers(n_subjects):
    adata = cohort(n_subjects, 2, n_outliers=30, fold=4, sd=0.2, correlation=0)
    rng = np.random.default_rng(1)
    adata.X += rng.normal(size=(adata.n_obs, 3)) @ rng.normal(0, 0.6, (3, adata.n_vars))
    assert recovery(adata, n_factors=0)["recall"] < 0.4
    found = recovery(adata)
    assert found["recall"] > 0.8 and found["false_share"] < 0.2
    assert all(3 <= count <= 3 + n_subjects / 30 for count in adata.uns[KEY]["hidden_factors"])
    truth = adata.layers["truth"]
    assert np.median((adata.layers[f"{KEY}_log2fc"] * truth)[truth != 0]) == pytest.approx(2, abs=0.15)


def test_noise_has_no_hidden_factors_unless_asked():
    adata = cohort(correlation=0)
    run(adata)
    assert not adata.uns[KEY]["hidden_factors"].any()
    run(adata, n_factors=2)
    assert list(adata.uns[KEY]["hidden_factors"]) == [2, 2, 2]


def test_a_batch_is_not_taken_for_carriers():
    adata = cohort(30)
    cube(adata)[:8, :, :300] += np.random.default_rng(0).normal(0, 2, 300)
    assert np.count_nonzero(run(adata)) <= 8


def test_a_batch_that_moves_few_genes_far_is_removed():
    adata = cohort(30, 1, 3000)
    cube(adata)[:6, :, :150] += np.random.default_rng(0).normal(0, 2, 150)
    assert np.count_nonzero(run(adata)) <= 20


def test_a_panel_of_25_genes():
    adata = cohort(n_genes=25, n_outliers=3, fold=8, n_factors=1)
    found = recovery(adata)
    assert found["recall"] == 1 and found["calls"] <= 4
    assert not adata.obs[f"{KEY}_odd_sample"].any()


@pytest.mark.parametrize(("n_subjects", "n_carriers"), [(8, 2), (12, 4), (30, 5), (90, 20)])
def test_carriers_do_not_mask_each_other(n_subjects, n_carriers):
    adata = cohort(n_subjects, n_factors=2)
    cube(adata)[:n_carriers, :, :3] -= 5
    calls = run(adata)
    assert (calls[:n_carriers, :3] == -1).all() and not calls[n_carriers:, :3].any()


def test_opposite_outliers_do_not_mask_each_other():
    adata = cohort(10)
    cube(adata)[:2, :, 0] += [[4], [-4]]
    assert list(run(adata)[:3, 0]) == [1, -1, 0]


def test_one_bad_value_makes_no_call():
    adata = cohort()
    genes = np.arange(100)
    cube(adata)[genes % 20, genes % 3, genes] += 8
    assert np.count_nonzero(run(adata)) <= 1


def test_a_single_region_is_believed_only_as_far_as_single_values_can_be():
    adata = cohort()
    cube(adata)[0, 1:] = np.nan
    cube(adata)[0, 0, 0] += 6
    assert run(adata)[0, 0] == 1 and read(adata, "regions_observed")[0, 0] == 1
    genes = np.arange(1, 100)
    cube(adata)[1 + genes % 19, genes % 3, genes] += 8
    assert run(adata)[0, 0] == 0


@pytest.mark.parametrize("n_regions", [1, 3])
@pytest.mark.parametrize("form", ["counts", "fractional", "tpm"])
def test_knock_outs_and_genes_on_in_one_subject(form, n_regions):
    adata = cohort(12, n_regions, counts=True)
    rng, counts = np.random.default_rng(0), cube(adata)
    counts[..., 1000:] = rng.poisson(rng.gamma(0.5, 1, 500), counts[..., 1000:].shape)
    high = np.argsort(counts.mean(axis=(0, 1)))[-100]
    counts[3, :, high] = 0
    counts[..., -2:] = 0
    counts[5, :, -1], counts[6, 0, -2] = 300, 2
    if form == "fractional":
        adata.X *= rng.uniform(0.97, 1, adata.shape)
    if form == "tpm":
        adata.X *= 2e5 / adata.X.sum(axis=1, keepdims=True)
    calls = run(adata, scale="linear" if form == "tpm" else "counts")
    assert (calls[3, high], calls[5, -1], calls[6, -2]) == (-1, 1, 0)
    assert np.count_nonzero(calls) <= 4


def test_a_zero_weighs_by_the_count_expected():
    adata = cohort(30, 1, counts=True)
    adata.X[:, :2] = np.random.default_rng(0).poisson(np.outer(adata.obs["depth"], [3, 300]))
    adata.X[0, :2] = 0
    low, high = run(adata, "pvalues", scale="counts")[0, :2]
    assert low > 0.005 and high < 1e-10


def test_regions_of_very_unequal_depth_and_level():
    adata = cohort(15, 4, 4000, counts=True)
    rng = np.random.default_rng(0)
    level = np.minimum(rng.lognormal(-1, 2, (4, adata.n_vars)), 1)
    depth = np.minimum(rng.lognormal(-1.5, 1, (15, 4, 1)), 1)
    cube(adata)[:] = rng.binomial(cube(adata).astype(int), level * depth)
    assert 0.003 < np.mean(run(adata, "pvalues", scale="counts") < 0.01) < 0.015
    assert np.count_nonzero(read(adata, "calls")) <= 3


def test_a_small_noisy_region_of_other_subjects_is_not_called():
    adata = cohort(18, 1, 4000)
    adata.obs["region"] = ["large"] * 13 + ["small"] * 5
    adata.X[13:, :400] += np.random.default_rng(0).normal(0, 3, (5, 400))
    assert np.count_nonzero(run(adata)) <= 3


@pytest.fixture
def with_covariates():
    """Gene 0 follows age and gene 1 sex, and subject 2 is an outlier in both."""
    adata = cohort(24, n_genes=300)
    codes = adata.obs["subject"].cat.codes.to_numpy()
    adata.obs["age"] = np.random.default_rng(0).uniform(20, 80, 24)[codes]
    adata.obs["sex"] = np.where(codes % 2, "f", "m")
    adata.X[:, 0] += adata.obs["age"].to_numpy() / 8
    adata.X[:, 1] += 5 * (codes % 2)
    cube(adata)[2, :, :2] += 3
    return adata


def test_covariates_are_removed(with_covariates):
    assert not run(with_covariates)[:, :2].any()
    calls = run(with_covariates, covariates=["age", "sex"])[:, :2]
    assert calls[2].all() and np.count_nonzero(calls) == 2


def test_collinear_and_constant_covariates_change_nothing(with_covariates):
    expected = run(with_covariates, "score", covariates=["age", "sex"])
    obs = with_covariates.obs
    obs["months"], obs["is_male"], obs["site"] = 12 * obs["age"], obs["sex"] == "m", 1
    found = run(with_covariates, "score", covariates=["age", "sex", "months", "is_male", "site", "region"])
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_a_subject_alone_in_its_category_is_not_tested(with_covariates, caplog):
    with_covariates.obs["site"] = np.where(with_covariates.obs["subject"] == "subject01", "far", "near")
    pvalues = run(with_covariates, "pvalues", covariates="site")
    assert np.isnan(pvalues[0]).all() and not np.isnan(pvalues[1:]).any()
    assert "subject01_region1" in caplog.text


def test_cases_are_not_tested_against_a_lone_control_of_their_category():
    adata = cohort(n_controls=10, n_genes=100)
    adata.obs["rare"] = adata.obs["subject"].isin(["subject01", "subject20"])
    pvalues = run(adata, "pvalues", covariates="rare", group="group", reference="control")
    assert list(np.flatnonzero(np.isnan(pvalues).any(axis=1))) == [0, 19]


def test_a_region_with_two_subjects_is_left_out():
    adata = cohort(n_genes=100)
    adata = adata[(adata.obs["region"] != "region3") | (adata.obs["subject"].cat.codes < 2)].copy()
    assert (run(adata, "regions_observed") == 2).all()


def test_a_control_group_reveals_what_all_cases_share():
    adata = cohort(n_controls=10)
    cube(adata)[10:, :, 0] += 5
    assert not run(adata)[:, 0].any()
    assert list(run(adata, group="group", reference="control")[:, 0]) == [0] * 10 + [1] * 10


def test_bad_values_that_only_the_cases_have_are_learnt_from_them():
    adata, rng = cohort(40, 2, 3000, n_controls=14, n_outliers=150, fold=8), np.random.default_rng(0)
    clean = np.flatnonzero(~adata.layers["truth"].any(axis=0))[:200]
    cases = rng.integers(14, 40, len(clean))
    cube(adata)[cases, rng.integers(2, size=len(clean)), clean] += rng.choice([-4, 4], len(clean))
    calls = run(adata, group="group", reference="control")
    assert (
        np.count_nonzero(calls[cases, clean]) <= 0.05 * np.count_nonzero(calls)
        and calls.any(axis=0).sum() > 100
    )


def test_relatives_are_left_out_together():
    adata = cohort(12)
    adata.obs["family"] = np.maximum(adata.obs["subject"].cat.codes, 4)
    cube(adata)[:5, :, 0] -= 5
    assert not run(adata)[:, 0].any()
    assert list(run(adata, family="family")[:6, 0]) == [-1] * 5 + [0]


@pytest.mark.parametrize("blank", [None, " "])
def test_a_blank_family_is_a_family_of_one(blank):
    adata = cohort(n_genes=200)
    subjects = adata.obs["subject"].astype(str)
    siblings = subjects.isin(["subject01", "subject02"])
    adata.obs["named"] = subjects.mask(siblings, "A")
    adata.obs["sparse"] = pd.Categorical(np.where(siblings, "A", blank))
    named = run(adata, "pvalues", family="named")
    np.testing.assert_allclose(run(adata, "pvalues", family="sparse"), named, rtol=1e-3)


def test_more_factors_than_subjects_are_warned_of(caplog):
    run(cohort(7, 2, 200), n_factors=99)
    assert "too few subjects or genes for n_factors=99" in caplog.text


def test_relatives_who_resemble_each_other_keep_the_calibration():
    adata = cohort(24, n_genes=4000)
    adata.obs["family"] = families = adata.obs["subject"].cat.codes // 3
    adata.X += np.random.default_rng(0).normal(0, adata.var["sd"], (8, adata.n_vars))[families]
    assert_calibrated(run(adata, "pvalues", family="family"))
    assert (adata.obs[f"{KEY}_swap_with"] == "").all()


def test_candidates_limit_the_fdr_but_not_the_pvalues(caplog):
    adata = cohort(n_outliers=15)
    adata.var["symbol"] = [f"SYM{number}" for number in range(adata.n_vars)]
    everywhere = run(adata, "pvalues")
    qvalues = run(adata, "qvalues", candidates=["gene0001", "sym1", "NOPE"])
    np.testing.assert_array_equal(read(adata, "pvalues"), everywhere)
    assert_weighted_fdr(adata, slice(2))
    assert np.isnan(qvalues[:, 2:]).all() and not read(adata, "calls")[:, 2:].any()
    assert "'NOPE'" in caplog.text


def test_the_detectable_fold_is_called_about_four_times_in_five():
    adata = cohort(n_genes=4000, n_outliers=100, fold=16)
    run(adata)
    folds = adata.var[f"{KEY}_detectable_fold"].to_numpy()
    assert adata.uns[KEY]["detectable_fold"] == np.median(folds)
    genes = np.flatnonzero(~adata.layers["truth"].any(axis=0))[:60]
    cube(adata)[genes % 20, :, genes] += np.log2(folds[genes])[:, None]
    assert 0.65 < run(adata)[genes % 20, genes].mean() < 0.97


def test_sketches_show_the_correlation_that_correction_removes():
    adata = cohort(n_regions=1, n_factors=1, sd=0.3)
    run(adata)
    standard = stats.zscore(adata.X)
    before, after = (np.corrcoef(adata.obsm[f"{KEY}_{stage}"]) - np.eye(20) for stage in ("before", "after"))
    assert np.abs(before + np.eye(20) - np.corrcoef(standard)).mean() < 0.07
    assert np.abs(after).mean() < np.abs(before).mean() / 2


@pytest.mark.parametrize("counts", [False, True])
def test_order_and_names_of_genes_do_not_matter(counts):
    adata = cohort(12, n_genes=5000, n_outliers=40, n_factors=2, missing=0.2, counts=counts)
    rng = np.random.default_rng(0)
    samples, genes = rng.permutation(adata.n_obs), rng.permutation(adata.n_vars)
    shuffled = AnnData(adata.X[samples][:, genes], obs=adata.obs.iloc[samples])
    scale = "counts" if counts else "log2"
    np.testing.assert_allclose(
        run(shuffled, "score", scale=scale), run(adata, "score", scale=scale)[:, genes], atol=3e-3
    )
    np.testing.assert_array_equal(read(shuffled, "calls"), read(adata, "calls")[:, genes])


def test_order_does_not_matter_when_each_sample_is_a_subject():
    adata = cohort(12, 1, 5000)
    expected = run(adata, "score", subject=None)
    np.testing.assert_allclose(run(adata[::-1].copy(), "score", subject=None)[::-1], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fdr": 5}, "fdr must be"),
        ({"n_factors": 1.5}, "n_factors must be"),
        ({"covariates": ["height"]}, "no column 'height'"),
        ({"covariates": ["gappy"]}, "'gappy' has no value for samples 'subject01_region1'"),
        ({"covariates": ["subject"]}, "No sample can be tested"),
        ({"covariates": ["group"], "group": "group", "reference": "control"}, "outside the reference"),
        ({"family": "clan"}, "largest family"),
        ({"family": "region"}, "one value of"),
        ({"candidates": ["NOPE"]}, "None of the candidates"),
        ({"candidates": []}, "None of the candidates"),
    ],
)
def test_bad_options_are_explained(options, message):
    adata = cohort(n_genes=50, n_controls=8)
    adata.obs["clan"] = "one"
    adata.obs["gappy"] = pd.array([None, *range(1, adata.n_obs)], "Int64")
    with pytest.raises(StandoutError, match=message):
        run(adata, **options)
    assert KEY not in adata.uns


def test_absent_genes_in_the_autism_cohort(shared):
    adata = so.read(shared / "data/gse28521_autism.h5ad")
    run(adata)
    hits = so.get.hits(adata, KEY)
    absent = hits[hits["symbol"] == "GSTT1"]
    assert list(absent["direction"]) == ["down"] * 5 and set(absent["kind"]) == {"recurrent"}
    assert "RPS4Y1" not in hits.loc[hits["log2fc"] < -2, "symbol"].tolist()
    assert (adata.obs[f"{KEY}_swap_with"] == "").all()


def test_half_the_misses_of_median_z_on_real_noise():
    planted = so.datasets.plant(so.datasets.flu(), fold=1.5, scale="log2")
    run(planted)
    for share in (0, 0.15, 0.3):
        so.tl.median_z(planted, n_factors=share, scale="log2", key_added=f"z{share}")
    scores = so.tl.compare_methods(planted)
    assert scores.loc[KEY, "missed"] <= scores["missed"].drop(KEY).min() / 2
    assert scores.loc[KEY, "recall"] > 0.5 and scores.loc[KEY, "false_share"] < 0.1


def test_cases_that_are_like_their_controls_are_seldom_called(shared):
    adata = so.read(shared / "data" / "gse28521_autism.h5ad")
    adata = adata[:, ~np.isnan(adata.X).any(axis=0)].copy()
    adata.obs["group"] = np.where(adata.obs["subject"].astype("category").cat.codes % 4, "case", "control")
    design = {"group": "group", "reference": "control"}
    runs = [
        recovery(so.datasets.plant(adata, scale="log2", seed=seed, **design), **design) for seed in range(3)
    ]
    assert np.mean([found["false_share"] for found in runs]) < 0.25


def normalised_reads(form, n_genes=8000):
    """Genes that pass a usual filter, in 20 samples of unequal depth, with no outlier."""
    rng = np.random.default_rng(0)
    length = rng.lognormal(0, 0.8, n_genes) if form == "tpm" else 1
    rates = rng.lognormal(2, 2, n_genes) * length * rng.lognormal(0, 0.5, (20, 1))
    reads = rng.poisson(rates * rng.lognormal(0, 0.2, rates.shape))
    if form == "voom":
        values = np.log2((reads + 0.5) / (reads.sum(axis=1, keepdims=True) + 1) * 1e6)
    else:
        values = reads / length / (reads / length).sum(axis=1, keepdims=True) * 1e6
    return AnnData(values[:, np.median(reads / length, axis=0) > 8])


@pytest.mark.parametrize(("form", "scale"), [("cpm", "linear"), ("tpm", "linear"), ("voom", "log2")])
def test_few_reads_make_no_calls_in_filtered_and_normalised_values(form, scale):
    assert np.count_nonzero(run(normalised_reads(form), subject=None, scale=scale)) <= 3


def test_the_background_of_an_array_makes_few_falls_in_absent_probes(shared):
    adata = so.read(shared / "data/gse781_kidney.h5ad")
    adata = adata[adata.obs["region"] == "normal_kidney"].copy()
    is_absent = np.mean(adata.layers["call"] == 0, axis=0) > 0.5
    assert np.count_nonzero(run(adata, scale="linear")[:, is_absent]) < 25


def test_additive_noise_makes_no_calls():
    rng = np.random.default_rng(0)
    signal = rng.lognormal(5.5, 2, 6000) * rng.lognormal(0, 0.2, (20, 6000))
    values = np.abs(signal + rng.normal(0, 60, signal.shape))
    assert np.count_nonzero(run(AnnData(values), subject=None, scale="linear")) <= 5


def test_many_real_losses_are_not_taken_for_few_reads():
    adata = cohort(20, 1, 4000, sd=0.6)
    adata.X, genes = np.exp2(adata.X), np.arange(200)
    adata.X[genes % 20, genes] = 0
    assert np.mean(run(adata, scale="linear")[genes % 20, genes] == -1) > 0.9


@pytest.mark.parametrize(
    ("form", "scale"),
    [
        (lambda cpm: cpm / 100, "linear"),
        (lambda cpm: cpm / 1e7, "linear"),
        (lambda cpm: np.log1p(cpm / 100), "log"),
    ],
)
def test_smaller_units_give_the_calls_of_cpm(form, scale):
    rng = np.random.default_rng(0)
    rates = rng.lognormal(3, 2, 12_000) * rng.lognormal(0, 0.15, (16, 12_000))
    genes = np.flatnonzero((rates[0] > 100) & (rates[0] < 500))[:48]
    rates[np.arange(48) % 16, genes] /= 6
    adata, counts = cohort(16, 1, 12_000), rng.poisson(rates)
    cpm = counts / counts.sum(axis=1, keepdims=True) * 1e6
    adata.X = form(cpm)
    calls = run(adata, scale=scale)
    assert (calls[np.arange(48) % 16, genes] == -1).mean() > 0.9
    assert np.count_nonzero(calls) < 55
    top = so.get.hits(adata, KEY).iloc[0]
    given = adata[adata.obs["subject"] == top["subject"], top["gene"]].X.item()
    assert top["observed"] == pytest.approx(given, rel=1e-3)


def test_the_last_decimal_of_ratios_is_not_taken_for_a_read():
    adata = cohort(16, 1)
    ratios = 2 ** np.random.default_rng(0).normal(0, np.geomspace(0.1, 1.2, adata.n_vars), adata.shape)
    ratios[np.arange(16), np.arange(300, 316)] /= 3
    found = []
    for decimals in (6, 2):
        adata.X = np.maximum(ratios, 0.15).round(decimals)
        found.append(run(adata, "score", scale="linear")[np.arange(16), np.arange(300, 316)])
    np.testing.assert_allclose(*found, rtol=0.06)
