"""The criterion that the AIC method minimises."""

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from standout import get
from standout._docs import PLOTS, document
from standout.errors import either
from standout.model.registry import WITH_CRITERION
from standout.pl import _choose, _style

MOST_NUMBERED = 8


@document(PLOTS)
def landscape(adata: AnnData, gene: str, *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """Plot a gene's criterion U for each count of low and high outliers, with a box on the winner.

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
    >>> ax = so.pl.landscape(adata, "HAMP")
    """
    about = _choose.result(
        adata, key, lambda about: about.method in WITH_CRITERION, f"a result of {either(WITH_CRITERION)}"
    )
    chosen = _choose.gene(adata, about, gene)
    scores = get.landscape(adata, about.key, chosen.position).to_numpy()
    low, high = np.unravel_index(np.nanargmin(scores), scores.shape)
    finite = scores[np.isfinite(scores)]
    shown = np.maximum(scores, finite.min() - np.isinf(scores).any() * max(np.ptp(finite), 1) / 4)

    ax = _style.prepared(ax, 5, 4)
    image = ax.imshow(
        shown, "cividis_r", origin="lower", aspect="auto", interpolation="nearest", interpolation_stage="data"
    )
    _style.colour_bar(ax, image, "U (lower is better)")
    ax.add_patch(Rectangle((high - 0.5, low - 0.5), 1, 1, fill=False, color=_style.INK, lw=2, clip_on=False))
    if len(scores) <= MOST_NUMBERED:
        for row, column in np.argwhere(~np.isnan(scores)):
            colour = "white" if shown[row, column] > np.mean(image.get_clim()) else _style.INK
            text = f"{scores[row, column]:z.1f}".replace("inf", "\N{INFINITY}").replace("-", "\N{MINUS SIGN}")
            ax.text(column, row, text, ha="center", va="center", fontsize=_style.SMALL, color=colour)
    verdict = f"best: {low} low, {high} high"
    if np.isnan(scores[0]).any() or np.isnan(scores[:, 0]).any():
        verdict += "\ngaps would part equal values"
    ax.text(0.98, 0.98, verdict, transform=ax.transAxes, ha="right", va="top", fontsize=_style.SMALL)
    ax.set(xlabel="high outliers", ylabel="low outliers")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    _style.entitle(ax, chosen.title)
    return ax
