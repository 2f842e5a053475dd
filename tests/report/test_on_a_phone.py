"""The page at 360 pixels."""

import pytest

import standout as so

WIDTH = 360


def plot_is_in_view(page):
    box = page.locator("#plot").bounding_box()
    return box["y"] >= 0 and box["y"] + box["height"] <= 900


def test_nothing_but_a_box_scrolls_sideways(show, flu):
    page = show(flu, width=WIDTH)
    assert page.evaluate("document.documentElement.scrollWidth") <= WIDTH
    page.wait_for_selector("#values + .hint:has-text('scrolls sideways')")
    assert page.text_content(".scroll:has(#table) + .hint") == ""


@pytest.mark.parametrize("finding", [".top a", "#table tbody tr"])
def test_tapping_a_finding_brings_its_plot_into_view(show, flu, finding):
    page = show(flu, width=WIDTH)
    assert not plot_is_in_view(page)
    page.locator(finding).nth(1).click()
    assert plot_is_in_view(page)


def test_the_subject_stays_in_view_as_the_values_scroll(show, flu):
    page = show(flu, width=WIDTH)
    name = page.locator("#values tr.chosen th")
    before = name.bounding_box()["x"]
    assert page.locator("#values").evaluate("box => (box.scrollLeft = 400) && box.scrollLeft") > 50
    assert name.bounding_box()["x"] == pytest.approx(before, abs=1)


def test_long_region_names_stay_apart(show):
    regions = [f"Brain - frontal cortex, layer {n}, left hemisphere, fresh frozen" for n in (1, 2, 3)]
    adata = so.datasets.simulate(n_subjects=10, n_genes=200, n_outliers=8, fold=16)
    adata.obs["region"] = adata.obs["region"].cat.rename_categories(regions)
    so.tl.subject_outliers(adata, scale="log2")
    page = show(adata, width=WIDTH)
    drawn = page.locator("#plot .regions text").all_text_contents()
    assert len(set(drawn)) == 3 and max(map(len, drawn)) <= 31
    heads = page.locator("#values th.region")
    assert heads.all_text_contents() == regions
    assert heads.evaluate_all("all => all.every(head => head.scrollWidth <= head.clientWidth)")
