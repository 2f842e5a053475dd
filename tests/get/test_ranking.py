import numpy as np
import pandas as pd
import pytest

import standout as so

KEY = "subject_outliers"


@pytest.fixture(scope="module")
def cohort():
    adata = so.datasets.simulate(n_subjects=40, n_genes=500, n_outliers=40, fold=16)
    adata.X[:3, 7] = np.nan
    so.tl.subject_outliers(adata, scale="log2")
    return adata


def test_the_calls_lead_as_in_the_hits_and_the_rest_follow_by_pvalue(cohort):
    hits = so.get.hits(cohort, KEY)
    subject = hits["subject"].mode()[0]
    own = (
        hits[hits["subject"] == subject]
        .drop(columns=["subject", "spread", "detectable_fold"])
        .reset_index(drop=True)
    )
    table = so.get.ranking(cohort, KEY, subject)
    assert sorted(table["gene"]) == sorted(cohort.var_names)
    pd.testing.assert_frame_equal(
        table[table["called"]][own.columns], own, check_dtype=False, check_categorical=False
    )
    rest = table[~table["called"]].dropna(subset="rank")
    assert rest["pvalue"].is_monotonic_increasing
    assert list(rest["pvalue"]) == list(so.get.pvalues(cohort, KEY).loc[subject, rest["gene"]])


def test_an_untested_gene_comes_last_without_a_rank(cohort):
    last = so.get.ranking(cohort, KEY, cohort.obs["subject"].iloc[0]).iloc[-1]
    assert (last["gene"], last["status"], last["called"]) == (
        cohort.var_names[7],
        "not in this subject",
        False,
    )
    assert last[["rank", "direction", "expected", "spread", "detectable_fold"]].isna().all()


def test_the_spread_holds_about_95_percent_of_ordinary_subjects(cohort):
    tables = pd.concat(
        so.get.ranking(cohort, KEY, subject) for subject in cohort.obs["subject"].unique()[5:15]
    )
    inside = (tables["observed"] - tables["expected"]).abs() < 1.96 * tables["spread"]
    assert inside.mean() == pytest.approx(0.95, abs=0.025)


def test_observed_is_the_subjects_own_level(cohort):
    subject = cohort.obs["subject"].iloc[-1]
    table = so.get.ranking(cohort, KEY, subject).set_index("gene")
    own = cohort[cohort.obs["subject"] == subject].to_df()
    assert table["observed"].between(own.min()[table.index] - 1e-2, own.max()[table.index] + 1e-2).all()


@pytest.mark.parametrize("scale", ["counts", "linear", "log10"])
def test_a_gene_has_the_same_levels_called_or_not(scale):
    adata = so.datasets.simulate(
        n_subjects=30, n_regions=1, n_genes=500, n_outliers=60, fold=8, counts=scale == "counts"
    )
    adata.X = {"counts": adata.X, "linear": 2.0 ** np.minimum(adata.X, 30), "log10": adata.X * np.log10(2)}[
        scale
    ]
    so.tl.subject_outliers(adata, scale=scale)
    so.tl.subject_outliers(adata, scale=scale, fdr=1e-30, key_added="none")
    hits = so.get.hits(adata, KEY)
    own = hits[hits["subject"] == hits["subject"].mode()[0]].set_index("gene")
    table = so.get.ranking(adata, "none", own["subject"].iloc[0]).set_index("gene").loc[own.index]
    assert not table["called"].any()
    for name in ("observed", "expected"):
        assert list(table[name]) == pytest.approx(list(own[name]), rel=1e-3, abs=1e-3)


def test_a_noisy_patient_has_a_wider_spread_and_the_detectable_change_is_detected():
    adata = so.datasets.simulate(n_subjects=61, n_regions=1, n_genes=2000, n_outliers=0)
    reference, patient = so.reference.fit(adata[1:].copy(), scale="log2"), adata[:1].copy()
    patient.X += np.random.default_rng(0).normal(0, 0.4, patient.shape)
    subject, found = patient.obs["subject"].iloc[0], []
    for genes in np.arange(100).reshape(10, 10):
        own, given = patient.copy(), {subject: dict.fromkeys(patient.var_names[genes], "down")}
        so.tl.subject_outliers(own, against=reference, candidates=given)
        table = so.get.ranking(own, KEY, subject, positions=True).set_index("position")
        assert set(table.index[table["candidate"]]) == set(genes)
        own.X[0, genes] -= np.log2(table.loc[genes, "detectable_fold"].to_numpy())
        so.tl.subject_outliers(own, against=reference, candidates=given)
        pvalues = so.get.candidates(own, KEY, positions=True).set_index("position").loc[genes, "pvalue"]
        weights = 1 / table.loc[genes, "spread"]
        found += list(pvalues <= 0.05 * weights / weights.sum())  # Each must pass alone.
    assert np.mean(found) == pytest.approx(0.8, abs=0.15)
    assert table["spread"].median() > 1.2 * so.get.genes(own, KEY)["spread"].median()
    assert (table["log2fc"].abs() < 1.96 * table["spread"]).mean() == pytest.approx(0.95, abs=0.03)


def test_it_names_what_it_cannot_rank(cohort):
    with pytest.raises(so.StandoutError, match="there is no 'nobody'"):
        so.get.ranking(cohort, KEY, "nobody")
    adata = cohort.copy()
    so.tl.median_z(adata, scale="log2")
    with pytest.raises(so.StandoutError, match="Only the subject test"):
        so.get.ranking(adata, "median_z", adata.obs["subject"].iloc[0])


def test_levels_are_not_made_up_from_the_regions_that_remain(cohort):
    part = cohort[cohort.obs["region"] == "region1"]
    table = so.get.ranking(part, KEY, part.obs["subject"].iloc[-1])
    assert table.loc[~table["called"], ["observed", "expected"]].isna().all(axis=None)
    assert table["pvalue"].notna().all()


def test_rounding_in_a_file_turns_no_direction(tmp_path):
    adata = so.datasets.simulate(n_subjects=12, n_regions=1, n_genes=2000)
    so.tl.subject_outliers(adata, scale="log2")
    so.write(adata, tmp_path / "results.h5ad")
    exact, rounded = (
        so.get.ranking(each, "subject_outliers", adata.obs["subject"].iloc[0]).set_index("gene")["direction"]
        for each in (adata, so.read(tmp_path / "results.h5ad"))
    )
    assert (rounded == "").any()
    assert rounded[rounded != ""].to_dict().items() <= exact.to_dict().items()
