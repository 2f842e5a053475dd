"""How many calls each subject or tissue has."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from standout import get
from standout._docs import PLOTS, document
from standout.pl import _choose, _style
from standout.pl._labels import Label, label_margin
from standout.pl._style import LOOKS, Look

HEAVIEST_NAMED = 5


@document(PLOTS)
def burden(adata: AnnData, *, key: str | None = None, ax: Axes | None = None) -> Axes:
    """Plot the calls of each subject (or tissue), most first: down to the left and up to the right.

    An asterisk marks a subject with a sample that was flagged as odd or swapped.

    Parameters
    ----------
    adata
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
    >>> ax = so.pl.burden(adata)
    """
    about = _choose.with_calls(adata, key)
    calls = get.calls(adata, about.key)
    counts = pd.DataFrame({call: (calls == call).sum(axis=1) for call in (1, -1)})
    counts = counts.iloc[np.argsort(counts.sum(axis=1).to_numpy(), kind="stable")]
    samples = get.samples(adata, about.key)
    flagged = set(samples.loc[samples["flagged"], about.unit]) if "flagged" in samples else set()
    names = [f"{label}*" if label in flagged else label for label in counts.index]

    ax, all_named = _style.prepared_for_rows(ax, len(names))
    keys = [
        _bars(ax, call * counts[call].to_numpy(), 0.75 if all_named else 1, LOOKS[call]) for call in (-1, 1)
    ]
    ax.axvline(0, color=_style.INK, lw=0.6)
    ax.set_xlabel("calls (* has a flagged sample)" if flagged else "calls")
    ax.set_xlim(1.05 * -max(counts[-1].max(), 1), 1.05 * max(counts[1].max(), 1))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(lambda count, _: f"{abs(count):,.0f}")
    ax.spines["left"].set_visible(False)
    if all_named:
        _style.name_ticks(ax, ax.yaxis, names)
    else:
        totals = counts.sum(axis=1).to_numpy()
        rows = np.flatnonzero(totals > totals[-HEAVIEST_NAMED - 1 :].min()).tolist()
        label_margin(ax, [Label(names[row], counts[1].iloc[row], row, _style.INK) for row in rows])
    _style.legend(ax, keys)
    _style.entitle(ax, f"Outliers in each {about.unit}")
    return ax


def _bars(ax: Axes, lengths: NDArray[np.int64], thickness: float, look: Look) -> Artist:
    """One outline for all the bars, where `barh` would make and draw a patch for each."""
    edges = np.add.outer(np.arange(len(lengths)), [-thickness / 2, thickness / 2])
    steps = np.outer(lengths, [1, 0])
    return ax.fill_betweenx(
        edges.ravel(), steps.ravel(), step="post", color=look.colour, lw=0, label=look.name, snap=False
    )
