"""A million cells, summed from disk under a memory cap."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from benchmarks.timing import CAP_BYTES, Effort, Row, duration, gigabytes, launch
from scipy import sparse

import standout as so

TITLE = "Single cells"
N_CELLS, DENSITY, N_DONORS, N_TYPES = 1_000_000, 0.05, 100, 20
CELLS_AT_ONCE = 5000
JOB = """
import sys, standout as so
so.write(so.pp.pseudobulk(so.read(sys.argv[1], backed=True)), sys.argv[2])
"""


def simulate(path: Path, n_genes: int) -> float:
    """Write the cells, and return their total count."""
    import dask.array as da

    rng = np.random.default_rng(0)
    shape = CELLS_AT_ONCE, n_genes
    block = sparse.csr_matrix(sparse.random_array(shape, density=DENSITY, dtype="f4", rng=rng))
    block.data = np.floor(1 + 5 * block.data)
    n_blocks = N_CELLS // CELLS_AT_ONCE
    counts = da.map_blocks(
        lambda: block, chunks=((CELLS_AT_ONCE,) * n_blocks, (n_genes,)), meta=block[:0, :0]
    )
    labels = {"subject": rng.integers(N_DONORS, size=N_CELLS), "region": rng.integers(N_TYPES, size=N_CELLS)}
    so.write(AnnData(counts, obs=pd.DataFrame(labels, dtype="category").rename(index=str)), path)
    return n_blocks * block.data.sum(dtype=float)


def rows(effort: Effort) -> Iterator[Row]:
    total = simulate(source := Path("input.h5ad"), effort.genes(30_000))
    cost = launch([sys.executable, "-c", JOB, source, "samples.h5ad"], CAP_BYTES)
    samples = so.read("samples.h5ad")
    if samples.X.sum() != total:
        sys.exit(f"The samples hold {samples.X.sum():,.0f} counts, but the cells held {total:,.0f}.")
    yield {
        "Input": f"{N_CELLS:,} cells x {samples.n_vars:,} genes, {gigabytes(source.stat().st_size)}",
        "Samples": f"{samples.n_obs:,}",
        "Time": duration(cost.seconds),
        "Peak memory": gigabytes(cost.peak_bytes),
    }
