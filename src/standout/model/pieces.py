"""Cutting a matrix the way it is stored, for jobs that visit each value once in any order."""

import itertools
import math
from typing import Any

from scipy import sparse

from standout.model.matrix import is_dask, is_sparse

PIECE_BYTES = 2**26


def piece_shape(matrix: Any) -> tuple[int, int]:
    """Whole chunks of the storage, so that none is unpacked twice, in rows as full as fit."""
    n_rows, n_columns = (max(1, side) for side in matrix.shape)
    if is_dask(matrix):
        return max(1, matrix.chunksize[0]), max(1, matrix.chunksize[1])
    if sparse.issparse(matrix):
        return n_rows, n_columns
    room = PIECE_BYTES // matrix.dtype.itemsize
    if is_sparse(matrix):
        n_pieces = 1 + 2 * matrix.group["data"].shape[0] // room
        if matrix.format == "csr":
            return math.ceil(n_rows / n_pieces), n_columns
        return n_rows, math.ceil(n_columns / n_pieces)
    height, width = getattr(matrix, "chunks", None) or (1, n_columns)
    width = min(n_columns, width * max(1, room // (height * width)))
    return min(n_rows, height * max(1, room // (height * width))), width


def places(matrix: Any) -> list[tuple[slice, slice]]:
    """The rows and columns of each piece."""
    if is_dask(matrix):
        edges = [[0, *itertools.accumulate(sizes)] for sizes in matrix.chunks]
    else:
        steps = zip(matrix.shape, piece_shape(matrix), strict=True)
        edges = [[*range(0, size or 1, step), size] for size, step in steps]
    rows, columns = ([slice(*span) for span in itertools.pairwise(axis)] for axis in edges)
    return list(itertools.product(rows, columns))
