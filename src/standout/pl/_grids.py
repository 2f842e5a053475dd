"""Calls as a grid of coloured cells."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from standout import get
from standout._docs import PLOTS, document
from standout.errors import either, require
from standout.model.registry import WITH_RULE
from standout.pl import _choose, _style
from standout.pl._style import LOOKS

MOST_COLUMNS = 60
COLOURS = ListedColormap([LOOKS[-1].colour, _style.FAINT, LOOKS[1].colour]).with_extremes(bad="white")


@document(PLOTS)
def heatmap(
    adata: AnnData,
    genes: Sequence[str] | None = None,
    *,
    key: str | None = None,
    n_genes: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """Plot the calls of some genes, grouped by pattern.

    A blank cell was not tested. Beyond 60 subjects or tissues, only those with a call here are shown.

    Parameters
    ----------
    adata
    genes
        IDs or symbols. By default, the genes with the best hits.
    key
    n_genes
        How many of those.
    ax

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.tissue_outliers(adata)
    >>> ax = so.pl.heatmap(adata, n_genes=10)
    """
    about = _choose.with_calls(adata, key)
    if genes is None:
        positions = get.hits(adata, about.key, positions=True)["position"].unique()[: max(n_genes, 0)]
    else:
        names = [genes] if isinstance(genes, str) else genes
        positions = np.concatenate(
            [np.empty(0, np.intp), *(get.gene_positions(adata, name) for name in names)]
        )
    require(
        len(positions), f"There are no genes to plot. If {about.key!r} has no calls, name some with genes=."
    )
    calls = get.values_at(adata, about.key, "calls", positions).T
    is_called = calls.to_numpy() != 0
    if "pvalues" in about.genome_wide:
        calls = calls.where(get.values_at(adata, about.key, "pvalues", positions).notna().to_numpy().T)
    else:
        tested = get.genes(adata, about.key)["status"].iloc[positions] == "tested"
        calls = calls.mul(np.where(tested, 1, np.nan), axis=0)
    symbols = pd.Index(get.symbols(adata)[positions])
    calls.index = symbols.where(~symbols.duplicated(keep=False), symbols.astype(str) + " " + calls.index)

    n_units = calls.shape[1]
    # Columns go by their first call, so that those which share genes stand together.
    columns = np.lexsort(~is_called[::-1])
    if n_units > MOST_COLUMNS and is_called.any():
        columns = columns[is_called.any(axis=0)[columns]]
    rows = np.lexsort(~is_called[:, columns].T[::-1]) if genes is None else slice(None)
    ax = _grid(calls.iloc[rows, columns].rename_axis(index=None, columns=None), ax)
    if len(columns) < n_units:
        ax.set_xlabel(f"the {len(columns):,} of {n_units:,} {about.unit}s with a call here")
    return ax


@document(PLOTS)
def gene_sweep(
    adata: AnnData,
    gene: str,
    *,
    key: str | None = None,
    settings: Sequence[float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot a gene's calls at each of these values of `n_max` or `k` (Kadota et al.'s Figure 1).

    Parameters
    ----------
    adata
    gene
    key
    settings
        The values to try. By default `n_max` runs from 1 to three quarters of the tissues, and `k` from 2 to
        8.
    ax

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    References
    ----------
    kadota2007

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.aic(adata)
    >>> ax = so.pl.gene_sweep(adata, "HAMP")
    """
    about = _published(adata, key)
    chosen = _choose.gene(adata, about, gene)
    calls = get.calls_by_setting(adata, about.key, chosen.position, settings)
    return _ranked_grid(calls.rename("{:g}".format), chosen, _style.OPTION_NAMES[calls.index.name], ax)


@document(PLOTS)
def gene_leave_out(adata: AnnData, gene: str, *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """Plot a gene's calls with each tissue left out in turn (Kadota et al.'s Figure 3).

    Parameters
    ----------
    adata
    gene
    key
    ax

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    References
    ----------
    kadota2007

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.aic(adata)
    >>> ax = so.pl.gene_leave_out(adata, "HAMP")
    """
    about = _published(adata, key)
    chosen = _choose.gene(adata, about, gene)
    calls = get.calls_by_leave_out(adata, about.key, chosen.position)
    calls = pd.concat([chosen.calls[calls.columns].to_frame("none").T, calls])
    return _ranked_grid(calls, chosen, "tissue left out", ax)


def _published(adata: AnnData, key: str | None) -> get.Description:
    return _choose.result(
        adata, key, lambda about: about.method in WITH_RULE, f"a result of {either(WITH_RULE)}"
    )


def _ranked_grid(calls: pd.DataFrame, gene: _choose.Gene, rows: str, ax: Axes | None) -> Axes:
    ax = _grid(calls, ax)
    ax.set(xlabel="tissues, lowest expression first", ylabel=rows)
    _style.entitle(ax, gene.title)
    return ax


def _grid(calls: pd.DataFrame, ax: Axes | None) -> Axes:
    n_rows, n_columns = calls.shape
    ax = _style.prepared(ax, np.clip(0.15 * n_columns + 1.8, 4.5, 11), np.clip(0.15 * n_rows + 1.7, 2.6, 11))
    values = calls.to_numpy(float)
    ax.imshow(
        values, COLOURS, vmin=-1, vmax=1, aspect="auto", interpolation="none", interpolation_stage="data"
    )
    if max(n_rows, n_columns) <= MOST_COLUMNS:
        ax.hlines(np.arange(1, n_rows) - 0.5, -0.5, n_columns - 0.5, color="white", lw=0.8)
        ax.vlines(np.arange(1, n_columns) - 0.5, -0.5, n_rows - 0.5, color="white", lw=0.8)
        for call in (-1, 1):
            rows, columns = np.nonzero(values == call)
            ax.plot(columns, rows, LOOKS[call].marker, color="white", ms=3.5, mew=0)
    _style.name_ticks(ax, ax.xaxis, calls.columns)
    _style.name_ticks(ax, ax.yaxis, calls.index)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    keys = [Patch(color=LOOKS[call].colour, label=LOOKS[call].name) for call in (1, -1)]
    if np.isnan(values).any():
        keys.append(Patch(facecolor="white", edgecolor=_style.GREY, lw=0.5, label="not tested"))
    _style.legend(ax, keys)
    return ax
