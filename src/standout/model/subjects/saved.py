"""A reference that outlives its cohort."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from standout.methods.subject_test.arrays import Mask, Values
from standout.methods.subject_test.decide import Precedents
from standout.methods.subject_test.newcomers import Fitted
from standout.model.subjects.covariates import Covariate


class Extras(NamedTuple):
    """For each gene: `by_sex.expectations` and `mute_markers`, whether it places a newcomer, and its weight
    in the FDR.
    """

    by_sex: Values
    is_mute: Mask
    training: Mask
    weights: Values
    precedents: Precedents


@dataclass(frozen=True, repr=False)
class Reference:
    """Each gene's parameters in a cohort. `so.reference.Reference` adds the file, and documents it."""

    genes: pd.DataFrame
    regions: pd.Index
    n_subjects: int
    scale: str
    covariates: list[Covariate]
    offset: float  # What the test adds before logarithms.
    pseudocount: float  # The `Scale.offset` of the members' values.
    detected: tuple[float, float] | None
    likeness: Values  # For each region, a typical member's correlation with the genes' levels.
    variety: Values  # Regions x 2: the SDs of the members' likeness and of their log stretch.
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
