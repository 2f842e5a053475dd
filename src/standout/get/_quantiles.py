"""A result's p-values beside those that chance would give."""

import numpy as np
import pandas as pd
from anndata import AnnData

from standout._docs import RESULTS, document
from standout.get._matrices import cell_values
from standout.model.stored import Stored
from standout.numerics.slicing import without_nan

POINTS = 400


@document(RESULTS)
def quantiles(adata: AnnData, key: str) -> pd.DataFrame:
    """A result's p-values beside those that chance would give.

    The table has the `rank`, `expected` and `observed` p-value of a few hundred tests, spread evenly over log
    rank. The last rank is the number of tests. It is empty unless every test has a p-value: those that EVA
    keeps were selected for being extreme.

    Parameters
    ----------
    adata
    key

    Returns
    -------
    pandas.DataFrame
        The points of `so.pl.qq`.

    Examples
    --------
    >>> adata = so.datasets.flu()
    >>> so.tl.subject_outliers(adata)
    >>> points = so.get.quantiles(adata, "subject_outliers")
    """
    stored = Stored(adata, key)
    if "pvalues" in stored.names("layers"):
        pvalues = cell_values(stored, "pvalues", stored.units.first_samples)
    else:
        pvalues = np.array(stored.read("var", "pvalues") if "pvalues" in stored.names("var") else [], float)
    flat = pvalues.ravel()
    flat.sort()  # In place, as this is our own copy.
    rising = without_nan(flat)
    count = len(rising)
    ranks = np.unique(np.geomspace(1, max(count, 1), POINTS).round().astype(np.intp))[:count]
    return pd.DataFrame(
        {"rank": ranks, "expected": ranks / (count + 1), "observed": rising[ranks - 1].astype(float)}
    )
