"""The matrices of results, written small: rounded, compressed, and once if two methods share one."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import h5py
import numpy as np
from anndata import AnnData
from numpy.typing import NDArray

from standout.io._stores import deflate
from standout.io._stores.stream import ARRAY, lives_on_cluster
from standout.model import rounding
from standout.model.layers import distinct_rows
from standout.model.matrix import dense, is_sparse
from standout.model.stored import full_name, is_record
from standout.model.workers import progress

BAND_ROWS = 512
ZARR_CHUNK_VALUES = 2**20
REPEATING_BELOW = 0.8  # The share of distinct rows under which it pays to look for repeats.


@dataclass
class _Matrix:
    """`calls` is None unless it is to be rounded. For one in obsm, `columns` gives each gene's column."""

    key: str
    name: str
    values: Any
    distinct_share: float
    calls: Any = None
    columns: NDArray[Any] | None = None


class Results:
    """`matrices` holds those that this class writes, by their path. `grades` says which results it rounds."""

    def __init__(self, adata: AnnData, exact: bool) -> None:
        self.matrices = {
            path: matrix
            for key, record in adata.uns.items()
            if is_record(record)
            for path, matrix in _matrices_of(adata, key, record, exact)
        }
        rounded = [matrix for matrix in self.matrices.values() if matrix.calls is not None]
        # q-values are nearly all alike, and obsm has few genes.
        costly = [matrix for matrix in rounded if matrix.name != "qvalues" and matrix.columns is None]
        floats = adata.var.select_dtypes("floating").dtypes
        columns = floats[floats.index.isin(_var_names(adata))]
        of_var = sum(kind.itemsize for kind in columns) / 4 / max(adata.n_obs, 1)
        self._grade = rounding.grade_for(sum(matrix.distinct_share for matrix in costly), of_var)
        self.grades = {matrix.key: self._grade for matrix in rounded}

    def write(self, root: Any, check: Callable[[], None]) -> None:
        """`check` raises if the writing has failed or been interrupted."""
        written: dict[str, _Matrix] = {}
        for path, matrix in progress(self.matrices.items(), len(self.matrices), "Writing results"):
            twins = (other for other in written if _are_twins(matrix, written[other]))
            if isinstance(root, h5py.Group) and (twin := next(twins, None)):
                root[path] = root[twin]
                continue
            n_rows, n_columns = matrix.values.shape
            height = -(-n_rows // -(-n_rows // BAND_ROWS))
            target = _create(root, path, matrix.values, height)
            for top in range(0, n_rows, height):
                values_at, rows = self._band(matrix, slice(top, top + height))
                if isinstance(root, h5py.Group):
                    deflate.write_band(target, top, values_at, rows, matrix.distinct_share < REPEATING_BELOW)
                else:
                    target[top : top + height] = values_at(slice(n_columns))[rows]
                check()
            written[path] = matrix

    def _band(self, matrix: _Matrix, rows: slice) -> tuple[Callable[[slice], NDArray[Any]], NDArray[np.intp]]:
        """The values of the distinct rows in a run of columns, and each row's place among those."""
        sources = [distinct_rows(part) for part in (matrix.values, matrix.calls) if part is not None]
        codes = np.array([own[rows] for _, own in sources])
        codes, places = np.unique(codes, axis=1, return_inverse=True)
        values, *calls = (_loaded(source, own) for (source, _), own in zip(sources, codes, strict=True))
        if not calls:
            return lambda columns: values[:, columns], places.ravel()
        (signs,) = calls
        if matrix.columns is not None:
            by_gene, signs, held = signs, np.zeros(values.shape, signs.dtype), matrix.columns >= 0
            signs[:, matrix.columns[held]] = by_gene[:, held]

        def values_at(columns: slice) -> NDArray[Any]:
            return rounding.rounded(matrix.name, values[:, columns], signs[:, columns] != 0, self._grade)

        return values_at, places.ravel()


def _loaded(matrix: Any, rows: NDArray[np.intp]) -> NDArray[Any]:
    """A run of rows is sliced, which copies nothing."""
    return dense(matrix[rows[0] : rows[-1] + 1] if (np.diff(rows) == 1).all() else matrix[rows])


def _var_names(adata: AnnData) -> list[str]:
    records = {key: record for key, record in adata.uns.items() if is_record(record)}
    return [full_name(key, name) for key, record in records.items() for name in _names(record, "var")]


def _names(record: Mapping[str, Any], slot: str) -> list[str]:
    return record.get("stored", {}).get(slot, "").split()


def _matrices_of(
    adata: AnnData, key: str, record: Mapping[str, Any], exact: bool
) -> Iterator[tuple[str, _Matrix]]:
    """Whatever has been removed, or made into something else, is left to the ordinary writer."""
    names = {slot: _names(record, slot) for slot in ("layers", "obsm")}
    unit = record.get("unit_column")
    distinct_share = adata.obs[unit].nunique() / max(adata.n_obs, 1) if unit in adata.obs else 1.0
    calls, columns = adata.layers.get(full_name(key, "calls")), adata.var.get(full_name(key, "column"))
    keeps_digits = exact or "rounded" in record or record["standout_format"] < 2 or not _is_plain(calls)
    for slot, held in names.items():
        for name in held:
            if "\\" in key or not _is_plain(values := getattr(adata, slot).get(full_name(key, name))):
                continue
            matrix = _Matrix(key, name, values, distinct_share)
            if (
                not keeps_digits
                and name in rounding.roundable(names["layers"])
                and values.dtype == np.float32
            ):
                if slot == "layers":
                    matrix.calls = calls
                elif columns is not None and columns.dtype.kind == "i" and columns.max() < values.shape[1]:
                    matrix.calls, matrix.columns = calls, columns.to_numpy()
            yield f"{slot}/{full_name(key, name)}", matrix


def _is_plain(matrix: Any) -> bool:
    """A dense matrix that is not empty, of a type that is stored as it is."""
    return (
        getattr(matrix, "dtype", None) in (np.int8, np.int32, np.float32, np.float64)
        and len(matrix.shape) == 2
        and all(matrix.shape)
        and not is_sparse(matrix)
        and not lives_on_cluster([matrix])
    )


def _are_twins(one: _Matrix, other: _Matrix) -> bool:
    """As ROKU's layers are of AIC's."""

    def equal(first: Any, second: Any) -> bool:
        if not (isinstance(first, np.ndarray) and isinstance(second, np.ndarray)):
            return first is None and second is None
        return (
            first.dtype == second.dtype and len(first) == len(second) and all(map(_equal_rows, first, second))
        )

    in_layers = one.columns is None and other.columns is None
    return (
        in_layers
        and one.name == other.name
        and equal(one.values, other.values)
        and equal(one.calls, other.calls)
    )


_equal_rows = functools.partial(np.array_equal, equal_nan=True)


def _create(root: Any, path: str, like: Any, height: int) -> Any:
    if isinstance(root, h5py.Group):
        target = deflate.create(root, path, like.shape, like.dtype, height)
    else:
        from numcodecs import Blosc

        chunks = height, min(ZARR_CHUNK_VALUES // height, like.shape[1])
        target = root.create_array(
            path, shape=like.shape, dtype=like.dtype, chunks=chunks, compressors=Blosc("zstd", 1)
        )
    target.attrs.update(ARRAY)
    return target
