"""What the page says, read without a browser."""

import html
import re
import subprocess
import sys
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest
from every_method import each_method

import standout as so
from standout._docs import bibliography


@pytest.fixture
def read(tmp_path):
    """The words of one section of an object's report."""

    def read(adata, section, **options):
        so.report.write(adata, tmp_path / "report.html", **options)
        page = (tmp_path / "report.html").read_text("utf-8")
        found = re.search(rf'<section id="{section}".*?</section>', page, re.DOTALL)
        return found and " ".join(
            html.unescape(re.sub("<[^>]*>", "", found[0].replace("</t", " </t"))).split()
        )

    return read


@pytest.fixture
def cohort():
    adata = so.datasets.simulate(n_subjects=14, n_genes=400, n_outliers=8, fold=16)
    so.tl.subject_outliers(adata, scale="log2")
    return adata


@each_method(lambda method: method.stores and method.design != "unreplicated")
def test_each_method_alone_gets_a_summary_and_a_cited_paragraph(read, method):
    adata = method.data()
    method.run(adata)
    paragraph, _, references = read(adata, "methods").partition("References")
    assert f"was analysed with standout {so.__version__}" in paragraph
    for entry in bibliography().values():
        assert (entry["short"] in paragraph) == (entry["entry"] in references)


def test_the_paragraph_gives_the_parameters_that_were_used(read, cohort):
    cohort.obs["age"] = cohort.obs["subject"].cat.codes % 5
    so.tl.subject_outliers(cohort, scale="log2", fdr=0.1, covariates=["age"])
    so.tl.eva(cohort, scale="log2", fold=2.5, fdr_method="by", screen_regions=["region1", "region2"])
    paragraph = read(cohort, "methods")
    for phrase in ("allowed for age", "rate of 10%", "2.5-fold", "in region1 and region2", "Yekutieli 2001"):
        assert phrase in paragraph


def test_a_file_of_format_1_is_described_as_the_test_that_made_it(read, cohort, tmp_path):
    old = so.read(Path(__file__).parents[1] / "reference" / "format-1" / "results.h5ad")
    for subject in (None, old.obs["subject"].iloc[-1]):
        paragraph = read(old, "methods", subject=subject)
        assert "each against the reference group" in paragraph
        assert not re.search(
            "moderated|further carriers|gap to them|beyond every other|Sex-linked|less weight", paragraph
        )
    assert "by a robust t-test, with variances" in read(old, "methods")
    assert re.search("moderated t-test.*further carriers", read(cohort, "methods"))


def test_a_method_without_a_text_is_still_described(read, cohort):
    cohort.uns["subject_outliers"]["method"] = "novel"
    assert "The method novel was run with subject = subject" in read(cohort, "methods")


def test_the_headline_is_the_recommended_test_or_else_has_calls(read, cohort):
    so.tl.mixed_model(cohort, scale="log2")
    so.tl.eva(cohort, scale="log2", fold=1000, key_added="strict")
    so.tl.eva(cohort, scale="log2")
    assert so.get.headline(cohort) == "subject_outliers"
    assert so.get.headline(cohort, ["mixed_model", "strict", "eva"]) == "eva"
    assert "Mixed model ranked 400 genes" in read(cohort, "summary", key="mixed_model")


def test_a_bad_sample_is_flagged_at_the_top(read, cohort):
    cohort.X[4] += np.random.default_rng(0).normal(0, 2, cohort.n_vars)
    so.tl.subject_outliers(cohort, scale="log2")
    assert f"{cohort.obs_names[4]} raised quality flags" in read(cohort, "summary")
    assert re.search("Odd as a whole.*Left out of the test", read(cohort, "quality"))


def test_untested_genes_and_missing_regions_are_named(read, cohort):
    cohort = cohort[1:].copy()
    cohort.X[:, :2] = np.nan
    so.tl.subject_outliers(cohort, scale="log2")
    words = read(cohort, "untested")
    assert f"2 It has no values that the method could use. {', '.join(cohort.var_names[:2])}" in words
    assert f"{cohort.obs['subject'].iloc[0]}: region1" in words


