"""The report that goes into one patient's file."""

import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from patient_cohorts import cohort, scored
from report_pages import downloaded, pdf_pages, read_tsv, search, words

import standout as so
from standout.cli import main

KEY = "subject_outliers"


def others_labels(adata, subject):
    others = adata.obs[adata.obs["subject"] != subject]
    return {*others["subject"], *others.index}


def labels_in(path, labels):
    page = path.read_text("utf-8")
    return {label for label in labels if label in page}


def test_it_lists_the_getters_table_called_or_not(show, flu):
    table, page = so.get.ranking(flu, KEY, "flu005"), show(flu, subject="flu005")
    n_calls = table["called"].sum()
    assert page.locator("#ranked tbody th.name").all_inner_texts() == list(table["symbol"][: n_calls + 20])
    assert page.locator("#ranked tr.uncalled").count() == 20
    gstt1 = table.set_index("symbol").loc["GSTT1"]
    assert f"{gstt1.observed:.2f} {gstt1.expected:.2f}" in words(page, "#ranked tr:has-text('GSTT1')")
    saved = read_tsv(downloaded(page, "Download"))
    assert list(saved["gene"]) == list(table["gene"])
    numbers = table.select_dtypes("number")
    pd.testing.assert_frame_equal(saved[numbers.columns], numbers, check_dtype=False, rtol=1e-6, atol=0)


def test_any_gene_can_be_looked_up(show, flu):
    quiet, page = so.get.ranking(flu, KEY, "flu005").iloc[999], show(flu, subject="flu005")
    answers = search(page, f"GSTT1; {quiet.symbol}\tNOSUCH1")
    assert "GSTT1  Called:" in answers and "NOSUCH1 is not in the data" in answers
    assert f"{quiet.symbol}  Tested, and not called" in answers and "number 1,000 of" in answers
    assert f"A {quiet.detectable_fold:.1f}-fold change could have been detected" in answers


def test_a_swap_names_neither_the_partner_nor_its_values(show, flu, tmp_path):
    adata = flu.copy()
    pair = [np.flatnonzero(adata.obs["subject"] == subject)[0] for subject in ("flu001", "flu005")]
    adata.X[pair] = adata.X[pair[::-1]]
    so.tl.subject_outliers(adata, scale="log2")
    page = show(adata, subject="flu001")
    assert "no: it looks like another subject" in words(page, "#quality")
    assert labels_in(tmp_path / "report.html", others_labels(adata, "flu001")) == set()
    # The sample under this label is really that of a subject who lacks GSTT1.
    sound = adata[adata.obs["subject"] == "flu001", "GSTT1"].X[1:]
    observed = read_tsv(downloaded(page, "Download")).set_index("gene").loc["GSTT1", "observed"]
    assert observed == pytest.approx(sound.mean(), abs=0.2)


def test_options_that_hold_labels_stay_out(flu, tmp_path):
    adata = flu.copy()
    adata.obs["role"] = np.where(adata.obs["subject"].isin(["flu005", "flu012"]), "case", "kin of flu012")
    so.tl.subject_outliers(adata, scale="log2", group="role", reference="kin of flu012", key_added="flu012")
    so.report.write(adata, tmp_path / "own.html", key="flu012", subject="flu005")
    assert labels_in(tmp_path / "own.html", others_labels(adata, "flu005")) == set()


@pytest.mark.parametrize("n_subjects", [4, 6, 8])
def test_no_number_is_another_subjects_value_even_in_a_tiny_cohort(show, n_subjects):
    """A minimum, maximum or median of three, five or seven others would be one of their values."""
    adata = so.datasets.simulate(n_subjects=n_subjects, n_regions=1, n_genes=500, n_outliers=0)
    so.tl.subject_outliers(adata, scale="log2")
    table = read_tsv(downloaded(show(adata, subject=adata.obs["subject"].iloc[0]), "Download")).set_index(
        "gene"
    )
    others = adata[1:, table.index].X
    for name, values in table.select_dtypes(float).items():
        assert (np.abs(others - values.to_numpy()) < 1e-4).any(axis=0).mean() < 0.02, name


def test_an_untested_subject_gets_no_clean_bill(show):
    adata = so.datasets.simulate(n_subjects=12, n_genes=300)
    subject = adata.obs["subject"].iloc[0]
    adata.X[adata.obs["subject"] == subject] = np.nan
    so.tl.subject_outliers(adata, scale="log2")
    page = show(adata, subject=subject)
    assert f"{subject} could not be tested" in words(page, "#summary")
    assert "No outliers" not in words(page, "main") and "no sign" not in words(page, "main")
    assert "Not tested" in search(page, adata.var_names[0])


def test_it_prints_with_the_subjects_name_on_every_sheet(show, flu):
    table, page = so.get.ranking(flu, KEY, "flu005"), show(flu, subject="flu005")
    sheets = pdf_pages(page.pdf(format="A4"))
    assert len(sheets) <= 3 and all("flu005" in sheet for sheet in sheets)
    assert set(table["symbol"][:20]) <= set(" ".join(sheets).split())
    assert "Download" not in " ".join(sheets)


def test_it_fits_a_phone(show, flu):
    assert show(flu, subject="flu005", width=360).evaluate("document.documentElement.scrollWidth") <= 360


