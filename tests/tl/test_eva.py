import anndata
import numpy as np
import pytest
from builders import from_cube, noise_cube
from scipy import stats

import standout as so
from standout.methods.published.eva_pvalues import eva_pvalues

CONTROLS = {"group": "group", "reference": "control", "scale": "log2"}


def called(adata):
    return {(hit.subject, hit.gene, hit.direction) for hit in so.get.hits(adata, "eva").itertuples()}


def by_the_paper(cube, n_controls, top_sd, fold, n_sd):
    """The published steps, one value at a time."""
    cases = range(n_controls, len(cube))
    reference = cube[:n_controls] if n_controls else cube
    sd = np.nanstd(cube[n_controls:], axis=0, ddof=1)
    top = [set(np.argsort(-region)[: round(top_sd * len(region))]) for region in sd]
    found = set()
    for gene in set.intersection(*top):
        mean, spread = (
            np.nanmean(reference[..., gene], axis=0),
            np.nanstd(reference[..., gene], axis=0, ddof=1),
        )
        for subject in cases:
            has = ~np.isnan(cube[subject, :, gene])
            for direction, sign in (("up", 1), ("down", -1)):
                distance = sign * (cube[subject, :, gene] - mean)[has]
                if has.sum() >= 2 and (distance > np.maximum(np.log2(fold), n_sd * spread[has])).all():
                    found.add((f"s{subject:02}", f"g{gene}", direction))
    return found


@pytest.mark.parametrize("n_controls", [0, 6])
def test_calls_follow_the_published_steps(n_controls):
    cube = noise_cube(14, 3, 400, correlation=0.8, sd=np.random.default_rng(3).lognormal(-0.7, 0.6, 400))
    cube[np.random.default_rng(4).random(cube.shape) < 0.05] = np.nan
    cube[9, 0] = cube[10, :2] = np.nan
    adata = from_cube(cube, n_controls)
    so.tl.eva(adata, top_sd=0.2, fold=2, **(CONTROLS if n_controls else {"scale": "log2"}))
    expected = by_the_paper(cube, n_controls, 0.2, 2, 1.5)
    assert len(expected) > 20
    assert called(adata) == expected


@pytest.fixture
def cohort():
    cube = noise_cube(14, 2, 200)
    cube[8, :, 10] += 3
    cube[9, :, 20] -= 3
    cube[10, :, 30] += [3, -3]
    cube[11, 0, 40] += 3
    cube[12, :, 50] += 1.3
    return from_cube(cube, n_controls=6)


def test_only_large_and_consistent_changes_are_called(cohort):
    so.tl.eva(cohort, **CONTROLS)
    assert called(cohort) == {("s08", "g10", "up"), ("s09", "g20", "down")}
    assert cohort.var["eva_status"][["g10", "g30", "g50"]].tolist() == [
        "tested",
        "fails fold rule",
        "fails fold rule",
    ]
    left = so.get.filters(cohort)
    assert left.index.tolist() == [
        "all",
        "enough values",
        "present",
        "top SD",
        "fold rule",
        "SD rule",
        "confirmed",
    ]
    assert left.is_monotonic_decreasing
    assert left[["all", "confirmed"]].tolist() == [200, 2]


def test_table_1_has_every_subject_and_fdr_counts_every_pair(cohort):
    so.tl.eva(cohort, **CONTROLS)
    assert cohort.obsm["eva_pvalues"].shape == (28, 2)
    assert list(cohort.uns["eva"]["genes"]) == ["g10", "g20"]
    pvalues, qvalues = so.get.pvalues(cohort, "eva"), so.get.qvalues(cohort, "eva")
    assert pvalues.notna().sum().loc[lambda n: n > 0].to_dict() == {"g10": 14, "g20": 14}
    cases = pvalues.iloc[6:][["g10", "g20"]].to_numpy().ravel()
    expected = stats.false_discovery_control(np.r_[cases, np.ones(8 * 200 - 16)])[:16]
    np.testing.assert_allclose(qvalues.iloc[6:][["g10", "g20"]].to_numpy().ravel(), expected)
    assert qvalues.iloc[:6].isna().all(axis=None)


def test_confirming_regions_need_direction_and_sd_but_not_fold():
    cube = noise_cube(12, 4, 100, sd=0.05)
    cube[8, :, 1] += [3, 3, 1, 1]
    cube[9, :, 2] += [3, 3, 1, -1]
    adata = from_cube(cube, n_controls=6)
    so.tl.eva(adata, screen_regions=["r0", "r1"], **CONTROLS)
    assert called(adata) == {("s08", "g1", "up")}
    assert adata.var.loc["g2", "eva_status"] == "not confirmed"
    so.tl.eva(adata, screen_regions=["r0", "r1"], confirm_regions=["r2"], **CONTROLS)
    assert called(adata) == {("s08", "g1", "up"), ("s09", "g2", "up")}


def test_the_three_fullest_regions_screen_whatever_the_order_of_samples():
    cube = noise_cube(12, 6, 100, sd=0.05)
    cube[8, :, 1] += [1, 3, 3, 3, 1, 1]
    adata = from_cube(cube, n_controls=6)
    adata = adata[(adata.obs["region"] != "r0") | (adata.obs["subject"] != "s00")]
    for samples in (adata.copy(), adata[::-1].copy()):
        samples.obs["region"] = samples.obs["region"].astype(str)
        so.tl.eva(samples, **CONTROLS)
        assert so.get.parameters(samples, "eva")["screen_regions"] == ["r1", "r2", "r3"]
        assert called(samples) == {("s08", "g1", "up")}
    so.tl.eva(samples, screen_regions=samples.obs["region"].unique().tolist(), **CONTROLS)
    assert not called(samples)


