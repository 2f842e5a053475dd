"""The tissue test on the designs that users bring: replicates, related tissues and values near zero."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from numpy.testing import assert_array_equal

import standout as so

KEY = "tissue_outliers"


def run(values, tissue=None, scale="log2", method=KEY, **options):
    adata = AnnData(np.asarray(values))
    adata.obs["region"] = [f"t{code:02}" for code in (range(len(values)) if tissue is None else tissue)]
    getattr(so.tl, method)(adata, scale=scale, **options)
    return adata


def calls(*arguments, method=KEY, **options):
    return so.get.calls(run(*arguments, method=method, **options), method).to_numpy()


def tpm(rng, n_tissues=30, n_genes=4000, n_markers=400):
    """Many genes near zero, the faint ones more variable. The first genes mark the tissues in turn."""
    level = rng.normal(2, 3, n_genes)
    sd = np.where(level < 1, 1.3, 0.8) * rng.lognormal(0, 0.4, n_genes)
    logs, genes = level + sd * rng.normal(size=(n_tissues, n_genes)), np.arange(n_markers)
    logs[genes % n_tissues, genes] = np.maximum(level, 0)[genes] + 6 * np.maximum(sd, 0.7)[genes]
    return (rng.poisson(30 * np.exp2(logs)) / 30).round(1)


@pytest.mark.parametrize("n_tissues", [3, 4, 7])
def test_replicated_markers_are_called_as_specific_and_not_once_relabelled(n_tissues):
    rng = np.random.default_rng(n_tissues)
    logs, genes = rng.normal(7, 2, 2000) + rng.normal(0, 0.7, (n_tissues, 2000)), np.arange(200)
    logs[genes % n_tissues, genes] = logs.max(axis=0)[genes] + 3
    tissue = np.repeat(np.arange(n_tissues), 3)
    counts = rng.poisson(
        np.exp2(logs[tissue] + rng.normal(0, 0.3, (len(tissue), 2000)) + rng.normal(size=(len(tissue), 1)))
    )
    adata = run(counts, tissue, "counts")
    assert adata.uns[KEY]["test"] == "margin"
    tested = (adata.var[f"{KEY}_status"] == "tested").to_numpy()
    assert (so.get.pvalues(adata, KEY).loc[:, tested].max(skipna=False) == 1).all()
    assert (so.get.calls(adata, KEY).to_numpy()[genes % n_tissues, genes] == 1).mean() > 0.95
    assert (so.get.values(adata, KEY, "group_size").to_numpy()[genes % n_tissues, genes] == 1).mean() > 0.9
    assert not calls(counts, np.arange(len(tissue)) % n_tissues, "counts").any()


def test_the_margin_is_tested_and_not_only_exceeded():
    rng = np.random.default_rng(0)
    tissue = np.repeat(np.arange(4), 4)
    values = rng.normal(8, 0.3, (16, 2000))
    values[tissue == 0, :400] += 1
    assert np.count_nonzero(calls(values, tissue, normalize=False)) <= 4
    assert (calls(values, tissue, min_fold=1.1)[0, :400] == 1).mean() > 0.6


def test_one_spare_replicate_does_not_switch_the_test():
    values = np.random.default_rng(0).normal(8, 0.3, (11, 200))
    assert run(values, [0, *range(10)]).uns[KEY]["test"] == "spread"


def test_a_rare_cell_type_is_not_called_for_its_depth():
    rng = np.random.default_rng(0)
    tissue = np.repeat(np.arange(4), 25)
    rates = np.tile(rng.lognormal(2, 2, 1500), (4, 1))
    rates[:, :2] = 0
    rates[0, 0] = rates[3, 1] = 200
    depth = np.array([1, 1, 1, 0.01])[tissue, None]
    assert_array_equal(
        np.argwhere(calls(rng.poisson(depth * rates[tissue]), tissue, "counts")), [[0, 0], [3, 1]]
    )


@pytest.mark.parametrize("n_replicates", [1, 3])
def test_hits_say_which_tissues_share_them(n_replicates):
    tissue = np.repeat(np.arange(12), n_replicates)
    change = np.zeros((12, 500))
    change[0, 0] = 9
    change[[1, 2, 3], 1] = [6, 6.7, 5.3]
    change[[4, 5], 2] = [12, 5]
    change[[6, 7], 3] = -6
    adata = run(np.random.default_rng(0).normal(8, 0.1, (len(tissue), 500)) + change[tissue], tissue)
    hits = so.get.hits(adata, KEY).set_index(["gene", "tissue"])
    assert hits["shared_with"].to_dict() == {
        ("0", "t00"): "",
        ("1", "t01"): "t02; t03",
        ("1", "t02"): "t01; t03",
        ("1", "t03"): "t02; t01",
        ("2", "t04"): "",
        ("2", "t05"): "t04",
        ("3", "t06"): "t07",
        ("3", "t07"): "t06",
    }
    assert_array_equal(hits["sharing"] == "specific", hits["shared_with"] == "")
    assert hits.index[:2].tolist() == [("0", "t00"), ("2", "t04")]
    fewer = so.get.hits(adata[adata.obs["region"] != "t02"], KEY).set_index(["gene", "tissue"])
    assert fewer.loc[("1", "t01"), "shared_with"] == "t03; 1 more"


@pytest.mark.parametrize("n_replicates", [1, 3])
@pytest.mark.parametrize("n_related", [4, 9, 10, 14])
def test_markers_of_related_tissues_are_up_however_many_these_are(n_related, n_replicates):
    rng, tissue = np.random.default_rng(n_related), np.repeat(np.arange(20), n_replicates)
    values = rng.uniform(5, 12, 2000) + rng.normal(0, 0.35, (len(tissue), 2000))
    values[tissue < n_related, :150] += 3.5
    found = calls(values, tissue)
    assert (found[:n_related, :150] == 1).mean() > 0.95
    assert np.count_nonzero(found) - np.count_nonzero(found[:n_related, :150]) < 0.06 * 150 * n_related


@pytest.mark.parametrize("n_tissues", [15, 30])
def test_barely_expressed_genes_hold_the_fdr(n_tissues):
    found = np.array(
        [calls(tpm(np.random.default_rng(seed), n_tissues), scale="linear") for seed in range(6)]
    )
    true = found[:, np.arange(400) % n_tissues, np.arange(400)] == 1
    assert true.mean() > 0.8
    assert true.sum() > 0.935 * np.count_nonzero(found)


@pytest.mark.parametrize("tissue", [None, np.arange(30) // 3], ids=["spread", "margin"])
@pytest.mark.parametrize(("added", "scale"), [(0.01, "log2"), (0.5, "log10"), (1, "log"), (4, "log2")])
def test_the_pseudocount_plays_no_part(tissue, added, scale):
    values = tpm(np.random.default_rng(0), n_genes=1500, n_markers=150)
    values[:3, -50:] *= 100
    plain = calls(values, tissue, "linear")
    assert plain.any()
    assert_array_equal(calls(getattr(np, scale)(values + added), tissue, scale), plain)


def test_methods_on_linear_values_see_through_the_pseudocount():
    values = tpm(np.random.default_rng(0), n_genes=500, n_markers=50)
    plain, logged = run(values, None, "linear", "tau"), run(np.log2(values + 4), method="tau")
    assert so.get.scale(logged, "tau").offset == pytest.approx(4)
    assert so.get.scale(plain, "tau").offset == 1
    plain, logged = run(values, None, "linear", "schug"), run(np.log2(values + 4), method="schug")
    pd.testing.assert_frame_equal(so.get.genes(plain, "schug"), so.get.genes(logged, "schug"), atol=1e-4)


@pytest.mark.parametrize("method", [KEY, "aic", "sprent"])
@pytest.mark.parametrize("scale", ["linear", "log2"])
def test_one_zero_and_the_order_of_genes_change_next_to_nothing(method, scale):
    rng = np.random.default_rng(0)
    values = tpm(rng, n_genes=2000, n_markers=200) + rng.uniform(0.05, 0.1, (30, 2000))
    values = np.log2(values * 32) if scale == "log2" else values
    plain, order = calls(values, None, scale, method=method), rng.permutation(2000)
    assert_array_equal(calls(values[:, order], None, scale, method=method), plain[:, order])
    values[0, -1] = 0
    changed = calls(values, None, scale, method=method) != plain
    assert changed[:, :-1].sum() < 0.02 * np.count_nonzero(plain)


def test_a_protein_seen_in_one_tissue_is_up_and_one_missed_is_not_down():
    rng = np.random.default_rng(0)
    values = np.exp2(rng.normal(22, 2, 500) + rng.normal(0, 0.3, (10, 500)))
    values[:, :2] = 2.0**26 * rng.lognormal(0, 0.2, (10, 2))
    values[1:, 0] = values[3, 1] = 0
    assert_array_equal(np.argwhere(calls(values, None, "intensity")[:, :2]), [[0, 0]])


def test_markers_of_cell_types():
    import scanpy as sc

    cells = sc.datasets.pbmc68k_reduced().raw.to_adata()
    scaled = np.expm1(cells.X.toarray())
    counts = pd.DataFrame(np.rint(scaled / np.where(scaled > 0, scaled, np.inf).min(axis=1, keepdims=True)))
    sums = counts.groupby([cells.obs["bulk_labels"].astype(str).to_numpy(), np.arange(cells.n_obs) % 4]).sum()
    adata = AnnData(sums.to_numpy(), var=cells.var[[]])
    adata.obs["region"] = sums.index.get_level_values(0)
    so.tl.tissue_outliers(adata, scale="counts")
    found = set(so.get.hits(adata, KEY).query("direction == 'up'").set_index(["gene", "tissue"]).index)
    assert found >= {("CD79A", "CD19+ B"), ("GNLY", "CD56+ NK"), ("FCER1A", "Dendritic")}


def test_blank_cells_and_replicates_in_names(shared):
    adata = so.read(shared / "cases" / "replicates_in_column_names" / "tpm.tsv")
    so.tl.tissue_outliers(adata)
    assert len(so.get.calls(adata, KEY)) == 6
    assert so.get.calls(adata, KEY).loc["gut", "gene0"] == 1
    adata = so.read(shared / "cases" / "atlas_blank_cells" / "query-results.tpms.tsv")
    so.tl.tissue_outliers(adata)
    assert (so.get.calls(adata, KEY).loc["gut"].iloc[:10] == 1).all()


def test_single_reads_of_short_genes_are_not_called():
    rng = np.random.default_rng(0)
    reads_per_tpm = rng.lognormal(np.log(30), 1.2, 5000) * rng.uniform(0.5, 2, (30, 1))
    reads = rng.poisson(np.exp2(rng.normal(-1, 4, 5000) + rng.normal(0, 0.8, (30, 5000))) * reads_per_tpm)
    assert calls(reads / reads_per_tpm, scale="linear").any(axis=0).mean() <= 0.002


def test_zeros_in_the_cpm_of_shallow_samples_are_not_called():
    rng = np.random.default_rng(0)
    means = np.geomspace(0.2, 6, 36)[:, None] * rng.lognormal(2, 2.5, 5000)
    reads = rng.poisson(means * rng.gamma(10, 0.1, means.shape))
    assert calls(1e6 * reads / reads.sum(axis=1, keepdims=True), scale="linear").any(axis=0).mean() <= 0.002


def replicated(rng, tissue, depth=1.0):
    """Counts, many of them zero, in which gene i < 200 is 8-fold above every other tissue in tissue i % n."""
    n_tissues, genes = max(tissue) + 1, np.arange(200)
    logs = rng.normal(3, 4, 3000) + rng.normal(0, 0.2, (n_tissues, 3000))
    logs[:, genes] = rng.normal(7, 1.2, (n_tissues, 200))
    logs[genes % n_tissues, genes] = logs.max(axis=0)[genes] + 3
    return rng.poisson(np.exp2(logs[tissue] + rng.normal(0, 0.3, (len(tissue), 3000))) * np.c_[depth])


def recall(found):
    genes = np.arange(200)
    return (found[genes % len(found), genes] == 1).mean()


@pytest.mark.parametrize("tissue", [[0, 0, 1, 2], [0, 0, 0, 1, 2, 3, 4]])
def test_among_few_tissues_any_replicate_is_used(tissue):
    found = calls(replicated(np.random.default_rng(0), tissue), tissue, "counts")
    assert recall(found) > 0.9
    assert np.count_nonzero(found[:, 200:]) <= 10


@pytest.mark.parametrize("scale", ["linear", "log2"])
def test_unequal_loading_of_replicates_is_not_noise(scale):
    rng, tissue = np.random.default_rng(0), np.repeat(np.arange(4), 2)
    counts = replicated(rng, tissue, np.tile([0.3, 3], 4))
    values = np.log2(counts + 1) if scale == "log2" else counts
    assert recall(calls(values, tissue, scale)) > 0.95
    assert recall(calls(values, tissue, scale, normalize=False)) < 0.5


@pytest.mark.parametrize("tissue", [np.arange(12), np.arange(12) // 3], ids=["spread", "margin"])
def test_a_pseudocount_that_follows_the_depth_plays_no_part(tissue):
    counts = replicated(np.random.default_rng(0), tissue, np.geomspace(0.3, 3, 12))
    millions = counts.sum(axis=1, keepdims=True) / 1e6
    plain = calls(counts / millions, tissue, "linear")
    assert plain.any()
    assert_array_equal(calls(np.log2((counts + 0.5) / millions), tissue), plain)


def test_one_zero_below_the_floor_of_rounded_logarithms():
    values = np.log2(np.maximum(tpm(np.random.default_rng(0)), 0.1) + 1)
    plain = calls(values)
    values[0, -1] = 0
    assert (calls(values) != plain)[:, :-1].sum() < 0.02 * np.count_nonzero(plain)


@pytest.mark.parametrize("scale", ["linear", "log2"])
def test_one_zero_does_not_change_the_scale(scale):
    rng = np.random.default_rng(0)
    logs = np.minimum(rng.normal(9, 2, 3000) + rng.normal(0, 0.3, (8, 3000)), 15).clip(2)
    values = logs if scale == "log2" else np.exp2(logs)
    if scale == "linear":
        values[1, :20] = 1e5  # One tissue's markers part the totals.
    values[0, 0] = 0
    assert so.get.scale(run(values, scale="auto"), KEY).name == scale


def test_a_few_huge_markers_do_not_make_tpm_counts():
    values = tpm(np.random.default_rng(0), n_tissues=10)
    values[np.arange(10), np.arange(10)] = np.geomspace(3e6, 1e8, 10)
    assert so.get.scale(run(values, scale="auto"), KEY).name == "linear"


@pytest.mark.parametrize("n_tissues", [12, 36])
def test_a_handful_of_reads_makes_few_false_calls(n_tissues):
    rng, genes = np.random.default_rng(0), np.arange(400)
    level, sd = rng.normal(2, 3.5, 4000), rng.lognormal(-0.4, 0.4, 4000)
    logs = level + sd * rng.normal(size=(n_tissues, 4000))
    logs[genes % n_tissues, genes] = np.maximum(level, 2)[genes] + 7 * np.maximum(sd, 0.7)[genes]
    found = calls(rng.poisson(np.exp2(logs) * rng.uniform(0.5, 1.5, (n_tissues, 1))), scale="counts")
    true = np.count_nonzero(found[genes % n_tissues, genes] == 1)
    assert true > 0.8 * 400
    assert true > 0.92 * np.count_nonzero(found)


def test_one_zero_does_not_make_an_array_with_blanks_a_proteome():
    rng = np.random.default_rng(0)
    values = np.exp2(rng.normal(11, 1, 1000) + rng.normal(0, 0.2, (10, 1000)))
    values[rng.random(values.shape) < 0.02], values[0, 0] = np.nan, 0
    assert so.get.scale(run(values, scale="auto"), KEY).name == "linear"


def test_a_marker_without_a_symbol_is_a_hit():
    values = np.random.default_rng(0).normal(8, 0.2, (10, 300))
    values[0, :2] += 5
    adata = AnnData(values, var=pd.DataFrame(index=[np.nan, *(f"g{gene}" for gene in range(299))]))
    so.tl.tissue_outliers(adata, scale="log2")
    assert so.get.hits(adata, KEY)["selectivity"].gt(3).sum() == 2
