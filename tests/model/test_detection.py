import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse

import standout as so
from standout.model.expression import Expression
from standout.model.reading import record_facts

RNG = np.random.default_rng(3)
LOADING = np.geomspace(0.6, 1 / 0.6, 16)
PROTEINS = 2 ** (RNG.normal(20, 2, 300) + RNG.normal(0, 0.3, (16, 300))) * LOADING[:, None]
GAPS = RNG.random(PROTEINS.shape) < 0.02
CT = RNG.uniform(18, 32, 40) + RNG.normal(0, 0.2, (16, 40))


def whole(values, scale="auto"):
    expression = Expression(AnnData(values), scale=scale)
    return expression.take(np.arange(expression.n_genes))


def cohort(values):
    return AnnData(
        values, obs=pd.DataFrame({"subject": list("ABCDEFGHIJKLMNOP")}, index=list("abcdefghijklmnop"))
    )


@pytest.mark.parametrize("values", [PROTEINS, PROTEINS.round(), PROTEINS / 100])
@pytest.mark.parametrize("gap", [0, np.nan])
def test_zeros_and_blanks_among_intensities_were_not_detected(values, gap):
    block = whole(np.where(GAPS, gap, values))
    assert block.scale.name == "intensity"
    np.testing.assert_array_equal(block.undetected(), GAPS)
    np.testing.assert_array_equal(np.isnan(block.log2()), GAPS)
    np.testing.assert_array_equal(block.linear() == 0, GAPS)
    np.testing.assert_allclose(block.scale.size_factors, LOADING, rtol=0.06)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix, lambda values: values.astype(np.int64)])
def test_the_limit_is_a_low_quantile_of_what_each_sample_detected(container):
    block = whole(container(np.where(GAPS, 0, PROTEINS.round())))
    log2 = block.log2()
    wanted = [np.sort(row)[int(0.01 * np.isfinite(row).sum())] for row in log2]
    np.testing.assert_allclose(block.scale.limits, wanted)
    chosen = np.array([5, 2])
    filled = np.where(GAPS, np.array(wanted)[:, None], log2)
    np.testing.assert_allclose(block.log2_at_limits(samples=chosen), filled[chosen])


def test_an_empty_sample_is_missing_rather_than_undetected():
    block = whole(np.vstack([np.where(GAPS, 0, PROTEINS), np.zeros(300)]))
    assert not block.undetected()[-1].any()
    assert np.isnan(block.linear()[-1]).all()


@pytest.mark.parametrize("gap", [0, np.nan])
def test_zeros_and_blanks_among_logged_intensities_were_not_detected(gap):
    block = whole(np.where(GAPS, gap, np.log2(PROTEINS)), "log2")
    np.testing.assert_array_equal(np.isnan(block.log2()), GAPS)
    np.testing.assert_array_equal(block.undetected(), GAPS)


def test_blanks_in_an_array_are_only_missing():
    assert not whole(np.where(GAPS, np.nan, np.log2(PROTEINS) - 6), "log2").undetected().any()


def test_a_few_knock_outs_among_well_covered_genes_stay_counts():
    counts = RNG.poisson(np.geomspace(500, 2e4, 300), (16, 300))
    counts[3, :20] = 0
    block = whole(counts)
    assert block.scale.name == "counts"
    assert not block.undetected().any()
    with pytest.raises(so.StandoutError, match="scale='intensity' if zero means not detected"):
        whole(counts * (RNG.random(counts.shape) > 0.1))


@pytest.mark.parametrize("gap", [0, np.nan])
def test_gaps_at_random_are_not_called(gap):
    adata = cohort(np.where(GAPS, gap, PROTEINS).round())
    so.tl.subject_outliers(adata)
    assert not adata.layers["subject_outliers_calls"][GAPS].any()


