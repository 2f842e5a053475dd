"""New subjects against a saved reference."""

import numpy as np
import pytest
from anndata import AnnData
from patient_cohorts import KEY, LOST, N_GENES, N_PATIENTS, SCALES, calls, cohort, scored, scores, split

import standout as so

EVERY_DESIGN = pytest.mark.parametrize(("kind", "n_regions"), [(kind, n) for kind in SCALES for n in (1, 3)])


@EVERY_DESIGN
def test_new_subjects_are_calibrated_and_an_outlier_is_called(kind, n_regions):
    result = scored(*split(kind, n_regions))
    pvalues = so.get.pvalues(result, KEY).to_numpy()[:, 400:]
    assert 0.03 < np.nanmean(pvalues < 0.05) < 0.07 and np.nanmean(pvalues < 0.001) < 0.003
    assert calls(result)[0, LOST] == -1 and np.count_nonzero(calls(result)) <= 3
    assert not so.get.samples(result, KEY)["seems_member"].any()


@pytest.mark.parametrize("seed", range(5))
def test_nearly_silent_genes_do_not_shrink_the_variance_of_the_rest(seed):
    adata = cohort("counts", seed=seed)
    so.tl.subject_outliers(adata)
    assert np.nanmean(so.get.pvalues(adata, KEY).to_numpy()[:, 400:] < 0.001) < 0.003


@EVERY_DESIGN
def test_a_result_does_not_depend_on_who_else_is_scored(kind, n_regions):
    patients, reference = split(kind, n_regions)
    patients.X[n_regions : 2 * n_regions, 700:705] = 0
    patients.X[:n_regions, 800:805] = np.nan
    patients.X[-1] = 0
    together, alone = scored(patients, reference), scored(patients[:n_regions], reference)
    np.testing.assert_allclose(scores(alone), scores(together)[:n_regions], atol=2e-3)
    qvalues = [so.get.qvalues(result, KEY).iloc[0] for result in (alone, together)]
    np.testing.assert_allclose(*qvalues, rtol=0.02)


@EVERY_DESIGN
def test_scores_agree_with_those_inside_the_cohort(kind, n_regions):
    patients, reference = split(kind, n_regions)
    whole = cohort(kind, n_regions)
    whole = whole[~whole.obs["subject"].isin(patients.obs["subject"].iloc[n_regions:])].copy()
    so.tl.subject_outliers(whole, scale=reference.scale)
    both = np.array([scores(whole)[0], scores(scored(patients[:n_regions], reference))[0]])
    assert np.corrcoef(both[:, ~np.isnan(both).any(axis=0)])[0, 1] > 0.95


@pytest.mark.parametrize("kind", SCALES)
@pytest.mark.parametrize("shift", [0.3, 0.8])
def test_a_patient_of_another_laboratory_gets_few_calls_and_keeps_its_outlier(kind, shift):
    patients, reference = split(kind)
    patient, rng = patients[:1].copy(), np.random.default_rng(1)
    factors = 0.3 * 2 ** rng.normal(0, shift, N_GENES)
    factors[LOST] = 0.3
    patient.X = {
        "counts": lambda values: rng.poisson(values * factors),
        "log2": lambda values: values + np.log2(factors),
        "log2_tpm": lambda values: np.log2((2**values - 1) * factors + 1),
    }.get(kind, lambda values: values * factors)(patient.X).astype(np.float32)
    found = calls(scored(patient, reference))[0]
    assert found[LOST] == -1 and np.count_nonzero(found) <= 5


def test_a_named_batch_takes_its_shared_shift_away():
    patients, reference = split("log2")
    patients.X += np.random.default_rng(1).normal(0, 0.8, N_GENES).astype(np.float32)
    patients.X[1, 900] -= 2.5
    patients.obs["run"] = "new"
    assert calls(scored(patients, reference))[1, 900] == 0
    found = calls(scored(patients, reference, batch="run"))
    assert found[1, 900] == found[0, LOST] == -1 and np.count_nonzero(found) <= 4


