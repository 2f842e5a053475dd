"""Each figure shows the stored numbers."""

import itertools

import anndata
import numpy as np
import pandas as pd
import pytest
from deletion_cohort import CARRIERS, analysed_flu
from matplotlib import pyplot
from matplotlib.text import Text

import standout as so

KADOTA = [12, 51, 52, 54, 57, 59, 60, 63, 85, 88]


@pytest.fixture(scope="module")
def flu():
    adata = analysed_flu()
    so.tl.segments(adata)
    return adata


@pytest.fixture(scope="module")
def panel():
    adata = so.datasets.simulate_tissues(n_tissues=8, n_replicates=2, n_genes=200)
    for method in (so.tl.tissue_outliers, so.tl.aic, so.tl.sprent):
        method(adata, scale="log2")
    return adata


@pytest.fixture(scope="module")
def kadota():
    adata = anndata.AnnData(np.array([KADOTA], float).T, var=pd.DataFrame(index=["x"]))
    so.tl.aic(adata, scale="log2")
    so.tl.sprent(adata, scale="log2")
    return adata


def texts(ax):
    return [text.get_text() for text in ax.texts]


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def points(ax):
    """Of a scatter plot: those without a call, those down and those up."""
    return [np.asarray(collection.get_offsets()) for collection in ax.collections[-3:]]


def grid(ax):
    return pd.DataFrame(ax.images[0].get_array().filled(np.nan), ticks(ax.yaxis), ticks(ax.xaxis))


def assert_clear_of_each_other(labels):
    boxes = [Text.get_window_extent(label).padded(-1) for label in labels if label.get_text()]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_profile_draws_every_subject_and_labels_the_outliers(flu):
    ax = so.pl.profile(flu, "gstt1")
    assert set(texts(ax)) == CARRIERS
    drawn = [line.get_ydata() for line in ax.lines if line.get_marker() == "v"]
    drawn += [trace[:, 1] for collection in ax.collections for trace in collection.get_segments()]
    assert len(drawn) == 17
    np.testing.assert_allclose(np.sort(np.concatenate(drawn)), np.sort(flu.to_df()["GSTT1"]), rtol=1e-6)
    assert set(texts(so.pl.profile(flu, "GSTT1", highlight="flu001"))) == CARRIERS | {"flu001"}


def test_a_sample_that_was_left_out_is_a_cross_and_no_part_of_its_subjects_level():
    adata = so.datasets.simulate(n_subjects=15, n_regions=3, n_genes=300, n_outliers=0)
    adata.X[0] += np.random.default_rng(0).normal(0, 3, adata.n_vars)
    adata.X[0, 0] = 30
    so.tl.subject_outliers(adata, scale="log2")
    crosses = [line for line in so.pl.profile(adata, adata.var_names[0]).lines if line.get_marker() == "x"]
    assert [list(line.get_ydata()) for line in crosses] == [[30]]
    assert np.vstack(points(so.pl.expected(adata, adata.var_names[0]))).max() <= adata.X[1:, 0].max() + 1


def test_a_symbol_with_several_probes_shows_the_one_with_calls(flu):
    renamed = flu.copy()
    renamed.var["symbol"] = np.where(flu.var_names.isin(["GSTT1", flu.var_names[0]]), "SHARED", "other")
    assert so.pl.profile(renamed, "SHARED").get_title("left") == "SHARED (GSTT1)"


def test_tissues_are_ranked_and_their_calls_marked(panel):
    hit = so.get.hits(panel, "tissue_outliers").query("direction == 'up'").iloc[0]
    ax = so.pl.tissues(panel, hit.gene)
    means = panel.to_df()[hit.gene].groupby(panel.obs["region"], observed=True).mean().sort_values()
    assert ticks(ax.yaxis) == list(means.index)
    assert pytest.approx([means[hit.tissue], means.index.get_loc(hit.tissue)]) in points(ax)[2].tolist()


