"""Which files a matrix still reads its values from."""

import io
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from standout.model.matrix import is_dask


def backing_paths(matrix: Any) -> set[Path]:
    """The HDF5 files and Zarr stores behind a matrix on disk or a Dask array."""
    if is_dask(matrix):
        return _paths_in_graph(matrix)
    stored = getattr(matrix, "group", matrix)
    if isinstance(stored, h5py.HLObject):
        return {Path(stored.file.filename)}
    root = getattr(getattr(stored, "store", None), "root", None)
    return {root} if isinstance(root, Path) else set()


def _paths_in_graph(matrix: Any) -> set[Path]:
    """Dask has no list of an array's sources, but pickling visits every object that its tasks hold."""
    import cloudpickle

    paths = set()

    class Visitor(cloudpickle.Pickler):
        def persistent_id(self, item: Any) -> str | None:
            if isinstance(item, Path):
                paths.add(item)
            elif isinstance(item, h5py.HLObject):
                paths.update(backing_paths(item))
            elif not isinstance(item, np.ndarray):
                return None
            return "not copied"

    with suppress(TypeError, pickle.PicklingError):
        Visitor(io.BytesIO()).dump(matrix)
    return paths
