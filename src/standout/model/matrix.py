"""Telling apart the kinds of matrix that AnnData can hold, and loading a part of any of them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from standout.model.layers import BAND_VALUES, distinct_rows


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
    matrix, codes = distinct_rows(matrix)
    if in_memory(matrix):
        return dense(matrix[codes[rows]])
    order = np.argsort(rows)
    return dense(matrix[rows[order]])[np.argsort(order)]


def _bands(matrix: Any, rows: NDArray[np.intp]) -> Iterator[tuple[int, NDArray[Any]]]:
    """Load distinct rows some at a time, each band with its first place in `rows`."""
    height = max(1, BAND_VALUES // max(matrix.shape[1], 1))
    for start in range(0, len(rows), height):
        yield start, read_rows(matrix, rows[start : start + height])


def nonzero_cells(
    matrix: Any, rows: NDArray[np.intp]
) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[Any]]:
    """Of each cell of these distinct rows that is not zero: its place in `rows`, column and value."""
    cells, values = [np.empty(0, np.intp)], [np.empty(0, matrix.dtype)]
    for start, band in _bands(matrix, rows):
        found = np.flatnonzero(band != 0)
        cells.append(start * matrix.shape[1] + found)
        values.append(band.take(found))
    return *np.divmod(np.concatenate(cells), max(matrix.shape[1], 1)), np.concatenate(values)


def read_points(matrix: Any, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> NDArray[Any]:
    """Load one value for each pair of a row and a column."""
    matrix, codes = distinct_rows(matrix)
    if isinstance(matrix, np.ndarray):
        return np.asarray(matrix)[codes[rows], columns]
    needed, places = np.unique(rows, return_inverse=True)
    values = np.empty(len(rows), matrix.dtype)
    for start, band in _bands(matrix, needed):
        own = (places >= start) & (places < start + len(band))
        values[own] = band[places[own] - start, columns[own]]
    return values


def read_cells(matrix: Any, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> NDArray[Any]:
    """Load a few columns, in any order, of these rows."""
    matrix, codes = distinct_rows(matrix)
    if isinstance(matrix, np.ndarray):
        return np.asarray(matrix)[codes[rows, None], columns]
    rising, order = np.unique(columns, return_inverse=True)
    return dense(matrix[:, rising])[rows[:, None], order]
