"""Scores of tissue specificity on the linear scale: tau, the rest of tspex's, and Schug's H and Q."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from standout._docs import TISSUES, document
from standout.errors import option, require, require_choice
from standout.methods.comparators import specificity as method
from standout.methods.comparators.schug import schug as schug_scores
from standout.model.design import tissues
from standout.model.expression import Expression
from standout.model.scale import Block
from standout.model.store import Result, store


@document(TISSUES)
def specificity(
    adata: AnnData,
    *,
    score: str = "tau",
    log: bool = False,
    transform: bool = True,
    threshold: float = 0.0,
    region: str | None = "region",
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "specificity",
) -> None:
    """Score each gene's tissue specificity, with the names, options and values of tspex.

    Parameters
    ----------
    adata
    score
        Of whole genes: "counts", "tau", "gini", "simpson", "shannon_specificity", "roku_specificity",
        "spm_dpm" or "js_specificity_dpm". Of each tissue: "tsi", "zscore", "spm" or "js_specificity".
    log
        Score ln(1 + x) instead of the linear values x.
    transform
        Map the score onto 0 to 1.
    threshold
        The value above which "counts" takes a gene as expressed.
    region
    layer
    scale
    key_added

    Notes
    -----
    `var` gains `<key>_score` and `<key>_top_tissue`. A score of each tissue goes in the layer `<key>_score`,
    and `var` has the gene's largest. No calls are made.

    Higher is more specific. For a gene's linear values x in N tissues, with p = x / sum(x):

    - "counts" is (N - c) / (N - 1), with c tissues above `threshold`, or 0 if there is none.
    - "tau" is sum(1 - x / max x) / (N - 1).
    - "gini" is sum((2i - N - 1) x_i) / (N sum x), over the sorted values. "simpson" is sum(p^2).
    - "shannon_specificity" is log2(N) minus the entropy of p. "roku_specificity" has ROKU's entropy instead.
    - "tsi" is p, "zscore" is (x - mean) / SD, and "spm" is x / sqrt(sum(x^2)).
    - "js_specificity" is 1 minus the Jensen-Shannon distance of p from expression in that tissue alone.
    - "spm_dpm" and "js_specificity_dpm" are sqrt(N) times the SD of the gene's "spm" or "js_specificity".

    tspex 0.6.3 scores the numbers as they are, and `scale="linear"` does the same; otherwise logarithms are
    undone and counts are corrected for depth. Unlike tspex, standout does not round, averages replicates,
    counts negative values as zero, and leaves out a tissue that is zero in all of 100 genes or more.

    References
    ----------
    yanai2005
    schug2005
    kadota2006

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.specificity(adata, score="gini")
    >>> hits = so.get.hits(adata, "specificity")
    """
    require_choice("score", score, method.SCORES)
    require(threshold >= 0, f"threshold must be 0 or more, not {threshold}.")
    require(
        score == "counts" or not threshold,
        f"{option('threshold')} applies to the score 'counts', not {score!r}.",
    )
    options = method.Options(bool(transform), threshold)
    parameters = {"score": score, "log": log, **options._asdict()}
    _score("specificity", adata, score, options, parameters, region, layer, scale, key_added)


@document(TISSUES)
def tau(
    adata: AnnData,
    *,
    log: bool = False,
    region: str | None = "region",
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "tau",
) -> None:
    """Score each gene by Yanai's tau: 0 if it is even across tissues, 1 if it is expressed in one alone.

    For the linear values x of N tissues, tau = sum(1 - x / max x) / (N - 1).

    Parameters
    ----------
    adata
    log
        Score ln(1 + x) instead of the linear values x.
    region
    layer
    scale
    key_added

    Notes
    -----
    `var` gains `<key>_score` and `<key>_top_tissue`. No calls are made.

    References
    ----------
    yanai2005

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.tau(adata)
    >>> hits = so.get.hits(adata, "tau")
    """
    _score("tau", adata, "tau", method.Options(), {"log": log}, region, layer, scale, key_added)


@document(TISSUES)
def schug(
    adata: AnnData,
    *,
    region: str | None = "region",
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "schug",
) -> None:
    """Score each gene by its entropy H, and each of its tissues by Schug's Q. Low is specific.

    With p each tissue's share of the gene's linear expression, H = -sum(p log2 p) and Q = H - log2 p.

    Parameters
    ----------
    adata
    region
    layer
    scale
    key_added

    Notes
    -----
    Stores the layer `<key>_q`. `var` gains `<key>_entropy` and `<key>_top_tissue`. No calls are made.

    Q is infinite where a gene is not expressed. The formulas are the usual statement of the method, and are
    not checked against the paper.

    References
    ----------
    schug2005

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.schug(adata)
    >>> hits = so.get.hits(adata, "schug")
    """
    units = tissues(adata, region)
    expression = Expression(adata, layer=layer, scale=scale)
    found = expression.map(lambda block: schug_scores(units.mean(block.linear())))
    genes = {"top_tissue": pd.Categorical.from_codes(found.peak, units.labels), "entropy": found.entropy}
    result = Result(found.status, cells={"q": found.q}, genes=genes, rank_by=("entropy",))
    parameters = {"region": units.column}
    store(adata, key_added, result, method="schug", units=units, expression=expression, parameters=parameters)


def _score(
    function: str,
    adata: AnnData,
    score: str,
    options: method.Options,
    parameters: dict[str, Any],
    region: str | None,
    layer: str | None,
    scale: str,
    key: str,
) -> None:
    units = tissues(adata, region)
    expression = Expression(adata, layer=layer, scale=scale)

    def measure(block: Block) -> method.Specificity:
        values = units.mean(block.linear())
        return method.specificity(np.log1p(values) if parameters["log"] else values, score, options)

    found = expression.map(measure)
    result = Result(
        found.status,
        cells={"score": found.by_tissue} if len(found.by_tissue) else {},
        genes={"top_tissue": pd.Categorical.from_codes(found.peak, units.labels), "score": found.score},
    )
    parameters = {"region": units.column, **parameters}
    store(adata, key, result, method=function, units=units, expression=expression, parameters=parameters)
