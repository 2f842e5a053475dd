"""Every figure beside the same one in plain matplotlib, and the report beside a page made with pandas.

Both sides make a figure of the same size and layout, and draw it to PNG. The peer's name ends with the
share of our time that is spent in matplotlib's `savefig`, which both call.
"""

import base64
import io
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from anndata import AnnData
from benchmarks import plot_baselines as plain
from benchmarks.case import Case
from matplotlib import pyplot
from matplotlib.axes import Axes
from scipy import sparse

import standout as so

COHORT_FIGURES = ("profile", "expected", "volcano", "heatmap", "burden", "qq", "funnel", "correlation")
PANEL_FIGURES = ("tissues", "landscape", "gene_sweep", "gene_leave_out", "sweep", "leave_out")


def cases() -> Iterator[Case]:
    """The middle sizes draw only the figures that look different there."""
    matplotlib.use("Agg")
    yield from _cohort(14, 2, 55_000, COHORT_FIGURES)
    yield from _cohort(9, 20, 55_000, ("profile", "correlation"))
    yield from _cohort(500, 10, 5_000, COHORT_FIGURES)
    yield from _panel(10, 50_000, PANEL_FIGURES)
    yield from _panel(54, 30_000, ("tissues",))
    yield from _panel(1_000, 4_000, PANEL_FIGURES)


def _cohort(n_subjects: int, n_regions: int, n_genes: int, figures: Sequence[str]) -> Iterator[Case]:
    adata = so.datasets.simulate(n_subjects=n_subjects, n_regions=n_regions, n_genes=n_genes, seed=23)
    so.tl.subject_outliers(adata, scale="log2")
    so.tl.eva(adata, scale="log2")
    gene, subject = so.get.hits(adata, plain.SUBJECT_TEST).loc[0, ["gene", "subject"]]
    is_large = n_subjects > 100
    options = {
        "profile": {"gene": gene},
        "expected": {"gene": gene},
        "volcano": {"subject": subject},
        "correlation": {"region": adata.obs["region"].iloc[0] if is_large else None},
    }
    data = f"{n_subjects} x {n_regions} x {n_genes:,}"
    for name in figures:
        yield _figure(data, adata.X, name, adata, **options.get(name, {}))
    yield from _report(data, adata, "subject", plain.profile)
    if is_large:
        adata.X = sparse.csr_matrix(np.where(np.quantile(adata.X[0], 0.8) < adata.X, adata.X, 0))
        yield _figure(f"{data}, sparse", adata.X.data, "profile", adata, gene)


def _panel(n_tissues: int, n_genes: int, figures: Sequence[str]) -> Iterator[Case]:
    adata = so.datasets.simulate_tissues(n_tissues=n_tissues, n_genes=n_genes, seed=23)
    so.tl.tissue_outliers(adata, scale="log2")
    so.tl.aic(adata, scale="log2")
    gene = so.get.hits(adata, plain.TISSUE_TEST).loc[0, "gene"]
    ks = np.linspace(2, 8, min(n_tissues, 100)).tolist()
    table = so.tl.robustness(adata[:, :200].copy(), method="sprent", k=ks, max_subsets=10, scale="log2")
    data = f"{n_tissues:,} tissues x {n_genes:,}"
    for name in figures:
        if name in ("sweep", "leave_out"):
            yield _figure(f"{data}, {len(ks)} settings", adata.X, name, table)
        else:
            yield _figure(data, adata.X, name, adata, gene)
    yield from _report(data, adata, "region", plain.tissues)


def _figure(data: str, matrix: Any, name: str, *arguments: Any, **options: Any) -> Case:
    def ours() -> float:
        start = time.perf_counter()
        ax = getattr(so.pl, name)(*arguments, **options)
        plotted = time.perf_counter()
        _png(ax)
        return 1 - (plotted - start) / (time.perf_counter() - start)

    ax = getattr(so.pl, name)(*arguments, **options)
    peer = partial(_drawn, ax.figure.get_size_inches(), getattr(plain, name), *arguments, **options)
    _png(ax)
    return Case(f"pl.{name}", data, ours, f"matplotlib ({ours():.0%})", peer, matrix=matrix)


def _drawn(size: Any, draw: Callable[..., None], *arguments: Any, **options: Any) -> bytes:
    ax = pyplot.subplots(figsize=size, layout="constrained")[1]
    draw(ax, *arguments, **options)
    return _png(ax)


def _png(ax: Axes) -> bytes:
    file = io.BytesIO()
    ax.figure.savefig(file, format="png")
    pyplot.close(ax.figure)
    return file.getvalue()


def _report(data: str, adata: AnnData, unit: str, draw: Callable[..., None]) -> Iterator[Case]:
    """The peer lists the first result's hits and plots six; ours lists every result and plots every hit."""
    key = so.get.headline(adata)

    def static_page(path: Path) -> None:
        first = np.flatnonzero(~adata.obs[unit].duplicated())
        rows, columns = np.nonzero(adata.layers[f"{key}_calls"][first])
        values = {name: adata.layers[f"{key}_{name}"][first[rows], columns] for name in ("log2fc", "pvalues")}
        names = {"gene": adata.var_names[columns], unit: adata.obs[unit].to_numpy()[first[rows]]}
        hits = pd.DataFrame(names | values).sort_values("pvalues")
        pictures = [base64.b64encode(_drawn((5.5, 3.8), draw, adata, gene)) for gene in hits["gene"][:6]]
        images = "".join(f'<img src="data:image/png;base64,{picture.decode()}">' for picture in pictures)
        path.write_text(hits.to_html() + images, encoding="utf-8")

    with tempfile.TemporaryDirectory() as folder:
        ours = partial(so.report.write, adata, Path(folder, "a.html"))
        peer = partial(static_page, Path(folder, "b.html"))
        yield Case("report.write", data, ours, "pandas and six plots", peer, matrix=adata.X)
