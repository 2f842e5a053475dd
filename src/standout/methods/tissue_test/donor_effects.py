"""Donor effects, for panels in which one donor gives several tissues."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.numerics.group_mean import group_mean
from standout.numerics.replicates import Replicates, summarise

FILLING_ROUNDS = 4


class DonorEffects(NamedTuple):
    """Genes are the last axis.

    shifts: the effect of each row's donor.
    kept: the share of the degrees of freedom within tissues that is left once they are removed.
    error: the variance that their uncertainty adds to each tissue's mean, relative to the others.
    """

    shifts: NDArray[np.float64]
    kept: NDArray[np.float64]
    error: NDArray[np.float64]


class DonorDesign:
    """The model y = tissue mean + donor effect + error, for rows that are distinct (tissue, donor) pairs.

    With Z the donor indicators and M the centring within tissues, Z'MZ = U diag(L) U'. In that basis the
    donor effects are independent, so each gene has its own variance components in closed form (Henderson's
    method III) and its own best linear unbiased predictions.
    """

    def __init__(self, tissue: NDArray[np.intp], donor: NDArray[np.intp]) -> None:
        self.tissue, self.donor = tissue, donor
        self.n_tissues, self.n_donors = int(tissue.max()) + 1, int(donor.max()) + 1
        given = np.zeros((self.n_tissues, self.n_donors))
        given[tissue, donor] = 1
        shares = given / given.sum(axis=1, keepdims=True)
        eigenvalues, self.basis = np.linalg.eigh(np.diag(given.sum(axis=0)) - given.T @ shares)
        self.informative = eigenvalues > 1e-8
        self.information = np.where(self.informative, eigenvalues, 0)[:, None]
        self.exposure = ((shares - shares.mean(axis=0)) @ self.basis) ** 2

    def fit(self, values: NDArray[np.float64]) -> DonorEffects:
        plain = summarise(values, self.tissue, self.n_tissues)
        df = np.maximum(plain.counts - 1, 0).sum(axis=0)
        residuals = self._residuals(values, plain)
        totals = group_mean(residuals, self.donor, self.n_donors) * np.bincount(self.donor)[:, None]
        projected = self.basis.T @ totals
        explained = (projected[self.informative] ** 2 / self.information[self.informative]).sum(axis=0)
        rank = np.count_nonzero(self.informative)
        left = np.einsum("ij,ij->j", residuals, residuals) - explained
        # A gene with too few values to tell donors from error gets no donor effect.
        error = np.where(df > rank, np.maximum(left, 0) / np.maximum(df - rank, 1), np.inf)
        between = np.maximum(explained - max(rank, 1) * error, 0) / max(self.information.sum(), 1)
        gain = between / np.maximum(between * self.information + error, 1e-12)
        effects = self.basis @ (gain * projected * self.informative[:, None])

        kept = np.maximum(1 - (gain * self.information).sum(axis=0) / np.maximum(df, 1), 0)
        uncertainty = between * np.maximum(1 - gain * self.information, 0)
        return DonorEffects(effects[self.donor], kept, self.exposure @ uncertainty)

    def _residuals(self, values: NDArray[np.float64], plain: Replicates) -> NDArray[np.float64]:
        """Deviations from the tissue means, with each missing value filled from its tissue and donor."""
        residuals = values - plain.means[self.tissue]
        gaps = np.flatnonzero(plain.counts.sum(axis=0) < len(values))
        if len(gaps):
            seen, means = values[:, gaps], plain.means[:, gaps]
            for _ in range(FILLING_ROUNDS):
                effects = np.nan_to_num(group_mean(seen - means[self.tissue], self.donor, self.n_donors))
                means = group_mean(seen - effects[self.donor], self.tissue, self.n_tissues)
            filled = np.where(np.isnan(seen), effects[self.donor], seen - means[self.tissue])
            residuals[:, gaps] = filled - group_mean(filled, self.tissue, self.n_tissues)[self.tissue]
        return residuals
