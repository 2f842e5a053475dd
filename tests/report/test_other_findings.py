"""The findings that are not one gene in one subject."""

import numpy as np
import pytest
from click.testing import CliRunner
from report_pages import column, downloaded, first_page, listed, read_tsv, search, words

import standout as so
from standout.cli import main


@pytest.fixture(scope="module")
def trisomic(flu):
    adata = flu.copy()
    so.pp.annotate(adata)
    adata.X[np.ix_(adata.obs["subject"] == "flu003", adata.var["chromosome"] == "21")] += 0.8
    so.tl.subject_outliers(adata, scale="log2")
    so.tl.segments(adata, scale="log2")
    return adata


def test_a_segment_is_one_finding_on_the_first_screen_that_leads_to_its_genes(show, trisomic):
    best, page = so.get.hits(trisomic, "segments").iloc[0], show(trisomic)
    assert f"{best.band} is {2**best.log2fc:.1f}-fold higher in flu003" in words(page, "#summary")
    assert "Segments" not in words(page, "#agreement")
    page.locator("#segments tbody a").first.click()
    shown = {*column(page, "Gene"), *page.locator("#answers strong").all_text_contents()}
    assert shown <= set(best.genes.split(",")) and len(shown) >= min(best.n_genes, 20)
    page.select_option("[name=in]", "flu001")
    assert page.locator("#segments [data-subject=flu003]").first.is_hidden()
    assert "flu001, who is chosen under Hits" in words(page, "#segments")


def test_a_subjects_report_has_its_own_segments_only(show, trisomic):
    band = so.get.hits(trisomic, "segments")["band"][0]
    assert band in words(show(trisomic, subject="flu003"), "#segments")
    assert band not in words(show(trisomic, subject="flu001"), "main")


def test_a_swapped_sample_does_not_pass_on_its_owners_segment(show, trisomic):
    adata = trisomic.copy()
    pair = [np.flatnonzero(adata.obs["subject"] == subject)[0] for subject in ("flu001", "flu003")]
    adata.X[pair] = adata.X[pair[::-1]]
    so.tl.subject_outliers(adata, scale="log2")
    so.tl.segments(adata, scale="log2")
    page = show(adata, subject="flu001")
    assert page.locator("#segments").count() == 0
    assert "could be another person's" in words(page, "#summary")


def test_a_shared_tissue_hit_names_its_group(show):
    adata = so.datasets.tissues()
    so.tl.tissue_outliers(adata)
    shared = so.get.hits(adata, "tissue_outliers").query("sharing == 'shared'")
    page = show(adata, address="#kind=shared")
    assert listed(page, "Tissue") == first_page(shared, "tissue")
    assert f"Shared with {shared['shared_with'].iloc[0]}" in words(page, "#detail dl")
    assert list(read_tsv(downloaded(page, "Download"))["shared_with"]) == list(shared["shared_with"])


def test_a_subject_that_median_z_drops_is_not_shown_as_clean(show):
    adata = so.datasets.simulate(n_subjects=20, n_genes=400, n_outliers=0)
    subject = adata.obs["subject"].iloc[0]
    adata.X[np.ix_(adata.obs["subject"] == subject, range(100))] += 8
    so.tl.median_z(adata, scale="log2")
    assert "so many outliers" in words(show(adata, address=f"#in={subject}"), "#answers")


def test_a_change_in_one_region_stands_apart_as_unconfirmed(show):
    adata = so.datasets.simulate(n_subjects=20, n_regions=4, n_genes=400, n_outliers=4, fold=16)
    gene = np.flatnonzero(~adata.layers["truth"].any(axis=0))[0]
    adata.X[1, gene] -= 6
    so.tl.subject_outliers(adata, scale="log2")
    so.tl.region_outliers(adata, scale="log2")
    symbol, (subject, region) = adata.var["symbol"].iloc[gene], adata.obs.iloc[1][["subject", "region"]]
    page = show(adata)
    assert symbol not in column(page, "Gene")
    assert f"lower than expected in {region}" in search(page, f"{symbol} {subject}")
    page.locator("#regions").get_by_role("link", name=symbol).click()
    assert f"in {subject}, {region}: unconfirmed" in page.inner_text("#verdict")
    assert page.locator(f"#plot [data-label={subject}] .call").count() == 1
    own = show(adata, subject=subject)
    assert f"{symbol} {region}" in words(own, "#regions")
    assert "which is unconfirmed" in search(own, symbol)


