"""Every gene of one subject or tissue."""

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes

from standout import get
from standout._docs import PLOTS, document
from standout.errors import listing, require
from standout.pl import _choose, _style
from standout.pl._labels import MOST_LABELS, Label, label_margin, make_room


@document(PLOTS)
def volcano(
    adata: AnnData,
    subject: str,
    *,
    region: str | None = None,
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
    region
        The subject's region, for a result of `so.tl.region_outliers`, which is then shown by default.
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
        lambda about: (
            {"calls", "log2fc", "pvalues"} <= set(about.genome_wide)
            and (region is None or about.unit == "sample")
        ),
        "a result with a p-value for every gene, such as that of subject_outliers or tissue_outliers"
        if region is None
        else "a result of so.tl.region_outliers, to show one region",
    )
    row = _sample_of(adata, about.key, str(subject), region) if about.unit == "sample" else subject
    calls, change, pvalues = (
        get.values_of(adata, about.key, name, row).to_numpy() for name in ("calls", "log2fc", "pvalues")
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
    _style.entitle(ax, _style.plain(subject if region is None else f"{subject}, {region}", 40))
    return ax


def _sample_of(adata: AnnData, key: str, subject: str, region: str | None) -> str:
    """A sample of this subject and region; replicates share their results."""
    samples = get.samples(adata, key)
    own = samples.loc[samples["subject"] == subject, "region"].astype(str)
    require(len(own), f"There is no subject {subject!r}, only {listing(samples['subject'].unique(), 12)}.")
    require(
        str(region) in own.to_numpy(),
        f"{key!r} tests each region alone. Pass region= one of {subject!r}'s: {listing(own.unique(), 12)}.",
    )
    return own.index[own == str(region)][0]
