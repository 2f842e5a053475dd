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
    own = hits[hits["subject"] == subject].drop(columns="subject").reset_index(drop=True)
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


def test_it_names_what_it_cannot_rank(cohort):
    with pytest.raises(so.StandoutError, match="there is no 'nobody'"):
        so.get.ranking(cohort, KEY, "nobody")
    adata = cohort.copy()
    so.tl.median_z(adata, scale="log2")
    with pytest.raises(so.StandoutError, match="Only the subject test"):
        so.get.ranking(adata, "median_z", adata.obs["subject"].iloc[0])
