"""Reading an h5ad or Zarr."""

import math
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anndata
import h5py
from anndata import AnnData
from anndata.io import read_elem, sparse_dataset

from standout._settings import log
from standout.errors import StandoutError, option, require
from standout.io import _limits
from standout.io._atomic import is_zarr_store

_ANNOTATIONS = ("obs", "var", "obsm", "varm", "obsp", "varp", "uns")
_HARMLESS_BYTES = 10**9  # Layers of calls are nearly all zeros, and pack far better than text.


def is_store(path: Path) -> bool:
    """Whether `path` is an HDF5 file or a Zarr store, whatever its name."""
    return is_zarr_store(path) or (path.is_file() and h5py.is_hdf5(path))


def stored_bytes(path: str | os.PathLike[str]) -> int:
    """The unpacked size of X, the layers and raw in an h5ad or Zarr, from its metadata.

    Parameters
    ----------
    path
        The file or store.

    Returns
    -------
    int
        Bytes; 0 for any other input.

    Examples
    --------
    >>> so.write(so.datasets.flu(), "flu.h5ad")
    >>> adata = so.read("flu.h5ad", backed=so.io.stored_bytes("flu.h5ad") > 1e9)
    """
    path = Path(path).expanduser()
    try:
        if not is_store(path):
            return 0
        with _library_errors(), _opened(path) as root:
            return sum(_unpacked(root[key]) for key in ("X", "layers", "raw", "raw.X") if key in root)
    except (StandoutError, OSError):  # Reading the file will say what is wrong with it.
        return 0


def read_store(path: Path, *, backed: bool) -> AnnData:
    """Read an h5ad or Zarr of any version. `backed` leaves X, raw and the layers on disk."""
    with _library_errors(), warnings.catch_warnings():
        warnings.simplefilter("ignore", anndata.OldFormatWarning)
        warnings.filterwarnings(
            "ignore", message="(Variable|Observation) names are not unique|Moving element"
        )
        with _opened(path) as root:
            require("obs" in root and "var" in root, "it is not AnnData: it has no obs and var.")
            is_current = "encoding-type" in root.attrs
            _require_loadable(root, path, backed=backed)
            if path.is_dir() and "X" in root:
                _mention_absent_chunks(root["X"], path)
        if backed and is_current:
            return _backed(_open(path))
        if path.is_dir():
            return anndata.read_zarr(root)
        return anndata.read_h5ad(path, backed="r" if backed else None)


@contextmanager
def _library_errors() -> Iterator[None]:
    """h5py, Zarr and anndata report damage through errors of every kind."""
    try:
        yield
    except (StandoutError, MemoryError, PermissionError):
        raise
    except BlockingIOError as error:
        raise StandoutError("another program has it open for writing. Close it there first.") from error
    except Exception as error:
        raise StandoutError(f"it is damaged, cut short or not AnnData ({error}).") from error


def _open(path: Path) -> Any:
    if path.is_dir():
        import zarr

        return zarr.open_group(path, mode="r")
    access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    # By default HDF5 reads 64 kB to get a few genes of each row, which takes five times as long.
    access.set_sieve_buf_size(0)
    return h5py.File(h5py.h5f.open(bytes(path), h5py.h5f.ACC_RDONLY, access))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    root = _open(path)
    try:
        yield root
    finally:
        if isinstance(root, h5py.File):
            root.close()


def _unpacked(element: Any) -> int:
    if hasattr(element, "dtype"):
        return math.prod(element.shape or ()) * element.dtype.itemsize
    return sum(_unpacked(element[key]) for key in element)


def _require_loadable(root: Any, path: Path, *, backed: bool) -> None:
    size = sum(_unpacked(root[key]) for key in root if key in _ANNOTATIONS or not backed)
    advice = "" if backed else f" Pass {option('backed', True)} to leave the matrices on disk."
    require(
        size <= _limits.MEMORY_BYTES,
        f"it takes {_limits.size_text(size)} in memory, past the limit of "
        f"{_limits.size_text(_limits.MEMORY_BYTES)}.{advice}",
    )
    if size > _HARMLESS_BYTES:
        packed = sum(file.stat().st_size for file in (path.rglob("*") if path.is_dir() else [path]))
        require(
            size <= _limits.PACKING_RATIO * packed,
            f"its {_limits.size_text(packed)} unpack to {_limits.size_text(size)}, past the limit for "
            f"compressed input.{advice}",
        )


def _mention_absent_chunks(matrix: Any, store: Path) -> None:
    """Zarr stores no chunk that is all zeros, so it reads an unfinished copy without complaint."""
    values = matrix if hasattr(matrix, "dtype") else matrix["data"]
    # Files are counted here, since zarr's own count is wrong in some releases and for shards.
    sides = zip(values.shape, values.shards or values.chunks, strict=True)
    expected = math.prod(math.ceil(length / side) for length, side in sides) if values.size else 0
    present = sum(file.is_file() for file in (store / values.path).rglob("[0-9c]*"))
    if (absent := expected - present) > 0:
        log.warning(
            f"{absent:,} of the {expected:,} chunks of X are absent and count as zeros. "
            "Check that the store was copied whole."
        )


def _backed(root: Any) -> AnnData:
    slots = {key: read_elem(root[key]) for key in _ANNOTATIONS if key in root}
    layers = root.get("layers", {})
    slots["layers"] = {key: _on_disk(layers[key]) for key in layers}
    if "raw/X" in root:
        slots["raw"] = {key: read_elem(root["raw"][key]) for key in root["raw"] if key != "X"}
        slots["raw"]["X"] = _on_disk(root["raw/X"])
    return AnnData(_on_disk(root["X"]) if "X" in root else None, **slots)


def _on_disk(element: Any) -> Any:
    return element if hasattr(element, "dtype") else sparse_dataset(element)
