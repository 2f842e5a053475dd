"""What must hold for every method, whatever it computes."""

import numpy as np
import pandas as pd
import pytest
from every_method import assert_same, contents, each_method, numbers_named, read_back
from scipy import sparse

import standout as so

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

each_stored = each_method(lambda method: method.stores)

# These are defined on the level of expression, or on its upper side alone.
USE_THE_LEVEL = {"greller_tobin", "hpa", "schug", "specificity", "tau"}
ONE_SIDED = {"copa"}
# These balance the samples on their well-expressed genes, which moves p-values a little.
BALANCE_BY_LEVEL = {"tissue_outliers"}


def with_gaps(method):
    adata = method.data()
    adata.X[np.random.default_rng(0).random(adata.shape) < 0.02] = np.nan
    return adata


def decisions(found):
    return {name: numbers_named(found, name) for name in ("calls", "pvalues", "qvalues", "status")}


@each_method()
def test_the_order_of_samples_genes_and_categories_does_not_matter(method):
    adata, rng = with_gaps(method), np.random.default_rng(1)
    shuffled = adata[rng.permutation(adata.n_obs), rng.permutation(adata.n_vars)].copy()
    for column in ("subject", "region", "group"):
        labels = shuffled.obs[column].cat
        shuffled.obs[column] = labels.reorder_categories(rng.permutation(labels.categories))
    found, expected = method.run(shuffled), method.run(adata)
    if method.name == "mixed_model":  # Its means are numbered in the order of the categories.
        numbers = shuffled.obs["region"].cat.categories.str.replace("region", "mean_")
        found["genes"] = found["genes"].rename(columns=dict(zip(sorted(numbers), numbers, strict=True)))
    assert_same(found, expected, tolerance=1e-4)


@each_method(lambda method: method.stores and method.name not in USE_THE_LEVEL | ONE_SIDED)
def test_mirrored_values_give_mirrored_calls(method):
    adata = with_gaps(method)
    mirrored = adata.copy()
    mirrored.X = 24 - adata.X
    found, expected = decisions(method.run(mirrored)), decisions(method.run(adata))
    assert found.pop("calls").equals(-expected.pop("calls"))
    if method.name not in BALANCE_BY_LEVEL:
        assert_same(found, expected, tolerance=1e-3)


@each_method(lambda method: method.stores and method.name not in USE_THE_LEVEL)
def test_a_shift_of_all_values_changes_no_decision(method):
    adata = with_gaps(method)
    shifted = adata.copy()
    shifted.X = adata.X + 3
    assert_same(decisions(method.run(shifted)), decisions(method.run(adata)), tolerance=1e-3)


@each_method()
def test_natural_logs_in_a_layer_equal_log2_in_x(method):
    adata = with_gaps(method)
    natural = adata.copy()
    natural.layers["ln"], natural.X = adata.X * np.log(2), np.zeros(adata.shape)
    found = method.run(natural, layer="ln", scale="log")
    for name in found.keys() & {"observed", "expected"}:  # These are in the units of the input.
        found[name] = found[name] / np.log(2)
    assert_same(found, method.run(adata), tolerance=1e-4)


@each_method()
@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csc_array])
def test_sparse_equals_dense(method, container):
    adata = method.data()
    adata.X = np.floor(np.exp2(adata.X - 10))
    compressed = adata.copy()
    compressed.X = container(adata.X)
    assert (adata.X == 0).mean() > 0.1
    assert_same(method.run(compressed, scale="counts"), method.run(adata, scale="counts"))


@each_method()
def test_the_number_of_threads_does_not_matter(method, monkeypatch):
    monkeypatch.setattr(so.settings, "threads", 1)
    expected = method.run(with_gaps(method))
    monkeypatch.setattr(so.settings, "threads", 3)
    assert_same(method.run(with_gaps(method)), expected, tolerance=0)


@each_stored
def test_a_file_gives_the_result_back_and_its_parameters_repeat_it(method, tmp_path):
    adata = with_gaps(method)
    expected = method.run(adata)
    so.write(adata, tmp_path / "exact.h5ad", exact=True)
    assert_same(read_back(so.read(tmp_path / "exact.h5ad"), method.name), expected, tolerance=0)
    so.write(adata, tmp_path / "results.h5ad")
    loaded = so.read(tmp_path / "results.h5ad")
    assert_same({"hits": so.get.hits(loaded, method.name)}, {"hits": so.get.hits(adata, method.name)})
    assert_same(method.run(loaded, **so.get.parameters(loaded, method.name)), expected)


@each_method()
def test_the_input_is_unchanged_and_all_that_is_added_bears_the_key(method):
    adata = with_gaps(method)
    before = adata.copy()
    method.run(adata, **({"key_added": "mine"} if method.stores else {}))
    np.testing.assert_array_equal(adata.X, before.X, strict=True)
    pd.testing.assert_frame_equal(adata.obs[before.obs.columns], before.obs)
    pd.testing.assert_frame_equal(adata.var[before.var.columns], before.var)
    added = contents(adata) - contents(before)
    assert bool(added) == method.stores
    assert all(name.startswith("mine") for _, name in added)


@each_stored
def test_a_rerun_replaces_all_that_its_key_held(method):
    fresh, used = method.data(), method.data()
    used.layers["other"] = fresh.layers["other"] = np.round(np.exp2(fresh.X[:, ::-1] - 4))
    so.tl.roku(used, scale="log2", key_added=method.name)
    method.run(used, layer="other", scale="counts")
    assert_same(method.run(used), method.run(fresh), tolerance=0)
    assert contents(used) == contents(fresh)


@each_stored
def test_getters_follow_subsetting_and_reordering(method):
    adata, rng = with_gaps(method), np.random.default_rng(2)
    whole, hits = method.run(adata), so.get.hits(adata, method.name)
    kept = np.flatnonzero((adata.obs["subject"] != "subject09") & (adata.obs["region"] != "region2"))
    part = adata[rng.permutation(kept), rng.permutation(adata.n_vars)[:150]]
    found = read_back(part, method.name)
    assert_same(found, {name: whole[name].loc[table.index, table.columns] for name, table in found.items()})

    keys = list(hits.filter(["gene", "subject", "tissue", "region"]))
    left = hits[hits["gene"].isin(part.var_names) & ~hits[keys].isin(["subject09", "region2"]).any(axis=1)]
    assert len(left)
    assert_same({"hits": so.get.hits(part, method.name).set_index(keys)}, {"hits": left.set_index(keys)})
