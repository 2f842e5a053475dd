"""What was run on an object, and how."""

from typing import Any

import pandas as pd
from anndata import AnnData

from standout._docs import RESULTS, document
from standout.errors import require
from standout.model.labels import load_annotations
from standout.model.scale import Scale
from standout.model.stored import CROSSCHECK, Stored, result_keys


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


@document(RESULTS)
def crosscheck(adata: AnnData) -> pd.DataFrame:
    """The table that `so.r.crosscheck` stored.

    Parameters
    ----------
    adata

    Returns
    -------
    pandas.DataFrame
        A row for each check of a result that has not been run again since. Empty if there is none.

    Examples
    --------
    >>> so.get.crosscheck(so.datasets.flu()).empty
    True
    """
    load_annotations(adata)
    return adata.uns.get(CROSSCHECK, pd.DataFrame())


def pseudobulk(adata: AnnData) -> dict[str, Any]:
    """What `so.pp.pseudobulk` summed and left out.

    Parameters
    ----------
    adata
        An object from `so.pp.pseudobulk`, or a results file made from one.

    Returns
    -------
    dict
        The counts `cells_given`, `cells_summed` and `cells_unlabelled`, `min_cells`, and the
        `samples_left_out` for having fewer. Empty if the samples are not sums of cells.

    Examples
    --------
    >>> so.get.pseudobulk(so.datasets.flu())
    {}
    """
    load_annotations(adata)
    return dict(adata.uns.get("pseudobulk", {}))
