"""The AIC method, its BIC counterpart, and ROKU, which takes its calls from AIC."""

import math
from typing import Any

from anndata import AnnData
from numpy.typing import NDArray

from standout._docs import TISSUES, document
from standout.errors import require, require_count_or_share
from standout.methods.published import aic as aic_method
from standout.methods.published import roku as roku_method
from standout.model.design import tissues
from standout.model.expression import Expression
from standout.model.labels import Grouping
from standout.model.scale import Block
from standout.model.store import Result, store
from standout.numerics.order import rank, sort_columns


@document(TISSUES)
def aic(
    adata: AnnData,
    *,
    region: str | None = "region",
    n_max: float = 0.5,
    penalty: float = aic_method.PENALTY,
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "aic",
) -> None:
    """Call each gene's outlying tissues by Kadota's AIC criterion, as published.

    The lowest and highest values are set aside in the numbers that minimise U = n ln(sigma) + penalty s
    ln(n!) / n, where s values are outliers and the other n have the SD sigma. There is no error control: see
    `tissue_outliers`.

    Parameters
    ----------
    adata
    region
    n_max
        The most outliers that a gene may have: a count, or below 1 a share of the tissues.
    penalty
        The weight of each outlier in the criterion. A higher one makes fewer calls.
    layer
    scale
    key_added

    Notes
    -----
    Stores the layers `<key>_calls` and `<key>_log2fc`.

    References
    ----------
    kadota2003
    kadota2007

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.aic(adata, n_max=2)
    >>> hits = so.get.hits(adata, "aic")
    """
    setting, units = checked_setting(n_max, penalty), tissues(adata, region)
    _minimise("aic", adata, key_added, setting, units, Expression(adata, layer=layer, scale=scale))


@document(TISSUES)
def bic(
    adata: AnnData,
    *,
    region: str | None = "region",
    n_max: float = 0.5,
    penalty: float = 1.0,
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "bic",
) -> None:
    """Call each gene's outlying tissues as `aic` does, by a Bayesian information criterion.

    Kadota et al. propose a BIC but give no formula. This one is N ln(RSS / N) - 2 ln(n!) + penalty s ln(N),
    where s of the N values are outliers, and the other n have the sum of squares RSS about their mean.

    Parameters
    ----------
    adata
    region
    n_max
        The most outliers that a gene may have: a count, or below 1 a share of the tissues.
    penalty
        The weight of each outlier in the criterion. A higher one makes fewer calls.
    layer
    scale
    key_added

    Notes
    -----
    Stores the layers `<key>_calls` and `<key>_log2fc`.

    References
    ----------
    kadota2007

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.bic(adata)
    >>> hits = so.get.hits(adata, "bic")
    """
    setting, units = checked_setting(n_max, penalty), tissues(adata, region)
    _minimise("bic", adata, key_added, setting, units, Expression(adata, layer=layer, scale=scale))


@document(TISSUES)
def roku(
    adata: AnnData,
    *,
    region: str | None = "region",
    n_max: float = 0.5,
    penalty: float = aic_method.PENALTY,
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "roku",
) -> None:
    """Rank genes by ROKU's modified entropy, lowest first, and call their tissues as `aic` does.

    Parameters
    ----------
    adata
    region
    n_max
        The most outliers that a gene may have: a count, or below 1 a share of the tissues.
    penalty
        The weight of each outlier in the criterion. A higher one makes fewer calls.
    layer
    scale
    key_added

    Notes
    -----
    Stores the layers `<key>_calls` and `<key>_log2fc`. `var` gains `<key>_entropy`, `<key>_plain_entropy`,
    `<key>_biweight` and `<key>_rank`.

    References
    ----------
    kadota2006

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.roku(adata)
    >>> hits = so.get.hits(adata, "roku")
    """
    setting = checked_setting(n_max, penalty)
    units = tissues(adata, region)
    expression = Expression(adata, layer=layer, scale=scale)

    def detect(block: Block) -> tuple[NDArray[Any], ...]:
        values = units.mean(block.log2())
        ordered = sort_columns(values)
        return *aic_method.outliers(values, ordered, aic_method.akaike, setting), *roku_method.roku(ordered)

    calls, log2fc, status, *scores = expression.map(detect)
    genes = roku_method.Roku(*scores)._asdict()
    genes["rank"] = rank(genes["entropy"].round(12))  # Rounding errors must not part equal entropies.
    result = Result(status, calls, cells={"log2fc": log2fc}, genes=genes, rank_by=("rank", "-log2fc"))
    parameters = {"region": units.column, **setting._asdict()}
    store(adata, key_added, result, method="roku", units=units, expression=expression, parameters=parameters)


def checked_setting(n_max: float, penalty: float) -> aic_method.Setting:
    require_count_or_share("n_max", n_max, "tissues")
    require(0 < penalty < math.inf, f"penalty must be a positive number, not {penalty}.")
    return aic_method.Setting(n_max, penalty)


def _minimise(
    method: str,
    adata: AnnData,
    key: str,
    setting: aic_method.Setting,
    units: Grouping,
    expression: Expression,
) -> None:
    def detect(block: Block) -> aic_method.Outliers:
        values = units.mean(block.log2())
        return aic_method.outliers(values, sort_columns(values), aic_method.CRITERIA[method], setting)

    found = expression.map(detect)
    result = Result(found.status, found.calls, cells={"log2fc": found.log2fc})
    parameters = {"region": units.column, **setting._asdict()}
    store(adata, key, result, method=method, units=units, expression=expression, parameters=parameters)
