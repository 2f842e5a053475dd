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
    distinct_rows: float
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
        self._grade = rounding.grade_for(sum(matrix.distinct_rows for matrix in costly))
        self.grades = {
            matrix.key: "coarse" if adata.uns[matrix.key].get("rounded") == "coarse" else self._grade
            for matrix in rounded
        }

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
                values_at = self._band(matrix, slice(top, top + height))
                if isinstance(root, h5py.Group):
                    deflate.write_band(target, top, values_at, matrix.distinct_rows < REPEATING_BELOW)
                else:
                    target[top : top + height] = values_at(slice(n_columns))
                check()
            written[path] = matrix

    def _band(self, matrix: _Matrix, rows: slice) -> Callable[[slice], NDArray[Any]]:
        values = dense(matrix.values[rows])
        if matrix.calls is None:
            return lambda columns: values[:, columns]
        is_call = dense(matrix.calls[rows]) != 0
        if matrix.columns is not None:
            by_gene, is_call, held = is_call, np.zeros(values.shape, bool), matrix.columns >= 0
            is_call[:, matrix.columns[held]] = by_gene[:, held]
        return lambda columns: rounding.rounded(
            matrix.name, values[:, columns], is_call[:, columns], self._grade
        )


def _matrices_of(
    adata: AnnData, key: str, record: Mapping[str, Any], exact: bool
) -> Iterator[tuple[str, _Matrix]]:
    """Whatever has been removed, or made into something else, is left to the ordinary writer."""
    names = {slot: record.get("stored", {}).get(slot, "").split() for slot in ("layers", "obsm")}
    unit = record.get("unit_column")
    distinct_rows = adata.obs[unit].nunique() / max(adata.n_obs, 1) if unit in adata.obs else 1.0
    calls, columns = adata.layers.get(full_name(key, "calls")), adata.var.get(full_name(key, "column"))
    keeps_digits = exact or record["standout_format"] < 2 or not _is_plain(calls)
    for slot, held in names.items():
        for name in held:
            if "\\" in key or not _is_plain(values := getattr(adata, slot).get(full_name(key, name))):
                continue
            matrix = _Matrix(key, name, values, distinct_rows)
            if (
                not keeps_digits
                and name in rounding.roundable(names["layers"])
                and values.dtype == np.float32
            ):
                if slot == "layers":
                    matrix.calls = calls
                elif (
                    columns is not None
                    and columns.dtype.kind == "i"
                    and not (columns >= values.shape[1]).any()
                ):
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
