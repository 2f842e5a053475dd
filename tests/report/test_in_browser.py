"""The page as a collaborator uses it."""

import re

import numpy as np
import pytest
from every_method import METHODS
from report_pages import chosen_values, column, first_page, listed, sort_by, words

import standout as so
from standout.report._findings import stands_apart

HOSTILE = [
    "</script><script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "\"'><svg onload=alert(1)>",
    "{{ 7 * 7 }} <!-- &amp; \N{GREEK SMALL LETTER BETA}",
]


def test_it_opens_on_the_recommended_tests_best_hits(show, flu, hits):
    page = show(flu)
    assert f"{len(hits):,} outliers in {hits.gene.nunique():,} genes" in page.inner_text("#summary")
    assert listed(page) == first_page(hits)
    assert page.locator(".qq circle").count() > 100
    page.click("#next")
    assert listed(page) == first_page(hits[20:])


def test_sort(show, flu, hits):
    page = show(flu)
    sort_by(page, "Change")
    assert listed(page) == first_page(hits.sort_values("log2fc", key=lambda size: -size.abs(), kind="stable"))
    sort_by(page, "Change")
    assert listed(page) == first_page(hits.sort_values("log2fc", key=abs, kind="stable"))
    assert page.inner_text("[aria-sort=ascending]") == "Change"
    sort_by(page, "Subject")
    assert listed(page) == first_page(hits.sort_values("subject", kind="stable"))


def test_filters(show, flu, hits):
    page = show(flu)
    page.select_option("[name=direction]", label="Down")
    page.select_option("[name=fold]", label="2-fold or more")
    assert listed(page) == first_page(hits.query("log2fc <= -1"))
    page.select_option("[name=in]", label="flu005")
    assert listed(page) == first_page(hits.query("log2fc <= -1 and subject == 'flu005'"))


def test_agreement(show, flu, hits):
    keys = ["symbol", "subject", "direction"]
    both = hits.merge(so.get.hits(flu, "eva")[keys], on=keys)
    page = show(flu)
    page.get_by_label("Also called by another method").check()
    assert listed(page) == first_page(both) != []
    assert "Also called by EVA." in page.inner_text("#detail")
    assert (
        page.locator("#agreement tbody tr").first.locator("td").last.inner_text().startswith(f"{len(both)} ")
    )


def test_choosing_a_hit_shows_its_plot_and_raw_values(show, flu, hits):
    page, hit = show(flu), hits.iloc[7]
    page.locator("#table tbody tr").nth(7).click()
    assert page.inner_text("#detail h3").strip() == hit.symbol
    own = flu[flu.obs["subject"] == hit.subject, hit.gene]
    assert chosen_values(page) == pytest.approx(own.X[:, 0].tolist(), abs=6e-4)
    assert page.locator("#plot [data-label] polyline").count() == 17
    marked = page.locator("#plot [data-label]:has(.call) title").all_text_contents()
    assert set(marked) == set(hits.subject[hits.gene == hit.gene])


def test_counts_are_listed_raw_and_drawn_as_log2(show):
    adata = so.datasets.simulate_tissues(n_tissues=7, n_genes=301, counts=True)
    so.tl.tissue_outliers(adata, scale="counts")
    page, hit = show(adata), so.get.hits(adata, "tissue_outliers").iloc[5]
    page.locator("#table tbody tr").nth(5).click()
    assert chosen_values(page) == adata[adata.obs["region"] == hit.tissue, hit.gene].X[0].tolist()
    log2 = so.get.expression(adata, "tissue_outliers", [hit.gene])[hit.gene].set_axis(adata.obs["region"])
    boxes = [page.locator(f'#plot [data-label="{tissue}"]').bounding_box() for tissue in log2.index]
    assert np.corrcoef([box["x"] + box["width"] / 2 for box in boxes], log2)[0, 1] > 0.9999


