import copy
from pathlib import Path

import anndata
import dask.array as da
import h5py
import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from numpy.testing import assert_array_equal
from scipy import sparse

import standout as so
from standout import StandoutError
from standout.model.matrix import dense

X = np.random.default_rng(0).poisson(1, (23, 17)).astype(np.float32)
either_format = pytest.mark.parametrize("suffix", [".h5ad", ".zarr"])


def by_anndata(path):
    return anndata.read_zarr(path) if path.is_dir() else anndata.read_h5ad(path)


def awkward():
    obs = pd.DataFrame(
        {
            "text": ["a", "b"],
            "gaps": pd.array(["a", None], "string"),
            "count": pd.array([1, None], "Int64"),
            "flag": pd.array([True, False], "boolean"),
            "mixed": [1, "x"],
            "day": pd.to_datetime(["2020-01-01", None]),
            "BA8/9": np.array([1, 200], np.uint8),
            "huge": [2**40, 1],
            "level": pd.Categorical(["y", "x"], ["y", "x"], ordered=True),
        },
        index=["s1", "s2"],
    )
    adata = AnnData(
        np.eye(2), obs=obs, layers={"bool": np.eye(2, dtype=bool), "byte": np.eye(2, dtype=np.uint8)}
    )
    adata.layers["sparse"] = sparse.csr_matrix(np.eye(2, dtype=np.int8))
    adata.obsm["table"] = pd.DataFrame({"u": [1, 2]}, index=obs.index)
    adata.uns = {"none": None, "empty": pd.DataFrame(), "in": {"a/b": (1, 2), "names": [], "file": Path("x")}}
    adata.raw = adata
    return adata


@either_format
def test_awkward_object_is_kept_and_left_unchanged(tmp_path, suffix):
    adata = awkward()
    obs, uns = adata.obs.copy(), copy.deepcopy(adata.uns)
    so.write(adata, path := tmp_path / f"a{suffix}")
    pd.testing.assert_frame_equal(adata.obs, obs)
    assert (adata.uns.keys(), adata.uns["in"]) == (uns.keys(), uns["in"])
    back = by_anndata(path)
    assert back.obs.loc["s1"].tolist() == ["a", "a", 1, True, "1", "2020-01-01 00:00:00", 1, 2**40, "y"]
    assert list(back.obs.columns[back.obs.loc["s2"].isna()]) == ["gaps", "count", "day"]
    assert list(back.obs["level"].cat.categories) == ["y", "x"]
    assert (list(back.uns["in"]["a_b"]), list(back.uns["table_columns"])) == ([1, 2], ["u"])
    for matrix in (back.raw.X, *back.layers.values()):
        assert_array_equal(dense(matrix), np.eye(2))


def test_only_types_that_r_reads_are_stored(tmp_path):
    so.write(awkward(), tmp_path / "a.h5ad")
    with h5py.File(tmp_path / "a.h5ad") as file:
        kinds = {}
        file.visititems(lambda name, item: kinds.update({name: item.attrs.get("encoding-type", "")}))
        assert not [kind for kind in kinds.values() if kind.startswith("null")]
        assert kinds["obsm/table"] == "array"
        assert "uns/empty" not in kinds
        stored = [file[name].dtype for name in ("layers/bool", "layers/byte", "layers/sparse/data")]
        assert stored == [np.int8, np.int32, np.float32]


@either_format
@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_matrix, sparse.csc_matrix])
def test_backed_matrices_stream(tmp_path, monkeypatch, suffix, kind):
    monkeypatch.setattr("standout.model.pieces.PIECE_BYTES", 300)
    source = AnnData(kind(X), layers={"twice": kind(2 * X)})
    source.raw = source
    so.write(source, tmp_path / f"a{suffix}")
    assert so.io.stored_bytes(tmp_path / f"a{suffix}") >= 3 * 4 * np.count_nonzero(X)
    backed = so.read(tmp_path / f"a{suffix}", backed=True)
    for matrix in (backed.X, backed.layers["twice"], backed.raw.X):
        assert not isinstance(matrix, np.ndarray | sparse.spmatrix)
    for target in (tmp_path / "b.h5ad", tmp_path / "b.zarr"):
        so.write(backed, target)
        back = by_anndata(target)
        assert type(back.X) is type(kind(X))
        assert_array_equal(dense(back.X + back.layers["twice"] + back.raw.X), 4 * X)


