"""Kadota's evaluation: how a tissue method's calls change with its settings and with fewer tissues."""

import functools
import inspect
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout import tl
from standout._docs import TISSUES, document
from standout._settings import log
from standout.errors import listing, option, require, require_choice
from standout.methods.published import aic, sprent
from standout.methods.published.robustness import Agreement, agreement, leave_outs
from standout.methods.tissue_test.decision import decide
from standout.model.design import FEWEST_UNITS, tissues
from standout.model.expression import Expression
from standout.model.labels import Grouping
from standout.model.registry import METHODS, WITH_SWEEP
from standout.model.scale import Block
from standout.model.workers import progress
from standout.numerics.order import Sorted, sort_columns
from standout.numerics.status import Status
from standout.tl._aic import checked_setting
from standout.tl._sprent import checked_k
from standout.tl._tissue_outliers import check_thresholds
from standout.tl._tissue_panel import Panel, fit_panel
from standout.tl._tissue_samples import check_labels, donors_of, without

MOST_SETTINGS = 1000
MOST_SUBSETS = 100_000

Values = float | Sequence[float] | None
Settings = list[tuple[float, ...]]
Sweep = Callable[[NDArray[np.float64], Sorted], Iterable[NDArray[np.int8]]]


@document(TISSUES)
def robustness(
    adata: AnnData,
    *,
    method: str = "aic",
    n_max: Values = None,
    penalty: Values = None,
    k: Values = None,
    fdr: Values = None,
    min_fold: Values = None,
    leave_out: int | Sequence[int] = 1,
    max_subsets: int = 100,
    seed: int = 0,
    region: str | None = "region",
    subject: str | None = "subject",
    layer: str | None = None,
    scale: str = "auto",
) -> pd.DataFrame:
    """Measure how well a tissue method's calls hold when tissues are left out. Nothing is stored.

    Parameters
    ----------
    adata
    method
        "aic", "bic", "sprent" or "tissue_outliers".
    n_max
        One value or several of this option of aic and bic. By default, the method's own.
    penalty
        Likewise, of aic and bic.
    k
        Likewise, of sprent.
    fdr
        Likewise, of tissue_outliers.
    min_fold
        Likewise, of tissue_outliers.
    leave_out
        How many tissues are dropped at a time, in every possible way: one number or several.
    max_subsets
        Where there are more ways than this, so many are drawn.
    seed
    region
    subject
    layer
    scale

    Returns
    -------
    pandas.DataFrame
        A row for each combination: the share of outliers in the full data, and `tp`, `tn`, `fp`, `fn`,
        `accuracy` and `mcc`, which take the calls on the full data as the truth.

    Notes
    -----
    Each leave-out is compared with the full data on the tissues that it keeps, and the counts of tissue x
    gene cells are summed over the leave-outs. As in the paper, a call in either direction is a positive.
    Missing values, and genes that are not tested in the full data, are not counted.

    A tissue is left out with all its replicates, and every setting meets the same leave-outs. `n_max` stays
    fixed if it is a count; a share applies to the tissues that remain. The scale and the depth of counts are
    settled once, on the full data. At most 1,000 combinations of settings are taken.

    References
    ----------
    kadota2007

    Examples
    --------
    >>> table = so.tl.robustness(so.datasets.tissues(), method="aic", n_max=[1, 2, 3])
    """
    require_choice("method", method, WITH_SWEEP)
    settings = _settings(
        method, {"n_max": n_max, "penalty": penalty, "k": k, "fdr": fdr, "min_fold": min_fold}
    )
    units = tissues(adata, region)
    designs = [_subsets(units, size, max_subsets, seed) for size in _numbers("leave_out", leave_out)]
    expression = Expression(adata, layer=layer, scale=scale)
    if method == "tissue_outliers":
        for setting in settings:
            check_thresholds(*setting)
        donors = donors_of(adata, subject, units)
        expression, _ = check_labels(adata, expression, units, donors, exclude=True)
        evaluate = functools.partial(_across_genes, donors, settings)
    else:
        evaluate = functools.partial(_gene_by_gene, _sweep(method, settings))
    tables = [
        pd.DataFrame(
            {
                "method": method,
                **dict(zip(METHODS[method].sweep, zip(*settings, strict=True), strict=True)),
                "leave_out": np.count_nonzero(~subsets[0]),
                "n_subsets": len(subsets),
                **evaluate(expression, units, subsets).summary(),
            }
        )
        for subsets in designs
    ]
    return pd.concat(tables, ignore_index=True)


