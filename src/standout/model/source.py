"""Reading columns of genes from any matrix that AnnData can hold."""

import tempfile
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from standout._settings import settings
from standout.errors import require
from standout.model.matrix import dense, in_memory, is_dask
from standout.model.scratch import needing_space
from standout.model.workers import cluster, progress

BLOCK_VALUES = 2**18  # Small enough for the cache, and large enough that threads seldom wait for Python.
LARGE_BLOCK_VALUES = 2**19  # For a method that makes hundreds of NumPy calls on each block.
SLAB_VALUES = 2**24  # One read from disk, or one task on a cluster.
MOST_SPARSE_VALUES = 2**31

Genes = slice | NDArray[np.intp]


def block_width(n_samples: int, most: int, block_values: int) -> int:
    """Genes in a block, up to about `most`. An odd multiple of 8 keeps its rows off the same cache lines."""
    return max(min(block_values // n_samples, most), 64) // 16 * 16 + 8


class Source:
    """A matrix cut into slabs of genes, each of which can be read without touching the others."""

    def __init__(self, matrix: Any, block_values: int | None = None) -> None:
        self.n_samples, self.n_genes = matrix.shape
        self.in_memory = in_memory(matrix)
        self.client = cluster()
        self.block_values = block_values or BLOCK_VALUES
        self.block_width = block_width(self.n_samples, self.n_genes // 4, self.block_values)
        self.slab_width = self.block_width
        if self.client or not self.in_memory:
            self.slab_width *= max(
                1, min(SLAB_VALUES // self.n_samples, self.n_genes // 4) // self.block_width
            )
        require(
            not sparse.issparse(matrix) or self.n_samples * self.n_genes <= MOST_SPARSE_VALUES,
            f"Results for {self.n_samples:,} rows x {self.n_genes:,} genes would not fit in memory. "
            "If the rows are cells, sum them first with so.pp.pseudobulk.",
        )
        self._matrix = self._by_columns(matrix)

    def slabs(self, only: NDArray[np.intp] | None = None) -> list[Genes]:
        """All genes, or the rising indices in `only`, in runs that are read together."""
        starts = range(0, self.n_genes, self.slab_width)
        if only is None:
            runs: list[Genes] = [slice(start, min(start + self.slab_width, self.n_genes)) for start in starts]
        elif self.in_memory and not self.client:
            width = block_width(self.n_samples, len(only) // settings.threads + 8, self.block_values)
            runs = [only[start : start + width] for start in range(0, len(only), width)]
        else:
            runs = [genes for genes in np.split(only, np.searchsorted(only, starts[1:])) if len(genes)]
        if len(runs) > 1 and sparse.issparse(self._matrix):  # Each read of CSR goes through all of it.
            is_small = self.n_samples * self.n_genes <= SLAB_VALUES
            self._matrix = self._matrix.toarray() if is_small else self._matrix.tocsc()
        return runs

    def wide_slabs(self, count: int) -> list[Genes]:
        """For work that needs no scratch space: wider slabs, where they are views and so cost nothing."""
        narrow = self.slabs()
        if self.client or not isinstance(self._matrix, np.ndarray):
            return narrow
        width = max(-(-self.n_genes // count), self.slab_width)
        return [slice(start, start + width) for start in range(0, self.n_genes, width)]

    def read(self, genes: Genes) -> Any:
        """The slab's values; a Dask array on a cluster stays there, as a delayed value."""
        if self.client and is_dask(self._matrix):
            return self._matrix[:, genes].rechunk(-1).to_delayed()[0, 0]
        if isinstance(genes, slice) or self.in_memory:
            return dense(self._matrix[:, genes])
        return dense(self._matrix[:, genes[0] : genes[-1] + 1])[:, genes - genes[0]]

    def _by_columns(self, matrix: Any) -> Any:
        if self.in_memory:
            return matrix if sparse.issparse(matrix) else np.asarray(matrix)
        if self.client and is_dask(matrix):
            return self.client.persist(matrix.rechunk((-1, self.slab_width)))
        if self._smallest_read(matrix) > 4 * self.slab_width:
            return self._copy_to_slabs(matrix)
        return matrix

    def _smallest_read(self, matrix: Any) -> int:
        """How many genes the storage unpacks in order to give one."""
        if getattr(matrix, "format", None) == "csr":
            return self.n_genes
        chunk = matrix.chunksize if is_dask(matrix) else getattr(matrix, "chunks", None)
        return chunk[1] if chunk else 1

    def _copy_to_slabs(self, matrix: Any) -> Any:
        """Read storage that is laid out by rows once, rather than once for each slab."""
        import zarr

        self._scratch = tempfile.TemporaryDirectory(prefix="standout-", ignore_cleanup_errors=True)
        band = max(SLAB_VALUES // self.n_genes, matrix.chunksize[0] if is_dask(matrix) else 1)
        band = min(band, self.n_samples)
        starts = range(0, self.n_samples, band)
        with needing_space(self.n_samples * self.n_genes * matrix.dtype.itemsize):
            # Zarr, because HDF5 crashes the process when it closes a file on a full disk.
            copy = zarr.create_array(
                self._scratch.name,
                shape=matrix.shape,
                dtype=matrix.dtype,
                chunks=(band, self.slab_width),
                compressors=None,
                config={"write_empty_chunks": True},
            )
            for start in progress(starts, len(starts), "Arranging by gene"):
                copy[start : start + band] = dense(matrix[start : start + band])
        return copy
