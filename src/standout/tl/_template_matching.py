"""Template matching."""

from collections.abc import Sequence

import numpy as np
from anndata import AnnData

from standout.errors import require, require_fdr
from standout.methods.comparators.template import match
from standout.model.design import tissues
from standout.model.expression import Expression
from standout.model.store import Result, store
from standout.numerics.fdr import adjust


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

    By default each tissue has a template of its own. `template` names the tissues of a single one instead,
    whose results stand on each of those tissues.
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
