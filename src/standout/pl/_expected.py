"""A gene's observed against its expected expression."""

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes

from standout import get
from standout._docs import PLOTS, document
from standout.errors import require
from standout.pl import _choose, _style
from standout.pl._labels import MOST_LABELS, Label, label_margin


@document(PLOTS)
def expected(adata: AnnData, gene: str, *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """Plot each subject's (or tissue's) mean log2 value of a gene against what the method expected.

    The expected value is the observed one less the stored `log2fc`, so a point's height above the diagonal is
    its fold change.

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

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata)
    >>> ax = so.pl.expected(adata, "GSTT1")
    """
    about = _choose.result(
        adata,
        key,
        lambda about: "log2fc" in about.values and about.unit != "sample",
        "a result with fold changes of subjects or tissues",
    )
    chosen = _choose.gene(adata, about, gene)
    change = get.values_at(adata, about.key, "log2fc", [chosen.position]).iloc[:, 0].dropna()
    require(len(change), f"{about.key!r} has no fold changes for {gene!r}: see its status in so.get.genes.")
    samples = _choose.log2_values(adata, about, chosen).query("used")
    if "region" in samples:  # A region counts once, however many replicates it has.
        samples = samples.groupby(["subject", "region"], observed=True)["value"].mean().reset_index()
    observed = samples.groupby(about.unit, observed=False)["value"].mean()[change.index]
    predicted, calls = observed - change, chosen.calls[change.index]

    ax = _style.prepared(ax, 5, 4.2)
    _style.scatter_calls(ax, predicted.to_numpy(), observed.to_numpy(), calls.to_numpy())
    limits = np.array([ax.get_xlim(), ax.get_ylim()])
    span = limits.min(), limits.max()
    ax.plot(span, span, color=_style.GREY, lw=0.8, zorder=1)
    ax.set(xlim=span, ylim=span, xlabel=f"expected {_style.LOG2_EXPRESSION}")
    ax.set_ylabel(f"observed {_style.LOG2_EXPRESSION}")
    named = change[calls != 0].abs().nlargest(MOST_LABELS).index
    label_margin(
        ax, [Label(who, predicted[who], observed[who], _style.LOOKS[calls[who]].colour) for who in named]
    )
    _style.legend(ax, _style.call_keys(calls.to_numpy()))
    _style.entitle(ax, chosen.title)
    return ax
