"""What was run on an object, and how."""

from typing import Any

import pandas as pd
from anndata import AnnData

from standout._docs import RESULTS, document
from standout.errors import require
from standout.model.scale import Scale
from standout.model.stored import Stored, result_keys


@document(RESULTS)
def results(adata: AnnData) -> dict[str, str]:
    """The key of each stored result, and the method that made it.

    Parameters
    ----------
    adata

    Returns
    -------
    dict
        Empty if nothing has been run.

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.aic(adata, n_max=1, key_added="strict")
    >>> so.get.results(adata)
    {'strict': 'aic'}
    """
    return {key: adata.uns[key]["method"] for key in result_keys(adata)}


@document(RESULTS)
def parameters(adata: AnnData, key: str) -> dict[str, Any]:
    """The options that `key` was run with, ready to pass to its method again.

    Parameters
    ----------
    adata
    key

    Returns
    -------
    dict
        With `scale` as it was settled, never "auto".

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.aic(adata)
    >>> so.tl.roku(adata, **so.get.parameters(adata, "aic"))
    """
    return Stored(adata, key).parameters


@document(RESULTS)
def scale(adata: AnnData, key: str) -> Scale:
    """The scale that `key` settled on: its `name`, `reason`, `offset` and `size_factors`.

    Any method takes it as `scale=`, to analyse the same values without settling the scale again.

    Parameters
    ----------
    adata
    key

    Returns
    -------
    Scale
        Its `size_factors` are those of the samples that the object holds now.

    Examples
    --------
    >>> adata = so.datasets.tissues()
    >>> so.tl.aic(adata)
    >>> so.tl.sprent(adata, scale=so.get.scale(adata, "aic"))
    """
    return Stored(adata, key).scale


@document(RESULTS)
def filters(adata: AnnData, key: str = "eva") -> pd.Series:
    """The genes left after each of a method's filters, in order.

    Parameters
    ----------
    adata
    key

    Returns
    -------
    pandas.Series
        Indexed by step.

    References
    ----------
    ernst2008

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.eva(adata)
    >>> left = so.get.filters(adata)
    """
    record = Stored(adata, key).record
    require("genes_left" in record, f"{key!r} has no filters.")
    steps = sorted(record["genes_left"].items())
    return pd.Series(
        {step.partition("_")[2].replace("_", " "): int(left) for step, left in steps}, name="genes"
    )
