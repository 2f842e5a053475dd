"""Columns of obs as a numeric design matrix."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from anndata import AnnData
from numpy.typing import NDArray

from standout._settings import log
from standout.errors import listing, require
from standout.model.labels import column_of, grouping


class Covariate(NamedTuple):
    """Categories if it has `levels`, and otherwise numbers, standardised by `centre` and `spread`."""

    column: str
    levels: list[str]
    centre: float = 0.0
    spread: float = 1.0

    @classmethod
    def of(cls, adata: AnnData, column: str) -> "Covariate":
        if pd.api.types.is_numeric_dtype(column_of(adata, column, "covariates")):
            numbers = _numbers(adata, column)
            return cls(column, [], float(numbers.mean()), float(numbers.std() or 1))
        _require_values(adata, column, adata.obs[column].isna().to_numpy())
        labels = grouping(adata, column, "covariates").labels
        if len(labels) > 2 and pd.to_numeric(labels, errors="coerce").notna().all():
            log.info(
                f"The covariate {column!r} is text, so its {len(labels)} values are taken as categories."
            )
        return cls(column, labels.tolist())

    def labels(self, adata: AnnData) -> pd.Index:
        """Each sample's category."""
        found = grouping(adata, self.column, "covariates")
        return found.labels[found.codes]

    def terms(self, adata: AnnData) -> NDArray[np.float64]:
        """Samples x terms. A category that is not among the levels has no indicator."""
        if not self.levels:
            return ((_numbers(adata, self.column) - self.centre) / self.spread)[:, None]
        codes = pd.Index(self.levels).get_indexer(self.labels(adata))
        return (codes[:, None] == np.arange(len(self.levels))).astype(float)


def design_matrix(adata: AnnData, covariates: Sequence[Covariate]) -> NDArray[np.float64]:
    """Samples x terms, a column of ones first."""
    return np.hstack([np.ones((adata.n_obs, 1)), *(covariate.terms(adata) for covariate in covariates)])


def _numbers(adata: AnnData, column: str) -> NDArray[np.float64]:
    values = pd.to_numeric(adata.obs[column].astype(object), errors="coerce").to_numpy(float, na_value=np.nan)
    _require_values(adata, column, ~np.isfinite(values))
    return values


def _require_values(adata: AnnData, column: str, gaps: NDArray[np.bool_]) -> None:
    require(
        not gaps.any(),
        f"The covariate {column!r} has no value for samples {listing(adata.obs_names[gaps])}. "
        "Fill them in, or leave out the covariate or those samples.",
    )
