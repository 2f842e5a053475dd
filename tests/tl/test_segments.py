import matplotlib
import numpy as np
import pandas as pd
import pytest
from genome_cohort import placed_cohort, shift
from scipy import sparse, stats

import standout as so
from standout.methods.genomic.background import predict
from standout.methods.genomic.scan import centred, normal_scores

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def scan(adata, **options):
    so.tl.segments(adata, **{"scale": "log2", **options})
    return so.get.hits(adata, "segments")


def brief(hits):
    return sorted(hits["subject"] + " " + hits["chromosome"] + " " + hits["direction"])


@pytest.fixture
def lesions():
    adata = placed_cohort()
    shift(adata, 3, slice(200, 210), -1)
    shift(adata, 7, slice(600, 750), 0.585)
    return adata


def test_a_short_loss_and_a_whole_chromosome(lesions):
    hits = scan(lesions).set_index("subject")
    assert sorted(hits.index) == ["s03", "s07"]
    assert hits.loc["s03", "genes"] == ",".join(f"g{gene}" for gene in range(200, 210))
    assert hits.loc["s03", ["chromosome", "start", "direction"]].tolist() == ["2", 5_000_001, "down"]
    assert hits.loc["s07", "n_genes"] >= 145
    assert hits.loc[["s03", "s07"], "log2fc"].tolist() == pytest.approx([-1, 0.585], abs=0.12)
    assert (so.get.calls(lesions, "segments").loc["s03"] == -1).sum() == 10


@pytest.mark.parametrize(("n_subjects", "n_chromosomes"), [(20, 5), (20, 10), (14, 20)])
def test_five_carriers_of_a_trisomy_are_found_and_no_one_else(n_subjects, n_chromosomes):
    adata = placed_cohort(n_subjects, n_chromosomes=n_chromosomes)
    shift(adata, range(5), (adata.var["chromosome"] == "1").to_numpy(), 0.585)
    assert brief(scan(adata)) == [f"s0{subject} 1 up" for subject in range(5)]


def test_a_large_cohort_is_scanned_in_parts():
    adata = placed_cohort(270, 1, 600)
    shift(adata, [10, 11], slice(70, 80), -1)
    assert brief(scan(adata)) == ["s10 2 down", "s11 2 down"]


def test_null_cohorts_rarely_have_a_segment():
    cohorts = [placed_cohort(n_subjects=8 + seed, n_genes=600, seed=seed) for seed in range(20)]
    for seed, adata in enumerate(cohorts):
        adata.X += 0.1 * np.random.default_rng(seed).standard_t(2, adata.shape)
    assert sum(len(scan(adata, min_fold=1)) > 0 for adata in cohorts) <= 2


@pytest.mark.parametrize("size", [6, 12, 25])
def test_neighbours_that_are_co_regulated_in_everyone_are_no_segment(size):
    adata = placed_cohort()
    for subject, activity in enumerate(np.random.default_rng(0).normal(0, 0.5, 20)):
        shift(adata, subject, slice(300, 300 + size), 1.5 if subject == 4 else activity)
    assert scan(adata).empty


def test_two_genes_or_one_region_make_no_segment():
    adata = placed_cohort(n_regions=3)
    shift(adata, 1, slice(20, 22), -8)
    shift(adata, 2, slice(400, 430), -3, regions=["r0"])
    assert scan(adata).empty


def test_probes_of_one_gene_count_once(lesions):
    symbols = lesions.var_names.to_numpy(object).copy()
    symbols[200:210] = "one"
    lesions.var["symbol"] = symbols
    assert brief(scan(lesions)) == ["s07 5 up"]


def test_order_gaps_scale_and_array_type_do_not_matter(lesions):
    rng = np.random.default_rng(0)
    expected = scan(lesions.copy())
    other = lesions[rng.permutation(lesions.n_obs), rng.permutation(lesions.n_vars)].copy()
    other.X = sparse.csr_matrix(np.exp2(other.X))
    pd.testing.assert_frame_equal(scan(other, scale="linear"), expected, rtol=0.02)
    lesions.X[rng.random(lesions.shape) < 0.1] = np.nan
    lesions.X[:, 5:8] = [np.nan, 0, 7]
    lesions.X[:2] = np.nan
    assert brief(scan(lesions)) == brief(expected)