def test_a_subject_without_any_test_is_named(read, cohort):
    subject = cohort.obs["subject"].iloc[0]
    cohort.X[cohort.obs["subject"] == subject] = np.nan
    so.tl.subject_outliers(cohort, scale="log2")
    assert f"{subject} could not be tested" in read(cohort, "summary")
    assert f"No gene was tested in 1 subject: {subject}: it has no value" in read(cohort, "untested")


def test_what_the_reader_left_out_is_named(read, tmp_path):
    adata = so.datasets.simulate_tissues(n_tissues=8, n_genes=200)
    table = adata.to_df().T.set_axis(adata.obs["region"].astype(str), axis=1)
    table.assign(Mean=table.mean(axis=1)).to_csv(tmp_path / "atlas.csv")
    adata = so.read(tmp_path / "atlas.csv")
    so.tl.sprent(adata, scale="log2")
    assert re.search("1 column of the input was not read as expression: .* Mean", read(adata, "untested"))


def test_the_crosscheck_appears_only_if_there_is_one(read, cohort):
    assert read(cohort, "crosscheck") is None
    check = {"result": "subject_outliers", "quantity": "q-values", "reference": "p.adjust", "version": "4.2"}
    check |= {"verdict": "disagrees", "compared": 1200, "largest_difference": 0.5, "tolerance": 1e-6}
    check |= {"known_departures": 0, "disagreeing": 1, "genes": "gene007", "note": ""}
    cohort.uns["crosscheck"] = pd.DataFrame([check])
    assert "p.adjust 4.2 disagrees 1,200 0.5 1e-06 0 1 gene: gene007" in read(cohort, "crosscheck")
    assert "disagree with their references in R" in read(cohort, "summary")


def test_a_subset_says_so(read, cohort):
    assert "ran on 42 samples and 400 genes" in read(cohort[3:, ::-2], "summary")


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_repeated_gene_names_keep_their_own_columns(cohort):
    expected = cohort.var_names.get_indexer(so.get.hits(cohort, "subject_outliers").gene)
    cohort.var_names = ["same"] * cohort.n_vars
    assert list(so.get.hits(cohort, "subject_outliers", positions=True).position) == list(expected)


@pytest.mark.parametrize("name", ["results.h5ad", "results.zarr"])
def test_a_results_file_on_disk_gives_the_same_page(cohort, tmp_path, name):
    so.report.write(cohort, tmp_path / "memory.html")
    so.write(cohort, tmp_path / name, exact=True)
    so.report.write(so.read(tmp_path / name, backed=True), tmp_path / "disk.html")
    assert (tmp_path / "disk.html").read_bytes() == (tmp_path / "memory.html").read_bytes()


def test_a_lazily_read_file_gives_the_same_page(cohort, tmp_path):
    pytest.importorskip("xarray")
    pytest.importorskip("dask")
    so.report.write(cohort, tmp_path / "memory.html")
    so.write(cohort, tmp_path / "results.zarr", exact=True)
    so.report.write(anndata.experimental.read_lazy(tmp_path / "results.zarr"), tmp_path / "lazy.html")
    assert (tmp_path / "lazy.html").read_bytes() == (tmp_path / "memory.html").read_bytes()


def test_it_imports_no_plotting_library(cohort, tmp_path):
    so.write(cohort, tmp_path / "results.h5ad")
    script = (
        "import sys, standout as so; so.report.write(so.read('results.h5ad'), 'r.html'); print(*sys.modules)"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert "jinja2" in run.stdout.split()
    assert not {"matplotlib", "scanpy", "scipy.stats"} & set(run.stdout.split())


def test_an_error_leaves_the_old_page(cohort, tmp_path):
    path = tmp_path / "report.html"
    path.write_text("old")
    with pytest.raises(so.StandoutError, match="holds no results"):
        so.report.write(so.datasets.flu(), path)
    with pytest.raises(so.StandoutError, match="no result 'eva'"):
        so.report.write(cohort, path, key="eva")
    assert path.read_text() == "old"
