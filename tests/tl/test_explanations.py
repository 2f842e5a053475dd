"""Sex, programmes and segments in the subject test's hits."""

import numpy as np
import pytest
from genome_cohort import SEX_LINKED, placed_cohort, sexed_cohort, shift

import standout as so

KEY = "subject_outliers"


def sex_linked_hits(adata, scale="log2"):
    so.tl.subject_outliers(adata, scale=scale)
    hits = so.get.hits(adata, KEY)
    hits = hits[hits["gene"].isin(SEX_LINKED)]
    return sorted(hits["subject"] + " " + hits["gene"] + " " + hits["direction"])


def times(adata, subject, gene, factor):
    rows = (adata.obs["subject"] == f"s{subject:02}").to_numpy()
    adata.X[rows, gene] = np.round((adata.X[rows, gene] + (factor > 1)) * factor)


@pytest.mark.parametrize(("men", "women"), [(10, 10), (19, 1), (1, 19), (17, 3), (3, 17), (0, 12), (12, 0)])
@pytest.mark.parametrize("scale", ["log2", "counts"])
def test_sex_alone_makes_no_hit(men, women, scale):
    adata = sexed_cohort(men, women, counts=scale == "counts")
    assert sex_linked_hits(adata, scale) == []
    assert so.get.sex(adata)["sex"].tolist() == ["male"] * men + ["female"] * women


@pytest.mark.parametrize(("men", "women"), [(10, 10), (19, 1), (4, 16), (16, 0)])
@pytest.mark.parametrize("n_regions", [1, 2])
def test_a_lost_y_gene_and_xist_in_a_man_are_hits(men, women, n_regions):
    adata = sexed_cohort(men, women, counts=True, n_regions=n_regions)
    times(adata, 0, 1, 0.001)
    times(adata, 1, 5, 700)
    assert sex_linked_hits(adata, "counts") == ["s00 DDX3Y down", "s01 XIST up"]
    assert so.get.sex(adata).loc["s01", "finding"] == "XIST together with Y genes"


def test_a_lost_y_gene_is_named_where_the_men_are_too_few_to_test():
    adata = sexed_cohort(2, 12)
    shift(adata, 0, [1], -10)
    sex_linked_hits(adata)
    assert so.get.sex(adata).query("finding != ''")["finding"].to_dict() == {"s00": "lacks DDX3Y"}


def test_a_sample_of_the_other_sex_is_a_finding_and_no_hit():
    adata = sexed_cohort(8, 8, n_regions=3)
    adata.X[0, :7] = adata.X[-1, :7]
    assert sex_linked_hits(adata) == []
    odd = so.get.sex(adata).query("finding != ''")
    assert odd.to_numpy().tolist() == [["male", "differs from the subject's other samples", "sample0"]]


def test_the_only_woman_keeps_her_lesion_on_x():
    adata = sexed_cohort(15, 1)
    adata.var["chromosome"], adata.var["start"] = ["Y"] * 5 + ["X"] * 45 + ["1"] * 550, np.arange(600)
    shift(adata, 15, [20], -3)
    assert sex_linked_hits(adata) == []
    assert so.get.calls(adata, KEY).loc["s15", "g20"] == -1


PROGRAMME = np.arange(10, 1500, 150)


@pytest.fixture(scope="module")
def explained():
    """s02 has a programme and a knock-out in one of its genes, s03 a deletion, and s04 ten unrelated hits."""
    adata, rng = placed_cohort(n_subjects=24, n_regions=3, n_controls=12), np.random.default_rng(0)
    adata.X[:, PROGRAMME] += rng.normal(0, 0.5, (adata.n_obs, 1))
    shift(adata, 2, PROGRAMME[1:], 4)
    shift(adata, 2, PROGRAMME[:1], -5)
    shift(adata, 3, slice(200, 210), -2)
    shift(adata, 4, PROGRAMME + 20, 3)
    so.tl.subject_outliers(adata, scale="log2", n_factors=3)
    so.tl.segments(adata, scale="log2")
    return adata


def test_each_hit_has_its_kind(explained):
    hits = so.get.hits(explained, KEY)
    kinds = hits[hits["subject"].isin(["s02", "s03", "s04"])].value_counts(["subject", "kind"]).to_dict()
    assert kinds == {
        ("s02", "programme"): 9,
        ("s02", "private"): 1,
        ("s03", "segment"): 10,
        ("s04", "private"): 10,
    }
    assert list(dict.fromkeys(hits["kind"])) == ["private", "segment", "programme"]
    ranked = so.get.ranking(explained, KEY, "s03")
    assert set(ranked.loc[ranked["called"], "kind"]) == {"segment"}


def test_a_segment_and_a_programme_are_one_finding_each(explained, tmp_path):
    so.write(explained, tmp_path / "a.h5ad")
    findings = so.get.findings(so.read(tmp_path / "a.h5ad")[::-1, ::-1]).set_index("subject")
    assert findings.loc["s03", ["kind", "direction"]].tolist() == ["segment", "down"]
    assert findings.loc["s02", ["kind", "n_genes", "direction"]].to_numpy().tolist() == [
        ["private", 1, "down"],
        ["programme", 9, "up"],
    ]


def test_the_autism_study_leads_with_lesions(shared):
    adata = so.read(shared / "data/gse28521_autism.h5ad")
    so.tl.subject_outliers(adata)
    so.tl.segments(adata)
    hits = so.get.hits(adata, KEY)
    women = so.get.sex(adata).query("sex == 'female'").index
    assert len(women) == 5
    assert not (
        hits["subject"].isin(women) & hits["symbol"].isin(["RPS4Y1", "SMCY", "EIF1AY", "NLGN4Y"])
    ).any()
    kinds = hits.groupby(["subject", "symbol"])["kind"].first()
    assert kinds["AN01410", "THYN1"] == "segment"
    assert kinds["AN08873", "ISG15"] == "programme"


@pytest.mark.parametrize(("men", "women"), [(20, 10), (10, 20)])
def test_patients_are_sexed_by_the_reference_and_each_alone(men, women):
    adata = sexed_cohort(men, women, counts=True)
    times(adata, 0, 1, 0.001)
    times(adata, 1, 5, 700)
    is_patient = adata.obs["subject"].isin(["s00", "s01", "s02", "s29"])
    reference = so.reference.fit(adata[~is_patient].copy(), scale="counts")
    expected = {"s00": ["DDX3Y"], "s01": ["XIST"], "s02": [], "s29": []}
    for subjects in [list(expected), *([name] for name in expected)]:
        patients = adata[adata.obs["subject"].isin(subjects)].copy()
        so.tl.subject_outliers(patients, against=reference)
        calls, sexes = so.get.calls(patients, KEY)[SEX_LINKED], so.get.sex(patients)["sex"]
        for name in subjects:
            assert list(calls.columns[calls.loc[name] != 0]) == expected[name]
            assert sexes[name] == ("female" if name == "s29" else "male")
