"""Telling apart the kinds of matrix that AnnData can hold, and loading a part of any of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse


def is_dask(matrix: Any) -> bool:
    return hasattr(matrix, "__dask_graph__")


def in_memory(matrix: Any) -> bool:
    return isinstance(matrix, np.ndarray) or sparse.issparse(matrix)


def is_sparse(matrix: Any) -> bool:
    """Whether slices of a matrix in memory, on disk or in Dask are sparse."""
    return hasattr(matrix, "format") or sparse.issparse(getattr(matrix, "_meta", None))


def dense(part: Any) -> NDArray[Any]:
    """Load a slice of a matrix as a plain array."""
    if is_dask(part):
        part = part.compute(scheduler="synchronous")
    return np.asarray(part.toarray() if sparse.issparse(part) else part)


def read_rows(matrix: Any, rows: NDArray[np.intp]) -> NDArray[Any]:
    """Load distinct rows in any order; HDF5 itself takes only rising indices."""
    if in_memory(matrix):
        return dense(matrix[rows])
    order = np.argsort(rows)
    return dense(matrix[rows[order]])[np.argsort(order)]


def read_cells(matrix: Any, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> NDArray[Any]:
    """Load a few columns, in any order, of these rows."""
    if isinstance(matrix, np.ndarray):
        return np.asarray(matrix)[rows[:, None], columns]
    rising, order = np.unique(columns, return_inverse=True)
    return dense(matrix[:, rising])[rows[:, None], order]
