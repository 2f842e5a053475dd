"""Run a GTEx-sized cohort from file to file under a memory cap: python scripts/scale_gtex.py [FOLDER]

Needs Linux, the [dask] extra and 45 GB of free disk in FOLDER, by default the temporary one.
"""

from pathlib import Path

import dask.array as da
import numpy as np
import pandas as pd
from anndata import AnnData
from memory_cap import run_capped, simulated

import standout as so

N_SAMPLES, N_SUBJECTS, N_TISSUES, N_GENES, N_PLANTED = 17_000, 950, 50, 56_000, 500
SAMPLES_AT_ONCE = 250


def simulate(path: Path) -> None:
    """TPM-like values with tissue, subject and noise terms; subject i has gene i four times too high."""
    rng = np.random.default_rng(0)
    subjects, tissues = np.divmod(
        np.sort(rng.choice(N_SUBJECTS * N_TISSUES, N_SAMPLES, replace=False)), N_TISSUES
    )
    levels = (rng.uniform(2, 12, N_GENES) + rng.normal(0, 0.5, (N_TISSUES, N_GENES))).astype(np.float32)
    effects = 0.15 * rng.standard_normal((N_SUBJECTS, N_GENES), np.float32)
    effects[np.arange(N_PLANTED), np.arange(N_PLANTED)] += 2

    def values(rows: np.ndarray) -> np.ndarray:
        noise = 0.3 * np.random.default_rng(rows[0]).standard_normal((len(rows), N_GENES), np.float32)
        return np.exp2(levels[tissues[rows]] + effects[subjects[rows]] + noise)

    rows = da.arange(N_SAMPLES, chunks=SAMPLES_AT_ONCE)
    matrix = rows.map_blocks(
        values, chunks=(*rows.chunks, N_GENES), new_axis=1, meta=levels[:0, :0], name="tpm"
    )
    obs = pd.DataFrame({"subject": subjects, "region": tissues}, dtype="category").rename(index=str)
    so.write(AnnData(matrix, obs=obs), path)


def measure(command: str, source: Path) -> pd.DataFrame:
    output = source.with_name("out")
    cost = run_capped("-m", "standout", command, source, "-o", output, "--top", "3")
    results = output / "results.h5ad"
    print(f"{command}: {cost}, results {results.stat().st_size / 1e9:.0f} GB")
    results.unlink()
    return pd.read_csv(output / "hits.tsv", sep="\t", low_memory=False)


if __name__ == "__main__":
    with simulated(simulate) as (file, _):
        hits = measure("subjects", file).query("method == 'subject_outliers'")
        planted = (hits["gene"] == hits["subject"]) & (hits["gene"] < N_PLANTED)
        print(f"Found {planted.sum()} of {N_PLANTED} planted outliers, and {(~planted).sum()} others.")
        measure("tissues", file)
