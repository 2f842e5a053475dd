"""A few genes, or one subject, read without loading the rest."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._docs import RESULTS, document
from standout.get._matrices import cell_values
from standout.model.expression import Expression
from standout.model.matrix import read_cells
from standout.model.stored import Stored

Positions = Sequence[int] | NDArray[np.intp]


@document(RESULTS)
def values_at(adata: AnnData, key: str, name: str, positions: Positions) -> pd.DataFrame:
    """A stored value, such as "calls", for a few genes, without loading the rest.

    Parameters
    ----------
    adata
    key
    name
        The stored value, such as "calls", "pvalues", "score" or "log2fc". `describe` lists those that a
        result has.
    positions
        Column positions of genes, as `gene_positions` gives them.

    Returns
    -------
    pandas.DataFrame
        As `values`, with only these genes read.

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.tissue_outliers(adata)
    >>> calls = so.get.values_at(adata, "tissue_outliers", "calls", so.get.gene_positions(adata, "HAMP"))
    """
    stored, positions = Stored(adata, key), np.asarray(positions, np.intp)
    units = stored.units
    if name in stored.names("layers"):
        found = read_cells(stored.read("layers", name), units.first_samples, positions)
    else:
        found = cell_values(stored, name, units.first_samples)[:, positions]
    return pd.DataFrame(found, units.labels.rename(units.role), adata.var_names[positions])


@document(RESULTS)
def values_of(adata: AnnData, key: str, name: str, label: str) -> pd.Series:
    """One subject's (or tissue's) stored value, such as "pvalues", at every gene.

    Parameters
    ----------
    adata
    key
    name
        The stored value, such as "calls", "pvalues", "score" or "log2fc". `describe` lists those that a
        result has.
    label
        The subject or tissue.

    Returns
    -------
    pandas.Series
        A row of `values`, read alone.

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.tissue_outliers(adata)
    >>> liver = so.get.values_of(adata, "tissue_outliers", "log2fc", "liver")
    """
    stored = Stored(adata, key)
    units = stored.units
    sample = units.first_samples[units.positions(label, units.role)[:1]]
    return pd.Series(cell_values(stored, name, sample)[0], adata.var_names, name=name, copy=False)


@document(RESULTS)
def raw_expression(adata: AnnData, key: str, positions: Positions) -> pd.DataFrame:
    """A few genes' values in each sample, just as they stand in the matrix that `key` analysed.

    Parameters
    ----------
    adata
    key
    positions
        Column positions of genes, as `gene_positions` gives them.

    Returns
    -------
    pandas.DataFrame
        Neither logged nor corrected for depth.

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.tissue_outliers(adata)
    >>> values = so.get.raw_expression(adata, "tissue_outliers", [0, 1])
    """
    stored, positions = Stored(adata, key), np.asarray(positions, np.intp)
    block = Expression(adata, layer=stored.parameters["layer"], scale=stored.scale).take(positions)
    return pd.DataFrame(block.raw, adata.obs_names, adata.var_names[positions])
