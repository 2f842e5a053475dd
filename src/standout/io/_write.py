"""AnnData to .h5ad, .zarr or .rds."""

import gzip
import os
from pathlib import Path

from anndata import AnnData

from standout.errors import StandoutError, require
from standout.io._atomic import replacing
from standout.io._stores.writing import reads_from, write_h5ad, write_zarr


def write(adata: AnnData, path: str | os.PathLike[str], *, exact: bool = False) -> None:
    """Write an object and its results, whole or not at all.

    Types that R's readers or an older anndata would misread are stored as ones that they know. Matrices
    on disk and Dask arrays are streamed.

    Parameters
    ----------
    adata
        The object, which is left unchanged.
    path
        A name that ends in .h5ad, .zarr or .rds.
    exact
        Keep every digit of the results. By default an h5ad or Zarr rounds the scores, fold changes and large
        p- and q-values of what was not called, which makes it several times smaller. Calls, the values of
        hits, p-values up to 0.001 and your own data are never rounded.

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.roku(adata)
    >>> so.write(adata, "results.h5ad")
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
        writer(adata, draft, exact)


def _write_rds(adata: AnnData, path: Path, exact: bool) -> None:
    """It always keeps every digit."""
    from standout.r import serialise

    serialised = serialise(adata)
    with gzip.open(path, "wb", compresslevel=1) as file:
        file.write(serialised)
