"""Freeze a saved reference of today's format for the tests: python scripts/make_reference_file.py

Later releases must open it and score alike, so an existing file is never replaced.
"""

import sys
from pathlib import Path

import anndata as ad

import standout as so
from standout.reference._file import FORMAT_VERSION

FOLDER = Path(__file__).resolve().parents[1] / "tests" / "reference" / f"saved-reference-{FORMAT_VERSION}"


def main() -> None:
    if FOLDER.exists():
        sys.exit(f"{FOLDER} exists. A new layout needs a new FORMAT_VERSION.")
    adata = so.datasets.simulate(
        n_subjects=20, n_regions=2, n_genes=300, n_outliers=20, fold=8, n_factors=2, counts=True
    )
    number = adata.obs["subject"].factorize()[0]
    obs = adata.obs[["subject", "region"]].assign(age=20.0 + number, site=[("a", "b")[n % 2] for n in number])
    adata = ad.AnnData(adata.X, obs=obs, var=adata.var)
    FOLDER.mkdir()
    so.reference.fit(adata[number >= 3].copy(), covariates=["age", "site"]).write(FOLDER / "reference.h5ad")
    patients, scored = adata[number < 3].copy(), adata[number < 3].copy()
    so.tl.subject_outliers(scored, against=FOLDER / "reference.h5ad")
    for name in ("score", "qvalues", "calls"):
        patients.layers[name] = scored.layers[f"subject_outliers_{name}"]
    so.write(patients, FOLDER / "patients.h5ad")


if __name__ == "__main__":
    main()