def test_the_command_keeps_the_studys_report_and_other_subjects(flu, tmp_path):
    adata = flu.copy()
    adata.obs["subject"] = adata.obs["subject"].cat.rename_categories(
        {"flu005": "../A/1", "flu012": ".._A_1"}
    )
    so.write(adata, tmp_path / "results.h5ad")
    for options in ([], ["--subject", "../A/1"], ["--subject", ".._A_1"]):
        assert CliRunner().invoke(main, ["report", str(tmp_path / "results.h5ad"), *options]).exit_code == 0
    pages = {path.name for path in tmp_path.glob("*.html")}
    assert pages == {"report.html", "report-..%2FA%2F1.html", "report-.._A_1.html"}
    assert labels_in(tmp_path / "report-.._A_1.html", others_labels(adata, ".._A_1")) == set()


@pytest.fixture(scope="module")
def patient():
    """Scored alone against a saved reference, with a knock-out, a quiet candidate and an unmeasured one."""
    adata = so.datasets.simulate(n_subjects=31, n_regions=1, n_genes=600, n_outliers=0)
    own = adata[:1].copy()
    own.X[0, 0] -= 4
    own.X[0, 2] = np.nan
    given = {"subject": own.obs["subject"].iloc[0], "gene": own.var_names[:3], "direction": "down"}
    given |= {"variant": "19:6361914 C>T", "consequence": "stop_gained", "zygosity": "homozygous"}
    reference = so.reference.fit(adata[1:].copy(), scale="log2")
    so.tl.subject_outliers(own, against=reference, candidates=pd.DataFrame(given))
    return own


def test_a_patient_alone_gets_candidates_a_usual_range_and_the_fit(show, patient):
    subject = patient.obs["subject"].iloc[0]
    table, page = so.get.ranking(patient, KEY, subject).set_index("gene"), show(patient, subject=subject)
    lost, quiet, unmeasured = (
        words(page, f"#candidates tbody:has-text('{gene}')") for gene in patient.var["symbol"][:3]
    )
    best, next_best = table.loc[patient.var_names[0]], table.loc[patient.var_names[1]]
    assert f"{best.observed:.2f} {best.expected:.2f}" in lost and "not called" not in lost
    assert "19:6361914 C>T; stop gained; homozygous; a fall is expected" in lost
    assert f"{next_best.detectable_fold:.2g}\N{MULTIPLICATION SIGN} not called" in quiet
    assert "not tested" in unmeasured
    assert page.locator("#ranked tbody rect").first.bounding_box()["width"] > 5
    assert f"{so.get.samples(patient, KEY)['likeness'].iloc[0]:.2f}" in words(page, "#quality")
    assert "against a saved reference of 30 subjects" in words(page, "#paragraph")


def test_the_studys_page_shows_a_patients_variants_and_fit(show, patient):
    page = show(patient)
    assert "stop gained homozygous" in words(page, "#table tbody tr")
    assert "its usual range" in page.text_content("#plot .keys")
    assert [row.split("\t")[2] for row in page.locator("#candidates tbody tr").all_inner_texts()] == [
        "called",
        "not called",
        "not tested",
    ]
    assert page.locator("#fit tbody tr").count() == 1
    assert "which a saved reference does not hold" in words(page, "#checks")


def test_a_member_of_the_reference_is_named_as_one(show, patient):
    members = cohort("log2")
    own = scored(members[:1], so.reference.fit(members, scale="log2", n_factors=20))
    for page in (show(own, subject="P0"), show(own)):
        assert "P0 seems to be in the reference" in words(page, "#summary")
    assert "in the reference." not in words(show(patient), "#summary")


def test_other_subjects_variants_stay_out(flu, tmp_path):
    adata = flu.copy()
    given = pd.DataFrame(
        {"subject": ["flu005", "flu012"], "gene": "GSTT1", "variant": ["own-variant", "their-variant"]}
    )
    so.tl.subject_outliers(adata, scale="log2", candidates=given)
    so.tl.region_outliers(adata, scale="log2")
    for subject, own in (("flu005", {"own-variant"}), ("flu001", set())):
        so.report.write(adata, tmp_path / "own.html", subject=subject)
        assert labels_in(tmp_path / "own.html", {*given["variant"], *others_labels(adata, subject)}) == own


def test_a_part_of_the_genome_is_not_passed_off_as_all_of_it(show, flu):
    adata = flu.copy()
    assert "were removed after the analysis" in words(show(adata[:, :50], subject="flu001"), "#summary")
    so.tl.subject_outliers(adata, scale="log2", candidates=["GSTT1"])
    page = show(adata, subject="flu001")
    assert "Only the candidate genes could be called" in words(page, "#summary")
    assert "Only candidate genes could be called" in search(page, "ISG15 flu001")


def test_genes_of_a_few_reads_do_not_set_the_detectable_fold(tmp_path):
    adata = so.datasets.simulate(n_subjects=20, n_regions=1, n_genes=3000, counts=True)
    adata.X[:, 1000:] = np.random.default_rng(0).poisson(0.3, (20, 2000))
    so.tl.subject_outliers(adata, scale="counts")
    so.report.write(adata, tmp_path / "one.html", subject=adata.obs["subject"].iloc[0])
    stated = re.search(
        r"a change of about ([\d.]+)-fold", (tmp_path / "one.html").read_text(encoding="utf-8")
    )
    assert float(stated[1]) == pytest.approx(adata.uns["subject_outliers"]["detectable_fold"], rel=0.2)
