"""Writing an h5ad or Zarr."""

import asyncio
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anndata
import h5py
from anndata import AnnData
from anndata.io import write_elem

from standout.errors import StandoutError
from standout.io._stores import portable
from standout.io._stores.backing import backing_paths
from standout.io._stores.hdf5_output import new_hdf5
from standout.io._stores.results import Results
from standout.io._stores.stream import write_matrices


def write_h5ad(adata: AnnData, path: Path, exact: bool) -> None:
    """X and the user's own layers are not compressed, so that parts of them are quick to read."""
    with new_hdf5(path) as (root, check):
        _write_slots(adata, root, exact, check)


def write_zarr(adata: AnnData, path: Path, exact: bool) -> None:
    """In Zarr format 2, which older readers know."""
    import zarr
    from zarr.core.sync import sync

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=r"(?s).*zarr v[23]")
        try:
            _write_slots(adata, zarr.open_group(path, mode="w", zarr_format=2), exact, check=lambda: None)
        except BaseException:
            sync(_other_tasks())
            raise


async def _other_tasks() -> None:
    """When one of Zarr's writes fails the rest go on, and would remake the draft while it is removed."""
    while others := asyncio.all_tasks() - {asyncio.current_task()}:
        if (await asyncio.wait(others, timeout=10))[1]:
            return


def _write_slots(adata: AnnData, root: Any, exact: bool, check: Callable[[], None]) -> None:
    root.attrs.update({"encoding-type": "anndata", "encoding-version": "0.1.0"})
    results = Results(adata, exact)
    slots = portable.annotations(adata, without=results.matrices)
    slots["layers"] = {}
    for key, grade in results.grades.items():
        slots["uns"][key]["rounded"] = grade
    if adata.raw is not None:
        slots["raw"] = portable.element({"var": adata.raw.var, "varm": adata.raw.varm})
    packing = (
        {"compression": "gzip", "shuffle": True} if isinstance(root, h5py.Group) and adata.n_vars else {}
    )
    with anndata.settings.override(allow_write_nullable_strings=False):
        for slot, value in slots.items():
            try:
                write_elem(root, slot, value, dataset_kwargs=packing if slot == "var" else {})
            except OSError:
                raise
            except Exception as error:  # anndata has no error class for a value that it cannot store.
                notes = " ".join(getattr(error, "__notes__", []))
                raise StandoutError(f"Cannot store {slot}: {error} {notes}".strip()) from error
        if adata.raw is not None:
            root["raw"].attrs["encoding-type"] = "raw"
        others = {path: matrix for path, matrix in _matrices(adata).items() if path not in results.matrices}
        write_matrices(root, others)
        results.write(root, check)


def _matrices(adata: AnnData) -> dict[str, Any]:
    layers = {name: layer for name, layer in adata.layers.items() if name is not None}
    paths = [f"layers/{key}" for key in portable.keys(layers)]
    matrices = {"X": adata.X, "raw/X": None if adata.raw is None else adata.raw.X}
    matrices |= dict(zip(paths, layers.values(), strict=True))
    return {path: matrix for path, matrix in matrices.items() if matrix is not None}


def reads_from(adata: AnnData, path: Path) -> bool:
    """Whether any matrix of `adata` still has its values at `path`."""
    sources = {adata.filename} if adata.isbacked else set()
    sources.update(*map(backing_paths, _matrices(adata).values()))
    return any(Path(source).exists() and path.samefile(source) for source in sources)
