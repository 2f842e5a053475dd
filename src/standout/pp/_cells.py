"""Recognising cell-level data, and finding its raw counts."""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from standout._settings import log
from standout.errors import StandoutError, listing, option, require
from standout.model.design import SURELY_CELLS
from standout.model.expression import matrix_of
from standout.model.guess_scale import LARGEST_LOG2
from standout.model.labels import load_annotations
from standout.model.matrix import is_dask

_SAMPLED_VALUES = 2**18
_SURELY_REPLICATES = 5
_ZEROS_OF_CELLS = 0.7
_ZEROS_AMONG_FEW_COUNTS = 0.25


class Counts(NamedTuple):
    matrix: Any
    var: pd.DataFrame
    source: str


def holds_cells(adata: AnnData, *, subject: str | None = "subject", region: str | None = "region") -> bool:
    """Whether the rows are cells, to be summed first, rather than bulk samples and their replicates.

    They are cells if a subject and region have on average 50 rows, or 5 shallow rows: mostly zeros, or
    zeros among ones and twos. With `subject=None` a region needs 50 shallow rows.

    Parameters
    ----------
    adata
        Cells or samples, x genes.
    subject
        The column of `obs` that names the donor, or None.
    region
        The column of `obs` that names the cell type or region, or None.

    Returns
    -------
    bool
        False if `obs` lacks one of the columns.

    Examples
    --------
    >>> so.pp.holds_cells(so.datasets.flu())
    False
    """
    load_annotations(adata)
    columns = list({subject, region} - {None})
    if not columns or not all(column in adata.obs for column in columns):
        return False
    sizes = adata.obs.groupby(columns, observed=True, sort=False).size()
    if sizes.empty or sizes.mean() < (_SURELY_REPLICATES if subject else SURELY_CELLS):
        return False
    if subject and sizes.mean() >= SURELY_CELLS:
        return True
    matrix = adata.X if adata.X is not None else next(iter(adata.layers.values()), None)
    if matrix is None:
        return False
    values, n_sampled = _nonzero_sample(matrix)
    are_few = 2 * np.count_nonzero((values == 1) | (values == 2)) > len(values)
    return len(values) < (1 - (_ZEROS_AMONG_FEW_COUNTS if are_few else _ZEROS_OF_CELLS)) * n_sampled


def find_counts(adata: AnnData, layer: str | None) -> Counts:
    """The layer named; else X if it holds counts; else the counts kept in a layer or in `raw`."""
    source = "X" if layer is None else f"layers[{layer!r}]"
    if layer is not None or adata.X is not None:
        matrix = matrix_of(adata, layer)
        fault = _why_not_counts(matrix, fractions_allowed=layer is not None)
        if fault is None:
            return Counts(matrix, adata.var, source)
        require(
            layer is None,
            f"Cells are summed as raw counts, but {source} {fault}. Name the counts with {option('layer')}.",
        )
    else:
        fault = "is empty"
    layers = [name for name in adata.layers if name is not None and not _why_not_counts(adata.layers[name])]
    named = [name for name in layers if name.lower() == "counts"] or [
        name for name in layers if re.search("count|raw|umi", name, re.IGNORECASE)
    ]
    if len(named) == 1:
        found = Counts(adata.layers[named[0]], adata.var, f"layers[{named[0]!r}]")
    elif not named and adata.raw is not None and not _why_not_counts(adata.raw.X):
        found = Counts(adata.raw.X, adata.raw.var, "raw.X")
    else:
        advice = (
            f"Say which of {listing(layers)} holds them with {option('layer')}."
            if layers
            else f"No layer holds them, nor does raw. Put them in a layer and name it with {option('layer')}."
        )
        raise StandoutError(f"Cells are summed as raw counts, but X {fault}. {advice}")
    log.info(f"X {fault}, so the raw counts in {found.source} are summed.")
    return found


def _why_not_counts(matrix: Any, *, fractions_allowed: bool = False) -> str | None:
    """Counts that were corrected for ambient RNA or shared among genes may have fractions."""
    values, _ = _nonzero_sample(matrix)
    values = values[~np.isnan(values)]
    if (values < 0).any():
        return "has negative values, as after scaling"
    if np.count_nonzero(values == np.floor(values)) >= 0.3 * len(values):
        return None
    if values.max() <= LARGEST_LOG2:
        return "looks log-normalised"
    return None if fractions_allowed else "looks normalised"


def _nonzero_sample(matrix: Any) -> tuple[np.ndarray, int]:
    """The values other than zero in a few bands of the matrix, and the size of those bands."""
    axis = int(getattr(matrix, "format", None) == "csc")
    length, across = matrix.shape[axis], max(1, matrix.shape[1 - axis])
    band = max(4, _SAMPLED_VALUES // across)
    values, n_sampled = [np.empty(0)], 0
    for start in range(0, length, max(band, -(-length // 3))):
        part = matrix[:, start : start + band] if axis else matrix[start : start + band]
        part = part.compute() if is_dask(part) else part
        stored = part.data if sparse.issparse(part) else np.asarray(part).ravel()
        values.append(stored[stored != 0])
        n_sampled += part.shape[0] * part.shape[1]
    return np.concatenate(values), n_sampled
