"""The published tissue methods and scores, beside tspex and plain NumPy."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from benchmarks import tissue_baselines
from benchmarks.case import Case, FirstCall
from scipy import sparse
from tspex import TissueSpecificity

import standout as so
from standout.methods.comparators.specificity import SCORES

BASELINES = ("aic", "bic", "sprent", "schug", "template_matching", "greller_tobin", "hpa")
SHORTEST_PEER_SECONDS = 0.08  # Long enough for the peer's fixed costs not to count.


def _atlases() -> Iterator[tuple[str, AnnData]]:
    """Linear values. The first is the size of the atlas in Kadota's paper."""
    rng = np.random.default_rng(0)

    def linear(n_tissues: int, n_genes: int) -> np.ndarray:
        spread = rng.uniform(0.1, 0.6, n_genes) * rng.standard_t(5, (n_tissues, n_genes))
        return np.exp2(rng.normal(6, 2, n_genes) + spread)

    yield "36 x 22,283, float32", AnnData(linear(36, 22_283).astype(np.float32))
    yield (
        "10 x 50,000, 5% NaN",
        AnnData(np.where(rng.random((10, 50_000)) < 0.05, np.nan, linear(10, 50_000))),
    )
    tied = np.round(linear(54, 30_000) / 100).astype(np.float32)
    yield "54 x 30,000, sparse, ties", AnnData(sparse.csr_matrix(tied))
    yield "1,000 x 4,000", AnnData(linear(1000, 4000))


def _dense(adata: AnnData) -> np.ndarray:
    return adata.X.toarray() if sparse.issparse(adata.X) else adata.X


def _tspex(adata: AnnData, score: str) -> dict[str, Any]:
    """tspex on as few genes as time it well; it fails on all-zero genes, so those are left out."""
    genes = _dense(adata).T
    table, n_genes, seconds = pd.DataFrame(genes[genes.any(axis=1)][:8192]), 0, 0.0
    while seconds < SHORTEST_PEER_SECONDS and n_genes < len(table):
        n_genes = max(1, 2 * n_genes)
        peer, start = partial(_quietly, TissueSpecificity, table[:n_genes], score), time.perf_counter()
        peer()
        seconds = time.perf_counter() - start
    return {"peer_name": f"tspex {score}", "peer": peer, "peer_scale": adata.n_vars / n_genes}


def _quietly(peer: Callable[..., Any], *arguments: Any) -> None:
    with np.errstate(all="ignore"):
        peer(*arguments)


def _baseline(method: str, adata: AnnData) -> None:
    _quietly(getattr(tissue_baselines, method), _dense(adata))


def _ours(method: str, data: str, adata: AnnData, **options: Any) -> dict[str, Any]:
    call = FirstCall(getattr(so.tl, method), adata, scale="linear", **options)
    return {"name": f"tl.{method}", "data": data, "ours": call, "matrix": adata.X}


def _study(adata: AnnData, sweeps: dict[str, dict[str, Any]], max_subsets: int) -> None:
    for method, sweep in sweeps.items():
        so.tl.robustness(adata, method=method, max_subsets=max_subsets, scale="linear", **sweep)


def _each_setting(adata: AnnData, sweeps: dict[str, dict[str, Any]]) -> None:
    """The detector's calls alone: neither the subsetting nor the counting is charged to it."""
    for method, sweep in sweeps.items():
        ((option, values),) = sweep.items()
        for value in values:
            getattr(so.tl, method)(adata, scale="linear", **{option: value})


def _robustness(data: str, adata: AnnData) -> Case:
    """The paper's study: N_max from N/4 to 3N/4, k from 4 to 6, and up to 36 leave-outs."""
    limits = np.unique(np.linspace(adata.n_obs / 4, 3 * adata.n_obs / 4, 19).astype(int)).tolist()
    sweeps: dict[str, dict[str, Any]] = {"aic": {"n_max": limits}, "sprent": {"k": [4, 5, 6]}}
    n_subsets = min(adata.n_obs, 36) if adata.n_obs < 100 else 2
    return Case(
        f"tl.robustness, {len(limits) + 3} settings x {n_subsets} leave-outs",
        data,
        partial(_study, adata, sweeps, n_subsets),
        "a detector call for each",
        partial(_each_setting, adata[1:].copy(), sweeps),
        goal=4,
        peer_scale=n_subsets + 1,
    )


def cases() -> Iterator[Case]:
    for data, atlas in _atlases():
        yield _robustness(data, atlas)
        yield Case(**_ours("roku", data, atlas), **_tspex(atlas, "roku_specificity"), goal=450)
        for score in SCORES:
            yield Case(**_ours("specificity", data, atlas, score=score), **_tspex(atlas, score), goal=100)
        for method in BASELINES:
            yield Case(
                **_ours(method, data, atlas), peer_name="NumPy", peer=partial(_baseline, method, atlas)
            )
