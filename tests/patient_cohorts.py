"""A cohort on each scale, whose first subjects are patients and the rest their reference."""

import functools

import numpy as np
import pandas as pd
from anndata import AnnData

import standout as so

KEY = "subject_outliers"
N_PATIENTS, N_GENES, LOST = 6, 1200, 1100
SCALES = ("counts", "tpm", "log2_tpm", "log2", "intensity")


def cohort(kind, n_regions=1, n_subjects=46, seed=0):
    """Gene LOST is 30-fold down in patient P0. TPM has zeros, and intensities have a detection limit."""
    rng = np.random.default_rng(seed)
    subjects, regions = np.divmod(np.arange(n_subjects * n_regions), n_regions)
    logs = np.linspace(-1, 12, N_GENES) + rng.normal(0, 1, (n_regions, N_GENES))[regions]
    logs += rng.normal(size=(len(logs), 3)) @ rng.normal(0, 0.15, (3, N_GENES))
    logs += rng.normal(0, 0.15, (n_subjects, N_GENES))[subjects] + rng.normal(0, 0.2, logs.shape)
    logs[subjects == 0, LOST] -= 5
    depth = rng.uniform(0.5, 2, (len(logs), 1))
    counts = rng.poisson(2**logs * depth)
    tpm = counts / rng.lognormal(0, 0.3, N_GENES)
    tpm *= 1e6 / tpm.sum(axis=1, keepdims=True)
    values = {
        "counts": counts,
        "tpm": tpm,
        "log2_tpm": np.log2(tpm + 1),
        "log2": logs + 4,
        "linear": 2**logs,
        "intensity": np.where(logs > 0, 2 ** (logs + 16) * depth, 0),
    }[kind]
    obs = pd.DataFrame(
        {"subject": [f"P{n}" if n < N_PATIENTS else f"member{n}" for n in subjects]}
        | {"region": [f"r{n}" for n in regions], "age": rng.uniform(1, 60, n_subjects)[subjects]}
    )
    obs.index = (obs["subject"] + "_" + obs["region"]).to_numpy()
    var = pd.DataFrame(
        {"symbol": [f"GEN{n}X" for n in range(N_GENES)]}, [f"ENSG9{n:010}.1" for n in range(N_GENES)]
    )
    return AnnData(values.astype(np.float32), obs=obs, var=var)


@functools.cache
def _split(kind, n_regions):
    adata = cohort(kind, n_regions)
    is_patient = adata.obs["subject"].str.startswith("P").to_numpy()
    scale = {"tpm": "linear", "log2_tpm": "log2"}.get(kind, kind)
    return adata[is_patient].copy(), so.reference.fit(adata[~is_patient].copy(), scale=scale)


def split(kind="counts", n_regions=1):
    """The patients, and the reference."""
    patients, reference = _split(kind, n_regions)
    return patients.copy(), reference


def scored(adata, reference, **options):
    adata = adata.copy()
    so.tl.subject_outliers(adata, against=reference, **options)
    return adata


def scores(adata):
    return np.asarray(adata.layers[f"{KEY}_score"])


def calls(adata):
    return so.get.calls(adata, KEY).to_numpy()
