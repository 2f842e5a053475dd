"""Sprent's method."""

from anndata import AnnData

from standout._docs import TISSUES, document
from standout.errors import require
from standout.methods.published import sprent as method
from standout.model.design import tissues
from standout.model.expression import Expression
from standout.model.scale import Block
from standout.model.store import Result, store
from standout.numerics.order import sort_columns


@document(TISSUES)
def sprent(
    adata: AnnData,
    *,
    region: str | None = "region",
    k: float = 5.0,
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "sprent",
) -> None:
    """Call the tissues that lie more than `k` MADs from a gene's median, as published.

    There is no error control: see `tissue_outliers`.

    Parameters
    ----------
    adata
    region
    k
        The threshold, in unscaled median absolute deviations (MADs) of the gene's log2 values.
    layer
    scale
    key_added

    Notes
    -----
    Stores the layers `<key>_calls`, `<key>_score` (the distance from the median in MADs) and `<key>_log2fc`.
    Read them with `so.get.hits`.

    References
    ----------
    ge2005
    kadota2007

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.sprent(adata, k=4)
    >>> hits = so.get.hits(adata, "sprent")
    """
    k = checked_k(k)
    units = tissues(adata, region)
    expression = Expression(adata, layer=layer, scale=scale)

    def detect(block: Block) -> method.Sprent:
        values = units.mean(block.log2())
        return method.sprent(values, sort_columns(values), k)

    found = expression.map(detect)
    result = Result(found.status, found.calls, cells={"score": found.score, "log2fc": found.log2fc})
    parameters = {"region": units.column, "k": k}
    store(
        adata, key_added, result, method="sprent", units=units, expression=expression, parameters=parameters
    )


def checked_k(k: float) -> float:
    require(k > 0, f"k must be positive, not {k}.")
    return k
