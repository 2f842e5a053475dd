"""A result's values for each subject or tissue and each gene."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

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


def values(adata: AnnData, key: str, name: str) -> pd.DataFrame:
    """Subjects (or tissues) x genes of any stored value, such as "score" or "log2fc"."""
    stored = Stored(adata, key)
    units = stored.units
    return pd.DataFrame(
        cell_values(stored, name, units.first_samples),
        units.labels.rename(units.role),
        adata.var_names,
        copy=False,
    )


def calls(adata: AnnData, key: str) -> pd.DataFrame:
    """Subjects (or tissues) x genes: +1 for up, -1 for down, otherwise 0."""
    return values(adata, key, "calls")


def pvalues(adata: AnnData, key: str) -> pd.DataFrame:
    """Subjects (or tissues) x genes; NaN where nothing was tested."""
    return values(adata, key, "pvalues")


def qvalues(adata: AnnData, key: str) -> pd.DataFrame:
    """Subjects (or tissues) x genes of p-values adjusted for the false discovery rate."""
    return values(adata, key, "qvalues")
