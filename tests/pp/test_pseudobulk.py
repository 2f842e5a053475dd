import dask.array as da
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
from anndata import AnnData
from anndata.experimental import read_lazy
from numpy.testing import assert_array_equal
from scipy import sparse

import standout as so
from standout import StandoutError


@pytest.fixture
def cells():
    rng = np.random.default_rng(0)
    donors = rng.integers(4, size=600)
    obs = pd.DataFrame(
        {
            "subject": [f"d{donor}" for donor in donors],
            "region": pd.Categorical(rng.choice(["B", "T", "NK/T"], 600), ["T", "B", "NK/T", "unused"]),
            "sex": np.where(donors % 2, "f", "m"),
            "age": np.where(donors == 0, np.nan, 30.0 + donors),
            "doublet_score": rng.random(600),
        },
        index=[f"cell{i}" for i in range(600)],
    )
    return AnnData(rng.poisson(rng.gamma(0.2, 2, 50), (600, 50)).astype(np.float32), obs=obs)


def expected(cells):
    return cells.to_df().groupby([cells.obs["subject"], cells.obs["region"]], observed=True).sum().to_numpy()


def test_equals_scanpy(cells):
    ours = so.pp.pseudobulk(cells)
    theirs = sc.get.aggregate(cells, ["subject", "region"], "sum")
    assert_array_equal(ours.X, theirs[ours.obs_names].layers["sum"])
    assert list(ours.obs) == ["subject", "region", "sex", "age", "n_cells"]
    assert ours.obs.loc["d1_NK/T", ["sex", "age"]].tolist() == ["f", 31]
    assert ours.obs["n_cells"].sum() == 600
    assert list(ours.uns["pseudobulk"]["columns_left_out"]) == ["doublet_score"]


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
@pytest.mark.parametrize("place", ["memory", "a.h5ad", "a.zarr", "dask"])
def test_every_storage_gives_the_same_sums(cells, tmp_path, monkeypatch, kind, place):
    monkeypatch.setattr("standout.model.pieces.PIECE_BYTES", 4000)
    lazy = da.from_array(cells.X, (170, 20)).map_blocks(kind)
    stored = AnnData(lazy if place == "dask" else kind(cells.X), obs=cells.obs)
    if "." in place:
        so.write(stored, tmp_path / place)
        stored = so.read(tmp_path / place, backed=True)
    assert so.pp.holds_cells(stored)
    assert_array_equal(so.pp.pseudobulk(stored).X, expected(cells))


def test_an_object_whose_annotations_are_on_disk_too(cells, tmp_path):
    so.write(cells, tmp_path / "a.h5ad")
    assert so.pp.holds_cells(read_lazy(tmp_path / "a.h5ad"))
    assert_array_equal(so.pp.pseudobulk(read_lazy(tmp_path / "a.h5ad")).X, expected(cells))


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32])
def test_repeated_barcodes_and_any_type_of_counts(cells, dtype):
    with pytest.warns(UserWarning, match="not unique"):
        merged = AnnData(sparse.csr_matrix(cells.X.astype(dtype)), obs=cells.obs.set_axis(["AAAC"] * 600))
    samples = so.pp.pseudobulk(merged)
    assert samples.X.dtype == float
    assert_array_equal(samples.X, expected(cells))


def test_all_that_is_left_out_is_reported(cells, caplog, tmp_path):
    cells.obs["subject"] = ["rare"] * 3 + [None, " "] + list(cells.obs["subject"][5:])
    cells.obs["region"] = pd.Categorical(["B"] * 5 + list(cells.obs["region"][5:]), ["T", "B", "NK/T"])
    so.write(so.pp.pseudobulk(cells), tmp_path / "a.h5ad")
    samples = so.read(tmp_path / "a.h5ad")
    assert_array_equal(samples.X, expected(cells[5:]))
    record = samples.uns["pseudobulk"]
    left_out = {key: list(values) for key, values in record["samples_left_out"].items()}
    assert left_out == {"subject": ["rare"], "region": ["B"], "n_cells": [3]}
    assert (record["cells_unlabelled"], record["cells_summed"]) == (2, 595)
    assert "No sample remains of subject 'rare'" in caplog.text


@pytest.mark.parametrize(
    "transform", [np.log1p, lambda x: x - x.mean(0), lambda x: 1e4 * x / x.sum(1)[:, None]]
)
def test_normalised_cells_are_never_summed(cells, transform):
    normalised = AnnData(transform(cells.X), obs=cells.obs)
    with pytest.raises(StandoutError, match=r"raw counts, but X .* No layer holds them"):
        so.pp.pseudobulk(normalised)
    normalised.raw = cells
    assert_array_equal(so.pp.pseudobulk(normalised[:, :9]).X, expected(cells))
    normalised.layers["counts"] = 2 * cells.X
    assert_array_equal(so.pp.pseudobulk(normalised).X, 2 * expected(cells))


def test_other_column_names_and_no_cell_types(cells):
    cells.obs = cells.obs.rename(columns={"subject": "donor"})
    samples = so.pp.pseudobulk(cells, subject="donor", region=None)
    assert list(samples.obs["donor"]) == ["d0", "d1", "d2", "d3"]
    assert_array_equal(samples.X.sum(0), cells.X.sum(0))


def test_bad_input(cells):
    with pytest.raises(StandoutError, match="no column 'type'"):
        so.pp.pseudobulk(cells, region="type")
    with pytest.raises(StandoutError, match="Lower min_cells"):
        so.pp.pseudobulk(cells, min_cells=1000)
    cells.X[0, 0] = np.nan
    with pytest.raises(StandoutError, match="NaN"):
        so.pp.pseudobulk(cells)
    cells.obs["subject"] = ["D1", *cells.obs["subject"][1:]]
    with pytest.raises(StandoutError, match="differ only in case"):
        so.pp.pseudobulk(cells)


def test_replicates_are_not_cells(cells):
    assert so.pp.holds_cells(cells[:200])
    assert not so.pp.holds_cells(AnnData(cells.X[:200] + 1, obs=cells.obs[:200]))
    assert not so.pp.holds_cells(so.pp.pseudobulk(cells))
    assert not so.pp.holds_cells(cells, subject="donor")


def test_labels_that_name_nobody_are_left_out():
    donors, types = ["NA", "D2", "pooled", "unknown", "Doublet", "Negative"], ["T", "unknown"]
    obs = pd.DataFrame({"subject": np.repeat(donors, 20), "region": types * 60}).rename(index=str)
    samples = so.pp.pseudobulk(AnnData(np.ones((120, 3)), obs=obs))
    assert list(samples.obs_names) == ["D2_T", "NA_T"]
    assert samples.uns["pseudobulk"]["cells_unlabelled"] == 100


def test_sums_made_elsewhere_with_a_pooled_donor_stop():
    obs = pd.DataFrame({"subject": [*"ABCDE", "pooled"]}).rename(index=str)
    with pytest.raises(so.StandoutError, match="'pooled', which names no one subject"):
        so.tl.subject_outliers(AnnData(np.ones((6, 20)), obs=obs))
