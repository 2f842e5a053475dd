"""One gene's expression: across regions with a trace for each subject, or across tissues."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from standout import get
from standout._docs import PLOTS, document
from standout.errors import listing, require
from standout.pl import _choose, _style
from standout.pl._labels import MOST_LABELS, Label, label_margin
from standout.pl._style import GREY, INK, LOG2_EXPRESSION, LOOKS

MOST_DOTS = 400


@document(PLOTS)
def profile(
    adata: AnnData,
    gene: str,
    *,
    key: str | None = None,
    highlight: Sequence[str] = (),
    ax: Axes | None = None,
) -> Axes:
    """Plot a gene across regions, one trace a subject, with the outliers labelled (Ernst et al.'s Figure 1).

    A sample that the test left out is a cross. With one region, or a tissue result, each subject or tissue
    gets a row instead, as in `tissues`.

    Parameters
    ----------
    adata
    gene
    key
    highlight
        Further subjects or tissues to label.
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
    >>> so.tl.subject_outliers(adata)
    >>> ax = so.pl.profile(adata, "GSTT1", highlight=["flu001"])
    """
    about = _choose.result(adata, key, lambda about: True, "a result of so.tl")
    return _draw(adata, about, gene, highlight, ax)


@document(PLOTS)
def tissues(
    adata: AnnData,
    gene: str,
    *,
    key: str | None = None,
    highlight: Sequence[str] = (),
    ax: Axes | None = None,
) -> Axes:
    """Plot a gene in each tissue, highest first, with its calls. Ticks behind a mean are its replicates.

    Parameters
    ----------
    adata
    gene
    key
    highlight
        Further tissues to label.
    ax

    Returns
    -------
    matplotlib.axes.Axes
        The axes drawn on.

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.tissue_outliers(adata)
    >>> ax = so.pl.tissues(adata, "HAMP")
    """
    about = _choose.result(adata, key, lambda about: about.unit == "tissue", "the result of a tissue method")
    return _draw(adata, about, gene, highlight, ax)


def _draw(
    adata: AnnData, about: get.Description, name: str, highlight: Sequence[str], ax: Axes | None
) -> Axes:
    gene = _choose.gene(adata, about, name)
    samples = _choose.log2_values(adata, about, gene)
    unit, called_regions = about.unit, None
    if unit == "sample":  # A subject's trace takes the call of its first called sample.
        called = get.samples(adata, about.key)[(gene.calls != 0).to_numpy()]
        called_regions = set(zip(called["subject"], called["region"], strict=True))
        calls = gene.calls.where(gene.calls != 0).groupby(
            get.samples(adata, about.key)["subject"].array, observed=False
        )
        unit, gene = "subject", gene._replace(calls=calls.first().fillna(0).astype(np.int8))
    extra = pd.Index(np.atleast_1d(highlight).astype(str))
    unknown = extra.difference(gene.calls.index)
    require(unknown.empty, f"highlight: there is no {unit} {listing(unknown)}.")
    if unit == "subject" and len(samples["region"].cat.categories) > 1:
        ax = _traces(samples, gene.calls, called_regions, extra, ax)
    else:
        ax = _rows(samples.rename(columns={unit: "unit"}), gene.calls, extra, ax)
    _style.entitle(ax, gene.title)
    return ax


def _colour(call: int) -> str:
    return LOOKS[call].colour if call else INK


def _to_label(distance: pd.Series, calls: pd.Series, extra: pd.Index) -> list[str]:
    """Those asked for, and the most distant of those called."""
    called = distance[calls[distance.index].to_numpy() != 0].nlargest(MOST_LABELS).index
    return list(dict.fromkeys([*extra.intersection(distance.index), *called]))


def _traces(
    samples: pd.DataFrame,
    calls: pd.Series,
    called_regions: set[tuple[str, str]] | None,
    extra: pd.Index,
    ax: Axes | None,
) -> Axes:
    """`called_regions` are the pairs of subject and region to mark, if calls are not of whole subjects."""
    left_out, samples = samples[~samples["used"]], samples[samples["used"]]
    grid = samples.groupby(["subject", "region"], observed=False)["value"].mean().unstack().dropna(how="all")
    calls, n_regions = calls[grid.index], grid.shape[1]
    ax = _style.prepared(ax, width=float(np.clip(0.14 * n_regions + 3, 5.5, 11)))
    traces = {
        subject: np.column_stack([np.arange(n_regions), row])[~np.isnan(row)]
        for subject, row in zip(grid.index, grid.to_numpy(), strict=True)
    }
    marked = [subject for subject in traces if calls[subject] or subject in extra]
    cases = set(samples.loc[~samples["reference"], "subject"]) if "reference" in samples else set()
    keys: list[Artist] = []
    faintness = float(np.clip(4 / np.sqrt(len(traces)), 0.15, 0.8))
    for name, style in (("reference", "-"), ("others", "--")):
        lines = [
            line for who, line in traces.items() if who not in marked and (who in cases) == (style == "--")
        ]
        ax.add_collection(LineCollection(lines, colors=GREY, lw=0.8, alpha=faintness, linestyles=style))
        dots = [line for line in lines if len(line) == 1 or grid.size <= MOST_DOTS]
        ax.plot(*np.vstack([np.empty((0, 2)), *dots]).T, ".", color=GREY, ms=3.5, alpha=faintness, zorder=3)
        keys += [Line2D([], [], color=GREY, lw=0.8, ls=style, label=name)] if cases else []
    for subject in marked:
        call, style = calls[subject], "--" if subject in cases else "-"
        regions = grid.columns[traces[subject][:, 0].astype(int)]
        is_marked = [
            not call or called_regions is None or (subject, name) in called_regions for name in regions
        ]
        colour, marker = _colour(call), LOOKS[call].marker
        ax.plot(*traces[subject].T, color=colour, marker=marker, markevery=is_marked, ms=5, lw=1.4, ls=style)
    keys = keys or _style.call_keys(calls.to_numpy())
    if len(left_out):
        keys += ax.plot(
            left_out["region"].cat.codes, left_out["value"], "x", color=INK, ms=5, label="left out"
        )

    ax.set(xlim=(-0.25, n_regions - 0.75), ylabel=LOG2_EXPRESSION)
    _style.name_ticks(ax, ax.xaxis, grid.columns)
    named = _to_label((grid - grid.median()).abs().mean(axis=1), calls, extra)
    label_margin(
        ax, [Label(who, traces[who][-1, 0], traces[who][-1, 1], _colour(calls[who])) for who in named]
    )
    _style.legend(ax, keys)
    return ax


def _rows(samples: pd.DataFrame, calls: pd.Series, extra: pd.Index, ax: Axes | None) -> Axes:
    left_out, used = samples[~samples["used"]], samples[samples["used"]]
    means, unused = (part.groupby("unit", observed=True)["value"].mean() for part in (used, left_out))
    order = means.combine_first(unused).sort_values(kind="stable").index
    calls, rows = calls[order], pd.Series(np.arange(len(order)), order)
    ax, all_named = _style.prepared_for_rows(ax, len(rows))
    ax.set_xlabel(LOG2_EXPRESSION)
    if len(used) > len(means):
        colours = [LOOKS[call].colour for call in calls[used["unit"]]]
        ax.scatter(used["value"], rows[used["unit"]], s=30, c=colours, marker="|", lw=0.7, alpha=0.5)
    means = means.reindex(order)
    _style.scatter_calls(ax, means.to_numpy(), rows.to_numpy(), calls.to_numpy())
    keys = _style.call_keys(calls.to_numpy())
    if len(left_out):
        keys += ax.plot(left_out["value"], rows[left_out["unit"]], "x", color=INK, ms=5, label="left out")
    if all_named:
        _style.name_ticks(ax, ax.yaxis, order)
        for row, tick in zip(ax.get_yticks(), ax.get_yticklabels(), strict=True):
            if calls.iloc[row] or order[row] in extra:
                tick.set(color=_colour(calls.iloc[row]), fontweight="bold")
        ax.grid(axis="y", color=_style.FAINT)
        ax.set_axisbelow(True)
    else:
        named = _to_label((means - means.median()).abs().dropna(), calls, extra)
        label_margin(ax, [Label(who, means[who], rows[who], _colour(calls[who])) for who in named])
    _style.legend(ax, keys)
    return ax
