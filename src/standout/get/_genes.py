"""Genes by name, and their values as a method saw them."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._docs import RESULTS, document
from standout.errors import require
from standout.model import human_genes
from standout.model.expression import Expression
from standout.model.gene_names import human_rows, symbols_of
from standout.model.stored import Stored


def symbols(adata: AnnData, *, current: bool = False) -> NDArray[np.object_]:
    """Each gene's symbol, or its ID where it has none.

    Symbols come from the first of these columns of `var`: `symbol`, `gene_symbol`, `gene_symbols`,
    `gene_name` and `feature_name`.

    Parameters
    ----------
    adata
        Samples x genes.
    current
        Give human genes today's symbol where the object has a former one or none: KDM5D for SMCY.

    Returns
    -------
    One text for each gene.

    Examples
    --------
    >>> names = so.get.symbols(so.datasets.flu(), current=True)
    """
    own = symbols_of(adata.var).to_numpy(dtype=object)
    if not current:
        return own
    rows = human_rows(adata.var)
    return np.where(rows >= 0, human_genes.take(rows, ["symbol"])["symbol"].to_numpy(object), own)


def gene_positions(adata: AnnData, gene: str) -> NDArray[np.intp]:
    """The columns with this ID or, failing that, this symbol, which several probes may share.

    Parameters
    ----------
    adata
        Samples x genes.
    gene
        An ID, or a symbol in any case.

    Returns
    -------
    numpy.ndarray
        At least one position. An unknown gene is an error.

    Examples
    --------
    >>> positions = so.get.gene_positions(so.datasets.flu(), "gstt1")
    """
    return _positions(adata, [str(gene)])


def _positions(adata: AnnData, genes: Iterable[str | int]) -> NDArray[np.intp]:
    names = adata.var_names
    lower_symbols = functools.cache(lambda: symbols_of(adata.var).astype(str).str.lower())
    positions: list[Any] = []
    for gene in genes:
        if not isinstance(gene, str):
            found: Any = [gene]
        elif gene in names:
            found = [names.get_loc(gene)] if names.is_unique else np.flatnonzero(names == gene)
        else:
            found = np.flatnonzero(lower_symbols() == gene.lower())
        require(len(found), f"No gene has the ID or symbol {gene!r}.")
        positions.extend(found)
    return np.array(positions, np.intp)


@document(RESULTS)
def expression(adata: AnnData, key: str, genes: Sequence[str | int] | NDArray[np.intp]) -> pd.DataFrame:
    """Samples x genes of log2 values, on the layer and scale that `key` used.

    Parameters
    ----------
    adata
    key
    genes
        IDs, symbols or column positions. A symbol gives all its probes.

    Returns
    -------
    pandas.DataFrame
        Counts are corrected for depth. Covariates and hidden factors are not removed.

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.tissue_outliers(adata)
    >>> values = so.get.expression(adata, "tissue_outliers", ["HAMP"])
    """
    stored, positions = Stored(adata, key), _positions(adata, genes)
    values = Expression(adata, layer=stored.parameters["layer"], scale=stored.scale).take(positions).log2()
    return pd.DataFrame(values, adata.obs_names, adata.var_names[positions])
