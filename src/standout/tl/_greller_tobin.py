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

    With linear values in units of `ceiling`, `gap` is the distance from the highest or the lowest of the N
    tissues to its neighbour, whichever is larger, and `ratio` is r = gap / range. The p-value is (1 - r / (1
    + (b / 0.8)^10))^(N - 2), where b is the mean of the other values, or 1 minus that mean for a low value.
    Let G fall from 1 to 0 as the gap goes from 0.25 to 1, and S as log10 p goes from -5 to -20. The score is
    1 - (G S (0.3 G + 0.7 S) / (G + S))^(1/3), or 0 if the gap is under 0.25 or p is over 1e-5. The paper asks
    for ten tissues, and reads scores below 0.33 as weak and those from 0.66 as strong.

    These formulas are reconstructed from the paper's abstract, figure legends and Table 4, whose scores they
    reproduce, and are not checked against its equations. Three choices are standout's: all tissues weigh the
    same, low values mirror high ones, and `ceiling` is by default the gene's own maximum. So by default a
    gene that is barely detected in a single tissue scores 1.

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
