"""EVA's filters."""

from anndata import AnnData
from matplotlib.axes import Axes

from standout import get
from standout._docs import PLOTS, document
from standout.pl import _choose, _style


@document(PLOTS)
def funnel(adata: AnnData, *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """Plot the genes left after each of EVA's filters, on a log scale.

    Parameters
    ----------
    adata
    key
    ax

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    References
    ----------
    ernst2008

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.eva(adata)
    >>> ax = so.pl.funnel(adata)
    """
    about = _choose.result(adata, key, lambda about: "genes_left" in about.record, "a result of so.tl.eva")
    left = get.filters(adata, about.key)
    ax = _style.prepared(ax, height=2.8)
    colours = [_style.GREY] * (len(left) - 1) + [_style.INK]
    bars = ax.barh(range(len(left)), left, 0.7, color=colours, tick_label=left.index)
    ax.bar_label(bars, [f"{count:,}" for count in left], padding=3, fontsize=_style.SMALL)
    ax.set_xscale("symlog", linthresh=1, linscale=0.3)
    ax.set(xlim=(0, 4 * left.max()), ylim=(len(left) - 0.4, -0.6), xlabel="genes left (log scale)")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.tick_params(axis="y", length=0)
    _style.entitle(ax, "EVA's filters")
    return ax
