import gzip
import io

import h5py
import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite

import standout as so

COUNTS = np.random.default_rng(2).poisson(0.8, (9, 14))
BARCODES = [f"AC{'GT' * i}-1" for i in range(9)]
IDS = [f"ENSG9{i:010}" for i in range(14)]
SYMBOLS = ["NA", "TWICE", "TWICE", *(f"ABC{i}" for i in range(11))]
KINDS = ["Gene Expression"] * 12 + ["Antibody Capture"] * 2


def write_text(folder, counts=COUNTS, prefix="", end=".gz", features="features"):
    matrix = io.BytesIO()
    mmwrite(matrix, sparse.coo_matrix(counts.T))
    rows = zip(IDS, SYMBOLS, *[KINDS] * (features == "features"), strict=True)
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in {
        "matrix.mtx": matrix.getvalue(),
        "barcodes.tsv": "\n".join(BARCODES).encode(),
        f"{features}.tsv": "\n".join(map("\t".join, rows)).encode(),
    }.items():
        (folder / f"{prefix}{name}{end}").write_bytes(gzip.compress(data) if end else data)


def write_hdf5(path):
    matrix = sparse.csc_matrix(COUNTS.T.astype(np.int32))
    features = {"id": IDS, "name": SYMBOLS, "feature_type": KINDS, "genome": ["GRCh38"] * 14}
    with h5py.File(path, "w") as root:
        for name in ("data", "indices", "indptr", "shape"):
            root[f"matrix/{name}"] = getattr(matrix, name)
        root["matrix/barcodes"] = np.array(BARCODES, "S")
        for name, values in features.items():
            root[f"matrix/features/{name}"] = np.array(values, "S")


def assert_read(adata, n_genes=12):
    assert (list(adata.obs_names), list(adata.var_names)) == (BARCODES, IDS[:n_genes])
    assert list(adata.var["symbol"]) == SYMBOLS[:n_genes]
    np.testing.assert_array_equal(adata.X.toarray(), COUNTS[:, :n_genes])


@pytest.mark.parametrize("style", [{}, {"end": ""}, {"prefix": "GSM1_"}, {"features": "genes"}])
def test_a_folder(tmp_path, style):
    write_text(tmp_path, **style)
    assert_read(so.read(tmp_path), 14 if "features" in style else 12)


def test_hdf5(tmp_path):
    write_hdf5(tmp_path / "cells.h5")
    assert_read(so.read(tmp_path / "cells.h5"))


def test_cell_rangers_output_gives_its_cells_once(tmp_path):
    write_text(tmp_path / "outs" / "filtered_feature_bc_matrix")
    write_text(tmp_path / "outs" / "raw_feature_bc_matrix", COUNTS + 1)
    for name in ("filtered", "raw"):
        write_hdf5(tmp_path / "outs" / f"{name}_feature_bc_matrix.h5")
    assert_read(so.read(tmp_path))


@pytest.mark.parametrize(("folder", "prefix"), [("{}/outs/filtered_feature_bc_matrix", ""), (".", "{}_")])
def test_each_run_is_a_source(tmp_path, folder, prefix):
    for times, donor in enumerate(["D1", "D2"], 1):
        write_text(tmp_path / folder.format(donor), COUNTS * times, prefix.format(donor))
    sums = so.pp.pseudobulk(so.read(tmp_path), subject="source", region=None, min_cells=1)
    assert list(sums.obs_names) == ["D1", "D2"]
    np.testing.assert_array_equal(sums.X, np.outer([1, 2], COUNTS.sum(axis=0)[:12]))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("barcodes.tsv", None, "needs barcodes.tsv"),
        ("barcodes.tsv", "AC-1\n", "list 14 and 1"),
        ("matrix.mtx", "%%MatrixMarket matrix coordinate integer general\n14 9 50\n1 1 1\n", "not a sound"),
    ],
)
def test_an_incomplete_folder_stops(tmp_path, name, text, message):
    write_text(tmp_path, end="")
    (tmp_path / name).unlink()
    if text:
        (tmp_path / name).write_text(text)
    with pytest.raises(so.StandoutError, match=message):
        so.read(tmp_path)
