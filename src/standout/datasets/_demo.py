"""The two real studies that ship with the package."""

from importlib import resources

import anndata as ad


def _packaged(name: str) -> ad.AnnData:
    with resources.as_file(resources.files("standout_data") / name) as path:
        return ad.read_h5ad(path)


def flu() -> ad.AnnData:
    """Blood of 17 volunteers exposed to influenza (Huang et al. 2011, GEO GSE30550).

    GSTT1 is low in flu005, flu012 and flu015.

    Returns
    -------
    anndata.AnnData
        84 samples x 4,147 genes, log2. Five daily time points stand in `obs["region"]`; one subject lacks
        one. `obs["group"]` is "symptomatic" or "asymptomatic".

    Examples
    --------
    >>> so.datasets.flu().shape
    (84, 4147)
    """
    return _packaged("flu.h5ad")


def tissues() -> ad.AnnData:
    """Seven human tissues with 6 to 39 replicates each, from the R package dslabs.

    Returns
    -------
    anndata.AnnData
        185 samples x 500 genes, log2. `obs["region"]` is the tissue.

    Examples
    --------
    >>> so.datasets.tissues().shape
    (185, 500)
    """
    return _packaged("tissues.h5ad")
