"""10x Genomics' feature-barcode matrices: the three files of a folder, or one HDF5 file."""

import io
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from standout._settings import log
from standout.errors import StandoutError, listing, require
from standout.model.reading import LeftOut, record_facts, record_left_out

FORMAT = "10x Genomics"
GENES = "Gene Expression"
_MATRIX = re.compile(r"(?P<prefix>.*)matrix\.mtx(\.gz)?")


def is_tenx(path: Path) -> bool:
    if _MATRIX.fullmatch(path.name):
        return True
    if not (path.suffix.lower() in (".h5", ".hdf5") and path.is_file() and h5py.is_hdf5(path)):
        return False
    try:
        with h5py.File(path, "r") as root:
            return any(
                isinstance(group, h5py.Group) and {"barcodes", "indptr"} <= set(group)
                for group in root.values()
            )
    except OSError:  # The reader of h5ad says what is wrong with it.
        return False


def matrices_among(files: Sequence[Path]) -> list[Path]:
    """One for each run: Cell Ranger writes its cells and all droplets, each as a folder and as HDF5."""
    found = [file for file in files if is_tenx(file)]
    found = [file for file in found if not _is_raw(file)] or found
    folders = [file.parent for file in found if _MATRIX.fullmatch(file.name)]
    twins = {
        place.with_name(place.name + end)
        for folder in folders
        for place in (folder, folder.parent)
        if place.name
        for end in (".h5", "_h5.h5")
    }
    return [file for file in found if file not in twins]


def _is_raw(file: Path) -> bool:
    return any(re.search(r"(^|_)raw(_(feature|gene|probe)_bc|$)", part) for part in file.parts[-3:])


def read_tenx(path: Path) -> AnnData:
    """Cells x genes, named by their IDs. Messages complete "Cannot read FILE: "."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message="(Variable|Observation) names are not unique")
            adata = (
                _from_text(path, match["prefix"])
                if (match := _MATRIX.fullmatch(path.name))
                else _from_hdf5(path)
            )
            kinds = adata.var.pop("feature_types") if "feature_types" in adata.var else pd.Series([GENES])
            others = adata.var_names[kinds != GENES] if 0 < (kinds == GENES).mean() < 1 else []
            if len(others):
                adata = adata[:, (kinds == GENES).to_numpy()].copy()
    except StandoutError:
        raise
    except (ValueError, KeyError) as error:
        raise StandoutError(f"it is not a sound 10x matrix ({error}).") from error
    if len(others):
        log.info(f"Left out {len(others):,} features that are not genes: {listing(others, 3)}.")
    record_facts(adata, format=FORMAT)
    record_left_out(adata, [LeftOut("features", list(others), "they are not gene expression")])
    return adata


def _from_hdf5(path: Path) -> AnnData:
    import scanpy

    with h5py.File(path, "r") as root:
        require(
            "matrix" in root or len(root) == 1,
            f"it holds a matrix for each of the genomes {listing(root)}. Read one genome's folder instead.",
        )
    readers = getattr(scanpy, "io", scanpy)  # Where scanpy keeps them depends on its version.
    adata = readers.read_10x_h5(path, gex_only=False)
    ids = adata.var.pop("gene_ids").to_numpy()
    adata.var = adata.var.assign(symbol=adata.var_names).set_axis(pd.Index(ids, dtype=str))
    return adata


def _from_text(path: Path, prefix: str) -> AnnData:
    """scanpy's reader takes only Cell Ranger's own combinations of names and compression."""
    from scipy.io import mmread

    from standout.io._parsing.text import read_utf8, unpacked

    def beside(*names: str) -> pd.DataFrame:
        files = (path.with_name(f"{prefix}{name}.tsv{end}") for name in names for end in (".gz", ""))
        file = next(filter(Path.is_file, files), None)
        if file is None:
            raise StandoutError(f"a 10x matrix needs {prefix}{names[0]}.tsv or .tsv.gz beside it.")
        return pd.read_csv(
            io.BytesIO(read_utf8(file)), sep="\t", header=None, dtype=str, keep_default_na=False
        )

    features, barcodes = beside("features", "genes"), beside("barcodes")
    matrix = mmread(io.BytesIO(unpacked(path)), spmatrix=False)
    require(
        matrix.shape == (len(features), len(barcodes)),
        f"it has {matrix.shape[0]:,} features x {matrix.shape[1]:,} barcodes, but the files beside it list "
        f"{len(features):,} and {len(barcodes):,}.",
    )
    var = features.iloc[:, 1:3].rename(columns={1: "symbol", 2: "feature_types"})
    return AnnData(
        sparse.csr_matrix(matrix.T, dtype=np.float32),
        obs=pd.DataFrame(index=pd.Index(barcodes[0]).rename(None)),
        var=var.set_axis(pd.Index(features[0]).rename(None)),
    )