def test_expected_puts_outliers_their_fold_change_below_the_diagonal(flu):
    ax = so.pl.expected(flu, "GSTT1")
    change = so.get.values(flu, "subject_outliers", "log2fc").loc[sorted(CARRIERS), "GSTT1"]
    np.testing.assert_allclose(np.diff(points(ax)[1])[:, 0], change, rtol=1e-5)
    assert set(texts(ax)) == CARRIERS


def test_plots_show_one_region_of_a_subject():
    adata = so.datasets.simulate(n_subjects=12, n_regions=3, n_genes=200)
    subject, region = adata.obs[["subject", "region"]].iloc[4]
    adata.X[4, 7] += 8
    so.tl.region_outliers(adata, scale="log2")
    assert adata.var_names[7] in texts(so.pl.volcano(adata, subject, region=region))
    (trace,) = [line for line in so.pl.profile(adata, adata.var_names[7]).lines if line.get_marker() == "^"]
    assert trace.get_markevery() == [name == region for name in adata.obs["region"].cat.categories]
    with pytest.raises(so.StandoutError, match=f"Pass region= one of .*{region}"):
        so.pl.volcano(adata, subject)
    with pytest.raises(so.StandoutError, match="no 'nobody' in the object"):
        so.get.values_of(adata, "region_outliers", "calls", "nobody")


def test_volcano_shows_one_subjects_calls(flu):
    ax = so.pl.volcano(flu, "flu005")
    down = so.get.hits(flu, "subject_outliers").query("subject == 'flu005' and direction == 'down'")
    np.testing.assert_allclose(np.sort(points(ax)[1][:, 1]), np.sort(-np.log10(down.pvalue)), rtol=1e-5)
    assert sum(map(len, points(ax))) == flu.n_vars
    assert "GSTT1" in texts(ax)


def test_heatmap_shows_calls_and_leaves_untested_genes_blank(flu):
    untested = flu.var_names[flu.var["eva_status"] != "tested"][0]
    shown = grid(so.pl.heatmap(flu, ["GSTT1"]))
    assert set(shown.columns[shown.loc["GSTT1"] == -1]) == CARRIERS
    assert grid(so.pl.heatmap(flu, [untested], key="eva")).isna().all(axis=None)
    best = so.get.hits(flu, "subject_outliers").gene.unique()[:5]
    assert set(grid(so.pl.heatmap(flu, n_genes=5)).index) == set(best)


def test_burden_counts_each_subjects_calls(flu):
    ax = so.pl.burden(flu)
    calls = so.get.calls(flu, "subject_outliers").loc[[name.rstrip("*") for name in ticks(ax.yaxis)]]
    for bars, call in zip(ax.collections, (-1, 1), strict=True):
        (outline,) = bars.get_paths()
        for row, count in enumerate((calls == call).sum(axis=1)):
            inside = outline.contains_points([(call * (step + 0.5), row) for step in range(count + 1)])
            assert list(inside) == [True] * count + [False]


def test_funnel_counts_the_filters(flu):
    assert texts(so.pl.funnel(flu)) == [f"{count:,}" for count in so.get.filters(flu)]


def test_qq_plots_the_sorted_pvalues(flu):
    x, y = so.pl.qq(flu, ceiling=np.inf).lines[1].get_data()
    pvalues = np.sort(so.get.pvalues(flu, "subject_outliers").stack().dropna())
    ranks = np.rint(10**-x * (len(pvalues) + 1)).astype(int)
    assert (ranks[0], ranks[-1]) == (1, len(pvalues))
    np.testing.assert_allclose(y[ranks > 100], -np.log10(pvalues[ranks - 1][ranks > 100]), atol=1e-5)


def test_correlation_is_strong_before_correction_and_weak_after():
    adata = so.datasets.simulate(n_subjects=30, n_regions=1, n_genes=600, n_factors=3)
    so.tl.subject_outliers(adata, scale="log2")
    shown = np.abs(so.pl.correlation(adata).images[0].get_array().filled(np.nan))
    before, after = shown[np.tril_indices(30, -1)], shown[np.triu_indices(30, 1)]
    assert before.mean() > 2 * after.mean()


