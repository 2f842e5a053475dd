"""Every gene of one subject or tissue."""

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes

from standout import get
from standout._docs import PLOTS, document
from standout.errors import require
from standout.pl import _choose, _style
from standout.pl._labels import MOST_LABELS, Label, label_margin, make_room


@document(PLOTS)
def volcano(
    adata: AnnData,
    subject: str,
    *,
    key: str | None = None,
    n_labels: int = MOST_LABELS,
    ax: Axes | None = None,
) -> Axes:
    """Plot the fold change and p-value of each gene in one subject (or tissue), naming its best calls.

    Parameters
    ----------
    adata
    subject
        The subject or tissue.
    key
    n_labels
        How many calls to name.
    ax

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata)
    >>> ax = so.pl.volcano(adata, "flu005")
    """
    about = _choose.result(
        adata,
        key,
        lambda about: {"calls", "log2fc", "pvalues"} <= set(about.genome_wide),
        "a result with a p-value for every gene, such as that of subject_outliers or tissue_outliers",
    )
    calls, change, pvalues = (
        get.values_of(adata, about.key, name, subject).to_numpy() for name in ("calls", "log2fc", "pvalues")
    )
    require(not np.isnan(pvalues).all(), f"{about.key!r} tested no gene in {subject!r}.")
    height = _style.significance(pvalues)
    ax = _style.prepared(ax, 5.8, 4)
    _style.scatter_calls(ax, change, height, calls)
    reach = np.abs(ax.get_xlim()).max()
    ax.set(xlim=(-reach, reach), xlabel="log$_2$ fold change", ylabel="\N{MINUS SIGN}log$_{10}$ $p$")

    called, symbols = np.flatnonzero(calls), get.symbols(adata)
    best = called[np.lexsort([-np.abs(change[called]), pvalues[called]])][: max(n_labels, 0)]
    labels = [
        Label(symbols[gene], change[gene], height[gene], _style.LOOKS[calls[gene]].colour) for gene in best
    ]
    make_room(ax, labels)
    for side in (-1, 1):
        label_margin(ax, [label for label in labels if label.x * side > 0], side=side, inside=True)
    _style.legend(ax, _style.call_keys(calls))
    _style.entitle(ax, _style.plain(subject, 40))
    return ax
