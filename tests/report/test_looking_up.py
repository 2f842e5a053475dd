"""Finding genes, with a hit or without, and seeing why a hit is one."""

import numpy as np
import pytest
from deletion_cohort import CARRIERS
from report_pages import chosen_values, first_page, listed, search, words

import standout as so


@pytest.fixture(scope="module")
def atlas():
    adata = so.datasets.simulate_tissues(n_tissues=12, n_genes=400)
    names = ["Bone_Marrow", "Liver", "Fetal liver", "Brain, cortex", "CA1"]
    regions = adata.obs["region"].cat.categories
    adata.obs["region"] = adata.obs["region"].cat.rename_categories(dict(zip(regions, names, strict=False)))
    adata.var["symbol"] = ["AKR1C3", "CA1 /// LOC1", "HLA-A", *adata.var_names[3:]]
    adata.var_names = [f"ENSG{number:011}.7" for number in range(adata.n_vars)]
    adata.X[1, 0] += 9
    adata.X[[0, 3], 1] += 9
    so.tl.sprent(adata, scale="log2")
    return adata


def centre(locator, axis):
    box = locator.bounding_box()
    return box[axis] + box["width" if axis == "x" else "height"] / 2


def test_a_gene_without_a_hit_has_its_values_plot_and_pvalue(show, flu, hits):
    gene = flu.var_names[~flu.var_names.isin(hits.gene)][11]
    pvalues = so.get.pvalues(flu, "subject_outliers")[gene]
    page = show(flu)
    assert f"in {pvalues.idxmin()}" in search(page, gene.lower())
    assert page.locator("#plot [data-label]").count() == 17
    rows = [line.split("\t") for line in page.locator("#values tbody tr").all_inner_texts()]
    shown = {name.split()[0]: float(pvalue.replace("\N{MINUS SIGN}", "-")) for name, pvalue, *_ in rows}
    assert shown == {subject: float(f"{pvalue:.2g}") for subject, pvalue in pvalues.items()}
    page.locator("#values").get_by_role("button", name="flu003").click()
    assert "Tested in flu003, and not called" in page.inner_text("#verdict")
    own = flu[flu.obs["subject"] == "flu003", gene]
    assert chosen_values(page) == pytest.approx(own.X[:, 0].tolist(), abs=6e-4)


def test_a_gene_that_is_absent_is_not_taken_for_a_longer_one(show, atlas):
    page = show(atlas)
    assert "C3 is not in the data" in search(page, "C3")
    assert listed(page, "Tissue") == [] and page.is_hidden("#detail")
    search(page, "C3 liver")
    assert listed(page, "Tissue") == []
    page.locator("#answers").get_by_role("button", name="AKR1C3").click()
    assert listed(page, "Tissue") == [("AKR1C3", "Liver")]


def test_todays_symbol_finds_a_gene_that_has_its_former_one(show, flu):
    adata = flu.copy()
    adata.var["symbol"] = adata.var_names.str.replace("ISG15", "G1P2")
    adata.var_names = [f"{number}_at" for number in range(adata.n_vars)]
    page = show(adata)
    assert "not in the data" not in search(page, "ISG15")
    assert words(page, "#detail h3").startswith("G1P2") and words(page, "#detail h3").endswith("now ISG15")


@pytest.mark.parametrize("separator", [" ", "\t", ";", ", ", " ; "])
def test_a_list_may_have_any_separator(show, flu, hits, separator):
    genes = list(hits.symbol.unique()[:3])
    page = show(flu)
    assert search(page, separator.join(genes)) == ""
    assert listed(page) == first_page(hits[hits.symbol.isin(genes)])