def test_landscape_finds_the_papers_minimum(kadota):
    ax = so.pl.landscape(kadota, "x")
    assert "best: 1 low, 2 high" in texts(ax)
    assert ax.patches[0].get_xy() == (1.5, 0.5)


def test_gene_sweep_gives_the_papers_figure_1(kadota):
    shown = grid(so.pl.gene_sweep(kadota, "x", key="aic", settings=[1, 2, 3, 5]))
    assert shown.to_numpy().tolist() == [[-1] + [0] * 9] * 2 + [[-1] + [0] * 7 + [1, 1]] * 2


@pytest.mark.parametrize(("key", "counts"), [("aic", (27, 63, 0, 0)), ("sprent", (16, 67, 5, 2))])
def test_gene_leave_out_gives_the_papers_figure_3(kadota, key, counts):
    shown = grid(so.pl.gene_leave_out(kadota, "x", key=key)).abs().to_numpy()
    truth, found = shown[0], shown[1:]
    cases = [(1, 1), (0, 0), (0, 1), (1, 0)]
    assert tuple(((truth == true) & (found == call)).sum() for true, call in cases) == counts


def test_curves_have_a_line_for_each_other_setting(panel):
    table = so.tl.robustness(panel, n_max=[1, 2, 3], penalty=[1, 2], scale="log2")
    rows = table[table.penalty == 2]
    shares, agreement = so.pl.sweep(table).lines, so.pl.leave_out(table).lines
    assert [line.get_label() for line in shares] == ["penalty 1", "penalty 2"]
    np.testing.assert_array_equal(shares[1].get_xydata(), rows[["n_max", "outlier_share"]])
    np.testing.assert_array_equal(agreement[3].get_xydata(), rows[["n_max", "mcc"]])


def every_plot(cohort, panel):
    hit = so.get.hits(cohort, "subject_outliers").iloc[0]
    gene = so.get.hits(panel, "aic").gene[0]
    table = so.tl.robustness(panel, method="sprent", k=[4, 5], scale="log2")
    return {
        **dict.fromkeys(["profile", "expected"], (cohort, hit.gene)),
        **dict.fromkeys(["heatmap", "burden", "qq", "correlation", "funnel"], (cohort,)),
        **dict.fromkeys(["tissues", "landscape", "gene_sweep", "gene_leave_out"], (panel, gene)),
        **dict.fromkeys(["sweep", "leave_out"], (table,)),
        **dict.fromkeys(["volcano", "genome"], (cohort, hit.subject)),
    }


@pytest.mark.parametrize("suffix", ["h5ad", "zarr"])
def test_every_plot_draws_on_the_given_axes_from_a_file_on_disk(flu, panel, tmp_path, suffix):
    on_disk = []
    for name, adata in (("flu", flu), ("panel", panel)):
        so.write(adata, tmp_path / f"{name}.{suffix}")
        on_disk.append(so.read(tmp_path / f"{name}.{suffix}", backed=True))
    plots = every_plot(*on_disk)
    assert set(plots) == set(so.pl.__all__)
    figure, axes = pyplot.subplots(len(plots))
    for ax, (name, arguments) in zip(axes, plots.items(), strict=True):
        assert getattr(so.pl, name)(*arguments, ax=ax) is ax
        assert ax.has_data()
    assert pyplot.get_fignums() == [figure.number]


class Watched:
    """An array on disk that counts the values read from it."""

    def __init__(self, values):
        self.values, self.n_read = values, 0
        self.shape, self.dtype, self.ndim = values.shape, values.dtype, values.ndim

    def __getitem__(self, index):
        self.n_read += self.values[index].size
        return self.values[index]


