"""Writing a report."""

import os

from anndata import AnnData

from standout import get
from standout._docs import RESULTS, document
from standout.errors import require
from standout.io import replacing
from standout.report._study import study_page
from standout.report._subject import subject_page


@document(RESULTS)
def write(
    adata: AnnData, path: str | os.PathLike[str], *, key: str | None = None, subject: str | None = None
) -> None:
    """Write stored results as one HTML page that works offline.

    Parameters
    ----------
    adata
    path
        The file to write, whole or not at all.
    key
        The result to lead with: by default a recommended test if one is stored, else the first with calls.
    subject
        Report on this subject alone, from a result of the subject test.

    Notes
    -----
    The page on a study covers every stored result, and holds each subject's label and expression values.
    The page on one subject holds the table of `get.ranking` and that subject's quality checks. Others appear
    only as an expected value and its spread.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata)
    >>> so.report.write(adata, "report.html")
    >>> so.report.write(adata, "flu005.html", subject="flu005")
    """
    require(adata.n_obs, "The object has no samples to report on.")
    if key is None:
        tests = [name for name in get.results(adata) if get.describe(adata, name).traits.is_subject_test]
        key = get.headline(adata, tests if tests and subject is not None else None)
    page = study_page(adata, key) if subject is None else subject_page(adata, key, subject)
    with replacing(path) as draft:
        draft.write_bytes(page.encode())
