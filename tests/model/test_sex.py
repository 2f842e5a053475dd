import numpy as np
import pytest
from genome_cohort import SEX_LINKED, sexed_cohort, shift

import standout as so
from standout.model import sex
from standout.model.design import Cohort
from standout.model.expression import Expression

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def infer(adata, scale="log2"):
    """Each subject's sex as a letter, and the findings by sample."""
    found = sex.infer_sex(adata, Cohort(adata), Expression(adata, scale=scale))
    letters = "".join("?MF"[code] for code in found.subjects)
    return letters, {sample: text for sample, text in enumerate(found.findings) if text}


@pytest.mark.parametrize("counts", [False, True])
@pytest.mark.parametrize(("men", "women"), [(6, 6), (1, 11), (11, 1), (12, 0), (0, 12), (2, 2)])
@pytest.mark.parametrize(
    "absent", [[], ["XIST"], SEX_LINKED[:5], SEX_LINKED[1:6]], ids=["all", "Y", "XIST", "RPS4Y1"]
)
def test_any_mix_of_sexes_from_any_markers(men, women, counts, absent):
    for seed in range(3):
        adata = sexed_cohort(men, women, counts=counts, seed=seed)
        adata = adata[:, ~adata.var_names.isin(absent)]
        assert infer(adata, "counts" if counts else "log2") == ("M" * men + "F" * women, {})


@pytest.mark.parametrize(
    "names",
    [
        ["Eif2s3y", "Ddx3y", "Kdm5d", "a", "Uty", "Xist", "Kdm6a"],
        ["ENSMUSG00000069049.12", "ENSMUSG00000069045.11", "a", "b", "c", "ENSMUSG00000086503.4", "d"],
    ],
)
def test_mice(names):
    assert infer(sexed_cohort(3, 5, names=names)) == ("MMMFFFFF", {})


def test_a_probe_of_a_y_gene_and_another_is_no_hit_in_a_woman():
    adata = sexed_cohort(11, 1, names=["LOC100133662 /// RPS4Y1", *SEX_LINKED[1:6], "DDX3X /// DDX3Y"])
    so.tl.subject_outliers(adata, scale="log2")
    is_tested = so.get.pvalues(adata, "subject_outliers").notna()
    assert is_tested["LOC100133662 /// RPS4Y1"].tolist() == [True] * 11 + [False]
    assert is_tested["DDX3X /// DDX3Y"].all()


@pytest.mark.parametrize("women", [0, 4])
@pytest.mark.parametrize("lost", [[0], [1, 4]])
def test_a_man_who_has_lost_y_genes_is_a_man(women, lost):
    adata = sexed_cohort(6, women)[:, np.arange(600) != 5].copy()
    shift(adata, 2, lost, -10)
    lacks = "; ".join(f"lacks {adata.var_names[gene]}" for gene in lost)
    assert infer(adata) == ("M" * 6 + "F" * women, dict.fromkeys([4, 5], lacks) if women else {})


@pytest.mark.parametrize(("men", "women"), [(8, 8), (14, 0), (0, 14)])
@pytest.mark.parametrize("sixth", ["XIST", "other"])
def test_shallow_samples_are_no_findings(men, women, sixth):
    adata = sexed_cohort(men, women, n_regions=5, counts=True, names=[*SEX_LINKED[:5], sixth, "x"])
    rng = np.random.default_rng(0)
    adata.X = rng.binomial(adata.X.astype(int), 10 ** rng.uniform(-3.7, 0, (adata.n_obs, 1))).astype(float)
    letters, findings = infer(adata, "counts")
    # Without XIST, only the absence of reads speaks for a woman, and shallow samples cannot show that.
    assert (letters.replace("?", "F" if sixth == "other" else "?"), findings) == ("M" * men + "F" * women, {})


def test_a_second_y():
    adata = sexed_cohort(12, 4)
    shift(adata, 1, slice(5), 1)
    assert infer(adata)[1] == dict.fromkeys([2, 3], sex.DOUBLED)


def test_findings():
    adata = sexed_cohort(6, 6, n_regions=3)
    adata.obs["Sex"] = np.repeat(list("MMMMMFFFFFFF"), 3)
    shift(adata, 0, [5], 10)
    shift(adata, 11, [5], -10)
    adata.X[3] = adata.X[30]
    letters, findings = infer(adata)
    assert letters == "MMMMMMFFFFFF"
    assert findings == {
        **dict.fromkeys([0, 1, 2], sex.BOTH),
        3: f"{sex.MISMATCH}; {sex.DISCORDANT}",
        **dict.fromkeys([15, 16, 17], sex.MISMATCH),
        **dict.fromkeys([33, 34, 35], sex.NEITHER),
    }


@pytest.mark.parametrize(
    ("study", "odd"),
    [("gse28521_autism", []), ("gtex_skin_yarn", []), ("gse781_kidney", ["P035"] * 2)],
)
def test_real_studies_agree_with_their_sheets(shared, study, odd):
    adata = so.read(shared / "data" / f"{study}.h5ad")
    recorded = adata.obs.pop("sex").astype(str)
    cohort = Cohort(adata)
    found = sex.infer_sex(adata, cohort, Expression(adata))
    inferred = np.array(list("?MF"))[found.subjects[cohort.subjects.codes]]
    assert list(adata.obs["subject"][inferred != recorded]) == odd
    for one_sex in "MF":
        alone = adata[inferred == one_sex].copy()
        if alone.obs["subject"].nunique() >= 3:
            letters, findings = infer(alone, "auto")
            assert set(letters) <= {one_sex, "?"} and set(findings.values()) <= {sex.DOUBLED}


def test_y_genes_that_get_the_reads_of_x_make_no_men():
    adata = sexed_cohort(8, 8, names=["RPS4Y1", "DDX3Y", "KDM5D", "UTY", "NLGN4Y", "XIST", "KDM6A"])
    adata.X[16:, :4] = adata.X[:16, :4] - [2, 1, 0.5, 0]
    assert infer(adata) == ("M" * 8 + "F" * 8, {})
    is_new = adata.obs["subject"].isin(["s00", "s15"])
    patients, reference = adata[is_new].copy(), so.reference.fit(adata[~is_new].copy(), scale="log2")
    so.tl.subject_outliers(patients, against=reference)
    assert so.get.sex(patients)[["sex", "finding"]].to_numpy().tolist() == [["male", ""], ["female", ""]]


@pytest.mark.parametrize(("men", "women"), [(8, 8), (1, 12), (12, 1)])
def test_xist_without_reads_in_anyone_is_no_finding_against_a_reference(men, women):
    adata = sexed_cohort(men, women, counts=True)
    adata.X[:, 5] = 0
    is_new = adata.obs["subject"].isin(adata.obs["subject"].iloc[[0, -1]])
    patients, reference = adata[is_new].copy(), so.reference.fit(adata[~is_new].copy(), scale="counts")
    so.tl.subject_outliers(patients, against=reference)
    assert so.get.sex(patients)[["sex", "finding"]].to_numpy().tolist() == [["male", ""], ["female", ""]]
