"""The mixed model of Ernst et al. (2008), fitted to each gene by REML."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from standout.methods.published.reml_by_regions import fit_by_regions
from standout.methods.published.reml_by_subjects import fit_by_subjects
from standout.methods.published.reml_likelihood import Floats

FEW_REGIONS = 12  # Up to here, looking at the gaps takes about as long as the fit.
MANY_REGIONS = 400  # Beyond this, regions^3 sums take too much room, even where there are no gaps.
USUAL_GENES = 10_000  # About so many share the reduction of a study's design, over all blocks.


class MixedModel(NamedTuple):
    """Fits x genes; `means` and `n_observed` are fits x regions x genes."""

    subject_var: Floats
    residual_var: Floats
    means: Floats
    n_observed: Floats
    n_subjects: Floats
    status: NDArray[np.uint8]


def mixed_model(cube: Floats, leave_out: bool = False) -> MixedModel:
    """Fit Y_ij = mu_j + a_i + e_ij to subjects i x regions j x genes, with NaN for what is missing.

    mu_j is the region's mean, a_i ~ N(0, subject_var) and e_ij ~ N(0, residual_var). Where the best
    subject_var is 0, residual_var is fitted at that boundary. The first fit uses all subjects; with
    `leave_out`, fit 1 + i uses all but subject i.
    """
    n_subjects, n_regions, n_genes = cube.shape
    fits = np.full((1 + n_subjects * leave_out, 3 + 2 * n_regions, n_genes), np.nan)
    status = np.empty((len(fits), n_genes), np.uint8)
    remaining = np.ones(n_genes, bool)
    for genes, design in _quicker_by_subjects(cube, leave_out):
        remaining &= ~genes
        values = cube if genes.all() else cube.compress(genes, axis=2)
        for fit in range(len(fits)):
            kept = np.arange(n_subjects) != fit - 1 if fit else slice(None)
            found = fit_by_subjects(values[kept], None if design is None else design[kept])
            fits[fit][:, genes], status[fit, genes] = found
    if remaining.all():
        fit_by_regions(np.ascontiguousarray(cube), fits, status)
    elif remaining.any():
        values, *rest = (part.compress(remaining, axis=-1) for part in (cube, fits, status))
        fit_by_regions(values, *rest)
        fits[..., remaining], status[:, remaining] = rest
    means, n_observed = fits[:, 3 : 3 + n_regions], fits[:, 3 + n_regions :]
    return MixedModel(fits[:, 0], fits[:, 1], means, n_observed, fits[:, 2], status)


def _quicker_by_subjects(
    cube: Floats, leave_out: bool
) -> Iterator[tuple[NDArray[np.bool_], NDArray[np.bool_] | None]]:
    """Sets of genes, each with its subjects x regions that have values; None if each gene has its own."""
    n_subjects, n_regions, _ = cube.shape
    if n_regions <= FEW_REGIONS or n_subjects < 2:
        return
    if (seen := ~np.isnan(cube)).all() and n_regions <= MANY_REGIONS:
        return
    # Rough times for one gene, in a common unit.
    by_regions = 10 * n_regions**3 + n_subjects * n_regions**2
    reduction = n_subjects**2 * (n_subjects + n_regions + 200) / 4 + 100_000
    design = seen.any(axis=2)
    usual = (seen == design[..., None]).all(axis=(0, 1))
    if usual.any() and reduction / (usual.sum() if leave_out else USUAL_GENES) + n_subjects**2 < by_regions:
        yield usual, design
    if not usual.all() and reduction < by_regions:
        yield ~usual, None