def test_stored_results_remember_what_was_not_detected(tmp_path):
    adata = cohort(np.where(GAPS, 0, PROTEINS))
    so.tl.sprent(adata)
    so.write(adata, tmp_path / "results.h5ad")
    scale = so.get.describe(so.read(tmp_path / "results.h5ad")[::2], "sprent").scale
    np.testing.assert_array_equal(scale.undetected(adata.X[::2]), GAPS[::2])


@pytest.mark.parametrize("values", [CT, CT - 9, CT.round(), np.where(GAPS[:, :40], 999, CT)])
def test_values_that_could_be_cycles_stop(values):
    with pytest.raises(so.StandoutError, match="scale='ct' if a higher value means less"):
        whole(values)


def test_a_lower_ct_is_more_expression():
    values = CT.copy()
    values[4, 7] -= 5
    adata = cohort(values)
    so.tl.subject_outliers(adata, scale="ct")
    hit = so.get.hits(adata, "subject_outliers").iloc[0]
    assert (hit["subject"], hit["gene"], hit["direction"]) == ("E", "7", "up")
    assert hit["log2fc"] == pytest.approx(5, abs=0.7)


@pytest.mark.parametrize("code", [np.nan, 0, -1, 40, 45, 999])
def test_wells_that_never_rose_were_not_detected(code):
    gaps = GAPS[:, :40]
    block = whole(np.where(gaps, code, CT), "ct")
    np.testing.assert_array_equal(block.undetected(), gaps)
    np.testing.assert_allclose(block.log2(), np.where(gaps, np.nan, 40 - CT))


def test_a_difference_of_cycles_may_be_zero_or_less():
    assert not whole(CT - CT[:, :1], "ct").undetected().any()


def test_a_file_that_says_ct_is_believed_until_its_values_are_turned_round():
    adata = AnnData(CT)
    record_facts(adata, scale="ct")
    assert Expression(adata).scale.name == "ct"
    adata.X = 40 - CT
    with pytest.raises(so.StandoutError, match="ambiguous"):
        Expression(adata)


def test_a_threshold_of_cycles_keeps_the_targets_below_it():
    obs = pd.DataFrame({"subject": np.repeat(list("ABCDEFGH"), 2), "region": ["x", "y"] * 8}).rename(
        index=str
    )
    adata = AnnData(CT, obs=obs)
    so.tl.eva(adata, scale="ct", detection_threshold=25)
    is_present = (adata.var["eva_status"] != "not present").to_numpy()
    assert is_present[CT.max(axis=0) < 25].all()
    assert not is_present[CT.min(axis=0) > 25].any()


def test_reference_genes_at_the_bottom_give_differences_of_ct_away():
    adata = AnnData(np.hstack([CT[:, :2] * 0 + RNG.normal(0, 0.2, (16, 2)), CT - 17]))
    adata.var_names = ["Gapdh", "Actb", *adata.var_names[2:]]
    with pytest.raises(so.StandoutError, match="scale='ct' if a higher value means less"):
        Expression(adata)
    adata.X = 16 - adata.X
    assert Expression(adata).scale.name == "log2"


@pytest.mark.parametrize("decimals", [0, 2])
def test_small_intensities_beside_zeros_stop(decimals):
    with pytest.raises(so.StandoutError, match="scale='intensity' if zero means not detected"):
        whole(np.where(RNG.random(PROTEINS.shape) < 0.1, 0, PROTEINS / 2000).round(decimals))


@pytest.mark.parametrize("sign", ["a gene less itself", "noisy high values", "gaps among high values"])
def test_differences_of_ct_without_a_header_or_known_names_stop(sign):
    rng = np.random.default_rng(0)
    level = np.linspace(4 if sign.startswith("gaps") else 1, 14, 60)
    logs = level + rng.normal(0, 0.3, (16, 60))
    assert whole(logs).scale.name == "log2"
    if sign.startswith("a gene"):
        logs[:, 0] = 0
    elif sign.startswith("noisy"):
        logs += rng.normal(0, level / 20, logs.shape)
    else:
        logs[logs > 13.3] = np.nan
    with pytest.raises(so.StandoutError, match="scale='ct' if a higher value means less"):
        whole(logs)
