"""AnnData to .h5ad, .zarr or .rds."""

import gzip
import os
from pathlib import Path

from anndata import AnnData

from standout.errors import StandoutError, require
from standout.io._atomic import replacing
from standout.io._stores.writing import reads_from, write_h5ad, write_zarr


def write(adata: AnnData, path: str | os.PathLike[str]) -> None:
    """Write `adata` as .h5ad, .zarr or .rds, whole or not at all, and leave it unchanged.

    Types that R's readers or an older anndata would misread are stored as ones that they know. Matrices
    on disk and Dask arrays are streamed.
    """
    path = Path(path).expanduser()
    writer = {".h5ad": write_h5ad, ".zarr": write_zarr, ".rds": _write_rds}.get(path.suffix.lower())
    if writer is None:
        raise StandoutError(f"Cannot tell the format of {path}: end the name in .h5ad, .zarr or .rds.")
    require(
        not (path.exists() and reads_from(adata, path)),
        f"The data still reads its values from {path}. Choose another name, or write adata.to_memory().",
    )
    with replacing(path) as draft:
        writer(adata, draft)


def _write_rds(adata: AnnData, path: Path) -> None:
    from standout.r import serialise

    serialised = serialise(adata)
    with gzip.open(path, "wb", compresslevel=1) as file:
        file.write(serialised)
