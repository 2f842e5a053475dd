"""A reference that outlives its cohort."""

import functools
import os
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from standout.methods.subject_test.decide import Precedents
from standout.methods.subject_test.layout import Mask, Values
from standout.methods.subject_test.newcomers import Fitted
from standout.model.subjects.covariates import Covariate


class Extras(NamedTuple):
    """Per-gene arrays beside the fit's: `by_sex.expectations`, the genes that place a newcomer, FDR
    weights.
    """

    by_sex: Values
    training: Mask
    weights: Values
    precedents: Precedents


@dataclass(frozen=True, repr=False)
class Reference:
    """Each gene's parameters in a cohort, against which new subjects are scored.

    Make one with `so.reference.fit` or `so.reference.read`, and pass it to `so.tl.subject_outliers` as
    `against=`. It holds no sample's values or name.

    Attributes
    ----------
    genes
        The genes' IDs, as the index, and their `symbol`.
    regions
        The regions that a new subject may have.
    n_subjects
        The subjects that it was fitted on.
    scale
        The scale of their values.
    covariates
        The columns of `obs` that a new subject needs.
    """

    genes: pd.DataFrame
    regions: pd.Index
    n_subjects: int
    scale: str
    covariates: list[Covariate]
    offset: float
    detected: tuple[float, float] | None
    likeness: Values  # For each region, a typical member's correlation with the genes' levels.
    projection: NDArray[np.float64]  # For each region, onto the covariates that its members span.
    tally: NDArray[np.int64]
    fitted: Fitted
    extras: Extras

    def __repr__(self) -> str:
        regions = "one region" if len(self.regions) == 1 else f"regions {', '.join(self.regions)}"
        return (
            f"Reference of {self.n_subjects:,} subjects: {len(self.genes):,} genes in {regions} "
            f"({self.scale})"
        )

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write it as h5ad, for `so.reference.read`.

        Parameters
        ----------
        path
            A name that ends in .h5ad.
        """
        from standout.reference import write

        write(self, path)


def likeness(logs: Values, level: Values) -> tuple[Values, Values]:
    """Each row's correlation with the genes' levels, and its slope on them. NaN is left out."""
    seen = ~np.isnan(logs + level)
    mean: Any = functools.partial(np.sum, axis=1, keepdims=True, where=seen)
    count = np.maximum(seen.sum(axis=1, keepdims=True), 1)
    own, usual = (
        part - mean(np.broadcast_to(part, logs.shape)) / count for part in (logs.astype(float), level)
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        slope = mean(own * usual) / mean(usual**2)
        return (slope * np.sqrt(mean(usual**2) / mean(own**2)))[:, 0], slope[:, 0]