def test_a_gene_beside_a_subject_means_both_and_a_comma_either(show, flu, hits):
    page = show(flu)
    search(page, " gstt1")
    assert sorted(listed(page)) == [("GSTT1", subject) for subject in sorted(CARRIERS)]
    search(page, "GSTT1 flu012")
    assert listed(page) == [("GSTT1", "flu012")]
    search(page, "GSTT1, flu001")
    assert listed(page) == first_page(hits.query("symbol == 'GSTT1' or subject == 'flu001'"))
    search(page, "gst*1")
    assert listed(page) == first_page(hits[hits.symbol.str.fullmatch("GST.*1")])


def test_names_are_found_as_people_type_them(show, atlas):
    hits, page = so.get.hits(atlas, "sprent"), show(atlas)
    for typed, rows in {
        "bone marrow": "tissue == 'Bone_Marrow'",
        "liver": "tissue == 'Liver'",
        "Brain, cortex; liver": "tissue in ('Brain, cortex', 'Liver')",
        "fetal_liver; bone marrow": "tissue in ('Bone_Marrow', 'Fetal liver')",
        "ENSG00000000000": "symbol == 'AKR1C3'",
        "CA1 bone marrow": "symbol == 'CA1 /// LOC1' and tissue == 'Bone_Marrow'",
    }.items():
        search(page, typed)
        assert listed(page, "Tissue") == first_page(hits.query(rows), "tissue") != [], typed


def test_the_genes_specific_to_one_tissue_can_be_listed(show, atlas):
    up = so.get.hits(atlas, "sprent").query("direction == 'up'")
    alone = up.drop_duplicates("gene", keep=False).query("tissue == 'Bone_Marrow'")
    page = show(atlas, address="#in=Bone_Marrow&direction=up")
    assert ("CA1 /// LOC1", "Bone_Marrow") in listed(page, "Tissue")
    page.select_option("[name=kind]", "specific")
    assert listed(page, "Tissue") == first_page(alone, "tissue") != []
    assert "CA1 /// LOC1" not in set(alone.symbol)


def test_the_expected_line_is_the_models_own_in_each_region(show):
    """A covariate lifts the gene in one sample of the hit's subject, which no shifted median follows."""
    adata = so.datasets.simulate(n_subjects=30, n_regions=3, n_genes=400, n_outliers=0)
    subject = adata.obs["subject"].iloc[0]
    own = np.flatnonzero(adata.obs["subject"] == subject)
    adata.obs["dose"] = np.random.default_rng(0).uniform(0, 1, adata.n_obs)
    adata.obs.loc[adata.obs_names[own], "dose"] = [0, 1, 0]
    adata.X[:, 0] += 4 * adata.obs["dose"].to_numpy()
    unchanged = adata.X[own, 0].copy()
    adata.X[own, 0] -= 5
    options, address = {"scale": "log2", "covariates": ["dose"]}, f"#gene={adata.var_names[0]}&for={subject}"
    so.tl.subject_outliers(adata, **options)
    assert "the regions' medians" in words(show(adata, address=address), "#detail")

    so.tl.region_outliers(adata, **options)
    page = show(adata, address=address)
    calls, rings = (
        [centre(mark, "y") for mark in page.locator(f"#plot {marks}").all()]
        for marks in (f'[data-label="{subject}"] .call', "> svg > .expected")
    )
    drawn = np.polyval(np.polyfit(calls, adata.X[own, 0], 1), rings)
    assert drawn == pytest.approx(unchanged, abs=1)
    hit = (
        so.get.hits(adata, "subject_outliers").set_index(["gene", "subject"]).loc[adata.var_names[0], subject]
    )
    assert drawn.min() < hit["expected"] < drawn.max()
    assert "the regions' medians" not in words(page, "#detail")


