"""The tissue test, ANOVA and Tukey-Kramer, against SciPy and vectorised NumPy."""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from anndata import AnnData
from benchmarks.case import Case, FirstCall
from scipy import sparse, special, stats

import standout as so

# Tissues, replicates, genes and what is unusual about the values.
PANELS = [
    (10, 3, 20_000, "float64"),
    (10, 3, 20_000, "5% NaN"),
    (54, 5, 20_000, "float32"),
    (54, 5, 20_000, "ties"),
    (54, 5, 20_000, "sparse"),
    (1000, 2, 4_000, "float32"),
]


def panel(n_tissues: int, n_replicates: int, n_genes: int, kind: str) -> AnnData:
    adata = so.datasets.simulate_tissues(
        n_tissues=n_tissues, n_replicates=n_replicates, n_genes=n_genes, tissue_sd=0.2, seed=11
    )
    del adata.obs["subject"]
    values = adata.X.astype(np.float32 if kind in ("float32", "sparse") else np.float64)
    if kind == "5% NaN":
        values[np.random.default_rng(0).random(values.shape) < 0.05] = np.nan
    if kind == "ties":
        values = values.round(1)
    adata.X = sparse.csr_matrix(np.maximum(values - 8, 0)) if kind == "sparse" else values
    return adata


def by_tissue(adata: AnnData) -> list[np.ndarray]:
    values = adata.X.toarray() if sparse.issparse(adata.X) else adata.X
    return [values[rows] for rows in adata.obs.groupby("region", observed=True).indices.values()]


def cube(adata: AnnData) -> tuple[np.ndarray, bool]:
    """Tissues x replicates x genes, and whether the slower functions that skip NaN are needed."""
    values = np.stack(by_tissue(adata))
    return values, bool(np.isnan(values).any())


def qvalues(pvalues: np.ndarray) -> np.ndarray:
    return stats.false_discovery_control(np.nan_to_num(pvalues, nan=1), axis=None)


def robust_t(adata: AnnData) -> np.ndarray:
    """The least that gives a robust q-value for each tissue: no shrinkage, scaling or second look."""
    values, gaps = cube(adata)
    mean, median = (np.nanmean, np.nanmedian) if gaps else (np.mean, np.median)
    means = mean(values, axis=1)
    deviation = means - median(means, axis=0)
    score = np.abs(deviation) / (1.4826 * median(np.abs(deviation), axis=0))
    return qvalues(2 * special.stdtr(len(means) - 1, -score))


def numpy_anova(adata: AnnData) -> np.ndarray:
    values, gaps = cube(adata)
    total = np.nansum if gaps else np.sum
    counts = (~np.isnan(values)).sum(axis=1) if gaps else np.full((len(values), 1), values.shape[1])
    means = total(values, axis=1) / counts
    within = total((values - means[:, None]) ** 2, axis=(0, 1))
    between = total(counts * (means - total(counts * means, axis=0) / counts.sum(axis=0)) ** 2, axis=0)
    df = len(values) - 1, counts.sum(axis=0) - len(values)
    return qvalues(special.fdtrc(*df, between / df[0] / (within / df[1])))


def scipy_anova(adata: AnnData) -> np.ndarray:
    return qvalues(stats.f_oneway(*by_tissue(adata)).pvalue)


def scipy_tukey(adata: AnnData) -> np.ndarray:
    """Only the highest and the lowest tissue's tails; `tukey_hsd` would integrate one for every pair."""
    values, _ = cube(adata)
    n_tissues, n_replicates, _ = values.shape
    means = np.sort(np.nanmean(values, axis=1), axis=0)
    error = np.sqrt(np.nanmean(np.nanvar(values, axis=1, ddof=1), axis=0) / n_replicates)
    gaps = np.stack([means[-1] - means[-2], means[1] - means[0]])
    return stats.studentized_range.sf(gaps / error, n_tissues, n_tissues * (n_replicates - 1))


def quietly(peer: Callable[[AnnData], Any], adata: AnnData) -> Callable[[], Any]:
    def run() -> Any:
        with warnings.catch_warnings(action="ignore"):
            return peer(adata)

    return run


def cases() -> Iterator[Case]:
    for n_tissues, n_replicates, n_genes, kind in PANELS:
        for replicates in (1, n_replicates):
            adata = panel(n_tissues, replicates, n_genes, kind)
            data = f"{n_tissues:,} tissues x {replicates} x {n_genes:,} genes, {kind}"
            peers = [("tissue_outliers", "NumPy median, MAD, t and BH", robust_t, n_genes)]
            if replicates > 1:
                peers.append(("anova", "NumPy F and BH", numpy_anova, n_genes))
                if kind != "5% NaN":  # With NaN, SciPy loops over the genes.
                    peers.append(("anova", "SciPy f_oneway", scipy_anova, n_genes))
                peers.append(("tukey", "SciPy studentized_range", scipy_tukey, 10))
            for name, peer_name, peer, share in peers:
                ours = FirstCall(getattr(so.tl, name), adata, scale="log2")
                part = quietly(peer, adata[:, :share].copy())
                yield Case(name, data, ours, peer_name, part, peer_scale=n_genes / share, matrix=adata.X)
