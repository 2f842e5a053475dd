"""What a reference cannot judge stops with the cause, and sound patients never do."""

import anndata as ad
import numpy as np
import pytest
from patient_cohorts import KEY, LOST, N_GENES, N_PATIENTS, calls, cohort, scored, split

import standout as so


def stops(cause):
    return pytest.raises(so.StandoutError, match=cause)


@pytest.mark.parametrize(
    ("fitted", "given", "cause"),
    [
        ("counts", "tpm", "sum to a million"),
        ("counts", "log2_tpm", "scale"),
        ("tpm", "log2_tpm", "scale"),
        ("log2_tpm", "tpm", "scale"),
        ("log2_tpm", "counts", "scale"),
        ("intensity", "log2", "scale"),
        ("log2", "intensity", "scale"),
    ],
)
def test_another_scale(fitted, given, cause):
    with stops(cause):
        scored(split(given)[0][:1], split(fitted)[1])


def test_counts_against_tpm_and_natural_logarithms_against_log2():
    counts = split("counts")[0]
    counts.X *= 30
    with stops("as counts are"):
        scored(counts, split("tpm")[1])
    with stops("only with counts"):
        scored(counts, split("tpm")[1], scale="counts")
    patients, reference = split("log2")
    patients.X *= np.float32(np.log(2))
    with stops("another scale"):
        scored(patients, reference)


def test_another_tissue():
    patients, reference = split("log2")
    rng = np.random.default_rng(0)
    with stops("another tissue or species"):
        scored(ad.AnnData(rng.permutation(patients.X, axis=1), patients.obs, patients.var), reference)
    patients.X[2, rng.choice(N_GENES, 100, replace=False)] += rng.choice([-6, 6], 100)
    with stops("P2_r0.*another tissue"):
        scored(patients, reference)
    assert so.get.pvalues(scored(patients, reference, exclude_flagged=False), KEY).loc["P2"].notna().all()


def test_genes_that_are_switched_on_make_no_other_tissue():
    patients, reference = split("log2")
    patients.X[2, 100:700:10] += 6
    assert so.get.samples(scored(patients, reference), KEY)["left_out"].iloc[2] == ""


def test_a_subject_keeps_its_other_regions():
    patients, reference = split("log2", 3)
    patients.X[1, 5::12] -= 6
    result = scored(patients, reference)
    assert "markers" in so.get.samples(result, KEY)["left_out"].iloc[1] and calls(result)[0, LOST] == -1


def test_another_region():
    patients, reference = split("counts", 3)
    patients.X[[0, 1]] = patients.X[[1, 0]]
    with stops("labelled 'r0', but resembles the reference's 'r1'"):
        scored(patients, reference)
    with stops("no region 'r0'"):
        scored(patients[:1], so.reference.fit(cohort("counts", 2)[1::2].copy()))
    del patients.obs["region"]
    with stops("Name each sample's"):
        scored(patients[3:4], reference)


def test_another_species_and_too_few_genes():
    patients, reference = split()
    with stops("Only 100 of the reference's 1,200 genes"):
        scored(patients[:, -100:], reference)
    patients.var_names = patients.var.pop("symbol").str.capitalize().to_numpy()
    with stops("its own species"):
        scored(patients, reference)


def test_a_missing_covariate():
    adata = cohort("log2")
    adata.obs["site"] = ["a", "b"] * (adata.n_obs // 2)
    reference = so.reference.fit(adata[N_PATIENTS:].copy(), covariates=["age", "site"], scale="log2")
    patient = adata[:1].copy()
    assert calls(scored(patient, reference))[0, LOST] == -1
    obs = patient.obs
    for changed, cause in [
        (obs.drop(columns="age"), "allows for 'age'"),
        (obs.assign(age=np.nan), "'age' has no value"),
        (obs.assign(site="c"), "has site = 'c'"),
    ]:
        patient.obs = changed
        with stops(cause):
            scored(patient, reference)


@pytest.mark.parametrize(
    ("study", "own", "other"),
    [
        ("gse28521_autism", "cerebellum", "frontal_cortex"),
        ("gtex_skin_yarn", "Cells - Transformed fibroblasts", "Skin - Sun Exposed (Lower leg)"),
        ("gse781_kidney", "normal_kidney", "tumour"),
    ],
)
def test_real_tissues_are_told_apart_without_their_labels(shared, study, own, other):
    adata = ad.read_h5ad(shared / "data" / f"{study}.h5ad")
    regions = adata.obs.pop("region")
    reference = so.reference.fit(adata[regions == own][2:].copy())
    assert (so.get.samples(scored(adata[regions == own][:2], reference), KEY)["left_out"] == "").all()
    with stops("another tissue"):
        scored(adata[regions == other], reference)


def test_members_that_vary_widely_widen_the_limits():
    adata = cohort("log2")
    stretch = np.exp(np.random.default_rng(0).normal(0, 0.15, adata.n_obs))
    stretch[0] = 0.7
    adata.X = adata.X * stretch[:, None].astype(np.float32)
    reference = so.reference.fit(adata[N_PATIENTS:].copy(), scale="log2")
    assert calls(scored(adata[:1], reference))[0, LOST] == -1


def test_a_very_shallow_sample_is_no_other_tissue(shared):
    adata = ad.read_h5ad(shared / "data" / "gtex_skin_yarn.h5ad")
    adata = adata[adata.obs["region"].str.startswith("Cells")]
    patients, rng = adata[:2].copy(), np.random.default_rng(0)
    patients.X = rng.poisson(0.01 * patients.X * 2 ** rng.normal(0, 0.5, adata.n_vars)).astype(np.float32)
    assert np.count_nonzero(calls(scored(patients, so.reference.fit(adata[2:].copy())))) <= 10