def test_the_keyboard_alone_reaches_every_hit(show, flu, hits):
    page = show(flu)
    page.locator("#table thead button").last.focus()
    for key in ("Tab", "ArrowDown", "PageDown"):
        page.keyboard.press(key)
    assert page.inner_text(":focus") == page.inner_text("#detail h3").strip() == hits.symbol[21]
    page.keyboard.press("End")
    assert page.inner_text(":focus") == hits.symbol.iloc[-1]
    page.keyboard.press("Tab")
    assert page.inner_text(":focus") == "Previous"


def test_a_gene_in_the_summary_leads_to_its_row(show, flu):
    page = show(flu)
    page.select_option("[name=method]", label="EVA")
    link = page.locator(".top a").last
    link.click()
    assert page.inner_text("#detail h3").strip() == link.inner_text()
    assert page.input_value("[name=method]") == "subject_outliers"


def test_hostile_labels_stay_text(show):
    adata = so.datasets.simulate(n_subjects=10, n_regions=4, n_genes=200, n_outliers=8, fold=16, missing=0.1)
    adata.obs["subject"] = HOSTILE[0] + adata.obs["subject"].astype(str)
    adata.obs["region"] = adata.obs["region"].cat.rename_categories(HOSTILE)
    adata.obs[HOSTILE[2]] = np.arange(adata.n_obs) % 7
    adata.var["symbol"] = HOSTILE[1] + adata.var_names
    adata.var_names = HOSTILE[3] + adata.var_names
    so.tl.subject_outliers(adata, scale="log2", covariates=[HOSTILE[2]], key_added=HOSTILE[1])
    page = show(adata)
    assert listed(page) == first_page(so.get.hits(adata, HOSTILE[1])) != []
    assert page.locator("#values th.region").all_text_contents() == HOSTILE
    assert HOSTILE[2] in page.inner_text("#paragraph")
    assert page.locator("script").count() == 2
    assert page.locator("img, [onload], [onerror]").count() == 0


def test_without_hits_it_shows_the_nearest(show):
    adata = so.datasets.simulate(n_subjects=12, n_genes=300, n_outliers=0)
    so.tl.subject_outliers(adata, scale="log2", fdr=1e-6)
    so.tl.eva(adata, scale="log2")
    page = show(adata)
    assert "No outliers" in page.inner_text("#summary")
    assert "can detect a change of about" in page.inner_text("#summary")
    assert page.get_by_text("None of these is a call").is_visible()
    assert listed(page)[0] == so.get.pvalues(adata, "subject_outliers").stack().idxmin()[::-1]
    assert "and not called" in page.inner_text("#detail")
    page.select_option("[name=method]", label="EVA")
    assert page.inner_text("#count") == "EVA has no hits."


def test_every_method_has_a_table_and_a_plot(show):
    methods = [method for method in METHODS if method.stores and method.design != "unreplicated"]
    adata = methods[0].data()
    for method in methods:
        method.run(adata, key_added=str(method))
    page = show(adata, key=str(methods[0]))
    for method in methods:
        if stands_apart(so.get.describe(adata, str(method))):
            continue
        page.select_option("[name=method]", str(method))
        table = so.get.hits(adata, str(method))
        if len(table):
            assert column(page, "Gene") == list(table.symbol[:20]), method
            assert page.locator("#plot [data-label]").count() == (12 if method.is_for_subjects else 8), method
        assert not {"NaN", "undefined", "null"} & set(re.findall(r"\w+", page.inner_text("main"))), method


def test_over_100000_hits_fit_in_20_mb_and_it_says_what_is_left_out(show, tmp_path):
    adata = so.datasets.simulate_tissues(n_tissues=120, n_genes=30_000)
    so.tl.sprent(adata, k=3, scale="log2")
    hits = so.get.hits(adata, "sprent")
    page = show(adata)
    assert (tmp_path / "report.html").stat().st_size < 20e6
    notice = words(page, "#hits > .notice[data-method]")
    assert f"lists the best 100,000 of {len(hits):,} hits, and it leaves out the plots" in notice
    sort_by(page, "#")
    assert listed(page, "Tissue") == first_page(hits[:100_000][::-1], "tissue")
    page.get_by_label("Search").fill(hits.gene[:100_000].unique()[-1])
    assert "were left out to keep the file small" in page.inner_text("#detail")
