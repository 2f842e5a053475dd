"""Freeze a results file of today's format version for the tests: python scripts/make_format_file.py

Later releases must read it whole, so an existing file is never replaced.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData

import standout as so
from standout.model.stored import FORMAT_VERSION

FOLDER = Path(__file__).resolve().parents[1] / "tests" / "reference" / f"format-{FORMAT_VERSION}"
GROUPS = {"group": "group", "reference": "control"}
N_GENES, N_CHROMOSOMES = 240, 4
PROGRAMME = slice(3, None, 24)

# Between them and the command, these store every kind of entry.
METHODS = {
    "eva": {"top_sd": 0.3},
    "outlier_sum": GROUPS,
    "tissue_outliers": {},
    "roku": {},
    "hpa": {"fold": 1.5},
}


def cohort() -> AnnData:
    """With outliers, a deletion, a programme, a change in one sample, and genes of one tissue."""
    adata = so.datasets.simulate(
        n_subjects=14, n_controls=9, n_regions=3, n_genes=N_GENES, n_outliers=6, fold=64
    )
    chromosome, place = np.divmod(np.arange(N_GENES), N_GENES // N_CHROMOSOMES)
    adata.var["chromosome"], adata.var["start"] = (chromosome + 1).astype(str), 1 + 100_000 * place
    subjects = pd.factorize(adata.obs["subject"])[0]
    adata.X[subjects == 13, 100:110] -= 1.5
    adata.X[:, PROGRAMME] += np.random.default_rng(0).normal(0, 0.5, (adata.n_obs, 1))
    adata.X[subjects == 12, PROGRAMME] += 5
    adata.X[-1, 50] += 6
    adata.X[adata.obs["region"] == adata.obs["region"].iloc[0], -4:] += 6
    return adata


def analysed(adata: AnnData) -> AnnData:
    """Only the command keeps the comparison of the groups."""
    samples, genes = np.nonzero(adata.layers["truth"])
    variants = pd.DataFrame(
        {"subject": adata.obs["subject"].to_numpy()[samples], "gene": adata.var_names[genes]}
    )
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        so.write(adata, "cohort.h5ad")
        so.io.write_table(variants.drop_duplicates().assign(consequence="stop_gained"), "variants.tsv")
        flags = "--scale log2 --group group --reference control --variants variants.tsv --no-report"
        flags += " --set subject_outliers.n_factors=0"  # A factor would absorb the programme.
        command = [sys.executable, "-m", "standout", "subjects", "cohort.h5ad", "-o", "out", *flags.split()]
        subprocess.run(command, check=True)
        return so.read("out/results.h5ad")


def main() -> None:
    if FOLDER.exists():
        sys.exit(f"{FOLDER} exists. A new layout needs a new FORMAT_VERSION.")
    adata = analysed(cohort())
    for name, options in METHODS.items():
        getattr(so.tl, name)(adata, scale="log2", **options)
    controls = so.reference.fit(adata[adata.obs["group"] == "control"].copy(), scale="log2")
    so.tl.subject_outliers(adata, against=controls, key_added="against")
    FOLDER.mkdir()
    so.write(adata, FOLDER / "results.h5ad")
    best = {key: so.get.hits(adata, key).head(5).to_dict("list") for key in so.get.results(adata)}
    (FOLDER / "hits.json").write_text(json.dumps(best) + "\n")


if __name__ == "__main__":
    main()
