"""Greller and Tobin's score."""

import math

from anndata import AnnData

from standout._docs import TISSUES, document
from standout.errors import require
from standout.methods.comparators import greller_tobin as method
from standout.model.design import tissues
from standout.model.expression import Expression
from standout.model.store import Result, store


@document(TISSUES)
def greller_tobin(
    adata: AnnData,
    *,
    ceiling: float | None = None,
    region: str | None = "region",
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "greller_tobin",
) -> None:
    """Score from 0 to 1 how far one tissue stands above or below all others, and call it if that is over 0.

    Parameters
    ----------
    adata
    ceiling
        The highest linear value that the assay can give, of which gaps are shares. Without one, or where a
        gene exceeds it, they are shares of the gene's own maximum.
    region
    layer
    scale
    key_added

    Notes
    -----
    Stores the layer `<key>_calls`. `var` gains `<key>_score`, `<key>_gap`, `<key>_ratio`, `<key>_pvalues` and
    `<key>_highest`.

    References
    ----------
    greller1999

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.greller_tobin(adata)
    >>> hits = so.get.hits(adata, "greller_tobin")
    """
    require(ceiling is None or 0 < ceiling < math.inf, f"ceiling must be a positive number, not {ceiling}.")
    units = tissues(adata, region)
    expression = Expression(adata, layer=layer, scale=scale)
    found = expression.map(lambda block: method.greller_tobin(units.mean(block.linear()), ceiling))
    genes = {name: getattr(found, name) for name in ("score", "gap", "ratio", "pvalues", "highest")}
    store(
        adata,
        key_added,
        Result(found.status, found.calls, genes=genes, rank_by=("-score", "-highest")),
        method="greller_tobin",
        units=units,
        expression=expression,
        parameters={"region": units.column, "ceiling": ceiling},
    )
