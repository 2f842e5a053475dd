"""Matrices copied into an HDF5 file or a Zarr store a piece at a time."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np
from anndata.io import sparse_dataset, write_elem
from scipy import sparse

from standout._settings import settings
from standout.io._stores.portable import element, matrix_dtype
from standout.model.matrix import dense, in_memory, is_dask, is_sparse
from standout.model.pieces import PIECE_BYTES, piece_shape, places
from standout.model.workers import cluster, progress

ARRAY = {"encoding-type": "array", "encoding-version": "0.2.0"}
_CHUNK_VALUES = 2**20

Piece = tuple[str, tuple[slice, slice], Any]


def write_matrices(root: Any, matrices: dict[str, Any]) -> None:
    """Write each matrix, whether in memory, on disk or lazy, at its path under `root`."""
    lazy = {path: _appendable(matrix) for path, matrix in matrices.items() if is_dask(matrix)}
    pieces, targets = [_computed(lazy)] if lazy else [], {}
    total = sum(matrix.npartitions for matrix in lazy.values())
    for path, matrix in matrices.items():
        is_small = in_memory(matrix) and (sparse.issparse(matrix) or matrix.nbytes <= PIECE_BYTES)
        if is_small:
            _put(root, path, _portable_matrix(matrix))
            continue
        if not is_sparse(matrix):
            targets[path] = _allocate(root, path, matrix)
        if path not in lazy:
            total += len(places(matrix))
            pieces.append(_sliced(path, matrix))
    for path, where, piece in progress(itertools.chain(*pieces), total, "Writing"):
        if not is_sparse(matrices[path]):
            targets[path][where] = np.ascontiguousarray(dense(piece), targets[path].dtype)
        elif path in targets:
            targets[path].append(element(piece))
        else:
            _put(root, path, element(piece), dataset_kwargs={"indptr_dtype": np.int64})
            targets[path] = sparse_dataset(root[path])


def lives_on_cluster(matrices: list[Any]) -> bool:
    if not cluster():
        return False
    from distributed import futures_of

    return bool(futures_of(list(filter(is_dask, matrices))))


def _put(root: Any, path: str, matrix: Any, **options: Any) -> None:
    group, _, name = path.rpartition("/")
    write_elem(root[group] if group else root, name, matrix, **options)


def _portable_matrix(matrix: Any) -> Any:
    if not sparse.issparse(matrix):
        matrix = np.asarray(matrix, matrix_dtype(matrix.dtype, is_sparse=False))
    return element(matrix)


def _appendable(matrix: Any) -> Any:
    """Sparse pieces can only be appended, so each must span one axis and be compressed along the other."""
    if not is_sparse(matrix):
        return matrix
    if matrix.numblocks[0] == 1 and matrix.numblocks[1] > 1:
        return matrix.map_blocks(sparse.csc_matrix, meta=sparse.csc_matrix((0, 0), dtype=matrix.dtype))
    rows = matrix.rechunk({1: -1})
    return rows.map_blocks(sparse.csr_matrix, meta=sparse.csr_matrix((0, 0), dtype=matrix.dtype))


def _allocate(root: Any, path: str, matrix: Any) -> Any:
    """An empty dense array, chunked so that each piece fills whole chunks."""
    dtype = matrix_dtype(matrix.dtype, is_sparse=False)
    height, width = piece_shape(matrix)
    rows = math.ceil(height / math.ceil(height * width / _CHUNK_VALUES))
    if isinstance(root, h5py.Group):
        chunks = (rows, width) if width < matrix.shape[1] and matrix.shape[0] else None
        array = root.create_dataset(path, matrix.shape, dtype, chunks=chunks)
    else:
        array = root.create_array(path, shape=matrix.shape, dtype=dtype, chunks=(rows, width))
    array.attrs.update(ARRAY)
    return array


def _sliced(path: str, matrix: Any) -> Iterator[Piece]:
    return ((path, where, matrix[where]) for where in places(matrix))


def _computed(matrices: dict[str, Any]) -> Iterator[Piece]:
    """Blocks of Dask arrays, a batch at a time. A cluster is used only for arrays that live on it.

    Layers often come out of one computation, so the blocks that cover one place are computed together.
    """
    import dask

    scheduler = cluster() if lives_on_cluster(list(matrices.values())) else "threads"
    by_place = defaultdict(list)
    for path, matrix in matrices.items():
        blocks = matrix.to_delayed(optimize_graph=False).ravel()
        for where, block in zip(places(matrix), blocks, strict=True):
            by_place[where[0].start, where[1].start].append((path, where, block))
    batch: list[Piece] = []
    size = 0
    for number, place in enumerate(sorted(by_place), 1):
        batch += by_place[place]
        size += sum(
            math.prod(matrices[p].chunksize) * matrices[p].dtype.itemsize for p, _, _ in by_place[place]
        )
        if size >= 2 * PIECE_BYTES or number == len(by_place):
            paths, wheres, blocks = zip(*batch, strict=True)
            computed = dask.compute(*blocks, scheduler=scheduler, num_workers=settings.threads)
            yield from zip(paths, wheres, computed, strict=True)
            del computed  # Or two batches would be held while the next is computed.
            batch, size = [], 0
