"""AnnData as one of Bioconductor's containers, built by that container's own constructor."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from standout._settings import log
from standout.errors import listing, require, require_choice
from standout.r._session import call, package_version
from standout.r._to_r import to_r

Container = Literal["SummarizedExperiment", "SingleCellExperiment", "ExpressionSet"]
_PACKAGES = {
    "SummarizedExperiment": "SummarizedExperiment",
    "SingleCellExperiment": "SingleCellExperiment",
    "ExpressionSet": "Biobase",
}


def to_bioconductor(adata: AnnData, *, container: Container = "SummarizedExperiment") -> Any:
    """Convert to a Bioconductor object, genes x samples, with all results.

    Parameters
    ----------
    adata
        Samples x genes. Matrices on disk or in Dask are loaded.
    container
        `"SummarizedExperiment"`, `"SingleCellExperiment"` or `"ExpressionSet"`.

    Returns
    -------
    rpy2.robjects.methods.RS4
        `X` and the layers become assays, `uns` the metadata (an ExpressionSet's `notes`), and `obsm` the
        reduced dimensions of a SingleCellExperiment or matrix columns of the other two. NaN becomes NA.

    Notes
    -----
    `varm` becomes matrix columns of the genes' table. R has no 8-bit or single-precision numbers, so they
    come back wider, and dates come back as ISO text. `obsp`, `varp` and `raw` are left out, with a note.

    Examples
    --------
    >>> experiment = so.r.to_bioconductor(so.datasets.flu(), container="ExpressionSet")  # doctest: +SKIP
    """
    require_choice("container", container, _PACKAGES)
    package_version(_PACKAGES[container])
    require(adata.X is not None, "This object has no X to convert.")
    main = "exprs" if container == "ExpressionSet" else str(adata.uns.get("X_name", "X"))
    layers = {name: layer for name, layer in adata.layers.items() if name is not None}
    if container == "ExpressionSet":
        _require_fit_for_expression_set(adata)
    elif main in layers:
        main = "X"
    require(main not in layers, f"X becomes the assay {main!r}, so rename the layer of that name.")
    dropped = [f"{slot}[{key!r}]" for slot in ("obsp", "varp") for key in getattr(adata, slot)]
    if dropped := dropped + ["raw"] * (adata.raw is not None):
        log.info(f"Left out of the {container}: {', '.join(dropped)}.")
    parts = {
        "assays": {name: _in_memory(values).T for name, values in {main: adata.X, **layers}.items()},
        "sample_names": adata.obs_names,
        "gene_names": adata.var_names,
        "samples": dict(adata.obs.items()),
        "sample_matrices": _matrices(adata.obsm, () if container == "SingleCellExperiment" else adata.obs),
        "genes": {**dict(adata.var.items()), **_matrices(adata.varm, adata.var)},
        "metadata": adata.uns,
    }
    built = call(f"new_{container}", to_r(parts))
    from rpy2.robjects.methods import RS4

    return RS4(built)


def serialise(adata: AnnData) -> memoryview:
    """Have R serialise the object as a SummarizedExperiment. `so.write` saves this as .rds.

    Parameters
    ----------
    adata
        Samples x genes, converted as by `to_bioconductor`.

    Returns
    -------
    memoryview
        The bytes that R's `unserialize` reads, still in R's memory.

    Examples
    --------
    >>> size = len(so.r.serialise(so.datasets.flu()))  # doctest: +SKIP
    """
    return np.asarray(call("serialised", to_bioconductor(adata))).data


def _require_fit_for_expression_set(adata: AnnData) -> None:
    for axis, names in (("obs", adata.obs_names), ("var", adata.var_names)):
        require(
            names.is_unique,
            f"An ExpressionSet needs unique names, and these repeat: {listing(names[names.duplicated()])}. "
            f"Run adata.{axis}_names_make_unique(), or choose a SummarizedExperiment.",
        )


def _matrices(slot: Mapping[str, Any], columns: Any) -> dict[str, Any]:
    shared = [key for key in slot if key in columns]
    require(not shared, f"In R a column and a matrix cannot share a name. Rename one of {listing(shared)}.")
    return {
        key: values if isinstance(values, pd.DataFrame) else _in_memory(values)
        for key, values in slot.items()
    }


def _in_memory(values: Any) -> Any:
    """R's containers hold their values in memory, so backed and Dask arrays are loaded."""
    for load in ("compute", "to_memory"):
        if hasattr(values, load):
            return getattr(values, load)()
    return values if sparse.issparse(values) else np.asarray(values)
