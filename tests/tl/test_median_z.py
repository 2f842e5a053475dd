import numpy as np
import pandas as pd
import pytest
from scipy import stats

import standout as so
from standout.errors import StandoutError


@pytest.fixture
def adata():
    return so.datasets.simulate(n_subjects=20, n_genes=400, n_factors=2, n_controls=8, missing=0.2)


def by_hand(adata, n_components=0, reference=None):
    z = adata.to_df().astype(float)
    for _, samples in adata.obs.groupby("region", observed=True):
        values = z.loc[samples.index]
        among = values if reference is None else values[samples["group"] == reference]
        values = (values - among.mean()) / among.std()
        if n_components:
            left, strengths, right = np.linalg.svd(values, full_matrices=False)
            values = stats.zscore(
                left[:, n_components:] * strengths[n_components:] @ right[n_components:], ddof=1
            )
        z.loc[samples.index] = values
    subjects = z.groupby(adata.obs["subject"], observed=True)
    return subjects.median().where(subjects.count() > 1).to_numpy()


def scores(adata, **options):
    so.tl.median_z(adata, scale="log2", **options)
    return so.get.values(adata, "median_z", "score").to_numpy()


@pytest.mark.parametrize("n_factors", [0, 3])
def test_equals_pandas_and_svd(adata, n_factors):
    np.testing.assert_allclose(scores(adata, n_factors=n_factors), by_hand(adata, n_factors), atol=1e-5)


def test_gaps_and_a_reference_group(adata):
    adata.X[::7, ::3] = np.nan
    found = scores(adata, group="group", reference="control")
    np.testing.assert_allclose(found, by_hand(adata, reference="control"), atol=1e-4)


def test_a_share_of_components():
    adata = so.datasets.simulate(n_subjects=20, n_genes=200)
    np.testing.assert_array_equal(scores(adata, n_factors=0.15), scores(adata, n_factors=3))


def test_calls_follow_the_threshold(adata):
    found = scores(adata, threshold=1.5, min_regions=1, one_per_gene=False, max_outliers=None)
    np.testing.assert_array_equal(so.get.calls(adata, "median_z"), np.sign(found) * (np.abs(found) >= 1.5))


@pytest.mark.parametrize(
    "options",
    [{"n_factors": 1.5}, {"threshold": 0}, {"min_regions": 0}, {"max_outliers": 0}, {"max_outliers": "many"}],
)
def test_bad_options_are_named(adata, options):
    with pytest.raises(StandoutError, match=next(iter(options))):
        scores(adata, **options)


def test_calls_follow_the_rule_of_gtex():
    adata = so.datasets.simulate(n_subjects=30, n_genes=300, n_outliers=0)
    subject = adata.obs["subject"].cat.codes.to_numpy()
    adata.X[subject == 0, :50] += 10
    adata.X[subject == 1, 50:99] -= 10
    adata.X[subject == 2, :99] += 8
    assert (scores(adata, threshold=2.6)[2, :99] > 2.6).all()
    calls = so.get.calls(adata, "median_z").to_numpy()
    assert not calls[[0, 2], :99].any()
    np.testing.assert_array_equal(adata.obs["median_z_dropped"], subject == 0)
    assert (calls[1, 50:99] == -1).all()


@pytest.mark.parametrize(("n_subjects", "n_controls"), [(15, 0), (30, 0), (30, 24)])
def test_a_small_cohort_loses_only_its_wild_subject(n_subjects, n_controls):
    adata = so.datasets.simulate(n_subjects=n_subjects, n_genes=12_000, n_controls=n_controls)
    wild = adata.obs["subject"] == adata.obs["subject"].iloc[-1]
    adata.X[wild.to_numpy(), :4000] += 5
    scores(adata, **({"group": "group", "reference": "control"} if n_controls else {}))
    np.testing.assert_array_equal(adata.obs["median_z_dropped"], wild)
    assert so.get.parameters(adata, "median_z")["max_outliers"] > 50


def test_a_quiet_patient_does_not_drop_the_controls():
    adata = so.datasets.simulate(n_subjects=16, n_genes=12_000, n_controls=15)
    patient = (adata.obs["group"] != "control").to_numpy()
    adata.X[patient] = adata.X[~patient].mean(axis=0)
    scores(adata, group="group", reference="control")
    assert not adata.obs["median_z_dropped"].any()


def test_calls_in_the_flu_study_equal_pandas():
    adata = so.datasets.flu()
    size = pd.DataFrame(by_hand(adata)).abs()
    picked = size.idxmax()[size.max() >= 2]
    kept = picked[picked.map(picked.value_counts()) < 50]
    scores(adata)
    assert 100 < len(kept) < len(picked) / 2
    assert set(zip(*so.get.calls(adata, "median_z").to_numpy().T.nonzero(), strict=True)) == set(kept.items())
