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

    A gene takes the first category that fits, by the rules of the R package TissueEnrich:

    - "not expressed": every tissue is below `min_expression`.
    - "tissue enriched": the highest tissue has at least `fold` times the next, and is called.
    - "group enriched": at most `max_group` expressed tissues are within `fold` of the highest, and the mean
      of the top few has at least `fold` times the next tissue. The smallest such group is called.
    - "expressed in all": no tissue is below `min_expression`.
    - "tissue enhanced": some expressed tissues have at least `fold` times the mean of all, and are called.
    - "mixed": anything else.

    `<key>_fold` is the ratio that earned the call, and `<key>_highest` the gene's highest value.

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