@pytest.mark.parametrize("present_code", [1, 2])
def test_a_deleted_gene_passes_the_presence_filter(cohort, present_code):
    calls = np.full(cohort.shape, present_code, np.int8)
    calls[cohort.obs["subject"] == "s09", 20] = 0
    calls[cohort.obs["region"] == "r1", 10] = present_code - 1
    cohort.layers["call"] = calls
    so.tl.eva(cohort, present="call", **CONTROLS)
    assert called(cohort) == {("s09", "g20", "down")}
    assert cohort.var.loc["g10", "eva_status"] == "not present"


def test_a_detection_threshold_removes_dim_genes(cohort):
    so.tl.eva(cohort, detection_threshold=5.7, **CONTROLS)
    assert called(cohort) == {("s09", "g20", "down")}


def test_replicates_are_averaged(cohort):
    higher, lower = cohort.copy(), cohort.copy()
    higher.X, lower.X = cohort.X + 1, cohort.X - 1
    doubled = anndata.concat([higher, lower], index_unique="-")
    so.tl.eva(cohort, **CONTROLS)
    so.tl.eva(doubled, **CONTROLS)
    np.testing.assert_allclose(so.get.pvalues(doubled, "eva"), so.get.pvalues(cohort, "eva"), rtol=1e-8)


def test_no_hits_names_the_step(cohort, caplog):
    so.tl.eva(cohort, n_sd=100, **CONTROLS)
    assert "'SD rule' removed the last candidates (2)" in caplog.text
    assert so.get.hits(cohort, "eva").empty
    assert cohort.obsm["eva_pvalues"].shape == (28, 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"subject": "donor"}, "no column 'donor'.*'subject'"),
        ({"group": "group", "reference": "healthy"}, "no 'healthy'.*'control'"),
        ({"group": "group"}, "pass reference="),
        ({"group": "subject", "reference": "s00"}, "at least 3 subjects"),
        ({"region": "subject"}, "each subject has one"),
        ({"region": None}, "at least two regions"),
        ({"screen_regions": ["BA9"]}, "no 'BA9'"),
        ({"present": "calls"}, "no layer 'calls'"),
        ({"top_sd": 5}, "share of genes"),
        ({"pvalue": "paper"}, "'weakest', 'joint'"),
    ],
)
def test_bad_options_store_nothing(cohort, options, message):
    with pytest.raises(so.StandoutError, match=message):
        so.tl.eva(cohort, scale="log2", **options)
    assert not cohort.uns
    assert cohort.var.shape[1] == 0


def null_pvalues(n_reference, n_regions, correlation, kind, n_genes):
    cube = noise_cube(n_reference + 1, n_regions, n_genes, correlation)
    return eva_pvalues(cube, np.arange(n_reference + 1) > 0, kind)


@pytest.mark.parametrize("shape", [(6, 2), (9, 3), (9, 20)])
@pytest.mark.parametrize("correlation", [0, 0.3, 0.7])
def test_the_default_pvalue_is_valid(shape, correlation):
    pvalues = null_pvalues(*shape, correlation, "weakest", 1200)
    for level in (0.05, 0.01, 0.001):
        assert (pvalues < level).sum() <= stats.binom.ppf(0.999, pvalues.size, level)


@pytest.mark.parametrize(("shape", "prototype_rate"), [((6, 2), 0.2), ((9, 3), 0.46), ((9, 20), 1.0)])
def test_the_papers_joint_tail_is_not(shape, prototype_rate):
    weak, strong = (
        (null_pvalues(*shape, correlation, "joint", 4000 // shape[1])[0] < 0.05).mean()
        for correlation in (0, 0.7)
    )
    assert 0.1 < strong <= prototype_rate <= weak + 0.01


def test_pvalues_in_a_worked_case():
    reference = np.array([[1.0, 2], [2, 4], [3, 3], [6, 7]])
    cube = np.vstack([reference, [[13, 16]]])[:, :, None]
    is_reference = np.arange(5) < 4
    # Means 3 and 4; mean squares 9 between and 1/3 within: variances 13/3 and 1/3.
    law = stats.multivariate_t(shape=np.array([[14, 13], [13, 14]]) / 3, df=3)
    joint = 2 * law.cdf([-10, -12], maxpts=10**6, random_state=0)
    weakest = 2 * law.cdf(-10 / np.sqrt(1.25) * np.ones(2), maxpts=10**6, random_state=0)
    of_the_mean = stats.ttest_ind([14.5], reference.mean(axis=1)).pvalue
    assert eva_pvalues(cube, is_reference, "joint")[4, 0] == pytest.approx(joint, rel=1e-3)
    assert eva_pvalues(cube, is_reference, "weakest")[4, 0] == pytest.approx(
        max(weakest, of_the_mean), rel=1e-3
    )


def test_the_kidney_study_finds_a_woman_without_rps4y1(shared):
    adata = anndata.read_h5ad(shared / "data/gse781_kidney.h5ad")
    so.tl.eva(adata, present="call")
    assert ("P023", "201909_at", "down") in called(adata)
    assert set(adata.obs.loc[adata.obs["subject"] == "P023", "sex"]) == {"F"}