def test_the_table_survives_saving_and_subsetting(lesions, tmp_path):
    expected = scan(lesions)
    so.write(lesions, tmp_path / "a.h5ad")
    saved = so.read(tmp_path / "a.h5ad")
    pd.testing.assert_frame_equal(so.get.hits(saved[::-1, ::-1], "segments"), expected)
    assert brief(so.get.hits(saved[saved.obs["subject"] != "s03"], "segments")) == ["s07 5 up"]
    assert so.get.hits(saved[:, :203], "segments")["genes"].tolist() == ["g200,g201,g202"]


def test_the_prediction_is_unmoved_by_a_change_on_its_own_chromosome():
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(15, 2)) @ rng.normal(size=(2, 900)) + rng.normal(0, 0.3, (15, 900))).astype(
        "f4"
    )
    values[0, :300] += 0.6
    residuals = values - predict(values, np.zeros(900), np.array([0, 300, 600, 900]))
    assert residuals[0, :300].mean() == pytest.approx(0.6, abs=0.06)
    assert residuals[:, 300:].std() < 0.45 < values.std() / 2


def test_normal_scores_are_those_of_exact_ranks_and_ties_stay_ties():
    scores = np.random.default_rng(0).standard_t(3, (1, 4000)).astype("f4")
    scores[0, :10], scores[0, 300:400] = 1.5, np.nan
    exact = np.full(scores.shape, np.nan, "f4")
    for sign in (-1, 1):
        side = sign * scores > 0
        exact[side] = sign * stats.halfnorm.ppf((stats.rankdata(sign * scores[side]) - 0.5) / side.sum())
    found = normal_scores(scores)
    np.testing.assert_allclose(found, centred(exact), atol=0.02)
    assert len(set(found[0, :10])) == 1


def test_what_it_cannot_use():
    adata = placed_cohort()
    for unfit, cause in [(adata[:10], "6 subjects"), (adata[:, :20], "30 expressed genes")]:
        with pytest.raises(so.StandoutError, match=cause):
            scan(unfit.copy())
    del adata.var["start"]
    with pytest.raises(so.StandoutError, match="positions"):
        scan(adata)


def test_the_genome_plot(lesions):
    matplotlib.use("Agg")
    scan(lesions)
    ax = so.pl.genome(lesions, "s03")
    assert [label.get_text() for label in ax.get_xticklabels()] == list(map(str, range(1, 11)))
    assert [len(points.get_offsets()) for points in ax.collections] == [1490, 10, 0]
    assert so.pl.genome(lesions, "s00", chromosome="chr2").get_xlim()[1] == pytest.approx(15, abs=0.1)
    with pytest.raises(so.StandoutError, match="no 'nobody'"):
        so.pl.genome(lesions, "nobody")


def test_the_autism_study_has_its_11q_loss_and_no_co_regulated_cluster(shared):
    hits = scan(so.read(shared / "data/gse28521_autism.h5ad"))
    assert hits.loc[0, ["subject", "band", "direction"]].tolist() == ["AN01410", "11q24.3-q25", "down"]
    assert not hits["genes"].str.contains("IFIT|MT1|MT2A").any()


def test_a_bias_that_moves_one_chromosome_most_is_no_segment():
    adata, rng = placed_cohort(30, 1, 3000), np.random.default_rng(0)
    gc = rng.normal(0, 1, adata.n_vars) + 1.3 * (adata.var["chromosome"] == "10").to_numpy()
    slopes = rng.normal(0, 0.05, 30)
    slopes[:6] = [0.4, 0.3, 0.35, -0.3, -0.4, -0.35]
    adata.X += slopes[:, None] * gc
    shift(adata, 7, slice(600, 900), 0.585)
    assert brief(scan(adata)) == ["s07 3 up"]
