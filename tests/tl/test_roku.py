import numpy as np
import pytest
from scipy import stats
from tissue_profiles import KADOTA, atlas_of, rough_profiles
from tspex.core import auxiliary_functions as tspex

import standout as so


def roku_of(*genes, **options):
    adata = atlas_of(*genes, **options)
    so.tl.roku(adata, scale="log2")
    return so.get.genes(adata, "roku")


@pytest.mark.parametrize("n_tissues", [10, 37, 200])
def test_entropies_and_biweight_equal_tspex_and_scipy(n_tissues):
    genes = np.log2(1 + rough_profiles(n_tissues, 100, missing=0.1))
    found = roku_of(*genes)
    tested = found["status"] == "tested"
    observed = [gene[~np.isnan(gene)] for gene in genes[tested]]
    found = found[tested]
    np.testing.assert_allclose(found["biweight"], [tspex.tukey_biweight(x) for x in observed], atol=1e-12)
    np.testing.assert_allclose(found["entropy"], [tspex.roku(x) for x in observed], atol=1e-9)
    np.testing.assert_allclose(
        found["plain_entropy"], [stats.entropy(x, base=2) for x in observed], atol=1e-9
    )


def test_zeros_count_as_values():
    found = roku_of([9, 9] + [0] * 8, KADOTA)
    assert found["entropy"].iloc[0] == pytest.approx(1)
    assert found["rank"].tolist() == [1, 2]


def test_a_value_equal_to_the_biweight_does_not_zero_the_entropy():
    assert roku_of([1] * 8 + [5, 9])["entropy"].item() == pytest.approx(0.918, abs=5e-4)


def test_a_constant_gene_is_least_selective_and_ties_share_a_rank():
    found = roku_of([0.1] * 10, KADOTA, KADOTA[::-1], [0] * 10)
    assert found["entropy"].iloc[0] == pytest.approx(np.log2(10))
    assert found["rank"].tolist() == [3.5, 1.5, 1.5, 3.5]


def test_a_gene_with_too_few_values_has_no_rank():
    found = roku_of(KADOTA, [5] + [np.nan] * 9, [5, 9] + [np.nan] * 8, [np.nan] * 10)
    assert found["rank"].iloc[0] == 1
    assert found[["entropy", "plain_entropy", "rank"]].iloc[1:].isna().all(axis=None)


def test_negative_logs_have_a_modified_entropy_but_no_plain_one():
    found = roku_of(KADOTA, np.subtract(KADOTA, 60))
    assert found["entropy"].iloc[1] == pytest.approx(found["entropy"].iloc[0])
    assert found["plain_entropy"].isna().tolist() == [False, True]


def test_replicates_are_averaged():
    doubled = roku_of([*np.subtract(KADOTA, 1), *np.add(KADOTA, 1)], regions="abcdefghij" * 2)
    assert doubled["entropy"].item() == pytest.approx(roku_of(KADOTA)["entropy"].item())


def test_genes_in_one_tissue_share_a_rank_whatever_their_level():
    found = roku_of(*np.eye(9)[np.arange(200) % 9] * np.random.default_rng(0).uniform(1, 15, (200, 1)))
    assert (found["rank"] == 100.5).all()