def test_the_expected_value_is_drawn_a_fold_change_from_the_hit(show):
    """A covariate sets half of the subjects high; the hit is one of the low half that lies among them."""
    adata = so.datasets.simulate(n_subjects=30, n_regions=1, n_genes=400, n_outliers=0)
    adata.obs["batch"] = np.resize(["low", "high"], adata.n_obs)
    adata.X[1::2, 0] += 8
    adata.X[0, 0] += 8
    so.tl.subject_outliers(adata, scale="log2", covariates=["batch"])
    subjects = adata.obs["subject"].astype(str).to_numpy()
    page = show(adata, address=f"#gene={adata.var_names[0]}&for={subjects[0]}")
    places = [centre(page.locator(f'#plot [data-label="{subject}"]'), "x") for subject in subjects]
    slope, intercept = np.polyfit(places, adata.X[:, 0], 1)
    drawn = intercept + slope * centre(page.locator("#plot > svg > .expected"), "x")
    assert drawn == pytest.approx(adata.X[2::2, 0].mean(), abs=0.5)
    assert f"expected for {subjects[0]}" in page.text_content("#plot .keys")


def test_raw_values_are_ordered_by_level(show, flu):
    page = show(flu, address="#gene=GSTT1&for=flu005")
    names = [name.split()[0] for name in page.locator("#values tbody th").all_inner_texts()]
    levels = flu[:, "GSTT1"].to_df()["GSTT1"].groupby(flu.obs["subject"], observed=True).mean()[names]
    assert (np.diff(levels) < 0.05).all()
    box, line = (page.locator(selector).bounding_box() for selector in ("#values", "#values tr.chosen"))
    assert box["y"] < line["y"] < box["y"] + box["height"]


def test_near_misses_and_other_methods_calls_are_marked(show, flu):
    adata = flu.copy()
    so.tl.subject_outliers(adata, scale="log2", fdr=1e-4)
    calls, pvalues = so.get.calls(adata, "subject_outliers"), so.get.pvalues(adata, "subject_outliers")
    by_eva = so.get.calls(adata, "eva") != 0
    page = show(adata)
    for mark, key, marked in (
        ("near-miss", "near miss", (calls == 0) & ~by_eva & (pvalues < 9e-4)),
        ("other-call", "called only by EVA", (calls == 0) & by_eva),
    ):
        gene = marked.sum().idxmax()
        search(page, gene)
        titles = page.locator(f"#plot [data-label]:has(.{mark}) title").all_text_contents()
        assert set(titles) == set(marked.index[marked[gene]]) != set()
        assert key in page.text_content("#plot .keys")


def test_terms_and_methods_are_explained_without_hovering(show, flu):
    page = show(flu)
    assert "q-value: The share of false calls" in words(page, "#hits")
    assert "Score: How far the subject is from its expected value" in words(page, "#hits")
    assert "q = 1" not in words(page, "#hits")
    page.select_option("[name=method]", label="EVA")
    assert "so a call can have q = 1" in words(page, "#hits")


def test_probes_are_told_from_genes(show):
    adata = so.datasets.simulate(n_subjects=12, n_genes=300, n_outliers=6, fold=16)
    adata.var["symbol"] = [f"G{number // 2}" for number in range(300)]
    adata.var_names = [f"{number}_at" for number in range(300)]
    so.tl.subject_outliers(adata, scale="log2")
    page, best = show(adata), so.get.hits(adata, "subject_outliers").iloc[0]
    assert "300 probes (150 genes)" in words(page, "header")
    assert words(page, "#table tbody th") == f"{best.symbol} {best.gene}"
    assert "one of 2 probes with this symbol" in words(page, "#verdict")
    assert "Expression of 300 probes in 36 samples from 12 subjects and 3 regions" in words(
        page, "#paragraph"
    )


def test_what_an_instrument_did_not_detect_says_so(show):
    adata = so.datasets.simulate(n_subjects=12, n_genes=300, n_outliers=6, fold=16)
    adata.X = 2 ** (adata.X.astype(float) + 12)
    adata.X[0, 0] = 0
    so.tl.subject_outliers(adata, scale="intensity")
    page = show(adata, address=f"#gene={adata.var_names[0]}&for={adata.obs['subject'].iloc[0]}")
    assert page.locator("#values tr.chosen td.value").first.inner_text() == "not detected"
    assert "were intensities" in words(page, "#paragraph")
