"""The page claims no test, check or figure that the results do not hold."""

import re

import numpy as np
import pytest
from report_pages import column, first_page, listed, search, sort_by, words

import standout as so


@pytest.fixture
def cohort():
    return so.datasets.simulate(n_subjects=14, n_genes=400, n_outliers=8, fold=16)


@pytest.fixture
def swapped(flu):
    """Two subjects' first samples have changed places, and one of the two lacks GSTT1."""
    adata = flu.copy()
    pair = [np.flatnonzero(adata.obs["subject"] == subject)[0] for subject in ("flu001", "flu005")]
    adata.X[pair] = adata.X[pair[::-1]]
    so.tl.subject_outliers(adata, scale="log2")
    return adata


def test_a_subject_without_a_value_is_not_said_to_be_tested(show, cohort):
    gene = cohort.var_names[~cohort.layers["truth"].any(axis=0)][0]
    lacking, other = cohort.obs["subject"].cat.categories[:2]
    cohort.X[cohort.obs["subject"] == lacking, cohort.var_names.get_loc(gene)] = np.nan
    so.tl.subject_outliers(cohort, scale="log2")
    page = show(cohort)
    assert "Tested in 13 of 14 subjects" in search(page, gene)
    page.select_option("[name=in]", lacking)
    assert f"Not tested in {lacking}: it has no measured value" in page.inner_text("#answers")
    assert "not tested" in page.inner_text("#values tr.chosen")
    page.select_option("[name=in]", other)
    assert f"Tested in {other}, and not called" in page.inner_text("#answers")
    assert "1 of the 5,600 pairs of subject and gene" in words(page, "#untested")
    assert "Of the 5,600 pairs of subject and gene, 5,599 could be tested" in words(page, "#paragraph")


def test_an_untested_subject_does_not_look_like_one_without_hits(show, cohort):
    lacking, other = cohort.obs["subject"].cat.categories[:2]
    cohort.X[cohort.obs["subject"] == lacking] = np.nan
    so.tl.subject_outliers(cohort, scale="log2")
    page = show(cohort, address=f"#in={lacking}")
    assert f"{lacking} was not tested at all: it has no value" in page.inner_text("#answers")
    page.select_option("[name=in]", "")
    assert search(page, other) == f"{other} was tested at 400 of 400 genes."
    assert lacking not in page.inner_text(".bars")


def test_a_gene_that_a_method_screened_out_says_so(show, flu, hits):
    page = show(flu)
    quiet = flu.var_names[(flu.var["eva_status"] == "sd not in top") & ~flu.var_names.isin(hits.gene)][0]
    assert "Tested in 17 of 17 subjects, with no call" in search(page, quiet)
    page.select_option("[name=method]", label="EVA")
    assert "Left out by EVA. It is not among the most variable" in page.inner_text("#answers")


def test_a_call_that_a_filter_hides_is_not_denied(show, flu):
    page = show(flu)
    page.select_option("[name=direction]", "up")
    assert "Called in 3 subjects, outside the rows shown" in search(page, "GSTT1")
    assert "lower than expected in flu005" in search(page, "GSTT1 flu005")


def test_a_check_that_could_not_run_is_not_passed(show):
    adata = so.datasets.simulate(n_subjects=14, n_regions=1, n_genes=400)
    so.tl.subject_outliers(adata, scale="log2")
    checks = words(show(adata), "#checks")
    assert "Odd as a whole 14 of 14 samples None flagged" in checks
    assert "another subject 0 of 14 samples Could not be checked. It compares a subject's regions" in checks


@pytest.mark.parametrize("unit", ["Subject", "Tissue"])
def test_each_figure_of_the_summary_is_that_of_the_name_beside_it(show, flu, unit):
    if unit == "Subject":
        adata, key = flu, "subject_outliers"
    else:
        adata, key = so.datasets.tissues(), "sprent"
        so.tl.sprent(adata)
    folds = 2 ** so.get.hits(adata, key).set_index(["symbol", unit.lower()])["log2fc"].abs()
    page = show(adata)
    for item in page.locator("#strongest li").all():
        line = " ".join(item.inner_text().split())
        pairs = re.findall(r"([\d.,]+)-fold (?:\w+er )?in (.+?)(?= and [\d.,]+-fold| \(also|$)", line)
        assert pairs
        for fold, label in pairs:
            assert float(fold.replace(",", "")) == pytest.approx(folds[line.split()[0], label], rel=0.05)
        item.locator("a").click()
        assert page.inner_text("#verdict").startswith(f"{pairs[0][0]}-fold")


def test_a_swapped_sample_is_drawn_as_left_out(show, swapped):
    page = show(swapped, address="#gene=GSTT1&for=flu005")
    trace = page.locator("#plot [data-label=flu005]")
    assert trace.locator(".left-out").count() == 1
    assert trace.locator(".call").count() == (swapped.obs["subject"] == "flu005").sum() - 1
    assert "sample left out" in page.text_content("#plot .keys")
    assert page.locator("#values tr.chosen s").count() == 1
    assert "We excluded 2 samples flagged as odd or as likely swaps" in words(page, "#paragraph")


def test_another_method_keeps_the_subject_and_the_order(show, flu):
    page = show(flu)
    page.select_option("[name=in]", "flu005")
    sort_by(page, "Gene")
    page.select_option("[name=method]", label="EVA")
    own = so.get.hits(flu, "eva").query("subject == 'flu005'")
    assert listed(page) == first_page(own.sort_values("symbol", key=lambda names: names.str.lower())) != []
    assert page.inner_text("[aria-sort]") == "Gene"


def test_a_filter_that_cannot_apply_is_named_and_comes_back(show, flu):
    page = show(flu)
    page.select_option("[name=in]", "flu005")
    sort_by(page, "q-value")
    page.select_option("[name=method]", label="Mixed model")
    assert "“only flu005” and the order by q-value" in page.inner_text("#set-aside")
    page.select_option("[name=method]", label="Subject test")
    assert set(column(page, "Subject")) == {"flu005"}
    assert page.inner_text("[aria-sort]") == "q-value"
    assert page.is_hidden("#set-aside")


def test_the_autism_studys_untested_pairs_are_owned_up_to(show, shared):
    adata = so.read(shared / "data" / "gse28521_autism.h5ad")
    so.tl.subject_outliers(adata, scale="log2")
    pvalues = so.get.pvalues(adata, "subject_outliers")
    page = show(adata)
    assert "Not tested in AN00544" in search(page, "HDAC8 AN00544")
    assert f"{pvalues.isna().sum().sum():,} of the {pvalues.size:,} pairs" in words(page, "#untested")
    assert "C3 is not in the data" in search(page, "C3")
    assert "The smallest p-value" in search(page, "MECP2")
