"""Writing a report."""

import os

from anndata import AnnData

from standout import get
from standout._docs import RESULTS, document
from standout.errors import require
from standout.io import replacing
from standout.report._study import study_page


@document(RESULTS)
def write(adata: AnnData, path: str | os.PathLike[str], *, key: str | None = None) -> None:
    """Write stored results as one HTML page that works offline.

    Parameters
    ----------
    adata
    path
        The file to write, whole or not at all.
    key
        The result to lead with: by default a recommended test if one is stored, else the first with calls.

    Notes
    -----
    The page covers every stored result. It holds each subject's label and expression values.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata)
    >>> so.report.write(adata, "report.html")
    """
    require(adata.n_obs, "The object has no samples to report on.")
    page = study_page(adata, get.headline(adata) if key is None else key)
    with replacing(path) as draft:
        draft.write_bytes(page.encode())
