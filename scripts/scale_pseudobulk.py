"""Pseudobulk a million cells from disk under a memory cap: python scripts/scale_pseudobulk.py [FOLDER]

Needs Linux, the [dask] extra and 13 GB of free disk in FOLDER, by default the temporary one.
"""

import sys
from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
from anndata import AnnData
from memory_cap import run_capped, simulated
from scipy import sparse

import standout as so

N_CELLS, N_GENES, GENES_PER_CELL, N_DONORS, N_TYPES = 1_000_000, 30_000, 1500, 100, 20
CELLS_AT_ONCE = 5000
JOB = """
import sys, standout as so
so.write(so.pp.pseudobulk(so.read(sys.argv[1], backed=True)), sys.argv[2])
"""


def simulate(path: Path) -> float:
    """Write the cells, and return their total count."""
    rng = np.random.default_rng(0)
    shape = CELLS_AT_ONCE, N_GENES
    block = sparse.csr_matrix(
        sparse.random_array(shape, density=GENES_PER_CELL / N_GENES, dtype="f4", rng=rng)
    )
    block.data = np.floor(1 + 5 * block.data)
    n_blocks = N_CELLS // CELLS_AT_ONCE
    counts = da.map_blocks(
        lambda: block, chunks=((CELLS_AT_ONCE,) * n_blocks, (N_GENES,)), meta=block[:0, :0]
    )
    labels = {"subject": rng.integers(N_DONORS, size=N_CELLS), "region": rng.integers(N_TYPES, size=N_CELLS)}
    so.write(AnnData(counts, obs=pd.DataFrame(labels, dtype="category").rename(index=str)), path)
    return n_blocks * block.data.sum(dtype=float)


if __name__ == "__main__":
    with simulated(simulate) as (file, total):
        cost = run_capped("-c", JOB, file, output := file.with_name("samples.h5ad"))
        samples = so.read(output)
        if samples.X.sum() != total:
            sys.exit(f"The samples hold {samples.X.sum():,.0f} counts, but the cells held {total:,.0f}.")
        size = file.stat().st_size / 1e9
        print(f"{N_CELLS:,} cells x {N_GENES:,} genes ({size:.0f} GB) to {samples.n_obs:,} samples: {cost}")
