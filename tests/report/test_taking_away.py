"""Downloads, addresses, saved plots and paper."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from report_pages import downloaded, first_page, listed, pdf_pages, read_tsv, search, sort_by, words

import standout as so

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def atlas():
    adata = so.datasets.simulate_tissues(n_tissues=12, n_genes=3000)
    so.tl.sprent(adata, k=3, scale="log2")
    return adata


@pytest.mark.parametrize(
    ("study", "key", "unit"), [("flu", "subject_outliers", "subject"), ("atlas", "sprent", "tissue")]
)
def test_the_download_holds_every_matching_row_with_ids_and_plain_numbers(show, request, study, key, unit):
    adata = request.getfixturevalue(study)
    page = show(adata)
    page.select_option("[name=direction]", "down")
    sort_by(page, unit.capitalize())
    wanted = (
        so.get.hits(adata, key)
        .query("direction == 'down'")
        .sort_values(unit, kind="stable", ignore_index=True)
    )
    table = read_tsv(downloaded(page, f"Download {len(wanted):,} rows"))
    assert set(table["method"]) == {key}
    wanted = wanted.drop(columns="priority", errors="ignore")
    table = table.assign(
        **{name: table[name].astype("string").fillna("") for name in wanted.select_dtypes(exclude="number")}
    )
    pd.testing.assert_frame_equal(table[wanted.columns], wanted, check_dtype=False, rtol=1e-6, atol=0)


def test_downloaded_text_stays_text(show, tmp_path):
    adata = so.datasets.simulate(n_subjects=10, n_genes=200, n_outliers=8, fold=16)
    starts = ["=1+1", "@SUM(A1)", "-2", " +3", 'tab\t"quote"', "line\nbreak", "\N{GREEK SMALL LETTER BETA}"]
    outlying = np.flatnonzero(adata.layers["truth"].any(axis=0))
    adata.var["symbol"] = pd.Series(starts, adata.var_names[outlying[: len(starts)]])
    so.tl.subject_outliers(adata, scale="log2")
    so.io.write_table(so.get.hits(adata, "subject_outliers"), tmp_path / "hits.tsv")
    symbols = read_tsv(downloaded(show(adata), "Download"))["symbol"]
    assert list(symbols) == list(read_tsv(tmp_path / "hits.tsv")["symbol"])
    assert {"'=1+1", "'@SUM(A1)", "'-2", *starts[4:]} <= set(symbols)


def test_the_address_restores_the_view(show, flu):
    page = show(flu)
    page.select_option("[name=method]", label="EVA")
    page.select_option("[name=fold]", "2")
    search(page, "flu005; flu012 & flu015, GSTT1")
    sort_by(page, "Change")
    page.locator("#table tbody tr").nth(1).click()
    page.get_by_role("link", name="Quality", exact=True).click()
    page.wait_for_url("**&gene=*")
    again = show(flu, address="#" + page.url.partition("#")[2])
    assert listed(again) == listed(page) != []
    for part in ("#verdict", "#table .chosen", "#answers", "[aria-sort]"):
        assert again.inner_text(part) == page.inner_text(part)
    for name in ("method", "fold", "search"):
        assert again.input_value(f"[name={name}]") == page.input_value(f"[name={name}]")


def test_an_address_from_another_report_still_opens(show, flu, hits):
    page = show(flu, address="#method=gone&in=nobody&sort=%&gene=absent&for=x&kind=odd")
    assert listed(page) == first_page(hits)
    assert "only nobody" in page.inner_text("#set-aside")


def test_a_saved_plot_has_a_title_and_a_legend(show, flu):
    page = show(flu, address="#gene=GSTT1&for=flu005")
    plot = ElementTree.parse(downloaded(page, "Save plot"))
    texts = " ".join(text.text for text in plot.iter(f"{SVG}text"))
    assert plot.find(f"{SVG}title").text == "GSTT1"
    for phrase in ("GSTT1", "Subject test:", "called lower", "no call", "expected for flu005"):
        assert phrase in texts
    assert len(plot.findall(".//*[@data-label]")) == 17


def test_paper_has_every_matching_row_under_repeated_headings(show, atlas):
    wanted = so.get.hits(atlas, "sprent").query("direction == 'up' and tissue == tissue.iloc[0]")
    page = show(atlas, address=f"#direction=up&in={wanted.tissue.iloc[0]}")
    pages = pdf_pages(page.pdf(format="A4"))
    text = " ".join(" ".join(pages).split())
    assert f"Method: Sprent. Filters: only {wanted.tissue.iloc[0]}; only up." in text
    assert f"{len(wanted)} matching rows" in text
    with_rows = [own for own in pages if "\N{MULTIPLICATION SIGN}" in own]
    assert len(with_rows) > 2
    assert all("# Gene Tissue Change Score" in own for own in with_rows)
    assert set(wanted.symbol) <= set(" ".join(with_rows).split())


def test_paper_states_its_limit(show, atlas):
    page = show(atlas)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert f"The first 1,000 of {len(so.get.hits(atlas, 'sprent')):,} matching rows" in words(
        page, "#printed p"
    )
    assert page.locator("#printed tbody tr").count() == 1000


def test_no_column_is_cut_off_on_paper(show):
    adata = so.datasets.simulate(n_subjects=10, n_regions=6, n_genes=200, n_outliers=8, fold=16)
    for column in ("subject", "region"):
        adata.obs[column] = "AVeryLongLabelWithoutAnyPlaceToBreakIt" * 2 + adata.obs[column].astype(str)
    for number in range(6):
        so.tl.median_z(adata, scale="log2", key_added=f"a_long_name_for_a_result_{number}")
    so.tl.subject_outliers(adata, scale="log2")
    page = show(adata, width=688)  # A4 less its margins.
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    edges = page.locator("table:visible").evaluate_all("all => all.map(t => t.getBoundingClientRect().right)")
    assert len(edges) > 4 and max(edges) <= 688
