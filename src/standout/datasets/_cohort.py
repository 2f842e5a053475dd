"""A simulated cohort, with what was planted in `layers["truth"]`."""

from typing import Literal, NamedTuple

import anndata as ad
import numpy as np
import pandas as pd

from standout._docs import document
from standout.datasets._measurement import Values, measure, normal
from standout.errors import require, require_choice

_REGION_SD = 0.3


class _Design(NamedTuple):
    n_subjects: int
    n_regions: int
    n_genes: int
    n_controls: int = 0
    n_outliers: int | None = None
    jitter: float = 0


_DESIGNS = {
    "cohort": _Design(20, 3, 2_000),
    "case_control": _Design(14, 2, 15_000, n_controls=6),
    "one_sample": _Design(9, 20, 55_000),
    "spike_in": _Design(9, 20, 55_000, n_outliers=2, jitter=0.25),
}


@document()
def simulate(
    design: Literal["cohort", "case_control", "one_sample", "spike_in"] = "cohort",
    *,
    n_subjects: int | None = None,
    n_regions: int | None = None,
    n_genes: int | None = None,
    n_controls: int | None = None,
    n_outliers: int | None = None,
    fold: float = 4,
    sd: float = 0.25,
    correlation: float | tuple[float, float] = (0, 0.7),
    n_factors: int = 0,
    missing: float = 0,
    counts: bool = False,
    seed: int = 0,
) -> ad.AnnData:
    """Simulate subjects x regions, with outliers planted in every region of their subject.

    Parameters
    ----------
    design
        The sizes that are not given. "cohort" is 20 subjects x 3 regions x 2,000 genes. The rest are those of
        Ernst et al. 2008: "case_control", 6 controls and 8 cases x 2 x 15,000; "one_sample", 9 x 20 x 55,000;
        and "spike_in", the same with two outliers, whose fold is multiplied by 1 + 0.25 Z in each region, for
        a standard normal Z.
    n_subjects
        By default, the design's.
    n_regions
        By default, the design's.
    n_genes
        By default, the design's.
    n_controls
        How many of the subjects are "control" in `obs["group"]`; the others are "case". Controls carry no
        outliers. With none there is no such column.
    n_outliers
        Genes with one outlying subject each, up and down in turn. 1% of the genes by default.
    fold
        The outliers' change on the linear scale.
    sd
        A typical gene's standard deviation in log2. Each gene has its own, in `var["sd"]`.
    correlation
        Between two regions of one subject: a value, or a range from which each gene draws its own
        (`var["correlation"]`).
    n_factors
        Hidden factors, drawn for each sample. Together they add about as much variance as the noise.
    missing
        The share of samples to leave out. Every subject keeps a region.
    counts
        Give negative-binomial counts at unequal depth (`obs["depth"]`) instead of log2 values.
    seed
        The seed of the random draws.

    Returns
    -------
    anndata.AnnData
        Samples x genes, with +1 or -1 in the int8 layer "truth" on each sample of a planted outlier.

    Notes
    -----
    A log2 value is the sum of the gene's level (4 to 14), a region effect (SD 0.3), the hidden factors, a
    subject effect, noise and any planted change. The subject effect and the noise are normal, and share the
    gene's variance as `correlation` says. That variance is 8 sd^2 over a chi-squared value on 8 degrees of
    freedom. For counts, the noise becomes the dispersion of a negative binomial, and depth has an SD of 0.5
    in log2.

    Real genes have heavier tails than these. Use simulations to check calibration, and real data to judge
    sensitivity.

    References
    ----------
    ernst2008

    Examples
    --------
    >>> adata = so.datasets.simulate(n_subjects=12, n_regions=4, fold=2, missing=0.1)
    """
    require_choice("design", design, _DESIGNS)
    preset = _DESIGNS[design]
    n_subjects = preset.n_subjects if n_subjects is None else n_subjects
    n_regions = preset.n_regions if n_regions is None else n_regions
    n_genes = preset.n_genes if n_genes is None else n_genes
    n_controls = preset.n_controls if n_controls is None else n_controls
    if n_outliers is None:
        n_outliers = preset.n_outliers or n_genes // 100
    require(min(n_subjects, n_regions, n_genes) > 0, "n_subjects, n_regions and n_genes must be positive.")
    require(0 <= n_controls < n_subjects, f"n_controls must leave a case among the {n_subjects} subjects.")
    require(0 <= n_outliers <= n_genes, f"n_outliers must be from 0 to the {n_genes:,} genes.")
    require(n_factors >= 0, "n_factors cannot be negative.")
    require(0 <= missing <= 1 - 1 / n_regions, "missing must be a share that leaves each subject a region.")
    require(fold > 1, "fold must be above 1. Outliers go both up and down by it.")

    # Separate streams, so that a seed gives the same noise whatever is planted or left out.
    planting, effects, noise, dropping = np.random.default_rng(seed).spawn(4)
    shape, genes = (n_subjects, n_regions, n_genes), planting.choice(n_genes, n_outliers, replace=False)
    carriers = np.resize(planting.permutation(np.arange(n_controls, n_subjects)), n_outliers)
    signs = np.resize(np.array([1, -1], np.int8), n_outliers)[:, None]
    jitter = 1 + preset.jitter * planting.standard_normal((n_outliers, n_regions))

    signal, truth = np.zeros(shape, np.float32), np.zeros(shape, np.int8)
    truth[carriers, :, genes] = signs
    signal[carriers, :, genes] = signs * np.float32(np.log2(fold)) + np.log2(np.maximum(jitter, 0.05))
    _add_effects(effects, signal, n_factors, sd)
    adata = measure(noise, signal, truth, "region", sd=sd, correlation=correlation, counts=counts)
    if n_controls:
        adata.obs["group"] = pd.Categorical(
            np.where(adata.obs["subject"].cat.codes < n_controls, "control", "case")
        )
    return _without_some(dropping, adata, n_regions, missing) if missing else adata


def _add_effects(rng: np.random.Generator, signal: Values, n_factors: int, sd: float) -> None:
    """Those of the regions, and hidden factors that together add the variance sd^2."""
    n_subjects, n_regions, n_genes = signal.shape
    signal += _REGION_SD * normal(rng, n_regions, n_genes)
    for _ in range(n_factors):
        loadings = normal(rng, n_genes) * (sd / n_factors**0.5)
        for subject, scores in zip(signal, normal(rng, n_subjects, n_regions, 1), strict=True):
            subject += scores * loadings


def _without_some(rng: np.random.Generator, adata: ad.AnnData, n_regions: int, share: float) -> ad.AnnData:
    """Drop a share of the samples, sparing one region of each subject."""
    samples = np.arange(adata.n_obs).reshape(-1, n_regions)
    droppable = rng.permuted(samples, axis=1)[:, 1:].ravel()
    dropped = rng.choice(droppable, round(share * adata.n_obs), replace=False)
    return adata[np.setdiff1d(samples, dropped)].copy()
