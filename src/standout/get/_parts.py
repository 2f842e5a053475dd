"""A few genes, or one subject, read without loading the rest."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout.get._matrices import cell_values
from standout.model.expression import Expression
from standout.model.matrix import read_cells
from standout.model.stored import Stored

Positions = Sequence[int] | NDArray[np.intp]


def values_at(adata: AnnData, key: str, name: str, positions: Positions) -> pd.DataFrame:
    """Subjects (or tissues) x the genes at these column positions, of a stored value such as "calls"."""
    stored, positions = Stored(adata, key), np.asarray(positions, np.intp)
    units = stored.units
    if name in stored.names("layers"):
        found = read_cells(stored.read("layers", name), units.first_samples, positions)
    else:
        found = cell_values(stored, name, units.first_samples)[:, positions]
    return pd.DataFrame(found, units.labels.rename(units.role), adata.var_names[positions])


def values_of(adata: AnnData, key: str, name: str, label: str) -> pd.Series:
    """One subject's (or tissue's) stored value, such as "pvalues", at every gene."""
    stored = Stored(adata, key)
    units = stored.units
    sample = units.first_samples[units.positions(label, units.role)[:1]]
    return pd.Series(cell_values(stored, name, sample)[0], adata.var_names, name=name, copy=False)


def raw_expression(adata: AnnData, key: str, positions: Positions) -> pd.DataFrame:
    """Samples x the genes at these column positions, just as they stand in the layer that `key` used."""
    stored, positions = Stored(adata, key), np.asarray(positions, np.intp)
    block = Expression(adata, layer=stored.parameters["layer"], scale=stored.scale).take(positions)
    return pd.DataFrame(block.raw, adata.obs_names, adata.var_names[positions])
