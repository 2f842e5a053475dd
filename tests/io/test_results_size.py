"""Results are rounded and compressed as they are written."""

import anndata
import numpy as np
import pandas as pd
import pytest

import standout as so
from standout.model import rounding

TISSUE_METHODS = ("tissue_outliers", "roku", "aic", "sprent")


def cohort():
    return so.datasets.simulate(n_subjects=30, n_regions=2, n_genes=3001, n_outliers=10, fold=16)


def atlas():
    return so.datasets.simulate_tissues(n_tissues=60, n_genes=3001)


def analysed(adata, methods):
    for method in methods:
        getattr(so.tl, method)(adata, scale="log2")
    return adata


CASES = [(cohort, ("subject_outliers", "eva", "mixed_model"), "fine"), (atlas, TISSUE_METHODS, "coarse")]


@pytest.mark.parametrize(("data", "methods", "grade"), CASES)
def test_results_add_at_most_twice_the_matrix(data, methods, grade, tmp_path):
    so.write(adata := data(), before := tmp_path / "before.h5ad")
    so.write(analysed(adata, methods), after := tmp_path / "after.h5ad")
    assert after.stat().st_size - before.stat().st_size <= 2 * 4 * adata.X.size
    assert so.read(after).uns[methods[0]]["rounded"] == grade
    assert "rounded" not in adata.uns[methods[0]]


@pytest.mark.parametrize("suffix", ["h5ad", "zarr"])
@pytest.mark.parametrize(("data", "methods", "grade"), CASES)
def test_hits_are_kept_and_the_rest_is_as_near_as_stated(data, methods, grade, suffix, tmp_path, monkeypatch):
    monkeypatch.setattr("standout.io._stores.results.BAND_ROWS", 9)
    so.write(adata := analysed(data(), methods), path := tmp_path / f"results.{suffix}")
    back = anndata.read_h5ad(path) if suffix == "h5ad" else anndata.read_zarr(path)
    np.testing.assert_array_equal(back.X, adata.X)
    for key in methods:
        pd.testing.assert_frame_equal(
            so.get.hits(back, key), so.get.hits(adata, key), check_exact=True, check_dtype=False
        )
        layers = so.get.describe(adata, key).genome_wide
        for name in layers:
            ours, kept = adata.layers[f"{key}_{name}"], back.layers[f"{key}_{name}"]
            error = rounding.largest_error(name, ours, grade) if name in rounding.roundable(layers) else 0
            np.testing.assert_array_equal(np.isnan(kept), np.isnan(ours))
            assert not (np.abs(kept - ours) > error).any()
    name = f"{methods[0]}_pvalues"
    called = back.var[f"{methods[0]}_column"].to_numpy() >= 0
    np.testing.assert_array_equal(back.obsm[name], back.layers[name][:, called])


def test_a_file_is_not_rounded_twice_and_exact_keeps_all(tmp_path):
    adata = analysed(atlas(), TISSUE_METHODS)[::-1, 2000:100:-1]
    so.write(adata, tmp_path / "exact.h5ad", exact=True)
    so.write(adata, tmp_path / "once.h5ad")
    so.write(so.read(tmp_path / "once.h5ad", backed=True), tmp_path / "twice.h5ad")
    exact, once, twice = (so.read(tmp_path / f"{name}.h5ad") for name in ("exact", "once", "twice"))
    for name in filter(None, adata.layers):
        np.testing.assert_array_equal(exact.layers[name], adata.layers[name])
        np.testing.assert_array_equal(twice.layers[name], once.layers[name])
    assert not np.array_equal(once.layers["sprent_score"], exact.layers["sprent_score"])


@pytest.mark.parametrize("grade", rounding.GRADES)
def test_probabilities_keep_their_order_and_tiny_ones_their_digits(grade):
    values = np.r_[0, np.geomspace(1e-45, 1, 100_000), np.nan].astype(np.float32)
    p, q = (
        rounding.rounded(name, values, np.zeros(len(values), bool), grade) for name in rounding.PROBABILITIES
    )
    for short in (p, q):
        np.testing.assert_array_equal(short[values <= 0.001], values[values <= 0.001])
        assert (np.diff(short[:-1]) >= 0).all() and short[-2] == 1 and np.isnan(short[-1])
    assert (q[:-1] >= np.fmax(p, values)[:-1]).all()
    assert len(np.unique(p[values > 0.125])) <= 3 * 2 ** rounding.GRADES[grade].bits + 1
