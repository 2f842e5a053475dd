"""The conversions beside anndata2ri, and the cross-check beside the R calls that it makes, run plainly.

Each case is left out where its R packages or anndata2ri are not installed.
"""

import importlib.util
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from anndata import AnnData
from benchmarks.case import Case
from benchmarks.r_session import in_r, installed
from scipy import sparse

import standout as so

# `cube` is subjects x regions x genes.
FITS = """
long <- function(values)
  data.frame(y = c(values), subject = factor(row(values)), region = factor(col(values)))
fit <- function(values)
  nlme::lme(y ~ 0 + region, long(values), ~ 1 | subject, control = list(apVar = FALSE, returnObject = TRUE))
"""
MIXED_MODEL = (
    FITS
    + """function(cube, with_maanova) {
  apply(cube, 3, fit)
  if (with_maanova) capture.output({
    design <- cbind(long(cube[, , 1])[-1], Array = seq_along(cube[, , 1]))
    values <- t(matrix(cube, nrow(design)))
    data <- maanova::read.madata(values, design, probeid = seq_len(nrow(values)), intensity = 1)
    fit <- maanova::fitmaanova(data, ~ region + subject, random = ~subject, verbose = FALSE)
  })
}"""
)
EVA = (
    FITS
    + """function(cube) for (gene in seq_len(dim(cube)[3])) for (subject in seq_len(nrow(cube))) {
  model <- fit(cube[-subject, , gene])
  variances <- c(as.matrix(model$modelStruct$reStruct[[1]]), 1) * model$sigma^2
  z <- (cube[subject, , gene] - nlme::fixef(model)) / sqrt(sum(variances) * nrow(cube) / (nrow(cube) - 1))
  rho <- variances[1] / sum(variances)
  if (min(z) * max(z) > 0)
    mvtnorm::pmvt(rep(min(abs(z)), length(z)), df = nrow(cube) - 2, corr = rho + diag(1 - rho, length(z)))
}"""
)
FDR = 'function(pvalues) p.adjust(pvalues, "BH")'
ROKU = "function(values) TCC::ROKU(t(values), upper.limit = 0.5)"
SPRENT = "function(values) apply(values, 2, function(x) abs(x - median(x)) / mad(x, constant = 1) > 5)"


def cases() -> Iterator[Case]:
    if not importlib.util.find_spec("anndata2ri"):
        print("Left out: the conversions, whose peer is anndata2ri.", file=sys.stderr)
    elif installed("SingleCellExperiment"):
        for data, adata in _studies():
            yield from _conversions(data, adata)
    if installed("nlme", "mvtnorm"):
        yield from _subject_checks()
        yield from _tissue_checks()


def _studies() -> Iterator[tuple[str, AnnData]]:
    for n_subjects, n_regions, n_genes in ((14, 2, 20_000), (500, 10, 1_000)):
        adata = so.datasets.simulate(n_subjects=n_subjects, n_regions=n_regions, n_genes=n_genes, seed=29)
        so.tl.subject_outliers(adata, scale="log2")
        yield f"{n_subjects} x {n_regions} x {n_genes:,}, with results", adata
    rng = np.random.default_rng(29)
    counts = sparse.random_array((10_000, 20_000), density=0.02, format="csr", dtype=np.float32, rng=rng)
    yield "10,000 cells x 20,000, sparse", AnnData(sparse.csr_matrix(counts))


def _conversions(data: str, adata: AnnData) -> Iterator[Case]:
    from anndata2ri import converter
    from rpy2.robjects import baseenv

    case = partial(Case, data=data, peer_name="anndata2ri", matrix=adata.X)
    to_r = partial(so.r.to_bioconductor, adata, container="SingleCellExperiment")
    yield case("r.to_bioconductor", ours=to_r, peer=partial(converter.py2rpy, adata))
    experiment = to_r()
    from_r = partial(so.r.from_bioconductor, experiment)
    yield case("r.from_bioconductor", ours=from_r, peer=partial(converter.rpy2py, experiment))
    if adata.n_obs < 100:
        with tempfile.TemporaryDirectory() as folder:
            path, save = str(Path(folder, "peer.rds")), baseenv["saveRDS"]
            write = partial(so.write, adata, Path(folder, "ours.rds"))
            yield case("write, .rds", ours=write, peer=lambda: save(converter.py2rpy(adata), path))
            save(experiment, path)
            read = partial(so.read, path)
            yield case("read, .rds", ours=read, peer=lambda: converter.rpy2py(baseenv["readRDS"](path)))


def _subject_checks() -> Iterator[Case]:
    for n_subjects, n_regions, n_genes, n_hits in ((14, 2, 100, 5), (9, 20, 15, 2), (500, 10, 5, 0)):
        adata = so.datasets.simulate(
            n_subjects=n_subjects, n_regions=n_regions, n_genes=1000, n_outliers=n_hits, fold=32, seed=29
        )
        design, cube = f"{n_subjects} x {n_regions}", adata.X.reshape(n_subjects, n_regions, -1)
        with_maanova = installed("maanova") and adata.n_obs <= 1000
        fitted = _analysed(adata[:, :n_genes], so.tl.mixed_model)
        peer = in_r(MIXED_MODEL, cube[..., :n_genes], with_maanova)
        yield _check(f"mixed_model, {design} x {n_genes}", fitted, "nlme" + ", maanova" * with_maanova, peer)
        if n_hits:
            called = _analysed(adata, so.tl.eva)
            hits = so.get.calls(called, "eva").any().to_numpy()
            yield _check(
                f"eva, {design}, {hits.sum()} hits", called, "nlme, mvtnorm", in_r(EVA, cube[..., hits])
            )
        else:
            tested = _analysed(adata, so.tl.subject_outliers)
            peer = in_r(FDR, so.get.pvalues(tested, "subject_outliers").to_numpy().ravel())
            yield _check(f"subject_outliers, {design} x 1,000", tested, "p.adjust", peer)


def _tissue_checks() -> Iterator[Case]:
    """TCC takes seconds over each gene of 1,000 tissues, so it is left out there."""
    for n_tissues, n_genes in ((10, 1000), (54, 100), (1_000, 0)):
        panel = so.datasets.simulate_tissues(n_tissues=n_tissues, n_genes=2000, seed=29)
        data = f"{n_tissues:,} tissues x"
        yield _check(f"sprent, {data} 2,000", _analysed(panel, so.tl.sprent), "mad", in_r(SPRENT, panel.X))
        if n_genes and installed("TCC"):
            ranked = _analysed(panel[:, :n_genes], so.tl.roku)
            yield _check(f"roku, {data} {n_genes:,}", ranked, "TCC::ROKU", in_r(ROKU, ranked.X))


def _analysed(adata: AnnData, method: Callable[..., None]) -> AnnData:
    adata = adata.copy()
    method(adata, scale="log2")
    return adata


def _check(data: str, adata: AnnData, peer_name: str, peer: Callable[[], Any]) -> Case:
    ours = partial(so.r.crosscheck, adata, n_genes=None)
    return Case("r.crosscheck", data, ours, peer_name, peer, matrix=adata.X)