def test_private_hits_lead_and_each_kind_can_be_listed(show, flu, hits):
    page = show(flu)
    assert (
        page.locator("#strongest a").first.inner_text() == hits.query("kind == 'private'")["symbol"].iloc[0]
    )
    page.locator("#summary").get_by_role("link", name="recurrent").click()
    assert listed(page) == first_page(hits.query("kind == 'recurrent'"))
    regions = hits.loc[hits["kind"] == "recurrent", "regions"].iloc[0]
    assert f"Backed by {regions}" in words(page, "#detail dl")


def test_a_programme_is_one_line(show):
    adata = so.datasets.simulate(n_subjects=40, n_regions=1, n_genes=1000, n_outliers=0)
    activity = np.random.default_rng(0).normal(0, 0.7, adata.n_obs)
    activity[0] = 8
    adata.X[:, :8] += activity[:, None]
    so.tl.subject_outliers(adata, scale="log2", n_factors=0)
    found = so.get.findings(adata).query("kind == 'programme'").iloc[0]
    page = show(adata)
    assert page.locator("#programmes tbody tr").count() == 1
    page.locator("#programmes a").click()
    assert set(column(page, "Gene")) == set(found.genes.split(","))
    assert found["name"] in words(show(adata, subject=found.subject), "#programmes")
    assert show(adata, subject=adata.obs["subject"].iloc[1]).locator("#programmes").count() == 0


def test_a_wrong_sex_is_a_finding_and_a_womans_y_gene_is_not_tested(show):
    adata = so.datasets.flu()
    sexes = adata.obs.groupby("subject", observed=True)["sex"].first()
    woman = sexes.index[sexes == "female"][-1]
    adata.obs.loc[adata.obs["subject"] == woman, "sex"] = "male"
    so.tl.subject_outliers(adata, scale="log2")
    page = show(adata)
    assert f"{woman} female differs from the recorded sex" in words(page, "#sexes")
    assert "unexpected about the sex" in words(page, "#summary")
    assert "this gene is judged only in male subjects" in search(page, f"RPS4Y1 {woman}")
    assert "differs from the recorded sex" in words(show(adata, subject=woman), "#summary")


def test_a_recorded_sex_alone_is_no_check(show):
    adata = so.datasets.simulate(n_subjects=12, n_genes=300)
    adata.obs["sex"] = np.where(adata.obs["subject"].cat.codes % 2, "F", "M")
    so.tl.subject_outliers(adata, scale="log2")
    assert "Unexpected sex 0 of 36 samples Could not be checked" in words(show(adata), "#checks")


def test_the_commands_comparison_of_groups_is_shown(show, tmp_path):
    so.write(so.datasets.flu(), tmp_path / "flu.h5ad")
    options = ["--group", "group", "--reference", "asymptomatic", "--no-report", "-o", str(tmp_path / "out")]
    assert CliRunner().invoke(main, ["subjects", str(tmp_path / "flu.h5ad"), *options]).exit_code == 0
    adata = so.read(tmp_path / "out" / "results.h5ad")
    comparison, page = so.get.comparison(adata), show(adata)
    every, best = comparison["burden"].iloc[0], comparison["recurrence"].iloc[0]
    assert f"all {every.case_mean:.2g} {every.control_mean:.2g}" in words(page, "#burden")
    assert f"{best.symbol} {best.case_outliers} of {best.cases}" in words(page, "#recurrence")
    assert "Fisher's one-sided exact test" in words(page, "#paragraph")
