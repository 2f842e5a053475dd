"""The published methods beside the R packages that implement them, each where it is installed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from anndata import AnnData
from benchmarks.case import Case, FirstCall
from benchmarks.r_session import in_r, installed

import standout as so

ATLAS = Path(__file__).resolve().parents[3] / "shared" / "data" / "gse2361_ge2005.h5ad"

# Subjects, regions, genes, and the genes that a peer is timed on.
MIXED_MODEL_SIZES = ((6, 2, 15_000, 2000), (14, 2, 55_000, 2000), (9, 20, 55_000, 100), (500, 10, 10_000, 5))
MOST_DENSE_SAMPLES = 1000  # maanova and limma work on samples x samples matrices for each gene.

ROKU = "function(values) TCC::ROKU(values, upper.limit = 0.5)"
MAANOVA = """function(values, design) capture.output({
  design$Array <- seq_len(nrow(design))
  data <- maanova::read.madata(values, design, probeid = seq_len(nrow(values)), intensity = 1)
  fit <- maanova::fitmaanova(data, ~ region + subject, random = ~subject, verbose = FALSE)
})"""
NLME = """function(values, design) for (gene in seq_len(nrow(values))) {
  design$y <- values[gene, ]
  nlme::lme(y ~ region, design, ~ 1 | subject, control = list(apVar = FALSE, returnObject = TRUE))
}"""
LIMMA = """function(values, design)
  limma::duplicateCorrelation(values, model.matrix(~region, design), block = design$subject)"""
MVTNORM = """function(thresholds, rho, df) for (i in seq_along(rho)) {
  m <- ncol(thresholds)
  mvtnorm::pmvt(lower = thresholds[i, ], upper = rep(Inf, m), df = df, corr = rho[i] + diag(1 - rho[i], m))
}"""


def cases() -> Iterator[Case]:
    if installed("TCC"):
        yield _roku()
    yield from _mixed_models()
    if installed("mvtnorm"):
        yield from _pvalues()


def _roku() -> Case:
    if ATLAS.exists():
        adata, scale, name = so.read(ATLAS), "linear", "atlas"
        values = np.log2(adata.X, dtype=float)
    else:
        adata, scale, name = so.datasets.simulate_tissues(n_genes=22_283), "log2", "simulated atlas"
        values = adata.X
    data = f"{name}, {adata.n_obs} x {adata.n_vars:,}"
    ours = FirstCall(so.tl.roku, adata, scale=scale)
    return Case("tl.roku", data, ours, "TCC::ROKU", in_r(ROKU, values.T), goal=1000, matrix=adata.X)


def _mixed_models() -> Iterator[Case]:
    """The peers fit gene by gene, so they are timed on a share of the genes."""
    for n_subjects, n_regions, n_genes, peer_genes in MIXED_MODEL_SIZES:
        for missing in (0, 0.1):
            adata = so.datasets.simulate(
                n_subjects=n_subjects, n_regions=n_regions, n_genes=n_genes, missing=missing, seed=11
            )
            data = f"{n_subjects} x {n_regions} x {n_genes:,}, {'un' * bool(missing)}balanced"
            ours = FirstCall(so.tl.mixed_model, adata, scale="log2")
            design = adata.obs[["subject", "region"]].astype(str).astype("category")
            for name, packages, source, genes, goal in (
                ("maanova::fitmaanova", ["maanova"], MAANOVA, peer_genes, 300 if missing else 1000),
                ("nlme::lme", ["nlme"], NLME, min(peer_genes, 100), 2),
                ("limma::duplicateCorrelation", ["limma", "statmod"], LIMMA, peer_genes, 2),
            ):
                if installed(*packages) and (source is NLME or adata.n_obs <= MOST_DENSE_SAMPLES):
                    peer = in_r(source, adata.X[:, :genes].T, design)
                    yield Case("tl.mixed_model", data, ours, name, peer, goal, n_genes / genes, adata.X)


def _pvalues() -> Iterator[Case]:
    """All of EVA beside mvtnorm's integrals alone, at its default precision of 0.001."""
    for n_subjects, n_regions, peer_integrals in ((14, 2, 2000), (9, 20, 100)):
        adata = so.datasets.simulate(
            n_subjects=n_subjects, n_regions=n_regions, n_genes=4000, n_outliers=200, fold=32, seed=11
        )
        options: dict[str, Any] = {"pvalue": "joint", "top_sd": 0.1, "scale": "log2"}
        ours = FirstCall(so.tl.eva, adata.copy(), **options)
        so.tl.eva(adata, **options)
        thresholds, rho = _integrals(adata[:, so.get.calls(adata, "eva").any()].copy(), n_regions)
        peer = in_r(MVTNORM, thresholds[:peer_integrals], rho[:peer_integrals], n_subjects - 1)
        data = f"{n_subjects} x {n_regions} x 4,000, {len(rho):,} p-values"
        share = len(rho) / len(rho[:peer_integrals])
        yield Case("tl.eva", data, ours, "mvtnorm::pmvt", peer, peer_scale=share, matrix=adata.X)


def _integrals(hits: AnnData, n_regions: int) -> tuple[np.ndarray, np.ndarray]:
    """The thresholds and the correlation of each subject at each gene, in a balanced design."""
    so.tl.mixed_model(hits, scale="log2")
    subject_var, residual_var = (
        hits.var[f"mixed_model_{part}_var"].to_numpy() for part in ("subject", "residual")
    )
    cube = hits.X.reshape(-1, n_regions, hits.n_vars)
    distances = abs(cube - cube.mean(axis=0)) / np.sqrt(subject_var + residual_var)
    rho = np.repeat(subject_var / (subject_var + residual_var), len(cube))
    return distances.transpose(2, 0, 1).reshape(-1, n_regions), rho
