"""Template matching."""

from collections.abc import Sequence

import numpy as np
from anndata import AnnData

from standout._docs import TISSUES, document
from standout.errors import require, require_fdr
from standout.methods.comparators.template import match
from standout.model.design import tissues
from standout.model.expression import Expression
from standout.model.store import Result, store
from standout.numerics.fdr import adjust


@document(TISSUES)
def template_matching(
    adata: AnnData,
    *,
    template: Sequence[str] | None = None,
    fdr: float = 0.05,
    region: str | None = "region",
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "template_matching",
) -> None:
    """Correlate each gene's log2 profile with a 0/1 template, and call the matches at `fdr`.

    Parameters
    ----------
    adata
    template
        The tissues of a single template, whose results stand on each of them. By default each tissue has a
        template of its own.
    fdr
    region
    layer
    scale
    key_added

    Notes
    -----
    Stores the layers `<key>_calls`, `<key>_score` (Pearson's r), `<key>_pvalues` and `<key>_qvalues`.

    A template is 1 in its tissues and 0 in the others. For N tissues, the two-sided p-value is that of t = r
    sqrt((N - 2) / (1 - r^2)) on N - 2 degrees of freedom, and q-values are Benjamini and Hochberg's over all
    tissues and genes. A negative r is a down call.

    The test takes the other tissues to be normal noise. In a gene that is zero in most tissues, a single read
    gives r = 1, so filter such genes out first.

    References
    ----------
    pavlidis2001

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.template_matching(adata, template=["cerebellum", "hippocampus"])
    >>> hits = so.get.hits(adata, "template_matching")
    """
    require_fdr(fdr)
    units = tissues(adata, region)
    members = None
    if template is not None:
        members = np.isin(np.arange(len(units)), units.positions(template, "template"))
        require(0 < members.sum() < len(units), "template must name some of the tissues, but not all.")
    expression = Expression(adata, layer=layer, scale=scale)

    found = expression.map(lambda block: match(units.mean(block.log2()), members))
    cells = {"score": found.r, "pvalues": found.pvalues, "qvalues": adjust(found.pvalues)}
    if members is not None:
        cells = {name: np.where(members[:, None], row, np.nan) for name, row in cells.items()}
    significant, positive = cells["qvalues"] <= fdr, cells["score"] > 0
    calls = significant * (2 * positive.view(np.int8) - 1)
    names = None if members is None else units.labels[members].tolist()
    store(
        adata,
        key_added,
        Result(found.status, calls, cells=cells),
        method="template_matching",
        units=units,
        expression=expression,
        parameters={"region": units.column, "template": names, "fdr": fdr},
    )