def _numbers(option: str, given: Values) -> list[float]:
    values = np.ravel(cast(Any, given))
    require(
        len(values) and values.dtype.kind in "iuf",
        f"{option} must be a number or a list of numbers, not {given!r}.",
    )
    return values.tolist()


def _settings(method: str, given: dict[str, Values]) -> Settings:
    """Every combination of the method's options."""
    foreign = [
        option
        for option, values in given.items()
        if values is not None and option not in METHODS[method].sweep
    ]
    require(
        not foreign, f"{method} has no option {listing(foreign)}; sweep {listing(METHODS[method].sweep)}."
    )
    defaults = inspect.signature(getattr(tl, method)).parameters
    sweeps = [
        _numbers(option, defaults[option].default if given[option] is None else given[option])
        for option in METHODS[method].sweep
    ]
    count = math.prod(map(len, sweeps))
    require(count <= MOST_SETTINGS, f"The sweep has {count:,} settings; the limit is {MOST_SETTINGS:,}.")
    # The first option varies fastest, so that settings with one penalty are adjacent and share its scores.
    return [setting[::-1] for setting in itertools.product(*sweeps[::-1])]


def _subsets(units: Grouping, size: float, most: int, seed: int) -> NDArray[np.bool_]:
    require(
        size >= 1 and float(size).is_integer(), f"leave_out must be a whole number from 1 up, not {size}."
    )
    require(
        len(units) - size >= FEWEST_UNITS,
        f"At least {FEWEST_UNITS} tissues must remain, but "
        f"{option('leave_out', size)} takes them from {len(units)}.",
    )
    require(1 <= most <= MOST_SUBSETS, f"max_subsets must be from 1 to {MOST_SUBSETS:,}, not {most}.")
    require(seed >= 0, f"seed must be 0 or more, not {seed}.")
    if math.comb(len(units), int(size)) > most:
        log.info(f"Leaving out {size} of {len(units)} tissues in {most} random ways (see max_subsets).")
    return leave_outs(len(units), int(size), most, seed)


def _sweep(method: str, settings: Settings) -> Sweep:
    if method == "sprent":
        return functools.partial(sprent.sweep, ks=[checked_k(k) for (k,) in settings])
    checked = [checked_setting(*setting) for setting in settings]
    return functools.partial(aic.sweep, criterion=aic.CRITERIA[method], settings=checked)


def _gene_by_gene(
    sweep: Sweep, expression: Expression, units: Grouping, subsets: NDArray[np.bool_]
) -> Agreement:
    """One pass over the matrix serves every setting and leave-out."""

    def calls(values: NDArray[np.float64]) -> Iterable[NDArray[np.int8]]:
        return sweep(values, sort_columns(values))

    def evaluate(block: Block) -> Agreement:
        values = units.mean(block.log2())
        ordered = sort_columns(values)
        tested = ~np.isnan(values) & (ordered.status() == Status.TESTED)
        return agreement(sweep(values, ordered), tested, ((kept, calls(values[kept])) for kept in subsets))

    return expression.sum(evaluate)


def _across_genes(
    donors: Grouping | None,
    settings: Settings,
    expression: Expression,
    units: Grouping,
    subsets: NDArray[np.bool_],
) -> Agreement:
    """The test borrows from all genes, so each leave-out is a whole run, with those samples missing."""

    def calls(panel: Panel, kept: NDArray[np.bool_]) -> Iterable[NDArray[np.int8]]:
        evidence = functools.lru_cache(1)(panel.evidence)
        return (decide(evidence(min_fold), fdr, min_fold)[kept] for fdr, min_fold in settings)

    def without_others(kept: NDArray[np.bool_]) -> Panel:
        return fit_panel(without(expression, ~kept[units.codes]), units, donors, normalize=True)

    full = fit_panel(expression, units, donors, normalize=True)
    reduced = (
        (kept, calls(without_others(kept), kept)) for kept in progress(subsets, len(subsets), "Leave-outs")
    )
    tested = ~np.isnan(full.evidence(settings[0][1]).qvalues)
    return agreement(calls(full, np.ones(len(units), bool)), tested, reduced)
