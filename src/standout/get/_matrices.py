"""A result's values for each subject or tissue and each gene."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._docs import RESULTS, document
from standout.errors import listing, require
from standout.model.matrix import read_rows
from standout.model.stored import Stored


def cell_names(stored: Stored) -> list[str]:
    """The values that the result has for each unit and gene."""
    return list(dict.fromkeys(stored.names("layers") + stored.names("called")))


def cell_values(stored: Stored, name: str, rows: NDArray[np.intp]) -> NDArray[Any]:
    """These samples x genes; NaN at the genes for which a method keeps no such value."""
    names = cell_names(stored)
    have = f"It has {listing(names, 12)}." if names else "It describes whole genes: see so.get.genes."
    require(name in names, f"{stored.key!r} has no {name} for each {stored.record['unit']}. {have}")
    if name in stored.names("layers"):
        return read_rows(stored.read("layers", name), rows)
    called = read_rows(stored.read("obsm", name), rows)
    columns = np.asarray(stored.read("var", "column"))
    values = np.full((len(rows), len(columns)), np.nan, np.promote_types(called.dtype, np.float32))
    values[:, columns >= 0] = called[:, columns[columns >= 0]]
    return values


@document(RESULTS)
def values(adata: AnnData, key: str, name: str) -> pd.DataFrame:
    """Subjects (or tissues) x genes of any stored value, such as "score" or "log2fc".

    Parameters
    ----------
    adata
    key
    name
        The stored value, such as "calls", "pvalues", "score" or "log2fc". `describe` lists those that a
        result has.

    Returns
    -------
    pandas.DataFrame
        NaN where nothing was tested, or where the method keeps the value only for genes with a call. A value
        with texts, such as a hit's `kind`, comes as codes: see `describe`.

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.tissue_outliers(adata)
    >>> liver = so.get.values(adata, "tissue_outliers", "log2fc").loc["liver"]
    """
    stored = Stored(adata, key)
    units = stored.units
    return pd.DataFrame(
        cell_values(stored, name, units.first_samples),
        units.labels.rename(units.role),
        adata.var_names,
        copy=False,
    )


@document(RESULTS)
def calls(adata: AnnData, key: str) -> pd.DataFrame:
    """Subjects (or tissues) x genes: +1 for up, -1 for down, otherwise 0.

    Parameters
    ----------
    adata
    key

    Returns
    -------
    pandas.DataFrame
        Of int8. A cell that was not tested is 0 too; `pvalues` tells it apart.

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.tissue_outliers(adata)
    >>> up_in_each = (so.get.calls(adata, "tissue_outliers") == 1).sum(axis=1)
    """
    return values(adata, key, "calls")


@document(RESULTS)
def pvalues(adata: AnnData, key: str) -> pd.DataFrame:
    """Subjects (or tissues) x genes of p-values.

    Parameters
    ----------
    adata
    key

    Returns
    -------
    pandas.DataFrame
        NaN where nothing was tested.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata)
    >>> pvalues = so.get.pvalues(adata, "subject_outliers")
    """
    return values(adata, key, "pvalues")


@document(RESULTS)
def qvalues(adata: AnnData, key: str) -> pd.DataFrame:
    """Subjects (or tissues) x genes of p-values adjusted for the false discovery rate.

    Parameters
    ----------
    adata
    key

    Returns
    -------
    pandas.DataFrame
        NaN where nothing was tested.

    References
    ----------
    benjamini1995

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata)
    >>> near_misses = so.get.qvalues(adata, "subject_outliers") <= 0.2
    """
    return values(adata, key, "qvalues")
