"""A GTEx-sized cohort, from file to file under a memory cap."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from benchmarks.timing import CAP_BYTES, STANDOUT, Effort, Row, duration, gigabytes, launch, on_chromosomes

import standout as so

TITLE = "A cohort the size of GTEx"
N_SAMPLES, N_SUBJECTS, N_TISSUES, N_PLANTED = 17_000, 950, 50, 500
SAMPLES_AT_ONCE = 250


def simulate(path: Path, n_genes: int) -> None:
    """TPM-like values with tissue, subject and noise terms; subject i has gene i four times too high."""
    import dask.array as da

    rng = np.random.default_rng(0)
    subjects, tissues = np.divmod(
        np.sort(rng.choice(N_SUBJECTS * N_TISSUES, N_SAMPLES, replace=False)), N_TISSUES
    )
    levels = (rng.uniform(2, 12, n_genes) + rng.normal(0, 0.5, (N_TISSUES, n_genes))).astype(np.float32)
    effects = 0.15 * rng.standard_normal((N_SUBJECTS, n_genes), np.float32)
    effects[np.arange(N_PLANTED), np.arange(N_PLANTED)] += 2

    def values(rows: np.ndarray) -> np.ndarray:
        noise = 0.3 * np.random.default_rng(rows[0]).standard_normal((len(rows), n_genes), np.float32)
        return np.exp2(levels[tissues[rows]] + effects[subjects[rows]] + noise)

    rows = da.arange(N_SAMPLES, chunks=SAMPLES_AT_ONCE)
    matrix = rows.map_blocks(
        values, chunks=(*rows.chunks, n_genes), new_axis=1, meta=levels[:0, :0], name="tpm"
    )
    obs = pd.DataFrame({"subject": subjects, "region": tissues}, dtype="category").rename(index=str)
    so.write(on_chromosomes(AnnData(matrix, obs=obs)), path)


def rows(effort: Effort) -> Iterator[Row]:
    simulate(source := Path("input.h5ad"), effort.genes(56_000))
    for command in ("subjects", "tissues"):
        cost = launch([*STANDOUT, command, source, "-o", "out", "--stream"], CAP_BYTES)
        hits, results = pd.read_csv("out/hits.tsv", sep="\t", low_memory=False), Path("out/results.h5ad")
        found = f"{len(hits):,}"
        if command == "subjects":
            planted = (hits["gene"] == hits["subject"]) & (hits["gene"] < N_PLANTED)
            found += f", with {planted.sum()} of the {N_PLANTED} planted"
        yield {
            "Job": f"`{command}`",
            "Input": gigabytes(source.stat().st_size),
            "Time": duration(cost.seconds),
            "CPU time": duration(cost.cpu_seconds),
            "Peak, with mapped files": gigabytes(cost.peak_bytes),
            "Results": gigabytes(results.stat().st_size),
            "Hits": found,
        }
        results.unlink()
