"""The Human Protein Atlas's categories."""

import math

import pandas as pd
from anndata import AnnData

from standout._docs import TISSUES, document
from standout.errors import require
from standout.methods.comparators.hpa import CATEGORIES, categorise
from standout.model.design import tissues
from standout.model.expression import Expression
from standout.model.store import Result, store


@document(TISSUES)
def hpa(
    adata: AnnData,
    *,
    fold: float = 5.0,
    max_group: int = 7,
    min_expression: float = 1.0,
    region: str | None = "region",
    layer: str | None = None,
    scale: str = "auto",
    key_added: str = "hpa",
) -> None:
    """Sort genes into the Human Protein Atlas's categories, and call their enriched or enhanced tissues.

    Parameters
    ----------
    adata
    fold
        The lead that those tissues need.
    max_group
        The most tissues that are enriched together.
    min_expression
        The linear value, such as TPM, from which a gene counts as expressed.
    region
    layer
    scale
    key_added

    Notes
    -----
    Stores the layer `<key>_calls`. `var` gains `<key>_category`, `<key>_fold` and `<key>_highest`.

    References
    ----------
    uhlen2015

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.hpa(adata, min_expression=100)
    >>> counts = adata.var["hpa_category"].value_counts()
    """
    require(1 < fold < math.inf, f"fold must be a number above 1, not {fold}.")
    require(
        max_group >= 1 and float(max_group).is_integer(),
        f"max_group must be a whole number from 1 up, not {max_group}.",
    )
    require(min_expression > 0, f"min_expression must be positive, not {min_expression}.")
    units = tissues(adata, region)
    expression = Expression(adata, layer=layer, scale=scale)
    found = expression.map(
        lambda block: categorise(units.mean(block.linear()), fold, int(max_group), min_expression)
    )
    category = pd.Categorical.from_codes(found.category, CATEGORIES)
    genes = {"category": category, "fold": found.fold, "highest": found.highest}
    result = Result(found.status, found.calls, genes=genes, rank_by=("-fold", "-highest"))
    parameters = {
        "region": units.column,
        "fold": fold,
        "max_group": max_group,
        "min_expression": min_expression,
    }
    store(adata, key_added, result, method="hpa", units=units, expression=expression, parameters=parameters)
