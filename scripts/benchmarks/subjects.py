"""The subject test and median Z, beside median Z in NumPy; and the scoring of methods, beside a sort."""

import functools
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from anndata import AnnData
from benchmarks.case import Case, FirstCall
from scipy import sparse

import standout as so

FACTOR_SHARE = 0.15
PRECISION = 0.9

# Subjects, regions, genes and the kind of values. The last three have ten times the genes or the subjects.
COHORTS = (
    (14, 2, 55_000, "float32"),
    (9, 20, 55_000, "float32"),
    (500, 10, 5000, "float32"),
    (100, 5, 20_000, "float32"),
    (100, 1, 20_000, "float32"),
    (40, 4, 30_000, "float64"),
    (40, 4, 30_000, "5% NaN"),
    (40, 4, 30_000, "ties"),
    (40, 4, 30_000, "sparse counts"),
    (30, 3, 10_000, "float32"),
    (30, 3, 100_000, "float32"),
    (300, 3, 10_000, "float32"),
)


def cohort(n_subjects: int, n_regions: int, n_genes: int, kind: str) -> AnnData:
    sizes = {"n_subjects": n_subjects, "n_regions": n_regions, "n_genes": n_genes}
    adata = so.datasets.simulate(**sizes, n_factors=3, counts=kind == "sparse counts")
    rng = np.random.default_rng(0)
    if kind == "float64":
        adata.X = adata.X.astype(float)
    elif kind == "5% NaN":
        adata.X[rng.random(adata.shape) < 0.05] = np.nan
    elif kind == "ties":
        adata.X = adata.X.round(1)
    elif kind == "sparse counts":
        adata.X = sparse.csr_matrix(rng.binomial(adata.X.astype(int), 0.01).astype(np.float32))
    return adata


def plain_median_z(
    matrix: Any, n_subjects: int, *, counts: bool = False, gaps: bool = False, tuned: bool = False
) -> np.ndarray:
    """As an analyst would write it: an SVD for each region, and the nan functions only if there are gaps.

    The `tuned` version takes the same components from the subjects' covariance, which is faster.
    """
    if counts:
        depth = np.asarray(matrix.sum(axis=1))
        matrix = np.log2(matrix.toarray() / (depth / depth.mean()) + 1)
    mean, std, median = (np.nanmean, np.nanstd, np.nanmedian) if gaps else (np.mean, np.std, np.median)
    cube = matrix.reshape(n_subjects, -1, matrix.shape[1])
    z = np.empty_like(cube)
    for region in range(cube.shape[1]):
        values = cube[:, region]
        values = (values - mean(values, axis=0)) / np.maximum(std(values, axis=0), 1e-6)
        filled = np.where(np.isnan(values), 0, values) if gaps else values
        if tuned:
            components = np.linalg.eigh(filled @ filled.T)[1][:, ::-1]
        else:
            components = np.linalg.svd(filled, full_matrices=False)[0]
        factors = components[:, : round(FACTOR_SHARE * n_subjects)].copy()
        values -= factors @ (factors.T @ filled)
        z[:, region] = values / np.maximum(std(values, axis=0), 1e-6)
    with warnings.catch_warnings(action="ignore"):  # A subject may lack a gene in every region.
        return median(z, axis=1)


def plain_scores(adata: AnnData, key: str) -> tuple[float, ...]:
    """The columns of `compare_methods` from one sample of each subject, with an argsort for each ranking."""
    first = ~adata.obs["subject"].duplicated().to_numpy()
    truth, calls, pvalues = (
        adata.layers[name][first] for name in ("truth", f"{key}_calls", f"{key}_pvalues")
    )

    def missed_and_average_precision(pvalues: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
        ranked = truth.ravel()[np.argsort(pvalues, axis=None)]
        hits = ranked.cumsum()
        precision = hits / np.arange(1, len(hits) + 1)
        return 1 - hits[precision >= PRECISION].max(initial=0) / hits[-1], precision[ranked].mean()

    n_calls, right = np.count_nonzero(calls), np.count_nonzero(calls * truth > 0)
    return (
        n_calls,
        right / np.count_nonzero(truth),
        1 - right / n_calls,
        *missed_and_average_precision(pvalues, truth != 0),
        missed_and_average_precision(pvalues.min(axis=0), truth.any(axis=0))[0],
    )


def cases() -> Iterator[Case]:
    for n_subjects, n_regions, n_genes, kind in COHORTS:
        adata, counts = cohort(n_subjects, n_regions, n_genes, kind), kind == "sparse counts"
        data, scale = f"{n_subjects} x {n_regions} x {n_genes:,}, {kind}", "counts" if counts else "log2"
        peer = functools.partial(plain_median_z, adata.X, n_subjects, counts=counts, gaps=kind == "5% NaN")
        for method, options in ((so.tl.subject_outliers, {}), (so.tl.median_z, {"n_factors": FACTOR_SHARE})):
            ours = FirstCall(method, adata, scale=scale, **options)
            yield Case(method.__name__, data, ours, "NumPy median Z", peer, matrix=adata.X)
            if (n_subjects, n_regions, n_genes, kind) in COHORTS[:4]:
                tuned = functools.partial(peer, tuned=True)
                yield Case(method.__name__, data, ours, "the same, tuned", tuned, matrix=adata.X)
    for n_subjects, n_regions, n_genes, kind in COHORTS[:3]:
        adata = cohort(n_subjects, n_regions, n_genes, kind)
        so.tl.subject_outliers(adata, scale="log2")
        ours = functools.partial(so.tl.compare_methods, adata, precision=PRECISION)
        peer = functools.partial(plain_scores, adata, "subject_outliers")
        data = f"{n_subjects} x {n_regions} x {n_genes:,}, a stored result"
        yield Case("compare_methods", data, ours, "NumPy argsort", peer, matrix=adata.X)