def test_one_gene_or_subject_reads_little_of_lazy_matrices(flu):
    dask_array = pytest.importorskip("dask.array")
    lazy, watched = flu.copy(), [Watched(flu.X)]
    lazy.X = dask_array.from_array(watched[0], chunks=(10, 200))
    for name in filter(None, list(flu.layers)):
        watched.append(Watched(flu.layers[name]))
        lazy.layers[name] = dask_array.from_array(watched[-1], chunks=(10, 200))
    assert set(texts(so.pl.profile(lazy, "GSTT1"))) == CARRIERS
    assert "GSTT1" in texts(so.pl.volcano(lazy, "flu005"))
    assert 0 < max(array.n_read for array in watched) < flu.X.size / 4


@pytest.mark.parametrize(("n_subjects", "n_regions"), [(8, 2), (500, 1), (500, 3)])
def test_labels_never_collide(n_subjects, n_regions):
    adata = so.datasets.simulate(
        n_subjects=n_subjects, n_regions=n_regions, n_genes=120, n_outliers=60, fold=16
    )
    adata.X[: max(n_subjects // 20, 2) * n_regions, 0] -= 6
    adata.X[:n_regions, 1:6] += 6
    so.tl.subject_outliers(adata, scale="log2")
    for ax in (so.pl.profile(adata, adata.var_names[0]), so.pl.burden(adata), so.pl.heatmap(adata)):
        ax.figure.draw_without_rendering()
        assert ax.texts or ax.get_yticklabels()
        for labels in (ax.texts, ax.get_xticklabels(), ax.get_yticklabels()):
            assert_clear_of_each_other(labels)


def test_dollar_signs_in_labels_are_not_mathematics():
    adata = so.datasets.simulate(n_subjects=10, n_genes=100, n_outliers=4, fold=16)
    for column in ("subject", "region"):
        adata.obs[column] = r"$\oops{$" + adata.obs[column].astype(str)
    adata.var["symbol"] = r"$\oops$" + adata.var_names
    so.tl.subject_outliers(adata, scale="log2")
    hit = so.get.hits(adata, "subject_outliers").iloc[0]
    for ax in (so.pl.profile(adata, hit.symbol), so.pl.volcano(adata, hit.subject), so.pl.heatmap(adata)):
        ax.figure.draw_without_rendering()
        assert any("oops" in label for label in texts(ax) + ticks(ax.yaxis))


@pytest.mark.parametrize(
    ("plot", "message"),
    [
        (lambda flu: so.pl.profile(flu, "nothing"), "No gene has the ID or symbol 'nothing'"),
        (lambda flu: so.pl.profile(so.datasets.flu(), "GSTT1"), "needs a result of so.tl"),
        (lambda flu: so.pl.profile(flu, "GSTT1", highlight=["nobody"]), "no subject 'nobody'"),
        (lambda flu: so.pl.volcano(flu, "nobody"), "no 'nobody'"),
        (lambda flu: so.pl.qq(flu, key="eva"), "Try key= one of 'subject_outliers'"),
        (lambda flu: so.pl.tissues(flu, "GSTT1"), "tissue method"),
        (lambda flu: so.pl.burden(flu, key="missing"), "no result 'missing'"),
        (lambda flu: so.pl.correlation(flu, region="moon"), "no region 'moon'"),
        (lambda flu: so.pl.sweep(flu.obs), "so.tl.robustness"),
    ],
)
def test_errors_name_the_cause_and_leave_no_figure(flu, plot, message):
    with pytest.raises(so.StandoutError, match=message):
        plot(flu)
    assert not pyplot.get_fignums()


def test_a_change_in_one_region_is_drawn_on_its_subject():
    adata = so.datasets.simulate(n_genes=300, n_outliers=0)
    adata.X[4, 0] += 8
    so.tl.region_outliers(adata, scale="log2")
    assert texts(so.pl.profile(adata, adata.var_names[0])) == [adata.obs["subject"].iloc[4]]
    with pytest.raises(so.StandoutError, match="fold changes of subjects or tissues"):
        so.pl.expected(adata, adata.var_names[0])