def test_a_zero_is_a_loss_where_the_reference_had_none():
    patients, reference = split("linear")
    patients.X[1, 900] = 0
    result = scored(patients, reference)
    assert calls(result)[1, 900] == -1 and np.count_nonzero(calls(result)) <= 3
    assert so.get.hits(result, KEY).set_index("symbol").loc["GEN900X", "observed"] < 1e-3
    np.testing.assert_allclose(scores(scored(patients[:1], reference))[0], scores(result)[0], atol=2e-3)


@pytest.mark.parametrize("kind", ["tpm", "log2_tpm"])
def test_another_logarithm_or_pseudocount_gives_the_same_scores(kind):
    patients, reference = split(kind)
    tpm, expected = split("tpm")[0], scores(scored(patients, reference))
    for scale, values in [("linear", tpm.X), ("log", np.log1p(tpm.X)), ("log2", np.log2(tpm.X + 0.01))]:
        patients.X = values
        np.testing.assert_allclose(scores(scored(patients, reference, scale=scale)), expected, atol=0.02)
    patients.X[0] = np.log2(tpm.X[0] + 1)
    with pytest.raises(so.StandoutError, match="different pseudocounts"):
        scored(patients, reference, scale="log2")


RENAMED = {
    "same": lambda var: var.index,
    "no versions": lambda var: var.index.str[:-2],
    "other versions": lambda var: var.index.str[:-1] + "7",
    "a few other versions": lambda var: [name + "2" * (n % 20 == 0) for n, name in enumerate(var.index)],
    "symbols": lambda var: var["symbol"].to_numpy(),
}


@pytest.mark.parametrize("naming", RENAMED)
def test_genes_match_in_any_order_and_by_any_name(naming):
    patients, reference = split()
    order = np.random.default_rng(0).permutation(N_GENES)
    other = patients[:, order].copy()
    other.var_names = RENAMED[naming](other.var)
    del other.var["symbol"]
    expected = scores(scored(patients, reference))[:, order]
    np.testing.assert_allclose(scores(scored(other, reference)), expected, atol=2e-3)


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
def test_missing_unknown_and_ambiguous_genes_leave_the_rest_alone():
    patients, reference = split()
    some = patients[:, ::2].copy()
    names = some.var["symbol"].tolist()
    names[300], names[400] = "UNKNOWN", names[500]
    some.var_names = names
    del some.var["symbol"]
    result = scored(some, reference)
    assert np.isnan(scores(result)[:, [300, 400, 500]]).all()
    assert calls(result)[0, LOST // 2] == -1 and np.count_nonzero(calls(result)) <= 2
    both = np.array([scores(result)[0], scores(scored(patients, reference))[0, ::2]])
    assert np.corrcoef(both[:, ~np.isnan(both).any(axis=0)])[0, 1] > 0.95


def test_a_patient_may_have_any_of_the_regions():
    patients, reference = split("counts", 3)
    assert calls(scored(patients[[1]], reference))[0, LOST] == -1
    patients.obs["region"] = patients.obs["region"].replace({"r0": "R0 ", "r2": "liver"})
    result = scored(patients, reference)
    assert so.get.hits(result, KEY)["regions_observed"].iloc[0] == 2
    assert (so.get.samples(result, KEY)["left_out"] != "").sum() == N_PATIENTS


def test_members_of_the_reference_are_marked_and_get_no_flood_of_calls(caplog):
    flu = so.datasets.flu()
    reference = so.reference.fit(flu)
    result = scored(flu, reference)
    so.tl.subject_outliers(flu)
    assert so.get.samples(result, KEY)["seems_member"].all() and "the same samples" in caplog.text
    assert 0 < np.count_nonzero(calls(result)) <= 1.5 * np.count_nonzero(calls(flu))


def test_a_shallow_patient_in_cpm_is_not_taken_for_another_tissue():
    rng = np.random.default_rng(0)
    depths = np.r_[np.ones(30), 0.2][:, None]
    reads = rng.poisson((4 + rng.lognormal(4, 2, 6000)) * rng.lognormal(0, 0.2, (31, 6000)) * depths)
    adata = AnnData(reads / reads.sum(axis=1, keepdims=True) * 1e6)
    result = scored(adata[30:], so.reference.fit(adata[:30], subject=None, scale="linear"))
    assert np.count_nonzero(calls(result)) <= 1
