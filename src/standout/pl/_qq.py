"""The calibration of p-values."""

import numpy as np
from anndata import AnnData
from matplotlib.axes import Axes
from scipy.special import betaincinv

from standout import get
from standout._docs import PLOTS, document
from standout.errors import require
from standout.pl import _choose, _style


@document(PLOTS)
def qq(
    adata: AnnData, *, key: str | None = None, ceiling: float | None = None, ax: Axes | None = None
) -> Axes:
    """Plot a result's p-values against those of chance, with the 95% band of independent tests.

    Parameters
    ----------
    adata
    key
    ceiling
        Points above it, in -log10 p, are drawn hollow at that height. By default it is three times the
        largest expected value, so that a few huge outliers do not flatten the rest.
    ax

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata)
    >>> ax = so.pl.qq(adata)
    """
    about = _choose.result(
        adata,
        key,
        lambda about: "pvalues" in about.genome_wide + about.gene_values,
        "a result with a p-value for every test",
    )
    table = get.quantiles(adata, about.key)
    require(len(table), f"{about.key!r} tested nothing.")
    ranks, n_tests = table["rank"].to_numpy(), table["rank"].iloc[-1]
    x, y = (_style.significance(table[column].to_numpy()) for column in ("expected", "observed"))
    ceiling = 3 * x[0] if ceiling is None else ceiling

    ax = _style.prepared(ax, 4.4, 4)
    band = (-np.log10(betaincinv(ranks, n_tests + 1 - ranks, tail)) for tail in (0.025, 0.975))
    ax.fill_between(x, *band, color=_style.FAINT, lw=0)
    keys = ax.plot([0, x[0]], [0, x[0]], color=_style.GREY, lw=0.8, label="chance")
    ax.plot(x[y <= ceiling], y[y <= ceiling], "o", color=_style.INK, ms=2.5)
    if len(above := x[y > ceiling]):
        level = np.full(len(above), ceiling)
        keys += ax.plot(
            above, level, "o", color=_style.INK, mfc="white", mew=0.5, ms=3, label="off the scale"
        )
    ax.set(xlabel="expected \N{MINUS SIGN}log$_{10}$ $p$", ylabel="observed \N{MINUS SIGN}log$_{10}$ $p$")
    _style.legend(ax, keys)
    _style.entitle(ax, f"{n_tests:,} tests")
    return ax