@either_format
@pytest.mark.parametrize("chunks", [(5, -1), (-1, 4), ((3, 20), (9, 1, 7))])
def test_dask_arrays_stream(tmp_path, suffix, chunks):
    lazy = da.from_array(X, chunks)
    layers = {"on": lazy > 0, "sparse": lazy.map_blocks(sparse.csr_matrix)}
    so.write(AnnData(lazy, layers=layers), path := tmp_path / f"a{suffix}")
    back = by_anndata(path)
    assert_array_equal(back.X, X)
    assert_array_equal(back.layers["on"], X > 0)
    assert_array_equal(back.layers["sparse"].toarray(), X)


def test_views_and_anndatas_own_backed_mode(tmp_path):
    so.write(AnnData(X)[3:9, ::2], tmp_path / "a.h5ad")
    so.write(anndata.read_h5ad(tmp_path / "a.h5ad", backed="r")[1:], tmp_path / "b.h5ad")
    assert_array_equal(so.read(tmp_path / "b.h5ad").X, X[4:9, ::2])


@either_format
@pytest.mark.parametrize("lazily", [False, True])
def test_file_that_backs_the_object_is_not_overwritten(tmp_path, suffix, lazily):
    so.write(AnnData(sparse.csr_matrix(X) if lazily else X), path := tmp_path / f"a{suffix}")
    adata = so.read(path, backed=True)
    if lazily:
        adata = AnnData(anndata.experimental.read_elem_lazy(adata.X.group)[::-1])
    with pytest.raises(StandoutError, match="still reads its values"):
        so.write(adata, path)
    so.write(adata.to_memory(), path)


@either_format
def test_failed_write_keeps_the_old_file(tmp_path, suffix):
    so.write(AnnData(X), path := tmp_path / f"a{suffix}")
    with pytest.raises(StandoutError, match="Cannot store uns"):
        so.write(AnnData(2 * X, uns={"odd": object()}), path)
    assert_array_equal(so.read(path).X, X)
    assert list(tmp_path.iterdir()) == [path]


def test_unknown_suffix(tmp_path):
    with pytest.raises(StandoutError, match=r"\.h5ad, \.zarr or \.rds"):
        so.write(AnnData(X), tmp_path / "a.csv")


def test_table_keeps_text_as_text_and_numbers_exact(tmp_path):
    names = ["=1+1", "+a", "-b", "@c", ' ="x"', "tab\there", "é", None]
    frame = pd.DataFrame({"=gene": names, "fold": -1 / np.arange(1, 9), "n": -1, "ok": True})
    frame["kind"] = pd.Categorical(names)
    so.io.write_table(frame, tmp_path / "t.tsv")
    back = pd.read_csv(tmp_path / "t.tsv", sep="\t")
    expected = ["'=1+1", "'+a", "'-b", "'@c", '\' ="x"', "tab\there", "é", ""]
    assert list(back["'=gene"].fillna("")) == list(back["kind"].fillna("")) == expected
    pd.testing.assert_frame_equal(back[["fold", "n", "ok"]], frame[["fold", "n", "ok"]], rtol=1e-14, atol=0)


def test_long_table_keeps_its_order(tmp_path):
    frame = pd.DataFrame({"n": range(40_000), "gene": [f"g{i % 7}" for i in range(40_000)]})
    so.io.write_table(frame, tmp_path / "t.tsv")
    assert (tmp_path / "t.tsv").read_text() == frame.to_csv(sep="\t", index=False, lineterminator="\n")


def test_table_without_rows_keeps_its_header(tmp_path):
    so.io.write_table(pd.DataFrame({"p": []}, index=pd.Index([], name="gene")), tmp_path / "t.tsv")
    assert (tmp_path / "t.tsv").read_text() == "gene\tp\n"
