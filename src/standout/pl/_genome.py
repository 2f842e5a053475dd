"""One subject's expression along the genome."""

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from natsort import natsorted

from standout import get
from standout._docs import RESULTS, document
from standout.errors import listing, require
from standout.model.gtf import plain_chromosome
from standout.pl import _style
from standout.pl._style import LOOKS

SMOOTHED_GENES = 15
MOST_LABELS = 8
LEAST_NAMED_SHARE = 0.008  # A sequence with less of the genome is not named.
NAME_WIDTH = 9  # In points.


@document(RESULTS)
def genome(
    adata: AnnData,
    subject: str,
    *,
    chromosome: str | None = None,
    key: str = "segments",
    ax: Axes | None = None,
) -> Axes:
    """Plot one subject's fold changes along the genome, with their running median and its segments.

    Parameters
    ----------
    adata
    subject
        The subject's label.
    chromosome
        Show only this one, in megabases.
    key
        The name of a result of `so.tl.segments`.
    ax
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.segments(adata)
    >>> ax = so.pl.genome(adata, "flu005")
    """
    genes = get.genome(adata, subject, key=key)
    segments = get.hits(adata, key)
    segments = segments[segments["subject"] == str(subject)]
    if chromosome is not None:
        known, chromosome = natsorted(set(genes["chromosome"])), plain_chromosome(chromosome)
        require(chromosome in known, f"No tested gene is on {chromosome!r}, only on {listing(known, 25)}.")
        genes, segments = (table[table["chromosome"] == chromosome] for table in (genes, segments))
    lengths = genes.groupby("chromosome", sort=False)["start"].max() / 1e6
    offsets = lengths.cumsum() - lengths
    x = (genes["start"] / 1e6 + genes["chromosome"].map(offsets)).to_numpy()
    limit = max(
        1.25, 1.4 * np.abs(segments["log2fc"].to_numpy()).max(initial=0), genes["log2fc"].abs().quantile(0.99)
    )
    y = genes["log2fc"].clip(-limit, limit).to_numpy()

    ax = _style.prepared(ax, width=9, height=3)
    for start, length in list(zip(offsets, lengths, strict=True))[1::2]:
        ax.axvspan(start, start + length, color=_style.FAINT, lw=0, zorder=0)
    ax.axhline(0, color=_style.INK, lw=0.5)
    for call, look in LOOKS.items():
        chosen = (genes["call"] == call).to_numpy()
        size = float(np.clip(6000 / len(x), 2, 14)) + 6 * abs(call)
        ax.scatter(
            x[chosen], y[chosen], size, look.colour, marker=look.marker, alpha=0.7, lw=0, rasterized=True
        )
    for rows in genes.groupby("chromosome", sort=False).indices.values():
        trend = pd.Series(y[rows]).rolling(SMOOTHED_GENES, min_periods=3, center=True).median()
        ax.plot(x[rows], trend, color=_style.INK, lw=0.6)
    _draw_segments(ax, segments, offsets)
    if chromosome is None:
        _name_chromosomes(ax, offsets, lengths)
    ax.set_xlabel("chromosome" if chromosome is None else f"chromosome {_style.plain(chromosome)} (Mb)")
    ax.set(xlim=(0, 1.005 * lengths.sum()), ylim=(-1.35 * limit, 1.35 * limit), ylabel="log$_2$ fold change")
    _style.legend(ax, _style.call_keys(genes["call"].to_numpy()))
    _style.entitle(ax, f"{_style.plain(subject)} along the genome")
    return ax


def _name_chromosomes(ax: Axes, offsets: pd.Series, lengths: pd.Series) -> None:
    """Each that has room beside the last one named."""
    room, ticks = NAME_WIDTH * lengths.sum() / _style.extent(ax)[0], dict[float, str]()
    for name, middle in (offsets + lengths / 2)[lengths > LEAST_NAMED_SHARE * lengths.sum()].items():
        if middle - max(ticks, default=-np.inf) >= room:
            ticks[middle] = _style.plain(name)
    ax.set_xticks(list(ticks), ticks.values(), fontsize=_style.SMALLEST_TEXT + 1)
    ax.tick_params(axis="x", length=0)


def _draw_segments(ax: Axes, segments: pd.DataFrame, offsets: pd.Series) -> None:
    for rank, row in enumerate(segments.to_dict("records")):
        sign = int(np.sign(row["log2fc"]))
        ends = np.array([row["start"], row["end"]]) / 1e6 + offsets[row["chromosome"]]
        ax.plot(ends, [row["log2fc"]] * 2, color=LOOKS[sign].colour, lw=2.5, solid_capstyle="projecting")
        ax.axvspan(*ends, color=LOOKS[sign].colour, alpha=0.15, lw=0.8, zorder=1)
        if rank < MOST_LABELS:
            ax.text(
                ends.mean(),
                0.5 + sign * (0.46 - 0.07 * (rank % 2)),
                _style.plain(row["band"] or f"{row['n_genes']} genes"),
                transform=ax.get_xaxis_transform(),
                ha="center",
                va="center",
                fontsize=_style.SMALL,
            )
