"""The tables of `tl.robustness` as curves."""

import itertools
from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from standout._docs import PLOTS, document
from standout.errors import listing, require
from standout.model.registry import title
from standout.pl import _style

MARKERS = "osD^vP*"
MEASURES = ["outlier_share", "accuracy", "mcc"]


@document(PLOTS)
def sweep(table: pd.DataFrame, *, x: str | None = None, ax: Axes | None = None) -> Axes:
    """Plot the share of outliers against a setting (Kadota et al.'s Figure 2).

    Parameters
    ----------
    table
        What `so.tl.robustness` returns.
    x
        The setting on the x axis; by default, the one with the most values. Each combination of the others
        gets a line.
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
    >>> table = so.tl.robustness(so.datasets.tissues(), method="sprent", k=[3, 4, 5])
    >>> ax = so.pl.sweep(table)
    """
    x, others = _settings(table, x, ignore="leave_out")
    ax = _frame(table, x, "share of values called", ax)
    for (name, rows), colour, marker in zip(
        _curves(table.drop_duplicates([x, *others]), x, others),
        itertools.cycle(_style.PALETTE),
        itertools.cycle(MARKERS),
    ):
        ax.plot(rows[x], rows["outlier_share"], color=colour, marker=marker, ms=4, lw=1.2, label=name)
    ax.set_ylim(0, 1.1 * table["outlier_share"].max() or 0.01)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    if others:
        _side_legend(ax)
    return ax


@document(PLOTS)
def leave_out(table: pd.DataFrame, *, x: str | None = None, ax: Axes | None = None) -> Axes:
    """Plot accuracy (circles) and MCC (crosses) with tissues left out (Kadota et al.'s Figure 4).

    Parameters
    ----------
    table
        What `so.tl.robustness` returns.
    x
        As in `sweep`. It may also be "leave_out".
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
    >>> table = so.tl.robustness(so.datasets.tissues(), method="sprent", k=[3, 4, 5])
    >>> ax = so.pl.leave_out(table)
    """
    x, others = _settings(table, x)
    ax = _frame(table, x, "agreement with the full data", ax)
    for (name, rows), colour in zip(_curves(table, x, others), itertools.cycle(_style.PALETTE)):
        for measure, word, style in (("accuracy", "accuracy", "o-"), ("mcc", "MCC", "x--")):
            label = f"{word}, {name}" if name else word
            ax.plot(rows[x], rows[measure], style, color=colour, mfc="none", ms=5, lw=1, label=label)
    _side_legend(ax)
    return ax


def _settings(table: pd.DataFrame, x: str | None, ignore: str = "") -> tuple[str, list[str]]:
    """The setting on the x axis, and the others that vary."""
    require(
        isinstance(table, pd.DataFrame) and {"method", "leave_out", *MEASURES} <= set(table) and len(table),
        "Pass the table that so.tl.robustness returns.",
    )
    options = [name for name in _style.OPTION_NAMES if name in table and name != ignore]
    distinct = table[options].nunique()
    x = str(distinct.idxmax()) if x is None else x
    require(x in options, f"x must be one of {listing(options)}, not {x!r}.")
    lacking = table.loc[table[x].isna(), "method"].unique()
    require(not len(lacking), f"{listing(lacking)} has no setting {x!r}. Plot it on axes of its own.")
    return x, [name for name in ["method", *options] if name != x and table[name].nunique() > 1]


def _curves(table: pd.DataFrame, x: str, others: list[str]) -> Iterator[tuple[str, pd.DataFrame]]:
    table = table.sort_values(x)
    for values, rows in table.groupby(others, dropna=False) if others else [((), table)]:
        parts = [
            title(value) if name == "method" else f"{_style.OPTION_NAMES[name]} {value:.3g}"
            for name, value in zip(others, values, strict=True)
            if pd.notna(value)
        ]
        yield ", ".join(parts), rows


def _frame(table: pd.DataFrame, x: str, y: str, ax: Axes | None) -> Axes:
    ax = _style.prepared(ax, height=3.4)
    ax.set(xlabel=_style.OPTION_NAMES[x], ylabel=y)
    ax.xaxis.set_major_locator(
        MaxNLocator("auto", integer=bool((table[x] % 1 == 0).all()), steps=[1, 2, 5, 10])
    )
    _style.entitle(ax, ", ".join(map(title, table["method"].unique())))
    return ax


def _side_legend(ax: Axes) -> None:
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=_style.SMALL)
