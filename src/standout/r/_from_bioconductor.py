"""A live R object as AnnData."""

from typing import Any

from anndata import AnnData

from standout.errors import StandoutError, require
from standout.io.r_objects.assembly import to_anndata
from standout.r._live import LiveValue
from standout.r._session import call


def from_bioconductor(experiment: Any) -> AnnData:
    """Convert an rpy2 ExpressionSet, SummarizedExperiment or SingleCellExperiment to AnnData.

    Factor levels, NA and names are kept, and whatever has no counterpart is named in a note.

    Parameters
    ----------
    experiment
        The R object, genes x samples. A DGEList, an EList, a matrix or a numeric data.frame will do too.
        Delayed assays are loaded.

    Returns
    -------
    anndata.AnnData
        Samples x genes. The assay called X, exprs or counts (else the first) becomes `X`, and its name
        `uns["X_name"]`. Other assays become layers, reduced dimensions and matrix columns `obsm`, and
        metadata `uns`.

    Examples
    --------
    >>> from rpy2.robjects import r  # doctest: +SKIP
    >>> adata = so.r.from_bioconductor(r("readRDS('experiment.rds')"))  # doctest: +SKIP
    """
    require(
        hasattr(experiment, "__sexp__"),
        f"Expected an R object from rpy2, not {type(experiment).__name__}. For a file, use so.read.",
    )
    realised = LiveValue(call("realised", experiment))
    try:
        return to_anndata(realised)
    except StandoutError as error:
        raise StandoutError(f"Cannot convert this R object: {error}") from error
