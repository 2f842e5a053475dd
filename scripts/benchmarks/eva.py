"""EVA beside its filters in vectorised NumPy."""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from anndata import AnnData
from benchmarks.case import Case, FirstCall
from scipy import sparse

import standout as so


def cube_of(adata: AnnData) -> np.ndarray:
    values = adata.X.toarray() if sparse.issparse(adata.X) else adata.X
    subjects, regions = (pd.factorize(adata.obs[column])[0] for column in ("subject", "region"))
    cube = np.full((subjects.max() + 1, regions.max() + 1, adata.n_vars), np.nan)
    cube[subjects, regions] = values
    return cube


def numpy_eva(adata: AnnData) -> np.ndarray:
    """The one-sample filters alone, with no p-values."""
    cube = cube_of(adata)
    with warnings.catch_warnings(action="ignore"):
        sd = np.nanstd(cube, axis=0, ddof=1)
        kept = (sd >= np.nanquantile(sd, 0.95, axis=1, keepdims=True)).all(axis=0)
        deviation = cube[..., kept] - np.nanmean(cube[..., kept], axis=0)
    limit, missing = np.maximum(np.log2(3), 1.5 * sd[:, kept]), np.isnan(deviation)
    return ((deviation > limit) | missing).all(axis=1) | ((deviation < -limit) | missing).all(axis=1)


def cases() -> Iterator[Case]:
    for subjects, regions, genes in ((14, 2, 55_000), (9, 20, 55_000), (500, 10, 10_000)):
        adata = so.datasets.simulate(
            n_subjects=subjects, n_regions=regions, n_genes=genes, n_outliers=20, seed=5
        )
        size = f"{subjects} x {regions} x {genes:,}"
        variants = {"": adata.X}
        if regions == 20:
            gaps = np.where(np.random.default_rng(5).random(adata.shape) < 0.05, np.nan, adata.X)
            variants |= {", 5% NaN": gaps, ", ties": adata.X.round(1), ", sparse": sparse.csr_matrix(adata.X)}
        for label, matrix in variants.items():
            data = AnnData(matrix, obs=adata.obs.copy())
            eva = FirstCall(so.tl.eva, data, scale="log2")
            yield Case(
                "eva", size + label, eva, "NumPy, no p-values", partial(numpy_eva, data), matrix=matrix
            )
