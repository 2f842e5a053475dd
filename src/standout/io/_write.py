"""AnnData to .h5ad, .zarr or .rds."""

import asyncio
import os
import warnings
from pathlib import Path
from typing import Any

import anndata
from anndata import AnnData
from anndata.io import write_elem

from standout.errors import StandoutError, require
from standout.io._atomic import replacing
from standout.io._stores import portable
from standout.io._stores.backing import backing_paths
from standout.io._stores.hdf5_output import new_hdf5
from standout.io._stores.stream import write_matrices


def write(adata: AnnData, path: str | os.PathLike[str]) -> None:
    """Write `adata` as .h5ad, .zarr or .rds, whole or not at all, and leave it unchanged.

    Types that R's readers or an older anndata would misread are stored as ones that they know. Matrices
    on disk and Dask arrays are streamed.
    """
    path = Path(path).expanduser()
    writer = {".h5ad": _write_h5ad, ".zarr": _write_zarr, ".rds": _write_rds}.get(path.suffix.lower())
    if writer is None:
        raise StandoutError(f"Cannot tell the format of {path}: end the name in .h5ad, .zarr or .rds.")
    require(
        not (path.exists() and _reads_from(adata, path)),
        f"The data still reads its values from {path}. Choose another name, or write adata.to_memory().",
    )
    with replacing(path) as draft:
        writer(adata, draft)


def _write_h5ad(adata: AnnData, path: Path) -> None:
    with new_hdf5(path) as root:
        _write_slots(adata, root)


def _write_zarr(adata: AnnData, path: Path) -> None:
    import zarr
    from zarr.core.sync import sync

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=r"(?s).*zarr v[23]")
        try:
            _write_slots(adata, zarr.open_group(path, mode="w", zarr_format=2))
        except BaseException:
            sync(_other_tasks())
            raise


async def _other_tasks() -> None:
    """When one of Zarr's writes fails the rest go on, and would remake the draft while it is removed."""
    while others := asyncio.all_tasks() - {asyncio.current_task()}:
        if (await asyncio.wait(others, timeout=10))[1]:
            return


def _write_rds(adata: AnnData, path: Path) -> None:
    from standout.io._rds import write_rds

    write_rds(adata, path)


def _write_slots(adata: AnnData, root: Any) -> None:
    root.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
    slots = portable.annotations(adata)
    slots["layers"] = {}
    if adata.raw is not None:
        slots["raw"] = portable.element({"var": adata.raw.var, "varm": adata.raw.varm})
    with anndata.settings.override(allow_write_nullable_strings=False):
        for slot, value in slots.items():
            try:
                write_elem(root, slot, value)
            except OSError:
                raise
            except Exception as error:  # anndata has no error class for a value that it cannot store.
                notes = " ".join(getattr(error, "__notes__", []))
                raise StandoutError(f"Cannot store {slot}: {error} {notes}".strip()) from error
        if adata.raw is not None:
            root["raw"].attrs["encoding-type"] = "raw"
        write_matrices(root, _matrices(adata))


def _matrices(adata: AnnData) -> dict[str, Any]:
    layers = {name: layer for name, layer in adata.layers.items() if name is not None}
    paths = [f"layers/{key}" for key in portable.keys(layers)]
    matrices = {"X": adata.X, "raw/X": None if adata.raw is None else adata.raw.X}
    matrices |= dict(zip(paths, layers.values(), strict=True))
    return {path: matrix for path, matrix in matrices.items() if matrix is not None}


def _reads_from(adata: AnnData, path: Path) -> bool:
    sources = {adata.filename} if adata.isbacked else set()
    sources.update(*map(backing_paths, _matrices(adata).values()))
    return any(Path(source).exists() and path.samefile(source) for source in sources)
